"""preseq's command line and layout, with this package's curves behind them."""

import math
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

from unseen.cli.output import tell
from unseen.cli.progress import progress_bar
from unseen.cli.saving import written_whole
from unseen.cli.source import Source
from unseen.measures.library import molecules
from unseen.reading.databases.url import is_url
from unseen.reading.options import Options
from unseen.reading.sequencing import OBEYED, read_molecules, recognises
from unseen.reading.sequencing.formats import format_of
from unseen.show import preseq
from unseen.values.arguments import Floats, check_confidence
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Spectrum

MOST_ROWS = 2_000_000
IGNORED: dict[str, Any] = {"expose_value": False, "help": "Accepted, and has no effect."}
POSITIVE = click.FloatRange(0, 1e18, min_open=True)
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def flag(short: str, long: str, **settings: Any) -> Decorator:
    """preseq's long flags have one dash. Two are accepted as well."""
    spellings = [f"-{short}"] * bool(short) + [f"-{long}", f"--{long}"]
    return click.option(*spellings, show_default=True, **settings)


def about(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(context.command.help)
        context.exit()


SHARED = [
    click.argument("file"),
    flag("o", "output", type=Path, help="Write here, not to stdout."),
    flag("s", "step", type=POSITIVE, default=1e6, help="The reads between two rows."),
    flag("B", "bam", is_flag=True, expose_value=False, help="Not needed: the content tells."),
    flag("P", "pe", is_flag=True, help="Key by both ends of a pair."),
    flag("H", "hist", is_flag=True, help="FILE is a histogram: count, molecules."),
    flag("V", "vals", is_flag=True, help="FILE has one count on each line."),
    flag("l", "seg_len", type=POSITIVE, default=5000, help="The longest pair that -pe joins."),
    flag("v", "verbose", is_flag=True, help="Describe the counts on stderr."),
    flag("", "hist-out", type=Path, help="Write the histogram here too."),
    flag("r", "seed", **IGNORED),
    flag("t", "threads", **IGNORED),
    flag("", "about", is_flag=True, is_eager=True, expose_value=False, callback=about),
]


def shared_flags(function: Callable[..., None]) -> Callable[..., None]:
    for decorator in reversed(SHARED):
        function = decorator(function)
    return function


@click.group(
    "preseq",
    invoke_without_command=True,
    context_settings={"help_option_names": ["-?", "-h", "-help", "--help"]},
)
@click.pass_context
def command(context: click.Context) -> None:
    """Stand in for preseq's lc_extrap and c_curve."""
    if context.invoked_subcommand is None:
        from importlib.metadata import version

        # Pipelines take the text between "Version: " and "Usage:".
        click.echo(f"Version: unseen-{version('unseen')}\n\n{context.get_help()}", err=True)


@command.command("lc_extrap")
@shared_flags
@flag("e", "extrap", type=POSITIVE, default=1e10, help="The rows stop short of this depth.")
@flag("c", "cval", default=0.95, help="The level of the intervals.")
@flag("Q", "quick", is_flag=True, help="Leave out the intervals.")
@flag("n", "boots", **IGNORED)
@flag("", "bootstraps", **IGNORED)
@flag("x", "terms", **IGNORED)
@flag("D", "defects", is_flag=True, **IGNORED)
def lc_extrap(step: float, extrap: float, cval: float, quick: bool, **shared: Any) -> None:
    """Forecast the distinct reads at greater depths."""
    check_confidence(cval)
    depths = _depths(step, extrap)
    depths = depths[depths < extrap]

    def curve(sample: Spectrum) -> str:
        return preseq.lc_extrap(depths, _distinct(sample, depths, cval), limits=not quick)

    _run(curve, **shared)


@command.command("c_curve")
@shared_flags
def c_curve(step: float, **shared: Any) -> None:
    """Count the distinct reads at smaller depths."""

    def curve(sample: Spectrum) -> str:
        depths = _depths(max(step // 1, 1), sample.draws)
        if not depths.size:
            tell([f"The step is longer than the {sample.draws:,} reads. Give a smaller -s."])
        return preseq.c_curve(depths, _distinct(sample, depths).value)

    _run(curve, **shared)


def _depths(step: float, last: float) -> Floats:
    if not last / step <= MOST_ROWS:
        raise InputError(f"A step of {step:g} gives over {MOST_ROWS:,} rows. Give a larger -s.")
    return step * np.arange(1.0, math.floor(last / step) + 1)


def _distinct(sample: Spectrum, depths: Floats, confidence: float = 0.95) -> Estimate:
    estimate = molecules(sample, times=depths / sample.draws, confidence=confidence)
    tell(estimate.notes)
    return estimate


def _run(
    curve: Callable[[Spectrum], str],
    file: str,
    output: Path | None,
    hist_out: Path | None,
    verbose: bool,
    **reading: Any,
) -> None:
    if (
        output
        and hist_out
        and output.resolve() == hist_out.resolve()
        and not output.is_char_device()
    ):
        raise InputError(f"-o and -hist-out both name {output}. Give each a file of its own.")
    with ExitStack() as files:
        # An output that cannot be written is reported before a long read, not after it.
        table, histogram = (
            path and files.enter_context(written_whole(path, [file])) for path in (output, hist_out)
        )
        sample = _sample(file, **reading)
        if verbose:
            click.echo(preseq.log(sample), err=True)
        if histogram:
            histogram.write_text(preseq.histogram(sample))
        if table:
            table.write_text(curve(sample))
        else:
            click.echo(curve(sample), nl=False)


def _sample(file: str, hist: bool, vals: bool, pe: bool, seg_len: float) -> Spectrum:
    if is_url(file):
        raise InputError("preseq reads a file, not a URL. For a database, use `unseen library`.")
    if (hist or vals) and not recognises(file):
        shape = "histogram" if hist else "counts"
        samples: dict[str, Spectrum] = Source((file,), {"shape": shape}).samples()
    else:
        with TemporaryDirectory(prefix="unseen-") as folder:
            samples = _counted(_on_disk(file, Path(folder)), file, pe, seg_len)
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


def _on_disk(file: str, folder: Path) -> Path:
    """A pipe is copied, since its format is told by content before it is read."""
    if file != "-" and Path(file).is_file():
        return Path(file)
    if file != "-" and not Path(file).exists():
        raise InputError(f"Cannot read {file}: No such file.")
    try:
        with click.open_file(file, "rb") as pipe, (folder / "input").open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
    except OSError as error:
        raise InputError(f"Cannot copy {file} to a temporary file: {error.strerror}.") from None
    return folder / "input"
