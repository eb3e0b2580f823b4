"""Gamma, alpha, beta and the dissimilarities against coverage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from unseen.measures.beta import MEASURES, beta
from unseen.measures.joint import LabelledSites
from unseen.show.plots.chart import Chart, ceiling, interval
from unseen.values.arguments import choose
from unseen.values.errors import InputError
from unseen.values.estimate import Band

TITLES = ("Gamma", "Alpha", "Beta", "Sørensen non-overlap", "Jaccard non-overlap")
LABELS = dict(zip(MEASURES, (*TITLES, "Sørensen turnover", "Jaccard turnover"), strict=True))


def beta_by_coverage(
    sites: LabelledSites,
    q: float = 1,
    measure: str = "beta",
    *,
    end: float | None = None,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Plot one measure of `beta` against coverage, with a curve for each group or pair.

    Parameters
    ----------
    sites, q
        As for `beta`, with one order.
    measure
        "gamma", "alpha", "beta" or a dissimilarity.
    end
        The highest coverage, by default `beta`'s.
    highlight
        The groups or pairs to draw in colour.
    ax
        The axes to draw on.
    options
        Those of `beta`.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> sites = {"pond": {"newt": 9, "frog": 5, "eel": 1}, "bog": {"frog": 9, "toad": 6}}
    >>> beta_by_coverage(sites, ax=Figure().subplots()).get_ylabel()
    'Beta (q = 1)'
    """
    label = choose(LABELS, measure, "measure")
    bare: dict[str, Any] = options | {"confidence": None}
    last = beta(sites, 2, **bare)[0]["coverage"] if end is None else end
    if np.isnan(last):
        raise InputError("Observed values have no coverage, so there is no curve to plot.")
    coverages = last - last / 2 * np.linspace(1, 0, 16) ** 2
    found: dict[str, list[list[float]]] = {}
    for row in beta(sites, q, coverage=coverages, **options):
        if row["measure"] == measure:
            name = " and ".join(row[key] for key in ("first", "second") if key in row)
            found.setdefault(name or row.get("group", ""), []).append(
                [row[f] for f in Band._fields]
            )
    bands = {name: Band(*np.transpose(rows)) for name, rows in found.items()}
    chart = Chart(ax, {name: band.value[-1] for name, band in bands.items()}, highlight)
    shown = {name: band for name, band in bands.items() if np.isfinite(band.value).any()}
    for (value, low, high), pen in chart.each(shown):
        chart.ax.plot(coverages, value, **pen.line())
        chart.ax.plot(coverages[-1:], value[-1:], **pen.points())
        chart.shade(coverages, low, high, pen, interval(options.get("confidence", 0.95)))
    if shown:
        least = float(measure == "beta" and options.get("method") != "chao")
        lowest = min(np.nanmin(band.value) for band in shown.values())
        chart.ax.set_ylim(min(least, lowest), ceiling(shown.values()))
    return chart.finish("Coverage", f"{label} (q = {q:g})", series="curve")
