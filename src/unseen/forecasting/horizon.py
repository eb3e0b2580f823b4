"""How far ahead can this sample see?"""

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.default import outlook, resolved
from unseen.values.arguments import choose
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import with_counting_noise
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

# At the horizon itself, this share of forecasts keep its promise; nearer in, almost all do.
CONFIDENCE = 0.9
TOLERANCE = 0.25
# A horizon nearer than this is of no use to quote.
NO_HORIZON = 0.05
CANDIDATES = 10 ** np.arange(-3, 6.01, 1 / 16)


def horizon(sample: Spectrum, tolerance: float = TOLERANCE, *, method: str | None = None) -> float:
    """Find the largest t at which the forecast can be trusted to a factor of 1 + `tolerance`.

    That is where the 90% prediction interval last spans that factor each way. A forecast of a
    handful of kinds never does, through counting noise alone; up to t = 1 it is trusted while
    its interval is at most that factor wider than the noise. `method="bounds"` gives the shorter
    horizon that holds for every population.

    >>> horizon(Spectrum({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5, 7: 1})) > 3
    True
    """
    if not 0 < tolerance < np.inf:
        raise InputError(f"tolerance must be above 0, such as 0.25 for 25%; found {tolerance}.")
    check_sample(sample)
    sample, method = resolved(sample, method)
    return choose(HORIZONS, method or "model")(sample, tolerance)


def past_horizon(sample: Spectrum, t: ArrayLike) -> tuple[Note, ...]:
    """Warn, if any of `t` lies past the sample's horizon."""
    reach = horizon(sample)
    return (horizon_warning(reach),) if np.greater(t, reach).any() else ()


def horizon_warning(reach: float) -> Note:
    text = (
        f"This sample cannot pin a forecast down to within {TOLERANCE:.0%}. Read the interval."
        if reach < NO_HORIZON
        else f"Past the horizon of t = {readable(reach)} ({readable(1 + reach)} times the sample), "
        f"the forecast may be off by more than {TOLERANCE:.0%}."
    )
    return Note("past-horizon", text, horizon=reach, tolerance=TOLERANCE)


def _by_model(sample: Spectrum, tolerance: float) -> float:
    value, low, high = outlook(sample).new_kinds(CANDIDATES, CONFIDENCE)
    factor = np.sqrt((high + 1) / (low + 1))
    noise = with_counting_noise(Band(value, value, value), normal_quantile(CONFIDENCE))
    over_noise = (high - low + 1e-9) / (noise.high - np.floor(noise.low))
    # Up to t = 1 the counts decide the answer, so a narrow interval is not the model's doing.
    factor = np.where(CANDIDATES <= 1, np.minimum(factor, over_noise), factor)
    excess = np.log(factor / (1 + tolerance))
    trusted = np.flatnonzero(excess <= 0)
    if not trusted.size:
        return 0.0
    crossing = slice(trusted[-1], trusted[-1] + 2)
    return float(np.interp(0, excess[crossing], CANDIDATES[crossing]))


def _by_bounds(sample: Spectrum, tolerance: float) -> float:
    from unseen.forecasting.methods.bounds import guaranteed_horizon

    diagnosis = sample.diagnosis
    return 0.0 if diagnosis.filtered else guaranteed_horizon(diagnosis.sample, tolerance)


HORIZONS = {"model": _by_model, "bounds": _by_bounds}
