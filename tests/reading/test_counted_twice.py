"""Rows that sum others, numbers that only label, and a tool's own bookkeeping count nothing."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

from unseen import InputError, read, read_counts, read_survey
from unseen.reading.planning.margins import RANKS

from .test_doubts import community, draws, melted
from .test_field_tables import totals
from .test_offers import offered

SEEN = len(community()), community().any().sum(), community().sum().sum()


def by_level(sums, levels=("male", "female")):
    """Return a table for each level, and one more that sums them."""
    parts = {level: community(seed) for seed, level in enumerate(levels)}
    return parts | {sums: sum(parts.values())}


def stacked(parts, column="sex"):
    rows = pd.concat({level: melted(part) for level, part in parts.items()}, names=[column])
    return rows.reset_index(column).sort_values(["plot", "species"])


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("sums", ["Total", "both", "zusammen", ""])
def test_rows_for_both_sexes_are_left_out(sums, large, saved, as_if_large):
    parts = by_level(sums)
    path = saved(stacked(parts).to_csv(index=False))
    if large:
        as_if_large()
    assert read(path) == read(saved(parts[sums].to_csv(), "plain.csv"))
    assert "which sum the others" in read(path).notes[0]


def test_a_database_leaves_them_out_too():
    parts, connection = by_level("both"), sqlite3.connect(":memory:")
    stacked(parts).to_sql("catch", connection, index=False)
    assert draws(read(connection, table="catch")) == parts["both"].sum().sum()


def test_keep_counts_them_after_all(saved):
    parts = by_level("both")
    found = read(saved(stacked(parts).to_csv(index=False)), keep="both")
    assert draws(found) == 2 * parts["both"].sum().sum()


def test_totals_that_take_in_the_unsexed_are_counted_in_place_of_their_parts(saved):
    parts = by_level("Total")
    parts["Total"] += community(7)
    assert draws(read(saved(stacked(parts).to_csv(index=False)))) == parts["Total"].sum().sum()


def test_totals_that_do_not_add_up_are_asked_about(saved):
    parts = by_level("Total") | {"Total": community(7)}
    sexed, other = (parts["male"] + parts["female"]).sum().sum(), community(7).sum().sum()
    found = offered(saved(stacked(parts).to_csv(index=False)))
    assert [n for _, n in found[:2]] == [sexed, sexed + other]


@pytest.mark.parametrize("wide", [False, True])
def test_samples_that_sum_the_visits_are_no_units(wide, saved):
    parts = by_level("123", levels=("1", "2", "3"))
    rows = pd.concat(parts, names=["visit"]).reset_index() if wide else stacked(parts, "visit")
    path, named = saved(rows.to_csv(index=False)), {} if wide else {"sample": ["plot", "visit"]}
    assert draws(read(path, **named)) == parts["123"].sum().sum()
    assert read(path, presence=True, **named)["data"].units == 36


@pytest.mark.parametrize("levels", [("a", "b"), ("a", "b", "c")])
def test_a_census_that_repeats_another_is_no_sum(levels, saved):
    rows = stacked(dict.fromkeys(levels, community()), "census")
    assert draws(read(saved(rows.to_csv(index=False)))) == rows["count"].sum()


def test_a_classifiers_report_gives_its_species(saved):
    reads = community().sum()[lambda n: n > 0]
    rows = [(reads.sum() + 9, rank, rank.title()) for rank in RANKS[1:]]
    rows += [(n, "species", name) for name, n in reads.items()] + [(4, "strain", "K-12")]
    table = pd.DataFrame(rows, columns=["reads", "level", "taxon"])
    assert totals(saved(table.to_csv(index=False))) == (1, len(reads), reads.sum())


def test_animals_named_to_different_ranks_all_count(saved):
    rows = melted(community())
    ranks = ["species", "genus", "genus", "family", "family", "order", "phylum", "genus"]
    rows["level"] = rows["species"].map(dict(zip(community().columns, ranks * 3, strict=True)))
    assert draws(read(saved(rows.to_csv(index=False)))) == rows["count"].sum()


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("label", ["__no_feature", "N_multimapping", "unmapped", "No match"])
def test_reads_that_were_not_placed_are_no_gene(label, large, saved, as_if_large):
    path = saved("feature,count\n" + "".join(f"G{n},{n}\n" for n in range(1, 9)) + f"{label},500\n")
    if large:
        as_if_large()
    assert draws(read(path)) == 36


def test_unmapped_may_be_a_word(saved):
    assert totals(saved("word,count\nthe,90\nland,12\nunmapped,20\n")) == (1, 3, 122)


@pytest.mark.parametrize("name", ["ind", "N", "individuals", "Nº Ind."])
@pytest.mark.parametrize("numbering", ["throughout", "shuffled", "by plot"])
def test_the_numbers_of_individuals_are_no_counts(name, numbering, saved):
    rows = melted(community())
    trees = rows.loc[rows.index.repeat(rows.pop("count"))].reset_index(drop=True)
    trees[name] = 1 + (trees.groupby("plot").cumcount() if numbering == "by plot" else trees.index)
    trees = trees.sample(frac=1, random_state=0) if numbering == "shuffled" else trees
    assert totals(saved(trees.to_csv(index=False))) == SEEN


def test_counts_in_rising_order_are_counts(saved):
    counts = np.sort(np.random.default_rng(0).geometric(0.04, 300))
    table = pd.DataFrame({"species": [f"sp{n}" for n in range(300)], "count": counts})
    assert draws(read(saved(table.to_csv(index=False)))) == counts.sum()


def test_monthly_totals_among_the_dates_are_left_out(saved):
    table = community().T
    dated = table.copy()
    dated.insert(1, "APRIL TOTALS/AVERAGES", table["P0"])
    assert totals(saved(dated.rename_axis("species").to_csv())) == SEEN


def test_labels_that_give_out_far_down_do_not_join_rows(saved):
    table = community(sites=1500)
    table.insert(0, "tow", [f"T{n}" for n in range(1500)])
    table.index = pd.Index([f"S{n}" if n < 1200 else "" for n in range(1500)], name="sample")
    assert len(read_survey(saved(table.to_csv()), keep="(blank)").units) == 1500


def test_rounding_errors_leave_counts_whole(saved):
    path = saved("species,count\nnewt,2.999999999\nfrog,117.0000001\ntoad,1\n")
    assert read_counts(path)["data"] == {"newt": 3, "frog": 117, "toad": 1}
    with pytest.raises(InputError, match="not a whole number"):
        read(saved("species,count\nnewt,2.999\nfrog,117\ntoad,1\n"))


def test_rough_counts_may_be_taken_as_written(saved):
    path = saved("species,count\nnewt,50+\nfrog,>20\ntoad,1\neft,3\n")
    assert offered(path)[0] == (4, 74)


@pytest.mark.parametrize("unnamed", [[5], [29], [0, 1], [27, 28, 29], [*range(20, 30)]])
def test_a_row_that_lacks_only_its_name_is_asked_about(unnamed, saved):
    table = community(sites=30)
    named = table.rename(index={f"P{n}": "" for n in unnamed}).assign(habitat=["wood", "bog"] * 15)
    path, others = saved(named.to_csv()), table.drop(table.index[unnamed])
    assert [n for _, n in offered(path)[:2]] == [others.sum().sum(), table.sum().sum()]
    assert len(read(path, keep="(blank)")) == 30


@pytest.mark.parametrize("options", [{"sample": "plot"}, {"group": "plot"}, {"pool": True}])
def test_rows_that_sum_the_visits_are_left_out_however_the_rest_are_joined(options, saved):
    parts = by_level("all", levels=("1", "2"))
    path = saved(pd.concat(parts, names=["visit"]).to_csv())
    assert draws(read(path, **options)) == parts["all"].sum().sum()


def test_species_that_were_never_sexed_are_not_lost(saved):
    parts = by_level("both")
    for sex in ("male", "female"):
        parts[sex].iloc[:, 16:] = 0
    assert draws(read(saved(stacked(parts).to_csv(index=False)))) == parts["both"].sum().sum()


def test_totals_at_only_the_first_sites_lose_no_others():
    parts = {sex: community(n, sites=200) for n, sex in enumerate(["male", "female"])}
    rows = stacked(parts | {"Total": sum(parts.values())})
    rows = rows[(rows["sex"] != "Total") | (rows["plot"] < "P15")]
    rows.to_sql("catch", connection := sqlite3.connect(":memory:"), index=False)
    assert draws(read(connection, table="catch")) == sum(parts.values()).sum().sum()


def test_the_summer_is_no_sum(saved):
    rows = stacked({"Win": community(), "Sum": community() * 2 + community(1)}, "season")
    assert draws(read(saved(rows.to_csv(index=False)))) == rows["count"].sum()


def test_another_level_cannot_be_ignored_in_silence(saved):
    with pytest.raises(InputError, match="names no"):
        read(saved(stacked(by_level("both")).to_csv(index=False)), ignore="male")


@pytest.mark.parametrize("mean", [45, 300])
def test_even_counts_are_no_numbers_of_individuals(mean, saved):
    rows, rng = melted(community()), np.random.default_rng(0)
    rows["count"], rows["dead"] = rng.poisson([[mean], [3]], (2, len(rows)))
    assert draws(read(saved(rows.to_csv(index=False)), as_counts=True)) == rows["count"].sum()


def test_a_subtotal_without_a_name_is_left_out_though_it_is_described(saved):
    table = community().assign(habitat=["wood"] * 6 + ["bog"] * 6)
    sums = table.groupby("habitat", sort=False).sum().reset_index().set_axis(["", ""])
    rows = pd.concat([table[:6], sums[:1], table[6:], sums[1:]]).rename_axis("plot")
    assert totals(saved(rows.to_csv())) == SEEN


def test_unclassified_is_no_species_in_a_file_or_a_database(saved):
    rows, connection = melted(community()), sqlite3.connect(":memory:")
    rows.loc[-1] = "P0", "Unclassified", 2
    rows.to_sql("catch", connection, index=False)
    for found in (read(saved(rows.to_csv(index=False))), read(connection, table="catch")):
        assert draws(found) == SEEN[2]


def test_a_grand_total_below_the_sexes_changes_nothing(saved):
    parts = by_level("both")
    text = stacked(parts).to_csv(index=False) + f"Total,,,{2 * parts['both'].sum().sum()}\n"
    assert draws(read(saved(text))) == parts["both"].sum().sum()


def test_a_total_with_a_slip_is_known_by_its_short_name(saved):
    table = community().set_axis([f"{name[8]}_aphid" for name in community()], axis=1)
    table.insert(0, "Tot_aphids", table.iloc[:, :3].sum(axis=1) + np.arange(12) % 2)
    assert totals(saved(table.to_csv())) == SEEN


def test_sums_at_the_end_of_a_parquet_file_are_found(tmp_path):
    parts = {sex: community(n, sites=45) for n, sex in enumerate(["male", "female"])}
    rows = stacked(parts | {"Total": sum(parts.values())}).sort_values("sex", ascending=False)
    rows.to_parquet(tmp_path / "a.parquet", index=False)
    assert draws(read(tmp_path / "a.parquet")) == sum(parts.values()).sum().sum()


@pytest.mark.parametrize("between", [" , ,\n", "{header}\n"])
def test_odd_lines_between_the_visits_shift_no_row(between, saved):
    parts = by_level("all", levels=("1", "2"))
    header, *lines = pd.concat(parts, names=["visit"]).to_csv().splitlines(keepends=True)
    text = "".join([header, *lines[:12], between.format(header=header.strip()), *lines[12:]])
    assert draws(read(saved(text))) == parts["all"].sum().sum()
