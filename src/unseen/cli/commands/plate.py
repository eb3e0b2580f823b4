from contextlib import nullcontext
from pathlib import Path

import click

from unseen.cli.libraries import libraries_of
from unseen.cli.options import amount
from unseen.cli.output import confidence_option, emit, format_option, speak_of, tell
from unseen.cli.plotting import input_files
from unseen.cli.saving import written_whole
from unseen.cli.source import Source, reading_options
from unseen.measures.plate import plate
from unseen.show.library import notes_in_brief
from unseen.show.plate import SHOWN, as_text, conclusion, for_multiqc
from unseen.values.arguments import check_confidence
from unseen.values.errors import InputError
from unseen.values.terms import LIBRARY

MULTIQC = ("_mqc.json", "_mqc.yaml", "_mqc.yml")


@click.command("plate")
@click.option("--budget", type=amount, help="The further reads or pairs to share, such as 2G.")
@click.option("--target", type=amount, help="The molecules wanted of each library, such as 20M.")
@click.option(
    "--multiqc",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the plan for MultiQC, as NAME_mqc.json.",
)
@confidence_option
@format_option
@reading_options
def command(
    source: Source,
    budget: float | None,
    target: float | None,
    multiqc: Path | None,
    confidence: float,
    form: str,
) -> None:
    """Share further reads between libraries, and name those to make again.

    With --budget, the plan gains the most molecules. With --target too, it brings as many
    libraries as it can to the target. With --target alone, it gives the reads that this takes.
    FILES are as for `unseen library`.
    """
    check_confidence(confidence)
    speak_of(LIBRARY)
    if budget is None and target is None:
        raise InputError("Give --budget, such as 2G reads, or --target, such as 20M molecules.")
    if multiqc and not multiqc.name.endswith(MULTIQC):
        raise InputError(
            f"MultiQC finds only names that end in {MULTIQC[0]}; found {multiqc.name}."
        )
    # An output that cannot be written is reported before a long read, not after it.
    with written_whole(multiqc, input_files(source)) if multiqc else nullcontext() as scratch:
        table = plate(libraries_of(source), budget, target=target, confidence=confidence)
        if scratch:
            scratch.write_text(for_multiqc(table, target))
    if form == "table":
        click.echo(as_text(table))
        others = [
            row | {"notes": tuple(n for n in row["notes"] if n.code not in SHOWN)} for row in table
        ]
        tell(notes_in_brief(others))
    else:
        emit(table, form)
    tell([conclusion(table, target)])
