"""Count inside a database or Spark, so that only the result comes back."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from unseen.reading.counting import count_table
from unseen.reading.counting.long import metadata_columns, read_long, weight_columns
from unseen.reading.counting.part import Part
from unseen.reading.databases.query import Query
from unseen.reading.databases.relation import Relation, is_spark_frame, opened
from unseen.reading.databases.url import is_url
from unseen.reading.options import Options
from unseen.reading.plan import Plan
from unseen.reading.planning import plan_for
from unseen.reading.tables.cells import BLANK, as_text
from unseen.reading.tables.table import TextTable
from unseen.reading.tables.vocabulary import UNIDENTIFIED
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.notes import rows_left_out
from unseen.values.spectrum import Spectrum


def is_database(source: object) -> bool:
    """Tell whether `source` is a URL, a DB-API connection or a Spark DataFrame.

    No driver is imported. Such a source may hold a password: never print it.
    """
    return is_url(source) or is_spark_frame(source) or hasattr(type(source), "cursor")


def read_database(source: Any, workspace: Workspace) -> Part:
    """Follow the Plan that a file of the same rows would get, and fetch as little as it allows."""
    options = workspace.options
    workspace.used.add("table")
    options.refuse("order", "ordered", because="A database's rows have no order")
    options.refuse("decimal", because="A database has typed columns")
    options.refuse("any_rank", because="A database counts its values as they stand")
    with opened(source, options) as relation:
        table = relation.text_table()
        if not table.head:
            raise InputError(f"{table.source} has no rows to count.")
        plan, grid = plan_for(table, options)
        # Kinds are equal when the engine says so.
        naming = replace(plan.naming, fold_case=bool(options.fold_case), totals=False)
        plan = replace(plan, ordered=False, naming=plan.naming if grid else naming)
        if plan.layout not in ("records", "items", "long") or (options.trial and table.large):
            return count_table(table, plan, grid, workspace)
        workspace.match([*table.header, *plan.obeyed])
        if query := _query_for(relation, plan, options):
            return _in_database(relation, plan, query, options)
        grouped = _grouped(relation, table, plan, options)
        return replace(read_long(grouped, plan, workspace, len(table.header)), name=table.name)


def _query_for(relation: Relation, plan: Plan, options: Options) -> Query | None:
    """Write the Plan as SQL, unless it has rules for labels that only Python knows."""
    names = {name.casefold() for name in relation.columns}
    by_label = (
        not names >= {name.casefold() for name in options.ignore},
        options.keep or options.fold_case or options.metadata is not None or options.shares,
        options.missing is not None,
        plan.conditions
        or plan.naming.scientific
        or plan.cell is not None
        or plan.chain is not None,
    )
    if any(by_label) or options.wants != "spectra" or plan.of("count")[1:]:
        return None
    # Answers for further units need each unit's counts, and not just the spectrum.
    joins = plan.of("unit") or (plan.of("sample") and (options.pool or options.presence))
    if joins and not options.independent:
        return None
    columns = list(relation.columns.values())
    kind, sample, unit, count = (
        tuple(columns[c] for c in plan.of(role)) for role in ("kind", "sample", "unit", "count")
    )
    if options.presence and not unit:
        sample, unit = (), sample
    # Plot 1 of one site is not plot 1 of another, even when the sites are pooled.
    sample, within = ((), sample) if options.pool else (sample, ())
    if options.presence and not (unit or options.units):
        return None
    words = tuple(word for word in UNIDENTIFIED if word.upper() not in plan.naming.keep)
    return Query(
        relation.engine,
        relation.source,
        kind,
        next(iter(count), None),
        sample,
        unit * options.by_presence,
        within,
        only_nulls=options.verbatim,
        unidentified=words * plan.naming.species,
        blank_count=plan.blank_count,
    )


def _in_database(relation: Relation, plan: Plan, query: Query, options: Options) -> Part:
    found, blanks = spectra(relation, query, options)
    lacking = "without a kind or a unit" if query.unit else "without a kind"
    return Part(plan, found, rows_left_out(blanks, lacking), settled=True)


def spectra(
    relation: Relation, query: Query, options: Options
) -> tuple[dict[str, Spectrum | None], int]:
    """Run the GROUP BY of a GROUP BY. Return the samples, and the rows that were left out."""
    classes: dict[str, Counter[int]] = defaultdict(Counter)
    left_out = 0
    for label, k, f, blanks, wrong in relation.ask(query.spectrum()):
        if wrong:
            raise InputError(
                f"{relation.name}: the column of counts holds {wrong!r}, which is not a count. "
                "Use raw counts: whole numbers, none negative."
            )
        classes[label].update({k: f} if k else {})
        left_out += int(blanks)
    units: dict[str, int] = dict(relation.ask(query.units())) if query.unit else {}
    most = max(units.values(), default=0)
    if options.units and options.units < most:
        given = options.spell("units", options.units)
        raise InputError(f"{given} is too few: {relation.name} has {most:,} units.")
    found: dict[str, Spectrum | None] = {}
    # Engines return their rows in any order.
    for label in sorted(classes, key=_in_natural_order):
        name = label.strip(" |") if label.strip(" |") or not query.splits else BLANK
        counts, effort = classes[label], options.units or units.get(label)
        if counts or name != BLANK:
            found[name or relation.name] = Spectrum(counts, units=effort) if counts else None
    return found, left_out


def _in_natural_order(label: str) -> tuple[bool, str]:
    return not label, label.zfill(20 * label.isdigit())


def _grouped(relation: Relation, table: TextTable, plan: Plan, options: Options) -> TextTable:
    """Fetch each distinct row of the columns that matter once, with its number of repeats."""
    place = plan.of("sample", "unit")
    used = [
        *place,
        *plan.of("kind"),
        *weight_columns(plan),
        *metadata_columns(table, plan, options),
    ]
    used = list(dict.fromkeys([*used, *(plan.chain or ()), *{plan.cell} - {None}]))  # type: ignore[list-item]
    columns = [list(relation.columns.values())[column] for column in used]
    texts = ", ".join(map(relation.engine.text.format, columns))
    query = f"SELECT {texts}, COUNT(*) FROM {relation.source} GROUP BY {', '.join(columns)}"
    rows = []
    for *values, repeats in relation.ask(query):
        row = [""] * len(table.header) + [str(repeats if plan.cell is None else 1)]
        for column, value in zip(used, values, strict=True):
            row[column] = as_text(value)
        rows.append(row)
    rows.sort(key=lambda row: [_in_natural_order(row[column]) for column in place])
    return replace(table, rows=lambda: enumerate(rows, 1), line_word="distinct row")
