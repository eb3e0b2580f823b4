"""Find the column that counts each row's kind, in a table with one kind in each row."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from unseen.reading.options import OptionError
from unseen.reading.plan import Question, Reading
from unseen.reading.planning.direction import WIDE, sparse_block
from unseen.reading.planning.draft import Draft, shapes
from unseen.reading.planning.evidence import evenness_in_bits, pattern_of
from unseen.reading.planning.places import linger, places_beside
from unseen.reading.planning.unlabelled import LARGEST_RAREST
from unseen.reading.planning.values import (
    FEWEST,
    STRAY,
    are_skewed,
    has_tail,
    stop_short,
)
from unseen.reading.tables.table import ZEROS
from unseen.reading.tables.vocabulary import (
    KINDS,
    SAMPLES,
    SPECIES,
    describes,
    is_bare_total,
    look_like_kinds,
    role_of,
    simplified,
    words_in,
)
from unseen.values.arguments import Floats, encode

AS_RECORDS = Reading("each row is one draw", {"shape": "records"})
# Within a longer name these number a plot, a ring or an individual as often as they count.
NUMBERS = {
    *[
        "n",
        "no",
        "nr",
        "num",
        "number",
        "individual",
        "individuo",
        "ind",
        "indiv",
        "freq",
        "frequency",
    ]
}
WORDS_FOR_NO_COUNTS = {"rel", "relative", "mean", "log", "unit", "type", "class", "per"}
MOST_SCORES = 7
MOST_PARTS = 12


def values_of(draft: Draft, column: int) -> Floats:
    """Return the numbers in a column's head. Blanks and NA are left out."""
    cells = list(filter(None, draft.table.cells(column)))
    distinct = list(dict.fromkeys(cells))
    read = dict(zip(distinct, draft.table.numerals(distinct, draft.options), strict=True))
    return np.array([read[c].value for c in cells if not math.isnan(read[c].value)], dtype=float)


def is_named_count(draft: Draft, column: int) -> bool:
    table, name = draft.table, draft.table.header[column]
    words = set(words_in(name))
    worded = any(role_of(word) == "count" for word in words - NUMBERS)
    worded = worded and not words & WORDS_FOR_NO_COUNTS and not words >= {"species", "count"}
    worded = worded and role_of(name) != "name"
    if not (table.headed and (table.roles[column] == "count" or worded or name == "#")):
        return False
    of_sample = _is_of_sample(draft, column)
    if name != "#" and simplified(name) not in ("number", "num", "n"):
        return not (of_sample and any(may_count(draft, c) for c in draft.spare("numbers")[:40]))
    # These may as well number the rows, and N may be a latitude or nitrogen.
    values = values_of(draft, column)
    serial = column == 0 and len(values) > 1 and (np.diff(values) > 0).mean() > 0.9
    serial = serial or len(np.unique(values)) == len(values) > 2 * FEWEST
    measured = len(table.header) > 4 and 2 * np.count_nonzero(values % 1) > len(values)
    northing = len(values) > 4 and values.min() > max(LARGEST_RAREST, 0.9 * values.max())
    return not (of_sample or serial or measured or northing)


def named_amounts(draft: Draft, columns: list[int]) -> list[int]:
    names = {c: [draft.table.header[c], *words_in(draft.table.header[c])[:1]] for c in columns}
    named = [column for column in columns if "amount" in map(role_of, names[column])]
    # Humidity and cloud come in percentages too, but stay the same from row to row.
    return [c for c in named if not (_is_of_sample(draft, c) or _changes(draft, c) < 0.25)]


def _changes(draft: Draft, column: int) -> float:
    cells = [cell for cell in draft.table.cells(column) if cell not in (*ZEROS, "NA")]
    return float(np.mean([a != b for a, b in pairwise(cells)])) if len(cells) > FEWEST else 1


