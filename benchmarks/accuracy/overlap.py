"""Overlap and split effort on simulated sites.

python -m benchmarks.accuracy.overlap [indices] [splits] [FOLDER]

A FOLDER holds real tables as .npz files of `unit`, `kind` and `count`. Their sites then stand for
populations, and are sampled anew.
"""

import sys
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import entr

from unseen.measures.overlap import INDICES, overlap_table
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


def index_case(p, sizes, presence, rng, trials):
    """For each index: held, mean error, the observed index's, width, and root mean square error."""
    truths = true_indices(chances(p) / chances(p).sum(axis=1, keepdims=True) if presence else p)
    truth, found = np.array([truths[name] for name in INDICES]), []
    for _ in range(trials):
        counts = named(survey(p, sizes, presence, rng))
        table = overlap_table(counts, units=named(sizes) if presence else None)
        found.append([table.column(name) for name in ("observed", "value", "low", "high")])
    observed, value, low, high = np.swapaxes(found, 0, 1)
    held = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    scores = [held, abs(value - truth), abs(observed - truth), high - low, (value - truth) ** 2]
    return np.nanmean(scores, axis=1) ** np.c_[[1, 1, 1, 1, 0.5]]


def show(results):
    print("| Index | Held | Worst | Under 90% | Error | As observed | Width | Called for |")
    print("|---" + "|--:" * 7 + "|")
    for name, (held, *sizes, error) in zip(INDICES, np.transpose(results, (2, 1, 0)), strict=True):
        cells = " | ".join(f"{np.nanmean(each):.3g}" for each in (*sizes, 2 * 1.96 * error))
        missed = f"{np.sum(held < 0.9)} of {len(held)}"
        print(f"| {name} | {held.mean():.1%} | {held.min():.0%} | {missed} | {cells} |")


def indices(rng, trials=40):
    cases, results = list(product(SHAPES, SHARING, SURVEYS)), []
    for shape, sharing, (sizes, presence) in cases:
        p = sites(SHAPES[shape], sharing, rng, len(sizes))
        results.append(index_case(p, np.array(sizes), presence, rng, trials))
    show(results)
    for case, index in np.argwhere(np.array(results)[:, 0] < 0.9):
        print(INDICES[index], *cases[case], f"{results[case][0, index]:.0%}")


def real(folder, rng, trials=20):
    """Take three pairs of each table's sites of 500 draws or more, and draw a fifth as many."""
    results = []
    for path in sorted(folder.glob("*.npz")):
        unit, kind, count = (np.load(path)[name] for name in ("unit", "kind", "count"))
        large = np.flatnonzero(np.bincount(unit, count) >= 500)
        for _ in range(3 * int(count.max() > 1 and len(large) > 1)):
            pair = rng.choice(large, 2, replace=False)
            table = np.array([np.bincount(kind, count * (unit == each)) for each in pair])
            table, sizes = table[:, table.any(axis=0)], table.sum(axis=1)
            results.append(index_case(table / sizes[:, None], sizes / 5, False, rng, trials))
    show(results)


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
    studies = {"indices": indices, "splits": splits}
    for name in sys.argv[1:] or studies:
        studies.get(name, partial(real, Path(name)))(np.random.default_rng(1))
