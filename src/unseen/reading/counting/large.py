"""Count a large long table in DuckDB, so that only spectra come back.

No rule for cells is restated in SQL. DuckDB gathers the distinct cells that a rule could touch,
Python judges those as it does for a small file, and the verdicts go back as look-up tables.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from unseen.reading.counting import long
from unseen.reading.counting.part import AND, Part, Units, findings
from unseen.reading.plan import Field, Plan
from unseen.reading.tables.cells import JOINT, label_in, text_in_sql
from unseen.reading.tables.table import TextTable
from unseen.reading.tables.vocabulary import MAYBE_UNPLACED, START_OF_TOTAL, UNIDENTIFIED, UNPLACED
from unseen.reading.workspace import Workspace
from unseen.values.arguments import encode
from unseen.values.errors import InputError
from unseen.values.histories import stretch_edges, summaries_by_share
from unseen.values.notes import rows_left_out
from unseen.values.spectrum import Spectrum
from unseen.values.stream import Stream
from unseen.values.survey import Survey

INTEGERS = ("INT", "INTEGER")
# This test is quick, and is true of every cell that cleaning would change.
UNTIDY = r"""kind < '!' OR right(kind, 1) < '!' OR CASE WHEN strlen(kind) > length(kind)
    THEN kind <> nfc_normalize(kind) OR regexp_matches(kind, '^[\pZ\pC]|[\pZ\pC]$') END"""
LISTED = """IN (SELECT unnest(from_json(?, '["VARCHAR"]')))"""
ANY_CAPITAL = "FROM kinds WHERE kind <> lower(kind) LIMIT 1"
CASE_TWINS = "SELECT hash(lower(kind)) FROM kinds GROUP BY 1 HAVING count(*) > 1"
OTHER_SPELLINGS = f"FROM kinds WHERE lower(kind) {LISTED} OR hash(lower(kind)) IN ({CASE_TWINS})"
FEW_KINDS = "SELECT 10 * count(DISTINCT kind) < count(*) FROM (FROM cells LIMIT 100000)"
UNTIMED = "FROM cells WHERE isfinite(moment) IS NOT TRUE LIMIT 1"
TURNED_DOWN = (
    duckdb.InvalidInputException,
    duckdb.ConversionException,
    duckdb.NotImplementedException,
)


def count_in_duckdb(table: TextTable, plan: Plan, workspace: Workspace) -> Part | None:
    """Return None for a table that is too irregular for DuckDB, or that holds an error."""
    options = workspace.options
    places = [*plan.of("sample", "unit"), *long.metadata_columns(table, plan, options)]
    cells = Cells(table, plan, workspace, workspace.connect(), places, long.weight_columns(plan))
    try:
        is_text = cells.load()
    except TURNED_DOWN:
        return None
    if cells.timed and cells.ask(UNTIMED):
        return None
    suspects = cells.suspects() if is_text else []
    cells.relabel({cell: "" for cell in suspects if not label_in(cell)})
    units, largest, remarks = cells.read_contexts()
    rows, said = cells.name(suspects, largest)
    if plan.naming.totals and plan.of("count") and is_text:
        rows += cells.drop_summing_row()
    plan = replace(plan, rows=[*plan.rows, *units.rows, *rows])
    survey = units.survey((), [np.zeros(0, dtype=np.int64)] * 3, plan.ordered)
    return Part(plan, survey, said + units.remarks + remarks, engine=cells)


@dataclass
class Cells:
    """A table's cells in DuckDB. They answer one question, and then free their memory."""

    table: TextTable
    plan: Plan
    workspace: Workspace
    connection: duckdb.DuckDBPyConnection
    places: list[int]
    weights: list[int]
    merged: bool = False
    """Whether cells that differ have been given one label."""

    @property
    def timed(self) -> bool:
        return self.plan.ordered and bool(self.plan.of("order"))

    @property
    def summed(self) -> bool:
        """Whether like rows are summed as they are loaded, which leaves one row for each cell."""
        return not (self.plan.ordered or self.places or self.weights)

    def ask(self, query: str, *values: object) -> list[Any]:
        with self.workspace.watching(self.connection):
            return self.connection.execute(query, values).fetchall()

    def put(self, table: str, **columns: tuple[str, Sequence[object]]) -> None:
        """Create a table from a type and values for each column. JSON is the quick way in."""
        lists = [f"""unnest(from_json(?, '["{c[0]}"]')) AS {name}""" for name, c in columns.items()]
        values = [json.dumps(values) for _, values in columns.values()]
        self.ask(f"CREATE OR REPLACE TEMP TABLE {table} AS SELECT {', '.join(lists)}", *values)

    def load(self) -> bool:
        """Fill the table `cells`, in one pass over the input. Return whether its kinds are text."""
        assert self.table.scan
        kinds, order = self.plan.of("kind"), self.plan.of("order") * self.timed
        contexts = sorted({*self.places, *self.weights})
        rows = self.table.scan(self.connection, sorted({*kinds, *contexts, *order}))
        stored = dict(zip(rows.columns, map(str, rows.types), strict=True))
        text = {int(name[1:]): text_in_sql(name, stored[name]) for name in stored}
        kind, *others = (f"c{column}" for column in kinds)
        is_text = others or self.plan.naming.ignore or not stored[kind].endswith(INTEGERS)
        if is_text:
            kind = f" || '{JOINT}' || ".join(text[column] for column in kinds)
        fields = [f"{kind} AS kind", *(f"{text[column]} AS c{column}" for column in contexts)]
        for column in order:
            # Other times are left to Python: DuckDB would take 01/02/24 for a day in the year 1.
            cell = text[column]
            moment = f"TRY_CAST({cell} AS DOUBLE)"
            if self.table.contents[column] != "numbers":
                iso = f"CASE WHEN {cell} LIKE '____-__-__%' THEN {cell} END"
                moment = f"epoch(TRY_CAST({iso} AS TIMESTAMPTZ))"
            fields.append(f"{moment} AS moment")
        self.connection.register("input", rows)
        source = "(SELECT *, count(*) AS n FROM input GROUP BY ALL)" if self.summed else "input"
        fields += ["n"] * self.summed
        self.ask(f"CREATE TEMP TABLE cells AS SELECT {', '.join(fields)} FROM {source}")
        return bool(is_text)

    def suspects(self) -> list[str]:
        """Find the distinct cells whose label might not be the cell itself."""
        naming = self.plan.naming
        # Setting repeats aside costs more than the quick test does, unless the kinds are few.
        distinct = not self.summed and (naming.folds or self.ask(FEW_KINDS)[0][0])
        kinds = "TABLE kinds AS SELECT DISTINCT" if distinct else "VIEW kinds AS SELECT"
        self.ask(f"CREATE TEMP {kinds} kind FROM cells")
        tests = [UNTIDY]
        if naming.folds or self.plan.of("kind")[1:]:
            joint = " " if naming.folds else JOINT
            tests = [f"NOT regexp_full_match(kind, '[!-~]+({joint}[!-~]+)*')"]
        tests += ["contains(kind, '. ')"] * naming.folds
        if naming.species or naming.totals:
            nameless = "|".join(
                word.replace(".", "[.]").replace("?", "[?]") for word in UNIDENTIFIED
            )
            ending = f"(.*{JOINT})?" * (len(self.plan.of("kind")) > 1)
            nameless = f"{ending}({nameless})|{UNPLACED}|{MAYBE_UNPLACED}"
            tests.append(f"regexp_matches(kind, '{START_OF_TOTAL}|^({nameless})$')")
        named = [*naming.ignore, *naming.keep]
        tests += ["lower(kind) = lower(?)"] * len(named) + ["true"] * naming.scientific
        query = f"SELECT DISTINCT kind FROM kinds WHERE {' OR '.join(tests)}"
        cells = [cell for (cell,) in self.ask(query, *named)]
        self.workspace.match(map(label_in, cells))
        if naming.folds and (
            cells or (self.ask(ANY_CAPITAL) and self.ask(f"{CASE_TWINS} LIMIT 1"))
        ):
            keys = json.dumps([naming.key(label_in(cell)) for cell in cells])
            cells += [cell for (cell,) in self.ask(OTHER_SPELLINGS, keys)]
        return sorted(set(cells))

    def relabel(self, labels: dict[str, str]) -> None:
        if labels:
            self.put("labels", cell=("VARCHAR", [*labels]), label=("VARCHAR", [*labels.values()]))
            self.ask("UPDATE cells SET kind = nullif(label, '') FROM labels WHERE kind = cell")
            self.merged |= any(labels.values())

    def read_contexts(self) -> tuple[Units, float, list[str]]:
        """Fill the tables `units` and `weights`. Return the units, the top count, and remarks."""
        table, plan = self.table, self.plan
        keys, rows, named = self._distinct(self.places, "cells")
        units = long.read_units(table, plan, keys, named, self.workspace)
        self._put_keys("units", self.places, keys, unit=("INT", units.code.tolist()))
        remarks = rows_left_out(int((rows - named)[units.code >= 0].sum()), "without a kind")
        if not self.weights:
            return units, 0, remarks
        placed = f"cells{self._join('units', self.places)}" + " WHERE unit >= 0" * bool(self.places)
        keys, _, named = self._distinct(self.weights, placed)
        weight, said = long.read_weights(table, plan, keys, named, self.workspace)
        stored = "DOUBLE" if weight.dtype.kind == "f" else "BIGINT"
        self._put_keys("weights", self.weights, keys, weight=(stored, weight.tolist()))
        return units, weight.max(initial=0) * bool(plan.of("count")), said + remarks

    def _distinct(
        self, columns: list[int], source: str
    ) -> tuple[list[Any], NDArray[Any], NDArray[Any]]:
        """Return the distinct keys of some columns, with their rows and their rows with a kind."""
        sums = ["coalesce(sum(n), 0)", "coalesce(sum(n) FILTER (kind IS NOT NULL), 0)"]
        sums = sums if self.summed else ["count(*)", "count(kind)"]
        names = [f"cells.c{column}" for column in columns]
        grouped = f" GROUP BY {', '.join(names)} ORDER BY min(cells.rowid)" if columns else ""
        found = self.ask(f"SELECT {', '.join(names + sums)} FROM {source}{grouped}")
        rows, named = (np.array([row[end] for row in found], dtype=np.int64) for end in (-2, -1))
        return [row[:-2] for row in found], rows, named

    def _put_keys(self, table: str, columns: list[int], keys: list[Any], **value: Any) -> None:
        cells = {f"c{c}": ("VARCHAR", [key[n] for key in keys]) for n, c in enumerate(columns)}
        self.put(table, **cells, **value)

    def _join(self, table: str, columns: list[int]) -> str:
        equal = " AND ".join(f"cells.c{column} = {table}.c{column}" for column in columns)
        return f" JOIN {table} ON {equal}" if columns else ""

    @property
    def entries(self) -> str:
        """A query for the kind, unit, count and position of each row that counts."""
        position = "(moment, cells.rowid)" if self.timed else "cells.rowid"
        unit = "unit" if self.places else "0"
        count = "weight" if self.weights else "n" if self.summed else "1"
        joins = self._join("units", self.places) + self._join("weights", self.weights)
        return f"""(SELECT kind, {unit} AS unit, {count} AS count, {position} AS position
            FROM cells{joins} WHERE kind IS NOT NULL AND {unit} >= 0 AND {count} > 0)"""

    def name(self, suspects: list[str], largest: float) -> tuple[list[Field], list[str]]:
        """Give the suspects their labels. Return the rows left out, and remarks."""
        if not suspects:
            return [], []
        query = f"SELECT kind, sum(count) FROM {self.entries} WHERE kind {LISTED} GROUP BY kind"
        sums = Counter(dict(self.ask(query, json.dumps(suspects))))
        draws, naming = [sums[cell] for cell in suspects], self.plan.naming
        named = naming.labels(suspects, draws, largest)
        self.relabel({c: new for c, new in zip(suspects, named.labels, strict=True) if new != c})
        return findings(named, suspects, draws, naming, self.workspace.options)

    def drop_summing_row(self) -> list[Field]:
        ends = "arg_min(kind, position), arg_max(kind, position)"
        [(total, *labels)] = self.ask(f"SELECT sum(count), {ends} FROM {self.entries}")
        query = f"SELECT kind, sum(count) FROM {self.entries} WHERE kind IN (?, ?) GROUP BY kind"
        sums = dict(self.ask(query, *labels))
        draws = {label: sums[label] for label in labels if label is not None}
        row = long.summing_row(self.table, self.plan, draws, total, self.workspace.options)
        self.relabel({row.name: ""} if row else {})
        return [row] if row else []

    def spectra(self, survey: Survey) -> list[Spectrum | None]:
        by_units = survey.replicated.any() and (survey.by_presence or not survey.ordered)
        if by_units or self._seems_filtered(survey):
            found_by_name = self._numbered(survey).samples()
            return [found_by_name.get(name) for name in survey.names]
        rows, sample, several = self.entries, "0", len(survey.names) > 1
        if several:
            units, samples = list(range(len(survey.units))), survey.sample_of_unit.tolist()
            self.put("samples", unit=("INT", units), sample=("INT", samples))
            rows, sample = f"{rows} JOIN samples USING (unit)", "sample"
        if survey.ordered and not survey.by_presence:
            in_position = not (self.places or self.weights or self.timed)
            columns = "hash(kind) AS kind" + ", sample" * several + ", position" * (not in_position)
            with self.workspace.watching(self.connection):
                draws = self.connection.sql(f"SELECT {columns} FROM {rows}")
                by_name = streams(self.connection, draws, self.workspace.most_draws)
            found: dict[int, Spectrum] = {int(code or 0): each for code, each in by_name.items()}
        else:
            found = self._spectra(rows, sample, survey)
        self.connection.close()
        return [found.get(code) for code in range(len(survey.names))]

    def _seems_filtered(self, survey: Survey) -> bool:
        """Only a Survey can share out among its samples what a filter on the totals took."""
        if survey.ordered or survey.of_amounts or len(survey.names) < 2:
            return False
        totals = f"SELECT sum(count) AS k FROM {self.entries} GROUP BY kind HAVING k > 0"
        classes = dict(self.ask(f"SELECT k, count(*) FROM ({totals}) GROUP BY k"))
        return bool(classes and Spectrum(classes).diagnosis.gap)

    def _spectra(self, rows: str, sample: str, survey: Survey) -> dict[int, Spectrum]:
        times = "count(DISTINCT unit)" if survey.by_presence else "sum(count)"
        counts = f"SELECT {sample} AS sample, {times} AS k FROM {rows} GROUP BY 1, kind"
        if self.summed and not (self.merged or survey.by_presence):
            counts = f"SELECT {sample} AS sample, count AS k FROM {rows}"
        classes: dict[int, dict[int, int]] = defaultdict(dict)
        for code, k, f in self.ask(f"SELECT *, count(*) FROM ({counts}) GROUP BY ALL"):
            classes[code][k] = f
        return {code: Spectrum(f, units=survey.efforts[code]) for code, f in classes.items()}

    def _numbered(self, survey: Survey) -> Survey:
        """Fetch each unit's counts, with numbers in place of the kinds' labels."""
        numbers = (
            "SELECT kind, row_number() OVER () - 1 AS code FROM (SELECT DISTINCT kind FROM cells)"
        )
        rows = f"{self.entries} JOIN ({numbers}) USING (kind)"
        query = f"SELECT code::INT, unit::INT, count::BIGINT FROM {rows}"
        # A table of counts has few rows to sum, and summing costs more than fetching does.
        if survey.ordered or not self.weights or self.workspace.most_draws < math.inf:
            query = f"SELECT code::INT, unit::INT, sum(count)::BIGINT FROM {rows} GROUP BY 1, 2"
            query += " ORDER BY min(position)" * survey.ordered
        if self.workspace.most_draws < math.inf:
            [(cells,)] = self.ask(f"SELECT count(*) FROM ({query})")
            if cells > self.workspace.most_draws:
                spell = self.workspace.options.spell
                remedy = f", or give {spell('independent', True)}" * bool(survey.replicated.any())
                raise InputError(
                    f"The units of {self.table.source} hold {cells:,} counts, too many for this "
                    f"{spell('memory')}. Allow more{remedy}."
                )
        with self.workspace.watching(self.connection):
            kind, unit, count = map(np.asarray, self.connection.sql(query).fetchnumpy().values())
        self.connection.close()
        kinds = range(kind.max(initial=-1) + 1)
        return replace(survey, kinds=kinds, kind=kind, unit=unit, count=count)

    def filled(self, survey: Survey) -> Survey:
        whole = not self.weights or self.ask(
            "SELECT 1 FROM weights WHERE typeof(weight) = 'BIGINT'"
        )
        count = "count::BIGINT" if whole else "count"
        query = f"SELECT kind::VARCHAR, unit::BIGINT, {count} FROM {self.entries}"
        with self.workspace.watching(self.connection):
            rows = self.connection.sql(query + " ORDER BY position" * survey.ordered)
            cells, unit, counts = map(np.asarray, rows.fetchnumpy().values())
        self.connection.close()
        labels, kind = encode(cells.tolist())
        kinds = [label.replace(JOINT, AND) for label in labels]
        return replace(survey, kinds=kinds, kind=kind, unit=unit, count=counts)


