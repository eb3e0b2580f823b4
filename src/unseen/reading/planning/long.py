"""Plan a table with one kind in each row: which columns place it and count it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from unseen.reading.options import OptionError
from unseen.reading.plan import Condition, Plan, Question, Reading
from unseen.reading.planning.draft import Draft, shapes
from unseen.reading.planning.evidence import evenness_in_bits, pattern_of
from unseen.reading.planning.layouts import ABSENT
from unseen.reading.planning.order import order_of
from unseen.reading.planning.unlabelled import LARGEST_RAREST
from unseen.reading.planning.wide import WIDE, block_of, sparse_block
from unseen.reading.tables.cells import MISSING, is_whole
from unseen.reading.tables.table import BY_PRESENCE, HEAD_ROWS
from unseen.reading.tables.vocabulary import (
    SAMPLES,
    SPECIES,
    describes,
    look_like_kinds,
    look_like_samples,
    role_of,
    share_like,
    simplified,
    words_in,
)
from unseen.values.arguments import Floats, encode

AS_RECORDS = Reading("each row is one draw", {"shape": "records"})
WORDS_FOR_COUNTS = {"count", "counts", "abundance", "abund", "individuals", "abundancia", "anzahl"}
WORDS_FOR_NO_COUNTS = {
    "rel",
    "relative",
    "mean",
    "log",
    "id",
    "unit",
    "type",
    "class",
    "species",
    "per",
}
# A list of species this long, with none twice, is a checklist.
SHORTEST_CHECKLIST = 40
MOST_REPLICATES = 12
DATE = r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}.*"
PRESENT = r"pr[eé]sen.*|detected|observed|seen|found|anwesend"


def values_of(draft: Draft, column: int) -> Floats:
    """Return the numbers in a column's head. Blanks and NA are left out."""
    cells = list(filter(None, draft.table.cells(column)))
    distinct = list(dict.fromkeys(cells))
    read = dict(zip(distinct, draft.table.numerals(distinct, draft.options), strict=True))
    return np.array([read[c].value for c in cells if not math.isnan(read[c].value)], dtype=float)


def is_named_count(draft: Draft, column: int) -> bool:
    table, name = draft.table, draft.table.header[column]
    words = set(words_in(name))
    worded = words & WORDS_FOR_COUNTS and not words & WORDS_FOR_NO_COUNTS
    if not (table.headed and (table.roles[column] == "count" or worded or name == "#")):
        return False
    if name != "#" and simplified(name) not in ("number", "n"):
        return True
    # These may as well number the rows, and N may be a latitude or nitrogen.
    values = values_of(draft, column)
    serial = column == 0 and len(values) > 1 and (np.diff(values) > 0).mean() > 0.9
    measured = len(table.header) > 4 and 2 * np.count_nonzero(values % 1) > len(values)
    return not (serial or measured)


def may_count(draft: Draft, column: int) -> bool:
    """Tell whether numbers that no name explains could be counts, or amounts."""
    table, values = draft.table, values_of(draft, column)
    role, name = table.roles[column], table.header[column]
    if role not in (None, "count") and simplified(name) not in ("value", "values"):
        return False
    if not values.size or values.min() < 0 or (describes(name) and values.min() > 1):
        return False
    assigned = pattern_of(values) is not None or (values.min() >= 1850 and values.max() <= 2100)
    steady = values.min() > 1 and evenness_in_bits(values) >= 12
    keys = (draft.of("sample", "unit") or draft.named(*SAMPLES), draft.of("kind"))
    described = values.max() > 1 and any(draft.follows(column, key) for key in keys)
    return not (assigned or steady or described or (values == 1).all())


def are_skewed(values: Floats) -> bool:
    """Counts are whole, and the smallest are the commonest. Cover comes in fives."""
    large = values[values > 5]
    in_fives = len(large) > 5 and np.mean(large % 5 == 0) > 0.8 and values.max() <= 100
    [(commonest, _)] = Counter(np.sort(values).tolist()).most_common(1)
    return commonest <= 2 and not (values % 1).any() and not in_fives


