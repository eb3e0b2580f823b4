import mpmath
import numpy as np
import pytest
from scipy.special import xlogy

from unseen import Spectrum
from unseen.measures.hill import beyond
from unseen.measures.hill.within import Classes, mean_powers
from unseen.simulation.populations import lognormal, uniform, zipf


def exact_mean(n, k, m, q):
    with mpmath.workdps(40):
        shares = {j: mpmath.mpf(j) / m for j in range(max(1, k + m - n), min(k, m) + 1)}
        total = sum(
            mpmath.binomial(k, j)
            * mpmath.binomial(n - k, m - j)
            * (-x * mpmath.log(x) if q == 1 else x**q)
            for j, x in shares.items()
        )
        return float(mpmath.log(total / mpmath.binomial(n, m)))


@pytest.mark.parametrize("q", [0, 0.3, 1, 2, 4, 100])
@pytest.mark.parametrize(
    ("n", "k", "m"),
    [(9, 4, 7), (900, 299, 300), (900, 301, 300), (10**9, 350, 3 * 10**8), (10**9, 10**7, 90)],
)
def test_mean_powers_match_the_sum_over_every_count(n, k, m, q):
    powers, scale = mean_powers(float(n), np.array([float(k)]), np.array([float(m)]), q)
    assert np.log(powers[0, 0]) + scale[0] == pytest.approx(exact_mean(n, k, m, q), abs=1e-10)


@pytest.mark.parametrize("q", [0.25, 1, 1.6])
def test_the_damped_series_of_slopes_gives_the_mean_at_a_size(q):
    from scipy.stats import binom

    p, m = lognormal(50).probabilities, 200
    r, shares = np.arange(1.0, m), np.arange(m + 1) / m
    kinds = binom.pmf(np.arange(m + 1), m, p[:, None]).sum(axis=0)
    exact = -kinds @ xlogy(shares, shares) if q == 1 else (kinds @ shares**q - 1) / (1 - q)
    terms = beyond._coefficients(q, r) * beyond._damping(q, r, np.array(m))
    assert terms @ ((1 - p) ** r[:, None] @ p) == pytest.approx(exact, rel=2e-3)


@pytest.mark.parametrize("population", [uniform(400), lognormal(400), zipf(3000)])
def test_the_margin_of_the_kinds_seen_is_close_to_their_true_spread(population):
    samples = [population.sample(600, rng=seed) for seed in range(400)]
    margins = []
    for sample in samples[:20]:
        classes = Classes(sample, 0.95)
        margins.append(classes.margins((classes.counts > 0)[None] * 1.0)[0][0] / classes.z)
    assert 0.9 < np.mean(margins) / np.std([sample.kinds for sample in samples]) < 1.3


def test_the_published_rate_of_approach_survives_a_billion_draws():
    """The gap to the limit closes by about 1/e with each further sample's worth of draws."""
    classes = Classes(Spectrum({999_000: 500, 1_001_000: 500}), 0.95)
    ends = beyond.ends(classes, 1)
    doubled = beyond.extrapolated(
        classes.n, 1, np.array([2e9]), ends.before, ends.observed.value[0], ends.limit
    )
    left = (ends.limit - doubled) / (ends.limit - ends.observed.value)
    assert left == pytest.approx([np.exp(-1)], rel=1e-2)
