"""The feature tables of microbiome pipelines: BIOM 1 (JSON), BIOM 2 (HDF5) and mothur's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import islice
from typing import Any

import numpy as np

from unseen.reading.counting import count_table, read_table
from unseen.reading.counting.part import Part
from unseen.reading.counting.wide import read_cells
from unseen.reading.files import File, damaged, hdf5_at
from unseen.reading.plan import Plan
from unseen.reading.planning import plan_for
from unseen.reading.tables.table import Row, TextTable, head_length
from unseen.reading.workspace import Workspace
from unseen.values.arguments import choose
from unseen.values.errors import InputError
from unseen.values.notes import listing


def read_biom_json(file: File, table: dict[str, Any], workspace: Workspace) -> Part:
    try:
        kinds, samples = ([str(entry["id"]) for entry in table[a]] for a in ("rows", "columns"))
        data = np.array(table["data"], dtype=float)
        if table["matrix_type"] == "dense":
            kind, sample = np.nonzero(data.reshape(len(kinds), len(samples)))
            values = data[kind, sample]
        else:
            kind, sample, values = data.reshape(-1, 3).T
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(file, repr(error)) from None
    return _part(file, kinds, samples, (kind, sample, values), workspace)


def read_biom_hdf5(file: File, workspace: Workspace) -> Part:
    if not find_spec("h5py"):
        raise InputError(f"{file.source} holds HDF5. To read it: pip install 'unseen[biom]'")
    try:
        with hdf5_at(file.path, file.source) as table:
            if "observation" not in table:
                raise InputError(f"{file.source} holds HDF5, but not a BIOM table.")
            kinds, samples = (
                [n.decode() for n in table[f"{a}/ids"][:]] for a in ("observation", "sample")
            )
            starts, kind, values = (
                table[f"sample/matrix/{n}"][:] for n in ("indptr", "indices", "data")
            )
    except (OSError, KeyError) as error:
        raise damaged(file, error) from None
    sample = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return _part(file, kinds, samples, (kind, sample, values), workspace)


def _part(
    file: File, kinds: list[str], samples: list[str], cells: Sequence[Any], workspace: Workspace
) -> Part:
    kind, sample, values = cells
    for indices, names in ((kind, kinds), (sample, samples)):
        if len(indices) != len(values) or ((indices < 0) | (indices >= len(names))).any():
            raise damaged(file, "a cell lies outside the table")
    return read_cells(Plan(file.source, "BIOM", "a BIOM table"), kinds, samples, cells, workspace)


def read_shared(file: File, workspace: Workspace) -> Part:
    """Read samples by OTUs, at the first label (distance) that they were cut at, or at another."""
    options = workspace.options
    workspace.used.add("otu_label")
    lines = [(number, line) for number, line in enumerate(file.lines(workspace), 1) if line.strip()]
    header = lines[0][1].split()
    body = [
        (n, line.split(None, 1)[0], line) for n, line in lines[1:] if not line.startswith("label")
    ]
    labels = {label: label for _, label, _ in body}
    if not labels:
        raise InputError(f"{file.source} has a header but no rows of data.")
    chosen = choose(labels, options.otu_label or next(iter(labels)), "OTU label")

    def rows() -> Iterator[Row]:
        for number, label, line in body:
            if label == chosen:
                cells = line.rstrip().split("\t")
                # A row's numOtus shows whether it is whole.
                if cells[2:3] != [str(len(cells) - 3)] or len(cells) > len(header):
                    raise InputError(
                        f"{file.source}, line {number} has {max(len(cells) - 3, 0):,} counts, "
                        "which numOtus or the header contradicts. Is the file cut short?"
                    )
                yield number, [cells[1], *cells[3:]] + [""] * (len(header) - len(cells))

    options.refuse("any_rank", because=f"{file.source} gives its kinds no higher ranks")
    table = _table(file, ["sample", *header[3:]], rows)
    plan, grid = plan_for(table, replace(options, shape=options.shape or "samples-by-kinds"))
    others = [label for label in labels if label != chosen]
    remarks = [f"{options.spell('otu_label')} would choose among {listing(others)}"] * bool(others)
    plan = replace(plan, shape=f"a mothur shared file at label {chosen}", remarks=remarks)
    return count_table(table, plan, grid, workspace)


def read_compressed_counts(file: File, workspace: Workspace) -> Part:
    """In a compressed count table, a row lists `group number,count` only where it has reads."""
    lines = [(n, line.split()) for n, line in enumerate(file.lines(workspace), 1) if line.strip()]
    if len(lines) < 4:
        raise InputError(f"{file.source} has a header but no rows of data.")
    groups = dict(pair.lstrip("#").partition(",")[::2] for pair in lines[1][1])

    def rows() -> Iterator[Row]:
        for number, cells in lines[3:]:
            counts = dict(pair.partition(",")[::2] for pair in cells[2:])
            total = sum(int(count) for count in counts.values() if count.isdecimal())
            if not counts.keys() <= groups.keys() or cells[1:2] != [str(total)]:
                raise InputError(
                    f"{file.source}, line {number}: the groups' counts do not add up to the "
                    "total. Is the file cut short?"
                )
            yield number, cells[:2] + [counts.get(group, "0") for group in groups]

    return read_table(_table(file, [*lines[2][1][:2], *groups.values()], rows), workspace)


def _table(file: File, header: list[str], rows: Any) -> TextTable:
    head = [cells for _, cells in islice(rows(), head_length(len(header)))]
    return TextTable(file.source, file.name, header, head, rows, "mothur", line_word="line")
