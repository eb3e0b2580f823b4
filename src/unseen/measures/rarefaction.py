"""What a smaller sample would have shown: exact means over all subsamples.

A size counts draws, or units for presence data. A fractional size lies on the straight
line between its whole neighbours.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from unseen.forecasting.chao import chao_step
from unseen.values.arguments import Floats, as_numbers
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

# Classes times sizes in one step: bounds the memory, and keeps the work in the cache.
BLOCK = 2**15
# A kind expected this often is missed with a chance below the precision of a float.
SURELY_SEEN = 40


def rarefied_kinds(sample: Spectrum, size: ArrayLike) -> Floats:
    """Return the mean number of kinds in a subsample of `size`, taken without replacement.

    Hurlbert (1971). For presence data it is the exact sample-based accumulation curve.

    >>> rarefied_kinds(Spectrum.from_counts([3, 2, 1]), [0, 1, 3, 6]).round(2).tolist()
    [0.0, 1.0, 2.25, 3.0]
    """
    n, k = float(sample.size), class_counts(sample)

    def kinds(m: Floats) -> Floats:
        return chances_seen(n, k, m) @ sample.f

    return _at_sizes(sample, size, kinds)


def rarefied_coverage(sample: Spectrum, size: ArrayLike) -> Floats:
    """Return the share of the population held by the kinds in a subsample of `size`.

    Chao and Jost (2012). Unbiased below the sample's own size; there it is their estimate.

    >>> rarefied_coverage(Spectrum.from_counts([3, 2, 1]), [0, 1, 5]).round(3).tolist()
    [0.0, 0.267, 0.833]
    """
    return 1 - rarefied_chance_new(sample, size)


def rarefied_chance_new(sample: Spectrum, size: ArrayLike) -> Floats:
    """Return 1 − coverage, with its digits intact where the coverage is close to 1."""
    k = class_counts(sample)
    shares = k * sample.f / (k @ sample.f)

    def chance(m: Floats) -> Floats:
        return np.minimum(still_new(float(sample.size), k, m) @ shares, 1) * last_step(sample, m)

    return _at_sizes(sample, size, chance)


def chances_seen(n: float, k: Floats, m: Floats) -> Floats:
    """Return the chance that m of n draws include a kind with count k, a row an m."""
    return -np.expm1(_log_missed_table(n, k, m))


def still_new(n: float, k: Floats, m: Floats) -> Floats:
    """Return the chance that a draw of a kind with count k is new after m others, a row an m.

    Set the draw aside: it is new if the subsample misses the other k − 1 of its kind.
    So the subsample stops at n − 1.
    """
    return np.exp(_log_missed_table(n - 1, k - 1, np.minimum(m, n - 1)))


def last_step(sample: Spectrum, m: Floats) -> Floats:
    """Return Chao's factor on the chance of a new kind from n − 1 draws to n, and 1 for m < n."""
    return np.where(m < sample.size, 1, chao_step(sample))


def log_missed(n: float, k: Floats, m: Floats) -> Floats:
    """Return ln C(n − k, m)/C(n, m): the log chance that m of n draws miss k marked ones.

    Four log-gammas would cancel and leave five digits at n = 10^9. Here Stirling's
    formula is cancelled by hand, so that every term is no larger than the result.

    >>> float(np.exp(log_missed(1e15, np.array(1.0), np.array(2.5e14))).round(14))
    0.75
    """
    top = n + 1
    rest = np.maximum(top - k - m, 1)
    leading = (
        (rest - 0.5) * np.log1p(k / top * m / rest)
        + k * np.log1p(-m / top)
        + m * np.log1p(-k / top)
    )
    remainder = (_stirling_error(top - k) - _stirling_error(np.asarray(top))) + (
        _stirling_error(top - m) - _stirling_error(rest)
    )
    return np.where(k + m > n, -np.inf, np.where(k * m > 0, leading + remainder, 0))


def class_counts(sample: Spectrum) -> Floats:
    """Return k as floats. A class of "k or more" shares the unlisted draws evenly."""
    k = sample.k.astype(float)
    if sample.censored:
        k[-1] += max(sample.draws - k @ sample.f, 0) / sample.f[-1]
    return k.clip(max=float(sample.size))


def between_whole_sizes(size: Floats, curve: Callable[[Floats], Floats]) -> Floats:
    """Evaluate `curve` at whole sizes only, once each. Sizes run along its first axis."""
    below, above = np.floor(size), np.ceil(size)
    if (below == above).all():
        return curve(size)
    whole, place = np.unique(np.concatenate([below, above]), return_inverse=True)
    lower, upper = np.split(curve(whole)[place], 2)
    return np.asarray(lower + ((size - below) * (upper - lower).T).T)


def _at_sizes(sample: Spectrum, size: ArrayLike, curve: Callable[[Floats], Floats]) -> Floats:
    sizes = as_numbers(size, "size")
    if (sizes > float(sample.size)).any():
        raise InputError(
            f"A subsample of {sizes.max():g} is larger than the sample of {sample.size:,}."
        )
    blocks = np.array_split(sizes.ravel(), 1 + sizes.size * len(sample) // BLOCK)
    return np.concatenate([between_whole_sizes(m, curve) for m in blocks]).reshape(sizes.shape)


def _log_missed_table(n: float, k: Floats, m: Floats) -> Floats:
    """Skip the common kinds at the end of k, in the rows where they are surely seen."""
    table = np.full((len(m), len(k)), -np.inf)
    least_to_come = np.minimum.accumulate(k[::-1])[::-1]
    in_doubt = np.searchsorted(least_to_come, SURELY_SEEN * n / np.maximum(m, 1e-9), side="right")
    many = in_doubt > len(k) // 2
    for rows in filter(np.any, (many, ~many)):
        last = in_doubt[rows].max()
        table[rows, :last] = log_missed(n, k[:last], m[rows, None])
    return table


def _stirling_error(x: Floats) -> Floats:
    """Return ln Γ(x) less Stirling's formula, for x ≥ 1."""
    y = 1 / (x * x)
    error = np.asarray((1 / 12 - y * (1 / 360 - y * (1 / 1260 - y / 1680))) / x)
    small = x < 20
    if small.any():
        s = np.asarray(x)[small]
        error[small] = gammaln(s) - (s - 0.5) * np.log(s) + s - np.log(2 * np.pi) / 2
    return error
