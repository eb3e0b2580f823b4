"""Draws in their natural order, reduced to what a forecast needs to know of that order."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.values.arguments import NEVER_MISSING, Integers, encode, is_missing
from unseen.values.errors import InputError
from unseen.values.histories import BLOCKS, CUTS, EDGES, History, stretch_edges, summaries
from unseen.values.spectrum import Spectrum

# A file in more sorted parts than this, such as one a month, does say something about time.
MOST_PARTS = 8
# Lines added to a sorted file may start this many further runs for each kind.
STRAYS = 0.05


class Stream(Spectrum):
    """Draws in the order in which they came. Forecasts then concern what comes next.

    Beside the spectrum it keeps only the number of kinds with each pattern of presence in
    16 consecutive blocks, for the whole stream and for its first 1/2, 1/4, 1/8 and 1/16.

    >>> stream = Stream("abracadabra")
    >>> stream.draws, stream.kinds, stream[1]
    (11, 5, 2)
    >>> stream.unordered()
    Spectrum({1: 2, 2: 2, 5: 1})
    >>> Stream(sorted("abracadabra" * 5)).grouped
    True
    """

    patterns: Integers
    """The patterns of presence that occur: bit j stands for block j."""
    pattern_kinds: Integers
    """The number of kinds with each."""
    grouped: bool
    """Whether the draws were sorted or grouped by kind, which erased their order."""
    first_half: "Stream | None"
    """The stream cut in the middle. None after four halvings, or if too short."""

    def __init__(self, items: Iterable[Hashable]) -> None:
        draws = _as_array(items)
        run_starts = _run_starts(draws)
        summarised = Stream.from_summaries(
            summaries(draws),
            runs=int(np.count_nonzero(run_starts)),
            count_runs=lambda: Spectrum.from_items(draws[run_starts]),
        )
        vars(self).update(vars(summarised))

    @staticmethod
    def from_summaries(
        histories: Iterator[History], *, runs: int, count_runs: Callable[[], Spectrum]
    ) -> "Stream":
        """Build from draws too many to hold at once, which `summaries_by_share` has followed.

        A run is a row of equal draws.
        `count_runs` gives the number of kinds with each number of runs, and is called only
        if the total of `runs` hints at a sorted input.
        """
        whole = next(histories)
        stream = _stream_of(whole, histories)
        by_frequency = sorted_by_frequency(whole.class_patterns)
        vars(stream)["grouped"] = by_frequency or grouped_by_kind(stream, runs, count_runs)
        return stream

    def unordered(self) -> Spectrum:
        """Forget the order, so as to ask about a random further sample."""
        return self.independent()

    def timed(self) -> "Stream":
        """Vouch for the order, where kinds such as sessions each have one run and never return.

        >>> Stream("aabbbccddd" + "eeffggghh").timed().grouped
        False
        """
        stream = Stream.__new__(Stream)
        vars(stream).update(vars(self), grouped=False)
        vars(stream).pop("diagnosis", None)
        return stream

    def starts(self) -> Iterator["Stream"]:
        """Yield the first half, the first quarter and so on, as far as they are kept."""
        if self.first_half is not None:
            yield self.first_half
            yield from self.first_half.starts()

    def discoveries(self) -> dict[int, int]:
        """The discovery curve: the kinds seen after so many draws, at the end of each block.

        >>> Stream(range(1600)).discoveries()[700]
        700
        """
        curve, before = {}, dict(zip(EDGES, stretch_edges(self.draws).tolist(), strict=True))
        for halvings, part in enumerate((self, *self.starts())):
            for blocks in range(1, BLOCKS + 1):
                draws = before[blocks * CUTS[halvings] // BLOCKS]
                curve[draws] = int(part.pattern_kinds @ (part.patterns % (1 << blocks) > 0))
        return dict(sorted(curve.items()))

    def _identity(self) -> tuple[Hashable, ...]:
        order = (self.patterns.tobytes(), self.pattern_kinds.tobytes(), self.grouped)
        return (*super()._identity(), *order, self.first_half)

    def __repr__(self) -> str:
        return f"<Stream of {self.draws:,} draws, {self.kinds:,} kinds>"


def _as_array(items: Iterable[Hashable]) -> NDArray[Any]:
    if isinstance(items, Mapping | set | frozenset):
        raise InputError(
            f"A {type(items).__name__} has no order of draws. A Stream takes the draws "
            "themselves, one by one; for counts use Spectrum.from_counts."
        )
    if isinstance(items, np.ndarray) and items.dtype.kind in "biufSUM":
        draws = items[items == items] if items.dtype.kind in "fM" and items.ndim == 1 else items
    else:
        kinds, draws = encode(items)
        if not {*map(type, kinds)} <= NEVER_MISSING:
            draws = draws[~np.array(list(map(is_missing, kinds)), dtype=bool)[draws]]
    if draws.ndim != 1 or not draws.size:
        raise InputError(f"A Stream takes one row of at least one draw; found {draws.shape}.")
    return draws


def _run_starts(draws: NDArray[Any]) -> NDArray[np.bool_]:
    return np.append(True, draws[1:] != draws[:-1])


def _stream_of(whole: History, starts: Iterator[History]) -> Stream:
    stream = Stream.__new__(Stream)
    Spectrum.__init__(stream, dict(zip(whole.k.tolist(), whole.f.tolist(), strict=True)))
    half = next(starts, None) if stream.draws >= 2 * BLOCKS else None
    vars(stream).update(
        patterns=whole.patterns,
        pattern_kinds=whole.pattern_kinds,
        grouped=False,
        first_half=_stream_of(half, starts) if half else None,
    )
    return stream


def grouped_by_kind(sample: Spectrum, runs: int, count_runs: Callable[[], Spectrum]) -> bool:
    """Say whether each kind's draws stand together, in the whole or in each of a few parts.

    `count_runs` gives the kinds with each number of runs. It is dear, so it is asked last.
    """
    repeats, adjacent = sample.draws - sample.kinds, sample.draws - runs
    if runs - sample.kinds <= STRAYS * min(sample.kinds, repeats):
        return adjacent >= 3
    too_many_runs = runs > np.minimum(sample.k, MOST_PARTS) @ sample.f
    if too_many_runs or adjacent < max(10, repeats / MOST_PARTS / 2):
        return False
    by_runs = count_runs()
    parts, in_every_part = int(by_runs.k[-1]), int(by_runs.f[-1])
    in_one_part = 1 - (1 - 1 / parts) ** sample.k
    # Sorted parts pile the common kinds up at one run a part, where bursts leave a thin tail.
    piled_up = in_every_part >= max(min(5, sample.kinds), sample.f @ in_one_part**parts / 10)
    enough_adjacent = adjacent >= 0.8 * sample.f @ (sample.k - parts * in_one_part)
    return bool(parts <= MOST_PARTS and piled_up and enough_adjacent)


def sorted_by_frequency(classes: Integers) -> bool:
    """Say whether the kinds come in order of their counts, however ties are interleaved.

    For each k in turn, the bits of `classes` mark where its kinds are present, the earliest lowest.
    """
    return len(classes) >= 4 and any(
        (ranked[:-1] < 2 * (ranked[1:] & -ranked[1:])).all() for ranked in (classes, classes[::-1])
    )
