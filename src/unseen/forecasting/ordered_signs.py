"""Measure how the order of draws, or of units, differs from a shuffle."""

from functools import cached_property

import numpy as np
from scipy.special import bdtrc, comb, gammaln, pdtr

from unseen.values.arguments import Floats, Integers
from unseen.values.histories import BLOCKS
from unseen.values.spectrum import Spectrum
from unseen.values.stream import Stream

FEWEST_BLOCKS, SHUFFLES = 4, 400
# Standard deviations from a shuffle, for a one-sided and a two-sided sign. About 1 shuffled
# stream in 100 shows one of the three signs by chance.
CONVINCING, CONVINCING_EITHER_WAY = 2.4, 2.7
# The same for kinds that take turns, and the chance at which a lack of newcomers shows that.
TOO_EVEN, TOO_FEW = 3.0, 1e-4
# Real streams with no sign behave as shuffled ones from about here, by `training --check`.
LONG_ENOUGH = (800, 1600)
# Drift is judged with a few pairs added, to steady small counts.
STEADYING_PAIRS = 3
# Clumping and drift are read in proportion up to this size, and on a log scale beyond.
SLIGHT = 0.02
# Larger samples are read as if of this size, since training has few.
MOST_KINDS, MOST_DRAWS = 5_000, 40_000
SHARES = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4])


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
        *clumped, lopsided = self._deviates
        return max(clumped) > CONVINCING or lopsided > CONVINCING_EITHER_WAY

    @cached_property
    def in_turn(self) -> bool:
        """Test for kinds that come round more regularly than chance, as polled hosts do."""
        if self._too_short or self.order_shows:
            return False
        # Not the divided counts of `_deviates`: by those, copies that straddle blocks seem even.
        counts = self.counts if self.units else self.sample
        crowding = self._crowding(counts)
        if crowding >= 0:
            return False
        last = np.unique(np.maximum(self.count // np.array([16, 8, 4, 2]), 1))
        found = self._found[::-1].cumsum()[last - 1]
        expected = self._missed(counts, 1 - last[:, None] / self.count) @ counts.f
        dried_up = (pdtr(found, expected) < TOO_FEW) & (found < expected / 4)
        return bool(dried_up.any() or crowding < -TOO_EVEN)

    @property
    def doubt(self) -> float:
        """From 1 down to 0, as a stream grows long enough for the lack of a sign to be trusted."""
        return 0 if self._too_short else float(np.interp(self.sample.draws, LONG_ENOUGH, (1, 0)))

    @property
    def dry_spell(self) -> float:
        """The share of the sample that has passed since the last block with a new kind."""
        return float(np.argmax(self._found[::-1] > 0) / self.count)

    def new_in_last(self, blocks: int) -> float:
        return float(self._found[self.count - blocks :].sum())

    def missed_by(self, width: int) -> float:
        """The mean number of kinds that so many blocks in a row miss, wherever they start."""
        return float(self.sample.kinds - self._in_windows[width])

    @cached_property
    def exponent(self) -> float:
        """That of Heaps' law, from the kinds in a typical half to those in the whole."""
        half, kinds = self.count // 2, self.sample.kinds
        growth = (kinds + 0.5) / (kinds - self.missed_by(half))
        return float(min(np.log(growth) / np.log(self.count / half), 1))

    def clumping(self) -> float:
        """The log of how many more kinds a half misses than a random half would; 0 if no more.

        The first half counts instead of the typical one, if it misses more.
        """
        half, counts = self.count // 2, self.counts if self.units else self.sample
        by_chance = self._missed(counts, half / self.count) @ counts.f
        excess = (self.missed_by(half) + 0.5) / (by_chance + 0.5)
        last = round(self.count / 2)
        quickening = (self.new_in_last(last) + 1) / (self.missed_by(self.count - last) + 1)
        return float(np.log(max(float(excess), 1) * max(quickening, 1)))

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

    @cached_property
    def peculiar(self) -> Floats:
        """The kinds that each block alone holds."""
        return np.asarray(self._spans.diagonal())

    def dispersion(self) -> float:
        """The variance over the mean of the kinds peculiar to a block, apart from any trend."""
        steps = np.diff(self.peculiar)
        return float(max(np.mean(steps**2) / 2 / (self.peculiar.mean() + 0.1), 1))

    def signs(self, forecasts: Floats) -> Floats:
        """What the network reads. `forecasts` are those of simpler models, in new kinds."""
        count, peculiar = self.count, self.presence[1]
        kinds, draws = self.sample.kinds, self.counts.draws
        amounts = np.log1p([*self._amounts(), *forecasts, kinds]) - np.log1p(peculiar)
        in_part = np.interp([*SHARES, 1], np.arange(count + 1) / count, self._in_windows)
        sizes = [min(peculiar + 1, MOST_KINDS), min(draws, MOST_DRAWS), count, draws / kinds]
        parts = [amounts, np.diff(np.log(in_part + 0.5)), self._common(), self._changes()]
        return np.concatenate([*parts, np.log(sizes), [(peculiar + 1) ** -0.5, self.units > 0]])

    def _common(self) -> Floats:
        """Whether the commonest kinds stay throughout, as a text's do, and how they dominate."""
        k, f, kinds = self.counts.k, self.counts.f, self.sample.kinds
        least = np.ceil(self.count * np.array([[1 / 2], [7 / 8], [1]]))
        staying = (self.presence.k >= least) @ self.presence.f
        in_a_block = 1 - self._missed(self.counts, 1 / self.count)
        by_chance = bdtrc(least.astype(int) - 1, self.count, in_a_block.clip(0, 1)) @ f
        shares = k / self.counts.draws
        # The share of all draws that so many of the commonest kinds hold.
        held = np.interp(
            staying[1:], np.append(0, f[::-1].cumsum()), np.append(0, (f * shares)[::-1].cumsum())
        )
        shortfall = np.log((staying + 1) / (by_chance + 1))
        return np.concatenate([staying[:2] / kinds, shortfall, held, np.log([f @ shares**2])])

    def _amounts(self) -> Floats:
        """Numbers of kinds that bear on the pace of discovery, each for the sample's length."""
        count, peculiar, quarter = self.count, self.peculiar, max(self.count // 4, 1)
        # The pace at the end, and at the start if the stream were read backwards.
        paces = [
            np.interp(SHARES, np.arange(count + 1) / count, np.append(0, found.cumsum())) / SHARES
            for found in (self._found[::-1], self._spans.sum(axis=0))
        ]
        by_block = [np.median(peculiar), peculiar.max(), np.median(self._found[count // 2 :])]
        by_block += [peculiar[:quarter].mean(), peculiar[-quarter:].mean()]
        classes = [self.presence[k] for k in (2, 3, 4)] + [self.counts[k] for k in (1, 2, 3, 4)]
        return np.concatenate([*paces, count * np.array(by_block), classes])

    def _changes(self) -> Floats:
        """How blocks differ: with their distance, in richness, and in what they bring."""
        count, quarter, found = self.count, max(self.count // 4, 1), self._found[1:]
        twice = np.bitwise_count(self.patterns) == 2
        by_lag = self._pairs(np.arange(1, count))[:, twice] @ self.kinds[twice]
        near, far = by_lag[0], by_lag[count // 2 - 1 :].sum()
        shared = np.log1p([near, far]) - np.log1p(by_lag.sum())
        held = np.log1p([self.kinds @ self._within(block, 1) for block in range(count)])
        trends = [held[-quarter:].mean() - held[:quarter].mean(), held[-2:].mean() - held.mean()]
        irregularity = np.mean(np.diff(found) ** 2) / (found.mean() + 0.1)
        spreads = np.log([held.std() + 0.01, self.dispersion(), irregularity + 0.1])
        tests = [self.clumping() / SLIGHT, self.drift() / SLIGHT, *np.divide(self._deviates, 2)]
        return np.concatenate([shared, trends, spreads, np.arcsinh(tests)])

    @cached_property
    def _spans(self) -> Floats:
        """The kinds by their first block, a row each, and their last."""
        first = np.bitwise_count((self.patterns & -self.patterns) - 1).astype(int)
        last = np.frexp(self.patterns)[1] - 1
        spans = np.bincount(first * self.count + last, self.kinds, self.count**2)
        return np.asarray(spans, float).reshape(self.count, -1)

    @cached_property
    def _found(self) -> Floats:
        """The new kinds in each block."""
        return np.asarray(self._spans.sum(axis=1))

    @cached_property
    def _in_windows(self) -> Floats:
        """The mean number of kinds in 0, 1, 2 ... blocks in a row, wherever they start."""
        means, starts = [0.0], self.patterns
        for places in range(self.count, 0, -1):
            means.append(float(self.kinds @ np.bitwise_count(starts)) / places)
            starts = (starts | starts >> 1) & (1 << places - 1) - 1
        return np.array(means)

    @cached_property
    def _deviates(self) -> tuple[float, float, float]:
        """Crowding, closeness and lopsidedness, in standard deviations of a shuffle."""
        # If every draw is merely written twice, it is the pairs that may be in random order,
        # and a pair can straddle neighbouring blocks.
        repeated = not self.units and self.sample.diagnosis.divisor > 1
        closeness = self._unit_closeness() if self.units else self._closeness(1 + repeated)
        return self._crowding(self.counts), closeness, self._lopsidedness()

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
