"""Draw a random sample of a table's rows, inside its engine.

Each row gets its own chance. Sampling by blocks reads less, but in a table that is clustered
by the column a block holds a value's copies together, and the column looks far poorer than it is.
"""

import glob
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from unseen.reading.database import is_database, spectra
from unseen.reading.database_columns import kind_columns
from unseen.reading.database_query import Query
from unseen.reading.database_table import DUCKDB, POSTGRESQL, SQLITE, Table, opened, relation
from unseen.reading.options import Options
from unseen.reading.spark import SPARK
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Seed, as_counts
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

DEFAULT_SHARE = 0.01
FEWEST_BY_DEFAULT = 100_000
PARQUET_POSITION = {"file_index", "file_row_number"}


class RowSample(NamedTuple):
    """A sample, and the number of rows from which it was drawn."""

    name: str
    sample: Spectrum
    population: int
    notes: tuple[str, ...]


def can_sample(source: object) -> bool:
    """Tell whether `sample_rows` takes this source."""
    return is_database(source) or bool(_parquet_files(source))


def sample_rows(
    source: Any,
    *,
    kind: str | Sequence[str] = (),
    table: str | None = None,
    rows: int | None = None,
    rng: Seed = 0,
) -> RowSample:
    """Count a random sample of about `rows` rows: by default 1%, and at least 100,000.

    `source` is a Parquet file, a folder of them, a database URL, a DB-API connection or a Spark
    DataFrame. As in COUNT(DISTINCT), NULL is not a value and empty text is one.

    >>> import duckdb
    >>> shop = duckdb.connect().execute("CREATE TABLE sales AS FROM range(50000)")
    >>> drawn = sample_rows(shop, table="sales", rows=1000)
    >>> drawn.population, 900 < drawn.sample.draws < 1100
    (50000, True)
    """
    if rows is not None and as_counts(rows, "rows") < 1:
        raise InputError("rows must be at least 1.")
    options = Options.of({"kind": kind, "table": table})
    with _opened(source, options) as whole:
        names = kind_columns(whole, options.kind)
        query = Query(whole.engine, whole.source, tuple(map(whole.column, names)), only_nulls=True)
        filled = f"CASE WHEN {query.not_null(query.kind)} THEN 1 END"
        counted = query.kind[0] if len(query.kind) == 1 else filled
        [(total, population)] = whole.ask(f"SELECT COUNT(*), COUNT({counted}) FROM {whole.source}")
        if not population:
            raise InputError(f"{whole.name} has no values to count in that column.")
        share = (rows or max(DEFAULT_SHARE * population, FEWEST_BY_DEFAULT)) / population
        generator, sample = np.random.default_rng(rng), None
        # A request for very few rows may catch none.
        while sample is None:
            seed = int(generator.integers(2**30))
            kept = _thinned(whole, share, seed) if share < 1 else whole.source
            sample = spectra(whole, replace(query, source=kept), options).get(whole.name)
            if sample is None and share >= 1:
                raise InputError(f"{whole.name} was emptied while it was being read.")
            share *= 2
    notes = [f"Drew {sample.draws:,} of {population:,} rows of {' + '.join(names)}."]
    if total > population:
        notes.append(f"Left out {total - population:,} of {total:,} rows for holding NULL.")
    # A live table may have grown between the two queries.
    return RowSample(whole.name, sample, max(population, sample.draws), tuple(notes))


def _thinned(table: Table, share: float, seed: int) -> str:
    """Write what follows FROM when each row is kept with chance `share`, the same on a rerun."""
    source, percent = table.source, f"{100 * share:.14f}"
    if table.engine is SQLITE:
        # SQLite's own random() takes no seed.
        table.connection.create_function("unseen_uniform", 0, random.Random(seed).random)
        return f"{source} WHERE unseen_uniform() < {share}"
    if table.engine is SPARK:
        return f"{source} WHERE rand({seed}) < {share}"
    if table.engine is DUCKDB and _knows_positions(table):
        # Unlike a seeded TABLESAMPLE, this runs on every core and decodes only the rows kept.
        position = f"(file_index::BIGINT << 40) + file_row_number + {seed}"
        return f"{source} WHERE hash({position}) < {int(share * 2**64)}::UBIGINT"
    if table.engine is DUCKDB:
        return f"{source} TABLESAMPLE BERNOULLI ({percent} PERCENT) REPEATABLE ({seed})"
    if table.engine is POSTGRESQL and not _is_stored(table):
        numbered = f"(SELECT t.*, row_number() OVER () AS unseen_row FROM {source}) t"
        # Hashed just once, neighbouring rows are kept together less often than by chance.
        hashed = f"hashint8extended(hashint8extended(unseen_row, {seed}), 0)"
        return f"{numbered} WHERE {hashed} < {int(share * 2**64) - 2**63}"
    return f"{source} TABLESAMPLE BERNOULLI ({percent}) REPEATABLE ({seed})"


def _knows_positions(table: Table) -> bool:
    own_columns = {column.lower() for column in table.columns}
    return table.sql.startswith("read_parquet(") and not PARQUET_POSITION & own_columns


def _is_stored(table: Table) -> bool:
    """PostgreSQL allows TABLESAMPLE on tables and materialised views only."""
    question = "SELECT relkind IN ('r', 'm', 'p') FROM pg_class WHERE oid = to_regclass(%s)"
    return table.ask(question, (table.sql,)) == [(True,)]


@contextmanager
def _opened(source: Any, options: Options) -> Iterator[Table]:
    if is_database(source):
        with opened(source, options.table) as found:
            yield found
        return
    if not (files := _parquet_files(source)):
        raise InputError("Rows can be drawn only from Parquet files, a database or Spark.")
    options.refuse("table", because="The input is not a database")
    with Workspace(options) as workspace:
        connection = workspace.connect()
        connection.execute("SET VARIABLE files = ?", [[glob.escape(str(file)) for file in files]])
        scan = "read_parquet(getvariable('files'), union_by_name = true)"
        yield relation(connection, Path(source).resolve().stem, scan)


def _parquet_files(source: object) -> list[Path]:
    if not isinstance(source, str | Path):
        return []
    path = Path(source).absolute()
    if path.is_dir():
        # Writers keep their logs and unfinished parts under names that start with _ or a dot.
        parts = sorted(part.relative_to(path) for part in path.rglob("*.parquet") if part.is_file())
        return [path / part for part in parts if not any(p[0] in "._" for p in part.parts)]
    return [path] if path.is_file() and path.suffix.lower() in (".parquet", ".pq") else []
