"""A sample whose kinds are related, and its curves. Coverage is still that of the kinds."""

from functools import cached_property, partial

import numpy as np

from unseen.measures.hill.beyond import EFFORTS, STILL_GROWING
from unseen.measures.hill.items import Kinship, Part
from unseen.measures.hill.margins import Draws, limits
from unseen.measures.hill.site import NEAR_ONE, Site
from unseen.measures.hill.weighted import HIGHEST_ORDER, Rarest, Weighted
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
        mass = items.counts * items.weights
        total = mass.sum(axis=1)
        p, mass = items.counts / total[:, None], mass / total[:, None]

        def log_hill(order: float) -> Floats:
            if abs(order - 1) < NEAR_ONE:
                return np.asarray(-(mass * np.log(p)).sum(axis=1))
            return np.asarray(np.log((mass * p ** (order - 1)).sum(axis=1)) / (1 - order))

        return np.array([np.exp(log_hill(checked_order(each))) @ items.layers for each in q])


def checked_order(q: float) -> float:
    if q > HIGHEST_ORDER:
        raise InputError(f"Here q may be at most {HIGHEST_ORDER}; found {q:g}.")
    return 1 if abs(q - 1) < NEAR_ONE else q


class RelatedSite(Site):
    """With `chao`, the values are iNEXT.3D's. The limits are the same."""

    least = 0.0

    def __init__(
        self, sample: RelatedSpectrum, confidence: float, chao: bool, *, by_coverage: bool = False
    ) -> None:
        super().__init__(sample.plain, confidence, chao, by_coverage=by_coverage)
        self._related = sample
        self._draws = Draws(sample.part.counts, sample.units, sample.units_of_part, confidence)

    @cached_property
    def _weighted(self) -> Weighted:
        classes, related = self.classes, self._related
        forecast = partial(self.model.expected_kinds, confidence=classes.confidence)
        rarest = Rarest(classes.k, classes.f, forecast)
        return Weighted(related.kinship.items([related.part]), self.n, rarest, classes.z)

    def _least_of_lower_orders(self, q: Floats) -> Floats:
        return np.zeros(len(q))

    def _values(self, q: Floats, size: Floats) -> Floats:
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
        found = np.array(self._band(q, np.append(size, checks)))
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

    def _band(self, q: float, size: Floats) -> Band:
        curves = self._weighted
        return limits(curves.value(q, size), q, curves.effects(q, size), [self._draws])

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
