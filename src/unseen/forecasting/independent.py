"""The default model's answers for one sample, where further draws are independent of the rest."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import betainc, gammainc, gammaln

from unseen.forecasting.mixtures import Mixtures, pool
from unseen.forecasting.network import EDGES, RATES, Pooled, outcome_limits
from unseen.values.arguments import Floats, Integers
from unseen.values.errors import MethodError
from unseen.values.estimate import Band, normal_quantile
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

# A count this large fixes a kind's rate by itself.
COMMON = int(EDGES[-1])
# The network's rates, and from there about a standard deviation apart.
ALL_RATES: Floats = np.append(RATES, np.arange(np.sqrt(RATES[-1]) + 0.5, 23, 0.5) ** 2)
# The fitted rates are smoother than the truth. That adds this share of an answer to its error,
# by `python -m training.margins`.
MISFIT = 0.018
EM_STEPS = 200
# The network's own doubt about the singletons is worth a note from this chance on.
WORTH_SAYING = 0.25

NO_REPEATS = Note(
    "no-repeats", "No kind was seen twice, so the counts set no limit on how many there are."
)
FEW_KINDS = Note(
    "few-kinds", "With so few kinds, the answer rests more on the model than on the counts."
)
NO_SINGLETONS = Note(
    "no-singletons",
    "No kind was seen just once. Unless rare kinds were filtered out, "
    "few are left to find, though very rare ones cannot be ruled out.",
)


class IndependentDraws:
    """One spectrum, of counts or of presence, and its `row` among the `fits`."""

    method = "poisson-mixture"

    def __init__(self, sample: Spectrum, fits: Mixtures | None = None, row: int = 0) -> None:
        self._diagnosis, self._sample = sample.diagnosis, sample.diagnosis.sample
        self.fits, self.row = fits or Mixtures.of([sample]), row
        self._rows = slice(row, row + 1)
        self.restored = float(self.fits.restored[row])
        """The singletons that a filter seems to have taken."""

    @property
    def starts_as_published(self) -> bool:
        """Whether the chance of a new kind now is Good and Turing's, or Chao and Jost's."""
        return bool(self.fits.as_published[self.row])

    @property
    def lost(self) -> Floats:
        """The kinds put back in each class, as a power law up to the first that is intact."""
        first = max(self._diagnosis.first_intact, 2)
        if not self.restored:
            return np.zeros(first - 1)
        fall = (self._sample[first] + 1) / self.restored
        return np.asarray(self.restored * fall ** (np.log(np.arange(1, first)) / np.log(first)))

    @property
    def notes(self) -> tuple[Note, ...]:
        return self._diagnosis.notes + (self.filter_notes or self._scarcity_notes())

    @property
    def filter_notes(self) -> tuple[Note, ...]:
        """Say what was made of missing rare kinds, if any seem to be missing."""
        if self._diagnosis.filtered:
            first = self._diagnosis.first_intact * self._diagnosis.divisor
            text = (
                f"This is estimated from the kinds seen {first} or more times, and is about "
                "kinds that even the unfiltered sample missed."
            )
            return (Note("from-intact-classes", text, first_intact=first),)
        chance = float(self.fits.chance_filtered[self.row])
        if chance < WORTH_SAYING:
            return ()
        text = (
            "Fewer kinds were seen once than the other counts suggest. Some may have been "
            "filtered out, and the answer allows for that. Use unfiltered counts if you have them."
        )
        return (Note("maybe-filtered", text, chance=chance, restored=self.restored),)

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        needed = -(-at_least // self._diagnosis.divisor)
        if needed == 1:
            return _only(self.fits.new_kinds(t, confidence, self._rows))
        if self._diagnosis.hides(needed - 1):
            raise MethodError(
                f"The last class is censored, so it is not known which kinds have {at_least:,} "
                f"sightings already. at_least may go up to {self._sample.k[-1]:,}."
            )
        return self._promotions(t, confidence, needed)

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        return _only(self.fits.expected_kinds(t, confidence, self._rows))

    def chance_new(self, t: Floats, confidence: float) -> Band:
        return _only(self.fits.chance_new(t, confidence, self._rows))

    def fitted_rates(self) -> tuple[Floats, Floats]:
        """Return some rates, and the kinds at each, whether they were seen or not."""
        return ALL_RATES, self._nudged[0][0]

    def fitted_spectrum(self, k: Integers) -> Floats:
        """The model's number of kinds in each class k of the diagnosed sample, below `COMMON`."""
        return np.asarray(class_chances(self._sample.units)[k] @ self.fitted_rates()[1])

    def _scarcity_notes(self) -> tuple[Note, ...]:
        sample, singletons = self._sample, self.fits.pooled.f[self.row, 0]
        if sample.kinds == singletons and not sample.censored:
            return (NO_REPEATS,)
        return (FEW_KINDS,) if sample.kinds < 10 else (NO_SINGLETONS,) * int(singletons == 0)

    @cached_property
    def _nudged(self) -> tuple[Floats, Floats]:
        """Fit all rates to the sample, and to it with each class a standard deviation larger.

        Returns all the kinds at each rate, and the unseen ones. The first row is the sample's own.
        """
        own = Pooled(*(field[self._rows] for field in self.fits.pooled))
        nudges = np.diag(np.sqrt(own.f[0]))[own.f[0] > 0]
        f = np.vstack([own.f, own.f + nudges])
        pooled = Pooled(f, *(np.repeat(field, len(f)) for field in own[1:]))
        draws, room = self.fits.draws[self._rows, 0], self.fits.room
        fits = Mixtures(
            pooled,
            np.repeat(draws, len(f)),
            None if room is None else np.repeat(room[self._rows, 0], len(f)),
            self.fits.parameters,
        )
        unseen = np.pad(fits.unseen(0.95)[:, 0], ((0, 0), (0, len(ALL_RATES) - len(RATES))))
        return _all_kinds(fits, unseen, self._sample.units), unseen

    def _promotions(self, t: Floats, confidence: float, needed: int) -> Band:
        """The kinds that newly reach `needed` sightings, each given its count so far."""
        sample, z, units = self._sample, normal_quantile(confidence), self._sample.units
        (kinds, missed), chances = self._nudged, class_chances(units)
        most, t = t * float(sample.draws), t * self.fits.pace[self.row, 0]

        # The kinds in each class, for each nudge. Filtered ones are taken from the model.
        k = np.arange(min(needed, len(chances)))
        seen = np.bincount(np.minimum(sample.k, len(k)), sample.f, len(k) + 1)[:-1]
        fitted = kinds @ chances[k].T
        # EM's smoothing adds unseen kinds, so those are the forecast's own.
        fitted[:, 0] = missed.sum(axis=1)
        unlisted = 1 + len(self.lost) * bool(self.restored)
        classes = np.where(k < unlisted, fitted, seen)

        totals, variance = np.zeros((len(kinds), len(t))), np.zeros(len(t))
        for each in np.flatnonzero(classes[0]):
            members = (kinds * chances[each] if each else missed) / (fitted[:, each, None] + 1e-300)
            chance = np.minimum(members @ _reaching(needed - each, t, units), 1)
            totals += classes[:, each, None] * chance
            # The number of unseen kinds is itself a matter of chance.
            variance += classes[0, each] * chance[0] * (1 - chance[0] * (each >= unlisted))
        for count, number in zip(sample.k.tolist(), sample.f.tolist(), strict=True):
            if len(chances) <= count < needed:
                chance = betainc(needed - count, count, t / (1 + t))
                totals += number * chance
                variance += number * chance * (1 - chance)

        value = totals[0]
        dispersion = variance / (value + 1e-200)
        errors = ((totals[1:] - value) ** 2).sum(axis=0)
        errors += (MISFIT * value) ** 2 * np.sqrt(dispersion)
        unseen = self.fits.unseen(confidence, self._rows)[0]
        found = unseen @ _reaching(needed, t, units)[: len(RATES)]
        # Both margins hold the sampling error of the rarest kinds, so take about the larger.
        below, above = ((found[1:] - found[0]) ** 4 + z**4 * errors**2) ** 0.25
        low, high = outcome_limits(
            value,
            np.maximum(value - below, 0),
            value + above,
            z,
            dispersion=np.maximum(dispersion, value < 1),
        )
        if self.fits.room is not None:
            most = np.minimum(most, self.fits.room[self.row] + sample.f[sample.k < needed].sum())
        return Band(*np.minimum((value, low, high), most))


