"""Measure how the order of draws, or of units, differs from a shuffle."""

from functools import cached_property

import numpy as np
from scipy.special import comb, gammaln, pdtr

from unseen.values.arguments import Floats, Integers
from unseen.values.histories import BLOCKS
from unseen.values.spectrum import Spectrum
from unseen.values.stream import Stream

FEWEST_BLOCKS, SHUFFLES = 4, 400
# Standard deviations from a shuffle, for a one-sided and a two-sided sign. About 1 shuffled
# stream in 100 shows one of the three signs by chance.
CONVINCING, CONVINCING_EITHER_WAY = 2.4, 2.7
# The same for kinds that take turns, and the chance at which a lack of newcomers shows that.
TOO_EVEN, TOO_FEW = 3.7, 1e-4
# Drift is judged with a few pairs added, to steady small counts.
STEADYING_PAIRS = 3


class Blocks:
    """A sample in order, as the number of kinds with each pattern of presence in equal blocks.

    >>> Blocks(Stream("aa" * 13 + "bb" + "cc" + "aa")).presence
    Spectrum({1: 2, 14: 1}, units=16)
    """

    def __init__(self, sample: Spectrum) -> None:
        self.sample = sample
        if isinstance(sample, Stream):
            self.count, self.patterns, self.kinds = BLOCKS, sample.patterns, sample.pattern_kinds
            self.units, self.counts = 0, sample.diagnosis.sample
            return
        assert sample.replicates
        unit, kind, _ = sample.replicates.cells
        self.units = units = sample.replicates.units
        self.counts = Spectrum.from_counts(sample.replicates.homes, units=units)
        self.count = units // -(-units // BLOCKS)
        patterns = np.zeros(sample.kinds, dtype=np.int64)
        np.bitwise_or.at(patterns, kind, 1 << unit * self.count // units)
        self.patterns, self.kinds = np.unique(patterns, return_counts=True)

    @cached_property
    def presence(self) -> Spectrum:
        """The blocks as sampling units, so that a burst counts once."""
        f = np.bincount(np.bitwise_count(self.patterns), self.kinds)
        return Spectrum(dict(enumerate(f.tolist())), units=self.count)

    @cached_property
    def order_shows(self) -> bool:
        """Test for kinds that crowd into few blocks, keep to close ones, or favour one half."""
        if self._too_short:
            return False
        # If every draw is merely written twice, it is the pairs that may be in random order,
        # and a pair can straddle neighbouring blocks.
        repeated = not self.units and self.sample.diagnosis.divisor > 1
        closeness = self._unit_closeness() if self.units else self._closeness(1 + repeated)
        clumped = max(self._crowding(self.counts), closeness)
        return clumped > CONVINCING or self._lopsidedness() > CONVINCING_EITHER_WAY

    @cached_property
    def in_turn(self) -> bool:
        """Test for kinds that come round more regularly than chance, as polled hosts do."""
        if self._too_short or self.order_shows:
            return False
        counts = self.counts if self.units else self.sample
        crowding, (found, shares) = self._crowding(counts), self.latest()
        if crowding >= 0:
            return False
        expected = self._missed(counts, 1 - shares[:, None]) @ counts.f
        dried_up = (pdtr(found, expected) < TOO_FEW) & (found < expected / 4)
        return bool(dried_up.any() or crowding < -TOO_EVEN)

    def latest(self) -> tuple[Floats, Floats]:
        """The new kinds in the last sixteenth, eighth, quarter and half, and those shares."""
        last = np.unique(np.maximum(self.count // np.array([16, 8, 4, 2]), 1))
        return np.array([self.new_in_last(blocks) for blocks in last], float), last / self.count

    def new_in_last(self, blocks: int) -> int:
        return int(self.kinds @ ~self._within(0, self.count - blocks))

    def missed_by(self, width: int) -> float:
        """The mean number of kinds that so many blocks in a row miss, wherever they start."""
        starts = range(self.count - width + 1)
        return float(np.mean([self.kinds @ ~self._within(start, width) for start in starts]))

    @cached_property
    def exponent(self) -> float:
        """That of Heaps' law, from the kinds in a typical half to those in the whole."""
        half, kinds = self.count // 2, self.sample.kinds
        growth = (kinds + 0.5) / (kinds - self.missed_by(half))
        return float(min(np.log(growth) / np.log(self.count / half), 1))

    def quickening(self) -> float:
        """The log of how many more kinds the last half brought than is typical."""
        last = round(self.count / 2)
        return float(np.log((self.new_in_last(last) + 1) / (self.missed_by(self.count - last) + 1)))

    def surprise(self) -> float:
        """The log of how many more kinds the last half brought than the first foretold.

        The first half's own exponent stands in Heaps' law, so this is the sample's own backtest.
        """
        half, quarter = self.count // 2, max(self.count // 4, 1)
        seen = self.kinds @ self._within(0, half)
        typical = np.mean([self.kinds @ self._within(s, quarter) for s in range(quarter + 1)])
        foretold = seen * min((seen + 0.5) / (typical + 0.5) - 1, 1)
        return float(np.log1p(self.sample.kinds - seen) - np.log1p(np.maximum(foretold, 0)))

    def clumping(self) -> float:
        """The log of how many more kinds a half misses than a random half would; 0 if no more.

        The first half counts instead of the typical one, if it misses more.
        """
        half, counts = self.count // 2, self.counts if self.units else self.sample
        by_chance = self._missed(counts, half / self.count) @ counts.f
        excess = (self.missed_by(half) + 0.5) / (by_chance + 0.5)
        return float(np.log(max(float(excess), 1)) + max(self.quickening(), 0))

    def drift(self) -> float:
        """The log of how many more rare kinds near blocks share than far ones; 0 if no more.

        Neighbouring blocks are left out if they can be, since a short burst can straddle them.
        """
        present, count = np.bitwise_count(self.patterns), self.count
        weights = self.kinds * (present <= max(3 * count // 8, 2)) / np.maximum(present - 1, 1)
        near, far = np.arange(1 + (count > 8), count // 3 + 1), np.arange(count * 7 // 16, count)
        far = far[far > near[-1]]
        fair = (count - near).sum() / (count - far).sum()
        shared_near, shared_far = (self._pairs(lags).sum(axis=0) @ weights for lags in (near, far))
        ratio = (shared_near + STEADYING_PAIRS) / (fair * shared_far + STEADYING_PAIRS)
        return float(np.log(max(ratio, 1)))

    def replacement(self) -> float:
        """The share of the kinds at either end that blocks in a random order would not put there.

        It nears 1 where kinds come and go for good, and a fixed population explains nothing.
        """
        last, presence = max(self.count // 4, 1), self.presence
        by_chance = comb(last, presence.k) / comb(self.count, presence.k) @ presence.f
        ends = (self.kinds @ ~self._within(start, self.count - last) for start in (0, last))
        found = float(np.mean([*ends]))
        return max(found - float(by_chance), 0) / (found + 2)

    def unevenness(self) -> float:
        """The standard deviation of the log of the kinds in a block."""
        return float(np.log1p([self.kinds @ self._within(b, 1) for b in range(self.count)]).std())

    @cached_property
    def peculiar(self) -> Floats:
        """The kinds that each block alone holds."""
        return np.array([self.kinds @ (self.patterns == 1 << b) for b in range(self.count)], float)

    def dispersion(self) -> float:
        """The variance over the mean of the kinds peculiar to a block, apart from any trend."""
        steps = np.diff(self.peculiar)
        return float(max(np.mean(steps**2) / 2 / (self.peculiar.mean() + 0.1), 1))

    def irregularity(self) -> float:
        """The same for the discoveries in each block after the first, but from 0.1 to 1.

        It is small only where newcomers arrive by the clock.
        """
        found = np.diff([self.new_in_last(blocks) for blocks in range(self.count)])
        return float(min(0.1 + 2 * np.mean(np.diff(found) ** 2) / (found.mean() + 0.1), 1))

    @property
    def _too_short(self) -> bool:
        return self.count < FEWEST_BLOCKS if self.units else self.sample.draws < 2 * BLOCKS

    def _within(self, start: int, width: int) -> np.typing.NDArray[np.bool_]:
        return np.asarray(self.patterns >> start & (1 << width) - 1 > 0)

    def _pairs(self, lags: Integers) -> Floats:
        """For each lag and pattern, the pairs of the pattern's blocks that lie so far apart."""
        return np.asarray(np.bitwise_count(self.patterns & self.patterns >> lags[:, None]), float)

    def _missed(self, counts: Spectrum, share: Floats | float) -> Floats:
        """The chance that a random `share` of the sample misses a kind of each class."""
        if not self.units:
            return np.asarray((1 - share) ** counts.k)
        whole, rest = self.units + 1, self.units * (1 - share) + 1
        logs = gammaln(rest) - gammaln(np.maximum(rest - counts.k, 0))
        return np.asarray(np.exp(logs - gammaln(whole) + gammaln(whole - counts.k)))

    def _crowding(self, counts: Spectrum) -> float:
        """The shortfall of occupied blocks, in standard deviations of the occupancy problem."""
        if self.units:
            return self._unit_crowding()
        count = self.count
        one_empty, two_empty = (self._missed(counts, blocks / count) for blocks in (1, 2))
        mean = counts.f @ (count * (1 - one_empty))
        spread = count * (one_empty + (count - 1) * two_empty - count * one_empty**2)
        return float((mean - self.presence.draws - 0.5) / np.sqrt(counts.f @ spread + 0.25))

    def _unit_crowding(self) -> float:
        """How much more the units of a block share than any two do, in standard deviations."""
        assert self.sample.replicates
        (unit, kind, _), homes = self.sample.replicates.cells, self.sample.replicates.homes
        block = unit * self.count // self.units
        rare = (homes[kind] > 1) & (homes[kind] <= self.count)
        if self.units == self.count or not rare.any():
            return 0.0
        unit, kind, block = unit[rare], kind[rare], block[rare]
        own, sizes = np.bincount(unit) / len(unit), np.bincount(block) / len(unit)
        chance = (sizes @ sizes - own @ own) / (1 - own @ own)
        cells, together = np.unique(kind * self.count + block, return_counts=True)
        shared = (together * (together - 1) / (homes[cells // self.count] - 1)).sum()
        k = homes[np.unique(kind)]
        variance = 2 * chance * (1 - chance) * (k / (k - 1)).sum()
        variance *= self.sample.replicates.bundle
        return float((shared - chance * len(unit) - 1) / np.sqrt(variance + 1))

    def _unit_closeness(self) -> float:
        """How much more close blocks share, in standard deviations over orders of the blocks.

        This is Mantel's test, which holds however unequal the units are.
        """
        places = np.arange(self.count)
        present = self.patterns[:, None] >> places & 1
        shared = present.T * (self.kinds / present.sum(axis=1)) @ present
        np.fill_diagonal(shared, 0)
        sizes = np.sqrt(shared.sum(axis=0)) + 1e-9
        close = np.exp(-4 * np.abs(places - places[:, None]) / self.count)
        orders = np.random.default_rng(0).permuted(np.tile(places, (SHUFFLES, 1)), axis=1)
        orders[0] = places
        sums = (close[orders[:, :, None], orders[:, None]] * shared / np.outer(sizes, sizes)).sum(
            (1, 2)
        )
        return float((sums[0] - sums.mean()) / (sums.std() + 1e-9))

    def _closeness(self, least_lag: int) -> float:
        """How close together each kind's blocks lie, in standard deviations of a shuffle.

        In a shuffle a kind's m blocks are any m of them, which gives the exact mean and variance.
        """
        lags = np.arange(self.count)
        by_lag = np.exp(-4 * lags / self.count) * (lags >= least_lag)
        close = by_lag[np.abs(lags - lags[:, None])]
        total, same_pair = close.sum() / 2, (close**2).sum() / 2
        one_shared = (close.sum(axis=0) ** 2).sum() - 2 * same_pair
        none_shared = total**2 - same_pair - one_shared

        m, every = np.bitwise_count(self.patterns), range(self.count + 1)
        two, three, four = (comb(every, r)[m] / comb(self.count, r) for r in (2, 3, 4))
        excess = by_lag @ self._pairs(lags) - two * total
        variance = two * same_pair + three * one_shared + four * none_shared - (two * total) ** 2
        weights = self.kinds / m
        return float(weights @ excess / np.sqrt(weights @ (variance / m) + 1e-9))

    def _lopsidedness(self) -> float:
        """The gap between the kinds peculiar to each half, in standard deviations of a shuffle."""
        half = self.count // 2
        only_early = self.kinds @ ~self._within(half, self.count - half)
        variance = 2 * self._missed(self.counts, 1 - half / self.count) @ self.counts.f + 1
        # Uneven units add to it, by a factor that so few blocks show only roughly.
        variance *= 1.5 * self.dispersion() if self.units else 1
        return float(abs(self.new_in_last(half) - only_early) / np.sqrt(variance))
