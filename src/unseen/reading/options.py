"""How to read an input, where the input does not say so itself."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from unseen.values.arguments import choose
from unseen.values.errors import InputError

SHAPES = {
    "histogram": "a histogram: f kinds were seen k times",
    "counts": "a list of counts, one for each kind",
    "incidence": "lists of the number of units, then the units that hold each kind",
    "items": "one item a line",
    "records": "one record a row",
    "long": "a kind and its count in each row",
    "kinds-by-samples": "a kind in each row and a sample in each column",
    "samples-by-kinds": "a sample in each row and a kind in each column",
}
LONGEST_NGRAM = 100
LEAST_MEMORY = 250e6


@dataclass(frozen=True)
class Options:
    """The keywords of `read`. On the command line each is a flag of the same name."""

    shape: str | None = None
    kind: tuple[str, ...] = ()
    count: str | None = None
    sample: str | None = None
    ignore: tuple[str, ...] = ()
    sheet: str | None = None
    otu_label: str | None = None
    decimal: str | None = None
    unit: str | None = None
    presence: bool = False
    units: int | None = None
    metadata: object = None
    group: str | None = None
    pool: bool = False
    words: bool = False
    characters: bool = False
    lines: bool = False
    ngram: int = 1
    fold_case: bool | None = None
    order: str | None = None
    unordered: bool = False
    table: str | None = None
    memory: str | None = None
    umi: str | bool | None = None
    cell: str | bool | None = None
    gene: str | None = None
    key: str | None = None
    bed: str | None = None
    optical: bool | None = None
    command: tuple[str, ...] = ()
    """The command line that asked, if any. Messages then name flags, and not keywords."""
    progress: Callable[[float], object] = lambda share: None

    @staticmethod
    def of(keywords: dict[str, Any]) -> "Options":
        """Check a caller's keywords. One name will do where several are allowed."""
        for name in keywords:
            choose({field.name: field for field in fields(Options)}, name, "reading option")
        several: dict[str, Any] = {name: _names(keywords.get(name)) for name in ("kind", "ignore")}
        return Options(**keywords | several)

    def __post_init__(self) -> None:
        if self.shape is not None:
            choose(SHAPES, self.shape, "shape")
        if self.decimal is not None:
            choose({".": ".", ",": ","}, self.decimal, "decimal mark")
        if not 1 <= self.ngram <= LONGEST_NGRAM:
            raise InputError(f"--ngram must be from 1 to {LONGEST_NGRAM}; found {self.ngram}.")
        if self.units is not None and self.units < 1:
            raise InputError(f"--units must be at least 1; found {self.units}.")
        if self.metadata is not None and not (self.group or isinstance(self.metadata, dict)):
            raise InputError("--metadata needs --group, the column to pool the samples by.")
        if self.memory and self.memory_bytes < LEAST_MEMORY:
            raise InputError(f"--memory takes a size of 250MB or more; found {self.memory!r}.")
        if self.prose or self.lines:
            columns = ("shape", "kind", "count", "sample", "unit", "order")
            self.refuse(*columns, because="Plain text has no columns")
        self._refuse_two("words", "characters", "lines")
        self._refuse_two("order", "unordered")
        self._refuse_two("pool", "group")

    def spell(self, name: str, *value: object) -> str:
        """Write an option, with any value, as the caller would type it."""
        if not self.command:
            return f"{name}={value[0]!r}" if value else f"{name}="
        words = [str(each) for each in value if each is not True]
        return shlex.join([f"--{name.replace('_', '-')}", *words])

    def refuse(self, *names: str, because: str) -> None:
        """An option that would have no effect is an error, or its user would trust the result."""
        for name in names:
            given, default = getattr(self, name), getattr(Options, name)
            if type(given) is not type(default) or given != default:
                flag = name.replace("_", "-")
                raise InputError(f"{because}, so --{flag} does not apply.")

    def _refuse_two(self, *names: str) -> None:
        given = [f"--{name}" for name in names if getattr(self, name)]
        if len(given) > 1:
            raise InputError(f"Give only one of {' and '.join(given)}.")

    @property
    def prose(self) -> bool:
        return self.words or self.characters or self.ngram > 1

    @property
    def by_presence(self) -> bool:
        """Whether a kind counts once for each unit that holds it."""
        return self.presence or self.unit is not None

    @property
    def regroups(self) -> bool:
        """Whether the input's samples are joined into others."""
        return self.pool or self.presence or bool(self.group) or self.metadata is not None

    @property
    def memory_bytes(self) -> float:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([MGT])I?B?", str(self.memory).upper())
        return float(size[1]) * {"M": 1e6, "G": 1e9, "T": 1e12}[size[2]] if size else 0


def _names(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))