def plan_long(draft: Draft) -> Plan:
    """Plan records, items or counts. The kind's columns are settled by now."""
    options = draft.options
    if options.shape in ("records", "items"):
        options.refuse("count", "columns", because="Each row is one draw")
    elif options.columns:
        options.refuse("count", because=f"{options.spell('columns')} names the counts")
        block = [column for column in draft.spare("numbers") if column in block_of(draft)]
        draft.give("count", block, f"given by {options.spell('columns')}")
    conditions = [] if options.verbatim else list(_absences(draft))
    counted = draft.of("count") or options.shape in ("records", "items")
    amounts = False if counted else _find_count(draft)
    find_sample(draft)
    amounts = _are_amounts(draft, amounts)
    melted = _is_melted(draft)
    missing = options.missing
    if missing is None and options.by_presence:
        # Beside a kind's name NA says that it was seen, unless every kind is listed everywhere.
        missing = int(not melted)
    elif missing is None and melted and draft.of("count"):
        missing = 0 if values_of(draft, draft.of("count")[0]).all() else None
    blank = int(options.by_presence and not melted) if options.missing is None else options.missing
    details = {"conditions": conditions, "amounts": amounts, "missing_count": missing}
    return finished(draft, "", blank_count=blank, **details)


def _are_amounts(draft: Draft, named_so: bool) -> bool:
    """Amounts, and lists that name each kind once at each place, are asked about."""
    table, options, counted = draft.table, draft.options, draft.of("count")
    if named_so and not (options.by_presence or options.shares or options.as_counts):
        readings = [BY_PRESENCE, Reading("raw counts", {"as_counts": True})]
        problem = f"{table.source} holds {table.header[counted[0]]}, which is no count."
        raise Question(
            f"{problem} It gives presence, observed Hill numbers and plug-in entropy.",
            readings,
            f"For presence in the units of another column, give {options.spell('unit')}.",
        )
    place, kind = [*draft.group, *draft.of("sample", "unit")], draft.of("kind")
    once = (
        len(table.head) >= SHORTEST_CHECKLIST and draft.distinct(kind) == 1 and draft.spare("text")
    )
    if (
        once
        and draft.are_species()
        and not (counted or options.shape or options.regroups or options.unit or options.kind)
    ):
        problem = f"{table.source} names each species once, as a checklist does, and has no counts."
        raise Question(problem, [AS_RECORDS])
    listed = draft.distinct([*kind, *place]) == 1 > draft.distinct(kind)
    if named_so or options.count or options.shape or not (listed and names_taxa(draft)):
        return named_so and not options.as_counts
    cells = table.cells(counted[0]) if counted else ["1"] * len(table.head)
    values = np.nan_to_num([each.value for each in table.numerals(cells, options)])
    sums = np.bincount(encode(table.keys(place))[1], values)
    return draft.are_amounts(values[values > 0], sums)


def _absences(draft: Draft) -> Iterator[Condition]:
    """Find a column that says whether the row's kind was there at all."""
    table = draft.table
    for column in draft.spare("text") if names_taxa(draft) else ():
        cells = {cell.casefold() for cell in table.cells(column)} - {"", *MISSING}
        stated = all(re.fullmatch(f"{ABSENT}|{PRESENT}", cell) for cell in cells)
        # In records of individuals, "absent" may as well be said of a parasite.
        if stated and (
            _is_tallied(draft, [column])
            or re.search("(?i)status|presen|occur|detect", table.header[column])
        ):
            draft.give("metadata", [column], "marks rows of absence")
            yield Condition(column, ABSENT, "of absence")


def names_taxa(draft: Draft) -> bool:
    """Whoever names a column such as user_id wants its rows counted, whatever else they hold."""
    kind = draft.of("kind")
    if draft.options.verbatim or not draft.options.kind:
        return not draft.options.kind
    named = any(draft.table.roles[c] in (*SPECIES, "feature", "word") for c in kind)
    return named or look_like_kinds(draft.table.cells(kind[-1]))


def _is_tallied(draft: Draft, besides: Sequence[int]) -> bool:
    """Tell whether each kind has one row for each place and occasion, as in a table of counts."""
    key, rows = [*draft.of("kind", "sample", "unit"), *draft.group], len(draft.table.head)
    design = [
        c
        for c in draft.spare()
        if c not in besides and (2 * draft.levels(c) <= rows or draft.table.roles[c] in SAMPLES)
    ]
    design = [c for c in design if draft.table.contents[c] == "text" or not may_count(draft, c)]
    return draft.distinct([*key, *design]) >= 0.9


def _has_individuals(draft: Draft) -> bool:
    """Tell rows that each have an identifier, while their kinds recur within a place."""
    place = draft.of("sample", "unit") or draft.named(*SAMPLES)
    identified = any(draft.distinct([column]) == 1 for column in draft.named("name"))
    return identified and draft.distinct([*draft.of("kind"), *place]) < 0.8


