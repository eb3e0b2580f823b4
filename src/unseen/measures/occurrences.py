"""Which kind occurs in which unit, for the questions that a presence spectrum cannot answer."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from unseen.values.arguments import Integers, as_counts, encode
from unseen.values.errors import InputError

# Each unit lists its kinds, or gives {label: count}.
Units = Iterable[Iterable[Hashable]]


class Occurrences(NamedTuple):
    """One entry for each kind in each unit. Both are numbered from 0."""

    unit: Integers
    kind: Integers
    units: int
    """Empty ones included."""


def occurrences(units: Units) -> Occurrences:
    """Number the kinds of each unit. A Mapping of units is read by its values.

    >>> occurrences([["oak", "ash", "oak"], [], {"ash": 3, "elm": 0}])
    Occurrences(unit=array([0, 0, 2]), kind=array([0, 1, 1]), units=3)
    """
    held = [_kinds_in(unit) for unit in (units.values() if isinstance(units, Mapping) else units)]
    if not held:
        raise InputError("There are no units. Give the kinds found in each, empty units included.")
    unit = np.repeat(np.arange(len(held)), [len(kinds) for kinds in held])
    return Occurrences(unit, encode(chain.from_iterable(held))[1], len(held))


def _kinds_in(unit: Iterable[Hashable]) -> list[Hashable]:
    if isinstance(unit, Mapping):
        counts = as_counts(list(unit.values()), "Counts").tolist()
        return [kind for kind, count in zip(unit.keys(), counts, strict=True) if count]
    if isinstance(unit, str | bytes | np.ndarray) or not isinstance(unit, Iterable):
        raise InputError(
            f"Each unit must be a list or set of labels, or {{label: count}}; found "
            f"{type(unit).__name__}. For a table of counts use unseen.read_counts."
        )
    return list(dict.fromkeys(unit))
