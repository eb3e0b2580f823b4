"""What reads say of themselves: their UMI, cell and gene, and their place on the flow cell."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unseen.reading.options import Options
from unseen.reading.plan import Field
from unseen.reading.sequencing.formats import IN_NAME
from unseen.reading.sequencing.tally import COORDINATE_BITS, Columns
from unseen.reading.sequencing.texts import (
    Mask,
    Texts,
    Words,
    combined,
    gather,
    lowest_bit,
    numbers_at,
)
from unseen.values.errors import InputError

BASES = "r?[ACGTN]{2,}(?:[-+]r?[ACGTN]{2,})?"
ANY = ".+"
# The tags of each part, best first, with the values that tell them from other uses of the name.
TAGS = {
    "umi": {
        "UB": ANY,  # Cell Ranger, STARsolo
        "MI": ANY,  # fgbio and Picard: the molecule, then /A or /B for its strand
        "BX": BASES,  # UMI-tools group
        "MA": BASES,  # BD Rhapsody
        "RX": ANY,
        "XM": "[ACGTN]+",  # Drop-seq, PacBio
        "UR": BASES,
        "OX": BASES,
    },
    "cell": {"CB": ANY, "XC": BASES, "CR": BASES},
    # After Cell Ranger's come those of featureCounts, Drop-seq, zUMIs and HTSeq.
    "gene": {"GX": ANY, "GN": ANY, "XT": "..+", "gn": ANY, "GE": ANY, "XF": r"[\w.:+\[\]-]+"},
}
CORRECTED = ("UB", "MI", "BX", "MA")
# Where tools put barcodes in a name. The first pattern to match holds.
NAMES = [
    r".*:[YN]:\d+:[ACGTN+]+",  # The sample's index, from the comment in FASTQ
    r".*:CELL_(?P<cell>[^:_]+):UMI_(?P<umi>[ACGTN]+)(:.*)?",  # umis, bcbio
    r".*[:_]UMI[:_](?P<umi>[ACGTN]+([-+_][ACGTN]+)?)([:/].*)?",  # fastp with a prefix
    r".*:(?P<umi>[ACGTN]{3,}_[ACGTN]{3,})(/[12])?",  # fastp, from both reads
    r".*_(?P<cell>[ACGTN]{6,}(-\d+)?)_(?P<umi>[ACGTN]{4,})(/[12])?",  # UMI-tools
    rf".*[:_](?=[^/]{{4}})(?P<umi>{BASES})(/[12])?",  # Illumina's eighth field, UMI-tools
    r"(?P<cell>[ACGTN]{8,}[^:_/]*)(:.*)?",  # sinto, SnapTools
]
SEPARATORS = b":_/"
# Instrument, perhaps run and flow cell, then lane, tile, x and y.
ILLUMINA = re.compile(r"((?:[ACGTN]{8,}[^:]*:)?[^:]+(?::[^:]*:[^:]+)?:\d:\d+:)\d+:\d+(?!:?\d)")
# What STARsolo, HTSeq and featureCounts write where they could assign nothing.
UNASSIGNED = (b"-\0", b"__", b"Unassign")
MOST_BASES = 31
OPENING_READS = 500
WORDS = {"cell": "cell barcode", "umi": "UMI", "gene": "gene"}

TagReader = Callable[[str], Texts] | None


class Barcode(NamedTuple):
    """A tag, or a run of fields in the read's name: the first field, or some from the end."""

    tag: str | None
    first: int = 0
    last: int = 0

    def __str__(self) -> str:
        return self.tag or "the read name"

    def values(self, names: Texts, tag: TagReader) -> Texts:
        if self.tag and tag:
            return tag(self.tag)
        if self.first == 0:
            return names.part(0, names.find(SEPARATORS))
        return names.fields(self.first, self.last, SEPARATORS)


class Opening(NamedTuple):
    """A sample of a file's first reads, from which to tell what they all carry."""

    names: Sequence[str]
    places: Sequence[object]
    tags: Mapping[str, Sequence[str]]
    """The values of each text tag that occurs, "" where a read lacks it."""


