"""From records to templates: the ends that make a key, and the mates that complete them."""

import sqlite3
from contextlib import ExitStack, closing

import numpy as np
from numpy.typing import NDArray

from unseen.reading.sequencing import bam
from unseen.reading.sequencing.bam import Records
from unseen.reading.sequencing.texts import Mask, Words
from unseen.values.arguments import Integers

# A read whose mate lies further ahead than this many bases waits on disk. Such reads pile up
# in proportion to the file, and in Hi-C they are a large part of it.
NEARBY = 1 << 20
# Where a cell's reads name no gene, a strand of this many bases stands in for one.
LOCUS = 1 << 20

# `own` and `other` are a template's ends: places in the genome, doubled to leave a bit for the
# strand. A read that waits for its mate is a template too: `name` finds the mate, which is `due`
# at that place.
TEMPLATE = np.dtype(
    [(name, "i8") for name in ("library", "own", "other", "due")]
    + [(name, "u8") for name in ("name", "cell", "umi", "spot")]
)
Templates = NDArray[np.void]
NO_END = -(2**62)


class Molecule:
    """The key of strand and unclipped 5' end of both reads, in either order, as in Picard."""

    def counted(self, records: Records) -> Mask:
        """Choose the records that stand for a template, or for half of one."""
        return np.ones(len(records.starts), bool)

    def place(self, records: Records, templates: Templates) -> Mask:
        """Fill in the ends as far as each record knows them, and mark those that need a mate."""
        span, left_clip, right_clip = records.extent
        reverse, mate_reverse = records.flagged(bam.REVERSE), records.flagged(bam.MATE_REVERSE)
        five_prime = records.place + np.where(reverse, span + right_clip, -left_clip)
        templates["own"] = 2 * five_prime + reverse
        # If the mate has been filtered out of the file, this record's word for its end stands.
        far_end = np.maximum(records.place + records.head["insert"], records.mate_place)
        stated = 2 * np.where(mate_reverse, far_end, records.mate_place) + mate_reverse
        mated = _has_mapped_mate(records)
        templates["other"] = np.where(mated, stated, NO_END)
        return mated

    def join(self, templates: Templates, mates: Templates) -> None:
        """Correct the ends, now that the mates are known."""
        templates["other"] = mates["own"]


