"""Forecasts that are linear in the spectrum: the Good–Toulmin sum Σ −(−t)^k f_k and its kin.

Smoothing cuts the sum at a random class L, so that class k keeps the weight P(L ≥ k). The minimax
weights are those whose worst error, over all populations, is least.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import bdtrc, gammaln, pdtrc

from unseen.forecasting.methods.mixtures import along, low_classes, plausible_limits
from unseen.values.arguments import Floats
from unseen.values.errors import MethodError
from unseen.values.estimate import normal_quantile
from unseen.values.spectrum import Spectrum

# P(L ≥ k), from the sightings n, a column of t and a row of classes k.
Tail = Callable[[float, Floats, Floats], Floats]
EULER_TERMS = 9
# The most cells of the table of weights that are held at once.
CELLS = 2**20
MINIMAX_CLASSES = 12


def poisson_tail(n: float, t: Floats, k: Floats) -> Floats:
    """L is Poisson, as in Orlitsky, Suresh and Wu (2016). Up to t = 1 nothing is cut."""
    far = np.where(t > 1, t, 2)
    return np.where(t > 1, pdtrc(k - 1, np.log(n * (far + 1) ** 2 / (far - 1)) / (2 * far)), 1)


def binomial_tail(n: float, t: Floats, k: Floats) -> Floats:
    """L is binomial with chance 2/(t+2): their best smoothing. Up to t = 1 nothing is cut."""
    far = np.where(t > 1, t, 2)
    terms = np.ceil(np.log(n * far**2 / (far - 1)) / np.log(9)).astype(int)
    return np.where(t > 1, bdtrc(np.minimum(k - 1, terms), terms, 2 / (far + 2)), 1)


def euler_tail(n: float, t: Floats, k: Floats) -> Floats:
    """Euler's transformation, cut at nine terms as by Efron and Thisted (1976)."""
    return np.asarray(bdtrc(np.minimum(k - 1, EULER_TERMS), EULER_TERMS, 1 / (t + 1)), float)


TAILS: dict[str, Tail | None] = {
    "good-toulmin": None,
    "smoothed-poisson": poisson_tail,
    "smoothed-binomial": binomial_tail,
    "efron-thisted": euler_tail,
}


def weights(n: float, t: Floats, k: Floats, tail: Tail | None = None) -> Floats:
    """Return the weight h_k of each class k, with a row for each t.

    >>> weights(100, np.array([2.0]), np.array([1.0, 2, 3])).round(9)
    array([[ 2., -4.,  8.]])
    """
    with np.errstate(divide="ignore", over="ignore"):
        log_kept = np.log(tail(n, t[:, None], k)) if tail else 0
        signed: Floats = np.where(k % 2, 1, -1) * np.exp(np.outer(np.log(t), k) + log_kept)
    return signed


def smoothed(sample: Spectrum, t: Floats, tail: Tail | None) -> Floats:
    """Sum the classes under a smoothing. The price of stability is a bias that grows with t.

    >>> smoothed(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0, 3]), binomial_tail).round()
    array([ 500., 1100.])
    """
    value: Floats = _sums(sample, t, tail)[0]
    if sample.censored:
        cap = int(sample.k[-1])
        weight = np.abs(weights(sample.draws, t, np.array([float(cap)]), tail)[:, 0])
        first_left_out = weight * min(sample[cap - 1], sample[cap])
        if (first_left_out > np.maximum(value / 10, 1)).any():
            raise MethodError(f"its terms are still large at the class '{cap} or more'.")
    return value


def good_toulmin(sample: Spectrum, t: Floats) -> Floats:
    """Take the plain sum of Good and Toulmin (1956), which is unbiased.

    Past t = 1 it is refused unless its spread is under half its value, as in an even
    population that is thinly sampled.

    >>> good_toulmin(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0]))
    array([500.])
    """
    value, variance = _sums(sample, t, None)
    with np.errstate(over="ignore"):
        # One kind in the next class would be no surprise, and would outweigh any seen.
        spread = np.sqrt(variance + t ** (2 * (sample.k[-1] + 1.0)))
    swamped = (t > 1) & ~(np.isfinite(spread) & (spread < value / 2) & (not sample.censored))
    if swamped.any():
        raise MethodError(
            f"past the cliff at t = 1 its terms grow as t^k, and at t = {t[swamped].min():g} "
            "their variance swamps the sum. Use the default, or 'smoothed-binomial'."
        )
    return smoothed(sample, t, None)


