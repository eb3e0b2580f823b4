"""What a filter may have taken from counts whose lowest classes are empty.

The classes above the gap say how likely it is that a filter made it, and how many kinds it then
took. A table is filtered on its totals, so each of its samples lost a share of those kinds, though
it still has singletons.
"""

from dataclasses import dataclass, replace

import numpy as np

from unseen.values.arguments import Floats
from unseen.values.spectrum import Origin, Spectrum

# The kinds are counted between these multiples of the first intact class's rate.
BANDS = np.array([1, 1.5, 2.5, 5, 15, np.inf])
# A spectrum unlike any in training must not get endless limits.
MOST_ERROR = 2.0
# Counts that vary this many times as much as an even population's are plainly uneven.
MOST_DISPERSION = 7.0
# A row for each of the `signs`, by `python -m training.gaps`. The columns give the log odds of a
# filter, the log of the singletons that it took, and the log of that log's standard deviation.
WEIGHTS = np.array(
    [
        [3.022, 0.83, -1.028],
        [0.095, 0.216, -0.078],
        [-2.575, -0.3, -1.173],
        [-1.188, -2.4, 0.477],
        [1.244, 0.645, 0.007],
        [0.694, 0.143, 0.004],
        [2.251, 0.889, -0.195],
        [1.34, 0.014, -0.243],
        [-0.55, -0.534, -0.074],
        [0.28, -0.012, -0.113],
        [0.313, -0.02, -0.134],
        [-0.303, 0.144, 0.018],
        [-0.516, 0.081, 0.105],
        [0.253, -0.167, -0.038],
        [0.849, 0.128, -0.161],
        [-1.289, -0.167, 0.35],
        [-1.526, 0.051, 0.464],
        [-0.364, 0.037, 0.181],
        [-0.129, -0.074, -0.099],
    ]
)


@dataclass(frozen=True, eq=False)
class Gap:
    first: int
    """The first intact class of the counts that were filtered."""
    chance: float
    """That a filter made the gap."""
    lost: Floats
    """The kinds that it then took from each class, from the singletons up."""
    error: float
    """The standard deviation of their log."""

    @property
    def likely(self) -> bool:
        """Only then is a filter named, and the value raised. Otherwise only the upper limit is."""
        return self.chance > 0.5

    @staticmethod
    def below(sample: Spectrum, first: int) -> "Gap":
        """The lost classes fall as a power law, from the singletons to the first intact ones."""
        odds, singletons, error = signs(sample, first) @ WEIGHTS
        k, beyond = np.arange(1, first), _edges(sample, first)[1]
        intact = sample.f[(sample.k >= first) & (sample.k < beyond)].sum() / (beyond - first)
        lost = np.exp(np.interp(np.log(k), np.log([1, first]), [singletons, np.log(intact)]))
        left = [sample[each] for each in k.tolist()]
        chance = 0.5 + 0.5 * np.tanh(odds / 2)
        return Gap(first, float(chance), np.maximum(lost - left, 0), min(np.exp(error), MOST_ERROR))

    def share_of(self, origin: Origin) -> "Gap":
        """Deal the lost kinds' draws to one sample of the table, by the beta-binomial law."""
        from scipy.special import betaln, binom

        share = np.clip(origin.share, 1e-12, 1 - 1e-12)
        clumping = np.clip((origin.pairs / share - share) / (1 - share), 1e-6, 1 - 1e-6)
        a, b = np.array([share, 1 - share]) * (1 / clumping - 1)
        k = np.arange(1, self.first)
        elsewhere = np.maximum(k[:, None] - k, 0)
        chances = binom(k[:, None], k) * np.exp(betaln(k + a, elsewhere + b) - betaln(a, b))
        return replace(self, lost=in_units(self.lost @ chances, origin.apart))

    def quantile(self, level: float) -> Floats:
        """The lost kinds at that level of their distribution, where there may be no filter."""
        from scipy.special import ndtri

        if level <= 1 - self.chance:
            return 0 * self.lost
        return np.asarray(self.lost * np.exp(self.error * ndtri(1 - (1 - level) / self.chance)))


def signs(sample: Spectrum, first: int) -> Floats:
    """How the kinds are spread above a gap, and how wide that is."""
    kinds = np.diff(np.append(0, sample.f.cumsum())[sample.k.searchsorted(_edges(sample, first))])
    logs, near, width = np.log(kinds + 0.5), kinds[:3].sum(), np.log(first)
    sizes = np.log([sample[first], near, kinds.sum()])
    # Presence in few units leaves no room for a tail.
    cramped = [np.log1p(4 * first / sample.units), 1] if sample.units else [0, 0]
    fall = (logs[0] - logs[2]) / np.sqrt(near)
    shape = [1, width, 1 / first, fall, *_against_chance(sample, first)]
    return np.concatenate([shape, logs, width * logs[:3], sizes, cramped])


def _edges(sample: Spectrum, first: int) -> Floats:
    """The class at which each band starts. Kinds in every unit may be ever so common."""
    if not sample.units:
        return np.asarray(np.ceil(first * BANDS))
    inner = np.ceil(sample.units * (1 - (1 - first / sample.units) ** BANDS[1:-1]))
    return np.concatenate([[first], np.maximum(inner, first + 1), [np.inf]])


def _against_chance(sample: Spectrum, first: int) -> Floats:
    """A sound sample may have a gap if it is saturated. Then its edge is blurred, or it is even.

    Give the kinds that a second such sample would have in the gap, and the variance of the counts
    over that of an even population's, as logs.
    """
    from scipy.special import bdtr, pdtr

    k, f, units = sample.k[sample.k >= first], sample.f[sample.k >= first], sample.units
    strays = f @ (bdtr(first - 1, units, k / units) if units else pdtr(first - 1, k))
    mean = np.average(k, weights=f)
    variance, if_even = np.average((k - mean) ** 2, weights=f), mean - mean**2 / (units or np.inf)
    dispersion = min(float((variance + 0.01) / (if_even + 0.01)), MOST_DISPERSION)
    return np.log([float(strays) + 0.1, dispersion])


def in_units(classes: Floats, apart: float) -> Floats:
    """Turn kinds by their counts, from 1 up, into kinds by the units that hold them.

    `apart` is the chance that a kind's further draw is in a further unit.

    >>> in_units(np.array([8.0, 4]), 0.25).tolist()
    [11.0, 1.0]
    """
    from scipy.special import binom

    more = np.arange(len(classes))
    together = np.maximum(more[:, None] - more, 0)
    return np.asarray(
        classes @ (binom(more[:, None], more) * apart**more * (1 - apart) ** together)
    )
