"""Combine the fitted shapes' answers to a question into one curve with limits."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import ndtr, softmax

from unseen.forecasting.model import priors
from unseen.forecasting.model.posterior import Fit, Posterior
from unseen.forecasting.model.shapes import Shapes
from unseen.values.arguments import Floats
from unseen.values.estimate import Band
from unseen.values.spectrum import Spectrum

# Takes the kinds at each rate, and t. See `questions`.
Question = Callable[[Floats, Floats], Floats]

# Limits are worked out at these t and interpolated, so a long curve costs little more than a point.
LATTICE: Floats = 2.0 ** np.arange(-12, 24.5, 0.5)
TINY = 1e-200
NUDGE = 1e-6


@cache
def _shapes() -> Shapes:
    return Shapes(priors.load().values())


class Ensemble:
    """Every shape, fitted to one sample and weighed by its evidence."""

    def __init__(self, sample: Spectrum, first_intact: int) -> None:
        fit, everyone = Fit(sample, _shapes(), first_intact), np.arange(len(_shapes()))
        posterior = fit.posterior(everyone, fit.mode())
        weights = softmax(_shapes().log_weights(everyone, posterior.log_evidence))
        self._kept = np.flatnonzero(weights > 1e-4)
        self._weights = weights[self._kept] / weights[self._kept].sum()
        self._posterior = Posterior(*(field[self._kept] for field in posterior))
        self.kinds: Floats = self._weights @ self._posterior.kinds
        """The mean number of kinds at each rate."""
        self._latest: dict[tuple[Question, float], Band] = {}

    def value(self, question: Question, t: Floats) -> Floats:
        """The answers' geometric mean, which rises and is concave wherever each of them is."""
        answers = question(self._posterior.kinds, t)
        mean = np.exp(self._weights @ np.log(np.maximum(answers, TINY)))
        return np.where(answers.any(axis=0), mean, 0)

    def band(self, question: Question, t: Floats, z: float, *, rising: bool = True) -> Band:
        """The answer, with limits that move one way as it does."""
        if (question, z) not in self._latest:
            recent = dict(list(self._latest.items())[-7:])
            self._latest = recent | {(question, z): self._on_lattice(question, z, rising)}
        centre, low, high = self._latest[question, z]
        # What is sure to be found by one time is found by any later one.
        upwards = slice(None, None, 1 if rising else -1)
        low = np.maximum.accumulate(low[upwards])[upwards]
        high = np.maximum.accumulate(high) if rising else np.minimum.accumulate(high)
        value, after = self.value(question, t), np.searchsorted(LATTICE, t)

        def between_points(limit: Floats) -> Floats:
            fences = np.concatenate([[0], limit[upwards], [np.inf]])[upwards]
            ratio = np.interp(np.log(t + TINY), np.log(LATTICE), np.log(limit / centre))
            least, most = np.sort([fences[after], fences[after + 1]], axis=0)
            return np.minimum(np.maximum(value * np.exp(ratio), least), most)

        low, high = between_points(low), between_points(high)
        return Band(value, np.minimum(low, value), np.maximum(high, value))

    def _on_lattice(self, question: Question, z: float, rising: bool) -> Band:
        means, sds = log_answers(self._posterior, question, LATTICE)
        sds = _shapes().widened(self._kept, sds, LATTICE)
        centre = self._weights @ means
        low, high = mixture_quantiles(self._weights, means, sds, z)
        below, above = calibrated(centre - low, z, -1), calibrated(high - centre, z, 1)
        if not rising:
            # What is left drops steeply if the population ends, long before the curve shows it.
            below = np.maximum(below, (centre - low) * (1 + LATTICE / (1 + LATTICE)))
        return Band(*np.exp([centre, centre - below, centre + above]))


def calibrated(margins: Floats, z: float, side: int) -> Floats:
    """Correct the margins of a log answer, below (side −1) or above (1).

    On real and simulated populations alike, the mixture's wide margins prove too wide and its
    narrow ones too narrow. The constants minimise the interval score there.
    """
    scale = 0.245 if side > 0 else 0.22
    return z * scale * (np.maximum(margins, 0) / (0.25 * z)) ** 0.83


def log_answers(posterior: Posterior, question: Question, t: Floats) -> tuple[Floats, Floats]:
    """Return the log of each shape's answers, and its standard deviation by the delta method."""
    answers = np.maximum(question(posterior.kinds, t), TINY)
    nudged = question(posterior.kinds[:, None] + NUDGE * posterior.errors, t)
    errors = (np.maximum(nudged, TINY) / answers[:, None] - 1) / NUDGE
    return np.log(answers), np.linalg.norm(np.clip(errors, -10, 10), axis=1)


def mixture_quantiles(weights: Floats, means: Floats, sds: Floats, z: float) -> Floats:
    """Return the quantiles that match −z and +z, for each column's mixture of normals."""
    sides = np.array([-z, z])[:, None]
    each = means + sides[..., None] * sds
    low, high = each.min(axis=1), each.max(axis=1)
    for _ in range(18):
        middle = (low + high) / 2
        short = weights @ ndtr((middle[:, None] - means) / sds) < ndtr(sides)
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    quantiles: Floats = (low + high) / 2
    return quantiles
