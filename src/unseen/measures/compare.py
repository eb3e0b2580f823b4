"""Compare sites fairly: all at one size or one coverage, and each pair by its difference."""

from contextlib import suppress
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from unseen.diagnosis import without_spurious_singletons
from unseen.forecasting.default import fitted_together
from unseen.measures.batch import Row, Sites, Table, every_sample
from unseen.measures.diversity import diversity_table
from unseen.measures.hill.answers import METHODS, MOST_POINTS
from unseen.measures.hill.site import Site
from unseen.values.arguments import check_confidence, choose
from unseen.values.display import readable
from unseen.values.errors import InputError, UnseenError
from unseen.values.estimate import Band
from unseen.values.limits import difference
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

# A coverage of 1 means the population. Sites that seem complete meet where they become so.
ALL_BUT_COMPLETE = 1 - 1e-9


def compare(
    samples: Sites,
    q: ArrayLike = (0, 1, 2),
    *,
    by: str = "coverage",
    size: float | None = None,
    coverage: float | None = None,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Table:
    """Estimate every site's diversity at a common `size` or `coverage`.

    Unless the level is given, it is chosen `by` "coverage" or "size" as in Chao et al. (2014):
    the highest that every site reaches with twice its effort. Equal coverage is the fairer,
    since a sample of a given size shows less of a richer community.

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
    level_of = choose({"coverage": _doubled_coverage, "size": _doubled_size}, by, "level")
    if len({not sample.units for sample in sites.values()}) > 1:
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

    chao, levels = choose(METHODS, method or "default"), {}
    with fitted_together(sites.values()):
        for name, sample in sites.items():
            # A site that is refused here is refused again, with its reason, in the table.
            with suppress(UnseenError):
                if method == "chiu-chao":
                    sample, _ = without_spurious_singletons(sample)
                if (level := level_of(Site(sample, confidence, chao, max_kinds))) is not None:
                    levels[name] = level
    if not levels:
        raise InputError(
            f"No site can set a common {by}: each is empty, filtered, censored or without "
            "repeats. Give a size, or compare by size."
        )
    limiting = min(levels, key=levels.__getitem__)
    table = tabulate(size=levels[limiting]) if by == "size" else tabulate(coverage=levels[limiting])
    text = f"With twice its effort this site reaches the common {by}, {readable(levels[limiting])}."
    note = Note("limiting-site", text, by=by, level=levels[limiting])
    for row in table:
        row["notes"] += (note,) * (row["sample"] == limiting)
    return table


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
    return Table(
        _difference(*rows) for a, b in pairs for rows in zip(sites[a], sites[b], strict=True)
    )


def _difference(a: Row, b: Row) -> Row:
    gap, low, high = difference(*(Band(row["value"], row["low"], row["high"]) for row in (a, b)))
    theirs = (note.about(f"Site {b['sample']}") for note in b["notes"])
    return {
        "sample": a["sample"],
        "minus": b["sample"],
        "q": a["q"],
        "difference": gap,
        "low": float(low),
        "high": float(high),
        "notes": tuple(dict.fromkeys([*a["notes"], *theirs])),
    }


def _doubled_size(site: Site) -> float | None:
    return 2.0 * site.source.size if site.source.size_known else None


def _doubled_coverage(site: Site) -> float | None:
    """A site that cannot tell its coverage would drag every other down to a single draw."""
    told = site.tells_coverage or (site.chao and site.filtered)
    if not (told and site.sample.draws_known):
        return None
    return min(float(1 - site.chance_new(np.array([2 * site.n])).value[0]), ALL_BUT_COMPLETE)
