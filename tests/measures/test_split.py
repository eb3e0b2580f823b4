import math

import numpy as np
import pytest

from unseen import InputError, Spectrum, Survey, forecast
from unseen.measures.joint import Joint, aligned, survey_of_sites
from unseen.measures.split import compare_splits, forecast_split, marked_spectrum
from unseen.simulation.populations import lognormal, zipf

RNG = np.random.default_rng(0)
POND, BOG = zipf(400).counts(300, rng=RNG), lognormal(400).counts(700, rng=RNG)
SITES = {"pond": POND, "bog": BOG}


def test_one_site_gets_its_own_forecast():
    assert forecast_split({"pond": POND}, {"pond": 3}) == forecast(Spectrum.from_counts(POND), 3)


def test_effort_in_proportion_gets_the_pooled_forecast():
    pooled = forecast(Spectrum.from_counts(POND + BOG), 0.7)
    assert forecast_split(SITES, {"pond": 0.7, "bog": 0.7}) == pooled
    assert forecast_split(SITES, further={"pond": 210, "bog": 490}) == pooled
    assert compare_splits(SITES, 700)[0]["new"] == pytest.approx(pooled.value, rel=1e-12)


def test_presence_in_proportion_gets_the_pooled_forecast():
    pond, bog = np.minimum(POND, 10), np.minimum(BOG, 30)
    new = forecast_split(
        {"pond": pond, "bog": bog}, further={"pond": 20, "bog": 60}, units={"pond": 10, "bog": 30}
    )
    assert new == forecast(Spectrum.from_counts(pond + bog, units=40), 2)


def test_effort_at_one_site_extends_the_kinds_that_only_it_has_shown():
    own = forecast(Spectrum.from_counts(POND[BOG == 0]), 2)
    new = forecast_split(SITES, {"pond": 2})
    assert (new.value, new.low) == (own.value, own.low)
    assert new.high >= own.high


def test_marking_turns_good_toulmin_into_the_sum_for_several_populations():
    counts = np.random.default_rng(1).poisson([[0.4], [0.7]], (2, 200_000))
    marked = marked_spectrum(
        Joint.of([*aligned(survey_of_sites(dict(enumerate(counts)))).values()]), np.array([1, 0.4])
    )
    several = -((-0.5) ** counts[0] * (-0.2) ** counts[1])[counts.any(axis=0)].sum()
    assert -((-0.5) ** marked.k) @ marked.f == pytest.approx(several, abs=1)
    assert several == pytest.approx(200_000 * np.exp(-1.1) * -np.expm1(-0.2 - 0.14), rel=0.02)


@pytest.mark.parametrize("moved", [0, 250, 300])
def test_intervals_hold_for_uneven_splits(moved):
    rng, held = np.random.default_rng(2), []
    base = np.pad(rng.permutation(lognormal(300).probabilities), (0, 300))
    p = np.array([base, np.roll(base, moved)])
    for t in [(4, 0), (3, 1)] * 20:
        counts, later = (rng.multinomial(n, p) for n in ([200, 400], np.multiply(t, [200, 400])))
        new = forecast_split(dict(enumerate(counts)), dict(enumerate(t)))
        held.append(new.low <= (later.any(axis=0) & ~counts.any(axis=0)).sum() <= new.high)
    assert np.mean(held) >= 0.85


def test_much_effort_at_an_exhausted_site_does_not_drown_a_rich_one():
    sites = {"pond": dict(enumerate(POND)), "lawn": {"grass": 61, "daisy": 30, "moss": 17}}
    alone = forecast_split(sites, {"pond": 0.3})
    both = forecast_split(sites, {"pond": 0.3, "lawn": 20})
    assert both.value == pytest.approx(alone.value, rel=0.2)
    assert [note.code for note in both.notes] == [note.code for note in alone.notes]


def test_a_split_past_the_horizon_says_so():
    assert forecast_split(SITES, {"pond": 5000, "bog": 1}).notes[0].code == "past-horizon"


def test_a_site_with_no_kinds_of_its_own_may_still_yield_some():
    new = forecast_split({"a": [9, 4, 0], "b": [5, 5, 1]}, {"a": 1})
    assert new.value == new.low == 0
    assert 1 < new.high <= 13
    assert "rare kinds" in new.notes[0]


def test_of_many_sites_the_most_promising_are_tried_alone(monkeypatch):
    monkeypatch.setattr("unseen.measures.split.MOST_ALONE", 1)
    sites = Survey.of({"lawn": {"grass": 60, "moss": 9}, "pond": dict(enumerate(POND))})
    table = compare_splits(sites, 100)
    assert table.column("plan") == ["in proportion", "equally", "all at pond", "best found"]
    assert table[2]["new"] == forecast_split(sites, further={"pond": 100}).value
    assert all("promising-sites" in [note.code for note in row["notes"]] for row in table)


def test_the_best_split_stops_two_separate_sites_where_they_gain_alike():
    rng = np.random.default_rng(0)
    sizes = {"small": 3000, "large": 9000}
    sites = {
        name: {f"{name} {i}": n for i, n in enumerate(rng.poisson(1, kinds).tolist()) if n}
        for name, kinds in sizes.items()
    }
    *others, best = compare_splits(sites | {"spent": {"grass": 6000}}, 12_000)
    further = best["notes"][0].figures["further"]
    assert [further[name] for name in sizes] == pytest.approx([3000, 9000], rel=0.15)
    assert best["new"] > max(row["new"] for row in others)
    assert best["new"] == pytest.approx(12_000 * (np.exp(-1) - np.exp(-2)), rel=0.1)


def test_no_effort_finds_nothing():
    assert forecast_split(SITES, {}).triples() == [(0, 0, 0)]


def test_further_draws_are_counted_as_the_doubled_counts_are():
    doubled = forecast_split({"pond": 2 * POND, "bog": BOG}, further={"pond": 600})
    assert doubled.value == forecast_split(SITES, {"pond": 1}).value


def test_a_filtered_site_withholds_only_the_uneven_splits_that_use_it():
    soil = dict(enumerate(np.repeat([2, 3, 4, 5, 9, 40], [90, 52, 31, 24, 6, 1]), 1000))
    sites = {"soil": soil, "pond": dict(enumerate(POND))}
    assert math.isnan(forecast_split(sites, {"soil": 1, "pond": 2}).value)
    assert forecast_split(sites, {"pond": 2}).value > 0
    assert forecast_split(sites, {"soil": 2}).value > 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either t or further"),
        ({"t": 2}, "by site"),
        ({"t": {"fen": 1}}, "named 'fen'"),
        ({"t": {"pond": -1}}, "not negative"),
        ({"t": {"pond": 1e30}}, "at most"),
        ({"t": {"pond": 1}, "confidence": 95}, "confidence"),
    ],
)
def test_bad_plans_are_refused_with_the_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        forecast_split(SITES, **options)
