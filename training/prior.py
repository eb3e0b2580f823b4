"""The prior: populations, as kinds at each rate, and the samples and outcomes that they give.

Kinds fall on the rates as a Poisson process. So given the population, the classes of a sample
and the new kinds that follow are independent Poisson counts, and only their means are kept.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from training import shapes
from training.shapes import STEP, Shapes, class_chances
from unseen.forecasting.network import EDGES, Pooled, filterable

# x is ln λ. Commoner kinds than the last are counted with it.
X = np.arange(-180, 66) * STEP
RATES = np.exp(X)
SEEN = -np.expm1(-RATES)
# The further efforts at which outcomes are scored.
T = np.array([0.1, 0.4, 1, 2, 4, 9, 19, 44, 99, 1e3, 3e4, 1e6])
UNITS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 24, 30, 40, 60, 100, 200, 500, 2000])

REAL_SHARE = 0.5
PRESENCE_SHARE = 0.2
# The shares of samples that lose some or all singletons, lose more classes, or are censored.
THINNED_SINGLETONS, FILTERED, CENSORED = 0.04, 0.015, 0.03
# The share that vary less than Poisson counts, so that this is not taken for a filter.
WITHOUT_REPLACEMENT = 0.02
# Populations are drawn in blocks that share a number of units.
BLOCK = 200


class Examples(NamedTuple):
    """A row for each population."""

    classes: np.ndarray
    """The expected kinds in each pooled class of the sample."""
    units: np.ndarray
    new: np.ndarray
    """The expected new kinds at each of `T`."""
    missing: np.ndarray
    """The expected sightings, in one more such sample, of the kinds still unseen then."""
    missing_rate: np.ndarray
    """The mean rate behind those sightings."""
    reach: np.ndarray
    """The largest t that the population can speak for. Infinite for a simulated one."""


class Outcomes(NamedTuple):
    new: np.ndarray
    missing: np.ndarray
    filtered: np.ndarray


def uniform(rng: Generator, low: float, high: float, n: int) -> np.ndarray:
    return rng.uniform(low, high, (n, 1))


def log_uniform(rng: Generator, low: float, high: float, n: int) -> np.ndarray:
    return np.exp(uniform(rng, np.log(low), np.log(high), n))


# Each family gives ln(kinds at x), up to a constant, for n populations.


def lognormal(rng: Generator, n: int) -> np.ndarray:
    sd = uniform(rng, 0.25, 3.2, n)
    return -0.5 * ((X - uniform(rng, -3.5, 3.5, n) + sd**2 * uniform(rng, 0, 0.6, n)) / sd) ** 2


def gamma(rng: Generator, n: int) -> np.ndarray:
    shape = log_uniform(rng, 0.1, 20, n)
    return shape * (X - RATES / log_uniform(rng, 0.02, 40, n))


def power_law(rng: Generator, n: int) -> np.ndarray:
    """Endless kinds. An exponent of 0 is Fisher's log-series."""
    exponent = np.maximum(uniform(rng, -0.12, 0.97, n), 0)
    return -exponent * X - RATES / log_uniform(rng, 1, 1e4, n)


def bounded_power_law(rng: Generator, n: int) -> np.ndarray:
    """A power law that ends, softly or sharply, at a rarest kind. It includes Sichel's law."""
    exponent = np.where(uniform(rng, 0, 1, n) < 0.7, uniform(rng, -0.1, 1.3, n), 0)
    exponent = np.where(exponent == 0, log_uniform(rng, 0.8, 4, n), exponent)
    rarest = uniform(rng, -7, 2, n)
    commonest = np.maximum(rarest, 0) + uniform(rng, 1, 12, n)
    edge = np.minimum((rarest - X) / log_uniform(rng, 0.04, 1.5, n), 8)
    return -exponent * X - np.exp(edge) - np.exp(X - commonest)


def finite_zipf(rng: Generator, n: int) -> np.ndarray:
    return _zipf(uniform(rng, 0.4, 1.7, n), uniform(rng, -7, 1.5, n))


def library(rng: Generator, n: int) -> np.ndarray:
    """A textbook population, read from once in 400 kinds to 25 times a kind."""
    depth, sd = uniform(rng, -6, 3.2, n), uniform(rng, 0.2, 2, n)
    shape, exponent = log_uniform(rng, 0.3, 10, n), uniform(rng, 0.25, 0.95, n)
    laws = [
        _peak(depth, np.array(0.02)),
        shape * (X - RATES / np.exp(depth)),
        _peak(depth - sd**2 / 2, sd),
        _zipf(exponent, depth + np.log1p(-exponent)),
    ]
    return np.choose(rng.choice(len(laws), (n, 1), p=[0.15, 0.25, 0.3, 0.3]), laws)


