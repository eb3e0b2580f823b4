"""Fit the constants in the limits for trees, traits and beta: python -m training.dimensions

Designs are drawn at random. benchmarks/accuracy/dimensions.py scores others, with another seed.
What few plots may hide is fitted last, on designs of its own, since it costs width that the other
constants should not win back.
"""

import json
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from training.communities import ORDERS, Community, Design
from training.metacommunities import between
from unseen.measures.beta import related_samples
from unseen.measures.hill.margins import CONSTANTS, Doubt, margins
from unseen.measures.hill.partition import Partition
from unseen.measures.hill.related import RelatedSite

SEED = 2027
# The last `IN_PLOTS` of the designs are single sites whose counts lie in plots.
DESIGNS, IN_PLOTS, TRIALS, MULTIPLES = 120, 40, 24, (0.4, 1, 2)
# Where the search starts, and each constant's range. Those of the shape are kept short, since they
# act mostly beyond these questions.
START = {
    "pairs_counts": (1, 0, 2),
    "pairs_presence": (1, 0, 2),
    "pairs_at_size": (1, 0.5, 3),
    "pairs_beta": (1, 0, 4),
    "step": (0.5, 0, 1),
    "fall": (0.5, 0.3, 1),
    "rise": (0.5, 0, 2),
    "prior_freedom": (5, 1, 20),
    "shape_from": (2, 0.3, 3),
    "shape_beta": (3, 1, 5),
    "shape_correlation": (0.5, 0, 0.95),
    "clumps_at_size": (1, 0.2, 3),
    "clumps_at_coverage": (1, 0.2, 3),
    "below": (1, 0.5, 4),
    "beta_below": (1, 0.5, 4),
    "beta_above": (1, 0.5, 4),
}
HIDDEN = {"hidden_shares": (0.1, 0, 1), "hidden_clumps": (0.5, 0, 3)}
FEW_PLOTS = (2, 2, 2, 3, 3, 4, 6, 10) * 9
# A question costs as much if it holds this far below 95%, as if it is this much wider than is free.
SHORT, WIDE, FREE = 0.035, 0.2, 1.08
# Limits that hold on a gradient are wide without one. So much more is free, over the plots less 1.
FREE_IN_PLOTS = 2


class Record(NamedTuple):
    """The last axis runs over the trials, and within each over the questions."""

    value: np.ndarray
    truth: np.ndarray
    most: np.ndarray
    """The number of sites for beta, which lies between 1 and that. Infinite for the rest."""
    doubt: Doubt


