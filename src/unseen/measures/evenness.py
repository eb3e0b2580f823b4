"""Evenness: how close a Hill number comes to the number of kinds."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import boxcox

from unseen.measures.diversity import diversity
from unseen.values.arguments import Floats, as_numbers, choose
from unseen.values.errors import InputError
from unseen.values.estimate import Band, Estimate
from unseen.values.limits import difference
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

# The five classes of Chao and Ricotta (2019) are each (D^a − 1)/(S^a − 1), with this power a.
INDICES: dict[str, Callable[[Floats], Floats | float]] = {
    "slope": lambda q: 1,
    "pielou": lambda q: 0,
    "reciprocal": lambda q: -1,
    "tsallis": lambda q: 1 - q,
    "tsallis-dual": lambda q: q - 1,
}
ONE_KIND = Note("one-kind", "Evenness needs more than one kind, so it is withheld.")


def evenness(
    sample: Spectrum,
    q: ArrayLike = 1,
    *,
    size: ArrayLike | None = None,
    coverage: ArrayLike | None = None,
    index: str = "slope",
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Estimate evenness, from 0 where one kind dominates to 1 where all are equally common.

    The default is (D − 1)/(S − 1) for Hill number D and richness S; "pielou" is ln D/ln S.
    It falls as rare kinds turn up, so it belongs to a level: the sample's own, or a `size` or
    `coverage` that all sites share. The limits take the errors of D and S as independent,
    which makes them wide.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    q
        The order, or several.
    size
        A total of draws, or of units for presence data.
    coverage
        A sample coverage, in place of `size`.
    index
        A class of evenness, such as "slope" or "pielou".
    method
        As for `diversity`.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Chao and Ricotta (2019).

    Examples
    --------
    >>> round(evenness(Spectrum.from_counts([400, 300, 200, 100]), q=2).value, 3)
    0.778
    """
    check_sample(sample)
    if method in INDICES:  # The index is what an answer prints as its method.
        index, method = method, None
    orders = as_numbers(q, "q")
    power = choose(INDICES, index, "index")(orders)
    if coverage is not None and (as_numbers(coverage, "coverage") == 1).any():
        raise InputError("Full coverage has no evenness, since richness has only a lower bound.")
    if size is None and coverage is None and method != "observed":
        size = sample.size
    hill, kinds = (
        diversity(
            sample,
            order,
            size=size,
            coverage=coverage,
            method=method,
            max_kinds=max_kinds,
            confidence=confidence,
        )
        for order in (orders, 0)
    )
    several = np.asarray(kinds.value) > 1 + 1e-9
    band = np.where(several, evenness_from(hill, kinds, power), np.nan)
    value, low, high = np.where(orders == 0, band[0], band)
    notes = (*hill.notes, *kinds.notes) + (ONE_KIND,) * bool(np.any(kinds.value <= 1 + 1e-9))
    return Estimate(value, low, high, index, tuple(dict.fromkeys(notes)), confidence)


@np.errstate(all="ignore")
def evenness_from(hill: Estimate, kinds: Estimate, power: Floats | float) -> Floats:
    """Divide, and combine the limits side by side on the log scale (Zou and Donner 2008)."""
    top, bottom = (
        Band(*(np.log(boxcox(np.maximum(x, 1), power)) for x in (each.value, each.low, each.high)))
        for each in (hill, kinds)
    )
    value, low, high = np.exp(difference(top, bottom))
    low, high = np.nan_to_num(low), np.fmin(high, 1)
    return np.where(np.isnan(value), np.nan, np.minimum([value, low, high], 1))
