"""Overlap and split effort on simulated sites.

python -m benchmarks.accuracy.overlap [indices] [neutral] [niches] [plots] [curve] [splits]

`python -m training.population TABLES --check` scores real tables.
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np
from scipy.special import entr

from training.metacommunities import site_of
from training.population import show
from unseen.measures.beta import beta
from unseen.measures.beta_curves import FAR
from unseen.measures.joint import Joint, dissimilarity
from unseen.measures.overlap import INDICES, rows_of_sets
from unseen.measures.split import forecast_split
from unseen.simulation.populations import lognormal, uniform, zipf

KINDS = 500
SHAPES = {
    "even": uniform(KINDS).probabilities,
    "lognormal": lognormal(KINDS).probabilities,
    "Zipf": zipf(KINDS).probabilities,
    "steep lognormal": lognormal(KINDS, 2.5).probabilities,
}
SHARING = ("identical", "many", "few", "common", "none")
# Draws at each site, or sampling units of about 25 draws each where `True` follows.
SURVEYS = (
    ((100, 100), False),
    ((300, 1000), False),
    ((5000, 5000), False),
    ((500,) * 4, False),
    ((10, 30), True),
)
SPLITS = ((3, 3), (0.5, 0.1), (1, 0), (5, 0), (5, 1), (10, 0.3), (4, 1, 0))


def sites(p, sharing, rng, count=2):
    """Return a row of probabilities for each site. Each keeps some kinds in their usual place."""
    kept = {
        "identical": np.ones(len(p), dtype=bool),
        "many": rng.random(len(p)) < 0.8,
        "few": rng.random(len(p)) < 0.2,
        "common": np.arange(len(p)) < len(p) // 3,
        "none": np.zeros(len(p), dtype=bool),
    }[sharing]
    table = np.zeros((count, (count + 1) * len(p)))
    for site, row in enumerate(table):
        wobble = np.exp(rng.normal(0, 0.7 * (sharing in ("many", "few")), len(p)))
        row[np.arange(len(p)) + len(p) * (site + 1) * ~kept] = p * wobble
    return table / table.sum(axis=1, keepdims=True)


def true_indices(p):
    count, present = len(p), p > 0
    pooled, mean = present.any(axis=0).sum(), present.sum() / count
    within = (p**2).sum()
    return {
        "shared": present.all(axis=0).sum(),
        "sorensen": (count - pooled / mean) / (count - 1),
        "jaccard": (count * mean / pooled - 1) / (count - 1),
        "horn": 1 - (entr(p.mean(axis=0)).sum() - entr(p).sum() / count) / np.log(count),
        "morisita-horn": ((p.sum(axis=0) ** 2).sum() - within) / (count - 1) / within,
    }


def chances(p):
    return -np.expm1(-25 * p)


def survey(p, sizes, presence, rng):
    sizes = np.round(sizes).astype(int)
    return rng.binomial(sizes[:, None], chances(p)) if presence else rng.multinomial(sizes, p)


def named(rows):
    return {f"site {place}": row for place, row in enumerate(rows)}


def index_case(p, sizes, presence, rng, trials, survey=survey):
    """For each index: held, mean error, the observed index's, width, and root mean square error."""
    truths = true_indices(chances(p) / chances(p).sum(axis=1, keepdims=True) if presence else p)
    units = sizes.tolist() if presence else [None] * len(sizes)
    sets = [[*map(site_of, survey(p, sizes, presence, rng), units)] for _ in range(trials)]
    rows = [
        [[row[field] for field in ("observed", "value", "low", "high")] for row in own]
        for joint in Joint.batches(sets)
        for own in rows_of_sets(joint, INDICES, 0.95)
    ]
    observed, value, low, high = np.moveaxis(rows, 2, 0) - [truths[name] for name in INDICES]
    scores = [(low < 1e-9) & (high > -1e-9), abs(value), abs(observed), high - low, value**2]
    return np.nanmean(scores, axis=1) ** np.c_[[1, 1, 1, 1, 0.5]]


def report(cases, results):
    show(INDICES, results)
    for case, index in np.argwhere(np.array(results)[:, 0] < 0.9):
        print(INDICES[index], *cases[case], f"{results[case][0, index]:.0%}")


def indices(rng, trials=200):
    cases, results = list(product(SHAPES, SHARING, SURVEYS)), []
    for shape, sharing, (sizes, presence) in cases:
        p = sites(SHAPES[shape], sharing, rng, len(sizes))
        results.append(index_case(p, np.array(sizes), presence, rng, trials))
    report(cases, results)


def islands(theta, immigrants, rng, count, residents=100_000):
    """Hubbell's neutral model: sites draw on one log-series pool, and drift apart."""
    pool = rng.dirichlet(np.full(40 * theta, 1 / 40)) + 1e-300
    counts = rng.multinomial(residents, rng.dirichlet(immigrants * pool, count))
    return counts[:, counts.any(axis=0)] / residents


def neutral(rng, trials=200):
    cases, results = list(product((10, 50, 200), (30, 300, 3000, 100_000), SURVEYS)), []
    for theta, immigrants, (sizes, presence) in cases:
        p = islands(theta, immigrants, rng, len(sizes))
        results.append(index_case(p, np.array(sizes), presence, rng, trials))
    report(cases, results)


