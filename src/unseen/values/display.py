"""Write results: as an aligned table, CSV, JSON, or the HTML that a notebook shows."""

import csv
import io
import json
import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any, TypeVar

from unseen.values.notes import Note, listing

# A tuple is a row's notes.
Cell = str | int | float | tuple[str, ...] | None
Row = Mapping[str, Cell]
MOST_ROWS = 60
MOST_NAMED = 12

Item = TypeVar("Item")


class Written(str):
    """A figure that is text already, and stands to the right as numbers do."""


FIGURES = (int, float, Written)


def as_table(rows: Sequence[Row]) -> str:
    """Align the rows for a terminal: text to the left, numbers to the right.

    >>> print(as_table([{"sample": "pond", "new": 1234.5}, {"sample": "bog", "new": 7.25}]))
    sample    new
    pond    1,234
    bog      7.25
    """
    columns = []
    for name in rows[0]:
        cells = [printable(name), *(for_people(row[name]) for row in rows)]
        widths = [_display_width(cell) for cell in cells]
        widest, numeric = max(widths), any(isinstance(row[name], FIGURES) for row in rows)
        padded = ((cell, " " * (widest - width)) for cell, width in zip(cells, widths, strict=True))
        columns.append([gap + cell if numeric else cell + gap for cell, gap in padded])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def as_csv(rows: Sequence[Row], delimiter: str = ",") -> str:
    """Write full precision. Text that a spreadsheet would run as a formula gets a leading '."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_for_spreadsheets, rows[0]))
    writer.writerows(map(_for_spreadsheets, row.values()) for row in rows)
    return text.getvalue().removesuffix("\n")


def as_json(rows: Sequence[Row]) -> str:
    """List the CSV's rows, with each note also as data. Infinity and NaN both become null."""
    return "[" + ",\n ".join(json.dumps(_json_row(row)) for row in rows) + "]"


FORMATS: dict[str, Callable[[Sequence[Row]], str]] = {
    "table": as_table,
    "csv": as_csv,
    "json": as_json,
}


def samples_by_note(rows: Iterable[Row], column: str = "sample") -> dict[str, list[str]]:
    """Give each note once, with the samples whose rows hold it. Like notes become their gist."""
    alike: dict[str, tuple[dict[str, None], dict[str, None]]] = {}
    for row in rows:
        for note in notes if isinstance(notes := row.get("notes"), tuple) else ():
            texts, names = alike.setdefault(getattr(note, "gist", "") or note, ({}, {}))
            texts[note] = names[str(row.get(column))] = None
    about: dict[str, list[str]] = {}
    for gist, ((first, *others), names) in alike.items():
        about[Note(first.code, gist) if others and isinstance(first, Note) else first] = [*names]
    return one_horizon(about)


def labelled_notes(rows: Sequence[Row], column: str = "sample") -> list[str]:
    """Write each note once, after the samples that it is about unless it is about all.

    >>> labelled_notes([{"sample": "a", "notes": ("x", "y")}, {"sample": "b", "notes": ("y",)}])
    ['a: x', 'y']
    """
    samples = len({row.get(column) for row in rows})
    return [
        note if len(names) == samples else _about(note, names)
        for note, names in samples_by_note(rows, column).items()
    ]


def one_horizon(notes: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Each sample has a horizon of its own. Let one note stand for all that were passed."""
    passed = [note for note in notes if isinstance(note, Note) and note.code == "past-horizon"]
    if len(passed) < 2:
        return dict(notes)
    reaches = [1 + note.figures["horizon"] for note in passed]
    span = " to ".join(dict.fromkeys(map(readable, (min(reaches), max(reaches)))))
    tolerance = passed[0].figures["tolerance"]
    text = (
        f"Past the horizon ({span} times the sample), "
        f"a forecast may be off by more than {tolerance:.0%}."
    )
    merged = Note("past-horizon", text, horizon=min(reaches) - 1, tolerance=tolerance)
    names = [*dict.fromkeys(name for note in passed for name in notes[note])]
    gone = {*passed[1:]}
    kept = ((note, about) for note, about in notes.items() if note not in gone)
    return dict((merged, names) if note is passed[0] else (note, about) for note, about in kept)


def _about(note: str, names: list[str]) -> str:
    subject = listing(names, MOST_NAMED, longest=200)
    return note.about(subject) if isinstance(note, Note) else f"{subject}: {note}"


def sizes_for_people(row: Row) -> Row:
    """An infinite size stands for the whole population."""
    return {**row, "size": Written("asymptotic")} if row.get("size") == math.inf else row


def times(multiple: float) -> str:
    """Write a multiple of the sample, as every horizon is stated."""
    return Written(f"{readable(float(f'{multiple:.3g}'))}x")


def printable(text: str) -> str:
    """Spell out control characters, so that a label cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def readable(number: float) -> str:
    """Write a number for people: whole from 100 up, otherwise to three significant digits.

    A share just under 1 keeps enough digits to be told from 1.

    >>> [readable(number) for number in (11486.2, 7.4499, 0.01625, 0.99983)]
    ['11,486', '7.45', '0.0163', '0.99983']
    """
    if 100 <= abs(number) < 1e15:
        return f"{number:,.0f}"
    digits = 1 - math.floor(math.log10(1 - number)) if 0.99 < number < 1 else 3
    return f"{number:.{digits}g}"


def for_people(cell: Cell) -> str:
    """Write one cell, rounded for reading."""
    if isinstance(cell, int):
        return f"{cell:,}"
    if isinstance(cell, float):
        return "-" if math.isnan(cell) else readable(cell)
    return "-" if cell is None else printable(_as_text(cell))


def _as_text(cell: str | tuple[str, ...]) -> str:
    return cell if isinstance(cell, str) else " ".join(cell)


def _display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c)
    )


def _for_spreadsheets(cell: Cell) -> Cell:
    if isinstance(cell, str | tuple):
        text = printable(_as_text(cell))
        return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _json_row(row: Row) -> dict[str, Any]:
    cells = {name: _for_json(cell) for name, cell in row.items()}
    if isinstance(notes := row.get("notes"), tuple):
        cells["notes"] = _as_text(notes)
        cells["note_details"] = [
            {"code": note.code, "text": note, "figures": _for_json(note.figures)}
            for note in notes
            if isinstance(note, Note)
        ]
    return cells


def _for_json(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: _for_json(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    return _for_json(value.tolist()) if hasattr(value, "tolist") else value


def html_table(
    head: Iterable[str],
    items: Sequence[Item],
    cells: Callable[[Item], Iterable[str]],
    notes: Iterable[str] = (),
) -> str:
    """Give each item a row of `cells`, with the notes beneath. A long table is cut, and says so.

    >>> "<td>&lt;pond&gt;</td>" in html_table(["sample"], ["<pond>"], lambda name: [name])
    True
    """
    rows = [_tags("th", head), *(_tags("td", cells(item)) for item in items[:MOST_ROWS])]
    cut = [f"The first {MOST_ROWS} rows of {len(items):,}."] * (len(items) > MOST_ROWS)
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    # The classes keep MathJax from reading a label's $ as the start of a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table>{table}</table>{_tags('p', [*cut, *notes])}</div>"
    )


def _tags(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