@dataclass(frozen=True)
class Barcodes:
    """The parts of a read that join its key, and the fields of its name that hold x."""

    used: Mapping[str, Barcode]
    x_fields: Sequence[int] = ()
    raw_umis: bool = False
    """Whether the UMIs are bases as they were read, so that errors in them are to be mended."""
    required: Sequence[str] = ()
    """The parts without which a read is left out."""
    fields: Sequence[Field] = ()
    halves: bool = False
    """Whether a UMI with no separator is taken for two halves, one from each end."""

    @property
    def by_position(self) -> bool:
        """Single-cell RNA is cut after it is copied, so the reads of one UMI start anywhere."""
        return not ("cell" in self.used and "umi" in self.used)

    def __str__(self) -> str:
        parts = [f"{WORDS[part]} ({barcode})" for part, barcode in self.used.items()]
        return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

    def read(
        self, names: Texts, tag: TagReader, flipped: Mask, left_out: Counter[str]
    ) -> tuple[dict[str, Words], Mask]:
        """Return the columns `cell`, `umi`, `gene` and `spot` as far as used, and what to count.

        `flipped` marks the templates that were read from the molecule's other strand.
        """
        columns, kept = {}, np.ones(len(flipped), bool)
        for part, barcode in self.used.items():
            values = barcode.values(names, tag)
            known = _is_assigned(values, in_tag=bool(barcode.tag))
            if part == "umi":
                columns["umi"] = self._umis(values, flipped) * known
            else:
                columns[part] = values.fingerprints()
            if part in self.required:
                left_out[f"without one value in {barcode}"] += int((kept & ~known).sum())
                kept &= known
        if self.x_fields:
            columns["spot"] = np.maximum.reduce([_spots(names, field) for field in self.x_fields])
        return columns, kept

    def for_tally(self, ends: Words, columns: Mapping[str, Words]) -> Columns:
        """Join the barcodes to the ends. Only a UMI that may need mending stays apart."""
        joined = [part for part in ("cell", "umi")[: 2 - self.raw_umis] if part in self.used]
        apart = ["umi"] * self.raw_umis + ["spot"] * bool(self.x_fields)
        site = combined(ends, *(columns[part] for part in joined))
        return {"site": site, **{name: columns[name].copy() for name in apart}}

    def _umis(self, values: Texts, flipped: Mask) -> Words:
        """The strands of a duplex carry A-B and B-A, or one number with /A and /B."""
        if self.used["umi"].tag == "MI":
            ends = gather(values.data, np.maximum(values.starts + values.lengths - 2, 0), "S2")
            stranded = np.isin(ends, [b"/A", b"/B"])
            return values.part(0, values.lengths - 2 * stranded).fingerprints()
        cut = values.find(b"-+_")
        joined = (cut == values.lengths) & (cut % 2 == 0) & self.halves
        flipped = flipped & (joined | (cut < values.lengths))
        cut, rest = np.where(joined, cut // 2, [cut, cut + 1])
        one = values.part(np.where(flipped, rest, 0), np.where(flipped, values.lengths, cut))
        other = values.part(np.where(flipped, 0, rest), np.where(flipped, cut, values.lengths))
        if not self.raw_umis:
            return combined(one.fingerprints(), other.fingerprints(), values.lengths)
        # The bit above the bases tells their number, and tells a run of A from no UMI.
        top = np.uint64(1) << 2 * np.minimum(one.lengths + other.lengths, MOST_BASES).astype("u8")
        bases = one.bases() | other.bases() << 2 * one.lengths.astype(np.uint64)
        umis: Words = bases & (top - 1) | top
        return umis


def barcodes_of(opening: Opening, source: str, options: Options) -> Barcodes:
    """Choose what to use of all that the reads carry. preseq's keys use only what is asked for."""
    by_default = options.key in (None, "molecule")
    used: dict[str, Barcode] = {}
    fields = []
    for part, word in WORDS.items():
        asked = getattr(options, part)
        carried = list(_carried(part, opening))
        if part == "gene" and len(used) < 2:
            if asked:
                needs = f"{options.spell('gene')} counts the UMIs in cells"
                advice = f"{options.spell('cell', 'CB')} and {options.spell('umi', 'UB')}"
                raise InputError(f"{needs}, and {source} shows none. Name the tags: {advice}.")
        elif isinstance(asked, str) and asked != IN_NAME:
            used[part] = Barcode(asked)
        elif asked or (asked is None and by_default):
            fitting = [each for each in carried if not (asked == IN_NAME and each.tag)]
            if asked and not fitting:
                tags = [] if asked == IN_NAME else [*TAGS[part]]
                where = f", in their names or in the tags {', '.join(tags)}" if tags else "' names"
                raise InputError(
                    f"No {word} was found in the first reads{where}, in {source}. "
                    f"To name its tag, give {options.spell(part, 'TAG')}."
                )
            used |= {part: fitting[0]} if fitting else {}
        if part in used:
            fields.append(Field(str(used[part]), "kind", f"the {word}"))
        why = f"{used[part]} is used" if part in used else "not asked for"
        why = options.spell(part, False) if asked is False else why
        others = (each for each in carried if each != used.get(part))
        fields += [Field(str(each), "ignored", f"a {word}, but {why}") for each in others]
    x_fields = _x_fields(opening, source, options)
    if x_fields:
        wanted = options.optical or (options.optical is None and by_default)
        why = "they show optical duplicates" if wanted else "optical duplicates count as copies"
        fields.append(Field("tile, x and y in the name", "metadata" if wanted else "ignored", why))
        x_fields *= bool(wanted)
    named = isinstance(options.umi, str)
    raw = "umi" in used and not named and _is_raw(used["umi"], opening)
    required = list(used) if named or "cell" in used else []
    return Barcodes(used, x_fields, raw, required, fields)


def _carried(part: str, opening: Opening) -> Iterator[Barcode]:
    """Yield the places that hold this part of a read, best first."""
    found = {
        Barcode(tag): opening.tags[tag]
        for tag, pattern in TAGS[part].items()
        if tag in opening.tags and _mostly(pattern, opening.tags[tag])
    }
    if part == "gene":
        # The start of a genome may hold no gene.
        yield from found
        return
    found |= _in_names(part, opening.names)
    counts = {barcode: sum(map(bool, values)) for barcode, values in found.items()}
    # Reads without a cell are left out, so a stray barcode must not decide.
    least = max([*counts.values(), len(opening.names) * (part == "cell") / 2, 1]) / 2
    for barcode, values in found.items():
        unmarked = part == "umi" and not barcode.tag
        if counts[barcode] >= least and not (unmarked and _is_index(values, opening.places)):
            yield barcode


def _mostly(pattern: str, values: Sequence[str]) -> bool:
    given = [value for value in values if value not in ("", "-")]
    return sum(bool(re.fullmatch(pattern, value)) for value in given) >= 0.9 * len(given)


def _in_names(part: str, names: Sequence[str]) -> dict[Barcode, Sequence[str]]:
    """Find the fields that hold this part in most names."""
    patterns, separator = list(map(re.compile, NAMES)), re.compile(f"[{SEPARATORS.decode()}]")
    values, places = [], Counter[Barcode]()
    for name in names:
        match = next(filter(None, (pattern.fullmatch(name) for pattern in patterns)), None)
        values.append(match.groupdict().get(part, "") if match else "")
        if match and values[-1]:
            first, last = (-1 - len(separator.findall(name, at)) for at in match.span(part))
            places[Barcode(None, first, last) if match.start(part) else Barcode(None)] += 1
    return {place: values for place, count in places.items() if 2 * count > len(names)}


def _is_index(values: Sequence[str], places: Sequence[object]) -> bool:
    """A sample's index is the same all along the genome, but for errors."""
    seen = Counter(value for value in dict(zip(places, values, strict=True)).values() if value)
    return seen.total() >= 20 and 2 * max(seen.values()) > seen.total()


def _is_raw(umi: Barcode, opening: Opening) -> bool:
    return not umi.tag or (umi.tag not in CORRECTED and _mostly(BASES, opening.tags[umi.tag]))


def _is_assigned(values: Texts, in_tag: bool) -> Mask:
    """A semicolon separates the genes of a read that fits several."""
    known: Mask = (values.lengths > 0) & (values.find(b";") == values.lengths)
    for word in UNASSIGNED:
        start = values.words[:, 0] & (1 << 8 * len(word)) - 1
        known &= start != int.from_bytes(word, "little")
    # The bytes of a number may be any.
    number = in_tag & (values.lengths > 0) & (values.data[values.starts - 1] != ord("Z"))
    known |= number
    return known


def _x_fields(opening: Opening, source: str, options: Options) -> list[int]:
    matches = filter(None, map(ILLUMINA.match, opening.names))
    fields = sorted({match[1].count(":") for match in matches})
    if options.optical and not fields:
        raise InputError(
            f"The names in {source} hold no tile, x and y, as Illumina's do, "
            f"so {options.spell('optical', True)} does not apply."
        )
    return fields


def _spots(names: Texts, x_field: int) -> Words:
    """Pack each read's tile, x and y into one number, or 0 if its name does not give them."""
    # One bit for each of a name's first 64 letters marks its colons.
    letters = gather(names.data, names.starts, "V64").view(np.uint8)
    colons = np.packbits(letters == ord(":"), bitorder="little").view(np.uint64)
    for _ in range(x_field - 1):
        colons &= colons - 1
    before_x, before_y = lowest_bit(colons), lowest_bit(colons & (colons - 1))
    x = numbers_at(names.data, names.starts + before_x + 1)
    y = numbers_at(names.data, names.starts + before_y + 1)
    # The 16 letters before x name the flow cell, the lane and the tile.
    tile = names.part(np.maximum(before_x, 16) - 16, before_x.astype(np.int64)).fingerprints()
    known = (before_y < np.minimum(names.lengths, 64)) & (y > 0) & ((x | y) >> COORDINATE_BITS == 0)
    spots = (tile >> 2 * COORDINATE_BITS << COORDINATE_BITS | x) << COORDINATE_BITS | y
    return np.where(known, spots, 0)
