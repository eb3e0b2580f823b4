"""Make the Plan for a table: from the options, then from its structure and its names.

A role that changes the answer needs evidence. Where two readings stay plausible, none is chosen:
a Question lists them.
"""

from unseen.reading.options import MOLECULES, PROSE, Options
from unseen.reading.plan import LayoutError, NoCounts, Plan, Question
from unseen.reading.planning import long, unlabelled, wide
from unseen.reading.planning.direction import WIDE, sparse_block
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.known import plan_known
from unseen.reading.planning.offers import offers_for
from unseen.reading.planning.shape import find_only_label, shape_of
from unseen.reading.tables.stacking import one_name_a_row, without_repeats
from unseen.reading.tables.table import Grid, TextTable

# With so many columns a table may be long, and then its head alone may mislead.
NARROW = range(2, 100)


def plan_for(table: TextTable, options: Options) -> tuple[Plan, Grid | None]:
    """Return the Plan and, for a wide table, the grid of cells that it was made from."""
    if not options.trial:
        options.watch(table)
    options.refuse(
        *MOLECULES, because=f"{table.source} holds no reads of a BAM, CRAM, SAM or BED file"
    )
    options.refuse(*PROSE, because=f"{table.source} is a table, and no prose")
    if table.format != "text":
        options.refuse("lines", because=f"{table.source} is no plain text")
    draft = Draft(table, options)
    if len(table.header) in NARROW and not (table.whole or options.verbatim or sparse_block(draft)):
        draft = Draft(table.skimmed(), options)
    looked_at = draft.table
    if not (table.head or options.shape in ("counts", "incidence")):
        hint = f" If that line is itself the data, give {options.spell('words', True)}."
        problem = f"{table.source} has a header but no rows of data."
        raise LayoutError(problem + hint * (table.line_word == "line"))
    if plan := plan_known(draft):
        return plan, None
    try:
        return _plan(draft, table)
    except Question as question:
        chosen = options.kind or options.count or options.columns or options.shape
        if not (chosen or options.verbatim or isinstance(question, NoCounts)):
            question.offers = lambda: offers_for(Draft(looked_at, options))
        raise


def _plan(draft: Draft, table: TextTable) -> tuple[Plan, Grid | None]:
    shape = shape_of(draft)
    if shape in WIDE:
        return wide.plan_wide(draft.of_table(table), shape)
    if shape == "histogram":
        return unlabelled.plan_histogram(draft), None
    if shape in ("counts", "incidence"):
        return unlabelled.plan_lists(draft), None
    if not draft.of("kind"):
        find_only_label(draft)
    return long.plan_long(draft), None


def stacked(table: TextTable, options: Options) -> TextTable:
    """Give a row one kind, where it has several in repeated blocks or in columns of names."""
    if options.shape == "records" and options.columns:
        return one_name_a_row(
            table, sorted(wide.block_of(Draft(table, Options(columns=options.columns))))
        )
    return table if options.verbatim or options.columns else without_repeats(table)
