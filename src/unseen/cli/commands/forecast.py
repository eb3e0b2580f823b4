import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import click

from unseen.cli.amounts import amount
from unseen.cli.methods import methods_option
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.forecasting.forecast import forecast, further_effort
from unseen.forecasting.horizon import horizon
from unseen.forecasting.methods import METHODS
from unseen.measures.batch import Row, rows_by_sample
from unseen.values.errors import InputError, MethodError
from unseen.values.spectrum import Spectrum

USUAL_T = (1.0, 3.0, 9.0)
BLANK = dict.fromkeys(["t", "size", "new", "low", "high", "horizon"], math.nan) | {"method": ""}
METHOD_LIST = "\n".join(f"  {name:19}{method.summary}" for name, method in METHODS.items())


@click.command("forecast", epilog=f"\b\nMethods:\n{METHOD_LIST}")
@reading_options
@click.option("-t", type=float, multiple=True, help="Further effort, as a multiple of the sample.")
@click.option("--size", type=amount, multiple=True, help="Or the total draws (or units) to reach.")
@click.option("--at-least", default=1, metavar="R", help="Count kinds newly seen R times.")
@methods_option(METHODS, every=[None, *METHODS])
@confidence_option
@format_option
@plot_option
def command(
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
    options[name] = asked

    def answer(sample: Spectrum) -> Iterator[Row]:
        further = further_effort(sample, t=options.get("t"), size=options.get("size")).tolist()
        ask = partial(_rows, sample, at_least=options["at_least"], confidence=options["confidence"])
        if len(methods) == 1:
            yield from ask(further, methods[0])
            return
        # One t at a time, since a method may answer near and refuse far.
        for method, each in product(methods, further):
            try:
                yield from ask([each], method)
            except MethodError as refusal:
                yield _question(sample, each) | {"method": method or "", "notes": (str(refusal),)}

    blanks = [BLANK | {name: each} for each in asked]
    samples = source.samples()
    emit(rows_by_sample(samples, answer, blanks), form)
    drawn = options | {name: max(asked), "method": methods[0]}
    plot.save(lambda plots: [partial(plots.discovery_curve, samples, **drawn)])


def _rows(sample: Spectrum, t: list[float], method: str | None, **options: Any) -> Iterator[Row]:
    new = forecast(sample, t, method=method, **options)
    # Only the default and the guaranteed band know how far they can be trusted.
    reach = horizon(sample, method=method) if method in (None, "bounds") else math.nan
    for each, (value, low, high) in zip(t, new.triples(), strict=True):
        numbers = {"new": value, "low": low, "high": high, "horizon": reach}
        yield _question(sample, each) | numbers | {"method": new.method, "notes": new.notes}


def _question(sample: Spectrum, t: float) -> Row:
    size = round(sample.size * (1 + t)) if sample.size_known else None
    return {"t": t, "size": size}
