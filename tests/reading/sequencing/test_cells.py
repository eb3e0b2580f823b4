"""One small experiment, written in each of the vendors' layouts."""

import gzip
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from click.testing import CliRunner

from unseen import Cells, InputError, read_cells, read_library
from unseen.cli.main import main
from unseen.reading.sequencing import cells, molecule_info, tally

RNG = np.random.default_rng(0)
BARCODES = ["".join(RNG.choice(list("ACGT"), 16)) for _ in range(60)]
CALLED = np.arange(0, 60, 3)
CELL = np.repeat(np.arange(60), np.where(np.arange(60) % 3, 3, RNG.integers(100, 300, 60)))
GENE, READS = RNG.geometric(0.05, len(CELL)), RNG.geometric(0.4, len(CELL))
READS[0] = 90


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(molecule_info, "ROWS", 500)
    monkeypatch.setattr(cells, "FEWEST_TO_MERGE", 10)
    Path("cells.tsv").write_text("".join(f"{BARCODES[n]}-1\n" for n in CALLED))


def rows(spectra):
    return sorted(map(tuple, np.pad(spectra.toarray(), ((0, 0), (0, 999)))[:, :999].tolist()))


def check(found, called=CALLED, genes=True):
    [found], own = found.values(), np.isin(CELL, called)
    truth = Cells.of(CELL[own], READS[own], GENE[own])
    assert rows(found.molecules) == rows(truth.molecules)
    assert rows(found.genes) == rows(truth.genes) if genes else found.genes is None