def good_toulmin_limits(sample: Spectrum, t: Floats, confidence: float) -> Floats:
    """Widen the shared limits to the sum's own, Û ± z·sqrt(Σ t^2k f_k + Û)."""
    value, variance = _sums(sample, t, None)
    margin = normal_quantile(confidence) * np.sqrt(variance + np.maximum(value, 0))
    low, high = plausible_limits(sample, t, confidence)
    return np.array([np.minimum(low, value - margin), np.maximum(high, value + margin)])


def _sums(sample: Spectrum, t: Floats, tail: Tail | None) -> Floats:
    """Return Σ h_k f_k and its variance Σ h_k² f_k, over the classes that are not censored."""
    intact = slice(len(sample) - sample.censored)
    k, f = sample.k[intact].astype(float), sample.f[intact].astype(float)
    parts = np.array_split(t, 1 + len(t) * len(k) // CELLS)
    with np.errstate(over="ignore", invalid="ignore"):
        tables = (weights(sample.draws, part, k, tail) for part in parts)
        return np.hstack([[h @ f, h**2 @ f] for h in tables])


def minimax(sample: Spectrum, t: Floats) -> Floats:
    """Weigh the first twelve classes against the worst population of this size.

    The weights depend on n and t alone. Up to t = 1 the plain sum is used: it has no bias.

    >>> minimax(Spectrum({1: 600, 2: 150, 3: 50}), np.array([3.0])).round(-1)
    array([1060.])
    """
    f, near = low_classes(sample, MINIMAX_CLASSES), t <= 1
    value = np.empty_like(t)
    value[near] = smoothed(sample, t[near], None)
    value[~near] = along(t[~near], lambda x: (float(minimax_weights(sample.draws, x) @ f),), 1)[0]
    return value


@lru_cache(maxsize=256)
def minimax_weights(n: int, t: float) -> Floats:
    """Minimise n²·bias² + n·variance, each taken per draw at the rate that makes it largest.

    The problem is convex but badly scaled. So we start from its least-squares version, and
    solve for a step in the coordinates that make that version round.
    """
    from scipy.optimize import NonlinearConstraint, minimize

    seen, gains = _per_draw(t)
    root, rates = np.sqrt(float(n)), len(gains)
    q, r = np.linalg.qr(np.vstack([root * seen, np.diag(np.sqrt(seen.sum(axis=0)))]))
    start = np.linalg.solve(r, q[:rates].T @ (root * gains))
    unit = worst_error(n, t, start) / root
    steps = np.linalg.inv(r) * np.sqrt(rates)
    bias_at_start, bias_steps = root * (seen @ start - gains) / unit, root * seen @ steps
    one, zero = np.ones((rates, 1)), np.zeros((rates, 1))

    # x holds the step, then a bound on the bias and a bound on the variance.
    def room(x: Floats) -> Floats:
        bias, h = bias_at_start + bias_steps @ x[:-2], start / unit + steps @ x[:-2]
        return np.concatenate([x[-2] - bias, x[-2] + bias, x[-1] - seen @ h**2 - gains / unit**2])

    def room_slopes(x: Floats) -> Floats:
        rise = 2 * seen * (start / unit + steps @ x[:-2]) @ steps
        return np.block([[-bias_steps, one, zero], [bias_steps, one, zero], [-rise, zero, one]])

    def cost(x: Floats) -> tuple[float, Floats]:
        return x[-2] ** 2 + x[-1], np.append(np.zeros(MINIMAX_CLASSES), [2 * x[-2], 1])

    bounded = NonlinearConstraint(room, 0, np.inf, jac=room_slopes)
    no_step = np.append(np.zeros(MINIMAX_CLASSES), [1.0, 1.0])
    best = minimize(cost, no_step, jac=True, method="SLSQP", constraints=bounded)
    h: Floats = start + unit * steps @ best.x[:-2]
    return h


def worst_error(n: int, t: float, h: Floats) -> float:
    """Bound the root-mean-square error of Σ h_k f_k over all populations, up to the grid.

    >>> round(worst_error(2000, 2, minimax_weights(2000, 2)))
    110
    """
    seen, gains = _per_draw(t)
    bias, variance = np.abs(seen @ h - gains).max(), (seen @ h**2 + gains).max()
    return float(np.sqrt((n * bias) ** 2 + n * variance))


def _per_draw(t: float) -> tuple[Floats, Floats]:
    """Return what a kind of each rate adds to the classes and to the new kinds, over its rate."""
    rare, common = np.geomspace(0.01 / t, 0.45, 48), np.linspace(0.7, 5.5, 70) ** 2
    rates, k = np.concatenate([[1e-30], rare, common]), np.arange(1.0, MINIMAX_CLASSES + 1)
    seen = np.exp(np.outer(np.log(rates), k - 1) - rates[:, None] - gammaln(k + 1))
    return seen, np.exp(-rates) * -np.expm1(-t * rates) / rates
