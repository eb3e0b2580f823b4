"""BAM records as columns, tens of thousands at a time (SAM specification, section 4.2)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.reading.sequencing.bgzf import Damaged
from unseen.reading.sequencing.fingerprints import LONGEST_TEXT, Fingerprints, Octets, gather, texts
from unseen.values.arguments import Integers

PAIRED, PROPER, UNMAPPED, MATE_UNMAPPED, REVERSE, MATE_REVERSE, FIRST = (1 << n for n in range(7))
SECONDARY, FAILED, DUPLICATE, SUPPLEMENTARY = (1 << n for n in range(8, 12))

# fmt: off
HEAD = np.dtype([
    ("size", "<i4"), ("contig", "<i4"), ("position", "<i4"), ("name_length", "u1"),
    ("quality", "u1"), ("bin", "<u2"), ("operations", "<u2"), ("flag", "<u2"), ("bases", "<i4"),
    ("mate_contig", "<i4"), ("mate_position", "<i4"), ("insert", "<i4"),
])
# fmt: on
# One number places a base in the genome: its contig above this bit, and its position below.
CONTIG_BIT = 33

ON_REFERENCE = np.array([operation in "MDN=X" for operation in "MIDNSHP=X".ljust(16)])
CLIPS = np.array([operation in "SH" for operation in "MIDNSHP=X".ljust(16)])
VALUE_BYTES = np.zeros(256, np.int64)
VALUE_BYTES[list(b"AcCsSiIf")] = 1, 1, 1, 2, 2, 4, 4, 4

Mask = NDArray[np.bool_]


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

    @cached_property
    def _flags(self) -> NDArray[np.uint16]:
        return self.head["flag"].copy()

    @cached_property
    def place(self) -> Integers:
        return _place(self.head["contig"], self.head["position"])

    @cached_property
    def mate_place(self) -> Integers:
        return _place(self.head["mate_contig"], self.head["mate_position"])

    def names(self) -> Fingerprints:
        return texts(self.data, self.starts + HEAD.itemsize, self.head["name_length"].astype(int))

    @cached_property
    def extent(self) -> Extent:
        """Read all the CIGARs as one list of operations."""
        counts = self.head["operations"].astype(np.int64)
        ends = np.cumsum(counts)
        firsts = ends - counts
        places = np.repeat(self._cigar_starts - 4 * firsts, counts) + 4 * np.arange(counts.sum())
        # Two spare operations, so that a read with few has neighbours to look at.
        operations = np.append(gather(self.data, places, "<u4"), [0, 0])
        lengths, kinds = operations >> 4, operations & 15
        covered = np.append(0, np.cumsum(lengths * ON_REFERENCE[kinds]))
        clips = lengths * CLIPS[kinds]
        # A soft clip may lie inside a hard one, but only with an alignment further in.
        return Extent(
            covered[ends] - covered[firsts],
            clips[firsts] * (counts > 1) + clips[firsts + 1] * (counts > 2) * (clips[firsts] > 0),
            clips[ends - 1] * (counts > 1) + clips[ends - 2] * (counts > 2) * (clips[ends - 1] > 0),
        )

    def tag(self, name: str) -> Fingerprints:
        """Return each record's type letter and value as a row of words, or zeros if it has none."""
        code = int.from_bytes(name.encode(), "little")
        starts, lengths = np.zeros((2, len(self.starts)), np.int64)
        for owners, codes, values, sizes in self._tags:
            found = np.flatnonzero(codes == code)
            starts[owners[found]], lengths[owners[found]] = values[found] - 1, sizes[found] + 1
        return texts(self.data, starts, lengths)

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
