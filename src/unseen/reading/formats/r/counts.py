"""Count one of R's objects: a frame, vectors such as iNEXT's, a sparse matrix or a phyloseq."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from unseen.reading.counting import read_table
from unseen.reading.counting.part import Part
from unseen.reading.counting.unlabelled import read_lists
from unseen.reading.counting.wide import read_cells
from unseen.reading.formats.objects import read_object
from unseen.reading.formats.r.serialized import LONGEST_SEQUENCE, NULL, NUMBERS, RObject, Type
from unseen.reading.formats.r.tables import (
    FORMAT,
    Column,
    cells_of,
    columns_of,
    is_frame,
    labels_of,
    row_names,
    shape_of,
    table_from,
    table_of,
    texts,
)
from unseen.reading.options import SHAPES
from unseen.reading.plan import Field, Plan, Question, Reading
from unseen.reading.planning.draft import shapes
from unseen.reading.planning.unlabelled import look_like_counts
from unseen.reading.tables.cells import is_whole, number_in
from unseen.reading.tables.table import HEAD_ROWS, TextTable
from unseen.reading.tables.vocabulary import (
    is_total,
    look_like_kinds,
    look_like_samples,
    look_like_species,
)
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.notes import listing
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Survey

DOWN, ACROSS = "kinds-by-samples", "samples-by-kinds"
FREQUENCIES = "incidence frequencies after the number of units"
ABUNDANCES = Reading("abundances: each number is the count of a kind", {"shape": "counts"})


def read_frame(found: RObject, source: str, name: str, workspace: Workspace) -> Part:
    """Plan a frame or a matrix as any table, and ask where R shows what its text would hide."""
    _check_whole(found, source)
    table, options = table_of(found, source, name), workspace.options
    if not options.shape and _may_start_with_units(table):
        problem = (
            f"{source} starts with a row that is never exceeded, as iNEXT's incidence_freq does."
        )
        raise Question(
            problem, shapes("incidence", "counts", *[ACROSS, DOWN] * (len(table.header) > 1))
        )
    if not (options.shape or options.kind) and _has_no_names(table):
        problem = f"{source} has no names that tell which way it runs."
        raise Question(problem, shapes(ACROSS, DOWN))
    part = read_table(table, workspace)
    columns = zip(found.strings("names"), found.value, strict=True) if is_frame(found) else ()
    factors = {own.strip() for own, column in columns if column.inherits("factor")}
    counted = [c.name for c in part.plan.columns if c.role == "count" and c.name in factors]
    if counted and not (options.count or options.columns or part.plan.layout == "histogram"):
        every = [table.called(column) for column in part.plan.of("count")]
        option = "columns" if part.plan.layout in (ACROSS, DOWN) else "count"
        readings = [
            Reading("its levels are labels", {"ignore": tuple(counted)}),
            Reading("its levels are counts", {option: tuple(every)}),
        ]
        raise Question(f"{source} has a factor among its counts: {listing(counted)}.", readings)
    return part


def _has_no_names(table: TextTable) -> bool:
    """V1, V2 and so on are R's own. vegan's rows are sites, while iNEXT's are species."""
    numbered = [f"V{number}" for number in _numbers(len(table.header))]
    return len(numbered) > 1 and table.header == numbered and {*table.contents} == {"numbers"}


def _may_start_with_units(table: TextTable) -> bool:
    """Where no row has a name, only its size can show that the first gives the numbers of units."""
    if {*table.contents} != {"numbers"} or any(table.roles):
        return False
    columns = ([number_in(cell) or 0 for cell in table.cells(c)] for c in range(len(table.header)))
    return all(1 < numbers[0] == max(numbers) for numbers in columns)


def _check_whole(found: RObject, source: str) -> None:
    """zipfR marks a spectrum or a list of types that has lost some of its classes."""
    for mark in ("m.max", "incomplete"):
        if (stated := found.attributes.get(mark, NULL)).type in NUMBERS and any(stated.value):
            raise InputError(f"{source} is marked as incomplete, so some kinds are missing.")


