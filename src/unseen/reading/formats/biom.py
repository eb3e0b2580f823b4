"""BIOM tables: version 1 is JSON, and version 2 is HDF5. Both stay sparse."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from unseen.reading.files import File, damaged
from unseen.reading.options import Options
from unseen.reading.shapes.matrix import tally_of_cells
from unseen.reading.tally import Part
from unseen.values.errors import InputError


def read_biom_json(file: File, table: dict[str, Any], options: Options) -> Part:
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
    return _part(file, kinds, samples, (kind, sample, values), options)


def read_biom_hdf5(file: File, options: Options) -> Part:
    if not find_spec("h5py"):
        raise InputError(f"{file.source} holds HDF5. To read it: pip install 'unseen[biom]'")
    import h5py

    try:
        with h5py.File(file.path) as table:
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
    return _part(file, kinds, samples, (kind, sample, values), options)


def _part(
    file: File, kinds: list[str], samples: list[str], cells: Sequence[Any], options: Options
) -> Part:
    kind, sample, values = cells
    for indices, names in ((kind, kinds), (sample, samples)):
        if len(indices) != len(values) or ((indices < 0) | (indices >= len(names))).any():
            raise damaged(file, "a cell lies outside the table")
    return tally_of_cells(file.source, "a BIOM table", kinds, samples, cells, options)
