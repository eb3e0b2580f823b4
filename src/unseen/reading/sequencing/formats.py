"""Tell the sequencing formats apart by their first bytes."""

import re
import zlib
from itertools import pairwise
from pathlib import Path

from unseen.values.errors import InputError

ALIGNMENTS = ("BAM", "CRAM", "SAM")
GZIP = b"\x1f\x8b"
BED_PREAMBLE = ("#", "track ", "track\t", "browser ")
OPENING_BYTES = 1 << 16

SIGNATURES = {
    "BAM": rb"BAM\x01",
    "CRAM": rb"CRAM[\x01-\x04]",
    "SAM": rb"@(HD|SQ|RG|PG)\t[A-Z]{2}:|@CO\t|\S+\t\d+\t\S+\t\d+\t\d+\t(\d+[MIDNSHP=X])+\t",
    "Picard": rb"(#.*\n|\r?\n)*## METRICS CLASS\s+\S*DuplicationMetrics",
    "fgbio": rb"family_size\t(count|cs_count)\t",
}


def format_of(path: Path) -> str | None:
    """Name the file's format, or return None if it is not one of sequencing."""
    if not path.is_file():
        return None
    start = opening(path)
    for form, signature in SIGNATURES.items():
        if re.match(signature, start):
            return form
    if path.suffix.lower() in (".bam", ".cram"):
        return path.suffix[1:].upper()  # Empty or damaged; the reader says which.
    return "BED" if _is_bed(path, first_lines(start)) else None


def opening(path: Path) -> bytes:
    """Return the start of the file's content, through gzip if need be."""
    try:
        with path.open("rb") as file:
            start = file.read(OPENING_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not start.startswith(GZIP):
        return start
    try:
        return zlib.decompressobj(wbits=31).decompress(start, OPENING_BYTES)
    except zlib.error:
        return b""


def first_lines(start: bytes) -> list[str]:
    """Split an opening into lines, without a last one that may be cut short."""
    *whole, last = start.decode(errors="replace").split("\n")
    return [*whole, last] if len(start) < OPENING_BYTES // 2 else whole


def bed_rows(lines: list[str]) -> list[list[str]]:
    return [line.split() for line in lines if line.strip() and not line.startswith(BED_PREAMBLE)]


def _is_bed(path: Path, lines: list[str]) -> bool:
    """A table of counts can also hold a label and two numbers, so one more sign is needed."""
    rows = bed_rows(lines)
    if not rows or not all(map(_is_interval, rows)):
        return False
    named = ".bed" in map(str.lower, path.suffixes) or lines[0].startswith("track")
    stranded = all(row[5:6] in (["+"], ["-"], ["."]) for row in rows)
    steps = [int(b[1]) - int(a[1]) for a, b in pairwise(rows) if a[0] == b[0]]
    along_contigs = 2 * len(steps) >= len(rows) and min(steps) >= 0
    return named or stranded or (along_contigs and _has_genomic_scale(rows))


def _is_interval(row: list[str]) -> bool:
    numbers = [int(cell) for cell in row[1:3] if re.fullmatch("[0-9]{1,18}", cell)]
    return len(numbers) == 2 and numbers[0] <= numbers[1]


def _has_genomic_scale(rows: list[list[str]]) -> bool:
    return all(int(end) - int(start) >= 10 for _, start, end, *_ in rows[:20])
