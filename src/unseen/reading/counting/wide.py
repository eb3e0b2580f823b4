"""Count a table with a count in every cell, or numbers that come with their coordinates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from unseen.reading.counting.part import AND, Part, Units, labelled, rounds, took_missing, units_of
from unseen.reading.options import GROUPING, LABELS
from unseen.reading.plan import Field, Plan, Question
from unseen.reading.tables.cells import JOINT, MISSING, Naming, as_text, clean, label_in
from unseen.reading.tables.table import Grid, TextTable, counts_in
from unseen.reading.tables.times import moments
from unseen.reading.tables.vocabulary import look_like_species
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Integers, encode
from unseen.values.errors import InputError
from unseen.values.notes import listing, rows_left_out


def read_wide(table: TextTable, plan: Plan, grid: Grid, workspace: Workspace) -> Part:
    options, counted, down = workspace.options, plan.of("count"), plan.layout == "kinds-by-samples"
    column = np.full(len(table.header), -1)
    column[counted] = np.arange(len(counted))
    kept = np.ones(len(grid.keys), dtype=bool)
    kept[[row.place for row in plan.rows]] = False
    workspace.match(row.name for row in plan.rows)
    across = column[grid.column]
    headings = [plan.stems.get(each, table.header[each]) for each in counted]
    filled = np.bincount(grid.row, across >= 0, len(kept)) > 0
    remarks = []
    if down:
        kinds = [label_in(JOINT.join(key)) if key else str(n) for n, key in enumerate(grid.keys, 1)]
        named = np.array(list(map(bool, kinds)), dtype=bool)
        remarks += rows_left_out(int(np.sum(kept & filled & ~named)), "without a kind")
        kinds = [kind * is_kept for kind, is_kept in zip(kinds, kept.tolist(), strict=True)]
        names = [name or str(c + 1) for name, c in zip(headings, counted, strict=True)]
        units, kept = (
            Units.named(names if options.repeated == "add" else _numbered(names)),
            kept & named,
        )
        kind, unit = grid.row, units.code[across]
    else:
        units, kinds = _units_of_rows(table, plan, grid, kept, filled, workspace), headings
        kind, unit, kept = across, units.code[grid.row], units.code >= 0
    uses = Counter(filter(None, kinds))
    if twice := [kind for kind, times in uses.items() if times > 1]:
        verb = "kept apart" if plan.apart else "added up"
        remarks.append(f"{verb} the kinds that share a name: {listing(twice, most=3)}")
        kinds = _numbered(kinds) if plan.apart else kinds
    chosen = np.flatnonzero(kept[grid.row] & (across >= 0))
    if plan.of("order"):
        times = table.grid(plan.of("order"), []).keys
        time = np.zeros(len(kept), dtype=np.int64)
        time[kept] = moments(table, plan.of("order")[0], [*compress(times, kept)], options)
        chosen = chosen[np.argsort(time[grid.row[chosen]], kind="stable")]
    count = _counts(table, plan, grid, chosen, workspace)
    if options.wants == "survey":
        units.metadata = _metadata(table, plan, units, down)
    raw = units.survey(kinds, (kind[chosen], unit[chosen], count), bool(plan.of("order")))
    raw = replace(raw, stated_units=_stated_units(table, plan, grid, units, column, workspace))
    lines = np.bincount(units.code[units.code >= 0], minlength=len(units.names))
    if repeated := list(dict.fromkeys(compress(units.names, lines > 1))):
        remarks.append(f"added up the repeats of {listing(repeated)}")
    if plan.missing_count is not None:
        missing = np.array([text.strip().casefold() in MISSING for text in grid.texts], dtype=bool)
        remarks += took_missing(int(missing[grid.text[chosen]].sum()), plan.missing_count)
    plan = replace(plan, rows=[*plan.rows, *units.rows])
    return labelled(plan, raw, workspace, [*table.remarks, *units.remarks, *remarks])


def _numbered(names: list[str]) -> list[str]:
    """Tell the lines of one name apart, as the first, the second and so on."""
    uses, so_far = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        so_far[name] += 1
        numbered.append(f"{name}{AND}{so_far[name]}" if name and uses[name] > 1 else name)
    return numbered


def _units_of_rows(
    table: TextTable, plan: Plan, grid: Grid, kept: Any, filled: Any, workspace: Workspace
) -> Units:
    """Rows without labels are known by their numbers."""
    columns, rows = plan.of("sample", "unit"), np.flatnonzero(kept).tolist()
    every = grid.keys if grid.labelled == columns else table.grid(columns, []).keys
    grouped = workspace.options.group and workspace.options.metadata is None
    if plan.numbered or not columns or (grouped and not plan.of("unit")):
        keys = [(*every[row], str(row + 1)) for row in rows]
    else:
        keys = [tuple(every[row]) for row in rows]
    # The number is the last part of a sample's name, or of a unit's within a group.
    width = len(plan.of("sample")) + (len(keys[0]) > len(columns) and not grouped) if keys else 0
    units = units_of(plan, table.name, keys, filled[rows] + 0, workspace, width)
    code = np.full(len(kept), -1)
    code[rows] = units.code
    return replace(units, code=code)


def _counts(
    table: TextTable, plan: Plan, grid: Grid, entries: Integers, workspace: Workspace
) -> Any:
    text, options = grid.text[entries], workspace.options
    used = np.bincount(text, minlength=len(grid.texts)).tolist()
    texts = [cell if uses else "" for cell, uses in zip(grid.texts, used, strict=True)]

    workspace.match(map(str.strip, texts))

    def where(code: int) -> str:
        entry = entries[(text == code).argmax()]
        return table.where(grid.lines[grid.row[entry]], int(grid.column[entry]))

    try:
        rules = table.delimiter, plan.missing_count, rounds(plan, options)
        counts = counts_in(texts, where, options, *rules)[text]
    except Question as fault:
        advice = f"To leave a column or row out, name it with {options.spell('ignore')}."
        raise Question(f"{fault} {advice}", fault.readings) from None
    return (
        counts * 1.0
        if plan.holds == "amounts" and options.shares and not options.by_presence
        else counts
    )


def _stated_units(
    table: TextTable, plan: Plan, grid: Grid, units: Units, column: Integers, workspace: Workspace
) -> dict[str, int]:
    """Read the row or the column that gives each sample's number of units."""
    if plan.units_line is None:
        return {}
    if plan.layout == "kinds-by-samples":
        entries = np.flatnonzero((grid.row == plan.units_line) & (column[grid.column] >= 0))
        unit = units.code[column[grid.column[entries]]]
    else:
        entries = np.flatnonzero((grid.column == plan.units_line) & (units.code[grid.row] >= 0))
        unit = units.code[grid.row[entries]]
    stated = dict.fromkeys(units.samples, 0)
    for code, number in zip(unit, _counts(table, plan, grid, entries, workspace), strict=True):
        stated[units.samples[code]] += int(number)
    if lacking := [name for name, number in stated.items() if not number]:
        raise InputError(f"{table.source} gives no number of units for {listing(lacking)}.")
    return stated


