"""Choose the sheets of a workbook that hold its counts.

The fullest sheet of counts leads. One that only describes it, repeats it or gives amounts beside
it is left out. What remains must be laid out alike, or the user chooses.
"""

import re
from collections import Counter
from contextlib import suppress

import numpy as np

from unseen.reading.counting import read_table
from unseen.reading.counting.part import Part
from unseen.reading.options import Options
from unseen.reading.plan import LayoutError, NoCounts, Question, Reading
from unseen.reading.planning.direction import kind_votes
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.kinds import worded
from unseen.reading.planning.labels import FAIR_VOTES, likeliest_kinds
from unseen.reading.planning.offers import as_wide
from unseen.reading.tables.cells import is_number
from unseen.reading.tables.table import ZEROS, TextTable
from unseen.reading.tables.vocabulary import KINDS, SAMPLES
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.notes import listing
from unseen.values.survey import Survey

ASIDE = re.compile(r"(?i)about|info|legend|metadata|notes?|read ?me|summary([ _]data)?|totals?")
# No sheet can have this name.
EVERY_SHEET = "*"
FEW_ROWS = 50
MOST_OFFERED = 8
# It takes so many counts to show that a sheet is the survey, or a copy of it.
FEWEST_ENTRIES = 30


def data_sheets(tables: dict[str, TextTable], workspace: Workspace, source: str) -> dict[str, Part]:
    options = workspace.options
    chosen = dict(_by_their_looks(tables, options))
    parts: dict[str, Part] = {}
    doubts: dict[str, InputError] = {}
    for name, table in chosen.items():
        try:
            parts[name] = read_table(table, workspace)
        except InputError as error:
            doubts[name] = error
    # Beside counts, a sheet that names each thing once lists the species or the sites.
    counted = any(part.plan.of("count") for part in parts.values())
    for name in [name for name, part in parts.items() if counted and _is_checklist(part)]:
        del parts[name], chosen[name]
    found = {name: part.found for name, part in parts.items() if isinstance(part.found, Survey)}
    entries = {name: len(survey.count) for name, survey in found.items()}
    if found and options.sheet != EVERY_SHEET:
        main = max(found, key=lambda name: (parts[name].plan.holds == "counts", entries[name]))
        aside = _describing(chosen, found, main)
        if entries[main] >= FEWEST_ENTRIES and parts[main].plan.holds == "counts":
            aside += _repeating(found, main) + _amounts(chosen, doubts, found[main], workspace)
            unread = {name: chosen[name] for name in doubts}
            aside += _ancillary(unread, found[main]) if parts[main].plan.naming.species else []
        chosen = {name: table for name, table in chosen.items() if name not in aside}
        parts = {name: part for name, part in parts.items() if name not in aside}
    # An unclear sheet is passed over only if nothing hints at data in it.
    largest = max((len(table.head) for table in chosen.values()), default=0)
    needed = {
        name: table
        for name, table in chosen.items()
        if not isinstance(doubts.get(name), LayoutError)
        or _names_kinds(table, options)
        or _is_sparse(table)
        or (
            len(table.head) == largest > max(FEW_ROWS, max(entries.values(), default=0) / 2)
            and "numbers" in table.contents
            and _may_name_kinds(table)
        )
    }
    _check_alike(needed, source)
    failed = [name for name in needed or chosen if name in doubts]
    if failed and len(needed or chosen) > 1 and isinstance(doubt := doubts[failed[0]], Question):
        # What settles one sheet need not settle the next.
        own, sheets = doubt.readings[:4], _one_sheet(needed or chosen)
        others = Reading(f"all but {listing(failed)}", {"ignore": tuple(failed)})
        readings = [others, *sheets, *own] if len(failed) < len(parts) else [*own, *sheets]
        raise type(doubt)(str(doubt), readings)
    if failed:
        raise doubts[failed[0]]
    if options.sheet != EVERY_SHEET and not options.regroups:
        _check_apart(parts, chosen, source)
    return parts


def _by_their_looks(tables: dict[str, TextTable], options: Options) -> dict[str, TextTable]:
    """Set sheets aside by one test after another, unless a test would leave none."""
    sparse = any(map(_is_sparse, tables.values()))
    for aside in (
        {name for name in tables if name in options.ignore},
        {name for name, t in tables.items() if not t.headed and "numbers" not in t.contents},
        {name for name in tables if ASIDE.fullmatch(name.strip())},
        # Beside counts, a sheet of many measurements and no zeros describes the sites.
        {
            name
            for name, table in tables.items()
            if sparse and _is_dense(table) and not _names_kinds(table, options)
        },
    ):
        tables = {name: table for name, table in tables.items() if name not in aside} or tables
    # Lists of names under one header, or with nothing beside them, are the species of the sites.
    if all(map(_lists_names, tables.values())):
        return tables
    headers = Counter(map(_header, tables.values()))
    return {name: t for name, t in tables.items() if headers[_header(t)] > 1 or not _lists_names(t)}


