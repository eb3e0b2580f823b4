"""JSON: one record a line, a list of records, or a BIOM table."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from unseen.reading.counting import read_table
from unseen.reading.counting.part import Part
from unseen.reading.files import File
from unseen.reading.formats.microbiome import read_biom_json
from unseen.reading.formats.objects import read_object
from unseen.reading.tables.cells import as_text
from unseen.reading.tables.table import HEAD_ROWS, Row, TextTable, head_length
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

Records = Callable[[], Iterator[tuple[int, Any]]]


def read_json(file: File, workspace: Workspace) -> Part:
    lines = filter(str.strip, file.lines(workspace, glance=True))
    first = next(lines).strip() if b"Biological Observation" not in file.start[:2000] else ""
    if (
        first.startswith("{")
        and first.endswith("}")
        and (next(lines, "") or _is_record(file, first))
    ):
        return read_table(_table_of_lines(file, workspace), workspace)
    whole = _parsed(file, file.in_utf8(workspace).decode("utf_8_sig"), 1)
    if isinstance(whole, dict) and "matrix_type" in whole:
        return read_biom_json(file, whole, workspace)
    if isinstance(whole, list) and whole and isinstance(whole[0], dict):
        return read_table(_table(file, lambda: enumerate(whole, 1), workspace), workspace)
    return read_object(whole, workspace, file.source, file.name)


def _table_of_lines(file: File, workspace: Workspace) -> TextTable:
    last, torn = file.unended_line(), {}
    try:
        json.loads(last.strip() or "0")
    except (ValueError, RecursionError):
        error = f"The last line of {file.source} is not JSON. Is the file cut short?"
        file = file.without(last, workspace)
        torn = {"torn": error, "remarks": ["left out a half-written last line"]}
    table = _table(file, partial(_records_by_line, file, workspace), workspace, by_line=True)
    return replace(table, **torn)  # type: ignore[arg-type]


def _is_record(file: File, line: str) -> bool:
    """Tell a lone record from a whole document on one line, such as counts by name."""
    record = _parsed(file, line, 1)
    return "matrix_type" not in record and any(isinstance(v, str) for v in record.values())


def _parsed(file: File, text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file.source}, line {line + error.lineno - 1}, column {error.colno} is not JSON: "
            f"{error.msg}. The file may be damaged or cut short."
        ) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{file.source}, line {line} cannot be read as JSON: {error}.") from None


def _records_by_line(
    file: File, workspace: Workspace, glance: bool = False
) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(workspace, glance=glance), 1):
        if line.strip():
            yield number, _parsed(file, line.rstrip(), number)


def _table(file: File, records: Records, workspace: Workspace, by_line: bool = False) -> TextTable:
    """The columns are the keys that occur. Of a large file, only the first records are searched."""
    large, line_word = by_line and file.large, "line" if by_line else "record"
    first = list(
        islice(_records_by_line(file, workspace, glance=True), HEAD_ROWS) if large else records()
    )

    def checked(line: int, record: Any) -> dict[str, Any]:
        if not isinstance(record, dict):
            raise InputError(f"{file.source}, {line_word} {line} is not a record in braces.")
        return record

    keys = dict.fromkeys(key for line, record in first for key in checked(line, record))

    # A log may gain a key after the lines that were searched.
    options = workspace.options
    named = (*options.kind, *options.count, *options.sample, *options.unit)
    paths = [n for n in (*named, *options.group, options.order or "") if "." in n and n not in keys]
    nested = [n for n in paths if any(_inside(record, n) is not None for _, record in first)]
    later = [name for name in named if large and name.casefold() not in map(str.casefold, keys)]
    keys |= dict.fromkeys([*nested, *later])

    def rows(numbered: Iterator[tuple[int, Any]]) -> Iterator[Row]:
        for line, record in numbered:
            if not checked(line, record).keys() <= keys.keys() and not workspace.options.kind:
                raise InputError(
                    f"{file.source}, line {line} has a key that the first {HEAD_ROWS:,} lines "
                    f"lack. Name the key of the kind with {workspace.options.spell('kind')}."
                )
            yield line, [_cell(_inside(record, k) if k in nested else record.get(k)) for k in keys]

    return TextTable(
        file.source,
        file.name,
        list(keys),
        [cells for _, cells in rows(iter(first[: head_length(len(keys))]))],
        lambda: rows(records() if large else iter(first)),
        "JSON",
        delimiter=",",
        large=large,
        line_word=line_word,
        scan=partial(_scan, file, list(keys)) if large and not nested else None,
    )


def _inside(value: Any, path: str) -> Any:
    """Follow a path such as user.id into nested records."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _cell(value: object) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return as_text(value)


def _scan(
    file: File, keys: list[str], connection: "DuckDBPyConnection", columns: Sequence[int]
) -> "DuckDBPyRelation":
    rows = connection.read_json(
        file.pattern,
        columns={keys[column]: "JSON" for column in columns},
        format="newline_delimited",
        compression="none",
        hive_partitioning=False,
    )
    # The number 7.0 is 7, while the text "7.0" is not.
    text = r"""CASE WHEN starts_with({0}, '"') THEN {0} ->> '$'
        ELSE regexp_replace(nullif({0}::VARCHAR, 'null'), '^(-?\d+)\.0+$', '\1') END"""
    fields = (f"{text.format(f'#{n}')} AS c{column}" for n, column in enumerate(columns, 1))
    return rows.select(", ".join(fields))
