"""Python's own containers, NumPy arrays and sparse matrices."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from unseen.reading.formats.text import read_text
from unseen.reading.labels import JOINT, Naming
from unseen.reading.options import SHAPES, Options
from unseen.reading.shapes.choice import read_table
from unseen.reading.shapes.lists import look_like_counts
from unseen.reading.shapes.matrix import tally_of_cells
from unseen.reading.table import HEAD_ROWS, Table, as_text, head_length
from unseen.reading.tally import Part, Place, Tally, constant, joined
from unseen.reading.vocabulary import KINDS, look_like_species, role_of
from unseen.reading.workspace import Workspace
from unseen.values.arguments import encode
from unseen.values.errors import InputError
from unseen.values.notes import rows_left_out
from unseen.values.spectrum import Spectrum


def read_object(source: Any, workspace: Workspace, called: str = "", name: str = "sample") -> Part:
    called, options = called or f"the {type(source).__name__}", workspace.options
    if isinstance(source, Spectrum):
        return Part(called, "a histogram", {name: source})
    if fields := getattr(getattr(source, "dtype", None), "names", None):
        return read_table(_table(fields, source.tolist(), called, name), workspace)
    if isinstance(source, Mapping):
        return _mapping(source, called, name, workspace)
    if hasattr(source, "tocoo") or (isinstance(source, np.ndarray) and source.ndim == 2):
        return _matrix(source, called, options)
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
        return read_text(
            "\n".join(map(as_text, values)).encode(errors="replace"), called, name, options
        )
    if isinstance(values[0], Mapping):
        keys = list(dict.fromkeys(chain.from_iterable(values)))
        records = (map(record.get, keys) for record in values)
        return read_table(_table(keys, records, called, name), workspace)
    if isinstance(values[0], set) or _are_lists_of_names(values, options):
        return _named_samples(dict(enumerate(values)), called, workspace)
    if isinstance(values[0], list | np.ndarray):
        return _matrix(values, called, options)
    if options.shape != "items" and _are_counted_labels(values):
        return _mapping(dict(values), called, name, workspace)
    if _are_counts(values, called, options):
        labels = [str(number) for number in range(len(values))]
        cells = np.arange(len(values)), constant(0, len(values)), values
        return tally_of_cells(called, "a list of counts", labels, [name], cells, options)
    return _items(values, called, name, options)


def _ask(problem: str, *shapes: str) -> InputError:
    readings = " or ".join(f'shape="{shape}" ({SHAPES[shape]})' for shape in shapes)
    return InputError(f"{problem[0].upper()}{problem[1:]}. Give {readings}.")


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


def _items(values: Sequence[Any], called: str, name: str, options: Options) -> Part:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        unique, kind = np.unique(values, return_inverse=True)
        distinct = unique.tolist()
    else:
        try:
            distinct, kind = encode(values.tolist() if isinstance(values, np.ndarray) else values)
        except TypeError as error:
            raise InputError(f"The items of {called} cannot be told apart: {error}.") from None
    cells = list(map(_label, distinct))
    naming = Naming(look_like_species(cells), options.fold_case, options.ignore)
    place, count = constant(0, len(kind)), constant(1, len(kind))
    raw = Tally(cells, [Place(name)], kind, place, count, not options.unordered, naming)
    tally, remarks = raw.named(counted=False)
    return Part(
        called,
        "items",
        tally,
        remarks + rows_left_out(len(kind) - len(tally.kind), "without a kind"),
    )


def _mapping(source: Mapping[Any, Any], called: str, name: str, workspace: Workspace) -> Part:
    # A mapping may iterate in one order and list its values in another, as NLTK's FreqDist does.
    options, counted, source = workspace.options, isinstance(source, Counter), dict(source.items())
    if source and all(isinstance(v, Sized) and not isinstance(v, str) for v in source.values()):
        if _are_columns(source, options):
            rows = zip(*source.values(), strict=True)
            return read_table(_table(source, rows, called, name), workspace)
        return _named_samples(source, called, workspace)
    if options.shape == "histogram":
        return Part(called, "a histogram", {name: Spectrum(source, units=options.units)})
    numbered = source and all(isinstance(key, Real) for key in source)
    if numbered and not (options.shape or counted):
        raise _ask(f"the keys of {called} could be classes or labels", "histogram", "counts")
    cells = np.arange(len(source)), constant(0, len(source)), list(source.values())
    return tally_of_cells(
        called, "counts by kind", list(map(_label, source)), [name], cells, options
    )


def _named_samples(source: Mapping[Any, Any], called: str, workspace: Workspace) -> Part:
    parts = [
        read_object(value if len(value) else {}, workspace, f"{called}[{name!r}]", as_text(name))
        for name, value in source.items()
    ]
    remarks = [remark for part in parts for remark in part.remarks]
    spectra = [part.found for part in parts if isinstance(part.found, dict)]
    if len(spectra) == len(parts):
        return Part(called, "histograms", dict(chain.from_iterable(map(dict.items, spectra))))
    if spectra:
        raise InputError(f"Give {called} either histograms or labelled samples, not both.")
    tally, merged = joined(
        [part.found.in_memory() for part in parts if not isinstance(part.found, dict)]
    )
    return replace(parts[0], source=called, found=tally, remarks=remarks + merged)


def _matrix(source: Any, called: str, options: Options) -> Part:
    """Rows and columns are named by their indices."""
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
    if options.shape == "kinds-by-samples":
        return tally_of_cells(
            called, "kinds by samples", down, across, (row, column, values), options
        )
    return tally_of_cells(called, "samples by kinds", across, down, (column, row, values), options)


def _table(keys: Iterable[Any], records: Iterable[Any], called: str, name: str) -> Table:
    header, rows = list(map(str, keys)), [list(map(as_text, record)) for record in records]
    head = rows[: head_length(len(header))]
    return Table(called, name, header, head, lambda: enumerate(rows, 1), delimiter=",")
