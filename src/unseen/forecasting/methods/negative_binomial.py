"""Gamma-distributed rates: E f_k ∝ Γ(k + a) γ^k / k!, with a > −1 and 0 < γ ≤ 1.

a > 0 is a finite population, a = 0 is Fisher's log-series, and a < 0 is a power-law tail.
"""

import numpy as np
from scipy.special import exprel

from unseen.forecasting.methods.mixtures import low_classes
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

CLASSES = 10
LOG_SERIES_CLASSES = 100


def negative_binomial(sample: Spectrum, t: Floats) -> Floats:
    """Fit a and γ to the first ten classes, so that common kinds cannot steer the tail.

    The extended negative binomial, as Efron and Thisted (1976) fitted it to Shakespeare.

    >>> halving = Spectrum({k: 2 ** (12 - k) for k in range(1, 13)})  # a = 1, γ = 1/2
    >>> negative_binomial(halving, np.array([2.0])).round()
    array([2048.])
    """
    from scipy.optimize import minimize_scalar

    f = low_classes(sample, CLASSES)
    best = minimize_scalar(
        lambda x: -float(f @ _fit(f, np.expm1(x))[1]), bounds=(-25, 12), options={"xatol": 1e-7}
    )
    return _curve(f, np.expm1(best.x), t)


def log_series(sample: Spectrum, t: Floats) -> Floats:
    """Extend Fisher's curve S = α ln(1 + n/α), in which each doubling adds as many kinds.

    Fisher, Corbet and Williams (1943). Without a total of draws, as for Corbet's butterflies,
    the series is fitted to the classes below the censored one.

    >>> log_series(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0])).round()
    array([523.])
    """
    from scipy.optimize import brentq

    if not sample.draws_known:
        return _curve(low_classes(sample, LOG_SERIES_CLASSES), 0, t)
    n, kinds = float(sample.draws), float(sample.kinds)
    if kinds == n:
        return t * n
    ratio = np.exp(brentq(lambda x: np.log1p(np.exp(x)) / np.exp(x) - kinds / n, -60, 100))
    found: Floats = n / ratio * np.log1p(t * ratio / (1 + ratio))
    return found


def _curve(f: Floats, a: float, t: Floats) -> Floats:
    """Return f_1 [1 − (1 + γt)^−a] / (aγ), with f_1 as fitted."""
    gamma, log_shares = _fit(f, a)
    growth = np.log1p(gamma * t)
    found: Floats = f.sum() * np.exp(log_shares[0]) * growth / gamma * exprel(-a * growth)
    return found


def _fit(f: Floats, a: float) -> tuple[float, Floats]:
    """Return the likeliest γ, which matches the mean class, and the log share of each class."""
    from scipy.optimize import brentq

    repeats = np.arange(len(f))
    shape = np.append(0, np.cumsum(np.log((repeats[1:] + a) / (repeats[1:] + 1))))

    def log_shares(log_gamma: float) -> Floats:
        logs: Floats = shape + repeats * log_gamma
        return logs - float(np.logaddexp.reduce(logs))

    def surplus(log_gamma: float) -> float:
        return float(f.sum() * np.exp(log_shares(log_gamma)) @ repeats - f @ repeats)

    least = -80.0
    if surplus(least) >= 0:
        return np.exp(least), log_shares(least)
    log_gamma = 0.0 if surplus(0) <= 0 else brentq(surplus, least, 0, xtol=1e-10)
    return np.exp(log_gamma), log_shares(log_gamma)
