"""A library's figures as rows, and in a lab's own words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from unseen.measures.batch import Row, Spectra, Table, rows_by_sample
from unseen.measures.coverage import coverage
from unseen.measures.library import in_lab_words, molecules, reads_needed, repaired, trusted_depth
from unseen.values.display import as_table, printable, readable
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

COLUMNS = ("measure", "at", "times", "value", "low", "high", "notes")
# Each measure's wording, and how its figures are written.
MEASURES = {
    "reads": ("reads, a pair counting as one", "count"),
    "molecules": ("distinct molecules", "count"),
    "duplication_rate": ("duplication rate", "share"),
    "saturation": ("sequencing saturation, as 10x defines it", "share"),
    "next_read_duplicate": ("chance that the next read is a duplicate", "share"),
    "molecules_at_depth": ("molecules at {depth}", "count"),
    "duplication_rate_at_depth": ("  duplication rate there", "share"),
    "reads_for_duplicate_chance": (
        "reads until the next is a duplicate with chance {at:g}",
        "need",
    ),
    "reads_for_molecules": ("reads for {at:,.0f} molecules", "need"),
    "horizon": ("reads up to which forecasts hold to 25% ({depth})", "count"),
}


class Depth(NamedTuple):
    """A number of reads, or a multiple of the present depth."""

    amount: float
    multiple: bool


class Questions(NamedTuple):
    depths: Sequence[Depth]
    chances: Sequence[float]
    targets: Sequence[float]
    confidence: float


class Finding(NamedTuple):
    measure: str
    value: float
    low: float = np.nan
    high: float = np.nan
    at: float = np.nan
    """The reads, chance or molecules that were asked about."""
    times: float = np.nan
    notes: tuple[Note, ...] = ()


def library_rows(libraries: Spectra, questions: Questions) -> Table:
    """Answer every question for each library. One that is empty or refused gets a single row."""

    def answer(sample: Spectrum) -> Iterator[Row]:
        return (each._asdict() for each in _findings(sample, questions))

    blank = dict.fromkeys(COLUMNS) | Finding("reads", np.nan)._asdict()
    table = rows_by_sample(libraries, answer, [blank])
    for row in table:
        if any(note.code == "empty" for note in row["notes"]):
            row["value"] = 0
    return table


def _findings(sample: Spectrum, questions: Questions) -> list[Finding]:
    found = list(_present(sample, questions.confidence))
    reads, level = found[0].value, questions.confidence
    for depth in questions.depths:
        found += _at_depth(sample, reads, depth, level)
    for chance in questions.chances:
        needed = reads_needed(sample, duplicate_chance=chance, confidence=level)
        found.append(_finding("reads_for_duplicate_chance", needed)._replace(at=chance))
    for target in questions.targets:
        needed = reads_needed(sample, molecules=target, confidence=level)
        found.append(_finding("reads_for_molecules", needed)._replace(at=target))
    trusted = trusted_depth(sample)
    return [*found, Finding("horizon", trusted * reads, times=trusted)]


def as_text(table: Table, confidence: float) -> str:
    """Give each library a small table of its own."""
    libraries = groupby(table, itemgetter("sample"))
    return "\n\n".join(_in_words(name, found, confidence) for name, found in libraries)


def _in_words(name: str, found: Iterable[Row], confidence: float) -> str:
    rows: list[Row] = []
    for each in (Finding(**{column: row[column] for column in COLUMNS}) for row in found):
        wording, unit = MEASURES[each.measure]
        depth = [f"{readable(each.times)}x"] * (not np.isnan(each.times))
        depth += [f"{_count(each.at)} reads"] * (not np.isnan(each.at))
        value, low, high = (_written(figure, unit) for figure in each[1:4])
        rows.append(
            {
                printable(name): wording.format(at=each.at, depth=", or ".join(depth)),
                " ": value,
                f"{confidence * 100:g}% limits": "" if np.isnan(each.low) else f"{low} to {high}",
            }
        )
    widest = max(len(str(row[" "])) for row in rows)
    return as_table([{**row, " ": str(row[" "]).rjust(widest)} for row in rows])


def _present(sample: Spectrum, confidence: float) -> Iterator[Finding]:
    library = repaired(sample)
    counts, notes = library.sample, in_lab_words(library.notes)
    rate = 1 - counts.kinds / counts.draws
    complete = counts.draws_known and not library.filtered
    yield _exact("reads", library.reads, complete, np.inf)._replace(notes=notes)
    yield _exact("molecules", counts.kinds, not library.filtered, np.inf)
    for measure in ("duplication_rate", "saturation"):
        yield Finding(measure, np.nan) if library.filtered else _exact(measure, rate, complete, 1)
    if library.sound and counts.draws_known:
        yield _finding("next_read_duplicate", coverage(counts, confidence=confidence))
    else:
        yield Finding("next_read_duplicate", np.nan)


def _exact(measure: str, value: float, known: bool, most: float) -> Finding:
    """A counted figure needs no limits, unless it is only the least possible."""
    return Finding(measure, value) if known else Finding(measure, np.nan, value, most)


def _at_depth(sample: Spectrum, reads: float, depth: Depth, confidence: float) -> list[Finding]:
    times = depth.amount if depth.multiple else depth.amount / reads
    at = depth.amount * reads if depth.multiple else depth.amount
    if np.isnan(times):
        text = "The present depth is not known. Give --total, or a multiple such as --depth 2x."
        return [Finding("molecules_at_depth", np.nan, at=at, notes=(Note("depth-unknown", text),))]
    seen = _finding("molecules_at_depth", molecules(sample, times=times, confidence=confidence))
    templates = at * repaired(sample).sample.draws / reads
    rates = (float(np.clip(1 - n / templates, 0, 1)) for n in (seen.value, seen.high, seen.low))
    rate = Finding("duplication_rate_at_depth", next(rates), next(rates), next(rates))
    return [each._replace(at=at, times=times) for each in (seen, rate)]


def _finding(measure: str, estimate: Estimate) -> Finding:
    return Finding(measure, *estimate.triples()[0], notes=in_lab_words(estimate.notes))


def _written(figure: float, unit: str) -> str:
    if np.isnan(figure):
        return "-"
    if np.isinf(figure):
        return "never" if unit == "need" else "no limit"
    return (
        f"{100 * figure:.{2 if 0.995 < figure < 1 else 1}f}%" if unit == "share" else _count(figure)
    )


def _count(figure: float) -> str:
    return f"{figure:,.0f}" if figure < 1e15 else f"{figure:.3g}"
