"""Counting noise: limits for an outcome given its mean, and for a mean given its outcome."""

import numpy as np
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
