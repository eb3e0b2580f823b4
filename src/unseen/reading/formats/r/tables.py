"""R's data frames, matrices and contingency tables as tables of text cells."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import prod
from typing import Any, NamedTuple

import numpy as np

from unseen.reading.formats.r.serialized import NA_INTEGER, NULL, NUMBERS, RObject, Type
from unseen.reading.tables.cells import as_text
from unseen.reading.tables.table import Grid, Row, TextTable, head_length
from unseen.values.notes import left_out

FORMAT = "R"
ATOMIC = {*NUMBERS, Type.CHARACTER}
# The seconds in a step of each class of times, and the precision that it is written with.
TIMES = {"Date": (86_400, "D"), "POSIXct": (1, "us")}
TRUTH = {"0": "FALSE", "1": "TRUE"}
BLOCK_CELLS = 1_000_000


class Column(NamedTuple):
    name: str
    cells: Any
    """A list of strings, or an array of floats with NaN for NA. None if it holds neither."""


def shape_of(found: RObject) -> list[int]:
    shape = [int(n) for n in found.attributes["dim"].value] if "dim" in found.attributes else []
    if shape and found.type in ATOMIC and prod(shape) != len(found.value):
        raise ValueError("an array's dimensions do not match its length")
    return shape


def is_frame(found: RObject) -> bool:
    return found.type == Type.LIST and "row.names" in found.attributes


def labels_of(found: RObject, axis: int, attribute: str = "dimnames") -> list[str]:
    """Return the names along one dimension of an array, or none."""
    names = found.attributes.get(attribute, NULL)
    return texts(cells_of(names.value[axis]) or []) if names.type == Type.LIST else []


def cells_of(vector: RObject) -> Any:
    """Return what R would show: a factor's levels and a date's day, and not their codes."""
    if vector.type == Type.CHARACTER:
        return [cell or "" for cell in vector.value]
    if vector.type not in NUMBERS:
        return None
    if vector.inherits("integer64"):
        # As identifiers, these may differ only past the precision of a float.
        whole = vector.value.astype("f8").view("i8").tolist()
        return ["NA" if number == -(2**63) else str(number) for number in whole]
    numbers = vector.numbers()
    if vector.inherits("factor"):
        levels = ["", *vector.strings("levels")]
        return list(map(levels.__getitem__, np.nan_to_num(numbers).astype(int).tolist()))
    if vector.type == Type.LOGICAL:
        return [TRUTH.get(cell, cell) for cell in texts(numbers)]
    for name, (seconds, precision) in TIMES.items():
        if vector.inherits(name):
            known = np.abs(numbers) < 1e12 / seconds
            moments = np.round(np.where(known, numbers, 0) * seconds * 1e6).astype("M8[us]")
            written = np.char.replace(moments.astype(f"M8[{precision}]").astype(str), ".000000", "")
            return np.where(known, written, "").tolist()
    return numbers


def texts(cells: Any) -> list[str]:
    """Write numbers as `write.csv` would, so that NA is never taken for zero in silence."""
    if isinstance(cells, list):
        return cells
    if len(cells) < 100:
        return [as_text(number) or "NA" for number in cells.tolist()]
    distinct, code = np.unique(cells, return_inverse=True)
    written = [as_text(number) or "NA" for number in distinct.tolist()]
    return list(map(written.__getitem__, code.tolist()))


def row_names(found: RObject) -> list[str]:
    """Return none where R only numbers the rows, which it stores as NA and their number."""
    if not is_frame(found):
        return labels_of(found, 0)
    names = found.attributes["row.names"]
    if names.type == Type.INTEGER and len(names.value) == 2 and names.value[0] == NA_INTEGER:
        return []
    return texts(cells_of(names))


def columns_of(found: RObject, name: str = "") -> Iterator[Column]:
    """A matrix or a frame that is itself a column stands for its own columns."""
    if is_frame(found):
        for own, column in zip(found.strings("names"), found.value, strict=True):
            yield from columns_of(column, own)
    elif len(shape := shape_of(found)) == 2 and found.type in ATOMIC:
        cells, (height, width) = cells_of(found), shape
        names = labels_of(found, 1) or [f"{name or 'V'}{n + 1}" for n in range(width)]
        for n, own in enumerate([name] if name and width == 1 else names):
            yield Column(own, cells[n * height : (n + 1) * height])
    else:
        yield Column(name, cells_of(found))


def table_of(found: RObject, source: str, name: str, numbered: bool = False) -> TextTable:
    """`numbered` gives row names even to a frame whose rows R only numbers."""
    dimensions = found.attributes.get("dimnames", NULL).strings("names")
    if len(shape_of(found)) > 2:
        return table_from(list(_long(found, dimensions)), source, name)
    columns = list(columns_of(found))
    if labels := row_names(found):
        columns.insert(0, Column(dimensions[0] if dimensions else "", labels))
    elif numbered:
        height = abs(int(found.attributes["row.names"].value[1]))
        columns.append(Column("row", np.arange(1.0, height + 1)))
    return table_from(columns, source, name)


def _long(array: RObject, dimensions: list[str]) -> Iterator[Column]:
    """Give each cell of an array that is not zero a row, as `as.data.frame` does for a table."""
    shape, counts = shape_of(array), array.numbers()
    filled = np.flatnonzero(counts != 0)
    for axis, length in enumerate(shape):
        labels = labels_of(array, axis) or [str(n + 1) for n in range(length)]
        places = filled // prod(shape[:axis]) % length
        name = dimensions[axis] if dimensions else ""
        yield Column(name or f"Var{axis + 1}", list(map(labels.__getitem__, places.tolist())))
    yield Column("count", counts[filled])


def table_from(every: Sequence[Column], source: str, name: str) -> TextTable:
    kept = [column for column in every if column.cells is not None]
    header, columns = [c.name.strip() for c in kept], [c.cells for c in kept]
    (height,) = {len(cells) for cells in columns} or {0}
    first = head_length(len(header))

    def rows() -> Iterator[Row]:
        start, stop = 0, first
        while start < height:
            block = zip(*(texts(cells[start:stop]) for cells in columns), strict=True)
            yield from enumerate(map(list, block), start + 1)
            start, stop = stop, stop + 1 + BLOCK_CELLS // len(columns)

    def grid(keys: Sequence[int], counted: Sequence[int]) -> Grid | None:
        if any(isinstance(columns[column], list) for column in counted):
            return None
        counts = np.array([columns[column] for column in counted]).reshape(-1, height).T
        if np.isnan(counts).any():
            return None
        labels = zip(*(texts(columns[key]) for key in keys), strict=True) if keys else [()] * height
        return Grid.of_numbers(list(map(list, labels)), counted, counts)

    return TextTable(
        source,
        name,
        header,
        [cells for _, cells in islice(rows(), first)],
        rows,
        FORMAT,
        delimiter=",",
        remarks=left_out("column", (column.name for column in every if column.cells is None)),
        quick_grid=grid,
    )
