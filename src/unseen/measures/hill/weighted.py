"""Hill numbers of weighted items, with what each kind's draws do to them.

Every estimate is a sum over items, Σ weight × φ(count), with the kernels φ that serve for species.
New weight follows the forecast of new kinds, on a clock that runs faster where the items seen twice
outweigh those seen once by more than the kinds do.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from unseen.measures.hill import beyond
from unseen.measures.hill.beyond import EFFORTS
from unseen.measures.hill.items import Changes, Items
from unseen.measures.hill.rarest import Rarest, differences, ladder
from unseen.measures.hill.within import effective_number, mean_powers
from unseen.measures.rarefaction import between_whole_sizes, still_new
from unseen.values.arguments import Floats
from unseen.values.estimate import Band, normal_quantile

# Higher powers of small shares would underflow.
HIGHEST_ORDER = 20
# Questions times items in one step.
BLOCK = 2**19


class Effects(NamedTuple):
    """What moves the log of an estimate. Each has a row for each question."""

    first: Floats
    """One draw of each kind."""
    second: Floats
    """Two draws of a kind, beyond what each does alone."""
    new_kind: Floats
    """The one draw of a kind that the sample happens to lack."""
    shape: Floats
    """How uneven the unseen kinds are: a margin below, and one above."""
    further: Floats
    """The effort t beyond the sample."""


class Weighted:
    """The curves of some `items`, whose kinds are the `rarest`.

    A `forecast` of the mean new kinds at each t takes the place of theirs.
    """

    def __init__(
        self, items: Items, rarest: Rarest, forecast: Callable[[Floats], Band] | None = None
    ) -> None:
        self._forecast = forecast or rarest.forecast
        self.items, self.rarest, self.scale = items, rarest, 1 / rarest.copies
        self.n = n = rarest.n
        self.a, self.w = items.counts, items.weights * self.scale
        self.mass = self.a * self.w / n
        self.total = self.mass.sum(axis=1)
        """The mean weight in a draw or unit, by layer."""
        self.grid = ladder(self.a.max(), self.a[0] if items.grain is None else self.a[0, :0])
        place = np.interp(self.a, self.grid, np.arange(len(self.grid)))
        below = np.minimum(place.astype(np.int64), len(self.grid) - 2)
        self._onward = place - below
        self._ends: dict[float, tuple[Floats, Floats]] = {}
        self._below = below + len(self.grid) * np.arange(len(self.a))[:, None]
        self._others = self._grain_of_others()
        self._grained = self._on_grid(self.mass * self._others)
        self._chances: dict[bytes, tuple[Floats, ...]] = {}

    def _grain_of_others(self) -> Floats | float:
        """Return how much each count varies, beside a whole count as large.

        A draw is wholly like itself, so only the other draws make its item's count vary. Of a fixed
        number of draws, the share p that is alike takes p² off the mean square.
        """
        if self.items.grain is None:
            return 1
        others = (self.a * self.items.grain - 1) / (self.a - 1 + 1e-12)
        if self.items.beside is not None:
            x, n = self.a * self.items.weights, self.n
            own, whole = ((k - 1) * (n - k) / max(n - 2, 1) for k in (x, self.a))
            others = (own + self.items.beside[1] + 1e-9) / (whole + 1e-9)
        else:
            p = (self.a - 1) / max(self.n - 1, 1)
            others = (others - p) / np.maximum(1 - p, 1e-12)
        return np.where(self.a < 1 + 1e-6, 1, others.clip(0, 1))

    def value(self, q: float, size: Floats) -> Floats:
        """Estimate the Hill number at each size. An infinite one is the curve's end."""
        return np.concatenate([self._value(q, some) for some in self._blocks(size)])

    def effects(self, q: float, size: Floats) -> Effects:
        blocks = (self._effects(q, some) for some in self._blocks(size))
        return Effects(*map(np.concatenate, zip(*blocks, strict=True)))

    @np.errstate(divide="ignore", invalid="ignore")
    def effects_at_coverage(self, q: float, size: Floats) -> Effects:
        """A draw moves the value at a size, and also the size that the coverage takes."""
        if size.tobytes() not in self._chances:
            # Slopes are taken over as many draws as a count of that size varies by.
            earlier = np.maximum(np.floor(size - np.sqrt(size)), 1)
            now, before = self.rarest.chance_new(np.array([size, earlier]))
            found = earlier, np.log(before / now), *self.rarest.chance_effects(size)
            self._chances = {size.tobytes(): found}
        earlier, drop, first, second = self._chances[size.tobytes()]
        value, before = np.split(self.value(q, np.append(size, earlier)), 2)
        pull = np.nan_to_num(np.log(value / before) / drop, posinf=0, neginf=0).clip(0)[:, None]
        effects = self.effects(q, size)
        return effects._replace(
            first=effects.first + pull * first, second=effects.second + pull * second
        )

    def lower_bound(self, kinds: float) -> float:
        """Return the population's value at q = 0, given a lower bound on the unseen `kinds`."""
        weight, pace = self._clock
        return float((self._head(0) + kinds * weight / pace) @ self.items.layers)

    def published(self, q: float, size: Floats) -> Floats:
        """Give iNEXT.3D's values, which round the counts of functional groups."""
        if self.items.grain is None:
            return self.published_for(q, size, self.a, self.w).ravel()
        whole = np.round(self.a)
        values = self.published_for(q, size, whole, self.mass * self.n / whole)
        return np.asarray(self.items.layers @ values)

    def published_for(self, q: float, size: Floats, counts: Floats, weights: Floats) -> Floats:
        """The same for any whole counts and their weights, with a row for each layer."""
        groups = self.items.grain is not None
        return np.array(
            [
                self._published(q, size, a[a > 0], w[a > 0], groups and (w != self.scale).any())
                for a, w in zip(counts, weights, strict=True)
            ]
        )

    def _published(self, q: float, size: Floats, a: Floats, w: Floats, by_groups: bool) -> Floats:
        n, total, (k, place) = self.n, a @ w / self.n, np.unique(a, return_inverse=True)
        g = np.bincount(place, w)

        def rarefied(m: Floats) -> Floats:
            return effective_number(total, q, _powers(n, k, np.maximum(m, 1), q) @ g, 0) * (m > 0)

        step = beyond.stride(n)
        values = between_whole_sizes(np.append(np.minimum(size, n), [n - step, n]), rarefied)
        values, (before, observed) = values[:-2], values[-2:]
        if (size <= n).all():
            return values
        (f1, f2), (g1, g2) = np.array([a == 1, a == 2]).sum(axis=1), (a == [[1], [2]]) @ w
        if q:
            tail = beyond.geometric_tail(n, f1, f2, q, 0) * g1 / max(f1, 1)
        elif f2 and (by_groups or 2 * f1 * g2 > g1 * f2):
            tail = (n - 1) / n * g1**2 / (2 * g2)
        else:
            tail = (n - 1) / n * g1 * (g1 if by_groups else (f1 - 1) / (f2 + 1)) / 2
        limit = float(self._hill(q, _head_powers(n, k, q) @ g + tail, total))
        further = (size > n) & np.isfinite(size)
        aim = limit if q == 2 or before < observed < limit else observed
        values[further] = beyond.extrapolated(n, q, size[further], before, observed, aim)
        return np.where(np.isinf(size), limit, values)

    def _blocks(self, size: Floats) -> list[Floats]:
        return np.array_split(size, min(len(size), 1 + len(size) * self.a.size // BLOCK))

    def _value(self, q: float, size: Floats) -> Floats:
        def at_whole(m: Floats) -> Floats:
            return self._hill(q, self._rarefied(q, np.maximum(m, 1))) * (m > 0)[:, None]

        values, within = np.empty((len(size), len(self.a))), size <= self.n
        if within.any():
            values[within] = between_whole_sizes(size[within], at_whole)
        if not within.all():
            further = size[~within]
            values[~within] = self._hill(q, self._seen(q, further) + self._tail(q, further)[0])
        return np.asarray(values @ self.items.layers)

    @np.errstate(divide="ignore", invalid="ignore")
    def _hill(self, q: float, sums: Floats, total: Floats | None = None) -> Floats:
        """Too few repeats to estimate a high power leave the Hill number without a bound."""
        value = effective_number(self.total if total is None else total, q, sums, 0)
        return np.where((sums > 0) | (q == 1), value, np.inf)

    def _rarefied(self, q: float, m: Floats) -> Floats:
        """Return the mean of Σ weight × share^q, by size and layer.

        A count that adds up fractions of draws varies less than a whole one. So its mean lies
        between that of a whole count and that of no variation, in proportion to its grain.
        """
        n, k = self.n, self.grid[1:]
        per_mass = _powers(n, k, m, q) * n / k
        if self.items.grain is None:
            return np.asarray(per_mass @ self._grained[:, 1:].T)
        steady = self._steady(q, self.a, m[:, None, None], self.items.beside)
        varying = (per_mass - self._steady(q, k, m[:, None])) @ self._grained.T[1:]
        return np.asarray((steady * self.mass).sum(axis=2) + varying)

    def _steady(self, q: float, a: Floats, m: Floats, beside: Floats | None = None) -> Floats:
        """A kind's other sightings lie in the other units. Those `beside` it may lie in any."""
        kept = (m - 1) / max(self.n - 1, 1)
        share = (1 + (a - 1) * kept) / m
        if beside is not None:
            part, (added, variance) = m / self.n, beside
            error = np.sqrt(variance * (part * (1 - part))) / m + 1e-100
            # The share is cut off at 1, and is about normal before that.
            room = (1 - (1 + (a * self.items.weights - 1) * kept + added * part) / m) / error
            share = 1 - error * (room * ndtr(room) + np.exp(-(room**2) / 2) / np.sqrt(2 * np.pi))
        return np.asarray(-np.log(share) if q == 1 else share ** (q - 1))

    def _head(self, q: float) -> Floats:
        """The part of the population's sum that the sample gives without bias, by layer."""
        if self.items.grain is None:
            k = self.grid[1:]
            return np.asarray(self._grained[:, 1:] @ (_head_powers(self.n, k, q) * self.n / k))
        # To second order, a finer grain does to the bias what this shift of the count does.
        a = self.a - (1 - q / 2) * (1 - self.items.grain)
        return np.asarray((_head_powers(self.n, a, q) * self.n / a * self.mass).sum(axis=1))

    def _seen(self, q: float, size: Floats) -> Floats:
        if q not in self._ends:
            self._ends[q] = self._rarefied(q, np.array([self.n])), self._head(q)
        observed, head = self._ends[q]
        return np.asarray(observed + self._closed(q, size) * (head - observed))

    def _closed(self, q: float, size: Floats) -> Floats:
        far = np.minimum(size, self.n * EFFORTS[-1])
        return beyond.gap_closed(self.n, q, far, lambda: self._slopes)

    @cached_property
    def _slopes(self) -> Floats:
        r = beyond.slope_cells(self.n)[0]
        return np.asarray(
            still_new(self.n, np.minimum(self.grid[1:], self.n), r) @ self._grained[:, 1:].T
        )

    def _tail(self, q: float, size: Floats) -> Floats:
        """What unseen items add to the sum, by curve (value, low, high), size and layer."""
        if q >= 2:
            return np.zeros((3, len(size), len(self.a)))
        weight, pace = self._clock
        if q == 0:
            t = np.outer(np.minimum(size / self.n - 1, EFFORTS[-1]), pace)
            return np.reshape(self._forecast(t.ravel()), (3, *t.shape)) * weight / pace
        efforts, terms = beyond.tail_cells(self.n, q, np.minimum(size, self.n * EFFORTS[-1]))
        paced = efforts[:, None] * pace[:, None]
        new = np.diff(beyond.kinds_found(self._log_rates, paced)) * terms[:, None]
        return np.asarray(new.sum(axis=-1) * weight / pace * (1 if q == 1 else 1 - q))

    @cached_property
    def _log_rates(self) -> Floats:
        return beyond.log_rates(self._forecast(EFFORTS))

    def _weight_seen(self, times: float) -> Floats:
        near = np.maximum(1 - np.abs(self.a - times), 0) * self.w
        return np.asarray(
            (near * (1 if self.items.grain is None else self.items.grain)).sum(axis=1)
        )

    @cached_property
    def _clock(self) -> tuple[Floats, Floats]:
        """The weight that a new kind brings, and the pace of the items beside the kinds."""
        least = self.rarest.k.min()
        weight = self._weight_seen(least) / self.rarest.seen(least)
        twice = self._weight_seen(least + 1) / np.maximum(weight, 1e-12 * self.total)
        return weight, np.minimum((twice + 1) / (self.rarest.seen(least + 1) + 1), 1e3)

    @cached_property
    def _weights_on_grid(self) -> Floats:
        return self._on_grid(self.mass) * self.n / np.maximum(self.grid, 1)

    def _on_grid(self, values: Floats) -> Floats:
        cells, onward = len(self.a) * len(self.grid), values * self._onward
        here = np.bincount(self._below.ravel(), (values - onward).ravel(), cells)
        here[1:] += np.bincount(self._below.ravel(), onward.ravel(), cells)[:-1]
        return here.reshape(len(self.a), -1).astype(float)

    def _at_items(self, table: Floats) -> Floats:
        flat = table.reshape(len(table), -1)
        if self.items.grain is None:
            return flat.take(self._below + (self._onward > 0.5), axis=1)
        return np.asarray(
            flat.take(self._below, axis=1) + np.diff(flat).take(self._below, axis=1) * self._onward
        )

    @np.errstate(divide="ignore", invalid="ignore")
    def _effects(self, q: float, size: Floats) -> Effects:
        n, k, further = self.n, self.grid, size > self.n
        m = np.clip(size, 1, n)
        kernel = between_whole_sizes(m, lambda whole: _powers(n, k, whole, q))
        kernel = np.repeat(kernel[:, None], len(self.a), axis=1)
        # The sums only scale the effects here, so those of whole counts are close enough.
        sums = (kernel * self._weights_on_grid).sum(axis=2)
        shape = np.zeros((len(size), 2))
        if further.any():
            far = size[further]
            closed = self._closed(q, far)[..., None]
            kernel[further] += closed * (_head_powers(n, k, q) - kernel[further])
            tail = self._tail(q, far)
            sums[further] = self._seen(q, far) + tail[0]
            # The tail goes as the weight seen once. The doubt about its bend is part of its shape.
            f1 = max(self.rarest.seen(1), 1)
            kernel[further, :, 1] += np.nan_to_num(tail[0] / self._clock[0]) / f1
            shape[further] = self._shape(q, sums[further], tail, 1 / f1)
        values = self._hill(q, sums) * self.items.layers
        parts = np.nan_to_num(values / values.sum(axis=1, keepdims=True))[..., None]
        shares, sums = k / n / self.total[:, None], sums[..., None]
        if q == 1:
            table = kernel / self.total[:, None] + shares * (1 - sums / self.total[:, None])
        else:
            table = np.nan_to_num(kernel / sums - q * shares, posinf=0, neginf=0) / (1 - q)
        table *= parts * self.scale
        first, second = differences(k, table)
        dilution = differences(k, table / np.maximum(k, 1))[0]
        dilution[..., 1] = dilution[..., 2]
        # A neighbour's draw is a fraction of a whole one, so its slope is nearer the tangent's.
        dilution[..., 1:-1] += np.diff(dilution[..., 1:]) / 4
        changes = Changes(*map(self._at_items, (first, second, dilution)))
        new_kind = table[..., 1] @ self._clock[0] / self.scale
        t = np.clip(size / n - 1, 0, EFFORTS[-1])
        return Effects(*self.items.by_kind(changes), new_kind, shape, t)

    def _shape(self, q: float, sums: Floats, tail: Floats, sampling: float) -> Floats:
        """Keep of the forecast's margins what the sampling of the singletons does not explain."""
        margins = np.nan_to_num(np.log(tail[1:] / tail[0])).clip(-50, 50) ** 2
        explained = (
            normal_quantile(self.rarest.confidence) ** 2 * sampling * (self.rarest.seen(1) > 0)
        )
        left = np.sqrt(np.maximum(margins - explained, 0)) * [[[-1]], [[1]]]
        limits = self._hill(q, sums + tail[0] * np.expm1(left)) @ self.items.layers
        return np.asarray(np.abs(np.log(limits / (self._hill(q, sums) @ self.items.layers))).T)


def _powers(n: float, k: Floats, m: Floats, q: float) -> Floats:
    powers, log_scale = mean_powers(n, np.minimum(k, n), m, q)
    return np.asarray(powers * np.exp(log_scale)[:, None])


def _head_powers(n: float, k: Floats, q: float) -> Floats:
    if q >= max(n + 1, 2):
        return np.zeros(k.shape)
    return np.asarray(beyond.falling_powers(n, k, 1, q)[0][0])
