"""Populations whose every probability is known."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, xlog1py

from unseen.values.arguments import Floats, Integers, Seed, as_counts, as_numbers
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

MOST_KINDS = 10**8


class Population:
    """Kinds with known probabilities, in proportion to `weights`.

    A sample has exactly `size` draws or, with `poisson`, a Poisson number with that mean.
    The counts of different kinds are then independent.

    >>> Population([3, 1]).probabilities
    array([0.75, 0.25])
    """

    def __init__(self, weights: ArrayLike) -> None:
        shares = as_numbers(weights, "weights")
        if shares.ndim != 1 or not shares.any():
            raise InputError("weights must be one list, with a weight above 0 for some kind.")
        self.probabilities: Floats = shares / shares.sum()

    @staticmethod
    def from_sample(sample: Spectrum) -> "Population":
        """Take a sample's own shares as the truth. It then has no kinds beyond those seen."""
        if sample.censored or sample.units:
            raise InputError("A population needs a count of each kind, not presence or a cap.")
        _ranks(sample.kinds)
        return Population(np.repeat(sample.k, sample.f))

    def counts(self, size: float, *, poisson: bool = False, rng: Seed = 0) -> Integers:
        """Draw a sample, and return the count of every kind, zeros included."""
        generator = np.random.default_rng(rng)
        if poisson:
            return generator.poisson(as_numbers(size, "size") * self.probabilities)
        return generator.multinomial(as_counts(size, "size"), self.probabilities)

    def sample(self, size: int, *, poisson: bool = False, rng: Seed = 0) -> Spectrum:
        """Draw a sample."""
        return Spectrum.from_counts(self.counts(size, poisson=poisson, rng=rng))

    def new_kinds(self, size: float, t: ArrayLike, *, poisson: bool = False) -> Floats:
        """Return exactly the expected number of kinds that t·size further draws show first.

        >>> zipf(5000).new_kinds(2000, [1, 1.5], poisson=True).round(1)
        array([489.4, 691.1])
        """
        n, further, p = as_numbers(size, "size"), as_numbers(t, "t"), self.probabilities

        def log_missed(draws: Floats) -> Floats:
            return np.asarray(-draws * p if poisson else xlog1py(draws, -p), float)

        unseen = np.exp(log_missed(n))
        found = [unseen @ -np.expm1(log_missed(n * one)) for one in further.flat]
        expected: Floats = np.array(found, float).reshape(further.shape)
        return expected[()]


def uniform(kinds: int) -> Population:
    """All kinds are equally common.

    Parameters
    ----------
    kinds
        The number of kinds.
    """
    return Population(np.ones_like(_ranks(kinds)))


def zipf(kinds: int, exponent: float = 1) -> Population:
    """The i-th commonest kind has a probability in proportion to 1 / i^exponent.

    Parameters
    ----------
    kinds
        The number of kinds.
    exponent
        How steeply the probabilities fall with rank.
    """
    return Population(_ranks(kinds) ** -as_numbers(exponent, "The exponent"))


def lognormal(kinds: int, sigma: float = 1.5) -> Population:
    """Abundances at evenly spaced quantiles, so that the population itself is not random.

    Parameters
    ----------
    kinds
        The number of kinds.
    sigma
        The sd of the log-abundances.
    """
    if not 0 <= sigma <= 50:
        raise InputError(f"sigma must lie between 0 and 50; found {sigma}.")
    return Population(np.exp(-sigma * ndtri((_ranks(kinds) - 0.5) / kinds)))


def log_series(kinds: int, x: float = 0.995) -> Population:
    """Whole abundances j, held by numbers of kinds in proportion to x^j / j (Fisher's series).

    Parameters
    ----------
    kinds
        The number of kinds.
    x
        The series' ratio, below 1.

    References
    ----------
    Fisher, Corbet and Williams (1943).
    """
    if not 0 < x <= 0.99999:
        raise InputError(f"x must be above 0 and at most 0.99999; found {x}.")
    j = np.arange(1, 25 / (1 - x))
    at_most = np.cumsum(x**j / j) / -np.log1p(-x)
    return Population(j[np.searchsorted(at_most, 1 - (_ranks(kinds) - 0.5) / kinds)])


POPULATIONS: dict[str, Callable[..., Population]] = {
    "zipf": zipf,
    "uniform": uniform,
    "lognormal": lognormal,
    "log-series": log_series,
}


def _ranks(kinds: int) -> Floats:
    if not 1 <= as_counts(kinds, "kinds") <= MOST_KINDS:
        raise InputError(f"A population has from 1 to {MOST_KINDS:,} kinds; found {kinds:,}.")
    return np.arange(1.0, kinds + 1)