def _is_of_sample(draft: Draft, column: int) -> bool:
    """Tell a number that the rows of a sample repeat, such as how many hosts were examined."""
    place = draft.of("sample", "unit") or draft.named(*SAMPLES)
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
    table, values = draft.table, values_of(draft, column)
    if _is_explained(draft, column) or not values.size or values.min() < 0:
        return False
    if describes(table.header[column]) and np.mean(values <= 1) < 0.1:
        return False
    assigned = pattern_of(values) is not None or (values.min() >= 1850 and values.max() <= 2100)
    steady = values.min() > 1 and evenness_in_bits(values) >= 12
    keys = (draft.of("sample", "unit") or draft.named(*SAMPLES), draft.of("kind"))
    described = values.max() > 1 and any(draft.follows(column, key) for key in keys)
    # A kind's number says the same as its name, but for a few slips.
    kinds, both = draft.levels(*keys[1]), draft.levels(*keys[1], column)
    described |= 5 * FEWEST < len(table.head) > 2 * both < 2.2 * min(kinds, draft.levels(column))
    unlike = assigned or steady or described or (values == 1).all()
    return not (unlike or _is_of_sample(draft, column) or _lingers(draft, column))


def _is_explained(draft: Draft, column: int) -> bool:
    """Tell numbers whose name says what they are. One such as bird_no may yet count birds."""
    role, name = draft.table.roles[column], simplified(draft.table.header[column])
    if role == "name":
        return not (name in ("value", "values") or has_tail(values_of(draft, column)))
    return role not in (None, "count", "total")


def _lingers(draft: Draft, column: int) -> bool:
    """Counts change from row to row, unless they rank the kinds."""
    cells = [cell for cell in draft.table.cells(column) if cell not in (*ZEROS, "NA")]
    ranked = draft.distinct(draft.of("kind")) > 2 / 3 or has_tail(values_of(draft, column))
    return len(cells) > FEWEST and linger(cells) and not ranked


def count_votes(draft: Draft, column: int) -> int:
    """Weigh what speaks for a column of numbers being each row's count, or its amount."""
    table, values = draft.table, values_of(draft, column)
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
    filled = {c: np.array([cell not in (*ZEROS, "NA") for cell in table.cells(c)]) for c in numbers}
    gappy = [c for c in numbers if filled[c].mean() < 0.9 and table.roles[c] is None]
    gappy = [c for c in gappy if not (_is_of_sample(draft, c) or _lingers(draft, c))]
    gappy = [c for c in gappy if not (values_of(draft, c) % 1).any()]
    runs = [[c for _, c in run] for _, run in groupby(enumerate(gappy), lambda x: x[1] - x[0])]
    full = [run for run in runs if np.any([filled[c] for c in run], axis=0).mean() >= 0.95]
    return next((run for run in full if len(run) <= MOST_PARTS), [])


def by_unit(draft: Draft) -> list[Reading]:
    """A table of one sample has presence data only in the units of some other column."""
    kind, placed = draft.of("kind"), draft.of("sample") and draft.levels(*draft.of("sample")) > 1
    columns = [] if placed else [*places_beside(draft, kind), *draft.named("setting")]
    return [
        Reading(f"presence in each {draft.table.header[c]}", {"unit": draft.called(c)})
        for c in [column for column in columns if draft.levels(column) > 1][:3]
    ]


def names_taxa(draft: Draft) -> bool:
    """Whoever names a column such as user_id wants its rows counted, whatever else they hold."""
    kind = draft.of("kind")
    if draft.options.verbatim or not draft.options.kind:
        return not draft.options.kind
    named = any(draft.table.roles[c] in (*SPECIES, "feature", "word") for c in kind)
    return named or look_like_kinds(draft.table.cells(kind[-1]))


def is_tallied(draft: Draft, besides: Sequence[int]) -> bool:
    """Tell whether each kind has one row for each place and occasion, as in a table of counts."""
    key, rows = [*draft.of("kind", "sample", "unit"), *draft.group], len(draft.table.head)
    design = [
        c
        for c in draft.spare()
        if c not in besides and (2 * draft.levels(c) <= rows or draft.table.roles[c] in SAMPLES)
    ]
    design = [c for c in design if draft.table.contents[c] == "text" or not may_count(draft, c)]
    return draft.distinct([*key, *design]) >= 0.9


