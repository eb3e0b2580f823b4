"""Nothing is lost or leaked in outputs."""

import os
import signal
import subprocess
import sys
import time

import openpyxl
import pytest
from click.testing import CliRunner

from unseen.cli.main import main
from unseen.cli.saving import written_whole

HISTOGRAM = "1\t900\n2\t300\n3\t70\n4\t9\n"
UNSEEN = [sys.executable, "-m", "unseen"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.hist").write_text(HISTOGRAM)


@pytest.mark.parametrize(
    "line",
    [
        "preseq c_curve -H - -o in.hist",
        "preseq c_curve -H /dev/fd/0 -hist-out in.hist",
        "report -o in.hist",
        "report ./- -o in.hist",
    ],
)
def test_the_file_behind_stdin_is_not_written_over(line, tmp_path):
    with (tmp_path / "in.hist").open() as stdin:
        result = subprocess.run([*UNSEEN, *line.split()], stdin=stdin, capture_output=True)
    assert (result.returncode, b"is an input" in result.stderr) == (2, True)
    assert (tmp_path / "in.hist").read_text() == HISTOGRAM


def test_a_log_behind_stdout_keeps_its_lines(tmp_path):
    (log := tmp_path / "log").write_text("before\n")
    with log.open("a") as stdout:
        line = "preseq c_curve -H in.hist -o /dev/stdout"
        subprocess.run([*UNSEEN, *line.split()], stdout=stdout, check=True)
    assert log.read_text().startswith("before\ntotal_reads")


def test_two_outputs_may_not_share_a_file():
    result = CliRunner().invoke(main, "preseq c_curve -H in.hist -o out -hist-out ./out")
    assert (result.exit_code, "both name" in result.stderr) == (2, True)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_an_output_keeps_its_mode_and_its_scratch_file_is_no_more_open(mode, tmp_path):
    (path := tmp_path / "out").write_text("old")
    path.chmod(mode)
    with written_whole(path) as scratch:
        scratch.write_text("new")
        assert scratch.stat().st_mode & 0o777 & ~mode == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)


def test_a_new_output_follows_the_umask(tmp_path):
    with written_whole(tmp_path / "out"):
        pass
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "in.hist").stat().st_mode


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("line", ["preseq c_curve - -o out/table", "report -o out/page.html"])
def test_a_stopped_command_leaves_no_temporary_file(line, stop, tmp_path):
    folders = [tmp_path / "out", tmp_path / "tmp"]
    for folder in folders:
        folder.mkdir()
    with subprocess.Popen(
        [*UNSEEN, *line.split()],
        stdin=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(folders[1])},
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as waiting:
        deadline = time.monotonic() + 60
        while not any(folders[1].glob("unseen-*/*")):
            assert waiting.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)
        assert any(folders[0].iterdir())
        waiting.send_signal(stop)
        assert waiting.wait() == -stop
    assert [file for folder in folders for file in folder.iterdir()] == []


def page_of(*files):
    result = CliRunner().invoke(main, ["report", *map(str, files), "-o", "page.html"])
    assert result.exit_code == 0, result.output
    with open("page.html", encoding="utf-8") as page:  # noqa: PTH123
        return page.read()


def test_a_report_tells_namesakes_apart_without_their_whole_paths(tmp_path):
    files = [tmp_path / "ann lee" / year / "plots.csv" for year in ("2023", "2024")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text("species,pond,bog\nnewt,4,1\nfrog,1,2\ntoad,1,1\n")
    page = page_of(*files)
    assert "2023/plots" in page
    assert "2024/plots" in page
    assert tmp_path.name not in page
    assert "ann lee" not in page


def test_a_report_shortens_samples_that_are_named_by_path(tmp_path):
    table = "species,/home/ann/a.bam,/home/ann/b.bam\nnewt,4,1\nfrog,1,2\ntoad,1,1\n"
    (tmp_path / "counts.csv").write_text(table)
    page = page_of("counts.csv")
    assert "a.bam" in page
    assert "/home" not in page


def test_a_report_hides_the_folder_of_sheets_that_share_names_and_of_unread_files(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("later")):
        for row in (["species", "pond", "bog"], ["newt", 4, 1], ["frog", 1, 2], ["toad", 1, 1]):
            sheet.append(row)
    book.save(tmp_path / "field.xlsx")
    (tmp_path / "cut.bam").write_bytes(b"BAM")
    page = page_of(tmp_path / "field.xlsx", tmp_path / "cut.bam")
    assert "later" in page
    assert "cut.bam" in page
    assert tmp_path.name not in page
