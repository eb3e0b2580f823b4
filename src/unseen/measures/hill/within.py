"""Hill numbers and coverage up to the sample's own size, where no model is needed.

Each is a sum over kinds, Σ w(count), whose sampling error comes straight from the spectrum. A kind
with k of the n draws has J of a subsample's m, and J is hypergeometric. The cost of a mean over J
never grows with n or m.
"""

from collections.abc import Callable
from math import comb

import numpy as np
from scipy.special import betaincinv, binom, ndtri

from unseen.measures.hill.units import ByUnits
from unseen.measures.rarefaction import (
    BLOCK,
    between_whole_sizes,
    chances_seen,
    class_counts,
    still_new,
)
from unseen.values.arguments import Floats
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import wilson_margin
from unseen.values.spectrum import Spectrum

# A kind that is expected this often has its share in the population, to a part in a thousand.
SETTLED = 1e6
# Drawing from an urn this many times the size is as good as drawing with replacement.
URN = 1e6
# From this mean of J upwards, a Taylor series with this many moments is good to 1e-11.
SERIES_FROM, MOMENTS = 100, 12


class Classes:
    """A sample's classes, with the neighbouring `counts` at which weights must be given."""

    def __init__(
        self,
        sample: Spectrum,
        confidence: float,
        allowance: float = 1,
        units: ByUnits | None = None,
    ) -> None:
        self.sample, self.confidence, self.units = sample, confidence, units
        self.allowance = allowance
        """The part of the allowance for missed draws that goes into a Hill number's limits."""
        self.z = normal_quantile(confidence)
        self.n, self.f = float(sample.size), sample.f.astype(float)
        self.k = k = class_counts(sample)
        self.sightings = float(k @ self.f)
        # Shares are counts over m times this: 1 for draws, more for units.
        self.per_unit = self.sightings / self.n if sample.units else 1.0
        # Next to a huge count, a difference of one would be lost in rounding.
        self._stride = np.maximum(np.floor(np.sqrt(k) / 8), 1)
        steps = np.maximum(k - np.outer([0, 1, 2], self._stride), 0)
        self.counts = np.union1d(steps, [0, 1, min(2, self.n)])
        if units:
            self.counts = np.union1d(self.counts, units.grid)
        self._places = np.searchsorted(self.counts, steps)

    def blocks(self, sizes: Floats) -> list[Floats]:
        """Split `sizes`, so that a table of weights stays small."""
        return np.array_split(sizes, min(len(sizes), 1 + len(sizes) * len(self.counts) // BLOCK))

    def total(self, weights: Floats) -> Floats:
        """Sum over kinds. `weights` has a row for each sum and a column for each of `counts`."""
        return np.asarray(weights.take(self._places[0], axis=1) @ self.f)

    def margins(self, weights: Floats, discount: float = 1) -> tuple[Floats, Floats, Floats]:
        """Return the normal margin of each sum, and what to add to it below and above.

        The jackknife's variance V1, from first differences, counts an interaction of j draws
        j times over (Efron and Stein 1981), and V2, from second differences, j(j − 1)/2 times.
        V1²/(V1 + V2) counts it between once and twice, and once for j = 1. A `discount`
        below 1 scales V2 there, and moves the result towards the plain jackknife.
        """
        here, back, further = (weights.take(place, axis=1) for place in self._places)
        slope = (here - back) / self._stride
        bend = (here - 2 * back + further) / self._stride**2
        draws = self.f * self.k
        # Draws have a fixed total, so one kind gains what another loses. Units are free of that.
        mean = np.zeros(len(weights)) if self.sample.units else slope @ draws / self.sightings
        slope -= mean[:, None]
        others = 1 - self.k / (self.n + 1)
        room = others if self.sample.units else 1
        second = bend**2 @ (draws * (self.k - 1) / 2 * room**2)
        first = np.maximum(slope**2 @ (draws * room), second)
        variance = first**2 / np.maximum(first + discount * second, np.finfo(float).tiny)
        # Differences do not see that a kind with a few draws could have been missed altogether.
        loss = here - self.k * (slope + mean[:, None])
        variance = np.maximum(variance, loss**2 @ (self.f * others**self.n))

        if self.units:
            excess = self.units.excess(self.counts, weights, mean, first, self.confidence)
            # The jackknife overstates what clumps add, but not what uneven units do.
            variance += excess * np.sqrt(np.minimum((variance + 1e-300) / (first + 1e-300), 1))

        new_kind = weights[:, 1] - mean
        repeat = weights[:, min(2, len(self.counts) - 1)] - weights[:, 1] - mean
        worst = np.minimum(slope.min(axis=1), repeat * self.sample[1] / self.sightings)
        margin = self.z * np.sqrt(variance)
        # The draws that move the sum most may be too few by chance. So a sample without singletons
        # never claims to be complete, nor one that has few of its commonest kind to be even.
        below, above = wilson_margin(variance, np.maximum([-worst, new_kind], 0), self.z) - margin
        return margin, below, above


def rarefied_hill(classes: Classes, q: float, size: Floats, limits: bool = True) -> Band:
    """Estimate the Hill number of a sample of `size`, from the mean of Σ share^q.

    Chao et al. (2014), for any order. No draws show no kinds. Without `limits`, which cost more
    than the value, the band is that value three times.
    """

    def at_whole(m: Floats) -> Floats:
        counts = classes.counts if limits else classes.k
        powers, log_scale = mean_powers(classes.n, counts, np.maximum(m, 1), q)
        if limits:
            band = hill_band(classes, q, powers, log_scale)
        else:
            band = Band(*[hill_number(classes, q, powers @ classes.f, log_scale)] * 3)
        return np.transpose(band) * (m > 0)[:, None]

    return possible(classes, size, _along(classes, size, at_whole))


def rarefied_chance(classes: Classes, size: Floats, allowance: float = 1) -> Band:
    """Estimate 1 − coverage at `size`, with limits. From n − 1 on, it is Good and Turing's."""
    shares = classes.counts / classes.sightings

    def at_whole(m: Floats) -> Floats:
        weights = still_new(classes.n, np.maximum(classes.counts, 1), m) * shares
        value = classes.total(weights)
        margin, below, above = classes.margins(weights - np.outer(value, shares))
        return np.clip(
            [value, value - margin - allowance * below, value + margin + allowance * above], 0, 1
        ).T

    return _along(classes, size, at_whole)


def _along(classes: Classes, size: Floats, at_whole: Callable[[Floats], Floats]) -> Band:
    blocks = [between_whole_sizes(block, at_whole) for block in classes.blocks(size)]
    return Band(*np.concatenate(blocks).T)


@np.errstate(over="ignore")
def hill_band(classes: Classes, q: float, powers: Floats, log_scale: Floats) -> Band:
    """Turn each class's part of Σ share^q into a Hill number with limits."""
    total, u = classes.total(powers), classes.per_unit
    shares = classes.counts / classes.sightings
    # `influence` is what a kind adds to the log of the Hill number, its part in u included.
    if q == 1:
        influence = powers / u + np.outer(1 - total / u, shares)
    else:
        influence = (powers / total[:, None] - q * shares) / (1 - q)
    # At high orders the second differences come from the power, which the logarithm undoes.
    margin, below, above = classes.margins(influence, discount=max(q - 1, 1) ** -3)
    below, above = classes.allowance * below, classes.allowance * above
    value = hill_number(classes, q, total, log_scale)
    return Band(value, value * np.exp(-margin - below), value * (np.exp(margin) + above))


def hill_number(classes: Classes, q: float, total: Floats, log_scale: Floats) -> Floats:
    """Turn Σ (count/m)^q, or the entropy's sum at q = 1, into a number of kinds."""
    return effective_number(classes.per_unit, q, total, log_scale)


def effective_number(
    u: Floats | float, q: float, total: Floats, log_scale: Floats | float
) -> Floats:
    """The same for any weighted items, of which one draw or unit holds the weight `u`."""
    if q == 0:
        return total
    if q == 1:
        return np.asarray(u * np.exp(total / u))
    return np.asarray(np.exp((np.log(total) + log_scale - q * np.log(u)) / (1 - q)))


def possible(classes: Classes, size: Floats, band: Band) -> Band:
    """Keep the limits around the value, and between one kind and one for every draw."""
    # A unit may be empty, or hold any number of kinds. A population is never empty.
    units = bool(classes.sample.units)
    least, most = (np.isinf(size), np.inf) if units else (np.minimum(size, 1), size)
    value = np.clip(band.value, least, most)
    return Band(value, np.clip(band.low, least, value), np.clip(band.high, value, most))


def allow_for_commonest(classes: Classes, q: float, size: Floats, band: Band) -> Band:
    """Reach down to the Hill number at which the commonest kind has its upper limit.

    Above q = 2 a Hill number rests on that kind, whose count may be low by chance. The sample then
    looks even, so its own variance gives no warning. The allowance comes in between q = 2 and 3,
    so that profiles have no step.
    """
    n, k = classes.n, classes.k[-1]
    asked = band.low > 0
    if q <= 2 or k == n or not asked.any():
        return band
    most = _share_at(k + 1, n - k, (1 + classes.confidence) / 2)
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


def of_commonest(classes: Classes) -> Band:
    """Return the Hill number of infinite order: one over the largest share (Berger and Parker).

    Clopper and Pearson's limits are for a kind chosen beforehand. The largest count may be a
    rival's luck, so the chance of a miss on that side is shared among the rivals.
    """
    n, k, miss = classes.n, classes.k[-1], (1 - classes.confidence) / 2
    rivals = classes.f[classes.k >= k - 2 * classes.z * np.sqrt(k)].sum()
    most = _share_at(k + 1, n - k, 1 - miss) if k < n else 1.0
    shares = np.array([[k / n], [most], [_share_at(k, n - k + 1, miss / rivals)]])
    return Band(*np.maximum(classes.per_unit / shares, 1))


def _share_at(a: float, b: float, chance: float) -> float:
    """Return a beta quantile. For huge counts it is normal, and SciPy's search can fail."""
    if min(a, b) < 1e9:
        return float(betaincinv(a, b, chance))
    return float((a + ndtri(chance) * np.sqrt(a * b / (a + b))) / (a + b))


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
    widths = np.ceil(2 ** (np.ceil(1.5 * np.log2(np.maximum(last - first + 1, 12))) / 1.5))
    means = np.empty(len(k))
    for width in np.unique(widths):
        alike = np.flatnonzero(widths == width)
        for some in np.array_split(alike, 1 + int(width * len(alike)) // 2**14):
            j = first[some] + np.arange(width)[:, None]
            means[some] = _mean_over(j, n, k[some], m[some], q)
    return means


@np.errstate(divide="ignore")
def _mean_over(j: Floats, n: float, k: Floats, m: Floats, q: float) -> Floats:
    """Neighbouring chances have a simple ratio, so no factorial is ever formed."""
    before, after = j[:-1], j[1:]
    chances = np.ones(j.shape)
    chances[1:] = (k - before) * (m - before) / (after * (after + (n - k - m)))
    # The first ratio that is 0 ends the product, where J runs out of draws.
    np.cumprod(chances, axis=0, out=chances)
    chances /= chances.sum(axis=0)
    if q == 1:
        return np.asarray(np.einsum("jc,jc,jc->c", chances, j, np.log(m / np.maximum(j, 1))) / m)
    # J is taken over its mean, or high powers would overflow.
    typical = k * m / n + 1
    powers = np.einsum("jc,jc->c", chances, (j / typical) ** q)
    return np.asarray(np.log(powers) + q * np.log(typical / m))


def _by_series(n: float, k: Floats, m: Floats, q: float) -> Floats:
    """Expand about the mean of J. Returns the log of the mean, unless q = 1."""
    if not len(k):
        return k
    share, orders = k / n, np.arange(2, MOMENTS + 1)
    moments, per_mean = _central_moments(n, k, m)[2:], 1 / (share * m)
    scale = per_mean.copy()
    for moment in moments:
        scale *= per_mean
        moment *= scale
    if q == 1:
        curvature = (-1.0) ** orders / (orders * (orders - 1)) @ moments
        return np.asarray(-share * (np.log(share) + curvature))
    return np.asarray(q * np.log(share) + np.log1p(binom(q, orders) @ moments))


def _central_moments(n: float, k: Floats, m: Floats) -> Floats:
    """Apply the ratio of neighbouring chances to powers of Y = J − E J.

    It gives n E Y^(r+1) = Σ_(i<r) C(r, i) E[(k − J)(m − J) Y^i].
    """
    k_rest, m_rest = k * (n - m) / n, m * (n - k) / n
    product, total = k_rest * m_rest, k_rest + m_rest
    moments = np.zeros((MOMENTS + 1, len(k)))
    moments[0] = 1
    for r in range(1, MOMENTS):
        # The unknown moment is still zero on the right; its share moves to the divisor.
        ways = np.array([comb(r, i) for i in range(r)], dtype=float)
        low, middle, high = (ways @ moments[shift : shift + r] for shift in range(3))
        moments[r + 1] = (product * low - total * middle + high) / (n - r)
    return moments