class Transcript(Molecule):
    """In a cell, the gene takes the place of the ends, and one read stands for each template."""

    def __init__(self, has_genes: bool) -> None:
        self.has_genes = has_genes

    def counted(self, records: Records) -> Mask:
        return ~_has_mapped_mate(records) | records.flagged(bam.FIRST)

    def place(self, records: Records, templates: Templates) -> Mask:
        if not self.has_genes:
            templates["own"] = 2 * (records.place // LOCUS) + records.flagged(bam.REVERSE)
        return np.zeros(len(templates), bool)


class PreseqSingle(Molecule):
    """preseq -bam: the leftmost aligned base. Of a proper pair, only the first read counts."""

    def counted(self, records: Records) -> Mask:
        return ~_is_proper(records) | records.flagged(bam.FIRST)

    def place(self, records: Records, templates: Templates) -> Mask:
        templates["own"] = 2 * records.place
        return np.zeros(len(templates), bool)


class PreseqPaired(Molecule):
    """preseq -bam -pe: the aligned span of a proper pair up to `longest`, or else of each read."""

    def __init__(self, longest: float) -> None:
        self.longest = longest

    def place(self, records: Records, templates: Templates) -> Mask:
        templates["own"] = 2 * records.place
        templates["other"] = 2 * (records.place + records.extent.span)
        apart = np.maximum(abs(records.mate_place - records.place), abs(records.head["insert"]))
        together: Mask = records.head["contig"] == records.head["mate_contig"]
        short: Mask = apart <= self.longest
        return _is_proper(records) & together & short

    def join(self, templates: Templates, mates: Templates) -> None:
        templates["own"] = np.minimum(templates["own"], mates["own"])
        templates["other"] = np.maximum(templates["other"], mates["other"])


class Mates:
    """Brings the reads of a pair together by name."""

    def __init__(self, scratch: ExitStack) -> None:
        self.arrivals: list[Templates] = []
        self.waiting: Templates = np.zeros(0, TEMPLATE)
        self.pairs = self.orphans = 0
        # Without a name, SQLite keeps a temporary file and a small cache.
        self._shelf = scratch.enter_context(closing(sqlite3.connect("")))
        self._shelf.execute("CREATE TABLE shelf (due INTEGER, reads BLOB)")
        self._shelf.execute("CREATE INDEX soonest ON shelf (due)")

    def join(self, reached: int, settled: int) -> tuple[Templates, Templates, Templates]:
        """Return reads and their mates, and the reads whose mate was due before `settled`."""
        parts = [self._recalled(reached), self.waiting, *self.arrivals]
        # NumPy would copy them field by field.
        reads = np.concatenate([part.view(np.uint8) for part in parts]).view(TEMPLATE)
        self.arrivals.clear()
        firsts, seconds = _namesakes(reads["name"].copy())
        alone = np.ones(len(reads), bool)
        alone[firsts] = alone[seconds] = False
        single = reads.compress(alone)
        overdue, far = single["due"] < settled, single["due"] > reached + NEARBY
        self._shelve(single.compress(far))
        self.waiting = single.compress(~overdue & ~far)
        self.pairs += len(firsts)
        self.orphans += int(overdue.sum())
        return reads.take(firsts), reads.take(seconds), single.compress(overdue)

    def _shelve(self, reads: Templates) -> None:
        reads = reads.take(np.argsort(reads["due"]))
        stretches, firsts = np.unique(reads["due"] // NEARBY * NEARBY, return_index=True)
        data, cuts = reads.tobytes(), (np.append(firsts, len(reads)) * TEMPLATE.itemsize).tolist()
        rows = ((due, data[cuts[n] : cuts[n + 1]]) for n, due in enumerate(stretches.tolist()))
        self._shelf.executemany("INSERT INTO shelf VALUES (?, ?)", rows)

    def _recalled(self, reached: int) -> Templates:
        rows = self._shelf.execute("SELECT reads FROM shelf WHERE due <= ?", [reached])
        reads = np.frombuffer(b"".join(row[0] for row in rows), TEMPLATE)
        self._shelf.execute("DELETE FROM shelf WHERE due <= ?", [reached])
        return reads


def _namesakes(names: Words) -> tuple[Integers, Integers]:
    """Pair each read with the next of its name. Of three, the last is left over."""
    order = np.argsort(names)
    ranked = names[order]
    same = ranked[1:] == ranked[:-1]
    if (same[1:] & same[:-1]).any():
        order = np.argsort(names, kind="stable")
        places = np.arange(len(same))
        same &= (places - np.searchsorted(ranked, ranked[:-1])) % 2 == 0
    firsts = np.flatnonzero(same)
    return order[firsts], order[firsts + 1]


def ends_of(templates: Templates) -> tuple[Integers, Integers]:
    own, other = templates["own"], templates["other"]
    return np.minimum(own, other), np.maximum(own, other)


def is_flipped(records: Records) -> Mask:
    """Mark the pairs whose first read is the reverse one or, on one strand, the later."""
    reverse, mate_reverse = records.flagged(bam.REVERSE), records.flagged(bam.MATE_REVERSE)
    first = records.flagged(bam.FIRST)
    later = np.where(first, records.place > records.mate_place, records.mate_place > records.place)
    return _has_mapped_mate(records) & np.where(reverse != mate_reverse, reverse == first, later)


def _has_mapped_mate(records: Records) -> Mask:
    return records.flagged(bam.PAIRED) & ~records.flagged(bam.MATE_UNMAPPED)


def _is_proper(records: Records) -> Mask:
    return records.flagged(bam.PAIRED) & records.flagged(bam.PROPER)
