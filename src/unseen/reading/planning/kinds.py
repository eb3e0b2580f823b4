"""Find the columns that name a row's kind, by their names and by the labels that they hold."""

import re
from itertools import groupby

from unseen.reading.plan import Reading
from unseen.reading.planning.draft import Draft
from unseen.reading.planning.labels import (
    FAIR_VOTES,
    FEW_ROWS,
    MANY,
    SURE_VOTES,
    genus_of,
    goes_with,
    key_of,
    likeliest_kinds,
    votes_for,
)
from unseen.reading.planning.numbers import is_named_count
from unseen.reading.planning.places import linger
from unseen.reading.tables.cells import is_unidentified
from unseen.reading.tables.vocabulary import (
    FAMILY,
    KINDS,
    SAMPLES,
    SPECIES,
    look_like_kinds,
    look_like_species,
    mentions_species,
    share_like,
)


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
    latin = [c for c in texts if look_like_kinds(table.cells(c)) or genus_of(draft, c)]
    latin = [column for column in latin if column not in named]
    # Failing those, one word of a longer name will do, as in "bird species".
    most = max(map(draft.levels, latin), default=0)
    named = named or [c for c in worded(draft) if draft.levels(c) > 2 * most and c not in latin]
    latin = [c for c in latin if table.roles[c] in (None, "name", "unnamed") and table.headed]
    latin = [c for c in latin if share_like(FAMILY, table.cells(c)) < 0.6]
    latin = [c for c in latin if not any(_pairs_with(draft, c, other) for other in latin)]
    named = [column for column in named if not _is_belied(draft, column)]
    identified = 0 in texts and table.roles[0] in ("unnamed", "name") and draft.distinct([0]) == 1
    if identified and draft.named("rank")[1:] and len(numbers) > 1 and not draft.named(*SAMPLES):
        # In a table of sequence variants, Species is just the last rank of the taxonomy.
        draft.give("kind", [0], "names each row of the taxonomy")
    elif named or latin:
        keys = [key_of(draft, column) for column in (*named, *latin)]
        # Beside a kind that recurs, a label for each row is a specimen's, or its sequence.
        recurring = [key for key in keys if draft.distinct(key) < 0.5 and draft.levels(*key) > 5]
        if recurring and len(numbers) < 5:
            keys = [key for key in keys if key[-1] in named or draft.distinct(key) < 0.9]
        # A phylum is named in Latin too, and in more rows.
        finest = max(draft.levels(*key) for key in keys)
        keys = [key for key in keys if 5 * draft.levels(*key) > finest]
        key = _best_key(draft, keys, named)
        _ask_if_coarse(draft, key, keys)
        _ask_if_host(draft, key)
        why = "its name" if key[-1] in named else "holds names of species"
        draft.give("kind", key[:-1], f"{table.header[key[-1]]} alone would merge different kinds")
        draft.give("kind", key[-1:], why)


def _is_belied(draft: Draft, column: int) -> bool:
    """A word such as feature or item means other things too, so its labels must bear it out."""
    table = draft.table
    vague = table.roles[column] not in SPECIES and len(table.head) > 5 * FEW_ROWS
    placelike = vague and draft.named(*SAMPLES) and linger(table.cells(column))
    return bool(placelike) and votes_for(draft, [column]) < SURE_VOTES


def _best_key(draft: Draft, keys: list[list[int]], named: list[int]) -> list[int]:
    """Some columns name one organism in several ways. Others name its host, or its prey."""
    best = max(keys, key=lambda key: _merit(draft, key))
    others = [key for key in keys if key != best and _cross(draft, key, best)]
    if not others:
        return best
    sides = [[key for key in keys if key not in others], others]
    heads = [max(side, key=lambda key: _merit(draft, key)) for side in sides]
    called = [any(key[-1] in named for key in side) for side in sides]
    if sum(called) != 1:
        both = " and ".join(map(draft.listed, heads))
        raise draft.question(f"names two sets of species, in {both}", as_kinds(draft, heads))
    key, other = heads if called[0] else heads[::-1]
    flag = draft.options.spell("kind", draft.called(*other))
    draft.remarks.append(f"{flag} would count its other set of species")
    return key


