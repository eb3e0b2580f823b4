"""The commands that say how much of the population a sample has shown."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from unseen.cli.options import max_kinds_option, methods_option, orders_option
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.plotting import Plot, grouped_plot_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, batch, by_method, rows_by_sample
from unseen.measures.completeness import DEFAULT, completeness
from unseen.measures.coverage import DEFAULTS, RULES, chance_new
from unseen.measures.next_unit import next_unit_table
from unseen.measures.richness import ALPHA, FORMULAS, METHODS, richness
from unseen.measures.richness import DEFAULTS as BOUNDS
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

COVERAGE = dict.fromkeys(["coverage", "low", "high", "chance_new"], math.nan)
RICHNESS = ("seen", "value", "low", "high", "se")


@click.command("coverage")
@reading_options
@click.option("-t", type=float, multiple=True, help="After t times as many further draws.")
@methods_option(RULES, printed=DEFAULTS)
@click.option(
    "--next-unit",
    is_flag=True,
    help="Take the samples as units, and give the chance that the next shows something new.",
)
@max_kinds_option
@confidence_option
@format_option
def coverage_command(
    source: Source,
    t: tuple[float, ...],
    methods: tuple[str | None, ...],
    next_unit: bool,
    max_kinds: float | None,
    confidence: float,
    form: str,
) -> None:
    """Estimate the coverage, and the chance that the next draw is new.

    A named --method answers for the sample so far, at t = 0.
    """
    if next_unit and (t or any(methods) or max_kinds):
        raise InputError(
            "--next-unit has one method, for the units so far. Drop -t, --method and --max-kinds."
        )
    if next_unit:
        emit(next_unit_table(source.survey(described=source.in_order), confidence), form)
        return
    if any(t) and RULES.keys() & methods:
        raise InputError("A named --method describes the sample as it is. Drop it, or -t.")
    further = t or (0,)

    def answer(sample: Spectrum, method: str | None) -> Iterator[Row]:
        chance = chance_new(
            sample, t=further, method=method, max_kinds=max_kinds, confidence=confidence
        )
        for value, low, high in chance.triples():
            numbers = dict(zip(COVERAGE, (1 - value, 1 - high, 1 - low, value), strict=True))
            yield numbers | {"method": chance.method, "notes": chance.notes}

    blanks = [{"t": each} | COVERAGE | {"method": ""} for each in further]
    emit(rows_by_sample(source.samples(), answer, blanks, by_method(methods)), form)


@click.command("completeness")
@reading_options
@orders_option
@click.option(
    "--method",
    type=click.Choice(["chao", DEFAULT]),
    metavar="NAME",
    help="chao gives the published values.",
)
@max_kinds_option
@confidence_option
@format_option
@grouped_plot_option
def completeness_command(
    source: Source, q: tuple[float, ...], form: str, plot: Plot, **options: Any
) -> None:
    """Estimate what part of the rare, common and dominant kinds has been found."""
    samples = source.samples()
    emit(batch(completeness, samples, q=q or (0.0, 1.0, 2.0), **options), form)
    plot.save(lambda plots: [partial(plots.completeness_profile, samples, **options)])


@click.command("richness")
@reading_options
@methods_option(
    METHODS, every=[*(formula.for_counts for formula in FORMULAS), ALPHA], printed=BOUNDS
)
@click.option("--cutoff", default=10, show_default=True, help="The largest rare count, for ACE.")
@max_kinds_option
@confidence_option
@format_option
def richness_command(
    source: Source, methods: tuple[str | None, ...], form: str, **options: Any
) -> None:
    """Estimate how many kinds there are in all: a lower bound, unless you name a --method."""

    def answer(sample: Spectrum, method: str | None) -> Iterator[Row]:
        total = richness(sample, method=method, **options)
        numbers = (sample.kinds, total.value, total.low, total.high, total.standard_error)
        yield dict(zip(RICHNESS, numbers, strict=True), method=total.method, notes=total.notes)

    blank = dict.fromkeys(RICHNESS) | {"method": ""}
    emit(
        rows_by_sample(source.samples(or_presence=True), answer, [blank], by_method(methods)), form
    )
