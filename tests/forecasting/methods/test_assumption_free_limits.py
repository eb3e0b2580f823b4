import numpy as np
import pytest
from scipy.special import pdtr

from unseen import Spectrum
from unseen.forecasting.methods import METHODS
from unseen.forecasting.methods.bounds import expected_band, guaranteed_horizon, guaranteed_limits
from unseen.forecasting.methods.mixtures import plausible_limits
from unseen.simulation.populations import Population, lognormal, uniform, zipf
from unseen.simulation.trial import trial

POPULATIONS = {
    "even": uniform(3000),
    "lognormal": lognormal(3000),
    "zipf": zipf(5000),
    "two-peaked": Population(np.repeat([1, 50], [4500, 100])),
}
each_population = pytest.mark.parametrize("population", POPULATIONS.values(), ids=list(POPULATIONS))
ZIPF = zipf(5000).sample(2000)


def is_consistent(held, repeats, level):
    """Whether so many misses happen more than one time in a hundred at that level."""
    misses = np.round((1 - np.asarray(held)) * repeats)
    return np.all((misses == 0) | (pdtr(np.maximum(misses - 1, 0), repeats * (1 - level)) < 0.99))


@each_population
def test_every_curves_interval_holds_even_where_it_is_biased(population):
    for name in METHODS.keys() - {"bounds"}:
        found = trial(population, 2000, [1, 9], method=name, repeats=25)
        assert is_consistent(found.held[found.answered > 0.5], 25, 0.95), name


@each_population
def test_the_shared_limits_hold_by_themselves_at_a_lower_level(population):
    rng, t, held = np.random.default_rng(0), np.array([0.3, 5]), []
    for _ in range(60):
        counts = population.counts(500, poisson=True, rng=rng)
        first_seen = rng.exponential(1 / (500 * population.probabilities[counts == 0]))
        really = (first_seen <= t[:, None]).sum(axis=1)
        low, high = plausible_limits(Spectrum.from_counts(counts), t, 0.8)
        held.append((low <= really) & (really <= high))
    assert is_consistent(np.mean(held, axis=0), 60, 0.8)


@pytest.mark.parametrize("limits", [plausible_limits, guaranteed_limits])
def test_limits_hold_for_presence_in_a_few_units(limits):
    rng, chances = np.random.default_rng(0), np.minimum(60 * zipf(800).probabilities, 1)
    held = []
    for _ in range(40):
        now, later = rng.binomial(5, chances), rng.binomial(15, chances)
        low, high = limits(Spectrum.from_counts(now, units=5), np.array([3.0]), 0.95)
        held.append(low <= np.count_nonzero(later[now == 0]) <= high)
    assert is_consistent(np.mean(held), 40, 0.95)


@each_population
def test_the_guaranteed_band_holds_at_every_t_at_once(population):
    t = np.array([1.0, 30])
    truth = population.new_kinds(2000, t)
    bands = (expected_band(population.sample(2000, rng=seed), t, 0.95) for seed in range(25))
    held = [((low <= truth) & (truth <= high)).all() for low, high in bands]
    assert is_consistent(np.mean(held), 25, 0.95)
    assert is_consistent(trial(population, 2000, [3], method="bounds", repeats=25).held, 25, 0.95)


@pytest.mark.parametrize("limits", [plausible_limits, guaranteed_limits])
@pytest.mark.parametrize("rate", [0.001, 0.77, 3.3, 9.1])
def test_the_grid_costs_no_coverage_at_a_trillion_draws(limits, rate):
    k, t = np.arange(1, 60), np.array([0.1, 2, 1000])
    kinds = 1e12 / rate
    f = kinds * np.exp(-rate) * np.cumprod(rate / k)
    low, high = limits(Spectrum(dict(zip(k, f.round(), strict=True))), t, 0.95)
    truth = kinds * np.exp(-rate) * -np.expm1(-t * rate)
    assert ((low <= truth) & (truth <= high)).all()
    assert high[0] < 1.01 * low[0]


@pytest.mark.parametrize("limits", [plausible_limits, guaranteed_limits])
def test_a_dense_curve_agrees_with_single_answers(limits):
    t = np.linspace(0, 50, 10_001)
    picked = [0, 77, 1234, 9001]
    assert limits(ZIPF, t, 0.95)[:, picked] == pytest.approx(
        limits(ZIPF, t[picked], 0.95), rel=0.01
    )


def test_limits_for_one_t_lie_within_the_band_for_all_and_widen_with_confidence():
    t = np.array([0.5, 2, 10])
    narrow, usual = plausible_limits(ZIPF, t, 0.5), plausible_limits(ZIPF, t, 0.95)
    band = guaranteed_limits(ZIPF, t, 0.95)
    assert (np.diff([band[0], usual[0], *narrow, usual[1], band[1]], axis=0) > 0).all()


def test_the_guaranteed_horizon_is_where_the_band_reaches_the_tolerance():
    sample = zipf(200_000).sample(32_000)
    horizon = guaranteed_horizon(sample, 0.25)
    ((value, low, high),) = METHODS["bounds"].forecast(sample, np.array([horizon]), 0.95).triples()
    assert max(high / value, value / low) == pytest.approx(1.25, abs=0.002)
    assert guaranteed_horizon(zipf(200_000).sample(2000), 0.25) < horizon
    assert horizon < guaranteed_horizon(sample, 0.5)


def test_a_handful_of_draws_guarantees_nothing():
    assert guaranteed_horizon(Spectrum({1: 5, 2: 2}), 0.25) == 0


@pytest.mark.parametrize("classes", [{1: 10, 2: 5000, 3: 10}, {1: 5, 2: 40, 3: 30, 4: 20, 5: 5}])
def test_counts_that_no_population_gives_get_the_band_of_their_singletons(classes):
    impossible = Spectrum(classes)
    found = METHODS["bounds"].forecast(impossible, np.array([1.0]), 0.95)
    assert found.low == 0
    assert classes[1] < found.high < 7 * classes[1]
    assert "not guaranteed" in found.notes[0]
    assert guaranteed_horizon(impossible, 0.25) == 0
