"""Find the table in a grid of cells: below any titles, and with or without a header."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from unseen.reading.options import Options
from unseen.reading.plan import LayoutError, Question, Reading
from unseen.reading.tables.cells import clean, cleaned, content_of, is_number, is_whole
from unseen.reading.tables.stacking import repeated_blocks
from unseen.reading.tables.table import HEAD_CELLS, HEAD_ROWS, Row, TextTable
from unseen.reading.tables.vocabulary import (
    KINDS,
    SAMPLES,
    SPECIES,
    TELLING,
    look_like_kinds,
    look_like_species,
    role_of,
)
from unseen.values.errors import InputError
from unseen.values.notes import listing, number_of, rows_left_out

MOST_COLUMNS = 5_000_000
MOST_TITLE_ROWS = 30
MOST_LEVELS = 6
COMMENT = re.compile(r"#+( |$)|##")
NAME = re.compile(r"[^\W\d][\w.]*( [\w.]+){0,2}")
CODED = re.compile(r"[\d@/:]")
TRAITS: list[Callable[[str], bool]] = [str.isupper, str.islower, lambda cell: "_" in cell]
SPREADSHEET = re.compile(r"\.[ct]sv\b|, sheet ", re.IGNORECASE)
# Where fewer than one line in so many is a singleton, a first line that is one is suspect.
RARE = 20


def first_rows(rows: Iterator[Row]) -> list[Row]:
    """Take enough rows to judge a layout by, with their cells cleaned. Blank rows are skipped."""
    taken: list[Row] = []
    size = 0
    for line, cells in rows:
        if len(cells) > MOST_COLUMNS:
            raise InputError(f"Line {line} has more than the limit of {MOST_COLUMNS:,} columns.")
        if any(map(str.strip, cells)):
            taken.append((line, cleaned(cells)))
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
) -> tuple[TextTable, int]:
    """Return the table that starts among the rows `top`, and the number of its first line."""
    grid = [cells for _, cells in top]
    texts = [(delimiter or " ").join(cells).strip(delimiter + " ") for cells in grid]
    plain = [n for n, text in enumerate(texts) if options.lines or not COMMENT.match(text)]
    if not plain:
        raise LayoutError(f"{source} is empty.")
    header = levelled = None if options.lines else _levels_joined(grid[plain[0] :])
    if header:
        start = next(n for n in range(plain[0], len(grid)) if _names_index(grid[n]))
    else:
        start = plain[_start([grid[n] for n in plain], options)]
        start = start if options.lines else _last_of_header(grid, start)
        header = _header(grid[start], grid[start + 1 :], options)
    for above in (
        reversed(grid[max(start - 4, 0) : start]) if header and not repeated_blocks(header) else ()
    ):
        header = _under_groups(header or [], above)
    names = header or [str(number + 1) for number in range(len(grid[start]))]
    below = top[start + bool(header) :]
    first_line = below[0][0] if below else top[-1][0] + 1

    def ragged_rows() -> Iterator[Row]:
        return (row for row in rows() if row[0] >= first_line and any(row[1]))

    head = [_fitted(cells, len(names)) for _, cells in below]
    spared = (*options.ignore, *_remarks_at_the_end(names, head))
    even = partial(_even, source, names, ragged_rows, spared, names[-1] in options.ignore)
    table = TextTable(source, name, names, head, even)
    titles = rows_left_out(0 if levelled else plain.index(start), "above the table")
    table = replace(table, headed=bool(header), delimiter=delimiter, ragged_rows=ragged_rows)
    return replace(table, above=grid[:start], remarks=titles), first_line


def _remarks_at_the_end(names: list[str], head: list[list[str]]) -> list[str]:
    """A last column of occasional remarks may be left off the rows that have none."""
    cells = [row[-1] for row in head]
    occasional = len(names) > 3 and len(cells) >= RARE and 2 * cells.count("") > len(cells)
    remarks = occasional and content_of(cells) != "numbers" and role_of(names[-1]) not in TELLING
    return names[-1:] * remarks


def _names_index(cells: list[str]) -> bool:
    """Tell a row that names the first columns, and leaves all the others blank."""
    return 0 < _length(cells) < len(cells) and all(cells[: _length(cells)])


def _levels_joined(rows: list[list[str]]) -> list[str] | None:
    """Name the columns as pandas saves them: a row for each level, and then the index's names."""
    depth = next((n for n, cells in enumerate(rows[:MOST_LEVELS]) if _names_index(cells)), 0)
    if depth < 2 or len(rows) < depth + 3:
        return None
    index, width = rows[depth][: _length(rows[depth])], len(rows[depth])
    levels = [_fitted(cells, width)[len(index) :] for cells in rows[:depth]]
    # A level's name stands in the first column or, in a workbook, in the index's last.
    corner = all(sum(map(bool, cells[: len(index)])) < 2 for cells in rows[:depth])
    if not (corner and any(map(role_of, index)) and all(levels[-1]) and levels[0][0]):
        return None
    levels = [*map(filled_on, levels)]
    full = [" ".join(cells) for cells in zip(*levels, strict=True)]
    apart = [level for level in levels if len({*level}) == len(level)]
    # Under an ordinary header the second row is data, and the third may be an empty sample.
    if len({*full}) < len(full) or (levels[0] in apart and any(map(is_number, levels[1]))):
        return None
    return [*index, *(apart[0] if apart else full)]


