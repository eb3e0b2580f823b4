"""preseq's command line and layout, with this package's curves behind them."""

import math
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

from unseen.cli.output import tell
from unseen.cli.progress import progress_bar
from unseen.cli.saving import written_whole
from unseen.cli.source import Source
from unseen.measures.breadth import covered_bases, moment_bound, resampled_bound
from unseen.measures.library import in_lab_words, molecules, repaired
from unseen.reading.databases.url import is_url
from unseen.reading.options import Options
from unseen.reading.sequencing import OBEYED, read_molecules, recognises
from unseen.reading.sequencing.formats import format_of
from unseen.show import preseq
from unseen.values.arguments import Floats, check_confidence
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Spectrum

MOST_ROWS, BLOCK = 1_000_000_000, 8192
# preseq takes this many reads for each distinct one to exhaust a library.
ENDLESS = 1e9
IGNORED: dict[str, Any] = {"expose_value": False, "help": "Accepted, and has no effect."}
POSITIVE = click.FloatRange(0, 1e18, min_open=True)
Writer = Callable[[str], object]
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def flag(short: str, long: str, **settings: Any) -> Decorator:
    """preseq's long flags have one dash. Two are accepted as well."""
    spellings = [f"-{short}"] * bool(short) + [f"-{long}", f"--{long}"]
    return click.option(*spellings, show_default=True, **settings)


