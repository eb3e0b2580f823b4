"""How many kinds are there in all? Without assuming a tail, only "at least this many".

Each published formula reads the rarest classes. Its `f[k]` is a row of alternative values for
class k, so that one call also gives the slopes that the standard error needs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import comb, factorial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from unseen.diagnosis import Diagnosis, true_singletons
from unseen.forecasting.chao import chao_chance, chao_unseen
from unseen.forecasting.default import checked_total, default_model, independent_model
from unseen.measures.hill.units import ByUnits
from unseen.values.arguments import Floats, as_counts, choose
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Estimate, normal_quantile
from unseen.values.limits import poisson_limits
from unseen.values.notes import Note
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum, check_sample

# A kind seen more often than this is missed by a resample with a chance under 10^-17.
RESAMPLED = 40
# Of a class, for numerical slopes.
STEP = 1e-5
ALPHA = "fisher-alpha"
# The default's name where the forecast at twice the sample passes Chao's bound.
BY_FORECAST = "forecast-bound"
DEFAULTS = ("default", "chao1-bound", "chao2-bound", BY_FORECAST)
LARGEST_CUTOFF = 1000
# From higher classes than this, the line down to zero is too uncertain to be a bound.
LAST_USABLE_FILTER = 3

LOWER_BOUND = Note(
    "lower-bound",
    "This is a lower bound. Any number of very rare kinds may have escaped the sample, "
    "so there is no upper limit.",
)
BELOW_KNOWN_TOTAL = LOWER_BOUND.reworded(
    "This is a lower bound. The upper limit is the known total."
)
SAMPLING_ONLY = Note(
    "sampling-error-only",
    "The interval covers sampling error only. In an uneven community the true total often "
    "lies above it.",
)
AS_THEY_STAND = Note(
    "lower-bound-filtered",
    "This method takes the rare classes as they stand, so it is only a lower bound.",
)
NOTHING_TO_CORRECT_BY = Note(
    "needs-exact-classes",
    "chiu-chao needs kinds that were seen two to four times, so it is withheld.",
)
NOT_A_TOTAL = Note("not-a-total", "Fisher's alpha is an index of diversity, not a number of kinds.")
NO_REPEATS = Note(
    "no-repeats", "No kind was seen twice, so the counts say little about how many there are."
)


class Rare(NamedTuple):
    """The classes that a formula reads, from an unused f[0] up, and the effort behind them."""

    f: Floats
    n: int
    """Draws, or units for presence data."""
    presence: bool


class Formula(NamedTuple):
    for_counts: str
    for_presence: str
    unseen: Callable[[Rare], Floats]
    classes: int | None
    """The highest class that it reads. None leaves that to `cutoff`."""


def chao(rare: Rare) -> Floats:
    """Chao (1984, 1987): (n − 1)/n · f1² / 2f2."""
    return chao_unseen(rare.n, rare.f[1], rare.f[2])


def chao_plain(rare: Rare) -> Floats:
    """The same without the factor (n − 1)/n, which is its limit in a large sample."""
    return chao_unseen(1e300, rare.f[1], rare.f[2])


def chao_corrected(rare: Rare) -> Floats:
    return (rare.n - 1) / rare.n * chao_corrected_plain(rare)


def chao_corrected_plain(rare: Rare) -> Floats:
    """Chao (2005): f1 (f1 − 1) / 2(f2 + 1), nearly unbiased where all kinds are equally common."""
    unseen: Floats = rare.f[1] * (rare.f[1] - 1) / (2 * (rare.f[2] + 1))
    return unseen


def improved_chao(rare: Rare) -> Floats:
    """Chiu, Wang, Walther and Chao (2014): f3 and f4 recover part of Chao's shortfall."""
    f, n = rare.f, rare.n
    if rare.presence and n <= 3:
        return chao(rare)
    outer, inner = ((n - 3) / n, (n - 3) / (n - 1)) if rare.presence else (1, 1)
    ratio = f[3] / np.maximum(f[4], 1)
    gain: Floats = outer * ratio / 4 * np.maximum(f[1] - inner * f[2] * ratio / 2, 0)
    return chao(rare) + gain


