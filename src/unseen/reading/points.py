"""A table that says where each individual, or each kind's plot, lies."""

from typing import Any, NamedTuple

from unseen.reading import read_counts
from unseen.reading.labels import Naming
from unseen.reading.numerals import number_in
from unseen.reading.options import Options
from unseen.reading.vocabulary import SPECIES, role_of
from unseen.values.errors import InputError
from unseen.values.notes import number_of, shortened


class Points(NamedTuple):
    """One record for each kind at each place."""

    kinds: list[str]
    x: list[float]
    y: list[float]
    notes: tuple[str, ...]


def read_points(source: Any, *, x: str, y: str, **options: Any) -> Points:
    """Read the columns `kind`, `x` and `y` of any table that `read` takes, as one map.

    >>> read_points([{"tree": "oak", "e": 1.5, "n": -2}], kind="tree", x="e", y="n")[:3]
    (['oak'], [1.5], [-2.0])
    """
    chosen = Options.of(options)
    if not chosen.kind:
        raise InputError("A map needs --kind, the column that names the kind.")
    if chosen.sample or chosen.group or chosen.by_presence:
        raise InputError("A table with coordinates is one map. Leave out its samples and units.")
    # With the place as part of the label, every format and shape of table serves as it is.
    found = read_counts(source, **options | {"kind": (*chosen.kind, x, y), "pool": True})
    counts = next(iter(found.values()), None)
    if not counts:
        raise InputError(f"No row has a kind and both coordinates, {x!r} and {y!r}.")
    # One flat list, since a list for each row would keep the garbage collector busy.
    parts = [part for label in counts for part in label.rsplit(" | ", 2)]
    cells, east, north = parts[::3], parts[1::3], parts[2::3]
    naming = Naming(role_of(chosen.kind[0]) in SPECIES, chosen.fold_case, chosen.ignore)
    distinct = list(dict.fromkeys(cells))
    labels, remarks = naming.labels(distinct, [1] * len(distinct))
    label_of = dict(zip(distinct, labels, strict=True))
    kept = [row for row, cell in enumerate(cells) if label_of[cell]]
    kinds = [label_of[cells[row]] for row in kept]
    account = f"With their places set apart, those are {number_of(len(set(kinds)), 'kind')}"
    return Points(
        kinds,
        [_coordinate(east[row], x, chosen.decimal) for row in kept],
        [_coordinate(north[row], y, chosen.decimal) for row in kept],
        (*found.notes, "; ".join([account, *remarks]) + "."),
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
