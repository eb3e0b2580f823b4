"""The default model's answers where further effort means further units, such as plots.

Individuals clump in units, so the forecast is that of presence, unless the counts show that they
do not clump. Kinds also arrive together, as when a rich plot brings many. So the model counts such
a bundle as one kind, and the limits widen by how unevenly the units hold the kinds that no other
unit has.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr

from unseen.forecasting.constants import fitted
from unseen.forecasting.independent import NO_REPEATS, NO_SINGLETONS, IndependentDraws
from unseen.forecasting.mixtures import Mixtures
from unseen.forecasting.network import Pooled, outcome_limits
from unseen.forecasting.ordered import InTurn, OrderedDraws
from unseen.gaps import in_units
from unseen.values.arguments import Floats
from unseen.values.estimate import Band, normal_quantile
from unseen.values.notes import Note
from unseen.values.replicates import Replicates, Spread
from unseen.values.spectrum import Spectrum

DOUBTS = ("bundles", "excess", "few units", "order")
SIDES = ("below", "above")
# Clumping is judged on kinds with at most this many draws, which are most like the unseen ones.
RARE = 10
# The odds that draws clump in units, before looking. They nearly always do.
PRIOR_ODDS = 4
# A weight below this is not worth a second fit.
NEGLIGIBLE = 0.01
FEW_UNITS = 5
# Where counts are forecast by their presences, "once" and "twice" would be taken for draws.
IN_UNITS = {
    NO_REPEATS.code: NO_REPEATS.reworded(
        "No kind was seen in two units, so the counts set no limit on how many there are."
    ),
    NO_SINGLETONS.code: NO_SINGLETONS.reworded(
        "No kind was seen in just one unit. Unless rare kinds were filtered out, "
        "few are left to find, though very rare ones cannot be ruled out."
    ),
}


class Unevenness(NamedTuple):
    """How much units differ, beyond what independent kinds would give. Fields may be columns."""

    bundles: Floats
    """The variance over the mean of a unit's unique kinds, less 1."""
    paired: Floats
    """The size of a bundle as pairs of units show it, less 1."""
    excess: Floats
    """`bundles`, raised as Student's margin is where the units are few or a few dominate."""
    unique: Floats
    units: Floats
    ordered: Floats
    """Units in order may drift unnoticed where they, or their unique kinds, are few. Else 0."""

    @staticmethod
    def of(replicates: Replicates, confidence: float) -> "Unevenness":
        unique = replicates.unique
        bundles = Spread.of(unique, replicates.units).variance / max(unique.sum(), 1) - 1
        signs = [
            max(float(bundles), 0),
            replicates.bundle - 1,
            _excess(unique, unique.sum(), replicates.units, confidence),
            unique.sum(),
            replicates.units,
            replicates.ordered * (1 / replicates.units + 1 / np.sqrt(unique.sum() + 1)),
        ]
        return Unevenness(*np.reshape(signs, (-1, 1)))


def widen(constants: Floats, uneven: Unevenness, mean: Band, z: float) -> tuple[Band, Band]:
    """Return limits for the mean and for the outcome, from those for independent bundles."""
    bundles, paired, excess, unique, units, ordered = uneven
    value, own = mean.value, np.log((np.array(mean[1:]) + 1e-200) / (mean.value + 1e-200))
    of_mean, of_outcome = [], []
    for side, (by_bundles, by_excess, by_few, by_order) in enumerate(constants):
        # Kinds that come together raise the variance of the estimate and of the outcome alike.
        together = by_bundles * bundles + by_excess * excess
        relative = together / (unique + 1) + by_few / units**2 + by_order * ordered
        margin = np.sqrt(own[side] ** 2 + z**2 * np.log1p(relative))
        limit = (value + 1e-200) * np.exp(margin) if side else value * np.exp(-margin)
        of_mean.append(limit)
        dispersion = 1 + paired + together
        of_outcome.append(outcome_limits(value, limit, limit, z, dispersion=dispersion)[side])
    return Band(value, *of_mean), Band(value, *of_outcome)


