import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from unseen.cli.output import confidence_option, tell
from unseen.cli.plotting import highlight_option, input_files, lasting_imports
from unseen.cli.saving import written_whole
from unseen.cli.source import Source, reading_options
from unseen.values.notes import Note
from unseen.values.survey import Samples

ANY_FOLDER = r"/(?:[^\s/]+/)+|[A-Z]:\\(?:[^\s\\]+\\)+"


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
def command(source: Source, output: Path, highlight: Sequence[str], **options: Any) -> None:
    """Write one offline page with the answer, plots, tables and methods."""
    with lasting_imports():
        from unseen.show.report import report

    with written_whole(output, input_files(source)) as scratch:
        samples = source.samples()
        # Tools such as featureCounts name their columns by path.
        named = (Path(name) for name in samples.names if Path(name).is_absolute())
        short = _shortener([*input_files(source), *named])
        names = {name: short(name) for name in samples.names}
        if len(set(names.values())) < len(names):
            names = {name: f"{names[name]} ({n})" for n, name in enumerate(names, 1)}
        unread = {names[name]: Note("unread", short(why)) for name, why in samples.unread.items()}
        shown = Samples({names[name]: samples.get(name) for name in names}, unread=unread)
        chosen = [names.get(name, name) for name in highlight]
        page = report(shown, notes=map(short, samples.notes), highlight=chosen, **options)
        scratch.write_text(page, "utf-8")
    tell([f"Wrote {output}."])


def _shortener(paths: Iterable[Path]) -> Callable[[str], str]:
    """The page is for sharing, and a path may name its owner.

    Of each folder, keep only as much as tells two files of one name apart.
    """
    namesakes: dict[str, set[Path]] = defaultdict(set)
    for path in paths:
        namesakes[path.name.partition(".")[0]].add(path.parent)
    kept: dict[str, str] = {}
    for folders in namesakes.values():
        parts = {folder: folder.parts[bool(folder.anchor) :] for folder in folders}
        depths = range(max(map(len, parts.values())) + 1)
        ends = ({folder: each[::-1][:depth] for folder, each in parts.items()} for depth in depths)
        apart = next((end for end in ends if len(set(end.values())) == len(folders)), {})
        for folder, end in apart.items():
            whole, short = (str(each / "_")[:-1] for each in (folder, Path(*end[::-1])))
            kept[whole] = max(kept.get(whole, ""), short, key=len)
    known = [re.escape(folder) for folder in sorted(kept, key=len, reverse=True) if folder[1:]]
    pattern = re.compile(rf"(?<![\w./-])(?:{'|'.join([*known, ANY_FOLDER])})")
    return partial(pattern.sub, lambda folder: kept.get(folder[0], ""))
