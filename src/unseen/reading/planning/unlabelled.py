"""Recognise and plan what names no kinds: histograms, and bare lists of counts."""

import re
from collections.abc import Sequence
from itertools import pairwise

from unseen.reading.options import NUMERALS, SHAPES
from unseen.reading.plan import Plan, Reading
from unseen.reading.planning.draft import Draft, shapes
from unseen.reading.tables.cells import number_in
from unseen.reading.tables.table import TextTable
from unseen.reading.tables.vocabulary import DETAILS, KINDS, SAMPLES, role_of, simplified
from unseen.values.errors import InputError

TIMES = re.compile("k|r|j|m|times(seen|caught)?|multiplicity|copies|familysize|coverage|duplicates")
NUMBER = re.compile("fk?|[nf][krj]|vm|(n|no|num|number)?(of)?(kinds|species|words|types|kmers)")
# The reasons of the columns that `unseen spectrum` may add.
STATED = {"units": "the number of units", "draws": "the number of draws"}
LARGEST_FIRST_CLASS = 20
LONGEST_TYPED_LIST = 200
LARGEST_RAREST = 100


def histogram_columns(table: TextTable) -> tuple[int, int] | None:
    """Return the columns k and f, if the header or the numbers could be a histogram's."""
    if len(table.header) > 20:
        return None
    numeric = _numeric(table)
    times, number = (
        [c for c in numeric if table.headed and pattern.fullmatch(simplified(table.header[c]))]
        for pattern in (TIMES, NUMBER)
    )
    labelled = any(table.roles[c] in KINDS for c in range(len(table.header)) if c not in number)
    if len(times) == len(number) == 1 and not labelled and "type" not in table.header:
        return times[0], number[0]
    if len(numeric) != 2 or "text" in table.contents:
        return None
    k, f = numeric[::-1] if times == numeric[1:] or number == numeric[:1] != [0] else numeric
    if (table.roles[k] in (*KINDS, *SAMPLES, *DETAILS) and not times) or labelled:
        return None
    return (k, f) if times or _runs_like_classes(*_numbers(table, k, f)) else None


def _numeric(table: TextTable) -> list[int]:
    """List the columns of numbers, but for the row numbers that R and pandas write."""
    held = zip(table.contents, table.roles, strict=True)
    return [
        c for c, (content, role) in enumerate(held) if content == "numbers" and role != "unnamed"
    ]


def _numbers(table: TextTable, *columns: int) -> list[list[float]]:
    padded = any(re.match(r"0\d", cell) for cell in table.cells(columns[0]))
    cells = ([] if padded else table.cells(column) for column in columns)
    return [[float(n) for n in map(number_in, each) if n is not None] for each in cells]


def _runs_like_classes(k: list[float], f: list[float]) -> bool:
    """Classes start low and rise. So do numbered kinds, but their counts do not dwindle."""
    rising = all(a < b for a, b in pairwise(k)) or all(a > b for a, b in pairwise(k))
    if not k or not f or not rising or min(k) > LARGEST_FIRST_CLASS:
        return False
    quarter = len(f) // 4
    numbered = quarter >= 5 and k[-1] - k[0] == len(k) - 1
    return not numbered or 2 * _middle(f[-quarter:]) < max(_middle(f[:quarter]), 1)


def _middle(numbers: list[float]) -> float:
    return sorted(numbers)[len(numbers) // 2]


def are_classes(draft: Draft, k: int, f: int) -> bool:
    """Tell a histogram from kinds that are numbered or ranked, or else ask."""
    table = draft.table
    times, kinds = _numbers(table, k, f)
    # Ranks have no gaps, and the counts beside them never rise. A histogram's tail has both.
    ranked = times == [*range(1, len(times) + 1)] and all(a >= b for a, b in pairwise(kinds))
    if table.source.endswith(".tfl") and ranked:
        return False
    if table.headed:
        names = simplified(table.header[k]), simplified(table.header[f])
        named = (
            TIMES.fullmatch(names[0]) or role_of(names[0]) == "count" or NUMBER.fullmatch(names[1])
        )
        gaps = len(times) > 4 and times[0] <= 2 and times[-1] - times[-2] > 1 == times[1] - times[0]
        dwindles = gaps and kinds[-1] == 1 and max(kinds[:3]) == max(kinds) >= 5
    ranks = ranked and kinds[-5:] == [1] * 5 and "sample" not in table.header
    if ranks or (table.headed and not (named or dwindles)):
        numbered = {"kind": draft.called(k), "count": draft.called(f)}
        readings = [
            *shapes("histogram"),
            Reading("a numbered kind and its count in each row", numbered),
        ]
        raise draft.question("could be read two ways", readings)
    return True


def plan_histogram(draft: Draft) -> Plan:
    """Plan k and f, with the columns sample, units and draws that `unseen spectrum` may add."""
    table = draft.table
    _obey(draft, "a histogram", "sample")
    columns = histogram_columns(table) or [c for c in _numeric(table) if c not in draft.taken]
    if len(columns) != 2:
        raise InputError(f"{table.source}: a histogram has two columns of numbers, k and f.")
    draft.give("count", columns[:1], "k, the times that a kind was seen")
    draft.give("count", columns[1:], "f, the kinds that were seen k times")
    if not draft.of("sample"):
        draft.give("sample", draft.named(*SAMPLES)[:1], "its name")
    for column in draft.spare():
        if (name := table.header[column].lower()) in STATED:
            draft.give("unit" if name == "units" else "total", [column], STATED[name])
    return draft.finished("histogram", "a histogram")


def look_like_counts(cells: Sequence[str]) -> bool:
    """A short or a ranked list is of counts. A long, mixed one could as well be of identifiers."""
    numbers = [number for number in map(number_in, cells) if number is not None]
    ranked = all(a >= b for a, b in pairwise(numbers)) and len(set(numbers)) < len(numbers)
    short = len(cells) <= LONGEST_TYPED_LIST
    return min(numbers, default=0) <= LARGEST_RAREST if short else ranked


def plan_lists(draft: Draft) -> Plan:
    """Plan one list, a named list in each row, or a list in each column."""
    table, options = draft.table, draft.options
    layout = options.shape or "counts"
    _obey(draft, "a list of counts")
    if layout == "incidence":
        options.refuse("units", because="Each list starts with its number of units")
    if not table.headed and draft.spare("text")[:1] == [0] and len(table.header) > 2:
        draft.give("sample", [0], "names the list in its row")
    lists = [c for c in draft.spare("numbers", "nothing") if table.roles[c] != "unnamed"]
    draft.give("count", lists, SHAPES[layout])
    if not (options.shape or "count" in table.roles):
        draft.remarks.append(f"{options.spell('shape', 'items')} would take them for labels")
    how = (
        "incidence frequencies after the number of units"
        if layout == "incidence"
        else "a list of counts"
    )
    return draft.finished(layout, how, missing_count=options.missing)


def _obey(draft: Draft, what: str, *more: str) -> None:
    obeyed = ("shape", "ignore", "units", "presence", "pool", *NUMERALS, *more)
    draft.options.obey(obeyed, f"{draft.table.source} is {what}, whose kinds have no names")
