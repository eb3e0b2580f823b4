"""Put the cells of a column of times in order, however they are written, or say why not."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from unseen.reading.options import Options
from unseen.reading.tables.cells import clean
from unseen.reading.tables.table import TextTable
from unseen.values.arguments import Integers
from unseen.values.errors import InputError
from unseen.values.notes import shortened

MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    name[:length]: number
    for number, name in enumerate(MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
LONGEST_TIME = 80
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +")
CLOCK = re.compile(
    r"(?:^|[ t:_,-]+)(?P<hour>\d\d?)(?::|\.(?=\d\d\.\d\d(?!\d)))(?P<minute>[0-5]\d)"
    r"(?:[:.](?P<second>[0-5]\d|60)(?:[.,:](?P<fraction>\d+))?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?"
    r"(?: \(?(?P<zone>[a-z]{2,4}t|utc)\)?)?(?P<year> \d{4})?$"
)
DATE_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^-/.,_ \d]+)")
UNKNOWN = "is no number, nor a date in a form that is known here, such as 2024-02-01 10:30"


class Unreadable(ValueError):
    """Its arguments are a cell, and what is wrong with it."""


def moments(
    table: TextTable, column: int, cells: Sequence[Sequence[str]], options: Options
) -> Integers:
    """Rank the cells of the column that gives the order."""
    try:
        return _ranks([cell for (cell,) in cells])
    except Unreadable as error:
        cell, cause = error.args
        raise InputError(
            f"{table.locate(column, cell)} holds {shortened(cell)!r}, which {cause}. If the rows "
            f"already stand in order, give {options.spell('ordered', True)} in place of "
            f"{options.spell('order')}."
        ) from None


def _ranks(cells: list[str]) -> Integers:
    """One cell such as 21/07/2015 settles for the whole column that the day comes first."""
    numbers = list(map(_number, cells))
    if None not in numbers:
        return _ranked(numbers)
    if numbers[0] is not None:
        odd = cells[numbers.index(None)]
        _moment(odd, day_first=True)
        raise Unreadable(odd, "is a date, where other rows have plain numbers")
    readings, faults = [], []
    for day_first in (True, False):
        try:
            readings.append([_moment(cell, day_first) for cell in cells])
        except Unreadable as fault:
            faults.append(fault)
        if readings and not any(re.match(r"\D*\d\d?\W\d\d?\W\d{4}", cell) for cell in cells):
            break
    if not readings:
        # The reading that gets further is the likelier one.
        raise max(faults, key=lambda fault: cells.index(fault.args[0]))
    zones = [zone for _, zone in readings[0]]
    if len({*zones}) > 1:
        cell = next(cell for cell, zone in zip(cells, zones, strict=True) if zone)
        raise Unreadable(cell, "names a time zone that others do not. Write offsets, as in -0500")
    ranks = [_ranked([seconds for seconds, _ in reading]) for reading in readings]
    if (ranks[0] != ranks[-1]).any():
        cell = next(cell for cell, a, b in zip(cells, *readings, strict=True) if a != b)
        raise Unreadable(
            cell, "can be read two ways, and no row shows whether the day or the month comes first"
        )
    return ranks[0]


def _ranked(times: Sequence[float | None]) -> Integers:
    return np.unique(np.array(times, dtype=float), return_inverse=True)[1]


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(clean(cell))):
            return number
    return None


def _moment(cell: str, day_first: bool) -> tuple[float, str]:
    """Return the seconds since 1970, and any name of a zone whose offset they leave out."""
    text = clean(cell).strip("[]")
    with suppress(ValueError):
        # Python would take the 10.30 of "2024-02-01 10.30" for 10 o'clock and 0.3 seconds.
        if not re.match(r".{11}\d\d\.", text):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), ""
    if not text or len(text) > LONGEST_TIME:
        raise Unreadable(cell, UNKNOWN if text else "is blank, so its row has no place in time")
    text, seconds, zone = WEEKDAY.sub("", text.lower()), 0.0, ""
    # A dot parts hours from minutes only after a date.
    if (clock := CLOCK.search(text, 0 if ":" in text else 1)) is not None:
        text, seconds = text[: clock.start()] + (clock["year"] or ""), _seconds(cell, clock)
        zone = "" if clock["sign"] else clock["zone"] or ""
        if not text:
            raise Unreadable(cell, "is a time of day without a date")
    year, month, day = _date(cell, text, day_first)
    try:
        return datetime(year, month, day, tzinfo=UTC).timestamp() + seconds, zone
    except (ValueError, OverflowError):
        raise Unreadable(cell, "is no day of the calendar, if it is read like the rest") from None


def _seconds(cell: str, clock: re.Match[str]) -> float:
    """Count from midnight in UTC."""
    hour, minute, second, hours, minutes = (
        int(clock[part] or 0) for part in ("hour", "minute", "second", "hours", "minutes")
    )
    if hour > (12 if clock["half"] else 24):
        raise Unreadable(cell, "has no such hour")
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    offset = (60 * hours + minutes) * (-1 if clock["sign"] == "-" else 1)
    return 60 * (60 * hour + minute - offset) + second + float(f"0.{clock['fraction'] or 0}")


def _date(cell: str, text: str, day_first: bool) -> tuple[int, int, int]:
    """Return the year, month and day. A month alone stands for its first day."""
    parts = DATE_PART.findall(text)
    numbers, names = ([each for part in parts if (each := part[n])] for n in (0, 1))
    years = [number for number in numbers if len(number) == 4]
    rest = [int(number) for number in numbers if len(number) <= 2]
    known = {*names} <= MONTHS.keys() and len(years) + len(rest) == len(numbers)
    if not known or names[1:] or years[1:] or not (len(parts) in (2, 3) or names):
        raise Unreadable(cell, UNKNOWN)
    if not years:
        raise Unreadable(cell, "has no year of four digits")
    if names and len(parts) <= 3:
        return int(years[0]), MONTHS[names[0]], [*rest, 1][0]
    if names or (rest[1:] and numbers[1] in years) or _number(text) is not None:
        raise Unreadable(cell, UNKNOWN)
    month, day, *_ = [*(rest[::-1] if day_first and numbers[0] not in years else rest), 1]
    return int(years[0]), month, day
