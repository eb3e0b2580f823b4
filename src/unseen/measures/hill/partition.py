"""Split the diversity of several sites into alpha and beta, at one coverage (Chao et al. 2023).

Gamma is the Hill number of the pooled sites. Alpha is that of the joint list, in which a kind
counts anew at each site, over the number of sites. Each is read at the size that gives its own list
the coverage.

Sites weigh by the sizes of their samples in both lists. So that they weigh the same, the default
thins every sample to the smallest, and averages the lists over many thinnings.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from unseen.measures.compare import ALL_BUT_COMPLETE
from unseen.measures.hill.beyond import EFFORTS
from unseen.measures.hill.items import Groups, Kinship, Part, Unrelated
from unseen.measures.hill.margins import Doubt, Draws, doubt_of, limits
from unseen.measures.hill.rarest import Rarest
from unseen.measures.hill.related import Related, observed_hill
from unseen.measures.hill.thinning import first_units, pooled, thinned
from unseen.measures.hill.weighted import Effects, Weighted
from unseen.values.arguments import Floats, Integers
from unseen.values.estimate import Band
from unseen.values.roots import crossing

# Thinnings are many where they are cheap: as many as hold this many items, within these bounds.
ITEMS, FEWEST, MOST = 60_000, 2, 24
MANY_SITES = 1000
# Each entry has an effect at each size. Past this many, the sizes take turns, to spare memory.
MOST_EFFECTS = 2_000_000


class Split(NamedTuple):
    gamma: Any
    alpha: Any
    beta: Any


class Listing(Rarest):
    """One list of kinds, as the mean of `copies` thinnings: its coverage and its diversity."""

    def __init__(
        self, parts: Sequence[Part], kinship: Kinship, copies: int, confidence: float, chao: bool
    ) -> None:
        counts = np.concatenate([part.counts for part in parts])
        super().__init__(counts, parts[0].units, confidence, copies, chao)
        self.parts, self.kinship = parts, kinship

    @cached_property
    def curves(self) -> Weighted:
        return Weighted(self.kinship.items(self.parts), self)

    def condense(self) -> None:
        """Let each class stand for its kinds. Values need no more, if kinds are unrelated."""
        classes = self.kinship.items([Part(np.arange(len(self.k)), self.k)])
        self.curves = Weighted(replace(classes, weights=self.copies * self.f[None]), self)
        self.x, self.parts = self.k, ()

    def size_at(self, coverage: Floats) -> Floats:
        """Find the least size with each coverage. NaN where there is none."""
        own = max(self.n - 1, 1)
        sizes = np.unique(np.round(own ** np.linspace(0, 1, 32)))
        chances = self.chance_new(sizes)
        if chances[-1] > 1 - coverage.max():
            further = np.unique(np.round(own * (1 + EFFORTS[20:])))
            sizes, chances = np.append(sizes, further), np.append(chances, self.chance_new(further))
        chances = np.minimum.accumulate(chances)
        after = np.searchsorted(-chances, coverage - 1).clip(1, len(sizes) - 1)
        ends = sizes[after - 1], sizes[after]
        found = crossing(lambda m: -self.chance_new(m), coverage - 1, *ends, scans=1 + self.chao)
        return np.where(chances[-1] > 1 - coverage, np.nan, found)


class Partition:
    """With `chao`, the values are iNEXT.beta3D's, and nothing is clipped."""

    def __init__(self, sites: Sequence[Related], confidence: float, chao: bool, seed: int) -> None:
        self.sites, self.chao, self.confidence = sites, chao, confidence
        whole, kinship = [site.part for site in sites], sites[0].kinship
        sizes = [int(part.units or part.counts.sum()) for part in whole]
        self.least, self.unequal = min(sizes), min(sizes) < max(sizes)
        layers = len(kinship.thresholds) if isinstance(kinship, Groups) else 1
        items = layers * sum(len(part.kinds) for part in whole)
        # With very many sites, the luck of their thinnings cancels out.
        repeated = self.unequal and not chao and len(sites) < MANY_SITES
        copies = min(max(ITEMS // items, FEWEST), MOST) if repeated else 1
        self.items, generator = items * copies, np.random.default_rng(seed)
        by_site = [
            [first_units(part, self.least)]
            if chao
            else thinned(part, self.least, copies, generator)
            for part in whole
        ]
        parts, self._places = zip(*chain(*zip(*by_site, strict=True)), strict=True)
        pools, self._pooled = pooled(parts, len(sites), overlaid=chao)
        self.joint = Listing(parts, kinship, copies, confidence, chao)
        self.pooled = Listing(pools, kinship, copies, confidence, chao)

    def drop_limits(self) -> None:
        """Keep only what `values` needs. Many pairs can then be kept and fitted at once."""
        if isinstance(self.joint.kinship, Unrelated) and not self.chao:
            self.joint.condense()
            self.pooled.condense()
            self._places, self._pooled = (), self._pooled[:0].copy()
            self.items = len(self.joint.k) + len(self.pooled.k)

    def coverage_after(self, times: Floats) -> Floats:
        """Return the coverage that both lists reach with so many times the effort."""
        pooled, joint = (each.chance_new(times * each.n) for each in (self.pooled, self.joint))
        return np.asarray(np.minimum(1 - np.maximum(pooled, joint), ALL_BUT_COMPLETE))

    def least_coverage(self) -> float:
        """Under the coverage of one draw both lists hold one kind, which would make beta N."""
        first = 1 - min(each.chance_new(np.ones(1))[0] for each in (self.pooled, self.joint))
        return float(min(first, self.coverage_after(np.array([2.0]))[0]))

    def sizes_at(self, coverage: Floats) -> Floats:
        """Return a row of sizes for gamma, and one for alpha."""
        return np.array([each.size_at(coverage) for each in (self.pooled, self.joint)])

    def values(self, q: float, sizes: Floats) -> Split:
        count, lists = len(self.sites), (self.pooled, self.joint)
        if self.chao and isinstance(self.joint.kinship, Groups):
            return self._published_by_groups(q, sizes, self.joint.kinship)
        gamma, joint = (
            each.curves.published(q, size) if self.chao else each.curves.value(q, size)
            for each, size in zip(lists, sizes, strict=True)
        )
        with np.errstate(invalid="ignore"):
            beta = count * gamma / joint
        # Where beta is clipped, alpha gives way, since gamma rests on more draws.
        beta = beta if self.chao else beta.clip(1, count)
        return Split(gamma, np.where(np.isnan(beta), joint / count, gamma / beta), beta)

    def _published_by_groups(self, q: float, sizes: Floats, groups: Groups) -> Split:
        """Every site takes the pooled weights, and beta is the mean of the thresholds' own."""
        [whole], curves = self.pooled.parts, self.pooled.curves
        counts, own = np.round(curves.a), _groups_by_site(groups, whole, self.joint.parts)
        weights, count = whole.counts / counts, len(self.sites)
        gamma = curves.published_for(q, sizes[0], counts, weights)
        own = (np.maximum(np.round(np.minimum(a, curves.n)), a > 0).ravel() for a in own)
        joint = [
            curves.published_for(q, sizes[1], a[None], np.tile(w, (1, count)))[0]
            for a, w in zip(own, weights, strict=True)
        ]
        alpha = np.array(joint) / count
        with np.errstate(invalid="ignore"):
            return Split(*(groups.layers @ each for each in (gamma, alpha, gamma / alpha)))

    def split(self, q: float, sizes: Floats) -> Split:
        """Give the `values` their limits."""
        if sizes.shape[1] > 1 and sizes.shape[1] * len(self.joint.x) > MOST_EFFECTS:
            each = [self.split(q, column[:, None]) for column in sizes.T]
            return Split(*(Band(*band) for band in np.concatenate(each, axis=-1)))
        count, values = len(self.sites), self.values(q, sizes)
        gamma, alpha, beta = (
            limits(value, doubt, self.confidence)
            for value, doubt in zip(values, self.doubts(q, sizes, values.gamma), strict=True)
        )
        least = 0 if self.joint.units else self.joint.kinship.least
        gamma = _around(gamma, least, np.inf)
        alpha = _around(alpha, np.fmax(gamma.low / count, least), gamma.high)
        return Split(gamma, alpha, _around(beta, 1, count))

    def doubts(self, q: float, sizes: Floats, gamma: Floats) -> Split:
        on_gamma = self._on_sites(self.pooled.curves.effects_at_coverage(q, sizes[0]), self._pooled)
        on_alpha = self._on_sites(self.joint.curves.effects_at_coverage(q, sizes[1]), slice(None))
        on_beta = Effects(*map(np.subtract, on_gamma, on_alpha))
        doubt = partial(doubt_of, q, sites=self._draws, by_coverage=True)
        across = self._across(on_gamma.second)
        # The units of branch length are taken out of gamma, to count its items.
        per_draw = self.pooled.curves.total.mean() * self.pooled.n / self.pooled.sightings
        of_beta: Doubt = doubt(on_beta, across=across)._replace(
            shape=np.array([on_gamma.shape.T, on_alpha.shape.T]),
            further=np.array([on_gamma.further, on_alpha.further]),
            fall=on_alpha.new_kind,
            squares=(len(self.sites) - 1) * np.fmin(gamma / per_draw, 1e18),
        )
        return Split(doubt(on_gamma, across=across), doubt(on_alpha), of_beta)

    @cached_property
    def _draws(self) -> list[Draws]:
        return [Draws(s.part.counts, s.part.units, s.units_of_part) for s in self.sites]

    @cached_property
    def _entry(self) -> Integers:
        """For each entry of the joint list, its place among the whole sites' kinds."""
        starts = np.cumsum([0, *(len(site.part.kinds) for site in self.sites)])
        return np.concatenate([p + starts[i % len(self.sites)] for i, p in enumerate(self._places)])

    @cached_property
    def _part(self) -> Integers:
        return np.repeat(np.arange(len(self._places)), [*map(len, self._places)])

    @cached_property
    def _counts(self) -> Floats:
        return np.concatenate([each.x for each in self._draws])

    def _on_sites(self, effects: Effects, place: Integers | slice) -> Effects:
        """Carry effects back to the sites' own kinds, by the chance that a draw is kept."""
        x, first = self.joint.x, effects.first[:, place]
        if not self.joint.units:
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


def _around(band: Band, least: Floats | float, most: Floats | float) -> Band:
    value, low, high = band
    return Band(
        value, np.minimum(np.fmax(low, least), value), np.maximum(np.fmin(high, most), value)
    )


def _groups_by_site(groups: Groups, whole: Part, parts: Sequence[Part]) -> Iterator[Floats]:
    table = np.zeros((len(parts), len(whole.kinds)))
    for row, part in zip(table, parts, strict=True):
        row[np.searchsorted(whole.kinds, part.kinds)] = part.counts
    return groups.at_each_site(whole.kinds, table)


def observed_split(sites: Sequence[Related], q: Floats) -> Split:
    """Split the diversity of the shares as they stand, for each order. Every site weighs the same.

    Functional groups take their weights from the pooled sites (Chao et al. 2019), so that beta
    stays between 1 and the number of sites.
    """
    kinship, count = sites[0].kinship, len(sites)
    parts = [Part(site.part.kinds, site.part.counts / site.part.counts.sum()) for site in sites]
    [whole], _ = pooled(parts, count, overlaid=False)
    items = kinship.items([whole])
    gamma = observed_hill(q, items.counts, items.weights)
    if isinstance(kinship, Groups):
        layers = zip(_groups_by_site(kinship, whole, parts), items.weights, strict=True)
        joint = np.transpose([observed_hill(q, a.ravel(), np.tile(w, count)) for a, w in layers])
    else:
        each = kinship.items(parts)
        joint = observed_hill(q, each.counts, each.weights)
    gamma, alpha = gamma @ items.layers, joint @ items.layers / count
    return Split(gamma, alpha, (gamma / alpha).clip(1, count))
