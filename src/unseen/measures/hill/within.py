"""Hill numbers and coverage up to the sample's own size, where no model is needed."""

from collections.abc import Callable

import numpy as np

from unseen.measures.hill.classes import Classes
from unseen.measures.hill.moments import mean_powers
from unseen.measures.rarefaction import between_whole_sizes, last_step, still_new
from unseen.values.arguments import Floats
from unseen.values.estimate import Band


def rarefied_hill(classes: Classes, q: float, size: Floats) -> Band:
    """Estimate the Hill number of a sample of `size`, from the mean of Σ share^q.

    Chao et al. (2014), for any order. No draws show no kinds.
    """

    def at_whole(m: Floats) -> Floats:
        powers, log_scale = mean_powers(classes.n, classes.counts, np.maximum(m, 1), q)
        band = np.transpose(hill_band(classes, q, powers, log_scale))
        return band * (m > 0)[:, None]

    return possible(classes, size, _along(classes, size, at_whole))


def rarefied_chance(classes: Classes, size: Floats) -> Band:
    """Estimate 1 − coverage at `size`, with limits."""
    shares = classes.counts / classes.sightings

    def at_whole(m: Floats) -> Floats:
        weights = still_new(classes.n, np.maximum(classes.counts, 1), m) * shares
        most = classes.total(weights)
        margin, below, above = classes.margins(weights - np.outer(most, shares))
        # The last step is a guess, and can be all the way to 0, so the upper limit omits it.
        value = most * last_step(classes.sample, m)
        return np.clip([value, value - margin - below, most + margin + above], 0, 1).T

    return _along(classes, size, at_whole)


def _along(classes: Classes, size: Floats, at_whole: Callable[[Floats], Floats]) -> Band:
    blocks = [between_whole_sizes(block, at_whole) for block in classes.blocks(size)]
    return Band(*np.concatenate(blocks).T)


@np.errstate(over="ignore")
def hill_band(classes: Classes, q: float, powers: Floats, log_scale: Floats) -> Band:
    """Turn each class's part of Σ share^q into a Hill number with limits."""
    total, u = classes.total(powers), classes.per_unit
    shares = classes.counts / classes.sightings
    # `influence` is what a kind adds to the log of the Hill number, its part in u included.
    if q == 1:
        influence = powers / u + np.outer(1 - total / u, shares)
    else:
        influence = (powers / total[:, None] - q * shares) / (1 - q)
    # At high orders the second differences come from the power, which the logarithm undoes.
    margin, below, above = classes.margins(influence, discount=max(q - 1, 1) ** -3)
    value = hill_number(classes, q, total, log_scale)
    return Band(value, value * np.exp(-margin - below), value * (np.exp(margin) + above))


def hill_number(classes: Classes, q: float, total: Floats, log_scale: Floats) -> Floats:
    """Turn Σ (count/m)^q, or the entropy's sum at q = 1, into a number of kinds."""
    u = classes.per_unit
    if q == 0:
        return total
    if q == 1:
        return np.asarray(u * np.exp(total / u))
    return np.asarray(np.exp((np.log(total) + log_scale - q * np.log(u)) / (1 - q)))


def possible(classes: Classes, size: Floats, band: Band) -> Band:
    """Keep the limits around the value, and between one kind and one for every draw."""
    # A unit may be empty, or hold any number of kinds. A population is never empty.
    units = bool(classes.sample.units)
    least, most = (np.isinf(size), np.inf) if units else (np.minimum(size, 1), size)
    value = np.clip(band.value, least, most)
    return Band(value, np.clip(band.low, least, value), np.clip(band.high, value, most))
