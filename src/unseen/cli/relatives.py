"""The options --tree, --traits and --distances, which make the Hill numbers those of relatives."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from unseen.cli.output import tell
from unseen.cli.source import Source
from unseen.values.errors import InputError
from unseen.values.survey import Samples, Survey

FILES = ("tree", "traits", "distances")
# The files that each further option goes with.
GOES_WITH = {
    "reference_time": ("tree",),
    "mean": ("tree",),
    "tau": ("traits", "distances"),
    "traits_sheet": ("traits", "distances"),
    "trait": ("traits",),
    "category": ("traits",),
    "drop_missing": FILES,
}


def _number_or_word(text: str) -> float | str:
    return text if text.isalpha() else float(text)


def _file(flag: str, help: str) -> Callable[[Any], Any]:
    return click.option(flag, type=click.Path(path_type=Path), metavar="FILE", help=help)


OPTIONS = [
    _file("--tree", "A Newick or Nexus tree, for phylogenetic diversity."),
    click.option(
        "--reference-time",
        type=_number_or_word,
        metavar="T|root",
        help="How far back branches count.  [default: to the ancestor of the kinds seen]",
    ),
    click.option("--mean", is_flag=True, help="Divide by that time, for effective lineages."),
    _file("--traits", "A table of each kind's traits, for functional diversity."),
    click.option("--trait", metavar="COL", multiple=True, help="A trait to use; by default, all."),
    click.option("--category", metavar="COL", multiple=True, help="A trait that is no number."),
    _file("--distances", "Or a square matrix of distances between the kinds."),
    click.option("--traits-sheet", metavar="NAME", help="The sheet that holds either of those."),
    click.option(
        "--tau",
        type=_number_or_word,
        metavar="D|mean",
        help="The distance at which kinds are distinct.  [default: the area over all]",
    ),
    click.option("--drop-missing", is_flag=True, help="Leave out the kinds that the file lacks."),
]


@dataclass(frozen=True)
class RelatedSource(Source):
    relate: Callable[[Survey], Samples[Any]] | None = None

    def samples(self, **job: Any) -> Samples[Any]:
        if not self.relate:
            return super().samples(**job)
        return self.samples_of(self.survey(as_draws=True))

    def shares(self) -> Samples[Any]:
        from unseen.reading.assembly import survey_in

        if not self.relate:
            return super().shares()
        return self.samples_of(self.read(survey_in, wants="labels", shares=True))

    def samples_of(self, survey: Survey) -> Samples[Any]:
        if not self.relate:
            return survey.samples()
        samples = self.relate(survey)
        tell(note for note in samples.notes if note not in survey.notes)
        return samples


def relatives_options(command: Callable[..., None]) -> Callable[..., None]:
    """Make the command's `source` a RelatedSource. Goes right after reading_options."""

    @functools.wraps(command)
    def gathered(source: Source, **others: Any) -> None:
        given = {name: others.pop(name) for name in (*FILES, *GOES_WITH)}
        files = [name for name in FILES if given[name]]
        if len(files) > 1:
            raise InputError("Give only one of --tree, --traits and --distances.")
        for name, needs in GOES_WITH.items():
            if (
                given[name] not in (None, ())
                and given[name] is not False
                and not {*files} & {*needs}
            ):
                flags = " or ".join(f"--{each}" for each in needs)
                raise InputError(f"--{name.replace('_', '-')} goes with {flags}.")
        relate = _relation(**given) if files else None
        command(source=RelatedSource(source.files, source.options, relate), **others)

    decorated: Callable[..., None] = gathered
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return decorated


def _relation(**given: Any) -> Callable[[Survey], Samples[Any]]:
    from unseen.measures.relatives import with_traits, with_tree
    from unseen.reading.traits import read_distances, read_traits
    from unseen.reading.trees import read_tree

    if given["tree"]:
        options = {name: given[name] for name in ("reference_time", "mean", "drop_missing")}
        return functools.partial(with_tree, tree=read_tree(given["tree"]), **options)
    sheet = given["traits_sheet"]
    traits = (
        read_traits(given["traits"], use=given["trait"], categories=given["category"], sheet=sheet)
        if given["traits"]
        else read_distances(given["distances"], sheet=sheet)
    )
    options = {name: given[name] for name in ("tau", "drop_missing")}
    return functools.partial(with_traits, traits=traits, **options)
