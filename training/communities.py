"""Simulated communities with a tree or traits, surveys of them, and their true diversities.

The truth at a size is the Hill number of the mean sum over many fresh samples of that size, worked
out here from the definitions.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

import unseen
from unseen.measures.relatives import THRESHOLDS

ORDERS = (0, 1, 2)
# Fresh samples for each site, and fewer if they would hold more cells than this.
FRESH, MOST_CELLS = 900, 2_000_000
FRESH_UNITS = 400
DRAWS_IN_UNIT = 20


class Design(NamedTuple):
    dimension: str
    """species, tree, undated tree, traits, or one threshold."""
    kinds: int
    spread: float
    """Of the log abundances. Below 0, it is the exponent of Zipf's law."""
    size: int
    presence: bool = False
    efforts: tuple[float, ...] = (1,)
    """Each site's sample, as a multiple of `size`."""
    turnover: float = 0
    """The spread of a kind's log abundance between sites."""
    plots: int = 0
    """For counts, the plots that each sample adds up."""
    clump: float = 0
    """The variance over the mean of a kind's count in a plot, less 1."""
    gradient: float = 0
    """How strongly kinds rise and fall together between plots or units."""
    tau: float = 0.15


class Community:
    """Its questions are for each of `ORDERS`, at some multiples of the sample."""

    def __init__(self, design: Design, multiples: tuple[float, ...], rng: np.random.Generator):
        self.design, self.rng, kinds = design, rng, design.kinds
        self.names, self.layers = [f"sp{kind}" for kind in range(kinds)], np.ones(1)
        if "tree" in design.dimension:
            self.tree = self._random_tree(dated=design.dimension == "tree")
        elif design.dimension != "species":
            self.traits = self._random_traits()
        logs = rng.normal(0, abs(design.spread), kinds)
        if design.spread < 0:
            logs = design.spread * np.log(1 + rng.permutation(kinds))
        p = np.exp(logs + rng.normal(0, design.turnover, (len(design.efforts), kinds)))
        self.p, self.leanings = p / p.sum(axis=1, keepdims=True), rng.normal(0.5, 1, kinds)
        self.chances = -np.expm1(-DRAWS_IN_UNIT * self.p) if design.presence else self.p
        self.sizes = np.ceil(np.multiply(multiples, design.size))
        self.coverages = _coverages(self.chances.ravel(), self.sizes)
        self.clumped = bool(design.clump or design.gradient)
        if self.clumped and len(self.p) == 1:
            self._surveys = [self._fresh_units(multiple) for multiple in multiples]
            seen = [(each > 0).any(axis=1).mean(axis=0) for each in self._surveys]
            shares = self._surveys[-1].sum(axis=(0, 1)) if design.presence else self.p[0]
            self.coverages = np.array(seen) @ shares / shares.sum()

    def survey(self) -> object:
        """Draw every site's sample, and give it the tree or traits."""
        design, tables = self.design, []
        for p, effort in zip(self.p, design.efforts, strict=True):
            tables.append(np.atleast_2d(self._sample(p, round(effort * design.size))))
        table, site = np.vstack(tables), np.repeat(range(len(tables)), [*map(len, tables)])
        (unit, kind), names = table.nonzero(), [f"site{place}" for place in range(len(tables))]
        entries, units = (kind, unit, table[unit, kind]), list(map(str, range(len(table))))
        survey = unseen.Survey(self.names, units, *entries, names, site, {}, design.presence)
        if "tree" in design.dimension:
            return unseen.with_tree(survey, self.tree, reference_time="root")
        if design.dimension == "species":
            return survey
        tau = None if design.dimension == "traits" else design.tau
        return unseen.with_traits(survey, self.traits, tau=tau)

    def truth(self, values: np.ndarray) -> np.ndarray:
        """For one site, by order and question: at the sizes, then at their coverages.

        For several, by measure (gamma, alpha, beta), order and coverage. With clumps or gradients,
        the truth is what so many units show. Rarefying their draws, and beta, describe samples
        like the one at hand, so there the target is the mean of the `values`.
        """
        if self.clumped:
            truth = np.nanmean(values, axis=0)
            if len(self.p) == 1:
                whole = np.tile(self.design.presence | (self.sizes >= self.design.size), 2)
                shown = [self._of_sums(self._sums(*self._shares(each))) for each in self._surveys]
                truth[:, whole] = np.tile(np.transpose(shown), 2)[:, whole]
            return truth
        return self.by_draws()

    def by_draws(self) -> np.ndarray:
        """The truth for independent draws or units."""
        alpha = np.transpose([self._hill(self.chances[:, None], m) for m in self.sizes])
        if len(self.p) == 1:
            return np.hstack([alpha, alpha])
        sizes = np.unique(np.geomspace(1, 40 * self.sizes[-1], 600).round())
        pooled = np.interp(self.coverages, _coverages(self.chances.mean(axis=0), sizes), sizes)
        gamma, alpha = (
            np.transpose([self._hill([self.chances], m) for m in pooled]),
            alpha / len(self.p),
        )
        return np.array([gamma, alpha, np.clip(gamma / alpha, 1, len(self.p))])

    def _sample(self, p: np.ndarray, size: int) -> np.ndarray:
        design, rng = self.design, self.rng
        if not (design.presence or design.plots):
            return rng.multinomial(size, p)
        slopes, units = design.gradient * self.leanings, design.plots or size
        # Tanh keeps one plot from holding most of a sample.
        rates = p * (1 + np.tanh(slopes * rng.normal(size=(units, 1))))
        if design.presence:
            return (rng.random(rates.shape) < -np.expm1(-DRAWS_IN_UNIT * rates)).astype(int)
        rates *= size / units
        return rng.poisson(rng.gamma(rates / design.clump, design.clump) if design.clump else rates)

    def _random_tree(self, dated: bool) -> object:
        """Also keep the length of each branch, and which kinds lie below it."""
        rng, age, branches = self.rng, 0.0, []
        clades = [
            (name, 0.0, own) for name, own in zip(self.names, np.eye(len(self.names)), strict=True)
        ]
        while len(clades) > 1:
            age += rng.exponential(1 / len(clades))
            pair = [clades.pop(rng.integers(len(clades))) for _ in range(2)]
            lengths = [
                (age - born) * (1 if dated else rng.lognormal(0, 0.7)) for _, born, _ in pair
            ]
            branches += [(length, clade[2]) for length, clade in zip(lengths, pair, strict=True)]
            text = f"({pair[0][0]}:{lengths[0]},{pair[1][0]}:{lengths[1]})"
            clades.append((text, age, pair[0][2] + pair[1][2]))
        self.lengths, self.below = map(np.array, zip(*branches, strict=True))
        return unseen.read_tree(clades[0][0] + ";")

    def _random_traits(self) -> object:
        rng = self.rng
        traits = unseen.read_traits(
            {
                n: {"a": rng.normal(), "b": rng.random(), "c": "xyz"[rng.integers(3)]}
                for n in self.names
            }
        )
        thresholds = np.array([self.design.tau])
        if self.design.dimension == "traits":
            thresholds, self.layers = THRESHOLDS, np.r_[0.5, np.ones(48), 0.5] / 49
        distances = traits.between(np.arange(len(self.names)))
        self.alike = (1 - distances / thresholds[:, None, None]).clip(0)
        return traits

    def _hill(self, lists: list | np.ndarray, size: float) -> np.ndarray:
        """The Hill numbers of one or more `lists` side by side, each a set of sites to mix."""
        sums, below = np.zeros((4, len(self.layers))), int(size)
        for sites, (m, part) in product(lists, ((below, 1 - size % 1), (below + 1, size % 1))):
            if part:
                counts, weights = self._items(self._fresh(sites, m))
                sums += part * self._sums(counts / m, weights)
        return self._of_sums(sums)

    def _sums(self, p: np.ndarray, weights: np.ndarray | int) -> np.ndarray:
        terms = (p > 0, -xlogy(p, p), p**2, p)
        return np.array([(t * weights).sum(axis=2).mean(axis=1) for t in terms])

    def _of_sums(self, sums: np.ndarray) -> np.ndarray:
        kinds, entropy, squares, total = sums
        return np.array([kinds, total * np.exp(entropy / total), total**2 / squares]) @ self.layers

    def _shares(self, surveys: np.ndarray) -> tuple[np.ndarray, np.ndarray | int]:
        if self.design.presence:
            counts, weights = self._items(surveys.astype(np.float32))
            return counts / surveys.shape[1], weights
        counts, weights = self._items(surveys.sum(axis=1))
        return counts / surveys.sum(axis=(1, 2))[:, None], weights

    def _fresh_units(self, multiple: float) -> np.ndarray:
        """Return the counts of many surveys with so many times the units, by unit and kind."""
        design = self.design
        if design.presence:
            size = int(np.ceil(multiple * design.size))
            return np.array([self._sample(self.p[0], size) for _ in range(FRESH_UNITS)])
        surveys = [
            np.vstack([self._sample(self.p[0], design.size) for _ in range(int(np.ceil(multiple)))])
            for _ in range(FRESH_UNITS)
        ]
        return self.rng.binomial(surveys, multiple) if multiple < 1 else np.array(surveys)

    def population(self) -> np.ndarray:
        """Return the first site's own Hill numbers, by order."""
        p = self.chances[0]
        if "tree" in self.design.dimension:
            held = -np.expm1(np.log1p(-p.clip(max=1 - 1e-16)) @ self.below.T)
            shares, weights = (held if self.design.presence else p @ self.below.T), self.lengths
            return self._of_sums(self._sums(shares[None, None], weights))
        shares = np.minimum(p @ self.alike, 1)[:, None]
        return self._of_sums(self._sums(shares, p / shares))

    def _fresh(self, sites: np.ndarray, size: int) -> np.ndarray:
        """Deal many samples from one stock with the true shares. Its luck would otherwise pass
        the errors of a beta close to 1."""
        rng, kinds = self.rng, len(self.names)
        cells = max(size * (kinds if self.design.presence else 4), kinds * len(self.layers))
        times = len(sites) * int(np.clip(MOST_CELLS // (cells * len(sites)), 20, FRESH))
        if self.design.presence:
            each = times * size // len(sites)
            evenly = (np.arange(each)[:, None] + rng.random(kinds)) / each
            stock = np.vstack([rng.permuted(evenly < chances, axis=0) for chances in sites])
            return rng.permutation(stock).reshape(times, size, kinds).astype(np.float32)
        evenly = (np.arange(times * size) + rng.random()) / (times * size)
        stock = np.searchsorted(sites.mean(axis=0).cumsum()[:-1], evenly)
        cells = rng.permutation(stock) + np.arange(times).repeat(size) * kinds
        return np.bincount(cells, minlength=times * kinds).reshape(times, kinds)

    def _items(self, drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray | int]:
        """Return the counts by layer, sample and item, and their weights."""
        presence = self.design.presence
        x = (drawn.sum(axis=1) if presence else drawn).astype(float)
        if "tree" in self.design.dimension:
            below = self.below.T.astype(np.float32)
            return ((drawn @ below > 0).sum(axis=1) if presence else x @ below)[None], self.lengths
        if self.design.dimension == "species":
            return x[None], 1
        counts = np.minimum(x @ self.alike, drawn.shape[1] if presence else np.inf)
        return counts, x / np.maximum(counts, 1)


def _coverages(chances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return 1 - (chances * (1 - chances) ** sizes[:, None]).sum(axis=1) / chances.sum()
