"""Species, branches and functional groups as one thing: items, each with a count and a weight.

Chao et al. (2021). A Kinship turns counts of kinds into items, and says which items each kind's
draws fall on, which is all that the limits need.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from unseen.values.arguments import Floats, Integers
from unseen.values.relatives import Tree

# Units times branches in one step.
BLOCK = 2**20
# With more pairs of kinds than this in all, each sample's are listed anew whenever they are needed.
MOST_KEPT = 10**7


class Part(NamedTuple):
    """The counts of one sample. `kinds` are places in the Kinship, and they ascend."""

    kinds: Integers
    counts: Floats
    units: int | None = None
    """For presence data."""
    cells: tuple[Integers, Integers] | None = None
    """For presence data, where it is known: each sighting's unit, and its place in `kinds`."""


class Changes(NamedTuple):
    """What a sum over items, Σ weight × φ(count), owes to the last draws of each item.

    Each has an axis for the questions, the layers and the items.
    """

    first: Floats
    """φ(a) − φ(a − 1)."""
    second: Floats
    """The same difference, taken twice."""
    dilution: Floats
    """The difference of φ(a)/a: what a draw does to the part that each other draw has."""


@dataclass(frozen=True)
class Items:
    """A row for each layer, which is a threshold of distance, and a column for each item."""

    counts: Floats
    weights: Floats
    by_kind: Callable[[Changes], tuple[Floats, Floats]]
    """Gather the first and second differences for each kind of each part, over all layers.

    A draw pairs with those of related kinds too, and the second differences are scaled up for it.
    """
    layers: Floats
    """Each layer's part in the answer."""
    grain: Floats | None = None
    """Where counts add up fractions of draws, the mean fraction: their variance over their mean."""
    beside: Floats | None = None
    """For presence, what other kinds add to each count before it is cut off, and its variance."""


class Kinship(Protocol):
    @property
    def least(self) -> float:
        """The Hill number of the lightest kind alone."""

    def items(self, parts: Sequence[Part]) -> Items:
        """List the items of all the parts, side by side."""


class Unrelated:
    """Every kind is an item of weight 1."""

    least = 1.0

    def items(self, parts: Sequence[Part]) -> Items:
        counts = np.concatenate([part.counts for part in parts])[None]
        ones = np.ones(counts.shape)
        return Items(counts, ones, lambda by: (by.first[:, 0], by.second[:, 0]), np.ones(1))


@dataclass(frozen=True)
class Branches:
    """Every branch is an item, weighed by its length. A kind's place is that of its tip's node."""

    tree: Tree
    lengths: Floats
    """Cut or extended to the reference time."""
    least: float

    def items(self, parts: Sequence[Part]) -> Items:
        from scipy.sparse import csc_array

        offsets = np.cumsum([0, *(len(part.kinds) for part in parts)])
        listed = map(self._of_part, parts, offsets)
        first, last, weights, counts, response = map(np.concatenate, zip(*listed, strict=True))

        def along_paths(values: Floats) -> Floats:
            """A branch holds a run of kinds: add its value where that starts, and take it off."""
            edges = np.column_stack([first, last]).ravel(), 2 * np.arange(len(first) + 1)
            signs = np.tile([1.0, -1.0], len(first))
            steps = csc_array((signs, *edges), shape=(offsets[-1] + 1, len(first)))
            return np.asarray((steps @ values[:, 0].T)[:-1].T.cumsum(axis=1))

        def by_kind(by: Changes) -> tuple[Floats, Floats]:
            moved, x = weights * response, np.concatenate([part.counts for part in parts])
            paired = along_paths(by.second * (moved * response * np.sqrt(counts))) / np.sqrt(x)
            return along_paths(by.first * moved), paired

        return Items(counts[None], weights[None], by_kind, np.ones(1))

    def _of_part(self, part: Part, offset: int) -> tuple[Any, ...]:
        before = np.append(0, np.bincount(part.kinds, minlength=len(self.lengths)).cumsum())
        after = before[self.tree.end]
        held = np.flatnonzero((after > before[:-1]) & (self.lengths > 0))
        first, last = before[held], after[held]
        # Without its absent tips, a chain of branches is one. Its links follow one another.
        tops = np.flatnonzero(np.diff(first, prepend=-1) | np.diff(last, prepend=-1))
        first, last, weights = first[tops], last[tops], np.add.reduceat(self.lengths[held], tops)

        def below(values: Floats) -> Floats:
            running = np.append(0, values.cumsum())
            return np.asarray(running[last] - running[first])

        if not part.units or not part.cells:
            return first + offset, last + offset, weights, below(part.counts), np.ones(len(tops))
        counts = _units_holding(part.cells, len(part.kinds), first, last)
        # A branch that several kinds hold up in a unit does not fall with one of them.
        own, kinds = (each * (1 - each / (part.units + 1)) for each in (counts, part.counts))
        return first + offset, last + offset, weights, counts, np.sqrt(own / below(kinds))


