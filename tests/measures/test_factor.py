"""Levels of a factor are tested with sites as the replicates."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from unseen import InputError, compare_factor, level_differences
from unseen.simulation import as_survey


def table_of(values, margin=1.0):
    margins = np.broadcast_to(margin, len(values))
    return [
        {"sample": f"s{i}", "q": 0, "value": v, "low": v - m, "high": v + m}
        for i, (v, m) in enumerate(zip(values, margins, strict=True))
    ]


def named(levels):
    return {f"s{i}": level for i, level in enumerate(levels)}


def codes(row):
    return [note.code for note in row["notes"]]


@pytest.mark.parametrize("sites", [3, 5, 20])
@pytest.mark.parametrize("spreads", [(2, 2), (1, 3)])
def test_false_differences_are_rare_and_power_is_at_least_welchs(sites, spreads):
    rng, levels = np.random.default_rng(0), named("a" * sites + "b" * sites)
    errors = rng.choice([0.5, 3], (500, 2 * sites))
    values = 30 + rng.normal(0, np.hypot(np.repeat(spreads, sites), errors))
    shifted = values + np.repeat([0, 10 / sites**0.5], sites)
    false, power = (
        np.mean(
            [
                level_differences(table_of(v, 1.96 * e), levels)[0]["p"] < 0.05
                for v, e in zip(each, errors, strict=True)
            ]
        )
        for each in (values, shifted)
    )
    welch = stats.ttest_ind(*np.hsplit(shifted, 2), axis=1, equal_var=False).pvalue < 0.05
    assert 0.02 <= false <= 0.07
    assert power >= welch.mean()


def test_blocks_give_the_paired_test():
    a, b = [10, 21, 33, 39], [12, 24, 34, 43]
    (row,) = level_differences(table_of(a + b), named("aaaabbbb"), block=named("wxyzwxyz"))
    paired = stats.ttest_rel(a, b)
    assert row["p"] == pytest.approx(paired.pvalue)
    assert (row["low"], row["high"]) == pytest.approx(paired.confidence_interval())


def test_a_block_with_one_level_is_left_out():
    (row,) = level_differences(table_of([1, 5, 90, 2, 7]), named("aaabb"), block=named("xyzxy"))
    assert (row["difference"], codes(row)) == (-1.5, ["blocks-left-out"])


def test_numbers_give_the_slope_of_least_squares():
    x, y = [0, 1, 2, 4, 8, 9], [-3, -1, -2, 4, 9, 8]
    (row,) = level_differences(table_of(y), named(x), name="dose")
    line = stats.linregress(x, y)
    assert (row["sample"], row["minus"]) == ("dose + 1", "dose")
    assert (row["difference"], row["p"]) == pytest.approx((line.slope, line.pvalue))
    assert len(level_differences(table_of(y), named([0, 0, 1, 1, 2, 2]), against="0")) == 2


def test_a_slope_within_blocks_ignores_what_sets_the_blocks_apart():
    rows = table_of([10, 12.1, 13.9, 50, 51.9, 54.1], 0.01)
    (row,) = level_differences(rows, named([0, 1, 2, 5, 6, 7]), block=named("xxxyyy"))
    assert row["low"] < 2 < row["high"] < 2.3


def test_many_pairs_hold_all_at_once():
    rng, levels = np.random.default_rng(0), named("abcde" * 4)
    tables = [level_differences(table_of(rng.normal(30, 3, 20)), levels) for _ in range(300)]
    assert np.mean([min(table.column("p")) < 0.05 for table in tables]) <= 0.07
    for row in (row for table in tables for row in table):
        assert (row["p"] < 0.05) == (row["low"] > 0 or row["high"] < 0)


@pytest.mark.parametrize("levels", ["ab", "12"])
def test_one_site_a_level_gives_no_test(levels):
    (row,) = level_differences(table_of([10, 30]), named(levels))
    assert abs(row["difference"]) == 20
    assert np.isnan([row["low"], row["high"], row["p"]]).all()
    assert codes(row) == ["no-replicates"]


def test_sites_that_agree_by_luck_keep_some_of_their_own_doubt():
    (row,) = level_differences(table_of([10, 10, 10, 11, 11, 11], 8), named("aaabbb"))
    assert row["p"] > 0.2


def test_sites_without_a_value_or_a_level_are_named():
    (row,) = level_differences(table_of([1, 2, np.nan, 5, 7, 9]), named([*"aaabb", ""]))
    assert row["notes"][0].figures["sites"] == ["s2", "s5"]


def test_one_level_is_refused():
    with pytest.raises(InputError, match="two levels"):
        level_differences(table_of([1, 2]), named("aa"))


def designed(table, levels, **options):
    survey = replace(as_survey(np.array(table)), metadata={"level": [*levels]})
    return compare_factor(survey, "level", q=0, **options)


def test_small_sites_count_in_full_so_that_less_effort_is_no_effect():
    # Both levels have a rich and a poor kind of site, but only b's poor ones are under 10 draws.
    rich, poor = np.array([5, 5, 5, 5]), np.array([4, 0, 0, 0])
    table = [9 * rich, 9 * poor] * 8 + [3 * rich, poor] * 8
    (row,) = designed(table, "a" * 16 + "b" * 16).differences()
    assert row["difference"] == pytest.approx(0, abs=0.1)
    assert row["notes"][0].figures == {"by": "size", "level": 8}
    assert "sites-left-out" not in codes(row)


def test_a_failed_site_and_a_single_draw_do_not_set_the_size():
    table = [[90, 60, 50], [99, 70, 31], [80, 80, 40], [2, 1, 0], [9, 6, 5], [7, 8, 6], [1, 0, 0]]
    (row,) = designed(table, "aaaabbb").differences()
    assert [note.figures for note in row["notes"][:2]] == [
        {"by": "size", "level": 30},
        {"sites": ["3", "6"]},
    ]


def test_thinning_a_level_to_a_few_draws_is_no_effect():
    # Each site is in both levels, in one with a third of its draws. The poor ones are also small.
    rng, sites = np.random.default_rng(0), 250
    full = rng.poisson(3 * (np.arange(12) < rng.choice([1, 2, 12], (sites, 1))))
    table = np.vstack([full, rng.binomial(full, 1 / 3)])
    survey = replace(as_survey(table), metadata={"level": ["a"] * sites + ["b"] * sites})
    gaps = compare_factor(survey, "level", size=2).differences().column("difference")
    assert gaps == pytest.approx([0, 0, 0], abs=0.03)


def test_one_tiny_site_does_not_cost_the_test_its_size():
    table = [[90, 60, 50], [99, 70, 31], [6, 5, 1], [80, 80, 40], [90, 70, 60], [99, 90, 60]]
    (row,) = designed(table, "aaabbb").differences()
    assert [note.figures for note in row["notes"][:2]] == [
        {"by": "size", "level": 300},
        {"sites": ["2"]},
    ]


def test_a_site_without_repeats_stays_in_a_test_by_coverage_unless_there_are_many():
    table = np.random.default_rng(0).poisson(1, (24, 20))
    table[0] = np.arange(20) < 12
    (row,) = designed(table, "a" * 12 + "b" * 12, by="coverage").differences()
    assert "sites-left-out" not in codes(row)
    table[1] = table[0]
    with pytest.raises(InputError, match="coverage of 0, 1 cannot be told"):
        designed(table, "a" * 12 + "b" * 12, by="coverage").differences()


def test_two_outliers_in_a_level_are_no_clear_ratio():
    (row,) = level_differences(
        table_of([1, 1.1, 1, 10, 11, 1, 1.1, 1, 0.9, 1], 0.1), named("aaaaabbbbb")
    )
    assert row["p"] > 0.1


def test_a_level_that_has_missed_its_long_tail_is_not_sure_of_itself():
    # Sites of two draws show one kind or two, and those of a agree with that on average.
    rng, levels = np.random.default_rng(0), named("a" * 12 + "b" * 12)
    values = np.hstack([rng.normal(1.7, 0.1, (600, 12)), 1 + rng.beta(0.7, 0.3, (600, 12))])
    plain, skewed = (
        np.mean(
            [
                level_differences(table_of(v, 0.01), levels, weighted=False, skewed=s)[0]["p"]
                < 0.05
                for v in values
            ]
        )
        for s in (False, True)
    )
    assert 0.02 < skewed <= 0.06 < plain


def test_an_empty_plot_has_an_observed_richness_of_zero():
    table = np.arange(3) < np.array([[2], [3], [1], [2], [0], [1]])
    (row,) = designed(table.astype(int), "aaabbb").differences()
    assert row["difference"] == 1
    assert row["p"] == pytest.approx(stats.ttest_ind([2, 3, 1], [2, 0, 1]).pvalue)


def trapped(**columns):
    table = np.random.default_rng(0).poisson(5, (12, 6))
    metadata = {"level": [*"aaaaaabbbbbb"]} | {n: [*cells] for n, cells in columns.items()}
    return replace(as_survey(table), metadata=metadata)


@pytest.mark.parametrize(
    ("name", "cells"), [("Plot", "112233445566"), ("x", "ppqqrrssttuu"), ("plot", "112233345566")]
)
def test_subsamples_are_not_tested_as_replicates(name, cells):
    survey = trapped(**{name: cells})
    with pytest.raises(InputError, match=f"--group {name},"):
        compare_factor(survey, "level")
    assert len(compare_factor(replace(survey, independent=True), "level", q=0).sites) == 12


def test_pooled_subsamples_are_the_replicates():
    survey = trapped(plot="112233445566").group("plot")
    assert len(compare_factor(survey, "level", q=0).sites) == 6


def test_plot_numbers_that_recur_in_each_level_make_subsamples():
    survey = trapped(trap="121212121212", plot="112233112233")
    with pytest.raises(InputError, match=r"--group level --group plot,.*--block plot"):
        compare_factor(survey, "level")
    assert len(compare_factor(survey.group(["level", "plot"]), "level", q=0).sites) == 6
    assert len(compare_factor(survey, "level", q=0, block="plot").sites) == 12


@pytest.mark.parametrize("plots", ["112233112233", "112233445566"])
def test_visits_as_blocks_do_not_make_replicates_of_one_plots_rows(plots):
    with pytest.raises(InputError, match="--group plot,"):
        compare_factor(trapped(plot=plots, year="121212121212"), "level", block="year")


def test_the_rows_of_a_levels_only_site_are_subsamples():
    with pytest.raises(InputError, match="a single site"):
        compare_factor(trapped(site="pppppprrrsss"), "level")
    assert compare_factor(trapped(site="ppppppssssss", site_id="111111222222"), "site", q=0).sites


def test_pooled_plots_that_share_a_site_are_remarked_on():
    survey = trapped(plot="112345667890", site="pppqqqrrrsss")
    (row,) = compare_factor(survey.group("plot"), "level", q=0).differences()
    assert "maybe-subsamples" in codes(row)
    (row,) = compare_factor(survey.group("site"), "level", q=0).differences()
    assert "maybe-subsamples" not in codes(row)


@pytest.mark.parametrize(
    ("stems", "doubted"), [("pppqqqrrrsss", True), ("aaaaaabbbbbb", False), ("pqrpqrpqrpqr", False)]
)
def test_names_that_look_like_subsamples_are_remarked_on(stems, doubted):
    names = [f"{stem}_{place}" for place, stem in enumerate(stems)]
    (row,) = compare_factor(replace(trapped(), names=names), "level", q=0).differences()
    assert ("maybe-subsamples" in codes(row)) == doubted


@pytest.mark.parametrize(
    "columns",
    [
        {"plot_area": "112233445566"},
        {"set": [f"2022-06-0{day}" for day in "112233445566"]},
        {"set": [f"6/{day}/2022" for day in "112233445566"]},
        {"block": "123456123456"},
        {"remark": "ppqrstuvwxyz"},
    ],
)
def test_covariates_dates_and_blocks_make_no_subsamples(columns):
    assert len(compare_factor(trapped(**columns), "level", q=0).sites) == 12


def test_samples_of_two_levels_are_named():
    with pytest.raises(InputError, match="no one level: 3, 4"):
        compare_factor(trapped(plot="112234345566").group("plot"), "level")
