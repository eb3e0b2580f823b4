"""Choose the factors in limits that the network does not give: python -m training.margins

Each is tried at several values, with the others as they stand in the source. Of those at which
the limits hold 95% in all and 90% in every design, the one with the lowest mean interval score
belongs there; failing that, the one that comes nearest to holding.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from types import ModuleType
from unittest.mock import patch

import numpy as np

from unseen import Estimate, Spectrum, diversity, forecast
from unseen.forecasting import independent
from unseen.measures.hill import site
from unseen.simulation.populations import Population, lognormal, uniform, zipf

DESIGNS = [
    (lognormal(15, 1), 100),
    (lognormal(30, 1.5), 100),
    (Population(0.65 ** np.arange(12)), 100),
    (uniform(300), 600),
    (lognormal(400, 2), 200),
    (lognormal(300, 1), 600),
    (lognormal(1000, 2), 3000),
    (zipf(5000), 600),
]
# Here the counts are so many that a misfit outweighs their noise.
LARGE = [(each, 10**6) for each in (uniform(300_000), lognormal(300_000, 1.5), zipf(300_000))]
REPEATS = 100

Design = tuple[Population, int]
Trials = Callable[[Design], Iterator[tuple[Estimate, np.ndarray]]]


def samples(design: Design) -> Iterator[tuple[np.ndarray, Spectrum]]:
    rng, (population, n) = np.random.default_rng(11), design
    for _ in range(REPEATS):
        counts = rng.multinomial(n, population.probabilities)
        yield counts, Spectrum.from_counts(counts)


def at_a_coverage(design: Design) -> Iterator[tuple[Estimate, np.ndarray]]:
    p = design[0].probabilities
    missed = (1 - p) ** (design[1] * np.array([[0.5], [1], [2]]))
    for _, sample in samples(design):
        yield diversity(sample, 0, coverage=1 - missed @ p), (1 - missed).sum(axis=1)


def at_least(design: Design) -> Iterator[tuple[Estimate, np.ndarray]]:
    for sample, needed, t, truth in _promotions(design):
        yield forecast(sample, t, at_least=needed), truth


@cache
def _promotions(design: Design) -> list[tuple[Spectrum, int, np.ndarray, np.ndarray]]:
    rng, t, found = np.random.default_rng(12), np.array([1, 3, 9]), []
    for (counts, sample), needed in product(samples(design), (2, 3, 5)):
        short = counts < needed
        later = rng.poisson(np.outer(t * design[1], design[0].probabilities[short]))
        found.append((sample, needed, t, (counts[short] + later >= needed).sum(axis=1)))
    return found


FACTORS: dict[str, tuple[ModuleType, Trials, list[Design], tuple[float, ...]]] = {
    "SIZE_CORRELATION": (site, at_a_coverage, DESIGNS, (0.25, 0.4, 0.55)),
    "MISSED_PART": (site, at_a_coverage, DESIGNS, (0, 0.25, 0.5)),
    "MISFIT": (independent, at_least, LARGE, (0.006, 0.012, 0.018, 0.024)),
}


def scored(trials: Iterator[tuple[Estimate, np.ndarray]]) -> tuple[float, float]:
    """Return the mean interval score, and the share held. Withheld answers are left out."""
    gaps = [np.log1p([found.low, found.high]) - np.log1p(truth) for found, truth in trials]
    below, above = np.stack(gaps, axis=1)
    known = np.isfinite(above - below)
    miss = (np.maximum(below, 0) + np.maximum(-above, 0))[known]
    return float(np.mean((above - below)[known] + 40 * miss)), float(np.mean(miss == 0))


def choose(name: str) -> None:
    module, trials, designs, values = FACTORS[name]
    rows = []
    for value in values:
        with patch.object(module, name, value):
            scores, held = np.transpose([scored(trials(design)) for design in designs])
        print(f"  {value}: score {scores.mean():.4f}, held {held.mean():.1%}, at worst", end=" ")
        print(f"{held.min():.1%}")
        rows.append((max(0.9 - held.min(), 0.95 - held.mean(), 0), scores.mean(), value))
    print(f"{name} = {min(rows)[2]}", flush=True)


if __name__ == "__main__":
    for each in sys.argv[1:] or FACTORS:
        choose(each)
