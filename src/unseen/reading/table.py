"""A table of text cells, whatever format it came from."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from unseen.reading.numerals import MARKS, MISSING, NOTHING, is_number, read_numbers
from unseen.reading.options import Options
from unseen.reading.vocabulary import role_of
from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.notes import listing

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# A line number and the cells on that line.
Row = tuple[int, list[str]]
Scan = Callable[["DuckDBPyConnection", Sequence[int]], "DuckDBPyRelation"]
Matrix = Callable[[Sequence[int], Sequence[int]], tuple[list[Any], NDArray[Any]] | None]

HEAD_ROWS = 1000
HEAD_CELLS = 100_000


class UnclearError(InputError):
    """The table does not say how it is laid out, or lacks a column that was asked for."""


@dataclass(frozen=True)
class Table:
    """The layout is judged from `header` and `head` alone, so size never changes a reading."""

    source: str
    """Names the table in messages."""
    name: str
    """Names its sample, if no column does."""
    header: list[str]
    head: list[list[str]]
    """The first rows below the header."""
    rows: Callable[[], Iterator[Row]]
    """Go through all the rows below the header. Each is as long as the header."""
    headed: bool = True
    """Without a header, columns are named by their numbers."""
    delimiter: str = ""
    line_word: str = "row"
    above: list[str] = field(default_factory=list)
    """The titles and comments above the header."""
    remarks: list[str] = field(default_factory=list)
    scan: Scan | None = None
    """For a large table: give DuckDB some columns, each named c and its index."""
    matrix: Matrix | None = None
    """Give some columns as rows of text, and others as one array if they are stored as numbers."""
    ragged_rows: Callable[[], Iterator[Row]] | None = None
    """Go through the rows as they stand, whatever their lengths."""

    @cached_property
    def roles(self) -> list[str | None]:
        return [role_of(name) if self.headed else None for name in self.header]

    @cached_property
    def contents(self) -> list[str]:
        """Whether each column holds "numbers", "text" or "nothing", judged by its head."""
        columns = zip_longest(*self.head) if self.head else [()] * len(self.header)
        return [content_of(cells) for cells in columns]

    def cells(self, column: int) -> list[str]:
        return [row[column].strip() for row in self.head]

    def with_role(self, *roles: str) -> list[int]:
        return [column for column, role in enumerate(self.roles) if role in roles]

    def column(self, name: object) -> int:
        """Find the column that an option names, in any letter case."""
        wanted = str(name).strip()
        found = [c for c, own in enumerate(self.header) if own == wanted] or [
            c for c, own in enumerate(self.header) if own.casefold() == wanted.casefold()
        ]
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename one.")
        if not found:
            raise UnclearError(
                f"{self.source} has no column {name!r}. Its columns are {listing(self.header)}."
            )
        return found[0]

    def where(self, line: int, column: int) -> str:
        name = f" ({self.header[column]})" if self.headed and self.header[column] else ""
        return f"{self.source}, {self.line_word} {line}, column {column + 1}{name}"

    def locate(self, column: int, cell: str) -> str:
        """Say where a cell first stands."""
        lines = (line for line, cells in self.rows() if cells[column].strip() == cell.strip())
        line = next(lines, None)
        return self.where(line, column) if line else f"{self.source}, column {column + 1}"

    def numbers(
        self, cells: Sequence[str], where: Callable[[int], str], options: Options
    ) -> Integers:
        return read_numbers(
            cells,
            where,
            decimal=options.decimal,
            delimiter=self.delimiter,
            presence=options.by_presence,
        )


def filled_down(table: Table, column: int) -> Table:
    """Where a name is written only once, at the top of its rows, give it to them all."""
    cells = table.cells(column)
    names = list(filter(None, cells))
    if not (cells[0] and 1 < len({*names}) == len(names) <= len(cells) / 2):
        return table

    def rows() -> Iterator[Row]:
        name = ""
        for line, row in table.rows():
            name = row[column].strip() or name
            yield line, [*row[:column], name, *row[column + 1 :]]

    remark = f"took a blank {table.header[column]} for the one above"
    return replace(table, rows=rows, scan=None, remarks=[*table.remarks, remark])


def content_of(cells: Sequence[str]) -> str:
    """Judge by the majority, so that one bad cell is reported and does not hide its column."""
    numbers = marks = text = 0
    for cell, times in Counter(cells).items():
        word = cell.strip().casefold()
        if is_number(word.rstrip("+?")):
            numbers += times
        elif word in MARKS:
            marks += times
        elif word not in NOTHING and word not in MISSING:
            text += times
    return "text" if text > numbers else "numbers" if numbers or marks else "nothing"


def head_length(width: int) -> int:
    return max(10, min(HEAD_ROWS, HEAD_CELLS // max(width, 1)))


def as_text(cell: object) -> str:
    """Write a typed cell as a text file would hold it. A missing value is blank."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else "" if cell != cell else str(cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    # The missing values of pandas are known by name, so that pandas need not be imported.
    return "" if cell is None or type(cell).__name__ in ("NAType", "NaTType") else str(cell)


def text_in_sql(column: str, stored: str) -> str:
    """Write the expression that does for a column in DuckDB what `as_text` does for a cell."""
    if stored in ("FLOAT", "DOUBLE"):
        whole = f"CASE WHEN {column} = floor({column}) THEN TRY_CAST({column} AS HUGEINT) END"
        # Parquet's statistics leave out NaN, and can lead DuckDB to optimise isnan() away.
        other = f"nullif(nullif({column}::VARCHAR, 'nan'), '-nan')"
        return f"coalesce(({whole})::VARCHAR, {other}, '')"
    return f"coalesce({column}::VARCHAR, '')"
