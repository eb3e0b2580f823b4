"""Weigh a long table's columns of numbers: by their names, their values and how they change."""

from collections import Counter
from itertools import groupby, pairwise

import numpy as np

from unseen.reading.planning.draft import Draft
from unseen.reading.planning.evidence import evenness_in_bits, pattern_of
from unseen.reading.planning.places import linger
from unseen.reading.planning.unlabelled import LARGEST_RAREST
from unseen.reading.planning.values import FEWEST, STRAY, are_skewed, has_tail
from unseen.reading.tables.table import ZEROS
from unseen.reading.tables.vocabulary import (
    KINDS,
    SAMPLES,
    describes,
    is_bare_total,
    role_of,
    simplified,
    words_in,
)

# Within a longer name these number a plot, a ring or an individual as often as they count.
NUMBERS = {"n", "no", "nr", "num", "number", "freq", "frequency"}
NUMBERS |= {"ind", "indiv", "individual", "individuo"}
WORDS_FOR_NO_COUNTS = {"rel", "relative", "mean", "log", "unit", "type", "class", "per"}
MOST_PARTS = 12
NONE_SEEN = (*ZEROS, "NA")


def is_named_count(draft: Draft, column: int) -> bool:
    table, name = draft.table, draft.table.header[column]
    words = set(words_in(name))
    worded = any(role_of(word) == "count" for word in words - NUMBERS)
    worded = worded and not words & WORDS_FOR_NO_COUNTS and not words >= {"species", "count"}
    worded = worded and role_of(name) != "name"
    if not (table.headed and (table.roles[column] == "count" or worded or name == "#")):
        return False
    if _numbers_individuals(draft, column):
        return False
    of_sample = _is_of_sample(draft, column)
    if name != "#" and simplified(name) not in ("number", "num", "n"):
        return not (of_sample and any(may_count(draft, c) for c in draft.spare("numbers")[:40]))
    # These may as well number the rows, and N may be a latitude or nitrogen.
    values = draft.values(column)
    serial = column == 0 and len(values) > 1 and (np.diff(values) > 0).mean() > 0.9
    serial = serial or len(np.unique(values)) == len(values) > 2 * FEWEST
    measured = len(table.header) > 4 and 2 * np.count_nonzero(values % 1) > len(values)
    northing = len(values) > 4 and values.min() > max(LARGEST_RAREST, 0.9 * values.max())
    return not (of_sample or serial or measured or northing)


def _numbers_individuals(draft: Draft, column: int) -> bool:
    """Where kinds recur at a place, tell numbers that count up or are used once each."""
    kind, values = draft.of("kind"), draft.values(column)
    place = draft.places()
    if not kind or len(values) < 2 * FEWEST or draft.distinct([*kind, *place]) > 0.8:
        return False
    steps, distinct = np.diff(values), np.unique(values)
    once = len(distinct) > max(0.9 * len(values), 0.8 * (distinct[-1] - distinct[0]))
    rising = np.sum(steps == 1) > max(0.7 * np.count_nonzero(steps), 0.3 * len(steps), FEWEST)
    return bool(once or rising) and not (distinct % 1).any()


def named_amounts(draft: Draft, columns: list[int]) -> list[int]:
    names = {c: [draft.table.header[c], *words_in(draft.table.header[c])[:1]] for c in columns}
    named = [column for column in columns if "amount" in map(role_of, names[column])]
    # Humidity and cloud come in percentages too, but stay the same from row to row.
    return [c for c in named if not (_is_of_sample(draft, c) or _changes(draft, c) < 0.25)]


def _seen(draft: Draft, column: int) -> list[str]:
    return [cell for cell in draft.table.cells(column) if cell not in NONE_SEEN]


def _changes(draft: Draft, column: int) -> float:
    cells = _seen(draft, column)
    return float(np.mean([a != b for a, b in pairwise(cells)])) if len(cells) > FEWEST else 1


