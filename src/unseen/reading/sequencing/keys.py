"""The keys: which records count, and which of them are copies of one molecule."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from unseen.reading.sequencing import bam
from unseen.reading.sequencing.bam import Mask, Records
from unseen.reading.sequencing.identity import Identity
from unseen.values.arguments import Integers

# Templates are copies if they agree in library, tags, `left` and `right`. The last two are
# places in the genome, doubled to leave a bit for the strand. A read that waits for its mate
# is a template too: `name` finds the mate, which is `due` at that place.
TEMPLATE = np.dtype(
    [
        ("library", "i8"),
        ("tags", "u8"),
        ("left", "i8"),
        ("right", "i8"),
        ("own", "i8"),
        ("name", "u8"),
        ("due", "i8"),
    ]
)
Templates = NDArray[np.void]

NOT_PRIMARY = {
    "unmapped": bam.UNMAPPED,
    "secondary": bam.SECONDARY,
    "supplementary": bam.SUPPLEMENTARY,
    "failing quality checks": bam.FAILED,
}
NO_MATE = -(2**62)


class Key(Protocol):
    left_out: dict[str, int]
    """The flags of records that never count, by name."""

    def counted(self, records: Records) -> Mask:
        """Choose among the remaining records."""

    def place(self, records: Records, templates: Templates) -> Mask:
        """Fill in the ends as far as each record knows them, and mark those that need a mate."""

    def join(self, templates: Templates, mates: Templates) -> None:
        """Correct the ends, now that the mates are known."""


class Molecule:
    """Strand and unclipped 5' end of both reads, in either order, as Picard compares pairs."""

    left_out = NOT_PRIMARY

    def counted(self, records: Records) -> Mask:
        return np.ones(len(records.starts), bool)

    def place(self, records: Records, templates: Templates) -> Mask:
        span, left_clip, right_clip = records.extent
        reverse = records.flagged(bam.REVERSE)
        own = 2 * (records.place + np.where(reverse, span + right_clip, -left_clip)) + reverse
        # If the mate has been filtered out of the file, this record's word for its end stands.
        mate_reverse = records.flagged(bam.MATE_REVERSE)
        far_end = np.maximum(records.place + records.head["insert"], records.mate_place)
        stated = 2 * np.where(mate_reverse, far_end, records.mate_place) + mate_reverse
        mated = _has_mapped_mate(records)
        templates["own"] = own
        _set_ends(templates, own, np.where(mated, stated, NO_MATE))
        return mated

    def join(self, templates: Templates, mates: Templates) -> None:
        _set_ends(templates, templates["own"], mates["own"])


class Cell(Molecule):
    """Only the tags count, and one read stands for each template."""

    def counted(self, records: Records) -> Mask:
        return ~_has_mapped_mate(records) | records.flagged(bam.FIRST)

    def place(self, records: Records, templates: Templates) -> Mask:
        return np.zeros(len(templates), bool)


class PreseqSingle(Molecule):
    """preseq -bam: the leftmost aligned base. Of a proper pair, only the first read counts."""

    left_out = {"unmapped": bam.UNMAPPED, "secondary": bam.SECONDARY}  # noqa: RUF012

    def counted(self, records: Records) -> Mask:
        return ~_is_proper(records) | records.flagged(bam.FIRST)

    def place(self, records: Records, templates: Templates) -> Mask:
        templates["right"] = 2 * records.place
        return np.zeros(len(templates), bool)


class PreseqPaired(Molecule):
    """preseq -bam -pe: the aligned span of a proper pair up to `longest`, or else of each read."""

    left_out = PreseqSingle.left_out

    def __init__(self, longest: float) -> None:
        self.longest = longest

    def place(self, records: Records, templates: Templates) -> Mask:
        templates["left"] = 2 * records.place
        templates["right"] = 2 * (records.place + records.extent.span)
        apart = np.maximum(abs(records.mate_place - records.place), abs(records.head["insert"]))
        together: Mask = records.head["contig"] == records.head["mate_contig"]
        short: Mask = apart <= self.longest
        return _is_proper(records) & together & short

    def join(self, templates: Templates, mates: Templates) -> None:
        templates["left"] = np.minimum(templates["left"], mates["left"])
        templates["right"] = np.maximum(templates["right"], mates["right"])


def key_for(identity: Identity) -> Key:
    if identity.cell:
        return Cell()
    keys: dict[str, Key] = {
        "molecule": Molecule(),
        "preseq": PreseqSingle(),
        "preseq-pe": PreseqPaired(identity.seg_len),
    }
    return keys[identity.key]


def _set_ends(templates: Templates, one: Integers, other: Integers) -> None:
    templates["left"], templates["right"] = np.minimum(one, other), np.maximum(one, other)


def _has_mapped_mate(records: Records) -> Mask:
    return records.flagged(bam.PAIRED) & ~records.flagged(bam.MATE_UNMAPPED)


def _is_proper(records: Records) -> Mask:
    return records.flagged(bam.PAIRED) & records.flagged(bam.PROPER)
