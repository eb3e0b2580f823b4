"""The kinds that sites share, and SpadeR's indices, with limits that need no model.

Each works on many sets of sites at once, and gives an entry for each set.
"""

from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np

from unseen.measures.hill import matching
from unseen.measures.hill.matching import Measured
from unseen.measures.joint import Joint, SiteCounts
from unseen.measures.richness import CHAO, Total, delta_error, lognormal_total, total_by
from unseen.values.arguments import Integers
from unseen.values.estimate import normal_quantile
from unseen.values.spectrum import Spectrum

# Sørensen's limits allow each site this many times the unseen kinds of Chao's upper limit.
HIDDEN = 3
# Each group of sites adds a term to the bound. With many sites the larger groups are left out.
MOST_GROUPS = 1023


def shared(joint: Joint, confidence: float) -> Measured:
    """Bound the kinds that live at every site (Pan, Chao and Foissner 2009).

    For each group of sites, Chao's inequality bounds those that were missed at exactly these.
    """
    sites, sizes, z = joint.members, joint.in_sets(joint.sizes), normal_quantile(confidence)
    everywhere, groups = joint.homes == sites, _groups(sites)
    seen = np.bincount(joint.set_of_pattern, joint.f * everywhere, len(sizes)).astype(float)
    rare = np.flatnonzero(everywhere & (joint.by_pattern(joint.x <= 2) > 0))
    rare = rare[np.argsort(joint.set_of_pattern[rare], kind="stable")]
    rows, f, own = np.full(len(joint.f), -1), joint.f[rare], joint.set_of_pattern[rare]
    rows[rare] = np.arange(len(rare))
    x, entries = np.empty((len(rare), sites)), np.flatnonzero(rows[joint.pattern] >= 0)
    x[rows[joint.pattern[entries]], joint.site[entries] % sites] = joint.x[entries]
    once, twice = (np.hstack([(x == k)[:, each].all(axis=2) for each in groups]) for k in (1, 2))
    factors = np.hstack([((1 - 1 / sizes) / 2)[:, each].prod(axis=2) for each in groups])
    value, low, starts = seen.copy(), seen.copy(), np.searchsorted(own, np.arange(len(sizes) + 1))
    for place, factor in enumerate(factors):
        span = slice(starts[place], starts[place + 1])
        f1, f2 = f[span] @ once[span], f[span] @ twice[span]
        correction = float(not f2.all())
        terms = factor * f1 * (f1 - correction) / (f2 + correction)
        if (unseen := terms.sum()) > 0:
            slopes = once[span] @ (factor * (2 * f1 - correction) / (f2 + correction))
            slopes -= twice[span] @ (terms / (f2 + correction))
            error = delta_error(slopes, f[span], seen[place], unseen)
            value[place], _, low[place], _ = lognormal_total(seen[place], unseen, error, z)
    return Measured(seen, value, np.floor(low), np.full(len(seen), np.inf))


@lru_cache(maxsize=4)
def _groups(sites: int) -> list[Integers]:
    """List the groups of 1, 2, ... sites, with a row of members for each."""
    groups = [np.arange(sites)[:, None]]
    for size in range(2, sites + 1):
        if sum(map(len, groups)) + comb(sites, size) > MOST_GROUPS:
            break
        groups.append(np.array(list(combinations(range(sites), size))))
    return groups


def sorensen(joint: Joint, common: Measured, confidence: float) -> Measured:
    """Estimate the mean share of a site's kinds that another site also holds.

    It is N/(N − 1) times the share of the N lists' entries that repeat an earlier one. The value
    takes each number from Chao's bounds, among them that on the kinds in `common`. The limits let
    every list grow as far as `HIDDEN` allows, with all the extra kinds shared, or with none.
    """
    z, scale = normal_quantile(confidence), 1 / (1 - 1 / joint.members)
    own = np.array([(site.sample.kinds, *_chao(site, z)) for site in joint.sites])
    seen, entries, _, _, highs = own.reshape(-1, joint.members, 5).sum(axis=1).T
    longest = seen + HIDDEN * (highs - seen)
    pooled, _, fewest, _ = np.array([total_by(CHAO, each, 2, z) for each in _pooled(joint)]).T
    seen_repeats = seen - np.bincount(joint.set_of_pattern, joint.f)
    if joint.members == 2:
        repeats, least_repeats = common.value, common.low
    else:
        repeats, least_repeats = np.maximum(entries - pooled, seen_repeats), seen_repeats
    return Measured(
        scale * seen_repeats / seen,
        scale * repeats / entries,
        scale * least_repeats / longest,
        scale * (1 - np.floor(fewest) / longest),
    )


@lru_cache(maxsize=1024)
def _chao_of(sample: Spectrum, units: object, z: float) -> Total:
    return total_by(CHAO, sample, 2, z)


def _chao(site: SiteCounts, z: float) -> Total:
    """Kept, because a site comes back in each of its pairs. Equal spectra may differ in units."""
    return _chao_of(site.sample, site.replicates, z)


def _pooled(joint: Joint) -> list[Spectrum]:
    """Merge the sites of each set into one sample."""
    own, totals, classes = joint.classes_by_set
    edges, f = np.flatnonzero(np.diff(own)) + 1, np.bincount(classes, joint.f)
    sizes = joint.in_sets(joint.sizes).sum(axis=1).tolist()
    return [
        Spectrum(dict(np.c_[k, kinds].tolist()), units=int(size) if joint.presence else None)
        for k, kinds, size in zip(np.split(totals, edges), np.split(f, edges), sizes, strict=True)
    ]


def horn(joint: Joint, confidence: float) -> Measured:
    """Add the share of each site that belongs to kinds which the other samples just missed."""
    bracket = matching.horn(joint, confidence)
    elsewhere = joint.totals[joint.pattern] - joint.x
    once, twice = (joint.by_site(elsewhere == k) for k in (1, 2))
    missed = joint.by_site(joint.shares * (elsewhere == 1)) * once / (2 * np.maximum(twice, 1))
    gains = np.minimum(missed, joint.by_site(joint.shares * (elsewhere == 0)))
    return bracket._replace(value=bracket.observed + joint.in_sets(gains).mean(axis=1))
