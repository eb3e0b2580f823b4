"""Weigh the columns that could name a row's kind, and join those that name it only together."""

import re
from collections import Counter
from itertools import groupby

from unseen.reading.planning.direction import kind_votes
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.places import is_date, linger
from unseen.reading.tables.cells import is_unidentified
from unseen.reading.tables.vocabulary import (
    DETAILS,
    FAMILY,
    KINDS,
    SAMPLES,
    look_like_kinds,
    role_of,
    share_like,
    simplified,
    words_in,
)

EPITHET = r"[a-zë][a-zë.-]+([ _\d].*)?"
MORPHOSPECIES = r"(?i)((morpho)?(spp?|species)|m?sp|m)?[\W_]*(\d+|[a-z])|spp?\.?"
FEW_ROWS = 10
MANY = 15
# With so many votes a column is worth offering as the kind, and worth taking.
FAIR_VOTES, SURE_VOTES = 2, 5
# Within a longer name, these hint at a kind.
HINTS = re.compile(r"esp|gen|genus|genero|family|morph.*|morfo.*|taxo.*|name|nome?|nombre")


def likeliest_kinds(draft: Draft) -> list[tuple[int, list[int]]]:
    """Rank the columns that could name the kind, with their votes. Codes may be whole numbers."""
    table = draft.table
    coded = [c for c in draft.spare("numbers")[:60] if 3 * table.zeros(c) < len(table.head)]
    coded = [column for column in coded if share_like(r"\d+|NA", table.cells(column)) > 0.9]
    keys = [key_of(draft, column) for column in draft.spare("text")[:100]] + [[c] for c in coded]
    keys = [key for key in keys if draft.levels(key[-1]) > 1]
    ranked = [(votes_for(draft, key), key) for key in keys]
    ranked.sort(key=lambda each: (-each[0], -draft.levels(*each[1])))
    kept: list[tuple[int, list[int]]] = []
    for votes, key in ranked[:12]:
        # A species' code says the same as its name.
        if not any(goes_with(draft, key, k) and goes_with(draft, k, key) for _, k in kept):
            kept.append((votes, key))
    return kept


def votes_for(draft: Draft, key: list[int]) -> int:
    """Kinds are many, some common and most rare, and they change from row to row at a place."""
    table, column = draft.table, key[-1]
    role, words = table.roles[column], words_in(table.header[column]) * table.headed
    uses = Counter(" ".join(k) for k in table.keys(key) if all(k) and not is_unidentified(k[-1]))
    labels, rows = [*uses], sorted(uses.values()) or [0]
    if role in KINDS or {*map(role_of, words)} & {*KINDS}:
        by_name = 4
    elif {role, *map(role_of, words)} & {*SAMPLES, *DETAILS} or role in ("count", "total"):
        by_name = -4
    else:
        by_name = 2 * any(map(HINTS.fullmatch, map(simplified, words)))
    # Digits speak of a sample's label, unless the name says that the numbers are kinds' codes.
    coded = by_name > 0 and table.contents[column] == "numbers"
    by_labels = kind_votes(labels) or -2 * (share_like(r".*\d.*", labels) > 0.5 and not coded)
    placed = draft.places()
    listed = len(table.head) > 2 * FEW_ROWS
    runs = [cell for cell, _ in groupby(table.cells(column))]
    return (
        by_name
        + by_labels
        + (len(uses) >= 5)
        + (len(uses) >= MANY)
        + (rows[-1] >= 3 * rows[len(rows) // 3])
        - 4 * is_date(draft, column)
        - 2 * (listed and draft.distinct(key) > 0.9)
        - 2 * (linger(table.cells(column)) and (runs != sorted(runs) or not by_labels))
        - 3 * (draft.levels(*placed) > 2 and listed and goes_with(draft, key, placed))
        - 2 * (2 * uses.total() < len(table.head))
    )


def goes_with(draft: Draft, columns: list[int], key: list[int]) -> bool:
    """Tell columns that a key all but settles, as a name settles its code."""
    return bool(key) and draft.levels(*columns, *key) <= 1.1 * draft.levels(*key)


def key_of(draft: Draft, column: int) -> list[int]:
    """An epithet needs its genus, and "sp1" its family."""
    table = draft.table
    cells = [cell for cell in table.cells(column) if not is_unidentified(cell)]
    genus = genus_of(draft, column)
    above = [c for c in draft.spare("text") if c != column and (c in genus or _is_rank(draft, c))]
    if not above or table.roles[column] in ("feature", "word", "kind"):
        return [column]
    genus = [c for c in above if simplified(table.header[c]) == "genus"] or genus
    finest = genus[0] if genus else max(above, key=lambda c: (draft.levels(c), c))
    partial = share_like(EPITHET, cells) + share_like(MORPHOSPECIES, cells) > 0.5
    shared = draft.levels(finest, column) > draft.levels(column) and all(table.cells(finest))
    key = [finest, column] if partial and (genus or shared) else [column]
    # Where the genus is unknown, "sp1" is numbered within a family or an order.
    pairs = table.keys([finest, column])
    unknown = any(is_unidentified(a) and b and not is_unidentified(b) for a, b in pairs)
    ranks = [c for c in sorted(above, key=draft.levels, reverse=True) if c not in key]
    for place, rank in enumerate(ranks if partial else ()):
        parts = draft.levels(rank, *key) > 1.1 * draft.levels(*key) + 1
        if all(table.cells(rank)) and (parts or (unknown and place < 2)):
            key.insert(0, rank)
    return key


def _is_rank(draft: Draft, column: int) -> bool:
    return (
        draft.table.roles[column] == "rank" or share_like(FAMILY, draft.table.cells(column)) > 0.6
    )


def genus_of(draft: Draft, kind: int) -> list[int]:
    """Whatever it is called, a capital word shortly before a word in lower case is its genus."""
    table, texts = draft.table, draft.spare("text")
    if share_like(EPITHET, table.cells(kind)) < 1 / 3:
        return []
    before = [column for column in (kind - 1, kind - 2) if column in texts]
    for column in [c for c in before if table.roles[c] in (None, "name")]:
        pairs = [pair for pair in {*table.keys([column, kind])} if not is_unidentified(pair[1])]
        names = sorted(" ".join(pair) for pair in pairs if re.fullmatch(r"[a-zë-]{4,}", pair[1]))
        # There are about as many epithets as genera, or more, but only a few colours or stages.
        many = 2 * draft.levels(kind) > draft.levels(column)
        if many and 3 * len(names) > len(pairs) and look_like_kinds(names):
            return [column]
    return []
