"""The commands that show how an input is read."""

from collections.abc import Sequence
from functools import partial

import click

from unseen.cli.output import emit, format_option
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.reading.assembly import samples_in
from unseen.reading.plan import Plan, Question
from unseen.values.display import Cell, Row
from unseen.values.spectrum import Spectrum


@click.command("inspect")
@reading_options
@format_option
def inspect_command(source: Source, form: str) -> None:
    """Show the role of each column and odd row, the reason for it, and the totals that follow.

    Where the input leaves a doubt, it shows the first reading, and then asks.
    """
    try:
        samples = source.read(samples_in, unordered=not source.in_order, shares=True)
    except Question as question:
        _show(question.plans, (), form)
        raise
    _show(samples.plans, samples.notes, form)


def _show(plans: Sequence[Plan], notes: Sequence[str], form: str) -> None:
    rows: list[Row] = []
    for plan in plans:
        about = tuple(n for n in notes if getattr(n, "figures", {}).get("source") == plan.source)
        # A table's notes have been told already, and one row gives the others' totals.
        for place, row in enumerate(plan.table(folded=form == "table")):
            rows.append(
                {"file": plan.source, **row, "notes": about * (form != "table" and not place)}
            )
    if rows:
        emit(rows, form)


@click.command("spectrum")
@reading_options
@format_option
@plot_option
def spectrum_command(source: Source, form: str, plot: Plot) -> None:
    """Count the kinds that were seen exactly k times.

    Every command reads the CSV back as the same samples, apart from their order of draws.
    """
    samples = source.samples(unordered=not source.in_order, or_presence=True)
    totals = dict.fromkeys(name for sample in samples.values() for name in _totals(sample))
    rows: list[Row] = []
    for name in samples.names:
        stated = _totals(samples[name]) if name in samples else {}
        rows += [
            {"sample": name, "k": k, "f": f, **totals, **stated}
            for k, f in (_classes(samples[name]) if name in samples else [(1, 0)])
        ]
    emit(rows, form)
    plot.save(lambda plots: [partial(plots.spectrum_fit, samples)])


def _classes(sample: Spectrum) -> list[tuple[Cell, int]]:
    """List k and f. A censored last class is written 25+."""
    k: list[Cell] = sample.k.tolist()
    if sample.censored:
        k[-1] = f"{k[-1]}+"
    return list(zip(k, sample.f.tolist(), strict=True))


def _totals(sample: Spectrum) -> dict[str, int]:
    """Return the totals that the classes do not imply."""
    units = {"units": sample.units} if sample.units else {}
    return units | ({"draws": sample.draws} if sample.censored and sample.draws_known else {})
