"""The exact bias and spread of the Good–Toulmin sums under Poisson sampling, with no sampling."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, logsumexp

from unseen.forecasting.methods.linear import TAILS, weights
from unseen.simulation.accuracy import Accuracy
from unseen.simulation.populations import Population
from unseen.values.arguments import Floats, as_numbers, choose

# Every smoothing has died away by this class.
CLASSES = np.arange(1.0, 151)


def exact_accuracy(population: Population, size: int, t: ArrayLike, method: str) -> Accuracy:
    """Sum each kind's share of the mean and variance of Σ h_k f_k, before any clip or refusal.

    A spread too large for a float is infinite; `plain_log_spread` has its logarithm.

    Parameters
    ----------
    population
        The known probabilities of the kinds.
    size
        The draws in each sample.
    t
        Further effort, as a multiple of the sample.
    method
        One of the Good–Toulmin sums, such as "smoothed-poisson".

    References
    ----------
    Good and Toulmin (1956); Efron and Thisted (1976); Orlitsky, Suresh and Wu (2016).

    Examples
    --------
    >>> from unseen.simulation.populations import zipf
    >>> exact_accuracy(zipf(5000), 2000, [2, 4, 6], "smoothed-poisson").bias.round(3)
    array([-0.048, -0.172, -0.258])
    """
    tail = choose(TAILS, method)
    further = as_numbers(t, "t").ravel()
    truth = population.new_kinds(size, further, poisson=True)
    # A sum that keeps every class has no bias, and a variance in closed form.
    cut = tail(size, further, CLASSES[-1:]) < 1 if tail else np.zeros(len(further), bool)
    mean, spread = truth.copy(), np.empty_like(truth)
    with np.errstate(over="ignore"):
        spread[~cut] = 10 ** plain_log_spread(population, size, further[~cut])
    rates, kinds = _grouped_rates(population, size)
    chances = np.exp(np.outer(np.log(rates), CLASSES) - rates[:, None] - gammaln(CLASSES + 1))
    h = weights(size, further[cut], CLASSES, tail).T
    mean[cut] = kinds @ chances @ h
    spread[cut] = np.sqrt(kinds @ (chances @ h**2 - (chances @ h) ** 2))
    with np.errstate(invalid="ignore", divide="ignore"):
        return Accuracy(further, truth, mean / truth - 1, spread / truth)


def plain_log_spread(population: Population, size: int, t: ArrayLike) -> Floats:
    """Return log10 of the plain sum's standard deviation.

    A kind of rate λ adds exp(λ(t² − 1)) − exp(−λ) − g² to the variance, where g is its
    chance of being new. So past t = 1 the commonest kind decides it.
    """
    rates, kinds = _grouped_rates(population, size)
    further = as_numbers(t, "t").reshape(-1, 1)
    # The first term is factored out, to stay in logarithms.
    squared_gains = np.expm1(-further * rates) ** 2 * np.exp(-rates * (further**2 + 1))
    growth, rest = rates * (further**2 - 1), -np.expm1(-rates * further**2) - squared_gains
    log_spread: Floats = logsumexp(growth, b=kinds * rest, axis=1) / np.log(100)
    return log_spread


def _grouped_rates(population: Population, size: int) -> tuple[Floats, Floats]:
    """Pool the kinds whose rates agree to 0.1%, at their mean rate."""
    rates = size * population.probabilities[population.probabilities > 0]
    group = np.unique(np.log(rates).round(3), return_inverse=True)[1]
    kinds = np.bincount(group).astype(float)
    return np.bincount(group, rates) / kinds, kinds