def of_bundles(fits: Mixtures, bundle: Floats, rows: slice = slice(None)) -> Mixtures:
    """Fit the same spectra in bundles of so many kinds. Each answer is then a number of bundles.

    Kinds that come together are one piece of evidence. Taken singly, the chance ups and downs of
    their classes would pass for the shape of the population.
    """
    pooled = Pooled(*(field[rows] for field in fits.pooled))
    room = None if fits.room is None else fits.room[rows, 0] / bundle
    return Mixtures(
        pooled._replace(f=pooled.f / bundle[:, None]), fits.draws[rows, 0] / bundle, room
    )


def presence_in_units(sample: Spectrum, draws: IndependentDraws) -> Spectrum:
    """Count the units that hold each kind, with the rare kinds that a filter took from the counts.

    Those clump as the rarest that are left do.
    """
    units, lost = sample.replicates, draws.lost
    assert units
    classes = np.bincount(units.homes, minlength=len(lost) + 1).astype(float)
    if draws.restored:
        totals = units.totals / sample.diagnosis.divisor
        near = totals <= 2 * max(len(lost) + 1, totals.min())
        apart = min((units.homes[near] - 1).sum() / max((totals[near] - 1).sum(), 1), 1)
        np.add.at(classes, np.arange(1, len(lost) + 1).clip(max=units.units), in_units(lost, apart))
    found = {homes: round(kinds) for homes, kinds in enumerate(classes.tolist()) if round(kinds)}
    return Spectrum(found, units=units.units)


class _InBundles(IndependentDraws):
    """The answers of a `single` model, where its kinds come `bundle` at a time."""

    def __init__(self, sample: Spectrum, single: IndependentDraws, bundle: float) -> None:
        rows = slice(single.row, single.row + 1)
        super().__init__(sample, of_bundles(single.fits, np.array([bundle]), rows))
        self._single, self._bundle = single, bundle
        self.restored *= bundle

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        if at_least > 1:
            return self._single.new_kinds(t, confidence, at_least)
        return Band(*self._bundle * np.array(super().new_kinds(t, confidence)))

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        return Band(*self._bundle * np.array(super().expected_kinds(t, confidence)))

    def chance_new(self, t: Floats, confidence: float) -> Band:
        """The margins stay those of single kinds, since the units' own are added to them."""
        own, single = super().chance_new(t, confidence), self._single.chance_new(t, confidence)
        if self._single.restored:
            return own
        return Band(*np.array(single) * (own.value + 1e-200) / (single.value + 1e-200))


def in_bundles(sample: Spectrum, model: IndependentDraws, units: Replicates) -> IndependentDraws:
    """Allow for bundles in the `model` of a sample, unless it seems to have been filtered."""
    if units.bundle == 1 or ((gap := sample.diagnosis.gap) and gap.likely):
        return model
    return _InBundles(sample, model, units.bundle)


@lru_cache(maxsize=8)
def chance_of_clumps(replicates: Replicates) -> float:
    """Weigh whether two draws of a rare kind share a unit more often than any two draws do."""
    (_, kind, times), totals = replicates.cells, replicates.totals
    if times.max() == 1:
        return 1.0  # These are presences, whatever they were read as.
    rare = (totals > 1) & (totals <= max(RARE, np.quantile(totals, 0.25)))
    shares = replicates.sizes / replicates.sizes.sum()
    k, by_chance, cells = totals[rare], shares @ shares, rare[kind] & (times > 1)
    if not k.size or by_chance > 1 - 1e-9:
        return PRIOR_ODDS / (PRIOR_ODDS + 1)
    together = (times[cells] * (times[cells] - 1) / (totals[kind[cells]] - 1)).sum() / k.sum()
    # One pair in a unit must not pass for proof, where pairs there are rare.
    variance = 2 * by_chance * (1 - by_chance) * (k / (k - 1)).sum() + 1
    error = np.sqrt(variance) / k.sum() / (1 - by_chance)
    score = (together - by_chance) / (1 - by_chance) / error
    # The Bayes factor of a correlation anywhere from 0 to 1/2, against none.
    evidence = score**2 / 2 + log_ndtr(score) + np.log(min(2 * error * np.sqrt(2 * np.pi), 2))
    chance = expit(evidence + np.log(PRIOR_ODDS))
    return float(np.clip((chance - NEGLIGIBLE) / (1 - 2 * NEGLIGIBLE), 0, 1))