def _ask_if_host(draft: Draft, key: list[int]) -> None:
    """A species that stays for a few rows and comes back may be the host of what changes."""
    cells = draft.table.cells(key[-1])
    runs = len([*groupby(cells)])
    if not (runs > 2 * draft.levels(*key) and linger(cells)):
        return
    likely = [
        other
        for votes, other in likeliest_kinds(draft)
        if votes >= SURE_VOTES - 1 and not other[1:]
    ]
    guests = [k for k in likely if _cross(draft, k, key) and not linger(draft.table.cells(k[-1]))]
    if guests:
        problem = f"may name hosts in {draft.listed(key)}, and kinds in {draft.listed(guests[0])}"
        raise draft.question(problem, as_kinds(draft, [guests[0], key]))


def _cross(draft: Draft, one: list[int], other: list[int]) -> bool:
    """Tell two keys that each take many values beside one value of the other."""
    pairs = {
        (a, b)
        for a, b in zip(draft.table.keys(one), draft.table.keys(other), strict=True)
        if all(all(cells) and not is_unidentified(cells[-1]) for cells in (a, b))
    }
    most = max(len({pair[side] for pair in pairs}) for side in (0, 1))
    return len(pairs) > 1.5 * most + 2


def _pairs_with(draft: Draft, column: int, other: int) -> bool:
    """Tell a column of interactions, which puts another name before that of a species."""
    ends = [
        a.endswith(b) and " " in b.replace("_", " ") for a, b in draft.table.keys([column, other])
    ]
    return draft.levels(column) > 1.5 * draft.levels(other) and sum(ends) > 0.9 * len(ends)


def as_kinds(draft: Draft, keys: list[list[int]]) -> list[Reading]:
    placed = {"sample": draft.called(*places)} if (places := draft.named(*SAMPLES)[:1]) else {}
    return [
        Reading(f"kind: {draft.listed(key)}", {"kind": draft.called(*key), **placed})
        for key in keys
    ]


def find_unnamed_kind(draft: Draft) -> None:
    """Beside a count or a place, take the one column whose labels behave as those of kinds do."""
    table, placed = draft.table, draft.places()
    counted = draft.of("count") or any(is_named_count(draft, c) for c in draft.spare("numbers"))
    if not (placed or counted) or len(table.head) < 2 * FEW_ROWS:
        return
    full = [c for c in draft.spare("text") if 5 * table.cells(c).count("") < len(table.head)]
    if not (ranked := [(votes, key) for votes, key in likeliest_kinds(draft) if key[-1] in full]):
        return
    (votes, key), *others = ranked
    # A rival has votes of its own, or many labels. It is no larger group of the same kinds.
    rivals = [
        other
        for own, other in others
        if not goes_with(draft, other, key)
        and own >= (0 if 2 * draft.levels(*other) > draft.levels(*key) else max(votes - 2, 2))
    ]
    sure = votes >= SURE_VOTES or (votes > FAIR_VOTES and placed and draft.levels(*key) >= MANY)
    # A kind turns up in several places, unlike the label of a transect.
    nested = any(draft.levels(c) > 2 and goes_with(draft, [c], key) for c in placed)
    if sure and not (rivals or nested) and draft.distinct(key) < 0.8:
        draft.give("kind", key, "its labels recur as those of kinds do")


def columns_of_names(draft: Draft) -> list[int]:
    """Find a run of columns that draw on one stock of names, as the points of a quadrat do."""
    table, runs = draft.table, list[list[int]]()
    stock: set[str] = set()
    for column in draft.spare("text")[:200] if table.headed else ():
        own = {*table.cells(column)} - {""}
        if runs and runs[-1][-1] == column - 1 and 2 * len(own & stock) > len(own) > 2:
            runs[-1].append(column)
            stock |= own
        else:
            runs.append([column])
            stock = own
    run = max(runs, key=len, default=[])
    # The ranks of a taxonomy may repeat a name too, but they do so along each row.
    alike = sum(a == b for a, b in table.keys(run[-2:])) if run[1:] else 0
    rivals = [column for column in draft.named(*KINDS, "count") if column not in run]
    return run if len(run) > 3 and 2 * alike < len(table.head) and not rivals else []


