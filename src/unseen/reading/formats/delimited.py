"""Text with one row a line: CSV and its kin, and bare lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING

import numpy as np

from unseen.reading.files import BLOCK, File
from unseen.reading.formats.dialect import UNUSED, Dialect, dialect_of, tallied_table
from unseen.reading.options import Options
from unseen.reading.planning.layouts import header_for
from unseen.reading.tables.cells import FIRST_BYTES, is_whole
from unseen.reading.tables.header import first_rows, mark_of_header, table_in
from unseen.reading.tables.table import HEAD_ROWS, RUNS, ZEROS, Grid, Row, TextTable
from unseen.reading.tables.vocabulary import look_like_species, share_like
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Integers
from unseen.values.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

GLANCE_CHARACTERS = 500_000
# Below this many bytes, rows are as quick to go through as blocks.
SMALL_FILE = 200_000
# Markdown and the shells of databases draw a rule under the header, and may count the rows.
RULE = re.compile(r"(?=.*(---|-:? ?\|))[-+|: ]+\s*")
ROW_COUNT = re.compile(r"(\(\d{1,15} rows?( affected)?\)|\d{1,15} rows? (in set|selected).*)\s*")


def delimited_table(
    file: File, workspace: Workspace, stated: Dialect | None = None, header: list[str] | None = None
) -> TextTable:
    """Find the dialect and the header from the first lines, unless they are stated elsewhere."""
    options = workspace.options
    glance = _glance(file.lines(workspace, glance=True))
    if not options.lines and (known := header_for(glance)):
        stated, header = Dialect("\t"), known
    if not stated and (tallied := tallied_table(file, glance, workspace)):
        return tallied
    ruled = not (options.lines or options.shape == "items") and any(map(RULE.fullmatch, glance[:5]))
    glance = list(_without_rules(glance)) if ruled else glance
    dialect = stated or dialect_of(glance, options)

    def rows() -> Iterator[Row]:
        lines = file.lines(workspace)
        return dialect.split(_without_rules(lines) if ruled else lines, file.source, strict=True)

    top = [(0, header)] * bool(header) + first_rows(dialect.split(glance))
    table, first_line = table_in(file.source, file.name, top, rows, options, dialect.delimiter)  # type: ignore[arg-type]
    if not (dialect.delimiter or table.headed or options.shape == "items"):
        _refuse_fields(table, options)
    ending = b"" if ruled or not table.headed else file.last_line()
    footer = ending.decode(file.start_encoding, errors="replace").strip()
    ignored = footer in options.ignore and len(table.header) > 1
    if footer and (ignored or _counts_the_rows(footer, ending, file, table, first_line)):
        workspace.match([footer])
        whole = delimited_table(file.without(ending, workspace), workspace, stated, header)
        return replace(whole, remarks=[*whole.remarks, f"left out the last line, {footer!r}"])
    may_be_log = not ruled and len(table.head) > 1 and bool(table.headed or options.kind)
    if may_be_log and _is_torn(last := file.unended_line(), dialect, table):
        whole = delimited_table(file.without(last, workspace), workspace, stated, header)
        line = file.count_lines()
        torn = f"{file.source}, line {line} stops inside its row. Is the file cut short?"
        if footer and dialect.delimiter not in footer:
            torn += f" If that line is a footer, give {options.spell('ignore', (footer,))}."
        return replace(
            whole, torn=torn, remarks=[*whole.remarks, "left out a half-written last line"]
        )
    guessed = not (file.stated_encoding or file.start_encoding.lower().startswith("utf"))
    remarks = [*table.remarks, *[f"took its encoding for {file.start_encoding}"] * guessed]
    table = replace(table, line_word="line", large=file.large, remarks=remarks)
    # DuckDB does not see a quotation mark that follows a space.
    spaced = dialect.delimiter == " " or any(f'{dialect.delimiter} "' in line for line in glance)
    if (
        (file.size < SMALL_FILE and not file.large)
        or ruled
        or (spaced and dialect.quoted)
        or file.start_encoding != "utf-8-sig"
    ):
        return table
    scan = partial(_scan, file, dialect, table.header, first_line) if file.large else None
    grid = partial(_grid, file, dialect, len(table.header), first_line, workspace)
    runs = partial(_runs, file, dialect, table.header, len(glance))
    return replace(table, scan=scan, quick_grid=grid, runs=runs)


def _refuse_fields(table: TextTable, options: Options) -> None:
    """Whoever numbers a column of lines with spaces, as in a log, means one of their fields."""
    if not (table.head and any(map(is_whole, options.kind))):
        return
    lines = table.cells(0)
    if share_like(r".*\s.*", lines) > 0.5 and not look_like_species(lines):
        raise InputError(
            f"{table.source} has no delimiter that parts its lines into columns, so "
            f"{options.spell('kind', options.kind)} cannot pick a field. Cut the field out first, "
            "as awk '{print $1}' does, or count whole lines with "
            f"{options.spell('lines', True)} in place of {options.spell('kind')}."
        )


def _counts_the_rows(
    footer: str, ending: bytes, file: File, table: TextTable, first_line: int
) -> bool:
    """Tell a last line such as "(12 rows)" whose number is that of the rows above it."""
    if not (ROW_COUNT.fullmatch(footer) and table.ragged_rows):
        return False
    stated = int(re.findall(r"\d+", footer)[0])
    lines = file.count_lines() - ending.count(b"\n") - first_line
    # Lines are quicker to count, but may be blank or lie within a cell.
    return stated == lines or stated == sum(1 for _ in table.ragged_rows()) - 1


def _is_torn(last: bytes, dialect: Dialect, table: TextTable) -> bool:
    """Tell a line that stops before its last cell, or inside quotation marks."""
    text = last.decode(errors="replace")
    if not text.strip() or text.startswith("#") or ROW_COUNT.fullmatch(text):
        return False
    try:
        [(_, cells)] = dialect.split([text], strict=True)
    except InputError:
        # It may close a quotation that began on an earlier line.
        return bool(re.search(f'(^|{re.escape(dialect.delimiter)})"[^"]*$', text))
    needed = max((place for place, name in enumerate(table.header, 1) if name), default=0)
    quoted = dialect.quoted and '"' in text
    return len(cells) < needed and not (quoted and text.count('"') % 2)


def _without_rules(lines: Iterable[str]) -> Iterator[str]:
    """Blank what is drawn around the cells, so that the lines keep their numbers."""
    for line in lines:
        if RULE.fullmatch(line) or ROW_COUNT.fullmatch(line):
            yield ""
        else:
            yield line[1:].rstrip().removesuffix("|") if line.startswith("|") else line


def _glance(lines: Iterator[str]) -> list[str]:
    taken: list[str] = []
    size = 0
    for line in islice(lines, HEAD_ROWS):
        taken.append(line)
        size += len(line)
        if size > GLANCE_CHARACTERS and len(taken) > 12:
            break
    return taken


def _runs(file: File, dialect: Dialect, header: list[str], top: int, n: int) -> list[list[str]]:
    """A run may start within a row, so only the rows that fit the header are taken."""
    rows = []
    with file.path.open("rb") as stream:
        start = sum(map(len, islice(stream, top)))
        for place in np.linspace(start, file.size, 2 * RUNS + 1)[1::2]:
            stream.seek(max(stream.tell(), int(place)))
            lines = (line.decode(errors="replace") for line in islice(stream, 1, n + 1))
            with suppress(InputError):
                rows += [cells for _, cells in dialect.split(lines)]
    return [cells for cells in rows if len(cells) == len(header) and cells != header]


def _scan(
    file: File,
    dialect: Dialect,
    header: list[str],
    first_line: int,
    connection: "DuckDBPyConnection",
    columns: Sequence[int],
) -> "DuckDBPyRelation":
    """Spell out the dialect: left to guess, DuckDB can turn a ragged file into one column."""
    quote = '"' if dialect.quoted else ""
    rows = connection.read_csv(
        file.pattern,
        auto_detect=False,
        header=False,
        skiprows=first_line - 1,
        sep=dialect.delimiter or UNUSED,
        quotechar=quote,
        escapechar=quote,
        columns={f"c{column}": "VARCHAR" for column in range(len(header))},
        compression="none",
        hive_partitioning=False,
    )
    if mark := mark_of_header(header):
        names = [cell.replace("'", "''") for cell in mark]
        first = f"trim(coalesce(c0, '')) NOT IN ('{names[0]}', '\ufeff{names[0]}')"
        rows = rows.filter(
            " OR ".join([first, *(f"trim(c1) IS DISTINCT FROM '{n}'" for n in names[1:])])
        )
    return rows.select(", ".join(f"c{column}" for column in columns))


def _grid(
    file: File,
    dialect: Dialect,
    width: int,
    first_line: int,
    workspace: Workspace,
    labels: Sequence[int],
    columns: Sequence[int],
) -> Grid | None:
    """Find the cells that are not zero by whole blocks of bytes. None means irregular lines."""
    texts: dict[bytes, int] = defaultdict(count().__next__)
    keys: list[list[bytes]] = []
    counted, found = np.zeros(width, dtype=bool), []
    counted[list(columns)] = True
    with file.path.open("rb") as stream:
        # Old Macs end their lines with a carriage return alone.
        if any(b"\r" in stream.readline().rstrip(b"\r\n") for _ in range(first_line - 1)):
            return None
        while lines := (stream.read(BLOCK) + stream.readline()).rstrip(b"\r\n"):
            if b"\r" in lines:
                lines = lines.replace(b"\r\n", b"\n")
                if b"\r" in lines:
                    return None
            block = b"\n\n" + lines + b"\n" + bytes(8)
            data = np.frombuffer(block, np.uint8)[:-8]
            is_end = (data == ord(dialect.delimiter or UNUSED)) | (data == ord("\n"))
            # The first edge is the line end that stands before the block.
            edges = np.flatnonzero(is_end[1:]) + 1
            rows = lines.count(b"\n") + 1
            if len(edges) != rows * width + 1 or (data[edges[::width]] != ord("\n")).any():
                return None
            is_zero = is_end[1:-1] | (is_end[:-2] & (data[1:-1] == ord("0")))
            cells = np.flatnonzero(~is_zero.take(edges[1:] - 2))
            cells = cells[counted[cells % width]]
            code = _codes(block, edges[cells] + 1, edges[cells + 1], texts)
            found.append((cells[code >= 0] + len(keys) * width, code[code >= 0]))
            at = np.add.outer(np.arange(rows) * width, np.asarray(labels, dtype=np.int64))
            spans = zip((edges[at] + 1).tolist(), edges[at + 1].tolist(), strict=True)
            keys += [[block[a:b] for a, b in zip(*span, strict=True)] for span in spans]
            workspace.options.progress(stream.tell() / file.size)
    try:
        text = partial(_text_of, quoted=dialect.quoted)
        decoded, labelled = list(map(text, texts)), [list(map(text, key)) for key in keys]
    except ValueError:
        return None
    cell, code = map(np.concatenate, zip(*found, strict=True))
    row, column = np.divmod(cell, width)
    return Grid(labelled, range(first_line, first_line + len(keys)), row, column, decoded, code)


def _codes(block: bytes, starts: Integers, stops: Integers, texts: dict[bytes, int]) -> Integers:
    """Number the cells, and give -1 to a zero. One of up to eight bytes is its own key."""
    eights = np.ndarray(len(block) - 7, "<u8", block, strides=(1,))
    lengths = stops - starts
    keys, code = np.unique(
        eights[starts] & FIRST_BYTES.take(lengths, mode="clip"), return_inverse=True
    )
    cells = (key.to_bytes(8, "little").rstrip(b"\0") for key in keys.tolist())
    is_whole = np.bincount(code, lengths <= 8).tolist()
    zeros = [zero.encode() for zero in ZEROS]
    known = [
        texts[c] if whole and c not in zeros else -1
        for c, whole in zip(cells, is_whole, strict=True)
    ]
    code, longer = np.array(known, dtype=np.int64)[code], np.flatnonzero(lengths > 8)
    code[longer] = [texts[block[a:b]] for a, b in zip(starts[longer], stops[longer], strict=True)]
    return code


def _text_of(cell: bytes, quoted: bool) -> str:
    text = cell.decode()
    if not (quoted and text.startswith('"')):
        return text
    if len(text) < 2 or not text.endswith('"'):
        raise ValueError("A delimiter stands inside the quotation marks.")
    return text[1:-1].replace('""', '"')
