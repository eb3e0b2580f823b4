"""Share a budget of further effort between samples, each with a curve of what it would gain."""

import numpy as np

from unseen.values.arguments import Floats

# The efforts at which the curves are wanted, as shares of the budget. Neighbours differ by 6%.
SHARES: Floats = np.append(0, np.geomspace(1e-8, 1, 320))
PRICES = 1000


def for_most(gains: Floats, budget: float) -> Floats:
    """Return the efforts that gain most in all. `gains` has a row for each sample at `SHARES`.

    Each further draw gains less than the one before. So the best plan stops every sample where
    its last draw gains the same, and gives nothing to one whose first draw gains less.

    >>> for_most(np.log1p(np.outer([1, 1 / 4, 1 / 100], 9 * SHARES)), 9).round(1).tolist()
    [6.0, 3.0, 0.0]
    """
    slopes = np.maximum(np.diff(gains) / np.diff(SHARES), 1e-300)
    # The price of a gain only rises. The tilt parts curves that are straight, or level, equally.
    prices = np.maximum.accumulate(-np.log(slopes), axis=1) + 1e-6 * np.arange(slopes.shape[1])
    middles = np.concatenate([[0], (SHARES[1:-2] + SHARES[2:-1]) / 2, [1]])
    ranked = np.sort(prices, axis=None)
    tried = np.append(ranked[:: 1 + ranked.size // PRICES], ranked[-1])
    plans = np.array([np.interp(tried, own, middles) for own in prices])
    spent = plans.sum(axis=0)
    shares = np.array([np.interp(1, spent, plan) for plan in plans])
    return np.asarray(budget * shares / shares.sum())


def for_targets(costs: Floats, chances: Floats, budget: float) -> Floats:
    """Return the efforts at which most samples can be expected to reach their targets.

    `costs` has a row for each sample: the efforts that reach its target with each of the rising
    `chances`. Some of the budget may be left over.

    >>> costs = np.array([[4, 5], [1, 2], [9, 20], [3, np.inf]])
    >>> for_targets(costs, np.array([0.5, 0.99]), 10).tolist()
    [5.0, 2.0, 0.0, 3.0]
    """
    costs, chances = np.pad(costs, ((0, 0), (1, 0))), np.append(0, chances)
    rows, steps = np.arange(len(costs)), np.zeros(len(costs), int)
    # Take the step that adds most chance for its cost, until none fits.
    while True:
        held = costs[rows, steps]
        extra, added = costs - held[:, None], chances - chances[steps, None]
        fits = (added > 0) & (extra <= budget - held.sum())
        if not fits.any():
            return np.asarray(held)
        worth = np.where(fits, added / np.maximum(extra, 1e-9), 0)
        row, step = np.unravel_index(worth.argmax(), worth.shape)
        steps[row] = step
