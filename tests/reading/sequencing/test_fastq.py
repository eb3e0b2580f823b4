"""Reads before alignment, from molecules that are known."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from unseen import InputError, Spectrum, read_libraries, read_library
from unseen.cli.main import main
from unseen.reading.sequencing import fastq, plates


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fastq, "CHUNK_BYTES", 100_000)


def sequenced(reads=6000, molecules=3000, error=0.0):
    """Return the true spectrum, and both reads of each pair. Many molecules share a first read."""
    rng = np.random.default_rng(0)
    bases, drawn = rng.integers(0, 4, (2, molecules, 60)), rng.integers(0, molecules, reads)
    bases[1, 1::2] = bases[1, ::2]
    found = bases[:, drawn]
    found = (found + (rng.random(found.shape) < error) * rng.integers(1, 4, found.shape)) % 4
    texts = np.array(list(b"ACGT"), np.uint8)[found].view("S60")[..., 0].astype(str)
    return Spectrum.from_items(drawn), *texts.tolist()


def text(reads, first=0, mate=""):
    named = enumerate(reads, first)
    return "".join(f"@r{n}{mate} x\n{read}\n+\n{'I' * len(read)}\n" for n, read in named)


def totals(*files):
    result = CliRunner().invoke(main, ["library", *files, "--format", "json"])
    assert result.exit_code == 0, result.output
    rows = [row for row in json.loads(result.stdout) if row["measure"] in ("reads", "molecules")]
    return [(row["sample"], row["value"]) for row in rows]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_reads_without_errors_give_the_true_spectrum(ending):
    truth, reads, _ = sequenced()
    Path("a.fq").write_bytes(text(reads).replace("\n", ending).rstrip().encode())
    assert read_library("a.fq")[0] == {"a": truth}


def test_sequencing_errors_are_mended_and_reported():
    truth, reads, _ = sequenced(error=0.003)
    Path("a.fq").write_text(text(reads))
    found, (_, note) = read_library("a.fq")
    assert found["a"].kinds == pytest.approx(truth.kinds, rel=0.005)
    as_read = len({read[:48] for read in reads})
    assert note.figures["inflation"] == pytest.approx(as_read / truth.kinds - 1, rel=0.1)


def test_the_lanes_and_mates_of_a_library_are_read_as_one(monkeypatch):
    monkeypatch.setattr(plates, "WORTH_A_PROCESS", 0)
    truth, reads, mates = sequenced(error=0.003)
    files = {"b.fq.1.gz": text(mates, mate="/1"), "b.fq.2.gz": text(reads, mate="/2")}
    for lane, start in (("L001", 0), ("L002", 3000)):
        for read, bases in (("I1", ["ACGT"] * 6000), ("R2", reads), ("R1", mates)):
            files[f"a_S1_{lane}_{read}_001.fastq.gz"] = text(bases[start : start + 3000], start)
    for name, content in files.items():
        Path(name).write_bytes(gzip.compress(content.encode(), 1))
    Path("c.fq").write_text("".join(text([reads[n]], n) + text([mates[n]], n) for n in range(6000)))
    expected = (6000, pytest.approx(truth.kinds, rel=0.002))
    assert totals(*files, "c.fq") == [(name, n) for name in ("b", "a_S1", "c") for n in expected]


def test_replicates_that_end_in_1_and_2_stay_apart():
    Path("rep_1.fq").write_text(text(["ACGT" * 9] * 2))
    Path("rep_2.fq").write_text(text(["ACGT" * 9] * 3, first=50))
    assert totals("rep_1.fq", "rep_2.fq")[::2] == [("rep_1", 2), ("rep_2", 3)]


def test_names_give_umis_and_optical_duplicates():
    places = ["1101:900:900:AAAAAA", "1101:905:905:AAAAAA", "1102:9:9:AAAAAA", "1103:9:9:CCGGTT"]
    Path("a.fq").write_text("".join(f"@A:1:F:1:{at} 1:N:0:ACGT\nACGT\n+\nIIII\n" for at in places))
    [found] = read_library("a.fq")[0].values()
    assert (found, found.optical) == ({1: 1, 2: 1}, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(["ACGT"] * 3).encode()[:-3], "line 9"),
        (text(["ACGT"] * 3).encode()[:-8], "line 9"),
        (gzip.compress(text(sequenced()[1]).encode())[:-900], "cut short"),
    ],
    ids=["qualities", "bases", "gzip"],
)
def test_a_file_that_is_cut_short_is_refused(content, message):
    Path("a.fq").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_library("a.fq")


@pytest.mark.parametrize("shorter", ["a_R1.fq", "a_R2.fq"])
def test_mates_that_are_out_of_step_are_refused(shorter):
    for name in ("a_R1.fq", "a_R2.fq"):
        Path(name).write_text(text(["ACGT"] * (4 if name == shorter else 6)))
    assert "out of step" in CliRunner().invoke(main, ["library", "a_R1.fq", "a_R2.fq"]).stderr


def test_a_cell_and_a_umi_in_the_name_are_one_molecule_wherever_its_reads_start():
    truth, reads, _ = sequenced()
    molecule = {read: number for number, read in enumerate(dict.fromkeys(reads))}
    others = sequenced(molecules=10**4)[1]
    cells = [read[:16] for read in others[:20]]
    names = (f"r{n}_{cells[molecule[read] % 20]}_{read[:12]}" for n, read in enumerate(reads))
    lines = (f"@{n}\n{read}\n+\n{'I' * 60}\n" for n, read in zip(names, others, strict=True))
    Path("a.fq").write_text("".join(lines))
    assert read_library("a.fq")[0] == {"a": truth}


@pytest.mark.parametrize("after", ["", "T" * 30, "TTTCTTATATGGGACGTACGT"])
def test_raw_single_cell_reads_are_refused_unless_fragments_are_asked_for(after):
    truth, reads, mates = sequenced()
    Path("a_R1.fq").write_text(text([read[:28] + after for read in reads]))
    Path("a_R2.fq").write_text(text(mates))
    files = [Path("a_R1.fq"), Path("a_R2.fq")]
    with pytest.raises(InputError, match="cell barcodes and UMIs"):
        read_libraries(files)
    assert read_libraries(files, cell=False) == {"a": truth}
