"""How many new kinds will a larger sample show, and how far ahead can this one see?"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.default import Model, OrderSetAside, checked_total, default_model, resolved
from unseen.forecasting.independent import IndependentDraws
from unseen.forecasting.mixtures import Mixtures
from unseen.forecasting.network import Z95, outcome_limits
from unseen.values.arguments import Floats, as_counts, as_numbers, check_confidence, choose
from unseen.values.display import readable
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Band, Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

LARGEST_T = 1e18
TOLERANCE = 0.25
# A horizon nearer than this is of no use to quote.
NO_HORIZON = 0.05
NEAR = 0.75
CANDIDATES = 10 ** np.arange(-3, 6.01, 1 / 8)
# The horizon is where the 80% interval, which is this part of the 95% one, spans the tolerance.
# Far ahead the limits rest on the prior, so from t = 10 to 100 the level rises to 95%.
NARROWER = np.interp(np.log10(CANDIDATES), [1, 2], [1.281552 / Z95, 1])
WITHOUT_UNITS = Note(
    "units-ignored", "A named method takes no account of how units differ. The default does."
)


def forecast(
    sample: Spectrum,
    t: ArrayLike | None = None,
    *,
    size: ArrayLike | None = None,
    at_least: int = 1,
    max_kinds: float | None = None,
    method: str | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Forecast the new kinds in `t` times as many further draws, or at a total of `size` draws.

    The interval is for the number that will really be observed. With `at_least=r`, the count is
    of kinds that will newly reach r sightings. For presence data, sampling units take the place
    of draws. Where the sample knows its units, further effort is further units like those;
    `sample.independent()` asks about random further draws instead.

    A forecast past the `horizon` says so in its notes. `max_kinds` is a known total,
    such as the guides in a CRISPR library: with the kinds seen, no value or limit passes it.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    t
        Further effort, as a multiple of the sample.
    size
        The total to reach, in place of `t`.
    at_least
        The sightings that a kind must reach to count.
    max_kinds
        A known total of kinds, which no value or limit passes.
    method
        A named forecast, such as "chao" or "good-toulmin", in place of the default.
    confidence
        The level of the limits.

    References
    ----------
    The named methods follow Good and Toulmin (1956); Efron and Thisted (1976); Orlitsky, Suresh and
    Wu (2016); Daley and Smith (2013); Chao et al. (2014).

    Examples
    --------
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
        model = default_model(sample, max_kinds)
        band = model.new_kinds(further.ravel(), confidence, int(sightings))
        method, notes = model.method, model.notes + past_horizon(sample, further, max_kinds)
    elif sightings > 1:
        raise MethodError("Only the default model forecasts at_least above 1. Leave out method.")
    else:
        answer = _by_name(sample, further.ravel(), confidence, method)
        room = (checked_total(sample, max_kinds) or np.inf) - sample.kinds
        band, notes = Band(*np.minimum([answer.value, answer.low, answer.high], room)), answer.notes
        notes += (WITHOUT_UNITS,) * bool(sample.replicates)
    value, low, high = (field.reshape(further.shape) for field in band)
    return Estimate(value, low, high, method, notes, confidence)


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


def horizon(
    sample: Spectrum,
    tolerance: float = TOLERANCE,
    *,
    method: str | None = None,
    max_kinds: float | None = None,
) -> float:
    """Find the largest t at which the forecast can be trusted to a factor of 1 + `tolerance`.

    That is where the prediction interval last spans that factor each way. Its level is 80%, and
    rises to 95% from t = 10 to 100. A forecast of a handful of kinds never does, through counting
    noise alone; short of t = 0.75 it is trusted while its interval is at most that factor wider
    than the noise. `method="bounds"` gives the shorter horizon that holds for every population.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    tolerance
        The relative error that can be borne.
    method
        A named forecast, such as "chao" or "good-toulmin", in place of the default.
    max_kinds
        A known total of kinds, which no value or limit passes.

    Examples
    --------
    >>> horizon(Spectrum({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5, 7: 1})) > 3
    True
    """
    if not 0 < tolerance < np.inf:
        raise InputError(f"tolerance must be above 0, such as 0.25 for 25%; found {tolerance}.")
    check_sample(sample)
    sample, method = resolved(sample, method)
    if not choose({"model": False, "bounds": True}, method or "model"):
        return _reach(default_model(sample, max_kinds), tolerance)
    from unseen.forecasting.methods.bounds import guaranteed_horizon

    diagnosis = sample.diagnosis
    return 0.0 if diagnosis.filtered else guaranteed_horizon(diagnosis.sample, tolerance)


def past_horizon(
    sample: Spectrum, t: ArrayLike, max_kinds: float | None = None
) -> tuple[Note, ...]:
    """Warn, if any of `t` lies past the sample's horizon."""
    model = default_model(sample, max_kinds)
    reach = _reach(model, TOLERANCE)
    if not np.greater(t, reach).any():
        return ()
    if reach >= NO_HORIZON:
        return (horizon_warning(reach),)
    value, low, high = np.ravel(model.new_kinds(np.ones(1), 0.95))
    factor = float(((high + 1) / (low + 1)) ** (NARROWER[0] / 2))
    within = f"{factor - 1:.0%}" if factor < 2 else f"a factor of {readable(round(factor, 1))}"
    text = (
        "This sample has no horizon: even the forecast for as much effort again is good only to "
        f"about {within}. Read the interval."
    )
    closeness = Note("past-horizon", text, horizon=reach, tolerance=TOLERANCE, factor=factor)
    return (closeness if value >= 1 and factor > 1 + TOLERANCE else horizon_warning(reach),)


