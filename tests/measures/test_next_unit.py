import numpy as np
import pytest

from unseen import InputError, Spectrum, Survey
from unseen.measures.coverage import chance_new
from unseen.measures.next_unit import chance_new_unit, next_unit_table
from unseen.simulation.populations import lognormal, uniform, zipf


def test_with_one_kind_in_each_unit_it_is_good_turing():
    draws = np.random.default_rng(0).zipf(1.5, 400).tolist()
    expected = chance_new(Spectrum.from_items(draws)).triples()[0]
    assert chance_new_unit([[draw] for draw in draws]).triples()[0] == pytest.approx(expected)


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
