"""Any alignment file as columns of BAM records, tens of thousands at a time.

BAM is a series of gzip blocks that hold a header and records (SAM specification, section 4).
Another core opens the blocks and finds their records. htslib turns SAM and CRAM into such blocks.
docs/speed.md times this beside a loop over pysam's records.
"""

import io
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import deflate
import numpy as np
from numpy.typing import NDArray

from unseen.reading.sequencing.formats import CONTIG_BIT
from unseen.reading.sequencing.texts import LONGEST_TEXT, Mask, Octets, Texts, gather
from unseen.values.arguments import Integers
from unseen.values.errors import InputError

PAIRED, PROPER, UNMAPPED, MATE_UNMAPPED, REVERSE, MATE_REVERSE, FIRST = (1 << n for n in range(7))
LAST, SECONDARY, FAILED, DUPLICATE, SUPPLEMENTARY = (1 << n for n in range(7, 12))

# fmt: off
HEAD = np.dtype([
    ("size", "<i4"), ("contig", "<i4"), ("position", "<i4"), ("name_length", "u1"),
    ("quality", "u1"), ("bin", "<u2"), ("operations", "<u2"), ("flag", "<u2"), ("bases", "<i4"),
    ("mate_contig", "<i4"), ("mate_position", "<i4"), ("insert", "<i4"),
])
# fmt: on

ON_REFERENCE = np.array([operation in "MDN=X" for operation in "MIDNSHP=X".ljust(16)])
ALIGNED = np.array([operation in "M=X" for operation in "MIDNSHP=X".ljust(16)])
CLIPS = np.array([operation in "SH" for operation in "MIDNSHP=X".ljust(16)])
VALUE_BYTES = np.zeros(256, np.int64)
VALUE_BYTES[list(b"AcCsSiIf")] = 1, 1, 1, 2, 2, 4, 4, 4

CHUNK_BYTES = 1 << 22
BLOCK_HEAD = 18
BLOCK_MAGIC = b"\x1f\x8b\x08\x04"
LARGEST_BLOCK = 1 << 16
LONGEST_RECORD = 1 << 28
# The last bytes of a whole file hold an empty block, or a container that starts at "EOF".
END_MARKS = {"BAM": b"BC\x02\x00\x1b\x00\x03\x00", "CRAM": b"\xe0EOF"}

# htslib looks a CRAM's reference up for the bases and, in slices of several contigs, for TLEN.
# 0x18FF asks for neither. pysam holds the interpreter while it converts, so it gets a process.
CONVERTER = """
import sys, pysam
try:
    pysam.view("-u", "--no-PG", "--input-fmt-option", "required_fields=0x18FF",
               "--input-fmt-option", "decode_md=0", "-o", "/dev/stdout", "-", catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(error.value.partition("stderr=")[2])
"""

# Blocks in order. They are not joined here, as the parser has more to join to them.
Chunk = list[bytearray]


class Damaged(Exception):
    """The bytes are not what the format promises."""


class Header(NamedTuple):
    text: str
    bases: int
    """The length of all contigs."""


class Extent(NamedTuple):
    """The bases of the reference that each read covers, and those clipped on either side."""

    span: Integers
    left_clip: Integers
    right_clip: Integers