class Refilled(IndependentDraws):
    """The model of a sample with the kinds put back that a filter seems to have taken.

    The value goes by their median, so a filter that is unlikely does not raise it.
    The limits also allow for fewer and for more such kinds, and for there being no filter.
    """

    starts_as_published = False
    filter_notes = ()

    def __init__(self, sample: Spectrum, max_kinds: int | None = None) -> None:
        assert sample.diagnosis.gap
        self._gap, self._sample = sample.diagnosis.gap, sample.diagnosis.sample
        self._lost, self._max_kinds = self._gap.quantile(0.5), max_kinds
        super().__init__(sample, self._fit(0.95))
        self.restored += self._lost[0]
        self._by_confidence = {0.95: self.fits}
        # t multiplies the draws that are listed.
        self._pace = 1 if sample.units else self._sample.draws / self.fits.draws[0, 0]

    @property
    def lost(self) -> Floats:
        return np.append(self.restored, self._lost[1:])

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        if at_least <= self._diagnosis.divisor:
            band = self._widened(Mixtures.new_kinds, t, confidence)
            return Band(*np.minimum(band, t * float(self._sample.draws)))
        # The kinds that are put back are as doubtful as the newcomers that they imply.
        value, low, high = super().new_kinds(t * self._pace, confidence, at_least)
        newcomers = np.array(self.expected_kinds(t, confidence)) + 1
        _, least, most = value * newcomers / newcomers[0]
        return Band(value, np.minimum(low, least), np.maximum(high, most))

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        return self._widened(Mixtures.expected_kinds, t, confidence)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        return self._widened(Mixtures.chance_new, t, confidence)

    def _fit(self, confidence: float) -> Mixtures:
        """Fit the sample with the median of the lost kinds put back, and with their two limits."""
        levels = 0.5, (1 - confidence) / 2, (1 + confidence) / 2
        lost = np.array([*map(self._gap.quantile, levels)])
        sample, rows, k = self._sample, np.ones(len(lost)), np.arange(1, lost.shape[1] + 1)
        classes = np.append(k, sample.k)
        pooled = pool(
            np.repeat(np.arange(len(lost)), len(classes)),
            np.tile(classes, len(lost)),
            np.hstack([lost, np.outer(rows, sample.f)]).ravel(),
            units=rows * (sample.units or np.inf),
            first=rows,
            last=rows * (sample.k[-1] if sample.censored else np.inf),
        )
        most = self._max_kinds
        room = None if most is None else rows * max(most - sample.kinds, 0)
        return Mixtures(pooled, sample.draws + lost @ k, room)

    def _widened(self, ask: Callable[..., Band], t: Floats, confidence: float) -> Band:
        """Go half way to the outer fits' limits, since two errors are seldom extreme at once."""
        if confidence not in self._by_confidence:
            self._by_confidence = {0.95: self.fits, confidence: self._fit(confidence)}
        value, low, high = ask(self._by_confidence[confidence], t * self._pace, confidence)
        least, most = np.sqrt(value[1:]) * np.sqrt([low[1], high[2]])
        return Band(value[0], np.minimum(low[0], least), np.maximum(high[0], most))


