"""Tables with a count in every cell: kinds by samples, or samples by kinds."""

from itertools import compress, takewhile

import numpy as np
from numpy.typing import NDArray

from unseen.reading.labels import JOINT, Naming, label_in
from unseen.reading.shapes.contexts import context_columns, is_no_place, read_contexts
from unseen.reading.shapes.grid import Grid, grid_of
from unseen.reading.shapes.layout import Columns
from unseen.reading.shapes.margins import sums_others, without_margins
from unseen.reading.table import Table, UnclearError
from unseen.reading.tally import Part, Place, Tally
from unseen.reading.vocabulary import SPECIES, is_no_kind, look_like_species
from unseen.values.arguments import Integers, encode
from unseen.values.errors import InputError
from unseen.values.notes import left_out, listing, rows_left_out

NOT_COUNTS = ("rank", "detail", "name", "unnamed", "feature", "sample", *SPECIES)
# Ecologists put these below a list of species.
INDICES = ("S", "N", "H", "H'", "J", "D")


def read_kinds_by_samples(columns: Columns) -> Part:
    table, options, layout = columns.table, columns.options, columns.layout
    if layout.used - {None, *layout.kind} or columns.group_column is not None:
        raise InputError(
            f"{table.source} has a sample in each column, so no column can be named for the "
            "sample, unit or group. --presence takes the samples as units, and --metadata "
            "gives their groups."
        )
    columns = columns.given(kind=layout.kind or _label_column(columns))
    counted, remarks = _count_columns(columns, _not_counts(columns))
    grid = grid_of(table, columns.layout.kind, counted)
    labels = [label_in(JOINT.join(key)) if key else str(n) for n, key in enumerate(grid.keys, 1)]
    kept, said = _rows_of_kinds(columns, grid, labels)
    names = [table.header[column] for column in counted]
    places, place = encode(map(Place, names))
    counts, naming = grid.counts(kept, options), columns.layout.naming(table, options)
    tally = Tally(labels, places, grid.row, place[grid.column], counts, naming=naming)
    return _part(columns, "kinds by samples", tally, remarks + said + _repeated(names))


def read_samples_by_kinds(columns: Columns) -> Part:
    table, options, layout = columns.table, columns.options, columns.layout
    if layout.used - {None, layout.sample, layout.unit}:
        raise InputError(
            f"{table.source} has a kind in each column, so --kind, --count and --order "
            "do not apply."
        )
    if layout.sample is None and layout.unit is None and not options.pool:
        columns = columns.given(sample=next(iter(_label_column(columns)), None))
    # Where the rows are documents, "year" and "total" are words like any other.
    species = table.roles[0] != "document"
    others = _not_counts(columns) | _details(table) if species else {*columns.with_role("unnamed")}
    counted, remarks = _count_columns(columns, others)
    grid = grid_of(table, context_columns(columns.layout), counted)
    places, place, said = _places_of_rows(columns, grid)
    names = [" ".join(filter(None, places[n])) for n in place.tolist() if n >= 0]
    remarks += (
        said + _year_like(table, counted) + _unlike_species(table, counted) + _repeated(names)
    )
    labels = [table.header[column] for column in counted]
    counts, naming = grid.counts(place >= 0, options), Naming(species, options.fold_case)
    tally = Tally(labels, places, grid.column, place[grid.row], counts, naming=naming)
    return _part(columns, "samples by kinds", tally, remarks)


def _rows_of_kinds(
    columns: Columns, grid: Grid, labels: list[str]
) -> tuple[NDArray[np.bool_], list[str]]:
    """Mark the rows that hold a kind, and remark on the others."""
    words = any(columns.table.roles[column] in ("word", "kind") for column in columns.layout.kind)
    details = [] if words else list(filter(is_no_kind, labels))
    details += [label for label in labels if label in INDICES and look_like_species(labels)]
    dropped = {"", *details, *columns.options.ignore}
    blank = sum(not label for label in compress(labels, grid.filled_rows()))
    kept = np.array([label not in dropped for label in labels], dtype=bool)
    return kept, left_out("row", details) + rows_left_out(blank, "without a kind")


