"""Count a table with one kind in each row: records, one item a line, or kinds with their counts.

The rules for cells are applied to distinct cells only, so they serve DuckDB's path too.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading.counting.part import (
    AND,
    Part,
    Units,
    labelled,
    relabelled,
    rounds,
    took_missing,
    units_of,
)
from unseen.reading.options import Options
from unseen.reading.plan import Field, Plan, Question, Reading
from unseen.reading.tables.cells import JOINT, MISSING, RARE_MISSING, clean, is_number, label_in
from unseen.reading.tables.table import Row, TextTable, counts_in
from unseen.reading.tables.times import moments
from unseen.reading.tables.vocabulary import is_latin, is_numbered_kind, style_of
from unseen.reading.workspace import Workspace
from unseen.values.arguments import Integers, encode
from unseen.values.errors import InputError
from unseen.values.notes import number_of, rows_left_out
from unseen.values.survey import Survey

BATCH = 2000
MOST_ORDERED_COUNTS = 200_000_000
# Below this, a count could equal the sum of the others by chance.
SMALLEST_TOTAL = 10
Keys = list[tuple[str, ...]]


def read_long(
    table: TextTable, plan: Plan, workspace: Workspace, repeats: int | None = None
) -> Part:
    """Count in DuckDB if the table is large. Python reads whatever DuckDB turns down.

    `repeats` is a column that says how many like rows each row stands for.
    """
    # In a download, a frame or a Parquet file, a blank is a missing value and no ditto mark.
    if table.ragged_rows and not plan.standard:
        for column in dict.fromkeys(plan.of("sample", "unit")):
            table = _filled_down(table, column)
    compared = workspace.options.wants != "spectra" or workspace.options.regroups
    if plan.cell is not None or (plan.chain is not None and compared):
        table = _by_clonotype(table, plan, named_by_chains=compared)
    part = None
    if table.scan and not (plan.ordered and plan.of("count")):
        from unseen.reading.counting.large import count_in_duckdb

        part = count_in_duckdb(table, plan, workspace)
    part = part or _count_in_python(table, plan, workspace, repeats)
    return replace(part, remarks=[*table.remarks, *part.remarks])


def weight_columns(plan: Plan) -> list[int]:
    """List the columns that say how many draws a row stands for."""
    return [*dict.fromkeys([*plan.of("count"), *(each.column for each in plan.conditions)])]


def metadata_columns(table: TextTable, plan: Plan, options: Options) -> list[int]:
    """List the columns that have one value for each unit in the head, if a Survey is wanted."""
    place = plan.of("sample", "unit")
    places = len({*table.keys(place)})
    columns = plan.of("metadata") * (options.wants == "survey" and bool(place))
    return [column for column in columns if len({*table.keys([*place, column])}) == places]


def read_units(
    table: TextTable,
    plan: Plan,
    keys: Sequence[Sequence[str]],
    named: Integers,
    workspace: Workspace,
) -> Units:
    """A key holds the cells of the sample and the unit, and then those of any metadata."""
    place = plan.of("sample", "unit")
    units = units_of(
        plan,
        table.name,
        [key[: len(place)] for key in keys],
        named,
        workspace,
        len(plan.of("sample")),
    )
    if workspace.options.wants == "survey":
        metadata = {}
        for position, column in enumerate(
            [*place, *metadata_columns(table, plan, workspace.options)]
        ):
            pairs = zip(units.code.tolist(), (clean(key[position]) for key in keys), strict=True)
            values = {pair for pair in pairs if pair[0] >= 0 and pair[1]}
            if len(of_unit := dict(values)) == len(values):
                metadata[table.header[column]] = [
                    of_unit.get(n, "") for n in range(len(units.names))
                ]
        units.metadata = metadata
    return units


def read_weights(
    table: TextTable,
    plan: Plan,
    keys: Sequence[Sequence[str]],
    rows: Integers,
    workspace: Workspace,
) -> tuple[NDArray[Any], list[str]]:
    """Return the draws that a row of each key stands for. `rows` counts those that are placed."""
    cells = {c: [clean(key[n]) for key in keys] for n, c in enumerate(weight_columns(plan))}
    options = workspace.options
    workspace.match(cell for column in plan.of("count") for cell in cells[column])
    # A cell that belongs to no kind, such as a note at the foot, need not be a count.
    wanted, left_out = rows > 0, Counter[str]()
    for column, pattern, reason in plan.conditions:
        matches = np.array(
            [bool(re.fullmatch(pattern, c, re.I)) for c in cells[column]], dtype=bool
        )
        left_out[reason] += int(rows[wanted & matches].sum())
        wanted &= ~matches
    remarks = [remark for why, n in left_out.items() for remark in rows_left_out(n, why)]
    weight: NDArray[Any] = wanted * (not plan.of("count")) + 0
    for column in plan.of("count"):
        # Where lists were pasted together, their headers may remain.
        name = (
            table.header[column] if table.headed and not is_number(table.header[column]) else None
        )
        own = zip(cells[column], wanted, strict=True)
        texts, codes = encode(
            cell if is_wanted and cell != name else "0" for cell, is_wanted in own
        )

        def where(code: int, column: int = column, texts: list[str] = texts) -> str:
            return table.locate(column, texts[code])

        lacking = int(
            rows[np.array([t.casefold() in MISSING for t in texts], dtype=bool)[codes]].sum()
        )
        rare = plan.missing_count is None and lacking <= RARE_MISSING * rows.sum()
        missing = 0 if rare else plan.missing_count
        counts = counts_in(texts, where, options, table.delimiter, missing, rounds(plan, options))[
            codes
        ]
        if "" in texts and len(plan.of("count")) == 1:
            counts[blank := codes == texts.index("")] = plan.blank_count
            remarks.append(
                f"took {number_of(int(rows[blank].sum()), 'blank count')} for {plan.blank_count}"
            )
        remarks += took_missing(lacking, missing)
        weight = weight + counts
    as_shares = plan.holds == "amounts" and not options.by_presence
    return weight * 1.0 if as_shares else weight, remarks


def summing_row(
    table: TextTable, plan: Plan, ends: dict[str, float], total: float, options: Options
) -> Field | None:
    """Find a first or last kind that is the sum of all the others. `ends` gives their draws."""
    others = {" ".join(key) for key in table.keys(plan.of("kind"))} - {*ends, ""}
    styles = Counter(map(style_of, others))
    for last, (label, draws) in enumerate(ends.items(), start=len(ends) == 1):
        if 2 * draws != total or draws < SMALLEST_TOTAL or len(others) < 2 - (draws > 999):
            continue
        if label in options.keep or is_latin(label) or is_numbered_kind(label):
            continue
        unlike = len(styles) == 1 and style_of(label) not in styles
        if unlike or (last and draws > 999):
            return Field(label, "total", "the sum of the other rows")
        if last:
            readings = [
                Reading("it is a total", {"ignore": (label,)}),
                Reading("it is a kind", {"keep": (label,)}),
            ]
            raise Question(
                f"In {table.source}, the row {label} is the sum of the others.", readings
            )
    return None


def _count_in_python(
    table: TextTable, plan: Plan, workspace: Workspace, repeats: int | None
) -> Part:
    options = workspace.options
    place = [*plan.of("sample", "unit"), *metadata_columns(table, plan, options)]
    groups = [plan.of("kind"), place, weight_columns(plan), plan.of("order") * plan.ordered]
    coded = _encoded(table, [*groups, [] if repeats is None else [repeats]])
    (keys, kind), (places, place_code), (weights, weight_code), (times, time), (sizes, size) = coded
    rows = np.array([int(*each or "1") for each in sizes], dtype=np.int64)[size]
    cells = list(map(JOINT.join, keys))
    named = rows * np.fromiter(map(bool, map(label_in, cells)), dtype=bool)[kind]
    units = read_units(table, plan, places, _sums(place_code, named, len(places)), workspace)
    unit = units.code[place_code]
    placed = _sums(weight_code, named * (unit >= 0), len(weights))
    weight, remarks = read_weights(table, plan, weights, placed, workspace)
    remarks += rows_left_out(int((rows - named)[unit >= 0].sum()), "without a kind")
    entries = [kind, unit, weight[weight_code] * rows]
    if groups[-1]:
        in_time = np.argsort(moments(table, groups[-1][0], times, options)[time], kind="stable")
        entries = [each[in_time] for each in entries]
    raw = units.survey(cells, entries, plan.ordered)
    plan = replace(plan, rows=[*plan.rows, *units.rows])
    part = labelled(plan, raw, workspace, units.remarks + remarks, bool(plan.of("count")))
    assert isinstance(part.found, Survey)
    if plan.ordered and part.found.count.sum(dtype=float) > max(MOST_ORDERED_COUNTS, len(kind)):
        limit = f"can spread out at most {MOST_ORDERED_COUNTS:,} counted draws"
        raise InputError(f"{table.source}: {options.spell('order')} {limit}.")
    return (
        _without_sums(table, part, part.found, options)
        if plan.naming.totals and plan.of("count")
        else part
    )


def _without_sums(table: TextTable, part: Part, survey: Survey, options: Options) -> Part:
    """Leave out a kind, or a last unit, that only sums the others, whatever it is called."""
    if not survey.kind.size:
        return part
    kinds, total, rows = list(survey.kinds), survey.count.sum(), []
    ends = {kinds[n]: survey.count[survey.kind == n].sum() for n in survey.kind[[0, -1]]}
    if row := summing_row(table, part.plan, ends, total, options):
        survey, rows = (
            relabelled(survey, ("" if kind == row.name else kind for kind in kinds)),
            [row],
        )
    last = survey.unit == len(survey.units) - 1
    own, rest = (np.bincount(survey.kind, survey.count * each) for each in (last, ~last))
    telling = (
        len(survey.units) > 2
        and np.log2(1 + own).sum() >= 10
        and survey.units[-1] not in options.keep
    )
    if telling and (own == rest).all():
        rows.append(Field(survey.units[-1], "total", "the sum of the other samples"))
        samples = [survey.names[sample] for sample in survey.sample_of_unit[:-1]]
        metadata = {name: cells[:-1] for name, cells in survey.metadata.items()}
        units = Units([*survey.units[:-1]], samples, survey.unit, metadata)
        entries = [each[~last] for each in (survey.kind, survey.unit, survey.count)]
        survey = units.survey(survey.kinds, entries, survey.ordered)
    return replace(part, plan=replace(part.plan, rows=[*part.plan.rows, *rows]), found=survey)


def _sums(codes: Integers, weights: Integers, length: int) -> Integers:
    return np.bincount(codes, weights, length).astype(np.int64)


def _encoded(table: TextTable, groups: list[list[int]]) -> list[tuple[Keys, Integers]]:
    """For each group of columns, return its distinct tuples of cells and each row's code."""
    used = [group for group in groups if group]
    places: list[dict[Any, int]] = [defaultdict(count().__next__) for _ in used]
    codes = [array("q") for _ in used]
    getters: list[Callable[[Any], Hashable]] = [itemgetter(*group) for group in used]
    rows = map(itemgetter(1), table.rows())
    while batch := list(islice(rows, BATCH)):
        for place, code, getter in zip(places, codes, getters, strict=True):
            code.extend(map(place.__getitem__, map(getter, batch)))
    found = (
        ([key if group[1:] else (key,) for key in place], np.asarray(code))
        for group, place, code in zip(used, places, codes, strict=True)
    )
    alike: tuple[Keys, Integers] = ([()], np.zeros(len(codes[0]), dtype=np.int64))
    return [next(found) if group else alike for group in groups]