def clump_size(replicates: Replicates) -> float:
    """The mean draws in a unit of the kinds that the fewest units hold."""
    (_, kind, times), homes = replicates.cells, replicates.homes
    return float(times[(homes == homes.min())[kind]].mean())


class FurtherUnits:
    """`draws` is the model of the sample without its units. `in_order` is that of its presences."""

    METHOD = "further-units"

    def __init__(
        self,
        sample: Spectrum,
        draws: IndependentDraws,
        presence: IndependentDraws,
        in_order: InTurn | OrderedDraws | None = None,
    ) -> None:
        assert sample.replicates
        self._sample, self._units, self._draws = sample, sample.replicates, draws
        self._presence, self._in_order = in_order or presence, in_order
        self.method = in_order.method if in_order else self.METHOD
        self._weight = 1 if in_order else chance_of_clumps(self._units)
        self._missing: dict[float, tuple[float, float]] = {}
        self._uneven: dict[float, Unevenness] = {}

    @property
    def notes(self) -> tuple[Note, ...]:
        units = self._units.units
        text = (
            "With {} units, little is known of how much units differ, so the limits "
            "are wide. If draws are independent of their units, ask for independent draws."
        )
        note = Note("few-units", text.format(f"only {units}"), units=units)
        few = (note.with_gist(text.format(f"under {FEW_UNITS}")),) * (units < FEW_UNITS)
        if self._in_order:
            return self._presence.notes + few
        if self._weight < 0.5 or self._draws.restored:
            return self._draws.notes + few
        if self._sample.units:
            return self._presence.notes + few
        by_units = tuple(IN_UNITS.get(note.code, note) for note in self._presence.notes)
        return tuple(dict.fromkeys(self._sample.diagnosis.notes + by_units)) + few

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        if at_least > 1 and not self._sample.units:
            return self._promotions(t, confidence, at_least)
        if self._in_order:
            return self._in_order.new_kinds(t, confidence, at_least)
        if at_least > 1:
            alone = self._presence.new_kinds(t, confidence, at_least)
            mean = self._stretched(alone)
        else:
            alone = self._blend("new_kinds", t, confidence)
            mean = self._blend("expected_kinds", t, confidence)
        _, low, high = self._widened(mean, confidence)[1]
        most = t * float(self._sample.draws) * 1e3
        return Band(alone.value, np.minimum(low, alone.low), np.clip(high, alone.high, most))

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        alone = self._blend("expected_kinds", t, confidence)
        return alone if self._in_order else self._widened(alone, confidence)[0]

    def chance_new(self, t: Floats, confidence: float) -> Band:
        """The share of a further unit's draws that are of kinds which no earlier unit held."""
        if confidence not in self._missing:
            self._missing[confidence] = _missing_draws(
                self._units, self._draws.restored, confidence
            )
        scale, error = self._missing[confidence]
        value, low, high = self._blend("chance_new", t, confidence, scale=scale)
        margins = np.abs(np.log((np.array([low, high]) + 1e-200) / (value + 1e-200)))
        below, above = np.hypot(margins, error)
        band = [value, value * np.exp(-below), np.maximum((value + 1e-200) * np.exp(above), high)]
        return Band(*np.minimum(band, 1))

    def _blend(self, question: str, t: Floats, confidence: float, scale: float = 1) -> Band:
        shares = ((self._weight, self._presence, scale), (1 - self._weight, self._draws, 1))
        parts = [
            share * by * np.array(getattr(model, question)(t, confidence))
            for share, model, by in shares
            if share
        ]
        value, low, high = np.sum(parts, axis=0)
        if self._sample.diagnosis.gap and not (self._sample.units or self._in_order):
            # Only the model of the counts knows how doubtful the kinds are that were put back.
            _, least, most = getattr(self._draws, question)(t, confidence)
            low, high = np.minimum(low, least), np.maximum(high, most)
        return Band(value, low, high)

    def _stretched(self, band: Band) -> Band:
        """Take limits for independent kinds to those for bundles, without a second fit."""
        ratios = (np.array(band) + 1e-200) / (band.value + 1e-200)
        return Band(*np.minimum(ratios ** np.sqrt(self._units.bundle), 1e3 * ratios) * band.value)

    def _widened(self, mean: Band, confidence: float) -> tuple[Band, Band]:
        if confidence not in self._uneven:
            self._uneven[confidence] = Unevenness.of(self._units, confidence)
        z = normal_quantile(confidence)
        return widen(fitted("units"), self._uneven[confidence], mean, z)

    def _promotions(self, t: Floats, confidence: float, at_least: int) -> Band:
        """Count a clump as one sighting, and start at the pace that leaving out a unit shows."""
        (_, kind, times), totals = self._units.cells, self._units.totals
        alone = self._draws.new_kinds(t, confidence, at_least)
        # Leaving out a unit takes these kinds below the mark; leaving out a draw, these.
        by_units = np.count_nonzero((totals[kind] >= at_least) & (totals[kind] - times < at_least))
        by_draws = at_least * np.count_nonzero(totals == at_least)
        near = (by_units + at_least) / (by_draws + at_least)
        ahead = [model.expected_kinds(t, confidence).value for model in (self, self._draws)]
        far = (ahead[0] + 1) / (ahead[1] + 1)
        # At first the kinds close to the mark decide, and later those that are not yet seen.
        factors = np.array([np.full(len(t), near), far, np.ones(len(t))]) ** self._weight
        value = alone.value * factors[0] ** (1 / (1 + t)) * factors[1] ** (t / (1 + t))
        band = Band(value, alone.low * factors.min(axis=0), alone.high * factors.max(axis=0))
        return self._widened(self._stretched(band), confidence)[1]


