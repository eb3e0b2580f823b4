"""Find the table in a grid of cells: below any titles, and with or without a header."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate

from unseen.reading.first_row import is_header
from unseen.reading.labels import clean
from unseen.reading.numerals import is_number, is_whole
from unseen.reading.options import Options
from unseen.reading.table import HEAD_CELLS, HEAD_ROWS, Row, Table, UnclearError
from unseen.reading.vocabulary import (
    TELLING,
    role_of,
)
from unseen.values.errors import InputError
from unseen.values.notes import number_of, rows_left_out

MOST_COLUMNS = 5_000_000
MOST_TITLE_ROWS = 30
COMMENT = re.compile(r"#+( |$)|##")


def first_rows(rows: Iterator[Row]) -> list[Row]:
    """Take enough rows to judge a layout by, with their cells cleaned. Blank rows are skipped."""
    taken: list[Row] = []
    size = 0
    for line, cells in rows:
        if len(cells) > MOST_COLUMNS:
            raise InputError(f"Line {line} has more than the limit of {MOST_COLUMNS:,} columns.")
        if any(map(str.strip, cells)):
            taken.append((line, list(map(clean, cells))))
            size += len(cells)
        if len(taken) >= HEAD_ROWS or (size > HEAD_CELLS and len(taken) > 10):
            break
    return taken


def table_in(
    source: str,
    name: str,
    top: list[Row],
    rows: Callable[[], Iterator[Row]],
    options: Options,
    delimiter: str = "",
) -> tuple[Table, int]:
    """Return the table that starts among the rows `top`, and the number of its first line."""
    grid = [cells for _, cells in top]
    texts = [(delimiter or " ").join(cells).strip(delimiter + " ") for cells in grid]
    plain = [n for n, text in enumerate(texts) if options.lines or not COMMENT.match(text)]
    if not plain:
        raise UnclearError(f"{source} is empty.")
    start = plain[_start([grid[n] for n in plain], options)]
    header = _header(grid[start], grid[start + 1 :], options)
    if header and start:
        header = _under_groups(header, grid[start - 1])
    names = header or [str(number + 1) for number in range(len(grid[start]))]
    below = top[start + bool(header) :]
    first_line = below[0][0] if below else top[-1][0] + 1

    def ragged_rows() -> Iterator[Row]:
        return (row for row in rows() if row[0] >= first_line and any(row[1]))

    head = [_fitted(cells, len(names)) for _, cells in below]
    table = Table(source, name, names, head, partial(_even, source, names, ragged_rows))
    titles = rows_left_out(plain.index(start), "above the table")
    table = replace(table, headed=bool(header), delimiter=delimiter, ragged_rows=ragged_rows)
    return replace(table, above=texts[:start], remarks=titles), first_line


def _under_groups(header: list[str], above: list[str]) -> list[str]:
    """Tell repeated names apart by the row above, as with plots 1 and 2 of each habitat."""
    groups: Iterator[str] = accumulate(_fitted(above, len(header)), lambda left, cell: cell or left)
    uses = Counter(filter(None, header))
    full = [
        f"{g} {name}".strip() if uses[name] > 1 else name
        for g, name in zip(groups, header, strict=True)
    ]
    return full if len({*full}) > len({*header}) else header


def _even(source: str, header: list[str], rows: Callable[[], Iterator[Row]]) -> Iterator[Row]:
    """Allow a row to differ from the header only by empty cells that follow the last name."""
    width, needed, mark = len(header), _length(header), mark_of_header(header)
    for line, cells in rows():
        if cells[:2] == mark:
            continue
        if len(cells) == width:
            yield line, cells
        elif len(cells) >= needed and _length(cells) <= width:
            yield line, _fitted(cells, width)
        elif _length(cells) and not cells[0].startswith(("#", "```")):
            raise InputError(
                f"{source}, line {line} has {number_of(len(cells), 'cell')}, but the table has "
                f"{width:,} columns. Is the file cut short, or does a cell hold the delimiter "
                "without quotes around it?"
            )


def mark_of_header(header: list[str]) -> list[str] | None:
    """Return the two cells by which the header is known again, in files joined end to end."""
    mark = header[:2]
    return mark if len(mark) == 2 and all(mark) and not any(map(is_number, mark)) else None


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _length(cells: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    return next((len(cells) - n for n, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def _start(rows: list[list[str]], options: Options) -> int:
    """Return the index of the header, or of the first row of data if there is none."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = sorted(filled)[3 * len(filled) // 4]
    top = range(min(len(rows), MOST_TITLE_ROWS))
    asked = max(top, key=lambda n: _asked_for(rows[n], options))
    if _asked_for(rows[asked], options) or usual == 1 or options.shape in ("counts", "incidence"):
        return asked
    # A header may lack its corner cell. A title has one cell, and a row of group names has gaps.
    full = [n for n in top if filled[n] >= usual - (filled[n] > 1 or not rows[n][0])] or [0]
    # Lines such as "Site,Pond" may stand above a header that is wider, or that tells more.
    headers = [
        n
        for n in full
        if _telling(rows[n]) > (filled[n] <= filled[full[0]])
        and (len(rows[n]) > 2 or not any(map(is_number, rows[n])))
    ]
    return max(headers, key=lambda n: _telling(rows[n]), default=full[0])


def _asked_for(cells: list[str], options: Options) -> int:
    """Count the columns that the options name and the row holds."""
    wanted = (*options.kind, options.count, options.sample, options.unit, options.order)
    names = {str(name).casefold() for name in wanted if name and not is_whole(str(name))}
    return len(names & set(map(str.casefold, cells))) if names else 0


def _telling(cells: list[str]) -> int:
    return len({*map(role_of, cells[:50])} & {*TELLING}) + 2 * (cells[:2] == ["k", "f"])


def _header(first: list[str], body: list[list[str]], options: Options) -> list[str] | None:
    """Return the names of the columns, or None if the first row is data."""
    if options.lines or (options.shape in ("counts", "incidence") and any(map(is_number, first))):
        return None
    # R leaves out the corner cell above the row names.
    shifted = body and all(len(cells) == len(first) + 1 and cells[-1] for cells in body)
    if shifted and max(Counter(cells[0] for cells in body).values()) == 1:
        return ["", *first]
    return first if _asked_for(first, options) or is_header(first, body) else None
