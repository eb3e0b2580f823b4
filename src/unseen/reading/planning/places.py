"""Find the columns that name a row's sample, in a table with one kind in each row.

Where several could, the finest samples are taken. They lose nothing, since they can be pooled.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from unseen.reading.plan import Question, Reading
from unseen.reading.planning.draft import Draft
from unseen.reading.tables.cells import MISSING, is_whole
from unseen.reading.tables.table import HEAD_ROWS
from unseen.reading.tables.vocabulary import (
    FAMILY,
    SAMPLES,
    has_unit,
    is_occasion,
    look_like_samples,
    role_of,
    share_like,
    simplified,
    words_in,
)

MOST_REPLICATES = 12
DATE = r"\d{1,4}([-/.])(\d{1,2}|[A-Za-z]{3})\1\d{1,4}.*|\d{1,2}:\d\d.*"
# Labels that start afresh in each larger place: 1, 2, 3, or Q1, Q2, Q3, or A, B, C.
REPLICATE = re.compile(r"\D*0*(\d{1,2})|([A-Za-z])")
OCCASION = re.compile(r"(?i)year|month|day|date|time|season|visit|session|period|week|round|census")
PERSON = re.compile(r"(?i)obs|user|recorder|collector|surveyor|person")
LABELS = ("label", "key", "ref", "code", "id", "name")
TELLS_APART = "tells the rows of a kind apart"


def find_sample(draft: Draft) -> None:
    """Give the sample its columns, if names or the structure tell and the request leaves room."""
    table, options = draft.table, draft.options
    if draft.of("sample") or (options.verbatim and options.kind):
        return
    named, unit = _distinct_places(draft), draft.of("unit")
    # Units whose names tell their site need nothing else to part them, such as their subplots.
    named = [c for c in named if draft.levels(c) > 1 and draft.follows(c, unit)] or named
    if options.pool or draft.group:
        if named and options.presence and not (draft.group or options.unit):
            _larger_places(draft, named)
        # The places are then the units of the pooled sample.
        draft.give("sample", named or _sure_places(draft), "its name" if named else TELLS_APART)
        return
    needed = (options.presence and not options.unit) or options.metadata is not None
    if options.kind and (options.unit or not needed):
        flags = [options.spell("sample", table.called(column)) for column in named[:1]]
        draft.remarks += [f"{flag} would split it" for flag in flags]
        return
    key = _finest(draft, named) if named else _sure_places(draft)
    if named and draft.of("count") and draft.levels(*named) == 1:
        # One site may stand for the same spot in every lake.
        finer = _sure_places(draft) or _likeliest(draft, _unnamed_places(draft))
        key = sorted([*finer, *key]) if draft.levels(*finer) > 1 else key
    if named and options.metadata is None:
        key = sorted([*_larger_places(draft, key), *key])
    if named and not options.regroups:
        key = _finer_identifier(draft, key) or key
    rivals = named if key else _unnamed_places(draft)
    key = key or _likeliest(draft, rivals) or ([] if rivals else _visits(draft))
    if rivals and not key:
        raise _which_sample(draft, rivals, may_pool=not needed)
    for column in key:
        draft.give("sample", [column], "its name" if column in named else TELLS_APART)
    if key and options.presence and not unit:
        _remark_on_visits(draft, key)
    coarser = [c for c in (*rivals, *key) if 1 < draft.levels(c) < draft.levels(*key)]
    if coarser and not (options.regroups or options.unit):
        flag = options.spell("group", table.called(coarser[0]))
        draft.remarks.append(f"{flag} would pool the samples")
    elif key and not (named or draft.of("count") or options.regroups):
        draft.remarks.append(f"{options.spell('pool', True)} would make one sample of them")
    elif not key:
        runs = [column for column in _candidates(draft) if in_runs(draft, column)]
        flags = [options.spell("sample", table.called(c)) for c in runs if draft.levels(c) > 1]
        draft.remarks += [f"{flag} would split it" for flag in flags[: draft.are_species()]]


def _remark_on_visits(draft: Draft, key: list[int]) -> None:
    """A place is one unit however often it was visited, but its label may have been used anew."""
    occasions = [c for c in draft.named("setting") if is_occasion(draft.table.header[c])]
    for column in [c for c in occasions if draft.levels(c, *key) > 1.2 * draft.levels(*key)][:1]:
        flags = draft.options.spell("sample", draft.called(column, *key))
        draft.remarks.append(f"joined the visits to a place, which {flags} would keep apart")


def _finer_identifier(draft: Draft, key: list[int]) -> list[int]:
    """Where a kind is counted twice at a place, an ID before it may name the place's samples."""
    kind = draft.of("kind")
    if not draft.of("count") or draft.distinct([*kind, *key]) >= 0.95:
        return []
    names = [c for c in draft.named("name") if c < min(kind) and draft.distinct([c]) < 0.5]
    nested = [c for c in names if draft.levels(c, *key) == draft.levels(c) > draft.levels(*key)]
    return [column for column in nested if draft.distinct([column, *kind]) >= 0.95][:1]


