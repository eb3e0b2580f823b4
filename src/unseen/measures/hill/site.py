"""One sample's curves of diversity and coverage, from no draws to the whole population."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unseen.forecasting.default import outlook
from unseen.measures.hill import chao_jost
from unseen.measures.hill.beyond import EFFORTS, Beyond
from unseen.measures.hill.classes import Classes
from unseen.measures.hill.commonest import allow_for_commonest
from unseen.measures.hill.within import possible, rarefied_chance, rarefied_hill
from unseen.measures.rarefaction import rarefied_chance_new
from unseen.values.arguments import Floats
from unseen.values.estimate import Band
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum

# Orders this close to 1 are taken as 1, where the general formula is 0/0.
NEAR_ONE = 1e-6


class Site:
    """With `chao`, every value beyond the sample is the published one. The limits are the same."""

    def __init__(self, sample: Spectrum, confidence: float, chao: bool) -> None:
        self.classes, self.chao = Classes(sample, confidence), chao
        self.sample, self.n = sample, self.classes.n
        self._beyond = Beyond(self.classes)

    def hill(self, q: float, size: Floats) -> Band:
        """Estimate the Hill number of order `q` at each size. An infinite one is the population."""
        if q and self.sample.censored:
            return _piecewise(size)  # The shares of the commonest kinds are not known.
        q = 1 if abs(q - 1) < NEAR_ONE else q
        band = _piecewise(
            size,
            (size <= self.n, lambda m: rarefied_hill(self.classes, q, m)),
            ((size > self.n) & np.isfinite(size), lambda m: self._extrapolated(q, m)),
            (np.isinf(size), lambda m: self._asymptotic(q, m)),
        )
        return allow_for_commonest(self.classes, q, size, band)

    def chance_new(self, size: Floats) -> Band:
        """Estimate 1 − coverage at each size."""
        return _piecewise(
            size,
            (size <= self.n, lambda m: rarefied_chance(self.classes, m)),
            ((size > self.n) & np.isfinite(size), self._chance_beyond),
            (np.isinf(size), lambda m: Band(*np.zeros((3, len(m))))),
        )

    def size_at(self, coverage: Floats) -> Floats:
        """Find the least size, from 1 up, with each coverage. Infinite where there is none."""
        target = 1 - coverage
        sizes, chances = self._scan(target)
        found = _crossing(sizes, chances.value, target)
        inner = (found > 1) & np.isfinite(found)
        if inner.any():
            after = np.argmax(chances.value <= target[inner, None], axis=1)
            found[inner] = self._narrowed(sizes[after - 1], sizes[after], target[inner])
        return np.where(np.isclose(found, np.round(found), 1e-9, 0), np.round(found), found)

    def size_limits(self, coverage: Floats) -> Floats:
        """Return where the limits of coverage reach each `coverage`: two rows of sizes."""
        sizes, chances = self._scan(1 - coverage)
        low, high = (_crossing(sizes, curve, 1 - coverage) for curve in chances[1:])
        # A whole size costs half as much as a fractional one.
        return np.where(low > 50, [np.floor(low), np.ceil(high)], [low, high])

    def _narrowed(self, early: Floats, late: Floats, target: Floats) -> Floats:
        """Close in on each crossing. The forecast costs the same for many sizes as for one."""

        def minus_chance(sizes: Floats) -> Floats:
            return -self._chance_value(sizes.ravel()).reshape(sizes.shape)

        return crossing(minus_chance, -target, early, late, scans=3)

    def _extrapolated(self, q: float, size: Floats) -> Band:
        ends = chao_jost.ends(self.classes, q)
        own, low, high = self._beyond.hill(q, size, ends)
        # The tail decides the low orders, and there the forecast is far the better guess.
        # From q = 1 the published value stands, and a blend keeps profiles free of a step.
        weight = 1 if self.chao else np.clip(2 * q - 1, 0, 1) * np.isfinite(ends.limit)
        value = own
        if weight:
            published = chao_jost.extrapolated(self.classes, q, size, ends)
            value = published if weight == 1 else own + weight * (published - own)
            if q > 2 and np.isfinite(ends.limit):
                low, high = np.minimum(low, low * value / own), np.maximum(high, high * value / own)
        return possible(self.classes, size, Band(value, low, high))

    def _asymptotic(self, q: float, size: Floats) -> Band:
        ends = chao_jost.ends(self.classes, q)
        if np.isinf(ends.limit):
            value = size if self.chao else ends.observed.value
            return possible(self.classes, size, Band(value, ends.observed.low, size))
        value = np.full_like(size, ends.limit)
        if q == 0:
            return Band(value, ends.observed.low, size)
        own, low, high = self._beyond.population(q, ends)
        if np.isfinite(own[0]):
            low, high = np.minimum(low, low * value / own), np.maximum(high, high * value / own)
        return possible(self.classes, size, Band(value, low, high))

    def _chance_beyond(self, size: Floats) -> Band:
        t = (size - self.n) / self.n
        value, low, high = outlook(self.sample).chance_new(t, self.classes.confidence)
        if self.chao:
            value = chao_jost.extrapolated_chance(self.classes, size)
        return Band(value, np.minimum(low, value), np.maximum(high, value))

    def _chance_value(self, size: Floats) -> Floats:
        """The value alone, which is all that a search needs."""
        within = size <= self.n
        value = rarefied_chance_new(self.sample, np.minimum(size, self.n))
        if not within.all():
            value[~within] = self._chance_beyond(size[~within]).value
        return value

    def _scan(self, target: Floats) -> tuple[Floats, Band]:
        """Trace the chance of a new kind, beyond the sample only if a `target` may lie there."""
        sizes, chances = self._scan_within
        return (sizes, chances) if chances.high[-1] <= target.min() else self._scan_all

    @cached_property
    def _scan_within(self) -> tuple[Floats, Band]:
        spread = np.append(np.geomspace(1, self.n, 48), np.linspace(1, self.n, 16))
        sizes = np.unique(np.round(spread))
        return sizes, self.chance_new(sizes)

    @cached_property
    def _scan_all(self) -> tuple[Floats, Band]:
        (within, chances), beyond = self._scan_within, self.n * (1 + EFFORTS)
        return np.append(within, beyond), Band(*np.hstack([chances, self.chance_new(beyond)]))


def _piecewise(size: Floats, *pieces: tuple[NDArray[np.bool_], Callable[[Floats], Band]]) -> Band:
    """Answer each size from the piece that holds it. A piece that holds none costs nothing."""
    band = Band(*np.full((3, len(size)), np.nan))
    for held, piece in pieces:
        if held.any():
            for whole, part in zip(band, piece(size[held]), strict=True):
                whole[held] = part
    return band


def _crossing(sizes: Floats, chances: Floats, target: Floats) -> Floats:
    """Return about where `chances` first falls to each `target`."""
    falling = np.minimum.accumulate(chances)
    found = np.exp(np.interp(-target, -falling, np.log(sizes)))
    found[(target < falling[-1]) | (target == 0)] = np.inf
    return np.where((target >= falling[0]) & (target > 0), 1, found)
