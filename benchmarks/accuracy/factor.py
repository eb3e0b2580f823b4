"""False differences and power of `compare --factor`: python -m benchmarks.accuracy.factor [TRIALS]

Sites differ in richness, evenness and effort. The rival is Welch's test on values that are
rarefied to the smallest site. Trials draw their sites from a stock that is standardised once.
"""

import sys

import numpy as np
from scipy.special import ndtri
from scipy.stats import ttest_ind

from unseen import Spectrum, compare, level_differences

STOCK = 1000
Q = (0, 1)
SITES = (3, 5, 20)
# The sd of log richness in each level, the second level's effort over the first's, and its
# richness over the first's where there is an effect.
DESIGNS = {
    "sites vary": (0.2, 0.2, 1, 1.4),
    "sites alike": (0, 0, 1, 1.1),
    "one level varies more": (0.1, 0.3, 1, 1.4),
    "one level has 3 times the effort": (0.2, 0.2, 3, 1.4),
}


def site(kinds, spread, effort, rng):
    kinds = round(kinds * rng.lognormal(-(spread**2) / 2, spread))
    shares = np.exp(1.2 * ndtri((np.arange(kinds) + 0.5) / kinds) + rng.normal(0, spread, kinds))
    draws = int(effort * 300 * rng.uniform(0.5, 2))
    return Spectrum.from_counts(rng.multinomial(draws, shares / shares.sum()))


def stock(design, rng):
    """Return rows of `compare` and rarefied values, by level, site and order.

    The first two levels are alike, and the third is richer.
    """
    first, second, effort, effect = design
    levels = {"a": (60, first, 1), "b": (60, second, effort), "c": (60 * effect, second, effort)}
    sites = {
        f"{name}{i}": site(*level, rng) for name, level in levels.items() for i in range(STOCK)
    }
    smallest = min(sample.draws for sample in sites.values())
    rows = np.reshape(compare(sites, Q, by="size"), (3, STOCK, len(Q)))
    return rows, np.reshape(compare(sites, Q, size=smallest).column("value"), rows.shape)


def rejections(rows, rarefied, other, sites, trials, rng):
    levels = {row["sample"]: row["sample"][0] for row in rows.flat}
    a, b = np.array([rng.choice(STOCK, (2, sites), replace=False) for _ in range(trials)]).swapaxes(
        0, 1
    )
    tables = np.hstack([rows[0, a], rows[other, b]]).reshape(trials, -1)
    ours = [level_differences(table, levels).column("p") for table in tables]
    welch = ttest_ind(rarefied[0, a], rarefied[other, b], axis=1, equal_var=False).pvalue
    return (np.array([ours, welch]) < 0.05).mean(axis=1)


def show(name, rows, rarefied, trials, rng):
    for sites in SITES:
        shares = [rejections(rows, rarefied, other, sites, trials, rng) for other in (1, 2)]
        cells = (", ".join(f"{x:.1%}" for x in pair) for pair in np.reshape(shares, (4, -1)))
        print(f"| {name} | {sites} | {' | '.join(cells)} |", flush=True)


def main(trials=1000):
    rng = np.random.default_rng(0)
    print("| Design | Sites a level | False: q = 0, 1 | Welch | Power: q = 0, 1 | Welch |")
    for name, design in DESIGNS.items():
        show(name, *stock(design, rng), int(trials), rng)


if __name__ == "__main__":
    main(*sys.argv[1:])
