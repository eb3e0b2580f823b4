"""The default forecast, whose cost must not follow the number of draws."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.inputs import sites, survey, write_histogram
from benchmarks.speed.timing import Comparison, command
from benchmarks.speed.yardsticks import importing
from unseen import Spectrum, batch, forecast
from unseen.simulation.populations import lognormal


def comparisons(scratch: Path) -> Iterator[Comparison]:
    small, medium = lognormal(700).sample(1000, rng=5), lognormal(10**5).sample(10**6, rng=5)
    rng = np.random.default_rng(5)
    huge = Spectrum({k: rng.poisson(10**5 * f) for k, f in medium.items()})
    for name, sample in {"10³ draws": small, "10¹¹ draws": huge}.items():
        yield Comparison(f"`forecast`, {name}", partial(forecast, sample, 9))
        curve = partial(forecast, sample, np.linspace(0, 99, 10_000))
        yield Comparison("The same at 10,000 points", curve)
        yield Comparison("The same with `at_least=5`", partial(forecast, sample, 9, at_least=5))
        summary = command(write_histogram(scratch / "histogram.tsv", sample))
        yield Comparison("`unseen FILE` on its histogram", summary, *importing())

    table = scratch / "survey.csv"
    counts = survey(table, 500, [2000] * 2000)
    yield Comparison(
        "`batch(forecast)`, 2,000 samples, with building their spectra",
        lambda: batch(forecast, sites(counts), t=9),
    )
    spectrum = "`unseen spectrum`", command("spectrum", table)
    yield Comparison("`unseen forecast`, 2,000 samples", command("forecast", table), *spectrum)
