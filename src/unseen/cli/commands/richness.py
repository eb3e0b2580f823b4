from collections.abc import Iterator

import click

from unseen.cli.methods import methods_option
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, rows_by_sample
from unseen.measures.richness import ALPHA, METHODS, richness
from unseen.measures.richness.formulas import FORMULAS
from unseen.values.errors import MethodError
from unseen.values.spectrum import Spectrum

COLUMNS = ("seen", "value", "low", "high", "se")


@click.command("richness")
@reading_options
@methods_option(METHODS, every=[*(formula.for_counts for formula in FORMULAS), ALPHA])
@click.option("--cutoff", default=10, show_default=True, help="The largest rare count, for ACE.")
@confidence_option
@format_option
def command(
    source: Source, methods: tuple[str | None, ...], cutoff: int, confidence: float, form: str
) -> None:
    """Estimate how many kinds there are in all: a lower bound, unless you name a --method."""

    def answer(sample: Spectrum) -> Iterator[Row]:
        for name in methods:
            try:
                total = richness(sample, method=name, cutoff=cutoff, confidence=confidence)
            except MethodError as error:
                if len(methods) == 1:
                    raise
                yield {"seen": sample.kinds, "notes": (str(error),)}
                continue
            numbers = (sample.kinds, total.value, total.low, total.high, total.standard_error)
            yield dict(zip(COLUMNS, numbers, strict=True), method=total.method, notes=total.notes)

    blanks = [dict.fromkeys(COLUMNS) | {"method": name or ""} for name in methods]
    emit(rows_by_sample(source.samples(), answer, blanks), form)
