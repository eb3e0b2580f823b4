"""The standard error and interval of a total that adds an unseen part to the kinds seen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

STEP = 1e-5


class Total(NamedTuple):
    value: float
    standard_error: float
    low: float
    high: float


def unseen_and_error(
    unseen: Callable[[Floats], Floats], f: Floats, seen: float
) -> tuple[float, float]:
    """Return `unseen(f)` and the total's standard error, from numerical slopes.

    `unseen` gets one column for each trial value of f; the first is f itself.
    """
    occupied = np.flatnonzero(f)
    steps = STEP * f[occupied]
    nudges = np.zeros((len(f), len(occupied)))
    nudges[occupied, np.arange(len(occupied))] = steps
    # Steps go upward only: the formulas have corners at counts of 0 and 1.
    values = unseen(f[:, None] + np.hstack([0 * f[:, None], nudges, 2 * nudges]))
    value, (once, twice) = float(values[0]), np.split(values[1:], 2)
    if value <= 0:
        return 0.0, 0.0
    slopes = (4 * (once - value) - (twice - value)) / (2 * steps)
    return value, delta_error(slopes, f[occupied], seen, value)


def delta_error(slopes: Floats, f: Floats, seen: float, unseen: float) -> float:
    """Return the standard error of seen + unseen, given the slopes of `unseen` in the classes f.

    Every kind of the total falls into one class, so the classes are multinomial (Chao 1987).
    The total moves by 1 + slope with a kind in a class of f, by 1 with any other kind seen,
    and by 0 with an unseen kind. Its variance is the spread of those about their mean.
    """
    mean = (slopes @ f - unseen) / (seen + unseen)
    spread = (slopes - mean) ** 2 @ f + (seen - f.sum()) * mean**2 + unseen * (1 + mean) ** 2
    return float(np.sqrt(spread))


def lognormal_total(seen: float, unseen: float, error: float, z: float) -> Total:
    """Take the unseen part as lognormal, which keeps the limits above `seen` (Chao 1987)."""
    factor = np.exp(z * np.sqrt(np.log1p((error / unseen) ** 2)))
    return Total(seen + unseen, error, seen + unseen / factor, seen + unseen * factor)


def nothing_unseen(sample: Spectrum, z: float) -> Total:
    """Where a formula adds nothing, use the chance e^−k that each kind would have been missed.

    This is the interval of iNEXT and SpadeR, but it always leaves room for one more kind.
    """
    seen, missed = float(sample.kinds), np.exp(-np.minimum(sample.k, 500.0))
    variance = missed * (1 - missed) @ sample.f - (sample.k * missed @ sample.f) ** 2 / sample.size
    error = float(np.sqrt(max(variance, 0)))
    high = (seen + z * error) / (1 - missed @ sample.f / seen)
    return Total(seen, error, seen, max(float(high), seen + 1))