def _lists_each_once(draft: Draft) -> bool:
    """Tell a kind with one row in a sample, without the help of any measurement."""
    table = draft.table
    labels = [c for c in draft.spare("text") if 2 * draft.levels(c) <= len(table.head)]
    places = [*draft.of("sample", "unit"), *draft.group, *draft.named(*SAMPLES, "setting")]
    return draft.distinct([*draft.of("kind"), *labels, *places]) >= 0.9


def lists_absences(draft: Draft, named: Sequence[int] = (), share: float = 0.9) -> bool:
    """Tell whether the kinds are listed at nearly every place, as when a wide table is melted."""
    kind, place = draft.of("kind"), [*draft.of("sample", "unit"), *draft.group] or named
    return draft.levels(*kind, *place) >= share * draft.levels(*kind) * draft.levels(*place)


def _has_individuals(draft: Draft) -> bool:
    """Tell rows that each have an identifier, while their kinds recur within a place."""
    place = draft.of("sample", "unit") or draft.named(*SAMPLES)
    identified = any(draft.distinct([column]) == 1 for column in draft.named("name"))
    return identified and draft.distinct([*draft.of("kind"), *place]) < 0.8


def find_count(draft: Draft) -> bool:
    """Give the count its column, if there is one. Return whether it holds amounts."""
    table, options, taxa = draft.table, draft.options, names_taxa(draft)
    numbers = draft.spare("numbers")
    named = [
        column for column in draft.spare("numbers", "nothing") if is_named_count(draft, column)
    ]
    exact = [column for column in named if table.roles[column] == "count"]
    named = [c for c in exact or named if table.contents[c] == "numbers"] or exact
    # Total_length is no count, and nor need Total_removed be.
    totals = [c for c in draft.named("total") if c in numbers and is_bare_total(table.header[c])]
    identifier = any(table.roles[column] == "name" for column in draft.of("kind")) and not taxa
    if (identifier or (options.verbatim and options.kind)) and options.shape != "long":
        if named and not (table.head and draft.distinct(draft.of("kind")) == 1):
            flag = options.spell("count", table.called(named[0]))
            draft.remarks.append(f"each row is one draw, and {flag} would sum that column")
            return False
        totals = numbers = []
    for scaled in [*named, *totals, *named_amounts(draft, numbers)][:3] if taxa else ():
        if raw := [column for column in numbers[:40] if _is_scaled_from(draft, scaled, column)]:
            why = f"{table.header[scaled]} is this, scaled up"
            draft.give("count", raw[:1], why)
            return False
    sizes = named_amounts(draft, numbers)
    # Beside the cover, a count that is never above 1 only says that the kind was there.
    ones = len(named) == 1 and values_of(draft, named[0]).max(initial=0) == 1
    if ones and taxa and sizes and "cover" in words_in(table.header[sizes[0]]):
        named = []
    if len(named) == 1 or (totals and not named and taxa):
        draft.give("count", named or totals[:1], "its name")
        return False
    if len(named) > 1:
        raise _which_count(draft, named, "has several columns of counts")
    listed = draft.distinct(draft.of("kind")) == 1 and not (
        draft.spare("text") or table.in_database
    )
    if not (taxa or listed or options.shape == "long"):
        return False
    # An individual may have a biomass, but no cover.
    if sizes and (is_tallied(draft, sizes) or "cover" in words_in(table.header[sizes[0]])):
        draft.give("count", sizes[:1], "holds amounts, which are no counts")
        return True
    candidates = [column for column in numbers if may_count(draft, column)]
    tallied = is_tallied(draft, candidates)
    values = {column: values_of(draft, column) for column in candidates}
    candidates = [c for c in candidates if values[c].min() < LARGEST_RAREST] or candidates
    candidates.sort(key=lambda column: not are_skewed(values[column]))
    candidates = _reasons_for_rows(draft, candidates)
    tailed = [
        c for c in candidates if has_tail(values[c]) and len(values[c]) > 0.9 * len(table.head)
    ]
    if taxa and len(tailed) == 1 and (tallied or not _has_individuals(draft)):
        rivals = [c for c in candidates if not values[c].all()]
        if _is_plain_count(draft, *tailed) and len(candidates) < 4 and len(rivals) < 2:
            draft.give("count", tailed, "alone holds many ones and a long tail, as counts do")
            return False
    if taxa and tallied and len(candidates) == 1 and _are_amounts(draft, values[candidates[0]]):
        draft.give("count", candidates, "holds amounts, and each kind has one row")
        return False
    if options.by_presence:
        candidates = [column for column in candidates if not values[column].all() and tallied]
    elif not tallied or _has_individuals(draft):
        # In records of individuals, other numbers are their measurements or flags.
        candidates = [
            c
            for c in candidates
            if are_skewed(values[c]) and np.median(values[c]) and not _are_scores(values[c])
        ]
    else:
        least = -2 if _lists_each_once(draft) else 0
        candidates = [column for column in candidates if count_votes(draft, column) >= least]
        candidates = [c for c in candidates if least or not _are_scores(values[c])]
    # Unless the absences are listed too, a yes or a no describes the individual.
    if len(table.head) >= FEWEST and not lists_absences(draft, draft.named(*SAMPLES), 0.4):
        candidates = [column for column in candidates if values[column].max() > 1]
    if options.shape == "long" or not table.headed:
        candidates = candidates or [c for c in numbers if table.roles[c] != "unnamed"]
        if options.shape == "long" and not candidates:
            raise OptionError(f"{table.source} has no column of counts.")
    if len(candidates) == 1 and (
        options.shape == "long" or (taxa and tallied and _is_plain_count(draft, *candidates))
    ):
        draft.give("count", candidates, "holds numbers like counts, and each kind has one row")
        return False
    # Many columns that are mostly zero are no measurements of individuals.
    block = sparse_block(draft)[:60] if taxa and not (options.by_presence or candidates) else []
    if candidates := candidates or block * (
        2 * sum(may_count(draft, c) for c in block) > len(block)
    ):
        raise _which_count(draft, candidates, "has numbers that may or may not be counts")
    return False


