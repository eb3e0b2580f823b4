"""The default model where only totals are known: all draws, the kinds, and perhaps f1.

Let the rate of a random draw's kind be gamma distributed, with mean m and squared coefficient of
variation u. After x times n draws, the next is new with chance (1 + mux)^(−1/u). With u = 0 that
is Lander and Waterman's (1988) curve for equally common kinds, which Picard uses; no population
with the same totals has a lower one beyond the sample. Totals do not show u, so its range is
taken from real libraries. `python -m training.totals` prints the tables below.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from unseen.forecasting.network import outcome_limits
from unseen.values.arguments import Floats
from unseen.values.errors import MethodError
from unseen.values.estimate import Band, normal_quantile
from unseen.values.notes import Note
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum

LEVELS = (0.5, 0.75, 0.9, 0.95, 0.975, 0.995)
# At each level: the u that forecasts a real library rightly from its two totals.
UNEVENNESS = (2.24, 3.22, 7.91, 10.55, 12.27, 13.34)
# And with f1 known, that u over the one that fits all three totals.
RATIOS = (0.72, 1.0, 1.42, 1.56, 2.02, 2.43)
EVEN, MOST_UNEVEN = 1e-7, 30.0

ONLY_TOTALS = Note(
    "only-totals",
    "Only the totals of draws and of distinct kinds are known. Beyond them the value is Lander and "
    "Waterman's, as in Picard: it holds if all kinds are equally common, and so gives the fewest "
    "kinds at any depth, and the most draws for any target. The interval's far end is from real "
    "libraries.",
)
THREE_TOTALS = Note(
    "three-totals",
    "Only the totals and the kinds seen once are known, so the limits are from real libraries.",
)


class Curve(NamedTuple):
    """The kinds that `draws` first show, against multiples x of that number."""

    draws: Floats
    rate: Floats
    unevenness: Floats

    def chance(self, x: ArrayLike) -> Floats:
        return np.asarray(np.exp(-self._logs(x) / self.unevenness))

    def kinds(self, x: ArrayLike) -> Floats:
        logs, u = self._logs(x), self.unevenness
        return np.asarray(self.draws * logs / (self.rate * u) * exprel((1 - 1 / u) * logs))

    def onwards(self) -> "Curve":
        """Return the curve of the kinds that are still unseen at x = 1."""
        rate = self.rate / (1 + self.rate * self.unevenness)
        return Curve(self.draws * self.chance(1), rate, self.unevenness)

    def _logs(self, x: ArrayLike) -> Floats:
        return np.asarray(np.log1p(self.rate * self.unevenness * np.asarray(x)))


def through_totals(draws: Floats, kinds: Floats, unevenness: Floats) -> Curve:
    def copies(rate: Floats) -> Floats:
        return draws / Curve(draws, rate, unevenness).kinds(1)

    return Curve(draws, crossing(copies, draws / kinds, 1e-15, 1e150), unevenness)


def through_singletons(f1: Floats, kinds: Floats, unevenness: Floats) -> Curve:
    """Return the curve of new kinds. It ignores the draws, which a few kinds can dominate."""

    def repeated(rate: Floats) -> Floats:
        curve = Curve(np.ones(1), rate, unevenness)
        return 1 - curve.chance(1) / curve.kinds(1)

    rate = crossing(repeated, 1 - f1 / kinds, 1e-15, 1e15)
    return Curve(f1, rate / (1 + rate * unevenness), unevenness)


def fitted_unevenness(draws: Floats, kinds: Floats, f1: Floats) -> Floats:
    def copies(u: Floats) -> Floats:
        rate = np.expm1(np.minimum(u * np.log(draws / f1), 600)) / u
        return draws / Curve(draws, rate, u).kinds(1)

    return crossing(copies, draws / kinds, EVEN, MOST_UNEVEN)


def has_only_totals(sample: Spectrum) -> bool:
    """Say whether the classes are "once or more", or "once" and "twice or more"."""
    counted = sample.censored and sample.draws_known and not sample.units
    return bool(counted and sample.k[0] == 1 and sample.k[-1] <= 2 and sample.draws > sample.kinds)


def kinds_from_totals(sample: Spectrum, size: ArrayLike) -> Floats:
    """Stand in for `rarefied_kinds`."""
    return _within(sample).kinds(np.divide(size, sample.draws))


def coverage_from_totals(sample: Spectrum, size: ArrayLike) -> Floats:
    """Stand in for `rarefied_coverage`."""
    return 1 - _within(sample).chance(np.divide(size, sample.draws))


@lru_cache(maxsize=256)
def _within(sample: Spectrum) -> Curve:
    draws, kinds, f1 = (np.array(n, float) for n in (sample.draws, sample.kinds, sample[1]))
    u = fitted_unevenness(draws, kinds, f1) if len(sample) == 2 else np.array(EVEN)
    return through_totals(draws, kinds, u)


class FromTotals:
    """A `Model` for a sample that `has_only_totals`.

    >>> totals = FromTotals(Spectrum({1: 632_121}, censored=True, draws=1_000_000))
    >>> totals.new_kinds(np.array([1.0]), 0.95).value.round(-2)  # A million even kinds.
    array([232500.])
    """

    method = "from-totals"

    def __init__(self, sample: Spectrum) -> None:
        self._sample = sample
        self._draws, self._kinds = float(sample.draws), float(sample.kinds)
        self._f1 = float(sample[1]) if len(sample) == 2 else None
        self.notes: tuple[Note, ...] = (ONLY_TOTALS if self._f1 is None else THREE_TOTALS,)
        self._curves = lru_cache(4)(self._onwards)

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        return _ordered(self._curves(confidence).kinds(t[:, None]).T)

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        if at_least > 1:
            raise MethodError("Totals do not say which kinds have several sightings already.")
        mean = self.expected_kinds(t, confidence)
        low, high = outcome_limits(*mean, normal_quantile(confidence))
        return _ordered(np.minimum([mean.value, low, high], t * self._draws))

    def chance_new(self, t: Floats, confidence: float) -> Band:
        curves = self._curves(confidence)
        return _ordered(np.minimum(curves.draws * curves.chance(t[:, None]) / self._draws, 1).T)

    def kinds_within(self, shares: Floats, confidence: float) -> Band:
        """The kinds in a subsample. Here the even curve is the highest."""
        value, f1 = _within(self._sample).kinds(shares), self._f1
        if f1 is None:
            totals = self._draws, self._kinds, _quantile(UNEVENNESS, confidence)
            low, high = through_totals(*np.array(totals)).kinds(shares), value
        else:
            # At worst nearly all the others were seen twice, and at best equally often.
            copies = np.array([[2], [(self._draws - f1) / (self._kinds - f1)]])
            low, high = f1 * shares + (self._kinds - f1) * (1 - (1 - shares) ** copies)
        spread = np.minimum(self._draws - self._kinds, self._kinds) * shares * (1 - shares)
        margin, most = normal_quantile(confidence) * np.sqrt(spread), shares * self._draws
        band = np.clip([value, low - margin, high + margin], 0, np.minimum(most, self._kinds))
        return _ordered(np.where(shares < 1, band, self._kinds))

    def _onwards(self, confidence: float) -> Curve:
        """Return the curves of the value and its limits, each from totals as chance allows.

        The lower limit is that of an even library, which is sure. So all misses may fall above.
        """
        z = normal_quantile(confidence) * np.array([0, 1, -1])
        draws, kinds, f1 = self._draws, self._kinds, self._f1
        if f1 is None:
            u = np.array([EVEN, EVEN, _quantile(UNEVENNESS, confidence)])
            distinct = draws - _moved(draws - kinds, draws, z)
            return through_totals(np.array(draws), distinct, u).onwards()
        repeated = _moved(kinds - f1, kinds, z)
        beyond_two = np.maximum(np.sqrt(draws - f1 - 2 * (kinds - f1)) - z, 0) ** 2
        once = kinds - repeated
        fitted = fitted_unevenness(once + 2 * repeated + beyond_two, np.array(kinds), once)
        ratios = np.array([RATIOS[0], 0, _quantile(RATIOS, confidence)])
        return through_singletons(
            once, np.array(kinds), np.clip(fitted * ratios, EVEN, MOST_UNEVEN)
        )


def _moved(part: float, whole: float, z: Floats) -> Floats:
    """Move a binomial count by z standard deviations, on the scale where those are equal."""
    angle = np.arcsin(np.sqrt(part / whole)) + z / (2 * np.sqrt(whole))
    return np.asarray(
        np.clip(whole * np.sin(np.clip(angle, 0, np.pi / 2)) ** 2, 0.01, whole - 0.01)
    )


def _quantile(table: tuple[float, ...], level: float) -> float:
    return float(np.interp(level, LEVELS, table))


def _ordered(band: Floats) -> Band:
    return Band(band[0], band.min(axis=0), band.max(axis=0))