def streams(
    connection: duckdb.DuckDBPyConnection,
    rows: duckdb.DuckDBPyRelation,
    most_draws: float = math.inf,
) -> dict[str, Stream]:
    """Return a Stream for each sample in `rows`, a relation of `connection` with a draw a row.

    Its column `kind` holds hashes. An optional `sample` names the samples; without it the one
    Stream is named "". An optional `position`, of any sortable type, gives the order. Without
    it, and among ties, the rows' own order counts, so `preserve_insertion_order` must be on.
    `rows` is scanned once, and about `most_draws` are fetched at a time.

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


def _stream(
    connection: duckdb.DuckDBPyConnection, first: int, size: int, most_draws: float
) -> Stream:
    def fetched(rows: str) -> NDArray[Any]:
        return np.asarray(connection.execute(f"SELECT kind FROM {rows}").fetchnumpy()["kind"])

    span = _rows(first, first + size)
    if size <= most_draws:
        return Stream(fetched(span))
    stretches = [_rows(*ends) for ends in pairwise(first + stretch_edges(size))]
    shares = math.ceil(size / most_draws)
    run_starts = f"(SELECT kind FROM {span} QUALIFY kind IS DISTINCT FROM lag(kind) OVER ())"
    [(runs,)] = connection.sql(f"SELECT count(*) FROM {run_starts}").fetchall()
    return Stream.from_summaries(
        summaries_by_share(
            map(fetched, [f"{s} AND kind % {shares} = {n}" for s in stretches])
            for n in range(shares)
        ),
        runs=runs,
        count_runs=partial(_spectrum, connection, run_starts),
    )


def _rows(start: int, stop: int) -> str:
    return f"draws WHERE rowid >= {start} AND rowid < {stop}"


def _spectrum(connection: duckdb.DuckDBPyConnection, rows: str) -> Spectrum:
    query = f"SELECT k, count(*) FROM (SELECT count(*) AS k FROM {rows} GROUP BY kind) GROUP BY k"
    return Spectrum(dict(connection.sql(query).fetchall()))
