"""Histograms: f kinds were seen exactly k times."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from unseen.reading.labels import clean
from unseen.reading.numerals import is_whole, number_in, read_numbers
from unseen.reading.options import Options
from unseen.reading.table import Row, Table
from unseen.reading.tally import Part
from unseen.reading.vocabulary import KINDS, SAMPLES, role_of, simplified
from unseen.values.errors import InputError
from unseen.values.notes import rows_left_out
from unseen.values.spectrum import Spectrum

TIMES = re.compile("k|r|j|m|times(seen|caught)?|multiplicity|copies|familysize|coverage|duplicates")
NUMBER = re.compile("fk?|[nf][krj]|vm|(n|no|num|number)?(of)?(kinds|species|words|types|kmers)")
OR_MORE = re.compile(r"(?:>=|≥)\s*(.+)|(.+?)\s*(?:\+|or more)|>\s*(?P<above>.+)")
STATED = re.compile(r"#\s*(draws|units)\s*[:=]\s*(.*)", re.IGNORECASE)
LARGEST_FIRST_CLASS = 20


def columns_of(table: Table) -> tuple[int, int] | None:
    """Return the columns k and f, if the header or the numbers show a histogram."""
    if len(table.header) > 20:
        return None
    numeric = _numeric(table)
    times, number = (
        [c for c in numeric if table.headed and pattern.fullmatch(simplified(table.header[c]))]
        for pattern in (TIMES, NUMBER)
    )
    labelled = any(table.roles[c] in KINDS for c in range(len(table.header)) if c not in number)
    if len(times) == len(number) == 1 and not labelled:
        return times[0], number[0]
    if len(numeric) != 2 or "text" in table.contents:
        return None
    k, f = numeric[::-1] if times == numeric[1:] or number == numeric[:1] != [0] else numeric
    if table.roles[k] in (*KINDS, *SAMPLES, "name", "detail") or labelled:
        return None
    return (k, f) if times or _runs_like_classes(table.cells(k), table.cells(f)) else None


def is_headed_otherwise(table: Table) -> bool:
    """Tell a header such as "user,count", whose numbers only happen to run like classes."""
    k, f = (simplified(table.header[column]) for column in columns_of(table) or ())
    return table.headed and not (TIMES.fullmatch(k) or role_of(k) == "count" or NUMBER.fullmatch(f))


def _numeric(table: Table) -> list[int]:
    """List the columns of numbers, but for the row numbers that R and pandas write."""
    return [
        column
        for column, content in enumerate(table.contents)
        if content == "numbers" and table.roles[column] != "unnamed"
    ]


def _runs_like_classes(times: list[str], numbers: list[str]) -> bool:
    """Classes start low and rise. So do numbered kinds, but their counts do not dwindle."""
    k, f = (
        [float(n) for n in map(number_in, cells) if n is not None] for cells in (times, numbers)
    )
    rising = all(a < b for a, b in pairwise(k)) or all(a > b for a, b in pairwise(k))
    padded = any(re.match(r"0\d", cell) for cell in times)
    if not k or not f or not rising or padded or min(k) > LARGEST_FIRST_CLASS:
        return False
    quarter = len(f) // 4
    numbered = quarter >= 5 and k[-1] - k[0] == len(k) - 1
    return not numbered or 2 * _middle(f[-quarter:]) < max(_middle(f[:quarter]), 1)


def _middle(numbers: list[float]) -> float:
    return sorted(numbers)[len(numbers) // 2]


class Class(NamedTuple):
    k: int
    f: int
    or_more: bool
    stated: dict[str, int]


@dataclass
class Classes:
    """One sample's rows."""

    stated: dict[str, int]
    frequencies: dict[int, int] = field(default_factory=dict)
    open_class: int | None = None

    def add(self, row: Class) -> None:
        self.frequencies[row.k] = row.f
        self.stated |= row.stated
        if row.or_more and self.open_class is None:
            self.open_class = row.k

    def spectrum(self, source: str) -> Spectrum | None:
        seen = {k: f for k, f in self.frequencies.items() if k and f}
        if self.open_class is not None and self.open_class < max(self.frequencies):
            raise InputError(f"{source}: only the last class can be open, not {self.open_class}+.")
        try:
            censored = self.open_class in seen
            units, draws = self.stated.get("units"), self.stated.get("draws")
            return Spectrum(seen, censored=censored, units=units, draws=draws) if seen else None
        except InputError as error:
            raise InputError(f"{source}: {error}") from None