def _metadata(table: TextTable, plan: Plan, units: Units, down: bool) -> dict[str, list[str]]:
    """The rows above the counts, or the columns beside them, describe the units."""
    if down:
        described = {
            row.place: row.name for row in plan.rows if row.role == "metadata" and row.name
        }
        rows = (cells for place, (_, cells) in enumerate(table.rows()) if place in described)
        lines = zip(
            described.values(),
            ([cells[c] for c in plan.of("count")] for cells in rows),
            strict=False,
        )
    else:
        columns = plan.of("sample", "unit", "metadata")
        cells = zip(*table.grid(columns, []).keys, strict=True)
        lines = zip((table.header[column] for column in columns), map(list, cells), strict=True)
    metadata = {}
    for name, line in lines:
        values = {
            pair for pair in zip(units.code.tolist(), map(clean, line), strict=True) if pair[0] >= 0
        }
        if len(values) == len(units.names):
            metadata[name] = [value for _, value in sorted(values)]
    return metadata


def read_cells(
    plan: Plan, kinds: list[str], samples: list[str], cells: Sequence[Any], workspace: Workspace
) -> Part:
    """`cells` holds three arrays: the index of the kind, the index of the sample, and the count."""
    options, source = workspace.options, plan.source
    shaped = ["shape"] * (options.shape in (None, plan.layout))
    options.obey([*LABELS, *GROUPING, "missing", "as_counts", *shaped], f"{source} is {plan.shape}")
    kind, sample = (np.asarray(indices, dtype=np.int64) for indices in cells[:2])
    try:
        values, value = np.unique(np.asarray(cells[2], dtype=float), return_inverse=True)
    except (TypeError, ValueError):
        raise InputError(
            f"{source} must hold counts, but not all its values are numbers."
        ) from None

    def where(code: int) -> str:
        entry = (value == code).argmax()
        return f"{source}, kind {kinds[kind[entry]]!r} of sample {samples[sample[entry]]!r},"

    texts = [as_text(value) or "NaN" for value in values.tolist()]
    counts = counts_in(texts, where, options, ",", options.missing)[value]
    workspace.match(samples)
    names, code = encode([None, *(None if n in options.ignore else clean(n) for n in samples)])
    listed = [name for name in names if name is not None]
    raw = Units(listed, listed, code).survey(kinds, (kind, code[1:][sample] - 1, counts), False)
    why = f"given by {options.spell('ignore')}"
    columns = [
        Field(n, "ignored", why) if n in options.ignore else Field(n, "count", "a sample")
        for n in samples
    ]
    naming = Naming(look_like_species(kinds), options.fold_case, options.ignore, options.keep)
    remarks = rows_left_out(sum(not clean(name) for name in kinds), "without a kind")
    if counts.max(initial=0) == 1 and samples[1:] and not options.as_counts:
        plan = replace(plan, holds="presences")
    return labelled(replace(plan, columns=columns, naming=naming), raw, workspace, remarks)
