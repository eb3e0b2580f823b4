"""Widen any estimate's limits for the variation between the units that its samples add up."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unseen.values.arguments import Floats, Seed
from unseen.values.estimate import Band, normal_quantile
from unseen.values.replicates import Replicates, Spread
from unseen.values.survey import Survey

# More units than this are left out in as many groups.
GROUPS = 20
# Random parts that show what the jackknife would give if draws were independent.
THINNINGS = 40


def stretch(
    statistic: Callable[[Survey], ArrayLike], survey: Survey, confidence: float, *, rng: Seed = 0
) -> Floats:
    """Return the factor, 1 or more, on margins that were set for independent draws.

    `statistic` gets surveys of the same samples and kinds, and returns values of one shape. It is
    asked with each unit of each sample left out in turn, and with as large a random part of the
    draws left out. The ratio of the two variances is Kish's design effect, in which the
    jackknife's own bias cancels. Without units the factor is 1, and `statistic` is asked once.
    """
    generator, totals = np.random.default_rng(rng), _Totals.of(survey)
    whole = np.asarray(statistic(totals.survey()), float)
    between, within, doubt = np.zeros((3, *whole.shape))
    for sample in np.flatnonzero(survey.replicated).tolist():
        if not (replicates := survey.replicates(sample)):
            continue
        groups = min(replicates.units, GROUPS)
        parts = _parts(replicates, groups, totals.counts[sample], generator)
        left = round(replicates.units * (1 - 1 / groups))
        values = np.array([statistic(totals.with_sample(sample, part, left)) for part in parts])
        changes = np.nan_to_num(np.moveaxis(values - whole, 0, -1), posinf=0, neginf=0)
        spread = Spread.of(changes[..., :groups], groups)
        between += spread.variance
        doubt += spread.variance**2 / spread.freedom
        within += changes[..., groups:].var(axis=-1, ddof=1) * groups**2 / (groups - 1)
    freedom = np.maximum(between**2 / np.maximum(doubt, 1e-300), 1)
    effect = np.divide(between, within, out=np.zeros(whole.shape), where=within > 0)
    return np.maximum(Spread(effect, freedom).margin(confidence) / normal_quantile(confidence), 1)


def widened(band: Band, factor: ArrayLike) -> Band:
    """Multiply both margins. Clip the result to whatever range the measure has.

    >>> np.ravel(widened(Band(10, 8, 13), 2)).tolist()
    [10, 6, 16]
    """
    value, low, high = band
    return Band(
        value, value - np.multiply(factor, value - low), value + np.multiply(factor, high - value)
    )


class _Totals(NamedTuple):
    """Each sample's counts, without its units."""

    source: Survey
    kinds: list[np.typing.NDArray[np.int32]]
    counts: list[Floats]
    efforts: list[int | None]

    @staticmethod
    def of(survey: Survey) -> "_Totals":
        table = survey.matrix
        kinds, counts = (np.split(each, table.indptr[1:-1]) for each in (table.indices, table.data))
        return _Totals(survey, kinds, counts, survey.efforts)

    def with_sample(self, sample: int, counts: Floats, units: int) -> Survey:
        changed = self._replace(counts=[*self.counts], efforts=[*self.efforts])
        changed.counts[sample] = counts
        if self.efforts[sample]:
            changed.efforts[sample] = max(units, int(counts.max()))
        return changed.survey()

    def survey(self) -> Survey:
        names, count = self.source.names, np.concatenate(self.counts).astype(np.int64)
        places = np.arange(len(names))
        kind, unit = np.concatenate(self.kinds), np.repeat(places, [*map(len, self.kinds)])
        kind, unit, count = kind[count > 0], unit[count > 0], count[count > 0]
        stated = {name: units for name, units in zip(names, self.efforts, strict=True) if units}
        return Survey(
            self.source.kinds, names, kind, unit, count, names, places, stated_units=stated
        )


def _parts(
    replicates: Replicates, groups: int, totals: Floats, generator: np.random.Generator
) -> list[Floats]:
    """The counts without each group of units, and then without random parts as large."""
    unit, kind, count = replicates.cells
    group = generator.permutation(max(len(replicates.sizes), groups))[unit] % groups
    lost = np.bincount(group * len(totals) + kind, count, groups * len(totals)).reshape(groups, -1)
    whole, units = totals.astype(np.int64), replicates.units
    shape = (THINNINGS, len(whole))
    if replicates.count is None and units < 10**9:
        thinned = generator.hypergeometric(whole, units - whole, round(units / groups), shape)
    else:
        thinned = generator.binomial(whole, 1 / groups, shape)
    # A sample that one unit fills has nothing left to ask about.
    return [part if part.any() else totals for part in totals - np.vstack([lost, thinned])]
