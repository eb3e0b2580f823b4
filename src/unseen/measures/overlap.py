"""How much do sites have in common, counting the kinds that their samples missed?

The number shared, Sørensen's index and Jaccard's compare the lists of kinds. Horn's index and
Morisita-Horn compare the kinds' shares, and every site weighs the same, whatever its sample's size.
Sørensen, Jaccard and Horn are `beta` at q = 0 and 1, carried far beyond the samples. They are kept
within bounds that need no model, which are worked out here.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import comb, inf, nan
from typing import NamedTuple

import numpy as np

from unseen.measures.batch import Row, Table
from unseen.measures.beta import dissimilarity, related_samples, usable
from unseen.measures.between_units import widened
from unseen.measures.hill.partition import Partition
from unseen.measures.joint import (
    Joint,
    LabelledSites,
    SiteCounts,
    Units,
    aligned,
    survey_of_sites,
    without_empty,
)
from unseen.measures.richness import CHAO, Total, delta_error, lognormal_total, total_by
from unseen.values.arguments import Floats, Integers, choose
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Band, Estimate, normal_quantile
from unseen.values.limits import wilson_margin
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

# The limits of an index allow each site this many times the unseen kinds of Chao's upper limit.
HIDDEN = 3
# Sørensen's value is that at the coverage of 4 times the effort, and its upper limit the highest.
REACH = np.array([4.0, 2.0, 40.0])
LOWER_BOUND = Note(
    "lower-bound",
    "The number shared is a lower bound: any number of very rare kinds may be shared too.",
)
ASSUMED_TAIL = Note(
    "assumed-tail",
    "Sørensen and Jaccard count kinds too rare to see, so their limits rest on an assumed tail. "
    "Horn and Morisita-Horn hardly do, and nor does beta, at a stated coverage.",
)
WITHHELD = Note(
    "needs-rare-kinds",
    "Shared kinds, Sørensen and Jaccard need the rarest classes, so they are withheld.",
)
AS_KEPT = Note("as-kept", "Horn and Morisita-Horn describe the counts that were kept.")
BY_KINDS = {"shared": LOWER_BOUND, "sorensen": ASSUMED_TAIL, "jaccard": ASSUMED_TAIL}
INDICES = (*BY_KINDS, "horn", "morisita-horn")
MOST_PAIRS = 500_000
# Each group of sites adds a term to the bound. With many sites the larger groups are left out.
MOST_GROUPS = 1023
# How strongly a kind's shares are drawn together, in draws, when a draw's site is guessed.
SHRINKAGES = (0.1, 0.5, 2.5)
BLOCK = 2**18


class Measured(NamedTuple):
    observed: float
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Overlap(Estimate):
    """An Estimate that also gives the index of the samples as they stand."""

    observed: float = nan


def overlap(
    sites: LabelledSites,
    index: str,
    *,
    units: Units = None,
    method: str | None = None,
    confidence: float = 0.95,
) -> Overlap:
    """Estimate one of the `INDICES` for the populations behind two or more samples.

    `sites` is a Survey, or a {kind: count} for each name. Give `units`
    if these are frequencies in sampling units. Empty sites are left out. A kind that is spelt
    differently at two sites counts as two kinds. `method="chao"` gives SpadeR's values, with limits
    from the bounds alone, and is much the quicker.

    >>> pond = {"newt": 9, "frog": 5, "toad": 1, "eel": 1}
    >>> bog = {"newt": 1, "frog": 6, "toad": 2, "adder": 4}
    >>> similarity = overlap({"pond": pond, "bog": bog}, "sorensen", method="chao")
    >>> similarity.observed, round(similarity.value, 2)
    (0.75, 0.64)
    """
    [row] = overlap_table(sites, [index], units=units, method=method, confidence=confidence)
    value, low, high = row["value"], row["low"], row["high"]
    return Overlap(value, low, high, index, row["notes"], confidence, row["observed"])


def overlap_table(
    sites: LabelledSites,
    indices: Sequence[str] = INDICES,
    *,
    pairs: bool = False,
    units: Units = None,
    method: str | None = None,
    confidence: float = 0.95,
) -> Table:
    """Give a row for each index: of all the sites together or, with `pairs`, of every two.

    A pair with an empty site gets rows of NaN and a note.

    >>> sites = {"a": [9, 5, 2], "b": [4, 0, 7], "c": [0, 0, 0]}
    >>> overlap_table(sites, ["shared"], pairs=True).column("value")
    [2.0, nan, nan]
    """
    names = [indices] if isinstance(indices, str) else indices
    for name in names:
        choose(dict.fromkeys(INDICES), name, "index")
    z, survey = normal_quantile(confidence), survey_of_sites(sites, units)
    if pairs and comb(len(survey.names), 2) > MOST_PAIRS:
        raise InputError(
            f"{len(survey.names):,} sites make more than the limit of {MOST_PAIRS:,} pairs. "
            "Pool the sites into groups, or take fewer at a time."
        )
    found, chao = aligned(survey), choose({"default": False, "chao": True}, method or "default")
    modelled = not chao and bool({"sorensen", "jaccard", "horn"} & {*names})
    samples = related_samples(survey) if modelled or survey.replicated.any() else None

    def rows(joint: Joint | None, notes: tuple[Note, ...]) -> Iterator[Row]:
        partition = None
        if joint and samples and not joint.filtered:
            # Where no coverage can be told, the bounds stand alone.
            with suppress(MethodError):
                present = usable(samples, [site.name for site in joint.sites], chao=False)
                partition = Partition(present, confidence, chao=False, seed=0)
        return _rows(joint, notes, names, z, partition, modelled)

    if not pairs or len(found) < 2:
        joint, notes = _together(found)
        return Table({"sites": len(joint.sites)} | row for row in rows(joint, notes))
    table = Table()
    for first, second in combinations(found, 2):
        present, notes = without_empty({name: found[name] for name in (first, second)})
        pair = None if notes else Joint.of(present)
        table += ({"first": first, "second": second} | row for row in rows(pair, notes))
    return table


def _together(found: dict[str, SiteCounts | None]) -> tuple[Joint, tuple[Note, ...]]:
    present, notes = without_empty(found)
    if len(present) < 2:
        raise InputError(f"Overlap needs two or more sites with counts; found {len(present)}.")
    return Joint.of(present), notes


def _rows(
    joint: Joint | None,
    notes: tuple[Note, ...],
    names: Sequence[str],
    z: float,
    partition: Partition | None,
    modelled: bool,
) -> Iterator[Row]:
    if joint is None:
        blank = dict.fromkeys(Measured._fields, nan)
        yield from ({"index": name, **blank, "notes": notes} for name in names)
        return

    def improved(bounds: Measured, q: int, modelled: bool = modelled) -> Measured:
        return _by_partition(bounds, partition, q, modelled) if partition else bounds

    kinds = {}
    if BY_KINDS.keys() & names:
        shared, sites = _shared(joint, z), len(joint.sites)
        sorensen = improved(_sorensen(joint, shared, z), 0)
        jaccard = Measured(*(index / (sites - (sites - 1) * index) for index in sorensen))
        kinds = {"shared": shared, "sorensen": sorensen, "jaccard": jaccard}
    for name in names:
        if name not in BY_KINDS:
            measured = (
                improved(horn(joint, z), 1)
                if name == "horn"
                else improved(morisita_horn(joint, z), 2, modelled=False)
            )
            remarks = (AS_KEPT,) * joint.filtered
        elif joint.filtered:
            observed = kinds[name].observed
            limits = (observed, inf) if name == "shared" else (0, 1)
            measured, remarks = Measured(observed, nan, *limits), (WITHHELD,)
        else:
            measured, remarks = kinds[name], (BY_KINDS[name],)
        numbers = dict(zip(Measured._fields, map(float, measured), strict=True))
        yield {"index": name, **numbers, "notes": notes + joint.notes + remarks}


def within_one(observed: float, value: float, low: float, high: float) -> Measured:
    """Keep an index between 0 and 1, and inside its own limits."""
    numbers = (observed, value, min(low, value), max(high, value))
    return Measured(*(min(max(float(number), 0.0), 1.0) for number in numbers))


def _by_partition(bounds: Measured, partition: Partition, q: int, modelled: bool) -> Measured:
    """Widen the bounds for the variation between units, and put beta's answer within them."""
    if not modelled and not any(site.units_of_part for site in partition.sites):
        return bounds
    sizes = np.full((2, 1), inf) if q else partition.sizes_at(partition.coverage_after(REACH))
    split, sites = (
        partition.split(q, *np.nan_to_num(sizes, nan=inf, posinf=inf)),
        len(partition.sites),
    )
    value, low, high = map(float, widened(Band(*np.array(bounds[1:])), split.by_units[0]))
    if modelled and np.isfinite(split.beta.value).all():
        own, most, least = 1 - dissimilarity(np.clip(split.beta, 1, sites), sites, 1 - q)
        value = float(np.clip(own[0], low, high))
        # Bounds that rule the model's value out leave no trust in its limits.
        if value == own[0]:
            # No sample can rule out that the kinds too rare to see are each at one site alone.
            low, high = max(low, least[-1] if q else 0), min(high, most.max())
    return within_one(bounds.observed, value, low, high)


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
    sites = len(joint.sites)
    everywhere = np.bincount(joint.pattern) == sites
    entries = np.flatnonzero(everywhere[joint.pattern])
    entries = entries[np.argsort(joint.pattern[entries], kind="stable")]
    x, f, groups = joint.x[entries].reshape(-1, sites), joint.f[everywhere], _groups(sites)
    once, twice = (np.hstack([(x == k)[:, each].all(axis=2) for each in groups]) for k in (1, 2))
    f1, f2 = f @ once, f @ twice
    factor = np.concatenate([((1 - 1 / joint.sizes) / 2)[each].prod(axis=1) for each in groups])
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
def _groups(sites: int) -> list[Integers]:
    """List the groups of 1, 2, ... sites, with a row of members for each."""
    groups = [np.arange(sites)[:, None]]
    for size in range(2, sites + 1):
        if sum(map(len, groups)) + comb(sites, size) > MOST_GROUPS:
            break
        groups.append(np.array(list(combinations(range(sites), size))))
    return groups


