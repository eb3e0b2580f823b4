"""Rows of results as people read them: in their own words, with each note once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from unseen.values.display import Cell, Row, labelled_notes, sizes_for_people, times
from unseen.values.terms import Terms


class Shown(NamedTuple):
    rows: list[Row]
    """Numbers are still numbers. `display.for_people` rounds a cell."""
    notes: list[str]


def shown(rows: Sequence[Row], terms: Terms, label: str = "sample") -> Shown:
    """Reword a table. The `label` is the column that names what a note is about.

    >>> shown([{"kinds": 7, "t": 1.0, "horizon": 0.475}], Terms.named("species")).rows
    [{'species': 7, 't': 1.0, 'times': '2x', 'horizon': '1.48x'}]
    """
    columns = [name for row in rows[:1] for name in row if name != "notes"]
    # The rows of a matrix name its columns, and a heading must not take the place of another.
    own = {str(row.get(label)) for row in rows}
    headings = {name: name if name in own else terms.heading(name) for name in columns}
    if len({*headings.values()}) < len(columns):
        headings = {name: name for name in columns}
    forecast = {"t", "horizon"} <= {*columns} - own

    def cells(row: Row) -> Row:
        found: dict[str, Cell] = {}
        for name, cell in sizes_for_people({name: row[name] for name in columns}).items():
            if name == "measure" and isinstance(cell, str):
                found[name] = terms.say(cell)
            elif forecast and name == "horizon":
                found[name] = horizon_cell(cell)
            else:
                found[headings[name]] = cell
            if forecast and name == "t":
                found["times"] = _multiple(cell)
        return found

    notes = map(terms.keeping(own).note, labelled_notes(rows, label))
    return Shown([*map(cells, rows)], [*notes])


def horizon_cell(t: Cell) -> str:
    """The horizon, in times the sample."""
    from unseen.forecasting.forecast import NO_HORIZON

    return "none" if isinstance(t, float) and t < NO_HORIZON else _multiple(t)


def _multiple(t: Cell) -> str:
    return times(1 + t) if isinstance(t, int | float) and not math.isnan(t) else "-"
