"""A Survey keeps the table's structure, and the Plan says how it was found."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import unseen
from unseen import InputError, Spectrum, Stream, read, read_survey
from unseen.cli.main import main

ACROSS = "plot,habitat,year,oak,ash\nA,wood,2020,3,1\nB,wood,2021,0,2\nC,field,2020,5,0\n"
DOWN = "species,A,B,C\nhabitat,wood,wood,field\nyear,2020,2021,2020\noak,3,0,5\nash,1,2,0\n"
LONG = (
    "plot,habitat,year,species,n,note\nA,wood,2020,oak,3,tall\nA,wood,2020,ash,1,young\n"
    "B,wood,2021,ash,2,\nC,field,2020,oak,5,\n"
)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("text", [ACROSS, DOWN, LONG])
def test_every_layout_gives_the_same_units_and_metadata(text, large, saved, as_if_large):
    if large:
        as_if_large()
    survey = read_survey(saved(text))
    assert list(survey.units) == ["A", "B", "C"]
    assert survey.metadata["habitat"] == ["wood", "wood", "field"]
    assert "note" not in survey.metadata
    assert survey.group("habitat").counts() == {"wood": {"oak": 3, "ash": 3}, "field": {"oak": 5}}
    assert list(survey.group(["habitat", "year"])) == ["wood | 2020", "wood | 2021", "field | 2020"]
    assert survey.pool().presence().samples() == {"pooled": Spectrum({2: 2}, units=3)}
    assert survey.matrix.sum(axis=1).tolist() == [4, 2, 5]


@pytest.mark.parametrize("text", [ACROSS, LONG])
def test_a_grouped_or_pooled_survey_still_knows_its_units(text, saved):
    for options in ({"group": "habitat"}, {"pool": True}, {"presence": True}):
        assert list(read_survey(saved(text), **options).by_unit()) == ["A", "B", "C"]


def test_a_table_of_metadata_is_joined_whole(saved):
    about = saved("name,soil\nC,dry\nA,wet\nB,wet\n", "about.csv")
    assert read_survey(saved(ACROSS), metadata=about).metadata["soil"] == ["wet", "wet", "dry"]


def test_records_keep_their_order(saved):
    draws = [f"k{n * n % 17}" for n in range(64)]
    assert read_survey(saved("species\n" + "\n".join(draws))).samples() == {"data": Stream(draws)}


def test_a_survey_serves_wherever_labelled_counts_do(saved):
    survey, counts = read_survey(saved(ACROSS)), unseen.read_counts(saved(ACROSS))
    assert survey == counts
    assert unseen.overlap(survey, "horn") == unseen.overlap(counts, "horn")
    assert read(survey, pool=True) == {"pooled": Spectrum({3: 1, 8: 1})}


def test_one_species_spelt_in_two_cases_in_two_files_is_one_kind(saved):
    files = [saved("species,n\nAus bus,2\n", "x.csv"), saved("species,n\naus bus,1\n", "y.csv")]
    assert read_survey(files).counts() == {"x": {"Aus bus": 2}, "y": {"Aus bus": 1}}


def test_inspect_gives_each_column_and_odd_row_a_role_and_a_reason(saved):
    path = saved(ACROSS + "Total,,,8,3\n")
    result = CliRunner().invoke(main, ["inspect", str(path), "--format", "json"])
    rows = json.loads(result.stdout)
    assert [(row["column"], row["role"]) for row in rows] == [
        *[("plot", "sample"), ("habitat", "metadata"), ("year", "metadata")],
        *[("oak", "count"), ("ash", "count"), ("row: Total", "total")],
    ]
    assert all(row["file"] == str(path) and row["reason"] for row in rows)
    assert "3 samples, 2 kinds, 11 draws" in rows[0]["notes"]
    assert "sample" in str(read_survey(path).plan)


def test_inspect_shows_its_first_reading_before_it_asks():
    result = CliRunner().invoke(main, ["inspect"], input=",A,B\na,1,2\nb,0,4\n")
    assert result.exit_code == 2
    assert "labels the rows" in result.stdout
    assert "unseen inspect --shape samples-by-kinds" in result.stderr


def test_a_table_of_ones_is_not_forecast_as_if_they_were_singletons(saved):
    rows = "".join(f"sp{n},1,{n % 2},{int(n % 3 > 0)}\n" for n in range(12))
    path = saved("species,A,B,C\n" + rows)
    found = read(path)
    assert found == {"data": Spectrum({1: 2, 2: 6, 3: 4}, units=3)}
    assert found.notes[-1].code == "presumed"
    assert found.plans[0].holds == "presences"
    assert read(path, as_counts=True)["A"] == Spectrum({1: 12})
    assert len(unseen.read_counts(path)) == 3


def test_whole_percentages_are_shares(saved):
    rows = [(50, 30, 11, 9), (61, 0, 27, 12), (7, 43, 48, 2), (98, 1, 1, 0)]
    path = saved(
        "site,a,b,c,d\n" + "".join(f"S{n},{','.join(map(str, r))}\n" for n, r in enumerate(rows))
    )
    with pytest.raises(InputError, match="add up to 100"):
        read(path)
    assert read(path, shares=True)["S0"].p.tolist() == pytest.approx([0.5, 0.3, 0.11, 0.09])


def test_rows_that_share_a_name_stay_apart_unless_the_sample_is_named(saved):
    path = saved("site,trap,season,oak,ash\nA,1,wet,3,0\nA,2,wet,0,2\nB,1,dry,5,1\nB,2,dry,1,0\n")
    survey = read_survey(path)
    assert list(survey) == ["A | 1", "A | 2", "B | 1", "B | 2"]
    assert survey.group("season").presence().efforts == [2, 2]
    assert read_survey(path, group="site").presence().efforts == [2, 2]
    assert read_survey(path, sample="trap").counts()["1"] == {"oak": 8, "ash": 1}


def test_a_second_block_of_counts_is_never_dropped_unasked(saved):
    rng = np.random.default_rng(0)
    first, second = (rng.negative_binomial(0.5, 0.1, (20, n)) for n in (12, 3))
    table = pd.DataFrame(np.column_stack([first, rng.random((20, 5)), second]))
    table.columns = [chr(97 + n) * 3 for n in range(20)]
    path = saved(table.rename_axis("site").to_csv())
    with pytest.raises(InputError, match=re.escape('columns=["aaa:lll", "rrr:ttt"]')):
        read(path)
    both = read(path, columns=["aaa:lll", "rrr:ttt"], pool=True)
    assert both["data"].draws == first.sum() + second.sum()


def test_otus_under_one_lineage_are_different_kinds(saved):
    lineage = "k__Bacteria; p__Firmicutes; c__Bacilli"
    path = saved(f"site\t{lineage}\t{lineage}\tk__Archaea; p__; c__\nA\t1\t1\t4\nB\t0\t2\t1\n")
    assert read(path)["A"] == Spectrum({1: 2, 4: 1})
    assert read(path, repeated="add")["A"] == Spectrum({2: 1, 4: 1})


def test_plots_that_may_be_numbered_afresh_in_each_zone_stay_apart(saved):
    rows = [
        f"{zone},{plot},{kind},{plot + 2}" for zone in "NS" for plot in (1, 2, 3) for kind in "abcd"
    ]
    path = saved("\n".join(["zone,plot,species,count", *rows]))
    assert list(read(path)) == [f"{zone} | {plot}" for zone in "NS" for plot in (1, 2, 3)]
    assert list(read(path, sample="plot")) == ["1", "2", "3"]


def test_a_legend_below_the_table_is_no_empty_sample(saved):
    rows = "".join(f"P{n},wood,{n % 3},{n * n % 5}\n" for n in range(8))
    found = read(
        saved(f"plot,habitat,oak,ash\n{rows}P8,wood,0,0\nCounted in May,,,\n"), presence=True
    )
    assert found["data"].units == 9


@pytest.mark.parametrize("large", [False, True])
def test_a_whole_number_in_json_is_one_value_however_it_is_written(large, saved, as_if_large):
    if large:
        as_if_large()
    path = saved(
        "".join(f'{{"user": {value}}}\n' for value in ("7", "7.0", '"7.0"', "7.5", "null"))
    )
    assert unseen.read_counts(path, kind="user")["data"] == {"7": 2, "7.0": 1, "7.5": 1}


def test_a_column_of_hosts_does_not_hide_the_block_of_counts(saved):
    counts = np.random.default_rng(0).negative_binomial(0.3, 0.1, (12, 10))
    table = pd.DataFrame(counts, columns=[f"Ant{letter}ab" for letter in "ABCDEFGHIJ"])
    table["Species"] = "oak"
    found = read(saved(table.rename_axis("trap").to_csv()), pool=True)
    assert found["data"].draws == counts.sum()


def test_a_place_with_several_visits_is_the_sample_under_any_name(saved):
    rows = [
        f"{lake},2020-0{month}-01,{kind},{month}"
        for month in (5, 6, 7)
        for lake in "AB"
        for kind in "xyz"
    ]
    assert list(read(saved("\n".join(["lake,date,taxa,count", *rows])))) == ["A", "B"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("site,species,count\nA,oak,3\nA,ash,lost\nB,oak,2\n", "lost"),
        ("site,species,count,lens\nA,oak,3,2\nB,oak,2\nB,ash,0,4\n", "lens"),
    ],
)
def test_a_word_for_a_count_and_a_short_row_have_a_way_forward(text, name, saved):
    with pytest.raises(InputError, match=f'5 draws\n.*ignore="{name}"'):
        read(saved(text))


def test_a_checklist_is_not_taken_for_singletons(saved):
    rows = "".join(f"sp{n},native\n" for n in range(50))
    with pytest.raises(InputError, match="checklist"):
        read(saved("species,origin\n" + rows))


def test_of_nested_places_the_finest_is_the_sample(saved):
    rows = [f"{site},{site}{n},{kind},2" for site in "AB" for n in (1, 2) for kind in "xyz"]
    path = saved("\n".join(["site,sample,species,count", *rows]))
    assert list(read(path)) == ["A1", "A2", "B1", "B2"]
    assert list(read(path, group="site")) == ["A", "B"]
