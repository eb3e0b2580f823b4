"""Hill numbers beside iNEXT, and rarefaction curves beside vegan. The calls alone are timed."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed.inputs import sites, survey
from benchmarks.speed.timing import Comparison, Job
from benchmarks.speed.yardsticks import in_r
from unseen import diversity
from unseen.measures.curves import curves
from unseen.measures.diversity import diversity_table

INEXT = "iNEXT", "iNEXT(as.list(x), q = c(0, 1, 2), knots = 40, nboot = 50)"
RARECURVE = "vegan", "rarecurve(t(x), step = 500, tidy = TRUE)"


def whole_analysis(counts: np.ndarray) -> Job:
    """All that one call of iNEXT gives: curves by size and by coverage, and the asymptotes."""

    def job() -> None:
        samples = sites(counts)
        curves(samples)
        curves(samples, by="coverage")
        diversity_table(samples)

    return job


def comparisons(scratch: Path) -> Iterator[Comparison]:
    table = scratch / "survey.csv"
    for name, kinds, sizes in [
        ("two sites of about 200", 60, [170, 250]),
        ("10⁴ individuals", 500, [10**4]),
    ]:
        job = whole_analysis(survey(table, kinds, sizes))
        yield Comparison(f"Whole analysis, {name}", job, *in_r(*INEXT, table))
    counts = survey(table, 500, [10**4])
    yield Comparison(
        "Three Hill curves with limits, 10⁴ individuals",
        lambda: curves(sites(counts)),
        *in_r(*INEXT, table),
    )
    for name, size in [("10⁶", 10**6), ("10⁹", 10**9)]:
        job = whole_analysis(survey(table, 5000, [size]))
        yield Comparison(f"Whole analysis, {name} individuals", job)

    counts = survey(table, 5000, [50_000] * 200, sigma=2)
    sizes, vegan = np.append(np.arange(1, 50_000, 500), 50_000), in_r(*RARECURVE, table)
    yield Comparison(
        "Rarefaction curves with limits, 200 samples by 5,000 kinds",
        lambda: [diversity(sample, q=0, size=sizes) for sample in sites(counts).values()],
        *vegan,
    )
    yield Comparison(
        "The same as rows of `curves`, with coverage and its limits",
        lambda: curves(sites(counts), q=0, step=500),
        *vegan,
    )
