"""The commands that match kinds between sites, or between the units of a site."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import click
import numpy as np

from unseen.cli.options import amount
from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.plotting import Plot, grouped_plot_option
from unseen.cli.progress import progress_bar
from unseen.cli.source import Source, reading_options
from unseen.measures.accumulation import Incidence, accumulation, rows_by_group
from unseen.measures.area import AreaCurves, habitat_loss
from unseen.measures.area.maps import mapped_loss, plot_loss
from unseen.measures.batch import EMPTY, Row, Table, rows_by_sample
from unseen.measures.hill.population import ASSUMED_TAIL
from unseen.measures.overlap import INDICES, overlap_table
from unseen.measures.split import compare_splits, forecast_split, split_row
from unseen.reading.points import points_in
from unseen.values.display import for_people
from unseen.values.errors import InputError, MethodError
from unseen.values.notes import Note
from unseen.values.survey import Survey

# With more sites, overlap at a coverage costs more than all the rest, and must be asked for.
MOST_BESIDE = 100
USUAL_AREAS = (0.1, 0.25, 0.5, 0.75, 0.9)
COLUMNS = (
    *("area", "present", "present_low", "present_high"),
    *("lost", "lost_low", "lost_high", "backwards", "power_law"),
)
CENSUS = Note(
    "census", "The counts are taken as a full census: kinds that they miss are not counted as lost."
)


@click.command("accumulate")
@reading_options
@click.option("--size", type=int, multiple=True, help="A number of units; by default, every one.")
@confidence_option
@format_option
@grouped_plot_option
def accumulate_command(
    source: Source, size: tuple[int, ...], confidence: float, form: str, plot: Plot
) -> None:
    """Trace the kinds found as the table's samples are added, one by one.

    With --group, each group gets a curve from its own samples.
    """
    survey = source.survey(described=source.in_order)
    if source.options["group"] and len(survey.units) == len(survey.names):
        raise InputError("Each group has just one unit to add. Name their column with --sample.")
    table = accumulation(survey, size or None, confidence=confidence)
    if plot.colour_by and "sample" not in table[0]:
        raise InputError(f"There is one curve. For one each, give --group {plot.colour_by}.")
    emit(table, form)
    plot.save(lambda plots: [partial(plots.accumulation_curve, table, confidence=confidence)])


def coverage_level(text: str) -> float | str:
    return text if text == "common" else float(text)


@click.command("overlap")
@reading_options
@click.option(
    "--index",
    "indices",
    type=click.Choice(INDICES),
    multiple=True,
    help="An index to estimate; by default, all.",
)
@click.option("--pairs", is_flag=True, help="Compare every two sites, not all of them at once.")
@click.option(
    "--coverage",
    type=coverage_level,
    default="1",
    metavar="C",
    help="Compare samples of this coverage, or of the 'common' one, not whole populations.",
)
@click.option("--method", type=click.Choice(["chao"]), help="chao gives SpadeR's values.")
@confidence_option
@format_option
def overlap_command(source: Source, indices: tuple[str, ...], form: str, **options: Any) -> None:
    """Estimate the kinds that sites share, and how similar the sites are."""
    sites = source.survey(as_draws=True, compares=True)
    with progress_bar("Comparing") as progress:
        table = overlap_table(sites, indices or None, progress=progress, **options)
    if not options["pairs"] and len(sites) <= MOST_BESIDE:
        _add_common_coverage(table, sites, options["confidence"])
    emit(table, form)


def _add_common_coverage(table: Table, sites: Survey, confidence: float) -> None:
    """Beside the wide limits for the populations' lists, say what the samples do tell."""
    from unseen.measures.beta import beta

    rows = [row for row in table if ASSUMED_TAIL in row["notes"]]
    if not rows:
        return
    try:
        unlike = {row["measure"]: row for row in beta(sites, 0, confidence=confidence)}
    except MethodError:
        return  # Such samples have no coverage, and the populations' rows stand alone.
    for row in rows:
        other = unlike[row["index"]]
        value, low, high = (1 - other[name] for name in ("value", "high", "low"))
        figures = {"coverage": other["coverage"], "value": value, "low": low, "high": high}
        text = "At a coverage of {}, {index} is {} ({} to {}).".format(
            *map(for_people, figures.values()), index=row["index"]
        )
        row["notes"] += (Note("at-coverage", text, **figures),)


