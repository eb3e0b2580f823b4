"""What follows from a known number of kinds at each rate, after `t` times as many more draws.

In each, `kinds` has rates on its last axis, and the result has `t` there.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc, gammainc

from unseen.forecasting.model.rates import COMMON, RATES, class_chances
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

UNSEEN: Floats = np.exp(-np.minimum(RATES, 200))


def first_sightings(kinds: Floats, t: Floats) -> Floats:
    """The kinds that are missed so far, and found later: e^(−λ) (1 − e^(−tλ))."""
    return (kinds * UNSEEN) @ -np.expm1(-np.outer(RATES, t))


def still_unseen(amounts: Floats, t: Floats) -> Floats:
    """The part of any amount that belongs to kinds missed throughout: e^(−λ (1 + t))."""
    return (amounts * UNSEEN) @ np.exp(-np.minimum(np.outer(RATES, t), 200))


def sightings(units: int | None) -> Floats:
    """How often a kind at each rate is seen, on average. A unit holds it at most once."""
    return -units * np.expm1(-RATES / units) if units else RATES


class Promotions:
    """The kinds that newly reach `at_least` sightings, each given its count so far."""

    def __init__(self, sample: Spectrum, at_least: int, first_intact: int) -> None:
        self._sample, self._at_least, self._first_intact = sample, at_least, first_intact

    def __call__(self, kinds: Floats, t: Floats) -> Floats:
        chances = class_chances(self._sample.units)
        unlisted = range(min(self._first_intact, self._at_least))
        total = sum((kinds * chances[k]) @ self._reaching(k, t) for k in unlisted)
        return np.asarray(total + sum(f * chance for f, chance in self._classes(kinds, t)))

    def dispersion(self, kinds: Floats, t: Floats) -> Floats:
        """Variance over mean: a kind that is sure to get there adds no noise."""
        sure = sum(f * chance**2 for f, chance in self._classes(kinds, t))
        return np.clip(1 - sure / (self(kinds, t) + 1e-200), 0, 1)

    def _classes(self, kinds: Floats, t: Floats) -> Iterator[tuple[int, Floats]]:
        """Yield each listed class's size, and the chance that one of its kinds gets there."""
        for k, f in zip(self._sample.k.tolist(), self._sample.f.tolist(), strict=True):
            if self._first_intact <= k < min(self._at_least, COMMON):
                members = kinds * class_chances(self._sample.units)[k] + 1e-200
                yield f, members @ self._reaching(k, t) / members.sum(axis=-1, keepdims=True)
            elif COMMON <= k < self._at_least:
                # So large a count fixes the rate by itself; what follows is negative binomial.
                yield f, betainc(self._at_least - k, k, t / (1 + t))

    def _reaching(self, k: int, t: Floats) -> Floats:
        """The chance of enough further sightings, by rate and t."""
        needed, units = self._at_least - k, self._sample.units
        if units is None:
            return gammainc(needed, np.outer(RATES, t))
        spare = t * units - needed + 1
        chance = betainc(needed, np.maximum(spare, 1e-9), sightings(units)[:, None] / units)
        return np.asarray(chance * np.clip(spare, 0, 1))
