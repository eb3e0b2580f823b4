"""One table in one engine: how to name its columns in SQL, and how to ask it a question."""

import csv
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from unseen.reading.databases.url import connected
from unseen.reading.options import Options
from unseen.reading.tables.cells import as_text
from unseen.reading.tables.table import Row, TextTable, head_length
from unseen.values.errors import InputError

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class SqlDialect:
    """Where an engine departs from standard SQL. In the templates, {0} is a column."""

    name: str
    text: str = "CAST({0} AS VARCHAR)"
    number: str = "CAST({0} AS DOUBLE PRECISION)"
    glimpse: str | None = "SUBSTR(CAST({0} AS VARCHAR), 1, 200)"
    """The start of any value as text. An engine without this may not know LIMIT either."""
    list_tables: str = (
        "SELECT table_schema || '.' || table_name FROM information_schema.tables "
        "WHERE LOWER(table_schema) NOT IN ('information_schema', 'pg_catalog') ORDER BY 1"
    )


DUCKDB = SqlDialect("DuckDB")
POSTGRESQL = SqlDialect("PostgreSQL")
SQLITE = SqlDialect(
    "SQLite",
    glimpse="CASE WHEN typeof({0}) = 'blob' THEN hex(substr({0}, 1, 99)) "
    "ELSE substr({0}, 1, 200) END",
    # SQLite would cast 'many' to 0. As -1 it is reported with the other impossible counts.
    number="CASE WHEN {0} = CAST({0} AS REAL) THEN CAST({0} AS REAL) "
    "WHEN TRIM({0}) <> '' THEN -1 END",
    list_tables="SELECT name FROM sqlite_master "
    "WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY 1",
)
SPARK = SqlDialect(
    "Spark", "CAST({0} AS STRING)", "CAST({0} AS DOUBLE)", "SUBSTR(CAST({0} AS STRING), 1, 200)"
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
class Relation:
    """`sql` can follow FROM. `columns` holds the SQL of each column, for rows called `t`."""

    name: str
    sql: str
    columns: Mapping[str, str]
    engine: SqlDialect
    connection: Any
    ask: Callable[..., Rows]

    @property
    def source(self) -> str:
        return f"{self.sql} t"

    def text_table(self) -> TextTable:
        """Fetch the first rows, from which the Plan is made."""
        columns, length = list(self.columns.values()), head_length(len(self.columns))
        if glimpse := self.engine.glimpse:
            selected = ", ".join(map(glimpse.format, columns))
            first = self.ask(f"SELECT {selected} FROM {self.source} LIMIT {length}")
        else:
            first = _answer(self.connection, f"SELECT * FROM {self.source}", most=length)

        def rows() -> Iterator[Row]:
            selected = ", ".join(map(self.engine.text.format, columns))
            found = self.ask(f"SELECT {selected} FROM {self.source}")
            return enumerate((list(map(as_text, row)) for row in found), 1)

        head, large = [list(map(as_text, row)) for row in first], len(first) == length
        names = list(self.columns)
        return TextTable(
            self.name,
            self.name,
            names,
            head,
            rows,
            self.engine.name,
            delimiter=",",
            in_database=True,
            large=large,
        )


@contextmanager
def opened(source: Any, options: Options) -> Iterator[Relation]:
    """Yield the table of a URL, a DB-API connection or a Spark DataFrame.

    A connection that the caller made is left open, and its transaction is left alone.
    """
    table = options.table
    with ExitStack() as stack:
        if is_spark_frame(source):
            yield _spark_table(source, table or "frame")
            return
        connection = stack.enter_context(connected(source)) if isinstance(source, str) else source
        if table is None:
            advice = f"Name the table to read with {options.spell('table')}."
            raise InputError(f"{advice} {_tables_of(connection)}")
        yield relation(connection, table, _qualified(table))


def relation(connection: Any, name: str, sql: str) -> Relation:
    """Describe the rows that `sql` stands for after FROM: a table, a view or a subquery."""
    with _executed(connection, f"SELECT * FROM {sql} t WHERE 1 = 0") as cursor:
        names = [str(_decoded(column[0])) for column in cursor.description]
        cursor.fetchall()
    # Without the `t.`, SQLite reads a mistyped column as a string.
    columns = {column: f"t.{_quoted(column)}" for column in names}
    ask = partial(_answer, connection)
    return Relation(name, sql, columns, _engine_of(connection), connection, ask)


def _spark_table(frame: Any, name: str) -> Relation:
    """Number the columns, since Spark expands ${…} and {…} even inside a quoted name."""
    from pyspark.errors import PySparkException

    numbered = frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))

    def ask(query: str) -> Rows:
        try:
            return [tuple(row) for row in frame.sparkSession.sql(query, rows=numbered).collect()]
        except PySparkException as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"Spark could not answer: {cause}") from error

    columns = {column: f"t.c{place}" for place, column in enumerate(frame.columns)}
    return Relation(name, "{rows}", columns, SPARK, frame.sparkSession, ask)


def is_spark_frame(source: object) -> bool:
    return "pyspark" in _packages_of(source)


def _packages_of(instance: object) -> list[str]:
    return [ancestor.__module__.partition(".")[0] for ancestor in type(instance).__mro__]


def _engine_of(connection: Any) -> SqlDialect:
    known = (_DRIVERS[package] for package in _packages_of(connection) if package in _DRIVERS)
    return next(known, SqlDialect("The database", glimpse=None))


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


def _answer(connection: Any, query: str, *parameters: object, most: int | None = None) -> Rows:
    with _executed(connection, query, *parameters) as cursor:
        rows = cursor.fetchall() if most is None else cursor.fetchmany(most)
    values = (row.values() if isinstance(row, Mapping) else row for row in rows)
    return [tuple(map(_decoded, row)) for row in values]


def _decoded(value: object) -> object:
    """PostgreSQL's encoding SQL_ASCII gives text as bytes. Those that differ must stay apart."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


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
