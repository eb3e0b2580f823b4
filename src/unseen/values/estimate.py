"""The one result type: a value, its interval, and what to know about them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from unseen.values.arguments import Floats, check_confidence
from unseen.values.display import html_table, readable
from unseen.values.notes import Note


class Band(NamedTuple):
    """Values with their limits, as they pass between estimators."""

    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Estimate:
    """An answer with its interval. Array arguments give array fields, and numbers give floats.

    A limit that the data cannot set is infinite; a value that is withheld is NaN.
    In both cases `notes` says why.

    >>> print(Estimate(75.2, 48.0, 102.4, "good-toulmin"))
    75.2 (95%: 48 to 102), by good-toulmin
    """

    value: Any
    low: Any
    high: Any
    method: str
    notes: tuple[Note, ...] = ()
    confidence: float = 0.95

    def __post_init__(self) -> None:
        fields = np.broadcast_arrays(self.value, self.low, self.high)
        for name, field in zip(Band._fields, fields, strict=True):
            object.__setattr__(self, name, field.astype(float) if field.ndim else float(field))

    def triples(self) -> list[tuple[float, float, float]]:
        """List (value, low, high) for each answer."""
        columns = (np.ravel(field).tolist() for field in (self.value, self.low, self.high))
        return list(zip(*columns, strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and all(
            np.array_equal(mine, vars(other)[name], equal_nan=name in Band._fields)
            for name, mine in vars(self).items()
        )

    def __str__(self) -> str:
        lines = [
            f"{readable(value)} ({self.confidence * 100:g}%: {readable(low)} to {readable(high)})"
            for value, low, high in self.triples()
        ]
        return "\n".join(["\n".join(lines) + f", by {self.method}", *self.notes])

    def _repr_html_(self) -> str:
        notes = (f"{self.confidence * 100:g}% limits, by {self.method}.", *self.notes)
        return html_table(Band._fields, self.triples(), lambda row: map(readable, row), notes)


def normal_quantile(confidence: float) -> float:
    """Return z such that ±z standard deviations hold `confidence` of a normal distribution."""
    from scipy.special import ndtri

    check_confidence(confidence)
    return float(-ndtri((1 - confidence) / 2))
