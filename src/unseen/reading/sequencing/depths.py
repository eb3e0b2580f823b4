"""How many bases of the genome lie under k reads, for `preseq gc_extrap`."""

from collections import Counter
from pathlib import Path

import numpy as np

from unseen.reading import sequencing
from unseen.reading.options import Options
from unseen.reading.sequencing import formats
from unseen.reading.sequencing.formats import CONTIG_BIT
from unseen.reading.sequencing.tally import END_OF_GENOME
from unseen.reading.sequencing.texts import Texts
from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.notes import Note, number_of
from unseen.values.sequencing import Covered
from unseen.values.spectrum import Spectrum


class Pileup:
    """Stretches along the genome. Only the edges that lie ahead are held."""

    def __init__(self) -> None:
        self.classes: Counter[int] = Counter()
        self.sequenced = self.templates = 0
        self._squares = 0.0
        # Each edge is a place, doubled to leave a bit that is set for a start.
        self._edges: Integers = np.zeros(0, np.int64)
        self._depth = self._place = 0

    def add(self, starts: Integers, ends: Integers, settled: int) -> None:
        """Take in stretches, and note that no further one starts before `settled`."""
        edges = np.sort(np.concatenate([self._edges, 2 * starts + 1, 2 * ends]))
        passed, self._edges = np.split(edges, [np.searchsorted(edges >> 1, settled)])
        if not passed.size:
            return
        depths = np.cumsum(np.append(self._depth, 2 * (passed & 1) - 1))
        lengths = np.diff(passed >> 1, prepend=self._place)
        self._depth, self._place = int(depths[-1]), int(passed[-1] >> 1)
        bases = np.bincount(np.maximum(depths[:-1], 0), lengths)
        self.classes.update({k: int(bases[k]) for k in np.flatnonzero(bases).tolist() if k})

    def weigh(self, lengths: Integers, mates: Integers | int = 1) -> None:
        """Take note of the bases of each read, and of how many reads its template has."""
        self.sequenced += int(lengths.sum())
        self._squares += float((lengths * mates) @ lengths.astype(float))
        self.templates += len(lengths)

    def covered(self, source: str, shape: str, genome: int | None) -> tuple[Covered, Note]:
        self.add(self._edges[:0], self._edges[:0], END_OF_GENOME)
        if not self.classes:
            raise InputError(formats.no_reads(source, "none covers a base"))
        bases = Spectrum(self.classes)
        genome = genome if genome and genome >= bases.kinds else None
        found = Covered(bases, self.sequenced, self._squares / self.sequenced, genome)
        counts = f"{number_of(self.templates, 'read')} with {self.sequenced:,} bases"
        text = f"Read {source} as {shape}: {counts}, which cover {bases.kinds:,}."
        return found, Note("read", text, source=source)


def read_depths(path: Path, source: str, options: Options) -> tuple[Covered, Note]:
    """Read alignments that are sorted by position, or BED or preseq's mr in any order."""
    form = formats.format_of(path)
    if form in formats.ALIGNMENTS:
        sequencing.checked_format(path, source, options)
        return _of_alignments(path, source, form, options)
    return _of_lines(path, source, form, options)


def _of_alignments(path: Path, source: str, form: str, options: Options) -> tuple[Covered, Note]:
    from unseen.reading.sequencing import bam

    pileup, reached = Pileup(), 0
    with bam.opened(path, source, form, options.progress) as (header, batches):
        for batch in batches:
            records = batch.where(~batch.flagged(bam.UNMAPPED | bam.SECONDARY))
            if not records.starts.size:
                continue
            records.check_sorted(reached, source)
            reached = int(records.place[-1])
            owners, starts, ends = records.blocks()
            mated = records.flagged(bam.PAIRED) & ~records.flagged(bam.MATE_UNMAPPED)
            lengths = np.bincount(owners, ends - starts, len(mated)).astype(np.int64)
            pileup.weigh(lengths, 1 + mated)
            # Where mates overlap they are one draw, so the earlier stops where the later starts.
            earlier = records.place - records.flagged(bam.FIRST) < records.mate_place
            cut = mated & earlier & ~records.flagged(bam.SUPPLEMENTARY)
            ends = np.minimum(ends, np.where(cut, records.mate_place, END_OF_GENOME)[owners])
            pileup.add(starts[ends > starts], ends[ends > starts], reached)
    return pileup.covered(source, form, header.bases)


def _of_lines(path: Path, source: str, form: str | None, options: Options) -> tuple[Covered, Note]:
    from unseen.reading.sequencing.bed import Lines, batches

    file = Lines(path, source)
    mapped = next(
        (name for name, at in (("mr", 6), ("short mr", 5)) if _has_bases(file.rows, at)), None
    )
    if not mapped and form not in ("BED", "fragments"):
        raise InputError(f"{source} is not BAM, CRAM, SAM, BED or mr, so it covers no bases.")
    place = f"(dense_rank() OVER (ORDER BY contig) << {CONTIG_BIT}) + start AS place"
    copies = "reads" if form == "fragments" else "1"
    others = (
        "coalesce(bases, '') AS bases" if mapped else f"stop - start AS length, {copies} AS copies"
    )
    lines = f"SELECT {place}, {others} FROM {file.query(mapped or str(form))} ORDER BY place"
    pileup = Pileup()
    with file.asked(f"CREATE TEMP TABLE sorted AS {lines}", options) as (connection, _):
        for batch in batches(connection, "sorted"):
            places = batch["place"].astype(np.int64)
            if mapped:
                owners, starts, ends = _called(Texts.of(batch["bases"]), places)
            else:
                starts, lengths = (np.repeat(c, batch["copies"]) for c in (places, batch["length"]))
                owners, ends = np.arange(len(starts)), starts + np.maximum(lengths, 0)
            pileup.weigh(np.bincount(owners, ends - starts).astype(np.int64))
            pileup.add(starts, ends, int(places[-1]))
    return pileup.covered(source, "preseq's mapped reads" if mapped else "BED", None)


def _has_bases(rows: list[list[str]], place: int) -> bool:
    def fits(row: list[str]) -> bool:
        return len(row) > place and row[place - 1] in ("+", "-") and row[place].isalpha()

    return bool(rows) and all(map(fits, rows))


def _called(bases: Texts, places: Integers) -> tuple[Integers, Integers, Integers]:
    """Return the read, start and end of each run of bases without an N, which covers nothing."""
    called = (bases.data != ord("N")) & (bases.data > 0)
    opens, closes = called & ~np.append(False, called[:-1]), called & ~np.append(called[1:], False)
    opens[bases.starts] = called[bases.starts]
    lasts = (bases.starts + bases.lengths - 1)[bases.lengths > 0]
    closes[lasts] = called[lasts]
    starts, ends = np.flatnonzero(opens), np.flatnonzero(closes) + 1
    owners = np.searchsorted(bases.starts, starts, side="right") - 1
    shift = (places - bases.starts)[owners]
    return owners, starts + shift, ends + shift
