"""What one kind adds to Σ share^q, on average, in a subsample.

A kind with k of the n draws has J of the subsample's m, and J is hypergeometric.
The cost of a mean over J never grows with n or m.
"""

from math import comb

import numpy as np
from scipy.special import binom, xlogy

from unseen.measures.rarefaction import chances_seen
from unseen.values.arguments import Floats

# From this mean of J upwards, a Taylor series with this many moments is good to 1e-11.
SERIES_FROM, MOMENTS = 100, 12


def mean_powers(n: float, k: Floats, m: Floats, q: float) -> tuple[Floats, Floats]:
    """Return E (J/m)^q with a row for each m and a column for each k, and a log scale by row.

    The true values are the first times exp(the second), since high powers underflow.
    At q = 1 the mean is that of −(J/m) ln(J/m).

    >>> mean_powers(4, np.array([1.0, 2.0]), np.array([2.0]), 2)[0].round(3)
    array([[0.125, 0.333]])
    """
    unscaled = np.zeros(len(m))
    if q == 0:
        return chances_seen(n, k, m), unscaled
    if q == 2:
        pairs = k * (k - 1) / (n * max(n - 1, 1))
        return np.outer(1 / m, k / n) + np.outer(1 - 1 / m, pairs), unscaled
    counts, sizes = np.broadcast_arrays(k, m[:, None])
    means = np.empty(counts.shape)
    smooth = counts * sizes / n >= SERIES_FROM * max(1, q / 4) ** 2
    means[smooth] = _by_series(n, counts[smooth], sizes[smooth], q)
    means[~smooth] = _by_summing(n, counts[~smooth], sizes[~smooth], q)
    if q == 1:
        return means, unscaled
    scale = means.max(axis=1)
    return np.exp(means - scale[:, None]), scale


def _by_summing(n: float, k: Floats, m: Floats, q: float) -> Floats:
    """Sum over the likely values of J. Returns the log of the mean, unless q = 1."""
    mean = k * m / n
    reach = 7 * np.sqrt(mean * (1 - k / n) * (1 - m / n)) + 8
    first = np.maximum(np.floor(mean - reach), np.maximum(k + m - n, 0))
    # A high power gives weight to values of J above the likely ones.
    last = np.minimum(np.ceil(mean + reach + 2 * q), np.minimum(k, m))
    widths = 2 ** np.ceil(np.log2(last - first + 1))
    means = np.empty(len(k))
    for width in np.unique(widths):
        alike = np.flatnonzero(widths == width)
        for some in np.array_split(alike, 1 + int(width * len(alike)) // 2**16):
            j = first[some] + np.arange(width)[:, None]
            means[some] = _mean_over(j, n, k[some], m[some], q)
    return means


@np.errstate(divide="ignore")
def _mean_over(j: Floats, n: float, k: Floats, m: Floats, q: float) -> Floats:
    """Neighbouring chances have a simple ratio, so no factorial is ever formed."""
    ratios = np.maximum(k - j, 0) * np.maximum(m - j, 0) / ((j + 1) * (n - k - m + j + 1))
    log_chances = np.zeros(j.shape)
    np.cumsum(np.log(ratios[:-1]), axis=0, out=log_chances[1:])
    log_chances -= _log_total(log_chances)
    if q == 1:
        return np.asarray(-(np.exp(log_chances) * xlogy(j / m, j / m)).sum(axis=0))
    return _log_total(log_chances + q * np.log(j / m))


def _log_total(logs: Floats) -> Floats:
    top = np.nan_to_num(logs.max(axis=0), neginf=0)
    return np.asarray(top + np.log(np.exp(logs - top).sum(axis=0)))


def _by_series(n: float, k: Floats, m: Floats, q: float) -> Floats:
    """Expand about the mean of J. Returns the log of the mean, unless q = 1."""
    if not len(k):
        return k
    share, orders = k / n, np.arange(2, MOMENTS + 1)
    moments = _central_moments(n, k, m)[2:] / (share * m) ** orders[:, None]
    if q == 1:
        curvature = (-1.0) ** orders / (orders * (orders - 1)) @ moments
        return np.asarray(-share * (np.log(share) + curvature))
    return np.asarray(q * np.log(share) + np.log1p(binom(q, orders) @ moments))


def _central_moments(n: float, k: Floats, m: Floats) -> Floats:
    """Apply the ratio of neighbouring chances to powers of Y = J − E J.

    It gives n E Y^(r+1) = Σ_(i<r) C(r, i) E[(k − J)(m − J) Y^i].
    """
    k_rest, m_rest = k * (n - m) / n, m * (n - k) / n
    moments = np.zeros((MOMENTS + 1, len(k)))
    moments[0] = 1
    for r in range(1, MOMENTS):
        # The unknown moment is still zero on the right; its share moves to the divisor.
        ways = np.array([comb(r, i) for i in range(r)], dtype=float)
        low, middle, high = (ways @ moments[shift : shift + r] for shift in range(3))
        moments[r + 1] = (k_rest * m_rest * low - (k_rest + m_rest) * middle + high) / (n - r)
    return moments
