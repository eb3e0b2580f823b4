"""What a sequencing run leaves beyond a plain spectrum: optical duplicates, cells and coverage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Sequenced(Spectrum):
    """A library's spectrum, with the number of `optical` duplicates that were left out of it."""

    optical: int

    def __init__(self, frequencies: Mapping[int, int], optical: int, **totals: Any) -> None:
        super().__init__(frequencies, **totals)
        vars(self).update(optical=optical)


def with_optical(sample: Spectrum, optical: int) -> Spectrum:
    if not optical:
        return sample
    return Sequenced(sample, optical, censored=sample.censored, draws=sample.draws)


def reads_per_cluster(sample: Spectrum) -> float:
    """Return the reads to order for each one that counts.

    >>> reads_per_cluster(with_optical(Spectrum({1: 80, 2: 10}), 25))
    1.25
    """
    return 1 + sample.optical / sample.draws if isinstance(sample, Sequenced) else 1.0


class Covered(NamedTuple):
    """The depth of reads along a genome."""

    bases: Spectrum
    """The bases under k reads. Where the mates of a pair overlap, they count once."""
    sequenced: int
    """The aligned bases of all reads."""
    together: float
    """The bases of the read or pair that holds a typical base."""
    genome: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """The spectra of single cells, a row each: column k counts what was read exactly k times.

    >>> Cells.of([0, 0, 0, 1], reads=[1, 1, 3, 2], gene=[7, 7, 8, 7])
    <2 cells, with 4 molecules and 7 reads>
    """

    molecules: "csr_array[Any]"
    """UMIs, or the fragments of ATAC."""
    genes: "csr_array[Any] | None" = None
    """A gene's reads in a cell are those of all its molecules. ATAC has none."""
    sequenced: int | None = None
    """All the library's reads, mapped or not and in cells or not, where the file says."""
    umis: bool = True
    """False for fragments."""

    @staticmethod
    def of(cell: Any, reads: Any, gene: Any = None) -> "Cells":
        """Build from the cell, reads and gene of each molecule. Fragments have no gene."""
        columns = [np.asarray(each) for each in (cell, reads, gene) if each is not None]
        if len({each.shape for each in columns}) > 1 or columns[0].ndim != 1 or not len(cell):
            raise InputError("Give a cell, a number of reads and any gene for each molecule.")
        if columns[1].dtype.kind not in "iu" or columns[1].min() < 1:
            raise InputError("A molecule's reads are a whole number, 1 or more.")
        labels, rows = np.unique(columns[0], return_inverse=True)
        molecules = spectra_of(rows, columns[1], np.ones_like(rows), len(labels))
        if gene is None:
            return Cells(molecules, umis=False)
        genes = np.unique(columns[2], return_inverse=True)[1]
        pairs, pair = np.unique(rows * len(genes) + genes, return_inverse=True)
        summed = np.bincount(pair, columns[1]).astype(np.int64)
        owners = pairs // len(genes)
        return Cells(molecules, spectra_of(owners, summed, np.ones_like(owners), len(labels)))

    def __len__(self) -> int:
        return int(self.molecules.shape[0])

    @property
    def reads(self) -> int:
        return int(self.molecules.data @ self.molecules.indices)

    def __repr__(self) -> str:
        molecules = f"{int(self.molecules.sum()):,} molecules"
        return f"<{len(self):,} cells, with {molecules} and {self.reads:,} reads>"


def spectra_of(rows: Integers, k: Integers, f: Integers, cells: int) -> "csr_array[Any]":
    """Gather `f` things of `k` reads in the cell `rows` into a spectrum for each cell."""
    from scipy.sparse import csr_array

    return csr_array((f.astype(np.int64), (rows, k)), shape=(cells, int(k.max(initial=0)) + 1))


def pooled(spectra: "csr_array[Any]") -> Spectrum:
    """Add up the rows."""
    f = np.bincount(spectra.indices, spectra.data).astype(np.int64)
    k = np.flatnonzero(f)
    return Spectrum(dict(zip(k.tolist(), f[k].tolist(), strict=True)))
