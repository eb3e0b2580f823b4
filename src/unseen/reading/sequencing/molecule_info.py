"""Cell Ranger's molecule_info.h5, from version 3 on: a row for each molecule, with its reads.

The columns are `gem_group`, `barcode_idx`, `library_idx`, `feature_idx` and `count`. Each row of
`barcode_info/pass_filter` is a called cell's barcode, library and genome.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from unseen.reading.files import hdf5_at
from unseen.reading.options import Options
from unseen.reading.plan import Field, Plan
from unseen.reading.sequencing.formats import MOLECULE_INFO, Libraries, no_reads
from unseen.reading.sequencing.texts import Words
from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.notes import left_out
from unseen.values.sequencing import Cells, spectra_of
from unseen.values.spectrum import Spectrum

EXPRESSION = "Gene Expression"
# A multiple of the file's own chunks, and small enough for the processor's cache.
ROWS = 1 << 18
# One word holds a cell, a gene and its reads. A gene with more reads is as surely seen.
GENE_BITS, READ_BITS = 22, 18
MOST_READS = (1 << READ_BITS) - 1
MOST_CELLS = 1 << 64 - GENE_BITS - READ_BITS
# Fewer reads than this are tallied in a table with a row for each cell.
FEW = 64
FIELDS = (
    Field("count", "count", "the reads of each molecule"),
    Field("library_idx", "metadata", f"only the libraries of {EXPRESSION} are counted"),
)


class MoleculeInfo:
    def __init__(self, file: h5py.File, source: str, options: Options) -> None:
        if "barcode_idx" not in file:
            raise InputError(
                f"{source} is from Cell Ranger 2 or earlier, whose layout is not read here. "
                "Give the run's possorted_genome_bam.bam."
            )
        self.file, self.source, self.options = file, source, options
        # Files are often cut down to the columns that one analysis needs.
        self.libraries = self._json("library_info") or [{"gem_group": 1}]
        types = [each.get("library_type") or EXPRESSION for each in self.libraries]
        # A run of antibodies alone has nothing else to count.
        self.type = EXPRESSION if EXPRESSION in types else types[0]
        self.counted = np.equal(types, self.type)
        self.remarks = left_out("library type", dict.fromkeys(t for t in types if t != self.type))
        self.wells = np.array([int(each["gem_group"]) for each in self.libraries])
        if "library_info" not in file and "gem_group" in file:
            self.wells = np.unique(file["gem_group"][()]).astype(int)
            self.counted = np.ones(len(self.wells), bool)
        self.barcodes, self.has_genes = len(file["barcodes"]), "feature_idx" in file

    def _json(self, name: str) -> Any:
        return json.loads(np.ravel(self.file[name][()])[0]) if name in self.file else {}

    def rows(self, *names: str) -> Iterator[list[NDArray[Any]]]:
        """Yield some columns of the molecules that count, a part at a time."""
        columns = [self.file[name] for name in names]
        for start in range(0, len(columns[0]), ROWS):
            self.options.progress(start / len(columns[0]))
            found = [column[start : start + ROWS] for column in columns]
            if not self.counted.all():
                kept = self.counted[self.file["library_idx"][start : start + ROWS]]
                found = [column[kept] for column in found]
            yield found

    def called(self) -> Integers:
        """List the file's own cells, each as its GEM well times the barcodes, plus its barcode."""
        if "barcode_info/pass_filter" not in self.file:
            return np.zeros(0, np.int64)
        barcode, library = (
            self.file["barcode_info/pass_filter"][()].reshape(-1, 3).T[:2].astype(int)
        )
        return np.unique((self.wells[library] * self.barcodes + barcode)[self.counted[library]])

    def sizes(self) -> tuple[Integers, Integers]:
        """List every barcode in that way, with its number of molecules."""
        every = np.add.outer(
            np.unique(self.wells) * self.barcodes, np.arange(self.barcodes)
        ).ravel()
        sizes = np.zeros(len(every), np.int64)
        for cell, _, _ in self._in_cells(every):
            np.add.at(sizes, cell, 1)
        return every[sizes > 0], sizes[sizes > 0]

    def named(self, cells: list[str]) -> Integers:
        """Find barcodes such as ACGT-1, where the number is the GEM well's."""
        known = self.file["barcodes"][()].astype("S")
        bases, _, numbers = np.char.partition(np.array([each.encode() for each in cells]), b"-").T
        wells = np.array([int(n) if n.isdigit() else self.wells[0] for n in numbers])
        order = np.argsort(known, kind="stable")
        places = order[np.minimum(np.searchsorted(known, bases, sorter=order), len(known) - 1)]
        found = (known[places] == bases) & np.isin(wells, self.wells)
        return np.unique((wells * self.barcodes + places)[found])

    def sequenced(self) -> int | None:
        metrics = self._json("metrics_json").get("libraries", {})
        counted = (metrics.get(str(number), {}) for number in np.flatnonzero(self.counted))
        return sum(int(each.get("raw_read_pairs", 0)) for each in counted) or None

    def cells(self, called: Integers) -> Cells:
        if len(called) >= MOST_CELLS:
            raise InputError(f"{self.source} has over {MOST_CELLS - 1:,} cells, which is too many.")
        molecules, genes = _Classes(len(called)), _Classes(len(called))
        # Only the part that is written takes memory: in Cell Ranger's order, a word for each gene.
        words, filled = np.empty(len(self.file["count"]), np.uint64), 0
        for cell, feature, reads in self._in_cells(called):
            molecules.add(cell, reads)
            if not self.has_genes:
                continue
            part = _summed(cell.view(np.uint64) << GENE_BITS | feature.astype(np.uint32), reads)
            words[filled : filled + len(part)] = part
            filled += len(part)
        words = words[:filled]
        if not all((part[1:] >= part[:-1]).all() for part in _overlapping(words)):
            words.sort()
        for part in _whole_genes(words):
            part = _summed(part >> READ_BITS, part & MOST_READS).view(np.int64)
            genes.add(part >> GENE_BITS + READ_BITS & MOST_CELLS - 1, part & MOST_READS)
        return Cells(
            molecules.spectra(), genes.spectra() if self.has_genes else None, self.sequenced()
        )

    def _in_cells(self, called: Integers) -> Iterator[tuple[Integers, Integers, Integers]]:
        several = len(set(self.wells[self.counted].tolist())) > 1
        feature_column = "feature_idx" if self.has_genes else "count"
        only = int(self.wells[self.counted][0])
        for barcode, feature, reads, *well in self.rows(
            "barcode_idx", feature_column, "count", *["gem_group"] * several
        ):
            if not barcode.size:
                continue
            if several:
                barcode = barcode.astype(np.int64) + well[0].astype(np.int64) * self.barcodes
            # A barcode's molecules stand together, so each run of them is looked up once.
            firsts = np.flatnonzero(np.append(True, barcode[1:] != barcode[:-1]))
            keys = barcode[firsts].astype(np.int64) + (not several) * only * self.barcodes
            places = np.minimum(np.searchsorted(called, keys), len(called) - 1)
            places[called[places] != keys] = -1
            cell = np.repeat(places, np.diff(firsts, append=len(barcode)))
            if places.min() < 0 or not reads.all():
                kept = (cell >= 0) & (reads > 0)
                cell, feature, reads = cell[kept], feature[kept], reads[kept]
            if cell.size:
                yield cell, feature, reads


