"""Tell counts from the other things that people write in whole numbers.

Counts leave no regular gaps and have no ceiling: the small ones are common, and the large ones
thin out.
"""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading.plan import Holding, Question, Reading
from unseen.reading.planning.draft import Draft
from unseen.reading.tables.table import BY_PRESENCE
from unseen.values.arguments import Floats

AS_COUNTS = Reading("raw counts", {"as_counts": True})
# So many numbers must agree before a pattern among them is believed.
FEWEST = 20
# Without zeros to show it, a list of each site's kinds must be longer to leave no doubt.
SURE_LIST = 50
LONGEST_SCALE = 25
# Nobody scores more kinds than this by eye in each sample.
MOST_SCORED = 500


def holding(draft: Draft, values: Floats, sums: NDArray[Any], once: bool = True) -> Holding:
    """Judge a table by its positive values and its samples' sums. Where counts are needed, ask.

    `once` says that a kind has one value in each sample.
    """
    options, source = draft.options, draft.table.source
    if options.as_counts or options.units or not values.size:
        return "counts"
    if values.max() == 1 == values.min():
        return _presences(draft, len(values)) if once and len(sums) > 1 else "counts"
    if (values != np.floor(values)).any():
        return "amounts"
    if not (sign := _sign_of_amounts(values, sums)):
        return "counts"
    if not (options.shares or options.by_presence):
        problem = f"{source} may hold no counts: its numbers {sign}."
        raise Question(problem, [BY_PRESENCE, AS_COUNTS])
    if not options.by_presence:
        flag = options.spell("as_counts", True)
        draft.remarks.append(f"its numbers {sign}, and {flag} would take them for counts")
    return "amounts"


def _presences(draft: Draft, ones: int) -> Holding:
    """Ones are never counted as individuals. Their plain reading is presence in the samples."""
    options, counted = draft.options, len(draft.of("count"))
    # A column of counts may hold only ones. Pooled, it is forecast as presence anyway.
    pooled = counted == 1 and (options.pool or options.group) and not options.independent
    if options.by_presence or pooled or ones < FEWEST:
        return "presences"
    if options.shares or not (options.as_draws or options.wants == "spectra"):
        draft.remarks.append("it says only which kinds are present in each sample")
        return "presences"
    problem = f"{draft.table.source} may hold no counts: it says only which kinds are present."
    plain = (counted or ones >= SURE_LIST) and (options.wants == "spectra" or options.group)
    raise Question(problem, [BY_PRESENCE, AS_COUNTS], presumed=bool(plain))


def _sign_of_amounts(values: Floats, sums: Floats) -> str:
    """Say what gives away cover, percentages, classes or scaled counts, if anything does."""
    least, most, n = values.min(), values.max(), len(values)
    if len(sums) > 2 and n > FEWEST / 2 and np.abs(sums - 100).max() <= 2:
        return "add up to 100 in each sample"
    if most <= 100 and len(sums) > 2 and _in_fives(values, FEWEST // 2):
        return "come in fives, as cover does"
    if n < FEWEST or len(sums) < 3:
        return ""
    if 1 < least <= most / 4 and np.mean(values % least == 0) > 0.9:
        return f"are multiples of {least:.0f}, as if scaled up"
    if most <= 100 and _in_steps(values):
        return "take only a few steps, as the midpoints of cover classes do"
    if most <= LONGEST_SCALE and n <= MOST_SCORED * len(sums) and _stop_short(values):
        return f"stop short at {most:.0f}, as the classes of a scale do"
    return ""


def _stop_short(values: Floats) -> bool:
    """Counts have the tail of a geometric series or, where kinds are even, a peak that tapers."""
    uses = np.bincount(values.astype(int), minlength=3)
    tapers = uses[2] > 0.8 * uses[1] and uses[-1] ** 2 <= 4 * (uses[-2] + 1)
    return bool(not tapers and len(values) * (1 - 1 / values.mean()) ** values.max() > 6)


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
    return commonest <= 2 and not ((values % 1).any() or level or cover)
