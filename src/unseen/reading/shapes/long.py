"""Tables with one kind in each row: records, one item a line, and kinds with their counts."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count, islice
from operator import itemgetter
from typing import Any

import numpy as np

from unseen.reading.labels import JOINT, Naming, clean, label_in
from unseen.reading.options import Options
from unseen.reading.shapes.contexts import context_columns, read_contexts
from unseen.reading.shapes.layout import Layout
from unseen.reading.table import Table, filled_down
from unseen.reading.tally import Part, Sightings, Tally
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Integers
from unseen.values.errors import InputError

BATCH = 2000
MOST_ORDERED_COUNTS = 200_000_000


def read_long(table: Table, layout: Layout, workspace: Workspace) -> Part:
    """Count in DuckDB if the table is large. Python reads whatever DuckDB turns down."""
    options = workspace.options
    # In a download, a frame or a Parquet file, a blank is a missing value and no ditto mark.
    if table.ragged_rows and not layout.standard:
        for column in dict.fromkeys([layout.sample, layout.unit]):
            table = table if column is None else filled_down(table, column)
    names = layout.naming(table, options)
    # The rows of a download or of a table of counts stand in no order of discovery.
    natural = layout.count is None and not layout.standard
    ordered = (natural or layout.order is not None) and not (
        options.unordered or options.presence or options.units or layout.unit is not None
    )
    result: tuple[Sightings, list[str]] | None = None
    if table.scan and not (ordered and layout.count is not None):
        from unseen.reading.shapes.large import count_in_duckdb

        result = count_in_duckdb(table, layout, names, ordered, workspace)
    found, remarks = result or _count_in_python(table, layout, names, ordered, options)
    remarks = [*table.remarks, *remarks, *layout.remarks]
    return Part(table.source, _described(table, layout), found, remarks, lists_empty_places=False)


def _described(table: Table, layout: Layout) -> str:
    if len(table.header) == 1:
        start = f"below {table.header[0]!r}" if table.headed else "with no header"
        return f"one item a {table.line_word}, {start}"
    names = table.header if table.headed else [f"column {name}" for name in table.header]
    parts = [f"kind: {' + '.join(names[column] for column in layout.kind)}"]
    for part in ("count", "sample", "unit", "order"):
        if (column := getattr(layout, part)) is not None:
            parts.append(f"{part}: {names[column]}")
    shape = "records" if layout.count is None else "counts"
    return f"{layout.standard} {shape} ({', '.join(parts)})".strip()


def _count_in_python(
    table: Table, layout: Layout, naming: Naming, ordered: bool, options: Options
) -> tuple[Tally, list[str]]:
    order = [layout.order] if ordered and layout.order is not None else []
    groups = [layout.kind, context_columns(layout), order]
    (keys, kind), (contexts, context), (times, time) = _encoded(table, groups)
    cells = list(map(JOINT.join, keys))
    has_kind = np.fromiter(map(bool, map(label_in, cells)), dtype=bool)[kind]
    rows, named = (np.bincount(c, minlength=len(contexts)) for c in (context, context[has_kind]))
    read = read_contexts(table, layout, contexts, rows, named, options)
    if order:
        in_time = np.argsort(_moments(table, order[0], times)[time], kind="stable")
        kind, context = kind[in_time], context[in_time]
    raw = Tally(
        cells, read.places, kind, read.place[context], read.weight[context], ordered, naming
    )
    tally, remarks = raw.named(counted=layout.count is not None)
    if ordered and tally.count.sum(dtype=float) > max(MOST_ORDERED_COUNTS, len(kind)):
        raise InputError(
            f"{table.source}: --order can spread out at most {MOST_ORDERED_COUNTS:,} counted draws."
        )
    return tally, remarks + read.remarks


def _encoded(
    table: Table, groups: list[Sequence[int]]
) -> list[tuple[list[tuple[str, ...]], Integers]]:
    """For each group of columns, return its distinct tuples of cells and each row's code."""
    places: list[dict[Any, int]] = [defaultdict(count().__next__) for _ in groups]
    codes = [array("q") for _ in groups]
    getters: list[Callable[[Any], Hashable]] = [itemgetter(*g) if g else len for g in groups]
    rows = map(itemgetter(1), table.rows())
    while batch := list(islice(rows, BATCH)):
        for place, code, getter in zip(places, codes, getters, strict=True):
            code.extend(map(place.__getitem__, map(getter, batch)))
    return [
        ([key if len(group) > 1 else (key,)[: len(group)] for key in place], np.asarray(code))
        for group, place, code in zip(groups, places, codes, strict=True)
    ]


def _moments(table: Table, column: int, cells: list[tuple[str, ...]]) -> Integers:
    """Rank the cells of --order."""
    moments = [_moment(clean(cell)) for (cell,) in cells]
    if None in moments:
        (cell,) = cells[moments.index(None)]
        raise InputError(
            f"{table.locate(column, cell)} holds {cell!r}. --order needs a number in every row, "
            "or a date written as 2024-02-01, since 01/02/2024 can be read two ways."
        )
    return np.unique(np.array(moments, dtype=float), return_inverse=True)[1]


def _moment(cell: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(cell)):
            return number
    with suppress(ValueError):
        moment = datetime.fromisoformat(cell.replace("/", "-"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
