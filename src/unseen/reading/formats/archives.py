"""Zip archives: a QIIME 2 artifact, a Darwin Core download, or zipped tables."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from unseen.reading.files import MOST_UNPACKED, File, damaged, sample_name, spooled
from unseen.reading.formats.delimited import delimited_table
from unseen.reading.formats.dialect import Dialect
from unseen.reading.tables.table import TextTable
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

# A workbook is unpacked in memory, and any other archive on disk.
MOST_UNPACKED_WORKBOOK = 4_000_000_000
MOST_MEMBERS = 100_000
MOST_DESCRIPTION = 10_000_000


@contextmanager
def reporting_damage(file: File) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise damaged(file, error) from None


def is_workbook(file: File) -> bool:
    """Tell a workbook from other archives, and refuse either if it is past the limits."""
    with ZipFile(file.path) as archive:
        members = archive.infolist()
    workbook = any(m.filename.startswith(("xl/workbook.", "content.xml")) for m in members)
    limit = MOST_UNPACKED_WORKBOOK if workbook else MOST_UNPACKED
    if sum(member.file_size for member in members) > limit or len(members) > MOST_MEMBERS:
        raise InputError(
            f"{file.source} unpacks to more than the limit of {limit / 1e9:g} GB "
            f"or {MOST_MEMBERS:,} files."
        )
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{file.source} is locked with a password. Unpack it first.")
    return workbook


def members_of(file: File, workspace: Workspace) -> Iterator[File]:
    """Unpack the members that hold data. A lone one is named after the archive."""
    with ZipFile(file.path) as archive:
        names = _data_members(file, archive.namelist())
        for name in names:
            sample = file.name if len(names) == 1 else sample_name(Path(name))
            with archive.open(name) as member:
                yield spooled(member, f"{file.source}:{Path(name).name}", sample, workspace)


def _data_members(file: File, names: list[str]) -> list[str]:
    if any(name.endswith("/VERSION") for name in names):
        tables = [n for n in names if n.count("/") == 2 and n.endswith("/data/feature-table.biom")]
        if not tables:
            raise InputError(f"{file.source} is a QIIME 2 artifact, but not a FeatureTable.")
        return tables
    if "occurrence.txt" in names:
        return ["occurrence.txt"]
    if "[Content_Types].xml" in names:
        raise InputError(f"{file.source} is an Office document. Save it as plain text or CSV.")
    hidden = (".", "__MACOSX")
    return sorted(
        n for n in names if n[-1] != "/" and not any(p.startswith(hidden) for p in n.split("/"))
    )


def occurrences_in(file: File, workspace: Workspace) -> TextTable | None:
    """Read the occurrences of a Darwin Core archive as meta.xml describes them, if it is one."""
    with ZipFile(file.path) as archive:
        metas = [m for m in archive.infolist() if Path(m.filename).name == "meta.xml"]
        if not metas or metas[0].file_size > MOST_DESCRIPTION:
            return None
        try:
            described = list(ElementTree.fromstring(archive.read(metas[0])))
        except ElementTree.ParseError as error:
            raise damaged(file, f"meta.xml: {error}") from None
        cores = [each for each in described if each.get("rowType", "").endswith("/Occurrence")]
        if described and not cores:
            raise InputError(f"{file.source} is a Darwin Core archive without occurrences.")
        if not cores:
            return None
        core, names = (
            cores[0],
            [each.text or "" for each in cores[0].findall("{*}files/{*}location")],
        )
        if len(names) != 1:
            raise InputError(
                f"{file.source} has its occurrences in several files. Unpack it first."
            )
        path = (Path(metas[0].filename).parent / names[0].strip()).as_posix()
        if path not in archive.namelist():
            raise damaged(file, f"it lacks {path}")
        with archive.open(path) as member:
            data = spooled(member, f"{file.source}:{Path(path).name}", file.name, workspace)
    # The defaults are those of the standard's text guide.
    delimiter = core.get("fieldsTerminatedBy", ",").replace("\\t", "\t")
    dialect = Dialect(delimiter[:1], quoted=core.get("fieldsEnclosedBy", '"') == '"')
    data = replace(data, stated_encoding=data.stated_encoding or core.get("encoding", "utf-8"))
    first = next(dialect.split(islice(data.lines(workspace, glance=True), 1)), (0, []))[1]
    headed = core.get("ignoreHeaderLines", "0") != "0"
    header = [name.strip() if headed else "" for name in first]
    for each in core:
        term, index = (
            each.get("term", each.tag).replace("}", "/").rpartition("/")[2],
            each.get("index", ""),
        )
        if index.isdecimal() and int(index) < len(header):
            known = {"id": header[int(index)] or "occurrenceID", "coreid": "eventID"}
            header[int(index)] = known.get(term, term)
    header = [
        name if header.index(name) == c else f"{name} {c + 1}" for c, name in enumerate(header)
    ]
    table = delimited_table(data, workspace, dialect, None if headed else header)
    return replace(table, header=header + table.header[len(header) :], format="Darwin Core archive")