def _finest(draft: Draft, named: list[int]) -> list[int]:
    """Places that are nested need only the smallest. Plot 1 may recur in each site."""
    if not named[1:]:
        return _with_its_zones(draft, named[0])
    # A place with a name for each row is a specimen's number.
    places = [column for column in named if draft.distinct([column]) < 0.9] or named
    key = draft.fewest(sorted(places, key=lambda column: -draft.levels(column)))
    if not draft.table.whole:
        # Below the head, the plots' names may come again in another site.
        key += [column for column in places if draft.levels(column) < 3 and column not in key]
    return sorted(key or places[:1])


def _with_its_zones(draft: Draft, column: int) -> list[int]:
    """Plots 1 to 4 may be numbered afresh in each zone, if counts of a kind recur in them."""
    table, kind = draft.table, draft.of("kind")
    numbers = sorted(int(cell) for cell in {*table.cells(column)} if is_whole(cell))
    serial = 1 < len(numbers) <= MOST_REPLICATES and numbers == [*range(1, len(numbers) + 1)]
    key = [column]
    for other in draft.spare("text", "numbers")[:60] if serial and draft.of("count") else ():
        is_level = table.contents[other] == "text" or table.roles[other] == "setting"
        splits = draft.levels(*kind, *key, other) >= 1.5 * draft.levels(*kind, *key)
        key += [other] * (is_level and splits and 2 * draft.levels(other) < len(table.head))
    return sorted(key) if draft.distinct([*kind, *key]) >= 0.9 and not draft.of("unit") else key[:1]


def _larger_places(draft: Draft, key: list[int]) -> list[int]:
    """Find the columns within which the labels of replicates start afresh.

    Quadrat 1 of two parks is two quadrats, while that of two campaigns is one. Both may be
    samples, but only the first are independent units, so for presence the user must choose.
    """
    table = draft.table
    if not (key[1:] or (key and _are_replicates(table.cells(key[0])))):
        return []
    larger = [c for c in draft.spare("text", "numbers")[:60] if _may_hold(draft, c, key)]
    if not all(_are_replicates(table.cells(column)) for column in key):
        # Within a site that has a name, only what stands between it and its quadrats parts them.
        last = min([max(key), *(c for c in draft.of("kind") if c > min(key))])
        larger = [column for column in larger if min(key) < column < last]
    # A park's name and its code say the same.
    larger = [
        column
        for place, column in enumerate(larger)
        if not any(
            draft.levels(c) == draft.levels(c, column) == draft.levels(column)
            for c in larger[:place]
        )
    ][:3]
    if not (larger and draft.options.presence):
        return larger
    keys = [[column, *key] for column in larger] + [[*larger, *key]] * (len(larger) > 1)
    # After an earlier question, only the first three readings may be listed.
    keys.insert(2, key)
    readings = [
        Reading(
            f"a sample for each {' + '.join(table.header[column] for column in each)}",
            {"sample": draft.called(*each)},
        )
        for each in keys
    ]
    raise Question(
        f"{table.source} repeats the labels of {draft.listed(key)} within {draft.listed(larger)}, "
        "so one label may stand for several places.",
        readings,
    )


def _are_replicates(cells: list[str]) -> bool:
    labels = {*cells} - {""}
    found = [match for label in labels if (match := REPLICATE.fullmatch(label))]
    numbers = sorted(int(m[1]) if m[1] else ord(m[2].lower()) - ord("a") + 1 for m in found)
    if len(found) < len(labels) or len(labels) < 2:
        return False
    # Of many, some may hold nothing.
    missing = numbers[-1] - len({*numbers})
    return numbers[0] <= 1 and len({*numbers}) == len(labels) and 10 * missing <= len(labels)


