from functools import partial
from pathlib import Path

import click

from unseen.cli.options import amount
from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Table
from unseen.measures.library import repaired
from unseen.reading.files import sample_name
from unseen.show.library import Depth, Questions, as_text, library_rows
from unseen.values.arguments import check_confidence
from unseen.values.display import labelled_notes
from unseen.values.errors import InputError
from unseen.values.notes import Note, number_of
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Samples

# With one of these options, the user has said what the input counts.
STATED = ("shape", "kind", "count", "columns", "lines", "words", "characters", "ngram")
FEWEST_MOLECULES = 10
# A row or two of larger numbers are totals, not the classes of a histogram.
MOST_COPIES = 100


def depth(text: str) -> Depth:
    return Depth(amount(text.lower().removesuffix("x")), text.lower().endswith("x"))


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
    confidence: float,
    form: str,
    plot: Plot,
) -> None:
    """Tell whether a library is worth sequencing deeper.

    FILES may be BAM, CRAM, SAM, BED, Picard or fgbio metrics, or histograms of counts.
    """
    check_confidence(confidence)
    libraries: dict[str, Spectrum] = _libraries(source)
    if not libraries:
        raise InputError("There are no reads to count.")
    if total is not None:
        libraries = _with_total(libraries, total)
    table = library_rows(libraries, Questions(depths, chances, targets, confidence))
    drawn = {"times": _deepest(table), "confidence": confidence}
    plot.save(lambda plots: [partial(plots.library_curve, libraries, **drawn)])
    if form == "table":
        click.echo(as_text(table, confidence))
        tell(labelled_notes(table))
    else:
        emit(table, form)


def _libraries(source: Source) -> Samples[Spectrum]:
    """Any log or table of statistics can be read as counts. Take those only on the user's word."""
    samples, options = source.samples(), source.checked()
    tables = [plan for plan in samples.plans if plan.layout]
    if not tables or any(map(options.given, STATED)):
        return samples
    layouts = {sample_name(Path(plan.source)): plan.layout for plan in samples.plans}
    advice = f"If it does, say how to read it, such as {options.spell('shape', tables[0].layout)}."
    refused = {
        name: Note(
            "unread", f"{name} does not seem to count copies of molecules: {doubt}. {advice}"
        )
        for name, sample in samples.items()
        if (doubt := _doubt(sample, layouts.get(name, tables[0].layout)))
    }
    if refused and len(refused) == len(samples):
        raise InputError(next(iter(refused.values())))
    kept = {name: None if name in refused else samples.get(name) for name in samples.names}
    return Samples(kept, samples.notes, samples.unread | refused)


def _doubt(sample: Spectrum, layout: str) -> str:
    """A library has many molecules, and so many of them share their number of copies."""
    if layout in ("items", "records"):
        return "it is a list of lines"
    if layout == "histogram":
        return "it holds only totals" * (len(sample) <= 2 and min(sample) > MOST_COPIES)
    if layout and sample.kinds < FEWEST_MOLECULES:
        return f"it holds only {number_of(sample.kinds, 'number')}"
    return "most of its numbers differ" * (bool(layout) and len(sample) > 0.7 * sample.kinds)


def _deepest(table: Table) -> float:
    """The greatest depth asked about, as a multiple of the present one."""
    asked = (row["times"] for row in table if row["measure"] == "molecules_at_depth")
    return max((float(times) for times in asked if times >= 1), default=1)


def _with_total(libraries: dict[str, Spectrum], total: float) -> dict[str, Spectrum]:
    (name, sample), *others = libraries.items()
    if others:
        raise InputError("--total describes one histogram. Give one file at a time.")
    return {name: Spectrum(sample, censored=repaired(sample).sample.censored, draws=round(total))}