def _last_of_header(rows: list[list[str]], start: int) -> int:
    """A header of several rows leaves its corner blank, until the row that names the labels."""
    last = start
    while last + 2 < min(len(rows), start + 7) and not rows[last][0] and not rows[last + 1][0]:
        last += 1
    labelled = len(rows) > last + 3 and all(cells[0] for cells in rows[last + 1 : last + 4])
    if last == start or not labelled:
        return start
    return last + (
        not any(map(is_number, rows[last + 1])) and _length(rows[last + 1]) > len(rows[last]) / 2
    )


def _under_groups(header: list[str], above: list[str]) -> list[str]:
    """Tell repeated names apart by the row above, as with plots 1 and 2 of each habitat."""
    groups = filled_on(_fitted(above, len(header)))
    uses = Counter(filter(None, header))
    full = [
        f"{g} {name}".strip() if uses[name] > 1 else name
        for g, name in zip(groups, header, strict=True)
    ]
    return full if len({*full}) > len({*header}) else header


def filled_on(cells: list[str]) -> list[str]:
    """People and workbooks write a name only once for the cells that it spans."""
    names: Iterator[str] = accumulate(cells, lambda left, cell: cell or left)
    return list(names)


def _even(
    source: str,
    header: list[str],
    rows: Callable[[], Iterator[Row]],
    ignored: Sequence[str],
    open_ended: bool,
) -> Iterator[Row]:
    """Allow a row to differ from the header only by cells that follow the last name that counts."""
    width, mark = len(header), mark_of_header(header)
    needed = _length([name * (name not in ignored) for name in header])
    # Each file that was joined to the first may bring its own byte-order mark.
    starts = {bom + name for name in header[:50] for bom in ("", "\ufeff", '\ufeff"') if mark}
    starts |= {f'{start}"' for start in starts}
    remaining = rows()
    for line, cells in remaining:
        if cells[0].strip() in starts:
            names = [clean(cell).strip('"') for cell in cells]
            if names[:2] == mark:
                continue
            if {*names} == {*header}:
                raise InputError(
                    f"{source}, line {line} repeats the header with its columns in another "
                    "order. Give the tables as separate files."
                )
        if len(cells) == width:
            yield line, cells
        elif len(cells) >= needed and (open_ended or _length(cells) <= width):
            yield line, _fitted(cells, width)
        elif _length(cells) and not cells[0].startswith(("#", "```")):
            if len(cells) == 1 and next(remaining, None) is None:
                raise Question(
                    f"{source}, line {line} has 1 cell, but the table has {width:,} columns and "
                    "ends there. Is the file cut short, or is that line a footer?",
                    [Reading("without the last line", {"ignore": (cells[0].strip(),)})],
                )
            # A remark in the last column may hold the delimiter.
            spills = len(cells) > width > 3 and not any(map(is_number, cells[width - 1 :]))
            lacking = tuple(filter(None, header[-1:] if spills else header[len(cells) : needed]))
            # Some programs leave out the empty cells at the end of a row.
            readings = [Reading(f"without {listing(lacking)}", {"ignore": lacking})]
            raise Question(
                f"{source}, line {line} has {number_of(len(cells), 'cell')}, but the table has "
                f"{width:,} columns. Is the file cut short, or does a cell hold the delimiter "
                "without quotes around it?",
                readings * (0 < 2 * len(lacking) < len(cells)),
            )


