"""Tell a workbook's sheets of data from its notes, checklists and summaries."""

import re
from collections import Counter

from unseen.reading.options import Options
from unseen.reading.table import Table
from unseen.reading.vocabulary import KINDS, SAMPLES
from unseen.values.errors import InputError
from unseen.values.notes import listing

ASIDE = re.compile(r"about|info|legend|metadata|notes?|read ?me|summary|totals?", re.IGNORECASE)


def data_sheets(tables: dict[str, Table], options: Options) -> dict[str, Table]:
    """Set sheets aside by one test after another, unless a test would leave none."""
    for aside in (
        {name for name in tables if name in options.ignore},
        {name for name, t in tables.items() if not t.headed and "numbers" not in t.contents},
        {name for name in tables if ASIDE.fullmatch(name.strip())},
    ):
        tables = {name: table for name, table in tables.items() if name not in aside} or tables
    # Lists of names under one header, or with nothing beside them, are the species of the sites.
    if all(map(_lists_names, tables.values())):
        return tables
    headers = Counter(map(_header, tables.values()))
    return {name: t for name, t in tables.items() if headers[_header(t)] > 1 or not _lists_names(t)}


def names_kinds(table: Table, options: Options) -> bool:
    named = {name.casefold() for name in options.kind}
    return named <= {*_header(table)} if named else bool(table.head and table.with_role(*KINDS))


def check_alike(tables: dict[str, Table], source: str) -> None:
    """A sheet of another layout may be a summary or describe the sites, so it is not guessed at."""
    if len(set(map(_layout, tables.values()))) > 1:
        raise InputError(
            f"{source} has sheets that are laid out differently: {listing(tables)}. "
            "Choose one with --sheet NAME, or leave some out with --ignore NAME."
        )


def _header(table: Table) -> tuple[str, ...]:
    return tuple(name.casefold() for name in table.header if name)


def _layout(table: Table) -> tuple[bool, ...]:
    named = (bool(table.with_role(*roles)) for roles in (KINDS, SAMPLES, ["count"]))
    return (*named, _has_counts(table))


def _has_counts(table: Table) -> bool:
    columns = zip(table.roles, table.contents, strict=True)
    return any(role in (None, "count", "total") and held == "numbers" for role, held in columns)


def _lists_names(table: Table) -> bool:
    """A checklist gives each name once, and no counts."""
    names = list(filter(None, table.cells([*table.with_role(*KINDS), 0][0])))
    return len(set(names)) == len(names) and not _has_counts(table)
