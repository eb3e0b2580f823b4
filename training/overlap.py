"""Fit the default for overlap to simulated sites: python -m training.overlap

The communities are drawn afresh from wide families. benchmarks/accuracy/overlap.py scores the
result on fixed designs of its own, and on real tables, which are not used here.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import entr, expit, ndtri

from unseen.measures.joint import Joint, SiteCounts
from unseen.measures.overlap_model import LAYERS, PARAMETERS, quantiles, signs_of, start_of
from unseen.values.replicates import Replicates
from unseen.values.spectrum import Spectrum

SEED = 2027
SETS, CORE_SETS, STEPS, BATCH, WIDTH = 80_000, 12_000, 4000, 512, 64
INDICES = ("sorensen", "horn", "morisita-horn")
LEVELS = (0.8, 0.95, 0.99)
# Limits that hold 95% of all communities hold far fewer of the awkward ones. So they are fitted to
# miss only this part as often as they may.
MISSES = 0.5


def between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def log_abundances(rng: np.random.Generator, kinds: int) -> np.ndarray:
    """Lognormal, Zipf-Mandelbrot, gamma or geometric, from the commonest down."""
    family, ranks = rng.random(), np.arange(kinds)
    if family < 0.5:
        logs = rng.normal(0, max(rng.uniform(-0.2, 3), 0), kinds)
    elif family < 0.75:
        logs = -rng.uniform(0.4, 1.8) * np.log(ranks + between(rng, 0.7, 20))
    elif family < 0.92:
        logs = np.log(rng.gamma(between(rng, 0.3, 5), size=kinds) + 1e-4)
    else:
        logs = -rng.uniform(2, 9) * ranks / kinds
    return np.sort(logs)[::-1]


def community(rng: np.random.Generator, sites: int, kinds: int) -> np.ndarray:
    """Return each site's shares. Kinds come and go, and those that stay change in abundance."""
    logs, way = log_abundances(rng, kinds), rng.random()
    wobble = 0 if rng.random() < 0.25 else rng.uniform(0, 1.5) * rng.choice([1, 1, 2])
    p = np.exp(logs + wobble * rng.normal(size=(sites, kinds)))
    # Common kinds are often the more widespread.
    lean = rng.choice([0, rng.uniform(-1, 6), between(rng, 3, 100)], p=[0.4, 0.4, 0.2])
    chance = expit(lean * (rng.random() - np.arange(kinds) / kinds) + rng.normal(0, 1.8))
    if way < 0.16:
        return _shares(p if way < 0.08 else np.tile(np.exp(logs), (sites, 1)))
    if way < 0.5 and sites <= 12:
        # A kind that a site lacks makes way for one of its own.
        kept = rng.random((rng.choice([1, sites]), kinds)) < chance * (way > 0.2)
        own = np.eye(sites)[:, :, None] * (p * ~kept)[:, None]
        return _shares(np.hstack([p * kept, own.reshape(sites, -1)]))
    if way < 0.8:
        # Patchy sites, of which some are poorer than others.
        poverty = np.exp(rng.normal(0, rng.uniform(0, 1), (sites, 1)))
        present = rng.random((rng.choice([1, sites], p=[0.2, 0.8]), kinds)) < chance**poverty
    else:
        # Each kind has a range along a gradient, and fades towards its ends.
        reach = between(rng, 0.1, 1.5) * (0.3 + chance) * rng.lognormal(0, 0.4, kinds)
        off = (rng.random((sites, 1)) - rng.uniform(-0.3, 1.3, kinds)) / reach
        p, present = p * np.exp(-rng.uniform(0, 3) * np.minimum(off**2, 1)), np.abs(off) < 1
    present[np.arange(sites), rng.integers(kinds, size=sites)] = True
    return _shares(p * present)


def shared_core(rng: np.random.Generator, sites: int, kinds: int) -> np.ndarray:
    """Sites that share their common kinds and no others, as with strays or sequencing errors.

    Small samples of these look identical, so they decide how low a limit must reach.
    """
    sites, core = min(sites, 8), max(round(kinds * rng.uniform(0.05, 0.7)), 1)
    wobble = rng.choice([0, rng.uniform(0, 1)]) * rng.normal(size=(sites, kinds))
    p = np.exp(log_abundances(rng, kinds) + wobble)
    own = np.eye(sites)[:, :, None] * p[:, None, core:]
    return _shares(np.hstack([p[:, :core], own.reshape(sites, -1)]))


def _shares(p: np.ndarray) -> np.ndarray:
    p = p[:, p.any(axis=0)]
    return p / p.sum(axis=1, keepdims=True)


def truths(p: np.ndarray) -> list[float]:
    """The three indices, on the scales of `Start`."""
    count, present, within = len(p), p > 0, (p**2).sum()
    return [
        np.log(present.sum() / present.any(axis=0).sum()) / np.log(count),
        1 - (entr(p.mean(axis=0)).sum() - entr(p).sum() / count) / np.log(count),
        ((p.sum(axis=0) ** 2).sum() - within) / (count - 1) / within,
    ]