def horn(joint: Joint, z: float) -> Measured:
    """Estimate Horn's (1966) index: how uncertain a draw's site is, once its kind is known.

    The value is the estimator that SpadeR reports. The interval does not rest on
    it. Guessing each draw's site from all the data is too easy, and from the other draws
    alone it is too hard, in any population. The two log losses bracket the index.
    """
    shares, sites = joint.x / joint.draws[joint.site], len(joint.sites)
    losses = np.log(joint.by_pattern(shares)[joint.pattern] / shares)
    observed = _total_of_means(joint, losses)
    value = observed + _chao_gain(joint, shares)
    held_out = min(
        (_held_out_losses(joint, shrinkage) for shrinkage in SHRINKAGES),
        key=lambda each: _total_of_means(joint, each),
    )
    least = losses.min() if len(losses) == sites * len(joint.f) else 0
    low = observed - _margin(joint, losses, z, least)
    high = _total_of_means(joint, held_out) + _margin(joint, held_out, z, held_out.max())
    return within_one(*np.array([observed, value, low, high]) / (sites * np.log(sites)))


def morisita_horn(joint: Joint, z: float) -> Measured:
    """Estimate the chance that two draws match across sites, over the chance within a site.

    Morisita (1959), and Chao and others (2008) for several sites. Both chances are estimated
    without bias, and the interval is the delta method's.
    """
    shares, others = joint.x / joint.draws[joint.site], len(joint.sites) - 1
    anywhere = joint.by_pattern(shares) / others
    elsewhere = anywhere[joint.pattern] - shares / others
    # A draw's chance of a match in the rest of its own sample, or in the other units.
    rest = np.maximum(joint.draws * (1 - 1 / joint.sizes), 1)
    at_home = (joint.x - 1) / rest[joint.site]
    across, within = _total_of_means(joint, elsewhere), _total_of_means(joint, at_home)
    observed = across / _total_of_means(joint, shares)
    if not within or joint.sizes.min() < 2:
        return Measured(observed, observed, 0, 1)
    value = across / within
    effects = 2 * (elsewhere - min(value, 1) * at_home) / within
    if_absent, order = 2 * anywhere / within, np.argsort(anywhere)
    least = -_highest(joint, -effects, -if_absent, order)
    most = _highest(joint, effects, if_absent, order[::-1])
    low = min(value, 1) - _margin(joint, effects, z, least)
    return within_one(observed, value, low, value + _margin(joint, effects, z, most))


