"""Forecast from real tables that were filtered: python -m benchmarks.accuracy.filters FOLDER

FOLDER is as for `tables`. Kinds whose total is below a count are dropped, and 1 drops none. The
truth is the kinds that the unfiltered sample missed and as much effort again finds.
"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.accuracy.tables import FEWEST_KINDS, tables
from unseen import forecast
from unseen.simulation import as_survey

LEAST, UNITS, SHOWN = (1, 2, 3, 5, 10), (3, 8, 20, 60), 3
FILTERS = {"filtered", "maybe-filtered", "table-filtered"}


def cases(table, rng):
    """Yield a route, the least total kept, a sample, and its new kinds."""
    for units in [each for each in UNITS if 2 * each <= len(table)] * 2:
        kept, later = np.split(table[rng.permutation(len(table))[: 2 * units]], 2)
        # Each unit's own draws are halved, to forecast a unit by itself.
        halves = rng.binomial(kept, 0.5)
        for least in LEAST:
            cut, cut_halves = (each * (each.sum(axis=0) >= least) for each in (kept, halves))
            if cut.any(axis=0).sum() < FEWEST_KINDS:
                continue
            survey, new = as_survey(cut), (later > 0) & ~kept.any(axis=0)
            for route, whole in ("pooled", survey.pool()), ("presence", survey.pool().presence()):
                yield route, least, whole.samples()["pooled"], new.any(axis=0).sum()
            group = units // 2
            groups = survey.group({name: "ab"[n >= group] for n, name in enumerate(survey.names)})
            if group > 2 and "a" in groups:
                new = later[:group].any(axis=0) & ~kept[:group].any(axis=0)
                yield "two groups", least, groups.samples()["a"], new.sum()
            if cut_halves.any(axis=0).sum() >= FEWEST_KINDS:
                samples = as_survey(cut_halves).samples()
                for name, whole, half in zip(samples.names[:SHOWN], kept, halves, strict=False):
                    if name in samples and np.count_nonzero(half) >= FEWEST_KINDS:
                        yield (
                            "each sample",
                            least,
                            samples[name],
                            whole[half == 0].astype(bool).sum(),
                        )


def main(folder):
    rng, found = np.random.default_rng(0), defaultdict(list)
    for table in (each for each in tables(folder) if each.max() > 2):
        for route, least, sample, new in cases(table, rng):
            answer = forecast(sample, 1)
            noted = any(note.code in FILTERS for note in answer.notes)
            logs = np.log1p(answer.triples()[0]) - np.log1p(new)
            found[route, least > 1].append([noted, *logs])
    print("| Route | Filtered | Cases | Noted | Forecast over truth | Error | Held | Score |")
    for (route, filtered), rows in sorted(found.items()):
        noted, error, below, above = np.transpose(rows)
        miss = np.maximum(below, 0) + np.maximum(-above, 0)
        print(
            f"| {route} | {'yes' if filtered else 'no'} | {len(rows):,} | {noted.mean():.1%} | "
            f"{np.exp(np.median(error)):.2f} | {abs(error).mean():.2f} | "
            f"{np.mean(miss == 0):.0%} | {np.mean(above - below + 40 * miss):.2f} |"
        )


if __name__ == "__main__":
    main(sys.argv[1])
