"""How often the Good-Turing family's 95% limits hold: python -m benchmarks.accuracy.coverage"""

from collections import defaultdict

import numpy as np

from unseen import MethodError, Spectrum
from unseen.measures.concentration import match_chance
from unseen.measures.coverage import RULES, chance_new
from unseen.measures.next_unit import chance_new_unit
from unseen.measures.smoothing import adjusted_counts
from unseen.simulation.populations import lognormal, uniform, zipf

SAMPLES = 1000
POPULATIONS = {
    "even, 30": uniform(30),
    "even, 1,000": uniform(1000),
    "lognormal, 1,000": lognormal(1000),
    "Zipf, 5,000": zipf(5000),
}


def holds(estimate, truth):
    return np.mean((estimate.low - 1e-12 <= truth) & (truth <= estimate.high + 1e-12))


def from_draws(p, n, rng):
    counts = rng.multinomial(n, p)
    sample, missing = Spectrum.from_counts(counts), p @ (counts == 0)
    for method in RULES:
        try:
            yield method, holds(chance_new(sample, method=method), missing)
        except MethodError:
            yield method, np.nan
    class_means = np.bincount(counts, p)[sample.k] / sample.f
    yield "adjusted counts", holds(adjusted_counts(sample).counts, n * class_means)
    yield "match chance", holds(match_chance(sample), p @ p)


def from_units(p, units, rng):
    chances = -np.expm1(-20 * p)
    present = rng.random((units, len(p))) < chances
    missed = chances[~present.any(axis=0)]
    sample = Spectrum.from_counts(present.sum(axis=0), units=units)
    yield "coverage", holds(chance_new(sample), missed.sum() / chances.sum())
    listed = [np.flatnonzero(unit).tolist() for unit in present]
    yield "next unit", holds(chance_new_unit(listed), 1 - np.prod(1 - missed))


def percentage(shares):
    return "refused" if np.isnan(shares).mean() > 0.5 else f"{np.nanmean(shares):.1%}"


def table(effort, sizes, trial):
    rng, rows = np.random.default_rng(0), {}
    for name, population in POPULATIONS.items():
        for size in sizes:
            held = rows[f"{name} | {size:,}"] = defaultdict(list)
            for _ in range(SAMPLES):
                for method, share in trial(population.probabilities, size, rng):
                    held[method].append(share)
    print(f"\n| Kinds | {effort} | {' | '.join(held)} |\n|---{'|--:' * (len(held) + 1)}|")
    for name, held in rows.items():
        print(f"| {name} | {' | '.join(map(percentage, held.values()))} |")


if __name__ == "__main__":
    table("Draws", (20, 200, 5000), from_draws)
    table("Units", (3, 20, 200), from_units)
