"""Overlap in the lists of kinds: the number shared, and Sørensen's and Jaccard's indices."""

from functools import lru_cache
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from unseen.measures.joint import Joint
from unseen.measures.richness import total_by
from unseen.measures.richness.error import Total, delta_error, lognormal_total
from unseen.measures.richness.formulas import CHAO
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

# Each group of sites adds a term to the bound. With many sites the larger groups are left out.
MOST_GROUPS = 1023
# The limits of an index allow each site this many times the unseen kinds of Chao's upper limit.
HIDDEN = 3


class Measured(NamedTuple):
    observed: float
    value: float
    low: float
    high: float


def within_one(observed: float, value: float, low: float, high: float) -> Measured:
    """Keep an index between 0 and 1, and inside its own limits."""
    numbers = (observed, value, min(low, value), max(high, value))
    return Measured(*(min(max(float(number), 0.0), 1.0) for number in numbers))


def by_kinds(joint: Joint, z: float) -> dict[str, Measured]:
    """Estimate the kinds that live at every site, and the two indices. Each builds on the last."""
    shared, sites = _shared(joint, z), len(joint.sites)
    sorensen = _sorensen(joint, shared, z)
    jaccard = Measured(*(index / (sites - (sites - 1) * index) for index in sorensen))
    return {"shared": shared, "sorensen": sorensen, "jaccard": jaccard}


def _sorensen(joint: Joint, shared: Measured, z: float) -> Measured:
    """Estimate the mean share of a site's kinds that another site also holds.

    It is N/(N − 1) times the share of the N lists' entries that repeat an earlier one. The value
    takes each number from Chao's bounds. The limits let every list grow as far as `HIDDEN`
    allows, with all the extra kinds shared, or with none.
    """
    samples, scale = [site.sample for site in joint.sites], 1 / (1 - 1 / len(joint.sites))
    seen = np.array([sample.kinds for sample in samples], dtype=float)
    totals, _, _, highs = np.array([_chao(sample, z) for sample in samples]).T
    entries, longest = totals.sum(), seen + HIDDEN * (highs - seen)
    pooled = _chao(joint.pooled(), z)
    seen_repeats = seen.sum() - joint.f.sum()
    if len(samples) == 2:
        repeats, least_repeats = shared.value, shared.low
    else:
        repeats, least_repeats = max(entries - pooled.value, seen_repeats), seen_repeats
    return within_one(
        scale * seen_repeats / seen.sum(),
        scale * repeats / entries,
        scale * least_repeats / longest.sum(),
        scale * (1 - np.floor(pooled.low) / longest.sum()),
    )


@lru_cache(maxsize=2048)
def _chao(sample: Spectrum, z: float) -> Total:
    """Kept, because a site comes back in each of its pairs."""
    return total_by(CHAO, sample, 2, z)


def _shared(joint: Joint, z: float) -> Measured:
    """Bound the kinds that live at every site (Pan, Chao and Foissner 2009).

    For each group of sites, Chao's inequality bounds those that were missed at exactly these.
    """
    everywhere = joint.x.all(axis=1)
    x, f = joint.x[everywhere], joint.f[everywhere]
    groups = _groups(len(joint.sites))
    once, twice = ((x == k) @ groups == groups.sum(axis=0) for k in (1, 2))
    f1, f2 = f @ once, f @ twice
    factor = np.prod(np.where(groups.T, (1 - 1 / joint.sizes) / 2, 1), axis=1)
    correction = float(not f2.all())
    terms = factor * f1 * (f1 - correction) / (f2 + correction)
    seen, unseen = f.sum(), terms.sum()
    if unseen <= 0:
        return Measured(seen, seen, seen, np.inf)
    slopes = once @ (factor * (2 * f1 - correction) / (f2 + correction))
    slopes -= twice @ (terms / (f2 + correction))
    total = lognormal_total(seen, unseen, delta_error(slopes, f, seen, unseen), z)
    return Measured(seen, total.value, np.floor(total.low), np.inf)


@lru_cache(maxsize=4)
def _groups(sites: int) -> Floats:
    """Return a column of 0 and 1 for each group, from single sites up."""
    groups: list[tuple[int, ...]] = [(site,) for site in range(sites)]
    for size in range(2, sites + 1):
        if len(groups) + comb(sites, size) > MOST_GROUPS:
            break
        groups += combinations(range(sites), size)
    members = np.zeros((sites, len(groups)))
    for column, group in zip(members.T, groups, strict=True):
        column[list(group)] = 1
    return members
