"""Surveys whose units are not alike, as real plots, traps and test runs are not."""

import numpy as np

from unseen.simulation.populations import Population
from unseen.values.arguments import Integers, Seed
from unseen.values.survey import Survey


def plot_counts(
    population: Population,
    units: int,
    size: float,
    *,
    unevenness: float = 0,
    clumping: float = 0,
    bundle: int = 1,
    rng: Seed = 0,
) -> Integers:
    """Draw a table of `units` by kinds, with `size` draws in a unit on average.

    `unevenness` is the sd of the log of a unit's size. `clumping` is the mean number of
    companions of the same kind that a draw brings. Kinds of neighbouring rank arrive together,
    `bundle` at a time. With none of the three, the draws are independent.

    Parameters
    ----------
    population
        The known probabilities of the kinds.
    units
        The number of rows.
    size
        The mean number of draws in a unit.
    unevenness
        How much the units differ in size.
    clumping
        How much the draws of a kind come together.
    bundle
        How many kinds come together.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> from unseen.simulation.populations import uniform
    >>> table = plot_counts(uniform(6), 50, 2, bundle=3)
    >>> table.shape, bool((table[:, 0] == table[:, 2]).all())
    ((50, 6), True)
    """
    generator, shares = np.random.default_rng(rng), population.probabilities
    sizes = size * generator.lognormal(-(unevenness**2) / 2, unevenness, units) / (1 + clumping)
    bundles = np.arange(len(shares)) // bundle
    rates = np.bincount(bundles, shares) / np.bincount(bundles)
    counts = generator.poisson(np.outer(sizes, rates))[:, bundles]
    if clumping:
        counts[counts > 0] += generator.negative_binomial(counts[counts > 0], 1 / (1 + clumping))
    return np.asarray(counts)


def as_survey(table: Integers) -> Survey:
    """Take each row of a table of counts as a unit, and each column as a kind.

    Parameters
    ----------
    table
        Counts, as `plot_counts` gives them.
    """
    unit, kind = np.nonzero(table)
    names = [str(place) for place in range(len(table))]
    entries = (kind, unit, table[unit, kind])
    return Survey(range(table.shape[1]), names, *entries, names, np.arange(len(table)))
