"""What a name says about the role of its column or row, and what labels say of themselves.

A name is weak evidence. The planner weighs it against the table's structure.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_OF = "(name|code|id|no|nr|num|number)?"
_OCCASION = "year|yr|month|day|date|time|hour|minute|timestamp|season|visit|jahr|ano|annee|mes|dia"
_UNIT = "(m|km|cm|mm|ft|masl|c|deg|dd|m2|ha|g|kg)?"
# Patterns match a name in lower case, without accents, spaces, punctuation or a bracketed unit.
# Of several columns that could name the kind, the one whose role comes first here does.
ROLES = {
    "feature": "(z?otu|asv|feature|clone|clonotype)s?(id)?|representativesequence",
    "species": f"(species|spec|spp?|arte?n?|especes?|especies?|specie|soort|laji|gatunek|druh){_OF}"
    "|genusspecies|вид|виды|物?[种種]名?",
    "taxon": f"(taxon|taxa|morphospecies|morphotype|morfoespecie|organism|scientific|sci|latin"
    f"|botanical|common|valid|accepted){_OF}"
    "|binomial|vernacularname|nom(e|bre)?(cientifico|sci(entifique)?|latin)|таксон|学名|學名",
    "word": "(word|token|lemma|term|ngram|wordform)s?",
    "kind": "(kind|item|kmer|barcode|umi)s?(name|id)?",
    "sample": f"(id)?(sample|site|(sub)?plot|station|quadrat|transect|trap|location"
    f"|locality)s?{_OF}"
    "|community|assemblages?|standort|probe|sitio|parcelas?|parcelle|placette|releve|amostra|muestra"
    "|estacion|estacao|localidade?|lokalit[ea]t?|ponto|punto|участок|проба|станция|样地|样方|地点",
    "document": f"(document|doc|text|file)s?{_OF}",
    "count": "counts?|abund(an[cz](e|ia)?)?s?|abondance|n|freq(uency)?|num(ber)?|anzahl|aantal"
    "|antal|reads|occurrences|sightings|(n|no|num|number|nb)?(of|de)?(individu(al|o)?s|inds?|indiv)"
    "|(z?otu|asv|esv)size|(individual|read|word|observation)counts?"
    "|(no|number)(seen|observed|counted|caught)"
    "|quantity|qty|quantidade|cantidad|effectifs?|individuen|численность|数量|个体数|個体数",
    "total": "(grand|sub|row|column|col)?(totals?|sum)(count|abundance|individuals|reads)?|σ"
    "|summe|gesamt|totale|totaal|totaux|somme|suma|soma|итого|всего|сумма|合計|合计|总计",
    "rank": "domain|(super|sub)?(kingdom|phylum|class|order|family|tribe|genus)|taxonomy"
    "|(consensus)?lineage",
    "amount": "(percent(age)?|pct|perc|rel(ative)?|mean|total)?(cover(age)?|biomass|density|cpue)"
    "(class|percent|pct|value)?|percent(age)?|pct|proportion|share|rel(ative)?abund(ance)?|%"
    "|mean|average|cobertura|recouvrement|deckung|biomassa?e?|densidade?",
    # A site may be named after one of these, as with Day and Night.
    "setting": f"({_OCCASION}|rep|replicate|block"
    "|elev|elevation|alt|altitude|depth|ph|temp|temperature|salinity|slope"
    f"|aspect|rainfall|precipitation|moisture|habitat|treatment|canopy|wind|weather)s?{_UNIT}",
    "measure": "(lat|latitude|lon|long|lng|longitude|easting|northing|area|distance|effort|observer"
    "|notes?|comments?|remarks?|length|weight|mass|size|confidence|rank|canopycover|windspeed"
    "|humidity|height|dbh|diameter|girth|age|sex|stage|tag|(n|no|number)(of)?(species"
    f"|taxa)|(species)?richness|evenness|numotus|taxid|taxonomyid|author(ity|ship)?){_UNIT}",
    "units": "(n|no|number)?(of)?(sampling|sample)?units",
    "name": "names?|labels?|values?|types?|category|key|id|ids|index|row|rowid|code|nr|no|idno",
    "unnamed": "|unnamed0|indexlevel0",
}
KINDS = ("feature", "species", "taxon", "word", "kind")
SPECIES = ("species", "taxon")
SAMPLES = ("sample", "document")
DETAILS = ("setting", "measure", "amount")
TELLING = (*KINDS, *SAMPLES, "count")

FAMILY = r"[A-Z][a-z]+(idae|aceae|ptera|IDAE)"

# What people write where they could not name the species, or saw none.
UNIDENTIFIED = (
    *("na", "n/a", "#n/a", "na na", "na_na", "nan", "null", "none", "nil"),
    *("-", "--", "?", "??", "."),
    *("unknown", "unidentified", "unid", "unid.", "indet", "indet.", "undetermined"),
    *("unclassified", "unassigned", "no hit", "no match"),
    *("no species", "no catch", "no capture", "no fish", "no birds", "no animal", "no animals"),
    *("nothing", "empty", "blank", "no data", "false trigger"),
    *("trap malfunction", "trap not set", "trap closed", "trap sprung", "trap disturbance"),
)
# What aligners and classifiers call the reads that they could not place. The first are no words.
UNPLACED = (
    "__(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique)"
    "|n_(unmapped|multimapping|nofeature|ambiguous)|cannot be assigned to a .*"
)
MAYBE_UNPLACED = r"_*(un|non?[ _-]?|not[ _-]?)(classified|assigned|mapped|aligned|match(ed)?|hits?)"
# A quick test, for DuckDB, that every name of a total passes.
START_OF_TOTAL = r"(?i)^\W*(grand|sub|row|col|tot|sum|som|gesamt|итого|всего|сумма|合|总|σ)"

_ROLE = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in ROLES.items()))
# A sign belongs to its name: +N is a treatment, and no count.
_NOISE = re.compile(r"(?<=\S)\s*[(\[][^\d()\[\]]*2?[)\]]\s*$|(?!^[-+])[^\w%]|_")
_IDENTIFIER = re.compile(r".*([\W_](?i:id|key|no|nr|code)|[a-z](I[Dd]|Key))|(?i:id)[\W_]\D.*")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[^\W\d_]+")
_DESCRIBES = (
    r"year|elevation|altitude|latitude|longitude|depth|temperature|effort|richness|shannon|simpson"
    r"|diversity|percent|cover|elev|abundance|biomass|days|hours|size|number|total|tot|mean|index|area"
    r"|dist(ance)?|length|width|height|diameter|volume|weight|score|speed"
)
_WITH_UNIT = re.compile(r".*(%|°|[(\[](m|[kcm]m|m2|m²|ha|k?g|mg/l|h|min|c)[)\]]).*", re.IGNORECASE)
_TOTAL = re.compile(r"((grand|sub) ?)?totals?[ :_.].*", re.IGNORECASE)

_NUMBERED_KIND = (
    r"(?i:z?otu|asv|(morpho)?(spp?|species)|msp|taxon)\W{0,2}_?\d+(\w|;.*)?|[0-9a-f]{32}|[ACGT]{30,}"
    r"|BOLD:[A-Z]{3}\d{4}|(.*[\W_]|[A-Z])?(OTU|Otu|ASV)[\W_a-zID]{0,4}\d+([_;].*)?"
)
_BINOMIAL = r"[A-Z][a-z]{2,}[ _.]+([a-z]{3,}|(spp?|cf|aff)(?![a-z]))"
# "Upper meadow" has the form of a binomial, so only Latin endings are evidence.
_GENUS = "[A-Z][a-z]+(us|a|um|[ie]s|on|x|[eo]r|o|[aoy]s|e|ps)"
_EPITHET = "[a-z]{2,}(us|a|um|[ie]s|i|ae|ns|ur|or|x|o|[lnrs]e|ops|on)"
ABBREVIATED = re.compile(rf"[A-Z][._ ]+(?=[a-z]{{6}}){_EPITHET}(?<![^uin]s)(?![a-z])")
_LATIN = (
    rf"({_GENUS}( \([A-Z][a-z]+\.?\))?[ _.]+({_EPITHET}|cf|aff)|[A-Z][a-z]+[ _.]spp?"
    rf"|[A-Z]\. ?{_EPITHET}|[dk]__.*"
    r"|[A-Za-z][a-z]+(idae|inae|aceae|[ao]ptera|poda|chaeta|oidea|formes|phyta))(?![a-z]).*"
)
_NUMBERED_SAMPLE = (
    r"(?i:sample|site|plot|station|quadrat|transect|trap)(\W?_?\d+\w*|[\W_]?[A-Z])|[SED]RR\d+"
)


def simplified(name: str) -> str:
    """Lower the case, and drop accents on Latin letters, spaces, punctuation and a unit."""
    if not name.isascii():
        bare = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", name))
        name = unicodedata.normalize("NFC", bare)
    return _NOISE.sub("", name.strip().casefold())


@lru_cache(maxsize=4096)
def role_of(name: str) -> str | None:
    """Return the role that a name suggests, if any.

    >>> [role_of(name) for name in ("#OTU ID", "Elevation (m)", "user_id", "Year 2", "+N")]
    ['feature', 'setting', 'name', None, None]
    """
    if match := _ROLE.fullmatch(simplified(name)):
        # A name of symbols alone is a name all the same.
        return None if name.strip("# ") and not simplified(name) else match.lastgroup
    if _TOTAL.fullmatch(name):
        return "total"
    if "%" in name and not any(map(str.isdigit, name)):
        return "amount"
    return "name" if _IDENTIFIER.fullmatch(name) else None


def words_in(name: str) -> list[str]:
    """Split a name at its punctuation, digits and capitals.

    >>> words_in("sum.rawData_ABUNDANCE")
    ['sum', 'raw', 'data', 'abundance']
    """
    return [word.casefold() for word in _WORDS.findall(name)]


@lru_cache(maxsize=4096)
def describes(name: str) -> bool:
    """Tell a name such as "Survey year" or "Litter (%)", which no species has."""
    return has_unit(name) or any(re.fullmatch(_DESCRIBES, word) for word in words_in(name))


def mentions_species(name: str) -> bool:
    """Tell a name with a word for species in it, such as "bird species"."""
    return any(role_of(word) in SPECIES for word in words_in(name))


def has_unit(name: str) -> bool:
    return _WITH_UNIT.fullmatch(name) is not None


def is_occasion(name: str) -> bool:
    return re.fullmatch(_OCCASION, simplified(name)) is not None


def is_bare_total(name: str) -> bool:
    """Tell "Total" and "Total count" from the total of something else."""
    return re.fullmatch(ROLES["total"], simplified(name)) is not None


def is_total(name: str) -> bool:
    """A site may be called "Total Station 2". A spreadsheet's subtotal is "Plot 2 Total"."""
    bare = role_of(name) == "total" and not any(map(str.isdigit, name))
    return bare or name.casefold().endswith(" total") or "totals" in words_in(name)


