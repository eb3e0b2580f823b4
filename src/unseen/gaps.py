"""What a filter may have taken from counts whose lowest classes are empty.

The classes above the gap say how likely it is that a filter made it, and how many kinds it then
took. A table is filtered on its totals, so each of its samples lost a share of those kinds, though
it still has singletons.
"""

from dataclasses import dataclass, replace

import numpy as np

from unseen.values.arguments import Floats
from unseen.values.spectrum import Origin, Spectrum

# The kinds are counted between these multiples of the first intact class.
BANDS = np.array([1, 1.5, 2.5, 5, 15, np.inf])
# A spectrum unlike any in training must not get endless limits.
MOST_ERROR = 2.0
# A row for each of the `signs`, by `python -m training.gaps`. The columns give the log odds of a
# filter, the log of the singletons that it took, and the log of that log's standard deviation.
WEIGHTS = np.array(
    [
        [3.857, 0.865, -0.884],
        [0.1, 0.149, -0.1],
        [-2.648, -0.114, -1.201],
        [-0.784, -2.316, 0.405],
        [3.051, 1.157, -0.192],
        [1.957, 0.227, -0.191],
        [0.226, -0.448, -0.122],
        [0.267, 0.019, -0.084],
        [0.537, 0.013, -0.137],
        [-0.288, 0.188, 0.044],
        [-0.508, 0.012, 0.064],
        [0.129, -0.138, -0.027],
        [0.944, 0.313, -0.16],
        [-2.36, -0.227, 0.375],
        [-1.464, -0.048, 0.412],
        [-0.899, -0.145, -0.288],
        [0.995, 0.005, -0.179],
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

    @staticmethod
    def below(sample: Spectrum, first: int) -> "Gap":
        """The lost classes fall as a power law, from the singletons to the first intact ones."""
        odds, singletons, error = signs(sample, first) @ WEIGHTS
        k, beyond = np.arange(1, first), np.ceil(BANDS[1] * first)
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
    kinds = np.diff(np.append(0, sample.f.cumsum())[sample.k.searchsorted(first * BANDS)])
    logs, near, width = np.log(kinds + 0.5), kinds[:3].sum(), np.log(first)
    sizes = np.log([sample[first], near, kinds.sum()])
    # Presence in few units leaves no room for a tail.
    cramped = [np.log1p(4 * first / sample.units), 1] if sample.units else [0, 0]
    fall = (logs[0] - logs[2]) / np.sqrt(near)
    return np.concatenate([[1, width, 1 / first, fall], logs, width * logs[:3], sizes, cramped])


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