@dataclass(frozen=True)
class Records:
    """The records that begin at `starts` in `data`, with their fixed fields in `head`."""

    data: Octets
    starts: Integers
    head: NDArray[np.void]

    def where(self, chosen: Mask) -> "Records":
        if chosen.all():
            return self
        return Records(self.data, self.starts[chosen], self.head.compress(chosen))

    def flagged(self, flags: int) -> Mask:
        """Mark the records that have any of the flags."""
        return (self._flags & flags).astype(bool)

    def check_sorted(self, reached: int, source: str) -> None:
        backwards = np.flatnonzero(np.diff(self.place, prepend=reached) < 0)
        if backwards.size:
            raise InputError(
                f"{source} is not sorted by position: the read "
                f"{self.names.decoded()[backwards[0]]!r} comes too late. "
                "Sort it with: samtools sort -o sorted.bam FILE"
            )

    @cached_property
    def _flags(self) -> NDArray[np.uint16]:
        return self.head["flag"].copy()

    @cached_property
    def place(self) -> Integers:
        return _place(self.head["contig"], self.head["position"])

    @cached_property
    def mate_place(self) -> Integers:
        return _place(self.head["mate_contig"], self.head["mate_position"])

    @cached_property
    def names(self) -> Texts:
        lengths = self.head["name_length"].astype(np.int64) - 1
        return Texts(self.data, self.starts + HEAD.itemsize, np.maximum(lengths, 0))

    @cached_property
    def extent(self) -> Extent:
        """Most CIGARs are one match. All the others are read as one list of operations."""
        first = gather(self.data, self._cigar_starts, "<u4")
        span, (left_clip, right_clip) = (
            (first >> 4).astype(np.int64),
            np.zeros((2, len(first)), int),
        )
        others = np.flatnonzero((self.head["operations"] != 1) | (first & 15 != 0))
        counts = self.head["operations"][others].astype(np.int64)
        ends = np.cumsum(counts)
        firsts = ends - counts
        # Two spare operations, so that a read with few has neighbours to look at.
        operations = np.append(self._operations(others), [0, 0])
        lengths, kinds = operations >> 4, operations & 15
        covered = np.append(0, np.cumsum(lengths * ON_REFERENCE[kinds]))
        span[others] = covered[ends] - covered[firsts]
        clips = lengths * CLIPS[kinds]
        # A soft clip may lie inside a hard one, but only with an alignment further in.
        for side, outer, inner in (
            (left_clip, firsts, firsts + 1),
            (right_clip, ends - 1, ends - 2),
        ):
            inside = clips[inner] * (counts > 2) * (clips[outer] > 0)
            side[others] = clips[outer] * (counts > 1) + inside
        return Extent(span, left_clip, right_clip)

    def blocks(self) -> tuple[Integers, Integers, Integers]:
        """List the stretches of the reference that are aligned: their record, start and end."""
        every, counts = np.arange(len(self.starts)), self.head["operations"].astype(np.int64)
        operations, owners = self._operations(every).astype(np.int64), np.repeat(every, counts)
        lengths = (operations >> 4) * ON_REFERENCE[operations & 15]
        passed = np.append(0, np.cumsum(lengths))
        starts = (self.place - passed[np.cumsum(counts) - counts])[owners] + passed[:-1]
        aligned = ALIGNED[operations & 15]
        return owners[aligned], starts[aligned], (starts + lengths)[aligned]

    def _operations(self, chosen: Integers) -> NDArray[np.uint32]:
        """Join the CIGARs of some records."""
        counts = self.head["operations"][chosen].astype(np.int64)
        places = np.repeat(self._cigar_starts[chosen] - 4 * (np.cumsum(counts) - counts), counts)
        return gather(self.data, places + 4 * np.arange(len(places)), "<u4")

    def tag(self, name: str) -> Texts:
        """Return each record's value: a text without its closing zero, or a number's bytes."""
        code = int.from_bytes(name.encode(), "little")
        starts, lengths = np.zeros((2, len(self.starts)), np.int64)
        for owners, codes, values, sizes in self._tags:
            found = np.flatnonzero(codes == code)
            starts[owners[found]] = values[found]
            lengths[owners[found]] = sizes[found] - (self.data[values[found] - 1] == ord("Z"))
        return Texts(self.data, starts, lengths)

    def tag_types(self) -> set[str]:
        """List the tags that any record has, as "RX:Z" or "NM:C"."""
        heads = (gather(self.data, values - 3, "<u4") & 0xFFFFFF for _, _, values, _ in self._tags)
        found = {head.to_bytes(3, "little") for step in heads for head in set(step.tolist())}
        return {f"{head[:2].decode('latin-1')}:{head[2]:c}" for head in found}

    @cached_property
    def _cigar_starts(self) -> Integers:
        starts: Integers = self.starts + HEAD.itemsize + self.head["name_length"]
        return starts

    @cached_property
    def tag_starts(self) -> Integers:
        bases, operations = (self.head[name].astype(np.int64) for name in ("bases", "operations"))
        starts: Integers = self._cigar_starts + 4 * operations + (bases + 1) // 2 + bases
        return starts

    @cached_property
    def _tags(self) -> list[tuple[Integers, Integers, Integers, Integers]]:
        """Step through the first tag of every record, then the second, and so on."""
        owners, places = np.arange(len(self.starts)), self.tag_starts
        ends, steps = self.starts + 4 + self.head["size"], []
        while (going := np.flatnonzero(places + 3 < ends)).size:
            owners, places, ends = owners[going], places[going], ends[going]
            types, values = self.data[places + 2], places + 3
            sizes = VALUE_BYTES[types]
            text = np.flatnonzero((types == ord("Z")) | (types == ord("H")))
            sizes[text] = _past_zero(self.data, values[text]) - values[text]
            lists = np.flatnonzero(types == ord("B"))
            items = gather(self.data, values[lists] + 1, "<u4")
            sizes[lists] = 5 + items * VALUE_BYTES[self.data[values[lists]]]
            if not sizes.all():
                raise Damaged("a tag has an unknown type")
            steps.append((owners, gather(self.data, places, "<u2"), values, sizes))
            places = values + sizes
        return steps


