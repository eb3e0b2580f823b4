"""Duplicate spectra from BAM, CRAM and SAM, in one pass: records, templates, then molecules."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from unseen.reading.options import Options
from unseen.reading.plan import Field, Plan
from unseen.reading.sequencing import bam
from unseen.reading.sequencing.bam import Records
from unseen.reading.sequencing.barcodes import OPENING_READS, TAGS, Barcodes, Opening, barcodes_of
from unseen.reading.sequencing.formats import KEYS, Libraries, no_reads
from unseen.reading.sequencing.tally import END_OF_GENOME, Tally, scratch_for
from unseen.reading.sequencing.templates import (
    TEMPLATE,
    Mates,
    Molecule,
    PreseqPaired,
    PreseqSingle,
    Templates,
    Transcript,
    ends_of,
    is_flipped,
)
from unseen.reading.sequencing.texts import Mask, Texts, combined
from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.notes import Note, listing, number_of
from unseen.values.spectrum import Spectrum

# Clipping moves a 5' end back from where the read is sorted, so molecules stay open this many
# bases behind the newest read, and twice the longest clip so far.
SLACK = 10_000
# After duplicates are removed, a key other than the remover's still finds up to about this share.
RESIDUAL_DUPLICATES = 0.1

# In Cell Ranger's tag xf, these bits mark a confident mapping and a UMI that lost to another gene.
CONFIDENT, OUTVOTED = 1, 2
NO_TEMPLATE = bam.SECONDARY | bam.SUPPLEMENTARY | bam.LAST
NOT_PRIMARY = {
    "unmapped": bam.UNMAPPED,
    "secondary": bam.SECONDARY,
    "supplementary": bam.SUPPLEMENTARY,
    "failing quality checks": bam.FAILED,
}


def read_alignments(
    path: Path, source: str, name: str, form: str, options: Options, seg_len: float
) -> Libraries:
    sweep = swept(path, source, form, options, seg_len)
    spectra, notes = sweep.spectra(name), sweep.notes(name)
    # Optical duplicates would have been the first to go.
    kept = sweep.any_marked or sweep.tally.optical.total() > sweep.tally.molecules / 100
    finder = None if kept else _duplicate_finder(sweep.header)
    for library, spectrum in spectra.items():
        if finder and spectrum and spectrum.kinds > (1 - RESIDUAL_DUPLICATES) * spectrum.draws:
            spectra[library] = Spectrum({1: spectrum.kinds})
            text = (
                f"{source} went through {finder}, yet no read is marked as a duplicate: duplicates "
                "have been removed, so each molecule counts once. Use the file from before."
            )
            notes.append(Note("duplicates-removed", text, program=finder))
    return Libraries(sweep.plan(form), spectra, sweep.remarks(), list(dict.fromkeys(notes)))


def swept(
    path: Path, source: str, form: str, options: Options, seg_len: float, tally: type[Tally] = Tally
) -> "Sweep":
    with (
        bam.opened(path, source, form, options.progress) as (header, batches),
        scratch_for(source) as scratch,
    ):
        sweep = Sweep(source, header.text, options, seg_len, Mates(scratch), tally(scratch))
        sweep.run(batches)
    return sweep


class Sweep:
    """One pass along the genome."""

    def __init__(
        self, source: str, header: str, options: Options, seg_len: float, mates: Mates, tally: Tally
    ) -> None:
        self.source, self.options, self.key_name = source, options, options.key or "molecule"
        keys = {"preseq": PreseqSingle(), "preseq-pe": PreseqPaired(seg_len)}
        self.key = keys.get(self.key_name, Molecule())
        # preseq pools all libraries, and leaves out only unmapped and secondary records.
        as_preseq = self.key_name in keys
        self.groups = ReadGroups("" if as_preseq else header)
        self.flags = list(NOT_PRIMARY.items())[: 2 if as_preseq else None]
        self.barcodes, self.mates, self.tally = Barcodes({}), mates, tally
        self.header, self.templates = header, 0
        self.left_out: Counter[str] = Counter()
        self.any_marked, self.reached, self.slack = False, 0, SLACK

    def run(self, batches: Iterable[Records]) -> None:
        mapped = (records for records in map(self._primary, batches) if records.starts.size)
        if (first := next(mapped, None)) is None:
            return
        self.barcodes = barcodes_of(_opening(first), self.source, self.options)
        if not self.barcodes.by_position:
            self.key = Transcript("gene" in self.barcodes.used)
        elif "umi" in self.barcodes.used and self.key_name == "molecule":
            self.barcodes = _matching_strands(self.barcodes, first)
        for records in chain([first], mapped):
            if self.barcodes.by_position:
                self._advance(records)
            else:
                records = self._accepted(records)
            templates, mated = self._templates(records.where(self.key.counted(records)))
            self._count(templates.compress(~mated))
            self.mates.arrivals.append(templates if mated.all() else templates.compress(mated))
            # Joining sorts all the reads that wait, and on an amplicon those are millions.
            if 2 * sum(map(len, self.mates.arrivals)) >= len(self.mates.waiting):
                self._join()
        self.reached = END_OF_GENOME
        self._join()
        self.tally.settle(END_OF_GENOME)
        if not self.tally.classes and self.barcodes.required:
            raise InputError(no_reads(self.source, f"it holds only {self._left_out}"))

    def _primary(self, records: Records) -> Records:
        self.any_marked |= bool(records.flagged(bam.DUPLICATE).any())
        if self.tally.together == "cell":
            self.templates += int(np.count_nonzero(~records.flagged(NO_TEMPLATE)))
        kept = np.ones(len(records.starts), bool)
        for reason, flag in self.flags:
            flagged = records.flagged(flag)
            self.left_out[reason] += int(np.count_nonzero(flagged & kept))
            kept &= ~flagged
        return records.where(kept)

    def _accepted(self, records: Records) -> Records:
        """Cell Ranger gives a gene also to reads that it does not count."""
        verdicts = records.tag("xf")
        bits = verdicts.data[verdicts.starts] & (CONFIDENT | OUTVOTED)
        rejected = (verdicts.lengths > 0) & (bits != CONFIDENT)
        self.left_out["that Cell Ranger does not count"] += int(rejected.sum())
        return records.where(~rejected)

    def _advance(self, records: Records) -> None:
        records.check_sorted(self.reached, self.source)
        self.reached = int(records.place[-1])
        self.slack = max(self.slack, SLACK + 2 * int(records.extent.left_clip.max()))

    def _templates(self, records: Records) -> tuple[Templates, Mask]:
        """Return a template for each record that has the key's tags, and which need a mate."""
        templates = np.zeros(len(records.starts), TEMPLATE)
        templates["library"] = libraries = self.groups.libraries(records)
        mated = self.key.place(records, templates)
        if mated.any():
            templates["name"] = records.names.fingerprints() + libraries.view(np.uint64)
            templates["due"] = np.maximum(records.place, records.mate_place)
        flipped = is_flipped(records) if "umi" in self.barcodes.used else mated
        columns, kept = self.barcodes.read(records.names, records.tag, flipped, self.left_out)
        for name, column in columns.items():
            # A gene takes the place of the ends.
            templates["own" if name == "gene" else name] = column
        return (templates, mated) if kept.all() else (templates.compress(kept), mated[kept])

    def _join(self) -> None:
        settled = self.reached - self.slack
        pairs, mates, orphans = self.mates.join(self.reached, settled)
        self.key.join(pairs, mates)
        if "umi" in self.barcodes.used:
            # Some tools tag only one read of a pair.
            pairs["umi"] = np.maximum(pairs["umi"], mates["umi"])
        self._count(pairs)
        self._count(orphans)
        # A read that still waits may yet be counted alone, where it lies.
        self.tally.settle(int((ends_of(self.mates.waiting)[1] >> 1).min(initial=settled)))

    def _count(self, templates: Templates) -> None:
        if not templates.size:
            return
        left, right = ends_of(templates)
        columns = {name: templates[name] for name in ("cell", "umi", "spot")}
        site = combined(templates["library"], left, right)
        counted = self.barcodes.for_tally(site, columns)
        if self.tally.together == "cell":
            counted["cell"] = templates["cell"].copy()
            if "gene" in self.barcodes.used:
                counted["gene"] = templates["own"].copy()
        counted["library"] = templates["library"].astype(np.int32)
        self.tally.add(counted | ({"right": right >> 1} if self.barcodes.by_position else {}))

    def spectra(self, name: str) -> dict[str, Spectrum | None]:
        """A lone library is named after the file."""
        names = self.names(name)
        return {library: self.tally.spectrum(number) for number, library in names.items()}

    def names(self, name: str) -> dict[int, str]:
        """List empty libraries too, unless most are: the file was then cut from a larger one."""
        seen, declared = set(self.tally.classes), set(range(len(self.groups.names) - 1))
        numbers = sorted(seen | declared if len(declared - seen) <= len(seen) else seen)
        if len(numbers) < 2:
            return {min(numbers, default=0): name}
        return {number: self.groups.names[number] for number in numbers}

    def plan(self, form: str) -> Plan:
        fields, barcodes = list(self.barcodes.fields), self.barcodes
        position = KEYS[self.key_name]
        if not barcodes.by_position:
            position = "" if "gene" in barcodes.used else "strand and megabase"
        why = position or "the reads of one molecule start at many places"
        fields.append(Field("position", "kind" if position else "ignored", why))
        if self.groups.several:
            fields.append(Field("RG", "sample", "read groups with one SM and LB are a library"))
        fields += [
            Field(f"records {reason}", "ignored", f"{count:,} of them")
            for reason, count in (+self.left_out).items()
        ]
        key = ", with ".join(filter(None, [position, str(barcodes)]))
        return Plan(self.source, form, f"{form}, keyed by {key}", fields)

    def remarks(self) -> list[str]:
        classes = self.tally.classes.values()
        counted = sum(k * f for each in classes for k, f in each.items())
        pairs = self.mates.pairs + self.mates.orphans
        units = {"pair": pairs, "read": counted + self.tally.optical.total() - pairs}
        found = " and ".join(number_of(count, unit) for unit, count in units.items() if count)
        return [f"counted {found}"] if pairs else []

    def notes(self, name: str) -> list[Note]:
        source, notes = self.source, []
        if not self.tally.classes:
            why = f"it holds only {self._left_out}" if +self.left_out else "it has only a header"
            return [no_reads(source, why)]
        if +self.left_out:
            text = f"Records left out of {source}: {self._left_out}."
            notes.append(Note("records-left-out", text, records=self.left_out.total()))
        if orphans := self.mates.orphans:
            text = (
                f"{orphans:,} reads in {source} lack the mate that they name. "
                "Each counts once, by what its own record says."
            )
            notes.append(Note("mates-missing", text, reads=orphans))
        names = self.names(name)
        if unused := [n for at, n in enumerate(self.groups.names[:-1]) if at not in names]:
            text = f"The header of {source} also lists {listing(unused)}, with no reads to count."
            notes += [Note("no-reads", text)] * self.groups.several
        return notes + self.tally.notes(names, source)

    @property
    def _left_out(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in (+self.left_out).items())


