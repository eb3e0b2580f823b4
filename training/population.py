"""Fit the population end of beta, which `overlap` gives: python -m training.population TABLES

TABLES is a folder of real tables, as FIELD__SOURCE.npz files of `unit`, `kind` and `count`. With
--check nothing is written: sources are left out in turn, and scored.

Limits that hold 95% of all communities hold far fewer of the awkward ones. So every design is
surveyed many times, and the limits are the narrowest with which each design holds by itself.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import entr, ndtri

from training.metacommunities import (
    Family,
    RealTable,
    alike,
    community,
    drifted,
    shared_core,
    site_of,
    surveys,
)
from training.shapes import folds
from unseen.measures.hill import population
from unseen.measures.hill.population import LAYERS, ORDERS, quantiles, signs_of, start_of
from unseen.measures.joint import Joint, dissimilarity

SEED = 2027
USUAL, CORES, DRIFTED, ALIKE, SURVEYS = 11_000, 3000, 2500, 1000, 12
# Designs for each table. Those of microbes are few, and richer and deeper than any other.
PER_TABLE = {"ecology": 40, "microbes": 400}
STEPS, BATCH, WIDTH, FOLDS = 4000, 96, 64, 2
# Each level, and how many of a design's surveys may miss it at no cost.
LEVELS = {0.8: 2, 0.95: 1, 0.99: 0}
# What a further miss costs beside the width, for each order.
COSTS = (40, 40, 25)
# And what an error in the value costs.
VALUE_COSTS = (4, 20, 4)


class Examples(NamedTuple):
    """By design, and all but the truth then by survey."""

    truth: np.ndarray
    centre: np.ndarray
    doubt: np.ndarray
    signs: np.ndarray


def truths(p: np.ndarray) -> list[float]:
    """For each order, on the scales of `Start`."""
    count, present, within = len(p), p > 0, (p**2).sum()
    return [
        np.log(present.sum() / present.any(axis=0).sum()) / np.log(count),
        1 - (entr(p.mean(axis=0)).sum() - entr(p).sum() / count) / np.log(count),
        ((p.sum(axis=0) ** 2).sum() - within) / (count - 1) / within,
    ]


def examples(rng: np.random.Generator, number: int, family: Family) -> list[Examples]:
    """Return the examples for each order. Sets that are alike in form are worked out together."""
    found = [[] for _ in ORDERS]
    for designs in np.array_split(range(number), 1 + number // 200):
        by_form = defaultdict(list)
        for _ in designs:
            p, endless = surveys(rng, family)
            sets = [*islice(endless, SURVEYS)]
            form = len(p), not sets[0][0].replicates, not sets[0][0].sample.units
            by_form[form].append((truths(p), sets))
        for cases in by_form.values():
            joint = Joint.of_sets([sites for _, sets in cases for sites in sets])
            signs = signs_of(joint)
            for q in ORDERS:
                start = start_of(joint, q, signs)[1:]
                fields = (each.reshape(len(cases), SURVEYS, -1) for each in start)
                found[q].append(Examples(np.array([[t[q]] for t, _ in cases]), *fields))
    return [joined(each) for each in found]


def joined(batches: Sequence[Examples]) -> Examples:
    return Examples(*(np.concatenate(f, dtype=np.float32) for f in zip(*batches, strict=True)))


def fit(q: int, given: Examples, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Minimise the median's error, the widths, and each design's misses beyond those allowed."""
    import torch

    signs = given.signs[:, 0]
    least, most = np.quantile(signs, [0.001, 0.999], axis=0)
    kept = signs.clip(least, most)
    found = {"least": least, "most": most, "mean": kept.mean(0), "spread": kept.std(0) + 1e-3}
    sizes = [signs.shape[1], *[WIDTH] * (LAYERS - 1), 5]
    for layer in range(LAYERS):
        scale = sizes[layer] ** -0.5 * (0.1 if layer == LAYERS - 1 else 1)
        found[f"weights{layer}"] = rng.normal(0, scale, sizes[layer : layer + 2])
        found[f"bias{layer}"] = np.zeros(sizes[layer + 1])
    parameters = {name: torch.tensor(each, dtype=torch.float32) for name, each in found.items()}
    free = [each.requires_grad_() for name, each in parameters.items() if name[-1].isdigit()]
    optimiser = torch.optim.AdamW(free, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=STEPS)
    data = [torch.tensor(each) for each in given]
    for level in rng.choice([*LEVELS], STEPS, p=[0.15, 0.7, 0.15]):
        rows = torch.tensor(rng.integers(len(signs), size=BATCH))
        truth, centre, doubt, inputs = (each[rows] for each in data)
        centre, doubt = centre[..., 0], doubt[..., 0]
        answers = quantiles(parameters, inputs.flatten(0, 1), ndtri((1 + level) / 2), q, torch)
        middle, low, high = (each.reshape(centre.shape) for each in answers)
        error, floor, ceiling = ((each - centre) / doubt for each in (truth, 0, 1))
        # An answer beyond 0 or 1 is cut off there, so it cannot miss a truth at that end.
        above_0, below_1 = truth > 1e-6, truth < 1 - 1e-6
        off = (error - middle).clip(0) * above_0 + (middle - error).clip(0) * below_1
        misses = (error - high).clip(0) * above_0 + (low - error).clip(0) * below_1
        charged = misses.sort(dim=1).values[:, : SURVEYS - LEVELS[level]].sum(dim=1) / SURVEYS
        # What is cut off still costs a little, or a limit out there would never come back.
        width = high.minimum(ceiling) - low.maximum(floor) + 0.1 * (high - low)
        loss = (VALUE_COSTS[q] * off + width).mean() + COSTS[q] / (1 - level) * charged.mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(free, 2)
        optimiser.step()
        schedule.step()
    return {f"{q} {name}": each.detach().numpy() for name, each in parameters.items()}


