"""Split the diversity of several sites into alpha and beta, at one coverage (Chao et al. 2023).

Gamma is the Hill number of the pooled sites. Alpha is that of the joint list, in which a kind
counts anew at each site, over the number of sites. Each is read at the size that gives its own list
the coverage.

Sites weigh by the sizes of their samples in both lists. So that they weigh the same, the default
thins every sample to the smallest, and averages the lists over many thinnings.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from unseen.forecasting.chao import chao_chance
from unseen.forecasting.mixtures import Mixtures, pool
from unseen.measures.compare import ALL_BUT_COMPLETE
from unseen.measures.hill.beyond import EFFORTS
from unseen.measures.hill.items import Groups, Kinship, Part
from unseen.measures.hill.margins import Draws, limits
from unseen.measures.hill.related import RelatedSpectrum
from unseen.measures.hill.weighted import SMOOTHED, Effects, Rarest, Weighted, differences, ladder
from unseen.measures.rarefaction import between_whole_sizes, still_new
from unseen.values.arguments import Floats, Integers
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Band, normal_quantile
from unseen.values.roots import crossing

# Thinnings are many where they are cheap: as many as hold this many items, within these bounds.
ITEMS, FEWEST, MOST = 60_000, 2, 24
MANY_SITES = 1000
# Each entry has an effect at each size. Past this many, the sizes take turns, to spare memory.
MOST_EFFECTS = 2_000_000
# NumPy's hypergeometric draws stop here.
MOST_DRAWS = 10**9
# The slopes of diversity and coverage are taken between a size and this part of it.
EARLIER = 0.85
# The unseen kinds of both lists are largely the same ones, so their shapes err together.
SHAPE_CORRELATION = 0.7


class Split(NamedTuple):
    gamma: Band
    alpha: Band
    beta: Band
    by_units: Floats
    """The factor by which the variation between units has widened beta's margins."""


