"""The chance that j of a kind's k sightings fall in a random part, as a logarithm."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, xlog1py, xlogy

from unseen.values.arguments import Floats


def log_binomial(j: ArrayLike, k: ArrayLike, share: float) -> Floats:
    """Each sighting falls in the part with chance `share`.

    >>> np.exp(log_binomial([0, 1, 2, 3], 2, 0.5)).round(9).tolist()
    [0.25, 0.5, 0.25, 0.0]
    """
    inside, outside = np.asarray(j, float), np.maximum(np.subtract(k, j), 0.0)
    return np.asarray(_log_choose(k, j) + xlogy(inside, share) + xlog1py(outside, -share))


def log_hypergeometric(j: ArrayLike, k: ArrayLike, part: int, whole: int) -> Floats:
    """The part is exactly `part` of `whole` units.

    >>> np.exp(log_hypergeometric([0, 1, 2], 2, 2, 4)).round(3).tolist()
    [0.167, 0.667, 0.167]
    """
    others = _log_choose(np.subtract(whole, k), np.subtract(part, j))
    return _log_choose(k, j) + others - _log_choose(whole, part)


def _log_choose(n: ArrayLike, j: ArrayLike) -> Floats:
    """The beta function keeps its digits where n dwarfs j, and log-gammas would cancel."""
    total, chosen = np.asarray(n, float), np.asarray(j, float)
    within = np.clip(chosen, 0, total)
    return np.where(
        within == chosen, -np.log1p(total) - betaln(within + 1, total - within + 1), -np.inf
    )