def _may_hold(draft: Draft, column: int, key: list[int]) -> bool:
    """Tell a column that may name larger places, in each of which the labels of `key` recur."""
    table, kind = draft.table, draft.of("kind")
    name, role, levels = table.header[column], table.roles[column], draft.levels(column)
    of_design = role == "setting" and re.match("(?i)block|habitat|treatment", name)
    if not (role in (None, "name") or of_design) or OCCASION.search(name) or is_date(draft, column):
        return False
    if (
        "measure" in map(role_of, words_in(name))
        or share_like(r"-?\d+[.,]\d+", table.cells(column)) > 0.5
    ):
        return False
    places = draft.levels(column, *key)
    nested = max(levels, draft.levels(*key)) < places <= len(table.head) / 2
    of_kind = draft.levels(column, *kind) == draft.levels(*kind) < 0.9 * len(table.head)
    # Larger places are written to the left of smaller ones, or else one after the other.
    placed = column < max(key) or (column < min(kind) and in_runs(draft, column))
    gaps = sum(cell.casefold() in ("", *MISSING) for cell in table.cells(column))
    return nested and placed and not of_kind and 20 * gaps < len(table.head)


def _distinct_places(draft: Draft) -> list[int]:
    """A site's name and its code say the same, and a column of one value says nothing."""
    named = [c for c in draft.named(*SAMPLES) if draft.table.contents[c] != "nothing"]
    # After the count, "traps" says how many there were.
    after = [c for c in draft.spare("numbers") if c > max(draft.of("count"), default=c)]
    named = [c for c in named if not (c in after and draft.table.header[c].endswith("s"))] or named
    # A sighting's file is a photo, or a part of a recording.
    if draft.are_species() and {draft.table.roles[c] for c in named} == {"document"}:
        named = [] if _sure_places(draft) else named
    # Failing those, a longer name will do, as in "Station label" and "Study site code".
    texts = [c for c in draft.spare("text") if draft.table.roles[c] in (None, "name")]
    named = named or [column for column in texts if _names_place(draft.table.header[column])]
    # An area in words is a place, and no size.
    areas = [c for c in draft.spare("text") if simplified(draft.table.header[c]) == "area"]
    named = named or [column for column in areas if draft.distinct([column]) < 0.5]
    if len(draft.table.head) < HEAD_ROWS // 2:
        named = [column for column in named if draft.levels(column) > 1] or named[:1]
    kept: list[int] = []
    for column in sorted(named, key=lambda c: draft.table.contents[c] != "text"):
        levels = draft.levels(column)
        if not any(1 < levels == draft.levels(c) == draft.levels(c, column) for c in kept):
            kept.append(column)
    return sorted(kept)


def _names_place(name: str) -> bool:
    words = words_in(name)
    words = words[:-1] if words[-1:] and words[-1] in LABELS else words
    return 0 < len(words) < 3 and role_of(words[-1]) == "sample"


def _candidates(draft: Draft) -> list[int]:
    return places_beside(draft, draft.of("kind")) if _may_be_split(draft) else []


def _may_be_split(draft: Draft) -> bool:
    chosen = draft.options.kind or draft.options.unit
    return draft.table.headed and not chosen and draft.distinct(draft.of("kind")) < 1


def _keys(draft: Draft, columns: list[int]) -> list[int]:
    """Those who count write one row for each kind in each sample, or on each visit to it."""
    kind = draft.of("kind")
    if not draft.of("count"):
        return []
    visits = draft.named("setting")
    return [c for c in columns if draft.distinct([c, *kind]) >= 0.95] or [
        c for c in columns[:1] if c < min(kind) and draft.distinct([c, *kind, *visits]) >= 0.95
    ]


def _sure_places(draft: Draft) -> list[int]:
    """Find the one column that names the samples, though its name does not say so."""
    columns = _candidates(draft)
    labelled = [column for column in columns if look_like_samples(draft.table.cells(column))]
    keys = _keys(draft, columns)
    alike = keys and draft.levels(*keys) == draft.levels(keys[0])
    return labelled if len(labelled) == 1 else keys[:1] if alike else []


def _visits(draft: Draft) -> list[int]:
    """Where species are counted at just one place, the date of each visit names a sample."""
    options, kind = draft.options, draft.of("kind")
    if not (_may_be_split(draft) and draft.of("count") and draft.are_species()) or options.ordered:
        return []
    dates = [c for c in draft.spare("text")[:20] if is_date(draft, c) and draft.levels(c) > 1]
    return [c for c in dates if draft.distinct([c]) < 0.5 and draft.distinct([c, *kind]) > 0.7][:1]


def _unnamed_places(draft: Draft) -> list[int]:
    """List the columns that could name the sample. Records are written a sample at a time."""
    columns, kind = _candidates(draft), draft.of("kind")
    before = [column for column in columns if column < min(kind)]
    if draft.of("count"):
        return _keys(draft, columns) or before
    first = next((column for column in draft.spare() if draft.distinct([column]) < 1), None)
    name = draft.table.header[first] if first is not None and first in draft.named("name") else ""
    identified = draft.are_species() and len(words_in(name)) > 1 and not PERSON.search(name)
    return [c for c in before if c == first and (identified or in_runs(draft, c))]