class ReadGroups:
    """The libraries in a header. Read groups share one if they have the same sample and LB."""

    def __init__(self, header: str) -> None:
        lines = (line for line in _header_lines(header, "@RG") if "ID" in line)
        groups = {line["ID"]: (line.get("SM", ""), line.get("LB", "")) for line in lines}
        numbers = {library: n for n, library in enumerate(dict.fromkeys(groups.values()))}
        uses = Counter(name for _, name in numbers)
        self.names = [
            name if name and uses[name] == 1 else "/".join(filter(None, (sample, name)))
            for sample, name in numbers
        ]
        self.names = [*(name or "unknown library" for name in self.names), "no read group"]
        self.several = len(numbers) > 1
        prints = Texts.of(groups).fingerprints()
        self._groups = np.sort(prints)
        self._numbers = np.array([numbers[each] for each in groups.values()])[np.argsort(prints)]

    def libraries(self, records: Records) -> Integers:
        """Give each record the place of its library in `names`."""
        if not self.several:
            return np.zeros(len(records.starts), np.int64)
        groups = records.tag("RG").fingerprints()
        places = np.minimum(np.searchsorted(self._groups, groups), len(self._groups) - 1)
        return np.where(self._groups[places] == groups, self._numbers[places], len(self.names) - 1)


