import numpy as np
import pytest

from unseen import MethodError, Spectrum, read
from unseen.forecasting.methods import METHODS
from unseen.forecasting.methods.linear import (
    binomial_tail,
    minimax_weights,
    poisson_tail,
    weights,
    worst_error,
)
from unseen.simulation.populations import uniform, zipf

TWELVE = np.arange(1.0, 13)


@pytest.fixture
def example(examples):
    return lambda name: next(iter(read(examples / name).values()))


def value(method, sample, t):
    return METHODS[method].values(sample, np.array([float(t)]))[0]


def test_corbet_would_have_found_75_more_butterflies(example):
    assert value("good-toulmin", example("corbet.tsv"), 1) == 75


def test_a_second_canon_would_hold_11486_new_words(example):
    assert value("good-toulmin", example("shakespeare.tsv"), 1) == 11_486


def test_eulers_transformation_of_shakespeare_gives_11441(example):
    assert round(value("efron-thisted", example("shakespeare.tsv"), 1)) == 11_441


def test_efron_thisted_is_eulers_transformation_cut_at_nine_terms():
    sample, t = zipf(5000).sample(2000), 3
    differences = np.array([sample[k] for k in range(1, 10)], dtype=float)
    total = 0
    for order in range(9):
        total += differences[0] * (t / (1 + t)) ** (order + 1)
        differences = -np.diff(differences)
    assert value("efron-thisted", sample, t) == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize("method", ["smoothed-poisson", "smoothed-binomial", "minimax"])
@pytest.mark.parametrize("t", [0.5, 1])
def test_nothing_is_smoothed_up_to_the_cliff(method, t):
    sample = zipf(5000).sample(2000)
    assert value(method, sample, t) == pytest.approx(-sum((-t) ** k * f for k, f in sample.items()))


@pytest.mark.parametrize("t", [1.05, 1.5, 3, 1e6])
def test_the_plain_sum_refuses_past_its_cliff(t):
    with pytest.raises(MethodError, match=r"'good-toulmin'.*cliff at t = 1"):
        value("good-toulmin", zipf(5000).sample(2000), t)


def test_the_plain_sum_keeps_working_on_an_even_population():
    even = uniform(10_000)
    found = value("good-toulmin", even.sample(2000), 3)
    assert found == pytest.approx(even.new_kinds(2000, 3), rel=3 * 0.0541)


def test_the_plain_sum_cannot_vouch_for_a_censored_class_past_the_cliff(example):
    with pytest.raises(MethodError, match="cliff"):
        value("good-toulmin", example("corbet.tsv"), 1.01)


def test_a_sum_that_is_censored_too_early_is_refused():
    with pytest.raises(MethodError, match="3 or more"):
        value("smoothed-binomial", Spectrum({1: 500, 2: 200, 3: 400}, censored=True), 3)


def test_the_plain_interval_is_at_least_the_classical_one(example):
    sample = example("shakespeare.tsv")
    answer = METHODS["good-toulmin"].forecast(sample, np.array([1.0]), 0.95)
    assert answer.high - answer.value == pytest.approx(1.96 * np.sqrt(30_688 + 11_486), rel=0.01)


@pytest.mark.parametrize(("t", "least", "binomial"), [(2, 110, 165), (4, 358, 1085)])
def test_minimax_weights_reach_the_known_worst_error(t, least, binomial):
    smoothing = weights(2000, np.array([float(t)]), TWELVE, binomial_tail)[0]
    assert worst_error(2000, t, minimax_weights(2000, t)) == pytest.approx(least, abs=0.6)
    assert worst_error(2000, t, smoothing) == pytest.approx(binomial, rel=0.002)


@pytest.mark.parametrize("n", [10, 10**4, 10**8, 10**12])
@pytest.mark.parametrize("t", [1.5, 10, 1000])
def test_no_smoothing_has_a_better_worst_case_than_minimax(n, t):
    least = worst_error(n, t, minimax_weights(n, t))
    for tail in (poisson_tail, binomial_tail):
        assert least < worst_error(n, t, weights(n, np.array([float(t)]), TWELVE, tail)[0])
