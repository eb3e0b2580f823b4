"""The default model where it is most likely to fail: python -m benchmarks.accuracy.model

Families that training has not met, communities on which Chao's curve is hard to beat, filtered
singletons, and richness at a coverage.
"""

import sys
from itertools import product

import numpy as np

from training import checks
from unseen import Spectrum, diversity, forecast
from unseen.forecasting.methods import curves
from unseen.forecasting.mixtures import Mixtures
from unseen.simulation.populations import Population, lognormal, uniform, zipf

POOR = {
    "lognormal (σ = 1), 15": lognormal(15, 1),
    "lognormal (σ = 1.5), 30": lognormal(30, 1.5),
    "geometric, 12": Population(0.65 ** np.arange(12)),
}
EVEN_OR_POOR = [
    *(("even", uniform(kinds), n) for kinds, n in [(50, 60), (300, 200), (300, 600), (3000, 2000)]),
    *((name, each, n) for (name, each), n in product(POOR.items(), (50, 200))),
]
UNEVEN = {
    "lognormal (σ = 1), 300": lognormal(300, 1),
    "lognormal (σ = 2), 1,000": lognormal(1000, 2),
    "Zipf, 5,000": zipf(5000),
}


def expected_kinds(population: Population, size: float) -> float:
    return float((1 - (1 - population.probabilities) ** size).sum())


def left_out_families(repeats: int) -> None:
    cases = list(checks.simulated_cases(repeats))
    checks.show(checks.scores(cases, checks.answers(cases)))


def beside_chao(repeats: int) -> None:
    print("| Richness at 5n | Kinds | Draws | Root mean square error | Chao's | Ratio |")
    for name, population, n in EVEN_OR_POOR:
        samples = [population.sample(n, rng=seed) for seed in range(repeats)]
        missed = expected_kinds(population, 5 * n) - np.array([each.kinds for each in samples])
        ours = Mixtures.of(samples).new_kinds(np.array([4.0]), 0.95).value[:, 0]
        chao = [curves.chao(each, np.array([4.0]))[0] for each in samples]
        errors = np.sqrt(np.mean((np.array([ours, chao]) - missed) ** 2, axis=1))
        kinds = len(population.probabilities)
        print(f"| {name} | {kinds} | {n} |", "{:.2f} | {:.2f} |".format(*errors), end=" ")
        print(f"{errors[0] / errors[1]:.2f} |")


def filtered_singletons(repeats: int) -> None:
    print("| Singletons left | Noted | Held at t = 1 | Error |")
    rng = np.random.default_rng(0)
    for left in (0, 0.05, 0.15, 0.3, 0.5, 1):
        rows = []
        for population, n, _ in product(UNEVEN.values(), (500, 3000), range(repeats // 4)):
            rates = n * population.probabilities
            counts = rng.poisson(rates)
            truth = np.count_nonzero(rng.poisson(rates[counts == 0]))
            kept = counts[(counts > 1) | (rng.random(len(counts)) < left)]
            new = forecast(Spectrum.from_counts(kept), 1)
            noted = any(note.code in ("filtered", "maybe-filtered") for note in new.notes)
            error = abs(np.log((new.value + 1) / (truth + 1)))
            rows.append([noted, new.low <= truth <= new.high, error])
        print(f"| {left:.0%} |", "{:.0%} | {:.0%} | {:.2f} |".format(*np.mean(rows, axis=0)))


def at_a_coverage(repeats: int) -> None:
    """The errors call for 3.92 times their root mean square."""
    print("| Richness at a coverage | Draws | Coverage of | Held | Width over that called for |")
    communities = POOR | UNEVEN | {"even, 300": uniform(300)}
    rows = []
    for (name, population), multiple in product(communities.items(), (0.5, 1, 2)):
        p, n = population.probabilities, 100 if name in POOR else 600
        coverage = 1 - p @ (1 - p) ** (multiple * n)
        samples = (population.sample(n, rng=seed) for seed in range(repeats))
        found = [diversity(each, 0, coverage=coverage).triples()[0] for each in samples]
        (value, low, high), truth = np.transpose(found), expected_kinds(population, multiple * n)
        called_for = 3.92 * np.sqrt(np.nanmean((value - truth) ** 2))
        rows.append(
            [np.mean((low <= truth) & (truth <= high)), np.nanmean(high - low) / called_for]
        )
        print(f"| {name} | {n} | {multiple:g}n |", "{:.0%} | {:.2f} |".format(*rows[-1]))
    print("| all | | |", "{:.0%} | {:.2f} |".format(*np.mean(rows, axis=0)))


CHECKS = [left_out_families, beside_chao, filtered_singletons, at_a_coverage]

if __name__ == "__main__":
    for check in CHECKS:
        if check.__name__ in sys.argv[1:] or not sys.argv[1:]:
            check(100)
            print()