def _missing_draws(units: Replicates, restored: float, confidence: float) -> tuple[float, float]:
    """Return the factor from a share of presences to one of draws, and the units' log margin.

    The singletons that are `restored` have one draw in one unit each.
    """
    (_, kind, times), clump = units.cells, clump_size(units)
    own, draws = units.by_unit(times * (units.homes == 1)[kind]) / clump, units.sizes.sum()
    unique, pairs = own.sum(), np.count_nonzero(units.homes == 2)
    changes = own - unique * units.sizes / draws
    excess = _excess(changes, unique * (1 - unique / len(kind)), units.units, confidence)
    # Units that happen to be rich raise the estimate, and lower what is really left.
    error = normal_quantile(confidence) * np.sqrt(excess * (unique + 2 * pairs)) / (unique + 1)
    listed = np.count_nonzero(units.homes == 1)
    clump = 1 + (clump - 1) * (1 - restored / max(listed + restored, 1))
    return clump * (len(kind) + restored) / (draws + restored), float(error)


def _excess(changes: Floats, expected: float, units: int, confidence: float) -> float:
    """How far Student's margin between units exceeds the normal one for the `expected` variance.

    It is 0 where they agree, and 3 where the margin is twice as wide.
    """
    margin = Spread.of(changes, units).margin(confidence) / normal_quantile(confidence)
    return max(float(margin) ** 2 / max(expected, 1) - 1, 0)
