"""The Pitman–Yor urn: after n draws and S kinds, the next is new with chance (θ + Sα)/(θ + n)."""

from typing import Any

import numpy as np
from scipy.special import digamma, exprel, roots_sh_legendre

from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

LEAST_DISCOUNT = 1e-5


def pitman_yor(sample: Spectrum, t: Floats) -> Floats:
    """Fit the discount α and the strength θ by maximum likelihood, and run the urn forward.

    E U = (S + θ/α) [(θ + n + α)_m / (θ + n)_m − 1] (Favaro et al. 2009). The urn never runs
    out of kinds, so it overshoots in a population that does.

    >>> pitman_yor(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0])).round()
    array([523.])
    """
    n = float(sample.draws)
    if sample.kinds == sample.draws:
        return t * n
    if sample.kinds == 1:
        return np.zeros_like(t)
    alpha, theta = fit(sample)
    # The log of that ratio is ∫ harmonic(θ + n + s, m) ds over 0 < s < α: no cancellation.
    nodes, shares = roots_sh_legendre(6)
    mean = _harmonic(theta + n + alpha * nodes, n * t[:, None]) @ shares
    found: Floats = (theta + sample.kinds * alpha) * mean * exprel(alpha * mean)
    return found


def fit(sample: Spectrum) -> tuple[float, float]:
    """Return the α and θ at which the likelihood is level, for more than one kind and a repeat."""
    from scipy.optimize import brentq

    n, later_kinds = float(sample.draws), sample.kinds - 1.0

    def founders(alpha: float, first: float) -> float:
        """Σ 1/(θ + jα) over j = 1 … S − 1, where `first` is θ + α."""
        return float(_harmonic(first / alpha, later_kinds) / alpha)

    def likeliest_first(alpha: float) -> float:
        def slope(x: float) -> float:
            first = np.exp(x)
            return float(np.log(founders(alpha, first) / _harmonic(first + 1 - alpha, n - 1)))

        return float(np.exp(brentq(slope, -30, 2 * np.log(2 * n), xtol=1e-13)))

    def slope_in_alpha(alpha: float) -> float:
        first = likeliest_first(alpha)
        gain = (later_kinds - (first - alpha) * founders(alpha, first)) / alpha
        return float(gain - sample.f @ (digamma(sample.k - alpha) - digamma(1 - alpha)))

    alpha = LEAST_DISCOUNT
    if slope_in_alpha(alpha) > 0:
        alpha = brentq(slope_in_alpha, alpha, 1 - 1e-15, xtol=1e-14)
    return alpha, likeliest_first(alpha) - alpha


def _harmonic(x: Any, m: Any) -> Any:
    """Return ψ(x + m) − ψ(x), by Stirling's series where the difference would lose its digits."""
    end = x + m
    series = np.log1p(m / x) + m / (2 * x * end) * (1 + (x + end) / (6 * x * end))
    return np.where(x > 1e3, series, digamma(end) - digamma(x))
