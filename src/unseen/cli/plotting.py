"""The --plot option that several commands share. Only its use loads matplotlib."""

import functools
import gc
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from unseen.cli.output import tell, terms
from unseen.cli.relatives import RelatedSource
from unseen.cli.saving import written_whole
from unseen.cli.source import Source
from unseen.reading.assembly import samples_in, survey_in
from unseen.reading.databases.url import is_url
from unseen.values.errors import InputError
from unseen.values.stream import Stream
from unseen.values.survey import Survey

Command = Callable[..., None]
FORMS = {".png": "png", ".tif": "tiff", ".tiff": "tiff", ".svg": "svg", ".pdf": "pdf"}
INCHES = {"mm": 1 / 25.4, "cm": 1 / 2.54, "in": 1}
DATABASE_FILE = re.compile(r"\s*(sqlite|duckdb)[\w+]*:/*(?P<path>.+)", re.IGNORECASE)


def page_size(text: str) -> tuple[float, float | None]:
    """Read a width, or a width and a height, into inches.

    >>> page_size("7x5in"), page_size("254mm")
    ((7.0, 5.0), (10.0, None))
    """
    number, unit = r"(\d+(?:\.\d+)?)", "(mm|cm|in)"
    if size := re.fullmatch(
        rf"{number}(?:{unit}?[x×]{number})?{unit}", text.lower().replace(" ", "")
    ):
        width = round(float(size[1]) * INCHES[size[2] or size[4]], 9)
        height = round(float(size[3]) * INCHES[size[4]], 9) if size[3] else None
        if all(1 <= side <= 20 for side in (width, width if height is None else height)):
            return width, height
    raise ValueError(f"{text!r} is not a size such as 89mm, 18x12cm or 7x5in, of 1 to 20 inches.")


highlight_option = click.option(
    "--highlight", metavar="NAME", multiple=True, help="A sample to colour; the rest are grey."
)
OPTIONS = [
    click.option(
        "--plot",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Also draw the answer, as .png, .tiff, .svg or .pdf.",
    ),
    click.option(
        "--plot-size", type=page_size, metavar="WxH", help="Such as 18x12cm, or a width, as 89mm."
    ),
    click.option("--font-size", type=click.FloatRange(4, 40), metavar="PT", help="The plot's."),
    click.option("--title", metavar="TEXT", help="The plot's title."),
    click.option(
        "--xlabel", metavar="TEXT", multiple=True, help="For all panels, or one for each."
    ),
    click.option(
        "--ylabel", metavar="TEXT", multiple=True, help="For all panels, or one for each."
    ),
    highlight_option,
]
LOOKS = ("plot_size", "font_size", "title", "xlabel", "ylabel", "highlight", "colour_by")


@dataclass(frozen=True)
class DescribedSource(RelatedSource):
    """Reads a survey whatever is asked for, so as to know each sample's value in `column`."""

    column: str = ""
    levels: dict[str, str] = field(default_factory=dict)

    def read(self, reader: Callable[..., Any], **job: Any) -> Any:
        from unseen.measures.design import levels_of

        if job.get("wants") == "labels":
            job["unordered"] = True
        job |= {"wants": "survey", "about": (*job.get("about", ()), self.column)}
        job.setdefault("as_draws", reader is samples_in)
        survey: Survey = super().read(survey_in, **job)
        self.levels.update(levels_of(survey, self.column))
        if reader is survey_in:
            return survey
        if survey.count.dtype.kind == "f":
            return survey.shares()
        samples = survey.samples()
        if self.options.get("ordered") or any(plan.timed for plan in survey.plans):
            samples.update({n: s.timed() for n, s in samples.items() if isinstance(s, Stream)})
        return samples


@dataclass(frozen=True)
class Plot:
    """Where the picture goes, if one was asked for, and how it should look."""

    path: Path | None
    source: Source
    plot_size: tuple[float, float | None] | None = None
    font_size: float | None = None
    title: str | None = None
    xlabel: tuple[str, ...] = ()
    ylabel: tuple[str, ...] = ()
    highlight: tuple[str, ...] = ()
    colour_by: str | None = None

    @property
    def levels(self) -> dict[str, str] | None:
        """Each sample's group, once the source has been read."""
        return self.source.levels if isinstance(self.source, DescribedSource) else None

    def save(
        self, panels: Callable[[ModuleType], Sequence[Callable[..., object]]], columns: int = 3
    ) -> None:
        """Draw what `panels` picks from `unseen.show.plots`: plots with their data filled in."""
        if self.path is None:
            return
        with lasting_imports():
            from unseen.show import plots
            from unseen.show.plots.sheet import Page, render

        width, height = self.plot_size or (None, None)
        page = Page(width, height, self.title or "", self.xlabel, self.ylabel, self.font_size)
        shared: dict[str, Any] = {"highlight": self.highlight, "levels": self.levels}
        form = FORMS[self.path.suffix.lower()]
        with written_whole(self.path, input_files(self.source)) as scratch:
            sheet = render(panels(plots), form, page=page, columns=columns, terms=terms(), **shared)
            scratch.write_bytes(sheet.content)
        tell(sheet.notes)


def plot_option(command: Command) -> Command:
    """Give a command --plot and its looks as its argument `plot`. Goes after reading_options."""

    @functools.wraps(command)
    def gathered(source: Source, plot: Path | None, **rest: Any) -> None:
        looks = {name: given for name in LOOKS if (given := rest.pop(name, None))}
        if plot and plot.suffix.lower() not in FORMS:
            raise InputError(
                f"The plot's name must end in .png, .tiff, .svg or .pdf; found {plot.name}."
            )
        if looks and not plot:
            flag = next(iter(looks)).replace("_", "-")
            raise InputError(f"--{flag} changes a plot. Give --plot FILE too.")
        if column := looks.get("colour_by"):
            relate = getattr(source, "relate", None)
            source = DescribedSource(source.files, source.options, relate, column)
        command(source=source, plot=Plot(plot, source, **looks), **rest)

    decorated: Command = gathered
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return decorated


def grouped_plot_option(command: Command) -> Command:
    """As `plot_option`, with --colour-by."""
    colour_by = click.option(
        "--colour-by",
        "--color-by",
        metavar="COL",
        help="Colour the samples by this column, of the table or of --metadata.",
    )
    return plot_option(colour_by(command))


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the garbage collector off matplotlib's modules. Searching them is slow, and idle."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def input_files(source: Source) -> Iterator[Path]:
    """Everything that may be read: files, those in a folder, a database, the metadata and stdin."""
    for name in filter(None, [*(source.files or ["-"]), source.options.get("metadata")]):
        if in_file := DATABASE_FILE.match(name):
            # After three slashes, the path may be relative or absolute.
            yield from (Path(root + in_file["path"]).expanduser() for root in ("", "/"))
        elif not is_url(name):
            path = Path("/dev/stdin" if name == "-" else name)
            yield from (path, *path.rglob("*"))
