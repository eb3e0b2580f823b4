import math
from collections.abc import Iterator

import click

from unseen.cli.methods import methods_option
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, batch, rows_by_sample
from unseen.measures.coverage import chance_new
from unseen.measures.missing_mass import RULES
from unseen.measures.next_unit import chance_new_unit
from unseen.values.errors import InputError, MethodError
from unseen.values.spectrum import Spectrum

BLANK = dict.fromkeys(["coverage", "low", "high", "chance_new"], math.nan)


@click.command("coverage")
@reading_options
@click.option("-t", type=float, multiple=True, help="After t times as many further draws.")
@methods_option(RULES)
@click.option(
    "--next-unit",
    is_flag=True,
    help="Take the samples as units, and give the chance that the next shows something new.",
)
@confidence_option
@format_option
def command(
    source: Source,
    t: tuple[float, ...],
    methods: tuple[str | None, ...],
    next_unit: bool,
    confidence: float,
    form: str,
) -> None:
    """Estimate the coverage, and the chance that the next draw is new.

    A named --method answers for the sample so far, at t = 0.
    """
    if next_unit and (t or any(methods)):
        raise InputError("--next-unit has one method, for the units so far. Drop -t and --method.")
    if next_unit:
        emit(_next_unit(source, confidence), form)
        return
    if any(t) and any(methods):
        raise InputError("A named --method describes the sample as it is. Drop it, or -t.")
    further = t or (0,)

    def answer(sample: Spectrum) -> Iterator[Row]:
        for name in methods:
            try:
                chance = chance_new(sample, t=further, method=name, confidence=confidence)
            except MethodError as error:
                if len(methods) == 1:
                    raise
                yield from [{"notes": (str(error),)}] * len(further)
                continue
            for value, low, high in chance.triples():
                numbers = dict(zip(BLANK, (1 - value, 1 - high, 1 - low, value), strict=True))
                yield numbers | {"method": chance.method, "notes": chance.notes}

    blanks = [{"t": each} | BLANK | {"method": name or ""} for name in methods for each in further]
    emit(rows_by_sample(source.samples(), answer, blanks), form)


def _next_unit(source: Source, confidence: float) -> list[Row]:
    found = source.counts()
    totals = {name: Spectrum.from_counts(c, units=c.units) for name, c in found.items() if c.units}
    if totals:
        rows = batch(chance_new_unit, totals, confidence=confidence)
        return [{"chance_new" if n == "value" else n: row[n] for n in row} for row in rows]
    if len(found.names) == 1:
        raise InputError("--next-unit takes each sample as a unit. Name their column: --sample.")
    chance = chance_new_unit([found.get(name, ()) for name in found.names], confidence=confidence)
    numbers = {"chance_new": chance.value, "low": chance.low, "high": chance.high}
    return [{"units": len(found.names), **numbers, "method": chance.method, "notes": chance.notes}]