def site_of(drawn: np.ndarray, units: int | None) -> SiteCounts:
    """`drawn` holds the counts, or a row of them for each unit."""
    counts, replicates = np.atleast_2d(drawn).sum(axis=0), None
    if drawn.ndim == 2:
        unit, kind = drawn.nonzero()
        replicates = Replicates(unit, kind, None if units else drawn[unit, kind], len(drawn))
    kinds = np.flatnonzero(counts)
    diagnosis = Spectrum.from_counts(counts[kinds], units=units).diagnosis
    return SiteCounts("", kinds, counts[kinds] // diagnosis.divisor, diagnosis, replicates)


def surveyed(
    rng: np.random.Generator, family: Callable
) -> tuple[list[np.ndarray], list[int | None], np.ndarray]:
    """Draw counts or presence, with or without the units. Return those, and the true shares."""
    sites = rng.choice([2, rng.integers(3, 7), rng.choice([8, 12, 24, 80])], p=[0.66, 0.3, 0.04])
    design = rng.choice(["counts", "plots", "frequencies", "units"], p=[0.6, 0.15, 0.15, 0.1])
    most = (8000 if design in ("counts", "frequencies") else 1600) / sites**0.7
    p = family(rng, sites, round(between(rng, 8, most)))
    sites = len(p)
    effort = max((p > 0).sum() / sites * between(rng, 0.1, rng.choice([30, 30, 1000])), 15)
    uneven = rng.lognormal(0, rng.choice([0, 0.4, 1]), sites)
    if design == "counts":
        return [*rng.multinomial(np.ceil(effort * uneven).astype(int), p)], [None] * sites, p
    typical = between(rng, 2, 100 if design == "frequencies" else 25)
    units = np.clip(np.round(typical * uneven), 2, 200).astype(int).tolist()
    rates = p * min(effort, np.inf if design == "plots" else typical * p.shape[1]) / typical
    if design == "plots":
        # Clumps of a fixed size, or patches whose density varies.
        clump, shape = between(rng, 0.02, 5), rng.choice([np.inf, between(rng, 0.2, 5)])
        shapes = np.minimum(rates / clump, shape) + 1e-300
        drawn = [
            rng.poisson(rng.gamma(k, rate / k, (count, len(rate))))
            for k, rate, count in zip(shapes, rates, units, strict=True)
        ]
        return drawn, [None] * sites, p
    chances = -np.expm1(-rates)
    if design == "frequencies":
        return [*rng.binomial(np.c_[units], chances)], units, _shares(chances)
    drawn = [(rng.random((t, len(c))) < c).astype(int) for t, c in zip(units, chances, strict=True)]
    return drawn, units, _shares(chances)


def examples(
    rng: np.random.Generator, number: int, family: Callable
) -> Iterator[tuple[np.ndarray, list]]:
    """Yield batches of sets that are alike in form: their truths, and a start for each index."""
    for _ in range(number // 2000):
        alike = defaultdict(list)
        for _ in range(2000):
            drawn, units, p = surveyed(rng, family)
            if all(each.any() for each in drawn):
                form = len(drawn), drawn[0].ndim, not units[0]
                alike[form].append(([*map(site_of, drawn, units)], truths(p)))
        for cases in alike.values():
            joint = Joint.of_sets([sites for sites, _ in cases])
            signs = signs_of(joint)
            yield np.array([t for _, t in cases]), [start_of(joint, i, signs) for i in INDICES]


def fit(index: str, truth: np.ndarray, centre, doubt, signs, rng) -> dict[str, np.ndarray]:
    """Minimise the quantile loss of the median, and of the limits at each of `LEVELS`."""
    import torch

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
    # An answer beyond 0 or 1 is cut off there, so it cannot miss a truth at that end.
    data = [signs, (truth - centre) / doubt, truth > 1e-9, truth < 1 - 1e-9]
    data = [torch.tensor(each, dtype=torch.float32) for each in data]
    z = torch.tensor(ndtri((1 + np.array(LEVELS)) / 2), dtype=torch.float32)
    for _ in range(STEPS):
        rows = torch.tensor(rng.integers(len(truth), size=BATCH))
        given, error, above_0, below_1 = (each[rows] for each in data)
        level = z[torch.tensor(rng.integers(len(z), size=BATCH))]
        miss = MISSES * torch.special.ndtr(-level)
        answers, loss = quantiles(parameters, given, level[:, None], index, torch), 0
        for answer, part in zip(answers, (0.5, miss, 1 - miss), strict=True):
            short, over = (error - answer).clip(0) * above_0, (answer - error).clip(0) * below_1
            loss += ((part * short + (1 - part) * over) / (part * (1 - part)) ** 0.75).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(free, 2)
        optimiser.step()
        schedule.step()
    return {f"{index} {name}": each.detach().numpy() for name, each in parameters.items()}


def write(batches: list[tuple[np.ndarray, list]], rng: np.random.Generator) -> None:
    truth, parameters = np.vstack([each for each, _ in batches]), {}
    for place, index in enumerate(INDICES):
        _, *start = map(np.concatenate, zip(*(starts[place] for _, starts in batches), strict=True))
        parameters |= fit(index, truth[:, place], *start, rng)
    np.savez_compressed(PARAMETERS, **parameters)


if __name__ == "__main__":
    usual = examples(np.random.default_rng(SEED), SETS, community)
    awkward = examples(np.random.default_rng(SEED + 1), CORE_SETS, shared_core)
    write([*usual, *awkward], np.random.default_rng(SEED))
