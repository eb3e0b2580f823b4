"""Small synthetic files after those of real pipelines, through `unseen library`."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from unseen import InputError
from unseen.cli.main import main
from unseen.reading.sequencing import read_library


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("files"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(main, ["library", *line.split(), "--format", "json"])


def rows(line):
    result = run(line)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def figures(line):
    return {row["measure"]: row["value"] for row in rows(line)}


@pytest.mark.parametrize(
    ("line", "reads", "molecules"),
    [
        ("frag5_shared.tsv", 1616, 420),
        ("frag6_shared.tsv", 1616, 420),
        ("frag5_prefixed.tsv", 305, 189),
        ("umi_in_RX.sam", 339, 200),
        ("umi_in_name.sam", 339, 200),
        ("tenx.sam", 339, 200),
        ("duplex.sam", 106, 30),
        ("duplex.sam --umi RX", 106, 30),
        ("optical.bam", 2000, 1965),
        ("regexnull.metrics", 336, 200),
        ("totals_only.csv", 2_000_000, 1_600_000),
        ("markdup_stats.txt", 995_000, 795_000),
        ("hic.stats", 800_000, 700_000),
        ("spaces.bed", 3, 2),
        ("small_contigs.sam", 24, 16),
    ],
)
def test_reads_and_molecules_are_counted(line, reads, molecules):
    found = figures(line)
    assert (found["reads"], found["molecules"]) == (reads, molecules)
    assert found["duplication_rate"] == pytest.approx(1 - molecules / reads)


def test_optical_duplicates_do_not_make_a_library_look_poor():
    assert figures("optical.bam --depth 10x")["molecules_at_depth"] == pytest.approx(16_500, 0.05)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("one.fasta", "FASTA"),
        ("ntc.sam", "only 1 unmapped"),
    ],
)
def test_what_gives_no_histogram_is_refused_as_what_it_is(name, message):
    result = run(name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("## METRICS CLASS\tpicard.analysis.InsertSizeMetrics\n", "other than duplicates"),
        ("90 + 0 in total (QC-passed reads + QC-failed reads)\n", "statistics of samtools"),
        ("%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 1 4\n", "no read counts"),
        ("reads,distinct\n900,0\n", "cannot both be right"),
        ("total_reads\tdistinct_reads\n0\t0\n100\t90\n", "curve from preseq"),
        ("chr1\t0\t50\t3\nchr1\t50\t90\t4\nchr1\t90\t200\t1\n", "coverage"),
        ("chr1\t0\t50\tp1\t9\t.\t4.5\t3.2\t1.1\t20\n", "peaks"),
    ],
)
def test_the_other_files_of_a_pipeline_are_refused(text, message):
    Path("other.txt").write_text(text)
    result = run("other.txt")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_table_of_totals_has_a_library_in_each_row():
    Path("totals.csv").write_text("sample;total_reads;unique\na;900;700\nb;50;9\n")
    found = read_library("totals.csv")[0]
    assert {name: (each.draws, each.kinds) for name, each in found.items()} == {
        "a": (900, 700),
        "b": (50, 9),
    }


def test_samtools_totals_are_of_pairs_without_optical_duplicates():
    counts = {"READ": 2000, "WRITTEN": 2000, "EXAMINED": 2000, "PAIRED": 2000}
    counts |= {"DUPLICATE PAIR": 600, "DUPLICATE SINGLE": 0, "DUPLICATE PAIR OPTICAL": 200}
    Path("lab.json").write_text(json.dumps({"COMMAND": "x"} | counts, indent=1))
    found = figures("lab.json")
    assert (found["reads"], found["molecules"]) == (900, 700)
    assert figures("lab.json --no-optical")["reads"] == 1000


def test_hi_c_pairs_are_copies_if_both_sides_agree():
    sides = ["a 5 b 9 + -", "b 9 a 5 - +", "a 5 b 9 + +", "! 0 a 5 - +", "a 5 b 8 + -"]
    header = ["## pairs format v1.0", *(f"#chromsize: contig{n} 900" for n in range(9000))]
    lines = (f"r{n} {each} UU".replace(" ", "\t") for n, each in enumerate(sides))
    Path("hic.pairs").write_text("\n".join([*header, *lines, ""]))
    assert read_library("hic.pairs")[0] == {"hic": {1: 2, 2: 1}}


def test_a_histogram_may_be_headed_reads_and_molecules():
    Path("histogram.csv").write_text("reads,molecules\n1,90\n2,20\n3,2\n")
    assert figures("histogram.csv --shape histogram")["molecules"] == 112
    with pytest.raises(InputError, match="is not BAM"):
        read_library("histogram.csv")


@pytest.mark.parametrize(
    "url", ["postgresql://ann:hunter2@db/x", "ann:hunter2@db/x.bam", "host=db password=hunter2"]
)
def test_a_password_is_not_echoed(url):
    with pytest.raises(InputError, match="not a file") as refusal:
        read_library(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("regexnull.metrics", {"umi": False}),
        ("regexnull.metrics", {"key": "preseq"}),
        ("frag5_shared.tsv", {"optical": False}),
        ("frag5_shared.tsv", {"key": "preseq"}),
        ("spaces.bed", {"gene": "GX"}),
        ("tenx.sam", {"cell": "CB", "key": "preseq"}),
    ],
)
def test_an_option_that_cannot_apply_is_refused(name, options):
    with pytest.raises(InputError, match=f"{next(iter(options))}="):
        read_library(name, **options)


@pytest.mark.parametrize(
    ("line", "molecules"),
    [("umi_in_RX.sam --no-umi", 10), ("tenx.sam --no-cell", 200), ("duplex.sam --no-umi", 30)],
)
def test_flags_turn_the_barcodes_off(line, molecules):
    assert figures(line)["molecules"] == molecules


def test_a_flag_keeps_the_optical_duplicates():
    assert figures("optical.bam --no-optical")["reads"] == 2483


def test_an_empty_or_unreadable_library_gets_a_row_and_stops_no_other():
    Path("cut.bam").write_bytes(Path("optical.bam").read_bytes()[:5000])
    Path("run.log").write_text("Started the run\nAligned the reads\nDone\n")
    found = rows("umi_in_RX.sam ntc.sam cut.bam run.log")
    reads = {row["sample"]: row for row in found if row["measure"] == "reads"}
    values = {name: row["value"] for name, row in reads.items()}
    assert values == {"umi_in_RX": 339, "ntc": 0, "cut": None, "run": None}
    assert "empty" in reads["ntc"]["notes"]
    assert "truncated" in reads["cut"]["notes"]


@pytest.mark.parametrize(
    "line",
    [
        "tenx.sam --cell CB --sample CB",
        "spaces.bed frag5_shared.tsv --key molecule --pool",
        "umi_in_RX.sam regexnull.metrics --no-umi",
    ],
)
def test_no_flag_is_dropped_in_silence(line):
    result = run(line)
    assert (result.exit_code, "does not apply" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "Input reads: 900\nKept reads: 700\nDone.\n",
        "mapped\t900\nunmapped\t70\nchimeric\t3\n",
        "".join(f"step{n}\t{9000 - 7 * n}\n" for n in range(30)),
        "2000000\t1600000\n",
    ],
)
def test_a_table_that_merely_has_numbers_is_no_library(text):
    Path("other.txt").write_text(text)
    assert run("other.txt").exit_code == 2


def test_a_list_of_barcodes_is_a_library_on_the_users_word():
    Path("umis.txt").write_text("AAC\nAAC\nGGT\n")
    assert "--shape items" in run("umis.txt").stderr
    assert figures("umis.txt --shape items")["molecules"] == 2