def about(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(context.command.help)
        context.exit()


def flags(*decorators: Decorator) -> Decorator:
    return lambda function: reduce(lambda done, each: each(done), reversed(decorators), function)


common_flags = flags(
    click.argument("file"),
    flag("o", "output", type=Path, help="Write here, not to stdout."),
    flag("v", "verbose", is_flag=True, help="Describe the counts on stderr."),
    flag("", "hist-out", type=Path, help="Write the histogram here too."),
    flag("", "about", is_flag=True, is_eager=True, expose_value=False, callback=about),
)
bam_flag = flag("", "bam", is_flag=True, expose_value=False, help="Not needed: the content tells.")
input_flags = flags(
    flag("B", "bam", is_flag=True, expose_value=False, help="Not needed: the content tells."),
    flag("P", "pe", is_flag=True, help="Key by both ends of a pair."),
    flag("H", "hist", is_flag=True, help="FILE is a histogram: count, molecules."),
    flag("V", "vals", is_flag=True, help="FILE has one count on each line."),
    flag("l", "seg_len", type=POSITIVE, default=5000, help="The longest pair that -pe joins."),
)
idle_flags = flags(flag("r", "seed", **IGNORED), flag("t", "threads", **IGNORED))
curve_flags = flags(
    flag("c", "cval", default=0.95, help="The level of the intervals."),
    flag("Q", "quick", is_flag=True, help="Leave out the intervals."),
    flag("n", "boots", **IGNORED),
    flag("", "bootstraps", **IGNORED),
    flag("x", "terms", **IGNORED),
    flag("D", "defects", is_flag=True, **IGNORED),
    idle_flags,
)
step_flag = flag("s", "step", type=POSITIVE, default=1e6, help="The reads between two rows.")


@click.group(
    "preseq",
    invoke_without_command=True,
    context_settings={"help_option_names": ["-?", "-h", "-help", "--help"]},
)
@click.pass_context
def command(context: click.Context) -> None:
    """Stand in for preseq. Through a link named preseq, `unseen` is this command."""
    if context.invoked_subcommand is None:
        from importlib.metadata import version

        # Pipelines take the text between "Version: " and "Usage:".
        click.echo(f"Version: unseen-{version('unseen')}\n\n{context.get_help()}", err=True)


@command.command("lc_extrap")
@flags(common_flags, input_flags, step_flag, curve_flags)
@flag("e", "extrap", type=POSITIVE, default=1e10, help="The rows stop short of this depth.")
def lc_extrap(step: float, extrap: float, cval: float, quick: bool, **shared: Any) -> None:
    """Forecast the distinct reads at greater depths."""
    check_confidence(cval)
    depths = _depths(step, extrap, inclusive=False)
    with _job(**shared) as (sample, write):
        write(preseq.heading(preseq.READS, f"{cval:g}", quick))
        for block, estimate in _curve(partial(_distinct, sample, cval), depths):
            write(preseq.rows(block, estimate, quick))


@command.command("c_curve")
@flags(common_flags, input_flags, step_flag, idle_flags)
def c_curve(step: float, **shared: Any) -> None:
    """Count the distinct reads at smaller depths."""
    with _job(**shared) as (sample, write):
        depths = _depths(max(step // 1, 1), sample.draws, inclusive=True)
        if step // 1 > sample.draws:
            tell([f"The step is longer than the {sample.draws:,} reads. Give a smaller -s."])
        write(preseq.C_CURVE)
        for block, estimate in _curve(partial(_distinct, sample, 0.95), depths):
            write(preseq.rounded_rows(block, estimate.value))


@command.command("gc_extrap")
@flags(common_flags, curve_flags, bam_flag)
@flag("s", "step", type=POSITIVE, default=1e8, help="The bases between two rows.")
@flag("e", "extrap", type=POSITIVE, default=1e12, help="The rows stop short of so many bases.")
@flag("B", "bed", is_flag=True, expose_value=False, help="Not needed: the content tells.")
@flag("w", "max_width", **IGNORED)
@flag("b", "bin_size", **IGNORED)
def gc_extrap(
    file: str, step: float, extrap: float, cval: float, quick: bool, **outputs: Any
) -> None:
    """Forecast the bases of the genome that more reads will cover."""
    from unseen.reading.sequencing.depths import read_depths

    check_confidence(cval)
    totals = _depths(step, extrap, inclusive=False)
    with _outputs(file, **outputs) as (describe, write):
        with _on_disk(file) as path, progress_bar("Reading") as progress:
            depths, account = read_depths(path, file, Options(progress=progress))
        tell([account])
        describe(depths.bases)
        names = ("TOTAL_BASES", "EXPECTED_DISTINCT" if quick else "EXPECTED_COVERED_BASES")
        write(preseq.heading(names, f"{100 * cval:g}%", quick))
        for block, estimate in _curve(partial(covered_bases, depths, confidence=cval), totals):
            write(preseq.rows(block, estimate, quick))


@command.command("pop_size")
@flags(common_flags, input_flags, curve_flags)
@flag("e", "extrap", type=click.FloatRange(0, 1e18), default=0, help="The depth; 0 is endless.")
@flag("s", "steps", type=click.IntRange(1, 10**6), default=50, help="The rows of -quick's curve.")
def pop_size(extrap: float, steps: int, cval: float, quick: bool, **shared: Any) -> None:
    """Forecast the distinct reads at a depth that exhausts the library."""
    check_confidence(cval)
    with _job(**shared) as (sample, write):
        last = extrap or ENDLESS * sample.kinds
        depths = last * np.arange(1, steps + 1) / steps if quick else np.array([last])
        estimate = _distinct(sample, cval, depths)
        tell(estimate.notes)
        if quick:
            write(preseq.heading(preseq.READS, "", quick) + preseq.rows(depths, estimate, quick))
        else:
            write(preseq.one_row("pop_size_estimate", estimate.triples()[0]))


@command.command("bound_pop")
@flags(common_flags, input_flags)
@flag("p", "max_num_points", type=click.IntRange(1, 50), default=10, help="The most rates to fit.")
@flag("t", "tolerance", type=click.FloatRange(0), default=1e-20, help="The least determinant.")
@flag("n", "bootstraps", type=click.IntRange(1, 10**6), default=500, help="The resamples.")
@flag("c", "clevel", default=0.95, help="The level of the interval.")
@flag("Q", "quick", is_flag=True, help="Leave out the interval.")
@flag("r", "seed", type=click.IntRange(0), default=408, help="Gives other resamples.")
@flag("", "threads", **IGNORED)
def bound_pop(
    max_num_points: int,
    tolerance: float,
    bootstraps: int,
    clevel: float,
    quick: bool,
    seed: int,
    **shared: Any,
) -> None:
    """Give a lower bound on the molecules in the library, seen or not."""
    check_confidence(clevel)
    with _job(**shared) as (sample, write):
        library = repaired(sample)
        tell(in_lab_words(library.notes))
        given = library.sample, max_num_points, tolerance
        if quick:
            write(
                "quadrature_estimated_unobs\tn_points\n{:.1f}\t{}\n".format(*moment_bound(*given))
            )
        else:
            bounds = resampled_bound(*given, bootstraps, clevel, seed)
            write(preseq.one_row("median_estimated_unobs", bounds))


def _depths(step: float, last: float, inclusive: bool) -> Iterator[Floats]:
    """Refuse too many rows at once, and return the depths in blocks."""
    if not last / step <= MOST_ROWS:
        raise InputError(f"A step of {step:g} gives over {MOST_ROWS:,} rows. Give a larger -s.")
    rows = math.floor(last / step)
    rows -= not inclusive and rows * step >= last
    starts = range(1, rows + 1, BLOCK)
    return (step * np.arange(start, min(start + BLOCK, rows + 1), dtype=float) for start in starts)


def _distinct(sample: Spectrum, confidence: float, depths: Floats) -> Estimate:
    return molecules(sample, times=depths / sample.draws, confidence=confidence)


def _curve(
    answer: Callable[[Floats], Estimate], depths: Iterator[Floats]
) -> Iterator[tuple[Floats, Estimate]]:
    """Answer for one block of rows after another, and tell each note once."""
    told: set[str] = set()
    for block in depths:
        estimate = answer(block)
        tell(note for note in estimate.notes if note not in told)
        told.update(estimate.notes)
        yield block, estimate


@contextmanager
def _job(
    file: str, hist: bool, vals: bool, pe: bool, seg_len: float, **outputs: Any
) -> Iterator[tuple[Spectrum, Writer]]:
    with _outputs(file, **outputs) as (describe, write):
        sample = _sample(file, hist, vals, pe, seg_len)
        describe(sample)
        yield sample, write


@contextmanager
def _outputs(
    file: str, output: Path | None, hist_out: Path | None, verbose: bool
) -> Iterator[tuple[Callable[[Spectrum], None], Writer]]:
    """Yield a function that reports on the histogram, and one that adds to the table."""
    if is_url(file):
        raise InputError("preseq reads a file, not a URL. For a database, use `unseen library`.")
    same = output and hist_out and output.resolve() == hist_out.resolve()
    if output and same and not output.is_char_device():
        raise InputError(f"-o and -hist-out both name {output}. Give each a file of its own.")

    def describe(sample: Spectrum) -> None:
        if verbose:
            click.echo(preseq.log(sample), err=True)
        if histogram:
            histogram.write_text(preseq.histogram(sample))

    with ExitStack() as files:
        # An output that cannot be written is reported before a long read, not after it.
        table, histogram = (
            path and files.enter_context(written_whole(path, [file])) for path in (output, hist_out)
        )
        yield describe, files.enter_context(table.open("w")).write if table else sys.stdout.write


def _sample(file: str, hist: bool, vals: bool, pe: bool, seg_len: float) -> Spectrum:
    if (hist or vals) and not recognises(file):
        shape = "histogram" if hist else "counts"
        samples: dict[str, Spectrum] = Source((file,), {"shape": shape}).samples()
    else:
        with _on_disk(file) as path:
            samples = _counted(path, file, pe, seg_len)
    if len(samples) != 1:
        raise InputError(f"{file} holds {len(samples)} libraries, not one. Use `unseen library`.")
    return next(iter(samples.values()))


def _counted(path: Path, file: str, pe: bool, seg_len: float) -> dict[str, Spectrum]:
    form = format_of(path)
    if form is None:
        raise InputError(f"{file} is not BAM, CRAM, SAM or BED. For counts, give -H or -V.")
    # Metrics and single-cell fragments hold molecules that are already counted.
    key = ("preseq-pe" if pe else "preseq") if "key" in OBEYED.get(form, ()) else None
    with progress_bar("Reading") as progress:
        found = read_molecules(path, file, file, Options(key=key, progress=progress), seg_len)
    samples = {name: sample for name, sample in found.spectra.items() if sample is not None}
    if not samples:
        raise InputError(" ".join(found.notes))
    tell([found.account, *found.notes])
    return samples


@contextmanager
def _on_disk(file: str) -> Iterator[Path]:
    """A pipe is copied, since its format is told by content before it is read."""
    if file != "-" and Path(file).is_file():
        yield Path(file)
        return
    if file != "-" and not Path(file).exists():
        raise InputError(f"Cannot read {file}: No such file.")
    with TemporaryDirectory(prefix="unseen-") as folder:
        try:
            with click.open_file(file, "rb") as pipe, Path(folder, "input").open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
        except OSError as error:
            raise InputError(f"Cannot copy {file} to a temporary file: {error.strerror}.") from None
        yield Path(folder, "input")
