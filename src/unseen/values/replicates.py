"""The units behind one sample, such as plots or test runs, and how much they differ."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.values.arguments import Floats, Integers

# Sums are taken over this many units and questions at a time.
BLOCK = 2**21


class Cells(NamedTuple):
    """One entry for each kind in each unit that holds it. Kinds are numbered without gaps."""

    unit: Integers
    kind: Integers
    times: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Replicates:
    """Entry i says that `kind[i]` was seen `count[i]` times in `unit[i]`. A pair may recur.

    Nothing is worked out until an answer needs it.

    >>> plots = Replicates(np.array([0, 0, 1]), np.array([4, 7, 4]), np.array([3, 2, 1]), units=3)
    >>> plots.totals.tolist(), plots.homes.tolist(), plots.unique.tolist()
    ([4.0, 2.0], [2, 1], [1.0, 0.0])
    """

    unit: NDArray[np.integer[Any]]
    kind: NDArray[np.integer[Any]]
    count: NDArray[Any] | None
    """None for presence data."""
    units: int
    """Empty ones included."""
    ordered: bool = False
    """Whether the units are numbered in the order in which they were taken."""

    @cached_property
    def cells(self) -> Cells:
        kinds, listed = int(self.kind.max()) + 1, int(self.unit.max()) + 1
        pairs = self.unit.astype(np.int64) * kinds + self.kind
        if kinds * listed <= 8 * len(pairs):
            sums = np.bincount(pairs, self.count)
            pairs = np.flatnonzero(sums)
            sums = sums[pairs]
        elif self.count is None:
            pairs.sort()
            pairs = sums = pairs[np.diff(pairs, prepend=-1) > 0]
        else:
            pairs, place = np.unique(pairs, return_inverse=True)
            sums = np.bincount(place, self.count)
        unit, kind = np.divmod(pairs, kinds)
        if kinds > 8 * len(kind):
            kind = np.unique(kind, return_inverse=True)[1]
        elif not (seen := np.bincount(kind) > 0).all():
            kind = (seen.cumsum() - 1)[kind]
        return Cells(unit, kind, np.ones(len(kind)) if self.count is None else sums.astype(float))

    @cached_property
    def homes(self) -> Integers:
        """The number of units that hold each kind."""
        return np.bincount(self.cells.kind)

    @cached_property
    def totals(self) -> Floats:
        """Each kind's count in the whole sample."""
        return np.asarray(np.bincount(self.cells.kind, self.cells.times), float)

    @cached_property
    def sizes(self) -> Floats:
        """The sightings in each unit, up to the last that holds any."""
        return self.by_unit(self.cells.times)

    @cached_property
    def unique(self) -> Floats:
        """The kinds that each unit alone holds."""
        return self.by_unit((self.homes == 1)[self.cells.kind])

    @cached_property
    def arrivals(self) -> Integers:
        """The first unit that holds each kind."""
        first = np.full(len(self.homes), self.units)
        np.minimum.at(first, self.cells.kind, self.cells.unit)
        return first

    @cached_property
    def bundle(self) -> float:
        """How many kinds arrive together, judged by those that the same two units alone hold."""
        ends = np.flatnonzero((self.homes == 2)[self.cells.kind])
        if not ends.size:
            return 1.0
        units = self.cells.unit[ends[np.argsort(self.cells.kind[ends], kind="stable")]]
        shared = np.unique(units[::2] * len(self.sizes) + units[1::2], return_counts=True)[1]
        squares = (np.bincount(units) / len(units)) ** 2
        by_luck = 2 * (squares.sum() ** 2 - squares @ squares) / (1 - squares.sum()) ** 2
        return max(float(shared @ shared / shared.sum() - by_luck * (shared.sum() - 1)), 1)

    def by_unit(self, values: NDArray[Any]) -> Floats:
        """Sum a value of each cell, for the units up to the last that holds any."""
        return np.asarray(np.bincount(self.cells.unit, values), float)

    def part(self, kept: NDArray[np.bool_], units: int) -> "Replicates":
        """Keep the marked ones of the units that have `sizes`, and empty ones up to `units`."""
        unit, kind, count = self.cells
        inside = kept[unit]
        counted = None if self.count is None else count[inside]
        places = kept.cumsum() - 1
        return Replicates(places[unit[inside]], kind[inside], counted, units, self.ordered)

    def losses(self, counts: Floats) -> Any:
        """Return how the spectrum changes when each unit is left out, as a matrix.

        It has a row for each unit and a column for each of `counts`, which ascend from 0 and hold
        every kind's total. A count that falls between two of them is shared between both.
        """
        unit, kind, count = self.cells
        left, own = self.totals[kind] - count, np.searchsorted(counts, self.totals)[kind]
        below, part = between(left, counts)
        units, width = len(self.sizes), len(counts)
        if units * width > 8 * len(unit):
            from scipy.sparse import csr_array

            values = np.concatenate([np.ones(len(part)), part - 1, -part])
            columns = np.concatenate([own, below, np.minimum(below + 1, width - 1)])
            return csr_array((values, (np.tile(unit, 3), columns)), shape=(units, width))
        row = unit * width
        below += row
        above = np.bincount(below, part, units * width)
        above[1:] -= above[:-1].copy()
        above += np.bincount(row + own, minlength=len(above))
        return (above - np.bincount(below, minlength=len(above))).reshape(units, width)


def between(values: Floats, grid: Floats) -> tuple[Integers, Floats]:
    """Return the point of `grid` below each value's whole part, and the share of the way on."""
    places = np.arange(len(grid))
    if grid[-1] < len(values):
        found = np.interp(np.arange(grid[-1] + 1), grid, places).take(
            values.astype(int), mode="clip"
        )
    else:
        found = np.interp(np.floor(values), grid, places)
    below = found.astype(np.int64)
    return below, found - below


class Spread(NamedTuple):
    """How an estimate varies between sets of units like these."""

    variance: Floats
    freedom: Floats
    """The degrees of freedom of `variance`: few where the units are few, or a few dominate."""

    @staticmethod
    def of(changes: Floats, units: int) -> "Spread":
        """Take the jackknife, from what leaving out each unit changes, along the last axis.

        Units that are not listed change nothing. The degrees of freedom are Satterthwaite's,
        from the kurtosis of the changes.

        >>> Spread.of(np.array([1.0, -1, 1, -1]), units=4)
        Spread(variance=array(5.33333333), freedom=array(3.))
        """
        mean, unlisted = changes.sum(axis=-1) / units, units - changes.shape[-1]
        squares = (changes - mean[..., None]) ** 2
        second = squares.sum(axis=-1) + unlisted * mean**2
        scale = np.maximum(second, 1e-300)
        fourth = ((squares / scale[..., None]) ** 2).sum(axis=-1)
        fourth += (np.sqrt(unlisted) * mean**2 / scale) ** 2
        # Normal changes give 3 (T − 1)/(T + 1) on average, and should have T − 1 degrees.
        excess = np.maximum(units * fourth * (units + 1) / (units - 1) - 3, 0)
        freedom = 1 / (1 / (units - 1) + excess / (2 * units))
        return Spread(np.asarray(second * units / (units - 1)), np.asarray(np.maximum(freedom, 1)))

    def margin(self, confidence: float) -> Floats:
        """Student's margin."""
        from scipy.special import stdtrit

        return np.asarray(-stdtrit(self.freedom, (1 - confidence) / 2) * np.sqrt(self.variance))
