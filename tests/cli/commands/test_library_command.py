import json
import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from unseen.cli.main import main

HISTOGRAM = "1\t36788\n2\t18394\n3\t6131\n4\t1533\n5\t307\n6\t51\n7\t7\n"
SAM = "@SQ\tSN:c\tLN:900\n" + "".join(
    f"r{n}\t0\tc\t{place}\t60\t9M\t*\t0\t0\t*\t*\tRX:Z:{umi}\n"
    for n, (place, umi) in enumerate([(1, "A"), (1, "A"), (1, "C"), (50, "A")])
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "even.hist").write_text(HISTOGRAM)
    (tmp_path / "removed.hist").write_text("1\t5000\n")
    (tmp_path / "kmers.hist").write_text(HISTOGRAM + "10001\t2\n")
    (tmp_path / "tiny.sam").write_text(SAM)


def run(*arguments, **settings):
    return CliRunner().invoke(main, ["library", *arguments], **settings)


def rows(*arguments, **settings):
    result = run(*arguments, "--format", "json", **settings)
    assert result.exit_code == 0, result.output
    return {row["measure"]: row for row in json.loads(result.stdout)}


def test_an_even_library_gets_the_figures_of_its_formula():
    found = rows("even.hist", "--depth", "200k", "--duplicate-chance", "0.9", "--target", "8e4")
    expected = {
        "reads": 99_991,
        "molecules": 63_211,
        "duplication_rate": 0.368,
        "saturation": 0.368,
        "next_read_duplicate": 0.632,
        "molecules_at_depth": 86_466,
        "duplication_rate_at_depth": 0.568,
        "reads_for_duplicate_chance": 230_259,
        "reads_for_molecules": 160_944,
    }
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected, rel=0.02)
    assert found["horizon"]["times"] > 2


def test_the_table_speaks_of_reads_and_molecules():
    result = run("even.hist", "--depth", "1e6x", "--target", "1G")
    assert "distinct molecules" in result.stdout
    assert "never" in result.stdout
    assert not {"kind", "kinds", "draws", "t"} & set(result.output.split())


def test_many_libraries_get_a_row_each_and_no_word_of_a_target(tmp_path):
    names = [f"well{number}.hist" for number in range(20)]
    for number, name in enumerate(names):
        (tmp_path / name).write_text(HISTOGRAM + f"8\t{number + 1}\n")
    result = run(*names, "--depth", "3x", "--depth", "1G")
    header, *lines = result.stdout.splitlines()
    assert ("at 3x" in header, "at 1G" in header, len(lines)) == (True, True, 20)
    assert lines[0].split()[:4] == ["well0", "100k", "63.2k", "36.8%"]
    assert "target" not in result.output
    assert len(result.stderr.splitlines()) < 6
    assert "reads for 80k" in run(*names, "--target", "80k").stdout


def test_a_known_total_of_molecules_is_never_passed():
    assert (
        rows("even.hist", "--depth", "9x", "--max-kinds", "70k")["molecules_at_depth"]["high"]
        <= 7e4
    )


def test_a_library_without_duplicates_does_not_stop_the_others():
    result = run("removed.hist", "even.hist")
    assert result.exit_code == 0
    assert "removed: No molecule was read twice" in result.stderr
    deeper = rows("removed.hist")["molecules_at_depth"]
    assert (deeper["value"], deeper["low"]) == (None, 5000)


def test_a_capped_histogram_needs_its_total_for_absolute_depths():
    assert rows("kmers.hist", "--depth", "1M")["molecules_at_depth"]["value"] is None
    assert (
        rows("kmers.hist", "--depth", "1M", "--total", "500k")["molecules_at_depth"]["times"] == 2
    )


def test_alignments_may_come_from_a_pipe_and_be_keyed_by_umi():
    assert rows("tiny.sam")["molecules"]["value"] == 3
    assert rows("-", "--umi", "RX", input=SAM)["molecules"]["value"] == 3


def test_a_terminal_shows_progress():
    terminal, device = pty.openpty()
    at_once = "from unseen.cli import main, progress; progress.PATIENCE = 0; main.main()"
    command = [sys.executable, "-c", at_once]
    environment = {**os.environ, "TERM": "xterm"}
    with os.fdopen(terminal, "rb", 0) as screen, os.fdopen(device, "wb") as stderr:
        subprocess.run(
            [*command, "library", "tiny.sam"], stderr=stderr, env=environment, check=True
        )
        assert b"100%" in screen.read(4096)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["even.hist", "--depth", "lots"], "such as 300M"),
        (["even.hist", "--depth", "0x"], "positive"),
        (["even.hist", "--duplicate-chance", "90"], "90"),
        (["even.hist", "--umi", "RX"], "BAM"),
        (["even.hist", "--total", "5"], "total"),
        (["tiny.sam", "--umi", "UMI"], "two characters"),
        (["tiny.sam", "--gene", "GX"], "--cell"),
        (["absent.bam"], "absent.bam"),
    ],
)
def test_bad_requests_are_refused_with_their_cause(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
