"""The sequencing formats: how each is told by its first bytes, and what all of them give."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import IO, NamedTuple

from unseen.reading.files import hdf5_at
from unseen.reading.plan import Plan
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

ALIGNMENTS = ("BAM", "CRAM", "SAM")
INTERVALS = ("BED", "BEDPE", "fragments", "pairs")
MOLECULE_INFO, MATRIX = "molecule_info.h5", "a matrix of UMIs"
KEYS = {
    "molecule": "strand and unclipped 5' ends",
    "preseq": "leftmost aligned position, as in preseq",
    "preseq-pe": "aligned start and end, as in preseq -pe",
}
BED_LINES = {"reads": "strand and 5' end", "fragments": "strand and both ends"}
# In place of a tag, this asks for the barcode in each read's name.
IN_NAME = "name"
# One number places a base in the genome: its contig above this bit, and its position below.
CONTIG_BIT = 33

GZIP, HDF5 = b"\x1f\x8b", b"\x89HDF"
BED_PREAMBLE = ("#", "track ", "track\t", "browser ")
OPENING_BYTES = 1 << 16
# No mapping quality is commonest below this, and no number of copies above it.
LEAST_QUALITY = 20
LONGEST_FRAGMENT = 2000

SIGNATURES = {
    "BAM": rb"BAM\x01",
    "CRAM": rb"CRAM[\x01-\x04]",
    "SAM": rb"@(HD|SQ|RG|PG)\t[A-Z]{2}:|@CO\t|\S+\t\d+\t\S+\t\d+\t\d+\t(\d+[MIDNSHP=X])+\t",
    # Sentieon, biobambam2 and others write Picard's table under comments of their own.
    # A log or a shell loop may put any lines before it.
    "Picard": rb"(.*\n)*?(## METRICS CLASS\s+\S*DuplicationMetrics|LIBRARY\tUNPAIRED_READS)",
    MATRIX: rb"%%MatrixMarket",
    "FASTQ": rb"@.*\n[A-Za-z.]*\r?\n\+",
    "pairs": rb"## pairs format|#columns: readID|\S+(\t\S+\t\d+){2}(\t[+-]){2}\s",
    "fgbio": rb"family_size\t(count|cs_count)\t",
    "samtools markdup": rb'(.*\n)*?[{ \t]*("COMMAND".*)?"?READ"?:? \d+,?\s+"?WRITTEN',
    "pairtools stats": rb"(\w+:\s+)?total:?\s\d+\s+total_unmapped",
}
# These come from the same pipelines, and their numbers or lines could pass for counts.
NO_LIBRARY = {
    "FASTA sequences": rb">.*\n[A-Za-z*-]+\r?(\n[>A-Za-z]|\s*$)",
    "Picard metrics of something other than duplicates": rb"(#.*\n|\r?\n)*## METRICS CLASS",
    "the statistics of samtools or bcftools": rb"# This file was produced by (sam|bcf)tools"
    rb"|\d+ \+ \d+ in total",
    "a curve from preseq": rb"TOTAL_(READS|BASES)\tEXPECTED_|total_reads\tdistinct_reads\r?\n0\t0",
    "peaks or coverage": rb"track .*type=(bedGraph|narrowPeak|broadPeak|wiggle)",
}
# The headings of a table of totals.
READS = re.compile(r"(n|num|total)?[ _.]?(reads|pairs|read[ _.]pairs)|total", re.I)
MOLECULES = re.compile(
    r"(n|num)?[ _.]?((distinct|unique|dedup(licated)?)([ _.](reads|pairs|molecules))?|molecules)",
    re.I,
)


class Libraries(NamedTuple):
    """What one file gave."""

    plan: Plan
    spectra: dict[str, Spectrum | None]
    """By the name of the library. None stands for one with no reads to count."""
    remarks: Sequence[str] = ()
    """Clauses for the line that says how the file was read."""
    notes: Sequence[Note] = ()

    @property
    def account(self) -> Note:
        said = [f"Read {self.plan.source} as {self.plan.shape}", *self.remarks]
        return Note("read", "; ".join(said) + ".")


class Totals(NamedTuple):
    """A library of which only the sums are known."""

    name: str
    reads: int
    molecules: int
    unit: str = "reads"
    optical: int = 0
    """Those among the reads that are optical duplicates."""


def no_reads(source: str, why: str) -> Note:
    return Note("no-reads", f"{source} has no reads to count: {why}.")


def optical_note(name: str, optical: int, reads: int, distance: int | None = None) -> Note:
    """`reads` includes the optical duplicates."""
    more = optical / max(reads - optical, 1)
    within = f" within {distance:,} pixels" if distance else ""
    found = f"{optical:,} optical duplicate{'s' * (optical != 1)}{within}"
    advice = f": on the same sequencer, order {more:.1%} more" * (more >= 0.0005)
    return Note(
        "optical-duplicates",
        f"{found} {'is' if optical == 1 else 'are'} left out of {name}, and out of every "
        f"depth{advice}.",
        duplicates=optical,
        more=more,
    )


def format_of(path: Path) -> str | None:
    """Name the file's format, or return None if it is not one of sequencing."""
    start = opening(path)
    for form, signature in (SIGNATURES | NO_LIBRARY).items():
        if re.match(signature, start):
            return form
    if start.startswith(HDF5):
        return _kind_of_hdf5(path)
    if path.suffix.lower() in (".bam", ".cram"):
        return path.suffix[1:].upper()  # Empty or damaged; the reader says which.
    lines = first_lines(start)
    if _is_bed(path, lines):
        return _kind_of_bed(path, bed_rows(lines))
    return "totals" if totals_in(lines) else None


