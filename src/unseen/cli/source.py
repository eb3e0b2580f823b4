"""The reading options that every command shares."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import click

from unseen.cli.output import tell
from unseen.cli.progress import progress_bar
from unseen.reading import read, read_counts
from unseen.reading.database_url import is_url
from unseen.reading.options import SHAPES, Options
from unseen.values.errors import InputError
from unseen.values.spectrum import Shares, Spectrum
from unseen.values.survey import Counts, Sample, Samples, Survey

OPTIONS = [
    click.option("--shape", metavar="NAME", help=f"The table's layout: {', '.join(SHAPES)}."),
    click.option("--kind", metavar="COL", multiple=True, help="The column that names the kind."),
    click.option("--count", metavar="COL", help="The column of counts."),
    click.option("--sample", metavar="COL", help="The column that names the sample."),
    click.option("--ignore", metavar="NAME", multiple=True, help="A column or row to leave out."),
    click.option("--sheet", metavar="NAME", help="The one sheet of a workbook to read."),
    click.option("--otu-label", metavar="LABEL", help="The label to read from a mothur file."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--unit", metavar="COL", help="Count presence in the units named by this column."),
    click.option("--presence", is_flag=True, help="Take the table's samples as sampling units."),
    click.option("--units", type=int, help="The number of sampling units, empty ones included."),
    click.option("--metadata", metavar="FILE", help="A table that describes the samples."),
    click.option("--group", metavar="COL", help="Pool the samples by this column."),
    click.option("--pool", is_flag=True, help="Pool all samples into one."),
    click.option("--words", is_flag=True, help="Count the words of a text."),
    click.option("--characters", is_flag=True, help="Count the characters of a text."),
    click.option("--lines", is_flag=True, help="Count whole lines."),
    click.option("--ngram", default=1, metavar="N", help="Count runs of N words or characters."),
    click.option("--fold-case/--keep-case", default=None, help="Whether A and a are the same."),
    click.option("--order", metavar="COL", help="The column that gives the order of the rows."),
    click.option("--unordered", is_flag=True, help="Ignore the order of the draws."),
    click.option("--table", metavar="NAME", help="The table to read from a database URL."),
    click.option("--memory", metavar="SIZE", help="The most memory to count with, such as 500MB."),
]
NAMES = [option.name for option in fields(Options)][: len(OPTIONS)]


@dataclass(frozen=True)
class Source:
    """The files named on the command line, and how to read them."""

    files: tuple[str, ...]
    options: dict[str, Any] = field(default_factory=dict)

    def samples(self) -> Samples[Spectrum]:
        """Read each sample, and say on stderr how it was read. See `.empty` for empty samples."""
        return self._read(read)

    def counts(self) -> Samples[Counts]:
        """Read each sample with the labels of its kinds, and say on stderr how it was read."""
        return self._read(read_counts)

    def survey(self) -> Survey:
        """Read the counts by unit and kind, and say on stderr how they were read."""
        counts = self.counts()
        return replace(Survey.of(counts), notes=counts.notes)

    def shares(self) -> Samples[Spectrum | Shares]:
        """Like `samples`, but amounts that are no counts, such as cover, give Shares."""
        samples = self.samples()
        return Samples({name: samples.get(name) for name in samples.names}, samples.notes)

    def _read(self, reader: Callable[..., Samples[Sample]]) -> Samples[Sample]:
        if not self.files and sys.stdin.isatty():
            raise InputError("Name a file to read, or pipe the data in.")
        urls = list(filter(is_url, self.files))
        if urls and len(self.files) > 1:
            raise InputError("Give a database URL alone, without other files.")
        source = urls[0] if urls else [Path(file) for file in self.files or ["-"]]
        with progress_bar("Reading") as progress:
            samples = reader(source, **self.options, progress=progress)
        tell(samples.notes)
        return samples


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILES and the reading options, gathered in its argument `source`."""

    @functools.wraps(command)
    def gathered(files: tuple[str, ...], **others: Any) -> None:
        options = {name: others.pop(name) for name in NAMES}
        command(source=Source(files, options), **others)

    decorated: Callable[..., None] = gathered
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return click.argument("files", nargs=-1)(decorated)