def _filled_down(table: TextTable, column: int) -> TextTable:
    """Where a name is written only once, at the top of its rows, give it to them all."""
    cells = table.cells(column)
    names = list(filter(None, cells))
    if not (cells[0] and 1 < len({*names}) == len(names) <= len(cells) / 2):
        return table

    def rows() -> Iterator[Row]:
        name = ""
        for line, row in table.rows():
            name = row[column].strip() or name
            yield line, [*row[:column], name, *row[column + 1 :]]

    remark = f"took a blank {table.header[column]} for the one above"
    return replace(table, rows=rows, scan=None, remarks=[*table.remarks, remark])


def _by_clonotype(table: TextTable, plan: Plan, named_by_chains: bool) -> TextTable:
    """Give a cell one row for all its chains, and a numbered clone a name that holds anywhere."""
    kind, sample = plan.of("kind"), plan.of("sample")
    members: dict[object, list[Row]] = defaultdict(list)
    others = []
    for line, row in table.rows():
        out = any(re.fullmatch(pattern, row[c].strip(), re.I) for c, pattern, _ in plan.conditions)
        if out or not all(row[column].strip() for column in kind):
            others.append((line, row))
        else:
            cell = (plan.cell is not None and row[plan.cell]) or line
            members[(*(row[column] for column in sample), cell)].append((line, row))

    def chains(rows: list[Row], columns: Sequence[int]) -> list[str]:
        each = sorted({tuple(row[column].strip() for column in columns) for _, row in rows})
        return [" + ".join(parts) for parts in zip(*each, strict=True)]

    firsts = []
    sequences: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for rows in members.values():
        line, row = rows[0][0], list(rows[0][1])
        for column, cell in zip(kind, chains(rows, kind), strict=True):
            row[column] = cell
        clone = tuple(row[column] for column in (*sample, *kind))
        sequences[clone][AND.join(chains(rows, plan.chain or ()))] += 1
        firsts.append((line, row, clone))
    if plan.chain is not None and named_by_chains:
        names, taken = {}, set()
        for clone, uses in sequences.items():
            name = uses.most_common(1)[0][0]
            is_free = name.strip(AND) and (*clone[:-1], name) not in taken
            names[clone] = name if is_free else AND.join([table.source, *clone])
            taken.add((*clone[:-1], name))
        for _, row, clone in firsts:
            row[kind[0]] = names[clone]
    listed = sorted([*others, *((line, row) for line, row, _ in firsts)])
    return replace(table, rows=listed.__iter__, scan=None)