def _opening(records: Records) -> Opening:
    chosen, types = slice(None, None, len(records.starts) // OPENING_READS + 1), records.tag_types()
    if "xf:C" in types or "xf:i" in types:
        types.add("GX:Z")  # Cell Ranger writes a gene only where it finds one.
    known = (tag for tags in TAGS.values() for tag in tags if f"{tag}:Z" in types)
    tags = {tag: records.tag(tag).decoded(chosen) for tag in known}
    return Opening(records.names.decoded(chosen), records.place[chosen].tolist(), tags)


def _matching_strands(whole: Barcodes, records: Records) -> Barcodes:
    """A duplex's other strand has the UMI's halves in the other order, unless a tool sorted them.

    Copies of one strand agree either way, so take the way in which more reads agree.
    """

    def molecules(barcodes: Barcodes) -> int:
        columns, _ = barcodes.read(records.names, records.tag, is_flipped(records), Counter())
        return len(np.unique(combined(records.place, records.mate_place, columns["umi"])))

    return min(replace(whole, halves=True), whole, key=molecules)


def _duplicate_finder(header: str) -> str | None:
    """Name a program in the file's history that marks or removes duplicates."""
    for line in _header_lines(header, "@PG"):
        # Further into the command line, a file's name could match.
        words = [line.get("ID", ""), line.get("PN", ""), *line.get("CL", "").split()[1:2]]
        for word in words:
            if re.fullmatch(r"(?i)[\w.]*(mark_?dup|rmdup|dedup|samblaster)[a-z]*(\.\d+)?", word):
                return word
    return None


def _header_lines(header: str, kind: str) -> list[dict[str, str]]:
    lines = (line.rstrip("\r").split("\t") for line in header.split("\n") if line.startswith(kind))
    return [{field[:2]: field[3:] for field in line[1:]} for line in lines]
