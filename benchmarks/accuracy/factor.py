"""False differences and power of `compare --factor`: python -m benchmarks.accuracy.factor [TRIALS]

Sites differ in richness, evenness and effort. The rival is Welch's test on values that are
rarefied to the smallest site, or on observed ones. Trials draw their sites from a stock whose
diversity is worked out once, at each of SIZES.
"""

import sys
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import ttest_ind_from_stats

from unseen import Spectrum, diversity_table, level_differences
from unseen.measures.batch import Table
from unseen.measures.footing import Footing
from unseen.measures.hill.answers import hill_of_shares

STOCK = 1000
Q = np.array([0.0, 1, 2])
SITES = (3, 5, 20)
SIZES = np.union1d([2, 3, 4, 6, 8], np.geomspace(10, 1200, 20).round())


class Level(NamedTuple):
    kinds: float = 60
    spread: float = 0.2
    """The sd of log richness."""
    draws: float = 300
    crowding: float = 0
    """Draws go with richness to this power."""
    failures: float = 0
    """The share of sites that get under 10 draws, whatever they hold."""


SPARSE = Level(15, 0.5, 45, crowding=1)
CROWDED = Level(spread=0.4, crowding=1)
# Two levels without an effect, and the second's richness over the first's where there is one.
DESIGNS = {
    "sites vary": (Level(), Level(), 1.4),
    "sites alike": (Level(spread=0), Level(spread=0), 1.1),
    "one level varies more": (Level(spread=0.1), Level(spread=0.3), 1.4),
    "3 times the effort": (Level(), Level(draws=900), 1.4),
    "a third, and poor sites small": (CROWDED, CROWDED._replace(draws=100), 0.6),
    "a third, of 45 draws": (SPARSE, SPARSE._replace(draws=15), 0.5),
    "a third, of 18 draws": (SPARSE._replace(draws=15), SPARSE._replace(draws=5), 0.5),
    "a ninth, of 54 draws": (SPARSE, SPARSE._replace(draws=5), 0.5),
    "15% of one level fail": (Level(), Level(failures=0.15), 1.4),
}
OBSERVED = {
    "30 kinds a plot": (Level(draws=75), 1.4),
    "2 kinds a plot, some empty": (Level(6, 0.5, 3, crowding=1), 2),
}


def site(level, rng):
    richer = rng.lognormal(-(level.spread**2) / 2, level.spread)
    kinds = max(round(level.kinds * richer), 1)
    logs = 1.2 * ndtri((np.arange(kinds) + 0.5) / kinds) + rng.normal(0, level.spread, kinds)
    draws = rng.poisson(level.draws * richer**level.crowding * rng.uniform(0.5, 2))
    draws = rng.integers(1, 10) if rng.random() < level.failures else draws
    return rng.multinomial(draws, np.exp(logs) / np.exp(logs).sum())


@cache
def stock(level):
    """Return each site's draws, and its value and limits by order and size."""
    rng = np.random.default_rng(0)
    counts = [site(level, rng) for _ in range(STOCK)]
    sites = {str(n): Spectrum.from_counts(c) if c.any() else None for n, c in enumerate(counts)}
    table = diversity_table(sites, Q, size=SIZES)
    bands = np.transpose([table.column(name) for name in ("value", "low", "high")])
    return np.array([*map(sum, counts)]), bands.reshape(STOCK, len(Q), -1, 3)


def p_values(bands, levels, footing):
    levels = {name: levels[name] for name in footing.shares}
    rows = Table(
        {"sample": name, "q": q, "value": value, "low": low, "high": high}
        for name in levels
        for q, (value, low, high) in enumerate(bands[name].tolist())
    )
    options = {"weighted": footing.weighted, "shares": footing.shares, "skewed": footing.skewed}
    return level_differences(footing.averaged(rows, levels), levels, **options).column("p")


def counted_trial(first, second, scale, sites, rng):
    """Return our p-values, and the values for Welch's test."""
    a, b = rng.choice(STOCK, (2, sites), replace=False)
    draws = np.append(stock(first)[0][a], stock(second)[0][b])
    bands = np.vstack([stock(first)[1][a], stock(second)[1][b] * scale])
    levels = dict(enumerate("a" * sites + "b" * sites))
    footing = Footing.of(dict(enumerate(draws)), levels, presence=False)
    sizes = [footing.size, max(draws[draws > 0].min(), 2)]
    common, smallest = np.searchsorted(SIZES, sizes, "right") - 1
    # Where a level has no site left, there is no test.
    tested = len({levels[name] for name in footing.shares}) == 2
    ours = p_values(bands[:, :, common], levels, footing) if tested else Q * np.nan
    return ours, bands[:, :, smallest, 0]


def observed_trial(first, second, sites, rng):
    """Order 0 is all that ones and zeros give. The others are of cover, which varies by plant."""
    counts = [site(level, rng) for level in (first, second) for _ in range(sites)]
    covers = [rng.gamma(each[each > 0]) for each in counts]
    values = np.array([hill_of_shares(c / c.sum(), Q) if c.size else 0 * Q for c in covers])
    values[:, 0] = values[:, 0].round()
    bands = values[..., None] * [1, np.nan, np.nan]
    levels = dict(enumerate("a" * sites + "b" * sites))
    return p_values(bands, levels, Footing(dict.fromkeys(levels, 1))), values


def rejections(trial, levels, sites, trials, rng):
    ours, values = zip(*(trial(*levels, sites, rng) for _ in range(trials)), strict=True)
    # An empty site has no rarefied value.
    halves = np.split(np.ma.masked_invalid(values), 2, axis=1)
    stats = [s for h in halves for s in (h.mean(axis=1), h.std(axis=1, ddof=1), h.count(axis=1))]
    with np.errstate(divide="ignore", invalid="ignore"):
        welch = ttest_ind_from_stats(*(np.ma.filled(s, 0) for s in stats), equal_var=False).pvalue
    return (np.array([ours, welch]) < 0.05).mean(axis=1)


def show(name, trial, without, with_effect, trials):
    rng = np.random.default_rng(1)
    for sites in SITES:
        shares = np.vstack(
            [rejections(trial, levels, sites, trials, rng) for levels in (without, with_effect)]
        )
        cells = (", ".join(f"{100 * share:.1f}" for share in pair) for pair in shares)
        print(f"| {name} | {sites} | {' | '.join(cells)} |", flush=True)


def main(trials=1500):
    print("| Design | Sites a level | False: q = 0, 1, 2 | Welch | Power | Welch |")
    for name, (first, second, effect) in DESIGNS.items():
        scale = 1
        if first.spread != second.spread:
            # Diversity is not linear in richness, so it takes this for the means to be equal.
            means = [stock(level)[1][..., :1].mean(axis=0) for level in (first, second)]
            scale = means[0] / means[1]
        other = second._replace(kinds=second.kinds * effect)
        show(name, counted_trial, (first, second, scale), (first, other, scale), trials)
    for name, (level, effect) in OBSERVED.items():
        other = level._replace(kinds=level.kinds * effect, draws=level.draws * effect)
        show(f"observed: {name}", observed_trial, (level, level), (level, other), trials)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
