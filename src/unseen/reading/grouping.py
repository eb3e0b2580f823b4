"""Gather a Survey's units into samples as the options ask: pooled, by group, or by presence."""

from dataclasses import replace
from itertools import compress

import numpy as np

from unseen.reading.counting.part import AND, Part
from unseen.reading.formats import metadata_table
from unseen.reading.options import OptionError, Options
from unseen.reading.tables.cells import BLANK, clean
from unseen.reading.tables.table import TextTable
from unseen.reading.workspace import Workspace
from unseen.values.arguments import encode
from unseen.values.errors import InputError
from unseen.values.notes import listing, number_of
from unseen.values.survey import Survey


def regrouped(survey: Survey, part: Part, workspace: Workspace) -> tuple[Survey, list[str]]:
    """Return the Survey with its samples, and remarks."""
    options, source, remarks = workspace.options, part.plan.source, []
    counts_units = bool(survey.stated_units) or (len(survey.units) < 2 and not options.unit)
    if options.presence and counts_units and not (options.units or survey.stated_units):
        raise OptionError(
            f"{source} holds one sample, so {options.spell('presence', True)} has no units to "
            f"count. Name the column of units with {options.spell('unit')}, or give "
            f"{options.spell('units')} if the counts are numbers of units."
        )
    if survey.stated_units:
        options.refuse("units", because=f"{source} states its own numbers of units")
    by_column = any(plan.of("unit") for plan in part.plans or [part.plan])
    if options.metadata is not None:
        listed = len(survey.units)
        # A long table has no row for a unit where nothing was seen. A wide one lists them all.
        survey = _described(
            survey, options.by_presence and part.plan.layout in ("long", "records"), workspace
        )
        if empty := len(survey.units) - listed:
            remarks.append(f"counted {number_of(empty, 'empty unit')} that only the metadata lists")
    elif options.group and by_column + any(p.of("sample") for p in part.plans or [part.plan]):
        survey = _by_name(survey)
    elif options.group and {*options.group} <= survey.metadata.keys():
        survey = survey.group(options.group)
    elif options.group:
        advice = f"Give a table of groups with {options.spell('metadata')}."
        raise OptionError(f"{source} has no column {options.group[0]!r}. {advice}")
    elif options.pool or (options.presence and not by_column and not survey.stated_units):
        survey = survey.pool(part.name)
    else:
        survey = _by_name(survey)
    if options.by_presence and not counts_units:
        survey = survey.presence()
    if options.units:
        most, name = max(
            zip(survey.efforts, survey.names, strict=True), key=lambda pair: pair[0] or 0
        )
        if options.units < (most or 0):
            given = options.spell("units", options.units)
            raise InputError(f"{given} is too few: {name} has {most:,} units.")
        survey = replace(survey, stated_units=dict.fromkeys(survey.names, options.units))
    return _without_blank(survey), remarks


def _without_blank(survey: Survey) -> Survey:
    """Rows without a sample may all have been totals."""
    if survey.names[-1:] != [BLANK] or BLANK in survey or not survey.kind.size:
        return survey
    kept = survey.sample_of_unit < len(survey.names) - 1
    return replace(
        survey,
        names=survey.names[:-1],
        units=list(compress(survey.units, kept)),
        sample_of_unit=survey.sample_of_unit[kept],
        unit=(kept.cumsum() - 1)[survey.unit],
        metadata={name: list(compress(cells, kept)) for name, cells in survey.metadata.items()},
    )


def _by_name(survey: Survey) -> Survey:
    """Groups of one name in several files are one."""
    names, code = encode(survey.names)
    return replace(survey, names=names, sample_of_unit=code[survey.sample_of_unit])


