"""Turn files, frames and databases into samples. No other code touches input.

A format (`formats/`) gives a table of text cells, a shape (`shapes/`) turns that into a tally of
kinds at places, and `assembly` groups the places into samples.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from unseen.reading.account import Account, notes_on, totals_of
from unseen.reading.assembly import Found, Sample, assemble, counts_of, spectra_of
from unseen.reading.database import count_database, is_database, read_database
from unseen.reading.options import Options
from unseen.reading.sources import name_of, parts_of
from unseen.reading.tally import Part
from unseen.reading.workspace import Workspace
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts, Samples, Survey


def read(source: Any, **options: Any) -> Samples[Spectrum]:
    """Return the samples in `source` by name. The result's `notes` say how they were read.

    `source` is a path, a list of `Path`s, a folder, an open file, a list, a dictionary, an array,
    a data frame, or a database connection or URL. Draws that have an order give a Stream.
    The keywords are the command's reading options, such as `kind=`, `count=`, `sample=`,
    `shape=` and `words=True`; docs/formats.md lists them. Where the input could be read in two
    ways, an InputError names the option for each.

    >>> samples = read({"pond": {"newt": 4, "frog": 1}, "bog": {"frog": 2}})
    >>> samples
    {'pond': Spectrum({1: 1, 4: 1}), 'bog': Spectrum({2: 1})}
    >>> samples.notes
    ('Read the dict as counts by kind: 2 samples, 2 kinds, 7 draws.',)
    """
    return _read(source, Options.of(options), spectra_of, read_database)


def read_counts(source: Any, **options: Any) -> Samples[Counts]:
    """Like `read`, but keep the labels: each sample is a dictionary from kind to count.

    A histogram has no labels, and is refused.

    >>> read_counts(["the cat and the hat"], words=True)
    {'sample': {'the': 2, 'cat': 1, 'and': 1, 'hat': 1}}
    """
    unordered = Options.of(options | {"unordered": True, "order": None})
    return _read(source, unordered, counts_of, count_database)


def _read(
    source: Any,
    options: Options,
    from_part: Callable[[Part, str, Options], Found[Sample]],
    from_database: Callable[[Any, Options], Samples[Sample]],
) -> Samples[Sample]:
    if not is_database(source):
        options.refuse("table", because="The input is not a database")
        with Workspace(options) as workspace:
            return assemble(parts_of(source, workspace), from_part, name_of(source), options)
    samples = from_database(source, options)
    found = {name: samples.get(name) for name in samples.names}
    how = "records" if options.count is None else "counts"
    account = Account("the table", how, totals_of([*found.values()]), notes=samples.notes)
    return Samples(found, notes_on([account], samples.empty))


def read_survey(source: Any, **options: Any) -> Survey:
    """Like `read`, but keep the table's structure: labels, units and their metadata."""
    counts = read_counts(source, **options)
    return replace(Survey.of(counts), notes=counts.notes)
