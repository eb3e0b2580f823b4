"""What the counts of kinds say about the unseen, and how much that owes to each of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from unseen.forecasting.chao import chao_chance
from unseen.forecasting.mixtures import Mixtures, pool
from unseen.measures.rarefaction import between_whole_sizes, still_new
from unseen.values.arguments import Floats
from unseen.values.estimate import Band

# Kernels are worked out at counts this far apart, and at the items' own if those are whole.
LADDER = 1.06


class Rarest:
    """Kinds with counts `x`, which may list several `copies` of a sample, to be averaged.

    With `chao`, the coverage beyond the sample is the published one.
    """

    def __init__(
        self, x: Floats, units: int | None, confidence: float, copies: int = 1, chao: bool = False
    ) -> None:
        self.x, self.units, self.confidence = x, units, confidence
        self.copies, self.chao = copies, chao
        self.k, f = np.unique(x, return_counts=True)
        self.f, self.sightings = f / copies, float(x.sum()) / copies
        self.n = float(units or self.sightings)

    def seen(self, times: float) -> float:
        return float(self.f[self.k == times].sum())

    @cached_property
    def model(self) -> tuple[Mixtures, slice]:
        """A fit, and this list's row in it."""
        return fitted_together([self])[0]

    def forecast(self, t: Floats) -> Band:
        fits, row = self.model
        return Band(*np.array(fits.expected_kinds(t, self.confidence, row))[:, 0])

    def chance_new(self, size: Floats) -> Floats:
        """Estimate 1 − coverage."""
        shares, flat = self.k * self.f / self.sightings, size.ravel()
        chance, late = np.full(len(flat), self.seen(1) / self.sightings), flat > self.n - 1
        if not late.all():
            chance[~late] = between_whole_sizes(
                flat[~late], lambda m: still_new(self.n, self.k, m) @ shares
            )
        if late.any():
            further, step = (
                np.maximum(flat[late] - self.n, 0),
                np.minimum(flat[late] - self.n + 1, 1),
            )
            if self.chao:
                a = chao_chance(self.n, self.seen(1), self.seen(2))
                after = chance[late] * (1 - a) ** (further + 1)
            else:
                fits, row = self.model
                after = fits.chance_new(further / self.n, self.confidence, row).value[0]
            chance[late] += step * (np.minimum(after, chance[late]) - chance[late])
        return chance.reshape(size.shape)

    @np.errstate(divide="ignore", invalid="ignore")
    def chance_effects(self, size: Floats) -> tuple[Floats, Floats]:
        """Return what one draw of each kind, and two, do to the log of the chance of a new kind."""
        k = ladder(self.k[-1], self.k)
        shares, classes = k / self.sightings, np.searchsorted(k, self.k)
        table = shares * between_whole_sizes(
            np.minimum(size, self.n - 1), lambda m: still_new(self.n, k.clip(1, self.n), m)
        )
        table /= (table[:, classes] @ self.f)[:, None]
        first, second = differences(k, np.nan_to_num(table - shares, posinf=0) / self.copies)
        own = classes[np.searchsorted(self.k, self.x)]
        return first[:, own], second[:, own]


def fitted_together(lists: Sequence[Rarest]) -> list[tuple[Mixtures, slice]]:
    """Fit the model to many lists in one go, which costs little more than for one."""
    rows = np.repeat(np.arange(len(lists)), [len(each.k) for each in lists])
    k, f = (np.concatenate([vars(each)[name] for each in lists]) for name in "kf")
    units, first, last, sightings = np.transpose(
        [(each.units or np.inf, 1.0, np.inf, each.sightings) for each in lists]
    )
    fits = Mixtures(pool(rows, k, f, units, first, last), sightings)
    return [(fits, slice(row, row + 1)) for row in range(len(lists))]


def ladder(top: float, counts: Floats) -> Floats:
    """List 0, 1, 2 and whole counts up to `top`, among them all of `counts`."""
    rungs = np.floor(LADDER ** np.arange(np.log(max(top, 1)) / np.log(LADDER)))
    return np.unique(np.concatenate([[0, 1, 2, np.ceil(top)], rungs, counts]))


def differences(k: Floats, table: Floats) -> tuple[Floats, Floats]:
    """Return the first and second backward differences along the last axis, for one draw."""
    first, second, gaps = np.zeros(table.shape), np.zeros(table.shape), np.diff(k)
    first[..., 1:] = np.diff(table) / gaps
    second[..., 2:] = np.diff(first[..., 1:]) / ((gaps[1:] + gaps[:-1]) / 2)
    return first, second
