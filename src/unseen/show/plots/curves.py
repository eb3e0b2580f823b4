"""A curve that is solid up to its sample and dashed beyond, with its band and its horizon."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from unseen.forecasting.forecast import NO_HORIZON
from unseen.show.plots.chart import INK, Chart, Pen, Style, ceiling, interval
from unseen.values.arguments import Floats
from unseen.values.display import times
from unseen.values.estimate import Band

DASHES = (0, (4, 2))


class Curve(NamedTuple):
    x: Floats
    y: Band
    own: int
    """The place of the sample itself. Past the end, if the curve stops short of it."""
    horizon: float = np.nan
    """The x up to which the forecast can be trusted."""


def draw_curves(chart: Chart, curves: Mapping[str, Curve | None], confidence: float) -> None:
    shown = {
        name: curve
        for name, curve in curves.items()
        if curve and np.isfinite(curve.x + curve.y.value).any()
    }
    visible = []
    for alike, pen in chart.together(shown):
        _draw_lines(chart, alike, pen)
        if len(alike) > 1 or not pen.named:
            visible += [curve.y._replace(high=curve.y.value) for curve in alike]
            continue
        visible.append((curve := alike[0]).y)
        _draw_band(chart, curve, pen, interval(confidence))
        if curve.horizon <= curve.x[-1] and curve.horizon >= (1 + NO_HORIZON) * curve.x[curve.own]:
            _mark_horizon(chart, curve, pen)
    if shown:
        chart.ax.set_ylim(0, ceiling(visible))


def _draw_lines(chart: Chart, curves: Sequence[Curve], pen: Pen) -> None:
    """Curves of one pen are one line with gaps, which is drawn as quickly as any one of them."""
    paths = [(np.array([curve.x, curve.y.value]), curve.own) for curve in curves]
    if any(np.isfinite(path[:, :own].sum(axis=0)).any() for path, own in paths):
        chart.ax.plot(*_joined([path[:, : own + 1] for path, own in paths]), **pen.line())
        chart.explain("within the sample")
    if any(np.isfinite(path[:, own + 1 :].sum(axis=0)).any() for path, own in paths):
        beyond = _joined([path[:, own:] for path, own in paths])
        chart.ax.plot(*beyond, linestyle=DASHES, **pen.line())
        chart.explain("forecast", linestyle=DASHES)
    chart.ax.plot(*np.hstack([path[:, own : own + 1] for path, own in paths]), **pen.points())


def _joined(paths: Sequence[Floats]) -> Floats:
    gap = np.full((2, 1), np.nan)
    return np.hstack([piece for path in paths for piece in (gap, path)][1:])


def _draw_band(chart: Chart, curve: Curve, pen: Pen, meaning: str) -> None:
    # A band without an upper limit runs off the top.
    low, high = curve.y.low, np.minimum(curve.y.high, 1e3 * ceiling([curve.y]))
    doubted = curve.x > curve.horizon
    chart.shade(curve.x, low, np.where(doubted, np.nan, high), pen, meaning)
    if doubted.any():
        rest = slice(max(int(doubted.argmax()) - 1, 0), None)
        # If nothing is trusted, the key must explain this part instead.
        unexplained = rest.start <= curve.own
        chart.shade(curve.x[rest], low[rest], high[rest], pen, meaning * unexplained)


def _mark_horizon(chart: Chart, curve: Curve, pen: Pen) -> None:
    meaning = "horizon"
    if chart.alone:
        meaning += f", {times(curve.horizon / curve.x[curve.own])} the sample"
        style: Style = {"color": INK, "linestyle": ":", "linewidth": 1.2}
        chart.ax.axvline(curve.horizon, **style)
    else:
        style = {"marker": "|", "markersize": 13, "markeredgewidth": 1.6, "linestyle": ""}
        height = np.interp(curve.horizon, curve.x, curve.y.value)
        chart.ax.plot([curve.horizon], [height], **pen.line(**style))
    chart.explain(meaning, **style)
