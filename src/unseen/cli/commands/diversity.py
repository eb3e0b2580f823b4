from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import click

from unseen.cli.amounts import amount
from unseen.cli.hill_options import level_options, method_option, orders_option
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Sites
from unseen.measures.curves import curves
from unseen.measures.diversity import PROFILE, diversity_table
from unseen.values.errors import InputError

# More orders than this are drawn as a profile.
MOST_PANELS = 4


@click.command("diversity")
@reading_options
@orders_option
@click.option("--profile", is_flag=True, help="Every order from 0 to 3, in steps of 0.25.")
@level_options(multiple=True)
@click.option("--curve", is_flag=True, help="The whole curve, from one draw to twice the sample.")
@click.option("--by", type=click.Choice(["size", "coverage"]), help="What a curve's limits are at.")
@click.option("--knots", type=int, help="The number of sizes on a curve.  [default: 40]")
@click.option("--end", type=amount, help="The size at which a curve ends.")
@click.option("--step", type=int, help="A curve at sizes 1, 1 + STEP, ... up to the sample's.")
@method_option("observed")
@confidence_option
@format_option
@plot_option
def command(
    source: Source,
    q: tuple[float, ...],
    profile: bool,
    size: tuple[float, ...],
    coverage: tuple[float, ...],
    curve: bool,
    form: str,
    plot: Plot,
    **options: Any,
) -> None:
    """Estimate Hill numbers: of the population, or at a size or coverage."""
    orders = (*q, *PROFILE * profile) or (0, 1, 2)
    given = {name: value for name, value in options.items() if value is not None}
    if curve or given.keys() & {"by", "knots", "end", "step"}:
        if size or coverage:
            raise InputError(
                "A curve chooses its own sizes. Set them with --end, --knots or --step."
            )
        emit(curves(samples := source.samples(), orders, **given), form)
    else:
        given |= {"size": size or None, "coverage": coverage or None}
        emit(diversity_table(samples := source.samples(), orders, **given), form)
    plot.save(lambda plots: _panels(plots, samples, sorted(set(orders)), given))


def _panels(
    plots: ModuleType, samples: Sites, orders: Sequence[float], given: dict[str, Any]
) -> list[Callable[..., object]]:
    """A profile at each level asked for, or else the three curves."""
    shared: dict[str, Any] = {
        name: given[name] for name in ("method", "confidence") if name in given
    }
    if len(orders) > MOST_PANELS or given.get("method") == "observed":
        levels = [{name: at} for name in ("size", "coverage") for at in given.get(name) or ()]
        profile = partial(plots.hill_profile, samples, orders, **shared)
        return [partial(profile, **level) for level in levels or [{}]]
    shared["end"] = given.get("end")
    hill = (plots.diversity_by_size, plots.diversity_by_coverage)
    panels = [partial(plot, samples, q, **shared) for plot in hill for q in orders]
    return [*panels, partial(plots.coverage_by_size, samples, **shared)]
