"""Answer a list of questions about one sample's diversity, each with the notes that bear on it."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unseen.diagnosis import without_spurious_singletons
from unseen.forecasting.forecast import LARGEST_T, horizon, horizon_warning
from unseen.measures.hill.related import Related, RelatedShares, RelatedSite, RelatedSpectrum
from unseen.measures.hill.site import NEAR_ONE, Site
from unseen.measures.rarefaction import log_missed
from unseen.values.arguments import Floats, as_numbers, check_confidence, choose
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band
from unseen.values.notes import Note
from unseen.values.spectrum import Shares, Spectrum, check_sample

HIGHEST_ORDER = 100
MOST_POINTS = 10**6
# What the default prints, by the level that it answers at.
DEFAULTS = ("poisson-mixture", "rarefaction", "extrapolation")
# Whether each method takes the published curves beyond the sample.
METHODS = dict.fromkeys(["default", "observed", *DEFAULTS], False)
METHODS |= dict.fromkeys(["chao", "chao-jost", "chiu-chao"], True)

OUT_OF_REACH = Note(
    "never-reached", "No foreseeable effort reaches that coverage, so the value is withheld."
)
NO_COVERAGE = Note(
    "no-repeats", "No kind was seen twice, so no coverage can be told, and the value is withheld."
)
NO_COUNTS = Note(
    "shares-only", "These are shares and not counts, so the value is as observed, with no interval."
)
NO_UPPER_LIMIT = Note(
    "no-upper-limit", "The data set no upper limit, so read the value as a lower bound."
)
LOWER_BOUND = Note(
    "lower-bound",
    "Below q = 1 the population's value depends on kinds too rare to see: a lower bound.",
)
FILTERED = Note(
    "lower-bound-filtered",
    "Without its rarest kinds the sample gives lower bounds, and no coverage of its own.",
)
CENSORED = Note(
    "needs-exact-classes",
    "This needs the counts inside the censored last class, so it is withheld.",
)
NO_TOTAL = Note("needs-total", "The coverage needs the total of draws, so it is withheld.")

Mask = NDArray[np.bool_]


@dataclass
class Points:
    """Flat arrays, with an entry for each question."""

    q: Floats
    size: Floats
    coverage: Band
    hill: Band
    remarks: dict[Note, Mask]

    def notes(self) -> tuple[Note, ...]:
        return tuple(note for note, applies in self.remarks.items() if applies.any())

    def notes_by_point(self) -> list[tuple[Note, ...]]:
        applying = np.transpose(list(self.remarks.values())).tolist()
        return [tuple(compress(self.remarks, applies)) for applies in applying]

    def remark(self, note: Note, applies: Mask | bool = True) -> None:
        self.remarks[note] = self.remarks.get(note, np.zeros(len(self.q), dtype=bool)) | applies

    def withhold(self, which: Mask, *bands: Band) -> None:
        for band in bands:
            for field in band:
                field[which] = np.nan


def questions(q: ArrayLike, size: ArrayLike | None, coverage: ArrayLike | None) -> list[Floats]:
    """Check the orders and their levels, and broadcast them. No level is an infinite size."""
    endless = np.asarray(q, dtype=object) == np.inf
    orders = as_numbers(np.where(endless, 0, np.asarray(q, dtype=object)), "q")
    if (orders > HIGHEST_ORDER).any():
        raise InputError(
            f"q may be at most {HIGHEST_ORDER}, where only the commonest kind still counts, or "
            f"inf; found {orders.max():g}."
        )
    if endless.any() and (size is not None or coverage is not None):
        raise InputError("q = inf rests on the commonest kind alone. Give it no size or coverage.")
    orders = np.where(endless, np.inf, orders)
    if size is not None and coverage is not None:
        raise InputError("Give size or coverage, not both: either one fixes the other.")
    if coverage is None:
        levels = np.array(np.inf) if size is None else as_numbers(size, "size")
    elif ((levels := as_numbers(coverage, "coverage")) > 1).any():
        raise InputError(f"coverage is a share, such as 0.95; found {levels.max():g}.")
    try:
        both = np.broadcast_arrays(orders, levels)
    except ValueError:
        raise InputError(
            f"{orders.size} orders do not pair with {levels.size} levels. For every combination, "
            "give q as a column, such as [[0], [1], [2]], or use diversity_table."
        ) from None
    if both[0].size > MOST_POINTS:
        raise InputError(f"Ask for at most {MOST_POINTS:,} values; found {both[0].size:,}.")
    return list(both)


def answer(
    sample: Spectrum | Shares,
    q: Floats,
    level: Floats,
    *,
    method: str | None,
    confidence: float,
    max_kinds: float | None = None,
    by_coverage: bool = False,
    with_coverage: bool = True,
    limits_by_coverage: bool = False,
) -> Points:
    """Estimate the Hill number of each order at its `level`, a size or a coverage.

    With `limits_by_coverage`, the limits at a size are those for the coverage that it has.
    """
    check_confidence(confidence)
    chao = choose(METHODS, method or "default")
    unknown = np.full((6, len(q)), np.nan)
    points = Points(q, level.copy(), Band(*unknown[:3]), Band(*unknown[3:]), {})
    if method == "observed" and (by_coverage or np.isfinite(level).any()):
        raise InputError('"observed" is the sample as it is. Give it no size or coverage.')
    if isinstance(sample, Related):
        if method == "chiu-chao" or max_kinds is not None:
            raise InputError("chiu-chao and a known total of kinds are for species alone.")
        for note in sample.notes:
            points.remark(note)
    if method == "observed" and isinstance(sample, Shares):
        points.hill.value[:] = (
            sample.observed(q) if isinstance(sample, RelatedShares) else hill_of_shares(sample.p, q)
        )
        points.size[:] = np.nan
        points.remark(NO_COUNTS)
        return points
    check_sample(sample)
    assert isinstance(sample, Spectrum)
    if method == "chiu-chao":
        sample, correction = without_spurious_singletons(sample)
        points.remark(correction)
    if method == "observed":
        points.size[:] = sample.size
    if (np.isfinite(level) & (level > LARGEST_T * sample.size)).any():
        raise InputError(f"size may be at most {LARGEST_T:g} times the sample's.")

    diagnosis, limits_by_coverage = sample.diagnosis, limits_by_coverage or by_coverage
    site = (
        RelatedSite(sample, confidence, chao, by_coverage=limits_by_coverage)
        if isinstance(sample, RelatedSpectrum)
        else Site(sample, confidence, chao, max_kinds, by_coverage=limits_by_coverage)
    )
    for note in diagnosis.notes:
        points.remark(note)
    if not by_coverage:
        points.size /= diagnosis.divisor
    elif not (chao or site.tells_coverage) or not len(q):
        points.size = np.where(level == 1, np.inf, np.nan)
        why = CENSORED if diagnosis.hides(1) else NO_COVERAGE
        points.remark(why, (level < 1) & (not diagnosis.filtered))
    else:
        _find_sizes(site, points, level)
    if with_coverage:
        sizes, place = np.unique(points.size, return_inverse=True)
        value, low, high = (1 - field[place] for field in site.chance_new(sizes))
        points.coverage = Band(value, high, low)
    points.hill = site.hill(q, points.size)
    if limits_by_coverage:
        coverage = level if by_coverage else points.coverage.value
        points.hill = site.at_coverage(q, points.size, coverage, points.hill)
    if not isinstance(sample, Related):
        _near_kinds_seen(site, points)
    if diagnosis.filtered:
        _allow_for_filtering(site, points)
    _remark_on_reach(site, points, with_coverage or by_coverage)
    if site.sample.censored:
        _allow_for_censoring(site, points)
    if max_kinds is not None:
        points.hill = Band(*np.minimum(points.hill, max_kinds))
    points.size *= diagnosis.divisor
    return points


def hill_of_shares(p: Floats, q: Floats) -> Floats:
    """Return (Σ p^q)^(1/(1 − q)) for each order, and exp(entropy) at q = 1.

    >>> hill_of_shares(np.array([0.5, 0.25, 0.25]), np.array([0, 1, 2])).round(2).tolist()
    [3.0, 2.83, 2.67]
    """
    logs = np.log(p)

    def log_hill(order: float) -> float:
        if order == np.inf:
            return float(-logs.max())
        if abs(order - 1) < NEAR_ONE:
            return float(-p @ logs)
        return float(np.logaddexp.reduce(order * logs) / (1 - order))

    return np.where(q == 0, len(p), np.exp([log_hill(order) for order in q.tolist()]))


def _find_sizes(site: Site, points: Points, asked: Floats) -> None:
    levels, place = np.unique(asked, return_inverse=True)
    points.size = site.size_at(levels)[place]
    lost = np.isinf(points.size) & (asked < 1)
    points.size[lost] = np.nan
    points.remark(OUT_OF_REACH, lost)
    if (points.size == 1).any():
        least = float(1 - site.chance_new(np.ones(1)).value[0])
        one = "one unit" if site.sample.units else "one draw"
        text = (
            f"The coverage asked for lies below {one}, which already covers {readable(least)}. "
            f"The value is that of {one}."
        )
        gist = f"The coverage asked for lies below that of {one}, so the value is that of {one}."
        points.remark(Note("below-one-draw", text, least=least).with_gist(gist), asked < least)


def _near_kinds_seen(site: Site, points: Points) -> None:
    """Draw a lower limit on richness up to the kinds seen, as the size grows past the sample's.

    Those kinds exist. A fresh sample that is a little larger may well show fewer, but one that is
    much larger cannot: its chance of missing a singleton falls about as 1 / size.
    """
    value, low, _ = points.hill
    past = (points.q == 0) & (points.size > site.n) & np.isfinite(points.size)
    short = np.maximum(np.minimum(site.sample.kinds, value[past]) - low[past], 0)
    t = points.size[past] / site.n - 1
    # The last factor spares the band a kink at the sample's own size.
    low[past] += short * t / (1 + t) * np.tanh(3 * t)


def _remark_on_reach(site: Site, points: Points, with_coverage: bool) -> None:
    t = points.size / site.n - 1
    low_order = np.isinf(t) & (points.q < 1)
    points.remark(LOWER_BOUND, low_order)
    if site.max_kinds is None and not site.filtered:
        points.remark(NO_UPPER_LIMIT, np.isinf(points.hill.high) & ~low_order)
    beyond = (t > 0) & np.isfinite(t) & (points.q < 2)
    if beyond.any():
        for note in site.model.notes:
            points.remark(note, beyond)
    if not site.filtered and (with_coverage or (t > 0).any()):
        for note in site.shuffled.filter_notes:
            points.remark(note)
    # The forecast decides the value below q = 1.
    forecast = beyond & (points.q < 1)
    if forecast.any():
        reach = horizon(site.source, max_kinds=site.max_kinds)
        points.remark(horizon_warning(reach), forecast & (t > reach))


def _allow_for_filtering(site: Site, points: Points) -> None:
    points.remark(FILTERED)
    points.hill.high[~np.isnan(points.hill.value)] = np.inf
    own = (points.size <= site.n) | site.chao
    points.coverage.low[own] = 0
    points.withhold(own & (not site.chao), points.coverage)


def _allow_for_censoring(site: Site, points: Points) -> None:
    """Richness needs only to know that the kinds of the last class are sure to be found."""
    sample, size = site.sample, np.minimum(np.nan_to_num(points.size), site.n)
    missed = sample.f[-1] * np.exp(log_missed(site.n, np.array(float(sample.k[-1])), size))
    doubtful = missed > 1e-3 * np.minimum(size, sample.kinds)
    if not sample.size_known:
        doubtful = np.isfinite(points.size) & (points.size != site.n)
        uncovered = np.isfinite(points.size) & ~np.isnan(points.coverage.value)
        points.withhold(uncovered, points.coverage)
        points.remark(NO_TOTAL, uncovered & ~doubtful)
    doubtful |= (sample.k[-1] <= 2) & (site.chao | np.isinf(points.size)) & (points.size > site.n)
    points.withhold(doubtful, points.coverage, points.hill)
    points.remark(CENSORED, doubtful | (points.q > 0))
