"""The reading options that every command shares."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import click

from unseen.cli.output import introduce
from unseen.cli.progress import progress_bar
from unseen.reading.assembly import samples_in, survey_in
from unseen.reading.databases.url import is_url
from unseen.reading.options import KEYWORDS, SHAPES, Options
from unseen.values.errors import InputError
from unseen.values.spectrum import Shares, Spectrum
from unseen.values.survey import Counts, Samples, Survey

Result = TypeVar("Result")


def _columns(flag: str, help: str) -> Callable[[Any], Any]:
    return click.option(flag, metavar="COL", multiple=True, help=f"{help} May be repeated.")


def _single(flag: str, metavar: str, help: str) -> Callable[[Any], Any]:
    """Left to itself, a flag that is given twice would drop its first value."""

    def only(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> str | None:
        if len({*given}) > 1:
            raise click.UsageError(f"Give {flag} only once.")
        return given[0] if given else None

    return click.option(flag, metavar=metavar, multiple=True, callback=only, help=help)


OPTIONS = [
    click.option("--shape", metavar="NAME", help=f"The table's layout: {', '.join(SHAPES)}."),
    _columns("--kind", "The column that names the kind."),
    _columns("--count", "The column of counts."),
    _columns("--sample", "The column that names the sample."),
    click.option("--columns", metavar="FIRST:LAST", multiple=True, help="A block of counts."),
    click.option("--ignore", metavar="NAME", multiple=True, help="A column or row to leave out."),
    click.option(
        "--keep", metavar="NAME", multiple=True, help="A column or row to count after all."
    ),
    click.option("--repeated", metavar="add|apart", help="What to do with lines of one name."),
    click.option(
        "--any-rank", is_flag=True, help="Count rows without a species by their lowest rank."
    ),
    click.option("--missing", type=int, metavar="0|1", help="The count that NA stands for."),
    click.option(
        "--as-counts", is_flag=True, help="Numbers that look like cover or 0/1 are counts."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1251."),
    _single("--sheet", "NAME", "The one sheet, or object of an R file, to read; * for all."),
    click.option("--otu-label", metavar="LABEL", help="The label to read from a mothur file."),
    _columns("--unit", "Count presence in the units named by this column."),
    click.option("--presence", is_flag=True, help="Take the table's samples as sampling units."),
    click.option("--units", type=int, help="The number of sampling units, empty ones included."),
    _single("--metadata", "FILE", "A table that describes the samples."),
    _single("--metadata-sheet", "NAME", "The sheet, or R object, that holds that table."),
    _columns("--group", "Pool the samples by this column."),
    click.option("--pool", is_flag=True, help="Pool all samples into one."),
    click.option("--words", is_flag=True, help="Count the words of a text."),
    click.option("--characters", is_flag=True, help="Count the characters of a text."),
    click.option("--lines", is_flag=True, help="Count whole lines."),
    click.option("--ngram", default=1, metavar="N", help="Count runs of N words or characters."),
    click.option("--fold-case/--keep-case", default=None, help="Whether A and a are the same."),
    _single("--order", "COL", "The column that gives the order of the rows."),
    click.option("--ordered", is_flag=True, help="The rows stand in the order in which they came."),
    click.option("--unordered", is_flag=True, help="Ignore the order of the draws."),
    click.option(
        "--independent", is_flag=True, help="Ask about random further draws, not further units."
    ),
    click.option("--umi", metavar="TAG", help="Tell molecules apart by this tag, such as RX."),
    click.option("--no-umi", is_flag=True, help="Ignore the UMIs that the reads carry."),
    click.option("--cell", metavar="TAG", help="The tag of the cell barcode, such as CB."),
    click.option("--no-cell", is_flag=True, help="Ignore the cell barcodes that the reads carry."),
    click.option("--gene", metavar="TAG", help="The gene's tag, for single cells."),
    click.option(
        "--key", metavar="NAME", help="What a molecule is: molecule, preseq or preseq-pe."
    ),
    click.option("--bed", metavar="NAME", help="What a line of BED stands for."),
    click.option("--optical/--no-optical", default=None, help="Set optical duplicates aside."),
    _single("--table", "NAME", "The table to read from a database URL."),
    click.option("--memory", metavar="SIZE", help="The most memory to count with, such as 500MB."),
]
SWITCHES = {"no_umi": "umi", "no_cell": "cell"}
NAMES = [*(name for name in KEYWORDS if name not in ("shares", "progress")), *SWITCHES]


@dataclass(frozen=True)
class Source:
    """The files named on the command line, and how to read them.

    Each way of reading says on stderr how the input was read.
    """

    files: tuple[str, ...]
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def in_order(self) -> bool:
        """Whether the user gave the order, or vouched for it."""
        return self.options.get("order") is not None or bool(self.options.get("ordered"))

    def samples(self, **job: Any) -> Samples[Spectrum]:
        """Read each sample's spectrum. See `.empty` for the samples in which nothing was seen."""
        return self.read(samples_in, **job)

    def shares(self) -> Samples[Spectrum | Shares]:
        """Like `samples`, but amounts that are no counts, such as cover, give Shares."""
        return self.read(samples_in, shares=True)

    def survey(self, described: bool = False, **job: Any) -> Survey:
        """Read the counts by unit and kind. If `described`, keep their metadata and order too."""
        return self.read(survey_in, wants="survey" if described else "labels", **job)

    def counts(self) -> Samples[Counts]:
        return self.survey().counts()

    def read(self, reader: Callable[[Any, Options], Result], **job: Any) -> Result:
        if not self.files and sys.stdin.isatty():
            raise InputError("Name a file to read, or pipe the data in.")
        urls = list(filter(is_url, self.files))
        if urls and len(self.files) > 1:
            raise InputError("Give a database URL alone, without other files.")
        source = urls[0] if urls else [Path(file) for file in self.files or ["-"]]
        with progress_bar("Reading") as progress:
            found = reader(source, self.checked(progress=progress, **job))
        introduce(found)
        return found

    def checked(self, **job: Any) -> Options:
        context = click.get_current_context(silent=True)
        typed = context.meta.get("arguments", ()) if context else ()
        # A URL may hold a password.
        command = (
            "unseen",
            *("URL" if is_url(word.split("=", 1)[-1]) or is_url(word) else word for word in typed),
        )
        return Options.of(self.options, command=command, **job)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILES and the reading options, gathered in its argument `source`."""

    @functools.wraps(command)
    def gathered(files: tuple[str, ...], **others: Any) -> None:
        options = {name: others.pop(name) for name in NAMES}
        for switch, name in SWITCHES.items():
            if options.pop(switch):
                if options[name]:
                    raise InputError(f"Give only one of --{name} and --no-{name}.")
                options[name] = False
        command(source=Source(files, options), **others)

    decorated: Callable[..., None] = gathered
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return click.argument("files", nargs=-1)(decorated)
