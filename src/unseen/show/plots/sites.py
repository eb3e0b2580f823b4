"""Plots of a table of results: sites at a common level, and accumulation curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from unseen.measures.batch import Row
from unseen.measures.factor import as_slope
from unseen.show.plots.chart import (
    INK,
    Chart,
    OneOrMany,
    Pen,
    Style,
    ceiling,
    interval,
    kinds_seen,
    level_ranks,
)
from unseen.show.plots.diversity import order_label
from unseen.show.plots.labels import keep_literal, name_ticks
from unseen.values.arguments import Floats
from unseen.values.display import readable
from unseen.values.estimate import Band
from unseen.values.terms import Terms, Wording

MOST_NAMED = 20
PLAIN = Pen("#888888", "o", weight=0.7)
MEDIAN: Style = {"color": "black", "linewidth": 1.4, "zorder": 4}


def diversity_by_level(
    comparison: Sequence[Row],
    levels: Mapping[str, str] | None = None,
    q: float = 0,
    *,
    name: str = "",
    samples: OneOrMany | None = None,
    confidence: float = 0.95,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each site's diversity, with its limits, at its level of a factor or by itself.

    Parameters
    ----------
    comparison
        The table of `compare`.
    levels
        Each site's level. Without them, up to 20 sites are named, and more are ranked.
    q
        The order to show.
    name
        The factor's name, for the axis.
    samples
        Those that were compared. They give a site the colour that it has in other plots, and
        name the axis where they carry a tree or traits.
    confidence
        The level at which the table was made, for the key.
    highlight, terms, ax
        As for every plot; see `unseen.plots`.
    """
    rows = [
        row for row in comparison if row["q"] == q and (not levels or levels.get(row["sample"]))
    ]
    sites = {row["sample"]: row for row in rows}
    ranks = {site: row["value"] for site, row in sites.items()}
    chart = Chart(ax, kinds_seen(samples) if samples else ranks, highlight, levels)
    chart.terms = Terms.of(samples, terms)
    crowded = not levels and len(sites) > MOST_NAMED
    order = sorted(sites, key=lambda site: -np.nan_to_num(ranks[site])) if crowded else [*sites]
    places = level_ranks(levels[site] for site in sites) if levels else {}
    x = _spread(order, levels, places) if levels else {s: n + 1.0 for n, s in enumerate(order)}
    points = {
        site: np.array([x[site], row["value"], row["low"], row["high"]])
        for site, row in sites.items()
        if np.isfinite(row["value"])
    }
    top = ceiling([Band(*np.transpose([*points.values()])[1:])]) if points else 1
    for alike, pen in chart.together(points):
        # A site that the axis names is worth seeing, even without a colour.
        _draw_sites(chart.ax, np.transpose(alike), pen if pen.named or crowded else PLAIN, top)
    named_levels = bool(levels) and as_slope([*places]) is None
    if levels and named_levels:
        _mark_medians(chart, {site: ranks[site] for site in points}, levels, places)
    if any(low < high for *_, low, high in points.values()):
        chart.explain(interval(confidence), marker="|", markersize=11, linestyle="", alpha=0.6)
    chart.ax.set_ylim(0, top)
    chart.finish("", order_label(q, samples or {}, chart.terms))
    across = name if levels else "Samples" + " by rank" * crowded
    keep_literal(chart.ax.set_xlabel(across and across + _footing(rows)))
    if named_levels or not (levels or crowded):
        ticks = places or x
        name_ticks(chart.ax, ticks.values(), ticks)
        chart.ax.set_xlim(
            min(ticks.values(), default=0) - 0.5, max(ticks.values(), default=0) + 0.5
        )
    return chart.ax


def accumulation_curve(
    table: Sequence[Row],
    *,
    confidence: float = 0.95,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the kinds found as units are added: the mean over all orders, and where most lie.

    Parameters
    ----------
    table
        The table of `accumulation`. A single curve also shows the order that was given.
    confidence
        The level at which the table was made, for the key.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from unseen import accumulation
    >>> table = accumulation({"a": {"oak": 3, "ash": 1}, "b": {"oak": 1}, "c": {"elm": 2}})
    >>> accumulation_curve(table, terms="species,,plots", ax=Figure().subplots()).get_xlabel()
    'Plots'
    """
    listed: dict[str, list[Any]] = {}
    for row in table:
        cells = [row[column] for column in ("units", "kinds", "low", "high", "collected")]
        listed.setdefault(row.get("sample", ""), []).extend([cells] * (row["kinds"] is not None))
    curves = {name: np.transpose(sorted(rows)) for name, rows in listed.items() if rows}
    ranks = {name: curves[name][1, -1] if name in curves else np.nan for name in listed}
    chart = Chart(ax, ranks, highlight, levels)
    chart.terms = Terms.of(None, terms)
    for (units, kinds, low, high, collected), pen in chart.each(curves):
        chart.ax.plot(units, kinds, **pen.points(linestyle="-", markevery=[-1]))
        chart.explain("mean of all orders")
        chart.shade(units, low, high, pen, f"{confidence * 100:g}% of orders")
        if chart.alone:
            style: Style = {"color": INK, "linewidth": 0.9, "drawstyle": "steps-post"}
            chart.ax.plot(units, collected, **style)
            chart.explain("in the order given", **style)
    chart.ax.set(xlim=(0, None), ylim=(0, None))
    chart.finish("Sampling units", "Kinds found")
    chart.ax.locator_params("x", integer=True)
    return chart.ax


def _footing(rows: Sequence[Row]) -> str:
    for by in ("size", "coverage"):
        found = [row[by] for row in rows if np.isfinite(row[by] + row["value"])]
        if found[1:] and np.allclose(found, found[0], rtol=1e-4):
            return f", at {by} {readable(found[0])}"
    return ""


def _spread(
    sites: Sequence[str], levels: Mapping[str, str], places: Mapping[str, float]
) -> dict[str, float]:
    """Set the sites of a level side by side about its place."""
    gap = np.diff(np.unique([*places.values()])).min(initial=np.ptp([*places.values(), 0]) or 1)
    members: dict[str, list[str]] = {}
    for site in sites:
        members.setdefault(levels[site], []).append(site)
    return {
        site: places[level] + 0.6 * gap * ((n + 0.5) / len(alike) - 0.5)
        for level, alike in members.items()
        for n, site in enumerate(alike)
    }


def _draw_sites(ax: Axes, points: Floats, pen: Pen, top: float) -> None:
    x, value, low, high = points
    ends = np.transpose([low, np.minimum(high, 2 * top), np.nan * x])
    ax.plot(np.repeat(x, 3), ends.ravel(), **pen.line(linewidth=0.8, alpha=0.8 * pen.weight**0.5))
    ax.plot(x, value, **pen.points())


def _mark_medians(
    chart: Chart,
    values: Mapping[str, float],
    levels: Mapping[str, str],
    places: Mapping[str, float],
) -> None:
    for level, place in places.items():
        if len(alike := [value for site, value in values.items() if levels[site] == level]) > 2:
            chart.ax.plot([place - 0.36, place + 0.36], [np.median(alike)] * 2, **MEDIAN)
            chart.explain("median", **MEDIAN)
