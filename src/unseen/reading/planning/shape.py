"""Say how a table is laid out: long or wide, a histogram or a list."""

import re

import numpy as np

from unseen.reading.options import SHAPES
from unseen.reading.plan import Question, Reading
from unseen.reading.planning import unlabelled, wide
from unseen.reading.planning.counts import by_count, names_taxa
from unseen.reading.planning.direction import (
    KINDS_ACROSS,
    KINDS_DOWN,
    WIDE,
    has_kinds_across,
    lead_of_rows,
    sample_votes,
    sparse_block,
    way_of,
)
from unseen.reading.planning.draft import Draft, shapes
from unseen.reading.planning.evidence import pattern_of
from unseen.reading.planning.kinds import (
    as_kinds,
    columns_of_names,
    find_kind,
    find_unnamed_kind,
    numbered_like,
    worded,
)
from unseen.reading.planning.numbers import is_named_count, may_count
from unseen.reading.planning.offers import as_long, as_wide
from unseen.reading.tables.cells import is_number, is_whole
from unseen.reading.tables.header import may_have_header
from unseen.reading.tables.vocabulary import DETAILS, KINDS, SAMPLES, is_bare_total, look_like_kinds

AS_WORDS = Reading("prose, whose words are the kinds", {"words": True})
AS_TEXT = [AS_WORDS, Reading("one item a line", {"lines": True})]
WORDS_IN_PROSE = 5
WORDS_IN_VERSE = 4
# A script without spaces shows its sentences by their length and their stops.
UNSPACED_SENTENCE = re.compile(
    r".{4,}[。！？，、].*|.*[\u0e01-\u0eff\u3041-\u30ff\u3400-\u9fff]{16}.*"
)


def shape_of(draft: Draft) -> str:
    """Choose among the shapes. "long" stands for records and items too."""
    table, options = draft.table, draft.options
    if options.shape in ("histogram", "counts", KINDS_ACROSS):
        return options.shape
    if options.shape == "incidence":
        if not (table.headed and draft.spare("text")):
            return options.shape
        find_kind(draft)
        return way_of(draft) or KINDS_DOWN
    if not (options.kind or options.count or options.shape or options.columns):
        if columns := unlabelled.histogram_columns(table):
            if unlabelled.are_classes(draft, *columns):
                return "histogram"
            draft.give("kind", columns[:1], "ranks the kinds, as in zipfR's lists")
            draft.give("count", columns[1:], "as in zipfR's lists")
            return "long"
        if not table.headed:
            return _shape_without_header(draft)
    if {*table.header} in ({"k", "f", "type"}, {"f", "type"}) and not draft.fields:
        draft.give("kind", [table.column("type")], "as in zipfR's lists")
        draft.give("count", [table.column("f")], "as in zipfR's lists")
    unnamed = not (options.kind or options.count or options.shape)
    if unnamed and (names := columns_of_names(draft)):
        raise _which_names(draft, names, as_long(draft)[:2])
    if unnamed and has_kinds_across(draft):
        latin = [column for column in draft.spare("text") if look_like_kinds(table.cells(column))]
        hosts = [draft.distinct([c]) < 0.5 for c in (*draft.named(*KINDS), *latin, *worded(draft))]
        if hosts and all(hosts):
            return KINDS_ACROSS
    find_kind(draft)
    blocked = options.columns or options.shape in WIDE or sparse_block(draft)
    if not (options.kind or options.shape or blocked or options.verbatim):
        _ask_if_numbered(draft)
    if not (draft.of("kind") or blocked or options.verbatim):
        find_unnamed_kind(draft)
        if draft.of("kind") and any(is_named_count(draft, c) for c in draft.spare("numbers")):
            return "long"
    if options.shape or draft.of("count"):
        return options.shape or "long"
    return _shape_with_kind(draft) if draft.of("kind") else _shape_without_kind(draft)


def _ask_if_numbered(draft: Draft) -> None:
    """Columns such as hit1 and hit2 may each hold a draw, or be rival names for the same one."""
    for column in draft.of("kind")[-1:] or draft.spare("text")[:60]:
        if names := numbered_like(draft, column):
            raise _which_names(draft, names, as_kinds(draft, [[c] for c in names[:2]]))


