"""From what each kind's draws do to an estimate, to its margins. Units are allowed for."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from unseen.measures.hill.weighted import Effects
from unseen.values.arguments import Floats
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import wilson_margin
from unseen.values.replicates import Replicates, Spread

CONSTANTS = Path(__file__).with_name("margins.json")


class Doubt(NamedTuple):
    """All that the margins of a log estimate rest on. The last axis has the questions."""

    own: Floats
    """The jackknife's variance for independent draws."""
    pairs: Floats
    """Its part from pairs of draws, which it counts twice over."""
    apart: Floats
    """The variance between units, if each kind varied by itself."""
    together: Floats
    """The same as it was found, with kinds that rise and fall together."""
    freedom: Floats
    """The degrees of freedom of that."""
    hidden_shares: Floats
    """For T plots, the variance if each kind's share strayed by its own size, over (T − 1)²."""
    hidden_clumps: Floats
    """For T plots, `apart` over (T − 1)²."""
    steps: Floats
    """The most that one draw, which the sample happens to lack, would take off, and add."""
    shape: Floats
    """For each list of kinds, the forecast's margins that sampling does not explain."""
    further: Floats
    """For each list, the effort t beyond its sample."""
    q: Floats
    presence: Floats
    by_coverage: Floats
    fall: Floats
    """For beta, what it would lose if a draw were of a kind that another site holds."""
    squares: Floats
    """For beta, the number of squared differences between sites that it adds up."""


class Draws:
    """One site's counts. `replicates` number their kinds in the order of those."""

    def __init__(self, counts: Floats, units: int | None, replicates: Replicates | None) -> None:
        self.x, self.units, self.replicates = counts, units, replicates
        self.room = 1 - counts / (units + 1) if units else np.broadcast_to(1.0, len(counts))

    def mean(self, first: Floats) -> Floats:
        """Draws have a fixed total, so one kind gains what another loses. Units are free of it."""
        return np.asarray(first @ self.x / self.x.sum() * (not self.units))

    def variances(self, q: float, first: Floats, second: Floats) -> Floats:
        """Return the variances of `Doubt`, and last the square of `together` over its freedom."""
        first = first - self.mean(first)[:, None]
        apart = own = first**2 @ (self.x * self.room)
        pairs = second**2 @ (self.x * (self.x - 1) / 2 * self.room**2)
        if not self.replicates:
            return np.array([own, pairs, own, own, *np.zeros((3, len(own)))])
        linear, hidden = own, np.zeros((2, len(own)))
        if not self.units:
            linear, parts = first**2 @ self._clumped, self.replicates.sizes / self.x.sum()
            # A kind whose draws all lie in one unit goes with it, which no slope shows.
            found, expected = self.lonely + 1
            apart = np.maximum(linear, own * (found / expected) ** max(1 - q, 0))
            hidden[:] = first**2 @ self.x**2 * (parts @ parts), apart
            hidden /= (self.replicates.units - 1) ** 2
        between = Spread.of((self._by_unit @ first.T).T, self.replicates.units)
        together = between.variance + apart - linear
        return np.array([own, pairs, apart, together, *hidden, together**2 / between.freedom])

    @cached_property
    def _by_unit(self) -> Any:
        from scipy.sparse import csr_array

        assert self.replicates
        unit, kind, times = self.replicates.cells
        return csr_array((times, (unit, kind)))

    @cached_property
    def _clumped(self) -> Floats:
        """The variance of each kind's count, from how it strays from its share of each unit."""
        assert self.replicates
        (unit, kind, times), parts = self.replicates.cells, self.replicates.sizes / self.x.sum()
        squares = np.bincount(kind, times * (times - 2 * self.x[kind] * parts[unit]))
        if len(self.replicates.sizes.nonzero()[0]) < 2:
            return self.x
        return np.asarray((squares + self.x**2 * (parts @ parts)).clip(0) / (1 - parts @ parts))

    @cached_property
    def lonely(self) -> Floats:
        """The kinds in just one unit, and those that independent draws would leave so."""
        assert self.replicates
        k, place = np.unique(self.x, return_inverse=True)
        parts = self.replicates.sizes / self.x.sum()
        expected = [(parts**times).sum() for times in k] @ np.bincount(place)
        return np.array([self.replicates.unique.sum(), expected])


