"""From what each kind's draws do to an estimate, to its margins. Units are allowed for."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

import numpy as np

from unseen.measures.between_units import stretch
from unseen.measures.hill.weighted import Effects
from unseen.values.arguments import Floats
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import wilson_margin
from unseen.values.replicates import Replicates, Spread
from unseen.values.survey import Survey

# The variance between units often passes that of independent kinds by this factor, by chance alone.
BY_CHANCE = 1.3
# The part of Wilson's allowance for missed draws that the limits need, by simulation.
IN_PART = 0.5


class Draws:
    """One site's counts. `replicates` number their kinds in the order of those."""

    def __init__(
        self, counts: Floats, units: int | None, replicates: Replicates | None, confidence: float
    ) -> None:
        self.x, self.units, self.replicates, self.confidence = counts, units, replicates, confidence
        self.room = 1 - counts / (units + 1) if units else np.broadcast_to(1.0, len(counts))

    def mean(self, first: Floats) -> Floats:
        """Draws have a fixed total, so one kind gains what another loses. Units are free of it."""
        return np.asarray(first @ self.x / self.x.sum() * (not self.units))

    def variances(self, q: float, first: Floats, second: Floats) -> Floats:
        """Return the jackknife's variance, its part from pairs of draws, and what units add."""
        first = first - self.mean(first)[:, None]
        own = first**2 @ (self.x * self.room)
        pairs = second**2 @ (self.x * (self.x - 1) / 2 * self.room**2)
        if not self.replicates:
            return np.array([own, pairs, 0 * own])
        between = Spread.of((self._by_unit @ first.T).T, self.replicates.units)
        student = (between.margin(self.confidence) / normal_quantile(self.confidence)) ** 2
        excess = np.maximum(student - own, 0)
        if self.units:
            excess *= (
                1 - (BY_CHANCE * own / np.maximum(between.variance, BY_CHANCE * own + 1e-300)) ** 2
            )
        else:
            # A kind whose draws all lie in one unit goes with it, which no slope shows.
            clumps = own * (np.interp(q, [0, 1, 2], self._stretch) ** 2 - 1)
            excess = np.maximum(excess, clumps)
        return np.array([own, pairs, excess])

    @cached_property
    def _by_unit(self) -> Floats:
        from scipy.sparse import csr_array

        assert self.replicates
        unit, kind, times = self.replicates.cells
        return csr_array((times, (unit, kind)))  # type: ignore[return-value]

    @cached_property
    def _stretch(self) -> Floats:
        def observed(survey: Survey) -> list[float]:
            p = survey.count / survey.count.sum()
            return [np.log(len(p)), -p @ np.log(p), -np.log(p @ p)]

        assert self.replicates
        (unit, kind, times), units = self.replicates.cells, self.replicates.units
        alone = np.zeros(units, dtype=np.int64)
        survey = Survey(self.x, [""] * units, kind, unit, times.astype(np.int64), ["site"], alone)
        return stretch(observed, survey, self.confidence)


def limits(
    value: Floats,
    q: float,
    effects: Effects,
    sites: Sequence[Draws],
    across: Floats | float = 0,
    fall: Floats | float = 0,
    freedom: Floats | float = np.inf,
) -> Band:
    """Set limits on the log scale, as `Classes.margins` does for species.

    The `effects` list the kinds of each site in turn. `across` is the variance from pairs of draws
    at different sites, and `fall` what a draw that the sample lacks could take off. If the
    estimate is a sum of squared differences between sites, `freedom` is their degrees of freedom.
    """
    z, edges = normal_quantile(sites[0].confidence), np.cumsum([len(s.x) for s in sites])[:-1]
    firsts, seconds = (np.split(each, edges, axis=1) for each in effects[:2])
    own, pairs, excess = np.sum([*map(Draws.variances, sites, repeat(q), firsts, seconds)], axis=0)
    pairs = pairs + across
    own = np.maximum(own, pairs)
    # The jackknife counts what pairs of draws do twice over. At high orders, and sooner where
    # counts stop at the number of units, second differences come from the power and overstate it.
    discount = max(q if sites[0].units else q - 1, 1) ** -3
    variance = (own + excess) * own / np.maximum(own + pairs * discount, 1e-300)
    means = [site.mean(first) for site, first in zip(sites, firsts, strict=True)]
    worst = np.min([first.min(axis=1) - mean for first, mean in zip(firsts, means, strict=True)], 0)
    steps = np.maximum([-worst, effects.new_kind - np.mean(means, axis=0)], 0)
    # A sum of few squares that is small by chance also seems to vary little. High orders have few.
    rise = np.sqrt(pairs / freedom) * min(q / 2, 1)
    steps = np.array([np.fmax(IN_PART * steps[0], fall), np.fmax(IN_PART * steps[1], rise)])
    below, above = np.hypot(wilson_margin(variance, steps, z), effects.shape.T)
    with np.errstate(over="ignore", invalid="ignore"):
        return Band(value, value * np.exp(-below), value * np.exp(above))
