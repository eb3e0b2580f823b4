"""The commands about Hill numbers."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import click
import numpy as np

from unseen.cli.design import read_design
from unseen.cli.options import (
    amount,
    level_options,
    max_kinds_option,
    method_option,
    methods_option,
    orders_option,
)
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.relatives import RelatedSource, relatives_options
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, Sites, batch, by_method, rows_by_sample
from unseen.measures.compare import compare, differences
from unseen.measures.curves import curves
from unseen.measures.diversity import PROFILE, diversity_table
from unseen.measures.entropy import DEFAULT, METHODS, entropy
from unseen.measures.evenness import INDICES, evenness
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum

# More orders than this are drawn as a profile.
MOST_PANELS = 4


@click.command("diversity")
@reading_options
@relatives_options
@orders_option
@click.option("--profile", is_flag=True, help="Every order from 0 to 3, in steps of 0.25.")
@level_options(multiple=True)
@click.option("--curve", is_flag=True, help="The whole curve, from one draw to twice the sample.")
@click.option("--by", type=click.Choice(["size", "coverage"]), help="What a curve's limits are at.")
@click.option("--knots", type=int, help="The number of sizes on a curve.  [default: 40]")
@click.option("--end", type=amount, help="The size at which a curve ends.")
@click.option("--step", type=int, help="A curve at sizes 1, 1 + STEP, ... up to the sample's.")
@method_option("observed")
@max_kinds_option
@confidence_option
@format_option
@plot_option
def diversity_command(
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
        samples: Any = source.samples()
        emit(curves(samples, orders, **given), form)
    else:
        given |= {"size": size or None, "coverage": coverage or None}
        samples = source.shares() if given.get("method") == "observed" else source.samples()
        emit(diversity_table(samples, orders, **given), form)
    plot.save(lambda plots: _panels(plots, samples, sorted(set(orders)), given))


def _panels(
    plots: ModuleType, samples: Sites, orders: Sequence[float], given: dict[str, Any]
) -> list[Callable[..., object]]:
    """A profile at each level asked for, or else the three curves."""
    shared: dict[str, Any] = {
        name: given[name] for name in ("method", "max_kinds", "confidence") if name in given
    }
    if len(orders) > MOST_PANELS or given.get("method") == "observed":
        levels = [{name: at} for name in ("size", "coverage") for at in given.get(name) or ()]
        profile = partial(plots.hill_profile, samples, orders, **shared)
        return [partial(profile, **level) for level in levels or [{}]]
    shared["end"] = given.get("end")
    hill = (plots.diversity_by_size, plots.diversity_by_coverage)
    panels = [partial(plot, samples, q, **shared) for plot in hill for q in orders]
    return [*panels, partial(plots.coverage_by_size, samples, **shared)]


@click.command("compare")
@reading_options
@relatives_options
@orders_option
@click.option(
    "--by",
    type=click.Choice(["coverage", "size"]),
    help="What the sites share, at the level that all reach with twice their effort.  "
    "[default: coverage; size, to test a --factor]",
)
@level_options()
@click.option("--pairs", is_flag=True, help="Print the difference between every two sites.")
@click.option("--against", metavar="SITE", help="Print each site's difference from this one.")
@click.option("--factor", metavar="COL", help="A treatment, of which the sites are replicates.")
@click.option("--block", metavar="COL", help="With --factor: compare its levels within these.")
@method_option("observed")
@max_kinds_option
@confidence_option
@format_option
@plot_option
def compare_command(
    source: RelatedSource,
    q: tuple[float, ...],
    pairs: bool,
    against: str | None,
    factor: str | None,
    block: str | None,
    form: str,
    plot: Plot,
    **options: Any,
) -> None:
    """Compare the diversity of sites at a common coverage or size.

    With --factor, --pairs and --against test its levels, with the sites as replicates. A factor
    of numbers gives a slope. Cover, and lists of the kinds at each site, are tested as observed.

    --plot draws the curves from which the values are read, with a panel for each -q.
    """
    orders, tested = q or (0, 1, 2), pairs or against is not None
    if design := read_design(source, factor, block, orders, tested, **options):
        samples, by = design.samples, design.by
        emit(design.differences(against) if tested else design.sites, form)
    else:
        samples, asked = source.samples(), options.pop("by") or "coverage"
        by = "size" if options["size"] else "coverage" if options["coverage"] else asked
        table = compare(samples, orders, by=by, **options)
        emit(differences(table, against=against) if tested else table, form)

    def panels(plots: ModuleType) -> list[partial[object]]:
        shared = {name: options[name] for name in ("method", "max_kinds", "confidence")}
        curves = {"size": plots.diversity_by_size, "coverage": plots.diversity_by_coverage}
        levels, drawn = design.levels if design else None, []
        if by in curves:
            drawn.append(partial(curves[by], samples, levels=levels, **shared))
        if design:
            drawn.append(
                partial(
                    plots.diversity_by_level, design.sites, levels, name=factor, samples=samples
                )
            )
        return [partial(each, order) for each in drawn for order in sorted(set(orders))]

    plot.save(panels)


@click.command("evenness")
@reading_options
@orders_option
@level_options()
@click.option(
    "--index",
    type=click.Choice(list(INDICES)),
    default="slope",
    show_default=True,
    help="How to set diversity against richness.",
)
@method_option(*INDICES)
@max_kinds_option
@confidence_option
@format_option
def evenness_command(source: Source, q: tuple[float, ...], form: str, **options: Any) -> None:
    """Estimate evenness, from 0 to 1. To compare sites, give them one --coverage."""
    emit(batch(evenness, source.samples(), q=q or (1.0, 2.0), **options), form)


@click.command("entropy")
@reading_options
@methods_option(METHODS, DEFAULT, every=[DEFAULT, *METHODS], printed=[DEFAULT])
@click.option("-q", type=float, multiple=True, help="Rényi's order, up to inf.  [default: 1]")
@click.option("--bits", is_flag=True, help="Give the entropy in bits, not nats.")
@max_kinds_option
@confidence_option
@format_option
def entropy_command(
    source: Source,
    methods: tuple[str, ...],
    q: tuple[float, ...],
    bits: bool,
    form: str,
    **options: Any,
) -> None:
    """Estimate Shannon's or Rényi's entropy, and the effective number of kinds behind it."""
    unit, base = ("bits", 2.0) if bits else ("nats", math.e)
    columns = [f"entropy_{unit}", "low", "high", "effective", "effective_low", "effective_high"]

    def answer(sample: Spectrum, method: str, q: float = 1) -> Iterator[Row]:
        found = entropy(sample, q=q, method=method, base=base, **options)
        (band,) = found.triples()
        numbers = (*band, *np.power(base, band).tolist())
        yield dict(zip(columns, numbers, strict=True), notes=found.notes)

    blank = dict.fromkeys(["q"] * bool(q) + columns, math.nan) | {"method": ""}
    cases = [case | {"q": order} for case in by_method(methods) for order in q or [1]]
    samples: Any = source.shares() if methods == ("plug-in",) else source.samples()
    emit(rows_by_sample(samples, answer, [blank], cases), form)