def _is_scaled_from(draft: Draft, scaled: int, raw: int) -> bool:
    """Tell what was counted in a subsample from the total that was worked out from it.

    The rows of one sample share the factor between the two, however their counts differ.
    """
    table = draft.table
    if raw == scaled or "1" not in table.cells(raw):
        return False
    large, small = (
        np.array([each.value for each in table.numerals(table.cells(c), draft.options)])
        for c in (scaled, raw)
    )
    rows = np.flatnonzero((large > 0) & (small > 0))
    if len(rows) < FEWEST or (small[rows] % 1).any() or np.mean(large[rows] < small[rows]) > 0.05:
        return False
    # Without a named place, a sample's rows follow one another.
    _, sample = encode(table.keys(draft.of("sample", "unit") or draft.named(*SAMPLES)))
    rows = rows[np.argsort(sample[rows], kind="stable")]
    factor, a, b = large[rows] / small[rows], slice(None, -1), slice(1, None)
    telling = (np.diff(sample[rows]) == 0) & (np.diff(small[rows]) != 0)
    telling &= (factor[a] > 1) | (factor[b] > 1)
    shared = np.isclose(factor[a], factor[b], rtol=0.02)[telling]
    return len(shared) >= FEWEST / 2 and bool(shared.mean() > 0.7)


