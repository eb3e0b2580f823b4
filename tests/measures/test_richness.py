import json
import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen import InputError, MethodError, Spectrum, richness
from unseen.diagnosis import diagnose
from unseen.measures.richness import ALPHA, METHODS
from unseen.simulation.populations import lognormal, uniform, zipf

# For each method: the value and, where the formula is the same, the standard error and limits.
PEERS = json.loads(Path(__file__).with_name("richness_peers.json").read_text())
TOTALS = [name for name in METHODS if name not in (ALPHA, "chiu-chao")]
FILTERED = Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1})
AWKWARD = [
    *map(Spectrum.from_counts, ([1], [25], [12, 8], [50, 31, 20, 12], [40, 22, 1, 1], [1] * 12)),
    *(Spectrum.from_counts(counts, units=4) for counts in ([4, 2, 1, 1], [4, 4, 4], [1, 1, 1])),
    Spectrum({1: 5}, units=1),
    Spectrum({1: 60_000, 2: 40_000}),
    Spectrum({1: 10**15, 2: 1, 10**15: 10**4}),
]


@pytest.mark.parametrize("case", PEERS)
def test_named_methods_give_the_peers_numbers(case):
    sample = Spectrum({int(k): f for k, f in case["spectrum"].items()}, units=case["units"])
    for peer, results in case["peers"].items():
        for method, (value, *spread) in results.items():
            ours = richness(sample, method=method)
            if method == ALPHA:  # vegan's root finder stops early.
                assert ours.value == pytest.approx(value, rel=1e-4)
                continue
            # A second-order jackknife below the kinds seen is raised to them.
            assert ours.value == pytest.approx(max(value, sample.kinds), rel=1e-8), (peer, method)
            if spread and not diagnose(sample).filtered:
                # SpadeR's interval can start above its own estimate.
                expected = [spread[0], min(spread[1], ours.value), spread[2]]
                found = [ours.standard_error, ours.low, ours.high]
                assert found == pytest.approx(expected, rel=1e-8), (peer, method)


def test_the_default_is_chaos_value_with_no_upper_limit():
    sample = zipf(500).sample(300)
    total, chao = richness(sample), richness(sample, method="chao")
    assert (total.value, total.low, total.high) == (chao.value, math.floor(chao.low), math.inf)
    assert "lower bound" in total.notes[0]


def test_the_method_is_named_for_the_kind_of_data():
    assert richness(Spectrum({1: 4, 2: 2}, units=5), method="ace").method == "ice"
    assert richness(Spectrum({1: 4, 2: 2}), method="chao").method == "chao1"


@pytest.mark.parametrize("sample", AWKWARD, ids=repr)
@pytest.mark.parametrize("method", [None, *TOTALS])
def test_every_valid_sample_gets_an_answer_that_leaves_room(sample, method):
    total = richness(sample, method=method)
    assert sample.kinds <= total.low <= total.value < math.inf
    assert total.high > total.low
    assert math.isfinite(total.standard_error)


@given(
    st.dictionaries(st.integers(1, 12), st.integers(1, 300), min_size=1),
    st.sampled_from([None, 12, 50]),
    st.sampled_from([None, *TOTALS]),
)
def test_limits_are_ordered_or_withheld_with_a_reason(classes, units, method):
    total = richness(Spectrum(classes, units=units), method=method)
    if math.isnan(total.value):
        assert "withheld" in " ".join(total.notes)
    else:
        assert sum(classes.values()) <= total.low <= total.value <= total.high


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_jackknives_agree_with_leaving_draws_out(order):
    draws = "aaaabbbccdefgh"
    n = len(draws)
    left = [np.mean([len(set(rest)) for rest in combinations(draws, n - j)]) for j in range(6)]
    terms = ((-1) ** j * math.comb(order, j) * (n - j) ** order * left[j] for j in range(order + 1))
    total = richness(Spectrum.from_items(draws), method=f"jackknife-{order}")
    assert total.value == pytest.approx(sum(terms) / math.factorial(order), rel=1e-10)


@pytest.mark.parametrize("method", ["chao", "chao1-bc", "ichao1", "ace", "ace-1", "jackknife-2"])
def test_standard_errors_match_the_spread_between_samples(method):
    rng, population = np.random.default_rng(1), zipf(2000)
    totals = [richness(population.sample(2500, rng=rng), method=method) for _ in range(300)]
    spread = np.std([total.value for total in totals])
    assert np.mean([total.standard_error for total in totals]) == pytest.approx(spread, rel=0.15)


