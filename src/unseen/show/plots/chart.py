"""What all plots share: the colours, the axes and the key."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from unseen.measures.batch import Sites, every_sample, rows_by_sample
from unseen.measures.factor import as_slope
from unseen.show.plots.labels import keep_literal, mark_ticks, shortened
from unseen.values.arguments import Floats, choose
from unseen.values.errors import InputError
from unseen.values.estimate import Band
from unseen.values.spectrum import Spectrum
from unseen.values.terms import Terms, Wording

# Okabe and Ito's colours, which stay apart under colour blindness. Markers do the same in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvPX"
INK, GREY = "#444444", "#BBBBBB"
SHADE = 0.18
SPANNING = 5
OneOrMany = Spectrum | Sites
Style = dict[str, Any]
Drawn = TypeVar("Drawn")
BESIDE: Style = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
# A band may run off the chart, rather than flatten the curves under it.
HEADROOM = 1.7


class Pen(NamedTuple):
    colour: str
    marker: str
    named: bool = True
    weight: float = 1
    """Less than 1 where many series share the pen."""

    def line(self, **changes: Any) -> Style:
        width, layer = (1.6 * self.weight, 3) if self.named else (0.6, 1.5)
        return {"color": self.colour, "linewidth": width, "zorder": layer} | changes

    def points(self, size: float = 5.5, **changes: Any) -> Style:
        size = size * self.weight**0.5 if self.named else 2
        return self.line(marker=self.marker, markersize=size, linestyle="") | changes


CROWD = Pen(GREY, "o", named=False)


class Chart:
    """One plot in the making. `ranks` orders its series, to choose those worth naming.

    With `levels`, the series of a level share its pen and its entry in the key.
    """

    def __init__(
        self,
        ax: Axes | None,
        ranks: Mapping[str, float],
        highlight: Sequence[str] = (),
        levels: Mapping[str, str] | None = None,
    ) -> None:
        self._levels = in_ranges(levels or {})
        weight = float(np.clip((len(COLOURS) / max(len(ranks), 1)) ** 0.4, 0.3, 1)) if levels else 1
        self.alone = len(ranks) == 1 and not levels
        if levels:
            ranks = level_ranks(level for name, level in self._levels.items() if name in ranks)
        named = _worth_naming(ranks, highlight, "level" if levels else "sample")
        self.ax = _new_axes() if ax is None else ax
        self.terms = Terms()
        self.key: dict[str, Artist] = {}
        # On a figure of our own, a long key has room beside the plot.
        self._key_place: Style = BESIDE if ax is None and not self.alone else {}
        pens = (Pen(*style, weight=weight) for style in zip(COLOURS, MARKERS, strict=True))
        self._pens = dict(zip(named, pens, strict=False))
        self._names = list(ranks)
        self._drawn: set[str] = set()
        self._remarks: dict[str, str] = {}

    def each(self, series: Mapping[str, Drawn | None]) -> Iterator[tuple[Drawn, Pen]]:
        """Yield each series that has something to show, with its pen."""
        for name, drawn in series.items():
            if drawn is not None:
                self._drawn.add(level := self._levels.get(name, name))
                yield drawn, self._pens.get(level, CROWD)

    def together(self, series: Mapping[str, Drawn | None]) -> Iterator[tuple[list[Drawn], Pen]]:
        """Like `each`, but yield the series of one pen at once."""
        alike: dict[Pen, list[Drawn]] = {}
        for drawn, pen in self.each(series):
            alike.setdefault(pen, []).append(drawn)
        return ((drawn, pen) for pen, drawn in alike.items())

    def has_band(self, name: str) -> bool:
        return name in self._pens and not self._levels

    def remark(self, name: str, words: str) -> None:
        """Put a warning beside a series' name."""
        self._remarks[name] = self.terms.plain(words)

    def explain(self, meaning: str, **style: Any) -> None:
        """Add a style of line or marker to the key."""
        self.key.setdefault(meaning, Line2D([], [], **{"color": self._ink, **style}))

    def shade(self, x: Floats, low: Floats, high: Floats, pen: Pen, meaning: str) -> None:
        """Draw a band. Without a `meaning` it is paler, and stays out of the key."""
        if pen.named and not self._levels and (low < high).any():
            # Many bands on top of each other would hide the lines.
            alpha = SHADE * min(1, 3 / len(self._pens)) ** 0.5 / (1 if meaning else 2)
            self.ax.fill_between(x, low, high, color=pen.colour, alpha=alpha, linewidth=0)
            if meaning:
                self.key.setdefault(meaning, Patch(color=self._ink, alpha=SHADE, linewidth=0))

    def finish(self, x: str, y: str, *, series: str = "sample") -> Axes:
        """Label the axes, whose neutral words become the user's, and add the key."""
        ax = self.ax
        keep_literal(ax.set_xlabel(self.terms.plain(x)))
        keep_literal(ax.set_ylabel(self.terms.plain(y)))
        ax.spines[["top", "right"]].set_visible(False)
        mark_ticks(ax.xaxis)
        mark_ticks(ax.yaxis)
        if not self._drawn:
            ax.set(xticks=[], yticks=[])
            ax.text(0.5, 0.5, "No estimate to draw", ha="center", transform=ax.transAxes)
        key = self._named_series("level" if self._levels else series)
        if self.alone:
            keep_literal(ax.set_title(key.pop(0)[0], loc="left", fontsize="medium"))
        if key := key + list(self.key.items()):
            labels, handles = zip(*key, strict=True)
            style_key(ax.legend(handles, labels, fontsize="small", **self._key_place))
        return ax

    @property
    def _ink(self) -> str:
        return COLOURS[0] if self.alone else INK

    def _named_series(self, series: str) -> list[tuple[str, Artist]]:
        key: list[tuple[str, Artist]] = []
        for (name, pen), label in zip(self._pens.items(), shortened(self._pens), strict=True):
            remark = self._remarks.get(name, "") if name in self._drawn else "no estimate"
            label = f"{label} ({remark})" if label and remark else label or remark
            key.append((label, Line2D([], [], **pen._replace(weight=1).points(linestyle="-"))))
        others = [name for name in self._names if name not in self._pens]
        if grey := len(self._drawn.intersection(others)):
            key.append((f"{grey:,} other {series}{'s' * (grey > 1)}", Line2D([], [], color=GREY)))
        if len(others) > grey:
            key.append((f"{len(others) - grey:,} with no estimate", Line2D([], [], linestyle="")))
        return key


