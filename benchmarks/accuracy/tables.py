"""Score further plots and tests on real tables: python -m benchmarks.accuracy.tables FOLDER

FOLDER holds .npz files with the arrays `unit`, `kind` and `count`. A forecast keeps 1/(1 + t) of
a table's units. A test deals up to 24 of them into two groups at random, so none should differ.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.accuracy.units import sample_of
from unseen import compare, differences, forecast

CUTS, SPLITS = 15, 20
FEWEST_UNITS, FEWEST_KINDS, MOST_TESTED = 5, 15, 24


def tables(folder):
    for path in sorted(Path(folder).glob("*.npz")):
        arrays = np.load(path)
        unit, kind = (np.unique(arrays[name], return_inverse=True)[1] for name in ("unit", "kind"))
        table = np.zeros((unit.max() + 1, kind.max() + 1), np.int64)
        np.add.at(table, (unit, kind), arrays["count"])
        yield table


def forecasts(table, rng):
    """Yield a route, and the logs of its forecast and limits over the truth."""
    for t in (1, 3, 9) * CUTS:
        units = len(table) // (1 + t)
        kept, later = np.split(table[rng.permutation(len(table))[: units * (1 + t)]], [units])
        seen = kept.any(axis=0)
        if units < FEWEST_UNITS or seen.sum() < FEWEST_KINDS:
            continue
        new = np.count_nonzero(later.any(axis=0) & ~seen)
        for route in ("presence", "pooled counts")[: 1 + (table.max() > 1)]:
            (band,) = forecast(sample_of(kept, route == "presence"), t).triples()
            yield route, np.log1p(band) - np.log1p(new)


def told_apart(table, rng):
    for _ in range(SPLITS * (table.max() > 1)):
        chosen = table[rng.permutation(len(table))[:MOST_TESTED]]
        halves = {"a": sample_of(chosen[::2], False), "b": sample_of(chosen[1::2], False)}
        (row,) = differences(compare(halves, q=1))
        if np.isfinite([row["low"], row["high"]]).all():
            yield row["low"] > 0 or row["high"] < 0


def main(folder):
    rng, routes, apart = np.random.default_rng(2), defaultdict(list), []
    for table in tables(folder):
        for route, logs in forecasts(table, rng):
            routes[route].append(logs)
        apart += told_apart(table, rng)
    print("| Route | Cases | Error | Held | Interval score |")
    for route, logs in routes.items():
        error, below, above = np.transpose(logs)
        miss = np.maximum(below, 0) + np.maximum(-above, 0)
        print(
            f"| {route} | {len(logs):,} | {np.minimum(abs(error), np.log(10)).mean():.3f} | "
            f"{np.mean(miss == 0):.1%} | {np.mean(above - below + 40 * miss):.2f} |"
        )
    print(f"Random halves were told apart in {np.mean(apart):.1%} of {len(apart):,} splits.")


if __name__ == "__main__":
    main(sys.argv[1])