def _likeliest(draft: Draft, columns: list[int]) -> list[int]:
    """Species come in samples. In other tables, the same structure may mean something else."""
    table, kind = draft.table, draft.of("kind")
    if not (columns and draft.are_species() and draft.of("count")):
        return columns[:1] * draft.are_species()
    # Where some columns come in runs, the others tell of the row alone, as a sex does.
    if not _keys(draft, columns):
        columns = [column for column in columns if linger(table.cells(column))] or columns
    if draft.distinct([*columns, *kind]) >= 0.9:
        return sorted(draft.fewest(columns, kind, slack=0.02)) or columns[:1]
    texts = [column for column in columns if table.contents[column] == "text"]
    return sorted(draft.fewest(sorted(texts, key=draft.levels, reverse=True), slack=0.1))


def _which_sample(draft: Draft, columns: list[int], may_pool: bool) -> Question:
    table = draft.table
    readings = [
        Reading(f"a sample for each {table.header[c]}", {"sample": draft.called(c)})
        for c in columns[:4]
    ]
    if draft.levels(*columns[:3]) > max(map(draft.levels, columns[:3])):
        every = {"sample": draft.called(*columns[:3])}
        readings.append(Reading("a sample for each combination", every))
    readings += [Reading("one sample", {"pool": True})] * may_pool
    problem = f"{table.source} does not say which column names the sample"
    return Question(f"{problem}: {draft.listed(columns)}.", readings)


def places_beside(draft: Draft, kind: Sequence[int]) -> list[int]:
    """List the columns without a known name that tell some rows of a kind apart."""
    table, found, ranks = draft.table, [], draft.table.with_role("rank")
    # Whatever stands among the ranks of a taxonomy is one more.
    taxonomy = range(ranks[0], ranks[-1]) if ranks and 2 * len(ranks) > ranks[-1] - ranks[0] else ()
    for column in [c for c in draft.spare("text", "numbers")[:60] if c not in taxonomy]:
        cells, levels = table.cells(column), draft.levels(column)
        own = levels == len(cells) or levels > max(10, 0.9 * len(cells))
        # Words under a name such as Tag are no measurement, and too many for sexes or stages.
        worded = (
            table.roles[column] == "measure" and table.contents[column] == "text" and levels > 9
        )
        if column in kind or own or not (table.roles[column] in (None, "name") or worded):
            continue
        # The day's temperature tells the visits apart too, but only by luck.
        if has_unit(table.header[column]):
            continue
        if table.contents[column] == "numbers" and not _numbers_places(draft, column, kind):
            continue
        # In a long run of records, the head may show just a few samples.
        splits = draft.levels(column, *kind) > 1.2 * draft.levels(*kind)
        unseen = levels < 4 and len(cells) > HEAD_ROWS / 2 and in_runs(draft, column)
        filled = 2 * cells.count("") < len(cells)
        # A place holds several kinds, unlike a kind's code, and is no order or family.
        holds = draft.levels(column, *kind) > 1.1 * levels and share_like(FAMILY, cells) < 0.5
        if ((splits and holds) or unseen) and filled and not is_date(draft, column):
            found.append(column)
    return found


def _numbers_places(draft: Draft, column: int, kind: Sequence[int]) -> bool:
    """Numbers of places come in runs or, before the kind, give it one count on each visit."""
    if not all(map(is_whole, draft.table.cells(column))):
        return False
    key = [*kind, *draft.named("setting")]
    keyed = draft.of("count") and column < min(kind, default=0) and draft.distinct([column]) < 0.2
    return in_runs(draft, column) or bool(
        keyed and draft.distinct([column, *key]) >= 0.95 > 1.2 * draft.distinct(key)
    )


def is_date(draft: Draft, column: int) -> bool:
    return share_like(DATE, draft.table.cells(column)) >= 0.5


def in_runs(draft: Draft, column: int) -> bool:
    cells = draft.table.cells(column)
    return sum(a != b for a, b in pairwise(cells)) < min(2 * draft.levels(column), len(cells) / 2)


def linger(cells: Sequence[str]) -> bool:
    """Tell cells that change from row to row far less often than if they were shuffled."""
    by_chance = len(cells) - sum(n * n for n in Counter(cells).values()) / len(cells)
    return sum(a != b for a, b in pairwise(cells)) < by_chance / 2
