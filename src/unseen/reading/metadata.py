"""The second table of a study, which says what group each sample belongs to."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from unseen.reading.files import files_in, unpacked
from unseen.reading.formats.delimited import delimited_table
from unseen.reading.labels import clean
from unseen.reading.options import Options
from unseen.reading.sources import OLD_WORKBOOK, ZIP, paths_in
from unseen.reading.table import Table, as_text
from unseen.reading.tally import Place
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.notes import listing


def groups_in(options: Options, places: Iterable[Place]) -> dict[str, str]:
    """Map names to groups. The column of names is the one that matches the most places."""
    if isinstance(options.metadata, Mapping):
        return {clean(as_text(n)): clean(as_text(group)) for n, group in options.metadata.items()}
    with Workspace(Options(sample=options.group)) as workspace:
        table = _table(options.metadata, workspace)
        rows = [(line, list(map(clean, cells))) for line, cells in table.rows()]
    group, wanted = (
        table.column(options.group),
        {name for place in places for name in place if name},
    )
    matches = [len(wanted & {cells[c] for _, cells in rows}) for c in range(len(table.header))]
    key = max(
        range(len(matches)), key=lambda c: (matches[c], table.roles[c] == "sample", c != group)
    )
    if not matches[key]:
        raise InputError(
            f"No column of {table.source} names the samples {listing(sorted(wanted))}."
        )
    groups: dict[str, str] = {}
    for line, cells in rows:
        name = cells[key]
        # QIIME's second row, #q2:types, describes the columns.
        if not name or name in options.ignore or cells[0].startswith("#q2:"):
            continue
        if groups.setdefault(name, cells[group]) != cells[group]:
            raise InputError(f"{table.where(line, group)} puts {name!r} in a second group.")
    return groups


def _table(source: object, workspace: Workspace) -> Table:
    if paths := paths_in(source):
        try:
            return _file_table(paths[0], workspace)
        except OSError as error:
            raise InputError(f"Cannot read {paths[0]}: {error.strerror or error}.") from None
    from unseen.reading.formats.frames import frame_table

    table = frame_table(source, "metadata")
    if table is None:
        raise InputError("The metadata must be a file, a data frame or a dictionary of groups.")
    return replace(table, source="the metadata")


def _file_table(path: Path, workspace: Workspace) -> Table:
    file = unpacked(next(files_in(path, workspace)), workspace)
    if not file.start.startswith((ZIP, OLD_WORKBOOK)):
        return delimited_table(file, workspace)
    from unseen.reading.formats.workbook import sheet_with

    return sheet_with(str(workspace.options.sample), file, workspace)