def no_read_counts(source: str) -> InputError:
    return InputError(
        f"{source} is {MATRIX}, which has no read counts: it does not say how often each molecule "
        "was read. Give molecule_info.h5, the tagged BAM or fragments.tsv.gz from the same run."
    )


def opening(path: Path) -> bytes:
    """Return the start of the file's content, through gzip if need be."""
    try:
        with path.open("rb") as file:
            start = file.read(OPENING_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not start.startswith(GZIP):
        return start
    # bgzip may give the comments a block of their own.
    content = b""
    try:
        while start.startswith(GZIP) and len(content) < OPENING_BYTES:
            member = zlib.decompressobj(wbits=31)
            content += member.decompress(start, OPENING_BYTES)
            start = member.unused_data
    except zlib.error:
        pass  # The reader reports the damage.
    return content


@contextmanager
def unzipped(path: Path, source: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield a file's content, through gzip if need be, and the file itself."""
    with path.open("rb") as file:
        try:
            with gzip.open(file) if file.peek(2).startswith(GZIP) else file as content:
                yield content, file  # type: ignore[misc]
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{source} is cut short or damaged: {error}.") from None


def first_lines(start: bytes) -> list[str]:
    """Split an opening into lines, without a last one that may be cut short."""
    *whole, last = start.decode("utf-8-sig", errors="replace").split("\n")
    return [*whole, last] if len(start) < OPENING_BYTES // 2 else whole


def bed_lines(lines: list[str]) -> list[str]:
    return [line.rstrip() for line in lines if line.strip() and not line.startswith(BED_PREAMBLE)]


def bed_rows(lines: list[str]) -> list[list[str]]:
    return [line.split("\t" if has_tabs(line) else None) for line in bed_lines(lines)]


def has_tabs(line: str) -> bool:
    """BED's fields are parted by tabs, and may then hold spaces, or else by runs of either."""
    return re.match(r"\S+\t\S+\t\S+(\t|$)", line) is not None


def totals_in(lines: list[str]) -> list[Totals]:
    """Read a table of all and distinct reads. A histogram's first class has more molecules."""
    headings = [cell.strip(' "\r') for cell in re.split("[,;\t]", lines[0])] if lines else []
    places = [
        at for words in (READS, MOLECULES) for at, h in enumerate(headings) if words.fullmatch(h)
    ]
    if len(places) != 2 or len(headings) > 3 or not MOLECULES.fullmatch(headings[places[1]]):
        return []
    found = []
    for line in filter(str.strip, lines[1:]):
        cells = dict(enumerate(cell.strip(' "\r') for cell in re.split("[,;\t]", line)))
        reads, molecules = (cells.pop(place, "") for place in places)
        if not re.fullmatch("[0-9]{1,18} [0-9]{1,18}", f"{reads} {molecules}"):
            return []
        found.append(Totals("".join(cells.values()), int(reads), int(molecules)))
    sums = all(each.reads >= each.molecules and each.reads != 1 for each in found)
    return found if sums else []


def _kind_of_hdf5(path: Path) -> str | None:
    """Without h5py, or if the file is damaged, the reader of BIOM says so."""
    if not find_spec("h5py"):
        return None
    try:
        with hdf5_at(path, str(path)) as file:
            if "barcode_idx" in file or "gem_group" in file:
                return MOLECULE_INFO
            # Cell Ranger 3 and Loom, AnnData, and Cell Ranger 2 with a group for each genome.
            old = any(f"{name}/gene_names" in file for name in file)
            return MATRIX if "matrix" in file or "obs" in file or old else None
    except OSError:
        return None


def _is_bed(path: Path, lines: list[str]) -> bool:
    """A table of counts can also hold a label and two numbers, so one more sign is needed."""
    rows = bed_rows(lines)
    if not rows or not all(map(_is_interval, rows)):
        return False
    named = {".bed", ".bedpe"} & set(map(str.lower, path.suffixes)) or lines[0].startswith("track")
    stranded = all(row[5:6] in (["+"], ["-"], ["."]) for row in rows)
    barcoded = all(re.search("[ACGTN]{8}", "".join(row[3:4])) for row in rows)
    steps = [int(b[1]) - int(a[1]) for a, b in pairwise(rows) if a[0] == b[0]]
    along_contigs = 2 * len(steps) >= len(rows) and min(steps) >= 0
    genomic = all(int(end) - int(start) >= 10 for _, start, end, *_ in rows[:20])
    return bool(named) or stranded or barcoded or _is_bedpe(rows) or (along_contigs and genomic)


def _is_interval(row: list[str]) -> bool:
    """BEDPE writes an unmapped read as `. -1 -1`."""
    numbers = [int(cell) for cell in row[1:3] if re.fullmatch("[0-9]{1,18}", cell)]
    return (len(numbers) == 2 and numbers[0] <= numbers[1]) or row[:3] == [".", "-1", "-1"]


def _is_bedpe(rows: list[list[str]]) -> bool:
    return all(row[9:] and _is_interval(row[3:]) and {*row[8:10]} <= {*"+-."} for row in rows)


def _kind_of_bed(path: Path, rows: list[list[str]]) -> str:
    if _is_bedpe(rows):
        return "BEDPE"
    if _are_fragments(path, rows):
        return "fragments"
    return "peaks or coverage" if _are_regions(rows) else "BED"


def _are_regions(rows: list[list[str]]) -> bool:
    """Regions do not overlap, and they carry a measure, tile the genome or are very long."""
    if all(len(row) in (9, 10) and re.search(r"\d\.\d", "".join(row[6:9])) for row in rows):
        return True  # narrowPeak and broadPeak list a region once for each summit.
    gaps = [int(b[1]) - int(a[2]) for a, b in pairwise(rows) if a[0] == b[0]]
    unstranded = not any(row[5:6] in (["+"], ["-"]) for row in rows)
    measured = all(re.fullmatch(r"-?\d+(\.\d+)?(e.\d+)?", " ".join(row[3:])) for row in rows)
    tiled = 2 * gaps.count(0) > len(rows)
    long = len(gaps) >= 100 and any(int(row[2]) - int(row[1]) > LONGEST_FRAGMENT for row in rows)
    return unstranded and min(gaps, default=0) >= 0 and (measured or tiled or long)


def _are_fragments(path: Path, rows: list[list[str]]) -> bool:
    """A line of fragments.tsv is a molecule, with its cell's barcode and its number of reads.

    In BED those two fields are a read's name, which is its own, and its mapping quality.
    """
    if not all(len(row) in (5, 6) and re.fullmatch("[1-9][0-9]{0,17}", row[4]) for row in rows):
        return False
    cells = Counter(row[3] for row in rows)
    if all(len(row) == 5 and re.fullmatch(r"[ACGTN]{8,}(-\d+)?", row[3]) for row in rows):
        return True
    shared = len(cells) > 1 and len(cells) < len(rows) == len({tuple(row[:4]) for row in rows})
    barcodes = shared or all(re.search("[ACGTN]{8}", cell) for cell in cells)
    [(commonest, _)] = Counter(int(row[4]) for row in rows).most_common(1)
    return (barcodes or "fragments" in path.name.lower()) and commonest < LEAST_QUALITY
