"""The rules for a cell that names a kind, and for one that holds a count."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from unseen.reading.tables.vocabulary import (
    MAYBE_UNPLACED,
    START_OF_TOTAL,
    UNIDENTIFIED,
    UNPLACED,
    role_of,
)
from unseen.values.arguments import LARGEST_COUNT, is_missing

# Joins the cells of a compound key.
JOINT = "\x1f"
# Names the sample of a row that names none.
BLANK = "(blank)"
NOTHING = {"", "-", "–", "—", "."}
MISSING = {"na", "n/a", "nan", "null", "none", "#n/a"}
# Counts that are missing so rarely are gaps in the record, and no way to mark presence.
RARE_MISSING = 0.05
ROUNDING_ERROR = Decimal("1e-8")
MARKS = {**dict.fromkeys("xх×+*✓✔●•", 1), "true": 1, "false": 0, "yes": 1, "no": 0}
# Cover scales such as Braun-Blanquet's put these beside the numbers.
COVER_CLASS = re.compile(r"r|\++|[12][abm]|[<>~] ?\d+[.,]?\d*%?|\d+[.,]?\d* ?%")
ROUGH_COUNT = re.compile(r"[>~] ?([1-9]\d{0,14})|([1-9]\d{0,14})\+")
# Masks for the first n bytes of eight, by which a short cell is its own 64-bit key.
FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], dtype=np.uint64)

_INVISIBLE = " \t\n\r\v\f\0\x85\xa0\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)
# Tallies such as males + females.
_SUM = re.compile(r"\d{1,15}( ?\+ ?\d{1,15}){1,20}")
_MAY_BE_TOTAL = re.compile(START_OF_TOTAL)
_UNPLACED = re.compile(f"(?i)(?P<sure>{UNPLACED})|{MAYBE_UNPLACED}")
_SPECIES_NAME = re.compile(
    r"([A-Z][a-zë-]+) (?:\([A-Z][a-z]+\) )?(?:(?:cf|aff)\.? |[x×] ?(?=[a-z]{3}))?"
    r"(?!(?:spp?|indet|van|von|de|der)\b)([a-zë][a-zë-]+)\b|([A-Z][a-z]+) (sp\.? ?[A-Z\d]\d*)\b"
)
# 1,234 and 1.234 are each a thousand and more in one country, and a fraction in another.
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_WITH_DECIMAL_MARK = {
    mark: re.compile(
        rf"(?P<whole>[+-]?(\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}"
        rf"|(?=[{mark}]\d)))([{mark}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d{{1,3}})?"
    )
    for mark, other in (".,", ",.")
}


def clean(cell: str) -> str:
    """Drop the spaces around a name, and compose its accents. NA and 007 stay as they are."""
    return unicodedata.normalize("NFC", cell.strip(_INVISIBLE))


def cleaned(cells: list[str]) -> list[str]:
    """Clean a row. Most rows of a wide table need nothing, and that is quick to see."""
    text = "".join(cells)
    plain = text.isascii() and text.isprintable() and " " not in text
    return cells if plain else [cell if cell.isdecimal() else clean(cell) for cell in cells]


def label_in(cell: str) -> str:
    """Clean a cell. A compound key with a blank part names no kind."""
    if JOINT not in cell:
        return clean(cell)
    parts = [clean(part) for part in cell.split(JOINT)]
    return JOINT.join(parts) if all(parts) else ""


def species_in(name: str) -> str:
    """Cut a scientific name down to its species. That of a genus or a family gives none.

    >>> [species_in(n) for n in ("Parus major newtoni Prazák, 1894", "Parus L.", "Carex sp.")]
    ['Parus major', '', '']
    """
    parts = _SPECIES_NAME.match(" ".join(name.split()))
    return " ".join(filter(None, parts.groups())) if parts else ""


def may_be_total(label: str) -> bool:
    return _MAY_BE_TOTAL.match(label) is not None and role_of(label.partition(JOINT)[0]) == "total"


def is_unidentified(label: str) -> bool:
    return label.rpartition(JOINT)[2].casefold() in UNIDENTIFIED


class Named(NamedTuple):
    labels: list[str]
    """The label of each cell, or "" if it is left out."""
    dropped: dict[str, str]
    """For each label that is left out, "ignored", "total" or "unidentified"."""
    merged: list[str]


@dataclass(frozen=True)
class Naming:
    """Which cells name the same kind, and which name none."""

    species: bool = False
    fold_case: bool | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    totals: bool = False
    """Whether a row may be a total."""
    features: bool = False
    """Whether the kinds are numbered, as genes are, so that "unmapped" is none of them."""
    scientific: bool = False
    """Whether names are cut down to their species."""
    any_rank: bool = False
    """Whether one that has no species is cut down to its first word, or else left out."""

    @property
    def folds(self) -> bool:
        return self.species if self.fold_case is None else self.fold_case

    def key(self, label: str) -> str:
        """Return what the spellings of one kind have in common."""
        return " ".join(label.casefold().split()).replace(". ", ".") if self.folds else label

    def labels(self, cells: Sequence[str], draws: Sequence[float], largest: float = 0) -> Named:
        """Name the distinct cells. `draws` holds the sum of each, and `largest` the top count.

        >>> Naming(species=True).labels(["Aus bus", "aus bus ", "NA"], [3, 1, 4]).labels
        ['Aus bus', 'Aus bus', '']
        """
        labels = list(map(label_in, cells))
        ignored, kept = ({*map(self.key, names)} for names in (self.ignore, self.keep))
        dropped = {name: "ignored" for name in labels if ignored and self.key(name) in ignored}
        if self.species or self.totals:
            for label, amount in zip(labels, draws, strict=True):
                if (why := self._no_kind(label, amount, largest)) and self.key(label) not in kept:
                    dropped.setdefault(label, why)
        if dropped:
            labels = ["" if label in dropped else label for label in labels]
        if self.scientific:
            labels = [label if label in self.keep else self._cut(label) for label in labels]
        labels, merged = self._commonest_spellings(labels, draws) if self.folds else (labels, [])
        return Named(labels, dropped, [] if self.fold_case else merged)

    def _cut(self, label: str) -> str:
        return species_in(label) or (f"{label.split()[0]} sp." if self.any_rank and label else "")

    def _no_kind(self, label: str, amount: float, largest: float) -> str | None:
        if self.species and is_unidentified(label):
            return "unidentified"
        unplaced = _UNPLACED.fullmatch(label) if self.totals else None
        if unplaced and (unplaced["sure"] or self.features):
            return "unidentified"
        # Among words "total" can be a kind, but then it is not the largest count of all.
        suspect = self.totals and (self.species or amount >= largest or not amount)
        return "total" if suspect and may_be_total(label) else None

    def _commonest_spellings(
        self, labels: list[str], draws: Sequence[float]
    ) -> tuple[list[str], list[str]]:
        keys = list(map(self.key, labels))
        uses = Counter(keys)
        rivals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for key, label, amount in zip(keys, labels, draws, strict=True):
            if uses[key] > 1:
                rivals[key][label] += amount
        best = {key: max(sorted(sums), key=sums.__getitem__) for key, sums in rivals.items()}
        merged = sorted(best[key] for key, sums in rivals.items() if len(sums) > 1)
        return list(map(best.get, keys, labels)), merged


def is_whole(cell: str) -> bool:
    """Tell whether a cell is a run of digits, of a length that a count can have."""
    return cell.isdecimal() and len(cell) < 16


def number_in(cell: str, marks: str = ".,") -> Decimal | None:
    """Read a number with the first of the decimal `marks` that fits."""
    text = _plain(cell)
    for mark in marks:
        if parts := _WITH_DECIMAL_MARK[mark].fullmatch(text):
            whole = re.sub(r"[.,'’ ]", "", parts["whole"])
            return Decimal(f"{whole}.{parts['fraction'] or 0}{parts['exponent'] or ''}")
    return None


def is_number(cell: str) -> bool:
    return cell.isdecimal() or number_in(cell) is not None


class Numeral(NamedTuple):
    value: float
    fault: str = ""
    """Why it is no count, if it is not: one of FAULTS."""


FAULTS = {
    "text": "which is not a number. Write the count, or 0 or nothing where none was seen.",
    "missing": "which is not a number, and may or may not mean that none was seen.",
    "mark": "which marks presence and is no count.",
    "rough": "which is only a rough count.",
    "negative": "but a count cannot be negative.",
    "huge": "but a count must be below 2^53.",
    "two ways": "whose mark could set off thousands or decimals.",
    "fraction": "which is not a whole number. Use raw counts: proportions and normalised values "
    "hide which kinds were seen once, and give only observed Hill numbers and plug-in entropy.",
}


def numerals(cells: Sequence[str], decimal: str | None, delimiter: str = "") -> list[Numeral]:
    """Read the distinct cells of a column or a block. A blank is zero.

    >>> [each.value for each in numerals(["9.0", "", "1,200", "1 200", "2e3"], None)]
    [9.0, 0, 1200.0, 1200.0, 2000.0]
    """
    decimal = decimal or _decimal_mark(cells, delimiter)
    return [Numeral(int(c)) if is_whole(c) else _numeral(_plain(c), decimal) for c in cells]


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", clean(cell))


def _decimal_mark(cells: Sequence[str], delimiter: str) -> str | None:
    """Settle 1,234 and 1.234 by the other cells, then by the delimiter."""
    marked = [_plain(cell) for cell in cells if "." in cell or "," in cell]
    telling = [cell for cell in marked if not _TWO_WAYS.fullmatch(cell) and is_number(cell)]
    fitting = [mark for mark in ".," if all(number_in(c, mark) is not None for c in telling)]
    if len(fitting) == 1:
        return fitting[0]
    if delimiter == ",":
        return "."
    # Beside counts written without a mark, the region's usual grouping of thousands is safe.
    usual = "," if delimiter == ";" else "."
    bare = any(is_whole(cell.strip()) and int(cell) for cell in cells)
    return usual if bare and not any(usual in cell for cell in marked) else None


def _numeral(cell: str, decimal: str | None) -> Numeral:
    word = cell.casefold()
    if cell in NOTHING:
        return Numeral(0)
    if word in MISSING:
        return Numeral(math.nan, "missing")
    if rough := ROUGH_COUNT.fullmatch(cell):
        return Numeral(int(rough[1] or rough[2]), "rough")
    if word in MARKS or COVER_CLASS.fullmatch(word):
        return Numeral(MARKS.get(word, bool(word.strip("0.,% "))), "mark")
    number = Decimal(sum(map(int, cell.split("+")))) if _SUM.fullmatch(cell) else None
    number = number_in(cell, decimal or ".,") if number is None else number
    if number is None:
        return Numeral(math.nan, "text")
    # Arithmetic in floating point leaves 2.999999999 for 3.
    near = abs(number - number.to_integral()) < min(number * ROUNDING_ERROR, Decimal("0.001"))
    number = number.to_integral() if near else number
    faults = {
        "negative": number < 0,
        "two ways": not decimal and _TWO_WAYS.fullmatch(cell),
        "huge": number >= LARGEST_COUNT,
        "fraction": number < LARGEST_COUNT and number != int(number),
    }
    return Numeral(min(float(number), LARGEST_COUNT), next((f for f in faults if faults[f]), ""))


def content_of(cells: Sequence[str]) -> str:
    """Judge by the majority, so that one bad cell is reported and does not hide its column."""
    numbers = marks = text = 0
    for cell, times in Counter(cells).items():
        word = cell.strip().casefold()
        if is_number(word.rstrip("+?%")) or _SUM.fullmatch(word):
            numbers += times
        elif word in MARKS or cell.strip() == "r":
            marks += times
        elif word not in NOTHING and word not in MISSING:
            text += times
    return "text" if text > numbers else "numbers" if numbers or marks else "nothing"


def as_text(cell: object) -> str:
    """Write a typed cell as a text file would hold it. A missing value is blank."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else "" if cell != cell else str(cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if is_missing(cell) else str(cell)


def text_in_sql(column: str, stored: str) -> str:
    """Write the expression that does for a column in DuckDB what `as_text` does for a cell."""
    if stored in ("FLOAT", "DOUBLE"):
        whole = f"CASE WHEN {column} = floor({column}) THEN TRY_CAST({column} AS HUGEINT) END"
        # Parquet's statistics leave out NaN, and can lead DuckDB to optimise isnan() away.
        other = f"nullif(nullif({column}::VARCHAR, 'nan'), '-nan')"
        return f"coalesce(({whole})::VARCHAR, {other}, '')"
    return f"coalesce({column}::VARCHAR, '')"
