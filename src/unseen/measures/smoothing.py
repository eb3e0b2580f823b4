"""A probability for each kind, leaving room for the kinds not yet seen."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from scipy.special import gammainccinv, gammaincinv

from unseen.measures.coverage import good_turing, score_margin
from unseen.measures.joint import only_sample
from unseen.measures.rarefaction import class_counts
from unseen.values.arguments import Floats, as_counts, check_confidence, choose
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

Kind = TypeVar("Kind", bound=Hashable)
# Adjusted counts up to a common factor, and the caveats.
Weights = tuple[Floats, tuple[Note, ...]]

DEFAULT_METHOD = "simple-good-turing"
NO_ROOM = "f1 / n would leave nothing for the {} kinds, so the unseen mass is (f1 + 1) / (n + 2)."
SHALLOW_LINE = (
    "The spectrum does not fall like a power law (slope {:.2f}, not below -1), "
    "so the adjusted counts may be no better than the raw ones."
)
NOTHING_LEFT = Note(
    "nothing-left", "Good's rule leaves nothing for the commonest kinds. The default method does."
)


class Adjusted(NamedTuple):
    """What a sample says of its classes, and of the kinds in none."""

    counts: Estimate
    """k* for each of `sample.k`: n times the mean probability of the kinds seen k times."""
    unseen: Estimate
    """The probability of all unseen kinds together."""


@dataclass(frozen=True)
class Smoothed(Generic[Kind]):
    """Probabilities by label. With `unseen.value` they sum to 1."""

    probabilities: dict[Kind, float]
    unseen: Estimate


def smooth(
    counts: Mapping[Kind, int], *, method: str = DEFAULT_METHOD, confidence: float = 0.95
) -> Smoothed[Kind]:
    """Give each labelled kind its probability in the next draw. See `adjusted_counts`.

    A label with a count of 0 is left out: it belongs to the unseen mass.

    Parameters
    ----------
    counts
        Each kind's count, by its label.
    method
        "simple-good-turing" or "good".
    confidence
        The level of the limits.

    References
    ----------
    Good (1953); Gale and Sampson (1995).

    Examples
    --------
    >>> smoothed = smooth({"oak": 14, "ash": 4, "elm": 1, "yew": 1})
    >>> round(smoothed.probabilities["oak"], 2), smoothed.unseen.value
    (0.62, 0.1)
    """
    counts = only_sample(counts, "counts")
    if isinstance(counts, Spectrum) or not isinstance(counts, Mapping):
        raise InputError("smooth takes {label: count}. For a Spectrum use adjusted_counts.")
    listed = as_counts(list(counts.values()), "Counts")
    sample = Spectrum.from_counts(listed, units=getattr(counts, "units", None))
    adjusted, unseen = adjusted_counts(sample, method=method, confidence=confidence)
    chances = (adjusted.value / sample.draws)[np.searchsorted(sample.k, listed)]
    # Only keys() is sure to follow values(): nltk's FreqDist iterates commonest first.
    probabilities = dict(zip(counts.keys(), chances.tolist(), strict=True))
    if len(counts) > sample.kinds:
        probabilities = {kind: p for kind, p in probabilities.items() if counts[kind]}
    return Smoothed(probabilities, unseen)


def adjusted_counts(
    sample: Spectrum, *, method: str = DEFAULT_METHOD, confidence: float = 0.95
) -> Adjusted:
    """Estimate how often a kind seen k times will appear, on average, in as many draws again.

    Draws must be independent. The interval is for the mean of a class, not for one kind in it.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    method
        "simple-good-turing" or "good".
    confidence
        The level of the limits.

    References
    ----------
    Good (1953); Gale and Sampson (1995).

    Examples
    --------
    >>> adjusted_counts(Spectrum({1: 40, 2: 10, 3: 4, 9: 1}), method="good").counts.value[:2]
    array([0.5, 1.2])
    """
    check_sample(sample)
    check_confidence(confidence)
    adjust = choose(METHODS, method)
    if sample.units:
        raise MethodError("Smoothing is for counts of draws, not for presence in units.")
    diagnosis = sample.diagnosis
    intact, notes = diagnosis.sample, diagnosis.notes
    if reason := diagnosis.withholds("Smoothing", total=True):
        withheld = (np.nan, np.nan, method, notes + reason, confidence)
        return Adjusted(Estimate(sample.k * np.nan, *withheld), Estimate(np.nan, *withheld))

    unseen, low, high = map(float, good_turing(intact, confidence))
    if unseen in (0, 1):
        notes += (Note("no-room", NO_ROOM.format("seen" if unseen else "unseen")),)
        unseen = (intact[1] + 1) / (intact.draws + 2)
    weights, caveats = adjust(intact)
    counts = weights * intact.draws * (1 - unseen) / (weights @ intact.f)
    least, most = _class_limits(intact, confidence)
    band = np.array([counts, np.minimum(least, counts), np.maximum(most, counts)])
    counts, least, most = band * diagnosis.divisor
    about = (method, notes + caveats, confidence)
    return Adjusted(
        Estimate(counts, least, most, *about),
        Estimate(unseen, min(low, unseen), max(high, unseen), *about),
    )


def _simple_good_turing(sample: Spectrum) -> Weights:
    """Gale and Sampson (1995): Good's counts while they differ from a fitted power law's."""
    exact = len(sample) - sample.censored
    k, f = sample.k[:exact].astype(float), sample.f[:exact].astype(float)
    weights = class_counts(sample)
    if exact == 1:
        return weights, ()
    before = np.append(0, k[:-1])
    after = np.append(k[1:], 2 * k[-1] - before[-1])
    x = np.log(k) - np.log(k).mean()
    slope = x @ np.log(2 * f / (after - before)) / (x @ x)
    smoothed = k * np.exp(np.clip((slope + 1) * np.log1p(1 / k), -100, 100))
    f_next = np.nan_to_num(_kinds_above(sample, 1)[:exact])
    good = (k + 1) * f_next / f
    error = (k + 1) / f * np.sqrt(f_next * (1 + f_next / f))
    differs = (f_next > 0) & (np.abs(good - smoothed) > 1.96 * error)
    weights[:exact] = np.where(np.logical_and.accumulate(differs), good, smoothed)
    note = Note("shallow-spectrum", SHALLOW_LINE.format(slope), slope=float(slope))
    return weights, (note,) * bool(slope >= -1)


def _good(sample: Spectrum) -> Weights:
    """Good (1953): k* = (k + 1) f(k+1) / f(k).

    Classes with an empty one above them share what is left, in proportion to their counts.
    """
    k = class_counts(sample)
    good = np.nan_to_num((k + 1) * _kinds_above(sample, 1) / sample.f)
    left = round(sample.draws - sample[1] - float(good @ sample.f))
    if not good.any():
        return k, ()
    weights = np.where(good > 0, good, k * left / (k @ (sample.f * (good == 0))))
    return weights, (NOTHING_LEFT,) * (left == 0)


METHODS: dict[str, Callable[[Spectrum], Weights]] = {
    DEFAULT_METHOD: _simple_good_turing,
    "good": _good,
}


def _class_limits(sample: Spectrum, confidence: float) -> tuple[Floats, Floats]:
    """Take the tighter of two pairs of limits, each with half the risk.

    Crowded classes: Esty's argument, with class k + 1 in the place of the singletons.
    Sparse classes: Poisson limits wide enough for the luckiest of any number of kinds.
    """
    k, risk = class_counts(sample), (1 - confidence) / 2
    f_next = _kinds_above(sample, 1)
    variance = f_next + (k + 2) / (k + 1) * _kinds_above(sample, 2)
    margin = score_margin(variance, 1 - risk)
    least, most = ((k + 1) * (f_next + side * margin) / sample.f for side in (-1, 1))
    tail = risk / 2 * k / sample.draws
    least = np.fmax(least, np.where(k > 1, gammaincinv(k - 1, tail), 0))
    most = np.fmin(most, gammainccinv(k, tail))
    return least, np.minimum(most, sample.draws / sample.f)


def _kinds_above(sample: Spectrum, step: int) -> Floats:
    """Return f(k + step) for each class: NaN where censoring hides it."""
    k = sample.k + step
    place = np.minimum(np.searchsorted(sample.k, k), len(k) - 1)
    f = np.where(sample.k[place] == k, sample.f[place], 0.0)
    return np.where(sample.censored & (k >= sample.k[-1]), np.nan, f)
