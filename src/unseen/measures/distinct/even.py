"""Is the column even: a key, a constant, or the same number of copies of every value?

Tables are often built that way and nature never is. Such a column lies at the very edge of
what a small sample allows, where a model of natural populations gives it almost no weight.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp, xlog1py, xlogy

from unseen.measures.chances import log_binomial
from unseen.values.arguments import Floats
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum

# The rivals are negative binomials of these shapes, from power laws to the nearly even.
UNEVEN_SHAPES = np.array([-0.9, -0.7, -0.5, -0.25, 0.01, 0.25, 0.5, 1, 2, 4, 8])
MOST_PLACEHOLDERS = 3


class EvenColumn(NamedTuple):
    missed: float
    """The values that the sample missed, if the column is even."""
    log_odds: float
    """The log of the Bayes factor for an even column against an uneven one."""


def even_column(sample: Spectrum, share: float) -> EvenColumn:
    """Fit both kinds of column by matching the mean count, and compare their likelihoods.

    >>> fit = even_column(Spectrum({1: 9135, 2: 415, 3: 11}), 0.01)
    >>> round(9561 + fit.missed, -4), fit.log_odds > 0
    (100000.0, True)
    """
    k, f = _without_placeholders(sample)
    mean = k @ f / f.sum()

    copies = crossing(lambda m: share * m / _chance_seen(m, share), mean, 1, mean / share + 1)
    seen = _chance_seen(copies, share)
    even = f @ (_log_even(k, copies, share) - np.log(seen))
    uneven = logsumexp(_log_uneven(k, mean) @ f, b=1 / len(UNEVEN_SHAPES))
    return EvenColumn(float(f.sum() * (1 - seen) / seen), float(even - uneven))


def _without_placeholders(sample: Spectrum) -> tuple[Floats, Floats]:
    """Set aside a few values, such as 0 or "unknown", that dwarf all the others."""
    k, f = sample.k.astype(float), sample.f.astype(float)
    above = sample.kinds - np.cumsum(f)
    gaps = np.flatnonzero((k[1:] > 5 * k[:-1] + 20) & (above[:-1] <= MOST_PLACEHOLDERS))
    end = gaps[0] + 1 if gaps.size and sample.kinds > 10 * MOST_PLACEHOLDERS else None
    return k[:end], f[:end]


def _chance_seen(copies: Floats, share: float) -> Floats:
    """With 2.3 copies, three values in ten have 3 and the others 2."""
    extra, whole = np.modf(copies)
    return np.asarray(-np.expm1(xlog1py(whole, -share) + xlog1py(1, -extra * share)))


def _log_even(k: Floats, copies: Floats, share: float) -> Floats:
    extra, whole = np.modf(copies)
    m = whole + np.array([[0], [1]])
    logs = log_binomial(k, m, share) + xlogy(1, np.array([[1 - extra], [extra]]))
    return np.asarray(np.logaddexp(*logs))


def _log_uneven(k: Floats, mean: float) -> Floats:
    """The log chance of each count, given that it is not zero, for each shape r."""
    r = UNEVEN_SHAPES[:, None]

    def seen(odds: Floats) -> Floats:
        return np.asarray(-np.expm1(-r * np.log1p(odds)))

    odds = crossing(lambda odds: r * odds / seen(odds), np.full_like(r, mean), 1e-30, 1e200)
    coefficients = gammaln(k + r) - gammaln(r) - gammaln(k + 1)
    logs = coefficients - k * np.log1p(1 / odds) - r * np.log1p(odds)
    return np.asarray(logs - np.log(np.abs(seen(odds))))
