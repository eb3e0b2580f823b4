"""The command that splits diversity into alpha and beta."""

import math
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import click

from unseen.cli.options import orders_option
from unseen.cli.output import confidence_option, emit, format_option, tell
from unseen.cli.plotting import Plot, plot_option
from unseen.cli.progress import progress_bar
from unseen.cli.relatives import RelatedSource, relatives_options
from unseen.cli.source import reading_options
from unseen.measures.batch import Table
from unseen.measures.beta import MEASURES, beta, beta_differences, beta_matrix
from unseen.measures.design import levels_of
from unseen.values.arguments import check_confidence
from unseen.values.display import as_csv
from unseen.values.errors import InputError
from unseen.values.survey import Survey


@click.command("beta")
@reading_options
@relatives_options
@orders_option
@click.option(
    "--coverage",
    type=float,
    multiple=True,
    help="By default, the highest that twice the effort reaches. May be repeated.",
)
@click.option(
    "--measure",
    "measures",
    type=click.Choice(MEASURES),
    metavar="NAME",
    multiple=True,
    help=f"One or more of: {', '.join(MEASURES)}.",
)
@click.option("--pairs", is_flag=True, help="Take every two sites, not all of them at once.")
@click.option("--matrix", is_flag=True, help="Write the pairs as a square matrix, for one -q.")
@click.option("--within", metavar="COL", help="Take the sites of each group by themselves.")
@click.option("--factor", metavar="COL", help="Test a treatment, with those groups as replicates.")
@click.option("--block", metavar="COL", help="With --factor: compare its levels within these.")
@click.option(
    "--method",
    type=click.Choice(["observed", "chao"]),
    help="observed takes the samples as they are; chao gives iNEXT.beta3D's values.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Thin the samples differently.")
@confidence_option
@format_option
@plot_option
def command(
    source: RelatedSource,
    q: tuple[float, ...],
    coverage: tuple[float, ...],
    measures: tuple[str, ...],
    pairs: bool,
    matrix: bool,
    within: str | None,
    factor: str | None,
    block: str | None,
    seed: int,
    form: str,
    plot: Plot,
    **options: Any,
) -> None:
    """Estimate gamma, alpha and beta diversity, and dissimilarities, at a common coverage.

    Cover and lists of kinds have no coverage, and give the observed values.

    --matrix writes one --measure, by default sorensen, at one -q, by default 1. It is separated by
    tabs, for vegan and scikit-bio, unless --format is csv or json.
    """
    if block and not factor:
        raise InputError("--block pairs the levels of a factor. Name that with --factor.")
    if factor and (pairs or matrix or within in (None, factor)):
        raise InputError(
            "A beta belongs to a group of sites, so --factor needs several groups for each level, "
            f"named by --within, and no pairs. For one beta a level, give just --within {factor}."
        )
    if matrix and (within or max(map(len, (q, coverage, measures))) > 1):
        raise InputError("--matrix holds all the pairs, for one -q, --coverage and --measure.")
    if matrix and measures and measures[0] in ("gamma", "alpha"):
        raise InputError("--matrix holds beta or a dissimilarity.")
    # Pooled lists of kinds are frequencies or counts, which only the user can tell.
    shares = options["method"] == "observed" or not source.options["group"]
    survey = source.survey(described=bool(within), as_draws=True, compares=True, shares=shares)
    sites = source.samples_of(survey) if source.relate else survey
    groups, orders = (
        levels_of(survey, within) if within else None,
        q or ((1,) if matrix else (0, 1, 2)),
    )
    options |= {"pairs": pairs or matrix, "within": groups, "rng": seed}
    check_confidence(options["confidence"])
    with progress_bar("Comparing") as progress:
        asked: dict[str, Any] = options | ({"confidence": None} if matrix else {})
        table = beta(sites, orders, coverage=coverage or None, progress=progress, **asked)
    if matrix:
        _write_matrix(table, measures[0] if measures else "sorensen", form)
    elif factor and groups:
        rows = [row for row in table if row["measure"] in (measures or ["beta"])]
        levels, blocks = (
            column and _by_group(survey, groups, column) for column in (factor, block)
        )
        test = partial(beta_differences, name=factor, confidence=options["confidence"])
        emit(test(rows, levels or {}, block=blocks or None), form)
    else:
        rows = [row for row in table if row["measure"] in (measures or MEASURES)]
        emit(rows, form, label="group")

    def panels(plots: ModuleType) -> list[Callable[..., object]]:
        curve = partial(plots.beta_by_coverage, sites, end=max(table.column("coverage")), **options)
        shown = measures or MEASURES[:3]
        return [partial(curve, order, measure) for measure in shown for order in orders]

    plot.save(panels)


def _by_group(survey: Survey, groups: dict[str, str], column: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for site, level in levels_of(survey, column).items():
        if found.setdefault(groups[site], level) != level:
            raise InputError(
                f"The group {groups[site]!r} holds several levels of {column!r}. Groups are the "
                "replicates of the test, so each must lie in one level."
            )
    return found


def _write_matrix(table: Table, measure: str, form: str) -> None:
    rows, first = beta_matrix(table, measure), table[0]
    if form == "table":
        click.echo(as_csv(rows, "\t"))
    else:
        emit(rows, form)
    level = (
        "as observed" if math.isnan(first["coverage"]) else f"and coverage {first['coverage']:.4g}"
    )
    tell([f"The matrix holds {measure} at q = {first['q']:g} {level}."])
    tell(note for row in table for note in row["notes"] if note.code != "thinned")
