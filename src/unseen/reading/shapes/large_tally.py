"""Sightings that stay inside DuckDB, so that only spectra come back."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from unseen.reading.labels import Naming
from unseen.reading.tally import Grouping, Place, Tally
from unseen.reading.workspace import Workspace
from unseen.values.arguments import encode
from unseen.values.spectrum import Spectrum


@dataclass(frozen=True)
class Engine:
    workspace: Workspace
    connection: DuckDBPyConnection

    def ask(self, query: str, *values: object) -> list[Any]:
        with self.workspace.watching(self.connection):
            return self.connection.execute(query, values).fetchall()

    def put(self, table: str, **columns: tuple[str, Sequence[object]]) -> None:
        """Create a table from a type and values for each column. JSON is the quick way in."""
        lists = [f"""unnest(from_json(?, '["{c[0]}"]')) AS {name}""" for name, c in columns.items()]
        values = [json.dumps(values) for _, values in columns.values()]
        self.ask(f"CREATE OR REPLACE TEMP TABLE {table} AS SELECT {', '.join(lists)}", *values)


@dataclass(frozen=True)
class LargeTally:
    """It answers one question, and then frees its memory for the next file."""

    engine: Engine
    places: list[Place]
    sightings: str
    """A query for kind, place, count and position."""
    naming: Naming
    ordered: bool
    in_position: bool
    """Whether the query gives its rows in order, so that they need no sorting."""
    summed: bool
    """Whether each kind has one row only."""

    def spectra(self, grouping: Grouping) -> list[Spectrum | None]:
        rows, sample = f"({self.sightings})", "0"
        if len(grouping.names) > 1:
            place = list(range(len(self.places)))
            samples = grouping.sample_of_place.tolist()
            self.engine.put("places", place=("INT", place), sample=("INT", samples))
            rows, sample = f"{rows} JOIN places USING (place)", "sample"
        if self.ordered:
            found = self._streams(rows, several=len(grouping.names) > 1)
        else:
            found = self._spectra(rows, sample, grouping)
        self.engine.connection.close()
        return [found.get(code) for code in range(len(grouping.names))]

    def _spectra(self, rows: str, sample: str, grouping: Grouping) -> dict[int, Spectrum]:
        times = "count(DISTINCT place)" if grouping.by_presence else "sum(count)"
        counts = f"SELECT {sample} AS sample, {times} AS k FROM {rows} GROUP BY 1, kind"
        if self.summed and not grouping.by_presence:
            counts = f"SELECT {sample} AS sample, count AS k FROM {rows}"
        classes: dict[int, dict[int, int]] = defaultdict(dict)
        for code, k, f in self.engine.ask(f"SELECT *, count(*) FROM ({counts}) GROUP BY ALL"):
            classes[code][k] = f
        return {code: Spectrum(f, units=grouping.units[code]) for code, f in classes.items()}

    def _streams(self, rows: str, several: bool) -> dict[int, Spectrum]:
        from unseen.reading.order import streams

        columns = (
            "hash(kind) AS kind" + ", sample" * several + ", position" * (not self.in_position)
        )
        connection, workspace = self.engine.connection, self.engine.workspace
        with workspace.watching(connection):
            draws = connection.sql(f"SELECT {columns} FROM {rows}")
            found = streams(connection, draws, workspace.most_draws)
        return {int(code or 0): stream for code, stream in found.items()}

    def in_memory(self) -> Tally:
        query = f"SELECT kind::VARCHAR, place::BIGINT, count::BIGINT FROM ({self.sightings})"
        with self.engine.workspace.watching(self.engine.connection):
            rows = self.engine.connection.sql(query + " ORDER BY position" * self.ordered)
            cells, place, count = map(np.asarray, rows.fetchnumpy().values())
        self.engine.connection.close()
        labels, kind = encode(cells.tolist())
        return Tally(labels, self.places, kind, place, count, self.ordered, self.naming)
