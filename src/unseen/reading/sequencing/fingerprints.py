"""Names, tags and keys as 64-bit numbers, so that whole arrays of them sort and compare at once.

Among a billion molecules, the chance that any two share a fingerprint is 3%, and that would
change the count by one.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from unseen.values.arguments import Integers

Fingerprints = NDArray[np.uint64]
Octets = NDArray[np.uint8]

LONGEST_TEXT = 256
# Row n keeps the first n bytes of a text.
MASKS = (255 * np.tri(LONGEST_TEXT + 1, LONGEST_TEXT, -1, dtype=np.uint8)).view(np.uint64)
WEIGHTS = (2 * np.arange(LONGEST_TEXT // 8, dtype=np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)


def gather(data: Octets, places: Integers, dtype: DTypeLike) -> NDArray[Any]:
    """Read one value of `dtype` at each place, aligned or not."""
    width = np.dtype(dtype).itemsize
    windows: NDArray[np.void] = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    return windows[places].view(dtype)


def texts(data: Octets, starts: Integers, lengths: Integers) -> Fingerprints:
    """Copy out texts as rows of words, zero-filled. `data` ends in LONGEST_TEXT spare bytes."""
    lengths = np.minimum(lengths, LONGEST_TEXT)
    words = (int(lengths.max(initial=1)) + 7) // 8
    rows = gather(data, starts, f"V{8 * words}").view(np.uint64).reshape(-1, words)
    rows &= MASKS[:, :words].take(lengths, axis=0)
    return rows


def of_texts(rows: Fingerprints) -> Fingerprints:
    """Words of zeros add nothing, so the width of the rows does not matter. No text gives 0."""
    return _scrambled(rows) @ WEIGHTS[: rows.shape[1]]


def of_text(text: bytes) -> int:
    data = np.frombuffer(text + bytes(LONGEST_TEXT), np.uint8)
    return int(of_texts(texts(data, np.array([0]), np.array([len(text)])))[0])


def combined(first: Fingerprints | Integers, *others: Fingerprints | Integers) -> Fingerprints:
    """Give each row of the columns one fingerprint."""
    result = first.view(np.uint64)
    for column in others:
        result = _scrambled(result) + column.view(np.uint64)
    return result


def _scrambled(words: Fingerprints) -> Fingerprints:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014): one to one, and 0 stays 0."""
    words = words ^ (words >> np.uint64(30))
    words *= 0xBF58476D1CE4E5B9
    words ^= words >> 27
    words *= 0x94D049BB133111EB
    words ^= words >> 31
    return words
