import math
from collections.abc import Iterator
from functools import partial

import click

from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, rows_by_sample
from unseen.measures.summary import USEFUL_T, summarise
from unseen.show.summary import in_words
from unseen.values.spectrum import Spectrum

COLUMNS = ["draws", "kinds", "chance_new", "t", "new", "low", "high", "horizon"]


@click.command("summary")
@reading_options
@confidence_option
@format_option
@plot_option
def command(source: Source, confidence: float, form: str, plot: Plot) -> None:
    """Say what a larger sample would show. `unseen FILE` is short for this."""
    samples = source.samples()
    plot.save(lambda plots: [partial(plots.discovery_curve, samples, confidence=confidence)])
    if form == "table" and len(samples) == len(samples.names) == 1:
        [(name, sample)] = samples.items()
        summary = summarise(sample, confidence)
        click.echo(in_words(name, summary))
        tell(summary.notes)
        return

    # A line for each sample keeps a batch on one screen.
    shown = (1.0,) if form == "table" else USEFUL_T

    def answer(sample: Spectrum) -> Iterator[Row]:
        summary = summarise(sample, confidence)
        seen = (sample.draws, sample.kinds, summary.chance_new.value)
        for t, new in zip(USEFUL_T, summary.new.triples(), strict=True):
            if t in shown:
                cells = zip(COLUMNS, (*seen, t, *new, summary.horizon), strict=True)
                yield dict(cells, notes=summary.notes)

    blanks = [dict.fromkeys(COLUMNS, math.nan) | {"t": t} for t in shown]
    emit(rows_by_sample(samples, answer, blanks), form)