def mark_of_header(header: list[str]) -> list[str] | None:
    """Return the first cells, by which the header is known again, in files joined end to end."""
    mark = header[:2]
    named = len(mark) == 2 or role_of(mark[0]) in (*SPECIES, "feature", "name")
    return mark if named and all(mark) and not any(map(is_number, mark)) else None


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
    lists = options.shape in ("counts", "incidence") and any(map(is_number, rows[0]))
    if _asked_for(rows[asked], options) or usual == 1 or lists:
        return asked
    if (
        len(rows) > 2
        and filled[0] > 1
        and not _telling(rows[1]) > 1
        and _lacks_corner(rows[0], rows[1:])
    ):
        return 0
    # A header may lack its corner cell. A title has one cell, and a row of group names has gaps.
    full = [n for n in top if filled[n] >= usual - (filled[n] > 1 or not rows[n][0])] or [0]
    # A header may leave some columns unnamed, and so be less full than the records below it.
    if any(map(is_number, rows[full[0]])) and full[0] and 3 * filled[0] > 2 * usual:
        full = [0, *full] if _telling(rows[0]) and not any(map(is_number, rows[0])) else full
    # Lines such as "Site,Pond" may stand above a header that is wider, or that tells more.
    # So may a row of numbers that describe the columns.
    numbers = 2 * sum(map(is_number, rows[full[0]])) > usual > 4
    rival = filled[full[0]] * (not numbers or _names_by_number(rows[full[0]]))
    headers = [
        n
        for n in full
        if _telling(rows[n]) > (filled[n] <= rival and not _tops_numbers(rows, n))
        and (not any(map(is_number, rows[n])) or _names_by_number(rows[n]))
    ]

    def merit(n: int) -> tuple[int, bool]:
        """A row of the columns' types may tell as much as their names, but it repeats itself."""
        return _telling(rows[n]), len({*rows[n]} - {""}) == filled[n]

    return max(headers, key=merit, default=full[0])


def _tops_numbers(rows: list[list[str]], place: int) -> bool:
    """Tell a row of names with numbers right below most of them."""
    below = [*rows[place + 1 : place + 2], []][0]
    pairs = zip(rows[place], below, strict=False)
    topped = sum(bool(name) and not is_number(name) and is_number(cell) for name, cell in pairs)
    return 2 * topped > len(rows[place]) > 3


def _names_by_number(cells: list[str]) -> bool:
    """Tell "species,1,2,3" from "plots,10,10,12": names are not repeated."""
    numbers = list(filter(is_number, cells))
    many = len(cells) > 2 and 4 * len(numbers) >= len(cells)
    distinct = len({*numbers}) >= min(len(numbers), max(20, 0.8 * len(numbers)))
    return many and (distinct or role_of(cells[0]) in KINDS)


def _asked_for(cells: list[str], options: Options) -> int:
    """Count the columns that the options name and the row holds."""
    wanted = (*options.kind, *options.count, *options.sample, *options.unit, options.order)
    names = {name.casefold() for name in (*wanted, *options.group) if name and not is_whole(name)}
    ends = {*"".join(options.columns[:1]).casefold().split(":")}
    held = set(map(str.casefold, cells)) if names or options.columns else set()
    return len(names & held) + (ends <= held and not all(map(is_whole, ends)) and "" not in ends)


def _telling(cells: list[str]) -> int:
    return len({*map(role_of, cells[:50])} & {*TELLING}) + 2 * (cells[:2] == ["k", "f"])


