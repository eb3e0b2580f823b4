"""Power-law tails: Heaps' curve, and the Zipf–Mandelbrot population."""

import numpy as np
from scipy.special import gammainc, gammaln, kl_div

from unseen.forecasting.methods.mixtures import low_classes
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

CLASSES = 15


def power_law(sample: Spectrum, t: Floats) -> Floats:
    """Let the kinds grow as n^α for ever, with the exponent that they have now: α = f1/S.

    >>> power_law(Spectrum({1: 50, 4: 50}), np.array([3.0])).round()
    array([100.])
    """
    found: Floats = float(sample.kinds) * np.expm1(sample[1] / sample.kinds * np.log1p(t))
    return found


def zipf_mandelbrot(sample: Spectrum, t: Floats) -> Floats:
    """Fit rates of density ∝ λ^(−α−1), up to a top rate β, that add up to the draws.

    The ZM model of Evert (2004), on zipfR's classes (1 to 15, and the rest) but by
    Poisson likelihood. It has no rarest kind, so it overshoots in a finite population.

    >>> zipf_mandelbrot(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0])).round()
    array([489.])
    """
    from scipy.optimize import minimize

    n, low = float(sample.draws), low_classes(sample, CLASSES)
    f, classes = np.append(low, sample.kinds - low.sum()), np.arange(1.0, len(low) + 2)

    def misfit(point: Floats) -> float:
        at_least = n * _kinds_per_draw(point[0], np.exp(point[1]), classes)
        expected = at_least - np.append(at_least[1:], 0)
        return float(kl_div(f, np.maximum(expected, 1e-200)).sum() / sample.kinds)

    ranges = (1e-4, 1 - 1e-6), (-np.log(1e3 * n), np.log(n))
    starts = [np.array([a, b]) for a in (0.1, 0.5, 0.9) for b in np.linspace(*ranges[1], 14)]
    best = minimize(
        misfit, min(starts, key=misfit), method="SLSQP", bounds=ranges, options={"ftol": 1e-13}
    )
    alpha, top = best.x[0], np.exp(best.x[1])
    return n * ((1 + t) * _kinds_per_draw(alpha, top * (1 + t), 1) - _kinds_per_draw(alpha, top, 1))


def _kinds_per_draw(alpha: float, top: Floats | float, r: Floats | float) -> Floats:
    """Return the kinds expected at least r times, over the draws."""
    untruncated = top**alpha * np.exp(gammaln(r - alpha) - gammaln(r)) * gammainc(r - alpha, top)
    kinds: Floats = (1 - alpha) / (alpha * top) * (untruncated - gammainc(r, top))
    return kinds
