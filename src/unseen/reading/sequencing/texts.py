"""Columns of short texts, such as names and tags, handled a whole column at a time.

To be sorted and compared, a text becomes a 64-bit fingerprint. Among a billion molecules, the
chance that any two share one is 3%, and that would change the count by one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from unseen.values.arguments import Integers

Words = NDArray[np.uint64]
Octets = NDArray[np.uint8]
Mask = NDArray[np.bool_]

LONGEST_TEXT = 256
# Row n keeps the first n bytes of a text.
MASKS = (255 * np.tri(LONGEST_TEXT + 1, LONGEST_TEXT, -1, dtype=np.uint8)).view(np.uint64)
WEIGHTS = (2 * np.arange(LONGEST_TEXT // 8, dtype=np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
EVERY_BYTE = 0x0101010101010101


@dataclass(frozen=True)
class Texts:
    """Stretches of `data`, which ends in LONGEST_TEXT spare bytes. A missing text is empty.

    >>> names = Texts.of(["r1_ACG_TT", "r22_C_GA", "r3"])
    >>> names.fields(-2, -2, b"_").decoded(), names.fields(-2, -1, b"_").decoded()
    (['ACG', 'C', ''], ['ACG_TT', 'C_GA', ''])
    """

    data: Octets
    starts: Integers
    lengths: Integers

    @staticmethod
    def of(texts: Iterable[str]) -> "Texts":
        encoded = [text.encode() for text in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        data = np.frombuffer(b"".join([*encoded, bytes(LONGEST_TEXT)]), np.uint8)
        return Texts(data, np.cumsum(lengths) - lengths, lengths)

    def decoded(self, chosen: slice = slice(None)) -> list[str]:
        spans = zip(self.starts[chosen].tolist(), self.lengths[chosen].tolist(), strict=True)
        return [self.data[at : at + size].tobytes().decode(errors="replace") for at, size in spans]

    def part(self, begin: Integers | int, end: Integers) -> "Texts":
        """Slice each text."""
        begin = np.minimum(begin, self.lengths)
        return Texts(self.data, self.starts + begin, np.maximum(end - begin, 0))

    @cached_property
    def words(self) -> Words:
        """A row for each text, filled up with zeros."""
        lengths = np.minimum(self.lengths, LONGEST_TEXT)
        width = (int(lengths.max(initial=1)) + 7) // 8 or 1
        rows = gather(self.data, self.starts, f"V{8 * width}").view(np.uint64).reshape(-1, width)
        rows &= MASKS[:, :width].take(lengths, axis=0)
        return rows

    def fingerprints(self) -> Words:
        """Words of zeros add nothing, so the width of the rows does not matter. No text gives 0."""
        return _scrambled(self.words) @ WEIGHTS[: self.words.shape[1]]

    def marked(self, letters: bytes) -> Mask:
        """Mark in each row where any of the letters stands."""
        rows = self.words.view(np.uint8)
        marks: Mask = np.logical_or.reduce([rows == letter for letter in letters])
        return marks

    def find(self, letters: bytes) -> Integers:
        """Return the first place of any of the letters in each text, or else its length."""
        marks = self.marked(letters)
        first = marks.argmax(axis=1)
        return np.where((first > 0) | marks[:, 0], first, self.lengths)

    def fields(self, first: int, last: int, separators: bytes) -> "Texts":
        """Cut out a run of fields that follows a separator, counting back from -1 for the last."""
        marks = self.marked(separators)
        rows = np.arange(len(marks)) * marks.shape[1]
        cuts = np.append(np.flatnonzero(marks), marks.size)
        after = np.searchsorted(cuts, rows + marks.shape[1])
        whole = np.diff(after, prepend=0) >= -first
        begin = cuts.take(after + first, mode="clip") - rows + 1
        end = self.lengths if last == -1 else cuts.take(after + last + 1, mode="clip") - rows
        return self.part(begin * whole, end * whole)

    def bases(self) -> Words:
        """Pack up to 32 bases at two bits each, the first lowest. N passes for G."""
        codes = (self.words.view(np.uint8)[:, :32] >> 1) & 3
        return codes @ (4 ** np.arange(codes.shape[1], dtype=np.uint64))


def gather(data: Octets, places: Integers, dtype: DTypeLike) -> NDArray[Any]:
    """Read one value of `dtype` at each place, aligned or not."""
    width = np.dtype(dtype).itemsize
    windows: NDArray[np.void] = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    return windows[places].view(dtype)


def numbers_at(data: Octets, places: Integers) -> Words:
    """Read the number of up to seven digits that starts at each place. No digit gives 0.

    >>> numbers_at(Texts.of(["7:10452_x"]).data, np.array([0, 2, 8])).tolist()
    [7, 10452, 0]
    """
    # Each word holds eight letters. Those past the digits are shifted out, and neighbours
    # are then joined: digits into pairs, pairs into fours, and fours into the number.
    digits = gather(data, places, "<u8") ^ ord("0") * EVERY_BYTE
    others = (digits + (128 - 10) * EVERY_BYTE) & 128 * EVERY_BYTE
    digits <<= 71 - lowest_bit(others)
    pairs = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF
    fours = (pairs * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF
    numbers: Words = (fours * (10_000 << 32 | 1) >> 32) * (others > 0)
    return numbers


def lowest_bit(words: Words) -> Octets:
    """Return the place of the lowest bit that is set, or 64."""
    places: Octets = np.bitwise_count(~words & (words - 1))
    return places


def combined(first: Words | Integers, *others: Words | Integers) -> Words:
    """Give each row of the columns one fingerprint."""
    result = first.view(np.uint64)
    for column in others:
        result = _scrambled(result) + column.view(np.uint64)
    return result


def _scrambled(words: Words) -> Words:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014): one to one, and 0 stays 0."""
    words = words ^ (words >> np.uint64(30))
    words *= 0xBF58476D1CE4E5B9
    words ^= words >> 27
    words *= 0x94D049BB133111EB
    words ^= words >> 31
    return words
