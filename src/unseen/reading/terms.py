"""What a Plan shows of the things that were counted. Where it shows nothing, no word is guessed."""

import re
from collections.abc import Mapping, Sequence

from unseen.reading.plan import Field, Plan, Role
from unseen.reading.tables.vocabulary import (
    SPECIES,
    look_like_kinds,
    role_of,
    share_like,
    simplified,
    words_in,
)
from unseen.values.terms import LIBRARY, Terms

SEQUENCING = re.compile(
    "BAM|CRAM|SAM|BED(PE)?|fragments|pairs|FASTQ|molecule_info.h5|a matrix of UMIs|Picard|fgbio"
    "|samtools markdup|pairtools stats"
)
# Each pattern matches a column's simplified name.
KINDS = {
    "z?otus?(id)?": "OTUs",
    "asvs?(id)?": "ASVs",
    "features?id": "features",
    "(raw)?clon(e|otype)s?(id)?|cdr3(nt|aa)?|junction(aa)?|rearrangement": "clonotypes",
    "tax(on|a)(name|id|code)?": "taxa",
    "gen(us|era)": "genera",
    "(word|token|wordform)s?": "words",
    "lemmas?": "lemmas",
    "kmers?": "k-mers",
    "barcodes?": "barcodes",
    "umis?": "UMIs",
}
COUNTS = {
    ".*reads|read(s|count)s?|duplicatecount": "reads",
    "(unique)?umi(s|count)|uniquemoleculecount": "UMIs",
    "templates": "templates",
    "(numberof)?(occurrences|records)": "records",
    "sightings": "sightings",
}
# What a count is of, where its column does not say.
DRAWS = dict.fromkeys(["OTUs", "ASVs"], "reads") | dict.fromkeys(["words", "lemmas"], "tokens")
LIVING = ("species", "taxa", "genera")
UNIT = re.compile(
    "(?:id)?((?:sub)?plot|quadrat|transect|trap|site|station|pond|core|visit|night|day|week|month"
    "|year|document|chapter|lane)s?(?:name|code|id|no|nr|num|number)?"
)


def terms_of(plan: Plan) -> Terms:
    if SEQUENCING.fullmatch(plan.format):
        return LIBRARY
    if plan.format == "prose":
        things = {"words": "words, tokens", "characters": "character types, characters"}
        return Terms.named(things.get(plan.columns[0].name, "n-grams, tokens") + ", documents")
    kind = _kind(plan)
    return Terms.named([kind, _draw(plan, kind), _unit(plan)])


def _kind(plan: Plan) -> str:
    if plan.format == "mothur":
        return "OTUs"
    if plan.layout == "samples-by-kinds":
        names = [column.name for column in _columns(plan, "count")[:200]]
        for pattern, word in ((r"(?i)z?otu\W?_?\d.*", "OTUs"), (r"(?i)asv\W?_?\d.*", "ASVs")):
            if share_like(pattern, names) > 0.5:
                return word
        # Hashes and sequences are surely kinds, but of no one sort.
        hashed = share_like(r"[0-9a-f]{32}|[ACGT]{30,}", names) > 0.5
        return "species" * (look_like_kinds(names) and not hashed)
    columns = _columns(plan, "kind")
    if plan.layout in ("histogram", "items") or not columns:
        return ""
    if plan.naming.scientific or _hold_species(plan, columns[-1]):
        return _named(columns[-1:], KINDS) or "species"
    return _named(columns, KINDS)


def _hold_species(plan: Plan, column: Field) -> bool:
    """Products, too, have names of the form "Red shirt". Their column's name tells."""
    roles = {role_of(column.name), *map(role_of, words_in(column.name))}
    unnamed = role_of(column.name) == "unnamed" or simplified(column.name) == "name"
    epithet = "epithet" in words_in(column.name)
    return bool(roles & {*SPECIES}) or epithet or (plan.naming.species and unnamed)


def _draw(plan: Plan, kind: str) -> str:
    counts = _columns(plan, "count")
    if not kind or (counts and plan.holds != "counts"):
        return ""
    if plan.cell is not None:
        return "cells"
    # The columns of a wide table are named after its samples or kinds.
    if named := _named(counts * (plan.layout == "long"), COUNTS):
        return named
    if kind in LIVING:
        return "individuals" if counts else "records"
    return DRAWS.get(kind, "")


def _unit(plan: Plan) -> str:
    """Without a column of units, the commands that need some take the samples for them."""
    names = [column.name for column in _columns(plan, "unit") or _columns(plan, "sample")]
    if plan.layout == "kinds-by-samples":
        names = [re.sub(r"\d.*", "", column.name) for column in _columns(plan, "count")[:200]]
    found = {(match := UNIT.fullmatch(simplified(name))) and match[1] for name in names}
    return f"{noun}s" if len(found) == 1 and (noun := found.pop()) else ""


def _columns(plan: Plan, role: Role) -> list[Field]:
    return [column for column in plan.columns if column.role == role]


def _named(columns: Sequence[Field], words: Mapping[str, str]) -> str:
    names = [simplified(column.name) for column in columns]
    matches = (words[key] for key in words for name in names if re.fullmatch(key, name))
    return next(matches, "")
