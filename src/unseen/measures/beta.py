"""Beta diversity: how many wholly distinct sites would differ as much as these?

References
----------
Chao, A. et al. (2023). Rarefaction and extrapolation with beta diversity under a framework of Hill
numbers: the iNEXT.beta3D standardization. Ecological Monographs 93, e1588.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import boxcox

from unseen.measures.batch import UNANSWERED, Row, Table
from unseen.measures.factor import level_differences
from unseen.measures.hill.answers import OUT_OF_REACH, questions
from unseen.measures.hill.partition import Partition
from unseen.measures.hill.related import Related, RelatedSpectrum, checked_order
from unseen.measures.joint import LabelledSites
from unseen.measures.relatives import unrelated
from unseen.values.arguments import Floats, Seed, check_confidence, choose
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Band
from unseen.values.notes import Note, listing
from unseen.values.spectrum import check_sample
from unseen.values.survey import Survey

DISSIMILARITIES = ("sorensen", "jaccard", "sorensen-turnover", "jaccard-turnover")
MEASURES = ("gamma", "alpha", "beta", *DISSIMILARITIES)
MOST_PAIRS = 50_000

FAR = Note(
    "far-beyond",
    "This coverage takes more than twice the samples, where the limits rest on the model.",
)
Sets = list[tuple[Row, list[str]]]


def beta(
    sites: LabelledSites,
    q: ArrayLike = (0, 1, 2),
    *,
    coverage: ArrayLike | None = None,
    pairs: bool = False,
    within: Mapping[str, str] | None = None,
    method: str | None = None,
    confidence: float = 0.95,
    rng: Seed = 0,
) -> Table:
    """Estimate gamma, alpha, beta and four dissimilarities at a common `coverage`.

    `sites` is a Survey, a {kind: count} for each name, or what `with_tree` or `with_traits` gives.
    They are taken all together, in `pairs`, or `within` the group that is given for each. The
    default coverage is the highest that all reach with twice the effort.

    Beta runs from 1, for identical sites, to their number, and a dissimilarity from 0 to 1. Every
    site weighs the same: larger samples are thinned at random, by `rng`. `method="chao"` gives
    iNEXT.beta3D's values, in which a site weighs by its sample.

    >>> pond, bog = {"newt": 9, "frog": 5, "eel": 2}, {"adder": 9, "toad": 5, "crane": 2}
    >>> table = beta({"pond": pond, "bog": bog}, q=1, coverage=0.9)
    >>> {row["measure"]: round(row["value"], 2) for row in table[2:4]}
    {'beta': 2.0, 'sorensen': 1.0}
    """
    check_confidence(confidence)
    chao = choose({"default": False, "chao": True}, method or "default")
    samples, seed = related_samples(sites), int(np.random.default_rng(rng).integers(2**62))
    orders = [checked_order(each) for each in questions(np.ravel(q), None, None)[0].tolist()]
    sets, empty = _sets(samples, pairs, within)

    def partition(names: list[str]) -> Partition:
        return Partition(usable(samples, names, chao), confidence, chao, seed)

    first = partition(sets[0][1]) if len(sets) == 1 else None
    if coverage is None:
        reached = []
        for _, names in sets:
            with suppress(MethodError):
                reached.append((first or partition(names)).coverage_after(np.array([2.0])))
        if not reached:
            partition(sets[0][1])
        levels = np.min(reached, axis=0)
    elif ((levels := questions(0, None, np.ravel(coverage))[1]) == 1).any():
        raise InputError("Beta needs a coverage below 1. For whole populations, use overlap.")
    table = Table()
    for label, names in sets:
        try:
            rows = list(_rows(first or partition(names), names, orders, levels, len(sets) == 1))
        except MethodError as error:
            blank = UNANSWERED | {"notes": (error.note,)}
            cases = product(orders, levels.tolist(), MEASURES)
            rows = [{"q": o, "coverage": c, "measure": m} | blank for o, c, m in cases]
        table += (label | row | {"notes": empty + row["notes"]} for row in rows)
    return table


def beta_matrix(table: Sequence[Row], measure: str = "sorensen") -> Table:
    """Lay out one measure of `beta(pairs=True)`, at one order and coverage, as a square matrix.

    >>> sites = {"pond": {"newt": 9, "frog": 5}, "bog": {"toad": 9, "crane": 5}}
    >>> [round(x, 6) for x in beta_matrix(beta(sites, 1, coverage=0.9, pairs=True)).column("bog")]
    [1.0, 0.0]
    """
    choose(dict.fromkeys(MEASURES[2:]), measure, "measure for a matrix")
    rows = [row for row in table if row["measure"] == measure]
    if not rows or "first" not in rows[0] or len({(r["q"], r["coverage"]) for r in rows}) > 1:
        raise InputError("A matrix holds pairs at one order and one coverage. Give one of each.")
    cells = {(row["first"], row["second"]): row["value"] for row in rows}
    names = list(dict.fromkeys(name for pair in cells for name in pair))
    cells |= {(b, a): value for (a, b), value in cells.items()}
    cells |= {(name, name): float(measure == "beta") for name in names}
    return Table({"": a} | {b: cells.get((a, b), math.nan) for b in names} for a in names)


def beta_differences(table: Sequence[Row], factor: Mapping[str, object], **options: Any) -> Table:
    """Test a `factor`, which gives each group's level, on the rows of `beta(within=...)`.

    The groups are the replicates. The `options` are those of `level_differences`.
    """
    if not all("group" in row and "first" not in row for row in table):
        raise InputError("A test needs a row for each group, as beta(within=...) gives.")
    rows = [row | {"sample": row["group"]} for row in table]
    return level_differences(rows, factor, by=("q", "coverage", "measure"), **options)


def dissimilarity(beta: ArrayLike, sites: int, power: float) -> Floats:
    """Stretch beta to run from 0 to 1: (β^e − 1)/(N^e − 1), and ln β/ln N at e = 0."""
    return np.asarray(boxcox(np.asarray(beta, float), power) / boxcox(sites, power))


def related_samples(sites: LabelledSites) -> dict[str, RelatedSpectrum | None]:
    """List the samples with their kinship. An empty one is None."""
    given = not isinstance(sites, Survey) and isinstance(sites, Mapping)
    related = [each for each in sites.values() if isinstance(each, Related)] if given else []
    if related and (len(related) < len(sites) or len({id(each.kinship) for each in related}) > 1):
        raise InputError("All the sites must come from one call of with_tree or with_traits.")
    found: Any = sites if related else unrelated(sites)
    for sample in found.values():
        check_sample(sample)
    if len({not sample.units for sample in found.values()}) > 1:
        raise InputError("Some sites hold counts and others presence in units. Use one or other.")
    return {name: found.get(name) for name in getattr(found, "names", found)}


def _sets(
    samples: Mapping[str, RelatedSpectrum | None], pairs: bool, within: Mapping[str, str] | None
) -> tuple[Sets, tuple[Note, ...]]:
    """List the sets of sites with their labels, and a note for each site that is left out."""
    names = [name for name, sample in samples.items() if sample]
    empty = [name for name, sample in samples.items() if not sample]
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


def usable(samples: Mapping[str, Any], names: list[str], chao: bool) -> list[RelatedSpectrum]:
    if len(names) < 2:
        raise MethodError("Beta diversity needs two or more sites, and this group has one.")
    for name in names:
        if samples[name].diagnosis.filtered and not chao:
            raise MethodError(
                f"{name} seems to have lost its rarest kinds, so no coverage can be told. "
                "Use unfiltered counts, or the method chao to take them as they are."
            )
        if samples[name].diagnosis.sample.size < 2:
            raise MethodError(
                f"{name} is a single draw or unit, too small for beta. Leave it out with --ignore."
            )
    if not chao and all(samples[name].part.counts.max() == 1 for name in names):
        raise MethodError("No kind was seen twice at any one site, so no coverage can be told.")
    return [samples[name] for name in names]


def _rows(
    found: Partition, names: list[str], orders: list[float], levels: Floats, alone: bool
) -> Iterator[Row]:
    sizes = found.sizes_at(levels)
    lost, count = np.isnan(sizes.sum(axis=0)), len(names)
    far = (sizes[0] > 2.001 * found.pooled.n) | (sizes[1] > 2.001 * found.joint.n)
    notes = (*found.sites[0].notes, *_remarks(found, names, alone))
    for q in orders:
        gamma, alpha, ratio, _ = found.split(q, *np.where(lost, 1, sizes))
        low, high = ratio.low.clip(1, count), ratio.high.clip(1, count)
        ratio = Band(ratio.value, np.minimum(low, ratio.value), np.maximum(high, ratio.value))
        stretched = (dissimilarity(ratio, count, power) for power in (1 - q, q - 1, 1, -1))
        bands = np.array([gamma, alpha, ratio, *stretched]).transpose(2, 0, 1)
        bands[lost] = np.nan
        for place, coverage in enumerate(levels.tolist()):
            remarks = notes + (OUT_OF_REACH,) * int(lost[place]) + (FAR,) * int(far[place])
            for measure, (value, least, most) in zip(MEASURES, bands[place].tolist(), strict=True):
                band = {"value": value, "low": least, "high": most, "notes": remarks}
                yield {"q": q, "coverage": coverage, "measure": measure} | band


def _remarks(found: Partition, names: list[str], alone: bool) -> Iterator[Note]:
    for name, site in zip(names, found.sites, strict=True):
        yield from (note.about(name) for note in site.diagnosis.notes)
    presence = bool(found.sites[0].units)
    if found.unequal and found.chao and presence:
        text = f"Only the first {found.least:,} units of each site are used."
        yield Note("first-units", text, units=found.least)
    elif found.unequal and not found.chao:
        size = f", of {found.least:,} {'units' if presence else 'draws'}" if alone else " beside it"
        text = f"So that sites weigh the same, each is thinned to the smallest sample{size}."
        yield Note("thinned", text, size=found.least)
