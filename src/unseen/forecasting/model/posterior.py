"""Fit every shape to the spectrum, and weigh each by its evidence (Laplace's approximation)."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from unseen.forecasting.model.rates import COMMON, Bins, binned
from unseen.forecasting.model.shapes import SIZE, Shapes
from unseen.values.arguments import Floats, Integers
from unseen.values.spectrum import Spectrum

MOST_STEPS = 30
LONGEST_STEP = 3.0
SETTLED = 0.003
HOPELESS = 40
IDENTITY = np.eye(SIZE)


class Posterior(NamedTuple):
    kinds: Floats
    """The number of kinds, by shape and rate."""
    errors: Floats
    """Independent errors in `kinds`, of one standard deviation, by shape, error and rate."""
    log_evidence: Floats


class Tangent(NamedTuple):
    """The quadratic that touches −ln(posterior) at some parameters, for each shape."""

    loss: Floats
    precision: Floats
    step: Floats
    """To the quadratic's lowest point."""
    gain: Floats
    """What that step promises."""
    kinds: Floats
    derivatives: Floats


class Fit:
    """Some shapes, and the spectrum that they are to explain."""

    def __init__(self, sample: Spectrum, shapes: Shapes, first_intact: int = 1) -> None:
        self._shapes = shapes
        self._bins, self._anchors = binned(sample, first_intact), _anchors(sample, first_intact)
        self._seen = max(self._bins.kinds.sum(), 1.0)
        self._chances = self._seen * self._bins.chances.T
        self._firmness = shapes.misfits(self._bins.largest) ** -2

    def mode(self) -> Floats:
        """Find the most probable parameters by Gauss–Newton steps, for all shapes at once."""
        active = np.arange(len(self._shapes))
        best, step = np.zeros((2, len(active), SIZE))
        loss, gain = np.full((2, len(active)), np.inf)
        for _ in range(MOST_STEPS):
            tried = self.tangent(active, best[active] + step[active])
            better = tried.loss < loss[active]
            moved, overshot = active[better], active[~better]
            best[moved] += step[moved]
            loss[moved], gain[moved] = tried.loss[better], tried.gain[better]
            step[moved] = _shortened(tried.step[better])
            step[overshot] /= 3
            gain[overshot] /= 3
            hopeful = loss - 10 * gain < loss.min() + HOPELESS
            active = np.flatnonzero((gain > SETTLED) & hopeful)
            if not active.size:
                break
        return best

    def tangent(self, which: Integers, z: Floats) -> Tangent:
        kinds, derivatives = self._shapes.curves(which, z, self._anchors)
        expected, firmness = kinds @ self._chances + 1e-30, self._firmness[which]
        loss = (_deviance(self._bins, expected, firmness) + (z**2).sum(axis=1)) / 2
        # The price of allowing misfit.
        loss += np.log1p(self._bins.kinds / firmness).sum(axis=1) / 2

        slopes = derivatives @ self._chances / expected[:, None]
        score, weight = _score_and_weight(self._bins, expected, firmness)
        precision = (slopes * weight[:, None]) @ slopes.swapaxes(1, 2) + IDENTITY
        descent = slopes @ score[..., None] - z[..., None]
        step = np.asarray(np.linalg.solve(precision, descent), dtype=float)
        gain = (step * descent).sum(axis=(1, 2)) / 2
        return Tangent(loss, precision, step[..., 0], gain, kinds, derivatives)

    def posterior(self, which: Integers, mode: Floats) -> Posterior:
        at_mode = self.tangent(which, mode)
        root = np.linalg.cholesky(at_mode.precision)
        freedom = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        errors = np.linalg.inv(root) @ at_mode.derivatives
        return Posterior(self._seen * at_mode.kinds, self._seen * errors, -at_mode.loss - freedom)


def _anchors(sample: Spectrum, first: int) -> tuple[float, float]:
    """Return rough log rates of the rarest kinds (Turing's estimate) and of a typical draw."""
    k, f = sample.k[sample.k < COMMON].astype(float), sample.f[sample.k < COMMON]
    if not k.size:
        return (float(np.log(COMMON)),) * 2
    lowest = max(first, int(k[0]))
    rarest = (lowest + 1) * (sample[lowest + 1] + 0.5) / (sample[lowest] + 0.5)
    typical = (k * (k - 1) @ f + 1) / (k @ f)
    return float(np.log(min(rarest, typical))), float(np.log(typical))


def _deviance(bins: Bins, expected: Floats, firmness: Floats) -> Floats:
    """Each bin is negative binomial, with variance expected + expected² / firmness."""
    f = bins.kinds
    excess = np.log((f + firmness) / (expected + firmness))
    deviance: Floats = 2 * (xlogy(f, f / expected) - (f + firmness) * excess).sum(axis=1)
    return deviance


def _score_and_weight(bins: Bins, expected: Floats, firmness: Floats) -> tuple[Floats, Floats]:
    """Return the likelihood's slope and curvature in ln(expected).

    The curvature is a secant's, so that a step lands on the counts even from far away.
    """
    damping = 1 + expected / firmness
    gap = np.log(np.maximum(bins.kinds, np.minimum(expected, 0.5)) / expected) + 1e-12
    weight = expected * np.expm1(gap) / gap / damping
    return (bins.kinds - expected) / damping, np.minimum(weight, 1e10)


def _shortened(steps: Floats) -> Floats:
    lengths: Floats = np.abs(steps).max(axis=1, keepdims=True)
    return steps / np.maximum(lengths / LONGEST_STEP, 1)