def _which_names(draft: Draft, names: list[int], others: list[Reading]) -> Question:
    span = {"shape": "records", "columns": draft.blocks(names)}
    readings = [Reading("each of those cells is one draw", span), *others]
    return draft.question(f"has the same names in the columns {draft.listed(names)}", readings)


def _shape_without_header(draft: Draft) -> str:
    table, labels, filled = draft.table, draft.spare("text"), draft.spare("text", "numbers")
    if draft.options.lines or not filled:
        return "long"
    if len(table.head) == 1 and len(filled) > 2 and not labels:
        return "counts"
    if len(filled) == 1:
        return _shape_of_column(draft, filled[0])
    if len(filled) == 2 and len(labels) == 1 and draft.distinct(labels) > 2 / 3:
        return "long"
    if not labels:
        readings = shapes("histogram") if len(filled) == 2 else shapes(*WIDE)
        readings += shapes("counts")
    elif labels == [0]:
        readings = [
            *shapes("incidence"),
            Reading("a name and its counts in each row", {"shape": "counts"}),
        ]
    else:
        readings = []
    readings += as_long(draft) + AS_TEXT * (len(labels) > 1)
    raise draft.question("has no header that tells its layout", readings)


def _shape_of_column(draft: Draft, column: int) -> str:
    table = draft.table
    cells, role = table.cells(column), table.roles[column]
    if role == "count" and table.contents[column] != "text":
        return "counts"
    padded = any(is_whole(cell) and cell[0] == "0" and len(cell) > 1 for cell in cells)
    # In a database, a column of numbers is a column of values.
    numbers = table.contents[column] == "numbers" and any(map(is_number, cells))
    numbers = numbers and not (table.in_database or (draft.options.verbatim and table.headed))
    if numbers and not padded and role not in (*KINDS, "name"):
        # Under a name of its own, a column must also show the rare kinds that counts have.
        rare = not table.headed or (bool({"1", "2"} & {*cells}) and len({*cells}) < len(cells))
        if unlabelled.look_like_counts(cells) and rare and role not in (*DETAILS, *SAMPLES):
            return "counts"
        raise draft.question(
            "holds numbers that could be counts or labels", shapes("counts", "items")
        )
    # Shorter lines are prose too, if none of them comes twice.
    least = WORDS_IN_PROSE if len({*cells}) < len(cells) else WORDS_IN_VERSE
    wordy = sum(len(cell.split()) >= least for cell in cells)
    unspaced = sum(UNSPACED_SENTENCE.fullmatch(cell[:200]) is not None for cell in cells)
    if not table.headed and 2 * max(wordy, unspaced) >= len(cells):
        characters = [Reading("prose, whose characters are the kinds", {"characters": True})]
        raise draft.question("looks like prose", characters * (unspaced > wordy) + AS_TEXT)
    if table.ragged_rows and not table.headed and may_have_header(table, column):
        readings = [
            Reading("it names the column", {"kind": (cells[0],)}),
            Reading("it is an item", {"shape": "items"}),
        ]
        raise Question(f"{table.source} starts with {cells[0]!r}, which may be a header.", readings)
    draft.give("kind", [column], "the only column with values")
    return "long"


