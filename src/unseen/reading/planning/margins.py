"""Find the rows that sum others, such as those for both sexes, or for a classifier's genus."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from unseen.reading.plan import Condition, Question, Reading
from unseen.reading.planning.draft import Draft
from unseen.reading.tables.cells import may_be_total
from unseen.reading.tables.table import TextTable
from unseen.reading.tables.vocabulary import is_bare_total
from unseen.values.arguments import Floats, Integers, encode

MOST_LEVELS = 200
# So many bits of counts do not agree by chance.
FEWEST_BITS = 16
RANKS = ("species", "genus", "family", "order", "phylum", "domain")


class Levels(NamedTuple):
    """Counts by the levels of one column."""

    names: list[str]
    level: Integers
    cell: Integers
    """The code of each count's kind at its place."""
    value: Floats

    def parted(self, top: int) -> tuple[Floats, Floats]:
        """Return each cell's count at one level, and at all the others."""
        own = np.bincount(self.cell, self.value * (self.level == top)).astype(float)
        return own, np.bincount(self.cell, self.value) - own

    def summing(self) -> int | None:
        """Find the level that is named as a total, or else that sums others."""
        sums = np.bincount(self.level, self.value, len(self.names))
        # "Sum" may be the summer.
        named = (n for n, name in enumerate(self.names) if sums[n] and name.casefold() != "sum")
        if totals := [n for n in named if is_bare_total(self.names[n])]:
            return totals[0]
        own, rest = self.parted(top := int(sums.argmax()))
        equal = np.isclose(own, rest)
        if np.log2(1 + own[equal]).sum() < FEWEST_BITS:
            return None
        # A second census may repeat the first, so only cells with two other levels tell.
        parts = (self.level != top) & (self.value > 0)
        cells = np.unique(self.cell[parts] * len(sums) + self.level[parts]) // len(sums)
        several = (np.bincount(cells, minlength=len(own)) > 1) & (own > 0)
        matched = own[several & equal]
        agree = len(matched) > 0.8 * several.sum() and np.log2(1 + matched).sum() >= FEWEST_BITS
        return top if agree else None


def margin(draft: Draft, column: int, levels: Levels) -> Iterator[Condition]:
    """Leave out a level that sums the others, or else those, whichever loses nothing."""
    if (top := levels.summing()) is None:
        return
    name, (own, rest) = levels.names[top], levels.parted(top)
    kept, ignored = (
        name.casefold() in map(str.casefold, names)
        for names in (draft.options.keep, draft.options.ignore)
    )
    draft.obeyed.append(name)
    label, equal = f"{draft.table.header[column]} is {name or 'blank'}", np.isclose(own, rest)
    if kept:
        return
    if ignored or (equal | (own < rest)).all():
        yield Condition(column, re.escape(name), f"whose {label}, which sum the others")
    elif (equal | (own > rest)).all():
        # Such totals take in what was not told apart, such as birds of unknown sex.
        yield Condition(column, f"(?!{re.escape(name)}$).*", f"beside those whose {label}")
    else:
        readings = [
            Reading("they sum the others", {"ignore": (name,)}),
            Reading("they hold counts of their own", {"keep": (name,)}),
        ]
        problem = f"has rows whose {label}, which are sums in some places and not in others"
        raise Question(f"{draft.table.source} {problem}.", readings)


def margins_of_long(draft: Draft) -> Iterator[Condition]:
    """Look in the head for rows that would count twice, and settle it from all the rows."""
    table, kind, counted = draft.table, draft.of("kind"), draft.of("count")[:12]
    place = [*draft.group, *draft.of("sample", "unit")]
    if not counted or draft.options.verbatim:
        return
    value = _counts(draft, table, kind, place, counted)
    yield from _ranks_above_species(draft, value)
    # Only where a kind recurs can one of its rows be seen to sum others.
    recurs = draft.distinct([*kind, *place]) < 1
    # Every column beside the place has the same cells.
    cells = cache(lambda *key: encode(table.keys(key))[1])
    for column in [*place, *draft.spare("text", "numbers")[:30]]:
        others = [c for c in place if c != column]
        if not 1 < draft.levels(column) <= min(MOST_LEVELS, len(table.head) / 3):
            continue
        if not (recurs or column in place or any(map(may_be_total, {*table.cells(column)}))):
            continue
        if Levels(*encode(table.cells(column)), cells(*kind, *others), value).summing() is not None:
            columns = [*dict.fromkeys([column, *kind, *place, *counted])]
            whole, at = table.narrowed(columns), columns.index
            all_values = _counts(
                draft, whole, *([*map(at, each)] for each in (kind, place, counted))
            )
            _, cell = encode(whole.keys([*map(at, [*kind, *others])]))
            yield from margin(draft, column, Levels(*encode(whole.cells(0)), cell, all_values))


def _counts(
    draft: Draft, table: TextTable, kind: list[int], place: list[int], counted: list[int]
) -> Floats:
    """Give each row its count. One with no kind, or a total for its kind or place, has none."""
    value = np.zeros(len(table.head))
    for column in counted:
        texts, code = encode(table.cells(column))
        value += np.nan_to_num([each.value for each in table.numerals(texts, draft.options)])[code]
    keys, code = encode(table.keys([*place, *kind]))
    totals = {*filter(may_be_total, {*chain(*keys)})}
    value *= np.array([bool(key[-1]) and totals.isdisjoint(key) for key in keys])[code]
    return value


def _ranks_above_species(draft: Draft, value: Floats) -> Iterator[Condition]:
    """In a classifier's report a genus has the reads of its species, and so on up to the domain."""
    for column in draft.spare("text")[:30]:
        if not {"species", "Species"}.isdisjoint(cells := draft.table.cells(column)):
            ranks, level = encode(re.sub(".*kingdom", "domain", c.casefold()) for c in cells)
            sums = dict(zip(ranks, np.bincount(level, value).tolist(), strict=True))
            if all(sums.get(up, 0) >= 0.9 * sums.get(rank, 0) > 0 for rank, up in pairwise(RANKS)):
                yield Condition(column, "(?!species$).*", "at other ranks than species")
