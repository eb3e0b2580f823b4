"""A table that says where each individual, or each kind's plot, lies."""

from dataclasses import replace
from typing import Any, NamedTuple

from unseen.reading.assembly import survey_in
from unseen.reading.counting.part import AND, findings
from unseen.reading.options import Options
from unseen.reading.tables.cells import Naming, number_in
from unseen.reading.tables.vocabulary import SPECIES, role_of
from unseen.values.errors import InputError
from unseen.values.notes import Note, left_out, number_of, shortened


class Points(NamedTuple):
    """One record for each kind at each place."""

    kinds: list[str]
    x: list[float]
    y: list[float]
    notes: tuple[str, ...]


def read_points(source: Any, *, x: str, y: str, **options: Any) -> Points:
    """Read the columns `kind`, `x` and `y` of any table that `read` takes, as one map.

    Parameters
    ----------
    source
        A file, a folder, a Python or R object, or a database.
    x
        The column of the first coordinate.
    y
        The column of the second.
    **options
        The reading options, as for `read`.

    Examples
    --------
    >>> read_points([{"tree": "oak", "e": 1.5, "n": -2}], kind="tree", x="e", y="n")[:3]
    (['oak'], [1.5], [-2.0])
    """
    return points_in(source, Options.of(options, wants="labels"), x=x, y=y)


def points_in(source: Any, options: Options, *, x: str, y: str) -> Points:
    if not options.kind:
        raise InputError(f"A map needs {options.spell('kind')}, the column that names the kind.")
    if options.sample or options.group or options.by_presence:
        raise InputError("A table with coordinates is one map. Leave out its samples and units.")
    # With the place as part of the label, every format and shape of table serves as it is.
    whole = replace(options, kind=(*options.kind, x, y), pool=True, verbatim=True, ignore=())
    survey = survey_in(source, whole)
    # One flat list, since a list for each row would keep the garbage collector busy.
    parts = [part for label in next(iter(survey.values())) for part in label.rsplit(AND, 2)]
    cells, east, north = parts[::3], parts[1::3], parts[2::3]
    species = role_of(options.kind[0]) in SPECIES
    naming = Naming(species, options.fold_case, options.ignore, options.keep)
    distinct = list(dict.fromkeys(cells))
    named = naming.labels(distinct, [0] * len(distinct))
    rows, remarks = findings(named, distinct, [0] * len(distinct), naming, options)
    label_of = dict(zip(distinct, named.labels, strict=True))
    kept = [row for row, cell in enumerate(cells) if label_of[cell]]
    kinds = [label_of[cells[row]] for row in kept]
    account = f"With their places set apart, those are {number_of(len(set(kinds)), 'kind')}"
    clauses = [account, *left_out("row", (row.name for row in rows)), *remarks]
    return Points(
        kinds,
        [_coordinate(east[row], x, options.decimal) for row in kept],
        [_coordinate(north[row], y, options.decimal) for row in kept],
        (*survey.notes, Note("read", "; ".join(clauses) + ".", kinds=len(set(kinds)))),
    )


def _coordinate(cell: str, column: str, decimal: str | None) -> float:
    """A lone mark is a decimal mark, unless `decimal` says otherwise: 1,250 is 1.25."""
    if decimal is None and cell.lstrip("-").replace(".", "", 1).isdecimal():
        return float(cell)
    number = number_in(cell, decimal or ("," if cell.rfind(",") > cell.rfind(".") else "."))
    if number is None:
        raise InputError(
            f"Column {column!r} holds {shortened(cell)!r}, which is no coordinate. "
            "Write a plain number, or leave the cell blank to skip the row."
        )
    return float(number)
