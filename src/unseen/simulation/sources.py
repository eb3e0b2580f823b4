"""Sources whose draws are not independent, as in real books, logs and monitoring series.

Each returns `size` kinds, as whole numbers, in the order drawn. Lengths are counted in draws.
"""

import math

import numpy as np

from unseen.simulation.populations import Population
from unseen.values.arguments import Integers, Seed

# A drifting population changes this many times in the course of a stream.
EPOCHS = 200


def independent(population: Population, size: int, *, rng: Seed = 0) -> Integers:
    """Draw with no memory at all.

    Parameters
    ----------
    population
        The known probabilities of the kinds.
    size
        The number of draws.
    rng
        A seed, or a NumPy Generator.
    """
    shares = population.probabilities
    return np.random.default_rng(rng).choice(len(shares), size, p=shares)


def bursty(
    population: Population, size: int, *, echo: float = 0.5, reach: float = 20, rng: Seed = 0
) -> Integers:
    """With chance `echo`, repeat a draw from about `reach` ago, as a writer repeats a word.

    Parameters
    ----------
    population
        The known probabilities of the kinds.
    size
        The number of draws.
    echo
        The chance that a draw repeats an earlier one.
    reach
        About how many draws back that one lies.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> from unseen.simulation.populations import uniform
    >>> draws = bursty(uniform(10**6), 10_000, echo=0.5)
    >>> round(len(set(draws.tolist())), -3)
    5000
    """
    generator = np.random.default_rng(rng)
    origins = echoes(size, echo, reach, generator)
    return independent(population, size, rng=generator)[origins]


def echoes(size: int, echo: float, reach: float, generator: np.random.Generator) -> Integers:
    """For each draw, the place of the first one that it repeats, or else its own."""
    places = np.arange(size)
    earlier = places - generator.geometric(1 / reach, size)
    origins = np.where((generator.random(size) < echo) & (earlier >= 0), earlier, places)
    while (origins[origins] != origins).any():
        origins = origins[origins]
    return origins


def drifting(
    population: Population, size: int, *, memory: float, sigma: float = 1.5, rng: Seed = 0
) -> Integers:
    """Let each log-abundance wander with sd `sigma`, forgetting its past over `memory` draws.

    Parameters
    ----------
    population
        The known probabilities of the kinds.
    size
        The number of draws.
    memory
        The draws over which an abundance forgets its past.
    sigma
        The sd of the wandering of each log-abundance.
    rng
        A seed, or a NumPy Generator.
    """
    generator = np.random.default_rng(rng)
    shares, kinds = population.probabilities, len(population.probabilities)
    kept = math.exp(-size / EPOCHS / memory)
    levels = sigma * generator.standard_normal(kinds, np.float32)
    # Each epoch takes its steps from its own place in one pool, as fresh ones would cost the most.
    spare = min(EPOCHS * kinds, 2**20)
    steps = sigma * math.sqrt(1 - kept**2) * generator.standard_normal(kinds + spare, np.float32)
    lengths, epochs = np.diff(np.arange(EPOCHS + 1) * size // EPOCHS), []
    for length, start in zip(lengths, generator.choice(spare, EPOCHS, replace=False), strict=True):
        levels *= kept
        levels += steps[start : start + kinds]
        below = np.cumsum(shares * np.exp(levels - levels.max()))
        epochs.append(below.searchsorted(below[-1] * generator.random(length), side="right"))
    return np.concatenate(epochs)


def turnover(
    population: Population, size: int, *, lifetime: float, spread: float = 1, rng: Seed = 0
) -> Integers:
    """Replace each kind by a newcomer, as staff, fleets and customers are replaced.

    The median kind lasts `lifetime` draws, and `spread` is the sd of the logarithm of that.

    Parameters
    ----------
    population
        The known probabilities of the kinds.
    size
        The number of draws.
    lifetime
        The draws for which the median kind lasts.
    spread
        The sd of the logarithm of the lifetimes.
    rng
        A seed, or a NumPy Generator.
    """
    generator = np.random.default_rng(rng)
    seats = len(population.probabilities)
    taken = independent(population, size, rng=generator)
    lifetimes = lifetime * generator.lognormal(0, spread, seats)
    generations = np.arange(size) / lifetimes[taken] + generator.random(seats)[taken]
    kinds: Integers = generations.astype(np.int64) * seats + taken
    return kinds
