"""What a sample's units add to its Hill numbers and coverage.

Estimators for independent draws set one draw aside, and ask how common its kind is among the
others. Where draws clump, its companions in the same unit flatter the answer. So here the whole
unit is set aside.
"""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from unseen.forecasting.further_units import chance_of_clumps, clump_size
from unseen.measures.rarefaction import between_whole_sizes, still_new
from unseen.values.arguments import Floats
from unseen.values.estimate import normal_quantile
from unseen.values.replicates import BLOCK, Replicates, Spread, between
from unseen.values.spectrum import Spectrum

# Between counts this far apart, a weight is as good as straight.
GRID_RATIO = 1.06
# An excess of this share of the variance for independent draws may be chance, and counts half.
BY_CHANCE = 0.2
# What bundles say of the variance between units is worth this many degrees of freedom.
BY_BUNDLES = 2


class ByUnits:
    def __init__(self, replicates: Replicates) -> None:
        self.replicates, self.units = replicates, replicates.units
        self.draws = float(replicates.totals.sum())
        self.others = float(np.floor(self.draws * (1 - 1 / self.units)))
        """The draws outside a typical unit."""
        self._losses: tuple[bytes, Any] = (b"", None)

    @staticmethod
    def of(sample: Spectrum) -> "ByUnits | None":
        """Return the units of a sample, with their counts as its diagnosis repairs them."""
        return _by_units(sample.replicates, sample.diagnosis.divisor) if sample.replicates else None

    @cached_property
    def grid(self) -> Floats:
        """The counts that a kind can be left with, besides its neighbours, when a unit goes."""
        top = 0 if self.replicates.count is None else self.replicates.totals.max()
        return _grid(top)[:-1]

    @cached_property
    def clumped(self) -> float:
        """The weight of the answers that set units aside. Presence data has no clumps."""
        return 0.0 if self.replicates.cells.times.max() == 1 else chance_of_clumps(self.replicates)

    @cached_property
    def clump(self) -> float:
        return clump_size(self.replicates)

    @cached_property
    def dispersion(self) -> float:
        """The variance over the mean of a rare kind's count: the size of a draw's own clump."""
        (_, kind, times), homes = self.replicates.cells, self.replicates.homes
        rare = times[(homes <= homes.min() + 1)[kind]]
        return float(rare @ rare / rare.sum())

    def excess(
        self, counts: Floats, weights: Floats, mean: Floats, expected: Floats, confidence: float
    ) -> Floats:
        """Return what units add to the jackknife variance of sums over kinds, Σ w(count).

        `weights` has a row for each sum and a column for each of `counts`. Each draw that goes
        takes its `mean` part of the sum with it, which is no variation. `expected` is the
        jackknife's variance for independent draws. Student's allowance for few units is included.
        """
        if self._losses[0] != counts.tobytes():
            self._losses = counts.tobytes(), self.replicates.losses(counts)
        losses, sizes = self._losses[1], self.replicates.sizes
        blocks = np.array_split(np.arange(len(weights)), 1 + len(weights) * len(sizes) // BLOCK)
        margins = [
            Spread.of((losses @ weights[rows].T).T - np.outer(mean[rows], sizes), self.units)
            for rows in blocks
        ]
        found = np.concatenate([each.margin(confidence) for each in margins])
        # A few units may agree by luck. The bundles in which rare kinds come show that they did.
        bundled = (self.replicates.bundle - 1) * expected * min(BY_BUNDLES / (self.units - 1), 1)
        excess = np.maximum((found / normal_quantile(confidence)) ** 2 - expected, bundled)
        return np.asarray(excess**2 / (excess + BY_CHANCE * expected + 1e-300))

    @cached_property
    def elsewhere(self) -> tuple[Floats, Floats]:
        """Some counts, and the share of draws whose kind has each among the `others`."""
        (unit, kind, times), totals = self.replicates.cells, self.replicates.totals
        scale = self.others / np.maximum(self.draws - self.replicates.sizes, 1)
        left = totals[kind] - times
        # A rare kind is missed or not, however large the unit that was set aside.
        left *= 1 + (scale[unit] - 1) * left / (left + 10)
        counts = _grid(self.others)
        below, part = between(left + 0.5, counts)
        above = np.bincount(below, times * part, len(counts))
        shares = np.bincount(below, times, len(counts)) - above + np.roll(above, 1)
        return counts, shares / self.draws

    def chance_new(self, size: Floats) -> Floats:
        """The chance that a further unit's draw is of a kind that `size` random draws missed."""
        counts, shares = self.elsewhere
        return between_whole_sizes(
            np.minimum(size, self.others),
            lambda m: still_new(self.others + 1, counts + 1, m) @ shares,
        )


@lru_cache(maxsize=8)
def _by_units(replicates: Replicates, divisor: int) -> ByUnits:
    if divisor > 1 and replicates.count is not None:
        replicates = replace(replicates, count=replicates.count / divisor)
    return ByUnits(replicates)


def _grid(top: float) -> Floats:
    steps = GRID_RATIO ** np.arange(np.log(max(top, 1)) / np.log(GRID_RATIO))
    return np.union1d(np.floor(steps), [0, top])
