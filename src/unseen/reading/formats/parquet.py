"""Parquet, which DuckDB reads: one file, or a folder of parts with their partition columns."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np

from unseen.reading.files import BLOCK, File, damaged, visible_files
from unseen.reading.tables.cells import as_text, text_in_sql
from unseen.reading.tables.table import RUNS, Grid, Row, TextTable, head_length
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.notes import left_out

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

MAGIC = b"PAR1\x15"
# A larger table would take too long to go through for a look at it.
MOST_SKIMMED = 100_000
NUMERIC = ("INT", "INTEGER", "FLOAT", "DOUBLE", "BOOLEAN")
# In these, a log says which of the files still belong to the table.
LOGGED = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
POSITION = "(file_index::BIGINT << 40) + file_row_number"


@dataclass(frozen=True)
class Parquet:
    file: File
    """The file or the folder."""
    parts: Sequence[Path]
    others: Sequence[str] = ()
    """The files of a folder that are no parts."""

    @staticmethod
    def at(path: Path) -> "Parquet | None":
        """Return the table of a file, or of a folder that holds mostly Parquet."""
        if not (path.is_dir() or path.is_file()):
            return None
        files = visible_files(path) if path.is_dir() else [path]
        parts = list(filter(_is_part, files))
        logged = [name for log, name in LOGGED.items() if parts and any(path.glob(log))]
        if logged:
            raise InputError(
                f"{path} is {logged[0]} table, whose log says which files still count. Export it "
                "as Parquet, or read it with its own library and pass the frame."
            )
        if 2 * len(parts) < len(files):
            return None
        others = sorted(str(file.relative_to(path)) for file in {*files} - {*parts})
        return Parquet(File(str(path), path.resolve().stem, path), parts, others)

    def query(self, connection: "DuckDBPyConnection", where: str = "true") -> str:
        """Write a query for the rows. Only folders below the one that was named are partitions."""
        patterns = [glob.escape(str(part.resolve())) for part in self.parts]
        connection.execute("SET VARIABLE parts = ?", [patterns])
        scan = "read_parquet(getvariable('parts'), union_by_name = true, hive_partitioning = false)"
        folders = (part.relative_to(self.file.path).parts[:-1] for part in self.parts)
        values = list(map(_partitions_in, folders))
        names = dict.fromkeys(name for each in values for name in each)
        own = {name.casefold() for name in connection.sql(f"FROM {scan}").columns} if names else ()
        columns = ["*"]
        for place, name in enumerate(name for name in names if name.casefold() not in own):
            connection.execute(
                f"SET VARIABLE values{place} = ?", [[each.get(name) for each in values]]
            )
            value = f"getvariable('values{place}')[file_index::BIGINT + 1]"
            quoted = name.replace('"', '""')
            columns.append(f"""nullif({value}, '__HIVE_DEFAULT_PARTITION__') AS "{quoted}\"""")
        return f"SELECT {', '.join(columns)} FROM {scan} WHERE {where}"

    @contextmanager
    def reporting_damage(self) -> Iterator[None]:
        import duckdb

        try:
            yield
        except (
            duckdb.InvalidInputException,
            duckdb.IOException,
            duckdb.InternalException,
        ) as error:
            raise damaged(self.file, error) from None

    def table(self, workspace: Workspace) -> TextTable:
        def scan(connection: "DuckDBPyConnection", columns: Sequence[int]) -> "DuckDBPyRelation":
            rows = connection.sql(self.query(connection))
            return rows.select(", ".join(f"#{c + 1} AS c{c}" for c in columns))

        connection = workspace.connect()
        whole = connection.sql(self.query(connection))
        header, types = whole.columns, list(map(str, whole.types))

        def text(columns: Sequence[int]) -> "DuckDBPyRelation":
            return whole.select(", ".join(text_in_sql(f"#{c + 1}", types[c]) for c in columns))

        def rows() -> Iterator[Row]:
            cells, done = connection.execute(text(range(len(header))).sql_query()), 0
            while batch := cells.fetchmany(BLOCK // len(header) + 1):
                yield from enumerate(map(list, batch), done + 1)
                done += len(batch)

        def grid(keys: Sequence[int], columns: Sequence[int]) -> Grid | None:
            if not (columns and all(types[column].endswith(NUMERIC) for column in columns)):
                return None
            arrays = scan(connection, columns).fetchnumpy().values()
            counts = np.array([np.ma.filled(array, 0) for array in arrays]).T
            labels = text(keys).fetchall() if keys else [()] * len(counts)
            return Grid.of_numbers(labels, columns, counts)

        def runs(length: int) -> list[list[str]]:
            [(total,)] = whole.count("*").fetchall()
            if not len(head) < total <= MOST_SKIMMED:
                return []
            step = max(length, (total - len(head)) // RUNS)
            cells = text(range(len(header))).sql_query()
            place = f"row_number() OVER () - {len(head) + 1}"
            chosen = (
                f"FROM ({cells}) QUALIFY {place} >= 0 AND ({place}) % {step} >= {step - length}"
            )
            return list(map(list, connection.execute(chosen).fetchall()))

        # Times with a zone would need another library to become Python values.
        first = text(range(len(header))) if any("TIME" in name for name in types) else whole
        head = [list(map(as_text, row)) for row in first.limit(head_length(len(header))).fetchall()]
        remarks = [f"joined its {len(self.parts):,} parts"] * (len(self.parts) > 1)
        return TextTable(
            self.file.source,
            self.file.name,
            header,
            head,
            rows,
            "Parquet",
            delimiter=",",
            remarks=remarks + left_out("file", self.others),
            large=len(head) == head_length(len(header)),
            scan=scan,
            quick_grid=grid,
            runs=runs,
        )


def _partitions_in(folders: Sequence[str]) -> dict[str, str]:
    pairs = (folder.partition("=") for folder in folders if "=" in folder)
    return {unquote(name): unquote(value) for name, _, value in pairs}


def _is_part(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC or path.suffix.lower() in (".parquet", ".pq")