def fitted(batches: Sequence[list[Examples]]) -> dict[str, np.ndarray]:
    rng, found = np.random.default_rng(SEED), {}
    for q in ORDERS:
        found |= fit(q, joined([each[q] for each in batches]), rng)
    return found


def scores(table: RealTable, parameters: population.Parameters, trials: int = 200) -> Iterator:
    """Sample sets of a table's sites anew, at a fifth of their size and at all of it.

    Yield, by order: how often the limits held, the error, the observed index's, the width, and the
    root mean square error. They are on the scale of Sørensen, Horn and Morisita-Horn.
    """
    rng = np.random.default_rng(SEED)
    for count, part in ((2, 0.2), (2, 0.2), (2, 1), (4, 0.2)):
        counts = table.sites(rng, count, 500)
        count, sizes = len(counts), counts.sum(axis=1)
        p, sizes = counts / sizes[:, None], np.ceil(sizes * part).astype(int)
        sets = [[site_of(x, None) for x in rng.multinomial(sizes, p)] for _ in range(trials)]
        betas = population.beta_of(Joint.of_sets(sets), ORDERS, 0.95, parameters)
        truth = 1 - np.c_[truths(p)]
        truth[0] = dissimilarity(count ** truth[0], count, 1)
        found = np.array([dissimilarity(betas[q], count, 1 - q) for q in ORDERS])
        observed, value, low, high = found.swapaxes(0, 1) - truth
        held = (low < 1e-9) & (high > -1e-9)
        means = np.mean([held, abs(value), abs(observed), high - low, value**2], axis=2)
        yield means ** np.c_[[1, 1, 1, 1, 0.5]]


def show(names: Sequence[str], results: Sequence[np.ndarray]) -> None:
    print("| Index | Held | Worst | Under 90% | Error | As observed | Width | Called for |")
    print("|---" + "|--:" * 7 + "|")
    for name, (held, *sizes, error) in zip(names, np.transpose(results, (2, 1, 0)), strict=True):
        cells = " | ".join(f"{np.nanmean(each):.3g}" for each in (*sizes, 2 * 1.96 * error))
        missed = f"{np.sum(held < 0.9)} of {len(held)}"
        print(f"| {name} | {held.mean():.1%} | {held.min():.0%} | {missed} | {cells} |")


def all_examples(tables: Sequence[RealTable]) -> dict[Family, list[Examples]]:
    numbers = {community: USUAL, shared_core: CORES}
    numbers |= {table: PER_TABLE[table.field] for table in tables} | {
        drifted: DRIFTED,
        alike: ALIKE,
    }
    generators = np.random.default_rng(SEED).spawn(len(numbers))
    return {f: examples(rng, numbers[f], f) for rng, f in zip(generators, numbers, strict=True)}


def leave_sources_out(tables: Sequence[RealTable], batches: dict[Family, list[Examples]]) -> list:
    fold_of, results = folds([t.source for t in tables], [t.field for t in tables], FOLDS), []
    for fold in range(FOLDS):
        left_out = [tables[place] for place in np.flatnonzero(fold_of == fold)]
        parameters = fitted([each for family, each in batches.items() if family not in left_out])
        for table in left_out:
            results += scores(table, population.by_order(parameters))
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--check", action="store_true", help="score sources that are left out")
    options = parser.parse_args()
    real = [RealTable(path) for path in sorted(options.tables.glob("*.npz"))]
    if options.check:
        show(("sorensen", "horn", "morisita-horn"), leave_sources_out(real, all_examples(real)))
    else:
        np.savez_compressed(population.PARAMETERS, **fitted([*all_examples(real).values()]))
