"""Totals that are known by their numbers, whatever they are called."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading.numerals import number_in
from unseen.reading.table import Table
from unseen.reading.tally import Tally
from unseen.values.arguments import Integers

# Below these, a row or column could equal the sum of the others by chance.
FEWEST_SUMMED = 3
SMALLEST_TOTAL = 20


def sums_others(table: Table, column: int, others: list[int]) -> bool:
    """Tell whether a column is the sum of several others, in the first rows."""
    return len(others) > 1 and all(
        (number_in(row[column]) or 0) == sum(number_in(row[c]) or 0 for c in others)
        for row in table.head[:20]
    )


def without_margins(tally: Tally) -> tuple[Tally, list[str]]:
    """Drop a last kind, and a last sample, that is the sum of all those before it."""
    kinds, samples = list(tally.labels), [place.sample for place in tally.places]
    margins = []
    if _is_margin(kinds, tally.kind, tally.place, tally.count):
        margins.append(kinds[-1])
        tally = tally.relabelled([*kinds[:-1], ""])
    if _is_margin(samples, tally.place, tally.kind, tally.count):
        margins.append(samples[-1])
        place = np.where(tally.place == len(samples) - 1, -1, tally.place)
        tally = replace(tally, places=tally.places[:-1], place=place).relabelled(tally.labels)
    return tally, [f"left out {name}, the sum of the others" for name in dict.fromkeys(margins)]


def _is_margin(names: list[str], own: NDArray[Any], across: NDArray[Any], count: Integers) -> bool:
    last = own == len(names) - 1
    before, margin = (np.bincount(across, count * entries) for entries in (~last, last))
    telling = (
        len(names) > FEWEST_SUMMED
        and np.count_nonzero(margin) > 1
        and margin.sum() >= SMALLEST_TOTAL
    )
    # pandas calls its margins "All".
    return bool(telling or names[-1:] == ["All"]) and bool((before == margin).all())
