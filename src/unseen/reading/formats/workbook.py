"""Spreadsheets (xlsx, xlsb, xls and ods), and which of their sheets hold data."""

import re
from collections import Counter
from dataclasses import replace
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from unseen.reading.counting import read_table
from unseen.reading.counting.part import Part
from unseen.reading.files import File, damaged
from unseen.reading.options import Options
from unseen.reading.plan import LayoutError, Question, Reading
from unseen.reading.tables.cells import as_text, is_number
from unseen.reading.tables.header import first_rows, table_in
from unseen.reading.tables.table import ZEROS, Row, TextTable
from unseen.reading.tables.vocabulary import KINDS, SAMPLES
from unseen.reading.workspace import Workspace
from unseen.values.arguments import choose
from unseen.values.errors import InputError
from unseen.values.notes import left_out, listing, number_of
from unseen.values.survey import Survey

ASIDE = re.compile(r"about|info|legend|metadata|notes?|read ?me|summary|totals?", re.IGNORECASE)
# No sheet can have this name.
EVERY_SHEET = "*"
FEW_ROWS = 50
MOST_CELLS = 200_000_000
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
UNCOMPUTED = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")


def read_workbook(file: File, workspace: Workspace) -> list[Part]:
    """Read the sheets that hold data, which must be laid out alike, and name the others."""
    options, tables = workspace.options, _tables(file, workspace)
    workspace.used.add("sheet")
    workspace.match(tables)
    chosen = dict(_data_sheets(tables, options))
    parts: dict[str, Part] = {}
    doubts: dict[str, InputError] = {}
    for name, table in chosen.items():
        try:
            parts[name] = read_table(table, workspace)
        except InputError as error:
            doubts[name] = error
    # Beside counts, a sheet that names each thing once lists the species or the sites.
    counted = any(part.plan.of("count") for part in parts.values())
    for name in [name for name, part in parts.items() if counted and _is_checklist(part)]:
        del parts[name], chosen[name]
    for name in _describing(chosen, parts):
        del chosen[name]
        parts.pop(name, None)
    # An unclear sheet is passed over only if nothing hints at data in it.
    largest = max((len(table.head) for table in chosen.values()), default=0)
    needed = {
        name: table
        for name, table in chosen.items()
        if not isinstance(doubts.get(name), LayoutError)
        or _names_kinds(table, options)
        or _is_sparse(table)
        or (len(table.head) == largest > FEW_ROWS and "numbers" in table.contents)
    }
    _check_alike(needed, file.source)
    failed = [name for name in needed or chosen if name in doubts]
    if failed and len(needed or chosen) > 1 and isinstance(doubt := doubts[failed[0]], Question):
        # What settles one sheet need not settle the next.
        raise type(doubt)(str(doubt), [*doubt.readings, *_one_sheet(needed or chosen)])
    if failed:
        raise doubts[failed[0]]
    if not parts:
        raise InputError(f"{file.source} is empty.")
    if options.sheet != EVERY_SHEET and not options.regroups:
        _check_apart(parts, chosen, file.source)
    first, *others = parts.values()
    if not others and len(tables) > 1:
        first = read_table(replace(tables[next(iter(parts))], name=file.name), workspace)
    skipped = left_out("sheet", (name for name in tables if name not in parts))
    return [replace(first, remarks=[*first.remarks, *skipped]), *others]


def sheet_with(column: str, file: File, workspace: Workspace) -> TextTable:
    """Return the first sheet that has a column, or else the first sheet."""
    tables = list(_tables(file, workspace).values())
    if not tables:
        raise InputError(f"{file.source} is empty.")
    return max(tables, key=lambda table: column.casefold() in map(str.casefold, table.header))


