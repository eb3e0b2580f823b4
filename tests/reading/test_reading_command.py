import gzip
import io
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from unseen import read
from unseen.cli import progress
from unseen.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def spectrum(*arguments, stdin=None):
    return CliRunner().invoke(main, ["spectrum", *map(str, arguments)], input=stdin)


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_output_reads_back_as_the_same_samples(form, saved):
    files = [
        EXAMPLES / "corbet.tsv",
        EXAMPLES / "shakespeare.tsv",
        saved("# units: 9\nk,f\n1,4\n9,1\n", "plots.csv"),
        saved('species,007,=A1,"a, b",none\nx,1,2,3,0\ny,1,0,5,0\n'),
    ]
    written = spectrum(*files, "--format", form)
    before, after = read(files), read(saved(written.stdout, "spectra"))
    assert (after, after.names) == (before, before.names)


@pytest.mark.parametrize("stdin", [b"a\nb\na\n", gzip.compress(b"a,2\nb,1\n", mtime=0)])
def test_stdin_is_read_and_the_account_goes_to_stderr(stdin):
    result = spectrum("--format", "csv", stdin=stdin)
    assert result.stdout == "sample,k,f\nstdin,1,1\nstdin,2,1\n"
    assert "1 sample, 2 kinds, 3 draws" in result.stderr


def test_an_unclear_table_exits_2_with_the_flag_for_each_reading():
    result = spectrum(stdin=",A,B\na,1,2\n")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--shape kinds-by-samples" in result.stderr
    assert "--shape samples-by-kinds" in result.stderr


def test_a_database_is_read_by_its_url(tmp_path):
    with closing(sqlite3.connect(tmp_path / "birds.db")) as connection:
        connection.execute("CREATE TABLE seen AS SELECT 'wren' AS bird, 1 AS day")
    result = spectrum(f"sqlite:{tmp_path}/birds.db", "--table", "seen", "--kind", "bird")
    assert result.stdout.split() == ["sample", "k", "f", "seen", "1", "1"]


def test_a_url_among_files_is_refused_without_showing_its_password():
    result = spectrum("a.csv", "postgresql://ann:secret@localhost/birds")
    assert result.exit_code == 2
    assert "secret" not in result.output


def test_a_small_file_imports_nothing_heavy(saved):
    files = [str(EXAMPLES / "corbet.tsv"), str(saved("species,site\na,A\n"))]
    code = f"""import sys
from unseen.cli.main import main
main(["spectrum", *{files!r}], standalone_mode=False)
assert not {{"duckdb", "rich", "narwhals", "pandas", "scipy", "h5py"}} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_shows_on_a_terminal_only(terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bar("Reading") as report:
        read(["some words"], words=True, progress=report)
    assert ("100%" in screen.getvalue()) == terminal


def test_a_piped_library_gets_one_account_under_the_pipes_name():
    sam = "@SQ\tSN:c\tLN:99\n" + "".join(f"r{n}\t0\tc\t5\t60\t4M\t*\t0\t0\t*\t*\n" for n in (1, 2))
    assert spectrum(stdin=sam).stderr == (
        "Read stdin as SAM, keyed by strand and unclipped 5' ends: 1 sample, 1 molecule, 2 reads.\n"
    )