def read_vectors(vectors: Mapping[str, RObject], source: str, workspace: Workspace) -> Part:
    """Each vector is a sample: its items, its counts, or its incidence frequencies."""
    options = workspace.options
    workspace.match(vectors)
    vectors = {name: each for name, each in vectors.items() if name not in options.ignore}
    cells = {name: _values(each) for name, each in vectors.items()}
    labels = {name: each.strings("names") or labels_of(each, 0) for name, each in vectors.items()}
    if options.shape == "items" or any(isinstance(each, list) for each in cells.values()):
        return _in_python({name: texts(each) for name, each in cells.items()}, source, workspace)
    # The first name may be blank, as that of the number of units.
    named = all(len(labels[n]) == len(cells[n]) and all(labels[n][1:]) for n in vectors)
    numbered = named and all(map(is_whole, chain(*labels.values())))
    if numbered and options.shape == "histogram":
        classes = {n: dict(zip(map(int, labels[n]), cells[n], strict=True)) for n in vectors}
        return _in_python(classes, source, workspace)
    if options.shape not in (None, "counts", "incidence"):
        options.refuse("shape", because=f"{source} holds vectors of numbers")
    if not options.shape:
        if numbered:
            problem = f"The names in {source} could be classes or labels."
            raise Question(problem, shapes("histogram", "counts"))
        _check_are_counts(vectors, cells, labels, source, workspace)
    if named and (options.shape == "incidence" or all(all(each) for each in labels.values())):
        return _named(cells, labels, source, workspace)
    return _unnamed(cells, source, workspace)


def _values(vector: RObject) -> Any:
    """TRUE counts as 1, and 64-bit integers as any others."""
    numeric = vector.inherits("integer64") or vector.type == Type.LOGICAL
    return vector.numbers() if numeric else cells_of(vector)


def _in_python(samples: Mapping[str, object], source: str, workspace: Workspace) -> Part:
    part = read_object(samples, workspace, source)
    return replace(part, plan=replace(part.plan, format=FORMAT))


def _check_are_counts(
    vectors: Mapping[str, RObject],
    cells: Mapping[str, np.ndarray],
    labels: Mapping[str, list[str]],
    source: str,
    workspace: Workspace,
) -> None:
    """Ranked abundances start with their largest number, and so do incidence frequencies."""
    filled = [name for name in vectors if len(cells[name])]
    tallied = all(vectors[n].inherits("table") or look_like_species(labels[n][:1]) for n in filled)
    if tallied or workspace.options.units:
        return
    # Half are enough, since one mistyped frequency must not turn them all into abundances.
    if 2 * sum(not (cells[name] > cells[name][0]).any() for name in filled) >= len(filled):
        raise Question(
            f"{source} starts with a number that is never exceeded. It may be the number of "
            "units, as in iNEXT's incidence_freq.",
            [ABUNDANCES, *shapes("incidence")],
        )
    # A long list without rare kinds or zeros may as well be of identifiers.
    unnamed = [cells[name] for name in filled if not labels[name] and cells[name].min() > 0]
    if len(vectors) == 1 and not all(look_like_counts(texts(c[:HEAD_ROWS])) for c in unnamed):
        problem = f"{source} holds numbers that could be counts or labels."
        raise Question(problem, shapes("counts", "items"))


def _unnamed(cells: Mapping[str, np.ndarray], source: str, workspace: Workspace) -> Part:
    """A kind's place in one vector says nothing of its place in another."""
    options, layout = workspace.options, workspace.options.shape or "counts"
    obeyed = ["shape", "ignore", "presence", "pool", "missing", *["units"] * (layout == "counts")]
    options.obey(obeyed, f"{source} holds vectors whose kinds have no names")
    fields = [Field(name, "count", SHAPES[layout], n) for n, name in enumerate(cells)]
    how = "lists of counts" if len(cells) > 1 else "a list of counts"
    plan = Plan(
        source, FORMAT, FREQUENCIES if layout == "incidence" else how, fields, layout=layout
    )
    one = replace(plan, columns=[Field("", "count", "", 0)], missing_count=options.missing)
    found: dict[str, Spectrum | None] = {}
    for name, values in cells.items():
        table = table_from([Column(name, values)], source, name)
        spectra = read_lists(table, one, workspace).found
        assert isinstance(spectra, dict)
        found[name] = spectra.get(name)
    return Part(plan, found)


