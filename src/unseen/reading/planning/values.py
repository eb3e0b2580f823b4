"""Tell counts from the other things that people write in whole numbers.

Counts leave no regular gaps and have no ceiling: the small ones are common, and the large ones
thin out.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unseen.reading.plan import Holding, NoCounts, Question, Reading
from unseen.reading.planning.draft import Draft
from unseen.reading.tables.table import BY_PRESENCE
from unseen.values.arguments import Floats, Integers

AS_COUNTS = Reading("raw counts", {"as_counts": True})
# So many numbers must agree before a pattern among them is believed.
FEWEST = 20
# Without zeros to show it, a list of each site's kinds must be longer to leave no doubt.
SURE_LIST = 50
LONGEST_SCALE = 25
# Nobody scores more kinds than this by eye in each sample.
MOST_SCORED = 500
STRAY = 0.05
MOST_SORTED = 100_000


class Entries(NamedTuple):
    """The positive numbers of a table, or of its head."""

    values: Floats
    sample: Integers
    """The code of each one's sample."""
    kinds: int
    once: bool = True
    """Whether a kind has one value in each sample."""
    may_describe: bool = False
    """Whether the columns could as well be traits, or classes of land cover."""

    @property
    def sums(self) -> Floats:
        sums = np.bincount(self.sample, self.values).astype(float)
        return sums[sums > 0]

    @property
    def caution(self) -> str:
        return ". If its columns are traits or land cover, it is no survey" * self.may_describe

    @property
    def fill(self) -> float:
        return len(self.values) / (self.kinds * len(self.sums) or 1)

    @property
    def nearly_whole(self) -> bool:
        """A few fractions may be means of two counts, or halves of split samples."""
        return int(np.count_nonzero(self.values % 1)) <= max(1, STRAY * len(self.values))


def holding(draft: Draft, entries: Entries) -> Holding:
    """Judge a table by its numbers. Where counts are needed and it may have none, ask."""
    options, values = draft.options, entries.values
    if options.units or not values.size:
        return "counts"
    if options.as_counts:
        rounded = entries.nearly_whole and (values % 1).any()
        draft.remarks += ["rounded its few fractions up"] * bool(rounded)
        return "counts" if entries.nearly_whole else "amounts"
    if values.max() == 1 == values.min():
        listed = entries.once and len(entries.sums) > 1
        return _presences(draft, entries) if listed else "counts"
    sign, sure = _sign_of_amounts(entries._replace(values=np.ceil(values)))
    if (fractions := values[values % 1 > 0]).size:
        # Tenths among numbers up to 100 are traces of cover.
        traces = values.max() <= 100 and np.any(fractions < 0.5) and len(fractions) > 1
        if entries.nearly_whole and not (sign or traces):
            return "amounts"
        why = f"holds amounts such as {fractions[0]:.6g}, and no raw counts{entries.caution}"
        return amounts(draft, why, sure=not entries.may_describe)
    if not sign:
        return "counts"
    if options.shares and not options.by_presence:
        flag = options.spell("as_counts", True)
        draft.remarks.append(f"its numbers {sign}, and {flag} would take them for counts")
    why = f"may hold no counts: its numbers {sign}{entries.caution}"
    # Ants at a bait are guessed in fives too, so a column named for counts leaves a doubt.
    called = [draft.table.roles[column] for column in draft.of("count")] == ["count"]
    return amounts(draft, why, [AS_COUNTS], sure and not (called or entries.may_describe))


def amounts(draft: Draft, why: str, others: Sequence[Reading] = (), sure: bool = True) -> Holding:
    """What is no count still says which kinds are present, and for some jobs that is enough."""
    options = draft.options
    if options.by_presence and options.or_presence:
        draft.remarks.append("took its amounts for presences")
    if options.by_presence or options.shares:
        return "amounts"
    hints = [f"For presence in the units of another column, give {options.spell('unit')}."]
    hints *= len(draft.of("count")) == 1
    if "diversity" in options.command[:3]:
        hints.append("For the Hill numbers of the amounts themselves, give --method observed.")
    raise NoCounts(
        f"{draft.table.source} {why}. Amounts give presence, observed Hill numbers and plug-in "
        "entropy.",
        [BY_PRESENCE, *others],
        " ".join(hints),
        presumed=options.or_presence and sure,
    )


def _presences(draft: Draft, entries: Entries) -> Holding:
    """Ones are never counted as individuals. Their plain reading is presence in the samples."""
    options, counted, ones = draft.options, len(draft.of("count")), len(entries.values)
    # A column of counts may hold only ones. Pooled, it is forecast as presence anyway.
    pooled = counted == 1 and (options.pool or options.group) and not options.independent
    if options.by_presence or pooled or ones < FEWEST // 2:
        return "presences"
    if options.shares or not (options.as_draws or options.wants == "spectra"):
        draft.remarks.append("it says only which kinds are present in each sample")
        return "presences"
    why = f"may hold no counts: it says only which kinds are present{entries.caution}"
    plain = (counted or ones >= SURE_LIST) and (options.wants == "spectra" or options.group)
    presumed = bool(plain) and not entries.may_describe
    raise Question(f"{draft.table.source} {why}.", [BY_PRESENCE, AS_COUNTS], presumed=presumed)


