"""Bare lists of counts, and iNEXT's lists of incidence frequencies."""

from collections.abc import Sequence
from itertools import pairwise

from unseen.reading.labels import clean
from unseen.reading.numerals import MISSING, number_in
from unseen.reading.options import Options
from unseen.reading.table import Table
from unseen.reading.tally import Part
from unseen.values.arguments import encode
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

# A line, a column and the cell there.
Cell = tuple[int, int, str]

LONGEST_TYPED_LIST = 200
LARGEST_RAREST = 100


def look_like_counts(cells: Sequence[str]) -> bool:
    """A short or a ranked list is of counts. A long, mixed one could as well be of identifiers."""
    numbers = [number for number in map(number_in, cells) if number is not None]
    ranked = all(a >= b for a, b in pairwise(numbers)) and len(set(numbers)) < len(numbers)
    short = len(cells) <= LONGEST_TYPED_LIST
    return min(numbers, default=0) <= LARGEST_RAREST if short else ranked


def read_lists(table: Table, options: Options) -> Part:
    """Read one list, a named list in each row, or a list in each column."""
    incidence = options.shape == "incidence"
    found = {
        name: _spectrum(table, cells, incidence, options)
        for name, cells in _lists(table).items()
        if name not in options.ignore
    }
    how = "incidence frequencies after the number of units" if incidence else "a list of counts"
    hint = (
        []
        if options.shape or "count" in table.roles
        else ["--shape items would take them for labels"]
    )
    return Part(table.source, how, found, table.remarks + hint)


def _lists(table: Table) -> dict[str, list[Cell]]:
    labels = [column for column, content in enumerate(table.contents) if content == "text"]
    by_row = not table.headed and labels[:1] == [0] and len(table.header) > 2
    counted = [c for c, role in enumerate(table.roles) if role != "unnamed" and c not in labels]
    by_column = table.headed and len(counted) > 1
    fixed = counted and not by_row and (table.headed or labels)
    lists: dict[str, list[Cell]] = {}
    for line, cells in (table.rows if fixed else table.ragged_rows or table.rows)():
        if by_row and clean(cells[0]) in lists:
            raise InputError(f"{table.where(line, 0)}: {cells[0]!r} names a second list.")
        for column in counted if fixed else range(by_row, len(cells)):
            name = clean(cells[0]) if by_row else table.header[column] if by_column else table.name
            lists.setdefault(name, []).append((line, column, cells[column]))
    return lists


def _spectrum(
    table: Table, cells: list[Cell], incidence: bool, options: Options
) -> Spectrum | None:
    # Lists of unequal length are padded with NA or blanks.
    while cells and clean(cells[-1][2]).casefold() in {"", *MISSING}:
        cells.pop()
    texts, codes = encode(cell for _, _, cell in cells)

    def where(code: int) -> str:
        return table.where(*cells[int((codes == code).argmax())][:2])

    counts = table.numbers(texts, where, Options(decimal=options.decimal))[codes]
    units = int(counts[0]) if incidence and cells else options.units
    if units is not None and counts.max(initial=0) > units:
        raise InputError(
            f"{where(codes[counts.argmax()])}: a kind is present in {counts.max():,} units, but "
            f"there are only {units:,}."
            + " The number of units must come first in each list."
            * incidence
        )
    counts = counts[incidence:]
    return Spectrum.from_counts(counts, units=units) if counts.any() else None
