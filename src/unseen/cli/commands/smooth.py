import math
from collections.abc import Iterator

import click

from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, rows_by_sample
from unseen.measures.smoothing import DEFAULT_METHOD, METHODS, adjusted_counts
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts

NUMBERS = ("adjusted", "probability", "low", "high")


@click.command("smooth")
@reading_options
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default=DEFAULT_METHOD,
    show_default=True,
    help="How to adjust the counts.",
)
@click.option("--by-count", is_flag=True, help="One row for each count. Takes a histogram.")
@confidence_option
@format_option
def command(source: Source, method: str, by_count: bool, confidence: float, form: str) -> None:
    """Give each kind its probability, leaving room for the unseen.

    The row with count 0 stands for all unseen kinds together.
    """

    def classes(sample: Spectrum) -> Iterator[Row]:
        counts, unseen = adjusted_counts(sample, method=method, confidence=confidence)
        numbers = [math.nan, *unseen.triples()[0]]
        yield dict(zip(NUMBERS, numbers, strict=True), count=0, notes=unseen.notes)
        for k, triple in zip(sample, counts.triples(), strict=True):
            numbers = [triple[0], *(count / sample.draws for count in triple)]
            yield dict(zip(NUMBERS, numbers, strict=True), count=k, kinds=sample[k])

    blank = {"count": None, "kinds": None} | dict.fromkeys(NUMBERS, math.nan)
    if by_count:
        emit(rows_by_sample(source.samples(), classes, [blank]), form)
        return
    found = source.counts()
    spectra = {name: Spectrum.from_counts(c, units=c.units) for name, c in found.items()}
    table = rows_by_sample(dict.fromkeys(found.names) | spectra, classes, [blank])
    emit(list(_by_kind(table, found)), form)


def _by_kind(table: list[Row], found: dict[str, Counts]) -> Iterator[Row]:
    """Repeat the row of each class for every kind in it."""
    members: dict[tuple[str, int], list[str | None]] = {}
    for name, counts in found.items():
        for kind, count in counts.items():
            members.setdefault((name, count), []).append(kind)
    for row in table:
        rest = {column: row[column] for column in ("count", *NUMBERS, "notes")}
        for label in members.get((row["sample"], row["count"]), [None]):
            yield {"sample": row["sample"], "kind": label, **rest}
