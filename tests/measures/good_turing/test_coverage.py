from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen import InputError, MethodError, Spectrum, Stream, coverage
from unseen.forecasting.default import default_model
from unseen.measures.coverage import RULES, chance_new
from unseen.simulation.populations import lognormal, uniform, zipf

ORCHIDS = [14, 10, 8, 6, 1, 1, 1]
DENOISED = Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1})
POPULATIONS = {"even": uniform(300), "lognormal": lognormal(500), "zipf": zipf(1000)}
count_lists = st.lists(st.integers(1, 6), min_size=1, max_size=9)


def chance(counts, method=None):
    return chance_new(Spectrum.from_counts(counts), method=method).value


def test_the_orchids_and_the_restaurants_give_the_known_chances():
    assert (chance(ORCHIDS), chance([1, 1, 1])) == (3 / 41, 1)
    assert chance(ORCHIDS, "add-one") == pytest.approx(1 / 12)
    assert chance([1, 1, 1], "add-one") == pytest.approx(2 / 3)


def test_a_tie_moves_the_add_one_rule_but_not_good_turing():
    tied = [12, 12, 8, 6, 1, 1, 1]
    assert chance(tied, "add-one") == pytest.approx(4 / 35)
    assert chance(tied) == chance(ORCHIDS)


@given(count_lists)
def test_add_one_counts_the_deletions_that_lead_back_to_the_list(counts):
    def changed(counts, place, step):
        return tuple(sorted(filter(None, [c + step * (i == place) for i, c in enumerate(counts)])))

    def deletions(longer):
        return sum(
            c for i, c in enumerate(longer) if changed(longer, i, -1) == tuple(sorted(counts))
        )

    new = deletions(sorted([*counts, 1]))
    seen = sum(map(deletions, {changed(counts, place, 1) for place in range(len(counts))}))
    found = RULES["add-one"](Spectrum.from_counts(counts), 0.95).value
    assert found == pytest.approx(new / (new + seen))


@given(count_lists)
def test_good_turing_is_the_share_of_draws_that_are_new_when_left_out(counts):
    draws = list(Counter(dict(enumerate(counts))).elements())
    new = [draw not in draws[:place] + draws[place + 1 :] for place, draw in enumerate(draws)]
    found = RULES["good-turing"](Spectrum.from_counts(counts), 0.95).value
    assert found == pytest.approx(np.mean(new))


def test_chao_jost_follows_its_formula_for_counts_and_for_presence():
    sample = Spectrum({1: 30, 2: 10, 5: 10})
    assert coverage(sample, method="chao-jost").value == pytest.approx(1 - 0.3 * 2970 / 2990)
    assert coverage(Spectrum(sample, units=5)).value == pytest.approx(1 - 0.3 * 120 / 140)


def test_the_bounds_have_their_published_margins():
    sample = Spectrum({1: 570, 2: 100, 10: 123})
    margins = {
        method: chance_new(sample, method=method).high - 0.285
        for method in ("esty", "mcallester-schapire", "mcallester-ortiz", "ben-hamou")
    }
    assert list(margins.values()) == pytest.approx([0.02416, 0.20634, 0.11300, 0.08315], abs=1e-5)


@pytest.mark.parametrize("counts", [[1], [3], [12, 8], [1] * 10000, [500] * 3, [1, 1, 1]])
def test_the_interval_does_not_collapse_without_singletons_or_repeats(counts):
    found = coverage(Spectrum.from_counts(counts))
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.high - found.low >= min(1, 3.69 / sum(counts))
    assert "Read the interval" in found.notes[-1]
    by_esty = coverage(Spectrum.from_counts(counts), method="esty")
    assert by_esty.triples() == found.triples()
    assert "Esty's interval would not hold" in by_esty.notes[0]


def test_one_unit_says_nothing_of_the_coverage():
    found = coverage(Spectrum({1: 500}, units=1))
    assert (found.low, found.value) == (0, 0)
    assert found.high == 1


def held(population, size, method, confidence=0.95, samples=300):
    p, rng = population.probabilities, np.random.default_rng(size)
    for counts in rng.multinomial(size, p, samples):
        found = chance_new(Spectrum.from_counts(counts), method=method, confidence=confidence)
        yield found.low <= p @ (counts == 0) <= found.high + 1e-12


@pytest.mark.parametrize("name", POPULATIONS)
@pytest.mark.parametrize("size", [10, 100, 2000])
def test_the_default_interval_holds(name, size):
    assert np.mean(list(held(POPULATIONS[name], size, None))) >= 0.94


@pytest.mark.parametrize("name", POPULATIONS)
@pytest.mark.parametrize("method", RULES)
def test_every_rule_holds_at_the_level_asked_for(name, method):
    # 0.8 less two standard errors of the simulation.
    assert np.mean(list(held(POPULATIONS[name], 500, method, 0.8))) >= 0.754


@pytest.mark.parametrize("units", [2, 5, 50])
def test_the_interval_holds_for_presence_in_few_units(units):
    chances, rng, hits = -np.expm1(-500 * zipf(3000).probabilities), np.random.default_rng(0), []
    for counts in rng.binomial(units, chances, (200, len(chances))):
        found = coverage(Spectrum.from_counts(counts, units=units))
        hits.append(found.low <= chances @ (counts > 0) / chances.sum() <= found.high)
    assert np.mean(hits) >= 0.94


def test_coverage_rises_with_further_draws_from_its_present_value():
    sample = zipf(1000).sample(500)
    curve = coverage(sample, t=[[0, 0.01], [1, 9]])
    assert curve.value.shape == (2, 2)
    assert curve.triples()[0] == coverage(sample).triples()[0]
    assert (np.diff(curve.value.ravel()) > 0).all()


def test_coverage_never_falls_with_a_further_unit():
    curve = coverage(Spectrum({1: 34, 2: 34, 3: 8}, units=3), t=[0, 0.01, 1 / 3, 1])
    assert (np.diff(curve.value) >= 0).all()


@pytest.mark.parametrize("sample", [DENOISED, Stream(np.random.default_rng(0).zipf(1.5, 900))])
def test_the_model_answers_for_filtered_samples_and_streams(sample):
    expected = default_model(sample).chance_new(np.zeros(1), 0.95)
    assert coverage(sample).value == pytest.approx(1 - expected.value[0])
    assert coverage(sample).value < 1


def test_a_named_rule_withholds_its_answer_where_singletons_were_filtered_out():
    found = coverage(DENOISED, method="good-turing")
    assert np.isnan(found.triples()).all()
    assert "withheld" in found.notes[-1]


def test_counts_that_share_a_divisor_are_divided():
    counts = np.array([1] * 30 + [2] * 9 + [3, 4, 7, 20])
    assert chance(3 * counts) == chance(counts)


def test_an_unknown_total_gives_only_a_lower_limit_on_the_coverage():
    found = coverage(Spectrum({1: 118, 2: 74, 3: 428}, censored=True))
    assert (found.value, found.high) == (1 - 118 / 1550, 1)
    assert "only an upper limit on the chance" in found.notes[-1]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"t": -1}, InputError),
        ({"confidence": 95}, InputError),
        ({"method": "turing"}, InputError),
        ({"method": "esty", "t": 1}, MethodError),
    ],
)
def test_senseless_requests_are_refused(arguments, error):
    with pytest.raises(error):
        coverage(Spectrum.from_counts(ORCHIDS), **arguments)
