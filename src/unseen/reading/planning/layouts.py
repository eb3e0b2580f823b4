"""The layouts that tools and standards write, each a signature and the Plan that it implies.

Columns are named as `vocabulary.simplified` gives them. Where several keys are listed, the first
that has values is taken, and a key of several columns has spaces between them.
"""

import re
from dataclasses import dataclass, field

from unseen.reading.plan import Role

ABSENT = (
    r"absen.*|ausen.*|abwesend|(not?|non|un)[ _-]?(detected|observed|seen|found|present)|excluded"
)
ZERO = r"0+([.,]0*)?"
FALSE = "f|false|no|none|0"


@dataclass(frozen=True)
class Layout:
    name: str
    signatures: tuple[str, ...]
    """The layout is taken if the header has every column of any of these."""
    kind: tuple[str, ...]
    count: tuple[str, ...] = ()
    sample: tuple[str, ...] = ()
    absent: dict[str, str] = field(default_factory=dict)
    """For some columns, the values that make a row a record of absence."""
    left_out: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For some columns, the values that leave a row out, and the reason."""
    scientific: bool = False
    """Whether only species count, named without their authors and subspecies."""
    individuals: str = ""
    """A column that may count each record's draws. If it does, the user must choose."""
    advice: str = ""
    """How to choose between that column and the records."""
    ordered: bool = False
    """Whether its rows stand in the order of the draws."""
    cell: str = ""
    """The column that gathers the chains of one cell. The layout needs values in it."""
    local: str = ""
    """A column of numbers that hold only within one repertoire."""
    chain: tuple[str, ...] = ()
    """What names such a clone in any repertoire."""
    hints: dict[str, tuple[Role, str]] = field(default_factory=dict)
    """For some columns, the option that could use them, and what it would do."""
    first_line: re.Pattern[str] | None = None
    """For a layout without a header: what its lines look like. Its signature names the columns."""


_RANK = {
    "taxonrank": (
        "(super|sub|infra)?(kingdom|phylum|class|order|family|tribe|genus)",
        "above the rank of species",
    )
}
_SPECIES = ("species", "scientificname", "genus specificepithet")
_AIRR = ("sequenceid junction", "sequenceid junctionaa", "sequenceid cloneid")
_CHAIN = ("vcall jcall junction", "junction", "junctionaa")
_KRAKEN = r" *\d+\.\d+\t\d+\t\d+\t{}[URDKPCOFGS-]\d*\t\d+\t.*\s*"
_NOT_SPECIES = ("([^S].*|S.+)", "at other ranks than species")

LAYOUTS = (
    Layout(
        "a GBIF species list",
        ("taxonkey numberofoccurrences",),
        _SPECIES,
        count=("numberofoccurrences",),
        left_out=_RANK,
        scientific=True,
    ),
    Layout(
        "Darwin Core",
        ("gbifid", "occurrenceid", "occurrencestatus", "basisofrecord", "scientificname taxonrank"),
        _SPECIES,
        absent={"occurrencestatus": ABSENT, "individualcount": ZERO, "organismquantity": ZERO},
        left_out=_RANK,
        scientific=True,
        individuals="individualcount",
        advice="Count records where individuals come in flocks or colonies.",
        hints={
            "individualcount": ("count", "count individuals"),
            "organismquantity": ("count", "count individuals"),
            "eventid": ("unit", "count presence in events"),
        },
    ),
    Layout(
        "AIRR single-cell",
        _AIRR,
        ("cloneid", *_CHAIN),
        sample=("sampleid", "repertoireid"),
        left_out={"productive": (FALSE, "of chains that are not productive")},
        cell="cellid",
        local="cloneid",
        chain=_CHAIN,
    ),
    Layout(
        "AIRR",
        _AIRR,
        ("cloneid", *_CHAIN),
        count=("umicount", "duplicatecount"),
        individuals="consensuscount",
        advice="Count records where each is one molecule, with a UMI.",
        sample=("sampleid", "repertoireid"),
        local="cloneid",
        chain=_CHAIN,
    ),
    Layout(
        "10x V(D)J",
        ("barcode contigid rawclonotypeid",),
        ("rawclonotypeid", "vgene jgene cdr3nt"),
        sample=("sample",),
        left_out={
            "iscell": (FALSE, "outside cells"),
            "productive": (FALSE, "of chains that are not productive"),
            "rawclonotypeid": ("none", "without a clonotype"),
        },
        cell="barcode",
        local="rawclonotypeid",
        chain=("vgene jgene cdr3nt",),
    ),
    Layout(
        "10x clonotype",
        ("clonotypeid frequency cdr3snt",),
        ("clonotypeid",),
        count=("frequency",),
        local="clonotypeid",
        chain=("cdr3snt",),
    ),
    Layout("VDJtools", ("count cdr3nt v j",), ("v j cdr3nt",), count=("count",)),
    Layout("immunarch", ("clones cdr3nt vname",), ("vname jname cdr3nt",), count=("clones",)),
    Layout(
        "MiXCR",
        ("cloneid nseqcdr3", "cloneid targetsequences"),
        ("cloneid",),
        count=("uniquemoleculecount", "uniqueumicount", "clonecount", "readcount"),
        local="cloneid",
        chain=("nseqcdr3", "targetsequences"),
    ),
    Layout(
        "immunoSEQ",
        ("rearrangement templates", "nucleotide aminoacid count"),
        ("rearrangement", "nucleotide"),
        count=("templates", "count", "reads"),
        sample=("samplename",),
    ),
    Layout("Bracken", ("name taxonomylvl newestreads",), ("name",), count=("newestreads",)),
    Layout(
        "Kaiju",
        ("file percent reads taxonid taxonname",),
        ("taxonname",),
        count=("reads",),
        sample=("file",),
        # 10239 lumps all viruses.
        left_out={"taxonid": ("NA|0|10239", "without a taxon at the table's rank")},
    ),
    Layout("UMI-tools", ("readid umi finalumi uniqueid",), ("uniqueid",)),
    Layout(
        "CoNLL-U",
        ("id form lemma upos xpos feats head deprel deps misc",),
        ("form",),
        left_out={"id": (r"\d+[-.]\d+", "for contractions and empty nodes")},
        hints={"lemma": ("kind", "count lemmas")},
        ordered=True,
        first_line=re.compile(r"1(-\d+)?(\t[^\t]+){5}\t(\d+|_)\t[a-zA-Z_:]+(\t[^\t]+){2}"),
    ),
    Layout(
        "Kraken",
        (
            "percent cladereads reads rankcode taxid name",
            "percent cladereads reads minimizers distinct rankcode taxid name",
        ),
        ("name",),
        count=("cladereads",),
        left_out={"rankcode": _NOT_SPECIES},
        first_line=re.compile(_KRAKEN.format(r"(\d+\t\d+\t)?")),
    ),
)


def header_for(lines: list[str]) -> list[str] | None:
    """Name the columns of a layout that is written without a header."""
    line = next((line for line in lines if not line.startswith("#")), "")
    for layout in LAYOUTS:
        if layout.first_line and layout.first_line.fullmatch(line):
            names = (signature.split() for signature in layout.signatures)
            return next(each for each in names if len(each) == line.count("\t") + 1)
    return None
