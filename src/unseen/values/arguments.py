"""Turn what callers pass into checked arrays and choices."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import count
from typing import TypeVar, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unseen.values.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Seed = Union[int, "np.random.Generator"]  # Quoted, or every command would import numpy.random.

# Floats hold every whole number up to here, so no count is ever rounded.
LARGEST_COUNT = 2**53
NEVER_MISSING = {str, bytes, int, tuple}

Choice = TypeVar("Choice")
Value = TypeVar("Value", bound=Hashable)


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """Return `values` as an array of finite floats, none negative."""
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a number or numbers: {error}.") from None
    wrong = numbers[~(np.isfinite(numbers) & (numbers >= 0))]
    if wrong.size:
        raise InputError(f"{name} must be finite and not negative; found {wrong[0]:g}.")
    return numbers


def as_counts(values: ArrayLike, name: str) -> Integers:
    """Return `values` as an array of whole numbers, none negative. 9.0 is a count."""
    numbers = as_numbers(values, name)
    fractions = numbers[numbers != np.floor(numbers)]
    if fractions.size:
        raise InputError(
            f"{name} must be whole; found {float(fractions[0])}. Use raw counts: "
            "proportions and normalised values hide which kinds were seen once."
        )
    if numbers.size and numbers.max() >= LARGEST_COUNT:
        raise InputError(f"{name} must be below 2^53; found {numbers.max():g}.")
    return numbers.astype(np.int64)


def is_missing(value: object) -> bool:
    """Tell None, NaN and NaT. Those of pandas are known by name, to spare importing it."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.floating | np.datetime64) and bool(value != value)


def check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95; found {confidence}.")


def choose(choices: Mapping[str, Choice], name: str, argument: str = "method") -> Choice:
    """Look `name` up, or list the names that exist."""
    if name not in choices:
        raise InputError(f"There is no {argument} {name!r}. Choose from: {', '.join(choices)}.")
    return choices[name]


def encode(values: Iterable[Value]) -> tuple[list[Value], Integers]:
    """Return the distinct values, and the place among them of every value."""
    places: dict[Value, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, values), dtype=np.int64)
    return list(places), codes
