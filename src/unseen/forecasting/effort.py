"""How much more sampling will it take?"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.chao import chao_chance_new
from unseen.forecasting.default import default_model, independent_model, resolved
from unseen.forecasting.forecast import forecast, past_horizon
from unseen.values.arguments import Floats, as_numbers, check_confidence, choose
from unseen.values.display import readable
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Band, Estimate
from unseen.values.notes import Note
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum, check_sample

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
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Estimate the further draws needed to find `new` kinds, or to reach a `coverage`.

    The limits are where the forecast's own limits reach the target. Where a curve levels off
    first, the answer is infinite and the notes say "probably never". Presence data is answered
    in sampling units. `method="chao"` follows the curve of Chao et al. (2014), as iNEXT does.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    new
        The number of new kinds to find.
    coverage
        The sample coverage to reach, in place of `new`.
    method
        "chao" for iNEXT's curve, in place of the default forecast.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Chao and Jost (2012); Chao et al. (2014).

    Examples
    --------
    >>> sample = Spectrum({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5, 7: 1})
    >>> round(effort(sample, new=2300).value, -3)
    10000.0
    >>> effort(sample, new=50_000).value
    inf
    """
    check_confidence(confidence)
    check_sample(sample)
    sample, method = resolved(sample, method)
    by_chao = choose({"default": False, "chao": True}, method or "default")
    model = _ChaoCurve(sample, max_kinds) if by_chao else default_model(sample, max_kinds)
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
    notes += () if method else past_horizon(sample, t.value[reached], max_kinds)
    if sample.replicates and not sample.units:
        each = sample.draws / sample.replicates.units
        text = f"This counts draws in further units, which hold {readable(each)} on average."
        notes += (Note("draws-in-units", text, draws_per_unit=each),)
    if not sample.diagnosis.sample.size_known:
        high = np.where(high > 0, np.inf, 0)
        text = (
            f"The total of draws is not known, so this takes the least possible, "
            f"{sample.draws:,}. The effort grows in proportion to the true total."
        )
        notes += (Note("total-unknown", text, least=sample.draws),)
    return Estimate(value, low, high, model.method, notes, confidence)


class _ChaoCurve:
    """Chao's curve and its slope. Its slope has no limits of its own, so it takes the default's."""

    method = "chao"

    def __init__(self, sample: Spectrum, max_kinds: float | None) -> None:
        if reason := sample.diagnosis.withholds(self.method, classes=2):
            raise MethodError(reason[0])
        self._sample, self._max_kinds = sample, max_kinds
        self.notes = sample.diagnosis.notes

    def new_kinds(self, t: Floats, confidence: float) -> Band:
        new = forecast(
            self._sample, t, method=self.method, max_kinds=self._max_kinds, confidence=confidence
        )
        return Band(new.value, new.low, new.high)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        value = chao_chance_new(self._sample.diagnosis.sample, t)
        _, low, high = independent_model(self._sample, self._max_kinds).chance_new(t, confidence)
        return Band(value, np.minimum(low, value), np.maximum(high, value))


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
