"""The command that brings samples to one size."""

import click
from click.core import ParameterSource

from unseen.cli.options import amount
from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.relatives import RelatedSource, relatives_options
from unseen.cli.source import reading_options
from unseen.measures.batch import Row
from unseen.measures.subsample import rarefy, subsample
from unseen.values.errors import InputError
from unseen.values.survey import Survey


@click.command("rarefy")
@reading_options
@relatives_options
@click.option(
    "--size",
    type=amount,
    multiple=True,
    help="The draws or units; by default, the smallest sample's.",
)
@click.option("--draw", is_flag=True, help="Print the counts of one random subsample, as CSV.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Draw a different subsample.")
@confidence_option
@format_option
def rarefy_command(
    source: RelatedSource,
    size: tuple[float, ...],
    draw: bool,
    seed: int,
    confidence: float,
    form: str,
) -> None:
    """Give the richness of every sample at one size, or draw a subsample of each.

    --draw takes individuals, or for presence data whole units, without replacement. It leaves
    out the samples that are too small.
    """
    if not draw:
        if _given("seed"):
            raise InputError("The mean over all subsamples is exact. --seed goes with --draw.")
        emit(rarefy(source.samples(), size or None, confidence=confidence), form)
        return
    if source.relate:
        raise InputError("--draw prints counts, which a tree or traits would not change.")
    if len(size) > 1 or _given("confidence"):
        raise InputError("--draw prints counts, so it takes one --size and no --confidence.")
    drawn = subsample(source.survey(as_draws=True), *size, rng=seed)
    tell(drawn.notes)
    emit(_records(drawn), form if _given("form") else "csv")


def _given(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) != ParameterSource.DEFAULT


def _records(survey: Survey) -> list[Row]:
    """List a row for each entry. A unit that holds nothing gets a count of 0, and so is kept."""
    kinds, samples = list(survey.kinds), survey.sample_of_unit.tolist()
    entries = [*zip(survey.unit.tolist(), survey.kind.tolist(), survey.count.tolist(), strict=True)]
    entries += [(unit, 0, 0) for unit in set(range(len(samples))) - set(survey.unit.tolist())]
    return [
        {"sample": survey.names[samples[unit]]}
        | ({"unit": survey.units[unit]} if survey.by_presence else {})
        | {"kind": str(kinds[kind]), "count": count}
        for unit, kind, count in sorted(entries)
    ]