def two_power_laws(rng: Generator, n: int) -> np.ndarray:
    rare, common = uniform(rng, -1, 0.9, n), uniform(rng, 0.2, 2, n)
    return -rare * X - (common - rare) * np.logaddexp(0, X - uniform(rng, -5, 4, n))


def even(rng: Generator, n: int) -> np.ndarray:
    return _peak(uniform(rng, -4, 2.3, n), log_uniform(rng, 0.02, 0.25, n))


def several_peaks(rng: Generator, n: int) -> np.ndarray:
    """Two to four groups of similar kinds, with the commoner groups the smaller."""
    place, size, total = uniform(rng, -5.5, 1, n), np.zeros((n, 1)), 0
    for chance in (1, 1, 0.4, 0.15):
        width = log_uniform(rng, 0.04, 0.6, n)
        present = uniform(rng, 0, 1, n) < chance
        total = total + present * np.exp(size + _peak(place, width)) / width
        gap = uniform(rng, 0.8, 5, n)
        place, size = np.minimum(place + gap, 6), size - gap * uniform(rng, -0.2, 1.3, n)
    return np.log(total + 1e-300)


def peak_and_flood(rng: Generator, n: int) -> np.ndarray:
    """As k-mers are: the genome's peak, a second at half its depth, repeats, and rare errors."""
    depth, width = uniform(rng, -3.5, 4.3, n), log_uniform(rng, 0.08, 0.6, n)
    repeats = -uniform(rng, 1, 2, n) * X - np.exp(np.minimum(4 * (depth + 0.5 - X), 8))
    errors = _peak(depth - uniform(rng, 5, 11, n), uniform(rng, 0.4, 2, n))
    # Each part is given its share of the draws.
    parts = [
        (_peak(depth, width), 1),
        (_peak(depth - np.log(2), width), log_uniform(rng, 0.01, 1, n)),
        (repeats, log_uniform(rng, 0.02, 1.5, n)),
        (errors, log_uniform(rng, 0.03, 1, n)),
    ]
    curves = [(_seen_once(log_kinds), share) for log_kinds, share in parts]
    return np.log(sum(each * share / (each @ RATES)[:, None] for each, share in curves))


def mixture(rng: Generator, n: int) -> np.ndarray:
    """Two populations of the simple families, pooled."""
    simple = [lognormal, gamma, power_law, bounded_power_law, even]
    first, second = (_seen_once(simple[i](rng, n)) for i in rng.choice(len(simple), 2))
    return np.log(first + second * log_uniform(rng, 0.03, 1, n) + 1e-300)


def few_kinds(rng: Generator, n: int) -> np.ndarray:
    """A closed community, sampled well enough that most of its kinds show."""
    place, sd = uniform(rng, 0, 3.2, n), uniform(rng, 0.2, 1.4, n)
    return np.where(uniform(rng, 0, 1, n) < 0.7, _peak(place, sd), (X - RATES / np.exp(place)) / sd)


def few_even_kinds(rng: Generator, n: int) -> np.ndarray:
    return _peak(uniform(rng, -1.5, 1.8, n), log_uniform(rng, 0.02, 0.25, n))


class Family(NamedTuple):
    log_kinds: Callable[[Generator, int], np.ndarray]
    share: float
    seen: tuple[float, ...] = (5, 80, 250, 600, 1400, 3500, 1e4, 3e4, 1e5, 1e6, 1e10)
    """Equally spaced quantiles of the kinds that a sample shows."""
    rough: float = 0.25
    """The share of populations that are disturbed by ripples."""
    flooded: float = 0.04
    """The share that also hold a flood of very rare kinds, as errors in the labels would be."""


FAMILIES = [
    Family(lognormal, 0.09),
    Family(gamma, 0.06),
    Family(power_law, 0.04),
    Family(bounded_power_law, 0.08),
    Family(finite_zipf, 0.07),
    Family(library, 0.13, seen=(1e3, 2e4, 2e5, 1e6, 1e7, 1e9, 1e12), rough=0.15),
    Family(two_power_laws, 0.02),
    Family(even, 0.05, flooded=0.25),
    Family(several_peaks, 0.07),
    Family(peak_and_flood, 0.05, seen=(1e3, 1e5, 1e7, 1e10)),
    Family(mixture, 0.06),
    Family(few_kinds, 0.16, seen=(4, 9, 12, 15, 25), rough=0, flooded=0),
    Family(few_even_kinds, 0.12, seen=(8, 35, 110, 600), rough=0, flooded=0),
]


