"""Read a table of traits, or a matrix of distances, from any source of tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from unseen.reading.formats import metadata_table
from unseen.reading.options import Options
from unseen.reading.tables.cells import as_text, clean, number_in
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Floats, choose, encode, is_missing
from unseen.values.errors import InputError
from unseen.values.notes import Note, listing, number_of
from unseen.values.relatives import Distances, Traits, places_among

GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-", "."}
# Distances that differ by this part of the largest are equal but for rounding.
ROUNDING = 1e-4
# Fewer kinds than this may all differ in a real trait, or rank 1, 2, 3 in it.
FEWEST_TO_TELL = 10


def read_traits(
    source: Any,
    *,
    use: Sequence[str] = (),
    categories: Sequence[str] = (),
    sheet: str | None = None,
) -> Traits:
    """Read a row for each kind, with its name first and then a column for each trait.

    Parameters
    ----------
    source
        A path, a data frame, or `{kind: {trait: value}}`. Blank and NA are gaps.
    use
        The traits to use. By default all, but for serial numbers and second names.
    categories
        Columns of numbers that are only codes. Other numbers are taken as measurements.
    sheet
        Of a workbook. By default the first with a column "species", or else the first.

    References
    ----------
    Gower (1971), for the distance that the traits give.

    Examples
    --------
    >>> read_traits({"tit": {"mass": 18, "diet": "insect"}, "jay": {"mass": 160}})
    <Traits: 2 of 2 kinds>
    """
    if isinstance(source, Traits):
        return source
    where, header, rows, marks = _cells(source, sheet)
    cells = list(zip(*rows, strict=True))
    # R's write.csv puts the numbers of the rows before the names.
    first = int(
        cells[0] == tuple(map(str, range(1, len(rows) + 1))) and _unnamed_key(header, cells)
    )
    names, titles = list(cells[first]), header[first + 1 :]
    if len(set(titles)) < len(titles):
        raise InputError(f"{where} has two columns of one name. Give each trait its own.")
    columns = dict(zip(titles, cells[first + 1 :], strict=True))
    for title in (*use, *categories):
        choose(columns, title, "trait")
    numbers, codes = {}, {}
    for title in dict.fromkeys(use or columns):
        distinct, place = encode(columns[title])
        gaps = np.array([cell.casefold() in GAPS for cell in distinct])
        values = np.where(gaps, np.nan, _numbers(distinct, marks))
        texts = ~gaps & ~np.isfinite(values)
        if gaps.all():
            continue
        if not texts.any() and title not in categories:
            numbers[title] = values[place]
        elif title in categories or texts[place].sum() >= np.isfinite(values[place]).sum():
            codes[title] = np.where(gaps, np.nan, encode(map(str.casefold, distinct))[1])[place]
        else:
            row = int(texts[place].argmax())
            raise InputError(
                f"{where}: {title} holds numbers, but {columns[title][row]!r} for {names[row]}. "
                "Write a number or leave a gap, or name the trait with --category (categories=)."
            )
    if not numbers and not codes:
        raise InputError(f"{where} holds no traits. Put the names first, and then a column each.")
    labels = [] if use else _identifiers(numbers, codes)
    numbers, codes = ({t: c[t] for t in c if t not in labels} for c in (numbers, codes))
    parts = [
        f"{listing(c)} as {how}" for how, c in (("numbers", numbers), ("categories", codes)) if c
    ]
    parts += [f"left out {listing(labels)}, as labels"] if labels else []
    text = f"Read the traits of {number_of(len(names), 'kind')}: {'; '.join(parts)}."
    note = Note("traits-read", text, numbers=list(numbers), categories=list(codes))
    return Traits(names, numbers, codes, (note,))


def _identifiers(numbers: dict[str, Floats], codes: dict[str, Floats]) -> list[str]:
    """Find the columns that only number or name the kinds, if there are other traits."""
    rows = len(next(iter((numbers | codes).values())))
    found = [title for title, c in numbers.items() if (np.diff(np.sort(c)) == 1).all()]
    found += [title for title, c in codes.items() if len({*c[~np.isnan(c)]}) == rows]
    return found if rows >= FEWEST_TO_TELL and len(found) < len(numbers | codes) else []


def read_distances(source: Any, *, sheet: str | None = None) -> Distances:
    """Read a square matrix, with the kinds' names above it. One triangle is enough.

    Parameters
    ----------
    source
        A path, a data frame, or `{kind: {kind: distance}}`.
    sheet
        Of a workbook.

    Examples
    --------
    >>> read_distances({"tit": {"tit": 0, "jay": 0.4}, "jay": {"jay": 0}}).matrix.tolist()
    [[0.0, 0.4], [0.4, 0.0]]
    """
    if isinstance(source, Distances):
        return source
    where, header, rows, marks = _cells(source, sheet)
    # R's write.csv(row.names = FALSE) leaves the names above only, and a 0 in the first corner.
    if len(header) == len(rows) and _numbers(rows[0][:1], marks)[0] == 0:
        header, rows = ["", *header], [[name, *row] for name, row in zip(header, rows, strict=True)]
    names = [row[0] for row in rows]
    if len(header) - 1 != len(names):
        raise InputError(
            f"{where} has {len(names):,} rows and {len(header) - 1:,} columns of distances. "
            "It must be square, with the names in the first row and the first column."
        )
    # R writes the name "Parus major" as Parus.major above a column.
    titles = [title.replace(".", " ") for title in header[1:]]
    order = places_among(titles, (name.replace(".", " ") for name in names), where)
    if (order < 0).any():
        raise InputError(f"{where} has a row but no column for {names[order.argmin()]}.")
    matrix = np.array([_numbers(row[1:], marks)[order] for row in rows])
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    _refuse(~(np.isfinite(matrix) & (matrix >= 0)), "is no number of 0 or more", names, where)
    slack = ROUNDING * matrix.max()
    _refuse(np.diag(matrix.diagonal() > slack), "is not 0, as for a similarity", names, where)
    _refuse(np.abs(matrix - matrix.T) > slack, "differs from the distance back", names, where)
    np.fill_diagonal(matrix, 0)
    return Distances(names, (matrix + matrix.T) / 2)


def _refuse(wrong: Any, fault: str, names: list[str], where: str) -> None:
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(f"{where}: the distance from {names[row]} to {names[column]} {fault}.")


def _cells(source: Any, sheet: str | None) -> tuple[str, list[str], list[list[str]], str]:
    """Return the table's name, its header, its rows, and the decimal marks that it may use."""
    if isinstance(source, Mapping):
        if not all(isinstance(row, Mapping) for row in source.values()):
            raise InputError('Give a dictionary for each kind, such as {"tit": {"mass": 18}}.')
        titles = list(dict.fromkeys(title for row in source.values() for title in row))
        listed = [[name, *map(row.get, titles)] for name, row in source.items()]
        rows = [["" if is_missing(cell) else as_text(cell) for cell in row] for row in listed]
        where, header, marks = "The dictionary", ["", *map(str, titles)], "."
    else:
        with Workspace(Options(sheet=sheet)) as workspace:
            table = metadata_table(source, "species", workspace)
            rows = [[clean(row[0]), *row[1:]] for _, row in table.rows() if any(row)]
        header = list(map(clean, table.header if table.headed or not rows else rows.pop(0)))
        where, marks = table.source, "." if table.delimiter == "," else ".,"
    if not rows:
        raise InputError(f"{where} has no rows.")
    return where, header, [list(map(str.strip, row)) for row in rows], marks


def _unnamed_key(header: list[str], cells: list[tuple[str, ...]]) -> bool:
    named = len(cells) > 2 and len(set(cells[1])) == len(cells[1])
    return named and not header[0] and bool(np.isnan(_numbers(cells[1], ".,")).all())


def _numbers(cells: Sequence[str], marks: str) -> Floats:
    """What is no number gives NaN."""
    try:
        return np.array(cells, dtype=float)
    except ValueError:
        return np.array([_number(cell, marks) for cell in cells])


def _number(cell: str, marks: str) -> float:
    """A lone comma is a decimal mark wherever it can be one: measurements are seldom grouped."""
    try:
        return float(cell.replace(",", ".") if "," in marks else cell)
    except ValueError:
        number = number_in(cell, marks) if cell else None
        return np.nan if number is None else float(number)
