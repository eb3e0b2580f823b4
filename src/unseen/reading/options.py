"""How to read an input, where the input does not say so itself."""

import codecs
import json
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from unseen.values.arguments import choose
from unseen.values.errors import InputError

SHAPES = {
    "histogram": "a histogram: f kinds were seen k times",
    "counts": "a list of counts, one for each kind",
    "incidence": "the number of units comes first, then the units that hold each kind",
    "items": "one item a line",
    "records": "one record a row",
    "long": "a kind and its count in each row",
    "kinds-by-samples": "a kind in each row and a sample in each column",
    "samples-by-kinds": "a sample in each row and a kind in each column",
}
LONGEST_NGRAM = 100
LEAST_MEMORY = 250e6

# The options in families, so that each kind of source can name those that it obeys.
COLUMN_PARTS = ("kind", "count", "sample", "unit", "order")
LABELS = ("ignore", "keep", "fold_case")
GROUPING = ("presence", "units", "metadata", "metadata_sheet", "group", "pool")
PROSE = ("words", "characters", "ngram")
MOLECULES = ("umi", "cell", "gene", "key", "bed", "optical")
NUMERALS = ("decimal", "missing", "as_counts")
# These concern the file around a table. One of the inputs must have a use for each.
CONTAINERS = ("sheet", "otu_label", "encoding", "table")
# These hold of any input: one without an order is unordered, and a small one needs no memory.
ALWAYS = ("ordered", "unordered", "independent", "shares", "memory", "progress")
REPEATABLE = ("kind", "count", "sample", "unit", "group", "columns", "ignore", "keep")
RIVALS = (
    ("words", "characters", "lines"),
    ("order", "ordered", "independent"),
    ("order", "ordered", "unordered"),
    ("pool", "group"),
)

Names = str | int | Sequence[str | int] | None


class OptionError(InputError):
    """The request is at fault, so other inputs would fare no better."""


@dataclass(frozen=True, kw_only=True)
class Keywords:
    """The keywords of `read`. On the command line each is a flag of the same name."""

    shape: str | None = None
    kind: Names = ()
    count: Names = ()
    sample: Names = ()
    columns: Names = ()
    ignore: Names = ()
    keep: Names = ()
    repeated: str | None = None
    any_rank: bool = False
    missing: int | None = None
    as_counts: bool = False
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    otu_label: str | None = None
    unit: Names = ()
    presence: bool = False
    units: int | None = None
    metadata: object = None
    metadata_sheet: str | None = None
    group: Names = ()
    pool: bool = False
    words: bool = False
    characters: bool = False
    lines: bool = False
    ngram: int = 1
    fold_case: bool | None = None
    order: str | None = None
    ordered: bool = False
    unordered: bool = False
    independent: bool = False
    umi: str | bool | None = None
    cell: str | bool | None = None
    gene: str | None = None
    key: str | None = None
    bed: str | None = None
    optical: bool | None = None
    table: str | None = None
    memory: str | None = None
    shares: bool = False
    progress: Callable[[float], object] = lambda share: None


KEYWORDS = {field.name: field.default for field in fields(Keywords)}


