"""The panels of the figures that have several, so that a command and a page draw the same."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from unseen.measures.batch import Sites, Table
from unseen.measures.design import Design
from unseen.show import plots
from unseen.show.plots.sheet import Panel
from unseen.values.errors import InputError

# More orders than this are drawn as a profile.
MOST_PANELS = 4


def diversity(
    samples: Sites,
    orders: Sequence[float],
    *,
    size: Sequence[float] | None = None,
    coverage: Sequence[float] | None = None,
    end: float | None = None,
    **options: Any,
) -> list[Panel]:
    """iNEXT's three curves, or for many orders a profile at each level that was asked for.

    The `options` are `method`, `max_kinds` and `confidence`, here and below.
    """
    orders = sorted({*orders} - {math.inf})
    if not orders:
        raise InputError("q = inf has no curve to plot. Give a finite order too.")
    if len(orders) > MOST_PANELS or options.get("method") == "observed":
        levels = [{"size": at} for at in size or ()] + [{"coverage": at} for at in coverage or ()]
        profile = partial(plots.hill_profile, samples, orders, **options)
        return [partial(profile, **level) for level in levels or [{}]]
    hill = (plots.diversity_by_size, plots.diversity_by_coverage)
    panels = [partial(plot, samples, q, end=end, **options) for plot in hill for q in orders]
    return [*panels, partial(plots.coverage_by_size, samples, end=end, **options)]


def comparison(
    samples: Sites,
    table: Table,
    orders: Sequence[float],
    by: str,
    *,
    levels: Mapping[str, str] | None = None,
    name: str = "",
    **options: Any,
) -> list[Panel]:
    """For each order, the curves with their common level marked, and below them the values there.

    Sites that are compared as observed have no curves. `levels` of the factor `name` group them.
    """
    curves = {"size": plots.diversity_by_size, "coverage": plots.diversity_by_coverage}
    values = partial(plots.diversity_by_level, table, levels, name=name, samples=samples)
    drawn = [partial(values, confidence=options.get("confidence", 0.95))]
    if by in curves:
        drawn.insert(0, partial(curves[by], samples, comparison=table, levels=levels, **options))
    return [partial(each, order) for each in drawn for order in sorted(set(orders))]


def design(found: Design, orders: Sequence[float], **options: Any) -> list[Panel]:
    """The comparison of a replicated design, with the sites at their factor's levels."""
    grouping: dict[str, Any] = {"levels": found.levels, "name": found.factor}
    return comparison(found.samples, found.sites, orders, found.by, **grouping, **options)
