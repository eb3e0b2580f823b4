"""Sample completeness: the part of Σ p^q that belongs to the kinds already seen."""

import math

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.chao import chao_chance
from unseen.measures.hill.chao_jost import asymptote
from unseen.measures.hill.classes import Classes
from unseen.measures.missing_mass import score_margin
from unseen.values.arguments import Floats, as_numbers
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

HIGHEST_ORDER = 2
UPPER_BOUND = Note(
    "upper-bound",
    "Below q = 1 this is an upper bound: any number of very rare kinds may be missing.",
)


def completeness(sample: Spectrum, q: ArrayLike = 1, *, confidence: float = 0.95) -> Estimate:
    """Estimate how complete the sample is, counting each kind by its share to the power `q`.

    Chao et al. (2020). Order 0 is the kinds seen over Chao1, order 1 is the coverage of Chao and
    Jost (2012), and order 2 is the part of the common kinds that was found.

    >>> completeness(Spectrum({1: 30, 2: 10, 5: 10, 100: 5}), [0, 1]).value.round(2)
    array([0.55, 0.95])
    """
    check_sample(sample)
    diagnosis, orders = sample.diagnosis, as_numbers(q, "q")
    if (orders > HIGHEST_ORDER).any():
        raise InputError(
            f"Completeness is for q from 0 to {HIGHEST_ORDER}; found {orders.max():g}."
        )
    classes = Classes(diagnosis.sample, confidence)
    if note := diagnosis.withholds("Completeness", classes=math.inf):
        found = np.full((orders.size, 3), np.nan)
    else:
        found = np.array([1 - _missed_part(classes, order) for order in orders.ravel().tolist()])
        note = (UPPER_BOUND,) * bool((orders < 1).any())
    value, high, low = found.T.reshape(3, *orders.shape)
    return Estimate(value, low, high, "chao", diagnosis.notes + note, confidence)


def _missed_part(classes: Classes, q: float) -> Floats:
    """Return the unseen kinds' part of Σ p^q, and its lower and upper limit."""
    n, sample, u = classes.n, classes.sample, classes.per_unit
    a = float(chao_chance(n, sample[1], sample[2]))
    missed = sample[1] / n * (1 - a) * a ** (q - 1)
    head, hill = asymptote(classes, q)
    if math.isinf(hill):
        return np.array([1.0, 0, 1])  # No repeats: nothing shows that any common kind was found.
    whole = u**q * hill ** (1 - q)
    # The error of the whole counts only above q = 1; below, the bounds are far wider.
    least, most = whole * np.ravel([head.high / head.value, head.low / head.value]) ** min(1 - q, 0)

    # The unseen kinds' Σ p^q is log-convex in q, so whole orders bound it on both sides.
    order = max(math.ceil(q), 1)
    short = order - q
    (_, before), (low, high), (_, after) = (_limits(classes, order + i) for i in (-1, 0, 1))
    low *= (low / after) ** short
    high *= (before / high) ** short
    parts = (
        missed / whole,
        min(low / most, missed / whole),
        max(high / max(least, 1e-300), missed / whole),
    )
    return np.minimum(parts, 1)


def _limits(classes: Classes, j: int) -> tuple[float, float]:
    """Limits on the unseen kinds' Σ p^j, which the kinds seen j times estimate (Good 1953)."""
    sample, n = classes.sample, classes.n
    if j == 0:
        return 0, math.inf
    if j > n:
        return 0, classes.per_unit
    variance = sample[j] + math.comb(2 * j, j) * sample[2 * j]
    margin, ways = float(score_margin(variance, classes.confidence)), math.comb(sample.size, j)
    # That estimate is for j fewer draws. Each further one finds a kind with about this chance.
    found = min((j + 1) * sample[j + 1] / max((n - j) * sample[j] + (j + 1) * sample[j + 1], 1), 1)
    return max(sample[j] * (1 - found) ** j - margin, 0) / ways, (sample[j] + margin) / ways