def _sign_of_amounts(entries: Entries) -> tuple[str, bool]:
    """Say what gives away cover, classes or scaled counts, and whether it leaves no real doubt."""
    values, sums = entries.values, entries.sums
    least, most, n = values.min(), values.max(), len(values)
    if len(sums) > 2 and n > FEWEST / 2 and np.abs(sums - 100).max() <= 2:
        return "add up to 100 in each sample", False
    if sums.max() <= 102 and np.sum(sums >= 99) >= max(5, len(sums) / 10):
        return "often add up to 100 in a sample and never to more, as cover does", False
    if len(sums) > 2 and most <= 100 and _in_fives(values, FEWEST // 2):
        return "come in fives, as cover does", int(np.sum(values > 5)) > FEWEST
    if n < FEWEST or len(sums) < 3:
        return "", False
    if 1 < least <= most / 4 and np.mean(values % least == 0) > 0.9:
        return f"are multiples of {least:.0f}, as if scaled up", True
    if _scaled_by_sample(entries):
        return "go up in steps within each sample, as densities do", False
    # Large flocks are guessed in fives too, but nobody counts four birds as five.
    uses = np.bincount(np.minimum(values, 11).astype(int), minlength=11)
    if uses[5] > 5 * (uses[4] + 1) and uses[10] > 5 * (uses[8] + uses[9] + 1):
        return "heap at 5 and 10, as cover does", False
    if most == 100 and min(np.sum(values == most), np.sum((values > 70) & (values % 5 > 0))) > 2:
        return "reach 100 again and again but never pass it, as cover does", False
    if most <= 100 and _in_steps(values):
        return "take only a few steps, as the midpoints of cover classes do", False
    if most <= LONGEST_SCALE and n <= MOST_SCORED * len(sums) and stop_short(values, entries.fill):
        return f"stop short at {most:.0f}, as the classes of a scale do", False
    return "", False


def _scaled_by_sample(entries: Entries) -> bool:
    """Counts differ by one more often than they tie. Scaled up, they tie and are not small."""
    if np.mean(entries.values <= 3) >= 0.1:
        return False
    order = np.lexsort((entries.values[:MOST_SORTED], entries.sample[:MOST_SORTED]))
    values = entries.values[order]
    steps = np.diff(values)[(np.diff(entries.sample[order]) == 0) & (values[1:] > 3)]
    return bool(np.sum(steps == 0) >= max(FEWEST, 10 * np.sum(steps == 1)))


def stop_short(values: Floats, fill: float) -> bool:
    """Counts have the tail of a geometric series. Only where few are zero may they peak above 1."""
    uses = np.bincount(values.astype(int), minlength=3)
    above = len(values) - uses.cumsum()
    # After a class that holds its own, next to nothing follows.
    cliff = (uses[2:] >= 12) & (2 * uses[2:] >= uses[1:-1]) & (10 * above[2:] <= uses[2:])
    tapers = fill > 0.6 and uses[2] > 0.8 * uses[1] and uses[-1] ** 2 <= 4 * (uses[-2] + 1)
    expected = len(values) * (1 - 1 / values.mean()) ** values.max()
    return bool(not tapers and (cliff.any() or expected > 6))


def _in_fives(values: Floats, fewest: int) -> bool:
    large = values[values > 5]
    return len(large) > fewest and bool(np.mean(large % 5 == 0) > 0.85)


def _in_steps(values: Floats) -> bool:
    """Tell whether the larger values are used again and again, and their neighbours seldom."""
    uses = np.bincount(values.astype(int), minlength=102)
    alone = (uses[1:-1] > 2) & (uses[1:-1] >= 4 * (uses[:-2] + uses[2:]))
    heaped = uses[1:-1][alone & (np.arange(1, len(uses) - 1) > 5)].sum()
    return bool(heaped >= FEWEST / 2 and heaped > 0.7 * np.sum(values > 5))


def are_skewed(values: Floats) -> bool:
    """Tell whole numbers of which the smallest are the commonest, and the large ones few."""
    [(commonest, _)] = Counter(np.sort(values).tolist()).most_common(1)
    most = values.max()
    level = len(values) >= FEWEST and most > 5 and np.mean(2 * values > most) > 0.35
    cover = most <= 100 and _in_fives(values, 5)
    small = commonest <= 2 and np.mean(values <= 3) > 0.1
    return bool(small) and not ((values % 1).any() or level or cover)


def has_tail(values: Floats) -> bool:
    """Tell many whole numbers that thin out from 1 to far above, as few measurements do."""
    seen = values[values > 0]
    if len(seen) < 2 * FEWEST or (seen % 1).any():
        return False
    ones, twos, threes = (np.mean(seen == k) for k in (1, 2, 3))
    falls = ones >= max(0.15, 1.3 * twos) and twos >= max(0.03, 0.8 * threes)
    return bool(falls and seen.max() > max(12, 5 * np.median(seen)))
