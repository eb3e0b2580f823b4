"""Every population at once, as a mixture of rates, and the prediction limits that follow.

A kind's rate is how often it is expected in a sample of this size. The expected low classes
and the expected new kinds are both linear in the weights, so the first confine the second.

A number of new kinds is plausible if some population explains both it and the low classes
nearly as well as the best population explains the classes alone: within z² in chi-square.
Such limits allow for any method's bias, because they rest on no family.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from unseen.values.arguments import Floats
from unseen.values.estimate import normal_quantile
from unseen.values.limits import poisson_limits
from unseen.values.spectrum import Spectrum

# No count is taken as known better than this share of itself, which covers the grid's error.
GRID_ERROR = 5e-4
KNOTS_PER_E_FOLD = 3
CLASSES = 12
# Finer noise than this share of the forecast would be lost in rounding.
FINEST_NOISE = 1e-7
FINE_GRID = 250


def low_classes(sample: Spectrum, most: int) -> Floats:
    """Return f_1 … f_most with zeros filled in, stopping short of a censored class."""
    last = min(most, int(sample.k[-1]) - 1) if sample.censored else most
    f = np.zeros(last)
    f[sample.k[sample.k <= last] - 1] = sample.f[sample.k <= last]
    return f


class Evidence(NamedTuple):
    """All that a mixture is fitted to. It is small, so answers can be kept under it."""

    f: tuple[float, ...]
    size: int


def evidence(sample: Spectrum, classes: int) -> Evidence:
    return Evidence(tuple(low_classes(sample, min(classes, sample.size))), sample.size)


class Mixtures:
    """Kinds on a grid of rates, each rate scaled to put one kind into the low classes."""

    def __init__(self, counted: Evidence) -> None:
        n, self.f = float(counted.size), np.array(counted.f)
        self.rates = _rates(self.f[0], self.f[1:2].sum())
        # Binomial(n, p) over its zero class, with 1 − p = exp(−rate/n): draws and units alike.
        k = np.arange(1.0, len(self.f) + 1)[:, None]
        log_odds = np.cumsum(np.log((n - k + 1) / k * np.expm1(self.rates / n)), axis=0)
        log_total = np.logaddexp.reduce(log_odds, axis=0)
        self.seen = np.exp(log_odds - log_total)
        self._unseen = np.exp(-log_total)

    def new_kinds(self, t: float) -> Floats:
        """Return what each rate adds to the new kinds expected in t times more."""
        found: Floats = -np.expm1(-t * self.rates) * self._unseen
        return found


def _rates(f1: float, f2: float) -> Floats:
    """Larger counts resolve finer detail. The first rate stands for kinds that never repeat."""
    step = np.clip(0.5 * (f1 + 1) ** -0.25, 0.02, 0.08)
    rarest = min(0.01, 0.1 * np.sqrt(f2 + 1) / (f1 + 1))
    rare, common = np.exp(np.arange(np.log(rarest), 0, step)), np.arange(1, 5, step / 2) ** 2
    return np.concatenate([[1e-30], rare, common, [30, 40, 60, 100, 200]])


def along(t: Floats, solve: Callable[[float], tuple[float, ...]], answers: int) -> Floats:
    """Solve at each t, giving one row for each answer. A dense curve is solved at knots only."""
    rows = np.zeros((answers, len(t)))
    ahead = t > 0
    if not ahead.any():
        return rows
    asked, places = np.unique(t[ahead], return_inverse=True)
    count = 12 + int(KNOTS_PER_E_FOLD * (np.log(asked[-1]) - np.log(asked[0])))
    knots = asked if len(asked) <= count else np.geomspace(asked[0], asked[-1], count)
    solved = np.array([solve(knot) for knot in knots.tolist()])
    if len(knots) < len(asked):
        from scipy.interpolate import PchipInterpolator

        solved = np.sinh(PchipInterpolator(np.log(knots), np.arcsinh(solved))(np.log(asked)))
    rows[:, ahead] = solved[places].T
    return rows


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
