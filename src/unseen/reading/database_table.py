"""One table in one engine: how to name its columns in SQL, and how to ask it a question."""

import csv
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from unseen.reading.database_url import connected
from unseen.values.errors import InputError

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Engine:
    """Where an engine departs from standard SQL. In the templates, {0} is a column."""

    name: str
    text: str = "CAST({0} AS VARCHAR)"
    number: str = "CAST({0} AS DOUBLE PRECISION)"
    list_tables: str = (
        "SELECT table_schema || '.' || table_name FROM information_schema.tables "
        "WHERE LOWER(table_schema) NOT IN ('information_schema', 'pg_catalog') ORDER BY 1"
    )


DUCKDB = Engine("DuckDB")
POSTGRESQL = Engine("PostgreSQL")
SQLITE = Engine(
    "SQLite",
    # SQLite would cast 'many' to 0. As -1 it is reported with the other impossible counts.
    number="CASE WHEN {0} = CAST({0} AS REAL) THEN CAST({0} AS REAL) "
    "WHEN TRIM({0}) <> '' THEN -1 END",
    list_tables="SELECT name FROM sqlite_master "
    "WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY 1",
)
_DRIVERS = {
    "_duckdb": DUCKDB,
    "duckdb": DUCKDB,
    "pg8000": POSTGRESQL,
    "psycopg": POSTGRESQL,
    "psycopg2": POSTGRESQL,
    "sqlite3": SQLITE,
}


@dataclass(frozen=True)
class Table:
    """`sql` can follow FROM. `columns` holds the SQL of each column, for rows called `t`."""

    name: str
    sql: str
    columns: Mapping[str, str]
    engine: Engine
    connection: Any
    ask: Callable[..., Rows]

    @property
    def source(self) -> str:
        return f"{self.sql} t"

    def column(self, name: str) -> str:
        """Find a column by its exact name, or failing that in another letter case."""
        alike = [known for known in self.columns if known.casefold() == name.casefold()]
        if name in self.columns or len(alike) == 1:
            return self.columns[name if name in self.columns else alike[0]]
        listed = ", ".join(map(repr, self.columns))
        raise InputError(f"{self.name} has no column {name!r}. Its columns: {listed}.")


@contextmanager
def opened(source: Any, table: str | None) -> Iterator[Table]:
    """Yield the table of a URL, a DB-API connection or a Spark DataFrame.

    A connection that the caller made is left open, and its transaction is left alone.
    """
    with ExitStack() as stack:
        if is_spark_frame(source):
            from unseen.reading.spark import spark_table

            yield spark_table(source, table or "frame")
            return
        connection = stack.enter_context(connected(source)) if isinstance(source, str) else source
        if table is None:
            raise InputError(f"Name the table to read with --table. {_tables_of(connection)}")
        yield relation(connection, table, _qualified(table))


def relation(connection: Any, name: str, sql: str) -> Table:
    """Describe the rows that `sql` stands for after FROM: a table, a view or a subquery."""
    with _executed(connection, f"SELECT * FROM {sql} t WHERE 1 = 0") as cursor:
        names = [column[0] for column in cursor.description]
        cursor.fetchall()
    # Without the `t.`, SQLite reads a mistyped column as a string.
    columns = {column: f"t.{_quoted(column)}" for column in names}
    ask = partial(_answer, connection)
    return Table(name, sql, columns, _engine_of(connection), connection, ask)


def is_spark_frame(source: object) -> bool:
    return "pyspark" in _packages_of(source)


def _packages_of(instance: object) -> list[str]:
    return [ancestor.__module__.partition(".")[0] for ancestor in type(instance).__mro__]


def _engine_of(connection: Any) -> Engine:
    known = (_DRIVERS[package] for package in _packages_of(connection) if package in _DRIVERS)
    return next(known, Engine("The database"))


def _quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def _qualified(table: str) -> str:
    """Quote each part of schema.table. A part that holds a dot comes in double quotes.

    >>> print(_qualified('field work."2024.1"'))
    "field work"."2024.1"
    """
    if not table or not table.isprintable():
        raise InputError(f"{table!r} is not the name of a table.")
    return ".".join(map(_quoted, next(csv.reader([table], delimiter="."))))


def _tables_of(connection: Any) -> str:
    names = [name for (name,) in _answer(connection, _engine_of(connection).list_tables)]
    shown = ", ".join(map(repr, names[:30])) + ", …" * (len(names) > 30)
    return f"The database holds {shown or 'no tables'}."


def _answer(connection: Any, query: str, *parameters: object) -> Rows:
    with _executed(connection, query, *parameters) as cursor:
        rows = cursor.fetchall()
    return [tuple(row.values() if isinstance(row, Mapping) else row) for row in rows]


@contextmanager
def _executed(connection: Any, query: str, *parameters: object) -> Iterator[Any]:
    engine = _engine_of(connection)
    try:
        with ExitStack() as stack:
            # DuckDB's cursor is a second connection, which cannot see temporary tables.
            shared = engine is DUCKDB
            cursor = connection if shared else stack.enter_context(closing(connection.cursor()))
            cursor.execute(query, *parameters)
            yield cursor
    except Exception as error:  # DB-API drivers share no base class for their errors.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{engine.name} could not answer: {cause}") from error
