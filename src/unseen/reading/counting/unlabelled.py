"""Read what names no kinds: histograms, lists of counts and iNEXT's incidence frequencies."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from unseen.reading.counting.part import Part
from unseen.reading.options import Options
from unseen.reading.plan import Plan
from unseen.reading.tables.cells import MISSING, clean, is_whole
from unseen.reading.tables.table import Row, TextTable, counts_in
from unseen.reading.tables.vocabulary import role_of
from unseen.reading.workspace import Workspace
from unseen.values.arguments import encode
from unseen.values.errors import InputError
from unseen.values.notes import rows_left_out
from unseen.values.spectrum import Spectrum

OR_MORE = re.compile(r"(?:>=|≥)\s*(.+)|(.+?)\s*(?:\+|or more)|>\s*(?P<above>.+)")
STATED = re.compile(r"#\s*(draws|units)\s*[:=]\s*(.*)", re.IGNORECASE)
# A line, a column and the cell there.
Cell = tuple[int, int, str]


class HistogramRow(NamedTuple):
    k: int
    f: int
    or_more: bool
    stated: dict[str, int]


@dataclass
class Histogram:
    """One sample's rows."""

    stated: dict[str, int]
    frequencies: dict[int, int] = field(default_factory=dict)
    open_class: int | None = None

    def add(self, row: HistogramRow) -> None:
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


def read_histogram(table: TextTable, plan: Plan, workspace: Workspace) -> Part:
    options, (k, f), named = workspace.options, plan.of("count"), plan.of("sample")
    every = [(n, list(map(clean, cells))) for n, cells in table.rows() if "".join(cells).strip()]
    rows = [row for row in every if is_whole(row[1][k]) or role_of(row[1][k]) != "total"]
    above = _stated_above(table, options)
    samples: dict[str, Histogram] = defaultdict(lambda: Histogram(dict(above)))
    for (line, cells), row in zip(rows, _classes(table, plan, rows, options), strict=True):
        sample = samples[" | ".join(_unguarded(cells[c]) for c in named) if named else table.name]
        if row.k in sample.frequencies or not cells[k]:
            fault = f"the class {row.k} is listed twice" if cells[k] else "k is blank"
            raise InputError(f"{table.where(line, k)}: {fault}.")
        sample.add(row)
    workspace.match(samples)
    found = {n: s.spectrum(table.source) for n, s in samples.items() if n not in options.ignore}
    remarks = rows_left_out(len(every) - len(rows), "of totals")
    remarks += rows_left_out(sum(0 in s.frequencies for s in samples.values()), "for k = 0")
    remarks += rows_left_out(sum(not cells[f] for _, cells in rows), "with a blank f")
    return Part(plan, found, table.remarks + remarks)


def _classes(
    table: TextTable, plan: Plan, rows: list[Row], options: Options
) -> Iterator[HistogramRow]:
    wanted = plan.of("count", "unit", "total")
    totals = [table.header[column].lower() for column in wanted[2:]]
    bounds = [OR_MORE.fullmatch(cells[wanted[0]]) for _, cells in rows]
    texts = [cells[column] for _, cells in rows for column in wanted]
    for place, bound in enumerate(bounds):
        if bound:
            texts[place * len(wanted)] = next(filter(None, bound.groups()))

    def where(place: int) -> str:
        return table.where(rows[place // len(wanted)][0], wanted[place % len(wanted)])

    numbers = counts_in(texts, where, _strict(options), table.delimiter, options.missing)
    lines = numbers.reshape(-1, len(wanted)).tolist()
    for bound, (k, f, *stated) in zip(bounds, lines, strict=True):
        given = {name: total for name, total in zip(totals, stated, strict=True) if total}
        if options.units and given.get("units", options.units) != options.units:
            options.refuse("units", because=f"{table.source} states its own number of units")
        yield HistogramRow(k + bool(bound and bound["above"]), f, bool(bound), given)


def _strict(options: Options) -> Options:
    """These numbers must be counts, even where others could be shares or presences."""
    return Options(decimal=options.decimal, command=options.command)


def _stated_above(table: TextTable, options: Options) -> dict[str, int]:
    """Read the comments `# draws: N` and `# units: T`."""
    mark = table.delimiter or " "
    comments = (STATED.fullmatch(mark.join(cells).strip(mark + " ")) for cells in table.above)
    stated = {comment[1].lower(): comment[2] for comment in comments if comment}

    def where(place: int) -> str:
        return f"{table.source}: '# {[*stated][place]}:'"

    totals = counts_in([*stated.values()], where, Options(decimal="."))
    given = {"units": options.units} if options.units else {}
    return dict(zip(stated, totals.tolist(), strict=True)) | given


def _unguarded(name: str) -> str:
    """Undo the ' that our own CSV puts before a name which a spreadsheet would run."""
    return re.sub(r"^'(?=\s*[-=+@])", "", name)


def read_lists(table: TextTable, plan: Plan, workspace: Workspace) -> Part:
    """Read one list, a named list in each row, or a list in each column."""
    lists, options = _lists(table, plan), workspace.options
    workspace.match(lists)
    kept = {name: cells for name, cells in lists.items() if name not in options.ignore}
    found = {name: _spectrum(table, plan, cells, options) for name, cells in kept.items()}
    return Part(plan, found, table.remarks)


def _lists(table: TextTable, plan: Plan) -> dict[str, list[Cell]]:
    by_row, counted = bool(plan.of("sample")), plan.of("count")
    by_column = table.headed and len(plan.of("count", "ignored")) > 1
    fixed = counted and not by_row and (table.headed or "text" in table.contents)
    lists: dict[str, list[Cell]] = {}
    for line, cells in (table.rows if fixed else table.ragged_rows or table.rows)():
        if by_row and clean(cells[0]) in lists:
            raise InputError(f"{table.where(line, 0)}: {cells[0]!r} names a second list.")
        for column in counted if fixed else range(by_row, len(cells)):
            name = clean(cells[0]) if by_row else table.header[column] if by_column else table.name
            lists.setdefault(name, []).append((line, column, cells[column]))
    return lists


def _spectrum(table: TextTable, plan: Plan, cells: list[Cell], options: Options) -> Spectrum | None:
    # Lists of unequal length are padded with NA or blanks.
    while cells and clean(cells[-1][2]).casefold() in {"", *MISSING}:
        cells.pop()
    texts, codes = encode(cell for _, _, cell in cells)

    def where(code: int) -> str:
        return table.where(*cells[int((codes == code).argmax())][:2])

    incidence = plan.layout == "incidence"
    counts = counts_in(texts, where, _strict(options), table.delimiter, plan.missing_count)[codes]
    units = int(counts[0]) if incidence and cells else options.units
    if units is not None and counts.max(initial=0) > units:
        advice = " The number of units must come first in each list." * incidence
        raise InputError(
            f"{where(codes[counts.argmax()])}: a kind is present in {counts.max():,} units, but "
            f"there are only {units:,}.{advice}"
        )
    counts = counts[incidence:]
    return Spectrum.from_counts(counts, units=units) if counts.any() else None