def _tables(file: File, workspace: Workspace) -> dict[str, TextTable]:
    """Where several sheets have cells, each sheet's name is that of its sample."""
    wanted = None if workspace.options.sheet == EVERY_SHEET else workspace.options.sheet
    if (key := (file, wanted)) not in workspace.kept:
        workspace.kept[key] = _inspect(file), _sheets(file, wanted)
    remarks, sheets = workspace.kept[key]
    grids = {name: rows for name, rows in sheets.items() if rows}
    tables = {}
    for sheet, rows in grids.items():
        name = sheet if len(grids) > 1 or wanted else file.name
        source, top = f"{file.source}, sheet {sheet}", first_rows(iter(rows))
        table, _ = table_in(source, name, top, rows.__iter__, workspace.options)
        tables[sheet] = replace(table, format="workbook", remarks=table.remarks + remarks)
    return tables


def _sheets(file: File, wanted: str | None) -> dict[str, list[Row]]:
    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            if wanted is not None:
                names = [choose({name: name for name in book.sheet_names}, wanted, "sheet")]
            merges = b"opendocument" not in file.start[:100]
            return {name: _rows(book, name, merges) for name in names}
    except CalamineError as error:
        raise damaged(file, error) from None


def _rows(book: CalamineWorkbook, name: str, merges: bool) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [[c.value if isinstance(c, CellError) else as_text(c) for c in row] for row in cells]
    # A name merged down a column belongs to each of its rows. A merged number must count once.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        if top < len(grid) and column < len(grid[top]) and isinstance(cells[top][column], str):
            for row in grid[top + 1 : bottom + 1]:
                row[column] = grid[top][column]
    return [(number, row) for number, row in enumerate(grid, 1) if any(map(str.strip, row))]


def _inspect(file: File) -> list[str]:
    """Refuse a stray far cell, which would fill the memory, and remark on uncomputed formulas."""
    if not file.start.startswith(b"PK"):
        return []
    uncomputed = 0
    with ZipFile(file.path) as archive:
        for member in filter(re.compile(r"xl/worksheets/[^/]*\.xml").match, archive.namelist()):
            xml = archive.read(member)
            uncomputed += len(UNCOMPUTED.findall(xml))
            cells = FILLED_CELL.findall(xml) or [(b"A", b"1")]
            letters = max({column for column, _ in cells}, key=lambda name: (len(name), name))
            width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(letters)))
            if width * int(cells[-1][1]) > MOST_CELLS:
                raise InputError(
                    f"{file.source} reaches to {(letters + cells[-1][1]).decode()}, past the "
                    f"limit of {MOST_CELLS:,} cells. Delete any stray cell, or save it as CSV."
                )
    return [f"took {number_of(uncomputed, 'formula')} with no saved value for blank"] * bool(
        uncomputed
    )


def _data_sheets(tables: dict[str, TextTable], options: Options) -> dict[str, TextTable]:
    """Set sheets aside by one test after another, unless a test would leave none."""
    sparse = any(map(_is_sparse, tables.values()))
    for aside in (
        {name for name in tables if name in options.ignore},
        {name for name, t in tables.items() if not t.headed and "numbers" not in t.contents},
        {name for name in tables if ASIDE.fullmatch(name.strip())},
        # Beside counts, a sheet of many measurements and no zeros describes the sites.
        {
            name
            for name, table in tables.items()
            if sparse and _is_dense(table) and not _names_kinds(table, options)
        },
    ):
        tables = {name: table for name, table in tables.items() if name not in aside} or tables
    # Lists of names under one header, or with nothing beside them, are the species of the sites.
    if all(map(_lists_names, tables.values())):
        return tables
    headers = Counter(map(_header, tables.values()))
    return {name: t for name, t in tables.items() if headers[_header(t)] > 1 or not _lists_names(t)}


def _names_kinds(table: TextTable, options: Options) -> bool:
    named = {name.casefold() for name in options.kind}
    return named <= {*_header(table)} if named else bool(table.head and table.with_role(*KINDS))


def _check_alike(tables: dict[str, TextTable], source: str) -> None:
    """A sheet of another layout may be a summary or describe the sites, so it is not guessed at."""
    if len(set(map(_layout, tables.values()))) > 1:
        problem = f"{source} has sheets that are laid out differently: {listing(tables)}."
        alike = Counter(map(_layout, tables.values())).most_common(1)[0]
        odd = tuple(name for name, table in tables.items() if _layout(table) != alike[0])
        together = [Reading(f"all but {listing(odd)}", {"ignore": odd})] * (alike[1] > 1)
        raise Question(problem, _one_sheet(tables) + together)


