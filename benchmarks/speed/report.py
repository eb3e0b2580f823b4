"""The report and --plot, beside importing matplotlib and drawing as many empty charts."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.inputs import survey
from benchmarks.speed.timing import Comparison, Job, command, python

EMPTY_CHARTS = """
import io
from matplotlib.figure import Figure
for _ in range({charts}):
    figure = Figure()
    figure.subplots()
    figure.savefig(io.BytesIO(), format="svg")
"""


def empty(charts: int) -> tuple[str, Job]:
    return f"matplotlib, empty charts: {charts}", python(EMPTY_CHARTS.format(charts=charts))


def comparisons(scratch: Path) -> Iterator[Comparison]:
    page, picture = scratch / "report.html", scratch / "plot.svg"
    for samples in (3, 200):
        table = scratch / f"{samples}.csv"
        survey(table, 500, [2000] * samples)
        report = command("report", table, "-o", page)
        report()
        charts = page.read_text("utf-8").count("<img")
        yield Comparison(f"`unseen report`, {samples} samples", report, *empty(charts))
        plot = command(table, "--plot", picture)
        yield Comparison(f"`unseen FILE --plot`, {samples} samples", plot, *empty(1))
