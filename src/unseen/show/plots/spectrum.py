"""The spectrum against the fitted model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy.special import pdtrik

from unseen.forecasting.default import independent_model
from unseen.forecasting.independent import COMMON
from unseen.show.plots.chart import Chart, OneOrMany, Pen, Style, by_name, sample_chart, traced
from unseen.values.arguments import Floats, check_confidence
from unseen.values.spectrum import Spectrum

# Each pool of classes starts about a quarter above the last. One starts where the fit ends.
STARTS = np.unique(np.round(COMMON * 1.25 ** np.arange(-27, 140)))


class FittedSpectrum(NamedTuple):
    """Pools of neighbouring classes, with the kinds in each."""

    k: Floats
    width: Floats
    seen: Floats
    fitted: Floats
    """NaN for the common kinds, which the model leaves out."""
    censored: tuple[int, int] | None
    """The last class and its kinds, if it means "k or more"."""


def spectrum_fit(
    samples: OneOrMany,
    *,
    confidence: float = 0.95,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Plot the kinds seen k times as points, and the default model's fit as a line.

    Higher classes are pooled, and shown as the mean for a class. One sample also gets the band
    in which chance alone would keep a point. A line far above the first points means that rare
    kinds were filtered out. For a Stream, the fit is that of its draws in random order.

    >>> from matplotlib.figure import Figure
    >>> spectrum_fit(Spectrum({1: 9, 2: 4}), ax=Figure().subplots()).get_xlabel()
    'Times seen, k'
    """
    check_confidence(confidence)
    chart, found = sample_chart(ax, samples, highlight), traced(samples, _classes)
    chart.ax.set(xscale="log", yscale="log")
    for classes, pen in chart.each(found):
        _draw(chart, classes, pen, confidence)
    _frame(chart.ax, [classes for classes in found.values() if classes])
    in_units = {bool(sample.units) for sample in by_name(samples).values() if sample} == {True}
    x = "Units occupied, k" if in_units else "Times seen, k"
    return chart.finish(x, "Kinds in class k")


def _classes(sample: Spectrum) -> FittedSpectrum:
    model, diagnosis = independent_model(sample), sample.diagnosis
    intact, scale = diagnosis.sample, diagnosis.divisor
    last = int(intact.k[-1])
    # The last pool keeps its full width, or its mean would be too high.
    whole = int(STARTS[np.searchsorted(STARTS, max(last, 3), side="right")])
    stop = last if intact.censored else min(whole, (intact.units or whole) + 1)
    edges = np.append(STARTS[stop > STARTS], stop)
    k = np.arange(1, min(stop, COMMON))
    seen = np.diff(np.append(0, np.cumsum(intact.f, dtype=float))[np.searchsorted(intact.k, edges)])
    pools = np.searchsorted(edges, k, side="right") - 1
    fitted = np.bincount(pools, model.fitted_spectrum(k), minlength=len(seen)).astype(float)
    fitted[edges[1:] > COMMON] = np.nan
    censored = (last * scale, intact[last]) if intact.censored else None
    middle = np.sqrt(edges[:-1] * (edges[1:] - 1))
    return FittedSpectrum(middle * scale, np.diff(edges), seen, fitted, censored)


def _draw(chart: Chart, classes: FittedSpectrum, pen: Pen, confidence: float) -> None:
    k, width, seen, fitted, censored = classes
    points = pen.points(size=4)
    chart.ax.plot(k[seen > 0], (seen / width)[seen > 0], **points)
    chart.ax.plot(k, fitted / width, **pen.line())
    chart.explain("observed", marker="o", markersize=4, linestyle="")
    chart.explain("fitted model")
    if chart.alone:
        tails = np.array([[1 - confidence], [1 + confidence]]) / 2
        low, high = np.ceil(pdtrik(tails, np.maximum(fitted, 1e-9))) / width
        chart.shade(
            k, low, np.maximum(high, fitted / width), pen, f"{confidence * 100:g}% by chance"
        )
    if censored:
        style: Style = {"marker": ">", "markerfacecolor": "white", "linestyle": ""}
        chart.ax.plot(*censored, **pen.points(**style))
        chart.explain("k or more", **style)


def _frame(ax: Axes, found: list[FittedSpectrum]) -> None:
    """Fit the axes to the points, since a line may dive towards zero."""
    points = [each.censored for each in found if each.censored]
    for k, width, seen, _, _ in found:
        points += zip(k[seen > 0], (seen / width)[seen > 0], strict=True)
    if points:
        k, f = np.array(points, dtype=float).T
        peak = max(np.nanmax(each.fitted / each.width, initial=f.max()) for each in found)
        ax.set(xlim=(0.8, max(k.max(), 4) * 1.3), ylim=(f.min() / 3, peak * 2))
