"""Duplicate spectra from BED, Hi-C pairs and their kin, read by DuckDB in any order."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np

from unseen.reading.options import Options
from unseen.reading.plan import Field, Plan
from unseen.reading.sequencing import formats
from unseen.reading.sequencing.barcodes import OPENING_READS, Barcodes, Opening, barcodes_of
from unseen.reading.sequencing.formats import BED_LINES, KEYS, Libraries
from unseen.reading.sequencing.tally import END_OF_GENOME, Columns, Tally, chosen
from unseen.reading.sequencing.texts import Texts
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

# Beyond this, DuckDB counts on disk.
MEMORY = "600MB"
BATCH_LINES, OPENING_LINES = 200_000, 1000
COLUMNS = {
    "BED": ["contig", "start", "stop", "name", "score", "strand"],
    "fragments": ["contig", "start", "stop", "cell", "reads"],
    "BEDPE": [
        *("contig", "start", "stop", "mate_contig", "mate_start", "mate_stop"),
        *("name", "score", "strand", "mate_strand"),
    ],
    "pairs": ["name", "contig", "start", "mate_contig", "mate_start", "strand", "mate_strand"],
    # preseq's mapped reads, of which the end may be left out.
    "mr": ["contig", "start", "stop", "name", "score", "strand", "bases"],
    "short mr": ["contig", "start", "name", "score", "strand", "bases"],
}
NUMBERS = ("start", "stop", "reads", "mate_start", "mate_stop")
END = "({0}contig, {0}strand, CASE {0}strand WHEN '-' THEN {0}stop ELSE {0}start END)"
ENDS = {
    "reads": END.format(""),
    "fragments": "contig, strand, start, stop",
    "pairs": "least({0}, {1}), greatest({0}, {1})".format(END.format(""), END.format("mate_")),
    "contacts": "least({0}, {1}), greatest({0}, {1})".format(
        "(contig, start, strand)", "(mate_contig, mate_start, mate_strand)"
    ),
    "preseq": "contig, start",
    "preseq-pe": "contig, start, stop",
}
FILE = """read_csv($path, delim = $delimiter, compression = $compression, header = false,
    auto_detect = false, quote = '', escape = '', null_padding = true, strict_mode = false,
    columns = {{{}}})"""


class Key(NamedTuple):
    """Lines that pass `chosen` are copies if they agree in `ends`, and in their barcodes."""

    shape: str
    ends: str
    chosen: str = "true"
    remarks: Sequence[str] = ()


class Lines:
    """A file of intervals, as a query for DuckDB."""

    def __init__(self, path: Path, source: str) -> None:
        self.path, self.source = path, source
        with formats.unzipped(path, source) as (content, _):
            # A header may list thousands of contigs.
            lines = dropwhile(lambda line: line.startswith(b"#"), content)
            start = b"".join(islice(lines, OPENING_LINES))
        opening = start.decode("utf-8-sig", errors="replace").split("\n")
        self.rows = formats.bed_rows(opening)
        self._tabs = all(map(formats.has_tabs, formats.bed_lines(opening)))

    def query(self, form: str) -> str:
        """Ask for the file's lines, in named columns."""
        return f"({_lines(form, self._tabs)})"

    @contextmanager
    def asked(
        self, query: str, options: Options
    ) -> Iterator[tuple[duckdb.DuckDBPyConnection, Workspace]]:
        """Run a query that is built on `query`."""
        with self.path.open("rb") as file:
            compression = "gzip" if file.read(2) == formats.GZIP else "none"
        where = str(self.path.resolve())
        values = {"path": glob.escape(where), "compression": compression}
        values["delimiter"] = "\t" if self._tabs else "\x01"
        memory = options.memory or MEMORY
        with Workspace(Options(memory=memory, progress=options.progress)) as workspace:
            connection = workspace.connect()
            try:
                with workspace.watching(connection):
                    connection.execute(query, values)
            except duckdb.Error as error:
                cause = str(error).splitlines()[0].replace(where, self.source)
                raise InputError(f"Cannot count {self.source} as BED. {cause}") from None
            yield connection, workspace


def read_bed(path: Path, source: str, name: str, form: str, options: Options) -> Libraries:
    file = Lines(path, source)
    rows, form = file.rows, "BED" if options.bed == "reads" else form
    if not rows:
        return Libraries(
            Plan(source, form, "Hi-C pairs" if form == "pairs" else form),
            {name: None},
            notes=[formats.no_reads(source, "it has only a header")],
        )
    key, barcodes = _key(form, rows, options), Barcodes({})
    if form != "fragments":
        barcodes = barcodes_of(_opening(rows, COLUMNS[form].index("name")), source, options)
    by_name = bool(barcodes.used or barcodes.x_fields)
    query = _query(form, key, f"{file.query(form)} WHERE {key.chosen}", by_name)
    with file.asked(query, options) as (connection, workspace):
        tally = Tally(workspace)
        remarks = _count_by_name(connection, barcodes, tally) if by_name else []
        if not by_name:
            tally.classes[0].update(dict(connection.fetchall()))
    shape = ", with ".join(filter(None, [key.shape, str(barcodes)]))
    plan = Plan(source, form, shape, [*_fields(form, key, len(rows[0])), *barcodes.fields])
    spectrum = tally.spectrum()
    notes = (
        tally.notes({0: name}, source) if spectrum else [formats.no_reads(source, "none is mapped")]
    )
    return Libraries(plan, {name: spectrum}, [*key.remarks, *remarks], notes)