def _reasons_for_rows(draft: Draft, columns: list[int]) -> list[int]:
    """Unless every kind is listed everywhere, a row is written because something was counted.

    So columns with many zeros are counts only if they fill each other's gaps, as the sexes do.
    """
    table = draft.table
    uses = sorted(Counter(table.keys(draft.of("kind"))).values())
    if len(table.head) < FEWEST or uses[len(uses) // 5] > 2 or uses[-1] < 10:
        return columns
    values = {column: values_of(draft, column) for column in columns}
    gappy = [c for c in columns if np.mean(values[c] == 0) > 0.3]
    if np.mean([any(cell not in ZEROS for cell in row) for row in table.keys(gappy)]) > 0.9:
        return columns
    # A table may list the usual kinds everywhere, so only flags and scores are passed over.
    return [c for c in columns if c not in gappy or len(np.unique(values[c])) > MOST_SCORES]


def _are_amounts(draft: Draft, values: Floats) -> bool:
    """Unlike an individual's size, a kind's amount may be zero, and a sample gives it once."""
    place = draft.of("sample", "unit") or draft.named(*SAMPLES)
    once = draft.distinct([*draft.of("kind"), *place]) > 0.95 > draft.distinct(place)
    return bool(place and np.mean(values % 1 > 0) > 0.2 and (once or np.mean(values == 0) > 0.2))


def _are_scores(values: Floats) -> bool:
    seen = values[values > 0]
    return bool(seen.max() <= 2 or (seen.max() <= MOST_SCORES and stop_short(seen, fill=0)))


def _is_plain_count(draft: Draft, column: int) -> bool:
    """Tell whether the only numbers that could be counts are so beyond a reasonable doubt."""
    name = draft.table.header[column]
    alone = draft.spare("numbers", "text") == [column] and not draft.of("sample", "unit")
    likely = alone or draft.options.by_presence or are_skewed(values_of(draft, column))
    # A total or a number of something is a count, if it has the tail of one.
    rest = re.sub("(?i)total|number", "", name) if has_tail(values_of(draft, column)) else name
    return likely and not describes(rest) and name.casefold() not in ("x", "y", "z")


def by_count(draft: Draft, columns: list[int]) -> list[Reading]:
    meaning, header = "{} counts each row's kind", draft.table.header
    return [Reading(meaning.format(header[c]), {"count": draft.called(c)}) for c in columns[:4]]


def _which_count(draft: Draft, columns: list[int], problem: str) -> Question:
    """Offer the likeliest columns alone, all together if they make a block, and none."""
    table, parts = draft.table, parts_of_count(draft)
    votes = {column: count_votes(draft, column) for column in columns[:60]}
    likely = sorted(votes, key=lambda column: -votes[column])
    alone = by_count(draft, [c for c in likely if votes[c] >= votes[likely[0]] - 3][:3])
    if len(columns) == 1 and (values_of(draft, columns[0]) % 1).any() and not draft.named(*SAMPLES):
        alone += [
            Reading(each.meaning, {**alone[0].options, **each.options}) for each in by_unit(draft)
        ]
    together = []
    if parts or (columns[1:] and 3 * len(columns) >= 2 * (max(columns) - min(columns) + 1)):
        summed = parts or sorted(c for c in columns if table.roles[c] != "total") or columns
        spans = draft.blocks(summed, draft.named("total", "setting", "measure"))
        block = {"shape": "long", "columns": spans}
        edits = {"count": draft.called(*summed)} if len(summed) < 5 else block
        together = [Reading(f"{draft.listed(summed)} add up to each row's count", edits)]
        # A sample in each column needs a row for each kind.
        together[:0] = shapes(WIDE[0]) * (draft.distinct(draft.of("kind")) > 0.2)
    first = votes[likely[0]] < 4 and (parts or len(columns) > 4)
    readings = [*together, *alone, AS_RECORDS] if first else [*alone, *together, AS_RECORDS]
    if votes[likely[0]] < 1 and not first:
        readings.insert(0, readings.pop())
    return Question(f"{table.source} {problem}: {draft.listed(columns)}.", readings)
