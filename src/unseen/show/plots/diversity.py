"""Hill numbers by size, by coverage and by order. The first three plots follow iNEXT's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from unseen.measures.batch import Row
from unseen.measures.diversity import PROFILE, diversity
from unseen.measures.factor import as_slope
from unseen.measures.hill.answers import answer, questions
from unseen.measures.hill.related import RelatedSpectrum
from unseen.show.plots.chart import (
    Chart,
    Curve,
    OneOrMany,
    Style,
    by_name,
    ceiling,
    draw_curves,
    effort_label,
    interval,
    level_ranks,
    sample_chart,
    traced,
)
from unseen.show.plots.labels import keep_literal, shortened
from unseen.values.arguments import Floats, as_numbers
from unseen.values.display import readable
from unseen.values.estimate import Band
from unseen.values.spectrum import Spectrum

ORDERS = {0.0: "Kinds (q = 0)", 1.0: "Common kinds (q = 1)", 2.0: "Dominant kinds (q = 2)"}


def diversity_by_size(
    samples: OneOrMany,
    q: float = 0,
    *,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot the Hill number of order `q` against sample size.

    The `options` are `end`, `method`, `max_kinds` and `confidence`, as in `curves`. `levels` gives
    each sample a level of a factor, by which it is then coloured.

    >>> from matplotlib.figure import Figure
    >>> diversity_by_size(Spectrum({1: 9, 2: 4}), q=1, ax=Figure().subplots()).get_ylabel()
    'Common kinds (q = 1)'
    """
    chart = sample_chart(ax, samples, highlight, levels)
    _draw(chart, samples, q, ("size", "hill"), **options)
    chart.ax.set_xlim(left=0)
    return chart.finish(effort_label(samples), _order_label(q, samples))


def coverage_by_size(
    samples: OneOrMany, *, highlight: Sequence[str] = (), ax: Axes | None = None, **options: Any
) -> Axes:
    """Plot how complete a sample of each size is, with the options of `diversity_by_size`."""
    chart = sample_chart(ax, samples, highlight)
    # Every order has the same coverage, and 2 is the quickest.
    _draw(chart, samples, 2, ("size", "coverage"), **options)
    chart.ax.set(xlim=(0, None), ylim=(0, 1.02))
    return chart.finish(effort_label(samples), "Coverage")


def diversity_by_coverage(
    samples: OneOrMany,
    q: float = 0,
    *,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot the Hill number of order `q` against coverage, with the options of `diversity_by_size`.

    The band allows for the doubt about the size that a coverage takes.
    """
    chart = sample_chart(ax, samples, highlight, levels)
    _draw(chart, samples, q, ("coverage", "hill"), **options)
    left = max(chart.ax.get_xlim()[0], 0)
    chart.ax.set_xlim(left, 1 + 0.02 * (1 - left))
    return chart.finish("Coverage", _order_label(q, samples))


def diversity_by_level(
    comparison: Sequence[Row],
    levels: Mapping[str, str],
    q: float = 0,
    *,
    name: str = "level",
    samples: OneOrMany | None = None,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Plot each site of a `compare` table, with its limits, at its level of a factor.

    The `samples` only name the axis, where they carry a tree or traits.
    """
    sites = {
        row["sample"]: row for row in comparison if row["q"] == q and levels.get(row["sample"])
    }
    chart = Chart(ax, dict.fromkeys(sites, 0.0), highlight, levels)
    places = level_ranks(levels[site] for site in sites)
    members = {level: [site for site in sites if levels[site] == level] for level in places}
    gap = np.diff(np.unique([*places.values()])).min(initial=np.ptp([*places.values()]) or 1)
    for row, pen in chart.each(sites):
        alike = members[level := levels[row["sample"]]]
        x = places[level] + 0.5 * gap * ((alike.index(row["sample"]) + 0.5) / len(alike) - 0.5)
        chart.ax.plot([x, x], [row["low"], row["high"]], **pen.line(linewidth=0.7, alpha=0.6))
        chart.ax.plot(x, row["value"], **pen.points())
    chart.finish(name, _order_label(q, samples or {}))
    keep_literal(chart.ax.xaxis.label)
    if as_slope([*places]) is None:
        chart.ax.set_xticks([*places.values()], shortened(places), rotation=30 * (len(places) > 4))
        for label in chart.ax.get_xticklabels():
            keep_literal(label)
    return chart.ax


def hill_profile(
    samples: OneOrMany,
    q: ArrayLike = PROFILE,
    *,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot the Hill number against its order. The `options` are those of `diversity`.

    Where the data set no upper limit, as for a population below q = 1, the line is dotted and
    has no band.
    """
    chart, orders = sample_chart(ax, samples, highlight), np.unique(as_numbers(q, "q"))

    def trace(sample: Spectrum) -> Band | None:
        found = diversity(sample, orders, **options)
        return Band(found.value, found.low, found.high) if np.isfinite(found.value).any() else None

    profiles = traced(samples, trace)
    for name, band in profiles.items():
        if band and np.isnan(band.value).any():
            chart.remark(name, "some orders withheld")
    for (value, low, high), pen in chart.each(profiles):
        limited = np.where(np.isinf(high), np.nan, 1)
        marks: Style = {"markevery": max(len(orders) // 3, 1), "linestyle": ":"}
        chart.ax.plot(orders, value, **pen.points(**marks))
        chart.ax.plot(orders, value * limited, **pen.line())
        chart.shade(orders, low, high * limited, pen, interval(options.get("confidence", 0.95)))
        if np.isinf(high).any():
            chart.explain("lower bound", linestyle=":")
    if bands := [band for band in profiles.values() if band]:
        chart.ax.set(xlim=(orders[0] - 0.1, orders[-1] + 0.1), ylim=(0, ceiling(bands)))
    levels = [f" at {n} {readable(options[n])}" for n in ("size", "coverage") if options.get(n)]
    kinds = _measure(samples) or "Effective kinds"
    kinds = f"Observed {kinds.lower()}" if options.get("method") == "observed" else kinds
    return chart.finish("Order, q", kinds + "".join(levels))


def _draw(
    chart: Chart,
    samples: OneOrMany,
    q: float,
    axes: tuple[str, str],
    *,
    end: float | None = None,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> None:
    by_coverage = axes[0] == "coverage"

    def trace(sample: Spectrum) -> Curve:
        n = float(sample.size)
        orders, sizes = questions(q, _sizes(n, 2 * n if end is None else end), None)
        points = answer(
            sample,
            orders,
            sizes,
            method=method,
            max_kinds=max_kinds,
            confidence=confidence,
            with_coverage="coverage" in axes,
            limits_by_coverage=by_coverage,
        )
        x = points.coverage.value if by_coverage else sizes
        return Curve(x, getattr(points, axes[1]), own=int((sizes < n).sum()))

    draw_curves(chart, traced(samples, trace), confidence)


def _sizes(n: float, end: float) -> Floats:
    """Whole sizes, closest where the curves bend most."""
    last = max(float(as_numbers(end, "end")), 1)
    own = min(n, last)
    within = 1 + (own - 1) * np.linspace(0, 1, 24) ** 3
    return np.unique(np.append(within, np.geomspace(own, last, 10)).round())


def _measure(samples: OneOrMany) -> str:
    """Say what the Hill numbers count, where that is not kinds."""
    named = by_name(samples).values()
    return next((each.measure for each in named if isinstance(each, RelatedSpectrum)), "")


def _order_label(q: float, samples: OneOrMany) -> str:
    if measure := _measure(samples):
        return f"{measure} (q = {q:g})"
    return ORDERS.get(q, f"Effective kinds (q = {q:g})")