def _place(contigs: Integers, positions: Integers) -> Integers:
    return (contigs.astype(np.int64) << CONTIG_BIT) + positions


def _past_zero(data: Octets, places: Integers, window: int = 32) -> Integers:
    """Return the place after the first zero byte from each of `places`."""
    ends, seeking = places.copy(), np.arange(len(places))
    while seeking.size:
        zero = gather(data, ends[seeking], f"V{window}").view(np.uint8).reshape(-1, window) == 0
        first = zero.argmax(axis=1)
        found = (first > 0) | zero[:, 0]
        ends[seeking] += np.where(found, first + 1, window)
        seeking, window = seeking[~found], LONGEST_TEXT
    return ends


@contextmanager
def opened(
    path: Path, source: str, form: str, progress: Callable[[float], object]
) -> Iterator[tuple[Header, Iterator[Records]]]:
    """Yield the header, and the records in batches of a few megabytes."""
    size = path.stat().st_size
    if not size:
        raise InputError(f"{source} is empty. The step that wrote it probably failed.")
    with path.open("rb", buffering=0) as file, ThreadPoolExecutor(1) as reader:

        def one_ahead(batches: Iterator[Records]) -> Iterator[Records]:
            coming = reader.submit(next, batches, None)
            while records := coming.result():
                coming = reader.submit(next, batches, None)
                progress(file.tell() / size)  # The converter shares this position.
                yield records

        try:
            if END_MARKS.get(form, b"") not in os.pread(file.fileno(), 38, max(size - 38, 0)):
                raise Damaged("its end-of-file marker is missing")
            # htslib goes by the content, and some of its formats point to other files.
            if form == "CRAM" and os.pread(file.fileno(), 4, 0) != b"CRAM":
                raise Damaged("it does not start as CRAM")
            with io.BufferedReader(file, 1 << 20) if form == "BAM" else _converted(file) as blocks:
                header, batches = _parse(iter(lambda: _inflate_chunk(blocks), []))
                yield header, one_ahead(batches)
        except (Damaged, deflate.DeflateError) as error:
            raise InputError(
                f"{source} is truncated or damaged: {error}. Copy or write the file again."
            ) from None


@contextmanager
def _converted(file: IO[bytes]) -> Iterator[IO[bytes]]:
    command = [sys.executable, "-P", "-c", CONVERTER]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=log) as child:
                assert child.stdout
                yield child.stdout
        except Damaged:
            if not child.returncode:
                raise
        if child.returncode:
            log.seek(0)
            raise Damaged(f"htslib reports {' '.join(log.read(500).split())!r}")