def simulated(rng: Generator, n: int) -> Examples:
    """Draw about n populations from the families."""
    parts = []
    for family in FAMILIES:
        quantiles = np.linspace(0, 1, len(family.seen)), np.log(family.seen)
        for _ in range(round(family.share * n / BLOCK)):
            rough = uniform(rng, 0, 1, BLOCK) < family.rough
            curves = _seen_once(family.log_kinds(rng, BLOCK) + rough * _ripples(rng, BLOCK, 0.6))
            curves += (uniform(rng, 0, 1, BLOCK) < family.flooded) * _flood(rng, curves)
            seen = np.exp(np.interp(uniform(rng, 0, 1, BLOCK), *quantiles))
            units = rng.choice(UNITS) if rng.random() < PRESENCE_SHARE else np.inf
            parts.append(_expected(curves * seen, units, np.full(BLOCK, np.inf)))
    return joined(parts)


def real(rng: Generator, n: int, summary: Shapes) -> Examples:
    """Draw about n real shapes, each thinned, rescaled and disturbed, so that none is learnt."""
    curves, parts = summary.curves(), []
    for_counts = _balanced(summary, summary.units == 0)
    for_presence = {
        units: _balanced(summary, larger)
        for units in UNITS
        if (larger := summary.units >= 1.4 * units).sum() > 30
    }
    for _ in range(n // BLOCK):
        units = rng.choice(UNITS) if rng.random() < PRESENCE_SHARE else np.inf
        if units in for_presence and rng.random() < 0.6:
            rows = rng.choice(len(curves), BLOCK, p=for_presence[units])
            steps = np.round(np.log(summary.units[rows] / units) / STEP).astype(int)
        else:
            rows = rng.choice(len(curves), BLOCK, p=for_counts)
            # A large data set can be thinned further before nothing is left of it.
            draws = curves[rows] @ np.exp(shapes.LOG_RATES)
            deepest = np.clip(np.log(draws / 60), 1, 6.5)
            steps = np.round(rng.uniform(0.4, deepest) / STEP).astype(int)
        # In this order, neighbours reach about equally far, and can be pooled.
        rows, steps = rows[np.argsort(steps)], np.sort(steps)
        powers = np.exp(rng.normal(0, 0.12, BLOCK))
        kinds = _thinned(curves[rows], steps, powers)
        kinds *= np.exp(_ripples(rng, BLOCK, 0.35) + _bend(rng, BLOCK))
        seen = np.maximum(kinds @ SEEN, 1e-9)[:, None]
        pooled = (uniform(rng, 0, 1, BLOCK) < 0.2) * log_uniform(rng, 0.1, 1, BLOCK)
        kinds[:-1] += (pooled * seen)[:-1] * (kinds / seen)[1:]
        # Huge data sets also stand for small ones. The reverse would magnify their noise.
        fewest = np.where(uniform(rng, 0, 1, BLOCK) < 0.3, np.minimum(50 / seen, 0.5), 0.5)
        kinds *= np.exp(rng.uniform(np.log(fewest), np.log(2.5)))
        parts.append(_expected(kinds, units, np.expm1(powers * steps * STEP) * 1.1))
    return joined(parts)


def joined(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def draw(rng: Generator, examples: Examples) -> tuple[Pooled, Outcomes]:
    """Draw a sample from each population, damage a few, and draw what follows."""
    n, lot = len(examples.units), rng.random(len(examples.units))
    # With m copies of a kind, the k-th is less likely by (k − 1)/m than in endless draws.
    per_copy = (np.abs(lot - 0.25) < WITHOUT_REPLACEMENT / 2)[:, None] * log_uniform(
        rng, 0.01, 0.3, n
    )
    fewer = np.exp(-np.minimum(per_copy * EDGES * (EDGES - 1) / 2, 8))
    shallow = examples.classes[:, :1] > 0.3 * examples.classes.sum(axis=1, keepdims=True)
    f = rng.poisson(examples.classes * np.where(shallow, fewer, 1)).astype(float)
    f[:, 0] += f.sum(axis=1) == 0
    rich = (examples.units >= 4) & (f[:, 0] >= 4)

    thinned = rich & filterable(f) & (lot < THINNED_SINGLETONS)
    left = 0.4 * np.maximum(rng.uniform(-0.2, 1, thinned.sum()), 0) ** 2
    f[thinned, 0] = rng.binomial(f[thinned, 0].astype(np.int64), left)

    place = np.minimum(1 + rng.geometric(0.25, n), 16)
    intact = f * (np.arange(len(EDGES)) >= place[:, None])
    # Diagnosis finds such a filter only where the first intact class is well filled.
    cut = rich & (lot > 1 - FILTERED) & (f[np.arange(n), place] >= 5)
    f[cut] = intact[cut]

    capped = np.abs(lot - 0.5) < CENSORED / 2
    cap = np.minimum(rng.geometric(0.13, n) - 1, len(EDGES) - 1)
    pooled = Pooled(
        f,
        examples.units.astype(float),
        np.where(cut, EDGES[place], 1.0),
        np.where(capped, EDGES[cap], np.inf),
    )
    for row in np.flatnonzero(capped):
        f[row, cap[row]], f[row, cap[row] + 1 :] = f[row, cap[row] :].sum(), 0

    rate = examples.missing_rate.astype(float)
    missing = rate * rng.poisson(np.minimum(examples.missing / rate, 1e17))
    return pooled, Outcomes(rng.poisson(examples.new), missing, thinned | cut)


def _expected(kinds: np.ndarray, units: float, reach: np.ndarray) -> Examples:
    if units not in _CHANCES:
        _CHANCES[units] = _without_denormals(class_chances(EDGES, RATES, units))
    sightings = RATES if np.isinf(units) else -units * np.expm1(-RATES / units)
    kinds = _without_denormals(kinds)
    missing = (kinds * sightings) @ _UNSEEN_LATER
    rate = (kinds * sightings**2) @ _UNSEEN_LATER / (missing + 1e-30)
    fields = (
        kinds @ _CHANCES[units],
        np.full(len(kinds), units),
        kinds @ _FOUND_LATER,
        missing,
        np.maximum(rate, 1e-9),
        reach,
    )
    return Examples(*(field.astype(np.float32) for field in fields))


def _balanced(summary: Shapes, rows: np.ndarray) -> np.ndarray:
    chances = np.zeros(len(rows))
    chances[rows] = shapes.balanced(summary.source[rows], summary.field[rows])
    return chances


def _thinned(curves: np.ndarray, steps: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Lower every rate by so many steps, raise it to a power, and lay the curves on `X`."""
    x = powers[:, None] * (shapes.LOG_RATES - STEP * steps[:, None])
    places = np.rint((x - X[0]) / STEP).clip(0, len(X) - 1).astype(int)
    places += len(X) * np.arange(len(curves))[:, None]
    return np.bincount(places.ravel(), curves.ravel(), len(curves) * len(X)).reshape(-1, len(X))


def _peak(place: np.ndarray, width: np.ndarray) -> np.ndarray:
    return -0.5 * ((X - place) / width) ** 2


def _zipf(exponent: np.ndarray, rarest: np.ndarray) -> np.ndarray:
    """Rates of 1 / rank^exponent, down to the rarest."""
    return np.log(np.clip((X - rarest) / STEP + 0.5, 1e-300, 1)) - X / exponent


def _ripples(rng: Generator, n: int, most: float) -> np.ndarray:
    """A smooth Gaussian process in x, with a standard deviation of up to `most`."""
    return uniform(rng, 0, most, n) * (rng.standard_normal((n, len(_BUMPS))) @ _BUMPS)


def _flood(rng: Generator, curves: np.ndarray) -> np.ndarray:
    """Very rare kinds, which add 5% to 100% to the singletons."""
    n = len(curves)
    flood = _seen_once(_peak(uniform(rng, -9, -2.5, n), uniform(rng, 0.1, 1, n)))
    return flood * (curves @ (RATES * np.exp(-RATES)))[:, None] * log_uniform(rng, 0.05, 1, n)


def _bend(rng: Generator, n: int) -> np.ndarray:
    """Tilt the rare end of half the shapes, so that none can be known by its common kinds."""
    slope = rng.normal(0, 0.25, (n, 1)) * (uniform(rng, 0, 1, n) < 0.5)
    return slope * np.clip(uniform(rng, -4, -1, n) - X, 0, 4)


def _seen_once(log_kinds: np.ndarray) -> np.ndarray:
    """Scale each population so that the sample shows one kind, on average."""
    below = log_kinds - log_kinds.max(axis=1, keepdims=True)
    kinds = np.exp(np.maximum(below, -100))
    return kinds / (kinds @ SEEN)[:, None]


def _without_denormals(values: np.ndarray) -> np.ndarray:
    return np.where(values > 1e-30, values, 0)


_BUMPS = _without_denormals(np.exp(_peak(np.arange(-19.0, 9, 1.5)[:, None], np.array(1.5)))) / 1.33
_UNSEEN_LATER = _without_denormals(np.exp(-np.outer(RATES, 1 + T)))
_FOUND_LATER = _without_denormals(np.exp(-RATES)[:, None] * -np.expm1(-np.outer(RATES, T)))
_CHANCES: dict[float, np.ndarray] = {}
