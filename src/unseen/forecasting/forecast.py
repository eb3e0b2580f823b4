"""How many new kinds will a larger sample show?"""

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.default import outlook, resolved
from unseen.forecasting.horizon import past_horizon
from unseen.values.arguments import Floats, as_counts, as_numbers, check_confidence, choose
from unseen.values.display import readable
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Spectrum, check_sample

LARGEST_T = 1e18


def forecast(
    sample: Spectrum,
    t: ArrayLike | None = None,
    *,
    size: ArrayLike | None = None,
    at_least: int = 1,
    method: str | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Forecast the new kinds in `t` times as many further draws, or at a total of `size` draws.

    The interval is for the number that will really be observed. With `at_least=r`, the count is
    of kinds that will newly reach r sightings. For presence data, sampling units take the place
    of draws. A forecast past the `horizon` says so in its notes.

    >>> sample = Spectrum({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5, 7: 1})
    >>> new = forecast(sample, t=1)
    >>> new.low < 2325 < new.high  # What 10,000 equally common kinds would give.
    True
    """
    check_sample(sample)
    check_confidence(confidence)
    sample, method = resolved(sample, method)
    further = further_effort(sample, t, size)
    sightings = as_counts(at_least, "at_least")
    if sightings.ndim or sightings < 1:
        raise InputError(f"at_least must be one whole number, 1 or more; found {at_least}.")

    if method is None:
        answer = _by_default(sample, further.ravel(), confidence, int(sightings))
    elif sightings > 1:
        raise MethodError("Only the default model forecasts at_least above 1. Leave out method.")
    else:
        answer = _by_name(sample, further.ravel(), confidence, method)
    value, low, high = np.reshape([answer.value, answer.low, answer.high], (3, *further.shape))
    return Estimate(value, low, high, answer.method, answer.notes, confidence)


def further_effort(sample: Spectrum, t: ArrayLike | None, size: ArrayLike | None) -> Floats:
    """Return the effort asked about, in multiples of the sample's own."""
    if t is not None and size is None:
        further = as_numbers(t, "t")
    elif size is not None and t is None:
        further = _as_multiple(sample, size)
    else:
        raise InputError(
            "Give either t, the further effort as a multiple of the sample's, "
            "or size, the total to be reached."
        )
    if (further > LARGEST_T).any():
        raise InputError(f"t may be at most {LARGEST_T:g}; found {further.max():g}.")
    return further


def _as_multiple(sample: Spectrum, size: ArrayLike) -> Floats:
    if not sample.diagnosis.sample.size_known:
        raise InputError(
            "The last class is censored or capped, and the total of draws is not given, so a size "
            "cannot be compared with it. Give the total, or ask with t."
        )
    sizes = as_numbers(size, "size")
    if (sizes < sample.size).any():
        raise InputError(
            f"A size of {readable(sizes.min())} is below the sample's own {sample.size:,}. "
            "That is rarefaction: use diversity(sample, q=0, size=...) or `unseen diversity`."
        )
    return (sizes - sample.size) / sample.size


def _by_default(sample: Spectrum, t: Floats, confidence: float, at_least: int) -> Estimate:
    model = outlook(sample)
    notes = model.notes + past_horizon(sample, t)
    return Estimate(*model.new_kinds(t, confidence, at_least), model.method, notes)


def _by_name(sample: Spectrum, t: Floats, confidence: float, name: str) -> Estimate:
    from unseen.forecasting.methods import METHODS

    method, diagnosis = choose(METHODS, name), sample.diagnosis
    if reason := diagnosis.withholds(name, classes=0):
        withheld = np.full_like(t, np.nan)
        return Estimate(withheld, withheld, withheld, name, diagnosis.notes + reason)
    answer = method.forecast(diagnosis.sample, t, confidence)
    return Estimate(answer.value, answer.low, answer.high, name, diagnosis.notes + answer.notes)