@pytest.mark.parametrize("population", [uniform(200), lognormal(200), zipf(200)])
@pytest.mark.parametrize("size", [60, 400, 1500])
def test_the_lower_limit_holds(population, size):
    rng = np.random.default_rng(2)
    assert (
        np.mean([richness(population.sample(size, rng=rng)).low <= 200 for _ in range(200)]) > 0.93
    )


def test_without_singletons_the_bound_comes_from_the_next_classes():
    rng = np.random.default_rng(3)
    counts = [uniform(3000).counts(4000, rng=rng) for _ in range(100)]
    totals = [richness(Spectrum.from_counts(each[each > 1])) for each in counts]
    assert np.mean([total.value for total in totals]) == pytest.approx(3000, rel=0.05)
    assert np.mean([total.low <= 3000 for total in totals]) >= 0.93
    assert "seen 2 and 3 times" in totals[0].notes[-1]


@pytest.mark.parametrize("method", ["chao", "ace", ALPHA])
def test_named_methods_are_withheld_from_a_filtered_sample(method):
    assert math.isnan(richness(FILTERED, method=method).value)
    assert richness(FILTERED, method=method) == richness(FILTERED, method=method)


def test_a_few_leaked_singletons_set_no_upper_limit():
    total = richness(Spectrum({1: 2, **FILTERED}), method="ace")
    assert total.high == math.inf
    assert "only a lower bound" in total.notes[-1]


def test_a_censored_class_stops_only_the_methods_that_read_it():
    sample = Spectrum({1: 30, 2: 12, 3: 40}, censored=True, draws=900)
    assert richness(sample).value == pytest.approx(82 + 899 / 900 * 900 / 24)
    assert math.isnan(richness(sample, method="ichao1").value)
    assert richness(Spectrum({1: 30, 2: 12}, censored=True)).low == 42


def test_doubled_counts_give_the_same_total():
    sample = zipf(500).sample(300)
    assert richness(Spectrum({2 * k: f for k, f in sample.items()})).value == richness(sample).value


def test_the_cutoff_decides_which_kinds_ace_reads():
    rare = {1: 9, 2: 4, 3: 2}
    with_common = richness(Spectrum(rare | {7: 3}), method="ace", cutoff=5)
    assert with_common.value == pytest.approx(richness(Spectrum(rare), method="ace").value + 3)


def test_fishers_alpha_solves_its_equation():
    alpha = richness(Spectrum({1: 239, 15_370: 1}), method=ALPHA).value
    assert alpha * math.log1p(15_609 / alpha) == pytest.approx(240, rel=1e-12)


def test_fishers_alpha_of_singletons_is_infinite_with_a_lower_limit():
    alpha = richness(Spectrum({1: 12}), method=ALPHA)
    assert alpha.value == alpha.high == math.inf
    assert 1 < alpha.low < 100


@pytest.mark.parametrize("alpha", [2, 40])
def test_fishers_alpha_is_inside_its_interval(alpha):
    # In a log-series community, draw i is of a new kind with chance α / (α + i).
    new = np.random.default_rng(4).random((200, 500)) < alpha / (alpha + np.arange(500))
    samples = (Spectrum.from_counts([1] * (s - 1) + [501 - s]) for s in new.sum(axis=1).tolist())
    found = [richness(sample, method=ALPHA) for sample in samples]
    assert np.mean([each.low <= alpha <= each.high for each in found]) >= 0.92


def test_a_higher_confidence_lowers_the_limit():
    sample = zipf(500).sample(300)
    assert richness(sample, confidence=0.99).low < richness(sample, confidence=0.8).low


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"method": "chao3"}, "Choose from"), ({"cutoff": 1}, "cutoff"), ({"confidence": 95}, "0.95")],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        richness(Spectrum({1: 3}), **options)


def test_fishers_alpha_refuses_presence_data():
    with pytest.raises(MethodError, match="individuals"):
        richness(Spectrum({1: 3}, units=4), method=ALPHA)


def test_the_lower_limit_holds_where_a_sample_often_has_no_repeats():
    rng = np.random.default_rng(0)
    lows = [richness(uniform(3000).sample(100, rng=rng)).low for _ in range(200)]
    assert np.mean(np.array(lows) <= 3000) >= 0.95
