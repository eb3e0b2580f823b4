"""Count inside a database or Spark, so that only the result comes back."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from unseen.reading.database_columns import completed, query_for
from unseen.reading.database_query import Query
from unseen.reading.database_table import Table, is_spark_frame, opened
from unseen.reading.database_url import is_url
from unseen.reading.options import Options
from unseen.reading.tally import BLANK_SAMPLE
from unseen.values.errors import InputError
from unseen.values.notes import number_of
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts, Sample, Samples

FOR_FILES_ONLY = (
    *("shape", "metadata", "group", "words", "characters", "ngram", "fold_case", "order"),
    *("sheet", "otu_label", "decimal", "lines", "memory"),
)


def is_database(source: object) -> bool:
    """Tell whether `source` is a URL, a DB-API connection or a Spark DataFrame.

    No driver is imported. Such a source may hold a password: never print it.
    """
    return is_url(source) or is_spark_frame(source) or hasattr(type(source), "cursor")


def read_database(source: Any, options: Options) -> Samples[Spectrum]:
    """Return each sample's spectrum. No label of a kind leaves the database.

    Uses the options table, kind, count, sample, unit, presence, units and pool. A lone sample
    is named after the table. Rows with a NULL or blank kind or unit are left out, and a note
    counts them. A NULL count is zero.

    >>> import sqlite3
    >>> birds = sqlite3.connect(":memory:")
    >>> _ = birds.execute("CREATE TABLE seen AS VALUES ('wren'), ('jay'), ('wren'), (NULL)")
    >>> samples = read_database(birds, Options(table="seen", kind=("column1",)))
    >>> samples, samples.notes
    ({'seen': Spectrum({1: 1, 2: 1})}, ('Left out 1 row without a kind.',))
    >>> birds.close()
    """
    return _read(source, options, spectra)


def count_database(source: Any, options: Options) -> Samples[Counts]:
    """Return each sample's count of each kind, for questions that need the labels.

    The options are those of `read_database`. One row a kind and sample comes back.
    """
    return _read(source, options, _counts)


def spectra(table: Table, query: Query, options: Options) -> Samples[Spectrum]:
    """Run the GROUP BY of a GROUP BY."""
    rows = table.ask(query.spectrum())
    notes = _checked(table, query, options, (row[3:] for row in rows))
    units = _units(table, query, options)
    classes: dict[str, Counter[int]] = defaultdict(Counter)
    for label, k, f, _, _ in rows:
        classes[label].update({k: f} if k else {})
    found = {
        label: Spectrum(counts, units=units.get(label, options.units)) if counts else None
        for label, counts in classes.items()
    }
    return _by_name(table, query, found, notes)


def _counts(table: Table, query: Query, options: Options) -> Samples[Counts]:
    rows = table.ask(query.counts())
    notes = _checked(table, query, options, (row[2:4] for row in rows))
    units = _units(table, query, options)
    found: dict[str, Counts] = defaultdict(Counts)
    for label, k, _, _, *parts in rows:
        counts = found[label]
        if k:
            kind = " | ".join(parts)
            counts[kind] = counts.get(kind, 0) + int(k)
            counts.units = units.get(label, options.units)
    return _by_name(table, query, {label: c or None for label, c in found.items()}, notes)


def _read(
    source: Any, options: Options, count: Callable[[Table, Query, Options], Samples[Sample]]
) -> Samples[Sample]:
    options.refuse(*FOR_FILES_ONLY, because="A database does its own counting")
    with opened(source, options.table) as table:
        options, notes = completed(table, options)
        samples = count(table, query_for(table, options), options)
    if not samples.names:
        raise InputError(f"{table.name} has no rows to count.")
    return Samples({name: samples.get(name) for name in samples.names}, [*notes, *samples.notes])


def _checked(
    table: Table, query: Query, options: Options, tallies: Iterable[tuple[Any, ...]]
) -> list[str]:
    """Refuse an impossible count, and write the note on blank rows."""
    left_out = 0
    for blanks, wrong in tallies:
        if wrong:
            raise InputError(
                f"{table.name}: {options.count!r} holds {wrong!r}, which is not a count. "
                "Use raw counts: whole numbers, none negative."
            )
        left_out += int(blanks)
    lacking = "a kind or a unit" if query.unit else "a kind"
    return [f"Left out {number_of(left_out, 'row')} without {lacking}."] if left_out else []


def _units(table: Table, query: Query, options: Options) -> dict[str, int]:
    """Count each sample's units, unless their number is given."""
    found: dict[str, int] = dict(table.ask(query.units())) if query.unit else {}
    most = max(found.values(), default=0)
    if options.units and options.units < most:
        raise InputError(f"--units is {options.units:,}, but {table.name} has {most:,} units.")
    return {} if options.units else found


def _by_name(
    table: Table, query: Query, found: dict[str, Sample | None], notes: list[str]
) -> Samples[Sample]:
    """Name the samples and sort them, since engines return rows in any order."""
    if not query.splits:
        return Samples({table.name: found[""]} if found else {}, notes)
    labels = sorted(found, key=lambda label: (not label, label.zfill(20 * label.isdigit())))
    kept = [label for label in labels if label or found[label]]
    return Samples({label or BLANK_SAMPLE: found[label] for label in kept}, notes)
