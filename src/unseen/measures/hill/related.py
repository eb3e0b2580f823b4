"""A sample whose kinds are related, and its curves. Coverage is still that of the kinds."""

from functools import cached_property, partial

import numpy as np

from unseen.forecasting.further_units import FEW_UNITS
from unseen.measures.hill.beyond import EFFORTS, STILL_GROWING
from unseen.measures.hill.items import Kinship, Part
from unseen.measures.hill.margins import Doubt, Draws, doubt_of, limits
from unseen.measures.hill.rarest import Rarest
from unseen.measures.hill.site import NEAR_ONE, Site
from unseen.measures.hill.weighted import HIGHEST_ORDER, Weighted
from unseen.values.arguments import Floats
from unseen.values.errors import InputError
from unseen.values.estimate import Band
from unseen.values.notes import Note
from unseen.values.replicates import Replicates
from unseen.values.spectrum import Shares, Spectrum


class Related:
    """What `with_tree` and `with_traits` add to a sample."""

    plain: Spectrum
    kinship: Kinship
    part: Part
    units_of_part: Replicates | None
    """With the kinds in the order of `part`."""
    measure: str
    """What the Hill numbers count, for the axis of a plot."""
    notes: tuple[Note, ...]


class RelatedSpectrum(Related, Spectrum):
    """Whatever does not ask for a Hill number takes it as the spectrum that it is."""


class RelatedShares(Related, Shares):
    """Amounts such as cover, which give observed values only."""

    def observed(self, q: Floats) -> Floats:
        items = self.kinship.items([self.part])
        return np.asarray(observed_hill(q, items.counts, items.weights) @ items.layers)


def observed_hill(q: Floats, counts: Floats, weights: Floats) -> Floats:
    """Return the Hill numbers of items as they stand, by order and layer. A count may be 0."""
    mass = counts * weights
    total = mass.sum(axis=-1, keepdims=True)
    p, mass = np.where(counts > 0, counts / total, 1), mass / total

    def log_hill(order: float) -> Floats:
        if order == 1:
            return np.asarray(-(mass * np.log(p)).sum(axis=-1))
        return np.asarray(np.log((mass * p ** (order - 1)).sum(axis=-1)) / (1 - order))

    return np.exp([log_hill(checked_order(each)) for each in q])


def few_units(replicates: Replicates | None) -> tuple[Note, ...]:
    if not replicates or replicates.units >= FEW_UNITS:
        return ()
    text = (
        f"With only {replicates.units} units, little is known of how much units differ, so the "
        "limits are rough. If draws are independent of their units, ask for independent draws."
    )
    return (Note("few-units", text, units=replicates.units),)


def checked_order(q: float) -> float:
    if q > HIGHEST_ORDER:
        raise InputError(f"Here q may be at most {HIGHEST_ORDER}; found {q:g}.")
    return 1 if abs(q - 1) < NEAR_ONE else q


class RelatedSite(Site):
    """With `chao`, the values are iNEXT.3D's. The limits are the same."""

    def __init__(
        self, sample: RelatedSpectrum, confidence: float, chao: bool, *, by_coverage: bool = False
    ) -> None:
        super().__init__(sample.plain, confidence, chao)
        self._related, self._by_coverage = sample, by_coverage
        self._draws = Draws(sample.part.counts, sample.units, sample.units_of_part)

    @cached_property
    def _weighted(self) -> Weighted:
        part, confidence = self._related.part, self.classes.confidence
        rarest = Rarest(part.counts, part.units, confidence)
        forecast = partial(self.model.expected_kinds, confidence=confidence)
        return Weighted(self._related.kinship.items([part]), rarest, forecast)

    def at_coverage(self, q: Floats, size: Floats, coverage: Floats, at_size: Band) -> Band:
        """The limits have allowed for the coverage already."""
        return at_size

    def doubt(self, q: float, size: Floats, by_coverage: bool) -> Doubt:
        curves = self._weighted
        effects = (curves.effects_at_coverage if by_coverage else curves.effects)(q, size)
        return doubt_of(q, effects, [self._draws], by_coverage=by_coverage)

    def _least_of_lower_orders(self, q: Floats) -> Floats:
        return np.zeros(len(q))

    def values(self, q: Floats, size: Floats) -> Floats:
        values = np.full(len(q), np.nan)
        for order in np.unique(q).tolist():
            if (asked := (q == order) & ~np.isnan(size)).any():
                values[asked] = self._weighted.value(checked_order(order), size[asked])
        return values

    def _of_order(self, q: float, size: Floats) -> Band:
        q, band, asked = checked_order(q), np.full((3, len(size)), np.nan), ~np.isnan(size)
        if asked.any():
            band[:, asked] = self._estimated(q, size[asked])
        return Band(*band)

    def _estimated(self, q: float, size: Floats) -> Band:
        """The sizes ascend."""
        further, endless = size > self.n, bool(np.isinf(size[-1]))
        checks = [self.n] * int(further.any()) + [self.n * EFFORTS[-1] / 100] * endless
        found = np.array(self._band(q, np.append(size, checks), self._by_coverage))
        (value, low, high), checked = found[:, : len(size)], Band(*found[:, len(size) :])
        if further.any():
            # More draws cannot show less.
            low = np.where(further, np.fmax(low, checked.low[0]), low)
            high = np.where(np.isnan(high), np.inf, high)
        if endless and (q < 1 or (q < 2 and high[-1] > STILL_GROWING * checked.high[1])):
            high[-1] = np.inf
        if endless and q < 1:
            value[-1], low[-1] = self._lower_bounds(q, low[-1])
        if self.chao:
            value = self._weighted.published(q, size)
        return Band(value, np.fmin(low, value), np.fmax(high, value))

    def _band(self, q: float, size: Floats, by_coverage: bool = False) -> Band:
        value, band = self._weighted.value(q, size), np.empty((3, len(size)))
        covered = by_coverage & (size < self.n * EFFORTS[-1] / 100)
        for kind in {*covered.tolist()}:
            own = covered == kind
            band[:, own] = limits(
                value[own], self.doubt(q, size[own], kind), self.classes.confidence
            )
        if not self.sample.units:
            band[1] = np.maximum(band[1], np.minimum(self._related.kinship.least, value))
        return Band(*band)

    def _lower_bounds(self, q: float, low: float) -> tuple[float, float]:
        """Carry the bound on the kinds over, and between q = 0 and 1 bend the published profile."""
        curves, endless = self._weighted, np.array([np.inf])
        bound = self._richness
        kinds = np.nan_to_num([bound.value, bound.low], nan=0) - self.sample.kinds
        total, least = map(curves.lower_bound, np.maximum(kinds, 0))
        if q == 0:
            return total, min(least, self._band(0, np.array([2 * self.n])).low[0])
        ends = np.array([total, min(curves.value(1, endless)[0], total)])
        own, *published = map(partial(curves.published, size=endless), (q, 0, 1))
        return float(own[0] * np.prod((ends / np.ravel(published)) ** [1 - q, q])), low