def _described(survey: Survey, add_empty: bool, workspace: Workspace) -> Survey:
    """Join the metadata by the column of names that matches the most samples, or units."""
    options = workspace.options
    columns = options.group or ("group",) * (
        options.wants != "survey" or isinstance(options.metadata, dict)
    )
    plain = Options(sample=options.group[:1], sheet=options.metadata_sheet, command=options.command)
    with workspace.trying(plain) as other:
        table = metadata_table(options.metadata, (*columns, "")[0], other)
        if table.format not in ("workbook", "R"):
            options.refuse("metadata_sheet", because=f"{table.source} is no workbook")
        # QIIME's second row, #q2:types, describes the columns.
        rows = [
            (n, list(map(clean, row))) for n, row in table.rows() if not row[0].startswith("#q2:")
        ]
    # Metadata always has a header, even where nothing sets it apart from the rows.
    if not table.headed and rows:
        table, rows = replace(table, header=rows[0][1], headed=True), rows[1:]
    groups = [table.column(name) for name in columns]
    samples = [survey.names[sample] for sample in survey.sample_of_unit]
    key, names = _key_of(table, [row for _, row in rows], samples, list(survey.units), groups)
    described: dict[str, list[str]] = {}
    for line, row in rows:
        if row[key] and row[key] not in options.ignore:
            earlier = described.setdefault(row[key], row)
            for column in (column for column in groups if earlier[column] != row[column]):
                raise InputError(
                    f"{table.where(line, column)} puts {row[key]!r} in a second group."
                )
    described.setdefault(BLANK, [BLANK] * len(table.header))
    lacking = [
        n
        for n in dict.fromkeys(names)
        if n not in described or not all(described[n][c] for c in groups)
    ]
    if lacking:
        raise InputError(
            f"The metadata gives no group for {listing(lacking)}. "
            f"Add them, or leave them out with {options.spell('ignore')}."
        )
    listed = {*names, BLANK}
    empty = [
        n
        for n, row in described.items()
        if add_empty and n not in listed and all(row[c] for c in groups)
    ]
    metadata = {name: [*cells, *[""] * len(empty)] for name, cells in survey.metadata.items()}
    for column, name in enumerate(table.header):
        metadata[name] = [described[unit][column] for unit in (*names, *empty)]
    survey = replace(
        survey,
        units=[*survey.units, *empty],
        names=[*survey.names, *empty],
        sample_of_unit=np.append(survey.sample_of_unit, len(survey.names) + np.arange(len(empty))),
        metadata=metadata,
    )
    if groups:
        return survey.group([table.header[column] for column in groups])
    return survey.pool() if options.pool or options.presence else survey


def _key_of(
    table: TextTable, rows: list[list[str]], samples: list[str], units: list[str], groups: list[int]
) -> tuple[int, list[str]]:
    """Return the metadata's column of names, and the name that each unit has there."""
    values = [{row[column] for row in rows} for column in range(len(table.header))]
    levels = [samples, units, *([n.partition(AND)[0] for n in names] for names in (samples, units))]

    def merit(choice: tuple[int, list[str]]) -> tuple[object, ...]:
        column, names = choice[0], {*choice[1]}
        return (
            len(names & values[column]) / len(names),
            table.roles[column] == "sample",
            column not in groups,
        )

    key, names = max(((c, names) for names in levels for c in range(len(values))), key=merit)
    if not {*names} & values[key]:
        problem = f"No column of {table.source} names the samples {listing(dict.fromkeys(samples))}"
        raise InputError(f"{problem}. {_how_to_name(table, len(rows) == len(units))}")
    return key, names


def _how_to_name(table: TextTable, row_for_each: bool) -> str:
    """Rows are never matched by order: nothing would show that either table had been sorted."""
    if not row_for_each:
        return "Add a column with those names."
    advice = "It has as many rows as there are samples. If they are in the same order, add"
    if table.format != "R":
        return f"{advice} a column with the samples' names."
    return (
        f"{advice} the names in R and save it again: metadata$sample <- rownames(counts), "
        "or colnames(counts) if the samples are columns."
    )
