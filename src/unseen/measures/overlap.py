"""How much do sites have in common, counting the kinds that their samples missed?

The number shared, Sørensen's index and Jaccard's compare the lists of kinds. Horn's index and
Morisita-Horn compare the kinds' shares, and every site weighs the same, whatever its sample's size.
The last four are one minus `beta`'s dissimilarities at q = 0, 1 and 2, and are worked out there.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from math import comb, inf, nan

import numpy as np

from unseen.measures import overlap_bounds as bounds
from unseen.measures.batch import Row, Table
from unseen.measures.hill import population
from unseen.measures.hill.matching import Measured, morisita_horn
from unseen.measures.joint import (
    AS_OBSERVED,
    Joint,
    LabelledSites,
    SiteCounts,
    Units,
    aligned,
    dissimilarity,
    only_lists,
    powers_at,
    survey_of_sites,
    without_empty,
)
from unseen.values.arguments import Floats, check_confidence, choose
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.survey import Survey

LOWER_BOUND = Note(
    "lower-bound",
    "The number shared is a lower bound: any number of very rare kinds may be shared too.",
)
# The order and the dissimilarity of `beta` that each index is one minus.
SIMILARITIES = {
    "sorensen": (0, "sorensen"),
    "jaccard": (0, "jaccard"),
    "horn": (1, "sorensen"),
    "morisita-horn": (2, "sorensen"),
}
INDICES = ("shared", *SIMILARITIES)
MOST_PAIRS = 500_000


@dataclass(frozen=True, eq=False)
class Overlap(Estimate):
    """An Estimate that also gives the index of the samples as they stand."""

    observed: float = nan


def overlap(
    sites: LabelledSites,
    index: str,
    *,
    units: Units = None,
    coverage: float | str = 1,
    method: str | None = None,
    confidence: float = 0.95,
) -> Overlap:
    """Estimate one of the `INDICES` for the populations behind two or more samples.

    Parameters
    ----------
    sites
        A Survey, or a {kind: count} for each name. Empty sites are left out. A kind that is spelt
        differently at two sites counts as two kinds.
    index
        "shared", "sorensen", "jaccard", "horn" or "morisita-horn".
    units
        The number of sampling units, for all sites or for each, if the counts are frequencies.
    coverage
        Below 1, compare samples of that coverage, as `beta` does, and not whole populations.
        "common" is the highest that twice the effort reaches.
    method
        "chao" gives SpadeR's values, with wider limits that need no model.
    confidence
        The level of the interval.

    References
    ----------
    Morisita (1959); Horn (1966); Chao et al. (2008); Pan, Chao and Foissner (2009).

    Examples
    --------
    >>> pond = {"newt": 9, "frog": 5, "toad": 1, "eel": 1}
    >>> bog = {"newt": 1, "frog": 6, "toad": 2, "adder": 4}
    >>> similarity = overlap({"pond": pond, "bog": bog}, "sorensen", method="chao")
    >>> similarity.observed, round(similarity.value, 2)
    (0.75, 0.64)
    """
    [row] = overlap_table(
        sites, [index], units=units, coverage=coverage, method=method, confidence=confidence
    )
    value, low, high = row["value"], row["low"], row["high"]
    return Overlap(value, low, high, index, row["notes"], confidence, row["observed"])


def overlap_table(
    sites: LabelledSites,
    indices: Sequence[str] | None = None,
    *,
    pairs: bool = False,
    units: Units = None,
    coverage: float | str = 1,
    method: str | None = None,
    confidence: float = 0.95,
    progress: Callable[[float], object] | None = None,
) -> Table:
    """Give a row for each index: of all the sites together or, with `pairs`, of every two.

    Parameters
    ----------
    sites, units, coverage, method, confidence
        As for `overlap`.
    indices
        The indices to give, by default all five. At a coverage there is no "shared".
    pairs
        Take every two sites. A pair with an empty site gets rows of NaN and a note.
    progress
        Is told the share of the pairs that is done.

    References
    ----------
    Morisita (1959); Horn (1966); Chao et al. (2008); Pan, Chao and Foissner (2009).

    Examples
    --------
    >>> sites = {"a": [9, 5, 2], "b": [4, 0, 7], "c": [0, 0, 0]}
    >>> overlap_table(sites, ["shared"], pairs=True).column("value")
    [2.0, nan, nan]
    """
    usual = INDICES if coverage == 1 else tuple(SIMILARITIES)
    names = [indices] if isinstance(indices, str) else usual if indices is None else indices
    for name in names:
        choose(dict.fromkeys(INDICES), name, "index")
    check_confidence(confidence)
    survey = survey_of_sites(sites, units)
    if pairs and comb(len(survey.names), 2) > MOST_PAIRS:
        raise InputError(
            f"{len(survey.names):,} sites make more than the limit of {MOST_PAIRS:,} pairs. "
            "Pool the sites into groups, or take fewer at a time."
        )
    chao = choose({"default": False, "chao": True}, method or "default")
    if coverage != 1:
        return _at_coverage(survey, names, coverage, pairs, method, confidence, progress)
    found = aligned(survey)
    present, empty = without_empty(found)
    if not pairs or len(found) < 2:
        if len(present) < 2:
            raise InputError(f"Overlap needs two or more sites with counts; found {len(present)}.")
        sets: Iterator[Sequence[SiteCounts]] = iter([present])
    else:
        sets = combinations(present, 2)
    listed = not chao and only_lists(site.sample for site in present)
    answers = chain.from_iterable(
        rows_of_sets(joint, names, confidence, chao, listed) for joint in Joint.batches(sets)
    )
    if not pairs:
        label = {"sites": len(present)}
        return Table(label | row | {"notes": empty + row["notes"]} for row in next(answers))
    table, blank = Table(), dict.fromkeys(Measured._fields, nan)
    for done, (first, second) in enumerate(combinations(found, 2), 1):
        if found[first] and found[second]:
            rows = next(answers)
        else:
            _, notes = without_empty({first: found[first], second: found[second]})
            rows = [{"index": name, **blank, "notes": notes} for name in names]
        table += ({"first": first, "second": second} | row for row in rows)
        if progress:
            progress(done / comb(len(found), 2))
    return table


def rows_of_sets(
    joint: Joint, names: Sequence[str], confidence: float, chao: bool = False, listed: bool = False
) -> Iterator[list[Row]]:
    """Yield each set's rows for whole populations, or as they stand if its kinds are `listed`."""
    orders = sorted({SIMILARITIES[name][0] for name in names if name != "shared"})
    found, count = dict[str, Floats](), joint.members
    if "shared" in names or (chao and 0 in orders):
        common = bounds.shared(joint, confidence)
        found["shared"] = np.array(common)
        found["shared"][1:3, joint.filtered] = np.outer([nan, 1], common.observed[joint.filtered])
    if chao:
        published: list[Callable[[], Measured]] = [
            lambda: bounds.sorensen(joint, common, confidence),
            lambda: bounds.horn(joint, confidence),
            lambda: morisita_horn(joint, confidence, by_units=False),
        ]
        betas = [population.as_beta(joint, q, published[q]()) for q in orders]
    else:
        betas = [*population.beta_of(joint, orders, confidence)] if orders else []
    for name in {*names} - {"shared"}:
        q, measure = SIMILARITIES[name]
        alike = 1 - dissimilarity(betas[orders.index(q)], count, powers_at(q)[measure])
        found[name] = alike[[0, 1, 3, 2]]
    numbers = np.reshape([found[name] for name in names], (len(names), 4, len(joint.filtered)))
    for place, own in enumerate(numbers.transpose(2, 0, 1).tolist()):
        sites, rows = joint.sites[place * count : (place + 1) * count], list[Row]()
        remarks = population.remarks(sites, 0), population.remarks(sites, 1)
        for name, (observed, value, low, high) in zip(names, own, strict=True):
            notes = remarks[name in ("horn", "morisita-horn")]
            if listed:
                value, notes = observed, (AS_OBSERVED,)
                low, high = (observed, inf) if name == "shared" else (0.0, 1.0)
            elif name == "shared" and not joint.filtered[place]:
                notes = (*notes[:-1], LOWER_BOUND)
            band = {"observed": observed, "value": value, "low": low, "high": high}
            rows.append({"index": name, **band, "notes": notes})
        yield rows


