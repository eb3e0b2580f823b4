"""Decide whether the rows of a table of records stand in the order in which they came."""

import re
from itertools import groupby, pairwise
from typing import NamedTuple

from unseen.reading.plan import Question, Reading
from unseen.reading.planning.draft import Draft
from unseen.reading.tables.vocabulary import share_like, words_in

MOMENT = r"\d{1,4}([-/.])\d{1,2}(\1\d{1,4}.*)?|\d\d?:\d\d.*|1\d{9}(\d{3})*(\.\d+)?"
TIME = re.compile(
    r"year|yr|month|week|day|date|datetime|time|hour|minute|timestamp|ts|epoch|created|at|season"
    r"|visit|round|run|step|chapter|page|line|jahr|datum|ano|annee|fecha|mes|dia"
)
# Things that are named once, and never come back.
PASSING = r"(session|sess|sid|visit|request|req|trace|transaction|txn|ticket|job|conn(ection)?)"
TOKEN = rf"(?i){PASSING}\W?_?\d+|[0-9a-f]{{8,}}|[0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}"
# Fewer rows show no order anyway.
FEWEST_ROWS = 32
# Rows sorted into this many places are as good as units, which the forecast in order allows for.
MANY_PLACES = 16


class Order(NamedTuple):
    ordered: bool
    timed: bool = False
    """Whether the order is vouched for, even if each kind's rows stand together."""


def order_of(draft: Draft, natural: bool) -> Order:
    """`natural` says that rows of this layout usually stand as they came."""
    table, options, kind = draft.table, draft.options, draft.of("kind")
    if options.ordered or options.unordered or not (natural or draft.of("order")):
        return Order(options.ordered, options.ordered)
    if len(table.head) < FEWEST_ROWS or options.verbatim:
        return Order(True)
    keys = [column for column in draft.spare("text", "numbers")[:60] if _is_sorted(draft, column)]
    if clocks := draft.of("order") or [column for column in keys if _tells_time(draft, column)]:
        # Within one date, rows may well be sorted by kind.
        return Order(True, 2 * draft.levels(*clocks) >= draft.levels(*kind))
    if options.wants == "spectra" and _never_return(draft):
        readings = [
            Reading("they came in this order, and never return", {"ordered": True}),
            Reading("the rows were sorted or grouped", {"unordered": True}),
        ]
        raise Question(f"In {table.source}, the rows of each kind stand together.", readings)
    for column in (column for column in keys if _only_sorts(draft, column)):
        draft.remarks.append(
            f"the rows are sorted by {table.called(column)}, so they are no time series, unless "
            f"{options.spell('ordered', True)} says so"
        )
        return Order(False)
    return Order(True)


def _runs(draft: Draft, column: int) -> list[str]:
    return [cell for cell, _ in groupby(filter(None, draft.table.cells(column)))]


def _is_sorted(draft: Draft, column: int) -> bool:
    """Tell whether each value has one run, and either they rise or fall, or kinds keep to them."""
    runs = _runs(draft, column)
    if len(runs) < 2 or len(runs) > len({*runs}):
        return False
    if draft.follows(column, draft.of("kind")) or share_like(MOMENT, runs) > 0.9:
        return True
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), run) for run in runs]
    orders: list[list[str] | list[float]] = [runs, [*map(str.casefold, runs)], padded]
    if draft.table.contents[column] == "numbers":
        orders = [[each.value for each in draft.table.numerals(runs, draft.options)]]
    return any(len({a < b for a, b in pairwise(each)}) == 1 for each in orders)  # type: ignore[operator]


def _tells_time(draft: Draft, column: int) -> bool:
    runs = _runs(draft, column)
    words = [*words_in(draft.table.header[column]), *words_in(runs[0])[:1]]
    return any(map(TIME.fullmatch, words)) or share_like(MOMENT, runs) > 0.9


def _only_sorts(draft: Draft, column: int) -> bool:
    """A rank, a trait or a category sorts rows. A serial number may be their order."""
    table = draft.table
    if draft.follows(column, draft.of("kind")):
        return True
    if table.contents[column] == "numbers":
        return table.roles[column] in ("setting", "measure", "amount")
    return draft.levels(column) < MANY_PLACES and table.roles[column] != "document"


def _never_return(draft: Draft) -> bool:
    """Tell whether kinds look like passing identifiers, and each has one run of rows."""
    table, (*others, kind) = draft.table, draft.of("kind")
    runs = _runs(draft, kind)
    repeats = len(table.head) - len(runs)
    if others or len(runs) > len({*runs}) or len(runs) < 8 or repeats < max(len(runs) / 10, 3):
        return False
    named = table.headed and any(re.fullmatch(PASSING, w) for w in words_in(table.header[kind]))
    # Sorting would have put tokens in order, but serial numbers come in order anyway.
    unsorted = runs != sorted(runs) and runs != sorted(runs, reverse=True)
    serial = share_like(rf"(?i){PASSING}.*\d", runs) > 0.9
    return named or serial or (unsorted and share_like(f"{TOKEN}|\\D{{0,3}}\\d{{4,}}", runs) > 0.9)
