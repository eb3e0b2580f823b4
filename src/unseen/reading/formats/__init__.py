"""Tell what a source is, a file by its first bytes, and hand it to the reader of its format.

Each reader is imported when its turn comes, so that a small file pays for nothing else.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

from unseen.reading import sequencing
from unseen.reading.counting import read_table
from unseen.reading.counting.part import Part
from unseen.reading.files import File, file_at, sample_name, spooled, unpacked
from unseen.reading.formats.delimited import delimited_table
from unseen.reading.formats.parquet import MAGIC, Parquet
from unseen.reading.options import MOLECULES, OptionError
from unseen.reading.tables.table import TextTable
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

ZIP = b"PK\x03\x04"
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
HDF5 = b"\x89HDF"
MOTHUR_SHARED = re.compile(rb"(\xef\xbb\xbf)?label\tGroup\tnum(Otus|ASVs)", re.IGNORECASE)
MOTHUR_COMPRESSED = b"#Compressed Format"
JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*(\{|"|\d[\d.]*\s*(,|\]\s*$)))')
UNREAD = {
    b"%PDF-": "PDF",
    b"(?s).{8}DUCK.\0\0": "a DuckDB database, which duckdb:FILE reads",
    b"SQLite format 3": "an SQLite database, which sqlite:FILE reads",
    b"[(]\xb5/\xfd": "zstd",
}
R_DATA = re.compile(rb"(RD[XBA][23]\n)?(X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n)")
MARKUP = re.compile(rb"(?i)\s*<(\?xml|!doctype|html)")
PLAIN_PACKAGES = ("builtins", "collections", "numpy", "unseen")


def paths_in(source: object) -> list[Path]:
    """Return the paths that a source names. A list of strings is a list of items, not of paths."""
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    if isinstance(source, list | tuple) and all(isinstance(item, os.PathLike) for item in source):
        return list(map(Path, source))
    return []


def read_in_memory(source: Any, workspace: Workspace) -> Iterator[Part]:
    """Read an open file, a frame, or one of Python's own containers."""
    from unseen.reading.formats.objects import read_object

    options = workspace.options
    if hasattr(source, "readline") or _is_serialized(source):
        yield from read_file(_file_of(source, workspace), workspace)
        return
    if options.shape != "items" and _are_file_names(source):
        raise InputError(
            "The list holds names of files. To read those, give each as a pathlib.Path. "
            f"To count the names themselves, give {options.spell('shape', 'items')}."
        )
    if isinstance(source, Iterator):
        source = workspace.kept.setdefault("items", list(source))
    table = _frame_table(source, "sample")
    if table and options.prose and len(table.header) == 1:
        source, table = [cells[0] for _, cells in table.rows()], None
    yield read_table(table, workspace) if table else read_object(source, workspace)


def _is_serialized(source: object) -> bool:
    """Tell what R's `serialize` gives, as reticulate passes it on."""
    return isinstance(source, bytes | bytearray) and R_DATA.match(source) is not None


def _file_of(source: Any, workspace: Workspace) -> File:
    if (key := ("stream", id(source))) not in workspace.kept:
        if _is_serialized(source):
            workspace.kept[key] = spooled(BytesIO(source), "the R object", "sample", workspace)
        else:
            name = str(getattr(source, "name", "sample"))
            workspace.kept[key] = spooled(source, name, sample_name(Path(name)), workspace)
    file: File = workspace.kept[key]
    return file


def _frame_table(source: object, name: str) -> TextTable | None:
    if type(source).__module__.partition(".")[0] in PLAIN_PACKAGES:
        return None
    from unseen.reading.formats.frames import frame_table

    return frame_table(source, name)


def _are_file_names(source: object) -> bool:
    names = source[:100] if isinstance(source, list | tuple) else []
    # Path.is_file would raise an error on a long text.
    files = (isinstance(n, str) and "." in n and os.path.isfile(n) for n in names)  # noqa: PTH113
    return bool(names) and all(files)


def read_parquet(parquet: Parquet, workspace: Workspace) -> Part:
    with parquet.reporting_damage():
        return read_table(parquet.table(workspace), workspace)


