"""R's .rds and .rda files, and which of their objects hold the data.

An object is named as R would name it, such as `spider$Logged`, and `sheet` chooses by that name.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from unseen.reading.counting.part import Part
from unseen.reading.files import File, damaged
from unseen.reading.formats.r.counts import read_frame, read_phyloseq, read_sparse, read_vectors
from unseen.reading.formats.r.serialized import NULL, NUMBERS, Parser, RObject, Type
from unseen.reading.formats.r.tables import (
    ATOMIC,
    is_frame,
    labels_of,
    row_names,
    shape_of,
    table_of,
)
from unseen.reading.options import OptionError
from unseen.reading.plan import Question, Reading
from unseen.reading.tables.table import TextTable
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError, UnseenError
from unseen.values.notes import left_out, listing
from unseen.values.survey import Survey

DEEPEST_LIST = 3
MOST_OFFERED = 6
READ_WHOLE = {"phyloseq": read_phyloseq, "otu_table": read_phyloseq, "dgCMatrix": read_sparse}
WHAT_IS_READ = "a data frame, a matrix, a table, a vector, a phyloseq object or a list of them"


class Entry(NamedTuple):
    """An object that may hold data."""

    path: str
    name: str
    found: RObject
    members: list["Entry"]
    """Those of a list that hold data."""
    others: list[str]
    """The names of those that do not."""

    def walk(self) -> Iterator["Entry"]:
        yield self
        for member in self.members:
            yield from member.walk()

    @property
    def form(self) -> str:
        """Entries of one form may be read together."""
        found = self.found
        if self.members:
            return "list"
        if is_frame(found) or len(shape_of(found)) > 1 or found.type == Type.S4:
            return "table"
        return "numbers" if found.type in NUMBERS and not found.inherits("factor") else "items"

    @property
    def is_result(self) -> bool:
        """Whether it is a list of some package's own class."""
        return bool(self.members) and self.found.strings("class") not in ([], ["list"])

    @property
    def size(self) -> int:
        if self.members:
            return sum(member.size for member in self.members)
        if is_frame(self.found):
            return sum(len(each.value) for each in self.found.value if each.type in ATOMIC)
        slots = self.found.attributes
        cells = slots.get("otu_table") or slots.get("x") or self.found
        return len(cells.value) if cells.type in ATOMIC else 0


def read_r(file: File, workspace: Workspace) -> list[Part]:
    """Read the one object that holds data, or those that `sheet` names, and name the others."""
    with _reporting_damage(file):
        top = _entries(file, workspace)
        if workspace.options.sheet is None:
            return _read(top, file, workspace)
        workspace.used.add("sheet")
        chosen = _named(top, workspace.options.sheet, file)
        if len(chosen) == 1:
            return _read(chosen[0], file, workspace)
        return _together(Entry("", file.name, NULL, chosen, []), file, workspace)


def frame_with(column: str, file: File, workspace: Workspace) -> TextTable:
    """Return the first data frame that has a column, or else the first."""
    with _reporting_damage(file):
        top, sheet = _entries(file, workspace), workspace.options.sheet
        entries = _named(top, sheet, file) if sheet else top.walk()
        frames = [entry for entry in entries if is_frame(entry.found)]
        if not frames:
            raise InputError(f"{file.source} holds no data frame to describe the samples.")
        tables = (table_of(e.found, _source(e, file), e.name, numbered=True) for e in frames)
        return max(tables, key=lambda table: column.casefold() in map(str.casefold, table.header))


@contextmanager
def _reporting_damage(file: File) -> Iterator[None]:
    """R checks nothing as it saves, so an object's attributes may contradict its values."""
    try:
        yield
    except (ValueError, LookupError, TypeError) as error:
        if isinstance(error, UnseenError):
            raise
        raise damaged(file, f"an object is not what its attributes say ({error})") from error


def _entries(file: File, workspace: Workspace) -> Entry:
    if (key := (file, "R")) not in workspace.kept:
        workspace.kept[key] = Parser(file)
    parser: Parser = workspace.kept[key]
    if parser.needed_encoding:
        workspace.used.add("encoding")
    if "" in parser.saved:
        top = _entry("", file.name, parser.saved[""], 0)
    else:
        top = _list_entry("", file.name, NULL, list(parser.saved.items()), -1)
    if not top:
        raise InputError(f"{file.source} holds no data: expected {WHAT_IS_READ}.")
    return top


def _entry(path: str, name: str, found: RObject, depth: int) -> Entry | None:
    if found.inherits(*READ_WHOLE) or (is_frame(found) and found.value):
        return Entry(path, name, found, [], [])
    if found.inherits("dist", "phylo", "hclust"):
        return None
    if found.type == Type.LIST and depth < DEEPEST_LIST:
        names = found.strings("names") or [""] * len(found.value)
        return _list_entry(path, name, found, list(zip(names, found.value, strict=True)), depth)
    # In a list, a short vector may be a poor sample. Alone, it is a setting.
    least = 0 if depth and not shape_of(found) else 2
    holds_data = found.type in ATOMIC and len(found.value) >= least
    return Entry(path, name, found, [], []) if holds_data else None


