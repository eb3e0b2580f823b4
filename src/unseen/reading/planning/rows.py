"""Name the rows of a table of samples by kinds, from the columns that stand beside its counts."""

import re

import numpy as np
from numpy.typing import NDArray

from unseen.reading.options import Options
from unseen.reading.plan import Field
from unseen.reading.planning.direction import label_columns
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.margins import MOST_LEVELS, Levels, margin
from unseen.reading.tables.cells import BLANK
from unseen.reading.tables.header import filled_on
from unseen.reading.tables.table import Grid, TextTable
from unseen.reading.tables.vocabulary import SAMPLES, share_like
from unseen.values.arguments import Floats, Integers, encode

MOST_BESIDE = 100
# Beyond this, the head alone tells the rows apart.
MOST_ROWS = 10_000


def label_rows(draft: Draft) -> None:
    """Give the rows their labels, where one column plainly holds them."""
    if draft.of("unit") and not draft.of("sample"):
        # A unit's name may recur in each site. One that never does needs no site beside it.
        recurs = draft.distinct(draft.of("unit")) < 1
        draft.give("sample", draft.named(*SAMPLES)[:1] * recurs, "its name")
    elif not draft.of("sample"):
        named = [column for column in draft.named(*SAMPLES) if _names_each_row(draft, column)]
        draft.give("sample", named[:1], "its name")
        unique = [column for column in label_columns(draft)[:1] if _names_each_row(draft, column)]
        draft.give("sample", [] if named else unique, "labels the rows")


def _names_each_row(draft: Draft, column: int) -> bool:
    """A date or a site that is written only at the top of its rows never recurs either."""
    cells = draft.table.cells(column)
    return draft.distinct([column]) == 1 and 2 * cells.count("") < len(cells)


def name_the_unnamed(draft: Draft, grid: Grid, labels: list[str]) -> list[str]:
    """A row without a label is a summary, unless such rows are many or a column describes it."""
    blank = {row for row, label in enumerate(labels) if not label}
    if 3 * len(blank) > len(labels):
        # A site's name is written only in the first of its rows.
        return filled_on(labels)
    blank &= {*np.unique(grid.row).tolist()} if blank else set()
    cells = draft.table.keys([c for c in draft.spare("text") if c not in grid.labelled][:1])
    usual = {key for row, key in enumerate(cells) if row not in blank and any(key)}
    doubtful = {n for n in blank if len(blank) > 5 or (n < len(cells) and cells[n] in usual)}
    draft.obeyed += [BLANK] * bool(doubtful)
    return [BLANK if row in doubtful else label for row, label in enumerate(labels)]


def settle_rows(draft: Draft, grid: Grid, inside: NDArray[np.bool_], values: Floats) -> list[Field]:
    """Name the rows if no label does, and return those that sum others.

    `inside` marks the grid's entries that are counts, and `values` holds those counts.
    """
    table, row, labelled = draft.table, grid.row[inside], draft.of("sample", "unit")
    rows = np.flatnonzero(np.bincount(row)).tolist()
    recur = len({tuple(map(str.strip, grid.keys[n])) for n in rows}) < len(rows)
    if labelled and not recur and len(grid.labelled) == 1:
        return []
    beside = [*draft.spare("text"), *labelled, *draft.of("metadata", "order")]
    labels = [
        c
        for c in sorted({*beside} - {*draft.group})
        if table.roles[c] not in ("measure", "amount")
        and (table.contents[c] == "text" or share_like(r"\d+|[^\W\d]{3,}", table.cells(c)) > 0.8)
    ]
    columns, whole = [*draft.group, *labels[:MOST_BESIDE]], len(grid.keys) <= MOST_ROWS
    side = Draft((table if whole else table.only_head()).narrowed(columns), Options())
    key, named = _key(side, len(draft.group), described=len(beside) > 1)
    if not (labelled and (draft.options.sample or draft.options.unit)):
        # Labels that looked unique in the head may recur below it.
        draft.numbered = side.numbered or bool(labelled and recur and not whole)
        _name_rows(draft, *([columns[c] for c in each] for each in (key, named)))
    key = [*range(len(draft.group)), *key]
    if not (whole and rows and key[1:]):
        return []
    entries = row, grid.column[inside], values
    return [each for c in key for each in _sums(draft, columns[c], side.table, key, c, entries)]


def _sums(
    draft: Draft,
    column: int,
    side: TextTable,
    key: list[int],
    own: int,
    entries: tuple[Integers, Integers, Floats],
) -> list[Field]:
    """List the rows that one column marks as sums. In `side` it is `own`, a part of `key`."""
    (row, kind, values), cells = entries, side.cells(own)
    names, level = encode(cells)
    if not 2 < len(names) <= MOST_LEVELS:
        return []
    _, place = encode(side.keys([c for c in key if c != own]))
    _, cell = np.unique(place[row] * len(draft.table.header) + kind, return_inverse=True)
    return [
        Field(f"{side.header[own]} {name}", "total", why, n)
        for _, pattern, why in margin(draft, column, Levels(names, level[row], cell, values))
        for n, name in enumerate(cells)
        if re.fullmatch(pattern, name)
    ]


def _name_rows(draft: Draft, key: list[int], named: list[int]) -> None:
    table = draft.table
    if named and (draft.numbered or key != named[:1]) and not draft.options.regroups:
        flag = draft.options.spell("sample", table.called(named[0]))
        draft.remarks.append(f"each row is a sample, and {flag} would add up those of one name")
    # Numbers that were set aside might be counts to their owner, so the account must name them.
    unnamed = [c for c in key if c in draft.of("metadata") and table.roles[c] is None]
    if numbers := [column for column in unnamed if table.contents[column] == "numbers"]:
        draft.remarks.append(f"took {draft.listed(numbers)} for labels of the rows, not counts")
    kept = [f for f in draft.fields if f.place not in key or f.role == "order"]
    draft.fields = [f._replace(role="metadata") if f.role == "sample" else f for f in kept]
    draft.give("sample", key, "tells the rows apart")


def _key(side: Draft, groups: int, described: bool) -> tuple[list[int], list[int]]:
    """Return the fewest columns that tell the rows apart, and those named for places.

    Rows are added up only if a sample's name recurs and nothing else describes them.
    """
    table, group, beside = side.table, range(groups), range(groups, len(side.table.header))
    named = [column for column in beside if table.roles[column] in SAMPLES]
    key = side.fewest([*named, *(c for c in beside[:12] if c not in named)], group)
    key += [c for c in named[:1] if c not in key and side.levels(*group, c) > side.levels(*group)]
    alone = [column for column in beside if _names_each_row(side, column)]
    key = alone[:1] if alone and not named else sorted(key)
    gaps = 2 * sum(not any(cells) for cells in table.keys(key)) >= len(table.head)
    if (key and gaps) or (described and side.distinct([*group, *key]) < 1):
        side.numbered, key = True, named[:1] or key[:1]
    return key, named
