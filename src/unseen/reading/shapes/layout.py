"""Give each column of a table its part: as the options say, or else as its name does."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from unseen.reading.labels import Naming
from unseen.reading.options import SHAPES, Options
from unseen.reading.table import Table, UnclearError
from unseen.reading.vocabulary import KINDS, SAMPLES, SPECIES, look_like_species
from unseen.values.errors import InputError
from unseen.values.notes import listing


@dataclass(frozen=True)
class Layout:
    """The columns that play each part."""

    kind: tuple[int, ...] = ()
    count: int | None = None
    sample: int | None = None
    unit: int | None = None
    order: int | None = None
    standard: str = ""
    """The name of the standard that the table follows, if any."""
    absent: dict[int, str] = field(default_factory=dict)
    """For some columns, the value that makes a row a record of absence."""
    blank_count: int = 0
    remarks: tuple[str, ...] = ()

    @property
    def used(self) -> set[int | None]:
        return {*self.kind, self.count, self.sample, self.unit, self.order}

    def naming(self, table: Table, options: Options) -> Naming:
        """Kinds are species if their column says so, or else if their labels do."""
        roles = [table.roles[column] for column in self.kind]
        vague = roles in ([None], ["unnamed"], ["name"], ["kind"]) and not options.lines
        species = look_like_species(table.cells(self.kind[0])) if vague else {*roles} & {*SPECIES}
        return Naming(bool(species), options.fold_case, options.ignore)


@dataclass(frozen=True)
class Columns:
    """A table whose layout is being worked out."""

    table: Table
    options: Options
    layout: Layout

    @staticmethod
    def named(table: Table, options: Options) -> "Columns":
        """Start from the columns that the options name."""
        count, sample, unit, order = (
            None if name is None else table.column(name)
            for name in (options.count, options.sample, options.unit, options.order)
        )
        kind = tuple(map(table.column, options.kind))
        return Columns(table, options, Layout(kind, count, sample, unit, order))

    def given(self, **parts: Any) -> "Columns":
        return replace(self, layout=replace(self.layout, **parts))

    @cached_property
    def spare(self) -> list[int]:
        """The columns that have no part yet, and are not ignored."""
        used, ignored = self.layout.used, set(map(str.casefold, self.options.ignore))
        names = enumerate(self.table.header)
        return [c for c, name in names if c not in used and name.casefold() not in ignored]

    @cached_property
    def text(self) -> list[int]:
        return [column for column in self.spare if self.table.contents[column] == "text"]

    @cached_property
    def unexplained(self) -> list[int]:
        """The spare columns of numbers whose names give no role: the mark of a wide table."""
        numbers = [c for c in self.with_role(None) if self.table.contents[c] == "numbers"]
        return [column for column in numbers if column or not self.numbered]

    @cached_property
    def numbered(self) -> bool:
        """Whether the first of several columns merely numbers the rows."""
        cells = list(filter(str.isdecimal, self.table.cells(0)))
        serial = cells == [str(number + 1) for number in range(len(cells))]
        return serial and len(cells) > 3 and self.table.headed and "text" in self.table.contents[1:]

    @property
    def placed(self) -> bool:
        """Whether some column says where each row was seen."""
        return {self.layout.sample, self.layout.unit} != {None} or bool(self.with_role(*SAMPLES))

    def with_role(self, *roles: str | None) -> list[int]:
        return [column for column in self.spare if self.table.roles[column] in roles]

    def mostly_distinct(self, columns: Sequence[int]) -> bool:
        keys = list(zip(*map(self.table.cells, columns), strict=True))
        return 3 * len(set(keys)) > 2 * len(keys)

    def with_kind(self) -> "Columns":
        """Fill in the column of kinds, if the header names one."""
        table, ranks = self.table, self.with_role("rank")
        named = [column for role in KINDS for column in self.with_role(role)]
        named = [c for c in named if table.roles[c] != "word" or table.contents[c] != "numbers"]
        # Several species may share one common name.
        named.sort(key=lambda column: table.header[column].casefold().startswith("common"))
        if len(self.unexplained) > 3:
            # Among many columns of counts, "item" or "art" is one more of them.
            named = [c for c in named if c in (0, len(table.header) - 1, *self.text)]
        identified = 0 in self.text and table.roles[0] in ("unnamed", "name")
        if identified and self.unexplained and ranks[1:]:
            # In a table of sequence variants, Species is just the last rank of the taxonomy.
            named = [0]
        if self.layout.kind or not named:
            return self
        genus = [column for column in ranks if table.header[column].casefold() == "genus"]
        epithets = table.roles[named[0]] == "species" and not any(
            " " in cell or cell[:1].isupper() for cell in table.cells(named[0])[:20]
        )
        return self.given(kind=(*genus[:epithets], named[0]))

    def with_sample(self) -> "Columns":
        """Fill in the column of samples, if the header names one and the request leaves room."""
        table, options, by_unit = self.table, self.options, self.layout.unit is not None
        named = [c for c in self.with_role(*SAMPLES) if c != self.group_column]
        spelt_out = bool(options.kind) or self.group_column is not None
        needed = (options.presence and not by_unit) or options.metadata is not None
        if self.layout.sample is not None or not named:
            return self.grouped()
        if options.pool and not (needed or by_unit):
            return self
        if spelt_out and (by_unit or not needed):
            unused = f"--sample {typed(table.header[named[0]])} would split it"
            return self.given(remarks=(unused,) * (self.group_column is None)).grouped()
        if named[1:]:
            readings = {
                f"--sample {typed(table.header[c])}": "a sample for each value" for c in named
            }
            readings["--pool"] = "one sample"
            raise question(table, "has several columns that could name the sample", readings)
        return self.given(sample=named[0]).grouped()

    @property
    def group_column(self) -> int | None:
        """Without metadata, --group names a column of the table itself."""
        here = self.options.group is not None and self.options.metadata is None
        return self.table.column(self.options.group) if here else None

    def grouped(self) -> "Columns":
        if self.group_column is None:
            return self
        unit = self.layout.unit
        if self.options.presence and unit is None:
            unit = self.layout.sample
            if unit is None:
                raise InputError(f"{self.table.source}: name the column of units with --unit.")
        return self.given(sample=self.group_column, unit=unit)


def shapes(*names: str) -> dict[str, str]:
    return {f"--shape {name}": SHAPES[name] for name in names}


def counted_by(table: Table, columns: list[int]) -> dict[str, str]:
    return {
        f"--count {typed(table.header[c])}": "a kind and that count in each row"
        for c in columns[:4]
    }


def question(table: Table, problem: str, readings: dict[str, str]) -> UnclearError:
    """Write the error that lists the possible readings, each by its flag."""
    width = max(map(len, readings))
    lines = [f"{table.source} {problem}. Give one of:"]
    lines += [f"  {flag:{width}}  {meaning}" for flag, meaning in readings.items()]
    if table.headed:
        lines.append(f"Its columns are {listing(table.header)}.")
    elif table.header[1:]:
        lines.append(
            f"COL is a number from 1, or a name in the first row: {listing(table.head[0])}."
        )
    return UnclearError("\n".join(lines))


def typed(name: str) -> str:
    return name if name.replace("_", "").isalnum() else repr(name)