def _describing(tables: dict[str, TextTable], parts: dict[str, Part]) -> list[str]:
    """List the sheets without counts that give a row to each kind or sample of the fullest."""
    found = {name: part.found for name, part in parts.items() if isinstance(part.found, Survey)}
    if not found:
        return []
    main = max(found, key=lambda name: len(found[name].count))
    named = [{*labels} for labels in (found[main].kinds, found[main].units) if len(labels) > 3]

    def describes(table: TextTable) -> bool:
        columns = [table.cells(column) for column in range(min(len(table.header), 6))]
        keys = [{*cells} for cells in columns if len({*cells}) > 0.9 * len(cells)]
        return any(len(key & labels) > 0.7 * len(labels) for key in keys for labels in named)

    counts = {name for name in found if _layout(tables[name]) == _layout(tables[main])}
    return [n for n, t in tables.items() if n not in counts and not _is_sparse(t) and describes(t)]


def _check_apart(parts: dict[str, Part], tables: dict[str, TextTable], source: str) -> None:
    """Sheets that count the same samples under other headers may be copies, or other taxa."""
    first: dict[str, str] = {}
    for name, part in parts.items():
        units = part.found.units if isinstance(part.found, Survey) else []
        earlier = Counter(first.setdefault(unit, name) for unit in units)
        for other, shared in earlier.items():
            if 2 * shared > len(units) > 1 and _header(tables[other]) != _header(tables[name]):
                every = Reading("every sheet, with samples of its own", {"sheet": EVERY_SHEET})
                problem = f"{source} has the same samples on the sheets {other} and {name}."
                raise Question(problem, [*_one_sheet({n: tables[n] for n in parts}), every])


def _one_sheet(tables: dict[str, TextTable]) -> list[Reading]:
    largest = sorted(tables, key=lambda name: -len(tables[name].head) * len(tables[name].header))
    return [Reading(f"the sheet {name}", {"sheet": name}) for name in tables if name in largest[:6]]


def _columns_with_zeros(table: TextTable) -> list[bool]:
    """For each column of numbers, tell whether a third of its cells are zero or blank."""
    columns = [c for c, content in enumerate(table.contents[:500]) if content == "numbers"]
    cells = map(table.cells, columns)
    return [3 * sum(cell in (*ZEROS, "-", "NA") for cell in each) > len(each) for each in cells]


def _is_sparse(table: TextTable) -> bool:
    zeros = _columns_with_zeros(table)
    return len(table.head) > 3 and sum(zeros) > max(3, len(zeros) / 3)


def _is_dense(table: TextTable) -> bool:
    zeros = _columns_with_zeros(table)
    fractions = any("." in cell and is_number(cell) for row in table.head[:20] for cell in row)
    return len(table.head) > 3 and fractions and 4 * sum(zeros) < len(zeros)


def _is_checklist(part: Part) -> bool:
    found = part.found
    return (
        isinstance(found, Survey)
        and not part.plan.of("count")
        and len(found.kind) == len(found.kinds)
    )


def _header(table: TextTable) -> tuple[str, ...]:
    return tuple(name.casefold() for name in table.header if name)


def _layout(table: TextTable) -> tuple[bool, ...]:
    named = (bool(table.with_role(*roles)) for roles in (KINDS, SAMPLES, ["count"]))
    return (*named, _has_counts(table))


def _has_counts(table: TextTable) -> bool:
    columns = zip(table.roles, table.contents, strict=True)
    return any(role in (None, "count", "total") and held == "numbers" for role, held in columns)


def _lists_names(table: TextTable) -> bool:
    """A checklist gives each name once, and no counts."""
    names = list(filter(None, table.cells([*table.with_role(*KINDS), 0][0])))
    return len(set(names)) == len(names) and not _has_counts(table)