def horizon_warning(reach: float) -> Note:
    text = (
        "This sample has no horizon, so read the interval."
        if reach < NO_HORIZON
        else f"Past the horizon ({readable(1 + reach)} times the sample), "
        f"a forecast may be off by more than {TOLERANCE:.0%}."
    )
    return Note("past-horizon", text, horizon=reach, tolerance=TOLERANCE)


def horizons(new_kinds: Callable[[Floats, float], Band], tolerance: float = TOLERANCE) -> Floats:
    """Find the horizon of each row of the bands that `new_kinds` gives for t and a confidence."""
    value, low, high = (field.reshape(-1, len(CANDIDATES)) for field in new_kinds(CANDIDATES, 0.95))
    factor = ((high + 1) / (low + 1)) ** (NARROWER / 2)
    # This near, the counts decide the answer, so a narrow interval is not the model's doing.
    near = np.s_[:, : CANDIDATES.searchsorted(NEAR)]
    least, most = outcome_limits(value[near], value[near], value[near], Z95)
    over_noise = (high[near] - low[near] + 1e-9) / (most - least)
    factor[near] = np.minimum(factor[near], over_noise)

    excess = np.log(factor / (1 + tolerance))
    last = len(CANDIDATES) - 1 - (excess[:, ::-1] <= 0).argmax(axis=1)
    around = np.minimum([last, last + 1], len(CANDIDATES) - 1)
    inside, outside = excess[np.arange(len(last)), around]
    early, late = CANDIDATES[around]
    part = inside / np.minimum(inside - outside, -1e-200)
    return np.where(inside <= 0, early + (late - early) * part, 0)


def _reach(model: Model, tolerance: float) -> float:
    model = model.model if isinstance(model, OrderSetAside) else model
    if type(model) is IndependentDraws:
        return _reaches(model.fits, tolerance)[model.row]
    if any(note.code == "only-totals" for note in model.notes):
        # The value lies at the foot of its interval, so the whole of that must be so close.
        tolerance = (1 + tolerance) ** 0.5 - 1
    return _reaches(model, tolerance)[0]


@lru_cache(maxsize=16)
def _reaches(fit: Model | Mixtures, tolerance: float) -> list[float]:
    return [float(reach) for reach in horizons(fit.new_kinds, tolerance)]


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


def _by_name(sample: Spectrum, t: Floats, confidence: float, name: str) -> Estimate:
    from unseen.forecasting.methods import METHODS

    method, diagnosis = choose(METHODS, name), sample.diagnosis
    if reason := diagnosis.withholds(name, classes=0):
        withheld = np.full_like(t, np.nan)
        return Estimate(withheld, withheld, withheld, name, diagnosis.notes + reason)
    answer = method.forecast(diagnosis.sample, t, confidence)
    return Estimate(answer.value, answer.low, answer.high, name, diagnosis.notes + answer.notes)