def _inflate_chunk(blocks: IO[bytes]) -> Chunk:
    parts, size = [], 0
    while size < CHUNK_BYTES and (head := blocks.read(BLOCK_HEAD)):
        length = int.from_bytes(head[-2:], "little") + 1
        block = head + blocks.read(max(length - BLOCK_HEAD, 0))
        inflated = int.from_bytes(block[-4:], "little")
        if not head.startswith(BLOCK_MAGIC) or len(block) != length or inflated > LARGEST_BLOCK:
            raise Damaged("a compressed block is broken")
        if inflated:
            parts.append(deflate.gzip_decompress(block))
            size += inflated
    return parts


def _parse(chunks: Iterator[Chunk]) -> tuple[Header, Iterator[Records]]:
    waiting = bytearray()

    def take(size: int) -> bytearray:
        while len(waiting) < size:
            if not (chunk := next(chunks, None)):
                raise Damaged("it ends within its header")
            waiting.extend(b"".join(chunk))
        taken = waiting[:size]
        del waiting[:size]
        return taken

    def number() -> int:
        return int.from_bytes(take(4), "little")

    if take(4) != b"BAM\x01":
        raise Damaged("it does not start as BAM")
    text = take(number()).decode(errors="replace").rstrip("\0")
    # A contig's length follows its name.
    bases = sum(int.from_bytes(take(number() + 4)[-4:], "little") for _ in range(number()))
    return Header(text, bases), _batches(chain([[waiting]], chunks))


def _batches(chunks: Iterator[Chunk]) -> Iterator[Records]:
    # Once glibc has freed one large buffer, it keeps smaller ones for reuse, which saves a tenth.
    np.empty(30 << 20, np.uint8)
    rest = b""
    for chunk in chunks:
        data = b"".join([rest, *chunk, bytes(LONGEST_TEXT)])
        filled = len(data) - LONGEST_TEXT
        by_block = None if rest else _starts_by_block(data, np.cumsum([0, *map(len, chunk)]))
        starts, end = by_block or _starts_one_by_one(data, filled)
        rest = data[end:filled]
        if starts.size:
            octets = np.frombuffer(data, np.uint8)
            records = Records(octets, starts, gather(octets, starts, HEAD))
            overrun = records.tag_starts > np.append(starts[1:], end)
            if overrun.any() or records.head["bases"].min() < 0:
                raise Damaged("a record is shorter than its fields")
            yield records
        if int.from_bytes(rest[:4], "little") > LONGEST_RECORD:
            raise Damaged("a record claims to be longer than 256 MB")
    if rest:
        raise Damaged("it ends within a record")


def _starts_by_block(data: bytes, edges: Integers) -> tuple[Integers, int] | None:
    """Hop through all blocks at once, if each starts with a record, as those of htslib do."""
    lengths: NDArray[np.uint32] = np.ndarray(len(data) - 3, "<u4", data, strides=(1,))
    hops, ends = [edges[:-1]], edges[1:]
    while (hops[-1] < ends).any():
        for _ in range(16):
            hops.append(np.minimum(hops[-1] + lengths[hops[-1]] + 4, ends))
    places = np.transpose(hops)
    inside = places < ends[:, None]
    lasts = places[np.arange(len(ends)), inside.sum(axis=1) - 1]
    chained = ((lasts + lengths[lasts] + 4 == ends) | ~inside[:, 0]).all()
    return (places[inside], int(edges[-1])) if chained else None


def _starts_one_by_one(data: bytes, filled: int) -> tuple[Integers, int]:
    """Hop from each record's length to the next. Picard lets records straddle blocks."""
    length_at, starts, place = struct.Struct("<I").unpack_from, [], 0
    while place <= filled:
        starts.append(place)
        place += length_at(data, place)[0] + 4
    return np.array(starts[:-1], np.int64), starts[-1]
