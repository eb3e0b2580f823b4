"""Solve many equations at once, where each curve only rises."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from unseen.values.arguments import Floats

# A curve costs little more for many points than for one, so a scan beats halving.
STEPS = 32


def crossing(
    rising: Callable[[Floats], Floats],
    target: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    *,
    scans: int = 7,
) -> Floats:
    """Find where `rising` first reaches each `target`, by ever finer scans on the log scale.

    `rising` gets the trial points along a new first axis. A target that is reached already
    gives `low`, and one that is not reached gives `high`.

    >>> crossing(np.sqrt, [0.5, 2, 3, 11], 1, 100).round(9).tolist()
    [1.0, 4.0, 9.0, 100.0]
    """
    wanted, early, late = np.broadcast_arrays(*(np.asarray(x, float) for x in (target, low, high)))
    steps = np.linspace(0, 1, STEPS + 1).reshape(-1, *[1] * wanted.ndim)
    for _ in range(scans):
        points = np.minimum(early * (late / early) ** steps, late)
        excess = rising(points) - wanted
        reached = excess >= 0
        reached[-1] = True
        around = np.add.outer([-1, 0], np.maximum(reached.argmax(axis=0), 1))
        early, late = np.take_along_axis(points, around, axis=0)
    short, over = np.take_along_axis(excess, around, axis=0)
    part = np.divide(short, short - over, out=np.array(short < 0, float), where=over > short)
    return np.asarray(early + (late - early) * np.clip(part, 0, 1))
