"""Sample completeness: the part of Σ p^q that belongs to the kinds already seen."""

import math

import numpy as np
from numpy.typing import ArrayLike

from unseen.measures.coverage import score_margin
from unseen.measures.hill.beyond import asymptote
from unseen.measures.hill.site import Site
from unseen.measures.hill.within import Classes
from unseen.values.arguments import Floats, as_numbers, choose
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

DEFAULT = "poisson-mixture"
HIGHEST_ORDER = 2
UPPER_BOUND = Note(
    "upper-bound",
    "Below q = 1 this is an upper bound: any number of very rare kinds may be missing.",
)


def completeness(
    sample: Spectrum,
    q: ArrayLike = 1,
    *,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Estimate how complete the sample is, counting each kind by its share to the power `q`.

    Order 0 is the kinds seen over `richness`, order 1 is `coverage`, and order 2 is the part of the
    common kinds that was found. `method="chao"` takes Chao1 and the coverage of Chao and Jost
    (2012) in place of those defaults.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    q
        The order, or several.
    method
        "chao" for the published estimator.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Chao and Jost (2012); Chao et al. (2020).

    Examples
    --------
    >>> completeness(Spectrum({1: 30, 2: 10, 5: 10, 100: 5}), [0, 1]).value.round(2)
    array([0.55, 0.95])
    """
    check_sample(sample)
    chao = choose({"default": False, DEFAULT: False, "chao": True}, method or DEFAULT)
    diagnosis, orders = sample.diagnosis, as_numbers(q, "q")
    if (orders > HIGHEST_ORDER).any():
        raise InputError(
            f"Completeness is for q from 0 to {HIGHEST_ORDER}; found {orders.max():g}."
        )
    site, found = Site(sample, confidence, chao, max_kinds), np.full((orders.size, 3), np.nan)
    notes = diagnosis.notes + (() if diagnosis.filtered else site.shuffled.filter_notes)
    for row, order in enumerate(orders.ravel().tolist()):
        # Richness and coverage read only the rarest classes, and the other orders all of them.
        classes = 2 if order in (0, 1) else math.inf
        if reason := diagnosis.withholds("Completeness", classes=classes, total=order == 1):
            notes += reason
        else:
            found[row] = 1 - _missed_part(site, order)
            notes += (UPPER_BOUND,) * (order < 1)
    value, high, low = found.T.reshape(3, *orders.shape)
    name = "chao" if chao else DEFAULT
    return Estimate(value, low, high, name, tuple(dict.fromkeys(notes)), confidence)


def _missed_part(site: Site, q: float) -> Floats:
    """Return the unseen kinds' part of Σ p^q, and its lower and upper limit."""
    classes, u = site.classes, site.classes.per_unit
    chance = np.ravel(site.chance_new(np.array([site.n])))
    if q == 1:
        return chance
    total, hill = site.hill(np.array([0, q]), np.full(2, np.inf)).value
    total, hill = np.minimum([total, hill], site.max_kinds or np.inf)
    whole, least, most = np.full(3, u**q * hill ** (1 - q))
    if q > 1:
        # The error of the whole counts only here; below q = 1, the bounds are far wider.
        head, published = asymptote(classes, q)
        if math.isinf(published) or math.isinf(hill):
            return np.array([1.0, 0, 1])  # No repeats: nothing shows that a common kind was found.
        # A kind's repeats may all lie in one unit, and then nothing bounds the whole from below.
        least, most = 0, whole
        if np.isfinite(head.value[0]):
            least, most = whole * (np.ravel([head.high, head.low]) / head.value) ** (1 - q)
    # As Chao does, take the unseen kinds to be equally rare.
    unseen, mass = total - site.sample.kinds, u * chance[0]
    missed = unseen * (mass / unseen) ** q if unseen > 0 else 0

    # The unseen kinds' Σ p^q is log-convex in q, so whole orders bound it on both sides.
    room = (site.max_kinds or math.inf) - site.sample.kinds
    limits = np.array([(0, room), u * chance[1:], _limits(classes, 2), _limits(classes, 3)])
    order = max(math.ceil(q), 1)
    short = order - q
    (_, before), (low, high), (_, after) = limits[order - 1 : order + 2]
    low = low * (low / after) ** short
    high = high ** (1 - short) * before**short
    if q > 1 and (units := classes.units):
        # A kind that clumps is missed as easily as a singleton, though its share is a clump's.
        by_clumps = u * chance[2] * (units.dispersion / classes.n) ** (q - 1)
        high += units.clumped * max(by_clumps - high, 0)
    parts = (
        missed / whole,
        min(low / most, missed / whole),
        max(high / (max(least, 1e-300) if q else site.max_kinds or 1), missed / whole),
    )
    return np.minimum(parts, 1)


def _limits(classes: Classes, j: int) -> tuple[float, float]:
    """Limits on the unseen kinds' Σ p^j, which the kinds seen j times estimate (Good 1953)."""
    sample, n = classes.sample, classes.n
    if j > n:
        return 0, classes.per_unit
    variance = sample[j] + math.comb(2 * j, j) * sample[2 * j]
    margin, ways = float(score_margin(variance, classes.confidence)), math.comb(sample.size, j)
    # That estimate is for j fewer draws. Each further one finds a kind with about this chance.
    found = min((j + 1) * sample[j + 1] / max((n - j) * sample[j] + (j + 1) * sample[j + 1], 1), 1)
    return max(sample[j] * (1 - found) ** j - margin, 0) / ways, (sample[j] + margin) / ways
