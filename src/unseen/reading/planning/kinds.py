"""Find the columns that name a row's kind, by their names and by the labels that they hold."""

from unseen.reading.planning.draft import Draft
from unseen.reading.tables.cells import is_unidentified
from unseen.reading.tables.vocabulary import (
    KINDS,
    SAMPLES,
    SPECIES,
    look_like_kinds,
    role_of,
    share_like,
    simplified,
    words_in,
)

EPITHET = r"[a-zë][a-zë.-]+([ _].*)?"
MORPHOSPECIES = r"(?i)((morpho)?(spp?|species)|m?sp|m)?[\W_]*(\d+|[a-z])|spp?\.?"
FAMILY = r"[A-Z][a-z]+(idae|aceae|ptera|IDAE)"


def find_kind(draft: Draft) -> None:
    """Give the kind its columns, if their names or their labels tell."""
    table = draft.table
    if draft.of("kind"):
        return
    named = [column for role in KINDS for column in draft.named(role)]
    named = [c for c in named if table.roles[c] != "word" or table.contents[c] != "numbers"]
    texts, numbers = draft.spare("text"), draft.spare("numbers")
    if len(numbers) > 4:
        # Among many columns of numbers, "species" is one more of them, unless it holds few codes.
        coded = [c for c in named if draft.distinct([c]) < 0.2 and len(numbers) < 12]
        named = [column for column in named if column in (*texts, *draft.spare()[:1], *coded)]
    latin = [c for c in texts if c not in named and look_like_kinds(table.cells(c))]
    # Failing those, one word of a longer name will do, as in "bird species".
    worded = [c for c in texts if {*map(role_of, words_in(table.header[c]))} & {*SPECIES}]
    named = named or worded * (table.headed and not latin)
    latin = [c for c in latin if table.roles[c] in (None, "name", "unnamed") and table.headed]
    latin = [c for c in latin if share_like(FAMILY, table.cells(c)) < 0.6]
    identified = 0 in texts and table.roles[0] in ("unnamed", "name") and draft.distinct([0]) == 1
    if identified and draft.named("rank")[1:] and len(numbers) > 1 and not draft.named(*SAMPLES):
        # In a table of sequence variants, Species is just the last rank of the taxonomy.
        draft.give("kind", [0], "names each row of the taxonomy")
    elif named or latin:
        key = max((_key_of(draft, c) for c in (*named, *latin)), key=lambda key: _merit(draft, key))
        why = "its name" if key[-1] in named else "holds names of species"
        draft.give("kind", key[:-1], f"{table.header[key[-1]]} alone would merge different kinds")
        draft.give("kind", key[-1:], why)


def _key_of(draft: Draft, column: int) -> list[int]:
    """An epithet needs its genus, and "sp1" its family."""
    table = draft.table
    cells = [cell for cell in table.cells(column) if not is_unidentified(cell)]
    above = [c for c in draft.spare("text") if c != column and _is_rank(draft, c, column)]
    if not above or table.roles[column] in ("feature", "word", "kind"):
        return [column]
    genus = [c for c in above if simplified(table.header[c]) == "genus"]
    finest = genus[0] if genus else max(above, key=lambda c: (draft.levels(c), c))
    partial = share_like(EPITHET, cells) + share_like(MORPHOSPECIES, cells) > 0.5
    shared = draft.levels(finest, column) > draft.levels(column) and all(table.cells(finest))
    return [finest, column] if partial and (genus or shared) else [column]


def _is_rank(draft: Draft, column: int, kind: int) -> bool:
    """Whatever it is called, a capital word just before a word in lower case is its genus."""
    table = draft.table
    cells = table.cells(column)
    if table.roles[column] == "rank" or share_like(FAMILY, cells) > 0.6:
        return True
    if column != kind - 1 or table.roles[column] is not None:
        return False
    pairs = [" ".join(pair) for pair in table.keys([column, kind])]
    return look_like_kinds(pairs) and share_like(r"[a-zë-]{4,}", table.cells(kind)) > 0.5


def _merit(draft: Draft, key: list[int]) -> tuple[object, ...]:
    """The best key names the most rows. Several species may share one common name."""
    table, role = draft.table, draft.table.roles[key[-1]]
    keys = [k for k in table.keys(key) if all(k) and not is_unidentified(k[-1])]
    common = table.header[key[-1]].casefold().startswith(("common", "vernacular"))
    names = table.contents[key[-1]] == "text"
    filled = round(20 * len(keys) / (len(table.head) or 1))
    latin = look_like_kinds([" ".join(k) for k in keys])
    return role == "feature", role not in ("word", "kind"), filled, not common, latin, names