def doubt_of(
    q: float,
    effects: Effects,
    sites: Sequence[Draws],
    *,
    by_coverage: bool,
    across: Floats | float = 0,
) -> Doubt:
    """The `effects` list the kinds of each site in turn.

    `across` is the variance from pairs of draws at different sites.
    """
    edges = np.cumsum([len(site.x) for site in sites])[:-1]
    firsts, seconds = (np.split(each, edges, axis=1) for each in effects[:2])
    own, pairs, apart, together, shares, clumps, spread = sum(
        site.variances(q, *pieces) for site, *pieces in zip(sites, firsts, seconds, strict=True)
    )  # type: ignore[misc]
    means = [site.mean(first) for site, first in zip(sites, firsts, strict=True)]
    worst = np.min([first.min(axis=1) - mean for first, mean in zip(firsts, means, strict=True)], 0)
    steps = np.maximum([-worst, effects.new_kind - np.mean(means, axis=0)], 0)
    freedom = np.divide(together**2, spread, out=np.full(len(own), np.inf), where=spread > 0)
    same = np.outer([q, bool(sites[0].units), by_coverage, 0, np.inf], np.ones(len(own)))
    shape, further = np.array([effects.shape.T, 0 * steps]), np.array([effects.further, 0 * own])
    return Doubt(
        own, pairs + across, apart, together, freedom, shares, clumps, steps, shape, further, *same
    )


@cache
def fitted() -> dict[str, float]:
    """Load the constants that `python -m training.dimensions` wrote."""
    return dict(json.loads(CONSTANTS.read_text("utf-8")))


def limits(value: Floats, doubt: Doubt, confidence: float) -> Band:
    below, above = margins(doubt, confidence, fitted())
    with np.errstate(over="ignore", invalid="ignore"):
        return Band(value, value * np.exp(-below), value * np.exp(above))


def margins(doubt: Doubt, confidence: float, c: Mapping[str, float]) -> Floats:
    """Return the log margins below and above, as `Classes.margins` does for species."""
    z, own = normal_quantile(confidence), np.maximum(doubt.own, doubt.pairs)
    beta = np.isfinite(doubt.squares)
    # At high orders, second differences come from the power, which the logarithm undoes.
    twice = np.where(doubt.presence, c["pairs_presence"], c["pairs_counts"])
    twice *= np.where(doubt.by_coverage, 1, c["pairs_at_size"])
    twice = np.where(beta, c["pairs_beta"], twice) / np.maximum(doubt.q - 1, 1) ** 3
    variance = (own + _by_units(doubt, confidence, c)) * own / (own + twice * doubt.pairs + 1e-300)
    # A sum of few squares that is small by chance also seems to vary little. High orders have few.
    rise = np.sqrt(doubt.pairs / doubt.squares) * np.minimum(doubt.q / 2, 1)
    steps = np.fmax(c["step"] * doubt.steps, [c["fall"] * doubt.fall, c["rise"] * rise])
    # The size that a coverage takes beyond the sample errs more on the high side. That raises a
    # Hill number, and lowers beta, since alpha's list is the further extrapolated.
    further = np.minimum(doubt.further.max(axis=0), 1) * doubt.by_coverage / np.maximum(doubt.q, 1)
    lean = np.where(beta, [[c["beta_below"]], [c["beta_above"]]], [[c["below"]], [1.0]])
    sampling = wilson_margin(variance * lean**further, steps, z)
    return np.asarray(np.hypot(sampling, _by_shape(doubt, c)))


def _by_units(doubt: Doubt, confidence: float, c: Mapping[str, float]) -> Floats:
    """Return what units add to the variance, with Student's allowance.

    Few units say little about how kinds vary together, but every kind shows how it clumps. So the
    variance is drawn towards that of kinds by themselves, which counts as some further units.

    Few plots may also happen to be alike at a site that is not, and then nothing in them shows it.
    So some variance is added whatever they show, which fades as they grow in number.
    """
    known = np.isfinite(doubt.freedom)
    if not known.any():
        return np.zeros(len(known))
    freedom = doubt.freedom + c["prior_freedom"]
    drawn = doubt.together + (doubt.apart - doubt.together) * c["prior_freedom"] / freedom
    student = (Spread(drawn, freedom).margin(confidence) / normal_quantile(confidence)) ** 2
    # At q = 0 a clump comes or goes whole, and it moves the coverage less than the count of kinds.
    whole = np.where(doubt.by_coverage, c["clumps_at_coverage"], c["clumps_at_size"])
    weight = whole ** (np.maximum(1 - doubt.q, 0) * (1 - doubt.presence))
    hidden = c["hidden_shares"] * doubt.hidden_shares + c["hidden_clumps"] * doubt.hidden_clumps
    return np.asarray(np.maximum(student - doubt.own, 0) * known * weight + hidden)


def _by_shape(doubt: Doubt, c: Mapping[str, float]) -> Floats:
    """Close to the sample, the counts fix the curve whatever the shape of the tail."""
    part = doubt.further**2 / (doubt.further**2 + c["shape_from"] ** 2)
    # A rarer tail also takes a larger size for a coverage, and more so for alpha than for gamma.
    part *= np.where(np.isfinite(doubt.squares), c["shape_beta"], 1)
    up, down = np.minimum(doubt.shape, 1e100) * part[:, None]
    # Gamma's list and alpha's lack largely the same kinds, so their shapes err together.
    down = down[::-1]
    return np.asarray(np.sqrt(up**2 + down**2 - 2 * c["shape_correlation"] * up * down))