def niches(rng, trials=200):
    """Kinds with bell-shaped responses to two gradients. No family in training is like these."""
    cases, results = list(product((60, 1500), (0.1, 0.5, 1.5), (20_000, 10**6), SURVEYS)), []
    for kinds, apart, residents, (sizes, presence) in cases:
        off = rng.normal(0, apart, (len(sizes), 1, 2)) - rng.normal(0, 1.5, (kinds, 2))
        p = rng.pareto(1.1, kinds) * np.exp(-(off**2).sum(axis=2) / rng.gamma(3, 0.5, kinds))
        p = rng.multinomial(residents, p / p.sum(axis=1, keepdims=True)) / residents
        results.append(index_case(p[:, p.any(axis=0)], np.array(sizes), presence, rng, trials))
    report(cases, results)


def plots(rng, trials=100):
    """Each site's 800 draws lie in 4 or 15 plots, in clumps of geometric size."""
    cases = list(product(("lognormal", "Zipf"), SHARING[:4], (4, 15), (1, 2, 5)))
    results = []
    for shape, sharing, units, clump in cases:

        def clumped(p, sizes, _, rng, units=units, clump=clump):
            clumps = rng.poisson(p[:, None] * 800 / units / clump, (len(p), units, p.shape[1]))
            return clumps + rng.negative_binomial(clumps + 1e-12, 1 / clump)

        p = sites(SHAPES[shape], sharing, rng)
        results.append(index_case(p[:, p.any(axis=0)], p[:, 0], False, rng, trials, clumped))
    report(cases, results)


def beta_at(p, coverage):
    """The true beta at q = 0 and 2, from the chances that each kind is seen, and seen twice."""
    found = []
    for shares in (p.mean(axis=0), p.ravel() / len(p)):
        sizes = np.geomspace(1, 1e9, 400)
        m = np.interp(coverage, 1 - (1 - shares) ** sizes[:, None] @ shares, sizes)
        found.append([(1 - (1 - shares) ** m).sum(), 1 / (1 / m + (1 - 1 / m) * shares @ shares)])
    return (len(p) * np.divide(*found)).clip(1, len(p))


def curve(rng, trials=40, levels=(0.9, 0.99, 0.999)):
    """Sørensen and Morisita-Horn at stated coverages, within twice the samples and beyond."""
    results = defaultdict(list)
    for shape, sharing in product(SHAPES, SHARING[:4]):
        p = sites(SHAPES[shape], sharing, rng)
        p = p[:, p.any(axis=0)]
        truth = np.transpose([beta_at(p, level) for level in levels])
        found = defaultdict(list)
        for _ in range(trials):
            table = beta(named(rng.multinomial((600, 900), p)), (0, 2), coverage=levels)
            for row, true in zip(table[2::7], truth.ravel(), strict=True):
                held = row["low"] - 1e-9 <= true <= row["high"] + 1e-9
                ends = dissimilarity([row["low"], row["high"]], 2, 1 - row["q"])
                found[row["q"], row["coverage"]].append((held, np.ptp(ends), FAR in row["notes"]))
        for question, each in found.items():
            results[question].append(np.nanmean(each, axis=0))
    print("| q | Coverage | Past twice the samples | Held | Worst | Width |\n" + "|--:" * 6 + "|")
    for (q, level), each in results.items():
        held, width, far = np.transpose(each)
        cells = f"{far.mean():.0%} | {held.mean():.1%} | {held.min():.0%} | {width.mean():.2f}"
        print(f"| {q:g} | {level} | {cells} |")


def split_trial(t, sharing, rng):
    """Each site has its own shape. One survey in three is of presence."""
    shapes, presence = rng.permutation(list(SHAPES)), rng.random() < 1 / 3
    layout = rng.integers(2**32)
    p = np.array(
        [
            sites(SHAPES[shapes[site]], sharing, np.random.default_rng(layout), len(t))[site]
            for site in range(len(t))
        ]
    )
    sizes = rng.choice([10, 20, 40], len(t)) * (1 if presence else 25)
    counts, later = survey(p, sizes, presence, rng), survey(p, sizes * t, presence, rng)
    truth = np.sum(later.any(axis=0) & ~counts.any(axis=0))
    new = forecast_split(named(counts), named(t), units=named(sizes) if presence else None)
    return new.low <= truth <= new.high, abs(new.value - truth) / max(truth, 1)


def splits(rng, trials=100):
    sharings = ("many", "few", "none")
    print("| t at each site | Many shared | Few | None |\n|---|--:|--:|--:|")
    for t in SPLITS:
        results = (np.array([split_trial(t, s, rng) for _ in range(trials)]).T for s in sharings)
        cells = (f"{held.mean():.0%} ({np.nanmedian(error):.0%})" for held, error in results)
        print(f"| {', '.join(map(str, t))} | {' | '.join(cells)} |")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (indices, neutral, niches, plots, curve, splits)}
    for name in sys.argv[1:] or studies:
        studies[name](np.random.default_rng(1))