def _only(band: Band) -> Band:
    return Band(band.value[0], band.low[0], band.high[0])


def _all_kinds(fits: Mixtures, unseen: Floats, units: int | None) -> Floats:
    """Add the seen kinds to the unseen ones at each rate, by EM.

    The counts cannot move the lowest rates, so those stay as the network has them. Stopping early
    keeps the others smooth.
    """
    first, last = fits.pooled.first[0], fits.pooled.last[0]
    beyond = _reaching(EDGES[:, None], np.ones(1), units)[..., 0]
    chances = np.where(last > EDGES[:, None], np.maximum(-np.diff(beyond, axis=0, append=0), 0), 0)
    chances[last == EDGES] = beyond[last == EDGES]
    chances[chances < 1e-100] = 0
    f = fits.pooled.f + np.outer(fits.restored, EDGES == 1)
    emptied = (EDGES > 1) & (first > EDGES)

    spread = chances * np.gradient(ALL_RATES) * ALL_RATES**-0.5
    kinds = unseen + f @ (spread / (spread.sum(axis=1, keepdims=True) + 1e-300))
    # The rarest kinds are seldom seen, so plain EM would be slow to move them.
    haste = 1 / np.maximum(beyond[0], 0.2)
    for step in range(EM_STEPS):
        ratios = np.where(emptied, 1, f / (kinds @ chances.T + 1e-200))
        seen = kinds * (ratios @ chances) + 1e-100
        kinds = unseen + seen if step < 5 else kinds + haste * (seen - kinds * beyond[0])
    return np.asarray(kinds)


def _reaching(needed: np.typing.ArrayLike, t: Floats, units: int | None) -> Floats:
    """The chance of so many further sightings, by rate and t."""
    more = np.asarray(needed, dtype=float)[..., None]
    if units is None:
        return gammainc(more, np.outer(ALL_RATES, t))
    spare = t * units - more + 1
    chance = betainc(more, np.maximum(spare, 1e-9), -np.expm1(-ALL_RATES[:, None] / units))
    return np.asarray(chance * np.clip(spare, 0, 1))


@lru_cache(maxsize=16)
def class_chances(units: int | None) -> Floats:
    """The chance of k sightings, for k from 0 (rows) and each of `ALL_RATES` (columns).

    Counts are Poisson. Presence in T units is binomial, with chance 1 − e^(−λ/T) in each.
    """
    k, rates = np.arange(float(min(COMMON, (units or COMMON) + 1)))[:, None], ALL_RATES
    if units is None:
        log_chances = k * np.log(rates) - rates - gammaln(k + 1)
    else:
        ways = np.cumsum(np.log(np.where(k > 0, (units - k + 1) / np.maximum(k, 1), 1)), axis=0)
        log_chances = ways + k * np.log(-np.expm1(-rates / units)) - (1 - k / units) * rates
    # Denormal numbers would slow every product that they enter.
    return np.where(log_chances > -200, np.exp(np.maximum(log_chances, -200)), 0.0)
