from functools import partial

import click

from unseen.cli.libraries import depth, libraries_of
from unseen.cli.options import amount, max_kinds_option
from unseen.cli.output import confidence_option, emit, format_option, speak_of, tell
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Table
from unseen.measures.library import repaired
from unseen.show.library import Depth, Questions, as_text, library_rows, notes_in_brief
from unseen.values.arguments import check_confidence
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum
from unseen.values.terms import LIBRARY


@click.command("library")
@click.option(
    "--depth",
    "depths",
    type=depth,
    multiple=True,
    default=["2x", "5x", "10x"],
    show_default=True,
    help="A total of reads, such as 300M, or a multiple of the present one.",
)
@click.option(
    "--duplicate-chance",
    "chances",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    multiple=True,
    default=[0.5, 0.9],
    show_default=True,
    help="Find the depth at which a further read is a duplicate with this chance.",
)
@click.option("--target", "targets", type=amount, multiple=True, help="Molecules wanted, as 50M.")
@click.option("--total", type=amount, help="All the reads or k-mers behind a capped histogram.")
@max_kinds_option
@confidence_option
@format_option
@reading_options
@plot_option
def command(
    source: Source,
    depths: tuple[Depth, ...],
    chances: tuple[float, ...],
    targets: tuple[float, ...],
    total: float | None,
    max_kinds: float | None,
    confidence: float,
    form: str,
    plot: Plot,
) -> None:
    """Tell whether a library is worth sequencing deeper.

    FILES may be BAM, CRAM, SAM, BED, FASTQ, Hi-C pairs, molecule_info.h5, the metrics of Picard,
    samtools, fgbio or pairtools, or histograms of counts. Several libraries get a row each.
    """
    check_confidence(confidence)
    speak_of(LIBRARY)
    libraries: dict[str, Spectrum] = libraries_of(source)
    if total is not None:
        libraries = _with_total(libraries, total)
    questions = Questions(depths, chances, targets, confidence, max_kinds)
    table = library_rows(libraries, questions)
    drawn = {"times": _deepest(table), "max_kinds": max_kinds, "confidence": confidence}
    plot.save(lambda plots: [partial(plots.library_curve, libraries, **drawn)])
    if form == "table":
        click.echo(as_text(table, questions))
        tell(notes_in_brief(table))
    else:
        emit(table, form)


def _deepest(table: Table) -> float:
    """The greatest depth asked about, as a multiple of the present one."""
    asked = (row["times"] for row in table if row["measure"] == "molecules_at_depth")
    return max((float(times) for times in asked if times >= 1), default=1)


def _with_total(libraries: dict[str, Spectrum], total: float) -> dict[str, Spectrum]:
    (name, sample), *others = libraries.items()
    if others:
        raise InputError("--total describes one histogram. Give one file at a time.")
    return {name: Spectrum(sample, censored=repaired(sample).sample.censored, draws=round(total))}
