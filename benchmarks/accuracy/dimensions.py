"""The limits of phylogenetic, functional and beta diversity, on simulated communities.

python -m benchmarks.accuracy.dimensions [alpha] [beta] [clumps] [TRIALS]

The truth at a size is the Hill number of the mean sum over many fresh samples of that size, worked
out here from the definitions. Width is the mean width over that of ±1.96 root mean square errors.
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np
from scipy.special import xlogy

import unseen
from unseen.measures.relatives import THRESHOLDS

KINDS, FRESH, ORDERS = 200, 300, (0, 1, 2)
NAMES = [f"sp{kind}" for kind in range(KINDS)]
# The spread of the log abundances, the sample's size, and whether that is in units.
DESIGNS = ((1.0, 150, False), (1.8, 800, False), (1.3, 15, True))
DRAWS_IN_UNIT = 20


def random_tree(rng, dated):
    """Return a Newick text, the length of each branch, and which kinds lie below it."""
    clades = [(name, 0.0, np.arange(KINDS) == kind) for kind, name in enumerate(NAMES)]
    age, branches = 0.0, []
    while len(clades) > 1:
        age += rng.exponential(1 / len(clades))
        pair = [clades.pop(rng.integers(len(clades))) for _ in range(2)]
        lengths = [(age - born) * (1 if dated else rng.lognormal(0, 0.7)) for _, born, _ in pair]
        branches += [(length, clade[2]) for length, clade in zip(lengths, pair, strict=True)]
        text = f"({pair[0][0]}:{lengths[0]},{pair[1][0]}:{lengths[1]})"
        clades.append((text, age, pair[0][2] | pair[1][2]))
    lengths, below = map(np.array, zip(*branches, strict=True))
    return clades[0][0] + ";", lengths, below.T.astype(float)


class Dimension:
    """`relate` is the product's way, and `items` the definition: counts and weights by layer."""

    def __init__(self, name, rng):
        self.name, self.layers = name, np.ones(1)
        text, self.lengths, self.below = random_tree(rng, dated=name != "undated tree")
        self.tree = unseen.read_tree(text)
        rows = {
            n: {"a": rng.normal(), "b": rng.random(), "c": "xyz"[rng.integers(3)]} for n in NAMES
        }
        self.traits = unseen.read_traits(rows)
        thresholds = THRESHOLDS if name == "traits" else np.array([0.15])
        self.alike = (1 - self.traits.between(np.arange(KINDS)) / thresholds[:, None, None]).clip(0)
        if name == "traits":
            self.layers = np.r_[0.5, np.ones(48), 0.5] / 49

    def relate(self, survey):
        if "tree" in self.name:
            return unseen.with_tree(survey, self.tree, reference_time="root")
        tau = None if self.name == "traits" else 0.15
        return (
            survey if self.name == "species" else unseen.with_traits(survey, self.traits, tau=tau)
        )

    def items(self, drawn):
        presence = drawn.ndim == 3
        x = drawn.sum(axis=1) if presence else drawn
        if "tree" in self.name:
            counts = (drawn @ self.below > 0).sum(axis=1) if presence else x @ self.below
            return counts[None], self.lengths
        if self.name == "species":
            return x[None], 1
        counts = np.minimum(x @ self.alike, drawn.shape[1] if presence else np.inf)
        return counts, x / np.maximum(counts, 1)

    def truth(self, lists, size, presence, rng):
        """The Hill numbers of one or more `lists` side by side, each a set of sites to mix."""
        sums, below = np.zeros((4, len(self.layers))), int(size)
        fresh = FRESH * (1 if len(self.layers) > 1 else 4 if presence else 20)
        for sites, (m, part) in product(lists, ((below, 1 - size % 1), (below + 1, size % 1))):
            counts, weights = self.items(draw(sites, m, presence, rng, fresh))
            p = counts / m
            terms = (p > 0, -xlogy(p, p), p**2, p)
            sums += part * np.array([(each * weights).sum(axis=2).mean(axis=1) for each in terms])
        kinds, entropy, squares, total = sums
        return np.array([kinds, total * np.exp(entropy / total), total**2 / squares]) @ self.layers


def chances(p, presence):
    return -np.expm1(-DRAWS_IN_UNIT * p) if presence else p


def draw(sites, size, presence, rng, times):
    if not presence:
        return rng.multinomial(size, sites.mean(axis=0), times)
    held = chances(sites, True)[rng.integers(len(sites), size=(times, size))]
    return (rng.random(held.shape) < held).astype(int)


def true_coverage(sites, size, presence):
    p = chances(sites, presence)
    return 1 - (p * (1 - p) ** np.reshape(size, (-1, 1, 1))).sum(axis=(1, 2)) / p.sum()


def true_size(p, coverage):
    sizes = np.arange(1, 20_000)
    found = 1 - (p * (1 - p) ** sizes[:, None]).sum(axis=1) / p.sum()
    return float(np.interp(coverage, found, sizes))


