"""Kinds lost with their habitat, from abundances and a model of where individuals live."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln

from unseen.measures.rarefaction import log_missed
from unseen.values.arguments import Floats, as_numbers, check_confidence
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Estimate, normal_quantile
from unseen.values.limits import whole_limits
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

# The power law is fitted to the species-area curve at these shares of the area.
FITTED_AREAS: Floats = np.exp2(np.arange(-6.0, 1))
CENSORED = Note(
    "least-abundance",
    "The commonest kinds count as having the least abundance that their class allows.",
)
INDEPENDENT = Note(
    "independent-kinds",
    "The limits assume that kinds occur independently. Where some plots are richer than others "
    "they are too narrow: use the plots themselves.",
)


@dataclass(frozen=True, eq=False)
class AreaCurves:
    """What a share of the area holds, and what is lost with it. Fields follow `area`."""

    area: Floats
    """Shares of the whole area. With plots, rounded to a whole number of them."""
    present: Estimate
    """The species-area curve: kinds with some individual inside."""
    lost: Estimate
    """The endemics-area curve: kinds with every individual inside."""
    backwards: Floats
    """The loss read off the species-area curve run backwards: S - present(1 - area)."""
    power_law: Floats
    """The same from a power law fitted to that curve: S (1 - (1 - area)^z)."""
    exponent: float
    """That z."""


def habitat_loss(
    sample: Spectrum, area: ArrayLike, *, clumping: float = 0, confidence: float = 0.95
) -> AreaCurves:
    """Predict the kinds present in, and lost with, a share of the area. `sample` is its census.

    `clumping` is the correlation between two individuals of a kind being inside: 0 places them at
    random, and 1 puts each kind on one spot. Presence data loses whole units. Kinds that the census
    missed are not counted, nor those that die out later.

    Parameters
    ----------
    sample
        A census of the whole area.
    area
        A share of the whole area, from 0 to 1, or several.
    clumping
        From 0, at random, to 1.
    confidence
        The level of the limits.

    References
    ----------
    He and Hubbell (2011).

    Examples
    --------
    >>> curves = habitat_loss(Spectrum({1: 10, 2: 4}), 0.5)
    >>> curves.present.value, curves.lost.value
    (8.0, 6.0)
    """
    check_sample(sample)
    check_confidence(confidence)
    if not 0 <= clumping <= 1:
        raise InputError(f"clumping must lie between 0 and 1; found {clumping}.")
    if clumping and sample.units:
        raise MethodError("Presence data already shows its clumping. Leave clumping at 0.")
    diagnosis = sample.diagnosis
    sample = diagnosis.sample
    notes = diagnosis.notes + diagnosis.withholds("The loss of kinds", classes=0)
    notes += (CENSORED,) * sample.censored + (INDEPENDENT,) * bool(sample.units)
    method = "random-plots" if sample.units else "clumped" if clumping else "random-placement"
    f = sample.f * (np.nan if diagnosis.filtered else 1.0)

    def count(chances: Floats, if_commoner: ArrayLike) -> Estimate:
        # A censored class may be far commoner than it says.
        other = chances.copy()
        if sample.censored:
            other[..., -1] = if_commoner
        least, most = np.minimum(chances, other), np.maximum(chances, other)
        z = normal_quantile(confidence)
        low, _ = whole_limits(least @ f, least * (1 - least) @ f, z, sample.kinds)
        _, high = whole_limits(most @ f, most * (1 - most) @ f, z, sample.kinds)
        mean = chances @ f
        return Estimate(
            mean, np.minimum(low, mean), np.maximum(high, mean), method, notes, confidence
        )

    def curves(a: Floats) -> tuple[Estimate, Estimate]:
        present = 1 - all_inside(sample, 1 - a, clumping)
        return count(present, a > 0), count(all_inside(sample, a, clumping), a == 1)

    return area_curves(curves, area, sample.units)


def area_curves(
    curves: Callable[[Floats], tuple[Estimate, Estimate]], area: ArrayLike, plots: int | None
) -> AreaCurves:
    """Set the two backward readings beside `curves`, which gives (present, lost) for flat areas."""
    asked = as_numbers(area, "area")
    if (asked > 1).any():
        raise InputError(f"area is a share of the whole, such as 0.25; found {asked.max():g}.")
    fitted = FITTED_AREAS
    if plots:
        asked, fitted = np.round(asked * plots) / plots, np.unique(np.ceil(fitted * plots)) / plots
    size = asked.size
    present, lost = curves(np.concatenate([asked.ravel(), 1 - asked.ravel(), fitted]))
    _, remaining, curve = np.split(present.value, [size, 2 * size])
    kinds, z = curve[-1], _log_log_slope(fitted, curve)

    def as_asked(estimate: Estimate) -> Estimate:
        fields = (estimate.value, estimate.low, estimate.high)
        value, low, high = (field[:size].reshape(asked.shape) for field in fields)
        return Estimate(value, low, high, estimate.method, estimate.notes, estimate.confidence)

    backwards = (kinds - remaining).reshape(asked.shape)[()]
    power_law = kinds * (1 - np.where(asked < 1, (1 - asked) ** z, 0))
    return AreaCurves(asked[()], as_asked(present), as_asked(lost), backwards, power_law, z)


def _log_log_slope(area: Floats, kinds: Floats) -> float:
    occupied = kinds > 0
    if occupied.sum() < 2:
        return np.nan
    return max(float(np.polyfit(np.log(area[occupied]), np.log(kinds[occupied]), 1)[0]), 0.0)


def all_inside(sample: Spectrum, area: Floats, clumping: float) -> Floats:
    """Return the chance that a kind lives wholly inside, for each area (row) and class."""
    a, k = area[:, None], sample.k.astype(float)
    if sample.units:
        return np.exp(log_missed(sample.units, k, np.round((1 - a) * sample.units)))
    # Below this, clumping changes less than the beta functions lose to rounding.
    if clumping < 1e-9:
        return np.asarray(a**k)
    if clumping == 1:
        return np.repeat(a, len(k), axis=1)
    edge, kappa = (a == 0) | (a == 1), 1 / clumping - 1
    within = np.where(edge, 0.5, a)
    inside, outside = kappa * within, kappa * (1 - within)
    chances = np.exp(np.minimum(betaln(inside + k, outside) - betaln(inside, outside), 0))
    return np.where(edge, a, chances)
