"""The linear forecast whose worst error, over all populations, is least."""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from unseen.forecasting.methods.linear import smoothed
from unseen.forecasting.methods.mixtures import along, low_classes
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

CLASSES = 12


def minimax(sample: Spectrum, t: Floats) -> Floats:
    """Weigh the first twelve classes against the worst population of this size.

    The weights depend on n and t alone. Up to t = 1 the plain sum is used: it has no bias.

    >>> minimax(Spectrum({1: 600, 2: 150, 3: 50}), np.array([3.0])).round(-1)
    array([1060.])
    """
    f, near = low_classes(sample, CLASSES), t <= 1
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
        return x[-2] ** 2 + x[-1], np.append(np.zeros(CLASSES), [2 * x[-2], 1])

    bounded = NonlinearConstraint(room, 0, np.inf, jac=room_slopes)
    no_step = np.append(np.zeros(CLASSES), [1.0, 1.0])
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
    rates, k = np.concatenate([[1e-30], rare, common]), np.arange(1.0, CLASSES + 1)
    seen = np.exp(np.outer(np.log(rates), k - 1) - rates[:, None] - gammaln(k + 1))
    return seen, np.exp(-rates) * -np.expm1(-t * rates) / rates
