"""How well do a draw's kind and its site go together? Beta at q = 1 and 2, for whole populations.

Each function works on many sets of sites at once, and its limits need no model of the community.
"""

from typing import NamedTuple

import numpy as np

from unseen.measures.joint import Joint, SiteCounts
from unseen.values.arguments import Floats
from unseen.values.estimate import normal_quantile
from unseen.values.limits import wilson_margin
from unseen.values.replicates import Spread

# How strongly a kind's shares are drawn together, in draws, when a draw's site is guessed.
SHRINKAGES = (0.1, 0.5, 2.5)
BLOCK = 2**18


class Measured(NamedTuple):
    observed: Floats
    value: Floats
    low: Floats
    high: Floats


def horn(joint: Joint, confidence: float) -> Measured:
    """Estimate Horn's (1966) index: how uncertain a draw's site is, once its kind is known.

    Guessing each draw's site from all the data is too easy, and from the other draws alone it is
    too hard, in any population. The two log losses bracket the index. The value is their mean.
    """
    shares, sites = joint.shares, joint.members
    losses, held_out = np.log(joint.by_pattern(shares)[joint.pattern] / shares), _held_out(joint)
    observed, firsts = _total(joint, losses), joint.starts[:-1:sites]
    partly = np.bincount(joint.set_of_pattern, joint.homes < sites) > 0
    least = np.where(partly, 0, np.minimum.reduceat(losses, firsts))
    most = np.maximum.reduceat(held_out, firsts)
    [below] = _margins(joint, losses, confidence, least.repeat(sites))
    [above] = _margins(joint, held_out, confidence, most.repeat(sites))
    hard = _total(joint, held_out)
    found = observed, (observed + hard) / 2, observed - below, hard + above
    return Measured(*np.array(found) / (sites * np.log(sites)))


def _held_out(joint: Joint) -> Floats:
    """Guess each draw's site from the other units, with a gamma prior about the pooled share.

    Return the log losses for the prior that serves each set best.
    """
    (own, totals, classes), draws = joint.classes_by_set, joint.in_sets(joint.draws)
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
