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

# A cell is reduced to its numbers and words, so these formats have a space for any separator.
NAMED = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b")
DATES = ("%Y %m %d", *NAMED, *(date.replace("%b", "%B") for date in NAMED))
CLOCKS = ("", " %H %M", " %H %M %S", " %H %M %S %f", " %I %M %p", " %I %M %S %p", " %I %M %S %f %p")
OTHERS = ("%Y %m", "%m %Y", "%b %d %H %M %S %Y", "%b %d %H %M %S %f %Y")
WORD = re.compile(r"\d+|[^\W\d_]+")
SAYS_NOTHING = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|t|z)(?![a-z])|(?<=sep)t\b|utc|gmt"
    r"|(?<=[.,]\d{6})\d+"
)
# What may follow a clock: an offset, and the name of a zone.
ZONE = re.compile(
    r"((?::\d\d|(?<![\d.])\d\d?\.\d\d\.\d\d\b)[\d:.,]*(?: ?[ap]m\b)?) *"
    r"(?:([-+])(\d\d?):?(\d\d)?\b)? ?(?:\(?([a-z]{2,4}t)\b)?"
)
LONGEST_TIME = 80
CAUSES = {
    r"$": "is blank, so its row has no place in time",
    r"\d\d?:\d\d[\d:.apm ]*$": "is a time of day without a date",
    r".*\d{4}": "is no day or time of the calendar, if it is read like the rest",
    r"\w+\W+\d": "has no year of four digits",
    r"": "is no number, nor a date in a form that is known here, such as 2024-02-01 10:30",
}


class Unreadable(ValueError):
    """Its arguments are a cell, and what is wrong with it."""


def moments(
    table: TextTable, column: int, cells: Sequence[Sequence[str]], options: Options
) -> Integers:
    """Rank the cells of the column that gives the order."""
    try:
        return _ranks([clean(cell) for (cell,) in cells])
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
    if {*numbers} != {None}:
        odd = cells[numbers.index(None)]
        _moment(odd, _formats("%d %m %Y") + _formats("%m %d %Y"))
        raise Unreadable(odd, "is a date, where other rows have plain numbers")
    # Python would take the 10.30 of "2024-02-01 10.30" for 10 o'clock and 0.3 seconds.
    if not re.search(r"(?m)^.{11}\d\d\.", "\n".join(cells)):
        with suppress(ValueError):
            return _ranked([_seconds(datetime.fromisoformat(cell)) for cell in cells])
    readings, faults = [], []
    for formats in (_formats("%d %m %Y"), _formats("%m %d %Y")):
        try:
            readings.append([_moment(cell, formats) for cell in cells])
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
        if math.isfinite(number := float(cell)):
            return number
    return None


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _formats(year_last: str) -> list[str]:
    return [*OTHERS, *(date + clock for date in (year_last, *DATES) for clock in CLOCKS)]


def _moment(cell: str, formats: list[str]) -> tuple[float, str]:
    """Return the seconds since 1970, and any name of a zone whose offset they leave out."""
    text = SAYS_NOTHING.sub(" ", cell.lower().strip("[ ]")) if len(cell) <= LONGEST_TIME else "?"
    zone = ZONE.search(text)
    clock, sign, hours, minutes, name = zone.groups("") if zone else [""] * 5
    words = " ".join(WORD.findall(text.replace(zone[0], f"{clock} ") if zone else text))
    for place, form in enumerate(formats):
        with suppress(ValueError):
            seconds = _seconds(datetime.strptime(words, form))
            formats.insert(0, formats.pop(place))  # The next cell is likely written alike.
            if sign:
                return seconds - 3600 * int(sign + hours) - 60 * int(f"{sign}0{minutes}"), ""
            return seconds, name
    raise Unreadable(cell, next(CAUSES[start] for start in CAUSES if re.match(start, text.strip())))
