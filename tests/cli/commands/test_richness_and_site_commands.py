import json

import pytest
from click.testing import CliRunner

import unseen
from unseen.cli.main import main
from unseen.measures.split import forecast_split

AWKWARD = "species,pond,ditch,lawn\nnewt,9,0,0\nfrog,2,0,25\ntoad,1,0,0\neel,1,0,0\n"


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--format", "json"])


def rows(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def awkward(tmp_path):
    path = tmp_path / "sites.csv"
    path.write_text(AWKWARD)
    return path


def test_richness_has_a_row_for_every_site(awkward):
    pond, ditch, lawn = rows("richness", awkward)
    assert (pond["seen"], pond["high"]) == (4, None)
    assert pond["value"] == pytest.approx(4 + 12 / 13 * 2)
    assert (ditch["value"], ditch["notes"]) == (None, "The sample is empty.")
    assert lawn["value"] == 1


def test_a_method_that_cannot_answer_stops_no_other(awkward):
    found = {r["method"]: r for r in rows("richness", awkward, "--presence", "--method", "all")}
    assert found["ice"]["value"] > 4
    assert "individuals" in found["fisher-alpha"]["notes"]


def test_overlap_has_a_row_for_every_pair(awkward):
    found = rows("overlap", awkward, "--pairs", "--index", "shared")
    assert [(row["first"], row["second"], row["observed"]) for row in found] == [
        ("pond", "ditch", None),
        ("pond", "lawn", 1),
        ("ditch", "lawn", None),
    ]


def test_overlap_gives_sorensen_at_a_coverage_beside_the_populations(examples):
    woods = examples / "woods.csv"
    [known] = rows("overlap", woods, "--index", "sorensen", "--coverage", "common")
    said = f"At a coverage of {known['coverage']:.3f}, sorensen is {known['value']:.3f}"
    assert said in str(rows("overlap", woods)[1]["notes"])


def test_split_takes_draws_or_multiples(examples):
    woods = examples / "woods.csv"
    [row] = rows("split", woods, "--add", "alder", 840, "--add", "cedar", 250)
    assert [row] == rows("split", woods, "-t", "alder", 2, "-t", "cedar", 0.5)
    assert row["new"] == forecast_split(unseen.read_counts(woods), {"alder": 2, "cedar": 0.5}).value


def test_split_compares_plans_by_default(awkward):
    plans = [row["plan"] for row in rows("split", awkward)]
    assert plans == ["in proportion", "equally", "all at pond", "all at lawn", "best found"]


def test_accumulate_counts_an_empty_unit(awkward):
    assert [row["collected"] for row in rows("accumulate", awkward)] == [4, 4, 4]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["split", "-t", "pond", 1, "--budget", 5], "only one"),
        (["split", "-t", "pond", 1, "-t", "pond", 2], "twice"),
        (["split", "-t", "ditch", 1], "No site with counts"),
        (["overlap", "--pool"], "two or more"),
        (["accumulate", "--units", 9999], "already totals"),
        (["richness", "--cutoff", 0], "cutoff"),
    ],
)
def test_a_bad_request_exits_with_its_cause(awkward, arguments, cause):
    result = run(*arguments, awkward)
    assert result.exit_code == 2
    assert cause in result.stderr
