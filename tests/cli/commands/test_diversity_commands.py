import json
import math

import pytest
from click.testing import CliRunner

from unseen.cli.main import main


@pytest.fixture
def run(tmp_path):
    table = tmp_path / "sites.csv"
    table.write_text("species,pond,bog,ditch\na,400,0,25\nb,300,0,0\nc,200,0,0\nd,100,0,0\n")
    return lambda name, *options: CliRunner().invoke(main, [name, str(table), *options])


@pytest.fixture
def rows(run):
    return lambda *arguments: json.loads(run(*arguments, "--format", "json").stdout)


def test_every_site_has_a_row_with_its_notes(rows):
    pond, bog, ditch = rows("diversity", "-q", "0", "--coverage", "0.9")
    assert list(pond) == [
        "sample",
        "q",
        "size",
        "coverage",
        "value",
        "low",
        "high",
        "notes",
        "note_details",
    ]
    assert round(pond["size"], 2) == 8.04
    assert (bog["value"], bog["notes"]) == (None, "The sample is empty.")
    assert ditch["value"] == pytest.approx(1)


def test_a_profile_has_thirteen_orders(rows):
    assert [row["q"] for row in rows("diversity", "--profile")[:13]] == [q / 4 for q in range(13)]


def test_a_step_asks_for_a_curve(rows):
    sizes = [row["size"] for row in rows("diversity", "-q", "0", "--step", "500")]
    assert sizes == [1, 501, 1000, None, 1, 25]


def test_sites_are_set_against_a_baseline(rows):
    pond, _ = rows("compare", "-q", "0", "--size", "25", "--against", "ditch")
    assert (pond["sample"], pond["minus"], round(pond["difference"])) == ("pond", "ditch", 3)


def test_entropy_and_effective_number_have_their_own_columns(rows):
    pond = rows("entropy", "--bits", "--method", "plug-in")[0]
    assert pond["entropy_bits"] == pytest.approx(
        -sum(p * math.log2(p) for p in (0.4, 0.3, 0.2, 0.1))
    )
    assert pond["effective"] == pytest.approx(2 ** pond["entropy_bits"])


@pytest.mark.parametrize(("name", "expected"), [("evenness", 7 / 9), ("completeness", 1)])
def test_evenness_and_completeness_answer_by_order(rows, name, expected):
    assert rows(name, "-q", "2")[0]["value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [("--curve", "--size", "9"), ("--coverage", "95"), ("--size", "9", "--coverage", ".5")],
)
def test_a_bad_request_exits_with_one_message(run, options):
    result = run("diversity", *options)
    assert (result.exit_code, result.stdout, result.stderr.count("Error:")) == (2, "", 1)


def test_cover_gives_observed_diversity_and_plug_in_entropy_only():
    def run(*arguments):
        cover = "species,meadow\nclover,37.5\nrye,12.5\nvetch,12.5\n"
        return CliRunner().invoke(main, [*arguments, "--format", "json"], input=cover)

    (hill,) = json.loads(run("diversity", "-q", "2", "--method", "observed").stdout)
    (shannon,) = json.loads(run("entropy", "--method", "plug-in").stdout)
    assert (hill["value"], hill["low"]) == (pytest.approx(25 / 11), None)
    assert shannon["effective"] == pytest.approx(0.6**-0.6 * 0.2**-0.4)
    assert run("diversity").exit_code == run("entropy").exit_code == 2


def test_one_sample_is_not_compared(run):
    result = run("compare", "--pool")
    assert result.exit_code == 2
    assert "several samples" in result.stderr
    assert "--group" in result.stderr


def test_beta_of_complete_sites_is_at_a_coverage_that_they_can_tell_from_1(tmp_path):
    table = tmp_path / "full.csv"
    table.write_text("species,a,b\nx,3000,2500\ny,1500,900\nz,400,300\nw,150,0\n")
    result = CliRunner().invoke(main, ["beta", str(table), "-q", "0", "--format", "json"])
    assert json.loads(result.stdout)[0]["coverage"] == pytest.approx(1 - 1 / 17_500, abs=1e-9)