@dataclass(frozen=True, kw_only=True)
class Options(Keywords):
    """Checked keywords, and what the job at hand needs of the input."""

    kind: tuple[str, ...] = ()
    count: tuple[str, ...] = ()
    sample: tuple[str, ...] = ()
    unit: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()

    wants: Literal["spectra", "labels", "survey"] = "spectra"
    as_draws: bool = False
    """Whether the job takes labelled counts for draws, as every job does a spectrum's."""
    or_presence: bool = False
    """Whether presence in the samples answers the job too, where the table has only amounts."""
    compares: bool = False
    """Whether the job needs several samples, so that no reading that leaves one is offered."""
    about: tuple[str, ...] = ()
    """Columns that the job knows to describe the sites, such as a factor."""
    verbatim: bool = False
    """Whether every value is a kind as it stands, as for COUNT(DISTINCT)."""
    command: tuple[str, ...] = ()
    """The command line that asked, if any. Messages then name flags, and not keywords."""
    trial: bool = False
    """Whether a reading is only tried, to show its totals. A large table then gives its head."""
    watch: Callable[[Any], object] = lambda table: None
    """Hears each TextTable before it is planned."""

    @staticmethod
    def of(keywords: Mapping[str, Any], **job: Any) -> "Options":
        """Check a caller's keywords. One name will do where several are allowed."""
        for name in keywords:
            choose(KEYWORDS, name, "reading option")
        several: dict[str, Any] = {name: _names(keywords.get(name)) for name in REPEATABLE}
        # Labelled counts have no order, and are quicker without one.
        given = {**keywords, **several, **job}
        if job.get("wants") == "labels" or given.get("independent"):
            given["unordered"] = True
        return Options(**given)

    def __post_init__(self) -> None:
        if self.shape is not None:
            choose(SHAPES, self.shape, "shape")
        if self.decimal is not None:
            choose({".": ".", ",": ","}, self.decimal, "decimal mark")
        self._require("ngram", 1 <= self.ngram <= LONGEST_NGRAM, f"from 1 to {LONGEST_NGRAM}")
        self._require("units", self.units is None or self.units >= 1, "at least 1")
        self._require("missing", self.missing in (None, 0, 1), "0 or 1")
        self._require("repeated", self.repeated in (None, "add", "apart"), "add or apart")
        self._require("memory", not 0 <= self.memory_bytes < LEAST_MEMORY, "250MB or more")
        self._require("encoding", _is_encoding(self.encoding), "a name such as utf-8 or cp1252")
        grouped = self.group or isinstance(self.metadata, Mapping) or self.wants == "survey"
        if self.metadata is not None and not grouped:
            needs = f"{self.spell('metadata')} needs {self.spell('group')}"
            raise OptionError(f"{needs}, the column to pool the samples by.")
        if self.metadata is None:
            self.refuse("metadata_sheet", because=f"No {self.spell('metadata')} is given")
        if self.wants == "labels":
            self.refuse("order", "ordered", because="This question does not depend on the order")
        if self.lines:
            self.refuse("shape", "columns", *COLUMN_PARTS, because="Whole lines have no columns")
        if self.by_presence:
            self.refuse("as_counts", because="Presence needs no counts")
        if self.group and isinstance(self.metadata, Mapping):
            self.refuse("group", because="A dictionary of groups has no columns")
        for rivals in RIVALS:
            if len(given := [self.spell(name) for name in rivals if getattr(self, name)]) > 1:
                raise OptionError(f"Give only one of {' and '.join(given)}.")

    def _require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise OptionError(f"{self.spell(name)} must be {rule}; found {getattr(self, name)!r}.")

    def spell(self, name: str, *value: object) -> str:
        """Write an option, with any value, as the caller would type it.

        >>> Options().spell("kind", ("genus", "epithet"))
        'kind=["genus", "epithet"]'
        >>> Options(command=("unseen",)).spell("kind", ("genus", "the epithet"))
        "--kind genus --kind 'the epithet'"
        """
        values = [*value[0]] if value and isinstance(value[0], tuple) else [*value]
        if not self.command:
            given = values if values[1:] else values[0] if values else ""
            text = isinstance(given, str | list) and values
            return f"{name}={json.dumps(given, ensure_ascii=False) if text else given}"
        flag = f"--{name.replace('_', '-')}"
        if values and values[0] is False:
            return "--keep-case" if name == "fold_case" else f"--no-{name}"
        if not values or values[0] is True:
            return flag
        return " ".join(shlex.join([flag, str(each)]) for each in values)

    def edited(self, edits: Mapping[str, Any]) -> "Options":
        """Add options, as further flags on the command line would."""
        added = {name: getattr(self, name) + edits[name] for name in REPEATABLE if name in edits}
        return replace(self, **{**edits, **added})

    def given(self, name: str) -> bool:
        value, default = getattr(self, name), KEYWORDS[name]
        return type(value) is not type(default) or bool(value != default)

    def refuse(self, *names: str, because: str) -> None:
        """An option that would have no effect is an error, or its user would trust the result."""
        for name in filter(self.given, names):
            switched = [value] if isinstance(value := getattr(self, name), bool) else []
            raise OptionError(f"{because}, so {self.spell(name, *switched)} does not apply.")

    def obey(self, names: Iterable[str], because: str) -> None:
        """Refuse every option but those that a kind of source acts on."""
        obeyed = {*names, *ALWAYS, *CONTAINERS}
        self.refuse(*(name for name in KEYWORDS if name not in obeyed), because=because)

    @property
    def prose(self) -> bool:
        return self.words or self.characters or self.ngram > 1

    @property
    def by_presence(self) -> bool:
        """Whether a kind counts once for each unit that holds it."""
        return bool(self.presence or self.unit)

    @property
    def regroups(self) -> bool:
        """Whether the input's samples are joined into others."""
        return bool(self.pool or self.presence or self.group) or self.metadata is not None

    @property
    def memory_bytes(self) -> float:
        if self.memory is None:
            return float("inf")
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([MGT])I?B?", str(self.memory).upper())
        return float(size[1]) * {"M": 1e6, "G": 1e9, "T": 1e12}[size[2]] if size else 0


def _names(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    return tuple(dict.fromkeys(map(str, [given] if isinstance(given, str | int) else given)))


def _is_encoding(name: str | None) -> bool:
    try:
        return name is None or codecs.lookup(name)._is_text_encoding
    except LookupError:
        return False