def _places_of_rows(columns: Columns, grid: Grid) -> tuple[list[Place], Integers, list[str]]:
    """Rows without labels are known by their numbers."""
    if not context_columns(columns.layout):
        return [Place(str(n + 1)) for n in range(len(grid.keys))], np.arange(len(grid.keys)), []
    filled = grid.filled_rows().astype(np.int64)
    read = read_contexts(columns.table, columns.layout, grid.keys, filled, filled, columns.options)
    return read.places, read.place, read.remarks


def _part(columns: Columns, how: str, raw: Tally, remarks: list[str]) -> Part:
    tally, said = raw.named(counted=True)
    tally, margins = without_margins(tally)
    said += margins
    if tally.places[1:] and tally.count.max(initial=0) == 1 and not columns.options.by_presence:
        said.append("every count is 0 or 1, so --presence may be what you want")
    return Part(columns.table.source, how, tally, columns.table.remarks + remarks + said)


def _label_column(columns: Columns) -> tuple[int, ...]:
    """Find the column that labels the rows, if there is one."""
    table = columns.table
    texts = [column for column in columns.text if table.roles[column] != "detail"]
    if texts and not table.headed:
        raise UnclearError(
            f"{table.source} seems to have no header. Add one, or if the first row is the "
            "header, name its column of labels with --kind or --sample."
        )
    corner = [c for c in columns.spare[:1] if table.roles[c] and table.contents[c] != "nothing"]
    return tuple((texts or corner)[:1])


def _not_counts(columns: Columns) -> set[int]:
    names = columns.table.header
    totals = (c for c in columns.with_role("total") if is_no_place(names[c], columns.options))
    return {*columns.with_role(*NOT_COUNTS), *totals, *[0] * columns.numbered}


def _details(table: Table) -> set[int]:
    """Find the columns that describe a site, among those that name species."""
    letters = {name.casefold(): c for c, name in enumerate(table.header) if len(name) == 1}
    coordinates = letters.values() if letters.keys() == {"x", "y"} and table.header[4:] else ()
    return {*coordinates, *(c for c, name in enumerate(table.header) if is_no_kind(name))}


def _count_columns(columns: Columns, others: set[int]) -> tuple[list[int], list[str]]:
    """Return the columns of counts, and a remark on the rest."""
    table, others = columns.table, others | {*columns.text}
    counted = [column for column in columns.spare if column not in others]
    for column in columns.with_role("count"):
        rest = [other for other in counted if other != column]
        counted = rest if sums_others(table, column, rest) else counted
    if not counted:
        raise UnclearError(f"{table.source} has no column of counts among {listing(table.header)}.")
    used = {*counted, *columns.layout.used}
    names = [n for c, n in enumerate(table.header) if c not in used and (n or any(table.cells(c)))]
    return counted, left_out("column", names)


def _year_like(table: Table, columns: list[int]) -> list[str]:
    def is_year(cell: str) -> bool:
        return len(cell) == 4 and cell.isdecimal() and 1900 <= int(cell) <= 2100

    years = [table.header[c] for c in columns if all(is_year(row[c]) for row in table.head)]
    return [f"counted {listing(years)}, which may hold years (see --ignore)"] if years else []


def _unlike_species(table: Table, columns: list[int]) -> list[str]:
    """Single words that come before the first of many binomials may describe the site."""
    names = [table.header[column] for column in columns]
    before = list(takewhile(str.isalpha, names)) if look_like_species(names) else []
    return [f"counted {listing(before)}, which may not be species (see --ignore)"] if before else []


def _repeated(names: list[str]) -> list[str]:
    distinct, codes = encode(names)
    repeated = list(compress(distinct, np.bincount(codes) > 1))
    return [f"added up the repeats of {listing(repeated)}"] if repeated else []