def _names_kinds(table: TextTable, options: Options) -> bool:
    named = {name.casefold() for name in options.kind}
    return named <= {*_header(table)} if named else bool(table.head and table.with_role(*KINDS))


def _may_name_kinds(table: TextTable) -> bool:
    """A table of traps or of visits has no column that behaves as kinds do, and no block."""
    draft = Draft(table, Options())
    return bool(as_wide(draft)) or any(votes > FAIR_VOTES for votes, _ in likeliest_kinds(draft))


def _check_alike(tables: dict[str, TextTable], source: str) -> None:
    """A sheet of another layout may be a summary or describe the sites, so it is not guessed at."""
    if len(set(map(_layout, tables.values()))) > 1:
        problem = f"{source} has sheets that are laid out differently: {listing(tables)}."
        alike = Counter(map(_layout, tables.values())).most_common(1)[0]
        odd = tuple(name for name, table in tables.items() if _layout(table) != alike[0])
        together = [Reading(f"all but {listing(odd)}", {"ignore": odd})] * (alike[1] > 1)
        raise Question(problem, _one_sheet(tables) + together)


def _repeating(found: dict[str, Survey], main: str) -> list[str]:
    """List the sheets whose samples the main one has too, or that give its kinds' totals."""
    whole, samples = found[main], _samples(found[main])
    others = {name: survey for name, survey in found.items() if name != main and survey.count.size}
    inside = {name: survey for name, survey in others.items() if _samples(survey) <= samples}
    copies = [name for name, survey in others.items() if _is_copy(survey, whole)]
    if sum(survey.count.sum() for survey in inside.values()) == whole.count.sum():
        return [*inside, *copies]
    # A few small counts may be alike by chance.
    return [n for n in (*inside, *copies) if np.log2(others[n].count).sum() >= FEWEST_ENTRIES]


def _is_copy(survey: Survey, main: Survey) -> bool:
    """Tell the same cells in any order, or the same totals of the kinds."""
    same = np.array_equal(np.sort(survey.count), np.sort(main.count))
    return same or _totals(survey) == _totals(main) or _is_near_copy(survey, main)


def _is_near_copy(survey: Survey, main: Survey) -> bool:
    """Totals made by hand may have a slip, but those of another survey would not agree exactly."""
    own, whole = (
        Counter(dict(zip(each.kinds, np.bincount(each.kind, each.count).tolist(), strict=False)))
        for each in (survey, main)
    )
    agreed = [total for kind, total in own.items() if total and total == whole[kind]]
    slips = (own - whole).total() + (whole - own).total()
    return bool(np.log2(agreed).sum() >= FEWEST_ENTRIES and 100 * slips <= whole.total())


def _samples(survey: Survey) -> Counter[tuple[float, ...]]:
    """Know samples by their counts alone, since a copy may give their kinds other names."""
    order = np.lexsort((survey.count, survey.unit))
    starts = np.flatnonzero(np.diff(survey.unit[order])) + 1
    return Counter(tuple(counts.tolist()) for counts in np.split(survey.count[order], starts))


def _totals(survey: Survey) -> list[float]:
    return sorted(filter(None, np.bincount(survey.kind, survey.count).tolist()))


def _amounts(
    tables: dict[str, TextTable], doubts: dict[str, InputError], main: Survey, workspace: Workspace
) -> list[str]:
    """List the sheets of amounts, but for those that go on with the main one's kinds.

    These would show that its whole numbers are amounts too. Biomass or density that was worked
    out from the counts finds no more kinds than they do.
    """
    aside, richness = [], _richness(main)
    for name in [name for name, doubt in doubts.items() if isinstance(doubt, NoCounts)]:
        by_presence = workspace.options.edited({"presence": True, "as_counts": False})
        with suppress(InputError), workspace.trying(by_presence) as other:
            survey = read_table(tables[name], other).found
            assert isinstance(survey, Survey)
            shared = 2 * len({*survey.kinds} & {*main.kinds}) > len(survey.kinds)
            new = (_richness(survey) - richness).total()
            # Measurements are few beside the kinds. If the amounts are many, they are the survey.
            measured = not shared and len(survey.kinds) < 2 * len(main.kinds)
            aside += [name] * (measured or 10 * new <= len(survey.units))
    return aside


def _richness(survey: Survey) -> Counter[int]:
    return Counter(filter(None, np.bincount(survey.unit).tolist()))


