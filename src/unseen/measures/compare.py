"""Compare sites fairly: all at one size or one coverage, and each pair by its difference."""

import math
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from itertools import combinations
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unseen.diagnosis import without_spurious_singletons
from unseen.forecasting.default import fitted_together
from unseen.measures.batch import Row, Sites, Table, every_sample
from unseen.measures.diversity import diversity_table
from unseen.measures.hill.answers import METHODS, MOST_POINTS
from unseen.measures.hill.site import Site
from unseen.measures.rarefaction import rarefied_coverage, rarefied_kinds
from unseen.values.arguments import check_confidence, choose
from unseen.values.display import readable
from unseen.values.errors import InputError, UnseenError
from unseen.values.estimate import Band
from unseen.values.limits import difference
from unseen.values.notes import Note, SharedNote
from unseen.values.spectrum import Spectrum, check_sample

# A coverage of 1 means the population. A common level stays below it.
ALL_BUT_COMPLETE = 1 - 1e-9
# A site with fewer draws, or units, than this is small.
SMALL_DRAWS, SMALL_UNITS = 10, 2
# Where more of the sites than this are tiny, they are no exceptions.
MOST_TINY = 1 / 3
TINY = Note(
    "tiny-site",
    "This site is far smaller than most, so it does not set the common level. Its value may lie "
    "far beyond its sample: read the interval.",
)
# Limits further apart than this say little of a site's coverage.
MOST_DOUBT = 0.5
VAGUE = Note(
    "vague-site",
    "This site's coverage is low and hardly known, so it does not set the common level.",
)
FURTHEST = 10
TOO_FAR = Note(
    "too-far",
    f"This site is too little sampled to set the common coverage, and would need over {FURTHEST} "
    "times its effort to reach it. Its value is withheld. To include it, compare by size.",
)
# A coverage holds nobody back if the median site shows this share of its kinds there.
ENOUGH_KINDS = 2 / 3
FEW_DRAWS = 3
SHALLOW = SharedNote(
    "shallow-level",
    f"Most sites reach the common coverage in under {FEW_DRAWS} draws, where they can hardly "
    "differ. Compare by size, or give a higher coverage.",
)


class Reach(NamedTuple):
    """What a site reaches with twice its effort."""

    sample: Spectrum
    level: float
    doubt: float = 0
    """How far apart the limits of a coverage lie."""


