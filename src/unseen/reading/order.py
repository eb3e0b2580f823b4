"""Summarise the ordered rows of a DuckDB relation as Streams."""

import math
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unseen.values.histories import stretch_edges
from unseen.values.spectrum import Spectrum
from unseen.values.stream import Stream

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation


def streams(
    connection: "DuckDBPyConnection", rows: "DuckDBPyRelation", most_draws: float = math.inf
) -> dict[str, Stream]:
    """Return a Stream for each sample in `rows`, a relation of `connection` with a draw a row.

    Its column `kind` holds hashes. An optional `sample` names the samples; without it the one
    Stream is named "". An optional `position`, of any sortable type, gives the order. Without
    it, and among ties, the rows' own order counts, so `preserve_insertion_order` must be on.
    `rows` is scanned once, and about `most_draws` are fetched at a time.

    >>> import duckdb
    >>> connection = duckdb.connect()
    >>> streams(connection, connection.sql("SELECT hash(range % 7) AS kind FROM range(100)"))
    {'': <Stream of 100 draws, 7 kinds>}
    """
    keys = [column for column in ("sample", "position") if column in rows.columns]
    if not keys and most_draws == math.inf:
        draws = np.asarray(rows.fetchnumpy()["kind"])
        return {"": Stream(draws)} if draws.size else {}
    connection.register("ordered_rows", rows)
    connection.execute("CREATE OR REPLACE TEMP TABLE draws AS FROM ordered_rows")
    if keys:
        connection.execute(
            f"CREATE OR REPLACE TEMP TABLE draws AS FROM draws ORDER BY {', '.join(keys)}, rowid"
        )
    name = "sample" if "sample" in keys else "''"
    spans = connection.sql(
        f"SELECT {name}::VARCHAR, min(rowid), count(*) FROM draws GROUP BY 1 ORDER BY 2"
    ).fetchall()
    return {sample: _stream(connection, first, size, most_draws) for sample, first, size in spans}


def _stream(connection: "DuckDBPyConnection", first: int, size: int, most_draws: float) -> Stream:
    def fetched(rows: str) -> NDArray[Any]:
        return np.asarray(connection.execute(f"SELECT kind FROM {rows}").fetchnumpy()["kind"])

    span = _rows(first, first + size)
    if size <= most_draws:
        return Stream(fetched(span))
    stretches = [_rows(*ends) for ends in pairwise(first + stretch_edges(size))]
    shares = math.ceil(size / most_draws)
    run_starts = f"(SELECT kind FROM {span} QUALIFY kind IS DISTINCT FROM lag(kind) OVER ())"
    [(runs,)] = connection.sql(f"SELECT count(*) FROM {run_starts}").fetchall()
    return Stream.from_shares(
        (
            map(fetched, [f"{s} AND kind % {shares} = {n}" for s in stretches])
            for n in range(shares)
        ),
        runs=runs,
        count_runs=partial(_spectrum, connection, run_starts),
    )


def _rows(start: int, stop: int) -> str:
    return f"draws WHERE rowid >= {start} AND rowid < {stop}"


def _spectrum(connection: "DuckDBPyConnection", rows: str) -> Spectrum:
    query = f"SELECT k, count(*) FROM (SELECT count(*) AS k FROM {rows} GROUP BY kind) GROUP BY k"
    return Spectrum(dict(connection.sql(query).fetchall()))
