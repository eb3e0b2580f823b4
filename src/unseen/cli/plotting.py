"""The --plot option that several commands share. Only its use loads matplotlib."""

import functools
import gc
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from unseen.cli.output import tell
from unseen.cli.saving import written_whole
from unseen.cli.source import Source
from unseen.reading.databases.url import is_url
from unseen.values.errors import InputError

FORMS = ("png", "svg", "pdf")
DATABASE_FILE = re.compile(r"\s*(sqlite|duckdb)[\w+]*:/*(?P<path>.+)", re.IGNORECASE)

highlight_option = click.option(
    "--highlight", metavar="NAME", multiple=True, help="A sample to colour; the rest are grey."
)


@dataclass(frozen=True)
class Plot:
    """Where the picture goes, if one was asked for."""

    path: Path | None
    highlight: tuple[str, ...]
    source: Source

    def save(
        self, panels: Callable[[ModuleType], Sequence[Callable[..., object]]], columns: int = 3
    ) -> None:
        """Draw what `panels` picks from `unseen.show.plots`: plots with their data filled in."""
        if self.path is None:
            return
        with lasting_imports():
            from unseen.show import plots
            from unseen.show.plots.sheet import render

        with written_whole(self.path, input_files(self.source)) as scratch:
            chosen = [functools.partial(each, highlight=self.highlight) for each in panels(plots)]
            sheet = render(chosen, _form(self.path), columns=columns)
            scratch.write_bytes(sheet.content)
        tell(sheet.notes)


def plot_option(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --plot and --highlight as its argument `plot`. Goes after reading_options."""

    @functools.wraps(command)
    def gathered(
        source: Source, plot: Path | None, highlight: tuple[str, ...], **rest: Any
    ) -> None:
        if plot and _form(plot) not in FORMS:
            raise InputError(f"The plot's name must end in .png, .svg or .pdf; found {plot.name}.")
        if highlight and not plot:
            raise InputError("--highlight colours a plot. Give --plot FILE too.")
        command(source=source, plot=Plot(plot, highlight, source), **rest)

    return click.option(
        "--plot",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Also draw the answer, as .png, .svg or .pdf.",
    )(highlight_option(gathered))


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


def _form(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
