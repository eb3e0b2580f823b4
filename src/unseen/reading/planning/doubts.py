"""Judge the rows and the columns of a wide table together, and ask about all doubts at once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from unseen.reading.options import SHAPES
from unseen.reading.plan import Field, Question, Reading, Role
from unseen.reading.planning.block import APART, EDGE, Lines, Verdict
from unseen.reading.planning.direction import kind_votes
from unseen.reading.planning.draft import Draft, shapes
from unseen.reading.planning.evidence import FRACTIONS
from unseen.reading.tables.cells import BLANK
from unseen.reading.tables.table import Grid
from unseen.reading.tables.vocabulary import (
    SAMPLES,
    is_total,
    look_like_samples,
    role_of,
    style_of,
    words_in,
)
from unseen.values.arguments import Floats
from unseen.values.notes import listing

WORDS_FOR_YES = ("true", "false", "yes", "no")


def values_in(draft: Draft, grid: Grid) -> Floats:
    read = draft.table.numerals(grid.texts, draft.options)
    return np.array([each.value for each in read], dtype=float)[grid.text]


def judged(
    draft: Draft,
    grid: Grid,
    labels: list[str],
    columns: list[int],
    vouched: set[int],
    down: bool,
    words: bool,
) -> tuple[Verdict, Verdict]:
    """Judge rows and columns in turn, each without the odd ones among the other."""
    table, options = draft.table, draft.options
    read = table.numerals(grid.texts, options)
    value = values_in(draft, grid)
    # Where yes and no are rare, they describe the samples.
    is_yes = np.array([text.strip().casefold() in WORDS_FOR_YES for text in grid.texts], dtype=bool)
    yes = is_yes[grid.text]
    text = np.array([each.fault == "text" for each in read], dtype=bool)[grid.text]
    if 2 * np.count_nonzero(yes) < len(yes):
        text, value = text | yes, np.where(yes, np.nan, value)
    ignored, kept = ({*map(str.casefold, names)} for names in (options.ignore, options.keep))
    rows = [row for row, label in enumerate(labels) if label.casefold() not in ignored]
    kept_rows = {row for row in rows if labels[row].casefold() in kept} if kept else set()

    def lines(of_rows: bool, odd: Collection[int]) -> Lines:
        own, other = (grid.row, grid.column) if of_rows else (grid.column, grid.row)
        along = [n for n in (columns if of_rows else rows) if n not in odd]
        rank = np.full(len(table.header) if of_rows else len(labels), -1)
        rank[along] = np.arange(len(along))
        place = rank[other]
        chosen = slice(None) if place.min(initial=0) >= 0 else place >= 0
        entries = own[chosen], place[chosen], value[chosen], text[chosen]
        names, of_kinds = labels if of_rows else table.header, of_rows == down
        return Lines(names, *entries, len(along), of_kinds, words and of_kinds)

    def odd(verdict: Verdict, among: Sequence[int]) -> set[int]:
        return verdict.uncounted if len(verdict.uncounted) < len(among) else {*verdict.left_out}

    texts = [] if options.columns else [c for c in draft.spare("text") if c not in vouched]
    # Totals go first, since a row of them would make every column look full.
    totals = {row for row in rows[-3:] if is_total(labels[row]) and not words}
    totals = {*totals, *lines(True, ()).margins(rows)} - kept_rows
    by_column = lines(False, totals).judge(columns, vouched, texts)
    by_row = lines(True, odd_columns := odd(by_column, columns)).judge(rows, kept_rows)
    if by_row.uncounted != totals:
        by_column = lines(False, odd(by_row, rows)).judge(columns, vouched, texts)
        if odd(by_column, columns) != odd_columns:
            by_row = lines(True, odd(by_column, columns)).judge(rows, kept_rows)
    notes = {} if down else _footnotes(draft, labels, columns)
    by_row.left_out |= {row: why for row, why in notes.items() if row not in kept_rows}
    by_row.doubtful = {row: why for row, why in by_row.doubtful.items() if row not in notes}
    for row in {*_second_headers(draft, labelled=grid.labelled)} & {
        *rows
    } - kept_rows - by_row.uncounted:
        by_row.doubtful[row] = "lacks what describes the other rows"
    for row in {n for n in rows if labels[n] == BLANK} - kept_rows - {*by_row.left_out}:
        by_row.doubtful[row] = "has no name, and may be a summary"
    for row, doubt in _parents(draft, grid, value, labels, by_row, by_column) if down else ():
        by_row.doubtful |= {row: doubt} if row in rows and row not in kept_rows else {}
    why = f"given by {options.spell('ignore')}"
    by_row.left_out |= dict.fromkeys({*range(len(labels))} - {*rows}, ("ignored", why))
    return by_row, by_column


def settled(
    draft: Draft,
    labels: list[str],
    columns: list[int],
    by_row: Verdict,
    by_column: Verdict,
    down: bool,
) -> list[Field]:
    """Give the columns their parts and return the odd rows, or ask about all doubts at once."""
    table, options = draft.table, draft.options
    of_kinds, names = (by_row, labels) if down else (by_column, table.header)
    lines: Iterable[int] = range(len(labels)) if down else columns
    units = of_kinds.units
    askable = units is not None and not (options.by_presence or options.units)
    if options.shape == "incidence" and units is None:
        units = next((n for n in lines if n not in of_kinds.left_out), None)
    stated = options.shape == "incidence" or (askable and role_of(names[units or 0]) == "units")
    if stated and units is not None:
        of_kinds.doubtful.pop(units, None)
        of_kinds.left_out[units] = ("unit", "gives each sample's number of units")
    elif askable and units in of_kinds.left_out:
        of_kinds.doubtful[units] = of_kinds.left_out.pop(units)[1]
    # A row or two of fractions may be means. Many are amounts, which show presence as counts do.
    amounts = [row for row, why in by_row.doubtful.items() if why == FRACTIONS]
    for row in amounts if options.by_presence and len(amounts) >= 10 else ():
        del by_row.doubtful[row]
    # A row without a name can be no kind, and no option could name it.
    for row in [row for row in by_row.doubtful if not labels[row]]:
        by_row.left_out[row] = ("ignored", by_row.doubtful.pop(row))
    counted = [column for column in columns if column not in by_column.uncounted]
    if _are_leftovers(draft, counted, by_column, down):
        by_column.doubtful |= dict.fromkeys(counted, "one of a few among other numbers")
        counted = []
    if by_row.doubtful or by_column.doubtful:
        incidence = askable and units in of_kinds.doubtful
        raise _question(draft, labels, counted, by_row, by_column, incidence)
    for column, (role, reason) in by_column.left_out.items():
        # The role `unit` is for columns that name units, and not for one that counts them.
        draft.give("total" if role == "unit" else role, [column], reason)
    chosen = f"given by {options.spell('columns')}" if options.columns else "in the block of counts"
    draft.give("count", counted, chosen)
    return [Field(labels[row], *by_row.left_out[row], row) for row in sorted(by_row.left_out)]


def _are_leftovers(draft: Draft, counted: list[int], verdict: Verdict, down: bool) -> bool:
    """In a table of measurements, the few columns that nothing speaks against are no block."""
    table, options = draft.table, draft.options
    others = [c for c, (role, _) in verdict.left_out.items() if role == "metadata"]
    others = [c for c in others if table.roles[c] not in (*SAMPLES, "name", "unnamed")]
    names = [table.header[column] for column in counted]
    vouched = look_like_samples(names) if down else kind_votes(names) > 0
    chosen = options.columns or options.keep or options.shape or vouched
    return not chosen and 0 < len(counted) < 3 and len(counted) < len(others) + (not down)


def _question(
    draft: Draft,
    labels: list[str],
    counted: list[int],
    by_row: Verdict,
    by_column: Verdict,
    incidence: bool,
) -> Question:
    table, columns, rows = draft.table, sorted(by_column.doubtful), sorted(by_row.doubtful)
    doubts = [("column", table.header[c] or str(c + 1), by_column.doubtful[c]) for c in columns]
    doubts += [("row", labels[row], by_row.doubtful[row]) for row in rows]

    def reading(meaning: str, more: Sequence[int], keep: Sequence[int]) -> Reading:
        # Each run of counts is a block. Only columns that are not counted can part two.
        chosen = sorted([*counted, *more]) * bool(columns)
        left = [table.header[column] for column in columns] * (not chosen)
        options = {
            "columns": draft.blocks(chosen, by_column.uncounted - {*more}),
            "ignore": (*left, *dict.fromkeys(labels[row] for row in rows if row not in keep)),
            "keep": tuple(dict.fromkeys(labels[row] for row in keep)),
        }
        return Reading(meaning, {name: names for name, names in options.items() if names})

    several, one = len(doubts) > 1, "that column" if columns else "that row"
    readings = [
        reading("none of them holds counts" if several else f"{one} holds no counts", [], [])
    ]
    readings += [Reading(SHAPES["incidence"], {"shape": "incidence"})] * incidence
    # The counts may begin at any doubtful column next to them, or go on in a block further off.
    before, after = ([c for c in columns if (c < [*counted, 0][0]) == n] for n in (True, False))
    steps = [before[-n:] for n in range(1, len(before) + 1)][:2]
    steps += [after[:n] for n in range(1, len(after) + 1)][:2]
    apart = [c for c in columns if by_column.doubtful[c] == APART]
    steps = [apart] * (len(apart) > 1) + steps
    for more in (step for step in steps if len(step) < len(doubts)):
        readings.append(reading(f"the counts take in {draft.listed(more)}", more, []))
    if rows and columns:
        readings.append(reading("only those rows hold counts", [], rows))
    readings.append(
        reading("all of them hold counts" if several else f"{one} holds counts", columns, rows)
    )
    if not counted and draft.of("kind"):
        readings[:1] = shapes("records")
    problem = f"{table.source} may or may not hold counts in {_listed(doubts)}."
    return Question(problem, readings, "" if counted else draft.hint)


def _listed(doubts: Iterable[tuple[str, str, str]]) -> str:
    """Name each line with its reason, or many lines with the reason that they share."""
    names = defaultdict(list)
    for line, name, reason in dict.fromkeys(doubts):
        names[line, reason].append(name)
    said = []
    for (line, reason), own in names.items():
        each = [f"the {line} {name} ({reason})" for name in own]
        said += each if len(own) < 4 else [f"the {line}s {listing(own, 40)} ({reason})"]
    return listing(said, 40, longest=2000)


def _parents(
    draft: Draft, grid: Grid, value: Floats, labels: list[str], by_row: Verdict, by_column: Verdict
) -> Iterator[tuple[int, str]]:
    """Find the rows that a column names as the group of others, and that seem to include them."""
    table, head = draft.table, labels[: len(draft.table.head)]
    counted = [row for row in range(len(head)) if row not in by_row.uncounted]
    named = {head[row].casefold(): row for row in counted}
    entries = np.flatnonzero((grid.row < len(head)) & ~np.isin(grid.column, [*by_column.uncounted]))
    own, place, count = grid.row[entries], grid.column[entries], np.nan_to_num(value[entries])
    for column in [c for c in draft.spare("text") if c not in grid.labelled][:12]:
        cells, groups = table.cells(column), defaultdict(list)
        for row in counted:
            for parent in {named.get(word, row) for word in words_in(cells[row])[:4]} - {row}:
                groups[parent, cells[row]].append(row)
        for (parent, group), members in islice(groups.items(), EDGE):
            whole, parts = (
                np.bincount(place, count * np.isin(own, rows), len(table.header))
                for rows in ([parent], members)
            )
            covers = (whole >= parts)[parts > 0]
            # Sums that were made by hand have slips, but larger counts seldom match by chance.
            matches = np.count_nonzero((whole == parts) & (parts > 2)) >= max(5, len(covers) / 10)
            if members[1:] and len(covers) >= 5 and (matches or covers.mean() >= 0.95):
                yield parent, f"may include the {len(members)} rows of {group}"


def _second_headers(draft: Draft, labelled: Sequence[int]) -> range:
    """Find the top rows that leave blank a column of text which all the others fill."""
    table, blank = draft.table, 0
    for column in (column for column in draft.spare("text")[:20] if column not in labelled):
        cells = table.cells(column)
        start = next(row for row, cell in enumerate(cells) if cell)
        # The last row may be a total.
        if start <= min(3, len(cells) / 3) and all(cells[start:-1]):
            blank = max(blank, start)
    return range(blank)


def _footnotes(draft: Draft, labels: list[str], columns: list[int]) -> dict[int, tuple[Role, str]]:
    """Find the lines below the table that have a label, but lack what every other row has."""
    head, found = draft.table.head, dict[int, tuple[Role, str]]()
    filled = [sum(map(bool, map(str.strip, row))) for row in head]
    usual = {style_of(label) for label in labels[: len(labels) * 3 // 4]}
    for row in reversed(range(len(head) * 3 // 4, len(head)) if len(head) == len(labels) else []):
        bare = (
            filled[row] < min(filled[: len(head) * 3 // 4], default=0)
            or style_of(labels[row]) not in usual
        )
        if any(head[row][column].strip() for column in columns) or not bare:
            break
        found[row] = ("ignored", "a note below the table")
    return found
