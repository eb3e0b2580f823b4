"""Name the rows of a table of samples by kinds, from the columns that stand beside its counts."""

import numpy as np

from unseen.reading.options import Options
from unseen.reading.plan import Condition
from unseen.reading.planning.direction import label_columns
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.margins import MOST_LEVELS, margin
from unseen.reading.tables.table import Grid
from unseen.reading.tables.vocabulary import SAMPLES, share_like
from unseen.values.arguments import Floats, Integers, encode

MOST_BESIDE = 100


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


def labels_fail(draft: Draft, grid: Grid, counted: Integers) -> bool:
    """Tell labels that looked unique, but recur or give out among the rows that are counted."""
    if draft.options.sample or draft.options.unit:
        return False
    rows = np.flatnonzero(np.bincount(counted)).tolist()
    labels = [tuple(map(str.strip, grid.keys[row])) for row in rows]
    return len({*labels}) < len(labels)


def tell_rows_apart(draft: Draft, entries: tuple[Integers, Integers, Floats]) -> list[Condition]:
    """Each row is a sample, and the fewest columns beside the counts that tell them apart name it.

    Rows are added up only if a sample's name recurs and nothing else describes them. `entries`
    holds the row, the column and the value of each count.
    """
    table = draft.table
    beside = [*draft.spare("text"), *draft.of("sample", "metadata", "order")]
    described = len(beside) > 1
    beside = [
        c
        for c in sorted(beside)
        if table.roles[c] not in ("measure", "amount")
        and (table.contents[c] == "text" or share_like(r"\d+", table.cells(c)) > 0.8)
    ]
    columns = [*draft.group, *beside[:MOST_BESIDE]]
    side = Draft(table.narrowed(columns), Options())
    own, named = _key(side, len(draft.group), described)
    key = [columns[column] for column in own]
    draft.numbered = side.numbered
    if named and (draft.numbered or own != named[:1]) and not draft.options.regroups:
        flag = draft.options.spell("sample", table.called(columns[named[0]]))
        draft.remarks.append(f"each row is a sample, and {flag} would add up those of one name")
    # Numbers that were set aside might be counts to their owner, so the account must name them.
    unnamed = [c for c in key if c in draft.of("metadata") and table.roles[c] is None]
    if numbers := [column for column in unnamed if table.contents[column] == "numbers"]:
        draft.remarks.append(f"took {draft.listed(numbers)} for labels of the rows, not counts")
    kept = [f for f in draft.fields if f.place not in key or f.role == "order"]
    draft.fields = [f._replace(role="metadata") if f.role == "sample" else f for f in kept]
    draft.give("sample", key, "tells the rows apart")
    (row, kind, value), conditions = entries, list[Condition]()
    for column in [c for c in own if own[1:] and 2 < side.levels(c) <= MOST_LEVELS]:
        others = [*range(len(draft.group)), *(c for c in own if c != column)]
        place, (names, level) = encode(side.table.keys(others))[1], encode(side.table.cells(column))
        cell = np.unique(place[row] * len(table.header) + kind, return_inverse=True)[1]
        conditions += margin(draft, columns[column], names, (level[row], cell, value))
    return conditions


def _key(side: Draft, groups: int, described: bool) -> tuple[list[int], list[int]]:
    """Return the columns that name the rows, and those named for places. Groups come first."""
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
