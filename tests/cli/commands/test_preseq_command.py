import json
import os
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from unseen.cli.main import main

CLASSES = {1: 36840, 2: 18178, 3: 6177, 4: 1550, 5: 297, 6: 42, 7: 4}
GAMMA = dict(enumerate([44277, 14622, 4925, 1599, 579, 191, 55, 23, 9, 2], 1))
# preseq 3.2.0 printed these for `c_curve -s 10000`. Its sums run a few units high.
RECORDED = [0, 9519, 18131, 25919, 32966, 39341, 45111, 50329, 55054, 59331]
PAIRS = "@SQ\tSN:c\tLN:900\n" + "".join(
    f"{name}\t{flag}\tc\t{place}\t60\t9M\t=\t{mate}\t0\t*\t*\n"
    for name, flag, place, mate in [
        ("a", 99, 1, 200),
        ("b", 99, 1, 300),
        ("a", 147, 200, 1),
        ("b", 147, 300, 1),
    ]
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.hist").write_text("".join(f"{k}\t{f}\n" for k, f in CLASSES.items()))
    Path("in.sam").write_text(PAIRS)


def run(line):
    return CliRunner().invoke(main, ["preseq", *line.split()])


def lines(line):
    result = run(line)
    assert result.exit_code == 0, result.output
    return result.stdout.splitlines()


def test_the_default_curve_has_preseqs_header_rows_and_decimals():
    header, zeros, *rows = lines("lc_extrap -H in.hist")
    assert header == "TOTAL_READS\tEXPECTED_DISTINCT\tLOWER_0.95CI\tUPPER_0.95CI"
    assert zeros == "0\t0\t0\t0"
    assert all(re.fullmatch(r"\d+\.\d(\t\d+\.\d){3}", row) for row in rows)
    depths, value, low, high = np.loadtxt(rows).T
    assert depths.tolist() == [1e6 * n for n in range(1, 10_000)]
    assert (np.diff([value, low, high]) >= 0).all()
    assert ((low <= value) & (value <= high)).all()


def test_quick_leaves_out_the_limits_and_cval_names_them():
    assert lines("lc_extrap -Q -H in.hist -e 1e6") == ["TOTAL_READS\tEXPECTED_DISTINCT", "0\t0"]
    assert lines("lc_extrap -c 0.9 -H in.hist -e 1e6")[0].endswith("LOWER_0.9CI\tUPPER_0.9CI")


def test_c_curve_agrees_with_preseq():
    header, *rows = lines("c_curve -s 10000 -H in.hist")
    assert header == "total_reads\tdistinct_reads"
    assert [row.split("\t")[0] for row in rows] == [str(10_000 * n) for n in range(10)]
    assert [int(row.split("\t")[1]) for row in rows] == pytest.approx(RECORDED, abs=6)


def test_c_curve_keeps_six_digits_beyond_two_billion_molecules():
    Path("big.hist").write_text("1\t3000000000\n2\t300000000\n")
    # Of 3e8 doubled molecules, a share (2e8 / 3.6e9)² shows both copies.
    assert lines("c_curve -H big.hist -s 2e8")[2] == "200000000\t1.99074e+08"


def test_both_spellings_agree_and_idle_flags_change_nothing():
    short = lines("lc_extrap -H -s 5e4 -e 3e5 -c 0.9 in.hist")
    assert len(short) == 7
    long = "lc_extrap in.hist -hist -step 5e4 -extrap 3e5 -cval 0.9"
    assert lines(f"{long} -seed 1 -boots 9 -terms 8 -defects -threads 2 -verbose") == short
    assert lines(f"{long} -r 1 -n 9 -x 8 -D -t 2 -v -l 100 -P") == short


def test_vals_are_one_count_a_line():
    Path("in.vals").write_text("1\n1\n0\n3\n")
    assert "TOTAL READS     = 5\nDISTINCT READS  = 3\n" in run("c_curve -v -V in.vals").stderr


@pytest.mark.parametrize(
    ("flags", "histogram"),
    [("-bam", "2\t1\n"), ("-B -P", "1\t2\n"), ("-bam -pe -seg_len 250", "1\t3\n"), ("", "2\t1\n")],
)
def test_alignments_are_counted_as_the_flags_say(flags, histogram):
    lines(f"c_curve {flags} -hist-out counts.txt in.sam")
    assert Path("counts.txt").read_text() == histogram


def test_without_duplicates_only_the_lower_limit_is_given():
    Path("removed.hist").write_text("1\t5000\n")
    result = run("lc_extrap -H removed.hist -s 4000 -e 9000")
    assert result.stdout.splitlines()[2:] == [
        "4000.0\t4000.0\t4000.0\t4000.0",
        "8000.0\tnan\t5000.0\t8000.0",
    ]
    assert "already been removed" in result.stderr


def test_a_pipeline_finds_a_version():
    assert re.search(r"Version: (\S+)\s+Usage:", run("").stderr)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-H in.hist -o absent/out.txt", "Cannot write"),
        ("-H in.hist -o in.hist", "is an input"),
        ("-B empty.bam -o out.txt", "is empty"),
        ("-B absent.bam -o out.txt", "No such file"),
        ("in.hist -o out.txt", "give -H or -V"),
        ("-H in.hist -s 1 -o out.txt", "larger -s"),
        ("-H in.hist -s nan -o out.txt", "larger -s"),
        ("-H in.hist -c 95 -o out.txt", "confidence"),
    ],
)
def test_a_failure_is_explained_and_leaves_no_file(line, message):
    Path("empty.bam").touch()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(f"lc_extrap {line}")
    assert result.exit_code == 2
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_long_curve_is_written_a_block_at_a_time():
    lines("lc_extrap -H in.hist -e 2e6")
    tracemalloc.start()
    lines("lc_extrap -H in.hist -s 1000 -e 6e8 -o long.txt")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Path("long.txt").stat().st_size / 2
    table = np.loadtxt("long.txt", skiprows=1)
    assert table[:, 0].tolist() == list(range(0, 600_000_000, 1000))
    assert table[::1000] == pytest.approx(np.loadtxt(lines("lc_extrap -H in.hist -e 6e8")[1:]))