def read_histogram(table: Table, options: Options) -> Part:
    """Read k and f, with the columns sample, units and draws that `unseen spectrum` may add."""
    columns = columns_of(table) or _numeric(table)
    if len(columns) != 2:
        raise InputError(f"{table.source}: a histogram has two columns of numbers, k and f.")
    named = [table.column(options.sample)] if options.sample else table.with_role(*SAMPLES)
    every = [(n, list(map(clean, cells))) for n, cells in table.rows() if "".join(cells).strip()]
    rows = [row for row in every if is_whole(k := row[1][columns[0]]) or role_of(k) != "total"]
    above = _stated_above(table, options)
    samples: dict[str, Classes] = defaultdict(lambda: Classes(dict(above)))
    for (line, cells), row in zip(rows, _classes(table, rows, columns, options), strict=True):
        sample = samples[_unguarded(cells[named[0]]) if named else table.name]
        if row.k in sample.frequencies or not cells[columns[0]]:
            fault = f"the class {row.k} is listed twice" if cells[columns[0]] else "k is blank"
            raise InputError(f"{table.where(line, columns[0])}: {fault}.")
        sample.add(row)
    found = {n: s.spectrum(table.source) for n, s in samples.items() if n not in options.ignore}
    remarks = rows_left_out(len(every) - len(rows), "of totals")
    remarks += rows_left_out(sum(0 in s.frequencies for s in samples.values()), "for k = 0")
    remarks += rows_left_out(sum(not cells[columns[1]] for _, cells in rows), "with a blank f")
    return Part(table.source, "a histogram", found, table.remarks + remarks)


def _classes(
    table: Table, rows: list[Row], columns: Sequence[int], options: Options
) -> Iterator[Class]:
    totals = {n.lower(): c for c, n in enumerate(table.header) if n.lower() in ("draws", "units")}
    wanted = [*columns, *totals.values()]
    bounds = [OR_MORE.fullmatch(cells[columns[0]]) for _, cells in rows]
    texts = [cells[column] for _, cells in rows for column in wanted]
    for place, bound in enumerate(bounds):
        if bound:
            texts[place * len(wanted)] = next(filter(None, bound.groups()))

    def where(place: int) -> str:
        return table.where(rows[place // len(wanted)][0], wanted[place % len(wanted)])

    numbers = table.numbers(texts, where, Options(decimal=options.decimal))
    for bound, (k, f, *stated) in zip(
        bounds, numbers.reshape(-1, len(wanted)).tolist(), strict=True
    ):
        given = {name: total for name, total in zip(totals, stated, strict=True) if total}
        yield Class(k + bool(bound and bound["above"]), f, bool(bound), given)


def _stated_above(table: Table, options: Options) -> dict[str, int]:
    """Read the comments `# draws: N` and `# units: T`."""
    stated = {m[1].lower(): m[2] for text in table.above if (m := STATED.fullmatch(text))}
    totals = read_numbers(
        [*stated.values()], lambda n: f"{table.source}: '# {[*stated][n]}:'", decimal="."
    )
    given = {"units": options.units} if options.units else {}
    return dict(zip(stated, totals.tolist(), strict=True)) | given


def _unguarded(name: str) -> str:
    """Undo the ' that our own CSV puts before a name which a spreadsheet would run."""
    return re.sub(r"^'(?=\s*[-=+@])", "", name)
