"""Find the columns of a wide table that give two measures of each kind, such as count and cover."""

import re
from collections import defaultdict

from unseen.reading.plan import Question, Reading
from unseen.reading.planning.draft import Draft
from unseen.reading.tables.cells import is_number, is_whole
from unseen.reading.tables.vocabulary import is_latin

FEWEST_KINDS = 4
SUFFIXED = re.compile(r"(?P<stem>.+?)(?P<affix>[._ -]+[^._ -]+)")
SP = re.compile(r"(?i)(^|[\W_])spp?\W*\d*$")
PREFIXED = re.compile(r"(?P<affix>[^._ -]+[._ -]+)(?P<stem>.+)")


def set_other_measures_aside(draft: Draft) -> None:
    """Keep the counts, where the rest are amounts. Otherwise ask, or a kind would count twice."""
    table, repeated = draft.table, draft.options.repeated
    if repeated == "apart" or not (groups := _measures(draft)):
        return
    if repeated == "add":
        draft.stems = {column: stem for own in groups for stem, column in own.items()}
        return
    measures = [sorted(own.values()) for own in groups]
    cells = [{cell for c in columns for cell in table.cells(c)} for columns in measures]
    whole = [all(is_whole(cell) or not is_number(cell) for cell in each) for each in cells]
    if sum(whole) == 1:
        others = [c for own, counts in zip(measures, whole, strict=True) if not counts for c in own]
        draft.give("metadata", others, "another measure of a kind that is counted")
        return
    readings = [Reading("the columns of a kind add up", {"repeated": "add"})]
    readings += [
        Reading(f"only {draft.listed(own[:2])} and the like", {"columns": draft.blocks(own)})
        for own in measures
    ]
    readings.append(Reading("each column is a kind of its own", {"repeated": "apart"}))
    pair = " and ".join(table.header[own[0]] for own in measures[:2])
    raise Question(f"{table.source} has several columns for each kind, such as {pair}.", readings)


def _measures(draft: Draft) -> list[dict[str, int]]:
    """Group the columns by a prefix or a suffix, if that leaves the same names in each group."""
    names = {draft.table.header[c]: c for c in draft.spare("numbers", "nothing")[:2000]}
    for pattern in (SUFFIXED, PREFIXED):
        groups: dict[str, dict[str, int]] = defaultdict(dict)
        for parts in filter(None, map(pattern.fullmatch, names)):
            if _is_measure(parts["stem"], parts["affix"]):
                groups[parts["affix"]][parts["stem"]] = names[parts[0]]
        stems = max(groups.values(), key=len, default={})
        if len(stems) < (2 if all(map(is_latin, stems)) else FEWEST_KINDS):
            continue
        groups[""] = {stem: names[stem] for stem in stems if stem in names}
        alike = [own for own in groups.values() if len(own.keys() & stems) > 0.8 * len(stems)]
        if len(alike) > 1 and 3 * sum(map(len, alike)) > len(names):
            return sorted(alike, key=lambda own: min(own.values()))
    return []


def _is_measure(stem: str, affix: str) -> bool:
    """Numbers tell morphospecies apart, and so do the letters after "sp"."""
    if stem[0].isdigit() or SP.search(stem) or SP.search(affix):
        return False
    return not any(map(str.isdigit, affix)) or (is_latin(stem) and not stem.isalpha())