def read_file(file: File, workspace: Workspace, in_archive: bool = False) -> Iterator[Part]:
    options = workspace.options
    as_text = options.prose or options.lines or options.kind or options.shape
    if not (as_text and _may_be_table(file)) and sequencing.recognises(file.path):
        options.obey(MOLECULES, f"{file.source} holds the reads of a library")
        plan, spectra, remarks, notes = sequencing.read_molecules(
            file.path, file.source, file.name, options
        )
        yield Part(plan, spectra, remarks, notes)
        return
    file = unpacked(file, workspace)
    if file.start.startswith(ZIP):
        yield from _read_zip(file, workspace, in_archive)
    elif file.start.startswith(OLD_WORKBOOK):
        from unseen.reading.formats.workbook import read_workbook

        yield from read_workbook(file, workspace)
    elif R_DATA.match(file.start):
        from unseen.reading.formats.r import read_r

        yield from read_r(file, workspace)
    else:
        yield _read_plain(file, workspace)


def _may_be_table(file: File) -> bool:
    """Columns may be named in BED and the like, but BAM and CRAM have none."""
    return not (file.start.startswith(b"CRAM") or file.source.endswith(".bam"))


def _read_zip(file: File, workspace: Workspace, in_archive: bool) -> Iterator[Part]:
    from unseen.reading.formats import archives

    with archives.reporting_damage(file):
        if archives.is_workbook(file):
            from unseen.reading.formats.workbook import read_workbook

            yield from read_workbook(file, workspace)
        elif in_archive:
            raise InputError(f"{file.source} is an archive inside an archive. Unpack it first.")
        elif table := archives.occurrences_in(file, workspace):
            yield read_table(table, workspace)
        else:
            for member in archives.members_of(file, workspace):
                yield from read_file(member, workspace, in_archive=True)


def _read_plain(file: File, workspace: Workspace) -> Part:
    options, start = workspace.options, file.start
    for magic, name in UNREAD.items():
        if re.match(magic, start):
            raise InputError(f"{file.source} cannot be read as a file of data: it is {name}.")
    if start.startswith(MAGIC):
        return read_parquet(Parquet(file, [file.path]), workspace)
    if start.startswith(HDF5):
        from unseen.reading.formats.microbiome import read_biom_hdf5

        return read_biom_hdf5(file, workspace)
    if options.prose:
        from unseen.reading.formats.prose import read_prose

        return read_prose(file.in_utf8(workspace), file.source, file.name, workspace)
    if options.lines:
        return read_table(delimited_table(file, workspace), workspace)
    if MARKUP.match(start):
        raise InputError(
            f"{file.source} is HTML or XML. Save its table as CSV, or give "
            f"{options.spell('lines', True)} to count its lines."
        )
    if JSON.match(start):
        from unseen.reading.formats.records import read_json

        return read_json(file, workspace)
    if MOTHUR_SHARED.match(start) or start.startswith(MOTHUR_COMPRESSED):
        from unseen.reading.formats.microbiome import read_compressed_counts, read_shared

        return (read_shared if MOTHUR_SHARED.match(start) else read_compressed_counts)(
            file, workspace
        )
    return read_table(delimited_table(file, workspace), workspace)


def metadata_table(source: object, column: str, workspace: Workspace) -> TextTable:
    """Open the table that describes the samples. Of several sheets, take one with `column`."""
    if isinstance(source, Mapping):
        from unseen.reading.tables.cells import as_text

        rows = [[as_text(name), as_text(group)] for name, group in source.items()]
        return TextTable("the metadata", "", ["sample", column], rows, lambda: enumerate(rows, 1))
    if not (paths := paths_in(source)) and not _is_serialized(source):
        if table := _frame_table(source, "metadata"):
            return replace(table, source="the metadata")
        raise OptionError("The metadata must be a file, a data frame or a dictionary of groups.")
    file = unpacked(
        file_at(paths[0], workspace) if paths else _file_of(source, workspace), workspace
    )
    if R_DATA.match(file.start):
        from unseen.reading.formats.r import frame_with

        return frame_with(column, file, workspace)
    if file.start.startswith(MAGIC):
        return Parquet(file, [file.path]).table(workspace)
    if not file.start.startswith((ZIP, OLD_WORKBOOK)):
        return delimited_table(file, workspace)
    from unseen.reading.formats.workbook import sheet_with

    return sheet_with(column, file, workspace)
