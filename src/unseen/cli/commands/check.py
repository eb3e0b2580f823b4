import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.forecasting.methods import METHODS
from unseen.measures.batch import Row, rows_by_sample
from unseen.simulation.check import Check, check
from unseen.values.spectrum import Spectrum

NUMBERS = ("t", "seen", "truth", "new", "low", "high", "error", "held", "trials")
BLANK = {"method": ""} | dict.fromkeys(NUMBERS, math.nan)


@click.command("check")
@reading_options
@click.option("-t", type=float, multiple=True, help="The hidden part, as a multiple of the rest.")
@click.option("--method", "rivals", multiple=True, metavar="NAME", help="Add a rival, or all.")
@click.option("--repeats", default=20, show_default=True, help="Random parts to try for each t.")
@click.option("--seed", "rng", type=click.IntRange(0), default=0, help="Choose other random parts.")
@confidence_option
@format_option
@plot_option
def command(
    source: Source,
    t: tuple[float, ...],
    rivals: tuple[str, ...],
    form: str,
    plot: Plot,
    **options: Any,
) -> None:
    """Hide part of your data, forecast it from the rest, and compare.

    Counts are thinned at random, presence data loses units, and ordered input is cut at a point.
    """
    named = list(METHODS) if "all" in rivals else rivals
    done: dict[Spectrum | None, Check] = {}

    def answer(sample: Spectrum) -> Iterator[Row]:
        done[sample] = result = check(sample, t or None, rivals=named, **options)
        *rows, last = result.rows()
        yield from rows
        yield last | {"notes": (*last["notes"], *result.notes, result.verdict)}

    samples = source.samples()
    emit(rows_by_sample(samples, answer, [BLANK]), form)
    checks = {name: done.get(samples.get(name)) for name in samples.names}
    plot.save(lambda plots: [partial(plots.forecast_check, checks)])