def batches(connection: duckdb.DuckDBPyConnection, table: str) -> Iterator[Columns]:
    """Fetch a table in its order, a part at a time."""
    [(total,)] = connection.sql(f"SELECT count(*) FROM {table}").fetchall()
    for start in range(0, total, BATCH_LINES):
        query = f"SELECT * FROM {table} WHERE rowid >= {start} AND rowid < {start + BATCH_LINES}"
        yield {name: np.asarray(each) for name, each in connection.sql(query).fetchnumpy().items()}


def _key(form: str, rows: list[list[str]], options: Options) -> Key:
    if form == "fragments":
        shape = "single-cell fragments, with the reads of each in the fifth column"
        if options.cell is False:
            return Key(shape, ENDS["preseq-pe"], remarks=["pooled the cells"])
        return Key(shape, "")
    if form == "pairs":
        shape = "Hi-C pairs, keyed by the strand and position of both sides"
        return Key(shape, ENDS["contacts"], "contig != '!' AND mate_contig != '!'")
    if form == "BEDPE" and options.key in (None, "molecule"):
        mapped = "contig != '.' OR mate_contig != '.'"
        return Key("BEDPE, keyed by the strand and 5' end of both reads", ENDS["pairs"], mapped)
    if options.key not in (None, "molecule"):
        return Key(f"BED, keyed by {KEYS[str(options.key)]}", ENDS[str(options.key)])
    mates = all(len(row) > 3 and row[3].endswith(("/1", "/2")) for row in rows)
    mates = mates and any(row[3].endswith("/1") for row in rows)
    line = options.bed or ("reads" if mates or _have_one_length(rows) else "fragments")
    shape = f"BED of {line}, keyed by {BED_LINES[line]}"
    if not mates:
        return Key(shape, ENDS[line])
    remark = "mates are on separate lines, so only first reads count"
    return Key(shape, ENDS[line], "NOT ends_with(name, '/2')", [remark])


def _have_one_length(rows: list[list[str]]) -> bool:
    """Most reads have the run's full length, whereas fragments vary on both sides of the median."""
    lengths = [int(row[2]) - int(row[1]) for row in rows]
    stranded = all(row[5:6] in (["+"], ["-"]) for row in rows)
    return stranded and bool(np.median(lengths) == np.quantile(lengths, 0.9))


def _opening(rows: list[list[str]], name: int) -> Opening:
    some = rows[:: len(rows) // OPENING_READS + 1]
    names = ["".join(row[name : name + 1]) for row in some]
    return Opening(names, [tuple(row[1:3] if name == 0 else row[:2]) for row in some], {})


def _fields(form: str, key: Key, width: int) -> list[Field]:
    if form == "fragments":
        cells = Field("cell", "ignored", "pooled") if key.ends else Field("cell", "kind", "barcode")
        place = [Field(name, "kind", "the fragment's place") for name in COLUMNS[form][:3]]
        return [*place, cells, Field("reads", "count", "the pairs that were merged into it")]
    return [
        Field(name, "kind", "part of a molecule's ends")
        if name in key.ends
        else Field(name, "ignored", "no part of a molecule's ends")
        for name in COLUMNS[form][:width]
    ]


def _lines(form: str, tabs: bool) -> str:
    """Write the query for the file's lines, in named columns."""
    names = COLUMNS[form]
    cells = [f"c{number}" for number in range(len(names))]
    file = FILE.format(", ".join(f"{cell}: TEXT" for cell in cells))
    data = f"SELECT * FROM {file} WHERE regexp_matches(c0, '\\S')"
    data += " AND NOT regexp_matches(c0, '^(#|(track|browser)(\\s|$))')"
    if not tabs:
        split = ", ".join(f"cells[{number}] AS {cell}" for number, cell in enumerate(cells, 1))
        data = f"SELECT {split} FROM (SELECT regexp_extract_all(c0, '\\S+') AS cells FROM ({data}))"
    pattern = "[0-9]{1,18}" + "|-1" * (form == "BEDPE")
    # A plain cast would round 2.5.
    whole = """CASE WHEN regexp_full_match({0}, '{1}') THEN {0}::BIGINT
        ELSE error(concat('the line "', concat_ws(' ', c0, {0}), '" lacks a whole number')) END"""
    typed = (
        f"{whole.format(cell, pattern) if name in NUMBERS else cell} AS {name}"
        for name, cell in zip(names, cells, strict=True)
    )
    return f"SELECT {', '.join(typed)} FROM ({data})"


def _query(form: str, key: Key, lines: str, by_name: bool) -> str:
    """Ask for the histogram or, if the names have a say, keep each with its ends."""
    if by_name:
        named = f"hash(row({key.ends})::TEXT) AS ends, coalesce(name, '') AS name"
        return f"CREATE TEMP TABLE named AS SELECT {named} FROM {lines}"
    copies = f"SELECT count(*) AS k FROM {lines} GROUP BY {key.ends}"
    if form == "fragments":
        merged = f"SELECT sum(reads) AS k FROM {lines} GROUP BY {key.ends}"
        copies = merged if key.ends else f"SELECT reads AS k FROM {lines}"
    return f"SELECT k, count(*) FROM ({copies}) GROUP BY k"


def _count_by_name(
    connection: duckdb.DuckDBPyConnection, barcodes: Barcodes, tally: Tally
) -> list[str]:
    """Count as for alignments, and remark on the lines that lack a barcode."""
    left_out: Counter[str] = Counter()
    for batch in batches(connection, "named"):
        names, ends = Texts.of(batch["name"]), np.asarray(batch["ends"], np.uint64)
        columns, kept = barcodes.read(names, None, np.zeros(len(ends), bool), left_out)
        counted = barcodes.for_tally(ends, columns) | {"library": np.zeros(len(ends), np.int8)}
        tally.add(chosen(counted, kept))
        tally.settle()
    tally.settle(END_OF_GENOME)
    return [f"left out {count:,} lines {reason}" for reason, count in (+left_out).items()]
