from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from unseen.cli.output import confidence_option, tell
from unseen.cli.plotting import highlight_option, input_files, lasting_imports
from unseen.cli.saving import written_whole
from unseen.cli.source import Source, reading_options


@click.command("report")
@reading_options
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The page to write, such as report.html.",
)
@click.option("--title", help="The page's heading.")
@click.option("--check", is_flag=True, help="Also test the forecast on each sample. Slower.")
@highlight_option
@confidence_option
def command(source: Source, output: Path, **options: Any) -> None:
    """Write one offline page with the answer, plots, tables and methods."""
    with lasting_imports():
        from unseen.show.report import report

    with written_whole(output, input_files(source)) as scratch:
        samples = source.samples()
        notes = _without_folders(samples.notes, source)
        scratch.write_text(report(samples, notes=notes, **options), "utf-8")
    tell([f"Wrote {output}."])


def _without_folders(notes: Sequence[str], source: Source) -> Sequence[str]:
    """The page is for sharing, and a path may name its owner."""
    folders = {str(path.parent / "_")[:-1] for path in input_files(source) if path.parent.name}
    for folder in sorted(folders, key=len, reverse=True):
        notes = [note.replace(folder, "") for note in notes]
    return notes
