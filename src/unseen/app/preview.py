"""The table as it was read, the controls that correct it, and the options that those stand for."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from unseen.app.controls import Menu
from unseen.app.data import Data, OnThePage, sheets_of
from unseen.reading.options import COLUMN_PARTS
from unseen.reading.tables.table import TextTable
from unseen.values.notes import Note

Options = Mapping[str, Any]
Roles = dict[int, str]

ROWS_SHOWN = 8
# Of a longer run of counts, only the ends are shown until the user asks for all.
RUN_SHOWN, MOST_COLUMNS = 5, 600
KINDS_DOWN, KINDS_ACROSS = WIDE = "kinds-by-samples", "samples-by-kinds"
ROLES = {
    "kind": "Species",
    "count": "Count",
    "sample": "Sample",
    "unit": "Sampling unit",
    "order": "Date or order",
    "none": "Not counted",
    "first": "Counts start here",
    "last": "Counts end here",
}
LAYOUTS: dict[str, Options] = {
    "Found automatically": {},
    "Species in rows, samples in columns": {"shape": KINDS_DOWN},
    "Samples in rows, species in columns": {"shape": KINDS_ACROSS},
    "A species and its count in each row": {"shape": "long"},
    "One individual in each row": {"shape": "records"},
    "A list of counts, without names": {"shape": "counts"},
    "A histogram: times seen, and how many": {"shape": "histogram"},
    "Number of units, then frequencies (iNEXT)": {"shape": "incidence"},
    "One name a line": {"lines": True},
    "A text, whose words are counted": {"words": True},
}
NUMBERS: dict[str, Options] = {
    "Found automatically": {},
    "Counts, even if they look like cover or 0/1": {"as_counts": True},
    "Presence or absence, with the samples as sampling units": {"presence": True},
    "Cover, biomass, or a list for each site": {"shares": True},
}
ENCODINGS = {
    "UTF-8": "utf-8",
    "Western European": "cp1252",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Japanese": "cp932",
    "Chinese, simplified": "gb18030",
    "Chinese, traditional": "big5",
    "Korean": "cp949",
}
TERMS = (
    "species,individuals",
    "taxa,individuals",
    "OTUs,reads",
    "ASVs,reads",
    "clonotypes,cells",
    "molecules,reads",
    "words,tokens",
)
# These hold of a file however its table is laid out.
OF_THE_FILE = ("sheet", "metadata_sheet", "encoding", "decimal")


class Column(NamedTuple):
    place: int
    name: str
    role: str
    reason: str
    cells: list[str]
    hidden: int
    """The columns before it that are not shown."""


def menus(data: Data) -> Iterator[Menu]:
    """Give the controls of reading. Each option stands for all the keywords that then hold."""
    own = data.reading.options

    def menu(
        name: str, label: str, edits: Mapping[str, Options], kept: Options | None = None
    ) -> Menu:
        rivals = {key for edit in edits.values() for key in edit}
        others = {n: v for n, v in (own if kept is None else kept).items() if n not in rivals}
        now = {n: v for n, v in own.items() if n in rivals}
        chosen = next((n for n, edit in enumerate(edits.values()) if edit == now), 0)
        return Menu(name, label, [(text, others | {**e}) for text, e in edits.items()], chosen)

    def one_of(key: str, none: str, values: Mapping[str, Any]) -> dict[str, Options]:
        return {none: {}} | {text: {key: value} for text, value in values.items()}

    sheets = {name: name for name in sheets_of(data.files[0])}
    if len(sheets) > 1:
        yield menu("sheet", "Sheet", one_of("sheet", "Found automatically", sheets), kept={})
    if data.sequenced:
        if any(
            p.format in ("Picard", "samtools markdup", "BAM", "CRAM", "SAM") for p in data.plans
        ):
            optical = one_of("optical", "Set aside", {"Counted as copies": False})
            yield menu("optical", "Optical duplicates", optical)
        return
    yield menu("layout", "Layout", LAYOUTS, {n: own[n] for n in OF_THE_FILE if n in own})
    if not data.unlabelled:
        yield menu("numbers", "The numbers are", NUMBERS)
        pools = {f"Pooled by {name}": (name,) for name in _groups(data)}
        pooling = one_of("group", "Each on its own", pools) | {"All as one": {"pool": True}}
        yield menu("pooling", "Samples", pooling)
    if data.reading.metadata:
        sheets = {name: name for name in sheets_of(data.reading.metadata)}
    if len(sheets) > 1:
        none = "The first" if data.reading.metadata else "None"
        yield menu("described", "Sheet of treatments", one_of("metadata_sheet", none, sheets))
    marks = one_of(
        "decimal", "Found automatically", {"Point, as in 1.5": ".", "Comma, as in 1,5": ","}
    )
    yield menu("decimal", "Decimal mark", marks)
    if not sheets_of(data.files[0]):
        yield menu(
            "encoding", "Text encoding", one_of("encoding", "Found automatically", ENCODINGS)
        )


def wording(data: Data) -> Menu:
    pairs = [(words.replace(",", " and "), words) for words in TERMS]
    return Menu("terms", "Speak of", [("What the file suggests", ""), *pairs]).at(
        data.reading.terms
    )


def _groups(data: Data) -> list[str]:
    """List the columns by which samples could be pooled."""
    table, plan, own = data.table, data.plan, []
    if table and plan and plan.layout != KINDS_DOWN:
        about = [c for c in plan.of("metadata", "sample") if c >= 0][:MOST_COLUMNS]
        own = [table.called(c) for c in about if 1 < len({*table.cells(c)}) < len(table.head)]
    return [*dict.fromkeys([*data.described_by, *own, *data.reading.options.get("group", ())])]


def can_be_corrected(data: Data) -> bool:
    """Histograms and bare lists have no columns of names."""
    plan = data.plan
    return bool(data.table) and (
        not plan or bool(data.problem) or plan.layout in (*WIDE, "long", "records", "items")
    )


def roles_of(data: Data) -> Roles:
    """Give the roles as the options would name them. Pooling turns samples into units."""
    options, plan, table = data.reading.options, data.plan, data.table
    if data.reading.roles is not None and data.problem:
        return dict(data.reading.roles)
    if not (plan and table):
        return {}
    roles: Roles = {}
    groups = {c for name in options.get("group", ()) for c in table.find(name)}
    for _, role, _, place in reversed(plan.columns):
        pooled = role == "sample" and place in groups and "metadata" not in data.options
        if role in COLUMN_PARTS and place >= 0 and not pooled:
            roles[place] = "sample" if role == "unit" and groups and "unit" not in options else role
    return roles


def columns_of(data: Data, table: TextTable, whole: bool) -> list[Column]:
    roles, shown = roles_of(data), []
    reasons = {each.place: each.reason for each in data.plan.columns} if data.plan else {}
    for _, places in groupby(
        range(len(table.header)), lambda c: (roles.get(c), table.contents[c] == "text")
    ):
        run = list(places)
        long = len(run) > (MOST_COLUMNS // 2 if whole else 4 * RUN_SHOWN)
        ends = MOST_COLUMNS // 4 if whole else RUN_SHOWN
        shown += run[:ends] + run[-ends:] if long else run
    shown = shown[:MOST_COLUMNS]
    return [
        Column(
            place,
            table.header[place] if table.headed else f"Column {place + 1}",
            roles.get(place, "none"),
            "" if data.problem else reasons.get(place, ""),
            [row[place] for row in table.head[:ROWS_SHOWN]],
            place - before - 1,
        )
        for before, place in zip([-1, *shown], shown, strict=False)
    ]


def with_role(data: Data, table: TextTable, place: int, role: str) -> Roles:
    roles = roles_of(data)
    if role in ("first", "last"):
        counted = [c for c in roles if roles[c] == "count"]
        # The other end stays, unless it lies on the wrong side.
        after, before = [c for c in counted if c > place], [c for c in counted if c < place]
        start = place if role == "first" else min(before, default=0)
        end = place if role == "last" else max(after, default=len(table.header) - 1)
        gaps = range(min(counted, default=0), max(counted, default=0))
        block = [
            c
            for c in range(start, end + 1)
            if c == place
            or roles.get(c) == "count"
            or (c not in gaps and c not in roles and table.contents[c] != "text")
        ]
        return {c: r for c, r in roles.items() if r != "count"} | dict.fromkeys(block, "count")
    if role == "order":
        roles = {c: own for c, own in roles.items() if own != "order"}
    return {c: own for c, own in (roles | {place: role}).items() if own != "none"}


def options_for(data: Data, roles: Roles) -> Options | None:
    """Return the options that give the columns these roles, if they are enough for a reading."""
    table, own = data.table, data.reading.options
    assert table
    of = _by_role(roles)
    if not (shape := _shape(data, of)):
        return None
    named: dict[str, Any] = {part: tuple(map(table.called, of[part])) for part in COLUMN_PARTS}
    named |= {"order": "".join(named["order"]), "shape": shape}
    given = {table.header[column].casefold() for column in roles}
    named["ignore"] = tuple(name for name in own.get("ignore", ()) if name.casefold() not in given)
    header = {*table.header}
    named["keep"] = tuple(name for name in own.get("keep", ()) if name not in header)
    if shape in WIDE:
        named |= _of_a_wide_table(data, table, of, named)
    stale = ("columns", "group", "lines", "words")
    return {name: value for name, value in own.items() if name not in stale} | named


def _by_role(roles: Roles) -> dict[str, list[int]]:
    return {part: sorted(c for c in roles if roles[c] == part) for part in COLUMN_PARTS}


def _shape(data: Data, of: Mapping[str, list[int]]) -> str:
    """Tell the layout from the roles. Rows need no labels to stay what they were."""
    counts, placed = of["count"], of["sample"] or of["unit"] or of["order"]
    was = data.reading.options.get("shape", data.plan and data.plan.layout)
    if counts and not placed and (was == KINDS_DOWN or (of["kind"] and counts[1:])):
        return KINDS_DOWN
    if of["kind"]:
        return "long" if counts else "records"
    return KINDS_ACROSS if counts[1:] else ""


def _of_a_wide_table(
    data: Data, table: TextTable, of: Mapping[str, list[int]], named: Options
) -> Options:
    """Name no more than has changed: the rest is already read as the user saw it."""
    own, before = data.reading.options, _by_role(roles_of(data))
    counts, dropped = of["count"], sorted({*before["count"]} - {*of["count"]})
    # A column that looks like a total, or holds text, is counted only if it is named.
    odd = [c for c in counts if table.roles[c] == "total" or table.contents[c] == "text"]
    edits = {"count": (), "keep": named["keep"] + tuple(map(table.called, odd))}
    if data.plans[1:] and "columns" not in own and {*counts} <= {*before["count"]}:
        # Other files and sheets have columns of their own.
        edits["ignore"] = named["ignore"] + tuple(table.header[c] for c in dropped)
    else:
        edits["columns"] = tuple(_spans(table, counts))
    # Once a column of samples is named, rows that share its label are added up.
    if "sample" not in own and of["sample"] == before["sample"] and not of["unit"]:
        edits["sample"] = ()
    return edits


def _spans(table: TextTable, columns: list[int]) -> Iterator[str]:
    for _, pairs in groupby(enumerate(columns), lambda pair: pair[1] - pair[0]):
        run = [column for _, column in pairs]
        yield f"{table.called(run[0])}:{table.called(run[-1])}"


def account_of(data: Data) -> Iterator[str]:
    """Say what was read. Rows of a wide table are added up by pooling, and by no role."""
    spell = OnThePage().spell
    pools = _groups(data) if data.plan and data.plan.layout == KINDS_ACROSS else []
    for note in map(data.terms.note, data.samples.notes):
        text = note
        for name in pools:
            text = text.replace(spell("sample", name), spell("group", name))
        yield note.reworded(text) if isinstance(note, Note) else text


def remarks_on(data: Data, table: TextTable) -> Iterator[str]:
    """Say what follows where columns share a role."""
    of, long = _by_role(roles_of(data)), data.plan and data.plan.layout not in WIDE
    for part, meaning in {
        "kind": "together name the species",
        "sample": "together name the sample",
        "count": "are added up",
    }.items():
        names = [table.header[column] for column in of[part]]
        if names[1:] and not data.problem and (long or part != "count"):
            yield f"The columns {', '.join(names[:-1])} and {names[-1]} {meaning}."
