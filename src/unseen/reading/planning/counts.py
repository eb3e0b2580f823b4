"""Find the column that counts each row's kind, in a table with one kind in each row."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from unseen.reading.options import OptionError
from unseen.reading.plan import Question, Reading
from unseen.reading.planning.direction import WIDE, sparse_block
from unseen.reading.planning.draft import Draft, shapes
from unseen.reading.planning.numbers import (
    count_votes,
    is_named_count,
    may_count,
    named_amounts,
    parts_of_count,
)
from unseen.reading.planning.places import places_beside
from unseen.reading.planning.unlabelled import LARGEST_RAREST
from unseen.reading.planning.values import FEWEST, are_skewed, has_tail, stop_short
from unseen.reading.tables.table import ZEROS
from unseen.reading.tables.vocabulary import (
    SAMPLES,
    SPECIES,
    describes,
    is_bare_total,
    look_like_kinds,
    mentions_species,
    words_in,
)
from unseen.values.arguments import Floats, encode

AS_RECORDS = Reading("each row is one draw", {"shape": "records"})
MOST_SCORES = 7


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
    worded = mentions_species(draft.table.header[kind[-1]])
    return named or worded or look_like_kinds(draft.table.cells(kind[-1]))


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
    place = draft.places()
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
    # The count may stand beside the same for each metre.
    named = [column for column in named if not (draft.values(column) % 1).any()] or named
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
    ones = len(named) == 1 and draft.values(named[0]).max(initial=0) == 1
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
    _find_unnamed_count(draft, numbers, taxa)
    return False


def _find_unnamed_count(draft: Draft, numbers: list[int], taxa: bool) -> None:
    """Take the one column that is like counts beyond doubt, or ask about those that may be."""
    table, options = draft.table, draft.options
    candidates = [column for column in numbers if may_count(draft, column)]
    tallied = is_tallied(draft, candidates)
    values = {column: draft.values(column) for column in candidates}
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
            return
    if taxa and tallied and len(candidates) == 1 and _are_amounts(draft, values[candidates[0]]):
        draft.give("count", candidates, "holds amounts, and each kind has one row")
        return
    if options.by_presence:
        candidates = [column for column in candidates if not values[column].all() and tallied]
    elif not tallied or _has_individuals(draft):
        # In records of individuals, other numbers are their measurements or flags.
        candidates = [
            c
            for c in candidates
            if are_skewed(values[c]) and np.median(values[c]) and not _are_labels(values[c])
        ]
    elif _lists_each_once(draft):
        candidates = [column for column in candidates if count_votes(draft, column) >= -2]
    else:
        candidates = [column for column in candidates if count_votes(draft, column) >= 0]
        candidates = [column for column in candidates if not _are_labels(values[column])]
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
        return
    # Many columns that are mostly zero are no measurements of individuals.
    block = sparse_block(draft)[:60] if taxa and not (options.by_presence or candidates) else []
    if 2 * sum(may_count(draft, column) for column in block) > len(block):
        candidates = block
    if candidates:
        raise _which_count(draft, candidates, "has numbers that may or may not be counts")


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
    _, sample = encode(table.keys(draft.places()))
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
    values = {column: draft.values(column) for column in columns}
    gappy = [c for c in columns if np.mean(values[c] == 0) > 0.3]
    if np.mean([any(cell not in ZEROS for cell in row) for row in table.keys(gappy)]) > 0.9:
        return columns
    # A table may list the usual kinds everywhere, so only flags and scores are passed over.
    return [c for c in columns if c not in gappy or len(np.unique(values[c])) > MOST_SCORES]


def _are_amounts(draft: Draft, values: Floats) -> bool:
    """Unlike an individual's size, a kind's amount may be zero, and a sample gives it once."""
    place = draft.places()
    once = draft.distinct([*draft.of("kind"), *place]) > 0.95 > draft.distinct(place)
    return bool(place and np.mean(values % 1 > 0) > 0.2 and (once or np.mean(values == 0) > 0.2))


def _are_labels(values: Floats) -> bool:
    """Tell an individual's score, or its number within its plot."""
    seen = values[values > 0]
    scores = seen.max() <= 2 or (seen.max() <= MOST_SCORES and stop_short(seen, fill=0))
    # Where each plot's trees are numbered from 1, there are about as many sixes as ones.
    ones, *others = (np.sum(values == number) for number in range(1, 7))
    return bool(scores or (FEWEST <= ones < 4 / 3 * min(others) and max(others) < 1.2 * ones))


def _is_plain_count(draft: Draft, column: int) -> bool:
    """Tell whether the only numbers that could be counts are so beyond a reasonable doubt."""
    name = draft.table.header[column]
    alone = draft.spare("numbers", "text") == [column] and not draft.of("sample", "unit")
    likely = alone or draft.options.by_presence or are_skewed(draft.values(column))
    # A total or a number of something is a count, if it has the tail of one.
    rest = re.sub("(?i)total|number", "", name) if has_tail(draft.values(column)) else name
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
    if len(columns) == 1 and (draft.values(columns[0]) % 1).any() and not draft.named(*SAMPLES):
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