class _Classes:
    """For each cell, how many things have each number of reads."""

    def __init__(self, cells: int) -> None:
        self._few = np.zeros((cells, FEW), np.int64)
        self._many: list[tuple[Integers, Integers]] = []

    def add(self, cell: Integers, reads: Integers) -> None:
        lowest, many = int(cell.min()), np.flatnonzero(reads >= FEW)
        places = (cell - lowest) * FEW
        places += reads.astype(np.int64)
        places[many] = 0
        counts = np.bincount(places)
        self._few.ravel()[lowest * FEW :][: len(counts)] += counts
        keys = cell[many] << 32 | reads[many].astype(np.int64)
        self._many.append(np.unique(keys, return_counts=True))

    def spectra(self) -> Any:
        self._few[:, 0] = 0
        cell, k = self._few.nonzero()
        keys, f = map(
            np.concatenate, zip((cell << 32 | k, self._few[cell, k]), *self._many, strict=True)
        )
        return spectra_of(keys >> 32, keys & 0xFFFFFFFF, f, len(self._few))


def _summed(genes: NDArray[Any], reads: NDArray[Any]) -> Words:
    """Add up the reads of each run of one gene, and pack both in a word."""
    lasts = np.flatnonzero(np.append(genes[1:] != genes[:-1], True))
    totals = np.diff(np.cumsum(reads, dtype=np.int64)[lasts], prepend=0)
    words: Words = genes[lasts] << READ_BITS | np.minimum(totals, MOST_READS).view(np.uint64)
    return words


def _overlapping(words: Words) -> Iterator[NDArray[Any]]:
    return (words[start : start + ROWS + 1] >> READ_BITS for start in range(0, len(words), ROWS))


def _whole_genes(words: Words) -> Iterator[Words]:
    """Cut sorted words into parts, between one gene and the next."""
    cuts = np.searchsorted(words, words[ROWS::ROWS] >> READ_BITS << READ_BITS)
    return filter(len, np.split(words, cuts))


@contextmanager
def opened(path: Path, source: str, options: Options) -> Iterator[MoleculeInfo]:
    try:
        with hdf5_at(path, source) as file:
            yield MoleculeInfo(file, source, options)
    except InputError:
        raise
    except (OSError, KeyError, IndexError, ValueError) as error:
        problem = f"{source} is damaged, or is not laid out as Cell Ranger's {MOLECULE_INFO}"
        raise InputError(f"{problem}: {error}.") from None


def read_all_molecules(path: Path, source: str, name: str, options: Options) -> Libraries:
    """Count the library as a whole, in cells or not, as Cell Ranger does for its saturation."""
    classes: Counter[int] = Counter()
    with opened(path, source, options) as info:
        for (reads,) in info.rows("count"):
            k, f = np.unique(reads[reads > 0], return_counts=True)
            classes.update(dict(zip(k.tolist(), f.tolist(), strict=True)))
    shape = f"Cell Ranger's molecules of {info.type}, in cells or not"
    notes = [] if classes else [no_reads(source, "it lists no molecule")]
    spectra = {name: Spectrum(classes) if classes else None}
    return Libraries(Plan(source, MOLECULE_INFO, shape, FIELDS), spectra, info.remarks, notes)