def by_name(samples: OneOrMany) -> dict[str, Spectrum | None]:
    return {"": samples} if isinstance(samples, Spectrum) else every_sample(samples)


def in_ranges(levels: Mapping[str, str]) -> Mapping[str, str]:
    """Gather the values of a factor of numbers into a few ranges, if they outnumber the colours.

    >>> in_ranges({f"site {n}": str(n) for n in range(10)})["site 3"]
    '2 to 3'
    """
    ranks = level_ranks(levels.values())
    if len(ranks) <= len(COLOURS) or as_slope([*ranks]) is None:
        return levels
    parts = [part.tolist() for part in np.array_split([*ranks], SPANNING)]
    ranges = {level: " to ".join(dict.fromkeys([p[0], p[-1]])) for p in parts for level in p}
    rising = sorted((name for name in levels if levels[name]), key=lambda n: ranks[levels[n]])
    return {name: ranges[levels[name]] for name in rising}


def level_ranks(levels: Iterable[str]) -> dict[str, float]:
    """Numbers rank by their values, and other levels as they come."""
    listed = [*dict.fromkeys(filter(None, levels))]
    numbers = as_slope(listed)
    ranks = range(len(listed)) if numbers is None else numbers.tolist()
    return dict(sorted(zip(listed, ranks, strict=True), key=lambda pair: pair[1]))


def kinds_seen(samples: OneOrMany) -> dict[str, float]:
    """Rank by these, so that a sample has the same colour in every plot."""
    return {name: each.kinds if each else np.nan for name, each in by_name(samples).items()}


def sample_chart(
    ax: Axes | None,
    samples: OneOrMany,
    highlight: Sequence[str],
    levels: Mapping[str, str] | None,
    terms: Wording,
) -> Chart:
    named = by_name(samples)
    chart = Chart(ax, kinds_seen(named), highlight, levels)
    chart.terms = Terms.of(samples, terms)
    for name, sample in named.items():
        if isinstance(sample, Spectrum) and sample.diagnosis.filtered:
            chart.remark(name, "rare kinds removed")
    return chart


def traced(samples: OneOrMany, trace: Callable[[Spectrum], Drawn]) -> dict[str, Drawn | None]:
    """Work out what to draw for each sample. An empty or refused one gets None."""
    rows = rows_by_sample(by_name(samples), lambda each: [{"it": trace(each)}], [{"it": None}])
    return {row["sample"]: row["it"] for row in rows}


def effort_label(samples: OneOrMany) -> str:
    found = [sample for sample in by_name(samples).values() if sample]
    words = sorted({"sampling units" if sample.units else "draws" for sample in found})
    least = any(not sample.size_known for sample in found)
    return (" or ".join(words) or "draws").capitalize() + " (at least)" * least


def spanning(ranks: Mapping[str, float], number: int) -> list[str]:
    """Pick names at even steps from the highest rank to the lowest."""
    ranked = sorted((name for name in ranks if not np.isnan(ranks[name])), key=ranks.__getitem__)
    places = np.linspace(len(ranked) - 1, 0, min(number, len(ranked)))
    return [ranked[round(place)] for place in places]


def style_key(legend: Legend) -> None:
    legend.get_frame().set(linewidth=0)
    for text in legend.get_texts():
        keep_literal(text)


def _worth_naming(ranks: Mapping[str, float], highlight: Iterable[str], noun: str) -> list[str]:
    chosen = list(dict.fromkeys([highlight] if isinstance(highlight, str) else highlight))
    if len(chosen) > len(COLOURS):
        raise InputError(f"At most {len(COLOURS)} can be highlighted; found {len(chosen)}.")
    for name in chosen:
        choose(ranks, name, noun)
    if chosen or len(ranks) <= len(COLOURS):
        return chosen or list(ranks)
    return spanning(ranks, SPANNING)


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(7.5, 4.2), layout="constrained").add_subplot()


def ceiling(bands: Iterable[Band]) -> float:
    """A top for the chart that shows every value, and the limits unless they dwarf the values."""
    value, _, high = (np.concatenate(field) for field in zip(*bands, strict=True))
    tallest = np.max(value, where=np.isfinite(value), initial=1e-9)
    widest = np.max(high, where=np.isfinite(high), initial=tallest)
    return float(1.04 * min(widest, HEADROOM * tallest))


def interval(confidence: float) -> str:
    return f"{confidence * 100:g}% interval"
