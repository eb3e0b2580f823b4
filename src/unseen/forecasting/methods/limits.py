"""Prediction limits that allow for any method's bias, because they rest on no family.

A number of new kinds is plausible if some population explains both it and the low classes
nearly as well as the best population explains the classes alone: within z² in chi-square.
"""

from functools import lru_cache

import numpy as np

from unseen.forecasting.methods.mixtures import GRID_ERROR, Evidence, Mixtures, along, evidence
from unseen.values.arguments import Floats
from unseen.values.estimate import normal_quantile
from unseen.values.limits import poisson_limits
from unseen.values.spectrum import Spectrum

CLASSES = 12
# Finer noise than this share of the forecast would be lost in rounding.
FINEST_NOISE = 1e-7
FINE_GRID = 250


def plausible_limits(sample: Spectrum, t: Floats, confidence: float) -> Floats:
    """Return the fewest and the most new kinds that the counts leave plausible, as two rows.

    >>> plausible_limits(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0]), 0.95).round(-1)
    array([[400.],
           [540.]])
    """
    counted = evidence(sample, CLASSES)
    return along(t, lambda one: _limits_at(counted, one, confidence), answers=2)


@lru_cache(maxsize=1024)
def _limits_at(counted: Evidence, t: float, confidence: float) -> tuple[float, float]:
    """Kept, since methods that are set side by side share their limits."""
    from scipy.optimize import brentq

    z = normal_quantile(confidence)
    mixtures = Mixtures(counted)
    f, gains = mixtures.f, mixtures.new_kinds(t)
    spread = np.hypot((poisson_limits(f, 0.025)[1] - f) / normal_quantile(0.95), GRID_ERROR * f)
    design, counts = mixtures.seen / spread[:, None], f / spread
    weights, best = _closest(design, counts, start=np.zeros(len(gains)))
    latest = weights.copy()
    # Counts that no population explains are noisier than Poisson, by about this ratio.
    allowed = z**2 * max(1, best / len(f))

    def excess(root: float, side: int) -> float:
        """How much too badly root² new kinds fit. The root of a count has a spread of ½."""
        noise = max(root - side * z / 4, z / 4, FINEST_NOISE * root**2)
        with_new = np.vstack([design, gains / noise]), np.append(counts, root**2 / noise)
        latest[:], misfit = _closest(*with_new, start=latest)
        return float(np.sqrt(max(misfit - best, 0)) - np.sqrt(allowed))

    centre = float(np.sqrt(gains @ weights))
    beyond = np.sqrt(1.1 * t * (f[0] + np.sqrt(best + allowed) * spread[0])) + np.sqrt(allowed)
    low = 0.0 if excess(0, -1) <= 0 else brentq(excess, 0, centre, (-1,), xtol=1e-4, rtol=1e-5)
    high = brentq(excess, centre, beyond, (1,), xtol=1e-4, rtol=1e-5)
    # The grid may lack the very rate that yields fewest, whereas the most come from rate zero.
    return float(np.floor(low**2 * (1 - GRID_ERROR))), high**2


def _closest(design: Floats, counts: Floats, start: Floats) -> tuple[Floats, float]:
    """Return the weights, none negative, of least chi-square, and that chi-square.

    The solver crawls along a fine grid. So there it gets a few of the rates and those of
    `start`, and then those at which the residual pulls hardest, until the fit stops improving.
    """
    from scipy.optimize import nnls

    lengths = np.linalg.norm(design, axis=0)
    unit, rates = design / lengths, np.arange(len(lengths))
    few = rates if len(rates) < FINE_GRID else rates[:: len(rates) // 20]
    tried, before = np.union1d(few, rates[start > 0]), np.inf
    while True:
        weights = np.zeros(len(rates))
        weights[tried], distance = nnls(unit[:, tried], counts)
        if few is rates or before - distance**2 < 1e-3 * (1 + distance):
            return weights / lengths, distance**2
        pull = np.concatenate([[0], (counts - unit @ weights) @ unit, [0]])
        peaks = np.flatnonzero(pull[1:-1] > np.maximum(pull[2:], pull[:-2]))
        near = np.clip(peaks[:, None] + [-1, 0, 1], 0, rates[-1])
        tried, before = np.union1d(np.append(few, near), rates[weights > 0]), distance**2
