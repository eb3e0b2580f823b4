"""The spectrum against the fitted model, as a rootogram."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator
from scipy.special import pdtrik

from unseen.forecasting.default import independent_model
from unseen.forecasting.independent import COMMON
from unseen.show.plots.chart import Chart, OneOrMany, Pen, Style, by_name, sample_chart, traced
from unseen.show.plots.labels import name_ticks
from unseen.values.arguments import Floats, Integers, check_confidence
from unseen.values.spectrum import Spectrum
from unseen.values.terms import Wording

MOST_UNPOOLED = 12
# Preston's octaves: 1, 2, 3 to 4, 5 to 8 and so on, to where the fit ends.
OCTAVES = np.array([1, *(2**n + 1 for n in range(20) if 2**n + 1 < COMMON), COMMON])
BAR: Style = {"alpha": 0.3, "linewidth": 0}


class FittedSpectrum(NamedTuple):
    """The kinds in each pool of classes. NaN where the counts, or the model, say nothing."""

    seen: Floats
    fitted: Floats
    censored: tuple[int, int] | None
    """The pool of a last class that means "k or more", and its kinds."""


def spectrum_fit(
    samples: OneOrMany,
    *,
    confidence: float = 0.95,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the kinds seen k times against the default model's fit, on a square-root scale.

    Classes are pooled by octaves, and an empty pool is shown as 0. A line far above the first
    bars means that rare kinds were filtered out. For a Stream, the fit is that of its draws in
    random order.

    Parameters
    ----------
    samples
        One sample, which gets bars, or samples by name, which get points.
    confidence
        The level of the range in which chance alone would keep a bar.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> spectrum_fit(Spectrum({1: 9, 2: 4}), ax=Figure().subplots()).get_xlabel()
    'Times seen'
    """
    check_confidence(confidence)
    chart, named = sample_chart(ax, samples, highlight, levels, terms), by_name(samples)
    intact = [sample.diagnosis.sample for sample in named.values() if sample]
    edges = _edges(max((int(sample.k[-1]) for sample in intact), default=1))
    end = max((_stop(sample, edges) + sample.censored for sample in intact), default=2)
    edges = np.append(edges[edges < end], end)
    found = traced(samples, lambda sample: _pooled(sample, edges))
    for name, sample in named.items():
        if sample and sample.diagnosis.divisor > 1:
            chart.remark(name, f"counts divided by {sample.diagnosis.divisor}")
    chart.ax.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    for pools, pen in chart.each(found):
        _draw(chart, pools, pen, confidence)
    chart.ax.set(xlim=(-0.6, len(edges) - 1.4), ylim=(0, max(chart.ax.dataLim.y1, 1) * 1.1))
    in_units = {bool(sample.units) for sample in intact} == {True}
    chart.finish("Units occupied" if in_units else "Times seen", "Kinds (square-root scale)")
    if intact:
        name_ticks(chart.ax, range(len(edges) - 1), _names(edges))
        chart.ax.yaxis.set_major_locator(FixedLocator(_even_in_roots(chart.ax.get_ylim()[1])))
    return chart.ax


def _edges(last: int) -> Integers:
    """Where each pool starts, and where the last ends."""
    if last <= MOST_UNPOOLED:
        return np.arange(1, max(last, 3) + 2)
    if last >= COMMON:
        return np.append(OCTAVES, last + 1)
    return OCTAVES[: np.searchsorted(OCTAVES, last, side="right") + 1]


def _names(edges: Integers) -> list[str]:
    return [
        f"{first}+" if first == COMMON else f"{first}–{end - 1}" if end > first + 1 else str(first)
        for first, end in pairwise(edges.tolist())
    ]


def _stop(sample: Spectrum, edges: Integers) -> int:
    """The first class that is not known exactly, or cannot be."""
    end = int(edges[-1])
    return int(sample.k[-1]) if sample.censored else min(end, (sample.units or end) + 1)


def _pooled(sample: Spectrum, edges: Integers) -> FittedSpectrum:
    intact = sample.diagnosis.sample
    last, stop = int(intact.k[-1]), _stop(intact, edges)

    def summed(k: Integers, f: Floats) -> Floats:
        sums = np.bincount(np.searchsorted(edges, k, side="right") - 1, f, len(edges) - 1)
        return np.where(edges[:-1] < stop, sums, np.nan)

    k, exact = np.arange(1, min(stop, COMMON)), intact.k < stop
    fitted = summed(k, independent_model(sample).fitted_spectrum(k))
    fitted[edges[:-1] >= COMMON] = np.nan
    open_class = (int(np.searchsorted(edges, last, side="right")) - 1, intact[last])
    seen = summed(intact.k[exact], intact.f[exact].astype(float))
    return FittedSpectrum(seen, fitted, open_class if intact.censored else None)


def _draw(chart: Chart, pools: FittedSpectrum, pen: Pen, confidence: float) -> None:
    (seen, fitted, censored), x = pools, np.arange(len(pools.seen))
    if chart.alone:
        chart.ax.bar(x, np.nan_to_num(seen), color=pen.colour, **BAR)
        chart.key["observed"] = Patch(color=pen.colour, **BAR)
        chart.ax.plot(x, fitted, **pen.points(size=4, linestyle="-"))
        tails = np.array([[1 - confidence], [1 + confidence]]) / 2
        low, high = np.ceil(pdtrik(tails, np.maximum(fitted, 1e-9)))
        chart.ax.vlines(x, low, np.maximum(high, fitted), pen.colour, linewidth=0.9)
        chart.explain(f"{confidence * 100:g}% by chance", marker="|", markersize=11, linestyle="")
    else:
        if pen.named:
            chart.ax.plot(x, seen, clip_on=False, **pen.points(size=4.5))
        chart.ax.plot(x, fitted, **pen.line())
        chart.explain("observed", marker="o", markersize=4, linestyle="")
    chart.explain("fitted model")
    if censored:
        style: Style = {"marker": ">", "markerfacecolor": "white", "linestyle": ""}
        chart.ax.plot(*censored, **pen.points(**style))
        chart.explain("so often or more", **style)


def _even_in_roots(top: float) -> list[int]:
    """Round numbers that stand about evenly on the scale.

    >>> _even_in_roots(110)
    [0, 2, 10, 20, 50, 100]
    """
    ticks = [0]
    for tick in (step * 10**power for power in range(19) for step in (1, 2, 5)):
        if tick <= top and tick**0.5 - ticks[-1] ** 0.5 >= 0.1 * top**0.5:
            ticks.append(tick)
    return ticks
