"""Tell what a source is, a file by its first bytes, and hand it to the reader of its format.

Each reader is imported when its turn comes, so that a small file pays for nothing else.
"""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from unseen.reading import sequencing
from unseen.reading.files import File, files_in, sample_name, spooled, unpacked
from unseen.reading.formats.delimited import delimited_table
from unseen.reading.shapes.choice import read_table
from unseen.reading.tally import Part, Place, joined
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

ZIP = b"PK\x03\x04"
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
HDF5 = b"\x89HDF"
PARQUET = b"PAR1\x15"
MOTHUR = re.compile(rb"(\xef\xbb\xbf)?label\tGroup\tnum(Otus|ASVs)", re.IGNORECASE)
JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*(\{|"|\d[\d.]*\s*(,|\]\s*$)))')
UNREAD = {
    b"%PDF-": "PDF",
    b"SQLite format 3": "an SQLite database, which sqlite:FILE reads",
    b"\x28\xb5\x2f\xfd": "zstd",
}
UNCOUNTED = {
    rb"@.*\n[A-Za-z.]+\r?\n\+|>.*\n[A-Za-z*-]+\r?\n[>A-Za-z]": "holds sequences. Give their "
    "alignments or the histogram from a k-mer counter",
    rb"(?i)\s*<(\?xml|!doctype|html)": "is HTML or XML. Save its table as CSV",
}


def paths_in(source: object) -> list[Path]:
    """Return the paths that a source names. A list of strings is a list of items, not of paths."""
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    if isinstance(source, list | tuple) and all(isinstance(item, os.PathLike) for item in source):
        return list(map(Path, source))
    return []


def name_of(source: object) -> str:
    """Name the sample that pools all of a source."""
    paths = paths_in(source)
    return sample_name(paths[0].resolve()) if len(paths) == 1 and str(paths[0]) != "-" else "pooled"


def parts_of(source: Any, workspace: Workspace) -> Iterator[Part]:
    if paths := paths_in(source):
        for path in paths:
            yield from _read_path(path, workspace)
    elif hasattr(source, "readline"):
        name = str(getattr(source, "name", "sample"))
        yield from _read_file(spooled(source, name, sample_name(Path(name)), workspace), workspace)
    else:
        yield _read_in_memory(source, workspace)


def _read_in_memory(source: Any, workspace: Workspace) -> Part:
    from unseen.reading.formats.objects import read_object

    if workspace.options.shape != "items" and _are_file_names(source):
        raise InputError(
            "The list holds names of files. To read those, give each as a pathlib.Path. "
            'To count the names themselves, give shape="items".'
        )
    if type(source).__module__.partition(".")[0] not in (
        "builtins",
        "collections",
        "numpy",
        "unseen",
    ):
        from unseen.reading.formats.frames import frame_table

        if table := frame_table(source, "sample"):
            if workspace.options.prose and len(table.header) == 1:
                return read_object([cells[0] for _, cells in table.rows()], workspace)
            return read_table(table, workspace)
    return read_object(source, workspace)


def _are_file_names(source: object) -> bool:
    names = source[:100] if isinstance(source, list | tuple) else []
    # Path.is_file would raise an error on a long text.
    files = (isinstance(n, str) and "." in n and os.path.isfile(n) for n in names)  # noqa: PTH113
    return bool(names) and all(files)


def _read_path(path: Path, workspace: Workspace) -> Iterator[Part]:
    options = workspace.options
    try:
        if str(path) == "-":
            files = iter([spooled(sys.stdin.buffer, "stdin", "stdin", workspace)])
        else:
            files = files_in(path, workspace)
        parts = (part for file in files for part in _read_file(file, workspace))
        if path.is_dir() and options.prose and not options.regroups:
            yield _corpus(path, list(parts))
        else:
            yield from parts
    except OSError as error:
        name = str(error.filename or path)[:200]
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None


def _corpus(folder: Path, parts: list[Part]) -> Part:
    """A folder of texts is one sample."""
    tallies = [part.found.in_memory() for part in parts if not isinstance(part.found, dict)]
    tally, _ = joined([replace(t, places=[Place(folder.resolve().name)]) for t in tallies])
    remarks = list(dict.fromkeys(remark for part in parts for remark in part.remarks))
    return Part(str(folder), parts[0].how, tally, [f"joined its {len(parts):,} files", *remarks])


def _read_file(file: File, workspace: Workspace, in_archive: bool = False) -> Iterator[Part]:
    options = workspace.options
    chosen = options.prose or options.lines or options.kind or options.shape
    if not chosen and sequencing.recognises(file.path):
        yield _read_library(file, workspace)
        return
    file = unpacked(file, workspace)
    if file.start.startswith(ZIP):
        yield from _read_zip(file, workspace, in_archive)
    elif file.start.startswith(OLD_WORKBOOK):
        from unseen.reading.formats.workbook import read_workbook

        yield from read_workbook(file, workspace)
    else:
        yield _read_plain(file, workspace)


def _read_library(file: File, workspace: Workspace) -> Part:
    libraries, notes = sequencing.read_library(file.path, progress=workspace.options.progress)
    names = [file.name] if len(libraries) == 1 else libraries
    found = dict(zip(names, libraries.values(), strict=True))
    # The first note says how the file was read, and joins the account that every input gets.
    account, *others = (note.replace(str(file.path), file.source) for note in notes)
    how, *remarks = account.removeprefix(f"Read {file.source} as ").rstrip(".").split(": ")
    return Part(file.source, how, dict(found), remarks, notes=others)


def _read_zip(file: File, workspace: Workspace, in_archive: bool) -> Iterator[Part]:
    from unseen.reading.formats import archives

    with archives.reporting_damage(file):
        if archives.is_workbook(file):
            from unseen.reading.formats.workbook import read_workbook

            yield from read_workbook(file, workspace)
        elif in_archive:
            raise InputError(f"{file.source} is an archive inside an archive. Unpack it first.")
        else:
            for member in archives.members_of(file, workspace):
                yield from _read_file(member, workspace, in_archive=True)


def _read_plain(file: File, workspace: Workspace) -> Part:
    options, start = workspace.options, file.start
    for magic, name in UNREAD.items():
        if start.startswith(magic):
            raise InputError(f"{file.source} cannot be read as a file of data: it is {name}.")
    if start.startswith(HDF5):
        from unseen.reading.formats.biom import read_biom_hdf5

        return read_biom_hdf5(file, options)
    if start.startswith(PARQUET):
        from unseen.reading.formats.parquet import read_parquet

        return read_parquet(file, workspace)
    if options.prose:
        from unseen.reading.formats.text import read_text

        return read_text(file.in_utf8(), file.source, file.name, options)
    for pattern, advice in UNCOUNTED.items():
        if re.match(pattern, start) and not options.lines:
            raise InputError(f"{file.source} {advice}, or give --lines to count its lines.")
    if JSON.match(start) and not options.lines:
        from unseen.reading.formats.json_records import read_json

        return read_json(file, workspace)
    if MOTHUR.match(start):
        from unseen.reading.formats.mothur import read_mothur

        return read_mothur(file, workspace)
    return read_table(delimited_table(file, workspace), workspace)
