"""The page's controls, as data. A value that a control does not offer is never taken."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from unseen.values.errors import InputError


class Menu(NamedTuple):
    """One of several values. The page sends only its place among the `options`."""

    name: str
    label: str
    options: list[tuple[str, Any]]
    """Each option's label, and what it stands for."""
    chosen: int = 0
    spread: bool = False
    """Whether all options are in view."""
    hint: str = ""

    @property
    def value(self) -> Any:
        return self.options[self.chosen][1]

    def at(self, value: Any) -> "Menu":
        """Choose an option by what it stands for, or else keep the first."""
        places = (place for place, (_, own) in enumerate(self.options) if own == value)
        return self._replace(chosen=next(places, self.chosen))

    def picked(self, text: str) -> Any:
        return pick([value for _, value in self.options], text)


class Number(NamedTuple):
    name: str
    label: str
    text: str
    least: float
    most: float
    unit: str = ""

    @property
    def value(self) -> float:
        try:
            number = float(self.text.replace(",", "."))
        except ValueError:
            number = math.nan
        if not self.least <= number <= self.most:
            span = f"from {self.least:,.10g} to {self.most:,.10g}"
            raise InputError(f"Under “{self.label}”, type a number {span}.")
        return int(number) if number.is_integer() else number

    def picked(self, text: str) -> str:
        return text[:30]


class Panel(list[Menu | Number]):
    """The controls of a question. Each that is added gives its present value."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        self._settings = settings

    def menu(self, name: str, label: str, options: Iterable[tuple[str, Any]], **look: Any) -> Any:
        menu = Menu(name, label, list(options), **look)
        self.append(menu := menu.at(self._settings.get(name, menu.value)))
        return menu.value

    def number(
        self, name: str, label: str, usual: float, least: float, most: float, unit: str = ""
    ) -> float:
        text = self._settings.get(name, f"{usual:.10g}")
        self.append(number := Number(name, label, text, least, most, unit))
        return number.value

    def share(self, name: str, label: str, percent: float) -> float:
        return round(self.number(name, label, percent, 1, 99.999, "%") / 100, 10)


def pick(offered: list[Any], text: str) -> Any:
    if not (text.isascii() and text.isdecimal() and len(text) < 10 and int(text) < len(offered)):
        raise InputError("That choice is not on offer. Choose again.")
    return offered[int(text)]
