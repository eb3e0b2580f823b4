"""Sets of sites with known shares, simulated or from real tables, and surveys of them."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.special import expit

from unseen.measures.joint import SiteCounts
from unseen.values.replicates import Replicates
from unseen.values.spectrum import Spectrum

# Given the most sites and kinds, return each site's shares.
Family = Callable[[np.random.Generator, int, int], np.ndarray]
# The draws that a real site should have, to stand for a population.
ENOUGH = 300


def between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def log_abundances(rng: np.random.Generator, kinds: int) -> np.ndarray:
    """Lognormal, Zipf-Mandelbrot, gamma or geometric, from the commonest down."""
    family, ranks = rng.random(), np.arange(kinds)
    if family < 0.5:
        logs = rng.normal(0, max(rng.uniform(-0.2, 3), 0), kinds)
    elif family < 0.75:
        logs = -rng.uniform(0.4, 1.8) * np.log(ranks + between(rng, 0.7, 20))
    elif family < 0.92:
        logs = np.log(rng.gamma(between(rng, 0.3, 5), size=kinds) + 1e-4)
    else:
        logs = -rng.uniform(2, 9) * ranks / kinds
    return np.sort(logs)[::-1]


def community(rng: np.random.Generator, sites: int, kinds: int) -> np.ndarray:
    """Return each site's shares. Kinds come and go, and those that stay change in abundance."""
    logs, way = log_abundances(rng, kinds), rng.random()
    wobble = 0 if rng.random() < 0.25 else rng.uniform(0, 1.5) * rng.choice([1, 1, 2])
    p = np.exp(logs + wobble * rng.normal(size=(sites, kinds)))
    # Common kinds are often the more widespread.
    lean = rng.choice([0, rng.uniform(-1, 6), between(rng, 3, 100)], p=[0.4, 0.4, 0.2])
    chance = expit(lean * (rng.random() - np.arange(kinds) / kinds) + rng.normal(0, 1.8))
    if way < 0.16:
        return _shares(p if way < 0.08 else np.tile(np.exp(logs), (sites, 1)))
    if way < 0.5 and sites <= 12:
        # A kind that a site lacks makes way for one of its own.
        kept = rng.random((rng.choice([1, sites]), kinds)) < chance * (way > 0.2)
        own = np.eye(sites)[:, :, None] * (p * ~kept)[:, None]
        return _shares(np.hstack([p * kept, own.reshape(sites, -1)]))
    if way < 0.8:
        # Patchy sites, of which some are poorer than others.
        poverty = np.exp(rng.normal(0, rng.uniform(0, 1), (sites, 1)))
        present = rng.random((rng.choice([1, sites], p=[0.2, 0.8]), kinds)) < chance**poverty
    else:
        # Each kind has a range along a gradient, and fades towards its ends.
        reach = between(rng, 0.1, 1.5) * (0.3 + chance) * rng.lognormal(0, 0.4, kinds)
        off = (rng.random((sites, 1)) - rng.uniform(-0.3, 1.3, kinds)) / reach
        p, present = p * np.exp(-rng.uniform(0, 3) * np.minimum(off**2, 1)), np.abs(off) < 1
    present[np.arange(sites), rng.integers(kinds, size=sites)] = True
    return _shares(p * present)


def shared_core(rng: np.random.Generator, sites: int, kinds: int) -> np.ndarray:
    """Sites that share their common kinds and no others, as with strays or sequencing errors.

    Small samples of these look identical, so they decide how low a limit must reach.
    """
    sites, core = min(sites, 8), max(round(kinds * rng.uniform(0.05, 0.7)), 1)
    wobble = rng.choice([0, rng.uniform(0, 1)]) * rng.normal(size=(sites, kinds))
    p = np.exp(log_abundances(rng, kinds) + wobble)
    own = np.eye(sites)[:, :, None] * p[:, None, core:]
    return _shares(np.hstack([p[:, :core], own.reshape(sites, -1)]))


def drifted(rng: np.random.Generator, sites: int, kinds: int) -> np.ndarray:
    """Sites of so many residents that drift away from one pool.

    A kind that is common at one may have a resident or two at another, so these decide how high a
    limit must reach.
    """
    pool = np.exp(log_abundances(rng, kinds))
    shapes = pool / pool.sum() * max(kinds * between(rng, 0.02, 20), 3)
    p = rng.gamma(shapes, size=(sites, kinds)) + 1e-300
    return _shares(rng.multinomial(round(kinds * between(rng, 30, 3000)), _shares(p)))


def alike(rng: np.random.Generator, sites: int, kinds: int) -> np.ndarray:
    """Sites that differ little or not at all. They are surveyed in plots, whose clumps hide it."""
    wobble = rng.choice([0, rng.uniform(0, 0.8)]) * rng.normal(size=(min(sites, 6), kinds))
    return _shares(np.exp(log_abundances(rng, kinds) + wobble))