def _describing(tables: dict[str, TextTable], found: dict[str, Survey], main: str) -> list[str]:
    """List the sheets without counts that give a row to each kind or sample of the main one."""
    named = [{*labels} for labels in (found[main].kinds, found[main].units) if len(labels) > 3]

    def describes(table: TextTable) -> bool:
        columns = [table.cells(column) for column in range(min(len(table.header), 6))]
        keys = [{*cells} for cells in columns if len({*cells}) > 0.9 * len(cells)]
        return any(len(key & labels) > 0.7 * len(labels) for key in keys for labels in named)

    counts = {name for name in found if _layout(tables[name]) == _layout(tables[main])}
    # Traits may be sparse too, but then they are ones and zeros.
    flags = {name for name, survey in found.items() if survey.count.max(initial=0) == 1}
    others = {name: table for name, table in tables.items() if name not in counts}
    return [n for n, t in others.items() if (n in flags or not _is_sparse(t)) and describes(t)]


def _ancillary(unread: dict[str, TextTable], main: Survey) -> list[str]:
    """Beside counts of species, list the unclear sheets that name none, or only list them."""
    aside, species = [], {*main.kinds}
    for name, table in unread.items():
        draft = Draft(table, Options())
        texts, kinds = draft.spare("text")[:60], draft.named(*KINDS) + worded(draft)
        labels = [table.header, *map(table.cells, texts)]
        named = kinds or any(kind_votes(each) or species.intersection(each) for each in labels)
        listed = not _has_counts(table) and draft.distinct(kinds + draft.named("rank")) > 0.95
        # Under codes of their own, other taxa would fill a sheet as well.
        filled = sum(len(table.head) - table.zeros(c) for c in draft.named(None) if c not in texts)
        small = 4 * filled < len(main.count)
        aside += [name] * (listed if named else small or not _is_sparse(table))
    return aside


def _check_apart(parts: dict[str, Part], tables: dict[str, TextTable], source: str) -> None:
    """Sheets that count the same samples under other headers may be copies, or other taxa."""
    first: dict[str, str] = {}
    for name, part in parts.items():
        units = part.found.units if isinstance(part.found, Survey) else []
        earlier = Counter(first.setdefault(unit, name) for unit in units)
        for other, shared in earlier.items():
            if 2 * shared > len(units) > 1 and _header(tables[other]) != _header(tables[name]):
                every = Reading("every sheet, with samples of its own", {"sheet": EVERY_SHEET})
                problem = f"{source} has the same samples on the sheets {other} and {name}."
                raise Question(problem, [*_one_sheet({n: tables[n] for n in parts}), every])


def _one_sheet(tables: dict[str, TextTable]) -> list[Reading]:
    """Offer the sheets with kinds or counts first, and of those the largest."""

    def promise(name: str) -> tuple[bool, int]:
        table = tables[name]
        holds_kinds = table.headed and bool(table.with_role(*KINDS) or _is_sparse(table))
        return holds_kinds and not _lists_names(table), len(table.head)

    likeliest = sorted(tables, key=promise, reverse=True)[:MOST_OFFERED]
    return [Reading(f"the sheet {name}", {"sheet": name}) for name in likeliest]


def _columns_with_zeros(table: TextTable) -> list[bool]:
    """For each column of numbers, tell whether a third of its cells are zero or blank."""
    columns = [c for c, content in enumerate(table.contents[:500]) if content == "numbers"]
    cells = map(table.cells, columns)
    return [3 * sum(cell in (*ZEROS, "-", "NA") for cell in each) > len(each) for each in cells]


def _is_sparse(table: TextTable) -> bool:
    zeros = _columns_with_zeros(table)
    return len(table.head) > 3 and sum(zeros) > max(3, len(zeros) / 3)


def _is_dense(table: TextTable) -> bool:
    zeros = _columns_with_zeros(table)
    fractions = any("." in cell and is_number(cell) for row in table.head[:20] for cell in row)
    return len(table.head) > 3 and fractions and 4 * sum(zeros) < len(zeros)


def _is_checklist(part: Part) -> bool:
    found = part.found
    return (
        isinstance(found, Survey)
        and not part.plan.of("count")
        and len(found.kind) == len(found.kinds)
    )


def _header(table: TextTable) -> tuple[str, ...]:
    return tuple(name.casefold() for name in table.header if name)


def _layout(table: TextTable) -> tuple[bool, ...]:
    named = (bool(table.with_role(*roles)) for roles in (KINDS, SAMPLES, ["count"]))
    return (*named, _has_counts(table))


def _has_counts(table: TextTable) -> bool:
    columns = zip(table.roles, table.contents, strict=True)
    return any(role in (None, "count", "total") and held == "numbers" for role, held in columns)


def _lists_names(table: TextTable) -> bool:
    """A checklist gives each name once, and no counts."""
    names = list(filter(None, table.cells([*table.with_role(*KINDS), 0][0])))
    return len(set(names)) == len(names) and not _has_counts(table)
