"""Solve many equations at once, where each side only rises."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from unseen.values.arguments import Floats


def crossing(
    rising: Callable[[Floats], Floats], target: ArrayLike, low: float, high: float
) -> Floats:
    """Find where `rising` reaches each `target`, bisecting on the log scale from `low` to `high`.

    >>> crossing(np.sqrt, [2, 3], 1, 100).round(9)
    array([4., 9.])
    """
    below, above = np.log(low), np.log(high)
    for _ in range(55):
        middle = (below + above) / 2
        short = rising(np.exp(middle)) < np.asarray(target)
        below, above = np.where(short, middle, below), np.where(short, above, middle)
    return np.asarray(np.exp(below))
