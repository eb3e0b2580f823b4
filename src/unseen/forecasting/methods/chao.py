"""iNEXT's curve: the unseen kinds are as few, and as even, as f1 and f2 allow."""

import numpy as np
from scipy.special import xlog1py

from unseen.forecasting.chao import chao_chance, chao_unseen
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum


def chao(sample: Spectrum, t: Floats) -> Floats:
    """Find each of Chao's unseen kinds with the same chance in every further draw or unit.

    Chao et al. (2014). Right for an even population, and too low for any other.

    >>> chao(Spectrum({1: 4, 2: 2}), np.array([1.0, 99.0])).round(2)
    array([2.3, 3.5])
    """
    rare = sample.size, sample[1], sample[2]
    found: Floats = -np.expm1(xlog1py(t * float(sample.size), -chao_chance(*rare)))
    return chao_unseen(*rare) * found
