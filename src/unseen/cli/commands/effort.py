import math
from collections.abc import Iterator

import click

from unseen.cli.amounts import amount
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.forecasting.effort import effort
from unseen.measures.batch import Row, rows_by_sample
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

BLANK = dict.fromkeys(["further", "low", "high", "t"], math.nan)


@click.command("effort")
@reading_options
@click.option("--new", type=amount, multiple=True, help="The number of new kinds wanted.")
@click.option("--coverage", type=float, multiple=True, help="Or the coverage wanted, such as 0.99.")
@confidence_option
@format_option
def command(
    source: Source,
    new: tuple[float, ...],
    coverage: tuple[float, ...],
    confidence: float,
    form: str,
) -> None:
    """Estimate the further draws (or units) needed for a target.

    An answer of inf means "probably never".
    """
    if bool(new) == bool(coverage):
        raise InputError("Give either --new, a number of new kinds, or --coverage, such as 0.99.")

    def answer(sample: Spectrum) -> Iterator[Row]:
        needed = effort(sample, new=new or None, coverage=coverage or None, confidence=confidence)
        for value, low, high in needed.triples():
            t = value / sample.size
            yield {"further": value, "low": low, "high": high, "t": t, "notes": needed.notes}

    blanks = [{"new" if new else "coverage": target} | BLANK for target in new or coverage]
    emit(rows_by_sample(source.samples(), answer, blanks), form)
