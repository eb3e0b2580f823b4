from collections import Counter
from functools import partial, wraps
from typing import Any

import click

from unseen.cli.libraries import depth
from unseen.cli.options import Command
from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.progress import progress_bar
from unseen.cli.source import Source
from unseen.measures.saturation import TIMES, experiment, saturation
from unseen.reading.sequencing.cells import cells_in
from unseen.show.cells import as_text
from unseen.show.library import Depth, notes_in_brief
from unseen.values.arguments import check_confidence
from unseen.values.errors import InputError
from unseen.values.sequencing import Cells


def _with_source(command: Command) -> Command:
    """Of the reading options, only these four apply."""

    @wraps(command)
    def gathered(files: tuple[str, ...], **others: Any) -> None:
        options = {name: others.pop(name) for name in ("umi", "cell", "gene", "optical")}
        command(source=Source(files, options), **others)

    return gathered


@click.command("saturation")
@click.argument("files", nargs=-1, required=True)
@click.option("--cells", metavar="FILE", help="The barcodes of the cells, such as barcodes.tsv.gz.")
@click.option(
    "--depth",
    "depths",
    type=depth,
    multiple=True,
    help="Reads per cell, such as 50k, or a multiple of the present depth. May be repeated.",
)
@click.option("--umi", metavar="TAG", help="The tag of the UMI, such as UB.")
@click.option("--cell", metavar="TAG", help="The tag of the cell barcode, such as CB.")
@click.option("--gene", metavar="TAG", help="The tag of the gene, such as GX.")
@click.option("--optical/--no-optical", default=None, help="Set optical duplicates aside.")
@confidence_option
@format_option
@_with_source
@plot_option
def command(
    source: Source,
    cells: str | None,
    depths: tuple[Depth, ...],
    confidence: float,
    form: str,
    plot: Plot,
) -> None:
    """Tell what more reads per cell would buy: saturation, and median UMIs and genes.

    FILES may be Cell Ranger's molecule_info.h5, BAMs with tags for cell and UMI, or the
    fragments.tsv.gz of ATAC.
    """
    check_confidence(confidence)
    samples = _read(source, cells)
    amounts = [each.amount for each in depths if not each.multiple]
    times = [1, *(each.amount for each in depths if each.multiple)] if depths else TIMES
    table = saturation(samples, amounts, times=times, confidence=confidence)
    runs = {name: experiment(each) for name, each in samples.items()}
    deepest = max(row["reads_per_cell"] / runs[row["sample"]].reads_per_cell for row in table)
    curve = {"cells": samples, "times": deepest, "confidence": confidence}
    measures = dict.fromkeys(table.column("measure"))
    plot.save(lambda plots: [partial(plots.saturation_curve, measure=m, **curve) for m in measures])
    if form == "table":
        click.echo(as_text(table, samples))
        tell(notes_in_brief(table))
    else:
        emit(table, form)


def _read(source: Source, cells: str | None) -> dict[str, Cells]:
    if cells and source.files[1:]:
        raise InputError("--cells lists the cells of one run. Give one file at a time.")
    found = []
    for file in source.files:
        with progress_bar("Reading") as progress:
            samples = cells_in(file, cells, source.checked(progress=progress))
        tell(samples.notes)
        found += [(file, *pair) for pair in samples.items()]
    uses = Counter(name for _, name, _ in found)
    return {f"{file}: {name}" if uses[name] > 1 else name: each for file, name, each in found}
