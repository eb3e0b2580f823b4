"""The formulas that database planners use. Each gives the values that a sample missed.

q is the share of the rows that were sampled. None of them comes with an interval.
"""

from collections.abc import Callable

import numpy as np

from unseen.values.spectrum import Spectrum


def postgresql(sample: Spectrum, q: float) -> float:
    """Duj1 of Haas and Stokes (1998), which PostgreSQL's ANALYZE uses.

    Right for even columns, and far too low for skewed ones.

    >>> round(postgresql(Spectrum({1: 60, 2: 20}), 0.1), 1)
    93.9
    """
    n, f1 = float(sample.draws), float(sample[1])
    return n * sample.kinds / (n - f1 + f1 * q) - sample.kinds


def gee(sample: Spectrum, q: float) -> float:
    """The guaranteed-error estimator of Charikar, Chaudhuri, Motwani and Narasayya (2000).

    It is never far beyond a factor √(1/q) from the truth, and is that far off on a unique key.

    >>> gee(Spectrum({1: 60, 2: 20}), 0.25)
    60.0
    """
    return float((q**-0.5 - 1) * sample[1])


def shlosser(sample: Spectrum, q: float) -> float:
    """Shlosser (1981), who takes the column's spectrum to have the shape of the sample's.

    Far too high for even columns.

    >>> shlosser(Spectrum({1: 60, 2: 20}), 0.5)
    52.5
    """
    if not sample[1]:
        return 0.0
    k, f = sample.k.astype(float), sample.f.astype(float)
    others_missed = np.exp((k - 1) * np.log1p(-q))
    return float(sample[1] * (1 - q) * (others_missed @ f) / (q * (k * others_missed) @ f))


RIVALS: dict[str, Callable[[Spectrum, float], float]] = {
    "postgresql": postgresql,
    "gee": gee,
    "shlosser": shlosser,
}
