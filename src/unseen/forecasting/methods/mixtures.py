"""Every population at once, as a mixture of rates with weights that are not negative.

A kind's rate is how often it is expected in a sample of this size. The expected low classes
and the expected new kinds are both linear in the weights, so the first confine the second.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

# No count is taken as known better than this share of itself, which covers the grid's error.
GRID_ERROR = 5e-4
KNOTS_PER_E_FOLD = 3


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
