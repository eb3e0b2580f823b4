"""Notice sites that are subsamples of one place, and so no replicates of a factor's level.

Testing those as replicates is pseudoreplication.
"""

import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unseen.measures.factor import as_slope, is_given
from unseen.values.notes import Note, listing

Columns = Mapping[str, Sequence[str]]

# Plots are often numbered, so only its name tells such a column from a covariate.
NAMES_A_PLACE = re.compile(
    r"(.*[\W_]|id|study|sampl(e|ing))?(sub)?(plot|site|station|transect|block|stand|field|farm|pond"
    r"|lake|tank|cage|trap|tree|quadrat|point|patch|location|locality|subject|patient|host|animal"
    r"|individual|rep|replicate|parcela|parcelle|placette|s[ií]tio|p[ou]nto|transecto|bloco|bloque"
    r"|estaci[oó]n|localidade?|standort|fl[aä]che|участок|станция|样地|样方|地点)s?"
    r"[\W_]?(id|code|name|label|no|nr|num|number)?[.#]?",
    re.IGNORECASE,
)
NAMES_A_PART = re.compile(r"sub|trap|quadrat|point|p[ou]nto|rep|individual", re.IGNORECASE)
NAMES_A_TIME = re.compile(
    r"date|time|year|month|week|day|season|visit|round|period|session|interval|datum|jahr|fecha"
    r"|ann[eé]e|^(d[ií]a|m[eê]s|a[nñ]o|data)$",
    re.IGNORECASE,
)
DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\1\d\d|\d{4}/\d\d?/\d")
LAST_PART = re.compile(r"[\W_]+[^\W_]+$|(?<=\d)[A-Za-z]$")
# A few plots may be entered under two levels by a slip, and are plots all the same.
NESTED_PLACES = 0.8
# With more groups than this for each site, the repeats may be chance.
FEW_REPEATS = 0.75


class Subsamples(NamedTuple):
    """The sites that agree in `column`, and in their level, are likely of one place."""

    column: str
    factor: str
    crossed: bool
    """Whether the column's labels recur in several levels, as plot numbers and blocks do."""
    fewest: int
    """The places in the level that has fewest."""

    @property
    def group(self) -> tuple[str, ...]:
        """The columns to pool by."""
        return (self.factor, self.column) if self.crossed else (self.column,)

    @property
    def finding(self) -> str:
        also = "and" if self.crossed else "also share"
        return (
            f"Samples that share a value of {self.column!r} {also} their level of {self.factor!r}"
            f"{'' if self.crossed else ', so they'} are likely subsamples, and testing them as "
            "replicates would overstate the evidence."
        )

    def advice(self, option: str, blocks: bool) -> str:
        """`option` pools the samples. With `blocks`, the test could pair the levels instead."""
        flags = " ".join(f"--{option} {shlex.quote(name)}" for name in self.group)
        names = [*self.group] if self.crossed else self.column
        text = f"Pool them with {flags}, or in Python survey.group({names!r})."
        if self.fewest == 1:
            text += f" A level then has a single {self.column}, which shows no variation."
        if self.crossed and blocks:
            block = shlex.quote(self.column)
            text += (
                f" If each {self.column} is one place that holds the levels, give --block {block}."
            )
        return text


def find_subsamples(
    columns: Columns, factor: str, block: str | None = None, keys: Sequence[str] = ()
) -> Subsamples | None:
    """Find the column whose groups are likely the true replicates.

    Each column has a cell for each site. `keys` are those that together name the sites.
    """
    given = [is_given(level) for level in columns[factor]]
    columns = {
        n: [c for c, g in zip(cells, given, strict=True) if g] for n, cells in columns.items()
    }
    # The paired test averages a block's sites of one level, but a slope does not.
    blocks = columns[block] if block and as_slope([*{*columns[factor]}]) is None else None
    paired = bool(block and blocks and not _is_time(block, blocks))
    found: dict[tuple[float, ...], Subsamples] = {}
    for name, cells in columns.items():
        named = bool(NAMES_A_PLACE.fullmatch(name))
        if name == factor or (not named and _is_time(name, cells)):
            continue
        # Numbers are measurements, and a column with gaps holds remarks.
        labels = as_slope([*{*cells}]) is None and all(map(is_given, cells))
        groups = _Groups.of(cells, columns[factor])
        nested = groups.nested >= (NESTED_PLACES if named or name in keys else 1)
        repeats = groups.each < 1 if named and nested else groups.each <= FEW_REPEATS
        if named and not nested:
            likely = groups.fewest > 1 and not paired
        elif named:
            # A site's name and its code say the same.
            likely = groups.fewest > 1 or not NAMES_A_PLACE.fullmatch(factor)
        else:
            likely = nested and groups.fewest > 1 and (labels or name in keys)
        spans_blocks = not blocks or _Groups.of(cells, blocks).nested < 1
        if likely and repeats and spans_blocks:
            # Take the largest place that leaves replicates. Of labels that recur in the levels,
            # those with fewer values are more often the numbers of a place's own parts.
            size = (0, groups.each) if nested else (bool(NAMES_A_PART.search(name)), -groups.each)
            rank = (groups.fewest == 1, not nested, not named, *size)
            found.setdefault(rank, Subsamples(name, factor, not nested, groups.fewest))
    return found[min(found)] if found else None


def names_of_subsamples(levels: Mapping[str, str]) -> list[Note]:
    """Remark on names such as A1_1, A1_2 and A2_1, where no column gives their places."""
    names = [name for name, level in levels.items() if is_given(level)]
    stems = [LAST_PART.sub("", name) for name in names]
    groups = _Groups.of(stems, [levels[name] for name in names])
    if groups.nested < 1 or groups.fewest < 2 or groups.each > 0.5:
        return []
    commonest = Counter(stems).most_common(1)[0][0]
    alike = listing((n for n, stem in zip(names, stems, strict=True) if stem == commonest), most=3)
    text = (
        f"Names such as {alike} look like subsamples of one place. If they are, this test "
        "overstates the evidence: give each one's place in a column, and pool them by it."
    )
    return [Note("maybe-subsamples", text)]


class _Groups(NamedTuple):
    """How the sites fall into groups that share a label and a level."""

    each: float
    """The groups for each site."""
    nested: float
    """The share of recurring labels that keep to one level."""
    fewest: int

    @staticmethod
    def of(labels: Sequence[str], levels: Sequence[str]) -> "_Groups":
        rows = [pair for pair in zip(labels, levels, strict=True) if is_given(pair[0])]
        sizes, spans = (Counter(label for label, _ in each) for each in (rows, {*rows}))
        keeps = [spans[label] == 1 for label in spans if sizes[label] > 1]
        within = Counter(level for _, level in {*rows})
        return _Groups(
            1 - (len(rows) - len({*rows})) / max(len(labels), 1),
            sum(keeps) / max(len(keeps), 1),
            min(within.values(), default=0),
        )


def _is_time(name: str, cells: Sequence[str]) -> bool:
    return bool(NAMES_A_TIME.search(name)) or all(map(DATE.match, {*cells}))
