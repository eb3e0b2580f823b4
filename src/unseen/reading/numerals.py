"""The rules for a cell that holds a count."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np

from unseen.reading.labels import clean
from unseen.values.arguments import LARGEST_COUNT, Integers
from unseen.values.errors import InputError
from unseen.values.notes import shortened

NOTHING = {"", "-", "–", "—", "."}
MISSING = {"na", "n/a", "nan", "null", "none"}
MARKS = {"x": 1, "+": 1, "*": 1, "✓": 1, "true": 1, "false": 0}

# 1,234 and 1.234 are each a thousand and more in one country, and a fraction in another.
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_WITH_DECIMAL_MARK = {
    mark: re.compile(
        rf"(?P<whole>[+-]?(\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}"
        rf"|(?=[{mark}]\d)))([{mark}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d{{1,3}})?"
    )
    for mark, other in (".,", ",.")
}


def is_whole(cell: str) -> bool:
    """Tell whether a cell is a run of digits, of a length that a count can have."""
    return cell.isdecimal() and len(cell) < 16


def number_in(cell: str, marks: str = ".,") -> Decimal | None:
    """Read a number with the first of the decimal `marks` that fits."""
    text = _plain(cell)
    for mark in marks:
        if parts := _WITH_DECIMAL_MARK[mark].fullmatch(text):
            whole = re.sub(r"[.,'’ ]", "", parts["whole"])
            return Decimal(f"{whole}.{parts['fraction'] or 0}{parts['exponent'] or ''}")
    return None


def is_number(cell: str) -> bool:
    return cell.isdecimal() or number_in(cell) is not None


def read_numbers(
    cells: Sequence[str],
    where: Callable[[int], str],
    *,
    decimal: str | None = None,
    delimiter: str = "",
    presence: bool = False,
) -> Integers:
    """Return the count in each cell. A blank is zero. `where` locates a cell for the error.

    With `presence`, a fraction is rounded up, and a mark such as x counts as 1.

    >>> read_numbers(["9.0", "", "1,200", "1 200", "2e3"], str).tolist()
    [9, 0, 1200, 1200, 2000]
    """
    decimal = decimal or _decimal_mark(cells, delimiter)
    counts = np.zeros(len(cells), dtype=np.int64)
    for place, cell in enumerate(cells):
        try:
            counts[place] = int(cell) if is_whole(cell) else _count(_plain(cell), decimal, presence)
        except InputError as fault:
            raise InputError(f"{where(place)} holds {shortened(cell)!r}, {fault}") from None
    return counts


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", clean(cell))


def _decimal_mark(cells: Sequence[str], delimiter: str) -> str | None:
    """Settle 1,234 and 1.234 by the other cells, then by the delimiter."""
    marked = [_plain(cell) for cell in cells if "." in cell or "," in cell]
    telling = [cell for cell in marked if not _TWO_WAYS.fullmatch(cell) and is_number(cell)]
    fitting = [mark for mark in ".," if all(number_in(c, mark) is not None for c in telling)]
    if len(fitting) == 1:
        return fitting[0]
    if delimiter == ",":
        return "."
    # Beside counts written without a mark, the region's usual grouping of thousands is safe.
    usual = "," if delimiter == ";" else "."
    bare = any(is_whole(cell.strip()) and int(cell) for cell in cells)
    return usual if bare and not any(usual in cell for cell in marked) else None


def _count(cell: str, decimal: str | None, presence: bool) -> int:
    if cell in NOTHING:
        return 0
    if presence and cell.casefold() in MARKS:
        return MARKS[cell.casefold()]
    number = number_in(cell, decimal or ".,")
    if number is None:
        marked = cell.casefold() in MARKS
        raise InputError(
            "which marks presence and is no count. Give --presence."
            if marked
            else "which is not a number. Write the count, or 0 or nothing where none was seen."
        )
    if number < 0:
        raise InputError("but a count cannot be negative.")
    if presence:
        return min(math.ceil(number), LARGEST_COUNT)
    if not decimal and (two_ways := _TWO_WAYS.fullmatch(cell)):
        other = "," if two_ways[1] == "." else "."
        raise InputError(
            f"where {two_ways[1]!r} could mark thousands or decimals. For thousands give "
            f"--decimal {other!r}; for decimals, --decimal {two_ways[1]!r}. Counts must be whole."
        )
    if number >= LARGEST_COUNT:
        raise InputError("but a count must be below 2^53.")
    if number != int(number):
        raise InputError(
            "which is not a whole number. Use raw counts: proportions and normalised values "
            "hide which kinds were seen once."
        )
    return int(number)
