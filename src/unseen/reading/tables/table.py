"""A table of text cells: row by row, and as the sparse grid that a wide one makes."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, count, islice, repeat, zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.reading.options import Options
from unseen.reading.plan import LayoutError, Question, Reading
from unseen.reading.tables.cells import (
    FAULTS,
    Numeral,
    as_text,
    content_of,
    is_number,
    is_whole,
    numerals,
)
from unseen.reading.tables.vocabulary import role_of
from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.notes import listing, shortened

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# A line number and the cells on that line.
Row = tuple[int, list[str]]
Scan = Callable[["DuckDBPyConnection", Sequence[int]], "DuckDBPyRelation"]

HEAD_ROWS = 1000
HEAD_CELLS = 100_000
# Below its head, a long table is looked at in so many places.
RUNS = 10
ZEROS = ("", "0", "0.0")
# With more cells than this that are no numbers, the columns hold no counts.
MOST_ODD = 12
MISSING_CODE = re.compile(r"-(1|9+)(\.0+)?")


class Grid(NamedTuple):
    """The cells of some columns that are not zero. Entry i is `texts[text[i]]`."""

    keys: Sequence[Sequence[str]]
    """For each row, its cells in the columns of labels."""
    lines: Sequence[int]
    row: Integers
    column: Integers
    """Indices into the table's header."""
    texts: list[str]
    text: Integers
    labelled: Sequence[int] = ()
    """The columns of labels."""

    @staticmethod
    def of_numbers(keys: list[Any], columns: Sequence[int], matrix: NDArray[Any]) -> "Grid":
        row, column = np.nonzero((matrix != 0) & ~np.isnan(matrix))
        values, text = np.unique(matrix[row, column].astype(float), return_inverse=True)
        texts, lines = list(map(as_text, values.tolist())), range(1, len(keys) + 1)
        return Grid(keys, lines, row, np.asarray(columns, dtype=np.int64)[column], texts, text)


