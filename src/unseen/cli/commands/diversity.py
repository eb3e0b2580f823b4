"""The commands about Hill numbers."""

import math
from collections.abc import Callable, Iterator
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
from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.plotting import Plot, grouped_plot_option
from unseen.cli.relatives import RelatedSource, relatives_options
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, batch, by_method, rows_by_sample
from unseen.measures.compare import compare, differences
from unseen.measures.curves import curves
from unseen.measures.diversity import PROFILE, diversity_table
from unseen.measures.entropy import DEFAULT, METHODS, entropy
from unseen.measures.evenness import INDICES, evenness
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum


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
@grouped_plot_option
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

    def panels(_: ModuleType) -> list[Callable[..., object]]:
        from unseen.show import figures

        drawn = {name: given[name] for name in given.keys() - {"by", "knots", "step"}}
        return figures.diversity(samples, orders, **drawn)

    plot.save(panels)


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
@grouped_plot_option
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

    --plot draws the curves with the common level marked, and the values there, for each -q.
    """
    orders, tested = q or (0, 1, 2), pairs or against is not None
    if factor and plot.colour_by not in (None, factor):
        raise InputError("--factor colours the plot by its levels, so leave out --colour-by.")
    if design := read_design(source, factor, block, orders, tested, **options):
        emit(design.differences(against) if tested else design.sites, form)
        tell(["These are the sites' own values. To test the levels, add --pairs."] * (not tested))
    else:
        samples, asked = source.samples(), options.pop("by") or "coverage"
        if len(samples.names) < 2:
            raise InputError(
                "A comparison needs several samples, and this input was read as one. Name the "
                "column that tells them apart with --sample or --group, or give a file for each; "
                "leave out --pool, and give --presence a --group. "
                "For one sample, use `unseen diversity`."
            )
        by = "size" if options["size"] else "coverage" if options["coverage"] else asked
        table = compare(samples, orders, by=by, **options)
        emit(differences(table, against=against) if tested else table, form)

    def panels(_: ModuleType) -> list[Callable[..., object]]:
        from unseen.show import figures

        shared = {name: options[name] for name in ("method", "max_kinds", "confidence")}
        if design:
            return figures.design(design, orders, **shared)
        shared |= {"levels": plot.levels, "name": plot.colour_by or ""}
        return figures.comparison(samples, table, orders, by, **shared)

    plot.save(panels, columns=max(len({*orders}), 2))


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
@grouped_plot_option
def evenness_command(
    source: Source, q: tuple[float, ...], form: str, plot: Plot, **options: Any
) -> None:
    """Estimate evenness, from 0 to 1. To compare sites, give them one --coverage."""
    samples = source.samples()
    emit(batch(evenness, samples, q=q or (1.0, 2.0), **options), form)
    orders = np.union1d(np.linspace(0, max((2, *q)), 9), q)
    plot.save(lambda plots: [partial(plots.evenness_profile, samples, orders, **options)])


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
