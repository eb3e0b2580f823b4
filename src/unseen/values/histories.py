"""Follow each kind through a stream: how often it has come, and in which blocks."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.values.arguments import Integers

BLOCKS = 16
HALVINGS = 4
# The stream, its first half, its first quarter and so on each fall into BLOCKS equal blocks.
# The edges of all those blocks cut it into 48 stretches.
# Edges are counted in steps, the length of the shortest block.
STEPS = BLOCKS << HALVINGS
EDGES = np.array(sorted({n << level for n in range(BLOCKS + 1) for level in range(HALVINGS + 1)}))
CUTS = [STEPS >> halvings for halvings in range(HALVINGS + 1)]
# About this many entries of the stretches' tallies are followed together.
GROUP = 1 << 19
# Up to this many draws, the stretches cost more to set up than the draws do to follow.
SHORT = 1 << 14
# Every so many entries are looked at, to set the fences between groups.
STRIDE = 1 << 10

# A stretch's distinct kinds, ascending, and how often each came.
Tally = tuple[NDArray[Any], Integers]

# What a byte of a pattern becomes when its blocks are joined in pairs.
PAIRED = np.array([sum((b >> 2 * n & 3 > 0) << n for n in range(4)) for b in range(256)], np.uint8)


class History(NamedTuple):
    """What is kept of the draws up to one of CUTS. In a pattern, bit j stands for block j."""

    k: Integers
    f: Integers
    class_patterns: Integers
    """For each k, the blocks that hold any of its kinds."""
    patterns: Integers
    pattern_kinds: Integers


class Stretch(NamedTuple):
    """The kinds in one stretch."""

    places: NDArray[Any]
    """Where they stand among the kinds that are followed."""
    times: Integers | int
    lone_times: Integers
    """The counts of those that are in no other stretch, and so need no following."""


def stretch_edges(draws: int) -> Integers:
    """The number of draws before each of EDGES."""
    return np.asarray(-(-EDGES * draws // STEPS))


def summaries(draws: NDArray[Any]) -> Iterator[History]:
    """Summarise the draws up to each of CUTS in turn."""
    if len(draws) > SHORT:
        return summaries_by_share([np.split(draws, stretch_edges(len(draws))[1:-1])])
    kind, step = (
        np.unique(draws, return_inverse=True)[1],
        np.arange(len(draws)) * STEPS // len(draws),
    )
    return (_at_once(kind[step < cut], step[step < cut] * BLOCKS // cut) for cut in CUTS)


def summaries_by_share(shares: Iterable[Iterable[NDArray[Any]]]) -> Iterator[History]:
    """Do the same where each share holds some kinds' draws in each stretch."""
    followed = [each for share in shares for each in _followed(share)]
    return map(_added, reversed([*zip(*followed, strict=True)]))


def _at_once(kind: Integers, block: Integers) -> History:
    histories = np.bincount(kind) << BLOCKS
    np.bitwise_or.at(histories, kind, 1 << block)
    histories = histories[histories > 0]
    return _summary(histories, np.ones_like(histories))


def _followed(share: Iterable[NDArray[Any]]) -> list[list[History]]:
    """Follow a share's kinds, in groups. A share that comes as an iterator is never held whole."""
    if not isinstance(share, list):
        return [*map(_by_search, _in_groups([*map(_tally, share)]))]
    if kinds := _own_places(share):
        return [[*_follow(kinds, (Stretch(part, 1, np.zeros(0, np.int64)) for part in share))]]
    if sum(map(len, share)) < GROUP:
        return _followed(iter(share))
    # NumPy lets other threads run while it sorts and searches.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return [*pool.map(_by_search, _in_groups([*pool.map(_tally, share)]))]


def _tally(draws: NDArray[Any]) -> Tally:
    return np.unique(draws, return_counts=True)


def _in_groups(tallies: list[Tally]) -> Iterator[list[Tally]]:
    """Part the kinds by ranges of their values, so that a group's tables fit the cache."""
    listed = np.concatenate([seen[::STRIDE] for seen, _ in tallies])
    fences = np.sort(listed)[GROUP // STRIDE :: GROUP // STRIDE]
    pieces = [
        zip(*(np.split(column, seen.searchsorted(fences)) for column in (seen, times)), strict=True)
        for seen, times in tallies
    ]
    return map(list, zip(*pieces, strict=True))


def _by_search(tallies: list[Tally]) -> list[History]:
    """Follow the kinds that recur, numbered by their places in a sorted list."""
    recurring = _recurring(np.concatenate([seen for seen, _ in tallies]))

    def stretch(seen: NDArray[Any], times: Integers) -> Stretch:
        places = np.searchsorted(recurring, seen)
        recurs = recurring[places] == seen
        return Stretch(places[recurs], times[recurs], times[~recurs])

    return [*_follow(len(recurring), (stretch(*tally) for tally in tallies))]


def _own_places(share: list[NDArray[Any]]) -> int:
    """Small whole numbers are their own places. Return how many they need, or 0 for others."""
    if share[0].dtype.kind not in "iu" or any(part.min(initial=0) < 0 for part in share):
        return 0
    largest = int(max(part.max(initial=0) for part in share))
    return largest + 1 if largest <= sum(map(len, share)) else 0


def _recurring(listed: NDArray[Any]) -> NDArray[Any]:
    """Return the kinds listed twice, and the greatest, so that every search lands among them."""
    listed.sort()
    repeats = np.append(False, listed[1:] == listed[:-1])
    return np.concatenate([listed[:-1].compress(repeats[:-1] > repeats[1:]), listed[-1:]])


def _follow(kinds: int, stretches: Iterator[Stretch]) -> Iterator[History]:
    """Yield a summary at each cut, the earliest first."""
    counts, patterns = np.zeros(kinds, dtype=np.int64), np.zeros(kinds, dtype="<u2")
    lone, cut = [], CUTS[-1]
    for (start, end), stretch in zip(pairwise(EDGES.tolist()), stretches, strict=True):
        np.add.at(counts, stretch.places, stretch.times)
        patterns[stretch.places] |= 1 << start * BLOCKS // cut
        lone.append((start, *np.unique(stretch.lone_times, return_counts=True)))
        if end == cut:
            seen = np.flatnonzero(patterns)
            parts = [np.unique(counts[seen] << BLOCKS | patterns[seen], return_counts=True)]
            parts += [(k << BLOCKS | 1 << step * BLOCKS // cut, f) for step, k, f in lone]
            yield _summary(*map(np.concatenate, zip(*parts, strict=True)))
            halves = PAIRED.take(patterns.view(np.uint8))
            patterns[:], cut = halves[::2] | halves[1::2] << 4, 2 * cut


def _summary(histories: Integers, kinds: Integers) -> History:
    """A history is a count with a pattern in its lowest bits."""
    counts, patterns = np.divmod(histories, 1 << BLOCKS)
    return _added([History(counts, kinds, patterns, patterns, kinds)])


def _added(parts: Sequence[History]) -> History:
    """Join summaries of different kinds, and list each class and each pattern once."""
    listed = History(*map(np.concatenate, zip(*parts, strict=True)))
    k, places = np.unique(listed.k, return_inverse=True)
    f, class_patterns = np.zeros_like(k), np.zeros_like(k)
    np.add.at(f, places, listed.f)
    np.bitwise_or.at(class_patterns, places, listed.class_patterns)
    patterns, places = np.unique(listed.patterns, return_inverse=True)
    kinds = np.bincount(places, listed.pattern_kinds).astype(np.int64)
    return History(k, f, class_patterns, patterns, kinds)
