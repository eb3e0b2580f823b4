"""The commands that test a forecast, on your data or on a known population."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import click
import numpy as np

from unseen.cli.options import methods_option
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.forecasting.default import DEFAULT_NAMES
from unseen.forecasting.methods import METHODS
from unseen.measures.batch import Row, rows_by_sample
from unseen.simulation.check import Check, check
from unseen.simulation.populations import POPULATIONS, Population
from unseen.simulation.trial import LADDER, accuracy, trial
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

NUMBERS = ("t", "seen", "truth", "new", "low", "high", "error", "held", "trials")
BLANK = {"method": ""} | dict.fromkeys(NUMBERS, math.nan)
KINDS = 5000
FAR_REACH = Note("far-reach", f"A reach of inf is beyond t = {LADDER[-1]:,g}.", t=float(LADDER[-1]))


@click.command("check")
@reading_options
@click.option("-t", type=float, multiple=True, help="The hidden part, as a multiple of the rest.")
@click.option("--method", "rivals", multiple=True, metavar="NAME", help="Add a rival, or all.")
@click.option("--repeats", default=20, show_default=True, help="Random parts to try for each t.")
@click.option("--seed", "rng", type=click.IntRange(0), default=0, help="Choose other random parts.")
@confidence_option
@format_option
@plot_option
def check_command(
    source: Source,
    t: tuple[float, ...],
    rivals: tuple[str, ...],
    form: str,
    plot: Plot,
    **options: Any,
) -> None:
    """Hide part of your data, forecast it from the rest, and compare.

    Whole units are hidden, or else random draws. Input in order is cut at a point.
    """
    named = list(METHODS) if "all" in rivals else rivals
    # By identity, since equal spectra may have different units.
    done: dict[int, Check] = {}

    def answer(sample: Spectrum) -> Iterator[Row]:
        done[id(sample)] = result = check(sample, t or None, rivals=named, **options)
        *rows, last = result.rows()
        yield from rows
        yield last | {"notes": (*last["notes"], *result.notes, result.verdict)}

    samples = source.samples()
    emit(rows_by_sample(samples, answer, [BLANK]), form)
    checks = {name: done.get(id(samples.get(name))) for name in samples.names}
    plot.save(lambda plots: [partial(plots.forecast_check, checks)])


@click.command("simulate")
@click.option(
    "--population", type=click.Choice(list(POPULATIONS)), help="Its shape.  [default: zipf]"
)
@click.option("--kinds", type=int, help=f"The kinds in the population.  [default: {KINDS}]")
@click.option(
    "--skew", type=float, help="Zipf's exponent (1), lognormal σ (1.5) or log-series x (0.995)."
)
@click.option("--size", default=2000, show_default=True, help="The draws in each sample.")
@click.option("--poisson", is_flag=True, help="Let the number of draws be Poisson, not fixed.")
@click.option(
    "-t",
    type=float,
    multiple=True,
    default=(1, 3, 9),
    show_default=True,
    help="Further effort, as a multiple of the sample.",
)
@methods_option(["default", *METHODS], "default", printed=DEFAULT_NAMES)
@click.option("--repeats", default=100, show_default=True, help="The samples to draw.")
@click.option("--tolerance", default=0.1, show_default=True, help="The error that ends the reach.")
@click.option("--seed", "rng", type=click.IntRange(min=0), default=0, help="Draw other samples.")
@confidence_option
@reading_options
@format_option
def simulate_command(
    source: Source,
    population: str | None,
    kinds: int | None,
    skew: float | None,
    methods: tuple[str, ...],
    form: str,
    **settings: Any,
) -> None:
    """Measure a method's bias, spread and reach on a known population.

    The population is a named one, or the shares in each sample of FILES. Bias, spread and error
    are shares of the truth, the expected new kinds. Held is the share of intervals that contained
    what a further sample really showed. Reach is the first t at which the error passes the
    tolerance.
    """
    if source.files and (population, kinds, skew) != (None, None, None):
        raise InputError("Give either FILES, or --population, --kinds and --skew, but not both.")
    populations = (
        {name: Population.from_sample(sample) for name, sample in source.samples().items()}
        if source.files
        else _named(population or "zipf", KINDS if kinds is None else kinds, skew)
    )
    rows = [
        {"population": label, "method": name, **row}
        for label, known in populations.items()
        for name in methods
        for row in _rows(known, method=name, **settings)
    ]
    emit(rows, form)


def _named(name: str, kinds: int, skew: float | None) -> dict[str, Population]:
    if skew is None:
        return {name: POPULATIONS[name](kinds)}
    if name == "uniform":
        raise InputError("A uniform population has no skew. Leave out --skew.")
    return {name: POPULATIONS[name](kinds, skew)}


def _rows(
    population: Population, t: tuple[float, ...], tolerance: float, confidence: float, **shared: Any
) -> list[Row]:
    found = trial(population, t=t, confidence=confidence, **shared)
    reach = accuracy(population, **shared).reach(tolerance)
    notes = (FAR_REACH,) if np.isinf(reach) else ()
    columns = ("t", "truth", "bias", "spread", "error", "answered", "held")
    return [
        {name: float(getattr(found, name)[place]) for name in columns}
        | {"reach": reach, "notes": notes}
        for place in range(len(t))
    ]
