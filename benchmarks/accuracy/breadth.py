"""Covered bases at ten times the depth, after uneven amplification, for docs/preseq.md."""

import numpy as np

from unseen.measures.breadth import covered_bases
from unseen.reading.sequencing.depths import Pileup
from unseen.values.sequencing import Covered

GENOME, READ, REPEATS = 20_000_000, 100, 10


def starts(rng: np.random.Generator, weights: np.ndarray, depth: float) -> np.ndarray:
    """Reads fall on stretches of the genome in proportion to their amplification."""
    stretch = GENOME // len(weights)
    counts = rng.poisson(depth * stretch / READ * weights / weights.mean())
    firsts = np.repeat(np.arange(len(weights)) * stretch, counts)
    return firsts + rng.integers(0, stretch, len(firsts))


def covered(places: np.ndarray) -> Covered:
    pileup = Pileup()
    pileup.weigh(np.full(len(places), READ))
    pileup.add(places, places + READ, 0)
    return pileup.covered("the reads", "places", None)[0]


def main() -> None:
    rng = np.random.default_rng(0)
    laws = {
        "even": lambda: np.ones(100),
        "gamma, shape 1, in 1 kb": lambda: rng.gamma(1, size=GENOME // 1000),
        "gamma, shape 0.4, in 10 kb": lambda: rng.gamma(0.4, size=GENOME // 10_000),
        "lognormal, σ = 1, in 10 kb": lambda: rng.lognormal(0, 1, GENOME // 10_000),
        "lognormal, σ = 2, in 2 kb": lambda: rng.lognormal(0, 2, GENOME // 2000),
    }
    print(
        "| Amplification | Mean error | Worst error | Held | Median width |\n|---|---|---|---|---|"
    )
    for name, law in laws.items():
        rows = []
        for depth in np.repeat([0.05, 0.2, 0.6], REPEATS):
            weights = law()
            first = starts(rng, weights, depth)
            whole = covered(np.append(first, starts(rng, weights, 9 * depth)))
            found = covered_bases(covered(first), np.array([whole.sequenced], float))
            value, low, high = np.array(found.triples()[0]) / whole.bases.kinds
            rows.append([abs(value - 1), low <= 1 <= high, high - low])
        error, held, width = np.transpose(rows)
        cells = f"{error.mean():.1%} | {error.max():.1%} | {held.sum():.0f} of {len(rows)}"
        print(f"| {name} | {cells} | {np.median(width):.0%} |")


if __name__ == "__main__":
    main()
