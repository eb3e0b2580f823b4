"""Single cells against depth, on both sides of the present one."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from unseen.measures.saturation import by_name, experiment
from unseen.show.plots.chart import Chart
from unseen.show.plots.curves import Curve, draw_curves
from unseen.values.arguments import as_numbers, choose
from unseen.values.sequencing import Cells

LABELS = {
    "saturation": "Sequencing saturation",
    "median_umis": "Median UMIs per cell",
    "median_genes": "Median genes per cell",
    "median_fragments": "Median fragments per cell",
}
SHARES = np.linspace(0, 1, 13)[:-1] ** 2


def saturation_curve(
    cells: Cells | Mapping[str, Cells],
    measure: str = "saturation",
    times: float = 10,
    *,
    confidence: float = 0.95,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Plot one measure of `saturation` against reads per cell.

    Parameters
    ----------
    cells
        What `read_cells` gives, or one experiment of it.
    measure
        "saturation", "median_umis", "median_genes" or "median_fragments".
    times
        Where each curve ends, as a multiple of its present depth.
    confidence
        The level of the band.
    highlight, ax
        As for every plot; see `unseen.plots`.
    """
    label = choose(LABELS, measure, "measure")
    runs = {name: experiment(each) for name, each in by_name(cells).items()}
    chart = Chart(ax, {name: run.reads_per_cell for name, run in runs.items()}, highlight)
    last = max(float(as_numbers(times, "times")), 1)
    curves: dict[str, Curve | None] = dict.fromkeys(runs)
    for name, run in runs.items():
        if measure in run.measures:
            depths = np.union1d(np.geomspace(1, last, 20), [*SHARES, min(run.horizon, last)])
            band, horizon = run.curve(measure, depths, confidence), run.horizon * run.reads_per_cell
            curves[name] = Curve(depths * run.reads_per_cell, band, len(SHARES), horizon)
    draw_curves(chart, curves, confidence)
    chart.ax.set_xlim(left=0)
    if measure == "saturation":
        chart.ax.set_ylim(0, 1)
    return chart.finish("Mean reads per cell", label)
