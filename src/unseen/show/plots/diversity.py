"""Hill numbers by size and by coverage. The three plots follow iNEXT's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from unseen.measures.batch import Row
from unseen.measures.hill.answers import answer, questions
from unseen.measures.hill.related import RelatedSpectrum
from unseen.show.plots.chart import (
    INK,
    Chart,
    OneOrMany,
    Style,
    by_name,
    effort_label,
    sample_chart,
    traced,
)
from unseen.show.plots.curves import Curve, draw_curves
from unseen.values.arguments import Floats, as_numbers
from unseen.values.display import readable
from unseen.values.spectrum import Spectrum
from unseen.values.terms import KIND, Terms, Wording

ORDERS = {0.0: "Kind richness", 1.0: "Shannon diversity", 2.0: "Simpson diversity"}
COMMON_LEVEL: Style = {"color": INK, "linestyle": "-.", "linewidth": 0.9, "zorder": 3.5}


def diversity_by_size(
    samples: OneOrMany,
    q: float = 0,
    *,
    comparison: Sequence[Row] = (),
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot rarefaction and extrapolation: the Hill number of order `q` against sample size.

    Parameters
    ----------
    samples
        One sample, or samples by name.
    q
        The order: 0 is richness, 1 Shannon's diversity and 2 Simpson's.
    comparison
        A table of `compare` by size. Its common size is marked, and every curve reaches it.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.
    **options
        `end`, `method`, `max_kinds` and `confidence`, as in `curves`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> diversity_by_size(Spectrum({1: 9, 2: 4}), q=1, ax=Figure().subplots()).get_ylabel()
    'Shannon diversity (q = 1)'
    """
    chart = sample_chart(ax, samples, highlight, levels, terms)
    _draw(chart, samples, q, ("size", "hill"), comparison, **options)
    chart.ax.set_xlim(left=0)
    return chart.finish(effort_label(samples), order_label(q, samples, chart.terms))


def coverage_by_size(
    samples: OneOrMany,
    *,
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot how complete a sample of each size is.

    Parameters
    ----------
    samples
        One sample, or samples by name.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.
    **options
        `end`, `method`, `max_kinds` and `confidence`, as in `curves`.
    """
    chart = sample_chart(ax, samples, highlight, levels, terms)
    # Every order has the same coverage, and 2 is the quickest.
    _draw(chart, samples, 2, ("size", "coverage"), (), **options)
    chart.ax.set(xlim=(0, None), ylim=(0, 1.02))
    return chart.finish(effort_label(samples), "Sample coverage")


def diversity_by_coverage(
    samples: OneOrMany,
    q: float = 0,
    *,
    comparison: Sequence[Row] = (),
    levels: Mapping[str, str] | None = None,
    highlight: Sequence[str] = (),
    terms: Wording = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot the Hill number of order `q` against coverage.

    The band allows for the doubt about the size that a coverage takes.

    Parameters
    ----------
    samples
        One sample, or samples by name.
    q
        The order: 0 is richness, 1 Shannon's diversity and 2 Simpson's.
    comparison
        A table of `compare`. Its common coverage is marked, and every curve reaches it.
    levels, highlight, terms, ax
        As for every plot; see `unseen.plots`.
    **options
        `end`, `method`, `max_kinds` and `confidence`, as in `curves`.
    """
    chart = sample_chart(ax, samples, highlight, levels, terms)
    _draw(chart, samples, q, ("coverage", "hill"), comparison, **options)
    # A comparison is made near the right end, so that gets the room.
    common = np.nanmin([1, *(row["coverage"] for row in comparison)])
    left = max(chart.ax.get_xlim()[0], 0, min(1 - 5 * (1 - common), 0.7) if comparison else 0)
    chart.ax.set_xlim(left, 1 + 0.02 * (1 - left))
    return chart.finish("Sample coverage", order_label(q, samples, chart.terms))


def _draw(
    chart: Chart,
    samples: OneOrMany,
    q: float,
    axes: tuple[str, str],
    comparison: Sequence[Row],
    *,
    end: float | None = None,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> None:
    by_coverage, named = axes[0] == "coverage", by_name(samples)
    compared = [row for row in comparison if np.isfinite(row["size"] + row["value"])]
    # By identity, since equal spectra may have different units.
    reached = {id(named.get(row["sample"])): row["size"] for row in compared}
    banded = {id(sample) for name, sample in named.items() if chart.has_band(name)}

    def trace(sample: Spectrum) -> Curve:
        n = float(sample.size)
        last = max(2 * n, np.ceil(reached.get(id(sample), 0))) if end is None else end
        orders, sizes = questions(q, _sizes(n, last), None)
        points = answer(
            sample,
            orders,
            sizes,
            method=method,
            max_kinds=max_kinds,
            confidence=confidence,
            with_coverage="coverage" in axes,
            limits_by_coverage=by_coverage and id(sample) in banded,
        )
        x = points.coverage.value if by_coverage else sizes
        return Curve(x, getattr(points, axes[1]), own=int((sizes < n).sum()))

    draw_curves(chart, traced(samples, trace), confidence)
    if compared:
        # A site that is complete within one draw has more than the coverage that was asked.
        common = float(np.nanmin([row[axes[0]] for row in compared]))
        chart.ax.axvline(common, **COMMON_LEVEL)
        chart.explain(f"common {axes[0]}, {readable(common)}", **COMMON_LEVEL)


def _sizes(n: float, end: float) -> Floats:
    """Whole sizes, closest where the curves bend most."""
    last = max(float(as_numbers(end, "end")), 1)
    own = min(n, last)
    within = 1 + (own - 1) * np.linspace(0, 1, 24) ** 3
    return np.unique(np.append(within, np.geomspace(own, last, 10)).round())


def measure_of(samples: OneOrMany) -> str:
    """Say what the Hill numbers count, where that is not kinds."""
    named = by_name(samples).values()
    return next((each.measure for each in named if isinstance(each, RelatedSpectrum)), "")


def order_label(q: float, samples: OneOrMany, terms: Terms) -> str:
    usual = "Richness" if q == 0 and terms.kind == KIND else ORDERS.get(q, "Effective kinds")
    return f"{measure_of(samples) or usual} (q = {q:g})"
