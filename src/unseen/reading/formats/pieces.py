"""Cut text at ASCII spaces and punctuation, and number the distinct pieces, at NumPy's speed.

Nearly every piece has been met before. A cache of 64-bit keys finds those for a whole block
at once, and only the rest go one by one through a dictionary. A piece of up to eight bytes is
its own key, and a longer one is hashed.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import count

import numpy as np
from numpy.typing import NDArray

from unseen.values.arguments import Integers

Codes = NDArray[np.int32]
Keys = NDArray[np.uint64]

BLOCK = 1 << 18
LONGEST_CACHED = 64
ODD = np.uint64(0x9E3779B97F4A7C15)
FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], dtype=np.uint64)
GAPS_TO_ZERO = bytes(b if b > 127 or chr(b).isalnum() or b == ord("'") else 0 for b in range(256))
GAP = re.compile(rb"[^\x80-\xff0-9A-Za-z']")


def numbered_pieces(data: bytes, progress: Callable[[float], object]) -> tuple[list[bytes], Codes]:
    """Return the distinct pieces of UTF-8 text, and the code of each piece in turn.

    >>> numbered_pieces(b"to be, or not to be", print)
    1.0
    ([b'to', b'be', b'or', b'not'], array([0, 1, 2, 3, 0, 1], dtype=int32))
    """
    bits = min(max(len(data).bit_length() - 5, 4), 22)
    cached_key, cached_code = np.zeros(1 << bits, np.uint64), np.zeros(1 << bits, np.int32)
    known: dict[bytes, int] = defaultdict(count().__next__)
    blocks, start = [cached_code[:0]], 0
    while start < len(data):
        stop = gap.end() if (gap := GAP.search(data, start + BLOCK)) else len(data)
        block = b"\0" + data[start:stop].translate(GAPS_TO_ZERO) + bytes(8)
        inside = np.frombuffer(block, np.uint8) != 0
        edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
        starts, stops = edges[::2], edges[1::2]
        lengths = stops - starts
        keys, too_long = _keys(block, starts, lengths), lengths > LONGEST_CACHED
        slots = ((keys * ODD) >> np.uint64(64 - bits)).view(np.int64)
        new = np.flatnonzero((cached_key.take(slots) != keys) | too_long)
        # Where another key has the slot, the neighbouring one serves.
        slots[new] ^= cached_key[slots[new]] != 0
        new = new[(cached_key[slots[new]] != keys[new]) | too_long[new]]
        codes = cached_code.take(slots)
        spans = map(slice, starts[new].tolist(), stops[new].tolist())
        codes[new] = np.fromiter(map(known.__getitem__, map(block.__getitem__, spans)), np.int32)
        # The first to come keeps a slot, since it is likely the commoner.
        new = new[(cached_key[slots[new]] == 0) & ~too_long[new]]
        cached_key[slots[new]], cached_code[slots[new]] = keys[new], codes[new]
        blocks.append(codes)
        start = stop
        progress(start / len(data))
    return list(known), np.concatenate(blocks)


def _keys(block: bytes, starts: Integers, lengths: Integers) -> Keys:
    eights: Keys = np.ndarray(len(block) - 7, "<u8", block, strides=(1,))
    keys = eights[starts] & FIRST_BYTES.take(lengths, mode="clip")
    longer = np.flatnonzero(lengths > 8)
    for offset in range(8, LONGEST_CACHED, 8):
        if not longer.size:
            break
        mixed = keys[longer] * ODD
        rest = eights[starts[longer] + offset] & FIRST_BYTES.take(
            lengths[longer] - offset, mode="clip"
        )
        keys[longer] = (mixed ^ (mixed >> np.uint64(32))) * ODD ^ rest
        longer = longer[lengths[longer] > offset + 8]
    return keys