def _shape_with_kind(draft: Draft) -> str:
    """Numbers beside the kinds are a sample in each column, or the counts and details of a row."""
    table, options, kind = draft.table, draft.options, draft.of("kind")
    placed = draft.of("sample", "unit") or draft.group or draft.named(*SAMPLES)
    if options.columns:
        return "long" if draft.of("sample", "unit") or draft.group else KINDS_DOWN
    if not names_taxa(draft) or draft.of("sample", "unit", "order") or draft.group:
        return "long"
    numbers = draft.spare("numbers")
    _ask_if_rows_are_places(draft)
    if len(numbers) > 40:
        return _unless_contradicted(draft) if not placed or draft.distinct(kind) > 2 / 3 else "long"
    named = [column for column in numbers if is_named_count(draft, column)]
    others = [c for c in numbers if c not in named and table.roles[c] in (None, "setting")]
    likely = [c for c in others if table.roles[c] is None and may_count(draft, c)]
    placed = [c for c in placed if draft.levels(c) > 1 or len(likely) < 3]
    distinct = draft.distinct(kind) > 2 / 3
    # Counts stand in one block, while the details of a record are a mixture.
    mixed = [c for c in draft.spare("text") if likely and likely[0] < c < likely[-1]]
    revisited = wide.has_occasions(draft) and sample_votes([table.header[c] for c in likely], [])
    several = len(likely) > 4 and (draft.distinct(kind) > 0.2 or revisited)
    if placed or not (distinct or several) or 2 * len(mixed) > len(likely):
        return "long"
    totals = [column for column in numbers if is_bare_total(table.header[column])]
    if totals and len(others) < 3 and not _is_derived(draft, totals[0], others):
        return "long"
    if not named:
        single = len(table.head) < 6 and any(table.roles[c] is None for c in others)
        years = all(draft.values(c).min(initial=9999) >= 1850 for c in others)
        is_wide = likely or len(others) > 1 or single
        return _unless_contradicted(draft) if is_wide and not years else "long"
    among = len(likely) > 4 and any(likely[0] < column < likely[-1] for column in named)
    if (
        among
        or len(named) > 2
        or (len(likely) > 1 and all(_is_derived(draft, c, others) for c in named))
    ):
        return _unless_contradicted(draft)
    # Sites may be called N, S, E and W.
    whole = [c for c in likely if not (draft.values(c) % 1).any()]
    if len(whole) > 1 or (whole and table.header[named[0]] == "N"):
        readings = by_count(draft, named)
        if not whole[0] < named[0] < whole[-1]:
            span = {"columns": draft.blocks(whole, gaps=())}
            readings.append(Reading(f"{draft.listed(whole)} are the samples", span))
        every = {"columns": draft.blocks(sorted([*whole, *named]), gaps=())}
        readings.append(Reading(SHAPES[KINDS_DOWN], every))
        raise draft.question("could be read in several ways", readings)
    return "long"


def _ask_if_rows_are_places(draft: Draft) -> None:
    """With a row for each place, a few species may be its hosts, beside many columns of kinds."""
    table, kind = draft.table, draft.of("kind")
    places = [column for column in draft.named(*SAMPLES) if draft.distinct([column]) > 0.9]
    if not places or draft.options.kind or draft.distinct(kind) > 0.2:
        return
    sparse = [c for c in draft.spare("numbers")[:400] if 3 * table.zeros(c) > len(table.head)]
    if len(sparse) > max(12, draft.levels(*kind)):
        problem = f"has a row for each {draft.listed(places[:1])}, and many columns with zeros"
        raise draft.question(problem, [*as_wide(draft), *as_long(Draft(table, draft.options))[:2]])


def _is_derived(draft: Draft, column: int, others: list[int]) -> bool:
    """Tell whether a column sums a run of the others, or counts those of them that are not 0."""
    table = draft.table
    cells = [[row[c].strip() for c in (column, *others)] for row in table.head[:50]]
    numbers = np.array(
        [[each.value for each in table.numerals(row, draft.options)] for row in cells]
    )
    own, rest = np.nan_to_num(numbers[:, 0]), np.nan_to_num(numbers[:, 1:])
    runs = (rest[:, a:b] for a in range(len(others)) for b in range(a + 2, len(others) + 1))
    return any(np.mean(own == each.sum(axis=1)) > 0.9 for run in runs for each in (run, run > 0))


def _unless_contradicted(draft: Draft) -> str:
    if way_of(draft) != KINDS_DOWN:
        corner = draft.table.header[draft.of("kind")[-1]]
        misfit = f"has labels that do not fit the heading {corner!r}"
        problem = misfit if corner else "does not say whether its rows or its columns are the kinds"
        raise draft.question(problem, shapes(*WIDE))
    return KINDS_DOWN


