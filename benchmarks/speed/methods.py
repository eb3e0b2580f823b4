"""The named forecasts, with their intervals, beside preseqR's rational curve and its bootstrap."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.inputs import write_histogram
from benchmarks.speed.timing import ROOT, Comparison, Scaling, command, process
from benchmarks.speed.yardsticks import in_r
from unseen import Spectrum, forecast
from unseen.forecasting.methods import METHODS
from unseen.simulation.populations import lognormal

BOOTSTRAP = "ds.rSAC.bootstrap(as.matrix(x)) |> with(c(lb(10), ub(10)))"


def comparisons(scratch: Path) -> Iterator[Comparison | Scaling]:
    small = lognormal(3000).sample(2000)
    large = Spectrum({k: 10**11 // k**3 for k in range(1, 3000)})
    histogram = write_histogram(scratch / "histogram.tsv", small)
    rational = partial(forecast, small, 9, method="rational")
    yield Comparison("`rational`, 2,000 draws", rational, *in_r("preseqR", BOOTSTRAP, histogram))
    curve = partial(forecast, small, np.linspace(0, 100, 10_000), method="bounds")
    yield Comparison("`bounds` at 10,000 points", curve)
    yield Comparison(
        "`unseen forecast --method all`", command("forecast", histogram, "--method=all")
    )
    story = process(sys.executable, ROOT / "examples" / "story.py", scratch)
    yield Comparison("`examples/story.py`", story)
    for name in METHODS:
        t = 1 if name == "good-toulmin" else 9
        jobs = (partial(forecast, sample, t, method=name) for sample in (small, large))
        yield Scaling(f"`{name}`", *jobs)