def _units_holding(
    cells: tuple[Integers, Integers], kinds: int, first: Integers, last: Integers
) -> Floats:
    """Count the units that hold any of each run of kinds."""
    (unit, kind), counts, step = cells, np.zeros(len(first)), max(BLOCK // kinds, 1)
    for start in range(0, unit.max() + 1, step):
        inside = (unit >= start) & (unit < start + step)
        table = np.zeros((kinds + 1, min(step, unit.max() + 1 - start)), dtype=np.int32)
        table[kind[inside] + 1, unit[inside] - start] = 1
        np.cumsum(table, axis=0, out=table)
        counts += (table[last] > table[first]).sum(axis=1)
    return counts


@dataclass(frozen=True)
class Groups:
    """Every kind is an item at each threshold τ (Chao et al. 2019).

    Its count is a = Σ x max(0, 1 − d/τ) over all kinds, and its weight is its own x over a.
    """

    distances: Floats
    thresholds: Floats
    least = 1.0

    @cached_property
    def layers(self) -> Floats:
        """The trapezoid rule, as a mean over the thresholds."""
        heights = np.ones(len(self.thresholds))
        heights[[0, -1]] = 0.5
        return np.asarray(heights / heights.sum())

    @cached_property
    def rings(self) -> np.typing.NDArray[np.uint8]:
        """The first threshold at which each pair is alike at all."""
        rings = np.empty(self.distances.shape, dtype=np.uint8)
        if len(self.thresholds) == 1:
            return np.asarray(self.distances >= self.thresholds[0], dtype=np.uint8)
        least, step = self.thresholds[0], self.thresholds[1] - self.thresholds[0]
        for ring, distances in zip(rings, self.distances, strict=True):
            ring[:] = (distances - least) / step + 1
        return rings

    def items(self, parts: Sequence[Part]) -> Items:
        keep = len(parts) == 1 or sum(len(part.kinds) ** 2 for part in parts) <= MOST_KEPT
        listed = [_Neighbours(self, part, keep) for part in parts]
        counts, grain = (np.hstack([vars(n)[name] for n in listed]) for name in ("counts", "grain"))
        x = np.concatenate([part.counts for part in parts])
        edges = np.cumsum([len(part.kinds) for part in parts])[:-1]

        def by_kind(by: Changes) -> tuple[Floats, Floats]:
            own = (by.first - counts * by.dilution).sum(axis=1)
            pieces = np.split(by.dilution * x, edges, axis=2)
            others = np.hstack([n.spread(piece) for n, piece in zip(listed, pieces, strict=True)])
            return own + others, (by.second * np.sqrt(counts * grain / x)).sum(axis=1)

        beside = np.dstack([each.beside for each in listed]) if parts[0].units else None
        return Items(counts, x / counts, by_kind, self.layers, grain, beside)

    def at_each_site(self, kinds: Integers, table: Floats) -> Iterator[Floats]:
        """For each threshold, yield the counts of the groups of all `kinds`, at each site (row)."""
        distances = self.distances[np.ix_(kinds, kinds)]
        return (table @ np.maximum(1 - distances / tau, 0) for tau in self.thresholds)


class _Neighbours:
    """Sort a sample's pairs of kinds into rings, so that all thresholds cost as much as one."""

    def __init__(self, groups: Groups, part: Part, keep: bool) -> None:
        self._groups, self._kinds, self._tau = groups, part.kinds, groups.thresholds[:, None]
        pairs, apart = self._tables()
        self._kept, x = (pairs, apart) if keep else None, part.counts
        squared = type(apart)((apart.data**2, apart.indices, apart.indptr), shape=apart.shape)

        def sums(values: Floats) -> tuple[Floats, Floats]:
            """Weigh a value of each kind by its likeness, and by the square of that."""
            near, far, squares = (
                (values @ each).reshape(len(x), -1)[:, :-1].cumsum(axis=1).T / self._tau**power
                for power, each in enumerate((pairs, apart, squared))
            )
            return near - far, near - 2 * far + squares

        counts, squares = sums(x)
        counts = np.maximum(counts, x)
        self.grain = np.minimum(squares / counts, 1)
        self.counts = np.minimum(counts, part.units or np.inf)
        self._free = counts <= self.counts
        if part.units:
            self.grain += (1 - self.grain) * self.counts / part.units
            own = x * (part.units - x) / max(part.units - 1, 1)
            self.beside = np.array([counts - x, np.maximum(sums(own)[1] - own, 0)])

    def _tables(self) -> tuple[Any, Any]:
        """Return a 1, and the distance, for each kind (rows) in each other's ring (columns)."""
        from scipy.sparse import csr_array

        kinds, size, rings = self._kinds, len(self._kinds), len(self._tau) + 1
        places = self._groups.rings[kinds].take(kinds, axis=1).astype(np.int32)
        places += rings * np.arange(size, dtype=np.int32)
        d = np.empty((size, size))
        for row, kind in zip(d, kinds.tolist(), strict=True):
            self._groups.distances[kind].take(kinds, out=row, mode="clip")
        layout = places.ravel(), size * np.arange(size + 1, dtype=np.int32)
        table = partial(csr_array, shape=(size, size * rings))
        return table((np.ones(d.size), *layout)), table((d.ravel(), *layout))

    def spread(self, values: Floats) -> Floats:
        """Return Σ value × max(0, 1 − d/τ) over layers and items, for each question and kind."""
        values = values * self._free
        sums = np.zeros((2, values.shape[2], len(self._tau) + 1, len(values)))
        for each, summed in zip((values, values / self._tau), sums, strict=True):
            summed[:, -2::-1] = each.T[:, ::-1].cumsum(axis=1)
        whole, per_distance = sums.reshape(2, -1, len(values))
        pairs, apart = self._kept or self._tables()
        return np.asarray(pairs @ whole - apart @ per_distance).T
