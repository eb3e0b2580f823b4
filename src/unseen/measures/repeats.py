"""Repeats in draws from a population whose probabilities are known.

`probabilities` may be any weights. `kinds` says how many kinds have each, so that
`(1, kinds=365)` is an even population of 365.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expm1, log1p

from unseen.values.arguments import Floats, as_counts, as_numbers
from unseen.values.errors import InputError

# Beyond this many nodes the integrand is below 1e-10.
NODES = 32
# A chance this small is its own union bound to three digits or more; the integral has fewer.
TINY = 1e-6
# A kind that is expected this often is as good as never a singleton.
ABUNDANT = 60
# Rounding costs the integral about 1e-16 a draw of a rare kind.
MOST_DRAWS = 10**12
# Probabilities within this share of each other may be pooled, which moves a chance by under 1e-7.
CLOSE = 1e-3


def repeat_chance(probabilities: ArrayLike, draws: int, *, kinds: ArrayLike = 1) -> float:
    """Return the chance that some kind appears twice or more in `draws` draws.

    Parameters
    ----------
    probabilities
        The kinds' probabilities, or any weights.
    draws
        The size of the sample.
    kinds
        How many kinds have each probability: `(1, kinds=365)` is 365 equal ones.

    Examples
    --------
    >>> round(repeat_chance(1, 23, kinds=365), 4)
    0.5073
    """
    (p, f), n = _population(probabilities, kinds), _checked_draws(draws)
    if n > f.sum():
        return 1.0
    matches = n * (n - 1) / 2 * float(p**2 @ f)
    if matches < TINY:
        return abs(matches)
    return 1 - _chance_all_allowed(n, lambda w: complex((log1p(n * p * (1 + w)) - n * p) @ f))


def no_singleton_chance(probabilities: ArrayLike, draws: int, *, kinds: ArrayLike = 1) -> float:
    """Return the chance that no kind appears exactly once in `draws` draws.

    Parameters
    ----------
    probabilities
        The kinds' probabilities, or any weights.
    draws
        The size of the sample.
    kinds
        How many kinds have each probability: `(1, kinds=365)` is 365 equal ones.

    References
    ----------
    Levin (1981).

    Examples
    --------
    >>> round(no_singleton_chance(1, 3064, kinds=365), 3)
    0.501
    """
    return _no_singleton(*_population(probabilities, kinds), _checked_draws(draws))


def draws_without_singletons(
    probabilities: ArrayLike, *, chance: float = 0.5, kinds: ArrayLike = 1
) -> int:
    """Return the sample size from which on no kind is left a singleton, with this `chance`.

    The rarest kinds decide it, so it cannot be estimated from a sample that lacks them.

    Parameters
    ----------
    probabilities
        The kinds' probabilities, or any weights.
    chance
        The chance to reach.
    kinds
        How many kinds have each probability: `(1, kinds=365)` is 365 equal ones.

    Examples
    --------
    >>> draws_without_singletons(1, kinds=365)
    3064
    """
    from scipy.optimize import brentq

    if not TINY <= chance <= 1 - TINY:
        raise InputError(f"chance must lie between {TINY:f} and {1 - TINY}; found {chance}.")
    p, f = _population(probabilities, kinds)

    @cache
    def surplus(n: int) -> float:
        return _no_singleton(p, f, n) - chance

    # Past 1 / p for the rarest kind, singletons only dwindle. Their mean bounds their chance.
    high = int(1 / max(p[0], 0.5 / MOST_DRAWS)) + 1
    while high * p * np.exp(-(high - 1) * p) @ f > 1 - chance:
        high += high // 8 + 1
    low = _checked_draws(high)
    while surplus(low) >= 0:
        high, low = low, low * 7 // 8
    size = int(brentq(lambda n: surplus(int(n)), low, high, xtol=0.5))
    return next(n for n in range(size, high + 1) if surplus(n) >= 0)


def draws_to_see_all_twice(probabilities: ArrayLike, *, kinds: ArrayLike = 1) -> float:
    """Return the mean number of draws until every kind has appeared twice.

    Newman and Shepp (1960), with unequal probabilities.

    Parameters
    ----------
    probabilities
        The kinds' probabilities, or any weights.
    kinds
        How many kinds have each probability: `(1, kinds=365)` is 365 equal ones.

    References
    ----------
    Newman and Shepp (1960).

    Examples
    --------
    >>> round(draws_to_see_all_twice(1, kinds=365))
    3192
    """
    p, f = _population(probabilities, kinds)
    nodes, weights = np.polynomial.legendre.leggauss(200)
    span = ABUNDANT + np.log(f.sum())

    def log_done(x: float) -> float:
        """When the rarest kind is expected x times. Those expected `span` times are done."""
        rare = slice(np.searchsorted(p, p[0] * span / x))
        rates = x * p[rare] / p[0]
        return float(np.log1p(-(1 + rates) * np.exp(-rates)) @ f[rare])

    done = [log_done(x) for x in (nodes + 1) / 2 * span]
    return float(-np.expm1(done) @ weights * span / 2 / p[0])


def _no_singleton(p: Floats, f: Floats, n: int) -> float:
    if n < 2:
        return 1.0 - n
    rare = n * p < ABUNDANT
    rate, f = n * p[rare], f[rare]

    def log_generating(w: complex) -> complex:
        without_ones = log1p(-rate * (1 + w) * np.exp(-rate * (1 + w)))
        return complex(n * w + without_ones @ f)

    return _chance_all_allowed(n, log_generating)


def _chance_all_allowed(n: int, log_generating: Callable[[complex], complex]) -> float:
    """Return the chance that every kind's count is an allowed one, given n draws in all.

    Independent Poisson counts, given their sum, are multinomial (Levin 1981). So it is the
    coefficient of z^n in their generating function at z = 1 + w, with only the allowed counts
    kept, over the same with all kept. The trapezoid rule on the unit circle finds both.
    """
    around = 2 * int(4 * np.sqrt(n)) + 17
    angles = 2 * np.pi / around * np.arange(min(NODES, around // 2) + 1)
    w, mirrored = expm1(1j * angles), np.where(angles > 0, 2, 1)
    logs = np.array([[log_generating(node) for node in w], n * w])
    allowed, whole = np.exp(logs - 1j * n * angles).real @ mirrored
    return float(np.clip(allowed / whole, 0, 1))


def _population(probabilities: ArrayLike, kinds: ArrayLike) -> tuple[Floats, Floats]:
    """Return the distinct probabilities, ascending, and the number of kinds with each."""
    weights, many = as_numbers(probabilities, "probabilities"), as_numbers(kinds, "kinds")
    if (many != np.floor(many)).any() or (many.ndim and many.shape != weights.shape):
        raise InputError("kinds must be one whole number, or one for each probability.")
    weights, many = np.broadcast_arrays(np.atleast_1d(weights), many)
    real = (weights > 0) & (many > 0)
    if not real.any():
        raise InputError("The population is empty. At least one probability must be above 0.")
    p, place = np.unique(weights[real] / weights[real].max(), return_inverse=True)
    f = np.bincount(place, many[real]).astype(float)
    return _pooled(p / (p @ f), f)


def _pooled(p: Floats, f: Floats) -> tuple[Floats, Floats]:
    """Stand two probabilities in for each run of close ones, with the same mean and variance."""
    band = np.floor(np.log(p) / CLOSE)
    starts = np.flatnonzero(np.diff(band, prepend=-np.inf))
    if len(p) <= 4 * len(starts):
        return p, f
    kinds = np.add.reduceat(f, starts)
    mean = np.add.reduceat(f * p, starts) / kinds
    squares = f * (p - np.repeat(mean, np.diff(starts, append=len(p)))) ** 2
    spread = np.sqrt(np.add.reduceat(squares, starts) / kinds)
    p = np.concatenate([mean - spread, mean + spread])
    return np.sort(p), np.tile(kinds / 2, 2)[np.argsort(p)]


def _checked_draws(draws: int) -> int:
    n = int(as_counts(draws, "draws"))
    if n > MOST_DRAWS:
        raise InputError(f"This takes {n:,} draws or more; the limit is {MOST_DRAWS:,}.")
    return n
