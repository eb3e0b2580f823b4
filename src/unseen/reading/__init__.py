"""Turn files, frames and databases into samples. No other code touches input.

A format gives a table of text cells, `planning` makes its Plan, `counting` follows that to a
Survey or to spectra, and `assembly` gathers the inputs into samples.
"""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from unseen.reading.assembly import samples_in, survey_in
from unseen.reading.options import Keywords, Options
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts, Samples, Survey

Given = ParamSpec("Given")
Result = TypeVar("Result")


def _takes(
    keywords: Callable[Given, Keywords],
) -> Callable[[Callable[..., Result]], Callable[Concatenate[Any, Given], Result]]:
    """Spell the keywords out in a reader's signature, for help, editors and type checkers."""

    def decorate(reader: Callable[..., Result]) -> Callable[Concatenate[Any, Given], Result]:
        own = inspect.signature(reader)
        parameters = [own.parameters["source"], *inspect.signature(keywords).parameters.values()]
        reader.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        return reader

    return decorate


@_takes(Keywords)
def read(source: Any, **keywords: Any) -> Samples[Spectrum]:
    """Return the samples in `source` by name. The result's `notes` say how they were read.

    `source` is a path, a list of `Path`s, a folder, an open file, a list, a dictionary, an array,
    a data frame, or a database connection or URL. Draws that have an order give a Stream.
    The keywords are the command's reading options; docs/formats.md explains them. Where the input
    could be read in several ways, an InputError gives each with its totals and its keywords.

    Parameters
    ----------
    source
        A file, a folder, a Python or R object, or a database.
    **keywords
        The reading options, such as `kind`, `sample`, `shape` or `presence`.

    Examples
    --------
    >>> samples = read({"pond": {"newt": 4, "frog": 1}, "bog": {"frog": 2}})
    >>> samples
    {'pond': Spectrum({1: 1, 4: 1}), 'bog': Spectrum({2: 1})}
    >>> samples.notes
    ('Read the dict as counts by kind: 2 samples, 2 kinds, 7 draws.',)
    """
    return samples_in(source, Options.of(keywords))


@_takes(Keywords)
def read_counts(source: Any, **keywords: Any) -> Samples[Counts]:
    """Like `read`, but keep the labels: each sample is a dictionary from kind to count.

    A histogram has no labels, and is refused.

    Parameters
    ----------
    source
        A file, a folder, a Python or R object, or a database.
    **keywords
        The reading options, as for `read`.

    Examples
    --------
    >>> read_counts(["the cat and the hat"], words=True)
    {'sample': {'the': 2, 'cat': 1, 'and': 1, 'hat': 1}}
    """
    return survey_in(source, Options.of(keywords, wants="labels")).counts()


@_takes(Keywords)
def read_survey(source: Any, **keywords: Any) -> Survey:
    """Like `read`, but keep the table's structure: its kinds, units, metadata, order and Plan.

    Parameters
    ----------
    source
        A file, a folder, a Python or R object, or a database.
    **keywords
        The reading options, as for `read`.

    Examples
    --------
    >>> rows = [("A", "wood", 3, 1), ("B", "wood", 0, 2), ("C", "field", 5, 0)]
    >>> survey = read_survey([dict(zip(["plot", "habitat", "oak", "ash"], r)) for r in rows])
    >>> survey.group("habitat").counts()
    {'wood': {'oak': 3, 'ash': 3}, 'field': {'oak': 5}}
    """
    return survey_in(source, Options.of(keywords, wants="survey"))


@_takes(Keywords)
def read_libraries(source: Any, **keywords: Any) -> Samples[Spectrum]:
    """Like `read`, but as the commands `library` and `plate` do.

    The lanes and mates of a library's FASTQ files count as one. A log or a table of statistics
    is refused, unless a keyword says what it counts.

    Parameters
    ----------
    source
        A file, a folder, a Python or R object, or a database.
    **keywords
        The reading options, as for `read`.
    """
    from unseen.reading.sequencing.plates import libraries_in

    return libraries_in(source, Options.of(keywords))
