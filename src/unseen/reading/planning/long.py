"""Plan a table with one kind in each row: which columns place it and count it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from unseen.reading.plan import Condition, Holding, NoCounts, Plan, Question, Reading
from unseen.reading.planning.counts import (
    AS_RECORDS,
    by_count,
    by_unit,
    find_count,
    is_tallied,
    lists_absences,
    names_taxa,
)
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.layouts import ABSENT
from unseen.reading.planning.margins import margins_of_long
from unseen.reading.planning.order import order_of
from unseen.reading.planning.places import find_sample, places_beside
from unseen.reading.planning.values import AS_COUNTS, FEWEST, Entries, amounts, has_tail, holding
from unseen.reading.planning.wide import block_of
from unseen.reading.tables.cells import JOINT, MISSING, is_number, is_unidentified, is_whole
from unseen.reading.tables.vocabulary import role_of, words_in
from unseen.values.arguments import encode
from unseen.values.notes import number_of

SUMMARIES = {"richness", "diversity"}
PRESENT = r"pr[eé]sen.*|detected|observed|seen|found|anwesend"


def plan_long(draft: Draft) -> Plan:
    """Plan records, items or counts. The kind's columns are settled by now."""
    options = draft.options
    if options.shape in ("records", "items"):
        options.refuse(
            "count", *["columns"] * (options.shape == "items"), because="Each row is one draw"
        )
    elif options.columns:
        options.refuse("count", because=f"{options.spell('columns')} names the counts")
        block = [column for column in draft.spare("numbers") if column in block_of(draft)]
        draft.give("count", block, f"given by {options.spell('columns')}")
    conditions = [] if options.verbatim else list(_absences(draft))
    counted = draft.of("count") or options.shape in ("records", "items")
    named_amount = False if counted else find_count(draft)
    _ask_if_no_sample(draft)
    find_sample(draft)
    conditions += margins_of_long(draft)
    holds = _holding(draft, named_amount)
    melted = _is_melted(draft)
    missing = options.missing
    if missing is None and options.by_presence:
        # Beside a kind's name NA says that it was seen, unless every kind is listed everywhere.
        missing = int(not melted)
    elif missing is None and melted and draft.of("count"):
        missing = 0
    elif missing is None and len(draft.of("count")) == 1 and draft.are_species():
        _ask_if_uncounted(draft)
    blank = int(options.by_presence and not melted) if options.missing is None else options.missing
    details = {"conditions": conditions, "holds": holds, "missing_count": missing}
    return finished(draft, "", True, blank_count=blank, **details)


def _ask_if_no_sample(draft: Draft) -> None:
    """In a sample some kinds are common. A checklist or an experiment gives each equal rows."""
    table, options, kind = draft.table, draft.options, draft.of("kind")
    chosen = options.shape or options.regroups or options.unit or options.kind or options.verbatim
    beside = draft.spare("text", "numbers")
    if chosen or options.count or len(table.head) < FEWEST or not beside:
        return
    if draft.of("count"):
        _ask_if_summaries(draft)
        return
    rows = Counter(table.keys(kind))
    [(each, kinds)] = Counter(rows.values()).most_common(1)
    # The head of a long run of records may show just one kind.
    if kinds < 0.95 * len(rows) or (kinds == 1 and not table.whole):
        return
    numbers = [c for c in draft.spare("numbers") if table.roles[c] in (None, "total")]
    problem = f"gives each kind {number_of(each, 'row')}, as a checklist or an experiment does"
    raise Question(
        f"{table.source} has no counts, and {problem}.", [*by_count(draft, numbers), AS_RECORDS]
    )


def _ask_if_summaries(draft: Draft) -> None:
    """A row that has a richness of its own sums up a community, and its species is a host."""
    table, kind = draft.table, draft.of("kind")
    rich = [c for c in draft.spare("numbers") if {*words_in(table.header[c])} & SUMMARIES]
    # No sample has more kinds than the whole table.
    if rich and table.whole and draft.values(rich[0]).max(initial=0) > draft.levels(*kind):
        counted = {"count": draft.called(*draft.of("count"))}
        problem = f"has a {table.header[rich[0]]} for each row, so its rows may sum up communities"
        raise draft.question(problem, [Reading("each row counts one kind", counted)])


def _holding(draft: Draft, named_amount: bool) -> Holding:
    """Judge the column of counts by its name and its head, or else the rows themselves."""
    options = draft.options
    if named_amount and not options.as_counts:
        what = f"holds {draft.table.header[draft.of('count')[0]]}, which is no count"
        return amounts(draft, what, [*by_unit(draft), AS_COUNTS])
    if (options.count or options.shape or not names_taxa(draft)) and not options.as_counts:
        return unasked_holding(draft)
    entries, names = _entries(draft), [draft.table.header[c] for c in draft.of("count")]
    # Shoals are guessed in fives. An abundance may be cover, but a count with its tail is none.
    called = [*map(role_of, names)] == ["count"] and not re.match("(?i)ab[uo]n", names[0])
    if called and has_tail(entries.values) and not options.as_counts:
        return "counts"
    try:
        return holding(draft, entries)
    except NoCounts as question:
        question.readings = [*question.readings, *by_unit(draft)]
        raise