def _shape_without_kind(draft: Draft) -> str:
    table, options = draft.table, draft.options
    filled = [
        c
        for c in draft.spare("text", "numbers")
        if table.roles[c] != "unnamed" or table.contents[c] == "text"
    ]
    if len(filled) <= 1 and not (draft.of("sample", "unit") or draft.group or options.columns):
        return _shape_of_column(draft, filled[0]) if filled else "long"
    numbers = [c for c in draft.spare("numbers") if table.roles[c] in (None, "count")]
    if len(numbers) < 4:
        numbers = [c for c in numbers if pattern_of(draft.values(c)) is None]
    named = [column for column in numbers[:40] if is_named_count(draft, column)]
    labels = [c for c in draft.spare("text") if table.roles[c] not in (*SAMPLES, *DETAILS)]
    placed = [*draft.of("sample", "unit"), *draft.group] or draft.named(*SAMPLES)
    # Several columns of counts make a block.
    exact = [column for column in named if table.roles[column] == "count"]
    named = named if len(named) < 3 else exact * (len(exact) == 1 and bool(labels))
    others = [c for c in numbers if c not in named]
    kinds_across = look_like_kinds([table.header[column] for column in others])
    # A long table repeats its places, and has few columns of numbers.
    repeats = draft.distinct(placed or labels[:1]) < 2 / 3
    may_be_long = len(others) < 8 and not kinds_across and (named or (labels and repeats))
    if not options.columns and may_be_long:
        if (named and (labels or others or draft.named("name")) and len(others) < 3) or len(
            numbers
        ) < 2:
            return "long"
        if named or sum(may_count(draft, column) for column in others) < 4:
            readings = [*as_long(draft), *_ways(draft)]
            raise draft.question("has a header that does not tell its layout", readings)
    if not options.columns and not placed and len(numbers) < 2 and (labels or not numbers):
        return "long"
    # Counts stand in one block, while the details of a record are a mixture.
    mixed = [c for c in draft.spare("text") if others and others[0] < c < others[-1]]
    if 3 * len(mixed) > len(others) > 0 and not (kinds_across or options.columns):
        raise draft.question(
            "has a header that does not tell its layout", [*as_long(draft), *_ways(draft)]
        )
    if way := way_of(draft):
        return way
    if placed:
        problem = f"has labels that do not fit the heading {table.header[placed[0]]!r}"
        raise draft.question(problem, shapes(*WIDE))
    readings = shapes(*WIDE[:: 1 if lead_of_rows(draft) >= 0 else -1])
    if not labels:
        readings += shapes("histogram") * (len(numbers) == 2) + shapes("incidence")
        readings[:0] = _histograms(draft)
        readings.append(Reading("a sample's list of counts in each column", {"shape": "counts"}))
        readings += as_long(draft) * (len(numbers) == 2)
    raise draft.question("has a header that does not tell which way it runs", readings)


def _histograms(draft: Draft) -> list[Reading]:
    """Beside classes that rise from 1, each of a few columns may be a histogram of its own."""
    first, *others = draft.spare("numbers") or [0]
    classes = draft.values(first)
    rising = len(classes) > 5 and classes[0] <= 1 and (np.diff(classes) > 0).all()
    return [
        Reading(
            f"a histogram in {draft.listed([column])}",
            {"shape": "histogram", "ignore": draft.called(*(c for c in others if c != column))},
        )
        for column in (others if rising and 1 < len(others) < 5 else ())
    ]


def _ways(draft: Draft) -> list[Reading]:
    """A table runs down only if some column gives each kind a row."""
    down = any(draft.distinct([column]) > 2 / 3 for column in draft.spare("text")[:20])
    return shapes(*WIDE[not down :])


def _label_candidates(draft: Draft) -> list[int]:
    table = draft.table
    free = [
        c
        for c in draft.spare("text", "numbers")
        if table.roles[c] not in (*SAMPLES, *DETAILS, "count")
    ]
    # An identifier that recurs names something, though it is a number.
    recurring = [c for c in free if table.roles[c] == "name" and draft.distinct([c]) < 1]
    texts = [column for column in free if table.contents[column] == "text"]
    texts += [column for column in recurring if column not in texts and texts[1:]]
    return texts or [column for column in free if table.roles[column] != "unnamed"]


def find_only_label(draft: Draft) -> None:
    """A long table must have a column of kinds. Take the only one that could be, or ask."""
    table = draft.table
    labels = [0] if len(table.header) == 1 else _label_candidates(draft)
    if len(labels) != 1:
        readings = as_long(draft) + AS_TEXT * (not table.headed and not draft.options.shape)
        raise draft.question("does not say which column names the kind", readings)
    draft.give("kind", labels, "the only column of labels")
