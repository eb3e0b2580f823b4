"""Draw curves that are solid up to the sample and dashed beyond."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from unseen.show.plots.chart import INK, Chart, Pen, Style
from unseen.values.arguments import Floats
from unseen.values.estimate import Band

DASHES = (0, (4, 2))
# A band may run off the chart, rather than flatten the curves under it.
HEADROOM = 1.7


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
    for curve, pen in chart.each(shown):
        visible.append(curve.y if pen.named else curve.y._replace(high=curve.y.value))
        _draw_line(chart, curve, pen)
        _draw_band(chart, curve, pen, interval(confidence))
        if pen.named and curve.horizon <= curve.x[-1]:
            _mark_horizon(chart, curve, pen)
    if shown:
        chart.ax.set_ylim(0, ceiling(visible))


def ceiling(bands: Iterable[Band]) -> float:
    """A top for the chart that shows every value, and the limits unless they dwarf the values."""
    value, _, high = (np.concatenate(field) for field in zip(*bands, strict=True))
    tallest = np.max(value, where=np.isfinite(value), initial=1e-9)
    widest = np.max(high, where=np.isfinite(high), initial=tallest)
    return float(1.04 * min(widest, HEADROOM * tallest))


def interval(confidence: float) -> str:
    return f"{confidence * 100:g}% interval"


def _draw_line(chart: Chart, curve: Curve, pen: Pen) -> None:
    x, y, own = curve.x, curve.y.value, curve.own
    if np.isfinite((x + y)[:own]).any():
        chart.ax.plot(x[: own + 1], y[: own + 1], **pen.line())
        chart.explain("within the sample")
    if np.isfinite((x + y)[own + 1 :]).any():
        chart.ax.plot(x[own:], y[own:], linestyle=DASHES, **pen.line())
        chart.explain("forecast", linestyle=DASHES)
    chart.ax.plot(x[own : own + 1], y[own : own + 1], **pen.points())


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
    meaning = "horizon (±25%)"
    if chart.alone:
        style: Style = {"color": INK, "linestyle": ":", "linewidth": 1.2}
        chart.ax.axvline(curve.horizon, **style)
    else:
        style = {"marker": "|", "markersize": 13, "markeredgewidth": 1.6, "linestyle": ""}
        height = np.interp(curve.horizon, curve.x, curve.y.value)
        chart.ax.plot([curve.horizon], [height], **pen.line(**style))
    chart.explain(meaning, **style)