def _is_melted(draft: Draft) -> bool:
    """Tell whether every kind is listed at every place, as when a wide table is made long."""
    place = [*draft.of("sample", "unit"), *draft.group]
    kinds, places = draft.levels(*draft.of("kind")), draft.levels(*place)
    return (
        min(kinds, places) > 1 and draft.levels(*draft.of("kind"), *place) >= 0.9 * kinds * places
    )


def _find_count(draft: Draft) -> bool:
    """Give the count its column, if there is one. Return whether it holds amounts."""
    table, options, taxa = draft.table, draft.options, names_taxa(draft)
    numbers = draft.spare("numbers")
    named = [
        column for column in draft.spare("numbers", "nothing") if is_named_count(draft, column)
    ]
    exact = [column for column in named if table.roles[column] == "count"]
    named = [c for c in exact or named if table.contents[c] == "numbers"] or exact
    totals = [column for column in draft.named("total") if column in numbers]
    identifier = any(table.roles[column] == "name" for column in draft.of("kind")) and not taxa
    if (identifier or (options.verbatim and options.kind)) and options.shape != "long":
        if named and not (table.head and draft.distinct(draft.of("kind")) == 1):
            flag = options.spell("count", table.called(named[0]))
            draft.remarks.append(f"each row is one draw, and {flag} would sum that column")
            return False
        totals = numbers = []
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
    first_words = {column: [*words_in(table.header[column]), "?"][0] for column in numbers}
    amounts = [c for c in numbers if "amount" in (table.roles[c], role_of(first_words[c]))]
    # An individual may have a biomass, but no cover.
    if amounts and (_is_tallied(draft, amounts) or "cover" in words_in(table.header[amounts[0]])):
        draft.give("count", amounts[:1], "holds amounts, which are no counts")
        return True
    candidates = [column for column in numbers if may_count(draft, column)]
    tallied = _is_tallied(draft, candidates)
    values = {column: values_of(draft, column) for column in candidates}
    candidates = [c for c in candidates if values[c].min() < LARGEST_RAREST] or candidates
    candidates.sort(key=lambda column: not are_skewed(values[column]))
    if options.by_presence:
        candidates = [column for column in candidates if not values[column].all() and tallied]
    elif not tallied or _has_individuals(draft):
        # In records of individuals, other numbers are their measurements or flags.
        candidates = [
            c
            for c in candidates
            if are_skewed(values[c]) and np.median(values[c]) and values[c].max() > 2
        ]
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
    if candidates := candidates or (
        sparse_block(draft) if taxa and not options.by_presence else []
    ):
        raise _which_count(draft, candidates, "has numbers that may or may not be counts")
    return False


def _is_plain_count(draft: Draft, column: int) -> bool:
    """Tell whether the only numbers that could be counts are so beyond a reasonable doubt."""
    name = draft.table.header[column]
    alone = draft.spare("numbers", "text") == [column] and not draft.of("sample", "unit")
    likely = alone or draft.options.by_presence or are_skewed(values_of(draft, column))
    return likely and not describes(name) and name.casefold() not in ("x", "y", "z")


def _which_count(draft: Draft, columns: list[int], problem: str) -> Question:
    """Offer the likeliest columns alone, then none, then all together if they make a block."""
    table, few = draft.table, len(columns) < 5
    meaning = "{} counts each row's kind"
    alone = [
        Reading(meaning.format(table.header[c]), {"count": draft.called(c)}) for c in columns[:4]
    ]
    span = ":".join(draft.called(min(columns), max(columns)))
    summed = {"count": draft.called(*columns)} if few else {"shape": "long", "columns": (span,)}
    together = [
        *shapes(*WIDE[: 1 + (not few)]),
        Reading("together they count each row's kind", summed),
    ]
    if len(columns) == 1 or 3 * len(columns) < 2 * (max(columns) - min(columns) + 1):
        readings = [*alone, AS_RECORDS]
    else:
        readings = [*alone, AS_RECORDS, *together] if few else [*together, AS_RECORDS, *alone[:1]]
    return Question(f"{table.source} {problem}: {draft.listed(columns)}.", readings)


