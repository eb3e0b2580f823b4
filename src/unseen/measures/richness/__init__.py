"""How many kinds are there in all? Without assuming a tail, only "at least this many"."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from unseen.diagnosis import Diagnosis
from unseen.forecasting.chao import chao_unseen
from unseen.measures.richness.alpha import fisher_alpha
from unseen.measures.richness.error import Total, lognormal_total, nothing_unseen, unseen_and_error
from unseen.measures.richness.formulas import CHAO, FORMULAS, Formula, Rare, chao_from_intact
from unseen.values.arguments import as_counts, choose
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate, normal_quantile
from unseen.values.limits import poisson_limits
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

ALPHA = "fisher-alpha"
METHODS: dict[str, Formula | None] = {
    "chao": CHAO,
    **{name: each for each in FORMULAS for name in (each.for_counts, each.for_presence)},
    ALPHA: None,
}
DEFAULTS = ("default", "chao1-bound", "chao2-bound")
LARGEST_CUTOFF = 1000
# From higher classes than this, the line down to zero is too uncertain to be a bound.
LAST_USABLE_FILTER = 3
WITHHELD = Total(np.nan, np.nan, np.nan, np.nan)

LOWER_BOUND = Note(
    "lower-bound",
    "This is a lower bound. Any number of very rare kinds may have escaped the sample, "
    "so there is no upper limit.",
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
NOT_A_TOTAL = Note("not-a-total", "Fisher's alpha is an index of diversity, not a number of kinds.")
NO_REPEATS = Note(
    "no-repeats", "No kind was seen twice, so the counts say little about how many there are."
)


@dataclass(frozen=True, eq=False)
class Richness(Estimate):
    """An Estimate that also gives the standard error of its value."""

    standard_error: float = np.nan

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Richness) and repr(self) == repr(other)


def richness(
    sample: Spectrum, *, method: str | None = None, cutoff: int = 10, confidence: float = 0.95
) -> Richness:
    """Estimate a lower bound on the number of kinds in the population, seen or not.

    The default is Chao1, or Chao2 for presence data (Chao 1984, 1987), with a lower limit and
    no upper one. A name from `METHODS` gives that estimator with its published two-sided
    interval. `cutoff` is the largest count that ACE and ICE treat as rare. Misspelt labels and
    sequencing errors pass for rare kinds, and inflate every method.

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
    else:
        total, note = _by_name(diagnosis, formula, int(rare), z)
    notes = (*diagnosis.notes, note) + (NO_REPEATS,) * (sample.kinds == sample[1])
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
    unseen, error = unseen_and_error(
        lambda trials: formula.unseen(Rare(trials, sample.size, bool(sample.units))), f, seen
    )
    return lognormal_total(seen, unseen, error, z) if unseen > 0 else nothing_unseen(sample, z)
