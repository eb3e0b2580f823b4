"""The published estimators of overlap, with limits that need no model of the community.

Each works on many sets of sites at once, and gives an entry for each set.
"""

from functools import lru_cache
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from unseen.measures.joint import Joint, SiteCounts
from unseen.measures.richness import CHAO, Total, delta_error, lognormal_total, total_by
from unseen.values.arguments import Floats, Integers
from unseen.values.estimate import normal_quantile
from unseen.values.limits import wilson_margin
from unseen.values.replicates import Spread
from unseen.values.spectrum import Spectrum

# Sørensen's limits allow each site this many times the unseen kinds of Chao's upper limit.
HIDDEN = 3
# Each group of sites adds a term to the bound. With many sites the larger groups are left out.
MOST_GROUPS = 1023
# How strongly a kind's shares are drawn together, in draws, when a draw's site is guessed.
SHRINKAGES = (0.1, 0.5, 2.5)
BLOCK = 2**18


class Measured(NamedTuple):
    observed: Floats
    value: Floats
    low: Floats
    high: Floats

    def within_one(self) -> "Measured":
        """Keep an index between 0 and 1, and inside its own limits."""
        observed, value, low, high = self
        return Measured(
            *np.clip([observed, value, np.fmin(low, value), np.fmax(high, value)], 0, 1)
        )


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
    own, totals, classes = _classes(joint)
    edges, f = np.flatnonzero(np.diff(own)) + 1, np.bincount(classes, joint.f)
    sizes = joint.in_sets(joint.sizes).sum(axis=1).tolist()
    return [
        Spectrum(dict(np.c_[k, kinds].tolist()), units=int(size) if joint.presence else None)
        for k, kinds, size in zip(np.split(totals, edges), np.split(f, edges), sizes, strict=True)
    ]


def _classes(joint: Joint) -> tuple[Integers, Floats, Integers]:
    """List each set's distinct totals, with the set first. Also return each pattern's place."""
    totals, classes = joint.classes
    keys, places = np.unique(joint.set_of_pattern * len(totals) + classes, return_inverse=True)
    return keys // len(totals), totals[keys % len(totals)], places


def horn(joint: Joint, confidence: float) -> Measured:
    """Estimate Horn's (1966) index: how uncertain a draw's site is, once its kind is known.

    The value is the estimator that SpadeR reports. The interval does not rest on
    it. Guessing each draw's site from all the data is too easy, and from the other draws
    alone it is too hard, in any population. The two log losses bracket the index.
    """
    shares, sites = joint.shares, joint.members
    losses, held_out = np.log(joint.by_pattern(shares)[joint.pattern] / shares), _held_out(joint)
    observed, firsts = _total(joint, losses), joint.starts[:-1:sites]
    partly = np.bincount(joint.set_of_pattern, joint.homes < sites) > 0
    least = np.where(partly, 0, np.minimum.reduceat(losses, firsts))
    most = np.maximum.reduceat(held_out, firsts)
    [below] = _margins(joint, losses, confidence, least.repeat(sites))
    [above] = _margins(joint, held_out, confidence, most.repeat(sites))
    found = (
        observed,
        observed + _chao_gain(joint),
        observed - below,
        _total(joint, held_out) + above,
    )
    return Measured(*np.array(found) / (sites * np.log(sites)))


def _chao_gain(joint: Joint) -> Floats:
    """Add the share of each site that belongs to kinds which the other samples just missed."""
    elsewhere = joint.totals[joint.pattern] - joint.x
    once, twice = (joint.by_site(elsewhere == k) for k in (1, 2))
    missed = joint.by_site(joint.shares * (elsewhere == 1)) * once / (2 * np.maximum(twice, 1))
    gains = np.minimum(missed, joint.by_site(joint.shares * (elsewhere == 0)))
    return np.asarray(joint.in_sets(gains).sum(axis=1) * np.log(joint.members))


