import click

from unseen.cli.amounts import amount
from unseen.cli.output import confidence_option, emit, format_option
from unseen.cli.source import Source, reading_options
from unseen.measures.batch import Row, Table
from unseen.measures.split import compare_splits, forecast_split, split_row
from unseen.values.errors import InputError


@click.command("split")
@reading_options
@click.option("--add", type=(str, float), multiple=True, metavar="SITE N", help="Add N draws.")
@click.option(
    "-t", type=(str, float), multiple=True, metavar="SITE T", help="Add T samples' worth."
)
@click.option("--budget", type=amount, metavar="N", help="Compare ways to spend N further draws.")
@confidence_option
@format_option
def command(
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
    sites = source.counts()
    if not plan:
        rows = compare_splits(sites, budget, confidence=confidence)
        emit(_with_plans_named(rows) if form == "table" else rows, form)
        return
    new = forecast_split(sites, dict(t) or None, further=dict(add) or None, confidence=confidence)
    further = sum(
        effort * (1 if add else sites[name].units or sum(sites[name].values()))
        for name, effort in plan.items()
    )
    emit([split_row("as given", further, new)], form)


def _with_plans_named(rows: Table) -> list[Row]:
    """A table's notes are printed apart from it, so those of only some plans must say which."""
    common = set.intersection(*map(set, rows.column("notes")))
    return [
        row | {"notes": tuple(n if n in common else f"{row['plan']}: {n}" for n in row["notes"])}
        for row in rows
    ]