def _highest(joint: Joint, scores: Floats, if_absent: Floats, order: Integers) -> Floats:
    """Find each site's highest score. Patterns that it lacks score `if_absent`, best in `order`."""
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    # A site with m entries lacks one of the first m + 1 ranks, so it gets that many slots.
    slots = joint.starts + np.arange(len(joint.starts))
    slot = slots[joint.site] + ranks[joint.pattern]
    free = np.ones(slots[-1], dtype=bool)
    free[slot[slot < slots[1:][joint.site]]] = False
    gaps = np.flatnonzero(free)
    first_lacked = gaps[np.searchsorted(gaps, slots[:-1])] - slots[:-1]
    absent = np.append(if_absent[order], -np.inf)[first_lacked]
    return np.asarray(np.maximum(np.maximum.reduceat(scores, joint.starts[:-1]), absent))


def _chao_gain(joint: Joint, shares: Floats) -> float:
    """Add the share of each site that belongs to kinds which the other samples just missed."""
    elsewhere = joint.totals[joint.pattern] - joint.x
    once, twice = (joint.by_site(elsewhere == k) for k in (1, 2))
    missed = joint.by_site(shares * (elsewhere == 1)) * once / (2 * np.maximum(twice, 1))
    apparently_own = joint.by_site(shares * (elsewhere == 0))
    return float(np.minimum(missed, apparently_own).sum() * np.log(len(joint.sites)))


