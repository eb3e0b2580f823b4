"""Chao's picture of the unseen kinds: all equally rare, as the rarest seen kinds suggest.

n is the number of draws, or of units for presence data. Arguments may be arrays.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlog1py

from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum


def chao_unseen(n: ArrayLike, f1: ArrayLike, f2: ArrayLike) -> Floats:
    """Estimate a lower bound on the number of kinds not yet seen.

    Chao (1984), with the finite-sample factor. Without doubletons the bias-corrected
    form applies.

    >>> float(chao_unseen(8, 4, 2))
    3.5
    """
    n, f1, f2 = (np.asarray(number, dtype=float) for number in (n, f1, f2))
    pairs = np.where(f2 > 0, f1**2 / np.maximum(f2, 1), f1 * np.maximum(f1 - 1, 0))
    return np.asarray((n - 1) / n * pairs / 2)


def chao_chance(n: ArrayLike, f1: ArrayLike, f2: ArrayLike) -> Floats:
    """Estimate the chance that one further draw finds a given unseen kind.

    This is A of Chao and Jost (2012): f1 / (n f0 + f1), and 1 where nothing is unseen.

    >>> round(float(chao_chance(8, 4, 2)), 3)
    0.125
    """
    singletons = np.maximum(np.asarray(f1, dtype=float), 1)
    return np.asarray(singletons / (np.multiply(n, chao_unseen(n, f1, f2)) + singletons))


def chao_step(sample: Spectrum) -> float:
    """Return Chao and Jost's factor on the chance of a new kind, from n − 1 draws or units to n."""
    return 1 - float(chao_chance(sample.size, sample[1], sample[2]))


def chao_chance_new(sample: Spectrum, t: Floats) -> Floats:
    """Return 1 − coverage after t times as much effort, as Chao and Jost (2012) continue it."""
    chance = chao_chance(sample.size, sample[1], sample[2])
    return np.asarray(sample[1] / sample.draws * np.exp(xlog1py(t * sample.size + 1, -chance)))
