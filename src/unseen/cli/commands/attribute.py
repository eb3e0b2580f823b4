import math
from dataclasses import replace

import click

from unseen.cli.output import emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.measures.authorship import Attribution, Comparison, attribute, attribute_tally
from unseen.measures.batch import EMPTY, Row
from unseen.reading.labels import Naming
from unseen.reading.vocabulary import look_like_species
from unseen.values.errors import InputError
from unseen.values.survey import Counts, Sample, Samples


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
def command(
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