def _held_out_losses(joint: Joint, shrinkage: float) -> Floats:
    """Guess each draw's site from the other draws, with a gamma prior about the pooled share."""
    totals, classes = joint.classes
    pooled = (totals - 1) / joint.draws.sum()
    step = 1 / (pooled[classes][joint.pattern] * joint.draws[joint.site] + shrinkage)
    # The prior's weight at all the sites together depends only on the kind's total.
    blocks = np.array_split(pooled, 1 + len(pooled) * len(joint.sites) // BLOCK)
    prior = [(shrinkage / (np.outer(p, joint.draws) + shrinkage)).sum(axis=1) for p in blocks]
    total = np.concatenate(prior)[classes] + joint.by_pattern(joint.x * step)
    losses: Floats = np.log((total[joint.pattern] - step) / ((joint.x + shrinkage - 1) * step))
    return losses


def _means(joint: Joint, scores: Floats) -> Floats:
    """Average a score over the draws of each site."""
    return joint.by_site(joint.x * scores) / joint.draws


def _total_of_means(joint: Joint, scores: Floats) -> float:
    return float(_means(joint, scores).sum())


def _margin(joint: Joint, scores: Floats, z: float, extreme: Floats | float) -> float:
    """Return how far `_total_of_means` may lie from its mean, towards the `extreme` score.

    As in Wilson's interval, a few draws with that score may have been missed by chance.
    """
    n, means = joint.draws, _means(joint, scores)
    variance = _means(joint, (scores - means[joint.site]) ** 2) @ (1 / n)
    return float(wilson_margin(variance, np.max(np.abs(extreme - means) / n), z))
