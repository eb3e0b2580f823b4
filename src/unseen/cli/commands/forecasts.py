"""The commands that forecast what more sampling will show."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import click

from unseen.cli.options import amount, max_kinds_option, methods_option
from unseen.cli.output import confidence_option, emit, format_option, tell, terms
from unseen.cli.plotting import Plot, grouped_plot_option
from unseen.cli.source import Source, reading_options
from unseen.forecasting.default import DEFAULT_NAMES
from unseen.forecasting.effort import effort
from unseen.forecasting.forecast import forecast, further_effort, horizon
from unseen.forecasting.methods import METHODS
from unseen.measures.batch import Row, by_method, rows_by_sample
from unseen.show.summary import USEFUL_T, in_words, summarise
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

SUMMARY = ["draws", "kinds", "chance_new", "t", "new", "low", "high", "horizon"]
USUAL_T = (1.0, 3.0, 9.0)
FORECAST = dict.fromkeys(["t", "size", "new", "low", "high", "horizon"], math.nan) | {"method": ""}
METHOD_LIST = "\n".join(f"  {name:19}{method.summary}" for name, method in METHODS.items())
EFFORT = dict.fromkeys(["further", "low", "high", "t"], math.nan)


@click.command("summary")
@reading_options
@max_kinds_option
@confidence_option
@format_option
@grouped_plot_option
def summary_command(source: Source, form: str, plot: Plot, **options: Any) -> None:
    """Say what a larger sample would show. `unseen FILE` is short for this."""
    samples = source.samples(or_presence=True)
    plot.save(lambda plots: [partial(plots.discovery_curve, samples, **options)])
    if form == "table" and len(samples) == len(samples.names) == 1:
        [(name, sample)] = samples.items()
        summary = summarise(sample, **options)
        click.echo(in_words(name, summary, terms()))
        tell(summary.notes)
        return

    # A line for each sample keeps a batch on one screen.
    shown = (1.0,) if form == "table" else USEFUL_T

    def answer(sample: Spectrum) -> Iterator[Row]:
        summary = summarise(sample, **options)
        seen = (sample.draws, sample.kinds, summary.chance_new.value)
        unit = {name: summary.next_unit.value for name in by_unit if summary.next_unit}
        for t, new in zip(USEFUL_T, summary.new.triples(), strict=True):
            if t in shown:
                cells = zip(SUMMARY, (*seen, t, *new, summary.horizon), strict=True)
                yield dict(cells, **unit, notes=summary.notes)

    by_unit = ["chance_new_unit"] * any(each.units and each.replicates for each in samples.values())
    blanks = [dict.fromkeys(SUMMARY + by_unit, math.nan) | {"t": t} for t in shown]
    emit(rows_by_sample(samples, answer, blanks), form)


@click.command("forecast", epilog=f"\b\nMethods:\n{METHOD_LIST}")
@reading_options
@click.option("-t", type=float, multiple=True, help="Further effort, as a multiple of the sample.")
@click.option("--size", type=amount, multiple=True, help="Or the total draws (or units) to reach.")
@click.option("--at-least", default=1, metavar="R", help="Count kinds newly seen R times.")
@methods_option(METHODS, every=[None, *METHODS], printed=DEFAULT_NAMES)
@max_kinds_option
@confidence_option
@format_option
@grouped_plot_option
def forecast_command(
    source: Source,
    t: tuple[float, ...],
    size: tuple[float, ...],
    methods: tuple[str | None, ...],
    form: str,
    plot: Plot,
    **options: Any,
) -> None:
    """Forecast the new kinds in a larger sample; by default, at t = 1, 3 and 9."""
    if t and size:
        raise InputError("Give either -t or --size, not both.")
    name, asked = ("size", size) if size else ("t", t or USUAL_T)

    def answer(sample: Spectrum, method: str | None, **one: float) -> Iterator[Row]:
        at = {name: [one[name]] if one else asked}
        further = further_effort(sample, at.get("t"), at.get("size")).tolist()
        new = forecast(sample, further, method=method, **options)
        # Only the default and the guaranteed band know how far they can be trusted.
        knows = method in (None, "bounds", *DEFAULT_NAMES)
        reach = (
            horizon(sample, method=method, max_kinds=options["max_kinds"]) if knows else math.nan
        )
        for each, band in zip(further, new.triples(), strict=True):
            total = round(sample.size * (1 + each)) if sample.size_known else None
            cells = (each, total, *band, reach, new.method)
            units = _in_units(sample, units=1 + each)
            yield dict(zip(FORECAST, cells, strict=True), **units, notes=new.notes)

    # A size may be meant in draws, while a multiple of the effort holds for units too.
    samples = source.samples(or_presence=not size)
    blank = FORECAST | _unit_columns(samples, "units")
    if len(methods) == 1:
        blanks, cases = [blank | {name: each} for each in asked], by_method(methods)
    else:
        # One t at a time, since a method may answer near and refuse far.
        blanks, cases = [blank], [{"method": m, name: each} for m in methods for each in asked]
    emit(rows_by_sample(samples, answer, blanks, cases), form)
    drawn = options | {name: max(asked), "method": methods[0]}
    plot.save(lambda plots: [partial(plots.discovery_curve, samples, **drawn)])


@click.command("effort")
@reading_options
@click.option("--new", type=amount, multiple=True, help="The number of new kinds wanted.")
@click.option("--coverage", type=float, multiple=True, help="Or the coverage wanted, such as 0.99.")
@click.option(
    "--method",
    type=click.Choice(["chao", *DEFAULT_NAMES]),
    metavar="NAME",
    help="chao follows iNEXT's curve, in place of the default forecast.",
)
@max_kinds_option
@confidence_option
@format_option
def effort_command(
    source: Source,
    new: tuple[float, ...],
    coverage: tuple[float, ...],
    form: str,
    **options: Any,
) -> None:
    """Estimate the further draws (or units) needed for a target.

    An answer of inf means "probably never".
    """
    if bool(new) == bool(coverage):
        raise InputError("Give either --new, a number of new kinds, or --coverage, such as 0.99.")

    def answer(sample: Spectrum) -> Iterator[Row]:
        needed = effort(sample, new=new or None, coverage=coverage or None, **options)
        for value, low, high in needed.triples():
            t, least, most = (each / sample.size for each in (value, low, high))
            units = _in_units(sample, units=t, units_low=least, units_high=most)
            yield {
                "further": value,
                "low": low,
                "high": high,
                "t": t,
                **units,
                "notes": needed.notes,
            }

    samples = source.samples()
    blank = EFFORT | _unit_columns(samples, "units", "units_low", "units_high")
    blanks = [{"new" if new else "coverage": target} | blank for target in new or coverage]
    emit(rows_by_sample(samples, answer, blanks), form)


def _in_units(sample: Spectrum, **multiples: float) -> Row:
    """Say efforts in units, where they are otherwise in the draws of pooled units."""
    if not sample.replicates or sample.units:
        return {}
    return {name: t * sample.replicates.units for name, t in multiples.items()}


def _unit_columns(samples: Mapping[str, Spectrum], *names: str) -> Row:
    pooled = any(_in_units(sample, units=1) for sample in samples.values())
    return dict.fromkeys(names * pooled, math.nan)
