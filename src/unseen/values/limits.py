"""Ways to set limits, and to combine them, that several estimators share."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainccinv, gammaincinv

from unseen.values.arguments import Floats
from unseen.values.estimate import Band


def with_counting_noise(band: Band, z: float, dispersion: Floats | float = 1.0) -> Band:
    """Widen limits for an expectation into limits for one outcome.

    The outcome's variance is `dispersion` times its mean, so its square root has a standard
    deviation of √dispersion / 2. The two margins add in squares on that scale.
    """
    value, low, high = (np.sqrt(field) for field in band)
    noise = z * np.sqrt(dispersion) / 2
    low = np.maximum(value - np.hypot(value - low, noise), 0)
    high = value + np.hypot(high - value, noise)
    return Band(band.value, np.minimum(low**2, band.value), np.maximum(high**2, band.value))


def poisson_limits(f: Floats | float, miss: float) -> tuple[Floats, Floats]:
    """Return exact limits for the mean behind each count, each missing with chance `miss`."""
    low = np.where(np.greater(f, 0), gammaincinv(np.maximum(f, 1), miss), 0)
    return low, np.asarray(gammainccinv(f + 1, miss), float)


def wilson_margin(variance: ArrayLike, step: ArrayLike, z: float) -> Floats:
    """Return a normal margin, widened for draws that chance may have left out of the sample.

    Each would move the estimate by `step`. As in Wilson's (1927) score interval, the variance is
    taken at the limit and not at the estimate, so the margin never falls to zero.

    >>> float(wilson_margin(0, 1, z=2)), float(wilson_margin(25, 0, z=2))
    (4.0, 10.0)
    """
    half = z * np.asarray(step) / 2
    return np.asarray(z * (half + np.sqrt(np.add(variance, half**2))))


def whole_limits(
    mean: Floats, variance: Floats, z: float, most: ArrayLike
) -> tuple[Floats, Floats]:
    """Return normal limits for a count from 0 to `most`, rounded outwards.

    >>> np.ravel(whole_limits(np.array(10.0), np.array(2.0), 2, most=12)).tolist()
    [7.0, 12.0]
    """
    # A count that is certain keeps its value, whatever the rounding error.
    margin = z * np.sqrt(np.maximum(variance, 0)) - 1e-6
    return np.maximum(np.floor(mean - margin), 0), np.minimum(np.ceil(mean + margin), most)


@np.errstate(invalid="ignore")
def difference(a: Band, b: Band) -> Band:
    """Subtract independent estimates, each side by its own margins (Zou and Donner 2008).

    >>> np.ravel(difference(Band(10, 7, 10), Band(2, 2, 6))).tolist()
    [8.0, 3.0, 8.0]
    """
    gap = a.value - b.value
    below = np.hypot(a.value - a.low, b.high - b.value)
    above = np.hypot(a.high - a.value, b.value - b.low)
    return Band(gap, gap - below, gap + above)
