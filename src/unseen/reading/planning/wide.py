"""Plan a table with a count in every cell: which way it runs, and where its counts lie."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from unseen.reading.options import SHAPES, OptionError
from unseen.reading.plan import Field, LayoutError, Plan, Question, Reading, Role
from unseen.reading.planning.block import APART, Lines, Verdict
from unseen.reading.planning.draft import Draft, shapes
from unseen.reading.planning.evidence import FRACTIONS
from unseen.reading.planning.measures import set_other_measures_aside
from unseen.reading.planning.values import FEWEST, Entries, holding
from unseen.reading.tables.cells import (
    MISSING,
    RARE_MISSING,
    clean,
    is_unidentified,
    number_in,
)
from unseen.reading.tables.table import HEAD_ROWS, Grid
from unseen.reading.tables.vocabulary import (
    DETAILS,
    KINDS,
    SAMPLES,
    is_latin,
    is_numbered_kind,
    is_total,
    look_like_kinds,
    look_like_samples,
    look_like_species,
    role_of,
    share_like,
    style_of,
)
from unseen.values.arguments import Floats, encode
from unseen.values.notes import listing

KINDS_DOWN, KINDS_ACROSS = WIDE = "kinds-by-samples", "samples-by-kinds"
# With this many votes for one way, and fewer for the other, a table needs no `shape`.
ENOUGH = 3
CODE_OF_SPECIES = r"[A-Za-z]{4,8}|[A-Z][A-Za-z]{4,7}\d{1,3}|[A-Za-z]{1,5}[._ ][A-Za-z]{2,6}"
CODE_OF_SAMPLE = r"\d+|(?!V\d+$)[^\W\d]{1,8}[\W_]?\d+[\w.-]*|\d[\d/.-]{5,}.*"
LINEAGE = r".*[;|].*[;|].*|[dk]__.*"
WORDS_FOR_YES = ("true", "false", "yes", "no")


def way_of(draft: Draft) -> str | None:
    """Say which way a table runs, if its corner, its labels and its sums tell."""
    table, numbers = draft.table, draft.spare("numbers")
    across = [table.header[c] for c in numbers if table.roles[c] is None]
    across = across[:: len(across) // 200 + 1]
    labelled = draft.of("kind") or draft.of("sample", "unit") or _label_columns(draft)[:1]
    down = list(dict.fromkeys(table.cells(labelled[0]))) if labelled else []
    given = draft.options.kind or draft.options.sample or draft.options.unit or draft.group
    # Either the plants or their visitors may be the samples, but an OTU is never a host.
    if look_like_kinds(down) and look_like_kinds(across) and not given:
        numbered = [all(map(is_numbered_kind, labels[:20])) for labels in (down, across)]
        return WIDE[numbered.index(True)] if sum(numbered) == 1 else None
    # OTUs are kinds, whatever the corner says.
    if share_like(LINEAGE, down) > 0.8 and not (given or look_like_kinds(across)):
        return KINDS_DOWN
    for_down, for_across = (
        kind_votes(kinds) + _sample_votes(samples, kinds)
        for kinds, samples in ((down, across), (across, down))
    )
    by_name = draft.of("kind") or [c for c in draft.named("rank") if table.contents[c] == "text"]
    placed = draft.of("sample", "unit") or draft.group or draft.named(*SAMPLES)
    if by_name and placed:
        placed = [c for c in placed if c in draft.taken]
    if bool(by_name) != bool(placed):
        # Some people write in the corner what stands beside it, and not what stands below.
        shape, sign = (KINDS_DOWN, -1) if by_name else (KINDS_ACROSS, 1)
        against = sign * (for_down - for_across)
        if 0 <= against < ENOUGH and not given:
            against += sign * _lead_of_sums(draft, numbers)
        return shape if against < ENOUGH or given else None
    lead = for_down - for_across + _lead_of_sums(draft, numbers)
    # Kinds have names, where samples make do with numbers.
    lead += _are_named(down, across) - _are_named(across, down)
    # Dates and depths describe samples. A wide table that lacks labels lacks those of samples.
    lead -= min(len(draft.named("setting")), 2) + 2 * (not labelled and len(across) >= 10)
    # A kind has one row, while a site's name may recur.
    lead -= ENOUGH * (bool(labelled) and len(table.head) > 5 and draft.distinct(labelled[:1]) < 0.5)
    # Few studies have a thousand samples, and many have a thousand OTUs.
    many = len(table.head) >= HEAD_ROWS - 30 > 5 * len(numbers)
    lead += 2 * (many - (len(numbers) >= HEAD_ROWS))
    return KINDS_DOWN if lead >= ENOUGH else KINDS_ACROSS if lead <= -ENOUGH else None


def sparse_block(draft: Draft) -> list[int]:
    """List the unnamed columns of numbers that have their share of zeros, if they are many."""
    table = draft.table
    columns = [column for column in draft.named(None)[:400] if table.contents[column] != "text"]
    sparse = [
        column
        for column in columns
        if 10 * table.zeros(column) > len(table.head) or "0" in table.cells(column)
    ]
    filled = [column for column in sparse if table.contents[column] == "numbers"]
    together = len(filled) >= 8 and 2 * len(sparse) > sparse[-1] - sparse[0]
    return filled if together else []


def has_kinds_across(draft: Draft) -> bool:
    """Tell a block of columns under names of kinds. A column called Species is then a host."""
    return kind_votes([draft.table.header[column] for column in sparse_block(draft)]) > 1


def kind_votes(labels: list[str]) -> int:
    if look_like_kinds(labels) or share_like(LINEAGE, labels) > 0.8:
        return 4
    if len(labels) < 4:
        return 0
    [(_, alike)] = Counter(map(len, labels)).most_common(1)
    coded = share_like(CODE_OF_SPECIES, labels) > 0.8
    coded = coded and (alike > 0.7 * len(labels) or share_like(r".*[._].*|.+[A-Z].*", labels) > 0.8)
    return (2 + (len(labels) >= 20)) * (coded or look_like_species(labels))


def _sample_votes(labels: list[str], others: list[str]) -> int:
    if look_like_samples(labels):
        return 3
    coded = share_like(CODE_OF_SAMPLE, labels) > 0.8 and not look_like_kinds(labels)
    return 2 * (coded and len(labels) > 1 and not look_like_samples(others))


def _are_named(labels: list[str], others: list[str]) -> bool:
    return (
        len(labels) >= 10 and share_like(r"\D+", labels) > 0.9 < share_like(r".*\d.*", others) + 0.2
    )


def _lead_of_sums(draft: Draft, numbers: list[int]) -> int:
    """Kinds differ far more than samples do, in their totals and in the cells that they fill."""
    head, numbers = draft.table.head, numbers[:2000]
    if min(len(head), len(numbers)) < 5:
        return 0
    texts, code = encode(row[column] for row in head for column in numbers)
    read = np.nan_to_num([each.value for each in draft.table.numerals(texts, draft.options)])
    matrix = np.abs(read)[code].reshape(len(head), -1)
    sparse = (matrix == 0).any(axis=0)
    matrix = matrix[:, sparse] if sparse.mean() > 0.5 else matrix
    matrix = matrix[matrix.any(axis=1)][:, matrix.any(axis=0)]
    if min(matrix.shape) < 5:
        return 0
    spreads = [[np.log(m.sum(axis=a)).std() + 0.1 for a in (1, 0)] for m in (matrix, matrix > 0)]
    lead = max((float(np.log2(down / across)) for down, across in spreads), key=abs)
    # It takes a block of some size, with the zeros of a community, to settle the matter alone.
    most = ENOUGH if min(matrix.shape) >= 8 and np.mean(matrix == 0) > 0.25 else ENOUGH - 1
    # The head of a table that is sorted by abundance holds kinds that are much alike.
    most = 1 if lead < 0 and len(head) >= HEAD_ROWS - 30 else most
    return int(np.sign(lead)) * min(sum(abs(lead) > step for step in (0.5, 0.8, 1.1)), most)


def _label_columns(draft: Draft) -> list[int]:
    """List the columns that could label the rows, the likeliest first."""
    table = draft.table
    labels = [c for c in draft.spare("text") if table.roles[c] not in DETAILS]
    labels = labels or [c for c in draft.spare("text") if draft.distinct([c]) == 1]
    first = draft.spare("numbers", "text")[:1]
    numbered = [c for c in first if table.roles[c] in ("name", "unnamed", *SAMPLES, *KINDS)]
    return sorted(labels, key=lambda c: draft.distinct([c]) < 0.9) or numbered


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
    _label_rows(draft, down)
    if not (down or options.columns):
        set_other_measures_aside(draft)
    columns, chosen = _candidates(draft)
    labelled = draft.of("kind") if down else [*draft.group, *draft.of("sample", "unit")]
    # Until the counts are known, the likeliest labels serve to recognise a total.
    labelled = labelled or ([] if down else (draft.named(*SAMPLES) or _label_columns(draft))[:1])
    grid = table.grid(labelled, columns)
    labels = [" ".join(filter(None, map(clean, key))) for key in grid.keys]
    if not labelled:
        labels = [str(number + 1) for number in range(len(labels))]
    # Where the rows are documents, "year" and "total" are words like any other.
    words = bool({table.roles[c] for c in labelled} & {"document", "word", "kind"})
    by_row, by_column = _judged(draft, grid, labels, columns, chosen, down, words)
    rows = _settled(draft, labels, columns, by_row, by_column, down)
    if not (down or draft.of("sample", "unit")):
        _tell_rows_apart(draft)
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
    inside = block & ((values := _values(draft, grid)) > 0)
    kinds = int(np.count_nonzero(np.bincount((grid.row if down else grid.column)[inside])))
    entries = Entries(values[inside], (grid.column if down else grid.row)[inside], kinds)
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


def _label_rows(draft: Draft, down: bool) -> None:
    """Give the rows their labels, where one column plainly holds them."""
    labels = _label_columns(draft)
    if down:
        draft.give("kind", [] if draft.of("kind") else labels[:1], "labels the rows")
    elif draft.of("unit") and not draft.of("sample"):
        # A unit's name may recur in each site. One that never does needs no site beside it.
        recurs = draft.distinct(draft.of("unit")) < 1
        draft.give("sample", draft.named(*SAMPLES)[:1] * recurs, "its name")
    elif not draft.of("sample"):
        named = [column for column in draft.named(*SAMPLES) if draft.distinct([column]) == 1]
        draft.give("sample", named[:1], "its name")
        unique = [column for column in labels[:1] if draft.distinct([column]) == 1]
        draft.give("sample", [] if named else unique, "labels the rows")


def _tell_rows_apart(draft: Draft) -> None:
    """Each row is a sample, and the fewest columns beside the counts that tell them apart name it.

    Rows are added up only if a sample's name recurs and nothing else describes them.
    """
    table = draft.table
    beside = [*draft.spare("text"), *(f.place for f in draft.fields if f.role == "metadata")]
    described = len(beside) > 1
    beside = [c for c in beside if table.roles[c] not in ("measure", "amount")]
    beside = [
        c
        for c in sorted(beside)
        if table.contents[c] == "text" or share_like(r"\d+", table.cells(c)) > 0.8
    ]
    named = [column for column in beside if table.roles[column] in SAMPLES]
    key = draft.fewest([*named, *(c for c in beside[:12] if c not in named)], draft.group)
    key += [
        c
        for c in named[:1]
        if c not in key and draft.levels(*draft.group, c) > draft.levels(*draft.group)
    ]
    alone = [column for column in beside if draft.distinct([column]) == 1]
    key = alone[:1] if alone and not named else sorted(key)
    if described and draft.distinct([*draft.group, *key]) < 1:
        draft.numbered, key = True, named[:1] or key[:1]
    if named and (draft.numbered or key != named[:1]) and not draft.options.regroups:
        flag = draft.options.spell("sample", table.called(named[0]))
        draft.remarks.append(f"each row is a sample, and {flag} would add up those of one name")
    draft.fields = [each for each in draft.fields if each.place not in key]
    draft.give("sample", key, "tells the rows apart")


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


def _values(draft: Draft, grid: Grid) -> Floats:
    read = draft.table.numerals(grid.texts, draft.options)
    return np.array([each.value for each in read], dtype=float)[grid.text]


def _judged(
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
    value = _values(draft, grid)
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
    why = f"given by {options.spell('ignore')}"
    by_row.left_out |= dict.fromkeys({*range(len(labels))} - {*rows}, ("ignored", why))
    return by_row, by_column


def _settled(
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
    if options.shape == "incidence" or (askable and role_of(names[units or 0]) == "units"):
        units = next(n for n in lines if n not in of_kinds.left_out) if units is None else units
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
    doubts = [f"the column {table.header[c] or c + 1} ({by_column.doubtful[c]})" for c in columns]
    doubts += [f"the row {labels[row]} ({by_row.doubtful[row]})" for row in rows]

    def reading(meaning: str, more: Sequence[int], keep: Sequence[int]) -> Reading:
        # Each run of counts is a block. Only columns that are not counted can part two.
        chosen = sorted([*counted, *more]) * bool(columns)
        left = [table.header[column] for column in columns] * (not chosen)
        options = {
            "columns": draft.blocks(chosen, by_column.uncounted - {*more}),
            "ignore": (*left, *(labels[row] for row in rows if row not in keep)),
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
    where = listing(dict.fromkeys(doubts), 40, longest=200)
    problem = f"{table.source} may or may not hold counts in {where}."
    return Question(problem, readings, "" if counted else draft.hint)


def _are_apart(draft: Draft, kinds: list[str]) -> bool:
    """A few kinds that come twice are slips. Many may be OTUs, each under its lineage."""
    named = [kind for kind in kinds if kind and not is_unidentified(kind)]
    repeats = len(named) - len({*named})
    if draft.options.repeated or not repeats:
        return draft.options.repeated == "apart"
    if share_like(LINEAGE, named) > 0.5:
        return True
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
