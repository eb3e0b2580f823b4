"""Beta diversity: how many wholly distinct sites would differ as much as these?

References
----------
Chao, A. et al. (2023). Rarefaction and extrapolation with beta diversity under a framework of Hill
numbers: the iNEXT.beta3D standardization. Ecological Monographs 93, e1588.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unseen.measures.batch import UNANSWERED, Row, Table
from unseen.measures.beta_curves import ALONE, Answer, Partitions
from unseen.measures.factor import level_differences
from unseen.measures.hill.answers import questions
from unseen.measures.hill.partition import observed_split
from unseen.measures.hill.related import (
    Related,
    RelatedSpectrum,
    checked_order,
)
from unseen.measures.joint import (
    AS_OBSERVED,
    LabelledSites,
    dissimilarity,
    only_lists,
    powers_at,
)
from unseen.measures.relatives import unrelated
from unseen.values.arguments import Floats, Seed, check_confidence, choose
from unseen.values.errors import InputError, MethodError
from unseen.values.notes import Note, SharedNote, listing
from unseen.values.survey import Survey

DISSIMILARITIES = tuple(powers_at(0))
MEASURES = ("gamma", "alpha", "beta", *DISSIMILARITIES)
MOST_PAIRS = 50_000
Sets = list[tuple[Row, list[str]]]


def beta(
    sites: LabelledSites,
    q: ArrayLike = (0, 1, 2),
    *,
    coverage: ArrayLike | None = None,
    pairs: bool = False,
    within: Mapping[str, str] | None = None,
    method: str | None = None,
    confidence: float | None = 0.95,
    rng: Seed = 0,
    progress: Callable[[float], object] | None = None,
) -> Table:
    """Estimate gamma, alpha, beta and four dissimilarities at a common coverage.

    Beta runs from 1, for identical sites, to their number, and a dissimilarity from 0 to 1. Every
    site weighs the same, so larger samples are thinned at random.

    Parameters
    ----------
    sites
        A Survey, a {kind: count} for each name, or what `with_tree` or `with_traits` gives.
    q
        The orders.
    coverage
        One or several. By default, the highest that all sets reach with twice the effort. For
        species at q = 0, 1 and 2, a coverage of 1 gives the populations' beta, as `overlap` does.
    pairs
        Take every two sites, not all of them together.
    within
        The group of each site. Each group is then taken by itself.
    method
        "observed" takes the samples as they stand, and is the default for amounts such as cover,
        and for lists of kinds. "chao" gives iNEXT.beta3D's values, in which a site weighs by its
        sample.
    confidence
        The level of the intervals. None leaves them out, which is quicker.
    rng
        Seeds the thinning.
    progress
        Is told the share of the work that is done.

    References
    ----------
    Chao et al. (2023); Chao et al. (2019) for traits.

    Examples
    --------
    >>> pond, bog = {"newt": 9, "frog": 5, "eel": 2}, {"adder": 9, "toad": 5, "crane": 2}
    >>> table = beta({"pond": pond, "bog": bog}, q=1, coverage=0.9)
    >>> {row["measure"]: round(row["value"], 2) for row in table[2:4]}
    {'beta': 2.0, 'sorensen': 1.0}
    """
    if confidence is not None:
        check_confidence(confidence)
    choose(dict.fromkeys(["default", "observed", "chao"]), method or "default")
    samples, seed = related_samples(sites), int(np.random.default_rng(rng).integers(2**62))
    orders = [checked_order(each) for each in questions(np.ravel(q), None, None)[0].tolist()]
    (sets, empty), report = _sets(samples, pairs, within), progress or (lambda _: None)
    answers: Iterator[Answer | Note]
    if _as_observed(samples, method, coverage):
        answers = (_observed(samples, names, orders) for _, names in sets)
        levels, done = np.array([np.nan]), 0.0
    else:
        partitions = Partitions(
            samples, [names for _, names in sets], confidence, method == "chao", seed
        )
        # Finding the coverage takes about this part of the time.
        done = 0.0 if coverage is not None else 0.1 if confidence else 0.25
        if coverage is None:
            levels = partitions.common_coverage(lambda share: report(done * share))
        else:
            levels = questions(0, None, np.ravel(coverage))[1]
        answers = partitions.answers(orders, levels, beyond=coverage is not None)
    table = Table()
    for place, ((label, names), answer) in enumerate(zip(sets, answers, strict=True)):
        table += _rows(label, len(names), orders, levels, answer, empty)
        report(done + (1 - done) * (place + 1) / len(sets))
    return table


def beta_matrix(table: Sequence[Row], measure: str = "sorensen") -> Table:
    """Lay out one measure of `beta(pairs=True)`, at one order and coverage, as a square matrix.

    Parameters
    ----------
    table
        The rows of `beta`.
    measure
        "beta", or one of the dissimilarities.

    Examples
    --------
    >>> sites = {"pond": {"newt": 9, "frog": 5}, "bog": {"toad": 9, "crane": 5}}
    >>> [round(x, 6) for x in beta_matrix(beta(sites, 1, coverage=0.9, pairs=True)).column("bog")]
    [1.0, 0.0]
    """
    choose(dict.fromkeys(MEASURES[2:]), measure, "measure for a matrix")
    rows = [row for row in table if row["measure"] == measure]
    asked = {(row["q"], str(row["coverage"])) for row in rows}
    if not rows or "first" not in rows[0] or len(asked) > 1:
        raise InputError("A matrix holds pairs at one order and one coverage. Give one of each.")
    cells = {(row["first"], row["second"]): row["value"] for row in rows}
    names = list(dict.fromkeys(name for pair in cells for name in pair))
    cells |= {(b, a): value for (a, b), value in cells.items()}
    cells |= {(name, name): float(measure == "beta") for name in names}
    return Table({"": a} | {b: cells.get((a, b), math.nan) for b in names} for a in names)


def beta_differences(table: Sequence[Row], factor: Mapping[str, object], **options: Any) -> Table:
    """Test a `factor`, which gives each group's level, on the rows of `beta(within=...)`.

    The groups are the replicates.

    Parameters
    ----------
    table
        The rows of `beta`.
    factor
        The level of each group.
    options
        Those of `level_differences`, such as `block`.
    """
    if not all("group" in row and "first" not in row for row in table):
        raise InputError("A test needs a row for each group, as beta(within=...) gives.")
    rows = [row | {"sample": row["group"]} for row in table]
    observed = all(math.isnan(row["coverage"]) for row in rows)
    by = ("q", "measure") if observed else ("q", "coverage", "measure")
    return level_differences(rows, factor, by=by, **options)


def related_samples(sites: LabelledSites) -> dict[str, Related | None]:
    """List the samples with their kinship. An empty one is None."""
    given = not isinstance(sites, Survey) and isinstance(sites, Mapping)
    related = [each for each in sites.values() if isinstance(each, Related)] if given else []
    if related and (len(related) < len(sites) or len({id(each.kinship) for each in related}) > 1):
        raise InputError("All the sites must come from one call of with_tree or with_traits.")
    found: Any = sites if related else unrelated(sites)
    if len({not sample.part.units for sample in found.values()}) > 1:
        raise InputError("Some sites hold counts and others presence in units. Use one or other.")
    return {name: found.get(name) for name in getattr(found, "names", found)}


def _sets(
    samples: Mapping[str, Related | None], pairs: bool, within: Mapping[str, str] | None
) -> tuple[Sets, tuple[Note, ...]]:
    """List the sets of sites with their labels, and a note for each site that is left out."""
    names = [name for name, sample in samples.items() if sample is not None]
    empty = [name for name, sample in samples.items() if sample is None]
    if len(names) < 2:
        raise InputError(f"Beta diversity needs two or more sites with counts; found {len(names)}.")
    if within is not None and (lost := [name for name in names if not within.get(name)]):
        raise InputError(f"There is no group for {listing(lost)}.")
    groups: dict[str | None, list[str]] = {}
    for name in names:
        groups.setdefault(None if within is None else within[name], []).append(name)
    if max(map(len, groups.values())) < 2:
        raise InputError("Every group has just one site, and beta diversity needs two or more.")
    if pairs and sum(math.comb(len(each), 2) for each in groups.values()) > MOST_PAIRS:
        raise InputError(
            f"{len(names):,} sites make more than the limit of {MOST_PAIRS:,} pairs. "
            "Pool the sites, or take the pairs within groups."
        )
    sets: Sets = []
    for group, members in groups.items():
        label: Row = {} if group is None else {"group": group}
        if pairs:
            sets += (
                (label | {"first": a, "second": b}, [a, b]) for a, b in combinations(members, 2)
            )
        else:
            sets.append((label and label | {"sites": len(members)}, members))
    return sets, tuple(Note("empty", f"{n} is empty, and is left out.", about=n) for n in empty)


def _as_observed(samples: Mapping[str, Any], method: str | None, coverage: object) -> bool:
    """Amounts, and lists of kinds, do not say what was missed."""
    present = [sample for sample in samples.values() if sample is not None]
    amounts = not all(isinstance(sample, RelatedSpectrum) for sample in present)
    listed = not amounts and only_lists(present)
    if method == "observed" and coverage is not None:
        raise InputError('"observed" takes the samples as they are. Give it no coverage.')
    if method == "observed" or ((amounts or listed) and method != "chao" and coverage is None):
        return True
    if amounts:
        raise InputError(
            "These are amounts and not counts, so they have no coverage. Leave out the coverage "
            "and the method, for the observed values."
        )
    return False


def _observed(samples: Mapping[str, Any], names: list[str], orders: list[float]) -> Answer | Note:
    if len(names) < 2:
        return MethodError(ALONE).note
    sites, bands = [samples[name] for name in names], np.full((len(orders), 3, 3, 1), np.nan)
    bands[:, :, 0, 0] = np.transpose(observed_split(sites, np.array(orders)))
    about_all = (note for note in sites[0].notes if isinstance(note, SharedNote))
    return Answer(bands, [(*about_all, AS_OBSERVED)])


def _rows(
    label: Row,
    count: int,
    orders: list[float],
    levels: Floats,
    answer: Answer | Note,
    empty: tuple[Note, ...],
) -> Iterator[Row]:
    if isinstance(answer, Note):
        for q, coverage, measure in product(orders, levels.tolist(), MEASURES):
            asked = {"q": q, "coverage": coverage, "measure": measure}
            yield label | asked | UNANSWERED | {"notes": (*empty, answer)}
        return
    for q, split in zip(orders, answer.bands, strict=True):
        stretched = (dissimilarity(split[2], count, power) for power in powers_at(q).values())
        bands = np.array([*split, *stretched]).transpose(2, 0, 1).tolist()
        for coverage, own, notes in zip(levels.tolist(), bands, answer.notes, strict=True):
            for measure, (value, low, high) in zip(MEASURES, own, strict=True):
                band = {"value": value, "low": low, "high": high, "notes": empty + notes}
                yield label | {"q": q, "coverage": coverage, "measure": measure} | band
