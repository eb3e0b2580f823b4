"""The Plan: what each column and odd row of a source is taken for, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Role = Literal["kind", "count", "sample", "unit", "order", "metadata", "total", "ignored"]


class Field(NamedTuple):
    """A column, an odd row, or a tag of a read."""

    name: str
    role: Role
    reason: str


@dataclass(frozen=True)
class Plan:
    """How one file, sheet, frame or database table is read."""

    source: str
    format: str
    """What holds the data, such as "text", "Parquet" or "BAM"."""
    shape: str
    """How it is laid out, in the words that follow "Read FILE as"."""
    columns: Sequence[Field] = ()
    rows: Sequence[Field] = ()
    """The rows that hold no data, such as titles and totals."""