@dataclass(frozen=True)
class TextTable:
    """The parts of a long table's columns are judged from `header` and `head` alone."""

    source: str
    """Names the table in messages."""
    name: str
    """Names its sample, if no column does."""
    header: list[str]
    head: list[list[str]]
    """The first rows below the header."""
    rows: Callable[[], Iterator[Row]]
    """Go through all the rows below the header. Each is as long as the header."""
    format: str = "text"
    headed: bool = True
    """Without a header, columns are named by their numbers."""
    delimiter: str = ""
    line_word: str = "row"
    above: list[list[str]] = field(default_factory=list)
    """The titles and comments above the header."""
    remarks: list[str] = field(default_factory=list)
    torn: str = ""
    """If the last line was left out as half written, the error for a table that is no log."""
    in_database: bool = False
    large: bool = False
    """Whether it is slow to read whole."""
    scan: Scan | None = None
    """For a large table: give DuckDB some columns, each named c and its index."""
    quick_grid: Callable[[Sequence[int], Sequence[int]], Grid | None] | None = None
    """Do what `grid` does without going through the rows, if the format allows."""
    ragged_rows: Callable[[], Iterator[Row]] | None = None
    """For what people type: go through the rows as they stand, whatever their lengths."""
    runs: Callable[[int], list[list[str]]] | None = None
    """Give RUNS runs of so many rows from below the head, if the format allows a jump."""

    @cached_property
    def roles(self) -> list[str | None]:
        return [role_of(name) if self.headed else None for name in self.header]

    @cached_property
    def contents(self) -> list[str]:
        """Whether each column holds "numbers", "text" or "nothing", judged by its head."""
        return [
            "numbers" if "".join(cells).isdecimal() else content_of(cells)
            for cells in self._columns
        ]

    @cached_property
    def _columns(self) -> list[tuple[str, ...]]:
        return [*zip_longest(*self.head)] if self.head else [()] * len(self.header)

    def zeros(self, column: int) -> int:
        return sum(map(self._columns[column].count, ZEROS))

    @property
    def whole(self) -> bool:
        """Whether the head surely holds every row."""
        return len(self.head) < head_length(len(self.header)) // 2

    def cells(self, column: int) -> list[str]:
        """Return a column's head. The list is shared, and must not be changed."""
        if column not in self._stripped:
            self._stripped[column] = list(map(str.strip, self._columns[column]))
        return self._stripped[column]

    @cached_property
    def _stripped(self) -> dict[int, list[str]]:
        return {}

    def keys(self, columns: Sequence[int]) -> list[tuple[str, ...]]:
        return [*zip(*map(self.cells, columns), strict=True)] if columns else [()] * len(self.head)

    def with_role(self, *roles: str) -> list[int]:
        return [column for column, role in enumerate(self.roles) if role in roles]

    def find(self, name: str) -> list[int]:
        """List the columns of a name, or else of it in any letter case, or else of a number."""
        wanted = name.strip()
        numbered = is_whole(wanted) and 0 < int(wanted) <= len(self.header)
        return (
            [c for c, own in enumerate(self.header) if own == wanted]
            or [c for c, own in enumerate(self.header) if own.casefold() == wanted.casefold()]
            or ([int(wanted) - 1] if numbered else [])
        )

    def column(self, name: str) -> int:
        """Find the column that an option names."""
        found = self.find(name)
        if len(found) > 1:
            numbers = " or ".join(str(column + 1) for column in found[:4])
            raise InputError(f"{self.source} has several columns named {name!r}. Give {numbers}.")
        if not found:
            names = listing(self.header, most=30)
            raise LayoutError(f"{self.source} has no column {name!r}. Its columns are {names}.")
        return found[0]

    def called(self, column: int) -> str:
        """Name a column as an option must: by its number, if its name does not tell it apart."""
        name = self.header[column]
        return (
            name if name and name.isprintable() and self.find(name) == [column] else f"{column + 1}"
        )

    def where(self, line: int, column: int) -> str:
        name = f" ({self.header[column]})" if self.headed and self.header[column] else ""
        return f"{self.source}, {self.line_word} {line}, column {column + 1}{name}"

    def locate(self, column: int, cell: str) -> str:
        """Say where a cell first stands."""
        lines = (line for line, cells in self.rows() if cells[column].strip() == cell.strip())
        line = next(lines, None)
        return self.where(line, column) if line else f"{self.source}, column {column + 1}"

    def numerals(self, cells: Sequence[str], options: Options) -> list[Numeral]:
        return numerals(cells, options.decimal, self.delimiter)

    def skimmed(self) -> "TextTable":
        """Add runs of rows from all along the table to its head, since it may be sorted."""
        start, length = len(self.head), len(self.head) // RUNS
        if self.whole or (self.large and not self.runs):
            return self
        if self.runs:
            return replace(self, head=self.head + self.runs(length))
        rest = [cells for _, cells in islice(self.rows(), start, None)]
        step = max(length, len(rest) // RUNS)
        ends = range(step, len(rest) + step, step)
        return replace(self, head=self.head + [r for end in ends for r in rest[end - length : end]])

    def with_rows(self, head: list[list[str]], rows: Callable[[], Iterator[Row]]) -> "TextTable":
        """The short cuts of a format know nothing of rows that were changed."""
        return replace(self, head=head, rows=rows, scan=None, quick_grid=None, runs=None)

    def narrowed(self, columns: Sequence[int]) -> "TextTable":
        """Keep a few columns, with every row in the head."""
        keys = self.grid(columns, []).keys if columns else self.keys(columns)
        head = [list(key) for key in keys]
        narrow = self.with_rows(head, lambda: enumerate(head, 1))
        return replace(narrow, header=[self.header[column] for column in columns])

    def only_head(self) -> "TextTable":
        return self.with_rows(self.head, lambda: enumerate(self.head, 1))

    def grid(self, labels: Sequence[int], columns: Sequence[int]) -> Grid:
        """Gather the cells of `columns` that are not zero. In a wide table most are."""
        if self.quick_grid and (grid := self.quick_grid(labels, columns)):
            return grid._replace(labelled=labels)
        texts: dict[str, int] = defaultdict(count().__next__)
        keys: list[Sequence[str]] = []
        lines, lengths, found, codes = [], [], array("q"), array("q")
        is_filled, every = dict.fromkeys(ZEROS, False), list(columns)
        for line, cells in self.rows():
            chosen = map(cells.__getitem__, every)
            filled = list(compress(every, map(is_filled.get, chosen, repeat(True))))
            keys.append([cells[column] for column in labels])
            lines.append(line)
            lengths.append(len(filled))
            found.extend(filled)
            codes.extend(map(texts.__getitem__, map(cells.__getitem__, filled)))
        row = np.repeat(np.arange(len(keys)), lengths)
        return Grid(keys, lines, row, np.asarray(found), [*texts], np.asarray(codes), labels)


def head_length(width: int) -> int:
    return max(10, min(HEAD_ROWS, HEAD_CELLS // max(width, 1)))


def counts_in(
    cells: Sequence[str],
    where: Callable[[int], str],
    options: Options,
    delimiter: str = "",
    missing: int | None = None,
    rounds: bool = False,
) -> NDArray[Any]:
    """Return the count in each cell, or ask about the first that holds none. `where` locates it.

    For presence any positive amount is 1. Where shares will do, amounts come back as floats.
    With `rounds`, a fraction goes up to the next count, since its kind was seen.
    """
    # A word such as "lost", or a code such as -9, may be ignored where it stands for a count.
    codes = {name for name in options.ignore if name.startswith("-") or not is_number(name)}
    cells = ["" if cell.strip() in codes else cell for cell in cells]
    read = numerals(cells, options.decimal, delimiter)
    allowed = {"", *["missing"] * (missing is not None), *["fraction"] * (options.shares or rounds)}
    if options.by_presence:
        allowed |= {"mark", "rough", "fraction", "two ways"}
    allowed |= {"mark", "rough"} if options.missing == 1 else {"rough"} if rounds else set()
    for place, (_, fault) in enumerate(read):
        if fault not in allowed:
            problem = f"{where(place)} holds {shortened(cells[place])!r}, {FAULTS[fault]}"
            alike = [c.strip() for c, each in zip(cells, read, strict=True) if each.fault == fault]
            raise Question(problem, _answers(fault, [*dict.fromkeys(alike)]))
    values = np.array([each.value for each in read], dtype=float)
    values[np.isnan(values)] = missing or 0
    amounts = (values % 1).any() and not (options.by_presence or rounds)
    return values if amounts else np.ceil(values).astype(np.int64)


def _answers(fault: str, cells: list[str]) -> list[Reading]:
    """Settle all the cells that have one fault at once."""
    cell, named = cells[0], listing(cells, most=3)
    mean = f"{named} {'mean' if cells[1:] else 'means'}"
    if fault == "missing":
        return [
            Reading(f"{mean} none", {"missing": 0}),
            Reading(f"{mean} seen, but not counted", {"missing": 1}),
            BY_PRESENCE,
        ]
    if fault == "text" or (fault == "negative" and all(map(MISSING_CODE.fullmatch, cells))):
        return [Reading(f"without {named}", {"ignore": tuple(cells)})] * (len(cells) <= MOST_ODD)
    if fault == "two ways":
        own, other = ".," if "." in cell else ",."
        return [Reading("thousands", {"decimal": other}), Reading("decimals", {"decimal": own})]
    if fault == "fraction":
        return [
            Reading("counts, with the few fractions rounded up", {"as_counts": True}),
            BY_PRESENCE,
        ]
    if fault == "rough":
        return [Reading(f"counts, with {named} taken as written", {"as_counts": True}), BY_PRESENCE]
    as_one = Reading(f"{mean} seen, and {'count' if cells[1:] else 'counts'} 1", {"missing": 1})
    return [BY_PRESENCE, as_one] if fault == "mark" else []


BY_PRESENCE = Reading("presence, with the samples as units", {"presence": True})