def _held_out(joint: Joint) -> Floats:
    """Guess each draw's site from the other units, with a gamma prior about the pooled share.

    Return the log losses for the prior that serves each set best.
    """
    (own, totals, classes), draws = _classes(joint), joint.in_sets(joint.draws)
    pooled = (totals - 1) / draws.sum(axis=1)[own]
    expected = pooled[classes][joint.pattern] * joint.draws[joint.site]
    blocks = np.array_split(np.arange(len(own)), 1 + len(own) * joint.members // BLOCK)
    best, least = joint.x, np.full(len(draws), np.inf)
    entries = np.diff(joint.starts[:: joint.members])
    for shrinkage in SHRINKAGES:
        # The prior's weight at all the sites together depends only on the kind's total.
        prior = [(1 / (pooled[b, None] * draws[own[b]] + shrinkage)).sum(axis=1) for b in blocks]
        step = 1 / (expected + shrinkage)
        total = shrinkage * np.concatenate(prior)[classes] + joint.by_pattern(joint.x * step)
        at_home = (joint.x - joint.clumps + shrinkage) * step
        losses = np.log((total[joint.pattern] - joint.clumps * step) / at_home)
        loss = _total(joint, losses)
        best, least = np.where((loss < least).repeat(entries), losses, best), np.fmin(loss, least)
    return best


def morisita_horn(joint: Joint, confidence: float, by_units: bool) -> Measured:
    """Estimate the chance that two draws match across sites, over the chance within a site.

    Morisita (1959), and Chao and others (2008) for several sites. Both chances are estimated
    without bias, and the interval is the delta method's. Draws of one unit match too often, so
    `by_units` leaves such pairs out.
    """
    shares, others, own = joint.shares, joint.members - 1, joint.site // joint.members
    anywhere = joint.by_pattern(shares) / others
    elsewhere = anywhere[joint.pattern] - shares / others
    # A draw's chance of a match in the rest of its own sample, or in the other units.
    rest, apart = joint.draws * (1 - 1 / joint.sizes), joint.x - 1
    if by_units and not joint.presence and np.ndim(joint.clumps):
        rest *= [_apart(site) for site in joint.sites]
        apart = joint.x - joint.clumps
    at_home = apart / np.maximum(rest, 1)[joint.site]
    across, within = _total(joint, elsewhere), _total(joint, at_home)
    observed = across / _total(joint, shares)
    known = (within > 0) & (joint.in_sets(joint.sizes).min(axis=1) > 1)
    within[~known] = 1
    value = across / within
    effects = 2 * (elsewhere - np.minimum(value, 1)[own] * at_home) / within[own]
    least, most = _extremes(joint, effects, 2 * anywhere / within[joint.set_of_pattern])
    below, above = _margins(joint, effects, confidence, least, most)
    low, high = np.where(known, [np.minimum(value, 1) - below, value + above], [[0], [1]])
    return Measured(observed, np.where(known, value, observed), low, high)


def _apart(site: SiteCounts) -> float:
    """The share of the pairs of draws that lie in different units."""
    if not site.replicates:
        return 1
    sizes = site.replicates.sizes
    return float((1 - sizes @ sizes / sizes.sum() ** 2) / (1 - 1 / max(site.sample.draws, 2)))


def _extremes(joint: Joint, scores: Floats, if_absent: Floats) -> tuple[Floats, Floats]:
    """Find each site's lowest and highest score. The patterns that it lacks score `if_absent`."""
    order = np.argsort(joint.set_of_pattern + if_absent / (2 * if_absent.max()))
    ranks, ends = np.empty_like(order), np.bincount(joint.set_of_pattern).cumsum()
    ranks[order] = np.arange(len(order))
    first, last = (each.repeat(joint.members) for each in (np.append(0, ends[:-1]), ends - 1))
    # A site with m entries lacks one of the first m + 1 ranks, so it gets that many slots.
    slots, found = joint.starts + np.arange(len(joint.starts)), []
    for start, sign, best in ((first, 1, np.fmin), (last, -1, np.fmax)):
        slot = slots[joint.site] + sign * (ranks[joint.pattern] - start[joint.site])
        free = np.ones(slots[-1], dtype=bool)
        free[slot[slot < slots[1:][joint.site]]] = False
        gaps = np.flatnonzero(free)
        lacked = gaps[np.searchsorted(gaps, slots[:-1])] - slots[:-1]
        absent = if_absent[order.take(start + sign * lacked, mode="clip")]
        absent[lacked > last - first] = np.nan
        found.append(best(best.reduceat(scores, joint.starts[:-1]), absent))
    return found[0], found[1]


def _means(joint: Joint, scores: Floats) -> Floats:
    """Average a score over the draws of each site."""
    return joint.by_site(joint.shares * scores)


def _total(joint: Joint, scores: Floats) -> Floats:
    """Add up the sites' means."""
    return np.asarray(joint.in_sets(_means(joint, scores)).sum(axis=1))


def _margins(joint: Joint, scores: Floats, confidence: float, *extremes: Floats) -> list[Floats]:
    """Return how far `_total` may lie from its mean, towards each site's extreme scores.

    As in Wilson's interval, a few draws with such a score may have been missed by chance.
    """
    z, means = normal_quantile(confidence), _means(joint, scores)
    centred = scores - means[joint.site]
    by_draws = _means(joint, centred**2) / joint.draws
    variance = joint.in_sets(by_draws).sum(axis=1)
    if np.ndim(joint.clumps):
        variance = np.maximum(
            variance, (_by_units(joint, centred, by_draws).margin(confidence) / z) ** 2
        )
    steps = (joint.in_sets(np.abs(each - means) / joint.draws).max(axis=1) for each in extremes)
    return [wilson_margin(variance, step, z) for step in steps]


def _by_units(joint: Joint, centred: Floats, by_draws: Floats) -> Spread:
    """Take the variance between units at the sites that have them, with Satterthwaite's freedom."""
    variance, freedom = by_draws.copy(), np.full(len(by_draws), np.inf)
    places: dict[SiteCounts, list[int]] = {}
    for place, site in enumerate(joint.sites):
        places.setdefault(site, []).append(place)
    for site, own in places.items():
        if site.replicates:
            scores = centred[joint.starts[own] + np.arange(len(site.kinds))[:, None]]
            changes = (site.by_unit @ scores).T / site.counts.sum()
            variance[own], freedom[own] = Spread.of(changes, site.replicates.units)
    total, doubt = (joint.in_sets(each).sum(axis=1) for each in (variance, variance**2 / freedom))
    return Spread(total, np.maximum(total**2 / np.maximum(doubt, 1e-300), 1))
