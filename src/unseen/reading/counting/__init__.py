"""Follow a table's Plan, and count what it holds."""

from dataclasses import replace

from unseen.reading.counting import long, unlabelled, wide
from unseen.reading.counting.part import Part
from unseen.reading.plan import Plan
from unseen.reading.planning import plan_for, stacked
from unseen.reading.tables.ranks import at_any_rank, lowest_name, ranks_in
from unseen.reading.tables.table import Grid, TextTable
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError


def read_table(table: TextTable, workspace: Workspace) -> Part:
    options = workspace.options
    table = stacked(table, options)
    plan, grid = plan_for(table, options)
    kind = plan.of("kind")
    ranks = ranks_in(table) if kind else []
    if not (kind and ({*ranks} - {kind[-1]} or kind[1:] or plan.naming.scientific)):
        options.refuse("any_rank", because=f"{table.source} gives its kinds no higher ranks")
    elif options.any_rank:
        table = at_any_rank(table, kind)
        plan, grid = plan_for(table, options)
    elif plan.naming.species and any(lowest_name(row, kind, ranks) for row in table.head):
        remark = f"{options.spell('any_rank', True)} would count rows known only to a higher rank"
        plan = replace(plan, remarks=[*plan.remarks, remark])
    return count_table(table, plan, grid, workspace)


def count_table(table: TextTable, plan: Plan, grid: Grid | None, workspace: Workspace) -> Part:
    return replace(_counted(table, plan, grid, workspace), name=table.name)


def _counted(table: TextTable, plan: Plan, grid: Grid | None, workspace: Workspace) -> Part:
    options = workspace.options
    workspace.match([*table.header * table.headed, *plan.obeyed])
    # A log's last line may still be on its way. Any other table was cut short.
    if table.torn and not (plan.layout in ("records", "items") or (options.kind and not grid)):
        raise InputError(table.torn)
    if grid:
        return wide.read_wide(table, plan, grid, workspace)
    if plan.layout == "histogram":
        return unlabelled.read_histogram(table, plan, workspace)
    if plan.layout in ("counts", "incidence"):
        return unlabelled.read_lists(table, plan, workspace)
    if options.trial and table.large:
        table, workspace.cut = table.only_head(), True
    return long.read_long(table, plan, workspace)
