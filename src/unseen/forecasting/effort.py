"""How much more sampling will it take?"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.default import outlook
from unseen.forecasting.horizon import past_horizon
from unseen.values.arguments import Floats, as_numbers, check_confidence
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band, Estimate
from unseen.values.notes import Note
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum

# What this much more effort does not reach counts as never.
FARTHEST = 1e6
NEVER = Note(
    "never-reached",
    "The target is probably never reached: the curve levels off first, or needs over "
    f"{readable(FARTHEST)} times the effort so far.",
)
MAY_LEVEL_OFF = Note(
    "no-upper-limit", "The curve may level off before the target, so there is no upper limit."
)


def effort(
    sample: Spectrum,
    *,
    new: ArrayLike | None = None,
    coverage: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Estimate the further draws needed to find `new` kinds, or to reach a `coverage`.

    The limits are where the forecast's own limits reach the target. Where a curve levels off
    first, the answer is infinite and the notes say "probably never". Presence data is answered
    in sampling units.

    >>> sample = Spectrum({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5, 7: 1})
    >>> round(effort(sample, new=2300).value, -3)
    10000.0
    >>> effort(sample, new=50_000).value
    inf
    """
    check_confidence(confidence)
    model = outlook(sample)
    if new is not None and coverage is None:
        targets = as_numbers(new, "new")
        t = _first_reached(lambda t: model.new_kinds(t, confidence), targets.ravel())
    elif coverage is not None and new is None:
        targets = as_numbers(coverage, "coverage")
        if (targets >= 1).any():
            raise InputError(
                f"coverage must be below 1, such as 0.99; found {targets.max():g}. "
                "No sample can show that it is complete."
            )
        t = _first_reached(lambda t: _covered(model.chance_new(t, confidence)), targets.ravel())
    else:
        raise InputError("Give either new, a number of new kinds, or coverage, such as 0.99.")

    value, low, high = (field.reshape(targets.shape) * sample.size for field in t)
    reached = np.isfinite(t.value)
    notes = model.notes + (NEVER,) * (not reached.all())
    notes += (MAY_LEVEL_OFF,) * bool(np.isinf(t.high[reached]).any())
    notes += past_horizon(sample, t.value[reached])
    if not sample.diagnosis.sample.size_known:
        high = np.where(high > 0, np.inf, 0)
        text = (
            f"The total of draws is not known, so this takes the least possible, "
            f"{sample.draws:,}. The effort grows in proportion to the true total."
        )
        notes += (Note("total-unknown", text, least=sample.draws),)
    return Estimate(value, low, high, model.method, notes, confidence)


def _covered(chance_new: Band) -> Band:
    return Band(1 - chance_new.value, 1 - chance_new.high, 1 - chance_new.low)


def _first_reached(curves: Callable[[Floats], Band], targets: Floats) -> Band:
    """Find the t at which a rising band first reaches each target."""
    # The high curve arrives first, so it sets the low limit.
    curve = np.repeat([0, 2, 1], len(targets))
    wanted, rows = np.tile(targets, 3), np.arange(len(curve))
    ends = np.array(curves(np.array([0, FARTHEST])))
    at_start, at_end = ends[curve].transpose() >= wanted

    def heights(t: Floats) -> Floats:
        bands = np.reshape(curves(t.T.ravel()), (3, len(curve), len(t)))
        return np.transpose(bands[curve, rows])

    found = crossing(heights, wanted, 1e-18, FARTHEST)
    return Band(*np.select([at_start, at_end], [0, found], np.inf).reshape(3, -1))
