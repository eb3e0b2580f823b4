"""The check's forecasts against the truth."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from unseen.show.plots.chart import COLOURS, INK, Chart, Pen, Style, ceiling
from unseen.values.arguments import Floats
from unseen.values.estimate import Band
from unseen.values.terms import Terms, Wording

if TYPE_CHECKING:
    from unseen.simulation.check import Check, Trials


def forecast_check(
    checks: "Check | Mapping[str, Check | None]",
    *,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each forecast of a hidden part, with its interval, against what that part held.

    A good forecast lies on the diagonal.

    Parameters
    ----------
    checks
        One result of `check`, which shows every trial of the default, or with rivals each
        method's medians at each t. Or several by name, which show the default's medians.
    highlight, terms, ax
        As for every plot; see `unseen.plots`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from unseen import Spectrum
    >>> from unseen.simulation.check import check
    >>> result = check(Spectrum({1: 90, 2: 40, 3: 20}), repeats=3)
    >>> forecast_check(result, ax=Figure().subplots()).get_ylabel()
    'New kinds forecast'
    """
    named = dict(checks) if isinstance(checks, Mapping) else {"": checks}
    methods = {name: _by_method(check) for name, check in named.items() if check}
    rivals = next(iter(methods.values())) if len(named) == len(methods) == 1 else {}
    series: dict[str, Floats | None]
    if len(rivals) > 1:
        series = {method: _points(trials, medians=True) for method, trials in rivals.items()}
        highlight = [each for each in highlight if each not in named] or _closest(series)
    else:
        series = dict.fromkeys(named)
        for name, (default, *_) in ((name, each.values()) for name, each in methods.items()):
            series[name] = _points(default, medians=len(named) > 1)

    ranks = {name: np.nan if each is None else each[0].max() for name, each in series.items()}
    chart = Chart(ax, ranks, highlight)
    chart.terms = Terms.of(None, terms)
    # The first is drawn last, on top.
    for points, pen in chart.each(dict(reversed(series.items()))):
        _draw(chart, points, pen)
    if drawn := [points for points in series.values() if points is not None]:
        _frame(chart, np.hstack(drawn[:1] if len(rivals) > 1 else drawn))
    noun = "method" if len(rivals) > 1 else "sample"
    return chart.finish("New kinds in the hidden part", "New kinds forecast", series=noun)


def _by_method(check: "Check") -> dict[str, list["Trials"]]:
    """Group the trials. The default's come first."""
    methods = dict.fromkeys(each.method for each in check.trials)
    return {name: [each for each in check.trials if each.method == name] for name in methods}


def _points(trials: list["Trials"], *, medians: bool) -> Floats | None:
    """Return the rows truth, value, low and high, for the trials that were answered."""
    if medians:
        rows = [each.row() for each in trials]
        points = np.array([[row[name] for row in rows] for name in ("truth", "new", "low", "high")])
    else:
        points = np.hstack([[each.truth, each.value, each.low, each.high] for each in trials])
    answered = np.isfinite(points[1])
    return points[:, answered] if answered.any() else None


def _closest(methods: Mapping[str, Floats | None]) -> list[str]:
    """The default, and as many of its best rivals as there are colours for."""

    def miss(name: str) -> tuple[int, float]:
        """Refusing the hard cases must not pass for accuracy."""
        if (points := methods[name]) is None:
            return 0, np.inf
        return -points.shape[1], float(np.abs(points[1] - points[0]).mean())

    default, *rivals = methods
    return [default, *sorted(rivals, key=miss)][: len(COLOURS)]


def _draw(chart: Chart, points: Floats, pen: Pen) -> None:
    truth, value, low, high = points
    missed = (truth < low) | (truth > high)
    style = pen.points(size=3.5) if chart.alone else pen.points()
    chart.ax.plot(truth[~missed], value[~missed], **style)
    chart.ax.plot(truth[missed], value[missed], markerfacecolor="white", **style)
    if pen.named:
        chart.ax.vlines(truth, low, np.minimum(high, 1e30), pen.colour, linewidth=0.8, alpha=0.4)
    chart.explain("interval", marker="|", markersize=11, linestyle="", alpha=0.6)
    if missed.any():
        chart.explain("interval missed", marker="o", markerfacecolor="white", linestyle="")


def _frame(chart: Chart, points: Floats) -> None:
    truth, value, _, high = points
    top = max(ceiling([Band(np.maximum(truth, value), truth, high)]), 1)
    bottom = -0.02 * top
    if top > 100 and np.median(truth) < top / 20:
        chart.ax.set(xscale="symlog", yscale="symlog")
        bottom = max(min(truth.min(), value.min()), 0) / 2 - 0.1
    style: Style = {"color": INK, "linewidth": 0.8}
    chart.ax.plot([bottom, top], [bottom, top], **style)
    chart.ax.set(xlim=(bottom, top), ylim=(bottom, top))
    chart.explain("forecast = truth", **style)
