import json

import pytest
from click.testing import CliRunner

from unseen.cli.main import main

TABLE = "species,pond,bog,dry\nnewt,4,0,0\nfrog,1,2,0\ntoad,1,0,0\n"
MAP = "species;east;north;count\nOak;1,5;0;3\noak;-3;1;1\nAsh;2;1;0\nElm;7;0;2\nYew;;1;1\n"


@pytest.fixture
def run(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE)
    (tmp_path / "map.csv").write_text(MAP)
    (tmp_path / "canon.tsv").write_text((examples / "shakespeare.tsv").read_text())
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.fixture
def rows(run):
    return lambda line: json.loads(run(f"{line} --format json").stdout)


@pytest.mark.parametrize("name", ["coverage", "smooth", "smooth --by-count", "repeats", "area"])
def test_an_empty_sample_gets_a_row_and_stops_no_other(rows, name):
    found = rows(f"{name} table.csv")
    assert list(dict.fromkeys(row["sample"] for row in found)) == ["pond", "bog", "dry"]
    assert "empty" in found[-1]["notes"]
    assert len({tuple(row) for row in found}) == 1


def test_coverage_and_the_chance_of_a_new_kind_sum_to_one(rows):
    pond = rows("coverage table.csv")[0]
    assert (pond["coverage"], pond["chance_new"]) == pytest.approx((2 / 3, 1 / 3))
    assert pond["low"] < pond["coverage"] < pond["high"]


def test_the_next_unit_counts_the_empty_ones(rows):
    (row,) = rows("coverage table.csv --next-unit")
    assert (row["units"], row["chance_new"]) == (3, 1 / 3)


def test_the_smoothed_rows_of_a_sample_sum_to_one(rows):
    pond = [row for row in rows("smooth table.csv") if row["sample"] == "pond"]
    assert {row["kind"] for row in pond} == {None, "newt", "frog", "toad"}
    assert sum(row["probability"] for row in pond) == pytest.approx(1)


def test_a_population_of_birthdays_has_its_known_figures(rows, tmp_path):
    (tmp_path / "days.tsv").write_text("k\tf\n1\t365\n")
    found = rows("repeats days.tsv --population --draws 23")
    assert found[0]["chance"] == pytest.approx(0.5073, abs=5e-5)
    assert [round(row["draws"]) for row in found] == [23, 23, 3064, 3192]


def test_a_tally_is_tested_against_a_histogram(rows):
    new = rows("attribute canon.tsv --observed 9,7,5,4,4 --draws 429")[0]
    assert (new["observed"], round(new["expected"], 2)) == (9, 6.97)


def test_texts_of_the_same_name_are_kept_apart(rows, tmp_path):
    (tmp_path / "new").mkdir()
    (tmp_path / "text.txt").write_text("The cat sat on the mat.")
    (tmp_path / "new/text.txt").write_text("the dog and the cat")
    found = rows("attribute text.txt new/text.txt --words --fold-case --by-count")
    assert [row["observed"] for row in found[:4]] == [2, 1, 1, 0]


def test_a_species_is_not_new_for_being_in_capitals(rows, tmp_path):
    (tmp_path / "a.csv").write_text("species,count\nQuercus robur,5\nUlmus minor,1\n")
    (tmp_path / "b.csv").write_text("species,count\nQUERCUS ROBUR,2\nTaxus baccata,1\n")
    assert rows("attribute a.csv b.csv")[0]["observed"] == 1


def test_a_named_canon_is_compared_with_the_other_samples(rows):
    found = rows("attribute table.csv --canon pond")
    assert [row["sample"] for row in found] == ["bog"] * 4 + ["dry"]


def test_a_map_merges_spellings_and_skips_zeros_and_unplaced_rows(rows):
    found = rows("area map.csv --kind species --xy east north --centre -3 0 -a 0.3 -a 1")
    assert [row["lost"] for row in found] == [0, 2]


def test_plots_are_cleared_whole(rows):
    found = rows("area table.csv --plots -a 0.3 -a 0.4")
    assert [(row["area"], row["lost"]) for row in found] == [pytest.approx((1 / 3, 2 / 3))]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("coverage table.csv --next-unit -t 1", "Drop -t"),
        ("coverage table.csv -t -1", "not negative"),
        ("smooth canon.tsv", "histogram"),
        ("repeats table.csv --draws 5", "--population"),
        ("repeats canon.tsv --population", "exact count"),
        ("attribute table.csv table.csv", "--canon"),
        ("attribute table.csv --pool", "no new sample"),
        ("attribute canon.tsv --observed 9", "--draws"),
        ("attribute canon.tsv --observed nine --draws 429", "9,7,5"),
        ("area table.csv -a 25", "share of the whole"),
        ("area table.csv --plots --clumping 0.5", "only one"),
        ("area table.csv --centre 1 1", "--xy"),
        ("area map.csv --xy east north", "--kind"),
        ("area map.csv --xy east up --kind species", "no column 'up'"),
        ("area map.csv --xy east species --kind north", "no coordinate"),
    ],
)
def test_a_senseless_request_gets_one_message(run, line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
