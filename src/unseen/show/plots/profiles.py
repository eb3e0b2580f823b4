"""Diversity, completeness and evenness against the order q."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from unseen.measures.completeness import completeness
from unseen.measures.diversity import PROFILE, diversity
from unseen.measures.evenness import evenness
from unseen.show.plots.chart import Chart, OneOrMany, Style, ceiling, interval, sample_chart, traced
from unseen.show.plots.diversity import measure_of
from unseen.values.arguments import Floats, as_numbers
from unseen.values.display import readable
from unseen.values.estimate import Band, Estimate
from unseen.values.spectrum import Spectrum
from unseen.values.terms import Wording

UP_TO_TWO = PROFILE[:9]


def hill_profile(
    samples: OneOrMany,
    q: ArrayLike = PROFILE,
    *,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot the Hill number against its order.

    Where the data set no upper limit, as for a population below q = 1, the line is dotted and
    has no band.

    Parameters
    ----------
    samples
        One sample, or samples by name.
    q
        The orders; by default, 0 to 3.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.
    **options
        Those of `diversity`, such as `size` or `coverage`.
    """
    chart = sample_chart(ax, samples, highlight, levels, terms)
    bands = _draw(chart, samples, diversity, q, options, "lower bound", _without_upper_limit)
    if bands:
        chart.ax.set_ylim(0, ceiling(bands))
    kinds = measure_of(samples) or "Effective kinds"
    if options.get("method") == "observed":
        return chart.finish("Order, q", f"Observed {kinds.lower()}")
    return chart.finish("Order, q", kinds + (_level(options) or ", asymptotic"))


def completeness_profile(
    samples: OneOrMany,
    q: ArrayLike = UP_TO_TWO,
    *,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot sample completeness against its order. Below q = 1 it is an upper bound, and dotted.

    Parameters
    ----------
    samples
        One sample, or samples by name.
    q
        The orders, from 0 to 2. Order 1 is the coverage.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.
    **options
        Those of `completeness`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> completeness_profile(Spectrum({1: 9, 2: 4}), ax=Figure().subplots()).get_ylabel()
    'Sample completeness'
    """
    chart = sample_chart(ax, samples, highlight, levels, terms)
    _draw(chart, samples, completeness, q, options, "upper bound", lambda q, _: q < 1)
    chart.ax.set_ylim(0, 1.03)
    return chart.finish("Order, q", "Sample completeness")


def evenness_profile(
    samples: OneOrMany,
    q: ArrayLike = UP_TO_TWO,
    *,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot evenness against its order.

    Parameters
    ----------
    samples
        One sample, or samples by name.
    q
        The orders; by default, 0 to 2.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.
    **options
        Those of `evenness`. To compare sites, give them one `coverage`.
    """
    chart = sample_chart(ax, samples, highlight, levels, terms)
    _draw(chart, samples, evenness, q, options, "", _without_upper_limit)
    chart.ax.set_ylim(0, 1.03)
    return chart.finish("Order, q", "Evenness" + _level(options))


def _draw(
    chart: Chart,
    samples: OneOrMany,
    estimator: Callable[..., Estimate],
    q: ArrayLike,
    options: Mapping[str, Any],
    bound: str,
    is_bound: Callable[[Floats, Band], Any],
) -> list[Band]:
    """Where a value `is_bound`, its line is dotted, and the key calls it `bound`."""
    orders = np.unique(as_numbers(q, "q"))
    estimate = partial(estimator, q=orders, **options)

    def trace(sample: Spectrum) -> Band | None:
        found = estimate(sample)
        return Band(found.value, found.low, found.high) if np.isfinite(found.value).any() else None

    profiles = traced(samples, trace)
    for name, band in profiles.items():
        if band and np.isnan(band.value).any():
            chart.remark(name, "some orders withheld")
    marks: Style = {"markevery": (orders == orders.round()) | (len(orders) < 5), "linestyle": ":"}
    for band, pen in chart.each(profiles):
        firm = np.where(is_bound(orders, band), np.nan, 1)
        chart.ax.plot(orders, band.value, **pen.points(**marks))
        chart.ax.plot(orders, band.value * firm, **pen.line())
        chart.shade(
            orders, band.low, band.high * firm, pen, interval(options.get("confidence", 0.95))
        )
        if bound and np.isnan(firm).any():
            chart.explain(bound, linestyle=":")
    chart.ax.set_xlim(orders[0] - 0.1, orders[np.isfinite(orders)].max(initial=0) + 0.1)
    return [band for band in profiles.values() if band]


def _without_upper_limit(_: Floats, band: Band) -> Any:
    return np.isinf(band.high)


def _level(options: Mapping[str, Any]) -> str:
    return "".join(
        f" at {n} {readable(options[n])}" for n in ("size", "coverage") if options.get(n)
    )
