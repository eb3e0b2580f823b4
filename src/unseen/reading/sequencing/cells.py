"""The called cells of a single-cell run, each with the reads of its molecules and genes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading import sequencing
from unseen.reading.files import sample_name
from unseen.reading.options import Options
from unseen.reading.sequencing import formats
from unseen.reading.sequencing.tally import Columns, Tally, runs
from unseen.reading.sequencing.texts import Texts, Words, combined
from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.notes import Note, number_of
from unseen.values.sequencing import Cells, spectra_of
from unseen.values.survey import Samples

# Where Cell Ranger lists the cells, from the folder of its BAM or fragments.
LISTS = (
    "filtered_feature_bc_matrix/barcodes.tsv.gz",
    "sample_filtered_feature_bc_matrix/barcodes.tsv.gz",
    "filtered_peak_bc_matrix/barcodes.tsv",
)
RUN_FILES = re.compile(
    r"(sample_|gex_|atac_)?(molecule_info|possorted(_genome)?_bam|alignments|fragments)"
)
# One word holds a number of reads in these bits, and above them a barcode's fingerprint.
READ_BITS = 22
MOST_READS = (1 << READ_BITS) - 1
FEWEST_TO_MERGE = 1_000_000
# Without a list, a cell has a tenth of the molecules of the barcode at a third of them all.
TYPICAL, LEAST_OF_TYPICAL = 1 / 3, 0.1


class Barcoded:
    """For each barcode, how many things have each number of reads."""

    def __init__(self) -> None:
        self._parts: list[tuple[Words, Integers]] = []
        self._held = self._merged = 0

    def add(self, barcodes: Words, k: Integers, f: Integers | None = None) -> None:
        keys = _row_keys(barcodes) << READ_BITS | np.minimum(k, MOST_READS).astype(np.uint64)
        self._parts.append(np.unique(keys, return_counts=True) if f is None else (keys, f))
        self._held += len(self._parts[-1][0])
        if self._held > 2 * self._merged + FEWEST_TO_MERGE:
            self._merge()

    def totals(self) -> tuple[Words, Integers]:
        """Return the barcodes' keys in order, and the number of things in each."""
        keys, f = self._merge()
        barcodes, firsts = np.unique(keys >> READ_BITS, return_index=True)
        return barcodes.view(np.uint64), np.add.reduceat(f, firsts)

    def spectra(self, called: Words) -> Any:
        keys, f = self._merge()
        rows = np.minimum(np.searchsorted(called, keys >> READ_BITS), len(called) - 1)
        kept = called[rows] == keys >> READ_BITS
        return spectra_of(rows[kept], (keys[kept] & MOST_READS).astype(int), f[kept], len(called))

    def _merge(self) -> tuple[Words, Integers]:
        keys, f = map(np.concatenate, zip(*self._parts, strict=True))
        order, firsts, _ = runs(keys)
        self._parts = [(keys[order[firsts]], np.add.reduceat(f[order], firsts))]
        self._held = self._merged = len(firsts)
        return self._parts[0]


class CellTally(Tally):
    """Also keeps the molecules and genes of each cell, by library."""

    together = "cell"

    def __init__(self, scratch: ExitStack) -> None:
        super().__init__(scratch)
        self.of_molecules: dict[int, Barcoded] = defaultdict(Barcoded)
        self.of_genes: dict[int, Barcoded] = defaultdict(Barcoded)

    def record(self, templates: Columns, molecules: Integers, copies: Integers) -> None:
        super().record(templates, molecules, copies)
        libraries = templates["library"][molecules]
        for library in np.unique(libraries).tolist():
            own, reads = molecules[libraries == library], copies[libraries == library]
            cells = templates["cell"][own]
            self.of_molecules[library].add(cells, reads)
            if "gene" in templates:
                order, firsts, _ = runs(combined(cells, templates["gene"][own]))
                summed = np.add.reduceat(reads[order], firsts)
                self.of_genes[library].add(cells[order[firsts]], summed)


