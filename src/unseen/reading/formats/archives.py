"""Zip archives: a QIIME 2 artifact, a Darwin Core download, or zipped tables."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from unseen.reading.files import MOST_UNPACKED, File, damaged, sample_name, spooled
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

# A workbook is unpacked in memory, and any other archive on disk.
MOST_UNPACKED_WORKBOOK = 4_000_000_000
MOST_MEMBERS = 100_000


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