@click.command("split")
@reading_options
@click.option("--add", type=(str, float), multiple=True, metavar="SITE N", help="Add N draws.")
@click.option(
    "-t", type=(str, float), multiple=True, metavar="SITE T", help="Add T samples' worth."
)
@click.option("--budget", type=amount, metavar="N", help="Compare ways to spend N further draws.")
@confidence_option
@format_option
def split_command(
    source: Source,
    add: tuple[tuple[str, float], ...],
    t: tuple[tuple[str, float], ...],
    budget: float | None,
    confidence: float,
    form: str,
) -> None:
    """Forecast the new kinds from further effort that is split between sites.

    Repeat --add or -t for each site that gets some. With neither, the obvious splits of a
    budget are compared. For presence data, units take the place of draws.
    """
    if bool(add) + bool(t) + (budget is not None) > 1:
        raise InputError("Give only one of --add, -t and --budget.")
    plan = dict(add or t)
    if len(plan) < len(add or t):
        raise InputError("A site is named twice. Give each site's effort once.")
    sites = source.survey(as_draws=True, compares=True)
    if not plan:
        rows = compare_splits(sites, budget, confidence=confidence)
        emit(rows, form, label="plan")
        return
    new = forecast_split(sites, dict(t) or None, further=dict(add) or None, confidence=confidence)
    further = sum(
        effort * (1 if add else sites[name].units or sum(sites[name].values()))
        for name, effort in plan.items()
    )
    emit([split_row("as given", further, new)], form)


@click.command("area")
@reading_options
@click.option("-a", "--area", type=float, multiple=True, help="A share of the area, such as 0.25.")
@click.option("--clumping", default=0.0, help="From 0, random placement, to 1, a spot a kind.")
@click.option("--plots", is_flag=True, help="Take the samples as equal plots, cleared at random.")
@click.option("--xy", nargs=2, metavar="COL COL", help="The coordinates of a map. Needs --kind.")
@click.option("--extent", nargs=4, type=float, help="The map's left, right, bottom and top.")
@click.option("--centre", nargs=2, type=float, help="Where on the map the clearing starts.")
@confidence_option
@format_option
def area_command(
    source: Source,
    area: tuple[float, ...],
    clumping: float,
    plots: bool,
    xy: tuple[str, str] | None,
    extent: tuple[float, ...] | None,
    centre: tuple[float, ...] | None,
    confidence: float,
    form: str,
) -> None:
    """Count the kinds present in a share of the area, and the kinds lost with it."""
    if sum(map(bool, (clumping, plots, xy))) > 1:
        raise InputError("Give only one of --clumping, --plots and --xy.")
    if (extent or centre) and not xy:
        raise InputError("--extent and --centre describe a map. Name its coordinates with --xy.")
    area = area or USUAL_AREAS
    if xy:
        kinds, x, y, _ = source.read(partial(points_in, x=xy[0], y=xy[1]), wants="labels")
        mapped = mapped_loss(kinds, x, y, area, extent=extent, centre=centre, confidence=confidence)
        rows = list(_rows(mapped))
    elif plots:
        rows = _by_plots(source.survey(), area, confidence)
    else:
        curves = partial(habitat_loss, area=area, clumping=clumping, confidence=confidence)
        blanks = [dict.fromkeys(COLUMNS, math.nan) | {"area": a, "method": ""} for a in area]
        rows = rows_by_sample(source.samples(), lambda sample: _rows(curves(sample)), blanks)
    emit(rows, form)
    tell([CENSUS])


def _by_plots(survey: Survey, area: tuple[float, ...], confidence: float) -> list[Row]:
    if len(survey.units) < 2:
        raise InputError("--plots takes each sample as a plot, so it needs several.")

    def answer(plots: Incidence) -> Iterable[Row]:
        if not plots.kind.size:
            return [dict.fromkeys(COLUMNS, math.nan) | {"method": "", "notes": (EMPTY,)}]
        cleared = _rows(plot_loss(plots, area, confidence=confidence))
        # Several areas may round to the same number of plots.
        return {row["area"]: row for row in cleared}.values()

    return rows_by_group(survey, answer)


def _rows(curves: AreaCurves) -> Iterator[Row]:
    present, lost = curves.present, curves.lost
    columns = (curves.area, present.triples(), lost.triples(), curves.backwards, curves.power_law)
    for numbers in np.column_stack(columns).tolist():
        yield dict(zip(COLUMNS, numbers, strict=True), method=lost.method, notes=lost.notes)