def by_coverage(rare: Rare, rounds: int) -> Floats:
    """ACE (Chao and Lee 1992) and ICE (Lee and Chao 1994), from the rare kinds' coverage.

    Their squared coefficient of variation is left out, estimated once, or estimated again.
    """
    f, k = rare.f, np.arange(len(rare.f))
    kinds, sightings = f.sum(axis=0), k @ f
    if not f[1, 0] or not f[2:, 0].any():
        return chao(rare)  # The coverage is 1, or else 0 and the formula divides by it.
    decay = 1 - chao_chance(rare.n, f[1], f[2]) if rare.presence else 1
    covered = 1 - f[1] / sightings * decay
    repeats = k * (k - 1) @ f / (sightings * (sightings - 1))
    if rare.presence:
        repeats *= rare.n / (rare.n - 1)
    variation = np.maximum(kinds / covered * repeats - 1, 0) * (rounds > 0)
    if rounds > 1:
        variation *= 1 + f[1] / covered * repeats
    unseen: Floats = (kinds * (1 - covered) + f[1] * variation) / covered
    return unseen


def jackknife(rare: Rare, order: int) -> Floats:
    """Burnham and Overton (1978): cancel the bias in 1/n, 1/n², ... up to `order`.

    Leaving out j draws loses a kind seen k times with chance C(j, k)/C(n, k).
    The alternating sum is taken in fractions, since its terms grow as n^order.
    """
    n, order = rare.n, min(order, rare.n - 1)

    def weight(k: int) -> Fraction:
        terms = (
            (-1) ** (j + 1) * comb(order, j) * (n - j) ** order * comb(j, k)
            for j in range(k, order + 1)
        )
        return Fraction(sum(terms), factorial(order) * comb(n, k))

    weights = np.array([float(weight(k)) for k in range(1, order + 1)])
    unseen: Floats = weights @ rare.f[1 : order + 1]
    return unseen


def bootstrap(rare: Rare) -> Floats:
    """Smith and van Belle (1984): add the kinds that a resample would miss."""
    k = np.arange(min(len(rare.f), rare.n))
    unseen: Floats = np.exp(float(rare.n) * np.log1p(-k / float(rare.n))) @ rare.f[k]
    return unseen


def chiu_chao(rare: Rare) -> Floats:
    """Chiu and Chao (2016): the true singletons, as f2 to f4 imply them, and Chao1 from those."""
    singletons = true_singletons(*rare.f[2:5])
    return singletons + chao_unseen(rare.n, singletons, rare.f[2])


def chao_from_intact(rare: Rare) -> Floats:
    """Bound what is missing where only the last two classes can be trusted.

    In any population f_k / C(n, k) is log-convex, so each lower class is at least what the
    line through those two gives. From f1 and f2 this is Chao's bound.
    """
    first = len(rare.f) - 2
    ways = np.array([float(comb(rare.n, k)) for k in range(first + 2)])
    lower, upper = rare.f[first:] / ways[first:, None]
    least = sum(ways[k] * lower * (lower / upper) ** (first - k) for k in range(first))
    missing: Floats = least - rare.f[:first].sum(axis=0)
    return missing


CHAO = Formula("chao1", "chao2", chao, 2)
CHIU_CHAO = Formula("chiu-chao", "chiu-chao", chiu_chao, 4)
FORMULAS = (
    CHAO,
    Formula("chao1-bc", "chao2-bc", chao_corrected, 2),
    Formula("chao1-plain", "chao2-plain", chao_plain, 2),
    Formula("chao1-bc-plain", "chao2-bc-plain", chao_corrected_plain, 2),
    Formula("ichao1", "ichao2", improved_chao, 4),
    Formula("homogeneous", "homogeneous", partial(by_coverage, rounds=0), None),
    Formula("ace", "ice", partial(by_coverage, rounds=1), None),
    Formula("ace-1", "ice-1", partial(by_coverage, rounds=2), None),
    *(
        Formula(f"jackknife-{order}", f"jackknife-{order}", partial(jackknife, order=order), order)
        for order in range(1, 6)
    ),
    Formula("bootstrap", "bootstrap", bootstrap, RESAMPLED),
    CHIU_CHAO,
)
METHODS: dict[str, Formula | None] = {
    "chao": CHAO,
    **{name: each for each in FORMULAS for name in (each.for_counts, each.for_presence)},
    ALPHA: None,
}