def _at_coverage(
    survey: Survey,
    names: Sequence[str],
    coverage: float | str,
    pairs: bool,
    method: str | None,
    confidence: float,
    progress: Callable[[float], object] | None,
) -> Table:
    """Turn `beta`'s rows into similarities."""
    from unseen.measures.beta import beta

    if "shared" in names:
        raise InputError("The number shared is for whole populations. Give it no coverage.")
    if np.ndim(coverage) or (isinstance(coverage, str) and coverage != "common"):
        raise InputError(f'The coverage must be one number, or "common"; found {coverage!r}.')
    orders = sorted({SIMILARITIES[name][0] for name in names})
    level = None if coverage == "common" else coverage
    asked = {"method": method, "confidence": confidence, "progress": progress}
    estimated = beta(survey, orders, coverage=level, pairs=pairs, **asked)  # type: ignore[arg-type]
    found: dict[tuple[str, ...], dict[tuple[float, str], Row]] = {}
    for row, seen in zip(
        estimated, beta(survey, orders, pairs=pairs, method="observed"), strict=True
    ):
        pair = (row["first"], row["second"]) if pairs else ()
        found.setdefault(pair, {})[row["q"], row["measure"]] = row | {"observed": seen["value"]}
    table = Table()
    for key, rows in found.items():
        label: Row = {"first": key[0], "second": key[1]} if key else {"sites": len(survey)}
        for name in names:
            row = rows[SIMILARITIES[name]]
            alike = (1 - row[field] for field in ("observed", "value", "high", "low"))
            band = dict(zip(Measured._fields, alike, strict=True))
            table.append(
                label | {"index": name, "coverage": row["coverage"], **band, "notes": row["notes"]}
            )
    return table