def compare(
    samples: Sites,
    q: ArrayLike = (0, 1, 2),
    *,
    by: str = "coverage",
    size: float | None = None,
    coverage: float | None = None,
    least: float | None = None,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Table:
    """Estimate every site's diversity at a common `size` or `coverage`.

    Unless the level is given, it is chosen `by` "coverage" or "size" as in Chao et al. (2014):
    the highest that every site reaches with twice its effort. Equal coverage is the fairer,
    since a sample of a given size shows less of a richer community. A few sites that are tiny, or
    hardly know their coverage, do not hold the others back, except with iNEXT's methods.

    Parameters
    ----------
    samples
        Samples by name, as `read` or `read_survey` gives them.
    q
        The order, or several: 0 is richness, 1 Shannon diversity and 2 Simpson diversity.
    by
        "size" or "coverage": what the sites share, if neither level is given.
    size
        A total of draws, or of units for presence data.
    coverage
        A sample coverage, in place of `size`.
    least
        The size under which a site does not set the level, in place of the rule for tiny ones.
    method
        "chao" for iNEXT's curves, "chiu-chao" or "observed", in place of the default.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Chao and Jost (2012); Chao et al. (2014).

    Examples
    --------
    >>> sites = {"a": Spectrum({1: 9, 2: 4, 13: 1}), "b": Spectrum({1: 2, 5: 4, 18: 1})}
    >>> compare(sites, q=2, by="size").column("size")
    [60.0, 60.0]
    """
    check_confidence(confidence)
    sites: dict[str, Spectrum] = {
        name: each for name, each in every_sample(samples).items() if each is not None
    }
    for sample in sites.values():
        check_sample(sample)
    reach_of = choose({"coverage": _doubled_coverage, "size": _doubled_size}, by, "level")
    if len(presence := {bool(sample.units) for sample in sites.values()}) > 1:
        raise InputError("Some sites hold counts and some presence data. Compare like with like.")
    if any(np.ndim(level) for level in (size, coverage) if level is not None):
        raise InputError("Compare at one size or coverage. For several, use diversity_table.")
    if method == "observed":
        raise InputError("Observed values are not at a common level. Use diversity_table.")
    tabulate = partial(
        diversity_table, samples, q, method=method, max_kinds=max_kinds, confidence=confidence
    )
    if size is not None or coverage is not None:
        return tabulate(size=size, coverage=coverage)

    chao, reach = choose(METHODS, method or "default"), {}
    with fitted_together(sites.values()):
        for name, sample in sites.items():
            # A site that is refused here is refused again, with its reason, in the table.
            with suppress(UnseenError):
                if method == "chiu-chao":
                    sample, _ = without_spurious_singletons(sample)
                if found := reach_of(Site(sample, confidence, chao, max_kinds)):
                    reach[name] = found
    if not reach:
        raise InputError(
            f"No site can set a common {by}: each is empty, filtered, censored or without "
            "repeats. Give a size, or compare by size."
        )
    if least is not None:
        aside = {name: TINY for name in reach if sites[name].size < least}
    else:
        # Of two sites, neither is the exception.
        aside = _exceptions(sites, reach, by) if len(reach) > 2 and not chao else {}
    limiting = min(reach, key=lambda name: (name in aside, reach[name].level))
    level = reach[limiting].level
    if by == "coverage":
        draws = median(each.sample.draws for each in reach.values())
        level = min(level, ALL_BUT_COMPLETE if chao else highest_told(draws))
    table = tabulate(size=level) if by == "size" else tabulate(coverage=level)
    text = f"With twice its effort this site reaches the common {by}, {readable(level)}."
    notes = {name: (note,) for name, note in aside.items() if reach[name].level < level}
    notes[limiting] = (Note("limiting-site", text, by=by, level=level),)
    if by == "coverage" and least is None:
        for row in table:
            if row["sample"] in aside and row["size"] > FURTHEST * sites[row["sample"]].size:
                row.update(dict.fromkeys(("size", *Band._fields), math.nan), notes=())
                notes[row["sample"]] = (TOO_FAR,)
    shown = [row["size"] for row in table if row["size"] > 0]
    shallow = by == "coverage" and not presence.pop() and shown and median(shown) < FEW_DRAWS
    for row in table:
        row["notes"] += (SHALLOW,) * bool(shallow) + notes.get(row["sample"], ())
    return table


def highest_told(draws: float) -> float:
    """The highest coverage that twice so many draws could tell from 1: all but one of them."""
    return min(1 - 1 / (2 * draws), ALL_BUT_COMPLETE)


def _exceptions(sites: dict[str, Spectrum], reach: dict[str, Reach], by: str) -> dict[str, Note]:
    """Name the few sites that say too little to be allowed to hold the others back, and why."""
    presence = any(each.units for each in sites.values())
    least = tiny_below([each.size for each in sites.values()], presence, by)
    found = {name: TINY for name in reach if sites[name].size < least}
    if by == "size":
        return found
    lowest = sorted(reach, key=lambda name: reach[name].level)[: round(MOST_TINY * len(reach))]
    found = {name: VAGUE for name in lowest if reach[name].doubt > MOST_DOUBT} | found
    if not found:
        return found
    # A site that is set aside is extrapolated far or withheld, which a small loss is not worth.
    harmless = median(_coverage_showing(each.sample, ENOUGH_KINDS) for each in reach.values())
    return {name: note for name, note in found.items() if reach[name].level < harmless}


def _coverage_showing(sample: Spectrum, share: float) -> float:
    """The coverage of a subsample that shows about this `share` of the sample's kinds."""
    sizes = np.unique(np.geomspace(1, sample.size, 24).round()).clip(max=sample.size)
    size = np.interp(share * sample.kinds, rarefied_kinds(sample, sizes), sizes)
    return float(rarefied_coverage(sample, size))


def tiny_below(sizes: Collection[float], presence: bool, by: str = "size") -> float:
    """Return the size under which a site is a tiny exception among sites of these `sizes`.

    >>> [tiny_below([3, typical, typical], presence=False) for typical in (20, 60, 300)]
    [5.0, 10, 30.0]
    """
    # A site's coverage is itself an estimate, and a small site's is often low by chance.
    typical = median(sizes) * (2 if by == "coverage" else 1)
    small = SMALL_UNITS if presence else SMALL_DRAWS
    spared = sorted(sizes)[round(MOST_TINY * len(sizes))]
    return min(max(typical / 10, min(typical / 4, small)), spared)


def differences(comparison: Table, *, against: str | None = None) -> Table:
    """Subtract each site of a `compare` table from each earlier one, or one site from all.

    The limits combine the two sites' own, side by side (Zou and Donner 2008), and take the
    samples as independent. Each holds for its one pair: among many, some exclude 0 by chance.

    Parameters
    ----------
    comparison
        The rows of `compare`.
    against
        The site to subtract from all others.

    References
    ----------
    Zou and Donner (2008).

    Examples
    --------
    >>> sites = {"a": Spectrum({50: 10}), "b": Spectrum({100: 2})}
    >>> (row,) = differences(compare(sites, q=0, size=200))
    >>> row["sample"], row["minus"], round(row["difference"]), row["low"] > 0
    ('a', 'b', 8, True)
    """
    sites: dict[str, list[Row]] = {}
    for row in comparison:
        sites.setdefault(row["sample"], []).append(row)
    if len(sites) < 2:
        raise InputError(f"A difference needs two sites; found {len(sites)}.")
    if len({len(rows) for rows in sites.values()}) > 1:
        raise InputError("Each site needs the same rows, one for each order, as `compare` gives.")
    if against is not None:
        choose(sites, against, "site")
        pairs = [(name, against) for name in sites if name != against]
    elif len(comparison) * (len(sites) - 1) / 2 > MOST_POINTS:
        raise InputError(
            f"{len(sites):,} sites give over {MOST_POINTS:,} differences. "
            "Name one site to set the others against."
        )
    else:
        pairs = list(combinations(sites, 2))
    places = {name: place for place, name in enumerate(sites)}
    first, second = np.transpose([(places[a], places[b]) for a, b in pairs])
    bands = np.array(
        [[[row[field] for row in rows] for rows in sites.values()] for field in Band._fields]
    )
    gaps = np.reshape(difference(Band(*bands[:, first]), Band(*bands[:, second])), (3, -1)).tolist()
    theirs = {
        name: [tuple(note.about(f"Site {name}") for note in row["notes"]) for row in rows]
        for name, rows in sites.items()
    }
    asked = (
        (a, b, row["q"], (*row["notes"], *notes))
        for a, b in pairs
        for row, notes in zip(sites[a], theirs[b], strict=True)
    )
    return Table(
        {
            "sample": a,
            "minus": b,
            "q": q,
            "difference": gap,
            "low": low,
            "high": high,
            "notes": notes,
        }
        for (a, b, q, notes), gap, low, high in zip(asked, *gaps, strict=True)
    )


def _doubled_size(site: Site) -> Reach | None:
    return Reach(site.sample, 2.0 * site.source.size) if site.source.size_known else None


def _doubled_coverage(site: Site) -> Reach | None:
    """A site that cannot tell its coverage would drag every other down to a single draw."""
    told = site.tells_coverage or (site.chao and site.filtered)
    if not (told and site.sample.draws_known):
        return None
    chance, low, high = np.ravel(site.chance_new(np.array([2 * site.n]))).tolist()
    return Reach(site.sample, 1 - chance, high - low)
