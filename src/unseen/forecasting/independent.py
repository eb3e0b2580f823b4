"""The default model's answers, where further draws are independent of those so far."""

import numpy as np
from scipy.special import ndtr

from unseen.forecasting.chao import chao_step
from unseen.forecasting.model.ensemble import Ensemble
from unseen.forecasting.model.questions import Promotions, first_sightings, sightings, still_unseen
from unseen.forecasting.model.rates import class_chances
from unseen.values.arguments import Floats, Integers
from unseen.values.errors import MethodError
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import poisson_limits, with_counting_noise
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

NOW = np.zeros(1)


class IndependentDraws:
    """The Outlook for a spectrum, of counts or of presence."""

    method = "poisson-mixture"

    def __init__(self, sample: Spectrum) -> None:
        self._diagnosis = sample.diagnosis
        self._sample = self._diagnosis.sample
        self._ensemble = Ensemble(self._sample, self._diagnosis.first_intact)
        self._unfiltered_draws = float(self._sample.draws)
        for k in range(1, self._diagnosis.first_intact):
            lost = self.fitted_spectrum(np.array([k]))[0] - self._sample[k]
            self._unfiltered_draws += k * max(lost, 0)
        self._shares = sightings(self._sample.units) / self._unfiltered_draws

    @property
    def notes(self) -> tuple[Note, ...]:
        sample, first = self._sample, self._diagnosis.first_intact * self._diagnosis.divisor
        if self._diagnosis.filtered:
            remark = Note(
                "from-intact-classes",
                f"This is estimated from the kinds seen {first} or more times, and is about "
                "kinds that even the unfiltered sample missed.",
                first_intact=first,
            )
        elif sample.kinds == sample[1] and not sample.censored:
            remark = Note(
                "no-repeats",
                "No kind was seen twice, so the counts set no limit on how many there are.",
            )
        elif sample.kinds < 10:
            remark = Note(
                "few-kinds",
                "With so few kinds, the answer rests more on the model than on the counts.",
            )
        elif sample[1] == 0:
            remark = Note(
                "no-singletons",
                "No kind was seen just once. Unless rare kinds were filtered out, "
                "few are left to find, though very rare ones cannot be ruled out.",
            )
        else:
            return self._diagnosis.notes
        return (*self._diagnosis.notes, remark)

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        z = normal_quantile(confidence)
        # t multiplies the draws that are listed; the high limit allows for the filtered ones too.
        listed = self._sample.draws / self._unfiltered_draws
        value, low, high = self._outcome(t * listed, z, at_least)
        if listed < 1:
            high = self._outcome(t, z, at_least).high
        return Band(*np.minimum((value, np.floor(low), high), t * float(self._sample.draws)))

    def chance_new(self, t: Floats, confidence: float) -> Band:
        z = normal_quantile(confidence)
        t = t * (self._sample.draws / self._unfiltered_draws)
        expected = self._ensemble.band(self._unseen_share, t, z, rising=False)
        expected = _capped(expected, self._most_singletons(z) / self._unfiltered_draws)
        # The unseen share is a sum over whole kinds, so it strays as their number does.
        squares = self._ensemble.value(lambda w, t: self._unseen_share(w * self._shares, t), t)
        value, low, high = with_counting_noise(expected, z, squares / expected.value)
        if self._has_singleton_count:
            value = value * self._chance_now() / self._ensemble.value(self._unseen_share, NOW)
        return Band(*np.minimum((value, np.minimum(low, value), np.maximum(high, value)), 1))

    def fitted_spectrum(self, k: Integers) -> Floats:
        """The model's number of kinds in each class k of the diagnosed sample, below 220."""
        return class_chances(self._sample.units)[k] @ self._ensemble.kinds

    def _outcome(self, t: Floats, z: float, at_least: int) -> Band:
        needed = -(-at_least // self._diagnosis.divisor)
        if needed == 1:
            return with_counting_noise(self._first_sightings(t, z), z)
        if self._sample.censored and needed > self._sample.k[-1]:
            raise MethodError(
                f"The last class is censored, so it is not known which kinds have {at_least:,} "
                f"sightings already. at_least may go up to {self._sample.k[-1]:,}."
            )
        promotions = Promotions(self._sample, needed, self._diagnosis.first_intact)
        dispersion = promotions.dispersion(self._ensemble.kinds, t)
        return with_counting_noise(self._ensemble.band(promotions, t, z), z, dispersion)

    def _first_sightings(self, t: Floats, z: float) -> Band:
        """The expected number, within the limits that the rarest classes set by themselves."""
        sample, fastest = self._sample, t * self._most_singletons(z)
        # No population yields new kinds faster than it has been yielding singletons.
        value, low, high = _capped(self._ensemble.band(first_sightings, t, z), fastest)
        if self._has_singleton_count and sample[1] == 0:
            return Band(value, np.zeros_like(t), high)
        if self._has_singleton_count and sample[2] == 0 and sample[1] >= min(sample.kinds, 20):
            # Nothing has begun to repeat. The kinds may be endless, or as few as chance allows.
            rate = 2 * poisson_limits(0, ndtr(-z))[1] / sample[1]
            fewest = sample[1] / rate * -np.expm1(-t * rate)
            return Band(value, np.minimum(low, fewest), np.maximum(high, fastest))
        return Band(value, low, high)

    def _unseen_share(self, kinds: Floats, t: Floats) -> Floats:
        return still_unseen(kinds * self._shares, t)

    def _chance_now(self) -> float:
        """The estimate that needs no model: Good and Turing's, or Chao and Jost's for presence."""
        sample = self._sample
        step = chao_step(sample) if sample.units and sample.units > 1 else 1
        return sample[1] / sample.draws * step

    @property
    def _has_singleton_count(self) -> bool:
        return not (self._diagnosis.filtered or (self._sample.censored and self._sample.k[-1] == 1))

    def _most_singletons(self, z: float) -> float:
        """An upper Poisson limit on the expected number of singletons."""
        if self._diagnosis.filtered:
            return 1e100
        return float(poisson_limits(self._sample[1], ndtr(-z))[1])


def _capped(band: Band, ceiling: Floats | float) -> Band:
    return Band(band.value, band.low, np.clip(ceiling, band.value, band.high))
