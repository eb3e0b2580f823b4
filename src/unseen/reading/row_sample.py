"""Draw a random sample of a table's rows, inside its engine.

Each row gets its own chance. Sampling by blocks reads less, but in a table that is clustered
by the column a block holds a value's copies together, and the column looks far poorer than it is.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from unseen.reading.databases import is_database, spectra
from unseen.reading.databases.query import Query
from unseen.reading.databases.relation import (
    DUCKDB,
    POSTGRESQL,
    SPARK,
    SQLITE,
    Relation,
    opened,
    relation,
)
from unseen.reading.formats.parquet import POSITION, Parquet
from unseen.reading.options import Options
from unseen.reading.plan import Question
from unseen.reading.planning import plan_for
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Seed, as_counts
from unseen.values.errors import InputError
from unseen.values.notes import Note, listing
from unseen.values.spectrum import Spectrum

DEFAULT_SHARE = 0.01
FEWEST_BY_DEFAULT = 100_000
PARQUET_POSITION = {"file_index", "file_row_number"}


class RowSample(NamedTuple):
    """A sample, and the number of rows from which it was drawn."""

    name: str
    sample: Spectrum
    population: int
    notes: tuple[Note, ...]


def can_sample(source: object) -> bool:
    """Tell whether `sample_rows` takes this source."""
    return is_database(source) or _parquet_at(source) is not None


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

    Parameters
    ----------
    source
        The table, or the database that holds it.
    kind
        The column of the values, or several.
    table
        The table's name in a database.
    rows
        About how many rows to draw.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> import duckdb
    >>> shop = duckdb.connect().execute("CREATE TABLE sales AS FROM range(50000)")
    >>> drawn = sample_rows(shop, table="sales", rows=1000)
    >>> drawn.population, 900 < drawn.sample.draws < 1100
    (50000, True)
    """
    return drawn_from(source, Options.of({"kind": kind, "table": table}, verbatim=True), rows, rng)


def drawn_from(source: Any, options: Options, rows: int | None, rng: Seed) -> RowSample:
    if rows is not None and as_counts(rows, "rows") < 1:
        raise InputError("rows must be at least 1.")
    with _opened(source, options) as (whole, parquet):
        names = _kind_columns(whole, options)
        kind = tuple(whole.columns[name] for name in names)
        query = Query(whole.engine, whole.source, kind, only_nulls=True)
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
            kept = _thinned(whole, parquet, share, seed) if share < 1 else whole.source
            sample = spectra(whole, replace(query, source=kept), options)[0].get(whole.name)
            if sample is None and share >= 1:
                raise InputError(f"{whole.name} was emptied while it was being read.")
            share *= 2
    drew = f"Drew {sample.draws:,} of {population:,} rows of {' + '.join(names)}."
    notes = [Note("read", drew, draws=sample.draws, population=population)]
    if nulls := total - population:
        notes.append(
            Note("read", f"Left out {nulls:,} of {total:,} rows for holding NULL.", nulls=nulls)
        )
    # A live table may have grown between the two queries.
    return RowSample(whole.name, sample, max(population, sample.draws), tuple(notes))


def _thinned(table: Relation, parquet: Parquet | None, share: float, seed: int) -> str:
    """Write what follows FROM when each row is kept with chance `share`, the same on a rerun."""
    source, percent = table.source, f"{100 * share:.14f}"
    if table.engine is SQLITE:
        # SQLite's own random() takes no seed.
        table.connection.create_function("unseen_uniform", 0, random.Random(seed).random)
        return f"{source} WHERE unseen_uniform() < {share}"
    if table.engine is SPARK:
        return f"{source} WHERE rand({seed}) < {share}"
    if parquet and not PARQUET_POSITION & {column.lower() for column in table.columns}:
        # Unlike a seeded TABLESAMPLE, this runs on every core and decodes only the rows kept.
        kept = f"hash({POSITION} + {seed}) < {int(share * 2**64)}::UBIGINT"
        return f"({parquet.query(table.connection, kept)}) t"
    if table.engine is DUCKDB:
        return f"{source} TABLESAMPLE BERNOULLI ({percent} PERCENT) REPEATABLE ({seed})"
    if table.engine is POSTGRESQL and not _is_stored(table):
        numbered = f"(SELECT t.*, row_number() OVER () AS unseen_row FROM {source}) t"
        # Hashed just once, neighbouring rows are kept together less often than by chance.
        hashed = f"hashint8extended(hashint8extended(unseen_row, {seed}), 0)"
        return f"{numbered} WHERE {hashed} < {int(share * 2**64) - 2**63}"
    return f"{source} TABLESAMPLE BERNOULLI ({percent}) REPEATABLE ({seed})"


def _kind_columns(whole: Relation, options: Options) -> list[str]:
    table = whole.text_table()
    if options.kind or not table.head:
        return [table.header[table.column(name)] for name in options.kind or "1"]
    try:
        plan, _ = plan_for(table, replace(options, shape="records", pool=True))
    except Question:
        advice = f"choose the column with {options.spell('kind')}, from {listing(table.header, 30)}"
        raise InputError(f"{whole.name}: {advice}.") from None
    return [table.header[column] for column in plan.of("kind")]


def _is_stored(table: Relation) -> bool:
    """PostgreSQL allows TABLESAMPLE on tables and materialised views only."""
    question = "SELECT relkind IN ('r', 'm', 'p') FROM pg_class WHERE oid = to_regclass(%s)"
    return table.ask(question, (table.sql,)) == [(True,)]


@contextmanager
def _opened(source: Any, options: Options) -> Iterator[tuple[Relation, Parquet | None]]:
    if is_database(source):
        with opened(source, options) as found:
            yield found, None
        return
    if not (parquet := _parquet_at(source)):
        raise InputError("Rows can be drawn only from Parquet files, a database or Spark.")
    options.refuse("table", because="The input is not a database")
    with Workspace(options) as workspace, parquet.reporting_damage():
        connection = workspace.connect()
        yield relation(connection, parquet.file.name, f"({parquet.query(connection)})"), parquet


def _parquet_at(source: object) -> Parquet | None:
    return Parquet.at(Path(source)) if isinstance(source, str | Path) else None
