"""The grid of rates, and what a kind at each rate contributes to the spectrum."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from unseen.values.arguments import Floats, Integers
from unseen.values.spectrum import Spectrum

# Finest around ln λ = 1, where the counts can tell rates apart, and coarse among the rarest kinds.
MIDDLE, FINEST, STRETCH = 1.0, 0.085, 2.5
LOG_RATES: Floats = MIDDLE + STRETCH * np.sinh(np.arange(-77, 42) * FINEST / STRETCH)
RATES: Floats = np.exp(LOG_RATES)
WIDTHS: Floats = FINEST * np.hypot(1, (LOG_RATES - MIDDLE) / STRETCH)

# Commoner kinds than these say nothing about the unseen ones, and are left out of the fit.
EDGES: Integers = np.array([*range(1, 11), 12, 14, 17, 21, 26, 33, 42, 55, 72, 100, 150, 220])
COMMON = int(EDGES[-1])


class Bins(NamedTuple):
    """The spectrum, with its higher classes pooled."""

    kinds: Floats
    largest: Floats
    """The highest count in each bin."""
    chances: Floats
    """The chance that a kind falls in each bin, for each rate."""


def binned(sample: Spectrum, first: int = 1) -> Bins:
    """Pool the classes from `first` up. A censored class becomes one open bin."""
    last = int(sample.k[-1])
    stop = min(COMMON, last if sample.censored else (sample.units or COMMON) + 1)
    starts = np.array([first, *EDGES[(first < EDGES) & (stop > EDGES)]])[: max(stop - first, 0)]
    chances = class_chances(sample.units)
    spectrum = np.bincount(np.minimum(sample.k, stop), sample.f, minlength=stop + 1)
    if stop > 2:
        # The rates end, so fewer doubletons than the lowest of them give could not be fitted.
        spectrum[2] = max(spectrum[2], np.floor(spectrum[1] * RATES[0]))
    bins = Bins(
        np.add.reduceat(spectrum[:stop], starts),
        np.append(starts, stop)[1:] - 1.0,
        np.add.reduceat(chances[:stop], starts),
    )
    if not sample.censored or last >= COMMON:
        return bins
    beyond = np.maximum(1 - chances[:stop].sum(axis=0), chances[stop:].sum(axis=0))
    beyond[RATES < 1] = chances[stop:, RATES < 1].sum(axis=0)  # where 1 − sum is rounding error
    return Bins(
        np.append(bins.kinds, spectrum[stop]),
        np.append(bins.largest, COMMON),
        np.vstack([bins.chances, beyond]),
    )


@lru_cache(maxsize=16)
def class_chances(units: int | None) -> Floats:
    """The chance of k sightings, for k from 0 (rows) and each rate (columns).

    Counts are Poisson. Presence in T units is binomial, with chance 1 − e^(−λ/T) in each.
    """
    k = np.arange(float(min(COMMON, (units or COMMON) + 1)))[:, None]
    if units is None:
        log_chances = k * LOG_RATES - RATES - gammaln(k + 1)
    else:
        ways = np.cumsum(np.log(np.where(k > 0, (units - k + 1) / np.maximum(k, 1), 1)), axis=0)
        log_chances = ways + k * np.log(-np.expm1(-RATES / units)) - (1 - k / units) * RATES
    # Denormal numbers would slow every product that they enter.
    return np.where(log_chances > -200, np.exp(np.maximum(log_chances, -200)), 0.0)