def is_numbered_kind(label: str) -> bool:
    return re.fullmatch(_NUMBERED_KIND, label) is not None


@lru_cache(maxsize=4096)
def is_latin(label: str) -> bool:
    return re.fullmatch(_LATIN, label) is not None


def may_be_taxon(word: str) -> bool:
    """Tell one word that ends as a genus or a larger group does."""
    return re.fullmatch(r"(?i).{2,}(us|a|um|[ie]s|on|x|o|[aoy]s|ae|i|ps)", word) is not None


def has_epithet(label: str) -> bool:
    return (
        re.fullmatch(rf"[A-Z][a-z]{{3,}}[ _.]+(?=[a-z]{{5}}){_EPITHET}(?<![^uin]s)", label)
        is not None
    )


def share_like(pattern: str | re.Pattern[str], labels: Sequence[str]) -> float:
    """Return the share of labels that match a pattern whole, from up to 200 of them."""
    filled = list(filter(None, map(str.strip, labels[:: len(labels) // 200 + 1])))
    return sum(map(bool, map(re.compile(pattern).fullmatch, filled))) / (len(filled) or 1)


def look_like_species(labels: Sequence[str]) -> bool:
    """Tell whether most labels have the form of "Quercus robur" or "sp12"."""
    return share_like(rf"{_BINOMIAL}\.?|(?i:spp?|species|taxon)\W?_?\d+", labels) > 0.5


def look_like_kinds(labels: Sequence[str]) -> bool:
    """Tell whether the labels are surely of kinds: many in Latin, or numbered as OTU7 is."""
    sure = share_like(_NUMBERED_KIND, labels) + share_like(_LATIN, labels)
    return sure > 0.5 or (sure > 0.3 and share_like(f"{_BINOMIAL}.*", labels) > 0.6)


def look_like_samples(labels: Sequence[str]) -> bool:
    return share_like(_NUMBERED_SAMPLE, labels) > 0.5


@lru_cache(maxsize=4096)
def style_of(label: str) -> str:
    """Reduce a label to its form. Labels that one hand wrote for one purpose share a form.

    >>> [style_of(label) for label in ("Ga_mo", "sp12", "ACRU", "Great tit", "Robin", "depth")]
    ['Aa_a', 'a0', 'A', 'Aa', 'Aa', 'a']
    """
    form = "".join(
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in label
    )
    form = re.sub(r"(.)\1+", r"\1", form)
    # Plain names come in one word or several.
    if re.fullmatch(r"(Aa|a)([ '’-]+(Aa|a))*", form):
        return form[: 1 + form.startswith("A")]
    return form[:4]
