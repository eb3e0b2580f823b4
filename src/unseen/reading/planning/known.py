"""Plan a table that follows one of the known layouts."""

from collections.abc import Sequence
from dataclasses import replace

from unseen.reading.plan import Condition, Plan, Question, Reading
from unseen.reading.planning import long
from unseen.reading.planning.counts import AS_RECORDS
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.layouts import LAYOUTS, Layout
from unseen.reading.planning.numbers import may_count
from unseen.reading.planning.places import find_sample
from unseen.reading.tables.cells import species_in
from unseen.reading.tables.vocabulary import simplified
from unseen.values.errors import InputError

MOST_COLUMNS = 1000
RECORD_TERMS = {"gbifid", "occurrenceid", "basisofrecord"}


def plan_known(draft: Draft) -> Plan | None:
    """Follow a known layout, if the header is one. Options overrule it column by column."""
    table, options = draft.table, draft.options
    chosen = options.verbatim or options.columns or options.shape not in (None, "records", "long")
    if chosen or not table.headed or len(table.header) > MOST_COLUMNS:
        return None
    terms = Terms(draft)
    layout = next(filter(terms.follow, LAYOUTS), None)
    if layout is None:
        return None
    why, kind = f"as in {layout.name}", terms.kind(layout)
    draft.give("kind", kind, why)
    if not (options.count or options.shape == "records"):
        # A standard that counts records still leaves room for a column of counts of one's own.
        own = [c for c in draft.named("count") if simplified(table.header[c]) not in layout.hints]
        draft.give("count", terms.first(layout.count) or own[:1] * layout.scientific, why)
    draft.give("sample", [] if options.sample else terms.first(layout.sample), why)
    if options.presence or options.metadata is not None:
        find_sample(draft)
    if not (draft.of("count") or options.shape == "records" or options.by_presence):
        for column in terms.first([layout.individuals]):
            _ask_if_counts(draft, column, layout.advice)
    for term, (role, meaning) in layout.hints.items():
        given = options.kind if role == "kind" else draft.of(role)
        if (columns := terms.first([term])) and not (given or options.by_presence):
            draft.remarks.append(f"{options.spell(role, draft.called(*columns))} would {meaning}")
    cell = [] if options.count else terms.first([layout.cell])
    draft.give("metadata", cell, "a cell counts once")
    # A survey of families or genera would lose most of its records to the rule for species.
    coarse = layout.scientific and len(table.head) >= 50 and terms.share_of_species(kind) < 1 / 3
    draft.remarks += ["counted names of any rank, since few are of species"] * (
        coarse and bool(kind)
    )
    is_local = kind == [terms.columns.get(layout.local)]
    plan = long.finished(
        draft,
        layout.name,
        layout.ordered,
        conditions=_conditions(draft, layout, terms.columns, any_rank=coarse or options.any_rank),
        holds=long.unasked_holding(draft),
        blank_count=1,
        missing_count=1 if options.missing is None else options.missing,
        cell=cell[0] if cell else None,
        chain=terms.first(layout.chain) if is_local else None,
    )
    scientific = layout.scientific and len(kind) == 1 and terms.share_of_species(kind) >= 0.5
    naming = replace(plan.naming, scientific=scientific, any_rank=options.any_rank, totals=False)
    species = naming.species or (layout.scientific and bool(kind))
    return replace(plan, naming=replace(naming, species=species))


def _ask_if_counts(draft: Draft, column: int, advice: str) -> None:
    """A flock's birds are no separate draws, but a trap's beetles are. The user must choose."""
    table, values = draft.table, draft.values(column)
    complete = len(values) == len(table.head)
    # One stray number among blanks does not make a table of counts.
    if (values > 1).sum() > (not complete):
        name, some = table.header[column], "its" if complete else "some of its"
        meaning = f"{name} counts the draws" + ", and a blank is 1" * (not complete)
        raise Question(
            f"{table.source} gives {name} for {some} records, so a record may be one draw or "
            f"several. {advice}",
            [Reading(meaning, {"count": draft.called(column)}), AS_RECORDS],
        )


class Terms:
    """A table's columns, by the names that layouts know them by."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.table = draft, draft.table
        self.columns = {
            simplified(name): c for c, name in reversed([*enumerate(self.table.header)])
        }

    def follow(self, layout: Layout) -> bool:
        if not any(self.columns.keys() >= {*each.split()} for each in layout.signatures):
            return False
        if layout.cell:
            return layout.cell in self.columns and any(self.table.cells(self.columns[layout.cell]))
        # A table of species by sites may borrow a standard's names for its first columns.
        borrowed = layout.scientific and not layout.count and not self.columns.keys() & RECORD_TERMS
        numbers = [c for c in self.draft.named(None) if self.table.contents[c] == "numbers"]
        return not (borrowed and any(may_count(self.draft, column) for column in numbers))

    def filled(self, keys: Sequence[str]) -> list[list[int]]:
        """List the columns of those keys that have values, and no other part yet."""
        listed = ([self.columns.get(term, -1) for term in key.split()] for key in keys if key)
        free = (key for key in listed if -1 not in key and not self.draft.taken.intersection(key))
        return [key for key in free if all(any(self.table.cells(column)) for column in key)]

    def first(self, keys: Sequence[str]) -> list[int]:
        return next(iter(self.filled(keys)), [])

    def share_of_species(self, key: Sequence[int]) -> float:
        names = [" ".join(cells) for cells in self.table.keys(key)]
        return sum(map(bool, map(species_in, names))) / (sum(map(bool, map(str.strip, names))) or 1)

    def kind(self, layout: Layout) -> list[int]:
        """Of several keys for a species, take the one that names it in the most rows."""
        options, keys = self.draft.options, self.filled(layout.kind)
        if options.kind:
            return []
        if not keys:
            problem = f"{self.table.source} follows {layout.name}, but names no kind."
            raise InputError(f"{problem} Give {options.spell('kind')}.")

        def species(key: list[int]) -> int:
            return sum(bool(species_in(" ".join(cells))) for cells in self.table.keys(key))

        return max(keys, key=species) if layout.scientific else keys[0]


def _conditions(
    draft: Draft, layout: Layout, columns: dict[str, int], any_rank: bool
) -> list[Condition]:
    """Whoever names the kind's column, such as that of families, chooses its rank too."""
    rules = {term: (values, "of absence") for term, values in layout.absent.items()}
    rules |= {} if layout.scientific and (any_rank or draft.options.kind) else layout.left_out
    conditions = [
        Condition(columns[term], *rule) for term, rule in rules.items() if term in columns
    ]
    conditions = [each for each in conditions if each.column not in draft.of("ignored")]
    for column, _, reason in conditions:
        draft.give("metadata", {column} - draft.taken, f"marks rows {reason}")
    return conditions
