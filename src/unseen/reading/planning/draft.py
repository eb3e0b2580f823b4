"""A Plan in the making: the parts that the options give, and those that are settled since."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from unseen.reading.options import SHAPES, OptionError, Options
from unseen.reading.plan import OF_THE_DESIGN, Field, LayoutError, Plan, Reading, Role
from unseen.reading.tables.cells import JOINT, Naming
from unseen.reading.tables.table import TextTable
from unseen.reading.tables.vocabulary import (
    SAMPLES,
    SPECIES,
    look_like_kinds,
    look_like_species,
    may_be_taxon,
    mentions_species,
    share_like,
    words_in,
)
from unseen.values.arguments import Floats, encode
from unseen.values.notes import listing


class Draft:
    def __init__(self, table: TextTable, options: Options) -> None:
        self.table, self.options = table, options
        self.fields: list[Field] = []
        self.remarks: list[str] = []
        self.obeyed: list[str] = []
        self.taken: set[int] = set()
        self.numbered = False
        self._levels: dict[frozenset[int], int] = {}
        self._values: dict[int, Floats] = {}
        self.stems: dict[int, str] = {}
        # Without metadata, a group is a column of the table itself.
        self.group = [*map(table.column, options.group)] if options.metadata is None else []
        self.taken.update(self.group)
        parts: dict[Role, Sequence[str]] = {
            "kind": options.kind,
            "count": options.count,
            "sample": options.sample,
            "unit": options.unit,
            "order": [options.order] if options.order is not None else [],
        }
        for role, names in parts.items():
            self.give(role, map(table.column, names), f"given by {options.spell(role)}")
        about = [c for c, name in enumerate(table.header) if name in options.about and table.headed]
        self.give("metadata", sorted({*about} - self.taken), OF_THE_DESIGN)
        ignored = set(map(str.casefold, options.ignore)) if table.headed else ()
        dropped = [c for c, name in enumerate(table.header) if name.casefold() in ignored]
        self._refuse_clashes(dropped)
        self.give("ignored", dropped, f"given by {options.spell('ignore')}")

    def of_table(self, table: TextTable) -> "Draft":
        """Go on with other rows under the same header."""
        self.table, self._levels, self._values = table, {}, {}
        return self

    def _refuse_clashes(self, ignored: list[int]) -> None:
        named = {*self.taken} - {*self.of("count")} | {*self.of("kind")}
        for column in {*self.of("count")} & (named | {*self.of("sample", "unit", "order")}):
            raise OptionError(f"{self.table.header[column]!r} cannot hold both counts and names.")
        for column in self.taken.intersection(ignored):
            raise OptionError(f"{self.table.header[column]!r} is both given a part and ignored.")

    def give(self, role: Role, columns: Iterable[int], reason: str) -> None:
        for column in columns:
            self.fields.append(Field(self.table.header[column], role, reason, column))
            self.taken.add(column)

    def of(self, *roles: Role) -> list[int]:
        return [field.place for field in self.fields if field.role in roles]

    def spare(self, *contents: str) -> list[int]:
        """List the columns without a part, or those of them that hold "text" or "numbers"."""
        held = enumerate(self.table.contents)
        return [c for c, own in held if c not in self.taken and (not contents or own in contents)]

    def named(self, *roles: str | None) -> list[int]:
        """List the spare columns whose names suggest some roles."""
        return [column for column in self.spare() if self.table.roles[column] in roles]

    def places(self) -> list[int]:
        """List the columns that name a row's place or, until those are settled, that seem to."""
        return self.of("sample", "unit") or self.named(*SAMPLES)

    def distinct(self, columns: Sequence[int]) -> float:
        """Return the share of the head's rows that differ in some columns. Blank ones are aside."""
        keys = list(filter(any, self.table.keys(columns)))
        return len(set(keys)) / (len(keys) or 1)

    def levels(self, *columns: int) -> int:
        if (key := frozenset(columns)) not in self._levels:
            self._levels[key] = len(set(self.table.keys(columns)))
        return self._levels[key]

    def values(self, column: int) -> Floats:
        """Return the numbers in a column's head. Blanks and NA are left out."""
        if column not in self._values:
            distinct, code = encode(filter(None, self.table.cells(column)))
            read = self.table.numerals(distinct, self.options)
            values = np.array([each.value for each in read], dtype=float)[code]
            self._values[column] = values[~np.isnan(values)]
        return self._values[column]

    def fewest(
        self, columns: Sequence[int], beside: Sequence[int] = (), slack: float = 0
    ) -> list[int]:
        """Choose the columns that are needed to tell rows apart, the earlier by preference."""
        enough, key = (1 - slack) * self.levels(*beside, *columns), list(columns)
        for column in reversed(columns):
            others = [other for other in key if other != column]
            key = others if self.levels(*beside, *others) >= enough else key
        return key

    def follows(self, column: int, key: Sequence[int]) -> bool:
        """Tell whether a column has one value for each key, where keys recur enough to show it."""
        recurring = len(self.table.head) - self.levels(*key)
        return bool(key) and recurring >= 4 and self.levels(*key, column) == self.levels(*key)

    def called(self, *columns: int) -> tuple[str, ...]:
        return tuple(map(self.table.called, columns))

    def blocks(
        self, columns: Sequence[int], gaps: Collection[int] | None = None
    ) -> tuple[str, ...]:
        """Write rising columns as FIRST:LAST. Any of `gaps`, or else any other, parts two runs."""
        steps = enumerate(pairwise(columns), 1)
        ends = [n for n, (a, b) in steps if any(gaps is None or c in gaps for c in range(a + 1, b))]
        runs = [columns[a:b] for a, b in pairwise([0, *ends, len(columns)]) if a < b]
        return tuple(":".join(self.called(run[0], run[-1])) for run in runs)

    def listed(self, columns: Iterable[int]) -> str:
        return listing((self.table.header[column] for column in columns), most=12)

    @property
    def hint(self) -> str:
        flags = ", ".join(map(self.options.spell, ("kind", "count", "sample", "columns")))
        names = listing(self.table.header if self.table.headed else self.table.head[0], most=25)
        return f"If none fits, name the columns with {flags}: {names}." * (
            len(self.table.header) > 1
        )

    def question(self, problem: str, readings: Iterable[Reading]) -> LayoutError:
        return LayoutError(f"{self.table.source} {problem}.", list(readings), self.hint)

    def naming(self, labels: Sequence[str], *, species: bool, totals: bool) -> Naming:
        options = self.options
        if options.verbatim:
            return Naming(False, options.fold_case, options.ignore)
        # Among codes of two capitals, NA is one more.
        codes = ("NA",) * (share_like("[A-Z]{2}", [n for n in {*labels} if n != "NA"]) > 0.5)
        kept = options.keep + codes
        numbered = share_like(r".*\d.*", labels) > 0.8
        naming = Naming(
            species, options.fold_case, options.ignore, kept, totals or species, features=numbered
        )
        if species and (odd := _unlike_species(naming, labels)):
            self.remarks.append(f"counted names unlike those of its species: {listing(odd)}")
        return naming

    def are_species(self) -> bool:
        """Kinds are species if their column says so, or else if their labels do."""
        kind = self.of("kind")
        roles = {self.table.roles[column] for column in kind}
        names = [self.table.header[column] for column in kind]
        worded = roles == {None} and any(map(mentions_species, names))
        if worded or any("genus" in words_in(name) for name in names):
            return True
        if kind and roles <= {None, "unnamed", "name", "kind", "rank"} and not self.options.lines:
            names = [" ".join(key) for key in self.table.keys(kind[-2:])]
            return look_like_species(names) or look_like_kinds(names)
        return bool(roles & {*SPECIES})

    def finished(self, layout: str, shape: str, **details: Any) -> Plan:
        """Gather the samples into their groups, and give every other column its reason."""
        table, fields = self.table, list(self.fields)
        if self.group:
            why = f"pooled by {self.options.spell('group')}"
            pooled = [f._replace(role="unit", reason=why) for f in fields if f.role == "sample"]
            why = f"given by {self.options.spell('group')}"
            groups = [Field(table.header[c], "sample", why, c) for c in self.group]
            fields = [*groups, *pooled, *(each for each in fields if each.role != "sample")]
        for column in self.spare():
            name, content = table.header[column], table.contents[column]
            if content == "nothing":
                fields.append(Field(name, "ignored", "empty", column))
            else:
                fields.append(
                    Field(name, "metadata", f"holds {content}, and is not counted", column)
                )
        return Plan(
            table.source,
            table.format,
            shape,
            fields,
            layout=layout,
            remarks=self.remarks,
            obeyed=self.obeyed,
            **details,
        )


def _unlike_species(naming: Naming, labels: Sequence[str]) -> list[str]:
    """Among Latin names, find the few lone words such as Litter or Start that are no genus."""
    cells = [*dict.fromkeys(labels)]
    names = [name.split(JOINT) for name in naming.labels(cells, [0] * len(cells)).labels if name]
    words = [re.findall(r"[^\W\d_]+", " ".join(dict.fromkeys(name))) for name in names]
    genera = {each[0] for each in words if each[1:]}
    lone = [own[0] for own, name in zip(words, names, strict=True) if own == name[:1]]
    odd = [word for word in lone if word not in genera and not may_be_taxon(word)]
    return odd if look_like_kinds([*map(" ".join, words)]) and 4 * len(lone) < len(names) else []


def shapes(*names: str) -> list[Reading]:
    return [Reading(SHAPES[name], {"shape": name}) for name in names]
