"""Duplicate spectra from BED, counted in DuckDB, so that the order of the lines is free."""

import glob
import re
from collections.abc import Callable
from pathlib import Path

import duckdb
import numpy as np

from unseen.reading.options import Options
from unseen.reading.sequencing.formats import BED_PREAMBLE, GZIP, bed_rows, first_lines, opening
from unseen.reading.sequencing.identity import BED_LINES, KEYS, Identity
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

# Beyond this, DuckDB counts on disk.
MEMORY = "600MB"
GROUPS = {
    "reads": "contig, strand, CASE strand WHEN '-' THEN stop ELSE start END",
    "fragments": "contig, strand, start, stop",
    "preseq": "contig, start",
    "preseq-pe": "contig, start, stop",
}
LINES = """
    SELECT contig, {start} AS start, {stop} AS stop, name, score, strand
    FROM read_csv($path, delim = $delimiter, compression = $compression, header = false,
        auto_detect = false, quote = '', escape = '', null_padding = true, strict_mode = false,
        columns = {{contig: TEXT, a: TEXT, b: TEXT, name: TEXT, score: TEXT, strand: TEXT}})
    WHERE NOT regexp_matches(contig, '^(#|(track|browser)( |$))')
"""


def read_bed(
    path: Path, identity: Identity, progress: Callable[[float], object]
) -> tuple[dict[str, Spectrum], list[str]]:
    opening_lines = first_lines(opening(path))
    rows = bed_rows(opening_lines)
    lines = LINES.format(start=_whole("a"), stop=_whole("b"))
    if all(map(_is_cell_fragment, rows)):
        copies = f"SELECT {_whole('score')} AS k FROM ({lines})"
        how = "single-cell fragments, with the reads of each in the fifth column"
    elif identity.key != "molecule":
        copies = f"SELECT count(*) AS k FROM ({lines}) GROUP BY {GROUPS[identity.key]}"
        how = f"BED, keyed by {KEYS[identity.key]}"
    else:
        mates = all(len(row) > 3 and row[3].endswith(("/1", "/2")) for row in rows)
        mates = mates and any(row[3].endswith("/1") for row in rows)
        line = identity.bed or ("reads" if mates or _have_one_length(rows) else "fragments")
        firsts = "WHERE NOT ends_with(name, '/2')" if mates else ""
        copies = f"SELECT count(*) AS k FROM ({lines}) {firsts} GROUP BY {GROUPS[line]}"
        how = f"BED of {line}, keyed by {BED_LINES[line]}"
        how += ". Mates are on separate lines, so only first reads count" * mates
    tabs = any("\t" in line for line in opening_lines if not line.startswith(BED_PREAMBLE))
    spectrum = Spectrum(_classes(path, copies, "\t" if tabs else " ", progress))
    return {path.stem: spectrum}, [f"Read {path} as {how}."]


def _whole(column: str) -> str:
    """A plain cast would round 2.5."""
    return f"""CASE WHEN regexp_full_match({column}, '[0-9]{{1,18}}') THEN {column}::BIGINT
        ELSE error(concat('the line "', concat_ws(' ', contig, {column}), '" lacks a whole number'))
        END"""


def _is_cell_fragment(row: list[str]) -> bool:
    """A line of fragments.tsv is a molecule, with its cell's barcode and its number of reads."""
    return len(row) == 5 and bool(re.fullmatch(r"[ACGTN]{8,}(-\d+)?", row[3])) and row[4].isdigit()


def _have_one_length(rows: list[list[str]]) -> bool:
    """Most reads have the run's full length, whereas fragments vary on both sides of the median."""
    lengths = [int(row[2]) - int(row[1]) for row in rows]
    stranded = all(row[5:6] in (["+"], ["-"]) for row in rows)
    return stranded and bool(np.median(lengths) == np.quantile(lengths, 0.9))


def _classes(
    path: Path, copies: str, delimiter: str, progress: Callable[[float], object]
) -> dict[int, int]:
    with path.open("rb") as file:
        compression = "gzip" if file.read(2) == GZIP else "none"
    source = {"path": glob.escape(str(path.resolve())), "delimiter": delimiter}
    query = f"SELECT k, count(*) FROM ({copies}) GROUP BY k"
    with Workspace(Options(memory=MEMORY, progress=progress)) as workspace:
        connection = workspace.connect()
        try:
            with workspace.watching(connection):
                found = connection.execute(query, {**source, "compression": compression})
                return dict(found.fetchall())
        except duckdb.Error as error:
            raise InputError(f"{path} is not sound BED. {str(error).splitlines()[0]}") from None
