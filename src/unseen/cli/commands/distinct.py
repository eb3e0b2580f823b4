import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import click
import numpy as np

from unseen.cli.options import amount, methods_option
from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, rows_by_sample
from unseen.measures.distinct import DEFAULT, DEFAULTS, RIVALS, distinct
from unseen.reading.options import KEYWORDS, Options
from unseen.reading.row_sample import can_sample, drawn_from
from unseen.values.errors import InputError
from unseen.values.estimate import normal_quantile
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Samples

WHOLE = "Every row was counted. If these rows are a sample of a larger column, give --population."
NO_BAR_TO_SAMPLING = {"kind", "table", "unordered", "independent"}
UNANSWERED: Row = {
    **dict.fromkeys(["rows", "seen", "population"]),
    **dict.fromkeys(["distinct", "low", "high"], math.nan),
    "method": "",
}


@click.command("distinct")
@reading_options
@click.option(
    "--population",
    type=amount,
    metavar="N",
    help="The input is a random sample from a column of N rows, NULLs aside.",
)
@click.option(
    "--rows",
    type=click.IntRange(min=1),
    metavar="N",
    help="About how many rows to draw.  [default: 1%, and at least 100,000]",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Draw a different sample.")
@methods_option([DEFAULT, *RIVALS], DEFAULT, printed=DEFAULTS)
@confidence_option
@format_option
def command(
    source: Source,
    population: float | None,
    rows: int | None,
    seed: int,
    methods: tuple[str, ...],
    confidence: float,
    form: str,
) -> None:
    """Estimate the distinct values in a column from a sample of its rows.

    From Parquet or a database URL the sample is drawn for you. With --population, the input
    is the sample, and --unit names its blocks, if it was drawn in blocks. Anything else is
    counted exactly.
    """

    def answer(sample: Spectrum, totals: Sequence[float]) -> Iterator[Row]:
        """`totals` are the rows of the sample's column, and any limits on that number."""
        for method in methods[:1] if totals[0] == sample.draws else methods:
            found, *others = (
                distinct(sample, n, method=method, confidence=confidence) for n in totals
            )
            low, high = min(e.low for e in (found, *others)), max(e.high for e in (found, *others))
            sizes = {"rows": sample.draws, "seen": sample.kinds, "population": int(totals[0])}
            limits = {"distinct": found.value, "low": low, "high": high}
            yield sizes | limits | {"method": found.method, "notes": found.notes}

    if population is not None and (blocks := source.options["unit"]):
        source.checked().refuse("sample", "group", because="Blocks are of one column's rows")
        source = replace(
            source, options=source.options | {"unit": (), "sample": blocks, "pool": True}
        )
    options = source.checked(verbatim=True)
    options.refuse("unit", "presence", "units", because="Distinct values are counted in rows")
    if population is None and _can_draw(source, options):
        table = []
        for file in source.files:
            drawn = drawn_from(file, options, rows, seed)
            tell(note.about(drawn.name) for note in drawn.notes)
            table += [
                {"sample": drawn.name} | row for row in answer(drawn.sample, [drawn.population])
            ]
    elif rows or seed:
        flag, others = "--rows" if rows else "--seed", _bars_to_drawing(options)
        why = (
            "--population says that the input is already a sample"
            if population
            else "this input is counted exactly"
        )
        why += f", because of {', '.join(map(options.spell, others))}" * bool(
            others and not population
        )
        raise InputError(f"{flag} is for drawing a sample from Parquet or a database, but {why}.")
    else:
        # The order of a sample's rows can show that they came in blocks.
        unordered = options.unordered or not (population or source.in_order)
        samples = source.samples(verbatim=True, unordered=unordered)
        totals = _populations(samples, population, confidence)
        table = rows_by_sample(samples, lambda sample: answer(sample, totals(sample)), [UNANSWERED])
        tell([WHOLE] if population is None else [])
    emit(table, form)


def _bars_to_drawing(options: Options) -> list[str]:
    return [name for name in KEYWORDS if options.given(name) and name not in NO_BAR_TO_SAMPLING]


def _can_draw(source: Source, options: Options) -> bool:
    return (
        bool(source.files) and not _bars_to_drawing(options) and all(map(can_sample, source.files))
    )


def _populations(
    samples: Samples[Spectrum], population: float | None, confidence: float
) -> Callable[[Spectrum], list[float]]:
    """Samples that a column splits one table into share its population, each by its rows."""
    plan, *others = samples.plans
    shared = len(samples) > 1 and not others and plan.layout in ("records", "long")
    drawn = sum(sample.draws for sample in samples.values())

    def of(sample: Spectrum) -> list[float]:
        if population is None or not shared:
            return [population or sample.draws]
        if population < drawn:
            raise InputError(f"--population is {population:,.0f}, but {drawn:,} rows were read.")
        share, unread = sample.draws / drawn, population - drawn
        # The share is itself an estimate, and so is its part of the unread rows.
        variance = share * (1 - share) * unread * population / drawn
        margin = normal_quantile(confidence) * math.sqrt(variance)
        rest = np.clip(share * unread + np.array([0, -margin, margin]), 0, unread)
        return [sample.draws + round(rows) for rows in rest.tolist()]

    return of
