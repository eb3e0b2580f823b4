"""Give a table's columns their parts: from the options, then from their names."""

from dataclasses import replace

from unseen.reading.database_query import Query
from unseen.reading.database_table import Table
from unseen.reading.options import Options
from unseen.reading.vocabulary import KINDS, SAMPLES, role_of
from unseen.values.errors import InputError


def completed(table: Table, options: Options) -> tuple[Options, list[str]]:
    """Fill in the columns that the names settle, as for a file, and say which were taken."""
    named = {*options.kind, *options.ignore, options.count, options.sample, options.unit}
    taken = {name.casefold() for name in named if name}

    def spare(*roles: str) -> list[str]:
        return [c for c in table.columns if role_of(c) in roles and c.casefold() not in taken]

    kind, counts, places = kind_columns(table, options.kind), spare("count"), spare(*SAMPLES)
    counts, places = ([c for c in columns if c not in kind] for columns in (counts, places))
    found = {} if options.kind else {"kind": kind[0]}
    # Whoever names a column such as user_id wants its rows counted, whatever else they hold.
    if counts and not options.count and any(role_of(column) in KINDS for column in kind):
        found["count"] = _only(table, counts, "count")
    needs_units = options.presence and not options.unit
    if places and not options.sample and (needs_units or not (options.kind or options.pool)):
        found["sample"] = _only(table, places, "sample")

    notes = [f"Took the column {name!r} for the {part}." for part, name in found.items()]
    count, sample = found.get("count", options.count), found.get("sample", options.sample)
    if counts and not count:
        notes.append(f"Each row is one draw. --count would sum a column such as {counts[0]!r}.")
    return replace(options, kind=kind, count=count, sample=sample), notes


def kind_columns(table: Table, named: tuple[str, ...]) -> tuple[str, ...]:
    """Return the columns named, or else the only one that could hold the kinds."""
    if named:
        return named
    telling = [column for column in table.columns if role_of(column) in KINDS]
    # Beside a genus, "species" may hold only the epithet, which different genera share.
    if len(telling) == 1 and "genus" not in map(str.casefold, table.columns):
        return (telling[0],)
    return (_only(table, list(table.columns), "kind"),)


def query_for(table: Table, options: Options) -> Query:
    """Write the columns of completed options as SQL."""
    count, sample, unit = (
        table.column(name) if name else None
        for name in (options.count, options.sample, options.unit)
    )
    if options.presence and not unit:
        if not sample:
            raise InputError("Presence data needs the column of sampling units: give --unit.")
        sample, unit = None, sample
    kind = tuple(map(table.column, options.kind))
    return Query(table.engine, table.source, kind, count, sample, unit, pool=options.pool)


def _only(table: Table, candidates: list[str], part: str) -> str:
    if len(candidates) != 1:
        listed = ", ".join(map(repr, candidates))
        raise InputError(f"{table.name}: choose the {part} column with --{part}, from {listed}.")
    return candidates[0]
