"""Above q = 2 a Hill number rests on the commonest kind, whose count may be low by chance.

A sample in which that happened looks even, so its own variance gives no warning.
"""

import numpy as np
from scipy.special import betaincinv

from unseen.measures.hill.classes import Classes
from unseen.measures.hill.moments import mean_powers
from unseen.measures.hill.within import hill_number, possible
from unseen.values.arguments import Floats
from unseen.values.estimate import Band

# A kind that is expected this often has its share in the population, to a part in a thousand.
SETTLED = 1e6
# Drawing from an urn this many times the size is as good as drawing with replacement.
URN = 1e6


def allow_for_commonest(classes: Classes, q: float, size: Floats, band: Band) -> Band:
    """Reach down to the Hill number at which the commonest kind has its upper limit.

    The allowance comes in between q = 2 and 3, so that profiles have no step.
    """
    n, k = classes.n, classes.k[-1]
    asked = band.low > 0
    if q <= 2 or k == n or not asked.any():
        return band
    most = float(betaincinv(k + 1, n - k, (1 + classes.confidence) / 2))
    m = np.ceil(np.minimum(size[asked], SETTLED / most))
    urn = URN * max(m.max(), 1 / most)
    _, log_commonest = mean_powers(urn, np.array([most * urn]), m, q)

    log_total = (1 - q) * np.log(band.value[asked]) + q * np.log(classes.per_unit)
    others = 1 - 1 / ((classes.k / k) ** q @ classes.f)
    log_most = np.logaddexp(log_total + np.log(max(others, 1e-300)), log_commonest)
    least = hill_number(classes, q, np.ones(len(m)), log_most)
    low = band.low.copy()
    low[asked] -= min(q - 2, 1) * np.maximum(low[asked] - least, 0)
    return possible(classes, size, band._replace(low=low))