def find_sample(draft: Draft) -> None:
    """Give the sample its column, if a name or the structure tells and the request leaves room."""
    table, options = draft.table, draft.options
    if draft.of("sample") or (options.verbatim and options.kind):
        return
    named = _distinct_places(draft)
    if options.pool or draft.group:
        # The places are then the units of the pooled sample.
        draft.give(
            "sample",
            named or _unnamed_places(draft, sure=True),
            "its name" if named else "tells the rows of a kind apart",
        )
        return
    needed = (options.presence and not options.unit) or options.metadata is not None
    if options.kind and (options.unit or not needed):
        flags = [options.spell("sample", table.called(column)) for column in named[:1]]
        draft.remarks += [f"{flag} would split it" for flag in flags]
        return
    if len(named) == 1:
        _ask_if_replicate(draft, named[0])
        draft.give("sample", named, "its name")
    elif finest := _finest(draft, named):
        draft.give("sample", finest, "its name, and the other places hold it")
        flag = options.spell("group", table.called(next(c for c in named if c not in finest)))
        draft.remarks.append(f"{flag} would pool the samples")
    elif not named and (sure := _unnamed_places(draft, sure=True)):
        draft.give("sample", sure, "tells the rows of a kind apart")
    elif columns := named or _unnamed_places(draft, sure=False):
        readings = [
            Reading(f"a sample for each {table.header[c]}", {"sample": draft.called(c)})
            for c in columns[:4]
        ]
        if draft.levels(*columns[:3]) > max(map(draft.levels, columns[:3])):
            readings.append(
                Reading("a sample for each combination", {"sample": draft.called(*columns[:3])})
            )
        readings += [Reading("one sample", {"pool": True})] * (not needed)
        problem = (
            f"{table.source} does not say which column names the sample: {draft.listed(columns)}."
        )
        raise Question(problem, readings)


def _finest(draft: Draft, named: list[int]) -> list[int]:
    """Of places that are nested, such as samples in sites, take the smallest: nothing is lost."""
    nested = [column for column in named if 1 < draft.levels(column) == draft.levels(*named)]
    return [column for column in nested if draft.distinct([column]) <= 0.5][:1]


def _ask_if_replicate(draft: Draft, column: int) -> None:
    """Plots 1 to 4 may be the same plots at every visit, or numbered afresh in each zone."""
    table, kind = draft.table, draft.of("kind")
    numbers = sorted(int(cell) for cell in {*table.cells(column)} if is_whole(cell))
    if (
        not draft.of("count")
        or not 1 < len(numbers) <= MOST_REPLICATES
        or numbers != [*range(1, len(numbers) + 1)]
    ):
        return
    key = [column]
    for other in draft.spare("text", "numbers")[:60]:
        is_level = table.contents[other] == "text" or table.roles[other] == "setting"
        splits = draft.levels(*kind, *key, other) >= 1.5 * draft.levels(*kind, *key)
        key += [other] * (is_level and splits and 2 * draft.levels(other) < len(table.head))
    if key[1:] and draft.distinct([*kind, *key]) >= 0.9:
        readings = [
            Reading(
                f"a sample for each {draft.listed(sorted(key))}",
                {"sample": draft.called(*sorted(key))},
            ),
            Reading(f"a sample for each {table.header[column]}", {"sample": draft.called(column)}),
        ]
        raise Question(
            f"In {table.source}, {table.header[column]} may number replicates.", readings
        )


def _distinct_places(draft: Draft) -> list[int]:
    """A site's name and its code say the same, and a column of one value says nothing."""
    named = [c for c in draft.named(*SAMPLES) if draft.table.contents[c] != "nothing"]
    # Failing those, the first word of a longer name will do, as in "Station label".
    words = {
        c: words_in(draft.table.header[c])
        for c in draft.spare("text")
        if draft.table.roles[c] in (None, "name")
    }
    named = named or [
        c
        for c in words
        if len(words[c]) == 2
        and role_of(words[c][0]) == "sample"
        and words[c][1] in ("label", "key", "ref")
    ]
    if len(draft.table.head) < HEAD_ROWS // 2:
        named = [column for column in named if draft.levels(column) > 1] or named[:1]
    kept: list[int] = []
    for column in sorted(named, key=lambda c: draft.table.contents[c] != "text"):
        levels = draft.levels(column)
        if not any(1 < levels == draft.levels(c) == draft.levels(c, column) for c in kept):
            kept.append(column)
    return sorted(kept)


