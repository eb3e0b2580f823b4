"""peer_curves.jsonl holds what iNEXT 3.0.2, preseq 3.2.0 -Q and zipfR 0.6-70 gave for made data."""

import json
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import gammaln

from unseen import Spectrum
from unseen.forecasting.methods import METHODS, curves
from unseen.simulation.populations import lognormal, uniform, zipf

PEERS = list(
    map(json.loads, Path(__file__).with_name("peer_curves.jsonl").read_text().splitlines())
)
# preseq prints one decimal; zipfR minimises a chi-square where we maximise a likelihood.
CLOSENESS = {"chao": {"abs": 1e-9}, "rational": {"abs": 0.051}, "zipf-mandelbrot": {"rel": 0.02}}
T = np.array([0.5, 3, 99])


@pytest.mark.parametrize("peer", PEERS, ids=lambda peer: f"{peer['method']} {peer['case']}")
def test_the_curve_is_the_peers(peer):
    sample = Spectrum(dict(zip(peer["k"], peer["f"], strict=True)), units=peer["units"])
    ours = METHODS[peer["method"]].values(sample, np.array(peer["t"]))
    assert ours == pytest.approx(peer["new"], **CLOSENESS[peer["method"]])


@pytest.mark.parametrize("seed", range(20))
def test_the_rational_curve_rises_and_is_concave(seed):
    curve = METHODS["rational"].values(zipf(5000).sample(2000, rng=seed), np.arange(0, 500, 0.037))
    assert (np.diff(curve) > 0).all()
    assert (np.diff(curve, 2) < 1e-9).all()


def expected_spectrum(a, gamma):
    k = np.arange(1, 41)
    f = 1e12 * np.exp(gammaln(k + a) - gammaln(1 + a) - gammaln(k + 1)) * gamma ** (k - 1)
    return Spectrum(dict(zip(k, f.round(), strict=True)))


@pytest.mark.parametrize(("a", "gamma"), [(-0.4, 0.99), (-0.8, 1), (0.5, 0.7), (20, 0.05)])
def test_the_negative_binomial_recovers_its_own_family(a, gamma):
    found = METHODS["negative-binomial"].values(expected_spectrum(a, gamma), T)
    assert found == pytest.approx(1e12 * (1 - (1 + gamma * T) ** -a) / (a * gamma), rel=1e-5)


def test_the_log_series_is_the_same_with_or_without_a_total():
    whole = expected_spectrum(0, 0.5)
    capped = Spectrum({k: f for k, f in whole.items() if k <= 6}, censored=True)
    for sample in (whole, capped):
        assert METHODS["log-series"].values(sample, T) == pytest.approx(2e12 * np.log1p(T / 2))


def test_fishers_alpha_for_the_rothamsted_moths_is_40_25():
    moths = Spectrum({1: 35, 2: 205}, censored=True, draws=15_609)
    early = METHODS["log-series"].curve(moths, np.array([1.0]))
    assert early == pytest.approx(40.247 * np.log((40.247 + 2 * 15_609) / (40.247 + 15_609)), 1e-4)


def test_the_power_law_starts_at_the_good_turing_rate():
    assert METHODS["power-law"].values(Spectrum({1: 70, 5: 30}), np.array([1e-9])) == pytest.approx(
        70e-9, rel=1e-6
    )


@pytest.mark.parametrize(
    "population", [zipf(5000), zipf(5000, 1.5), lognormal(3000), uniform(3000)]
)
def test_no_search_finds_a_likelier_pitman_yor_urn(population):
    sample = population.sample(2000)

    def misfit(alpha, theta):
        founders = np.log(theta + alpha * np.arange(1, sample.kinds)).sum()
        repeats = sample.f @ (gammaln(sample.k - alpha) - gammaln(1 - alpha))
        return np.log(theta + np.arange(1, sample.draws)).sum() - founders - repeats

    bounds = [(1e-5, 0.99), (-5, 12)]
    searched = minimize(lambda x: misfit(x[0], np.exp(x[1]) - x[0]), [0.5, 3], bounds=bounds)
    assert misfit(*curves.fit_urn(sample)) <= searched.fun + 1e-6


@pytest.mark.parametrize(
    "sample", [zipf(5000).sample(200), Spectrum({1: 10**11, 2: 10**10, 9: 10**9})]
)
def test_the_pitman_yor_curve_is_the_ratio_of_rising_factorials(sample):
    with mpmath.workdps(50):
        alpha, theta = map(mpmath.mpf, curves.fit_urn(sample))
        start, further = theta + sample.draws, T * sample.draws
        ratios = [mpmath.rf(start + alpha, m) / mpmath.rf(start, m) for m in further]
        exact = [float((sample.kinds + theta / alpha) * (ratio - 1)) for ratio in ratios]
    assert METHODS["pitman-yor"].values(sample, T) == pytest.approx(exact, rel=1e-10)
