"""Measure how a stream's order differs from a shuffle of the same draws."""

import numpy as np
from scipy.special import comb

from unseen.values.arguments import Floats, Integers
from unseen.values.histories import BLOCKS
from unseen.values.spectrum import Spectrum
from unseen.values.stream import Stream

HALF = BLOCKS // 2
FIRST_HALF = (1 << HALF) - 1
# Standard deviations from a shuffle, for a one-sided and a two-sided sign. About 1 shuffled
# stream in 100 shows one of the three signs by chance.
CONVINCING, CONVINCING_EITHER_WAY = 2.4, 2.7
# The closeness of two blocks falls by a factor of e over this many blocks.
REACH = 4
# Drift is judged on kinds in at most RARE blocks, with a few pairs added to steady small counts.
RARE, STEADYING_PAIRS = 6, 3


def order_shows(stream: Stream) -> bool:
    """Test for kinds that crowd into few blocks, keep to close ones, or favour one half."""
    if stream.draws < 2 * BLOCKS:
        return False
    # If every draw is merely written twice, it is the pairs that may be in random order,
    # and a pair can straddle neighbouring blocks.
    diagnosis = stream.diagnosis
    closeness = _closeness(stream, least_lag=1 if diagnosis.divisor == 1 else 2)
    return (
        max(_crowding(stream, diagnosis.sample), closeness) > CONVINCING
        or _lopsidedness(stream, diagnosis.sample) > CONVINCING_EITHER_WAY
    )


def presence(stream: Stream) -> Spectrum:
    """Treat the blocks as sampling units, so that a burst counts once.

    >>> presence(Stream("aa" * 13 + "bb" + "cc" + "aa"))
    Spectrum({1: 2, 14: 1}, units=16)
    """
    f = np.bincount(np.bitwise_count(stream.patterns), stream.pattern_kinds)
    return Spectrum(dict(enumerate(f.tolist())), units=BLOCKS)


def kinds_in_half(stream: Stream) -> float:
    """The mean number of kinds in an unbroken half of the stream, wherever it starts."""
    windows = [stream.pattern_kinds @ _within(stream, start, HALF) for start in range(HALF + 1)]
    return float(np.mean(windows))


def late_kinds(stream: Stream) -> int:
    """The kinds first seen in the second half."""
    return int(stream.pattern_kinds @ (stream.patterns & FIRST_HALF == 0))


def acceleration(stream: Stream) -> float:
    """The log of how many more kinds the first half misses than a typical half does."""
    return float(np.log((late_kinds(stream) + 0.5) / (stream.kinds - kinds_in_half(stream) + 0.5)))


def clumping(stream: Stream) -> float:
    """The log of how many more kinds a half misses than a random half would; 0 if no more.

    The first half counts instead of the typical one, if it misses more.
    """
    excess = (stream.kinds - kinds_in_half(stream) + 0.5) / (_missed_by_half(stream) + 0.5)
    return float(np.log(max(excess, 1)) + max(acceleration(stream), 0))


def drift(stream: Stream) -> float:
    """The log of how many more rare kinds near blocks share than far ones; 0 if no more.

    Neighbouring blocks are left out, since a short burst can straddle them.
    """
    present = np.bitwise_count(stream.patterns)
    weights = stream.pattern_kinds * (present <= RARE) / np.maximum(present - 1, 1)
    near, far = np.arange(2, 6), np.arange(7, BLOCKS)
    fair = (BLOCKS - near).sum() / (BLOCKS - far).sum()
    shared_near, shared_far = (_pairs(stream, lags).sum(axis=0) @ weights for lags in (near, far))
    ratio = (shared_near + STEADYING_PAIRS) / (fair * shared_far + STEADYING_PAIRS)
    return float(np.log(max(ratio, 1)))


def dominance(stream: Stream) -> float:
    """How far a few kinds, out of few, fill the stream: √(Simpson's index / kinds)."""
    return float(np.sqrt(stream.f @ (stream.k / stream.draws) ** 2 / stream.kinds))


def dispersion(stream: Stream) -> float:
    """The variance over the mean of the kinds peculiar to a block, apart from any trend."""
    peculiar = [stream.pattern_kinds @ (stream.patterns == 1 << block) for block in range(BLOCKS)]
    steps = np.diff(peculiar).astype(float)
    return float(max(np.mean(steps**2) / 2 / (np.mean(peculiar) + 0.1), 1))


def _within(stream: Stream, start: int, width: int) -> Integers:
    return (stream.patterns >> start & (1 << width) - 1).clip(max=1)


def _pairs(stream: Stream, lags: Integers) -> Floats:
    """For each lag and pattern, the pairs of the pattern's blocks that lie so far apart."""
    pairs = np.bitwise_count(stream.patterns & stream.patterns >> lags[:, None])
    return np.asarray(pairs, dtype=float)


def _missed_by_half(counts: Spectrum) -> float:
    return float(counts.f @ 0.5**counts.k)


def _crowding(stream: Stream, counts: Spectrum) -> float:
    """The shortfall of occupied blocks, in standard deviations of the occupancy problem."""
    one_empty, two_empty = (1 - 1 / BLOCKS) ** counts.k, (1 - 2 / BLOCKS) ** counts.k
    mean = counts.f @ (BLOCKS * (1 - one_empty))
    spread = BLOCKS * (one_empty + (BLOCKS - 1) * two_empty - BLOCKS * one_empty**2)
    return float((mean - presence(stream).draws - 0.5) / np.sqrt(counts.f @ spread + 0.25))


def _closeness(stream: Stream, least_lag: int) -> float:
    """How close together each kind's blocks lie, in standard deviations of a shuffle.

    In a shuffle a kind's m blocks are any m of the 16, which gives the exact mean and variance.
    """
    lags = np.arange(BLOCKS)
    by_lag = np.exp(-lags / REACH) * (lags >= least_lag)
    close = by_lag[np.abs(lags - lags[:, None])]
    total, same_pair = close.sum() / 2, (close**2).sum() / 2
    one_shared = (close.sum(axis=0) ** 2).sum() - 2 * same_pair
    none_shared = total**2 - same_pair - one_shared

    m = np.bitwise_count(stream.patterns)
    two, three, four = (comb(range(BLOCKS + 1), r)[m] / comb(BLOCKS, r) for r in (2, 3, 4))
    excess = by_lag @ _pairs(stream, lags) - two * total
    variance = two * same_pair + three * one_shared + four * none_shared - (two * total) ** 2
    weights = stream.pattern_kinds / m
    return float(weights @ excess / np.sqrt(weights @ (variance / m) + 1e-9))


def _lopsidedness(stream: Stream, counts: Spectrum) -> float:
    """The gap between the kinds peculiar to each half, in standard deviations of a shuffle."""
    only_early = stream.pattern_kinds @ (stream.patterns <= FIRST_HALF)
    return float(abs(late_kinds(stream) - only_early) / np.sqrt(2 * _missed_by_half(counts) + 1))
