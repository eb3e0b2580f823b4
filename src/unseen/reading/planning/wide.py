"""Plan a table with a count in every cell: which way it runs, and where its counts lie."""

import re

import numpy as np
from numpy.typing import NDArray

from unseen.reading.options import OptionError
from unseen.reading.plan import LayoutError, Plan, Question, Reading
from unseen.reading.planning.direction import KINDS_DOWN, LINEAGE, kind_votes, label_columns
from unseen.reading.planning.doubts import judged, settled, values_in
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.measures import set_other_measures_aside
from unseen.reading.planning.rows import label_rows, name_the_unnamed, settle_rows
from unseen.reading.planning.values import FEWEST, Entries, holding
from unseen.reading.tables.cells import MISSING, RARE_MISSING, clean, is_unidentified, number_in
from unseen.reading.tables.table import Grid
from unseen.reading.tables.vocabulary import (
    SAMPLES,
    is_latin,
    is_occasion,
    look_like_kinds,
    share_like,
)

# For the classes of land cover beside sites, and the traits beside species.
MOST_TRAITS = {False: 12, True: 60}


def plan_wide(draft: Draft, shape: str) -> tuple[Plan, Grid]:
    """Unlike a long table's, this plan rests on every cell, since a total stands at the end."""
    table, options, down = draft.table, draft.options, shape == KINDS_DOWN
    if down:
        because = f"{table.source} has a sample in each column"
        advice = f"{options.spell('presence', True)} takes them as units"
        options.refuse("sample", "unit", "order", because=f"{because} ({advice})")
        if draft.group:
            raise OptionError(f"{because}. Give their groups with {options.spell('metadata')}.")
    else:
        if not (options.regroups or options.unit):
            options.refuse("order", because=f"Each row of {table.source} is a sample of its own")
        options.refuse("kind", because=f"{table.source} has a kind in each column")
    options.refuse("count", because=f"{table.source} has a count in every cell")
    if not table.headed and draft.spare("text"):
        raise LayoutError(
            f"{table.source} seems to have no header. Add one, or if the first row is the header, "
            f"name its column of labels with {options.spell('kind' if down else 'sample')}."
        )
    if not down:
        label_rows(draft)
    elif not draft.of("kind"):
        draft.give("kind", label_columns(draft)[:1], "labels the rows")
    if not (down or options.columns):
        set_other_measures_aside(draft)
    columns, chosen = _candidates(draft)
    labelled = draft.of("kind") if down else [*draft.group, *draft.of("sample", "unit")]
    # Until the counts are known, the likeliest labels serve to recognise a total.
    labelled = labelled or ([] if down else (draft.named(*SAMPLES) or label_columns(draft))[:1])
    grid = table.grid(labelled, columns)
    labels = [" ".join(filter(None, map(clean, key))) for key in grid.keys]
    if not labelled:
        labels = [str(number + 1) for number in range(len(labels))]
    elif not down:
        labels = name_the_unnamed(draft, grid, labels)
    # Where the rows are documents, "year" and "total" are words like any other.
    words = bool({table.roles[c] for c in labelled} & {"document", "word", "kind"})
    by_row, by_column = judged(draft, grid, labels, columns, chosen, down, words)
    rows = settled(draft, labels, columns, by_row, by_column, down)
    counted = draft.of("count")
    if not counted:
        among = draft.listed(sorted(block_of(draft)) or columns or draft.spare())
        raise LayoutError(f"{table.source} has no column of counts among {among}.")
    units = [
        n for n, (role, _) in (by_row if down else by_column).left_out.items() if role == "unit"
    ]
    block = ~(
        np.isin(grid.row, [row.place for row in rows]) | np.isin(grid.column, [*by_column.left_out])
    )
    inside = block & ((values := values_in(draft, grid)) > 0)
    if not down and (sums := settle_rows(draft, grid, inside, values[inside])):
        known = {row.place for row in rows}
        rows += [row for row in sums if row.place not in known]
        inside &= ~np.isin(grid.row, [row.place for row in sums])
    kinds = int(np.count_nonzero(np.bincount((grid.row if down else grid.column)[inside])))
    entries = Entries(values[inside], (grid.column if down else grid.row)[inside], kinds)
    entries = entries._replace(may_describe=_may_describe(draft, down))
    _ask_if_measurements(draft, entries, down)
    names = labels if down else [table.header[column] for column in counted]
    species = draft.are_species() if down else not words
    plan = draft.finished(
        shape,
        shape.replace("-", " "),
        rows=rows,
        numbered=draft.numbered,
        stems=draft.stems,
        apart=_are_apart(
            draft, [names[n] for n in range(len(names)) if not down or n not in by_row.left_out]
        ),
        units_line=next(iter(units), None),
        holds="counts" if units else holding(draft, entries),
        naming=draft.naming(names[:200], species=species, totals=not words),
        missing_count=options.missing
        if options.missing is not None
        else _na_for_zero(draft, grid, block),
    )
    return plan, grid


def _may_describe(draft: Draft, down: bool) -> bool:
    """A few columns under plain words may describe the rows. Kinds and sites look otherwise."""
    names = [draft.table.header[column] for column in draft.of("count")]
    if draft.options.shape or draft.options.columns or len(names) > MOST_TRAITS[down]:
        return False
    plain = share_like(r"[a-z][a-z_. -]{2,}" if down else r"[A-Za-z][a-z_. -]{3,}", names) > 0.7
    return plain and (down or not kind_votes(names))