def _unnamed_places(draft: Draft, sure: bool) -> list[int]:
    """List the columns that could name the sample, though their names do not say so."""
    table, kind = draft.table, draft.of("kind")
    if draft.options.kind or draft.options.unit or draft.distinct(kind) == 1 or not table.headed:
        return []
    columns = places_beside(draft, kind)
    labelled = [column for column in columns if look_like_samples(table.cells(column))]
    # Those who count write one row for each kind in each sample.
    keys = [c for c in columns if draft.of("count") and draft.distinct([c, *kind]) >= 0.95]
    # A place may have several visits.
    visits = [
        c for c in draft.named("setting") if table.contents[c] == "text" or not may_count(draft, c)
    ]
    keys = keys or [
        c
        for c in columns[:1]
        if draft.of("count") and c < min(kind) and draft.distinct([c, *kind, *visits]) >= 0.95
    ]
    if sure:
        alike = keys and draft.levels(*keys) == draft.levels(keys[0])
        return labelled if len(labelled) == 1 else keys[:1] if alike else []
    # Those who keep records put the sample first, and write it down a sample at a time.
    first = [column for column in columns if column < min(kind) and _in_runs(draft, column)]
    before = [column for column in columns if column < min(kind)]
    return keys or (before if draft.of("count") else first[:1] * (first[:1] == draft.spare()[:1]))


def places_beside(draft: Draft, kind: Sequence[int]) -> list[int]:
    """List the columns without a known name that tell some rows of a kind apart."""
    table, found = draft.table, []
    for column in draft.spare("text", "numbers")[:60]:
        cells, levels = table.cells(column), draft.levels(column)
        if column in kind or table.roles[column] not in (None, "name") or levels == len(cells):
            continue
        if table.contents[column] == "numbers" and not (
            all(map(is_whole, cells)) and _in_runs(draft, column)
        ):
            continue
        # In a long run of records, the head may show just one sample.
        splits = draft.levels(column, *kind) > 1.2 * draft.levels(*kind)
        if (splits or (levels == 1 and len(cells) > HEAD_ROWS / 2)) and share_like(
            DATE, cells
        ) < 0.5:
            found.append(column)
    return found


def _in_runs(draft: Draft, column: int) -> bool:
    cells = draft.table.cells(column)
    return sum(a != b for a, b in pairwise(cells)) < min(2 * draft.levels(column), len(cells) / 2)


def finished(draft: Draft, standard: str, **details: Any) -> Plan:
    table, options, counted = draft.table, draft.options, bool(draft.of("count"))
    options.refuse("repeated", because=f"{table.source} has a row for each sighting of a kind")
    if not counted:
        options.refuse("missing", because=f"No counts are read from {table.source}")
    if options.presence and draft.group and not draft.of("sample", "unit"):
        units = places_beside(draft, draft.of("kind"))[:6]
        readings = [
            Reading(f"a unit for each {table.header[c]}", {"unit": draft.called(c)}) for c in units
        ]
        raise Question(
            f"{table.source} needs {options.spell('unit')}, the column of units.", readings
        )
    if table.header == ["sample", "unit", "kind", "count"] and not (
        options.unit or options.as_counts
    ):
        readings = [
            Reading("presence in the units", {"unit": ("unit",)}),
            Reading("raw counts", {"as_counts": True}),
        ]
        raise Question(
            f"{table.source} lists units, as a draw from presence data does.",
            readings * (not options.presence) or readings[:1],
        )
    labels = table.cells(draft.of("kind")[-1])
    naming = draft.naming(labels, species=draft.are_species(), totals=counted)
    # The rows of a download or of a table of counts stand in no order of discovery.
    natural = not (counted or standard or options.by_presence or options.units)
    details |= order_of(draft, natural)._asdict()
    plan = draft.finished("long" if counted else "records", "", naming=naming, **details)
    if len(table.header) == 1:
        start = f"below {table.header[0]!r}" if table.headed else "with no header"
        return replace(plan, layout="items", shape=f"one item a {table.line_word}, {start}")
    names = [
        name if name and table.headed else f"column {c}" for c, name in enumerate(table.header, 1)
    ]
    parts = [
        f"{role}: {_span([names[column] for column in columns])}"
        for role in ("kind", "count", "sample", "unit", "order")
        if (columns := plan.of(role))
    ]
    rows = "counts" if counted else "records"
    what = standard if standard.startswith("a ") else f"{standard} {rows}".strip()
    return replace(plan, shape=f"{what} ({', '.join(parts)})")


def _span(names: list[str]) -> str:
    return (
        " + ".join(names)
        if len(names) < 5
        else f"{len(names):,} columns, {names[0]} to {names[-1]}"
    )
