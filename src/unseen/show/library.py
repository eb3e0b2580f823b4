"""A library's figures as rows, and in a lab's own words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from unseen.forecasting.totals import FromTotals, has_only_totals
from unseen.measures.batch import Row, Spectra, Table, rows_by_sample
from unseen.measures.coverage import coverage
from unseen.measures.library import in_lab_words, molecules, reads_needed, repaired, trusted_depth
from unseen.show.tables import horizon_cell
from unseen.values.display import as_table, printable, readable, samples_by_note
from unseen.values.estimate import Estimate
from unseen.values.notes import Note, listing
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
    "horizon": ("reads at the horizon, {depth}", "count"),
}
# Side by side, libraries have room for these.
HEADINGS = {
    "reads": "reads",
    "molecules": "molecules",
    "duplication_rate": "duplication",
    "next_read_duplicate": "next duplicate",
    "molecules_at_depth": "at {depth}",
    "reads_for_duplicate_chance": "reads to {chance}",
    "reads_for_molecules": "reads for {target}",
    "horizon": "horizon",
}
BOUNDS = {"molecules_at_depth": "≥", "reads_for_duplicate_chance": "≥", "reads_for_molecules": "≤"}
OF_A_CHANCE = {
    "target-passed": "Where that chance of a duplicate is already passed, the depth is measured.",
    "never-reached": "The chance of a duplicate probably never gets so high.",
    "no-upper-limit": "The chance of a duplicate may never get so high.",
}
MOST_ALIKE = 6
EACH_MATTERS = ("unread", "make-again", "no-reads", "refused", "present-depth")


class Depth(NamedTuple):
    """A number of reads, or a multiple of the present depth."""

    amount: float
    multiple: bool


class Questions(NamedTuple):
    depths: Sequence[Depth]
    chances: Sequence[float]
    targets: Sequence[float]
    confidence: float
    max_kinds: float | None = None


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
    reads, level, most = found[0].value, questions.confidence, questions.max_kinds
    for depth in questions.depths:
        found += _at_depth(sample, reads, depth, level, most)
    for chance in questions.chances:
        needed = reads_needed(sample, duplicate_chance=chance, max_kinds=most, confidence=level)
        notes = tuple(map(_of_a_chance, in_lab_words(needed.notes)))
        found.append(
            _finding("reads_for_duplicate_chance", needed)._replace(at=chance, notes=notes)
        )
    for target in questions.targets:
        needed = reads_needed(sample, molecules=target, max_kinds=most, confidence=level)
        found.append(_finding("reads_for_molecules", needed)._replace(at=target))
    trusted = trusted_depth(sample, most)
    return [*found, Finding("horizon", trusted * reads, times=trusted)]


def _of_a_chance(note: Note) -> Note:
    """A target is a number of molecules, and is spoken of only if one was given."""
    return note.reworded(OF_A_CHANCE.get(note.code, note))


def as_text(table: Table, questions: Questions) -> str:
    """Give one library a row for each figure, and several libraries a row each."""
    libraries = {name: list(rows) for name, rows in groupby(table, itemgetter("sample"))}
    if len(libraries) == 1:
        return _in_words(*libraries.popitem(), questions.confidence)
    cells = [
        {"sample": name} | in_columns(rows, questions.depths) for name, rows in libraries.items()
    ]
    headings = dict.fromkeys(chain(*sorted(cells, key=len, reverse=True)), "-")
    return aligned([headings | row for row in cells])


def aligned(rows: Sequence[dict[str, str]], text: Sequence[str] = ("sample",)) -> str:
    """Lay out figures that are already written, to the right of their columns."""
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
    widths |= dict.fromkeys(text, 0)
    return as_table([{n.rjust(widths[n]): row[n].rjust(widths[n]) for n in row} for row in rows])


def in_brief(notes: Iterable[str]) -> list[str]:
    """Of many notes with one code, give the first and count the others."""
    alike: dict[object, list[str]] = {}
    for note in dict.fromkeys(notes):
        # A note that counts inputs is brief already.
        if (
            isinstance(note, Note)
            and note.code not in EACH_MATTERS
            and "inputs" not in note.figures
        ):
            alike.setdefault(note.code, []).append(note)
        else:
            alike[note,] = [note]
    lines: list[str] = []
    for same in alike.values():
        others = f"{same[0]} ({len(same) - 1:,} more notes are of this sort.)"
        lines += same if len(same) <= MOST_ALIKE else [others]
    return lines


def notes_in_brief(table: Sequence[Row]) -> list[str]:
    """Write each note once, after a few of the libraries that it is about."""
    libraries = len({row["sample"] for row in table})
    notes: dict[Any, list[str]] = samples_by_note(table)
    return in_brief(
        note if len(names) == libraries else note.about(listing(names))
        for note, names in notes.items()
    )


def in_columns(rows: Iterable[Row], depths: Sequence[Depth]) -> dict[str, str]:
    cells = {}
    asked = (f"{each.amount:g}x" if each.multiple else short(each.amount) for each in depths)
    for row in (row for row in rows if row["measure"] in HEADINGS):
        depth = next(asked) if row["measure"] == "molecules_at_depth" else ""
        heading = HEADINGS[row["measure"]].format(
            depth=depth, chance=f"{100 * row['at']:g}%", target=short(row["at"])
        )
        unit = MEASURES[row["measure"]][1]
        plain = unit == "share" or not np.isfinite(row["value"])
        cells[heading] = _bound(row) + (
            written(row["value"], unit) if plain else short(row["value"])
        )
        if row["measure"] == "horizon":
            cells[heading] = horizon_cell(float(row["times"]) - 1)
    return cells


def _bound(row: Row) -> str:
    """Totals give the fewest molecules that can come: duplicates soonest, and a target latest."""
    forecast = np.isfinite(row["value"] + row["low"]) and not row["times"] <= 1
    from_totals = any(note.code == "only-totals" for note in row["notes"])
    return BOUNDS.get(row["measure"], "") if forecast and from_totals else ""


def short(count: float) -> str:
    """Write a count as a lab does.

    >>> [short(count) for count in (812, 999_700, 26_778_526, 2e9)]
    ['812', '1M', '26.8M', '2G']
    """
    rounded = float(f"{count:.3g}")
    units = ((1e9, "G"), (1e6, "M"), (1e4, "k"))
    scale, letter = next((unit for unit in units if rounded >= unit[0]), (1, ""))
    return f"{rounded / (1e3 if letter == 'k' else scale):,g}{letter}" if letter else _count(count)


def _in_words(name: str, found: Iterable[Row], confidence: float) -> str:
    rows: list[Row] = []
    for row in found:
        each = Finding(**{column: row[column] for column in COLUMNS})
        wording, unit = MEASURES[each.measure]
        depth = [f"{readable(each.times)}x"] * (not np.isnan(each.times))
        depth += [f"{_count(each.at)} reads"] * (not np.isnan(each.at))
        value, low, high = (written(figure, unit) for figure in each[1:4])
        rows.append(
            {
                printable(name): wording.format(at=each.at, depth=", or ".join(depth)),
                " ": _bound(row) + value,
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
    if has_only_totals(counts):
        model = FromTotals(counts)
        value, high, low = 1 - np.ravel(model.chance_new(np.zeros(1), confidence))
        yield Finding("next_read_duplicate", value, low, high, notes=in_lab_words(model.notes))
    elif library.sound and counts.draws_known:
        yield _finding("next_read_duplicate", coverage(counts, confidence=confidence))
    else:
        yield Finding("next_read_duplicate", np.nan)


def _exact(measure: str, value: float, known: bool, most: float) -> Finding:
    """A counted figure needs no limits, unless it is only the least possible."""
    return Finding(measure, value) if known else Finding(measure, np.nan, value, most)


def _at_depth(
    sample: Spectrum, reads: float, depth: Depth, confidence: float, max_kinds: float | None
) -> list[Finding]:
    times = depth.amount if depth.multiple else depth.amount / reads
    at = depth.amount * reads if depth.multiple else depth.amount
    if np.isnan(times):
        text = "The present depth is not known. Give --total, or a multiple such as --depth 2x."
        return [Finding("molecules_at_depth", np.nan, at=at, notes=(Note("depth-unknown", text),))]
    seen = _finding(
        "molecules_at_depth",
        molecules(sample, times=times, max_kinds=max_kinds, confidence=confidence),
    )
    templates = at * repaired(sample).sample.draws / reads
    rates = (float(np.clip(1 - n / templates, 0, 1)) for n in (seen.value, seen.high, seen.low))
    rate = Finding("duplication_rate_at_depth", next(rates), next(rates), next(rates))
    return [each._replace(at=at, times=times) for each in (seen, rate)]


def _finding(measure: str, estimate: Estimate) -> Finding:
    return Finding(measure, *estimate.triples()[0], notes=in_lab_words(estimate.notes))


def written(figure: float, unit: str) -> str:
    if np.isnan(figure):
        return "-"
    if np.isinf(figure):
        return "never" if unit == "need" else "no limit"
    return (
        f"{100 * figure:.{2 if 0.995 < figure < 1 else 1}f}%" if unit == "share" else _count(figure)
    )


def _count(figure: float) -> str:
    return f"{figure:,.0f}" if figure < 1e15 else f"{figure:.3g}"