class Listing:
    """One list of kinds, as the mean of `copies` thinnings: its coverage and its diversity."""

    def __init__(
        self, parts: Sequence[Part], kinship: Kinship, copies: int, confidence: float, chao: bool
    ) -> None:
        self.parts, self.kinship, self.copies = parts, kinship, copies
        self.confidence, self.chao = confidence, chao
        self.x = np.concatenate([part.counts for part in parts])
        self.k, self._class, f = np.unique(self.x, return_inverse=True, return_counts=True)
        self.f, self.sightings = f / copies, float(self.x.sum()) / copies
        self.n = float(parts[0].units or self.sightings)
        units, first, last = np.array([[parts[0].units or np.inf], [1], [np.inf]])
        pooled = pool(np.zeros(len(self.k), int), self.k, self.f, units, first, last)
        self._fit = fit = Mixtures(pooled, np.array([self.sightings]))
        self.rarest = Rarest(
            self.k, self.f, lambda t: Band(*np.array(fit.expected_kinds(t, confidence))[:, 0])
        )
        self._effects_at: dict[bytes, tuple[Floats, ...]] = {}

    @cached_property
    def curves(self) -> Weighted:
        items, z = self.kinship.items(self.parts), normal_quantile(self.confidence)
        return Weighted(items, self.n, self.rarest, z, 1 / self.copies)

    def chance_new(self, size: Floats) -> Floats:
        """Estimate 1 − coverage."""
        shares, flat = self.k * self.f / self.sightings, size.ravel()
        chance = between_whole_sizes(
            np.minimum(flat, self.n - 1), lambda m: still_new(self.n, self.k, m) @ shares
        )
        if (late := flat > self.n - 1).any():
            further, step = (
                np.maximum(flat[late] - self.n, 0),
                np.minimum(flat[late] - self.n + 1, 1),
            )
            if self.chao:
                a = chao_chance(self.n, self.rarest.seen(1), self.rarest.seen(2))
                after = chance[late] * (1 - a) ** (further + 1)
            else:
                after = self._fit.chance_new(further / self.n, self.confidence).value[0]
            chance[late] += step * (np.minimum(after, chance[late]) - chance[late])
        return chance.reshape(size.shape)

    def size_at(self, coverage: Floats) -> Floats:
        """Find the least size with each coverage. NaN where there is none, and infinite at 1."""
        own, last = max(self.n - 1, 1), self.n * EFFORTS[-1]
        sizes = np.unique(np.round(np.append(np.geomspace(1, own, 48), own * (1 + EFFORTS[20:]))))
        chances = np.minimum.accumulate(self.chance_new(np.append(sizes, last)))
        after = np.searchsorted(-chances, coverage - 1).clip(1, len(sizes))
        early, late = sizes[after - 1], np.append(sizes, last)[after]
        found = crossing(lambda m: -self.chance_new(m), coverage - 1, early, late, scans=2)
        return np.where(coverage == 1, np.inf, np.where(chances[-1] > 1 - coverage, np.nan, found))

    def at_coverage(self, q: float, size: Floats) -> tuple[Floats, Effects]:
        """A draw moves the value at a size, and also the size that the coverage takes."""
        if size.tobytes() not in self._effects_at:
            self._effects_at[size.tobytes()] = self._log_chance_effects(size)
        earlier, drop, first, second = self._effects_at[size.tobytes()]
        value, before = np.split(self.curves.value(q, np.append(size, earlier)), 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            pull = np.nan_to_num(np.log(value / before) / drop, posinf=0, neginf=0).clip(0)[:, None]
        effects = self.curves.effects(q, size)
        return value, effects._replace(
            first=effects.first + pull * first[:, self._class],
            second=effects.second + pull * second[:, self._class],
        )

    @np.errstate(divide="ignore", invalid="ignore")
    def _log_chance_effects(self, size: Floats) -> tuple[Floats, ...]:
        """Return earlier sizes, the log chance's fall since, and each class's effects on it."""
        known = np.where(np.isinf(size), self.n, size)
        earlier = np.where(known > 20, np.round(known * EARLIER), np.maximum(known * EARLIER, 1))
        now, before = self.chance_new(np.array([known, earlier]))
        drop, k = np.log(before / now), ladder(self.k[-1], self.k)
        shares, classes = k / self.sightings, np.searchsorted(k, self.k)
        table = shares * between_whole_sizes(
            np.minimum(known, self.n - 1), lambda m: still_new(self.n, k.clip(1, self.n), m)
        )
        table = table / (table[:, classes] @ self.f)[:, None] - shares
        # Beyond the sample the chance goes as f1^(1 + e)/f2^e.
        e = np.nan_to_num(drop * np.maximum(known - self.n, 0) / (known - earlier)).clip(0, 3)
        e *= SMOOTHED
        table[:, 1] += e / max(self.rarest.seen(1), 1)
        table[:, 2] -= e / (self.rarest.seen(2) + 1)
        first, second = differences(k, np.nan_to_num(table, posinf=0) / self.copies)
        earlier[np.isinf(size)] = np.inf
        return earlier, drop, first[:, classes], second[:, classes]


class Partition:
    """With `chao`, the values are iNEXT.beta3D's, and nothing is clipped."""

    def __init__(
        self, sites: Sequence[RelatedSpectrum], confidence: float, chao: bool, seed: int
    ) -> None:
        self.sites, self.chao, kinship = sites, chao, sites[0].kinship
        whole = [site.part for site in sites]
        self._draws = [
            Draws(p.counts, p.units, s.units_of_part, confidence)
            for s, p in zip(sites, whole, strict=True)
        ]
        sizes = [int(part.units or part.counts.sum()) for part in whole]
        self.least, self.unequal = min(sizes), min(sizes) < max(sizes)
        self._starts = np.cumsum([0, *(len(part.kinds) for part in whole)])
        layers = len(kinship.thresholds) if isinstance(kinship, Groups) else 1
        affordable = int(np.clip(ITEMS // (self._starts[-1] * layers), FEWEST, MOST))
        # With very many sites, the luck of their thinnings cancels out.
        copies = affordable if self.unequal and not chao and len(sites) < MANY_SITES else 1
        generator = np.random.default_rng(seed)
        kept = [
            _first_units(part, self.least) if chao else _thinned(part, self.least, generator)
            for _ in range(copies)
            for part in whole
        ]
        parts, places = zip(*kept, strict=True)
        self._entry = np.concatenate(
            [p + self._starts[i % len(sites)] for i, p in enumerate(places)]
        )
        self._part = np.repeat(np.arange(len(parts)), [len(part.kinds) for part in parts])
        self.joint = Listing(parts, kinship, copies, confidence, chao)
        pools = [_pooled(parts[i : i + len(sites)], chao) for i in range(0, len(parts), len(sites))]
        offsets = np.cumsum([0, *(len(part.kinds) for part, _ in pools)])
        self._pooled = np.concatenate([p + o for (_, p), o in zip(pools, offsets, strict=False)])
        self.pooled = Listing([part for part, _ in pools], kinship, copies, confidence, chao)

    def coverage_after(self, times: Floats) -> Floats:
        """Return the coverage that both lists reach with so many times the effort."""
        pooled, joint = (each.chance_new(times * each.n) for each in (self.pooled, self.joint))
        return np.asarray(np.minimum(1 - np.maximum(pooled, joint), ALL_BUT_COMPLETE))

    def sizes_at(self, coverage: Floats) -> Floats:
        """Return a row of sizes for gamma, and one for alpha."""
        return np.array([each.size_at(coverage) for each in (self.pooled, self.joint)])

    def split(self, q: float, gamma_size: Floats, alpha_size: Floats) -> Split:
        if len(gamma_size) > 1 and len(gamma_size) * len(self._entry) > MOST_EFFECTS:
            each = [self.split(q, *sizes[:, None]) for sizes in np.c_[gamma_size, alpha_size]]
            *bands, by_units = (np.concatenate(field, axis=-1) for field in zip(*each, strict=True))
            whole, mean, ratio = (Band(*band) for band in bands)
            return Split(whole, mean, ratio, by_units)
        gamma, by_gamma = self.pooled.at_coverage(q, gamma_size)
        alpha, by_alpha = self.joint.at_coverage(q, alpha_size)
        if self.chao:
            gamma = self.pooled.curves.published(q, gamma_size)
            alpha = self.joint.curves.published(q, alpha_size)
        count = len(self.sites)
        with np.errstate(invalid="ignore"):
            alpha, beta = alpha / count, count * gamma / alpha
        if self.sites[0].units and not self.chao:
            # Each site gave a fixed number of units, so pooled counts vary less than those of
            # random units, and the population's estimate corrects for too much, by this excess.
            excess = q / 2 * (beta.clip(1, count) - 1) / self.pooled.n
            beta = beta * np.exp(-excess * np.isinf(gamma_size))
        beta = beta if self.chao else beta.clip(1, count)
        on_gamma = self._on_sites(by_gamma, self._pooled)
        on_alpha = self._on_sites(by_alpha, np.arange(len(self._entry)))
        up, down = on_gamma.shape, on_alpha.shape
        shape = np.sqrt(up**2 + down**2 - 2 * SHAPE_CORRELATION * up * down)
        first, second, new_kind = map(np.subtract, on_gamma[:3], on_alpha[:3])
        on_beta = Effects(first, second, new_kind, shape)
        across = self._across(on_gamma.second)
        # Where beta was clipped, alpha gives way, since gamma rests on more draws.
        _, low, high = limits(alpha, q, on_alpha, self._draws)
        alpha = np.where(np.isnan(beta), alpha, gamma / beta)
        whole = limits(gamma, q, on_gamma, self._draws, across)
        low, high = np.fmax(low, whole.low / count), np.fmin(high, whole.high)
        # Sites that share nothing so far are one draw away from sharing a kind.
        fall, freedom = on_alpha.new_kind, (count - 1) * self._effective_items(gamma)
        ratio = alone = limits(beta, q, on_beta, self._draws, across, fall, freedom)
        if any(each.replicates for each in self._draws):
            plain = [Draws(each.x, each.units, None, each.confidence) for each in self._draws]
            alone = limits(beta, q, on_beta, plain, across, fall, freedom)
        with np.errstate(divide="ignore", invalid="ignore"):
            by_units = np.fmax(np.log(ratio.low / beta) / np.log(alone.low / beta), 1)
        return Split(
            whole,
            Band(alpha, np.minimum(low, alpha), np.maximum(high, alpha)),
            ratio,
            by_units,
        )

    def _effective_items(self, gamma: Floats) -> Floats:
        """Take the units of branch length out of a Hill number."""
        per_draw = self.pooled.curves.total.mean() * self.pooled.n / self.pooled.sightings
        return np.asarray(gamma / per_draw)

    @cached_property
    def _counts(self) -> Floats:
        return np.concatenate([each.x for each in self._draws])

    def _on_sites(self, effects: Effects, place: Integers) -> Effects:
        """Carry effects back to the sites' own kinds, by the chance that a draw is kept."""
        x, first = self.joint.x, effects.first[:, place]
        if not self.sites[0].units:
            means = (first @ self._by_part).reshape(len(first), -1)
            first = first - means[:, self._part]
        once, twice = (
            _gathered(self._entry, kept, len(self._counts))
            for kept in (x / self._counts[self._entry], (x / self._counts[self._entry]) ** 2)
        )
        return effects._replace(first=first @ once, second=effects.second[:, place] @ twice)

    @cached_property
    def _by_part(self) -> Any:
        x = self.joint.x
        return _gathered(
            self._part, x / np.bincount(self._part, x)[self._part], len(self.joint.parts)
        )

    def _across(self, second: Floats) -> Floats:
        """The variance from pairs of draws of one kind at two sites."""
        kinds = np.concatenate([site.part.kinds for site in self.sites])
        x = self._counts * np.concatenate([each.room for each in self._draws])
        by_kind = _gathered(kinds, x, kinds.max() + 1)
        pairs = ((second @ by_kind) ** 2).sum(axis=1) - second**2 @ x**2
        return np.asarray(np.maximum(pairs, 0) / 2)


def _gathered(target: Integers, weights: Floats, targets: int) -> Any:
    """Return the matrix that adds each weighted entry to its target."""
    from scipy.sparse import csr_array

    return csr_array((weights, target, np.arange(len(target) + 1)), shape=(len(target), targets))


def _thinned(part: Part, size: int, generator: np.random.Generator) -> tuple[Part, Integers]:
    """Draw `size` draws or units. Also return the places of the kinds that are left."""
    x = part.counts.astype(np.int64)
    if (part.units or x.sum()) == size:
        return part, np.arange(len(x))
    if (part.units or x.sum()) >= MOST_DRAWS:
        raise MethodError(f"Samples of unequal sizes must be smaller than {MOST_DRAWS:,}.")
    if not part.units:
        return _left(part, generator.multivariate_hypergeometric(x, size), None, None)
    if not part.cells:
        return _left(part, generator.hypergeometric(x, part.units - x, size), size, None)
    unit, kind = part.cells
    return _first_units(part._replace(cells=(generator.permutation(part.units)[unit], kind)), size)


def _first_units(part: Part, units: int) -> tuple[Part, Integers]:
    if not part.units:
        return part, np.arange(len(part.kinds))
    if not part.cells:
        raise InputError(
            "iNEXT.beta3D lays the sites' units over one another, which frequencies do not allow. "
            "Give the table of kinds by units, or use the default method."
        )
    unit, kind = (each[part.cells[0] < units] for each in part.cells)
    return _left(part, np.bincount(kind, minlength=len(part.kinds)), units, (unit, kind))


def _left(
    part: Part, counts: Integers, units: int | None, cells: tuple[Integers, Integers] | None
) -> tuple[Part, Integers]:
    places = np.flatnonzero(counts)
    if not len(places):
        raise MethodError(
            "A site has too few occupied units to be brought to the smallest's number."
        )
    cells = cells and (cells[0], np.searchsorted(places, cells[1]))
    return Part(part.kinds[places], counts[places].astype(float), units, cells), places


def _pooled(parts: Sequence[Part], overlaid: bool) -> tuple[Part, Integers]:
    """Add the sites up. Also return the place there of each site's kinds.

    Units that are `overlaid` become one with those in the same place at the other sites.
    """
    kinds, place = np.unique(np.concatenate([part.kinds for part in parts]), return_inverse=True)
    counts, units = np.bincount(place, np.concatenate([p.counts for p in parts])), parts[0].units
    listed = [part.cells for part in parts if part.cells]
    if not units or len(listed) < len(parts):
        return Part(kinds, counts.astype(float), units and units * len(parts)), place
    starts = np.cumsum([0, *(len(part.kinds) for part in parts)])
    unit = np.concatenate([u + site * units * (not overlaid) for site, (u, _) in enumerate(listed)])
    kind = place[np.concatenate([k + start for (_, k), start in zip(listed, starts, strict=False)])]
    unit, kind = np.divmod(np.unique(unit * len(kinds) + kind), len(kinds))
    units *= 1 if overlaid else len(parts)
    return Part(kinds, np.bincount(kind).astype(float), units, (unit, kind)), place
