import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from unseen import forecast, read
from unseen.cli.main import main
from unseen.cli.saving import written_whole
from unseen.forecasting.methods import METHODS
from unseen.values.errors import InputError

HUNDRED_KINDS = "k,f\n1,60\n2,20\n3,9\n5,8\n40,3\n"
SITES = "species,pond,bog,=cmd\nnewt,5,0,1\nfrog,1,0,1\ntoad,2,0,7\n"


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin)


def test_a_bare_file_prints_the_answer_on_one_screen(examples):
    result = run(examples / "shakespeare.tsv")
    assert "884,647 draws of 31,534 kinds" in result.stdout
    assert "next draw adds a new kind is 1.63%" in result.stdout
    assert "times the sample: up to there" in result.stdout
    assert len(result.output.splitlines()) <= 24


def test_input_can_be_piped():
    assert "5 draws of 4 kinds" in run(stdin="k\tf\n1\t3\n2\t1\n").stdout


def test_csv_and_json_hold_the_librarys_numbers(examples):
    path = examples / "shakespeare.tsv"
    [as_json] = json.loads(run("forecast", path, "-t", 9, "--format", "json").stdout)
    [as_csv] = csv.DictReader(io.StringIO(run("forecast", path, "-t", 9, "--format", "csv").stdout))
    columns = ["sample", "t", "size", "new", "low", "high", "horizon", "method", "notes"]
    assert list(as_json) == [*list(as_csv), "note_details"]
    assert list(as_csv) == columns
    assert as_json["new"] == float(as_csv["new"]) == forecast(read(path)["shakespeare"], 9).value
    assert as_json["size"] == 8_846_470


def test_a_size_may_be_abbreviated_and_methods_repeated(examples):
    arguments = ["--size", "2M", "--method", "chao", "--method", "rational", "--format", "json"]
    rows = json.loads(run("forecast", examples / "shakespeare.tsv", *arguments).stdout)
    assert [(row["size"], row["method"]) for row in rows] == [(2e6, "chao"), (2e6, "rational")]


def test_all_methods_stand_side_by_side_though_one_refuses(examples):
    arguments = ["-t", 5, "--method", "all", "--format", "json"]
    rows = json.loads(run("forecast", examples / "shakespeare.tsv", *arguments).stdout)
    by_method = {row["method"]: row for row in rows}
    assert list(by_method) == ["poisson-mixture", *METHODS]
    assert by_method["good-toulmin"]["new"] is None
    assert "t = 1" in by_method["good-toulmin"]["notes"]


@pytest.mark.parametrize("command", [["summary"], ["forecast", "-t", 1], ["effort", "--new", 1]])
def test_an_empty_site_keeps_its_row_and_a_label_stays_text(command):
    rows = list(csv.DictReader(io.StringIO(run(*command, "--format", "csv", stdin=SITES).stdout)))
    notes = {row["sample"]: row["notes"] for row in rows}
    assert list(notes) == ["pond", "bog", "'=cmd"]
    assert notes["bog"] == "The sample is empty."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["forecast", "-t", "-1"], "not negative"),
        (["forecast", "--size", "5"], "rarefaction"),
        (["forecast", "-t", "1", "--size", "5"], "not both"),
        (["effort"], "either --new"),
    ],
)
def test_bad_requests_exit_2_with_one_message(examples, arguments, message):
    result = run(*arguments, examples / "shakespeare.tsv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_histogram_loads_no_heavy_library(examples):
    arguments = ["-X", "importtime", "-m", "unseen", examples / "shakespeare.tsv"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "scipy.special" in loaded or "scipy.special._ufuncs" in loaded
    assert not loaded & {
        "duckdb",
        "matplotlib",
        "narwhals",
        "rich",
        "scipy.stats",
        "scipy.optimize",
    }


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    def fail_halfway():
        with written_whole(path) as scratch:
            scratch.write_text("half")
            raise InputError("Stopped.")

    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(InputError, match="Stopped"):
        fail_halfway()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("command", "most"),
    [
        (["summary"], 10),
        (["forecast", "-t", 99], 10),
        (["richness"], 110),
        (["diversity", "-q", 0, "-q", 1], 110),
        (["diversity", "--curve", "--end", "1M"], 110),
    ],
)
def test_no_limit_passes_a_known_total(command, most):
    result = run(*command, "--max-kinds", 110, "--format", "json", stdin=HUNDRED_KINDS)
    assert max(row["high"] for row in json.loads(result.stdout)) == most


def test_effort_may_follow_chaos_curve():
    asked = ("effort", "--coverage", 0.99, "--format", "json")
    (ours,), (chao,) = (
        json.loads(run(*asked, *method, stdin=HUNDRED_KINDS).stdout)
        for method in ([], ["--method", "chao"])
    )
    assert 0 < chao["further"] < ours["further"]
