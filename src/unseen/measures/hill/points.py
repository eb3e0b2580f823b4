"""Points on a sample's curves: as they are asked for, and as they are answered."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unseen.values.arguments import Floats, as_numbers
from unseen.values.errors import InputError
from unseen.values.estimate import Band
from unseen.values.notes import Note

HIGHEST_ORDER = 100
MOST_POINTS = 10**6

Mask = NDArray[np.bool_]


@dataclass
class Points:
    """Flat arrays, with an entry for each question."""

    q: Floats
    size: Floats
    coverage: Band
    hill: Band
    remarks: dict[Note, Mask]

    def notes(self) -> tuple[Note, ...]:
        return tuple(note for note, applies in self.remarks.items() if applies.any())

    def notes_by_point(self) -> list[tuple[Note, ...]]:
        applying = np.transpose(list(self.remarks.values())).tolist()
        return [tuple(compress(self.remarks, applies)) for applies in applying]

    def remark(self, note: Note, applies: Mask | bool = True) -> None:
        self.remarks[note] = self.remarks.get(note, np.zeros(len(self.q), dtype=bool)) | applies

    def withhold(self, which: Mask, *bands: Band) -> None:
        for band in bands:
            for field in band:
                field[which] = np.nan


def questions(q: ArrayLike, size: ArrayLike | None, coverage: ArrayLike | None) -> list[Floats]:
    """Check the orders and their levels, and broadcast them. No level is an infinite size."""
    orders = as_numbers(q, "q")
    if (orders > HIGHEST_ORDER).any():
        raise InputError(
            f"q may be at most {HIGHEST_ORDER}, where only the commonest kind still counts; "
            f"found {orders.max():g}."
        )
    if size is not None and coverage is not None:
        raise InputError("Give size or coverage, not both: either one fixes the other.")
    if coverage is None:
        levels = np.array(np.inf) if size is None else as_numbers(size, "size")
    elif ((levels := as_numbers(coverage, "coverage")) > 1).any():
        raise InputError(f"coverage is a share, such as 0.95; found {levels.max():g}.")
    try:
        both = np.broadcast_arrays(orders, levels)
    except ValueError:
        raise InputError(
            f"{orders.size} orders do not pair with {levels.size} levels. For every combination, "
            "give q as a column, such as [[0], [1], [2]], or use diversity_table."
        ) from None
    if both[0].size > MOST_POINTS:
        raise InputError(f"Ask for at most {MOST_POINTS:,} values; found {both[0].size:,}.")
    return list(both)
