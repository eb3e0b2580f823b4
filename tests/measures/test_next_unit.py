import numpy as np
import pytest

from unseen import InputError, Spectrum, Survey
from unseen.measures.coverage import chance_new
from unseen.measures.next_unit import chance_new_unit, next_unit_table
from unseen.simulation import as_survey, lognormal, plot_counts, uniform, zipf


def test_with_one_kind_in_each_unit_it_is_good_turing():
    draws = np.random.default_rng(0).zipf(1.5, 400).tolist()
    expected, found = chance_new(Spectrum.from_items(draws)), chance_new_unit([[d] for d in draws])
    assert found.value == pytest.approx(expected.value)
    assert expected.low <= found.low < found.high <= expected.high
    assert found.high - found.low > 0.8 * (expected.high - expected.low)


def test_six_units_say_something():
    assert chance_new_unit([[unit] for unit in range(6)]).low == pytest.approx(0.219, abs=1e-3)
    assert chance_new_unit([["a"]] * 6).high == pytest.approx(0.781, abs=1e-3)


@pytest.mark.parametrize("units", [4, 6, 10, 20])
def test_few_units_hold_in_the_hardest_case_and_with_little_to_spare(units):
    """A few equally common paths: a unit that is new brings all of its kinds at once."""
    rng, shares = np.random.default_rng(0), []
    for paths in (units // 2, units, units + 1, 2 * units):
        drawn = rng.integers(paths, size=(300, units)).tolist()
        found = [(chance_new_unit([[p] for p in row]), 1 - len({*row}) / paths) for row in drawn]
        shares.append(np.mean([each.low <= truth <= each.high for each, truth in found]))
    assert 0.9 < min(shares) <= (0.99 if units > 4 else 1)


def test_empty_units_count_and_zero_counts_do_not():
    assert chance_new_unit({"a": {"x": 2, "y": 0}, "b": {}, "c": [], "d": []}).value == 0.25
    assert chance_new_unit([[], []]).value == 0


@pytest.mark.parametrize("population", [uniform(200), lognormal(300), zipf(500)])
def test_the_interval_holds_when_new_kinds_come_in_bundles(population):
    p, rng, hits = population.probabilities, np.random.default_rng(0), []
    for _ in range(150):
        paths = rng.choice(len(p), (100, 3), p=p)
        found = chance_new_unit(
            [[(e, path) for path in row for e in "ab"] for row in paths.tolist()]
        )
        hits.append(found.low <= 1 - p[np.unique(paths)].sum() ** 3 <= found.high)
    assert np.mean(hits) >= 0.95


def test_each_group_of_a_survey_is_judged_by_its_own_units():
    runs = Survey.of({"a": {"x", "y"}, "b": {"x"}, "c": {"y"}, "d": {"y"}, "e": {"z"}, "f": {"y"}})
    assert chance_new_unit(runs).value == 1 / 6
    grouped = runs.group(dict.fromkeys("ab", "old") | dict.fromkeys("cdef", "new"))
    rows = [(r["sample"], r["units"], r["chance_new"]) for r in next_unit_table(grouped, 0.95)]
    assert rows == [("old", 2, 0.5), ("new", 4, 0.25)]


def test_totals_give_only_an_upper_limit():
    found = chance_new_unit(Spectrum({1: 100, 2: 30, 900: 5}, units=1000))
    assert np.isnan(found.value)
    assert found.low == 0
    assert 0.12 < found.high < 0.14


@pytest.mark.parametrize("units", [[], ["oak", "ash"], [1, 2], np.eye(3), Spectrum({1: 3})])
def test_what_is_no_list_of_units_is_refused(units):
    with pytest.raises(InputError):
        chance_new_unit(units)


def test_a_filter_on_the_totals_does_not_hide_the_chance():
    table = plot_counts(lognormal(300), 100, 20)
    whole, cut = (as_survey(table * (table.sum(axis=0) >= least)) for least in (1, 3))
    found, before = chance_new_unit(cut), chance_new_unit(whole).value
    assert found.low < before / 2 < found.value < 2 * before
    assert before < found.high
    assert [note.code for note in found.notes] == ["filtered"]
    assert next_unit_table(cut, 0.95)[0]["chance_new"] == found.value
