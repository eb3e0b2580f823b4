import math
from collections.abc import Iterator
from dataclasses import asdict, replace

import click

from unseen.cli.options import amount, methods_option
from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, rows_by_sample
from unseen.measures.distinct import DEFAULT, DEFAULTS, distinct
from unseen.measures.distinct.rivals import RIVALS
from unseen.reading.options import Options
from unseen.reading.row_sample import RowSample, can_sample, sample_rows
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

WHOLE = "Every row was counted. If these rows are a sample of a larger column, give --population."
NO_BAR_TO_SAMPLING = {"kind", "table", "unordered"}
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
    is the sample. Anything else is counted exactly.
    """

    def answer(sample: Spectrum, total: float | None = population) -> Iterator[Row]:
        total = sample.draws if total is None else total
        for method in methods[:1] if total == sample.draws else methods:
            found = distinct(sample, total, method=method, confidence=confidence)
            sizes = {"rows": sample.draws, "seen": sample.kinds, "population": int(total)}
            limits = {"distinct": found.value, "low": found.low, "high": found.high}
            yield sizes | limits | {"method": found.method, "notes": found.notes}

    if population is None and _can_draw(source):
        drawn = _draw(source, rows, seed)
        table = [{"sample": d.name} | row for d in drawn for row in answer(d.sample, d.population)]
    elif rows:
        raise InputError(
            "--rows draws a sample from Parquet or a database, with only --kind and --table. "
            "It does not go with --population, which says that the input is already a sample."
        )
    else:
        unordered = replace(source, options=source.options | {"unordered": True})
        table = rows_by_sample(unordered.samples(), answer, [UNANSWERED])
        tell([WHOLE] if population is None else [])
    emit(table, form)


def _can_draw(source: Source) -> bool:
    defaults = asdict(Options())
    given = {name for name, value in source.options.items() if value and value != defaults[name]}
    return bool(source.files) and given <= NO_BAR_TO_SAMPLING and all(map(can_sample, source.files))


def _draw(source: Source, rows: int | None, seed: int) -> Iterator[RowSample]:
    kind, table = source.options["kind"], source.options["table"]
    for file in source.files:
        drawn = sample_rows(file, kind=kind, table=table, rows=rows, rng=seed)
        tell(f"{drawn.name}: {note}" for note in drawn.notes)
        yield drawn
