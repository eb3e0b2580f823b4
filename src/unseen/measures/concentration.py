"""How concentrated a population is, judged by the repeats in a sample."""

import math

from unseen.measures.diversity import diversity
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

METHOD = "matching-pairs"
ONE_DRAW = Note("one-draw", "One draw makes no pair, so it says nothing of the chance of a match.")
NO_MATCH = Note(
    "no-repeats", "No two draws matched, so read the upper limit on the chance of a match."
)


def match_chance(sample: Spectrum, *, confidence: float = 0.95) -> Estimate:
    """Estimate the chance that two independent draws are of the same kind, Σ p².

    Simpson (1949): the share of the sample's pairs that match, which is unbiased. Its reciprocal,
    the effective number of kinds, is `diversity(sample, q=2)`. Draws that come in clumps raise it.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    confidence
        The level of the limits.

    References
    ----------
    Simpson (1949).

    Examples
    --------
    >>> round(match_chance(Spectrum.from_counts([3, 1, 1])).value, 3)
    0.3
    """
    return from_effective_kinds(sample, diversity(sample, q=2, confidence=confidence))


def from_effective_kinds(sample: Spectrum, effective: Estimate) -> Estimate:
    """The chance of a match, given the sample's Hill number of order 2."""
    diagnosis, confidence = sample.diagnosis, effective.confidence
    value, notes = 1 / effective.value, effective.notes
    if reason := diagnosis.withholds("The chance of a match", classes=0):
        notes = diagnosis.notes + reason
        return Estimate(math.nan, math.nan, math.nan, METHOD, notes, confidence)
    if diagnosis.sample.k[-1] == 1 and not sample.censored:
        value, note = (0, NO_MATCH) if sample.size > 1 else (math.nan, ONE_DRAW)
        notes = (*diagnosis.notes, note)
    return Estimate(value, 1 / effective.high, 1 / effective.low, METHOD, notes, confidence)
