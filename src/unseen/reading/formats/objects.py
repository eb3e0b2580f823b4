"""Python's own containers, NumPy arrays and sparse matrices."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from unseen.reading.counting import read_table
from unseen.reading.counting.part import Part, Units, constant, joined, labelled
from unseen.reading.counting.wide import read_cells
from unseen.reading.formats.prose import read_prose
from unseen.reading.options import GROUPING, LABELS, Options
from unseen.reading.plan import Field, Plan, Question
from unseen.reading.planning.draft import shapes
from unseen.reading.planning.unlabelled import look_like_counts
from unseen.reading.tables.cells import JOINT, Naming, as_text, label_in
from unseen.reading.tables.table import HEAD_ROWS, TextTable, head_length
from unseen.reading.tables.vocabulary import KINDS, look_like_species, role_of
from unseen.reading.workspace import Workspace
from unseen.values.arguments import encode
from unseen.values.errors import InputError
from unseen.values.notes import rows_left_out
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Survey

FORMAT = "Python"


def read_object(source: Any, workspace: Workspace, called: str = "", name: str = "sample") -> Part:
    called, options = called or f"the {type(source).__name__}", workspace.options
    if isinstance(source, Spectrum):
        options.obey(["pool"], f"{called} is a histogram")
        return Part(Plan(called, FORMAT, "a histogram", layout="histogram"), {name: source})
    if isinstance(source, Survey):
        options.obey(GROUPING, f"{called} has been read")
        return Part(Plan(called, FORMAT, "a survey"), source)
    if fields := getattr(getattr(source, "dtype", None), "names", None):
        return read_table(_table(fields, source.tolist(), called, name), workspace)
    if isinstance(source, Mapping):
        return _mapping(source, called, name, workspace)
    if hasattr(source, "tocoo") or (isinstance(source, np.ndarray) and source.ndim == 2):
        return _matrix(source, called, workspace)
    if (
        not isinstance(source, Iterable)
        or isinstance(source, bytes)
        or getattr(source, "ndim", 1) != 1
    ):
        raise InputError(
            f"Cannot read {called}. Give a path, an open file, a list, a dictionary, an array "
            "of one or two dimensions, a data frame or a database."
        )
    values: Any = source if isinstance(source, np.ndarray) else list(source)
    if not len(values):
        raise InputError(f"Nothing was seen: {called} is empty.")
    if options.prose:
        text = "\n".join(map(as_text, values)).encode(errors="replace")
        return read_prose(text, called, name, workspace)
    if isinstance(values[0], Mapping):
        keys = list(dict.fromkeys(chain.from_iterable(values)))
        records = (map(record.get, keys) for record in values)
        return read_table(_table(keys, records, called, name), workspace)
    if isinstance(values[0], set) or _are_lists_of_names(values, options):
        return _named_samples(dict(enumerate(values)), called, workspace)
    if isinstance(values[0], list | np.ndarray):
        return _matrix(values, called, workspace)
    if options.shape != "items" and _are_counted_labels(values):
        return _mapping(dict(values), called, name, workspace)
    if _are_counts(values, called, options):
        labels = [str(number) for number in range(len(values))]
        cells = np.arange(len(values)), constant(0, len(values)), values
        plan = Plan(called, FORMAT, "a list of counts", layout="counts")
        return read_cells(plan, labels, [name], cells, workspace)
    return _items(values, called, name, workspace)


def _ask(problem: str, *names: str) -> Question:
    return Question(f"{problem[0].upper()}{problem[1:]}.", shapes(*names))


def _label(value: object) -> str:
    return JOINT.join(map(as_text, value)) if isinstance(value, tuple) else as_text(value)


def _are_lists_of_names(values: Sequence[Any], options: Options) -> bool:
    """Lists that are all of one length are more likely the rows of a table."""
    if not all(isinstance(row, list) and all(isinstance(v, str) for v in row) for row in values):
        return False
    return options.presence or len(set(map(len, values))) > 1


def _are_counted_labels(values: Sequence[Any]) -> bool:
    """Tell the pairs that `Counter.most_common` gives."""
    paired = all(isinstance(v, tuple) and len(v) == 2 and isinstance(v[1], Real) for v in values)
    return paired and len({_label(label) for label, _ in values}) == len(values)


def _are_columns(source: Mapping[Any, Any], options: Options) -> bool:
    named = options.kind or (len(source) > 1 and any(role_of(str(k)) in KINDS for k in source))
    lists = not any(isinstance(value, Mapping) for value in source.values())
    return bool(named) and lists and len(set(map(len, source.values()))) == 1


def _are_counts(values: Sequence[Any], called: str, options: Options) -> bool:
    if options.shape in ("counts", "items") or options.lines:
        return options.shape == "counts"
    first = values[:HEAD_ROWS]
    if not all(isinstance(value, Real) and not isinstance(value, bool) for value in first):
        return False
    if not look_like_counts(list(map(as_text, first))):
        raise _ask(f"{called} holds numbers that could be counts or labels", "counts", "items")
    return True


def _items(values: Sequence[Any], called: str, name: str, workspace: Workspace) -> Part:
    options = workspace.options
    shaped = ["shape"] * (options.shape in ("items", "records"))
    options.obey([*LABELS, *GROUPING, "lines", *shaped], f"{called} is a list of items")
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        unique, kind = np.unique(values, return_inverse=True)
        distinct = unique.tolist()
    else:
        try:
            distinct, kind = encode(values.tolist() if isinstance(values, np.ndarray) else values)
        except TypeError as error:
            raise InputError(f"The items of {called} cannot be told apart: {error}.") from None
    cells = list(map(_label, distinct))
    species = look_like_species(cells) and not (options.lines or options.verbatim)
    naming = Naming(species, options.fold_case, options.ignore, options.keep)
    ordered = not (options.unordered or options.presence or options.units)
    plan = Plan(called, FORMAT, "items", [Field("item", "kind", "a list of labels")], naming=naming)
    entries = kind, constant(0, len(kind)), constant(1, len(kind))
    blank = np.flatnonzero([not label_in(cell) for cell in cells])
    remarks = rows_left_out(int(np.isin(kind, blank).sum()), "without a kind")
    return labelled(plan, Units.named([name]).survey(cells, entries, ordered), workspace, remarks)


def _mapping(source: Mapping[Any, Any], called: str, name: str, workspace: Workspace) -> Part:
    # A mapping may iterate in one order and list its values in another, as NLTK's FreqDist does.
    options, counted, source = workspace.options, isinstance(source, Counter), dict(source.items())
    if source and all(isinstance(v, Sized) and not isinstance(v, str) for v in source.values()):
        if _are_columns(source, options):
            rows = zip(*source.values(), strict=True)
            return read_table(_table(source, rows, called, name), workspace)
        return _named_samples(source, called, workspace)
    if options.shape == "histogram":
        options.obey(["shape", "units", "presence", "pool"], f"{called} is a histogram")
        plan = Plan(called, FORMAT, "a histogram", layout="histogram")
        return Part(plan, {name: Spectrum(source, units=options.units)})
    numbered = source and all(isinstance(key, Real) for key in source)
    if numbered and not (options.shape or counted):
        raise _ask(f"the keys of {called} could be classes or labels", "histogram", "counts")
    cells = np.arange(len(source)), constant(0, len(source)), list(source.values())
    plan = Plan(
        called, FORMAT, "counts by kind", layout="long" if options.shape == "long" else "counts"
    )
    return read_cells(plan, list(map(_label, source)), [name], cells, workspace)


def _named_samples(source: Mapping[Any, Any], called: str, workspace: Workspace) -> Part:
    workspace.match(names := list(map(as_text, source)))
    parts = [
        read_object(value if len(value) else {}, workspace, f"{called}[{key!r}]", name)
        for (key, value), name in zip(source.items(), names, strict=True)
        if name not in workspace.options.ignore
    ]
    remarks = [remark for part in parts for remark in part.remarks]
    surveys = [part.found for part in parts if isinstance(part.found, Survey)]
    if not surveys:
        found = {name: each for part in parts for name, each in part.found.items()}
        return Part(Plan(called, FORMAT, "histograms", layout="histogram"), found)  # type: ignore[arg-type]
    if len(surveys) < len(parts):
        raise InputError(f"Give {called} either histograms or labelled samples, not both.")
    plan = max((part.plan for part in parts), key=lambda plan: plan.naming.species)
    survey, merged = joined(surveys, plan.naming)
    survey = replace(survey, ordered=all(each.ordered for each in surveys if each.kind.size))
    rows = [*dict.fromkeys(row for part in parts for row in part.plan.rows)]
    return Part(replace(plan, source=called, columns=(), rows=rows), survey, remarks + merged)


def _matrix(source: Any, called: str, workspace: Workspace) -> Part:
    """Rows and columns are named by their indices."""
    options = workspace.options
    wide = ("samples-by-kinds", "kinds-by-samples")
    if options.shape not in wide:
        raise _ask(f"the numbers in {called} do not tell which way it runs", *wide)
    if hasattr(source, "tocoo"):
        sparse = source.tocoo()
        shape, row, column, values = sparse.shape, sparse.row, sparse.col, sparse.data
    else:
        try:
            dense = np.asarray(source, dtype=None if isinstance(source, np.ndarray) else float)
        except ValueError as error:
            raise InputError(
                f"The rows of {called} must be counts, equally many: {error}"
            ) from None
        row, column = np.nonzero(dense)
        shape, values = dense.shape, dense[row, column]
    down, across = (list(map(str, range(length))) for length in shape)
    plan = Plan(called, FORMAT, options.shape.replace("-", " "), layout=options.shape)
    if options.shape == "kinds-by-samples":
        return read_cells(plan, down, across, (row, column, values), workspace)
    return read_cells(plan, across, down, (column, row, values), workspace)


def _table(keys: Iterable[Any], records: Iterable[Any], called: str, name: str) -> TextTable:
    header, rows = list(map(str, keys)), [list(map(as_text, record)) for record in records]
    head = rows[: head_length(len(header))]
    return TextTable(called, name, header, head, lambda: enumerate(rows, 1), FORMAT, delimiter=",")
