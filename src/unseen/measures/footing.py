"""Choose which sites a test of a factor takes, at what size, and how much each counts.

Poor sites tend to be small. So whatever is done about small sites can flatter the level that has
more of them, and one level's smaller effort must not pass for an effect.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, boxcox, inv_boxcox

from unseen.measures.batch import Row, Table
from unseen.measures.compare import SMALL_DRAWS, SMALL_UNITS, tiny_below
from unseen.measures.factor import as_slope
from unseen.measures.hill.site import Site
from unseen.values.arguments import Floats, Integers, encode
from unseen.values.spectrum import Spectrum

# For up to this share of a level's sites, the model may stand in for a coverage of their own.
MOST_UNTOLD = 0.1
# However unlikely a site was to be kept, it keeps a level's mean defined.
LEAST_SHARE = 1e-6


class Footing(NamedTuple):
    shares: dict[str, float]
    """The sites that are tested, and how much of a site each counts for."""
    size: int = 0
    """The common size, unless another was asked for."""
    sparse: bool = False
    """Whether any of them is small."""
    skewed: bool = False
    """Whether most of some level's are."""
    weighted: bool = False
    """Whether precise sites count for more. At `size` all are about as precise."""

    @staticmethod
    def of(
        sizes: Mapping[str, int],
        levels: Mapping[str, str],
        presence: bool,
        by: str = "size",
        size: float | None = None,
    ) -> "Footing":
        """Leave out single draws, which show no diversity, and sites that are tiny in any level.

        The level with the least effort loses the most. So that the others lose alike, each of
        their sites counts by its chance of being kept, had it been sampled with that effort.
        """
        n, small = np.array([*sizes.values()], float), SMALL_UNITS if presence else SMALL_DRAWS
        names, level = encode(levels[name] for name in sizes)
        numbers, fewest = as_slope(names), 1 if presence else 2
        if not (usable := n >= fewest).any():
            return Footing({}, 1)
        groups = level if numbers is None else 0 * level
        by_level = [n[usable & (groups == each)] for each in {*groups[usable]}]
        tiny = min(tiny_below(each, presence) for each in by_level)
        least = max(min(tiny, (size or math.inf) / 2), fewest)
        kept = n >= least
        effort = _efforts(n, level, numbers)[kept]
        chance = _chance_kept(n[kept], math.ceil(least), effort.min() / effort)
        tested = [name for name in sizes if sizes[name] >= least]
        shares = dict(
            zip(tested, (np.ones(len(tested)) if presence else chance).tolist(), strict=True)
        )
        smallest = int(n[kept].min())
        # Twice a small site, and half as much again as a large one. One unit shows no slope.
        further = max(smallest // 2, min(smallest, SMALL_DRAWS)) * (smallest > 1)
        sparse, skewed = smallest < small, any(np.median(each) < small for each in by_level)
        weighted = not sparse and (by, size) != ("size", None)
        return Footing(shares, smallest + further, sparse, skewed, weighted)

    def averaged(self, table: Table, levels: Mapping[str, str]) -> Table:
        """Where sites are small, make the mean of a level's values its alpha diversity.

        A small site's Σ share^q is unbiased, but the Hill number made from it is not. So each
        value is moved onto the tangent of that curve at its level's mean of order 1 − q.
        """
        if not self.sparse:
            return table
        slope = as_slope([*{*levels.values()}]) is not None
        moved, groups = Table(dict(row) for row in table), dict[object, list[Row]]()
        for row in moved:
            if row["sample"] in levels and row["q"] and row["value"] > 0:
                groups.setdefault((row["q"], slope or levels[row["sample"]]), []).append(row)
        for rows in groups.values():
            value, power = np.array([row["value"] for row in rows]), 1 - rows[0]["q"]
            shares, least = [self.shares[row["sample"]] for row in rows], value.min()
            mean = np.average(boxcox(value / least, power), weights=shares)
            alpha = least * inv_boxcox(mean, power)
            for row, shift in zip(
                rows, alpha * (1 + boxcox(value / alpha, power)) - value, strict=True
            ):
                row.update({column: row[column] + shift for column in ("value", "low", "high")})
        return moved


def _efforts(n: Floats, level: Integers, numbers: Floats | None) -> Floats:
    """The mean size in each site's level, or along the line of a slope."""
    if numbers is None or np.ptp(numbers) == 0:
        return np.asarray((np.bincount(level, n) / np.bincount(level))[level])
    x = numbers[level] - numbers[level].mean()
    return np.asarray(np.exp(x * (x @ np.log1p(n)) / (x @ x)))


def _chance_kept(n: Floats, least: int, part: Floats) -> Floats:
    """The chance that a random `part` of n draws holds the `least` or more."""
    return np.asarray(np.maximum(betainc(least, n - least + 1, part), LEAST_SHARE))


def sizes_at(table: Table, samples: Mapping[str, Spectrum]) -> dict[str, float]:
    """For each site without repeats, return the model's size at the table's common coverage."""
    lacking = {row["sample"] for row in table if math.isnan(row["value"])}
    common = [row["coverage"] for row in table if row["sample"] not in lacking][:1]
    found = {
        name: float(Site(sample, 0.95, chao=False).size_at(np.array(common))[0])
        for name, sample in samples.items()
        if common and name in lacking and sample.kinds == sample[1]
    }
    return {name: size for name, size in found.items() if math.isfinite(size)}


def untold_coverage(table: Table, levels: Mapping[str, str]) -> list[str]:
    """Name the sites without a value, if they are too many of any level for a fair test."""
    lacking = [*{r["sample"]: 0 for r in table if math.isnan(r["value"]) and r["sample"] in levels}]
    if as_slope([*{*levels.values()}]) is not None:
        levels = dict.fromkeys(levels, "")
    sites, lost = Counter(levels.values()), Counter(levels[name] for name in lacking)
    return lacking if any(lost[level] > MOST_UNTOLD * sites[level] for level in lost) else []
