"""Find the rows that sum others, such as those for both sexes, or for a classifier's genus."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from unseen.reading.plan import Condition, Question, Reading
from unseen.reading.planning.draft import Draft
from unseen.reading.tables.cells import may_be_total
from unseen.reading.tables.vocabulary import is_bare_total
from unseen.values.arguments import Floats, Integers, encode

MOST_LEVELS = 200
# So many bits of counts do not agree by chance.
FEWEST_BITS = 16
NO_CELL = "(?!)"
RANKS = ("species", "genus", "family", "order", "phylum")


def margins_of_long(draft: Draft) -> Iterator[Condition]:
    """Leave out the rows that would count everything twice."""
    table, counted = draft.table, draft.of("count")
    place = [*draft.group, *draft.of("sample", "unit")]
    if not counted or draft.options.verbatim:
        return
    read = (table.numerals(table.cells(column), draft.options) for column in counted[:12])
    value = np.nansum([[each.value for each in column] for column in read], axis=0)
    # A total in place of the kind or the sample is left out by its name.
    keys, code = encode(table.keys([*draft.of("kind"), *place]))
    totals = {name for name in {*chain(*keys)} if may_be_total(name)}
    value *= np.array([totals.isdisjoint(key) for key in keys])[code]
    # Only where a kind recurs can one of its rows sum others.
    once = len(keys) == len(code)
    yield from _ranks_above_species(draft, value)
    for column in [*place, *draft.spare("text", "numbers")[: 30 * (not once)]]:
        if 1 < draft.levels(column) <= min(MOST_LEVELS, len(table.head) / 3):
            _, cell = encode(table.keys([*draft.of("kind"), *(c for c in place if c != column)]))
            names, level = encode(table.cells(column))
            yield from margin(draft, column, names, (level, cell, value))


def _ranks_above_species(draft: Draft, value: Floats) -> Iterator[Condition]:
    """In a classifier's report a genus has the reads of its species, and so on upwards."""
    for column in draft.spare("text")[:30]:
        ranks, level = encode(cell.casefold() for cell in draft.table.cells(column))
        if "species" in ranks:
            sums = dict(zip(ranks, np.bincount(level, value).tolist(), strict=True))
            if all(
                sums.get(above, 0) >= 0.9 * sums.get(rank, 0) > 0 for rank, above in pairwise(RANKS)
            ):
                yield Condition(column, "(?!species$).*", "at other ranks than species")


def margin(
    draft: Draft, column: int, names: list[str], entries: tuple[Integers, Integers, Floats]
) -> Iterator[Condition]:
    """Each entry has a level, the code of its kind at its place, and a count."""
    (level, cell, value), options = entries, draft.options
    placed = column in (*draft.group, *draft.of("sample", "unit"))
    sums = np.bincount(level, value, len(names))
    named = [n for n, name in enumerate(names) if sums[n] and is_bare_total(name)]
    top = named[0] if named else int(sums.argmax())
    name, is_top = names[top], level == top
    if (placed and (named or name in options.keep)) or not sums.any():
        return
    own, rest = (np.bincount(cell, value * each).astype(float) for each in (is_top, ~is_top))
    label = f"{draft.table.header[column]} is {name or 'blank'}"
    without = Condition(column, re.escape(name), f"whose {label}, which sum the others")
    equal = np.isclose(own, rest)
    if name in options.keep:
        yield without._replace(pattern=NO_CELL)
    elif not named:
        parts = ~is_top & (value > 0)
        yield from [without] * _are_sums(own, equal, cell[parts], level[parts])
    elif name in options.ignore or equal.all():
        yield without
    elif (own >= rest).all():
        # Such totals take in what was not told apart, such as birds of unknown sex.
        yield Condition(column, f"(?!{re.escape(name)}$).*", f"beside those whose {label}")
    else:
        readings = [
            Reading("they sum the others", {"ignore": (name,)}),
            Reading("they hold counts of their own", {"keep": (name,)}),
        ]
        raise Question(f"{draft.table.source} has rows whose {label}.", readings)


def _are_sums(own: Floats, equal: NDArray[np.bool_], cell: Integers, level: Integers) -> bool:
    """A second census may repeat the first, so only cells with two other levels tell."""
    if np.log2(1 + own[equal]).sum() < FEWEST_BITS:
        return False
    cells = np.unique(np.stack([cell, level]), axis=1)[0]
    several = np.bincount(cells, minlength=len(own)) > 1
    matched = own[several & equal]
    return bool(len(matched) > 0.8 * several.sum() and np.log2(1 + matched).sum() >= FEWEST_BITS)
