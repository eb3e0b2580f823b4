"""The limits of phylogenetic, functional and beta diversity, on simulated communities.

python -m benchmarks.accuracy.dimensions [alpha] [beta] [plots] [fresh] [few] [population] [TRIALS]

No constant was fitted to these designs or this seed. Width is the mean width over that of ±1.96
root mean square errors, and bias is in standard deviations.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

import unseen
from training.communities import ORDERS, Community, Design
from training.dimensions import few_plots, random_design

KINDS, MULTIPLES = 200, (0.5, 1, 2)
# The spread of the log abundances, the sample's size, and whether that is in units.
SAMPLES = ((1.0, 150, False), (1.8, 800, False), (1.3, 15, True))
FIELDS = ("value", "low", "high")


def answers(community: Community) -> np.ndarray:
    """Return the value and the limits, each laid out as `Community.truth` is."""
    sites = community.survey()
    if len(community.p) > 1:
        table = unseen.beta(sites, ORDERS, coverage=community.coverages)
        found = np.reshape([table.column(field) for field in FIELDS], (3, len(ORDERS), -1, 7))
        return np.moveaxis(found[..., :3], -1, 1)
    levels = {"size": community.sizes}, {"coverage": community.coverages}
    found = [unseen.diversity(sites["site0"], np.c_[list(ORDERS)], **level) for level in levels]
    return np.concatenate([[each.value, each.low, each.high] for each in found], axis=2)


def scored(design: Design, trials: int, rng: np.random.Generator) -> np.ndarray:
    """For each question, return how often the interval held, its width, and the bias."""
    community = Community(design, MULTIPLES, rng)
    value, low, high = np.swapaxes([answers(community) for _ in range(trials)], 0, 1)
    truth = community.truth(value)
    if community.clumped and len(community.p) > 1:
        # Beta allows for clumps, so it must hold that of the communities, and alpha follows it.
        truth[2] = community.by_draws()[2]
        truth[1] = truth[0] / truth[2]
    held = ((low <= truth * (1 + 1e-9)) & (truth <= high * (1 + 1e-9))).mean(axis=0)
    error, bias = (
        np.sqrt(np.nanmean((value - truth) ** 2, axis=0)),
        np.nanmean(value - truth, axis=0),
    )
    width = np.nanmean(high - low, axis=0) / (2 * 1.96 * error)
    return np.array([held, width, bias / np.nanstd(value, axis=0)])


def alpha() -> Iterator[tuple[str, Design]]:
    for name, sample in product(("tree", "undated tree", "traits", "one threshold"), SAMPLES):
        yield f"{name}, {'presence' if sample[2] else 'counts'}", Design(name, KINDS, *sample)


def beta() -> Iterator[tuple[str, Design]]:
    for name, sample, turnover in product(("species", "tree", "traits"), SAMPLES[::2], (0.7, 1.5)):
        design = Design(name, KINDS, *sample, efforts=(1, 1, 2), turnover=turnover)
        yield f"{name}, {'presence' if sample[2] else 'counts'}", design


def plots() -> Iterator[tuple[str, Design]]:
    for name in ("tree", "traits"):
        yield f"{name}, 10 clumped plots", Design(name, KINDS, *SAMPLES[1], plots=10, clump=1)
    clumped = Design("tree", KINDS, *SAMPLES[1], plots=10, clump=1)
    yield "tree, 10 plots on a gradient", clumped._replace(gradient=0.5)
    yield "tree, 2 clumped plots", clumped._replace(plots=2)
    yield "tree, 2 plots on a gradient", clumped._replace(plots=2, gradient=0.5)
    two = clumped._replace(dimension="species", efforts=(1, 1), turnover=1)
    yield "species, two sites of 10 clumped plots", two
    yield "tree, two sites of 4 clumped plots", two._replace(dimension="tree", plots=4)


def fresh() -> Iterator[tuple[str, Design]]:
    """Designs from training's ranges that nobody looked at while the constants were chosen."""
    for rng in np.random.default_rng(1).spawn(12):
        design = random_design(rng, in_plots=False)
        yield "random designs", design._replace(kinds=min(design.kinds, 300))


def few() -> Iterator[tuple[str, Design]]:
    for plots, rng in zip((2, 3) * 8, np.random.default_rng(2).spawn(16), strict=True):
        yield f"random designs of {plots} plots", few_plots(rng, plots)


def population(trials: int) -> None:
    """At q = 0 the population has a lower limit only."""
    print("| Case | Held at q = 0 | 1 | 2 | Width at q = 1 | 2 |\n|---" + "|--:" * 5 + "|")
    results = defaultdict(list)
    for seed, (label, design) in enumerate(alpha()):
        community = Community(design, MULTIPLES, np.random.default_rng(seed))
        found = [unseen.diversity(community.survey()["site0"], ORDERS) for _ in range(trials)]
        bands = np.array([[each.value, each.low, each.high] for each in found])
        value, low, high = (bands - community.population()).swapaxes(0, 1)
        width = np.median(high - low, axis=0) / (2 * 1.96 * np.sqrt((value**2).mean(axis=0)))
        results[label].append([*((low <= 0) & (high >= 0)).mean(axis=0), *width[1:]])
    for label, each in results.items():
        held = " | ".join(f"{least:.0%}" for least in np.min(each, axis=0)[:3])
        print(f"| {label} | {held} |", *(f"{w:.2f} |" for w in np.max(each, axis=0)[3:]))


def show(cases: Iterator[tuple[str, Design]], trials: int) -> None:
    results = defaultdict(list)
    for seed, (label, design) in enumerate(cases):
        scores = scored(design, trials, np.random.default_rng(seed))
        if len(design.efforts) == 1:
            results[label].append(scores.reshape(3, -1))
        else:
            results[f"{label}: gamma and alpha"].append(scores[:, :2].reshape(3, -1))
            results[f"{label}: beta"].append(scores[:, 2].reshape(3, -1))
    print("| Case | Held | Worst | Under 90% | Width | Widest | Over 1.3 | Largest bias |")
    print("|---" + "|--:" * 7 + "|")
    for label, scores in results.items():
        held, width, bias = np.hstack(scores)
        holds = f"{held.mean():.1%} | {held.min():.0%} | {(held < 0.9).sum()} of {len(held)}"
        widths = f"{width.mean():.2f} | {width.max():.2f} | {(width > 1.3).sum()}"
        print(f"| {label} | {holds} | {widths} | {np.abs(bias).max():.1f} |", flush=True)


if __name__ == "__main__":
    studies = {"alpha": alpha, "beta": beta, "plots": plots, "fresh": fresh, "few": few}
    number = next((int(word) for word in sys.argv[1:] if word.isdigit()), 100)
    for study in [word for word in sys.argv[1:] if not word.isdigit()] or studies:
        if study == "population":
            population(number)
        else:
            show(studies[study](), number)
