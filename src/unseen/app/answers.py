"""What an answer holds, and the library's rows in words: the tables' cells, and the headlines."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from unseen.app.controls import Panel
from unseen.app.data import Data
from unseen.app.recipe import Code
from unseen.measures.batch import Row
from unseen.show.library import written
from unseen.show.plots.chart import COLOURS
from unseen.show.plots.diversity import COMMON_LEVEL
from unseen.show.plots.sheet import Panel as Plot
from unseen.values.display import for_people
from unseen.values.notes import listing

Writer = Callable[[Row], str]
LIMITS = "95% interval"
FURTHEST = 30


class Result(NamedTuple):
    """A table, with the command and the Python that print its numbers."""

    title: str
    rows: Sequence[Row]
    """As in the command's CSV."""
    columns: Mapping[str, Writer]
    command: str
    code: Code


class Answer(NamedTuple):
    headline: str
    explanation: str
    figure: Plot
    results: list[Result]
    report: Mapping[str, Any] | None = None
    """The arguments of `report`, if it takes more than the samples."""


def highlighted(plot: Plot, data: Data, panel: Panel, named: tuple[str, ...] = ()) -> Plot:
    """Where samples outnumber the colours, pick out those `named`, or one of the user's choice."""
    if len(data.samples.names) <= len(COLOURS):
        return plot
    options: list[tuple[str, Any]] = [("Those in the answer", None)] * bool(named)
    options += [("A few across the range", ()), *((name, (name,)) for name in data.samples)]
    chosen = panel.menu("highlight", "Colour in the figure", options)
    return partial(plot, highlight=named if chosen is None else chosen)


def ends(rows: Sequence[Row], column: str) -> tuple[str, ...]:
    """Name the samples of which `extremes` tells."""
    known = ranked(rows, column)
    return tuple(row["sample"] for row in known[:1] + known[-1:])


def with_target(plot: Plot, level: float | None) -> Plot:
    """Rule a line across a plot, at the level that was asked for."""
    return plot if level is None else partial(_ruled, plot, level)


def _ruled(plot: Plot, level: float, *, ax: Any, terms: Any, highlight: Any = ()) -> None:
    plot(ax=ax, terms=terms, highlight=highlight)
    if level < ax.get_ylim()[1]:
        ax.axhline(level, **COMMON_LEVEL)


def reach(multiples: Iterable[float]) -> float:
    """Choose how far a figure runs: a little past most answers, but never so far as to hide all."""
    finite = sorted(filter(math.isfinite, multiples))
    return min(max(1.2 * finite[3 * len(finite) // 4], 2), FURTHEST) if finite else 10


def extremes(
    rows: Sequence[Row], column: str, phrase: Writer, lead: str, write: Callable[[float], str]
) -> str:
    """Give one sample's answer with its limits, or the two ends of the range of several."""
    if not (known := ranked(rows, column)):
        return "These data cannot answer that. The notes below say why."
    most, least = known[0], known[-1]
    if len(rows) == 1:
        bounded = most["low"] < most["high"] and math.isfinite(most[column])
        return f"{lead} {phrase(most)}{f' ({LIMITS}: {limits(write)(most)})' if bounded else ''}."
    if phrase(most) == phrase(least):
        where = "each sample" if len(known) == len(rows) else listing(r["sample"] for r in known)
        return f"{lead} {phrase(most)} in {where}."
    both = (f"{phrase(row)} in {called(row['sample'])}" for row in (most, least))
    others = " The others lie between." * (len(known) == len(rows) > 2)
    return f"{lead} {', and '.join(both)}.{others}"


def cell(column: str, write: Callable[[Any], str] = for_people) -> Writer:
    return lambda row: "-" if row[column] is None else write(row[column])


def called(name: str) -> str:
    """In a sentence, a sample's bare number would pass for a result."""
    return f"sample {name}" if name[:1].isdigit() else name


def ranked(rows: Sequence[Row], column: str) -> list[Row]:
    return sorted((row for row in rows if not math.isnan(row[column])), key=lambda r: -r[column])


def of_sample(data: Data, figure: str) -> Writer:
    def write(row: Row) -> str:
        return for_people(getattr(data.samples.get(row["sample"]), figure, None))

    # An empty sample's number of units is not kept.
    return write if figure == "size" and data.by_presence else or_nothing(data, write)


def or_nothing(data: Data, write: Writer) -> Writer:
    """Where nothing was seen, a count is 0, and not unknown."""
    return lambda row: "0" if row["sample"] in data.samples.empty else write(row)


def limits(write: Callable[[float], str] = for_people) -> Writer:
    def span(row: Row) -> str:
        low, high = row["low"], row["high"]
        if math.isnan(low) or math.isinf(low) or low == high:
            return "-"
        return f"{write(low)} to {write(high)}" if math.isfinite(high) else f"{write(low)} or more"

    return span


def differences(what: str) -> dict[str, Writer]:
    return {
        what: cell("sample"),
        "Minus": cell("minus"),
        "Difference": cell("difference"),
        LIMITS: limits(),
    }


def verdict(row: Row) -> str:
    if math.isnan(row["low"]):
        return ""
    return "higher" if row["low"] > 0 else "lower" if row["high"] < 0 else "no clear difference"


def whole(number: float) -> str:
    return f"{math.ceil(number):,}" if math.isfinite(number) else "-"


def needed(number: float, write: Callable[[float], str] = whole) -> str:
    return "never" if math.isinf(number) else "-" if math.isnan(number) else write(number)


def percent(share: float) -> str:
    return written(share, "share")


def coverage_means(data: Data) -> str:
    return data.terms.plain(
        "Coverage is the share of a site's draws that are of kinds already found."
    )


def roughly(number: float) -> str:
    """Round for a headline: 0.8, 7.4, 74."""
    return f"{number:.1f}".removesuffix(".0") if number < 10 else f"{number:,.0f}"


def renamed(rows: Sequence[Row], value: str, **asked: Any) -> list[Row]:
    """Give the rows of a `batch` the names that the command has for their columns."""
    return [
        {"sample": row["sample"], **asked, value: row["value"]}
        | {name: row[name] for name in ("low", "high", "notes")}
        for row in rows
    ]
