"""Spreadsheets: xlsx, xlsb, xls and ods."""

import re
from dataclasses import replace
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from unseen.reading.counting import read_table
from unseen.reading.counting.part import Part
from unseen.reading.files import File, damaged
from unseen.reading.formats.sheets import EVERY_SHEET, data_sheets
from unseen.reading.tables.cells import as_text
from unseen.reading.tables.header import first_rows, table_in
from unseen.reading.tables.table import Row, TextTable
from unseen.reading.workspace import Workspace
from unseen.values.arguments import choose
from unseen.values.errors import InputError
from unseen.values.notes import left_out, number_of

MOST_CELLS = 200_000_000
FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
UNCOMPUTED = re.compile(rb"</f>(<v ?/>|<v></v>)?</c>")


def read_workbook(file: File, workspace: Workspace) -> list[Part]:
    """Read the sheets that hold data, which must be laid out alike, and name the others."""
    tables = _tables(file, workspace)
    workspace.used.add("sheet")
    workspace.match(tables)
    sheets = data_sheets(tables, workspace, file.source)
    if not sheets:
        raise InputError(f"{file.source} is empty.")
    first, *others = sheets.values()
    if not others and len(tables) > 1:
        first = read_table(replace(tables[next(iter(sheets))], name=file.name), workspace)
    skipped = left_out("sheet", (name for name in tables if name not in sheets))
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
