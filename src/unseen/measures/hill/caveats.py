"""What must be said about an answer, and what a damaged sample cannot answer."""

import numpy as np

from unseen.forecasting.default import outlook
from unseen.forecasting.horizon import horizon, horizon_warning
from unseen.measures.hill.points import Points
from unseen.measures.hill.site import Site
from unseen.measures.rarefaction import log_missed
from unseen.values.notes import Note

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


def remark_on_reach(site: Site, points: Points) -> None:
    t = points.size / site.n - 1
    low_order = np.isinf(t) & (points.q < 1)
    points.remark(LOWER_BOUND, low_order)
    points.remark(NO_UPPER_LIMIT, np.isinf(points.hill.high) & ~low_order)
    # The forecast sets the limits below q = 2, and the value too below q = 1.
    beyond = (t > 0) & np.isfinite(t) & (points.q < 2)
    if beyond.any():
        for note in outlook(site.sample).notes:
            points.remark(note, beyond)
    forecast = beyond & (points.q < 1)
    if forecast.any():
        reach = horizon(site.sample)
        points.remark(horizon_warning(reach), forecast & (t > reach))


def allow_for_filtering(site: Site, points: Points) -> None:
    points.remark(FILTERED)
    points.hill.high[~np.isnan(points.hill.value)] = np.inf
    own = (points.size <= site.n) | site.chao
    points.coverage.low[own] = 0
    points.withhold(own & (not site.chao), points.coverage)


def allow_for_censoring(site: Site, points: Points) -> None:
    """Richness needs only to know that the kinds of the last class are sure to be found."""
    sample, size = site.sample, np.minimum(np.nan_to_num(points.size), site.n)
    missed = sample.f[-1] * np.exp(log_missed(site.n, np.array(float(sample.k[-1])), size))
    doubtful = missed > 1e-3 * np.minimum(size, sample.kinds)
    if not sample.size_known:
        doubtful = np.isfinite(points.size) & (points.size != site.n)
        uncovered = np.isfinite(points.size) & ~np.isnan(points.coverage.value)
        points.withhold(uncovered, points.coverage)
        points.remark(NO_TOTAL, uncovered & ~doubtful)
    doubtful |= (sample.k[-1] <= 2) & site.chao & (points.size > site.n)
    points.withhold(doubtful, points.coverage, points.hill)
    points.remark(CENSORED, doubtful | (points.q > 0))