def random_design(rng: np.random.Generator, in_plots: bool) -> Design:
    sites, kinds = rng.choice([1, 1, 1, 1, 2, 2, 3, 5]), round(between(rng, 60, 700))
    if in_plots:
        sites, kinds = 1, min(kinds, 300)
    dimensions = [
        "tree",
        "undated tree",
        "one threshold",
        "traits",
        *["species"] * 2 * int(sites > 1),
    ]
    presence, spread = (
        rng.random() < 0.4 and not in_plots,
        rng.choice([rng.uniform(0.6, 2.2), -rng.uniform(0.6, 1.3)]),
    )
    design = Design(
        dimension=rng.choice(dimensions),
        kinds=kinds,
        spread=spread,
        size=round(between(rng, 6, 40) if presence else max(kinds * between(rng, 0.4, 8), 60)),
        presence=presence,
        efforts=(1, *rng.choice([1, 1.5, 3], sites - 1)),
        turnover=rng.uniform(0.2, 2.2) * (sites > 1),
        tau=rng.uniform(0.1, 0.4),
    )
    if design.dimension == "traits":
        design = design._replace(kinds=min(kinds, 160 // min(sites, 2)))
    if rng.random() < 0.65 and not in_plots:
        return design
    if presence:
        return design._replace(gradient=rng.uniform(0.1, 0.8))
    plots, gradient = round(between(rng, 2, 25)), rng.choice([0, rng.uniform(0.1, 0.8)])
    return design._replace(plots=plots, clump=between(rng, 0.1, 3), gradient=gradient)


def few_plots(rng: np.random.Generator, plots: int) -> Design:
    """Large samples are the hard ones, since the differences between plots do not shrink."""
    design = random_design(rng, in_plots=True)._replace(plots=plots)
    design = design._replace(
        size=round(design.kinds * between(rng, 1, 15)),
        gradient=rng.uniform(0.1, 0.8) * (rng.random() < 0.75),
    )
    if rng.random() < 0.7:
        return design
    dimension = rng.choice(["species", "tree"])
    return design._replace(dimension=dimension, efforts=(1, 1), turnover=rng.uniform(0.2, 2.2))


def trial(community: Community) -> tuple[np.ndarray, list[Doubt]]:
    """Answer the questions in the order of `Community.truth`."""
    samples, orders = [*related_samples(community.survey()).values()], np.array(ORDERS, float)
    if len(samples) == 1:
        site = RelatedSite(samples[0], 0.95, chao=False)
        sizes = community.sizes, site.size_at(community.coverages)
        values = [site.values(orders.repeat(len(m)), np.tile(m, len(orders))) for m in sizes]
        doubts = [site.doubt(q, m, bool(i)) for q in orders for i, m in enumerate(sizes)]
        return np.hstack([each.reshape(len(orders), -1) for each in values]), doubts
    found = Partition(samples, 0.95, chao=False, seed=0)
    sizes = found.sizes_at(community.coverages)
    lost = np.isnan(sizes.sum(axis=0))
    sizes[:, lost] = found.pooled.n
    values = [found.values(q, sizes) for q in orders]
    doubts = [found.doubts(q, sizes, each.gamma) for q, each in zip(orders, values, strict=True)]
    return np.where(lost, np.nan, np.swapaxes(values, 0, 1)), [
        doubt for each in zip(*doubts, strict=True) for doubt in each
    ]


def joined(doubts: list[Doubt]) -> Doubt:
    return Doubt(*(np.concatenate(field, axis=-1) for field in zip(*doubts, strict=True)))


def record(design: Design, rng: np.random.Generator) -> Record:
    community = Community(design, MULTIPLES, rng)
    values, doubts = zip(*(trial(community) for _ in range(TRIALS)), strict=True)
    truth, doubt = community.truth(np.array(values)), joined([d for each in doubts for d in each])
    most = np.where(np.isfinite(doubt.squares), len(design.efforts), np.inf)
    return Record(np.ravel(values), np.tile(truth.ravel(), TRIALS), most, doubt)


def fit(
    records: list[Record], search: dict[str, tuple], known: dict[str, float], free: np.ndarray
) -> dict[str, float]:
    """Make every question's limits hold 95%, and be no wider than is `free` for its record."""
    value, truth, most = (np.concatenate([each[i] for each in records]) for i in range(3))
    counts, doubt = [len(r.value) // TRIALS for r in records], joined([r.doubt for r in records])
    starts = np.cumsum([0, *counts])
    question = np.concatenate(
        [np.tile(np.arange(*starts[i : i + 2]), TRIALS) for i in range(len(counts))]
    )
    error, log_value = np.log(truth / value), np.log(value)
    room = np.where(np.isfinite(most), [log_value, np.log(most) - log_value], np.inf)

    def mean(each: np.ndarray) -> np.ndarray:
        """A coverage that a survey cannot reach has no answer."""
        answered = np.isfinite(each)
        return np.bincount(question, np.where(answered, each, 0)) / np.bincount(question, answered)

    typical = np.sqrt(mean(error**2)) + 1e-6
    # The coverage of twice the sample is the default, so a miss there counts double.
    default = mean(doubt.by_coverage) * (np.arange(len(typical)) % len(MULTIPLES) == 2)
    short, free = SHORT / (1 + default), free.repeat(counts)

    def cost(point: np.ndarray) -> float:
        found = margins(doubt, 0.95, known | dict(zip(search, point, strict=True)))
        # A soft edge gives the share that is held a slope.
        inside = np.minimum(found[0] + error, found[1] - error) / typical[question]
        held = mean(expit(inside / 0.1))
        width = mean(np.minimum(found, room).sum(axis=0)) / (3.92 * typical)
        faults = np.maximum(0.95 - held, 0) / short, np.maximum(width - free, 0) / WIDE
        # No constant can mend the few questions that are far out.
        return float(np.log1p(np.square(faults).sum(axis=0) / 4).mean())

    start, *ranges = np.transpose([*search.values()])
    best = minimize(
        cost, start, method="L-BFGS-B", bounds=np.transpose(ranges), options={"maxiter": 40}
    )
    return {name: round(float(each), 2) for name, each in zip(search, best.x, strict=True)}


def constants() -> dict[str, float]:
    seeds = np.random.default_rng(SEED)
    records = [
        record(random_design(rng, place >= DESIGNS - IN_PLOTS), rng)
        for place, rng in enumerate(seeds.spawn(DESIGNS))
    ]
    known = fit(records, START, dict.fromkeys(HIDDEN, 0), np.full(DESIGNS, FREE))
    records = [
        record(few_plots(rng, plots), rng)
        for plots, rng in zip(FEW_PLOTS, seeds.spawn(len(FEW_PLOTS)), strict=True)
    ]
    return known | fit(records, HIDDEN, known, FREE + FREE_IN_PLOTS / np.subtract(FEW_PLOTS, 1))


if __name__ == "__main__":
    CONSTANTS.write_text(json.dumps(constants(), indent=2) + "\n", "utf-8")
