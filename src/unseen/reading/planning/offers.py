"""Work out whole readings of a doubtful table from its structure, to offer in a question.

The rules that raised the doubt may have gone astray earlier, so these start afresh.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from unseen.reading.options import SHAPES
from unseen.reading.plan import Question, Reading
from unseen.reading.planning.direction import KINDS_ACROSS, KINDS_DOWN, lead_of_rows, sparse_block
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.evidence import pattern_of
from unseen.reading.planning.labels import FAIR_VOTES, MANY, SURE_VOTES, likeliest_kinds
from unseen.reading.planning.numbers import count_votes, parts_of_count
from unseen.reading.planning.places import find_sample, in_runs, is_date, places_beside
from unseen.reading.tables.cells import is_number
from unseen.reading.tables.vocabulary import describes, is_latin, style_of

FEWEST_IN_BLOCK = 4
# So many names do not stand in alphabetical order by chance.
FEWEST_IN_ORDER = 8


def offers_for(draft: Draft) -> list[Reading]:
    """Beside a broad block of counts, it takes more for a column to be offered as the kind."""
    if len(sparse_block(draft)) > 20:
        return [*as_wide(draft), *as_long(draft, SURE_VOTES)]
    return [*as_long(draft, FAIR_VOTES), *as_wide(draft)] or _as_log(draft)


def _as_log(draft: Draft) -> list[Reading]:
    """In a log of events, the kind is likeliest to be what has many labels that recur."""
    texts = [c for c in draft.spare("text")[:60] if not is_date(draft, c)]
    many = [c for c in texts if draft.levels(c) >= MANY and draft.distinct([c]) < 0.9]
    return [
        Reading(
            f"each row is one draw of {draft.listed([c])}",
            {"kind": draft.called(c), "shape": "records"},
        )
        for c in sorted(many, key=draft.levels, reverse=True)[:2]
    ]


def as_long(draft: Draft, least: int = -9) -> list[Reading]:
    """Offer the columns with `least` votes as the kind, each with its count and its sample."""
    table, readings = draft.table, []
    ranked = likeliest_kinds(draft)
    close = [key for votes, key in ranked[:4] if votes >= max(least, ranked[0][0] - 3)]
    keys = max(close, [key for votes, key in ranked[:2] if votes >= least], key=len)
    first, may_be_header = table.head[0], not table.headed and _may_be_header(table.head)
    for key in keys:
        own = Draft(table, draft.options)
        own.give("kind", key, "")
        for count in _counts(own)[: 3 if key == keys[0] else 2]:
            parts = {"kind": key, "count": count, "sample": _sample(draft, key, count)}
            parts = {part: columns for part, columns in parts.items() if columns}
            edits: dict[str, Any] = {part: draft.called(*c) for part, c in parts.items()}
            if not (count or own.of("count") or draft.options.shape) and own.spare("numbers"):
                edits["shape"] = "records"
            if may_be_header:
                names = {part: tuple(first[c] for c in each) for part, each in parts.items()}
                said = ", ".join(f"{part}: {' + '.join(each)}" for part, each in names.items())
                readings.append(Reading(f"below a header, {said}", edits | names))
            said = ", ".join(
                f"{part}: {' + '.join(table.header[c] or str(c + 1) for c in columns)}"
                for part, columns in parts.items()
            )
            readings.append(Reading(said if table.headed else f"by number, {said}", edits))
    return readings


def _may_be_header(rows: list[list[str]]) -> bool:
    """Tell a first row of words that never come again below."""
    unique = all(name and name not in cells for name, *cells in zip(*rows, strict=True))
    return unique and not any(map(is_number, rows[0]))


def _counts(draft: Draft) -> list[list[int]]:
    """List the ways to count a row, the likeliest first. With no column it is one draw."""
    options = draft.options
    if draft.of("count") or options.shape in ("records", "items"):
        return [[]]
    ways = [(count_votes(draft, column), [column]) for column in draft.spare("numbers")[:60]]
    ways += [(3, parts)] if (parts := parts_of_count(draft)) else []
    ways.sort(key=lambda way: -way[0])
    if options.shape == "long":
        return [columns for _, columns in ways]
    listed = draft.distinct(draft.of("kind")) == 1 and ways
    ways = sorted([*ways[:2], (-9 if listed else 1, [])], key=lambda way: -way[0])
    return [columns for votes, columns in ways if votes >= max(ways[0][0] - 3, min(ways[0][0], 0))]


def _sample(draft: Draft, kind: list[int], count: list[int]) -> list[int]:
    if draft.of("sample") or draft.options.pool:
        return []
    own = Draft(draft.table, replace(draft.options, metadata=None))
    own.give("kind", kind, "")
    own.give("count", count, "")
    with suppress(Question):
        find_sample(own)
    if found := own.of("sample"):
        return found
    others = sorted(places_beside(own, kind), key=lambda c: (in_runs(own, c), own.levels(c, *kind)))
    return others[-1:]


def as_wide(draft: Draft) -> list[Reading]:
    """Offer the longest run of columns like counts, and those within it that belong together."""
    header, numbers = draft.table.header, draft.spare("numbers", "nothing")
    if not (draft.table.headed and FEWEST_IN_BLOCK <= len(numbers) <= 2000):
        return []
    likely = {c for c in numbers if _may_be_in_block(draft, c)}
    runs = [[*run] for inside, run in groupby(range(len(header)), likely.__contains__) if inside]
    runs.sort(key=lambda run: -sum(_is_sparse(draft, column) for column in run))
    blocks = [
        block
        for run in runs[:2]
        for block in (_in_order(header, run), _in_style(header, run), run)
        if sum(_is_sparse(draft, column) for column in block) >= FEWEST_IN_BLOCK
    ]
    if not blocks:
        return []
    shape = KINDS_DOWN if lead_of_rows(draft) > 0 else KINDS_ACROSS
    return [
        Reading(
            f"{SHAPES[shape]}, from {header[block[0]]} to {header[block[-1]]}",
            {"shape": shape, "columns": draft.blocks(block)},
        )
        for block in dict.fromkeys(map(tuple, blocks))
    ]


def _may_be_in_block(draft: Draft, column: int) -> bool:
    name, values = draft.table.header[column], draft.values(column)
    named = draft.table.roles[column] is not None or describes(name)
    assigned = values.min(initial=0) < 0 or (values.all() and pattern_of(values) is not None)
    return is_latin(name) or not (named or assigned)


def _is_sparse(draft: Draft, column: int) -> bool:
    return 0 < 4 * int(np.count_nonzero(draft.values(column))) <= 3 * len(draft.table.head)


def _in_order(header: list[str], run: list[int]) -> list[int]:
    """Return the longest stretch whose names begin in alphabetical order."""
    initials = np.array([header[column][:1].casefold() for column in run])
    stretches = np.split(run, np.flatnonzero(initials[1:] < initials[:-1]) + 1)
    longest: list[int] = max(stretches, key=len).tolist()
    return longest * (len({header[column][:1] for column in longest}) >= FEWEST_IN_ORDER)


def _in_style(header: list[str], run: list[int]) -> list[int]:
    """Cut off the ends whose labels have another style than most."""
    styles = [style_of(header[column]) for column in run]
    usual = max(dict.fromkeys(styles), key=styles.count)
    return run[styles.index(usual) : len(run) - styles[::-1].index(usual)]
