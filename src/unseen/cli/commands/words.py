"""The commands about the chances of single kinds, as of words in a text."""

import math
from collections.abc import Iterator
from dataclasses import replace

import click

from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.measures import repeats
from unseen.measures.authorship import Attribution, Comparison, attribute, attribute_tally
from unseen.measures.batch import EMPTY, UNANSWERED, Row, rows_by_sample
from unseen.measures.concentration import from_effective_kinds
from unseen.measures.diversity import diversity
from unseen.measures.smoothing import DEFAULT_METHOD, METHODS, adjusted_counts
from unseen.reading.tables.cells import Naming
from unseen.reading.tables.vocabulary import look_like_species
from unseen.values.errors import InputError, MethodError
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts, Sample, Samples

NUMBERS = ("adjusted", "probability", "low", "high")


@click.command("smooth")
@reading_options
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default=DEFAULT_METHOD,
    show_default=True,
    help="How to adjust the counts.",
)
@click.option("--by-count", is_flag=True, help="One row for each count. Takes a histogram.")
@confidence_option
@format_option
def smooth_command(
    source: Source, method: str, by_count: bool, confidence: float, form: str
) -> None:
    """Give each kind its probability, leaving room for the unseen.

    The row with count 0 stands for all unseen kinds together.
    """

    def classes(sample: Spectrum) -> Iterator[Row]:
        counts, unseen = adjusted_counts(sample, method=method, confidence=confidence)
        numbers = [math.nan, *unseen.triples()[0]]
        yield dict(zip(NUMBERS, numbers, strict=True), count=0, notes=unseen.notes)
        for k, triple in zip(sample, counts.triples(), strict=True):
            numbers = [triple[0], *(count / sample.draws for count in triple)]
            yield dict(zip(NUMBERS, numbers, strict=True), count=k, kinds=sample[k])

    blank = {"count": None, "kinds": None} | dict.fromkeys(NUMBERS, math.nan)
    if by_count:
        emit(rows_by_sample(source.samples(), classes, [blank]), form)
        return
    found = source.counts()
    spectra = {name: Spectrum.from_counts(c, units=c.units) for name, c in found.items()}
    table = rows_by_sample(dict.fromkeys(found.names) | spectra, classes, [blank])
    emit(list(_by_kind(table, found)), form)


def _by_kind(table: list[Row], found: dict[str, Counts]) -> Iterator[Row]:
    """Repeat the row of each class for every kind in it."""
    members: dict[tuple[str, int], list[str | None]] = {}
    for name, counts in found.items():
        for kind, count in counts.items():
            members.setdefault((name, count), []).append(kind)
    for row in table:
        rest = {column: row[column] for column in ("count", *NUMBERS, "notes")}
        for label in members.get((row["sample"], row["count"]), [None]):
            yield {"sample": row["sample"], "kind": label, **rest}


@click.command("attribute", options_metavar="[OPTIONS] CANON")
@reading_options
@click.option("--canon", metavar="NAME", help="The canon, among the samples of the first file.")
@click.option(
    "--observed",
    metavar="N0,N1,...",
    help="In place of a new file: how many of its kinds the canon has 0, 1, ... times.",
)
@click.option("--draws", type=int, help="With --observed: the size of the new sample.")
@click.option("--by-count", is_flag=True, help="List observed and expected for each canon count.")
@format_option
def attribute_command(
    source: Source,
    canon: str | None,
    observed: str | None,
    draws: int | None,
    by_count: bool,
    form: str,
) -> None:
    """Test whether each new sample could come from the same source as CANON."""
    if observed is None and draws is None:
        results = _from_labels(source, canon)
    elif observed is None or draws is None or len(source.files) > 1:
        raise InputError("A tally takes one file, the canon, with both --observed and --draws.")
    else:
        samples = source.samples()
        results = {"new": attribute_tally(_take(samples, canon), _numbers(observed), draws=draws)}
    rows = _by_count if by_count else _by_test
    emit([{"sample": name} | row for name, one in results.items() for row in rows(one)], form)