def _shares(p: np.ndarray) -> np.ndarray:
    p = p[:, p.any(axis=0)]
    return p / p.sum(axis=1, keepdims=True)


class RealTable:
    """A Family whose sites are a table's own, or runs of its units where those are small.

    Such a population has no kind rarer than the table's singletons, so it is more even in its
    tail than the true one, and some kinds keep to one site by the table's own luck.
    """

    def __init__(self, path: Path) -> None:
        with np.load(path) as saved:
            unit, kind, count = (saved[name] for name in ("unit", "kind", "count"))
        self.field, self.source = path.stem.split("__")
        self.counts = np.zeros((unit.max() + 1, kind.max() + 1))
        np.add.at(self.counts, (unit, kind), count)

    def sites(self, rng: np.random.Generator, sites: int, enough: float = ENOUGH) -> np.ndarray:
        """Return the counts of up to so many sites. Half the time they are neighbours."""
        sizes = self.counts.sum(axis=1)
        enough, ends, held = min(enough, sizes.sum() / 4), [0], 0
        for place, size in enumerate(sizes, 1):
            if (held := held + size) >= enough:
                ends, held = [*ends, place], 0
        runs = np.add.reduceat(self.counts[: ends[-1]], ends[:-1])
        order = rng.permutation(len(runs))
        if rng.random() < 0.5:
            order = np.roll(np.arange(len(runs)), order[0])
        return runs[order[:sites]]

    def __call__(self, rng: np.random.Generator, sites: int, kinds: int) -> np.ndarray:
        return _shares(self.sites(rng, sites, ENOUGH * between(rng, 0.5, 20)))


def site_of(drawn: np.ndarray, units: int | None) -> SiteCounts:
    """`drawn` holds the counts, or a row of them for each unit."""
    counts, replicates = np.atleast_2d(drawn).sum(axis=0), None
    if drawn.ndim == 2:
        unit, kind = drawn.nonzero()
        replicates = Replicates(unit, kind, None if units else drawn[unit, kind], len(drawn))
    kinds = np.flatnonzero(counts)
    diagnosis = Spectrum.from_counts(counts[kinds], units=units).diagnosis
    return SiteCounts("", kinds, counts[kinds] // diagnosis.divisor, diagnosis, replicates)


def surveys(
    rng: np.random.Generator, family: Family
) -> tuple[np.ndarray, Iterator[list[SiteCounts]]]:
    """Return a design's true shares, and endless surveys of it, of counts or presence."""
    sites = rng.choice([2, rng.integers(3, 7), rng.choice([8, 12, 24, 80])], p=[0.66, 0.31, 0.03])
    design = rng.choice(["counts", "plots", "frequencies", "units"], p=[0.6, 0.15, 0.15, 0.1])
    design = "plots" if family is alike else design
    most = (8000 if design in ("counts", "frequencies") else 1600) / sites**0.7
    p = family(rng, sites, round(between(rng, 8, most)))
    sites = len(p)
    effort = max((p > 0).sum() / sites * between(rng, 0.1, rng.choice([30, 30, 1000])), 15)
    uneven = rng.lognormal(0, rng.choice([0, 0.4, 1]), sites)
    typical = between(rng, 2, 100 if design == "frequencies" else 25)
    units = np.clip(np.round(typical * uneven), 2, 200).astype(int).tolist()
    rates = p * min(effort, np.inf if design == "plots" else typical * p.shape[1]) / typical
    chances, presence = -np.expm1(-rates), design in ("frequencies", "units")
    # Clumps of a fixed size, or patches whose density varies.
    clump, shape = between(rng, 0.02, 5), rng.choice([np.inf, between(rng, 0.2, 5)])

    def drawn(site: int) -> np.ndarray:
        if design == "counts":
            return rng.multinomial(np.ceil(effort * uneven[site]), p[site])
        if design == "frequencies":
            return rng.binomial(units[site], chances[site])
        held = np.flatnonzero(p[site])
        table = np.zeros((units[site], p.shape[1]), int)
        if design == "units":
            table[:, held] = rng.random((len(table), len(held))) < chances[site, held]
        else:
            rate = rates[site, held]
            k = np.minimum(rate / clump, shape) + 1e-300
            table[:, held] = rng.poisson(rng.gamma(k, rate / k, (len(table), len(held))))
        return table

    def endless() -> Iterator[list[SiteCounts]]:
        while True:
            found = [drawn(site) for site in range(sites)]
            if all(each.any() for each in found):
                yield [*map(site_of, found, units if presence else [None] * sites)]

    return _shares(chances) if presence else p, endless()
