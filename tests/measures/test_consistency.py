"""Default answers come from one fitted set of rates, so none contradicts another."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from unseen import (
    InputError,
    MethodError,
    Shares,
    Spectrum,
    Stream,
    chance_new,
    compare,
    completeness,
    coverage,
    curves,
    diversity,
    diversity_table,
    effort,
    entropy,
    forecast,
    molecules,
    richness,
)
from unseen.simulation.populations import lognormal, uniform, zipf

counts = Spectrum.from_counts
SAMPLE = lognormal(300).sample(500)
SPURIOUS = Spectrum({**lognormal(150, 0.8).sample(3000), 1: 122})


@st.composite
def small_samples(draw):
    family = draw(st.sampled_from([uniform, lognormal, zipf]))
    p = family(draw(st.integers(3, 300))).probabilities
    size, units = draw(st.integers(5, 600)), draw(st.sampled_from([None, None, 2, 3, 6, 25]))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    seen = rng.binomial(units, -np.expm1(-size * p / units)) if units else rng.multinomial(size, p)
    return counts(np.append(seen, 1 - seen.any()), units=units)


properties = settings(max_examples=80, deadline=None, derandomize=True)


@properties
@given(small_samples())
def test_richness_is_never_below_the_curve_at_twice_the_sample(sample):
    doubled = diversity(sample, 0, size=2 * sample.size).value
    assert doubled == pytest.approx(sample.kinds + forecast(sample, 1).value)
    assert diversity(sample, 0).value == richness(sample).value >= doubled * (1 - 1e-12)


@properties
@given(small_samples(), st.sampled_from([0, 0.5, 3, 20]))
def test_the_chance_of_a_new_kind_is_the_slope_of_the_curve(sample, t):
    step = 1 / sample.units if sample.units else 1e-5
    before, after = forecast(sample, [t, t + step]).value
    slope = (after - before) / (step * sample.draws)
    # For presence data a filter rescales the unit, and with it the step.
    tolerance = 1e-3 if not (sample.units and "filter" in str(forecast(sample, 1).notes)) else 0.1
    assert chance_new(sample, t=t).value == pytest.approx(slope, rel=tolerance, abs=1e-9)


@properties
@given(small_samples(), st.sampled_from([None, 1.5, 10]))
@example(Spectrum({1: 1, 2: 2}), 1.5)
def test_a_profile_never_rises(sample, multiple):
    size = multiple and multiple * sample.size
    profile = diversity(sample, np.linspace(0, 4, 17), size=size).value
    assert (np.diff(profile) <= 1e-9 * profile[1:]).all()


@properties
@given(small_samples())
def test_coverage_and_diversity_never_fall_with_size(sample):
    n = sample.size
    sizes = np.unique([1, n // 2 + 1, max(n - 2, 1), n - 0.5, n, n + 0.5, n + 1, 2 * n, 50 * n])
    table = diversity_table({"site": sample}, q=0, size=sizes)
    for name in ("coverage", "value"):
        known = np.array(table.column(name))
        assert (np.diff(known[~np.isnan(known)]) >= -1e-12).all()


@properties
@given(small_samples(), st.sampled_from([0.5, 0.8, 0.95, 0.999]))
def test_neither_limit_on_coverage_falls_with_effort(sample, confidence):
    found = coverage(sample, t=np.append(0, np.geomspace(1e-3, 1e5, 80)), confidence=confidence)
    assert (np.diff([found.low, found.high]) >= -1e-12).all()


@properties
@given(small_samples())
def test_far_past_the_sample_the_lower_limit_reaches_the_kinds_seen(sample):
    low = diversity(sample, 0, size=sample.size * np.array([1, 2, 1000])).low
    assert (np.diff(low) >= 0).all()
    assert sample.kinds - low[1] <= 0.51 * (sample.kinds - low[0])
    assert low[2] >= 0.999 * sample.kinds


def test_richness_is_named_for_whichever_bound_gave_it():
    even, uneven = Spectrum({1: 37, 2: 13, 3: 3}), Spectrum({1: 20, 2: 30, 3: 5, 9: 40, 70: 9})
    assert richness(even).method == "chao1-bound"
    found = richness(uneven)
    assert (found.method, found.value) == ("forecast-bound", 104 + forecast(uneven, 1).value)
    assert richness(uneven, method=found.method) == found


def test_totals_alone_are_not_said_to_lack_repeats():
    totals = Spectrum({1: 500}, censored=True, draws=800)
    for found in (richness(totals), diversity(totals, 0, coverage=0.9)):
        assert "no-repeats" not in [note.code for note in found.notes]


@properties
@given(small_samples())
def test_one_coverage_has_one_interval(sample):
    (found,) = coverage(sample).triples()
    if not sample.diagnosis.filtered:
        (row,) = (row for row in curves({"site": sample}, 0, knots=3) if row["part"] == "observed")
        assert (row["coverage"], row["coverage_low"], row["coverage_high"]) == pytest.approx(found)
        assert completeness(sample, 1).triples()[0] == pytest.approx(found)


@pytest.mark.parametrize("sample", [SAMPLE, zipf(5000).sample(20_000), uniform(300).sample(400)])
def test_bands_are_smooth(sample):
    """On 400 points, no step turns by over a tenth of the steepest slope."""
    t = np.geomspace(0.3, 1000, 400)
    size = np.geomspace(0.1, 20, 400) * sample.size
    for found in (forecast(sample, t), *(diversity(sample, q, size=size) for q in (0, 1))):
        slopes = np.diff([found.low, found.value, found.high])
        assert np.abs(np.diff(slopes)).max() < 0.1 * slopes.max()


def test_counts_more_even_than_chance_allows_give_no_rising_profile():
    profile = diversity(Spectrum({1: 11, 2: 14, 3: 3}), [0, 1, 2, 3]).value
    assert (np.diff(profile) <= 0).all()
    assert profile[0] == richness(Spectrum({1: 11, 2: 14, 3: 3})).value


def test_one_singleton_does_not_make_the_coverage_spike():
    fen = counts([48, 27, 12, 7, 5, 1])
    found = diversity_table({"fen": fen}, 0, size=[99, 100, 101]).column("coverage")
    assert found[0] == found[1] == 0.99 < found[2] < 0.991


def test_without_singletons_the_curve_is_as_flat_as_its_coverage_says():
    table = diversity_table({"site": counts([26, 15, 8, 5, 3, 2, 2, 2, 2])}, 0, size=[65, 650])
    assert (table.column("coverage"), table.column("value")) == ([1, 1], [9, 9])
    assert table[1]["high"] > 11


def test_complete_sites_are_compared_at_finite_sizes():
    table = compare({"east": counts([64, 28, 15, 6]), "west": counts([210, 33, 11, 8, 5])}, 0)
    assert table.column("coverage") == pytest.approx([1 - 1 / (113 + 267)] * 2)
    assert np.round(table.column("value")).tolist() == [4, 5]
    assert np.isfinite([table.column(name) for name in ("size", "low", "high")]).all()


@pytest.mark.parametrize(("population", "size"), [(lognormal(30, 1.5), 100), (zipf(5000), 600)])
def test_limits_at_a_coverage_hold_and_are_as_wide_as_the_errors(population, size):
    p = population.probabilities
    wanted, truth = 1 - p @ (1 - p) ** size, (1 - (1 - p) ** size).sum()
    found = [diversity(population.sample(size, rng=i), 0, coverage=wanted) for i in range(100)]
    value, low, high = np.transpose([each.triples()[0] for each in found])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    assert np.mean(high - low) < 1.3 * 3.92 * np.sqrt(np.mean((value - truth) ** 2))


def test_a_site_of_one_read_has_no_value_at_a_coverage():
    gut, blank = compare(
        {"gut": counts([900, 410, 95, 9, 4, 2, 2, 1, 1, 1]), "blank": counts([1])}, 0
    )
    assert gut["value"] > 10
    assert np.isnan([blank[name] for name in ("size", "coverage", "value", "low", "high")]).all()
    assert blank["notes"][0].code == "no-repeats"


def test_the_limits_allow_for_a_second_rarer_group():
    found = diversity(Spectrum({1: 619, 2: 539, 3: 355, 4: 191, 5: 68, 6: 14, 7: 6, 8: 1}), 1)
    assert found.low < 2386 < found.high


def test_spurious_singletons_are_flagged_and_can_be_corrected():
    assert richness(SPURIOUS).notes[0].code == "excess-singletons"
    assert not SPURIOUS.diagnosis.damaged
    assert richness(SPURIOUS).value > 500
    assert richness(SPURIOUS, method="chiu-chao").value == pytest.approx(150, rel=0.1)
    assert diversity(SPURIOUS, 0, method="chiu-chao").value == pytest.approx(150, rel=0.1)


def test_the_correction_needs_the_classes_that_it_reads():
    assert np.isnan(richness(Spectrum({1: 9, 30: 2}), method="chiu-chao").value)
    with pytest.raises(MethodError, match="two, three and four"):
        diversity(Spectrum({1: 9, 30: 2}), method="chiu-chao")


def test_heavy_tails_are_not_taken_for_spurious_singletons():
    samples = [zipf(10**5, s).sample(n) for s in (0.5, 1, 1.5) for n in (300, 3000, 10**5)]
    assert not any(sample.diagnosis.notes for sample in samples)


def test_a_censored_sample_has_the_completeness_that_its_rare_classes_give():
    sample = Spectrum({1: 90, 2: 40, 3: 20, 30: 5}, censored=True, draws=900)
    expected = [sample.kinds / richness(sample).value, 0.9, np.nan]
    assert completeness(sample, [0, 1, 2]).value == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("room", [0, 3, 40])
@pytest.mark.parametrize(
    "sample", [SAMPLE, Stream(np.repeat(np.arange(300) % 170, 3)), Spectrum({1: 30})]
)
def test_nothing_passes_a_known_total(sample, room):
    total, known = sample.kinds + room, {"max_kinds": sample.kinds + room}
    t = np.array([0.1, 1, 99, 1e9])
    for method in (None, "chao"):
        assert np.max(forecast(sample, t, method=method, **known).triples()) <= room
        assert np.max(richness(sample, method=method, **known).triples()) <= total
        for level in ({}, {"size": sample.size * (1 + t)}, {"coverage": 0.9}):
            found = diversity(sample, np.c_[[0, 1, 2]], method=method, **level, **known)
            assert not (np.array(found.triples()) > total).any()
    assert not (np.array(molecules(sample, times=1 + t, **known).triples()) > total).any()
    assert effort(sample, new=room + 1, **known).low == np.inf


def test_a_known_total_bends_the_curve_only_as_far_as_it_must():
    free, t = forecast(SAMPLE, [0.01, 1, 1e6]).value, [0.01, 1, 1e6]
    near = forecast(SAMPLE, t, max_kinds=SAMPLE.kinds + 60).value
    assert near[[0, 2]] == pytest.approx([free[0], 60], rel=0.01)
    assert forecast(SAMPLE, t, max_kinds=10**9).value == pytest.approx(free)
    assert chance_new(SAMPLE, t=50, max_kinds=SAMPLE.kinds + 60).value < 1e-9


def test_a_total_below_the_kinds_seen_is_refused():
    with pytest.raises(InputError, match=f"at least the {SAMPLE.kinds} kinds"):
        forecast(SAMPLE, 1, max_kinds=10)


def test_effort_by_chao_inverts_chaos_curves():
    needed = effort(SAMPLE, new=20, method="chao")
    assert forecast(SAMPLE, size=500 + needed.value, method="chao").value == pytest.approx(20)
    # Chao and Jost (2012), solved for the further draws.
    f1, f2 = SAMPLE[1], SAMPLE[2]
    published = np.log(0.01 * 500 / f1) / np.log(499 * f1 / (499 * f1 + 2 * f2)) - 1
    assert effort(SAMPLE, coverage=0.99, method="chao").value == pytest.approx(published)


def test_shares_give_observed_diversity_and_plug_in_entropy_without_limits():
    cover, same = Shares([37.5, 12.5, 12.5, 0]), counts([3, 1, 1])
    found = diversity(cover, [0, 0.5, 1, 2, 100], method="observed")
    assert found.value == pytest.approx(
        diversity(same, [0, 0.5, 1, 2, 100], method="observed").value
    )
    assert np.isnan([found.low, found.high]).all()
    assert found.notes[0].code == "shares-only"
    assert entropy(cover, method="plug-in").value == pytest.approx(np.log(found.value[2]))
    assert diversity_table({"a": cover}, 2, method="observed")[0]["value"] == found.value[3]


@pytest.mark.parametrize("estimator", [diversity, entropy, richness, coverage, completeness])
def test_whatever_needs_counts_refuses_shares(estimator):
    with pytest.raises(InputError, match="raw counts"):
        estimator(Shares([37.5, 12.5]))