@pytest.mark.parametrize(
    ("classes", "flags", "recorded"),
    [
        (CLASSES, "", "100418.4\t1"),
        (GAMMA, "", "161515.3\t2"),
        (GAMMA, "-p 1", "133319.8\t1"),
    ],
)
def test_the_quick_bound_is_the_one_that_preseq_printed(classes, flags, recorded):
    Path("in.hist").write_text("".join(f"{k}\t{f}\n" for k, f in classes.items()))
    header = "quadrature_estimated_unobs\tn_points"
    assert lines(f"bound_pop -Q {flags} -H in.hist") == [header, recorded]


@pytest.mark.parametrize(
    ("name", "column"), [("bound_pop", "median_estimated_unobs"), ("pop_size", "pop_size_estimate")]
)
def test_the_size_of_an_even_library_of_100_000_molecules(name, column):
    header, row = lines(f"{name} -H in.hist -n 100 -c 0.95 -r 1")
    assert header == f"{column}\tlower_ci\tupper_ci"
    value, low, high = map(float, row.split())
    assert 95_000 < low <= value <= high
    assert value == pytest.approx(100_000, rel=0.05)


def test_a_quick_pop_size_is_a_curve_of_so_many_steps():
    assert len(lines("pop_size -Q -s 7 -e 1e6 -H in.hist")) == 2 + 7


COVERING = {
    # The mates overlap from 6 to 9, and the third read has an intron from 8 to 17.
    "in.sam": "@SQ\tSN:c\tLN:900\n"
    "a\t99\tc\t1\t60\t9M\t=\t6\t0\t*\t*\n"
    "b\t0\tc\t5\t60\t2S3M10N4M\t*\t0\t0\t*\t*\n"
    "a\t147\tc\t6\t60\t9M\t=\t1\t0\t*\t*\n",
    "in.bed": "d\t4\t7\nc\t17\t21\nd\t0\t14\n",
    "in.mr": "c\t0\t14\ta\t0\t+\tACGTACGTACGTAC\tI\nc\t4\t21\tb\t0\t+\tACGNNNNNNNNNNACGT\tI\n",
}


@pytest.mark.parametrize("name", COVERING)
def test_gc_extrap_counts_the_reads_over_each_base(name):
    Path(name).write_text(COVERING[name])
    header, _, first = lines(f"gc_extrap -s 100 -e 200 -b 10 -w 900 -hist-out counts.txt {name}")
    assert Path("counts.txt").read_text() == "1\t15\n2\t3\n"
    assert header == "TOTAL_BASES\tEXPECTED_COVERED_BASES\tLOWER_95%CI\tUPPER_95%CI"
    _, value, low, high = map(float, first.split())
    assert 18 <= low <= value <= high <= 100
    assert lines(f"gc_extrap -Q -e 1e8 {name}") == ["TOTAL_BASES\tEXPECTED_DISTINCT", "0\t0"]


# As nf-core's modules and nf-core/eager write them, with a lower -e for eager's ten million rows.
PIPELINES = """
preseq lc_extrap -verbose -bam -seed 1 -seg_len 100000000 -pe -output a.lc_extrap.txt in.sam
preseq c_curve -verbose -bam -seed 1 -pe -output a.c_curve.txt in.sam
preseq c_curve -s 1000 -o b.preseq -H in.hist
preseq lc_extrap -s 1000 -o c.preseq -B in.sam -P -n 100 -e 10000000 -cval 0.95 -x 100
echo $(preseq 2>&1) | sed 's/^.*Version: //; s/Usage:.*$//'
"""


def test_through_a_link_the_command_is_preseq():
    Path("unseen").write_text(f"#!{sys.executable}\nfrom unseen.cli.main import main\nmain()\n")
    Path("unseen").chmod(0o755)
    Path("preseq").symlink_to("unseen")
    environment = os.environ | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", PIPELINES], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.fullmatch(r"unseen-\S+\s+", done.stdout)
    assert len(Path("c.preseq").read_text().splitlines()) == 10_001


@pytest.mark.external
def test_multiqc_finds_and_plots_the_curves():
    Path("results").mkdir()
    Path("removed.hist").write_text("1\t5000\n")
    lines("lc_extrap -H in.hist -s 2e4 -e 1e6 -o results/full.txt")
    lines("lc_extrap -H in.hist -s 2e4 -e 1e6 -Q -o results/quick.txt")
    lines("c_curve -H in.hist -s 2e4 -o results/within.txt")
    lines("lc_extrap -H removed.hist -s 2e3 -e 1e4 -o results/removed.txt")
    offline = ["--no-version-check", "--no-megaqc-upload", "--no-ai"]
    subprocess.run(["multiqc", "results", "--strict", *offline], check=True, capture_output=True)
    report = json.loads(Path("multiqc_data/multiqc_data.json").read_text())
    (plot,) = report["report_plot_data"].values()
    curves = {line["name"]: line["pairs"] for line in plot["datasets"][0]["lines"]}
    assert {"full", "quick", "within", "removed"} <= set(curves)
    reads, distinct = np.loadtxt("results/full.txt", skiprows=1, usecols=(0, 1))[5]
    assert pytest.approx([reads / 1e6, distinct / 1e6], rel=1e-3) in curves["full"]
