"""Do intervals hold where units differ? python -m benchmarks.accuracy.units [REPEATS]

Each survey is simulated, and each truth is that of the simulation. The last table sets the widths
for independent draws, dealt into units, against those of their spectrum.
"""

import sys

import numpy as np

from unseen import Spectrum, coverage, diversity, forecast, richness
from unseen.measures.hill.answers import hill_of_shares
from unseen.simulation import as_survey, lognormal, plot_counts, zipf

DESIGNS = {
    "independent": {},
    "uneven, sd 0.5": {"unevenness": 0.5},
    "uneven, sd 1": {"unevenness": 1},
    "clumps": {"clumping": 2},
    "bundles": {"bundle": 5},
}
POPULATIONS = (lognormal(300), zipf(1000))
DRAWS = 1200
Q = np.array([0.0, 1, 2])
QUESTIONS = ("t = 1", "t = 3", "coverage", "q = 0", "q = 1", "q = 2", "twice", "limit 1", "limit 2")


def sample_of(table, presence):
    pooled = as_survey(table).pool()
    return (pooled.presence() if presence else pooled).samples()["pooled"]


def level(units, presence):
    """All the units, or half of the draws that they hold on average."""
    return units if presence else DRAWS / 2


def answers(sample, units):
    """Rows of value, low and high, with a column for each of QUESTIONS and then richness."""
    found = [
        forecast(sample, [1, 3]),
        coverage(sample),
        diversity(sample, Q, size=level(units, sample.units)),
        diversity(sample, 0, size=2 * sample.size),
        diversity(sample, Q[1:]),
        richness(sample),
    ]
    return np.transpose([triple for each in found for triple in each.triples()])


def held(population, units, design, presence, repeats, rng):
    def draw(many):
        return plot_counts(population, many, DRAWS / units, **design, rng=rng)

    many = draw(4000)
    shares = (many > 0).sum(axis=0) if presence else many.sum(axis=0)
    shares = shares / shares.sum()
    parts = [many[rng.choice(len(many), units)] for _ in range(150)]
    plain = [
        Spectrum.from_counts((p > 0).sum(0), units=units)
        if presence
        else Spectrum.from_counts(p.sum(0))
        for p in parts
    ]
    at_size = np.mean([diversity(s, Q, size=level(units, presence)).value for s in plain], axis=0)
    limits = hill_of_shares(shares[shares > 0], Q[1:])
    hits, missed = [], 1 - (many > 0).mean(axis=0)
    for _ in range(repeats):
        table = draw(4 * units)
        seen = table[:units].any(axis=0)
        new = [(table[: units * m].any(axis=0) & ~seen).sum() for m in (2, 4)]
        effort = 2 * units * (1 if presence else table[:units].sum() / DRAWS)
        twice = (1 - missed**effort).sum()
        truth = np.array([*new, shares[seen].sum(), *at_size, twice, *limits, len(shares)])
        _, low, high = answers(sample_of(table[:units], presence), units)
        hits.append(~(truth < low) & ~(truth > high))
    return np.mean(hits, axis=0)


def widths(population, units, presence, repeats, rng):
    ratios = []
    for _ in range(repeats):
        sample = sample_of(plot_counts(population, units, DRAWS / units, rng=rng), presence)
        known, plain = (
            np.diff(answers(s, units)[1:, :-1], axis=0)[0] for s in (sample, sample.independent())
        )
        with np.errstate(invalid="ignore"):
            ratios.append(np.where(np.isfinite(known / plain), known / plain, np.nan))
    return np.nanmean(ratios, axis=0)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main(repeats=100):
    rng, routes = np.random.default_rng(0), {"counts": False, "presence": True}
    row("Units", "Design", "Route", *QUESTIONS, "richness")
    for units in (20, 5):
        for name, design in DESIGNS.items():
            for route, presence in routes.items():
                shares = [held(p, units, design, presence, repeats, rng) for p in POPULATIONS]
                row(units, name, route, *(f"{s:.0%}" for s in np.mean(shares, axis=0)))
    row("Width over the spectrum's, 20 units", *QUESTIONS)
    for route, presence in routes.items():
        ratios = [widths(p, 20, presence, repeats, rng) for p in POPULATIONS]
        row(route, *(f"{ratio:.2f}" for ratio in np.mean(ratios, axis=0)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
