"""Cut the bytes of a BAM into its header and batches of whole records."""

import struct
from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from unseen.reading.sequencing.bam import HEAD, Records
from unseen.reading.sequencing.bgzf import Chunk, Damaged
from unseen.reading.sequencing.fingerprints import LONGEST_TEXT, gather
from unseen.values.arguments import Integers

LONGEST_RECORD = 1 << 28


def parse(chunks: Iterator[Chunk]) -> tuple[str, Iterator[Records]]:
    """Return the text of the header, and the records in batches."""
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
    for _ in range(number()):
        take(number() + 4)  # A contig's name and length.
    return text, _batches(chain([[waiting]], chunks))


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
    starts = places[places < ends[:, None]]
    chained = np.array_equal(starts + lengths[starts] + 4, np.append(starts[1:], edges[-1]))
    return (starts, int(edges[-1])) if chained else None


def _starts_one_by_one(data: bytes, filled: int) -> tuple[Integers, int]:
    """Hop from each record's length to the next. Picard lets records straddle blocks."""
    length_at, starts, place = struct.Struct("<I").unpack_from, [], 0
    while place <= filled:
        starts.append(place)
        place += length_at(data, place)[0] + 4
    return np.array(starts[:-1], np.int64), starts[-1]