def write_h5(order, wells=1):
    """Each well holds the same molecules twice: once as genes, and once as antibodies."""
    kinds = ["Gene Expression", "Antibody Capture"] * wells
    libraries = [{"library_type": kind, "gem_group": 1 + n // 2} for n, kind in enumerate(kinds)]
    library = np.repeat(np.arange(len(kinds)), len(order))
    with h5py.File("run.h5", "w") as file:
        for name, column, dtype in [
            ("barcode_idx", CELL, "u8"),
            ("feature_idx", GENE, "u4"),
            ("count", READS, "u4"),
            ("umi", np.arange(len(CELL)), "u4"),
        ]:
            file[name] = np.tile(column[order], len(kinds)).astype(dtype)
        file["library_idx"], file["gem_group"] = (
            library.astype("u2"),
            (1 + library // 2).astype("u2"),
        )
        file["barcodes"] = np.array(BARCODES, "S")
        file["barcode_info/pass_filter"] = np.array([(n, len(kinds) - 2, 0) for n in CALLED], "u8")
        file["library_info"] = np.array([json.dumps(libraries)], "S")
        file["metrics_json"] = json.dumps({"libraries": {"0": {"raw_read_pairs": 50_000}}})
    return "run.h5"


def write_sam(path="run.sam"):
    lines = [
        f"r{n}.{copy}\t0\tc\t{9 + copy}\t255\t9M\t*\t0\t0\t*\t*\t"
        f"CB:Z:{BARCODES[CELL[n]]}-1\tUB:Z:{n}\tGX:Z:g{GENE[n]}\n"
        for n in RNG.permutation(len(CELL))
        for copy in range(READS[n])
    ]
    Path(path).write_text("@SQ\tSN:c\tLN:900\n" + "".join(lines))
    return path


@pytest.mark.parametrize("wells", [1, 2])
@pytest.mark.parametrize("order", [np.lexsort((GENE, CELL)), RNG.permutation(len(CELL))])
def test_molecule_info_gives_its_called_cells_in_any_order(order, wells):
    found = read_cells(write_h5(order, wells))
    check(found)
    assert found["run"].sequenced == 50_000
    check(read_cells("run.h5", [BARCODES[3], f"{BARCODES[4]}-1", "TTTT-1"]), called=[3, 4])
    assert read_library("run.h5")[0]["run"].draws == wells * READS.sum()


def test_a_molecule_info_that_was_cut_down_still_gives_its_umis():
    with h5py.File("run.h5", "w") as file:
        file.update(barcode_idx=CELL.astype("u2"), count=READS.astype("u2"), barcodes=BARCODES)
    check(read_cells("run.h5"), genes=False)


@pytest.mark.parametrize("held", [100, 10**6])
def test_a_tagged_bam_gives_the_same_cells(held, monkeypatch):
    monkeypatch.setattr(tally, "MOST_HELD", held)
    monkeypatch.setattr(tally, "FEWEST_TO_SORT", 10)
    check(read_cells(write_sam(), "cells.tsv"))
    guessed = read_cells("run.sam")
    check(guessed)
    assert guessed.notes[-1].code == "cells-guessed"


def test_cell_rangers_own_list_is_found_beside_its_bam():
    matrix = Path("pbmc/outs/filtered_feature_bc_matrix")
    matrix.mkdir(parents=True)
    (matrix / "barcodes.tsv.gz").write_bytes(gzip.compress(f"{BARCODES[1]}-1\n".encode()))
    found = read_cells(write_sam("pbmc/outs/possorted_genome_bam.sam"))
    check(found, called=[1])
    assert list(found) == ["pbmc"]


def test_fragments_give_cells_without_genes():
    lines = (f"c\t{n}\t{n + 90}\t{BARCODES[CELL[n]]}-1\t{READS[n]}\n" for n in range(len(CELL)))
    Path("fragments.tsv").write_text("# id=run\n" + "".join(lines))
    marked = (f"{barcode}-1,9,{int(n in CALLED)}\n" for n, barcode in enumerate(BARCODES))
    Path("singlecell.csv").write_text("barcode,total,is__cell_barcode\n" + "".join(marked))
    check(read_cells("fragments.tsv", "singlecell.csv"), genes=False)


def test_the_command_gives_rows_and_a_plot():
    line = ["saturation", write_h5(np.arange(len(CELL))), "--depth", "2x", "--depth", "100"]
    result = CliRunner().invoke(main, [*line, "--format", "json", "--plot", "cells.svg"])
    found = json.loads(result.stdout)
    now = READS[np.isin(CELL, CALLED)].sum() / len(CALLED)
    assert [row["reads_per_cell"] for row in found[::3]] == pytest.approx([100, now, 2 * now])
    assert [row["measure"] for row in found[:3]] == ["saturation", "median_umis", "median_genes"]
    assert "Median genes per cell" in Path("cells.svg").read_text()
    assert "sequenced per cell" in CliRunner().invoke(main, line).stdout


def test_a_matrix_of_umis_is_said_to_have_no_read_counts():
    with h5py.File("filtered.h5", "w") as file:
        file["matrix/data"] = [1, 2]
    Path("raw").mkdir()
    Path("raw/matrix.mtx").write_text("%%MatrixMarket matrix coordinate integer general\n")
    Path("table.csv").write_text("gene,cell1\nACTB,4\n")
    for name in ("filtered.h5", "raw", "raw/matrix.mtx", "table.csv"):
        with pytest.raises(InputError, match="no read counts"):
            read_cells(name)


def test_bad_input_is_refused_with_its_cause():
    with pytest.raises(InputError, match="same run"):
        read_cells(write_h5(np.arange(len(CELL))), ["TTTT-1"])
    with pytest.raises(InputError, match="has no tags"):
        read_cells("run.h5", umi="UB")
    Path("cut.h5").write_bytes(Path("run.h5").read_bytes()[:9000])
    with pytest.raises(InputError, match="damaged"):
        read_cells("cut.h5")
    Path("bulk.sam").write_text("@SQ\tSN:c\tLN:900\nr\t0\tc\t9\t60\t9M\t*\t0\t0\t*\t*\n")
    with pytest.raises(InputError, match="No cell barcode"):
        read_cells("bulk.sam")