def numbered_like(draft: Draft, column: int) -> list[int]:
    """List the columns such as hit1, hit2 and hit3 that go on with the names in one of them."""
    table = draft.table
    stems = [re.sub(r"\d+", "0", name) for name in table.header[: column + 200]]
    run = [c for c, stem in enumerate(stems) if stem == stems[column] and "0" in stem]
    if not run[1:] or table.contents[column] != "text":
        return []
    own = {cell for cell in table.cells(column) if cell and not is_unidentified(cell)}
    # The ranks of a taxonomy may be numbered, but they repeat a name only along a row.
    moved = {b for c in run for a, b in table.keys([column, c]) if a != b} & own
    together = run[-1] - run[0] < len(run) and stems[column].strip("0")
    return run if together and len(moved) > 1 else []


def worded(draft: Draft) -> list[int]:
    """List the columns of text with a word for species in a longer name."""
    header, texts = draft.table.header, draft.spare("text") * draft.table.headed
    return [c for c in texts if mentions_species(header[c])]


def _ask_if_coarse(draft: Draft, key: list[int], rivals: list[list[int]]) -> None:
    """A column called Taxon may hold the class, beside columns of families and genera."""
    ranks = [c for c in draft.named("rank") if draft.table.contents[c] == "text" and c not in key]
    # Or a column called Species may be blank wherever only the genus is known.
    finer = [
        column
        for column in ranks
        if draft.levels(column) > 2 * draft.levels(*key) + 1
        or _rows_named(draft, [column]) > 2 * _rows_named(draft, key) + FEW_ROWS
    ]
    # Without a name to vouch for it, a column in Latin may hold just the larger groups.
    vouched = draft.table.roles[key[-1]] in KINDS or look_like_species(draft.table.cells(key[-1]))
    if not vouched and draft.distinct(key) < 0.5:
        likely = [other for votes, other in likeliest_kinds(draft) if votes > 0]
        finer += _parting(draft, key, likely, 1.5 * draft.levels(*key))
    # A full name may part what the genus and the epithet run together, such as "NA sp1".
    full = [other for other in rivals if len(other) == 1]
    finer += _parting(draft, key, full, 1.2 * draft.levels(*key) + 1)
    finer = [*dict.fromkeys(finer)]
    if finer and not draft.options.any_rank:
        choices = [*([c] for c in sorted(finer, key=draft.levels, reverse=True)[:3]), key]
        readings = as_kinds(draft, choices)
        if _rows_named(draft, key) < _rows_named(draft, finer[:1]):
            readings.insert(0, Reading("each at its lowest rank", {"any_rank": True}))
        raise draft.question(
            f"names many more kinds in other columns than in {draft.listed(key)}", readings
        )


def _parting(draft: Draft, key: list[int], others: list[list[int]], least: float) -> list[int]:
    """Give the last column of each key that parts these kinds into over `least` that recur."""
    many = [other for other in others if draft.levels(*other) > least]
    return [k[-1] for k in many if draft.distinct(k) < 0.8 and goes_with(draft, key, k)]


def _rows_named(draft: Draft, key: list[int]) -> int:
    return sum(all(cells) and not is_unidentified(cells[-1]) for cells in draft.table.keys(key))


def _merit(draft: Draft, key: list[int]) -> tuple[object, ...]:
    """The best key names the most rows. Several species may share one common name."""
    table, role = draft.table, draft.table.roles[key[-1]]
    keys = [k for k in table.keys(key) if all(k) and not is_unidentified(k[-1])]
    common = table.header[key[-1]].casefold().startswith(("common", "vernacular"))
    names = table.contents[key[-1]] == "text"
    filled = round(20 * len(keys) / (len(table.head) or 1))
    latin = look_like_kinds([" ".join(k) for k in keys])
    return role == "feature", role not in ("word", "kind"), filled, not common, latin, names