def _ask_if_measurements(draft: Draft, entries: Entries, down: bool) -> None:
    """A few columns under plain words are in doubt, if never small or beside many sparse ones."""
    options, counted, values = draft.options, draft.of("count"), entries.values
    chosen = options.shape or options.columns or options.keep or options.by_presence
    names = [draft.table.header[column] for column in counted]
    if down or chosen or len(counted) > MOST_TRAITS[False] or kind_votes(names):
        return
    large = len(values) >= 2 * FEWEST and np.mean(values <= 2) < 0.05 and not (values % 1).any()
    sparse = [c for c in draft.of("metadata") if 2 * draft.table.zeros(c) > len(draft.table.head)]
    if large or len(sparse) > max(3 * len(counted), 8):
        vouched = Reading("they are the counts", {"columns": draft.blocks(counted)})
        raise draft.question(f"may describe its rows in {draft.listed(counted)}", [vouched])


def _candidates(draft: Draft) -> tuple[list[int], set[int]]:
    """Return the columns that may hold counts, and those of them that the options vouch for."""
    table, options = draft.table, draft.options
    kept = {column for name in options.keep for column in table.find(name) if table.headed}
    if not options.columns:
        # Words under a species' name, among other species, are no reason to lose it.
        numbers = draft.spare("numbers") or [0]
        among = [c for c in draft.spare("text") if numbers[0] < c < numbers[-1] + 2]
        if look_like_kinds([table.header[column] for column in numbers]):
            kept |= {c for c in among if is_latin(table.header[c]) and not all(table.cells(c))}
        return [c for c in draft.spare() if table.contents[c] != "text" or c in kept], kept
    block = block_of(draft) | kept
    outside = [column for column in draft.spare("numbers") if column not in block]
    draft.give("metadata", outside, f"outside {options.spell('columns')}")
    columns = [c for c in draft.spare("numbers", "nothing") if c in block]
    return columns, kept | {c for c in columns if table.roles[c] != "total"}


def block_of(draft: Draft) -> set[int]:
    """Read each FIRST:LAST. A name may hold a colon itself, and either end may be left open."""
    table, block = draft.table, set[int]()
    for given in draft.options.columns:
        splits = [(given[: m.start()], given[m.end() :]) for m in re.finditer(":", given)]
        known = [ends for ends in splits if all(table.find(end) for end in ends if end)]
        if not splits:
            raise OptionError(
                f"{draft.options.spell('columns')} takes FIRST:LAST; found {given!r}."
            )
        first, last = (known or splits)[0]
        start = table.column(first) if first else 0
        stop = table.column(last) + 1 if last else len(table.header)
        if start >= stop:
            raise OptionError(f"In {table.source}, {first!r} comes after {last!r}.")
        block.update(range(start, stop))
    return block


def has_occasions(draft: Draft) -> bool:
    """Tell a table in which each kind has a row for each month or visit."""
    table, kind = draft.table, draft.of("kind")
    occasions = [c for c in table.with_role("setting") if is_occasion(table.header[c])]
    occasions = [column for column in occasions if draft.distinct([column]) < 0.2]
    return bool(kind) and draft.distinct([*kind, *occasions]) > 0.95 > draft.distinct(kind)


def _are_apart(draft: Draft, kinds: list[str]) -> bool:
    """A few kinds that come twice are slips. Many may be OTUs, each under its lineage."""
    named = [kind for kind in kinds if kind and not is_unidentified(kind)]
    repeats = len(named) - len({*named})
    if draft.options.repeated or not repeats:
        return draft.options.repeated == "apart"
    if share_like(LINEAGE, named) > 0.5:
        return True
    if has_occasions(draft):
        return False
    if repeats >= max(10, len(named) / 5):
        readings = [
            Reading("lines of one name are one kind", {"repeated": "add"}),
            Reading("each line is a kind of its own", {"repeated": "apart"}),
        ]
        # Tables of several groups may be stacked.
        kind, counts = draft.of("kind"), draft.of("count")
        block = {"shape": "long", "columns": (":".join(draft.called(counts[0], counts[-1])),)}
        for column in [c for c in draft.spare("text") if kind and draft.distinct([c, *kind]) > 0.9][
            :2
        ]:
            meaning = f"a sample for each {draft.table.header[column]}"
            readings.append(Reading(meaning, block | {"sample": draft.called(column)}))
        raise Question(
            f"{draft.table.source} has {repeats:,} lines that repeat the name of a kind.", readings
        )
    return False


def _na_for_zero(draft: Draft, grid: Grid, inside: NDArray[np.bool_]) -> int | None:
    """NA in a block is a lost trap, or a kind that nobody looked for, so nothing was seen.

    `inside` marks the grid's entries that lie in the block. A small one is better asked about.
    """
    missing = np.array([text.strip().casefold() in MISSING for text in grid.texts], dtype=bool)
    if not missing.any() or not (missing := missing[grid.text] & inside).any():
        return None
    cells = {row[column].strip() for row in draft.table.head for column in draft.of("count")[:300]}
    for_zeros = missing.sum() > 1 and not any(not cell or number_in(cell) == 0 for cell in cells)
    block = len(draft.of("count")) > 5 and np.sum(inside & ~missing) >= FEWEST
    return 0 if for_zeros or block or missing.sum() <= RARE_MISSING * inside.sum() else None