def _list_entry(
    path: str, name: str, found: RObject, inside: list[tuple[str, RObject]], depth: int
) -> Entry | None:
    entries: dict[str, Entry | None] = {}
    for number, (own, each) in enumerate(inside, 1):
        own = f"{own} | {number}" if own in entries else own or str(number)
        # A hidden object, such as .Random.seed, is R's own.
        if depth >= 0 or not own.startswith("."):
            entries[own] = _entry(f"{path}${own}" if path else own, own, each, depth + 1)
    members = [entry for entry in entries.values() if entry]
    others = [own for own, entry in entries.items() if not entry]
    return Entry(path, name, found, members, others) if members else None


def _named(top: Entry, sheet: str, file: File) -> list[Entry]:
    """Find an object by its path, or by its own name. Commas join several."""
    every = list(top.walk())[1:]
    paths = {entry.name: entry for entry in reversed(every)} | {e.path: e for e in every}
    names = [sheet] if sheet in paths else list(dict.fromkeys(map(str.strip, sheet.split(","))))
    for name in names:
        if name not in paths:
            held = listing([entry.path for entry in every] or ["one object, with no name"], most=20)
            raise OptionError(f"{file.source} has no data named {name!r}. It holds {held}.")
    return [paths[name] for name in names]


def _source(entry: Entry, file: File) -> str:
    return f"{file.source}, object {entry.path}" if entry.path else file.source


def _read(entry: Entry, file: File, workspace: Workspace) -> list[Part]:
    if not entry.members:
        return [replace(_read_one(entry, _source(entry, file), workspace), name=entry.name)]
    workspace.match(member.name for member in entry.members)
    kept = [member for member in entry.members if member.name not in workspace.options.ignore]
    # Beside a table, a fitted model or a plot is no data, though it holds some.
    if any(member.form == "table" for member in kept):
        kept = [member for member in kept if not member.is_result]
    if not kept:
        raise InputError(f"Nothing is left of {_source(entry, file)}.")
    aside = [*entry.others, *sorted({m.name for m in entry.members} - {m.name for m in kept})]
    entry = entry._replace(members=kept)
    if len(kept) == 1 and (entry.found is NULL or kept[0].form in ("list", "table")):
        first, *rest = _read(kept[0], file, workspace)
    elif entry.found is NULL or entry.is_result:
        # A workspace often holds the same counts several times over.
        raise _which(entry, file, "holds several objects", offer_all=entry.found is NULL)
    elif not _are_alike(kept):
        raise _which(entry, file, "holds objects that are not alike")
    else:
        first, *rest = parts = _together(entry, file, workspace)
        kinds = [{*p.found.kinds} if isinstance(p.found, Survey) else set() for p in parts]
        if rest and any(map(max(kinds, key=len).isdisjoint, kinds)):
            raise _which(entry, file, "holds tables with no kinds in common", offer_all=True)
    return [replace(first, remarks=[*first.remarks, *left_out("object", aside)]), *rest]


def _are_alike(entries: list[Entry]) -> bool:
    """Tables of different sites share the names of some rows, or of some columns."""
    forms = {entry.form for entry in entries}
    if forms != {"table"}:
        return forms in ({"numbers"}, {"items"})
    rows = [{*row_names(entry.found)} for entry in entries]
    columns = [{*e.found.strings("names"), *labels_of(e.found, 1)} for e in entries]
    return any(not any(map(max(axis, key=len).isdisjoint, axis)) for axis in (rows, columns))


def _together(entry: Entry, file: File, workspace: Workspace) -> list[Part]:
    """Vectors are the samples of one input, while each table is an input, as a sheet is."""
    if {member.form for member in entry.members} in ({"numbers"}, {"items"}):
        vectors = {member.name: member.found for member in entry.members}
        return [read_vectors(vectors, _source(entry, file), workspace)]
    parts, doubts = [], list[Question]()
    for member in entry.members:
        try:
            parts += _read(member, file, workspace)
        except Question as doubt:
            doubts.append(doubt)
    if not doubts:
        return parts
    first = doubts[0]
    if parts or any(doubt.readings != first.readings for doubt in doubts):
        # What settles one table need not settle the next, which may only describe the sites.
        first.readings = [*_which(entry, file, "").readings, *first.readings]
    raise first


def _which(entry: Entry, file: File, problem: str, offer_all: bool = False) -> Question:
    members, paths = entry.members, [member.path for member in entry.members]
    largest = sorted(members, key=lambda member: -member.size)[:MOST_OFFERED]
    readings = [Reading(f"the object {each.path}", {"sheet": each.path}) for each in largest]
    if offer_all and len({m.form for m in members}) == 1 and len(members) <= MOST_OFFERED:
        readings.append(Reading("all of them", {"sheet": ",".join(paths)}))
    return Question(f"{_source(entry, file)} {problem}: {listing(paths, most=20)}.", readings)


def _read_one(entry: Entry, source: str, workspace: Workspace) -> Part:
    for name, reader in READ_WHOLE.items():
        if entry.found.inherits(name):
            return reader(entry.found, source, workspace)
    if entry.form == "table":
        return read_frame(entry.found, source, entry.name, workspace)
    return read_vectors({entry.name: entry.found}, source, workspace)
