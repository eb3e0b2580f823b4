import math
from collections.abc import Iterator

import click
import numpy as np

from unseen.cli.methods import methods_option
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, rows_by_sample
from unseen.measures.entropy import METHODS, entropy
from unseen.values.spectrum import Spectrum


@click.command("entropy")
@reading_options
@methods_option(METHODS, "chao-wang-jost")
@click.option("--bits", is_flag=True, help="Give the entropy in bits, not nats.")
@confidence_option
@format_option
def command(
    source: Source, methods: tuple[str, ...], bits: bool, confidence: float, form: str
) -> None:
    """Estimate Shannon entropy, and the effective number of kinds that it stands for."""
    unit, base = ("bits", 2.0) if bits else ("nats", math.e)
    columns = [f"entropy_{unit}", "low", "high", "effective", "effective_low", "effective_high"]

    def answer(sample: Spectrum) -> Iterator[Row]:
        for name in methods:
            found = entropy(sample, method=name, base=base, confidence=confidence)
            (band,) = found.triples()
            numbers = (*band, *np.power(base, band).tolist())
            yield dict(zip(columns, numbers, strict=True), notes=found.notes)

    blanks = [dict.fromkeys(columns, math.nan) | {"method": name} for name in methods]
    emit(rows_by_sample(source.samples(), answer, blanks), form)
