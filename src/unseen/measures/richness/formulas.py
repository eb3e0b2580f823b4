"""The published formulas for the number of kinds not yet seen.

Each reads the rarest classes. `f[k]` is a row of alternative values for class k, so that
one call also gives the slopes that the standard error needs.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import comb, factorial
from typing import NamedTuple

import numpy as np

from unseen.forecasting.chao import chao_chance, chao_unseen
from unseen.values.arguments import Floats

# A kind seen more often than this is missed by a resample with a chance under 10^-17.
RESAMPLED = 40


class Rare(NamedTuple):
    """The classes that a formula reads, from an unused f[0] up, and the effort behind them."""

    f: Floats
    n: int
    """Draws, or units for presence data."""
    presence: bool


class Formula(NamedTuple):
    for_counts: str
    for_presence: str
    unseen: Callable[[Rare], Floats]
    classes: int | None
    """The highest class that it reads. None leaves that to `cutoff`."""


def chao(rare: Rare) -> Floats:
    """Chao (1984, 1987): (n − 1)/n · f1² / 2f2."""
    return chao_unseen(rare.n, rare.f[1], rare.f[2])


def chao_plain(rare: Rare) -> Floats:
    """The same without the factor (n − 1)/n, which is its limit in a large sample."""
    return chao_unseen(1e300, rare.f[1], rare.f[2])


def chao_corrected(rare: Rare) -> Floats:
    return (rare.n - 1) / rare.n * chao_corrected_plain(rare)


def chao_corrected_plain(rare: Rare) -> Floats:
    """Chao (2005): f1 (f1 − 1) / 2(f2 + 1), nearly unbiased where all kinds are equally common."""
    unseen: Floats = rare.f[1] * (rare.f[1] - 1) / (2 * (rare.f[2] + 1))
    return unseen


def improved_chao(rare: Rare) -> Floats:
    """Chiu, Wang, Walther and Chao (2014): f3 and f4 recover part of Chao's shortfall."""
    f, n = rare.f, rare.n
    if rare.presence and n <= 3:
        return chao(rare)
    outer, inner = ((n - 3) / n, (n - 3) / (n - 1)) if rare.presence else (1, 1)
    ratio = f[3] / np.maximum(f[4], 1)
    gain: Floats = outer * ratio / 4 * np.maximum(f[1] - inner * f[2] * ratio / 2, 0)
    return chao(rare) + gain


def by_coverage(rare: Rare, rounds: int) -> Floats:
    """ACE (Chao and Lee 1992) and ICE (Lee and Chao 1994), from the rare kinds' coverage.

    Their squared coefficient of variation is left out, estimated once, or estimated again.
    """
    f, k = rare.f, np.arange(len(rare.f))
    kinds, sightings = f.sum(axis=0), k @ f
    if not f[1, 0] or not f[2:, 0].any():
        return chao(rare)  # The coverage is 1, or else 0 and the formula divides by it.
    decay = 1 - chao_chance(rare.n, f[1], f[2]) if rare.presence else 1
    covered = 1 - f[1] / sightings * decay
    repeats = k * (k - 1) @ f / (sightings * (sightings - 1))
    if rare.presence:
        repeats *= rare.n / (rare.n - 1)
    variation = np.maximum(kinds / covered * repeats - 1, 0) * (rounds > 0)
    if rounds > 1:
        variation *= 1 + f[1] / covered * repeats
    unseen: Floats = (kinds * (1 - covered) + f[1] * variation) / covered
    return unseen


def jackknife(rare: Rare, order: int) -> Floats:
    """Burnham and Overton (1978): cancel the bias in 1/n, 1/n², ... up to `order`.

    Leaving out j draws loses a kind seen k times with chance C(j, k)/C(n, k).
    The alternating sum is taken in fractions, since its terms grow as n^order.
    """
    n, order = rare.n, min(order, rare.n - 1)

    def weight(k: int) -> Fraction:
        terms = (
            (-1) ** (j + 1) * comb(order, j) * (n - j) ** order * comb(j, k)
            for j in range(k, order + 1)
        )
        return Fraction(sum(terms), factorial(order) * comb(n, k))

    weights = np.array([float(weight(k)) for k in range(1, order + 1)])
    unseen: Floats = weights @ rare.f[1 : order + 1]
    return unseen


def bootstrap(rare: Rare) -> Floats:
    """Smith and van Belle (1984): add the kinds that a resample would miss."""
    k = np.arange(min(len(rare.f), rare.n))
    unseen: Floats = np.exp(float(rare.n) * np.log1p(-k / float(rare.n))) @ rare.f[k]
    return unseen


def chao_from_intact(rare: Rare) -> Floats:
    """Bound what is missing where only the last two classes can be trusted.

    In any population f_k / C(n, k) is log-convex, so each lower class is at least what the
    line through those two gives. From f1 and f2 this is Chao's bound.
    """
    first = len(rare.f) - 2
    ways = np.array([float(comb(rare.n, k)) for k in range(first + 2)])
    lower, upper = rare.f[first:] / ways[first:, None]
    least = sum(ways[k] * lower * (lower / upper) ** (first - k) for k in range(first))
    missing: Floats = least - rare.f[:first].sum(axis=0)
    return missing


CHAO = Formula("chao1", "chao2", chao, 2)
FORMULAS = (
    CHAO,
    Formula("chao1-bc", "chao2-bc", chao_corrected, 2),
    Formula("chao1-plain", "chao2-plain", chao_plain, 2),
    Formula("chao1-bc-plain", "chao2-bc-plain", chao_corrected_plain, 2),
    Formula("ichao1", "ichao2", improved_chao, 4),
    Formula("homogeneous", "homogeneous", partial(by_coverage, rounds=0), None),
    Formula("ace", "ice", partial(by_coverage, rounds=1), None),
    Formula("ace-1", "ice-1", partial(by_coverage, rounds=2), None),
    *(
        Formula(f"jackknife-{order}", f"jackknife-{order}", partial(jackknife, order=order), order)
        for order in range(1, 6)
    ),
    Formula("bootstrap", "bootstrap", bootstrap, RESAMPLED),
)