def _named(
    cells: Mapping[str, np.ndarray],
    labels: Mapping[str, list[str]],
    source: str,
    workspace: Workspace,
) -> Part:
    first = int(workspace.options.shape == "incidence")
    kinds = [kind for each in labels.values() for kind in each[first:]]
    sample = np.repeat(np.arange(len(cells)), [len(each[first:]) for each in labels.values()])
    counts = np.concatenate([each[first:] for each in cells.values()])
    # As `addmargins` adds one.
    halves = 2 * counts == np.bincount(sample, counts)[sample]
    totals = [n for n in np.flatnonzero(halves).tolist() if is_total(kinds[n])]
    totals = [n for n in totals if kinds[n] not in workspace.options.keep]
    rows = [Field(name, "total", "the sum of the others") for name in {kinds[n] for n in totals}]
    counts[totals] = 0
    how, layout = (FREQUENCIES, "incidence") if first else ("counts by kind", "counts")
    plan = Plan(source, FORMAT, how, rows=sorted(rows), layout=layout)
    part = read_cells(plan, kinds, list(cells), (np.arange(len(kinds)), sample, counts), workspace)
    if not first:
        return part
    for name, values in cells.items():
        if not (len(values) and values[0] % 1 == 0 and values[0] == np.nanmax(values)):
            raise InputError(f"{source}: {name} does not start with its number of units.")
    assert isinstance(part.found, Survey)
    units = dict(zip(part.found.names, (int(each[0]) for each in cells.values()), strict=True))
    return replace(part, found=replace(part.found, stated_units=units))


def read_sparse(matrix: RObject, source: str, workspace: Workspace) -> Part:
    """Read a dgCMatrix of the Matrix package: compressed columns."""
    height, width = map(int, matrix.attributes["Dim"].value)
    if max(height, width) > LONGEST_SEQUENCE:
        raise InputError(f"{source} has more than {LONGEST_SEQUENCE:,} rows or columns.")
    row, starts, counts = (matrix.attributes[slot].numbers() for slot in "ipx")
    column = np.repeat(np.arange(width), np.diff(starts).astype(int))
    down, across = (labels_of(matrix, axis, "Dimnames") for axis in (0, 1))
    downward = look_like_kinds(down) or look_like_samples(across)
    sideways = look_like_kinds(across) or look_like_samples(down)
    way = workspace.options.shape or (downward != sideways and (DOWN if downward else ACROSS))
    if way not in (DOWN, ACROSS):
        raise Question(
            f"The names in {source} do not tell which way it runs.", shapes(ACROSS, DOWN)
        )
    names = down or _numbers(height), across or _numbers(width)
    return _matrix(way, names, (row, column, counts), source, workspace)


def read_phyloseq(found: RObject, source: str, workspace: Workspace) -> Part:
    """An OTU table states which way it runs. The sample data become the metadata."""
    otus = found.attributes.get("otu_table", found)
    way = DOWN if otus.attributes["taxa_are_rows"].value[0] else ACROSS
    dense = otus.numbers().reshape(shape_of(otus), order="F")
    row, column = np.nonzero(dense)
    down, across = (labels_of(otus, n) or _numbers(dense.shape[n]) for n in (0, 1))
    part = _matrix(way, (down, across), (row, column, dense[row, column]), source, workspace)
    described = found.attributes.get("sam_data", NULL)
    if not (isinstance(part.found, Survey) and "row.names" in described.attributes):
        return part
    place = {name: n for n, name in enumerate(row_names(described))}
    rows = [place.get(unit, -1) for unit in part.found.units]
    columns = {c.name: [*texts(c.cells), ""] for c in columns_of(described) if c.cells is not None}
    metadata = {name: [cells[row] for row in rows] for name, cells in columns.items()}
    return replace(part, found=replace(part.found, metadata=metadata))


def _numbers(length: int) -> list[str]:
    return [str(number + 1) for number in range(length)]


def _matrix(
    way: str,
    names: tuple[list[str], list[str]],
    cells: tuple[np.ndarray, ...],
    source: str,
    workspace: Workspace,
) -> Part:
    (down, across), (row, column, counts) = names, cells
    plan = Plan(source, FORMAT, way.replace("-", " "), layout=way)
    if way == DOWN:
        return read_cells(plan, down, across, (row, column, counts), workspace)
    return read_cells(plan, across, down, (column, row, counts), workspace)
