"""What a report is made of: sections of paragraphs, tables and figures."""

import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from unseen.show.plots.sheet import Page, Panel, render
from unseen.values.display import Row, readable

# In inches: narrow enough for its lettering to be read on a phone.
PAGE = Page(width=4.4, font=10)


class Text(NamedTuple):
    text: str
    style: str = ""
    """Or "aside", or "caution"."""


class Grid(NamedTuple):
    caption: str
    rows: Sequence[Row]
    folded: bool = False

    @property
    def columns(self) -> list[str]:
        """A row may lack some, as when one sample counts units and another draws."""
        widest_first = sorted(self.rows, key=len, reverse=True)
        return [*dict.fromkeys(column for row in widest_first for column in row)]


class Figure(NamedTuple):
    title: str
    caption: str
    address: str
    """The picture itself. In an <img> an SVG can neither run a script nor disturb the page."""

    @staticmethod
    def of(title: str, caption: str, panel: Panel, **shared: Any) -> "Figure":
        svg = render([panel], "svg", page=PAGE, **shared).content
        return Figure(title, caption, "data:image/svg+xml;base64," + b64encode(svg).decode())


class Section(NamedTuple):
    name: str
    """Its anchor in the page."""
    title: str
    texts: Sequence[Text] = ()
    grids: Sequence[Grid] = ()
    figures: Sequence[Figure] = ()
    methods: Sequence[str] = ()
    """What the methods paragraph must say of this section."""


def with_limits(row: Mapping[str, Any], value: str = "value") -> str:
    """Write a row's value with its `low` and `high`.

    >>> with_limits({"value": 17.52, "low": 7.9, "high": math.inf})
    '17.5 (at least 7.9)'
    """
    figure, low, high = row[value], row["low"], row["high"]
    if math.isnan(figure):
        return "withheld"
    bounded = math.isfinite(low), math.isfinite(high)
    limits = {
        (True, True): f" ({_signed(low)} to {_signed(high)})",
        (True, False): f" (at least {_signed(low)})",
        (False, True): f" (at most {_signed(high)})",
    }
    return _signed(figure) + limits.get(bounded, "")


def as_percent(row: Mapping[str, Any]) -> str:
    """Write a share with its limits.

    >>> as_percent({"value": 0.99983, "low": 0.9912, "high": 1})
    '99.98% (99.1 to 100)'
    """
    if math.isnan(row["value"]):
        return "withheld"
    low, high = (percent(row[limit]).removesuffix("%") for limit in ("low", "high"))
    return f"{percent(row['value'])} ({low} to {high})"


def percent(share: float) -> str:
    """A share near 0 or 1 keeps enough digits to be told from it."""
    if math.isnan(share):
        return "-"
    gap = min(share, 1 - share)
    digits = max(1, -1 - math.floor(math.log10(gap)) - 1) if gap > 1e-9 else 0
    return f"{100 * share:.{digits}f}%"


def _signed(figure: float) -> str:
    return readable(round(figure, 6) + 0.0).replace("-", "−")