class Total(NamedTuple):
    value: float
    standard_error: float
    low: float
    high: float


WITHHELD = Total(np.nan, np.nan, np.nan, np.nan)


def unseen_and_error(
    unseen: Callable[[Floats], Floats], f: Floats, seen: float
) -> tuple[float, float]:
    """Return `unseen(f)` and the total's standard error, from numerical slopes.

    `unseen` gets one column for each trial value of f; the first is f itself.
    """
    value, slopes = _slopes(unseen, f)
    if value <= 0:
        return 0.0, 0.0
    return value, delta_error(slopes[f != 0], f[f != 0], seen, value)


def _slopes(unseen: Callable[[Floats], Floats], f: Floats) -> tuple[float, Floats]:
    """Return `unseen(f)`, and its slope in each class that holds any kinds."""
    occupied = np.flatnonzero(f)
    steps = STEP * f[occupied]
    nudges = np.zeros((len(f), len(occupied)))
    nudges[occupied, np.arange(len(occupied))] = steps
    # Steps go upward only: the formulas have corners at counts of 0 and 1.
    values = unseen(f[:, None] + np.hstack([0 * f[:, None], nudges, 2 * nudges]))
    value, (once, twice) = float(values[0]), np.split(values[1:], 2)
    slopes = np.zeros(len(f))
    slopes[occupied] = (4 * (once - value) - (twice - value)) / (2 * steps)
    return value, slopes


def _between_units(
    units: ByUnits, sample: Spectrum, slopes: Floats, error: float, z: float
) -> float:
    """Raise a standard error by the factor that the units put on the jackknife's."""
    counts = np.union1d(np.arange(len(slopes) + 1.0), sample.k)
    weights = np.sign(counts) + np.pad(slopes, (0, len(counts) - len(slopes)))
    steps = weights[np.searchsorted(counts, sample.k)] - np.interp(sample.k - 1, counts, weights)
    room = 1 - sample.k / (sample.units + 1) if sample.units else 1
    expected = np.array([steps**2 @ (sample.f * sample.k.astype(float) * room)])
    excess = units.excess(counts, weights[None], np.zeros(1), expected, 1 - 2 * ndtr(-z))
    return float(error * np.sqrt(1 + excess[0] / max(expected[0], 1)))


def delta_error(slopes: Floats, f: Floats, seen: float, unseen: float) -> float:
    """Return the standard error of seen + unseen, given the slopes of `unseen` in the classes f.

    Every kind of the total falls into one class, so the classes are multinomial (Chao 1987).
    The total moves by 1 + slope with a kind in a class of f, by 1 with any other kind seen,
    and by 0 with an unseen kind. Its variance is the spread of those about their mean.
    """
    mean = (slopes @ f - unseen) / (seen + unseen)
    spread = (slopes - mean) ** 2 @ f + (seen - f.sum()) * mean**2 + unseen * (1 + mean) ** 2
    return float(np.sqrt(spread))


def lognormal_total(seen: float, unseen: float, error: float, z: float) -> Total:
    """Take the unseen part as lognormal, which keeps the limits above `seen` (Chao 1987)."""
    factor = np.exp(z * np.sqrt(np.log1p((error / unseen) ** 2)))
    return Total(seen + unseen, error, seen + unseen / factor, seen + unseen * factor)


