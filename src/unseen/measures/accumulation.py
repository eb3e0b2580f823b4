"""How the list of kinds grows as sampling units are added, over all their orders."""

import numpy as np
from numpy.typing import ArrayLike

from unseen.measures.batch import Table
from unseen.measures.joint import Joint, LabelledSites, Site, aligned
from unseen.measures.rarefaction import rarefied_kinds
from unseen.values.arguments import Floats, Integers, as_counts
from unseen.values.errors import InputError
from unseen.values.estimate import normal_quantile
from unseen.values.limits import whole_limits
from unseen.values.spectrum import Spectrum

# The exact spread compares every two patterns of presence.
MOST_PATTERNS = 50_000
BLOCK = 2**19


def accumulation(
    units: LabelledSites, size: ArrayLike | None = None, *, confidence: float = 0.95
) -> Table:
    """Give the kinds found in 1, 2, ... of the units, or in each `size` of them.

    `units` holds the counts of each sampling unit, empty ones included; only presence matters.
    `kinds` and `sd` are the exact mean (Ugland, Gray and Ellingsen 2003) and standard deviation
    over all orders of these units, and `low` to `high` is where most orders lie. `collected`
    follows the order given, and `coleman` is Coleman's (1981) approximation to the mean.
    For the interval of a fresh survey, use `diversity`.

    >>> curve = accumulation({"a": {"oak": 3, "ash": 1}, "b": {"oak": 1}, "c": {"elm": 2}})
    >>> [round(kinds, 2) for kinds in curve.column("kinds")], curve.column("collected")
    ([1.33, 2.33, 3.0], [2, 2, 3])
    """
    z, listed = normal_quantile(confidence), list(aligned(units).values())
    sizes = as_counts(np.arange(1, len(listed) + 1) if size is None else size, "size").ravel()
    joint = _presence(listed)
    sample = _spectrum(np.bincount(joint.x.sum(axis=1).astype(int), joint.f), len(listed))
    kinds, sd = rarefied_kinds(sample, sizes), _spread(joint, sample, sizes)
    first_units = np.flatnonzero([bool(unit) for unit in listed])[joint.x.argmax(axis=1)]
    collected = np.cumsum(np.bincount(first_units + 1, joint.f, len(listed) + 1), dtype=int)
    low, high = whole_limits(kinds, sd**2, z, sample.kinds)
    columns = {
        "units": sizes,
        "kinds": kinds,
        "sd": sd,
        "low": low,
        "high": high,
        "collected": collected[sizes],
        "coleman": (1 - (1 - sizes[:, None] / len(listed)) ** sample.k) @ sample.f,
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return Table(dict(zip(columns, row, strict=True)) for row in rows)


def _presence(listed: list[Site | None]) -> Joint:
    occupied = [unit._replace(counts=np.ones_like(unit.counts)) for unit in listed if unit]
    if not occupied:
        raise InputError("Every unit is empty. At least one kind must have been seen.")
    if occupied[0].sample.units:
        raise InputError(
            "These samples are already totals over units. Read each unit as a sample of its own, "
            "or rarefy the totals with `diversity`."
        )
    return Joint.of(occupied)


def _spread(joint: Joint, sample: Spectrum, sizes: Integers) -> Floats:
    """Two kinds are both missed when the units that hold either are, which is rarefaction again."""
    if len(joint.f) > MOST_PATTERNS:
        raise InputError(
            f"The kinds have {len(joint.f):,} patterns of presence, past the limit of "
            f"{MOST_PATTERNS:,}. `diversity` with presence data gives the curve at any size."
        )
    present, either = joint.x.astype(np.float32), np.zeros(sample.size + 1)
    frequencies, step = present.sum(axis=1), max(BLOCK // len(present), 64)
    for start in range(0, len(present), step):
        block, later = slice(start, start + step), slice(start, None)
        unions = frequencies[block, None] + frequencies[later] - present[block] @ present[later].T
        # A pair that leaves the block stands for its mirror image too.
        pairs = np.outer(joint.f[block], joint.f[later])
        pairs[:, step:] *= 2
        either += np.bincount(unions.astype(np.intp).ravel(), pairs.ravel(), len(either))
    missed = sample.kinds - rarefied_kinds(sample, sizes)
    missed_pairs = either.sum() - rarefied_kinds(_spectrum(either, sample.size), sizes)
    sd: Floats = np.sqrt(np.maximum(missed_pairs - missed**2, 0))
    return sd


def _spectrum(f: Floats | Integers, units: int) -> Spectrum:
    return Spectrum(dict(enumerate(f.tolist())), units=units)