def unasked_holding(draft: Draft) -> Holding:
    """Where the user or a standard vouches for the counts, only note what they plainly are."""
    entries = _entries(draft)
    if not entries.nearly_whole:
        return "amounts"
    ones = entries.once and (entries.values == 1).all() and not draft.options.as_counts
    return "presences" if ones else "counts"


def _entries(draft: Draft) -> Entries:
    table, counted = draft.table, draft.of("count")
    cells = table.cells(counted[0]) if counted else ["1"] * len(table.head)
    values = np.nan_to_num([each.value for each in table.numerals(cells, draft.options)])
    _, sample = encode(table.keys([*draft.group, *draft.of("sample", "unit")]))
    kinds = draft.levels(*draft.of("kind"))
    return Entries(values[values > 0], sample[values > 0], kinds, _lists_once(draft))


def _lists_once(draft: Draft) -> bool:
    """Tell whether kinds recur, but never within a sample. Samples of one row list nothing."""
    place, kind = [*draft.group, *draft.of("sample", "unit")], draft.of("kind")
    return draft.distinct([*kind, *place]) == 1 > max(draft.distinct(kind), draft.distinct(place))


def _absences(draft: Draft) -> Iterator[Condition]:
    """Find a column that says whether the row's kind was there at all."""
    table = draft.table
    for column in draft.spare("text") if names_taxa(draft) else ():
        cells = {cell.casefold() for cell in table.cells(column)} - {"", *MISSING}
        stated = all(re.fullmatch(f"{ABSENT}|{PRESENT}", cell) for cell in cells)
        # Beside a count, or of an individual, "absent" may as well be said of a predator.
        named = re.search("(?i)status|presen|occur|detect", table.header[column])
        if stated and (named or is_tallied(draft, [column])) and not _is_counted(draft, column):
            draft.give("metadata", [column], "marks rows of absence")
            yield Condition(column, ABSENT, "of absence")


def _is_counted(draft: Draft, column: int) -> bool:
    """Tell whether most of the rows that a column calls absent have a count all the same."""
    counts = draft.of("count") or draft.named("count")
    rows = [
        n for said, *n in draft.table.keys([column, *counts]) if re.fullmatch(ABSENT, said.lower())
    ]
    return 2 * sum(any(is_whole(cell) and int(cell) for cell in row) for row in rows) > len(rows)


def _is_melted(draft: Draft) -> bool:
    """Tell a table that lists the absences too, by its zeros or by its kinds at every place."""
    counted = [cell for column in draft.of("count")[:1] for cell in draft.table.cells(column)]
    counted = list(filter(is_number, counted))
    place = [*draft.of("sample", "unit"), *draft.group]
    several = min(draft.levels(*draft.of("kind")), draft.levels(*place)) > 1
    return 5 * counted.count("0") > len(counted) >= FEWEST or (several and lists_absences(draft))


def _ask_if_uncounted(draft: Draft) -> None:
    """Where only what was seen is listed, a kind without a count may have been seen too."""
    rows = [
        cell
        for kind, cell in draft.table.keys([draft.of("kind")[-1], *draft.of("count")])
        if kind and not is_unidentified(kind)
    ]
    if 10 * rows.count("") > len(rows) >= FEWEST:
        name = draft.listed(draft.of("count"))
        readings = [
            Reading("a blank means seen, but not counted", {"missing": 1}),
            Reading("a blank means none", {"missing": 0}),
            *[AS_RECORDS] * (not draft.options.count),
        ]
        raise Question(f"{draft.table.source} leaves {name} blank beside many kinds.", readings)


def finished(draft: Draft, standard: str, in_turn: bool, **details: Any) -> Plan:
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
    labels = list(map(JOINT.join, table.keys(draft.of("kind"))))
    naming = draft.naming(labels, species=draft.are_species(), totals=counted)
    # The rows of a download or of a table of counts stand in no order of discovery.
    natural = in_turn and not (counted or options.by_presence or options.units)
    details |= order_of(draft, natural)._asdict()
    plan = draft.finished(
        "long" if counted else "records", "", naming=naming, standard=standard, **details
    )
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
    rows = "amounts" if plan.holds == "amounts" else "counts" if counted else "records"
    what = standard if standard.startswith("a ") else f"{standard} {rows}".strip()
    return replace(plan, shape=f"{what} ({', '.join(parts)})")


def _span(names: list[str]) -> str:
    return (
        " + ".join(names)
        if len(names) < 5
        else f"{len(names):,} columns, {names[0]} to {names[-1]}"
    )
