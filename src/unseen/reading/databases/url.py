"""Open a database from its URL, for reading only.

A URL may hold a password, so no message here quotes one, whole or in part.
"""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from unseen.values.errors import InputError

FORMS = "postgresql://USER@HOST:PORT/DATABASE, sqlite:FILE or duckdb:FILE"
ESCAPING = "In a user name or password, write @ as %40, / as %2F, ? as %3F, & as %26 and % as %25."

# Misspelt URLs and connection strings match too, or "no such file" would print their passwords.
_URL = re.compile(
    r"\s*(sqlite3?|duckdb|postgres(ql)?)(\+\w+)?:|\s*\w[\w+:.-]+://|.*\bpassword\s*=", re.I
)
_WITHOUT_SCHEME = re.compile(r"[^:@]*:[^@]*@")


def is_url(source: object) -> bool:
    """Tell a URL from the name of a file.

    >>> is_url("sqlite:birds.db"), is_url("birds.db")
    (True, False)
    """
    if not isinstance(source, str):
        return False
    return bool(
        _URL.match(source) or (_WITHOUT_SCHEME.match(source) and not os.path.lexists(source))
    )


@contextmanager
def connected(url: str) -> Iterator[Any]:
    """Yield a DB-API connection that cannot write, and close it afterwards."""
    scheme, _, rest = url.strip().partition(":")
    connect = _CONNECTORS.get(scheme.lower().partition("+")[0])
    if connect is None:
        raise InputError(f"That kind of URL cannot be read. Name a file, or use {FORMS}.")
    with closing(connect(rest)) as connection:
        yield connection


def _sqlite(rest: str) -> Any:
    import sqlite3

    path = _existing_file(rest)
    try:
        return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    except sqlite3.Error as error:
        raise InputError(f"SQLite cannot open {path}: {error}.") from None


def _duckdb(rest: str) -> Any:
    import duckdb

    path = _existing_file(rest)
    try:
        return duckdb.connect(path, read_only=True, config={"autoinstall_known_extensions": False})
    except duckdb.Error as error:
        raise InputError(f"DuckDB cannot open {path}: {error}") from None


def _existing_file(rest: str) -> Path:
    """After three slashes, some tools mean a relative path and some an absolute one."""
    if "@" in rest.partition("//")[2].partition("/")[0] or "password=" in rest.lower():
        raise InputError(f"A database file takes no user or password. Use {FORMS}.")
    written = rest.removeprefix("//")
    readings = [written[1:], written] if rest.startswith("///") else [written]
    for reading in readings:
        if (path := Path(reading).expanduser()).is_file():
            return path
    raise InputError(f"There is no database file {readings[0]!r}.")


def _postgresql(rest: str) -> Any:
    try:
        import psycopg
    except ImportError:
        raise InputError('PostgreSQL needs a driver: pip install "psycopg[binary]".') from None

    try:
        connection = psycopg.connect(**{"connect_timeout": 20, **_postgresql_settings(rest)})
    except psycopg.Error as error:
        raise InputError(f"Cannot reach PostgreSQL: {str(error).strip()}") from None
    connection.read_only = True
    return connection


def _postgresql_settings(rest: str) -> dict[str, Any]:
    """Refuse any URL in which part of a password could pass for a host, port or database.

    The driver would send those to the network and repeat them in its errors.
    """
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    malformed = InputError(f"The URL is malformed. Use {FORMS}. {ESCAPING}")
    if not re.fullmatch(r"//([^@/?]*@)?[^@]*", rest):
        raise malformed
    try:
        settings = conninfo_to_dict(f"postgresql:{rest}")
    except (ProgrammingError, UnicodeError):
        raise malformed from None
    if not re.fullmatch(r"[\d,]*", str(settings.get("port", ""))):
        raise malformed
    return settings


_CONNECTORS = {
    "duckdb": _duckdb,
    "postgres": _postgresql,
    "postgresql": _postgresql,
    "sqlite": _sqlite,
    "sqlite3": _sqlite,
}
