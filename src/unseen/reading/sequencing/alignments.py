"""Duplicate spectra from BAM, CRAM and SAM, in one pass."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from unseen.reading.sequencing import bam, fingerprints
from unseen.reading.sequencing.bam import Records
from unseen.reading.sequencing.bgzf import bam_bytes
from unseen.reading.sequencing.framing import parse
from unseen.reading.sequencing.header import Libraries, duplicate_finder
from unseen.reading.sequencing.identity import Identity
from unseen.reading.sequencing.keys import TEMPLATE, Templates, key_for
from unseen.reading.sequencing.mates import Mates
from unseen.reading.sequencing.tally import END_OF_GENOME, PiledTally, Tally
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

# Clipping moves a 5' end back from where the read is sorted, so molecules stay open this many
# bases behind the newest read, and twice the longest clip so far.
SLACK = 10_000
# After duplicates are removed, a key other than the remover's still finds up to about this share.
RESIDUAL_DUPLICATES = 0.1
# No tag, an empty one, and what STARsolo writes for a barcode or gene that it could not assign.
UNASSIGNED = np.array([fingerprints.of_text(text) for text in (b"", b"Z", b"Z-")], np.uint64)


def read_alignments(
    path: Path, form: str, identity: Identity, progress: Callable[[float], object]
) -> tuple[dict[str, Spectrum], list[str]]:
    with bam_bytes(path, form, progress) as chunks, ExitStack() as scratch:
        header, batches = parse(chunks)
        # preseq pools all libraries.
        libraries = Libraries(header if identity.key == "molecule" else "")
        sweep = Sweep(path, identity, libraries, scratch)
        for records in batches:
            sweep.add(records)
        spectra = sweep.finish()
    if not spectra:
        reason = f"it holds only {sweep.left_out_text}" if sweep.records else "it has only a header"
        raise InputError(f"{path} has no reads to count: {reason}.")
    notes = sweep.notes(form, spectra)
    finder = None if sweep.any_marked else duplicate_finder(header)
    for name, spectrum in spectra.items():
        if finder and spectrum.kinds > (1 - RESIDUAL_DUPLICATES) * spectrum.draws:
            spectra[name] = Spectrum({1: spectrum.kinds})
            notes.append(
                f"{path} went through {finder}, yet no read is marked as a duplicate: duplicates "
                "have been removed, so each molecule counts once. Use the file from before."
            )
    return spectra, list(dict.fromkeys(notes))


class Sweep:
    """One pass along the genome: records become templates, and templates become counts."""

    def __init__(
        self, path: Path, identity: Identity, libraries: Libraries, scratch: ExitStack
    ) -> None:
        self.path, self.identity, self.libraries = path, identity, libraries
        self.key = key_for(identity)
        self.mates = Mates(self.key, scratch)
        self.tally = PiledTally(scratch) if identity.cell else Tally()
        self.arrivals: list[Templates] = []
        self.records, self.any_marked = 0, False
        self.left_out: Counter[str] = Counter()
        self.reached, self.slack = 0, SLACK

    def add(self, records: Records) -> None:
        self.records += len(records.starts)
        self.any_marked |= bool(records.flagged(bam.DUPLICATE).any())
        records = self._without_flagged(records)
        if not records.starts.size:
            return
        if not self.identity.cell:
            self._advance(records)
        templates, mated = self._templates(records.where(self.key.counted(records)))
        self.tally.add(templates.compress(~mated))
        self.arrivals.append(templates.compress(mated))
        # Joining sorts all the reads that wait, and on an amplicon those are millions.
        if 2 * sum(map(len, self.arrivals)) >= len(self.mates.waiting):
            self._join()

    def finish(self) -> dict[str, Spectrum]:
        self.reached = END_OF_GENOME
        self._join()
        spectra = sorted(self.tally.finish().items())
        return {self.libraries.names[library]: Spectrum(classes) for library, classes in spectra}

    def _without_flagged(self, records: Records) -> Records:
        kept = np.ones(len(records.starts), bool)
        for reason, flag in self.key.left_out.items():
            flagged = records.flagged(flag)
            self.left_out[reason] += int((flagged & kept).sum())
            kept &= ~flagged
        return records.where(kept)

    def _advance(self, records: Records) -> None:
        backwards = np.flatnonzero(np.diff(records.place, prepend=self.reached) < 0)
        if backwards.size:
            name = records.names()[backwards[0]].tobytes().rstrip(b"\0").decode(errors="replace")
            raise InputError(
                f"{self.path} is not sorted by position: the read {name!r} comes too late. "
                "Sort it with: samtools sort -o sorted.bam FILE"
            )
        self.reached = int(records.place[-1])
        self.slack = max(self.slack, SLACK + 2 * int(records.extent.left_clip.max()))

    def _templates(self, records: Records) -> tuple[Templates, bam.Mask]:
        """Return a template for each record that has the key's tags, and which need a mate."""
        templates = np.zeros(len(records.starts), TEMPLATE)
        templates["library"] = self.libraries.of(records)
        mated = self.key.place(records, templates)
        if mated.any():
            names = fingerprints.of_texts(records.names())
            templates["name"] = fingerprints.combined(templates["library"], names)
            templates["due"] = np.maximum(records.place, records.mate_place)
        if not self.identity.tags:
            return templates, mated
        tagged = np.ones(len(templates), bool)
        for tag in self.identity.tags:
            values = records.tag(tag)
            prints = fingerprints.of_texts(values)
            # A semicolon separates the genes of a read that fits several.
            letters = values.view(np.uint8)
            several = (letters[:, 0] == ord("Z")) & (letters == ord(";")).any(axis=1)
            usable = ~np.isin(prints, UNASSIGNED) & ~several
            self.left_out[f"without one value in {tag}"] += int((tagged & ~usable).sum())
            tagged &= usable
            templates["tags"] = fingerprints.combined(templates["tags"], prints)
        return templates.compress(tagged), mated[tagged]

    def _join(self) -> None:
        settled = self.reached - self.slack
        for finished in self.mates.add(self.arrivals, self.reached, settled):
            self.tally.add(finished)
        self.arrivals.clear()
        # A read that still waits may yet be counted alone, where it lies.
        self.tally.settle(int((self.mates.waiting["right"] >> 1).min(initial=settled)))

    @property
    def left_out_text(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in (+self.left_out).items())

    def notes(self, form: str, spectra: dict[str, Spectrum]) -> list[str]:
        counted = sum(spectrum.draws for spectrum in spectra.values())
        pairs = self.mates.pairs + self.mates.orphans
        units = [f"{pairs:,} pairs"] * bool(pairs)
        units += [f"{counted - pairs:,} reads"] * (counted > pairs)
        notes = [f"Read {self.path} as {form}: {' and '.join(units)}, keyed by {self.identity}."]
        if +self.left_out:
            notes.append(f"Records left out of {self.path}: {self.left_out_text}.")
        if self.mates.orphans:
            notes.append(
                f"{self.mates.orphans:,} reads in {self.path} lack the mate that they name. "
                "Each counts once, by what its own record says."
            )
        return notes