def survey_of(tables, presence):
    """Each site is a row of counts, or a table of units by kinds."""
    tables = [np.atleast_2d(each) for each in tables]
    table, site = np.vstack(tables), np.repeat(range(len(tables)), [len(t) for t in tables])
    (unit, kind), names = table.nonzero(), [f"site{place}" for place in range(len(tables))]
    units = list(map(str, range(len(table))))
    return unseen.Survey(NAMES, units, kind, unit, table[unit, kind], names, site, {}, presence)


def scored(bands, truth):
    """Return how often each interval held, and its width."""
    value, low, high = np.moveaxis(bands, 1, 0)
    held = ((low <= truth * (1 + 1e-9)) & (truth <= high * (1 + 1e-9))).mean(axis=0)
    error = np.sqrt(np.nanmean((value - truth) ** 2, axis=0))
    return held, np.nanmean(high - low, axis=0) / (2 * 1.96 * error)


def community(rng, spread, sites=1, turnover=0.0):
    p = np.exp(rng.normal(0, spread, KINDS) + rng.normal(0, 1, (sites, KINDS)) * turnover)
    return p / p.sum(axis=1, keepdims=True)


def alpha_case(name, design, trials, rng, clump=0):
    """Score q = 0, 1, 2 at a half, once and twice the sample, and at the first two's coverage."""
    (spread, n, presence), dimension = design, Dimension(name, rng)
    p, sizes = community(rng, spread), np.array([n // 2, n, 2 * n])
    truth = np.transpose([dimension.truth([p], m, presence, rng) for m in sizes])
    coverages, bands = true_coverage(p, sizes[:2], presence), []
    for _ in range(trials):
        drawn = draw(p, n, presence, rng, 1)[0]
        if clump:
            drawn = rng.poisson(rng.gamma(p * n / 10 / clump, clump, (10, KINDS)))
        sample = dimension.relate(survey_of([drawn], presence))["site0"]
        levels = [{"size": sizes}, {"coverage": coverages}][: 1 if clump else 2]
        found = [unseen.diversity(sample, np.c_[list(ORDERS)], **level) for level in levels]
        bands.append(np.concatenate([[e.value, e.low, e.high] for e in found], axis=2))
    # Clumps change what a sample of a given size holds, so there the target is the estimates' mean.
    truth = np.mean(bands, axis=0)[0] if clump else np.hstack([truth, truth[:, :2]])
    return scored(np.array(bands), truth)


def beta_case(name, design, turnover, trials, rng):
    """Score gamma, alpha and beta, where the joint list is at a half, once and twice its size."""
    (spread, n, presence), dimension = design, Dimension(name, rng)
    p, sizes = community(rng, spread, 3, turnover), np.array([n // 2, n, 2 * n])
    coverages, truth, bands = true_coverage(p, sizes, presence), [], []
    for size, coverage in zip(sizes, coverages, strict=True):
        pooled = true_size(chances(p, presence).mean(axis=0), coverage)
        gamma = dimension.truth([p], pooled, presence, rng)
        alpha = dimension.truth(p[:, None], size, presence, rng) / 3
        truth.append([gamma, alpha, gamma / alpha if turnover else np.ones(3)])
    for _ in range(trials):
        tables = [
            draw(row[None], m, presence, rng, 1)[0] for row, m in zip(p, (n, n, 2 * n), strict=True)
        ]
        table = unseen.beta(dimension.relate(survey_of(tables, presence)), coverage=coverages)
        bands.append(np.reshape([table.column(c) for c in ("value", "low", "high")], (3, 3, 3, 7)))
    return scored(np.array(bands)[..., :3], np.transpose(truth, (2, 0, 1)))


def show(results):
    print("| Case | Held | Worst | Width | Widest |\n|---|--:|--:|--:|--:|")
    for label, scores in results.items():
        held, width = (np.concatenate([np.ravel(s[i]) for s in scores]) for i in (0, 1))
        widths = f"{width.mean():.2f} | {width.max():.2f}"
        print(f"| {label} | {held.mean():.1%} | {held.min():.0%} | {widths} |")


def alpha(trials, rng):
    results = defaultdict(list)
    for name, design in product(("tree", "undated tree", "traits", "one threshold"), DESIGNS):
        label = f"{name}, {'presence' if design[2] else 'counts'}"
        results[label].append(alpha_case(name, design, trials, rng))
    show(results)


def beta(trials, rng):
    results = defaultdict(list)
    for name, design, turnover in product(("species", "tree", "traits"), DESIGNS[::2], (0.7, 1.5)):
        held, width = beta_case(name, design, turnover, trials, rng)
        label = f"{name}, {'presence' if design[2] else 'counts'}"
        results[f"{label}: gamma and alpha"].append((held[..., :2], width[..., :2]))
        results[f"{label}: beta"].append((held[..., 2], width[..., 2]))
    show(results)


def clumps(trials, rng):
    show({n: [alpha_case(n, DESIGNS[1], trials, rng, clump=1)] for n in ("tree", "traits")})


if __name__ == "__main__":
    studies = {"alpha": alpha, "beta": beta, "clumps": clumps}
    number = next((int(word) for word in sys.argv[1:] if word.isdigit()), 100)
    for study in [word for word in sys.argv[1:] if not word.isdigit()] or studies:
        studies[study](number, np.random.default_rng(0))
