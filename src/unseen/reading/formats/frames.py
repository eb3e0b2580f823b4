"""Data frames: pandas, Polars, Arrow and whatever else Narwhals knows."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from unseen.reading.tables.cells import as_text
from unseen.reading.tables.table import RUNS, Grid, Row, TextTable, head_length
from unseen.reading.tables.vocabulary import KINDS, role_of
from unseen.values.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# Above this it pays to start DuckDB.
MANY_ROWS = 200_000


def frame_table(source: Any, name: str) -> TextTable | None:
    """Return the table of a frame or a series, or None if `source` is neither."""
    native, header = (
        _from_pandas(source)
        if is_pandas_dataframe(source) or is_pandas_series(source)
        else (source, None)
    )
    try:
        frame = nw.from_native(native, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"The frame's columns need distinct names. {error}") from None
    if isinstance(frame, nw.Series):
        header, frame = [frame.name], frame.to_frame()
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    header = [as_text(column).strip() for column in header or frame.columns]
    headed, frame = header != [""], _with_exact_times(frame)

    def rows() -> Iterator[Row]:
        return (
            (number, list(map(as_text, row))) for number, row in enumerate(frame.iter_rows(), 1)
        )

    def scan(connection: "DuckDBPyConnection", columns: Sequence[int]) -> "DuckDBPyRelation":
        chosen = frame[:, list(columns)]
        chosen = chosen.rename(dict(zip(chosen.columns, (f"c{c}" for c in columns), strict=True)))
        if is_pandas_dataframe(native):
            return connection.from_df(chosen.to_native())
        return connection.from_arrow(chosen)

    def grid(keys: Sequence[int], columns: Sequence[int]) -> Grid | None:
        counts = frame[:, list(columns)].to_numpy() if columns else np.zeros((len(frame), 0))
        if counts.dtype.kind not in "biuf":
            return None
        labels = frame[:, list(keys)].iter_rows() if keys else [()] * len(counts)
        return Grid.of_numbers([list(map(as_text, row)) for row in labels], columns, counts)

    def runs(length: int) -> list[list[str]]:
        starts = np.linspace(len(first), len(frame), RUNS + 1, dtype=int)
        chosen = [n for a, b in pairwise(starts.tolist()) for n in range(max(a, b - length), b)]
        return [list(map(as_text, row)) for row in frame[chosen, :].iter_rows()]

    first = frame.head(head_length(len(header)))
    # pandas goes through its rows a column at a time, which is slow for a wide frame.
    values = (
        first.to_native().to_numpy(object).tolist() if is_pandas_dataframe(native) else first.rows()
    )
    return TextTable(
        "the frame",
        name,
        header if headed else ["1"],
        [list(map(as_text, row)) for row in values],
        rows,
        "frame",
        headed,
        delimiter=",",
        scan=scan if len(frame) > MANY_ROWS else None,
        quick_grid=grid,
        runs=runs,
        large=len(frame) > MANY_ROWS,
    )


def _with_exact_times(frame: "nw.DataFrame[Any]") -> "nw.DataFrame[Any]":
    """Python's times, and DuckDB's with a zone, stop at microseconds."""
    casts = [
        nw.when(~nw.col(name).is_null())
        .then(nw.col(name).cast(nw.Int64 if stored == nw.Duration else nw.String))
        .alias(name)
        for name, stored in frame.schema.items()
        if stored == nw.Time or getattr(stored, "time_unit", "") == "ns"
    ]
    return frame.with_columns(casts) if casts else frame


def _from_pandas(source: Any) -> tuple[Any, list[Any]]:
    """Turn an index of labels into columns, and number the columns, whose names may repeat."""
    index = source.index
    labelled = index.nlevels > 1 or index.name is not None or index.dtype.kind not in "iu"
    if is_pandas_series(source):
        identifiers = source.name is not None and role_of(str(source.name)) in ("name", *KINDS)
        identifiers = identifiers and not str(source.name).casefold().startswith("value")
        numbers = source.dtype.kind in "iuf" and index.is_unique and not identifiers
        labelled = numbers and (labelled or source.name == "count")
        names, corner = ["count" if labelled else source.name], "kind"
        source = source.to_frame()
    else:
        # A pivot with values=[...] puts the name of the values above those of the columns.
        names, corner = list(source.columns.get_level_values(-1)), ""
    frame = source.set_axis(np.arange(len(names)), axis=1)
    if labelled:
        names = [corner if level is None else level for level in index.names] + names
        frame = frame.rename_axis([-1 - level for level in range(index.nlevels)]).reset_index()
    return frame.set_axis([f"c{column}" for column in range(len(names))], axis=1), names
