"""One sample's curves of diversity and coverage, from no draws to the whole population."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unseen.forecasting.chao import chao_chance_new
from unseen.forecasting.default import Model, default_model, independent_model, order_matters
from unseen.forecasting.independent import IndependentDraws
from unseen.measures.hill import beyond
from unseen.measures.hill.beyond import EFFORTS, Beyond, Ends
from unseen.measures.hill.units import ByUnits
from unseen.measures.hill.within import (
    Classes,
    allow_for_commonest,
    of_commonest,
    possible,
    rarefied_chance,
    rarefied_hill,
)
from unseen.measures.rarefaction import rarefied_chance_new
from unseen.measures.richness import richness
from unseen.values.arguments import Floats
from unseen.values.estimate import Band, Estimate
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum

# Orders this close to 1 are taken as 1, where the general formula is 0/0.
NEAR_ONE = 1e-6
# Whole orders within this factor of each other are joined by a straight line.
FLAT = 1.01
# For limits at a coverage, from `python -m training.margins`. A sample that is richer by chance
# also needs more draws for a coverage, so those errors go together. But a kind that it missed
# moves richness and coverage alike, so counts only in part.
SIZE_CORRELATION, MISSED_PART = 0.55, 0.5


class Site:
    """With `chao`, every value beyond the sample is the published one. The limits are the same."""

    def __init__(
        self,
        sample: Spectrum,
        confidence: float,
        chao: bool,
        max_kinds: float | None = None,
        *,
        by_coverage: bool = False,
    ) -> None:
        self.source, self.sample = sample, sample.diagnosis.sample
        units = ByUnits.of(sample)
        self.classes = Classes(self.sample, confidence, MISSED_PART if by_coverage else 1, units)
        self._of_units = bool(units) and not order_matters(sample)
        self.chao, self.max_kinds = chao, max_kinds
        self.n, self.filtered = self.classes.n, sample.diagnosis.filtered
        self.tells_coverage = not self.filtered and self.sample.kinds > self.sample[1]
        self._ends: dict[float, Ends] = {}

    @cached_property
    def model(self) -> Model:
        return default_model(self.source, self.max_kinds)

    @cached_property
    def shuffled(self) -> IndependentDraws:
        """The model that leaves any order aside, as rarefaction does."""
        return independent_model(self.source, self.max_kinds)

    def hill(self, q: Floats, size: Floats) -> Band:
        """Estimate the Hill number of each order at its size. An infinite one is the population.

        No population's profile rises with q, but an estimate's can, where the counts are more even
        than chance allows. So beyond the sample, each is held between the whole orders around it.
        """
        band = self._by_order(q, size)
        held = (size > self.n) & (q > 0) & np.isfinite(q) & ~np.isnan(band.value)
        held &= band.value > self._least_of_lower_orders(q)
        if self.chao or not held.any():
            return band
        sizes, place = np.unique(size[held], return_inverse=True)
        below, above = np.floor(q[held]).astype(int), np.ceil(q[held]).astype(int)
        whole = np.full((above.max() + 1, len(sizes)), np.nan)
        known = (size > self.n) & (q == np.floor(q)) & np.isin(size, sizes) & (q < len(whole))
        whole[q[known].astype(int), np.searchsorted(sizes, size[known])] = band.value[known]
        orders, columns = np.nonzero(np.isnan(whole))
        whole[orders, columns] = self.values(orders.astype(float), sizes[columns])
        whole = np.fmin.accumulate(whole)
        least, most, part = whole[above, place], whole[below, place], q[held] - below
        value = np.clip(band.value[held], least, most)
        # Where the profile is all but flat, the estimate's ripples would outweigh its fall.
        flat = np.isfinite(most) & (most < FLAT * least)
        value[flat] = most[flat] + part[flat] * (least[flat] - most[flat])
        band.value[held] = value
        return Band(band.value, np.minimum(band.low, band.value), np.maximum(band.high, band.value))

    def at_coverage(self, q: Floats, size: Floats, coverage: Floats, at_size: Band) -> Band:
        """Widen limits at a size, for the doubt about the size that its `coverage` takes."""
        known = np.isfinite(size) & (coverage < 1) & (at_size.value > 0)
        if not known.any():
            return at_size
        value, low, high = (field[known] for field in at_size)
        sizes, chances = self._scan(1 - coverage[known])
        limits = np.array([_crossing(sizes, curve, 1 - coverage[known]) for curve in chances[1:]])
        limits = np.minimum(limits, self.n * EFFORTS[-1])
        # A whole size costs half as much as a fractional one.
        limits = np.where(limits > 50, np.round(limits), limits)
        moved = self.values(np.tile(q[known], 2), limits.ravel()).reshape(2, -1)
        with np.errstate(divide="ignore", invalid="ignore"):
            own = np.abs(np.log([low / value, high / value]))
            shift = np.maximum(np.log(moved / value) * [[-1], [1]], 0)
            both = np.sqrt(own**2 + shift**2 + 2 * SIZE_CORRELATION * own * shift)
        below, above = np.where(np.isnan(both), own, both)
        band = np.array(at_size)
        band[1, known] = np.maximum(value * np.exp(-below), np.minimum(low, 1))
        band[2, known] = value * np.exp(above)
        # Margins in logs run wild where a few units say little. No order passes richness.
        if (wild := known & (q > 0) & (band[2] > self.sample.draws)).any():
            asked = np.zeros(wild.sum()), size[wild]
            kinds = self.at_coverage(*asked, coverage[wild], self.hill(*asked))
            band[2, wild] = np.clip(kinds.high, band[0, wild], band[2, wild])
        return Band(*band)

    def chance_new(self, size: Floats) -> Band:
        """Estimate 1 − coverage at each size. From the sample's own on, it is `coverage`'s."""
        return _piecewise(
            size,
            (size < self.n, self._chance_within),
            ((size >= self.n) & np.isfinite(size), self._chance_beyond),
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
            early, late = sizes[after - 1], sizes[after]
            found[inner] = crossing(self._minus_chance, -target[inner], early, late, scans=3)
        return np.where(np.isclose(found, np.round(found), 1e-9, 0), np.round(found), found)

    def _least_of_lower_orders(self, q: Floats) -> Floats:
        """Beyond the sample, no order is below what was observed. That spares working them out."""
        p, f = self.classes.k / self.classes.sightings, self.classes.f
        return np.asarray(np.select([q == 1, q == 2], [f.sum(), np.exp(-(f * p) @ np.log(p))], 0))

    def values(self, q: Floats, size: Floats) -> Floats:
        """The Hill numbers alone. Within the sample they are much cheaper without their limits."""
        values = np.empty(len(q))
        quick = (size <= self.n) & (size >= 1) & np.isin(q, (0, 1, 2)) & (not self.sample.censored)
        for order in np.unique(q[quick]).tolist():
            asked = quick & (q == order)
            values[asked] = rarefied_hill(self.classes, order, size[asked], limits=False).value
        if not quick.all():
            values[~quick] = self._by_order(q[~quick], size[~quick]).value
        return values

    def _by_order(self, q: Floats, size: Floats) -> Band:
        band = np.empty((3, len(q)))
        for order in np.unique(q).tolist():
            sizes, place = np.unique(size[q == order], return_inverse=True)
            band[:, q == order] = np.array(self._of_order(order, sizes))[:, place]
        return Band(*band)

    def _of_order(self, q: float, size: Floats) -> Band:
        if q and self.sample.censored:
            return _piecewise(size)  # The shares of the commonest kinds are not known.
        if q == np.inf:
            return Band(*np.repeat(of_commonest(self.classes), len(size), axis=1))
        q = 1 if abs(q - 1) < NEAR_ONE else q
        band = _piecewise(
            size,
            (size <= self.n, lambda m: rarefied_hill(self.classes, q, m)),
            ((size > self.n) & np.isfinite(size), lambda m: self._extrapolated(q, m)),
            (np.isinf(size), lambda m: self._population(q)),
        )
        return allow_for_commonest(self.classes, q, size, band)

    @cached_property
    def _beyond(self) -> Beyond:
        return Beyond(self.classes, self.model)

    @cached_property
    def _richness(self) -> Estimate:
        return richness(self.source, confidence=self.classes.confidence, max_kinds=self.max_kinds)

    def _ends_of(self, q: float) -> Ends:
        if q not in self._ends:
            self._ends[q] = beyond.ends(self.classes, q)
        return self._ends[q]

    def _extrapolated(self, q: float, size: Floats) -> Band:
        ends = self._ends_of(q)
        band = self._beyond.hill(q, size, ends)
        if self.chao:
            course = ends.before, ends.observed.value[0], ends.limit
            band = band._replace(value=beyond.extrapolated(self.n, q, size, *course))
        return possible(self.classes, size, band)

    def _population(self, q: float) -> Band:
        endless = np.array([np.inf])
        if q == 0:
            published = self.chao or np.isnan(self._richness.value)
            value = np.array([self._ends_of(0).limit if published else self._richness.value])
            return Band(value, np.fmin(self._richness.low, value), endless)
        ends = self._ends_of(q)
        value, low, high = np.array([ends.limit]), ends.observed.low, endless
        if np.isfinite(ends.head.value[0]):
            own, low, high = self._beyond.population(q, ends)
            if not self.chao:
                value = self._lower_bound(q) if q < 1 else own
        return possible(self.classes, endless, Band(value, low, high))

    def _lower_bound(self, q: float) -> Floats:
        """Below q = 1, bend Chao and Jost's profile to meet the default's at both ends."""
        total = self._population(0).value
        ends = np.ravel([total, np.minimum(self._population(1).value, total)])
        published = [self._ends_of(order).limit for order in (0, 1)]
        return np.array([self._ends_of(q).limit * np.prod((ends / published) ** [1 - q, q])])

    def _chance_within(self, size: Floats) -> Band:
        """Rarefy, and ease the margins into those at the sample's own size."""
        value, low, high = rarefied_chance(self.classes, np.append(size, self.n))
        now, ease = self._chance_now, np.maximum(size - 1, 0) / max(self.n - 1, 1)
        below = (value - low)[:-1] + ease * (now.value - now.low - (value - low)[-1])
        above = (high - value)[:-1] + ease * (now.high - now.value - (high - value)[-1])
        value = self._up_to_now(size, value[:-1])
        most = np.maximum(value + above, now.high)
        return Band(value, np.clip(value - below, 0, value), np.clip(most, value, 1))

    def _up_to_now(self, size: Floats, rarefied: Floats) -> Floats:
        """Take the last step, from n − 1 draws to n. Coverage cannot have been higher before."""
        now, step = self._chance_now.value, np.clip(size - (self.n - 1), 0, 1)
        if (units := self.classes.units) and units.clumped and self._of_units and not self.chao:
            # The last step is then a whole unit.
            sizes, ends = np.append(size, self.n), np.append(rarefied, self.sample[1] / self.n)
            mixed = ends + units.clumped * (units.chance_new(sizes) - ends)
            step = np.clip((size - units.others) / (self.n - units.others), 0, 1)
            return np.asarray(np.maximum(mixed[:-1] + step * (now - mixed[-1]), now))
        return np.asarray(np.maximum(rarefied + step * (now - rarefied), now))

    @cached_property
    def _chance_now(self) -> Band:
        model = self.model if self._of_units else self.shuffled
        now = model.chance_new(np.zeros(1), self.classes.confidence)
        if self.chao:
            return now._replace(value=chao_chance_new(self.sample, np.zeros(1)))
        return now

    def _chance_beyond(self, size: Floats) -> Band:
        value, low, high = self.model.chance_new(size / self.n - 1, self.classes.confidence)
        if self.chao:
            value = chao_chance_new(self.sample, size / self.n - 1)
        return Band(value, np.minimum(low, value), np.maximum(high, value))

    def _minus_chance(self, sizes: Floats) -> Floats:
        """The value alone, which is all that a search needs, as a rising curve."""
        value, within = np.empty(sizes.shape), sizes < self.n
        if within.any():
            rarefied = rarefied_chance_new(self.sample, np.minimum(sizes[within], self.n - 1))
            value[within] = self._up_to_now(sizes[within], rarefied)
        if not within.all():
            value[~within] = self._chance_beyond(sizes[~within]).value
        return -value

    def _scan(self, target: Floats) -> tuple[Floats, Band]:
        """Trace the chance of a new kind, beyond the sample only if a `target` may lie there.

        These limits are for the community's mean at each size, and not for this sample's own.
        """
        sizes, chances = self._scan_within
        return (sizes, chances) if chances.high[-1] <= target.min() else self._scan_all

    @cached_property
    def _scan_within(self) -> tuple[Floats, Band]:
        spread = np.append(np.geomspace(1, self.n, 48), np.linspace(1, self.n, 16))
        sizes = np.unique(np.round(spread))
        rarefied = rarefied_chance(self.classes, sizes, allowance=0)
        value = self._up_to_now(sizes, rarefied.value)
        margins = np.array(rarefied[1:]) - rarefied.value
        if self.classes.units:
            margins *= np.maximum((value + 1 / self.n) / (rarefied.value + 1 / self.n), 1)
        return sizes, Band(value, *(value + margins))

    @cached_property
    def _scan_all(self) -> tuple[Floats, Band]:
        (within, chances), further = self._scan_within, self.n * (1 + EFFORTS)
        value = self._chance_beyond(further).value
        pairs = np.outer([1, 1.01], EFFORTS).ravel()
        kinds = np.reshape(self.model.expected_kinds(pairs, self.classes.confidence), (3, 2, -1))
        # The sampling error of f1 carries on, and the doubt about the curve's shape adds to it.
        sampling, shape = (
            np.log(np.maximum(rows[1:], 1e-300) / np.maximum(rows[0], 1e-30))
            for rows in (np.array(chances)[:, -1:], kinds[:, 1] - kinds[:, 0])
        )
        margins = np.hypot(sampling, shape - shape[:, :1]) * [[-1], [1]]
        limits = value * np.exp(np.minimum(margins, 600))
        return np.append(within, further), Band(*np.hstack([chances, [value, *limits]]))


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