def _is_of_sample(draft: Draft, column: int) -> bool:
    """Tell a number that the rows of a sample repeat, such as how many hosts were examined."""
    place = draft.places()
    if not place or draft.levels(column) < 2:
        return False
    rows = Counter(draft.table.keys([column, *place]))
    # Ones agree by chance, and a few sites may have been surveyed twice.
    repeats = sum(n - 1 for (cell, *_), n in rows.items() if cell not in ("", "0", "1", "NA"))
    ones = sum(n - 1 for (cell, *_), n in rows.items() if cell == "1")
    recurring = len(draft.table.head) - draft.levels(*place)
    return repeats >= max(FEWEST / 2, ones) and repeats + ones >= 0.9 * recurring


def may_count(draft: Draft, column: int) -> bool:
    """Tell whether numbers that no name explains could be counts, or amounts."""
    table, values = draft.table, draft.values(column)
    if _is_explained(draft, column) or not values.size or values.min() < 0:
        return False
    if describes(table.header[column]) and np.mean(values <= 1) < 0.1:
        return False
    assigned = pattern_of(values) is not None or (values.min() >= 1850 and values.max() <= 2100)
    steady = values.min() > 1 and evenness_in_bits(values) >= 12
    keys = (draft.places(), draft.of("kind"))
    described = values.max() > 1 and any(draft.follows(column, key) for key in keys)
    # A kind's number says the same as its name, but for a few slips.
    kinds, both = draft.levels(*keys[1]), draft.levels(*keys[1], column)
    recur = len(table.head) > max(5 * FEWEST, 2 * both)
    described |= recur and both < 1.1 * min(kinds, draft.levels(column))
    unlike = assigned or steady or described or (values == 1).all()
    return not (unlike or _is_of_sample(draft, column) or _lingers(draft, column))


def _is_explained(draft: Draft, column: int) -> bool:
    """Tell numbers whose name says what they are. One such as bird_no may yet count birds."""
    role, name = draft.table.roles[column], simplified(draft.table.header[column])
    if role == "name":
        return not (name in ("value", "values") or has_tail(draft.values(column)))
    return role not in (None, "count", "total")


def _lingers(draft: Draft, column: int) -> bool:
    """Counts change from row to row, unless they rank the kinds."""
    cells = _seen(draft, column)
    ranked = draft.distinct(draft.of("kind")) > 2 / 3 or has_tail(draft.values(column))
    return len(cells) > FEWEST and linger(cells) and not ranked


def count_votes(draft: Draft, column: int) -> int:
    """Weigh what speaks for a column of numbers being each row's count, or its amount."""
    table, values = draft.table, draft.values(column)
    name, seen = table.header[column], values[values > 0]
    if not seen.size or values.min() < 0:
        return -9
    named, amount = is_named_count(draft, column), bool(named_amounts(draft, [column]))
    roles = {*map(role_of, [name, *words_in(name)])} if table.headed else set()
    hinted = is_bare_total(name) or bool(NUMBERS & {*words_in(name)})
    return int(
        (4 if named else 2 * (amount or hinted))
        + 2 * has_tail(values)
        + are_skewed(seen)
        - 2 * (np.mean(seen % 1 > 0) > STRAY and not amount)
        - 2 * (seen.max() <= 1)
        - (2 * len(seen) < len(table.head))
        - 3 * (bool(roles & {"setting", "measure", "rank", *SAMPLES}) and not (named or amount))
        - 3 * (table.roles[column] in ("name", "unnamed", *KINDS) and _is_explained(draft, column))
        - 3 * (pattern_of(values) is not None or _lingers(draft, column))
    )


def parts_of_count(draft: Draft) -> list[int]:
    """Find the fewest neighbours that fill each other's gaps, as sexes or distance bands do."""
    table, numbers = draft.table, draft.spare("numbers", "nothing")[:60]
    filled = {c: np.array([cell not in NONE_SEEN for cell in table.cells(c)]) for c in numbers}
    gappy = [c for c in numbers if filled[c].mean() < 0.9 and table.roles[c] is None]
    gappy = [c for c in gappy if not (_is_of_sample(draft, c) or _lingers(draft, c))]
    gappy = [c for c in gappy if not (draft.values(c) % 1).any()]
    runs = [[c for _, c in run] for _, run in groupby(enumerate(gappy), lambda x: x[1] - x[0])]
    full = [run for run in runs if np.any([filled[c] for c in run], axis=0).mean() >= 0.95]
    return next((run for run in full if len(run) <= MOST_PARTS), [])
