"""The band that holds for every population, by linear programming (Efron and Thisted 1976).

Exact limits are set on the first ten classes at once. The band runs from the fewest to the
most new kinds that any population within those limits would yield, so one event covers the
expected curve at every t. The further sample's own noise is then added at each t.
"""

from functools import lru_cache

import numpy as np

from unseen.forecasting.methods.mixtures import GRID_ERROR, Evidence, Mixtures, along, evidence
from unseen.values.arguments import Floats
from unseen.values.estimate import normal_quantile
from unseen.values.limits import poisson_limits
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

CLASSES = 10
# Where no population explains so many classes, fewer are used. One can always be explained.
FALLBACKS = (CLASSES, 2, 1)
# The share of the chance of a miss that is spent on the classes. The rest goes to the noise.
FOR_CLASSES = 0.8
# The value and the horizon belong to this level, whatever level the interval has.
STANDARD = 0.95
SHORTEST_HORIZON = 2.0**-6
LONGEST_HORIZON = 2.0**20
UNEXPLAINED = Note(
    "unexplained-counts",
    "No population gives these counts under independent draws; they may be filtered or clumped. "
    "The band rests on the rarest classes alone, and is not guaranteed.",
)


def middle(sample: Spectrum, t: Floats) -> Floats:
    """Take the geometric middle of the band, which has the least worst ratio to the truth."""
    low, high = expected_band(sample, t, STANDARD)
    value: Floats = np.sqrt(low * high)
    return value


def guaranteed_limits(sample: Spectrum, t: Floats, confidence: float) -> Floats:
    """Return limits for the new kinds that will really be seen, as two rows.

    >>> guaranteed_limits(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0]), 0.95).round(-1)
    array([[340.],
           [640.]])
    """
    low, high = expected_band(sample, t, confidence)
    z = normal_quantile(1 - (1 - FOR_CLASSES) * (1 - confidence))
    # These lie just outside the Poisson quantiles, whatever the mean.
    fewest, most = low - z * np.sqrt(low), high + z * np.sqrt(high) + z**2 / 6
    return np.array([np.maximum(np.floor(fewest), 0), np.ceil(most)])


def expected_band(sample: Spectrum, t: Floats, confidence: float) -> Floats:
    """Return limits that hold the expected new kinds at every t at once, as two rows."""

    def extremes(one: float) -> tuple[float, float]:
        tried = (_extremes(evidence(sample, classes), one, confidence) for classes in FALLBACKS)
        return next(filter(None, tried))

    return along(t, extremes, answers=2)


def caveats(sample: Spectrum, t: Floats, confidence: float) -> tuple[Note, ...]:
    """Say if the band had to leave classes out."""
    furthest, level = float(t.max(initial=0)), min(confidence, STANDARD)
    unexplained = furthest and not _extremes(evidence(sample, CLASSES), furthest, level)
    return (UNEXPLAINED,) if unexplained else ()


def guaranteed_horizon(sample: Spectrum, tolerance: float) -> float:
    """Find the largest t at which the 95% limits lie within a factor 1 + tolerance of the value.

    It holds for every population, so it is shorter than a model's. It is 0 where the counts
    are too few for that precision at any t, or where no population explains them.

    >>> even = Spectrum({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5, 7: 1})
    >>> round(guaranteed_horizon(even, 0.25))
    2
    """
    if sample.censored and sample.k[-1] <= 2:
        return 0.0
    return 0.0 if caveats(sample, np.ones(1), STANDARD) else _last_within(sample, 1 + tolerance)


def _last_within(sample: Spectrum, factor: float) -> float:
    from scipy.optimize import brentq

    def excess(t: float) -> float:
        value = middle(sample, np.array([t]))[0] + 1
        low, high = guaranteed_limits(sample, np.array([t]), STANDARD)[:, 0] + 1
        return float(np.log(max(high / value, value / low) / factor))

    # The expected band only widens with t, and noise only adds to it.
    t = 1.0
    while t < LONGEST_HORIZON:
        low, high = expected_band(sample, np.array([t]), STANDARD)[:, 0]
        if np.sqrt((high + 1) / (low + 1)) > factor:
            break
        t *= 2
    if excess(t) <= 0:
        return t
    # Counting noise spoils small t too, so come down from above.
    while (t := t / 2) >= SHORTEST_HORIZON:
        if excess(t) <= 0:
            return brentq(excess, t, 2 * t, rtol=1e-3)
    return 0.0


@lru_cache(maxsize=256)
def _extremes(counted: Evidence, t: float, confidence: float) -> tuple[float, float] | None:
    """Return the fewest and the most new kinds, or None if no population gives the counts."""
    from scipy.optimize import LinearConstraint, milp

    mixtures = Mixtures(counted)
    f, gains = mixtures.f, mixtures.new_kinds(t)
    low, high = poisson_limits(f, FOR_CLASSES * (1 - confidence) / (2 * len(f)))
    low, high = (
        np.minimum(low, (1 - 3 * GRID_ERROR) * f),
        np.maximum(high, (1 + 3 * GRID_ERROR) * f),
    )
    # Rows and columns are scaled to at most 1, since the solver's tolerances are absolute.
    design = mixtures.seen / high[:, None]
    room = 1 / design.max(axis=0)
    within = LinearConstraint(design * room, low / high, 1)
    yields = gains * room
    units = np.array([min(t, 1) * high[0], -yields.max()])
    solutions = [
        milp(yields / unit, constraints=within, options={"presolve": False}) for unit in units
    ]
    if not all(solution.success for solution in solutions):
        return None
    fewest, most = units * [solution.fun for solution in solutions]
    return max(fewest, 0), most