def read_cells(
    path: str | Path,
    cells: str | Path | Iterable[str] | None = None,
    *,
    umi: str | None = None,
    cell: str | None = None,
    gene: str | None = None,
    optical: bool | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Samples[Cells]:
    """Read the called cells of molecule_info.h5, a tagged BAM or the fragments of ATAC.

    The result has an entry for each library, and its `notes` say how the cells were chosen.

    Parameters
    ----------
    path
        The file to read.
    cells
        The barcodes to count, or a file with one at the start of each line. By default they are
        the file's own, those that Cell Ranger lists beside it, or those with many molecules.
    umi, cell, gene, optical, progress
        As for `read_library`.
    """
    options = Options(umi=umi, cell=cell, gene=gene, optical=optical, progress=progress)
    return cells_in(path, cells, options)


def cells_in(
    path: str | Path, cells: str | Path | Iterable[str] | None, options: Options
) -> Samples[Cells]:
    if any(Path(path).glob("matrix.mtx*")):
        raise formats.no_read_counts(str(path))
    file, source = sequencing.file_on_disk(path), str(path)
    form, start = formats.format_of(file), formats.opening(file)
    if form is None and start.startswith(formats.HDF5):
        advice = "is damaged, or is no molecule_info.h5."
        missing = "is an HDF5 file. To read it: pip install 'unseen[cells]'"
        raise InputError(f"{source} {advice if find_spec('h5py') else missing}")
    if form == formats.MATRIX:
        raise formats.no_read_counts(source)
    if form not in (*formats.ALIGNMENTS, "fragments", formats.MOLECULE_INFO):
        raise InputError(
            f"{source} does not give the reads of each molecule in each cell, nor does a matrix of "
            "UMIs, which has no read counts. Give molecule_info.h5, a tagged BAM or fragments.tsv."
        )
    sequencing.checked_format(file, source, options)
    if cells is None and form != formats.MOLECULE_INFO:
        beside = (file.parent / name for name in LISTS if RUN_FILES.fullmatch(sample_name(file)))
        cells = next(filter(Path.is_file, beside), None)
    chooser = _Chooser(source, cells, options)
    reader = {formats.MOLECULE_INFO: _of_molecule_info, "fragments": _of_fragments}
    shape, found, notes = reader.get(form, _of_alignments)(file, form, chooser, options)
    counts = (
        f"{number_of(len(each), 'cell')}, {each.molecules.sum():,} molecules, {each.reads:,} reads"
        for each in found.values()
    )
    account = Note("read", f"Read {source} as {shape}: {'; '.join(counts)}.", source=source)
    return Samples(found, [account, *notes, *chooser.notes])


class _Chooser:
    """Says which barcodes are cells."""

    def __init__(
        self, source: str, cells: str | Path | Iterable[str] | None, options: Options
    ) -> None:
        self.source, self.options, self.notes = source, options, list[Note]()
        self.origin = str(cells) if isinstance(cells, str | Path) else "the list of cells"
        self.listed = None if cells is None else _barcodes(cells)
        if self.listed == []:
            raise InputError(f"{self.origin} names no cell.")

    def cells(self, molecules: Barcoded, genes: Barcoded | None = None) -> Cells:
        barcodes, totals = molecules.totals()
        called = self.large(barcodes, totals) if self.listed is None else self._known(barcodes)
        return Cells(molecules.spectra(called), genes.spectra(called) if genes else None)

    def check(self, found: int) -> None:
        """Report on the list, of which so many cells have reads."""
        assert self.listed
        if not found:
            raise InputError(
                f"No barcode of {self.origin}, such as {self.listed[0][:40]!r}, is in "
                f"{self.source}. Are they from the same run?"
            )
        absent = len(self.listed) - found
        text = f"The cells are those in {self.origin}"
        text += f", less {absent:,} that have no reads in {self.source}." if absent > 0 else "."
        self.notes.append(Note("cells-listed", text, cells=found, absent=max(absent, 0)))

    def _known(self, barcodes: Words) -> Words:
        """Cell Ranger ends a barcode in -1, and other tools drop that."""
        listed = self.listed or []
        spellings = listed, [each.removesuffix("-1") for each in listed], [f"{b}-1" for b in listed]
        keys = (_row_keys(Texts.of(each).fingerprints()) for each in spellings)
        called = max((np.intersect1d(each, barcodes) for each in keys), key=len)
        self.check(len(called))
        return called

    def large(self, barcodes: NDArray[Any], totals: Integers) -> NDArray[Any]:
        ranked = np.sort(totals)[::-1]
        typical = ranked[np.searchsorted(np.cumsum(ranked), TYPICAL * ranked.sum())]
        least = int(np.ceil(LEAST_OF_TYPICAL * typical))
        called = barcodes[totals >= least]
        text = (
            f"{self.source} does not say which barcodes are cells. Those with at least "
            f"{number_of(least, 'molecule')} are taken: {len(called):,} of {len(barcodes):,}. "
            f"For your pipeline's own "
            f"cells, give {self.options.spell('cells', 'barcodes.tsv')}."
        )
        self.notes.append(Note("cells-guessed", text, cells=len(called), least=least))
        return called


Found = tuple[str, dict[str, Cells], Sequence[Note]]


def _of_molecule_info(path: Path, form: str, chooser: _Chooser, options: Options) -> Found:
    from unseen.reading.sequencing.molecule_info import opened

    with opened(path, chooser.source, options) as info:
        called = info.called() if chooser.listed is None else info.named(chooser.listed)
        if chooser.listed:
            chooser.check(len(called))
        elif not called.size and len(info.file["count"]):
            called = chooser.large(*info.sizes())
        found = info.cells(called) if called.size else None
    if not found or not found.reads:
        raise InputError(f"{chooser.source} has no cell with reads.")
    shape = f"Cell Ranger's molecules of {info.type}" + "".join(f" ({r})" for r in info.remarks)
    return shape, {run_name(path): found}, ()


def _of_alignments(path: Path, form: str, chooser: _Chooser, options: Options) -> Found:
    from unseen.reading.sequencing.alignments import swept

    source = chooser.source
    if options.cell is None:
        options = replace(options, cell=True)
    sweep = swept(path, source, form, options, sequencing.SEG_LEN, CellTally)
    tally, names = sweep.tally, sweep.names(run_name(path))
    assert isinstance(tally, CellTally)
    if not tally.of_molecules:
        raise InputError(sweep.notes(source)[0])
    found = {
        names[library]: chooser.cells(molecules, tally.of_genes.get(library))
        for library, molecules in sorted(tally.of_molecules.items())
    }
    if len(found) == 1:
        found = {name: replace(each, sequenced=sweep.templates) for name, each in found.items()}
    found = {name: replace(each, umis="umi" in sweep.barcodes.used) for name, each in found.items()}
    return sweep.plan(form).shape, found, sweep.notes(source)


def _of_fragments(path: Path, form: str, chooser: _Chooser, options: Options) -> Found:
    from unseen.reading.sequencing.bed import Lines, batches

    file, fragments = Lines(path, chooser.source), Barcoded()
    counted = f"SELECT cell, reads, count(*) AS f FROM {file.query(form)} WHERE reads > 0"
    with file.asked(f"CREATE TEMP TABLE classes AS {counted} GROUP BY ALL", options) as (db, _):
        for batch in batches(db, "classes"):
            fragments.add(Texts.of(batch["cell"]).fingerprints(), batch["reads"], batch["f"])
    found = replace(chooser.cells(fragments), umis=False)
    return "single-cell fragments", {run_name(path): found}, ()


def run_name(path: Path) -> str:
    """Cell Ranger gives every run's files the same names, in the folder RUN/outs."""
    if not RUN_FILES.fullmatch(sample_name(path)):
        return sample_name(path)
    folder = path.absolute().parent
    return folder.parent.name if folder.name in ("outs", "count") else sample_name(path)


def _row_keys(fingerprints: Words) -> Words:
    return np.asarray(fingerprints >> READ_BITS)


def _barcodes(cells: str | Path | Iterable[str]) -> list[str]:
    """Read a list, or a table whose barcodes come first or, after a genome's name, second."""
    if not isinstance(cells, str | Path):
        return list(dict.fromkeys(map(str, cells)))
    if not Path(cells).is_file():
        raise InputError(f"Cannot read the list of cells, {cells}: it is not a file.")
    with formats.unzipped(Path(cells), str(cells)) as (content, _):
        lines = content.read().decode("utf-8-sig", errors="replace").replace('"', "").splitlines()
    rows = [re.split(r"[,\t]", line.strip()) for line in lines if line.strip()]
    # singlecell.csv and per_barcode_metrics.csv list every barcode, and mark the cells.
    for mark in {"is__cell_barcode", "is_cell"}.intersection(rows[0] if rows else ()):
        at = rows[0].index(mark)
        rows = [row for row in rows if row[at : at + 1] == ["1"]]
    bases = re.compile("[ACGTN]{8}")
    place = next((at for at, cell in enumerate(rows[-1] if rows else ()) if bases.search(cell)), 0)
    barcodes = ["".join(row[place : place + 1]) for row in rows]
    headed = barcodes and bases.search(barcodes[-1]) and not bases.search(barcodes[0])
    return list(dict.fromkeys(barcodes[bool(headed) :]))