def nothing_unseen(sample: Spectrum, z: float) -> Total:
    """Where a formula adds nothing, use the chance e^−k that each kind would have been missed.

    This is the interval of iNEXT and SpadeR, but it always leaves room for one more kind.
    """
    seen, missed = float(sample.kinds), np.exp(-np.minimum(sample.k, 500.0))
    variance = missed * (1 - missed) @ sample.f - (sample.k * missed @ sample.f) ** 2 / sample.size
    error = float(np.sqrt(max(variance, 0)))
    high = (seen + z * error) / (1 - missed @ sample.f / seen)
    return Total(seen, error, seen, max(float(high), seen + 1))


@dataclass(frozen=True, eq=False)
class Richness(Estimate):
    """An Estimate that also gives the standard error of its value."""

    standard_error: float = np.nan

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Richness) and repr(self) == repr(other)


def richness(
    sample: Spectrum,
    *,
    method: str | None = None,
    cutoff: int = 10,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Richness:
    """Estimate a lower bound on the number of kinds in the population, seen or not.

    The default is Chao1, or Chao2 for presence data (Chao 1984, 1987), or the default forecast's
    total at twice the sample if that is more. It has a lower limit, and no upper one but a known
    `max_kinds`. A name from `METHODS` gives that estimator with its published two-sided
    interval. `cutoff` is the largest count that ACE and ICE treat as rare. Misspelt labels and
    sequencing errors pass for rare kinds, and inflate every method but "chiu-chao".

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    method
        A published estimator, such as "chao1", "ace" or "jackknife-1".
    cutoff
        The largest count that ACE and ICE treat as rare.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Burnham and Overton (1978); Chao (1984, 1987); Chao and Lee (1992); Chiu et al. (2014).

    Examples
    --------
    >>> sample = Spectrum({1: 37, 2: 13, 3: 3, 4: 2, 5: 1, 6: 1, 13: 1, 16: 1})
    >>> total = richness(sample)
    >>> round(total.value), round(total.low), total.high
    (111, 81, inf)
    >>> round(richness(sample, method="ace").standard_error, 1)
    25.5
    """
    check_sample(sample)
    method = None if method in DEFAULTS else method
    diagnosis, z = sample.diagnosis, normal_quantile(confidence)
    rare = as_counts(cutoff, "cutoff")
    if rare.ndim or not 2 <= rare <= LARGEST_CUTOFF:
        raise InputError(f"cutoff must be a count from 2 to {LARGEST_CUTOFF:,}; found {cutoff}.")
    formula = CHAO if method is None else choose(METHODS, method)
    name = ALPHA if formula is None else _name(formula, sample)
    if method is None:
        total, note = _lower_bound(diagnosis, z)
        name += "-bound"
        doubled = default_model(sample, max_kinds).new_kinds(np.ones(1), confidence).value[0]
        if sample.kinds + doubled > total.value:
            total, name = total._replace(value=sample.kinds + doubled), BY_FORECAST
        doubts = () if diagnosis.filtered else independent_model(sample, max_kinds).filter_notes
    else:
        (total, note), doubts = _by_name(diagnosis, formula, int(rare), z), ()
    if (most := checked_total(sample, max_kinds)) and formula:
        value, low, high = np.minimum([total.value, total.low, total.high], most)
        total = Total(value, total.standard_error, low, high)
        note = BELOW_KNOWN_TOTAL if note.code == LOWER_BOUND.code else note
    unrepeated = sample.kinds == sample[1] and not sample.censored
    notes = (*diagnosis.notes, *doubts, note) + (NO_REPEATS,) * unrepeated
    value, error, low, high = map(float, total)
    return Richness(value, low, high, name, notes, confidence, error)


def _name(formula: Formula, sample: Spectrum) -> str:
    return formula.for_presence if sample.units else formula.for_counts


def _lower_bound(diagnosis: Diagnosis, z: float) -> tuple[Total, Note]:
    sample, first = diagnosis.sample, diagnosis.first_intact
    if first > LAST_USABLE_FILTER or diagnosis.hides(first + 1):
        [note] = diagnosis.withholds("A bound", classes=first + 1)
        return WITHHELD._replace(low=sample.kinds, high=np.inf), note
    formula, note = CHAO, LOWER_BOUND
    if diagnosis.filtered:
        formula = CHAO._replace(unseen=chao_from_intact)
        times = " and ".join(str(k * diagnosis.divisor) for k in (first, first + 1))
        basis = f"It is estimated from the kinds seen {times} times, and includes those removed."
        note = note.reworded(f"{note} {basis}")
    total = total_by(formula, sample, first + 1, z)
    if not diagnosis.filtered and not sample[2]:
        # No doubletons give no measure of their own error, so take their upper Poisson limit.
        fewest = sample.kinds + chao_unseen(sample.size, sample[1], poisson_limits(0, ndtr(-z))[1])
        total = total._replace(low=min(total.low, float(fewest)))
    # Rounding down lets the limit hold when the sample has found every kind.
    return total._replace(low=np.floor(total.low), high=np.inf), note


def _by_name(
    diagnosis: Diagnosis, formula: Formula | None, cutoff: int, z: float
) -> tuple[Total, Note]:
    sample, classes = diagnosis.sample, 0 if formula is None else formula.classes or cutoff
    if (diagnosis.filtered and not sample[1]) or diagnosis.hides(classes):
        return WITHHELD, diagnosis.withholds("This method", classes=classes)[0]
    if formula is None:
        total, note = fisher_alpha(sample, z), NOT_A_TOTAL
    elif formula == CHIU_CHAO:
        if not sample[2] + sample[3] + sample[4]:
            return WITHHELD, NOTHING_TO_CORRECT_BY
        repeated = Spectrum({**sample, 1: 0}, units=sample.units, censored=sample.censored)
        return total_by(formula, repeated, classes, z), SAMPLING_ONLY
    else:
        total, note = total_by(formula, sample, classes, z), SAMPLING_ONLY
    if diagnosis.filtered:
        return total._replace(standard_error=np.nan, high=np.inf), AS_THEY_STAND
    return total, note


def total_by(formula: Formula, sample: Spectrum, classes: int, z: float) -> Total:
    """Apply a formula to the first `classes` of a sample that is taken to be sound."""
    read, seen = sample.k <= classes, float(sample.kinds)
    f = np.zeros(classes + 1)
    f[sample.k[read]] = sample.f[read]

    def by_formula(trials: Floats) -> Floats:
        return formula.unseen(Rare(trials, sample.size, bool(sample.units)))

    unseen, error = unseen_and_error(by_formula, f, seen)
    if unseen > 0 and (units := ByUnits.of(sample)):
        error = _between_units(units, sample, _slopes(by_formula, f)[1], error, z)
    return lognormal_total(seen, unseen, error, z) if unseen > 0 else nothing_unseen(sample, z)


def fisher_alpha(sample: Spectrum, z: float) -> Total:
    """Solve S = α ln(1 + n/α) (Fisher, Corbet and Williams 1943). All singletons give infinity.

    The limits are the α whose S, given n, lies z standard deviations from the one observed.

    >>> round(fisher_alpha(Spectrum.from_counts([50, 31, 20, 12]), 1.96).value, 4)
    0.8086
    """
    if sample.units:
        raise MethodError("Fisher's alpha needs counts of individuals, not presence in units.")
    if not sample.draws_known:
        raise MethodError("Fisher's alpha needs the total of draws, which this sample lacks.")
    n, sides = float(sample.draws), np.array([0.0, -1, 1])
    # Half a kind either way allows for S being whole.
    targets = sample.kinds + sides / 2

    def kinds_and_sd(alpha: Floats) -> tuple[Floats, Floats]:
        kinds = alpha * np.log1p(n / alpha)
        return kinds, np.sqrt(np.maximum(kinds - n / (1 + n / alpha), 0))

    def shifted_kinds(alpha: Floats) -> Floats:
        kinds, sd = kinds_and_sd(alpha)
        return np.asarray(kinds - sides * z * sd)

    alphas = crossing(shifted_kinds, targets, 1e-14, 1e41)
    value, low, high = np.where(targets < n, alphas, np.inf).tolist()
    sd = float(kinds_and_sd(alphas)[1][0])
    return Total(value, value / sd if sd else np.inf, low, high)
