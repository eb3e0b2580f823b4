from dataclasses import replace
from functools import partial

import click

from unseen.cli.output import emit, format_option
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.values.display import Cell, Row
from unseen.values.spectrum import Spectrum


@click.command("spectrum")
@reading_options
@format_option
@plot_option
def command(source: Source, form: str, plot: Plot) -> None:
    """Count the kinds that were seen exactly k times.

    Every command reads the CSV back as the same samples, apart from their order of draws.
    """
    samples = replace(source, options=source.options | {"unordered": True, "order": None}).samples()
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