def _header(first: list[str], body: list[list[str]], options: Options) -> list[str] | None:
    """Return the names of the columns, or None if the first row is data."""
    lists = options.shape in ("counts", "incidence") and any(map(is_number, first))
    if options.lines or (lists and not _numbers_columns(first)):
        return None
    if _lacks_corner(first, body):
        return ["", *first]
    return first if _asked_for(first, options) or _is_header(first, body) else None


def _lacks_corner(first: list[str], body: list[list[str]]) -> bool:
    """R leaves out the corner cell above the row names."""
    shifted = body and all(len(cells) == len(first) + 1 and cells[-1] for cells in body)
    return bool(shifted) and max(Counter(cells[0] for cells in body).values()) == 1


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    roles = set(map(role_of, filter(None, first))) - {None}
    columns = [[cells[c] for cells in body if c < len(cells)] for c in range(min(len(first), 50))]
    pairs = zip(first, columns, strict=False)
    if any(
        content_of([cell]) == "text" and content_of(below) == "numbers" for cell, below in pairs
    ):
        return True
    if len(first) == 1:
        return first[0] not in columns[0] and (
            bool(roles & {*TELLING, "name"}) or _stands_out(first[0], columns[0])
        )
    # The corner above the labels may be blank, and several columns wide.
    corner = columns[: next((c for c, cell in enumerate(first) if cell), 0)]
    if body and corner and (all(corner[0]) or any(_are_labels(cells) for cells in corner[1:])):
        return True
    if not any(map(is_number, first)):
        return bool(roles) or not body or all(map(_is_unlike_repeats, first, columns))
    # Numbers can name samples, as in "species,001,002" or "bird,2019,2020".
    if roles & {*SPECIES, "feature"} or (len(first) > 2 and roles & {*KINDS, *SAMPLES, "name"}):
        return True
    return _numbers_columns(first)


def _are_labels(cells: list[str]) -> bool:
    return len({*cells}) > 0.8 * len(cells) > 4 and content_of(cells) == "text"


def _numbers_columns(first: list[str]) -> bool:
    counts_up = first[1:] == [str(number) for number in range(1, len(first))]
    named = counts_up and len(first) > 3 and not is_number(first[0])
    return named or _are_serial(list(filter(is_whole, first)))


def _is_unlike_repeats(first: str, items: list[str]) -> bool:
    """Tell a name that comes once, above values that come again and again."""
    return first not in items and 3 * len({*items}) <= len(items) >= 10


def _stands_out(first: str, items: list[str]) -> bool:
    """Tell a plain name above items that are all codes, addresses or names of species."""
    coded = all(CODED.search(item) for item in items) and not CODED.search(first)
    named = all(" " in item for item in items) and look_like_species(items) and " " not in first
    # pandas calls a column without a name 0.
    numbered = first == "0" and not any(map(is_number, items))
    return len(items) > 4 and (numbered or (bool(NAME.fullmatch(first)) and (coded or named)))


def may_have_header(table: TextTable, column: int) -> bool:
    """Tell whether the first of a list of items, seen nowhere else, could be its name."""
    first, *items = filter(None, table.cells(column))
    times = Counter(map(str.casefold, items))
    if first.casefold() in times or not NAME.fullmatch(first) or look_like_kinds([first]):
        return False
    if CODED.search(first) and any(map(CODED.search, items)):
        return False
    unlike = any({trait(item) for item in items} == {not trait(first)} for trait in TRAITS)
    among_repeats = RARE * sum(n == 1 for n in times.values()) < len(items) >= RARE
    return bool(SPREADSHEET.search(table.source)) or among_repeats or (unlike and len(items) > 4)


def _are_serial(cells: list[str]) -> bool:
    """Tell whether numbers are labels: padded with zeros, rising years, or 1, 2, 3 and on."""
    steps = list(pairwise(map(int, cells)))
    years = all(1800 < a < b < 2200 for a, b in steps)
    rising = (
        len(cells) > 4 and all(a < b for a, b in steps) and sum(b - a == 1 for a, b in steps) > 2
    )
    padded = all(len(cell) > 1 and cell[0] == "0" for cell in cells[:2])
    return len(cells) > 1 and (years or rising or padded)