def _from_labels(source: Source, name: str | None) -> dict[str, Attribution | None]:
    first = replace(source, files=source.files[:1]).counts()
    canon = _take(first, name)
    if source.files[1:]:
        new = replace(source, files=source.files[1:]).counts()
    else:
        new = Samples({other: first.get(other) for other in first.names if name and other != name})
    if not new:
        raise InputError("There is no new sample to test. Use: unseen attribute CANON NEW.")
    naming = Naming(look_like_species(list(canon)), source.options.get("fold_case"))
    canon, spelt = _keyed(canon, naming), {each: _keyed(new[each], naming) for each in new}
    return {each: attribute(canon, spelt[each]) if each in new else None for each in new.names}


def _keyed(counts: Counts, naming: Naming) -> Counts:
    """Files that are read apart may each settle on another spelling of the same name."""
    if not naming.folds:
        return counts
    keyed = Counts()
    keyed.units = counts.units
    for label, count in counts.items():
        keyed[naming.key(label)] = keyed.get(naming.key(label), 0) + count
    return keyed


def _take(samples: Samples[Sample], name: str | None) -> Sample:
    if name is None and len(samples) == 1:
        return next(iter(samples.values()))
    if name is None or name not in samples:
        listed = ", ".join(list(samples)[:10])
        raise InputError(f"Name the canon with --canon, or --pool the samples. Found: {listed}.")
    return samples[name]


def _numbers(text: str) -> list[int]:
    try:
        return [int(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"--observed takes counts such as 9,7,5; found {text!r}.") from None


def _by_test(result: Attribution | None) -> list[Row]:
    if result is None:
        return [{"test": "all", **dict.fromkeys(Comparison._fields, math.nan), "notes": (EMPTY,)}]
    together = Comparison(math.nan, math.nan, result.p_value, result.p_independent)
    tests = result.tests | {"all": together}
    return [{"test": name, **test._asdict(), "notes": result.notes} for name, test in tests.items()]


def _by_count(result: Attribution | None) -> list[Row]:
    if result is None:
        return [{"canon_count": None, "observed": None, "expected": None, "notes": (EMPTY,)}]
    pairs = zip(result.observed.tolist(), result.expected.tolist(), strict=True)
    return [
        {"canon_count": x, "observed": observed, "expected": expected, "notes": result.notes}
        for x, (observed, expected) in enumerate(pairs)
    ]


@click.command("repeats")
@reading_options
@click.option("--population", is_flag=True, help="The counts are a whole population's weights.")
@click.option("--draws", type=int, multiple=True, help="With --population: a number of draws.")
@confidence_option
@format_option
def repeats_command(
    source: Source, population: bool, draws: tuple[int, ...], confidence: float, form: str
) -> None:
    """Estimate the chance that two draws match, and the effective number of kinds.

    With --population, work out how soon draws from it repeat, and when no singleton is left.
    """
    if draws and not population:
        raise InputError("--draws needs --population: a sample lacks the rarest kinds.")

    def estimates(sample: Spectrum) -> Iterator[Row]:
        effective = diversity(sample, q=2, confidence=confidence)
        for found in (from_effective_kinds(sample, effective), effective):
            yield {"value": found.value, "low": found.low, "high": found.high, "notes": found.notes}

    if population:
        blank = {"measure": "", "draws": None, "chance": math.nan}
        table = rows_by_sample(source.samples(), lambda sample: _exact(sample, draws), [blank])
    else:
        blanks = [
            {"measure": measure} | UNANSWERED for measure in ("match chance", "effective kinds")
        ]
        table = rows_by_sample(source.samples(), estimates, blanks)
    emit(table, form)


def _exact(population: Spectrum, draws: tuple[int, ...]) -> Iterator[Row]:
    if population.censored or population.units:
        raise MethodError("--population needs the exact count of every kind.")
    p, f = population.k, population.f
    for n in draws or [2]:
        yield {"measure": "a repeat", "draws": n, "chance": repeats.repeat_chance(p, n, kinds=f)}
    for n in (*draws, repeats.draws_without_singletons(p, kinds=f)):
        chance = repeats.no_singleton_chance(p, n, kinds=f)
        yield {"measure": "no singleton", "draws": n, "chance": chance}
    mean = repeats.draws_to_see_all_twice(p, kinds=f)
    yield {"measure": "every kind twice, on average", "draws": mean}
