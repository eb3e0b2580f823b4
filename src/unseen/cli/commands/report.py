import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from unseen.cli.design import read_replicates
from unseen.cli.libraries import libraries_of
from unseen.cli.options import amount
from unseen.cli.output import confidence_option, speak_of, tell, terms, terms_option
from unseen.cli.plotting import highlight_option, input_files, lasting_imports
from unseen.cli.saving import written_whole
from unseen.cli.source import Source, reading_options
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Samples, Survey
from unseen.values.terms import LIBRARY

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
@click.option(
    "--subject",
    type=click.Choice(["sites", "libraries", "texts"]),
    help="What the samples are; texts also suits logs.  [default: as the input shows]",
)
@click.option("--factor", metavar="COL", help="A treatment to test, with the sites as replicates.")
@click.option("--block", metavar="COL", help="With --factor: compare its levels within these.")
@click.option(
    "--budget", type=amount, help="For libraries: the further reads to share, such as 2G."
)
@click.option("--target", type=amount, help="For libraries: the molecules wanted, such as 20M.")
@click.option("--check", is_flag=True, help="Also test the forecast on each sample. Slower.")
@highlight_option
@terms_option
@confidence_option
def command(source: Source, output: Path, highlight: Sequence[str], **options: Any) -> None:
    """Write one offline page with the answers, tables, figures, methods and references.

    Sites get their completeness, a comparison at equal coverage, evenness and any test of a
    --factor. Libraries get the plate's plan, and texts and logs the growth of their vocabulary.
    """
    with lasting_imports():
        from unseen.show.report import report

    with written_whole(output, input_files(source)) as scratch:
        samples = _read(source, **options)
        # Tools such as featureCounts name their columns by path.
        named = (Path(name) for name in samples.names if Path(name).is_absolute())
        short = _shortener([*input_files(source), *named])
        names = {name: short(name) for name in samples.names}
        if len(set(names.values())) < len(names):
            names = {name: f"{names[name]} ({n})" for n, name in enumerate(names, 1)}
        page = report(
            _renamed(samples, names),
            notes=[short(terms().note(note)) for note in samples.notes],
            highlight=[names.get(name, name) for name in highlight],
            terms=terms().keeping(names.values()),
            **options,
        )
        scratch.write_text(page, "utf-8")
    tell([f"Wrote {output}."])


def _read(source: Source, **options: Any) -> Survey | Samples[Spectrum]:
    if options["factor"]:
        return read_replicates(source, options["factor"], options["block"])
    if options["subject"] == "libraries" or options["budget"] or options["target"]:
        speak_of(LIBRARY)
        return libraries_of(source)
    return source.samples(or_presence=True)


def _renamed(samples: Survey | Samples[Spectrum], names: dict[str, str]) -> Any:
    if isinstance(samples, Survey):
        stated = {names[name]: units for name, units in samples.stated_units.items()}
        return replace(samples, names=[*names.values()], stated_units=stated, unread={})
    return Samples({short: samples.get(name) for name, short in names.items()})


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
