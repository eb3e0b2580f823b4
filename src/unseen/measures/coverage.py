"""Coverage: the share of the population that belongs to kinds already seen."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.default import DEFAULT_NAMES, order_matters, outlook, resolved
from unseen.measures.missing_mass import RULES, too_few_for_esty
from unseen.values.arguments import Floats, as_numbers, check_confidence, choose
from unseen.values.errors import MethodError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

# The default prints two names when it answers both for now and for later.
DEFAULTS: dict[str, str] = {
    now + later: later for now in ("", "good-turing+", "chao-jost+") for later in DEFAULT_NAMES
}
UNKNOWN_TOTAL = (
    "The total of draws is not known, so the least possible total ({:,}) is used. That gives only "
    "an upper limit on the chance of a new kind, and a lower limit on the coverage."
)
NOT_NORMAL = Note(
    "too-few-for-esty",
    "With so few rare kinds Esty's interval would not hold, so the default's is given.",
)
NO_SINGLETONS = Note(
    "no-singletons",
    "No kind was seen just once, so the best guess is full coverage. Read the interval.",
)
ONLY_SINGLETONS = Note(
    "no-repeats", "No kind was seen twice, so the best guess is no coverage. Read the interval."
)


def coverage(
    sample: Spectrum, *, t: ArrayLike = 0, method: str | None = None, confidence: float = 0.95
) -> Estimate:
    """Estimate 1 - the chance that the next draw is new, now or after `t` times as many more.

    Now, the default is Good-Turing (Good 1953). For presence data it is the share of incidences
    that belong to kinds already seen (Chao and Jost 2012). The default forecast answers for t > 0,
    for a Stream, and where the rarest kinds were filtered out. Misspelt labels lower the result.

    >>> print(coverage(Spectrum({1: 30, 2: 10, 5: 10, 100: 5})))
    0.95 (95%: 0.92 to 0.98), by good-turing
    """
    chance = chance_new(sample, t=t, method=method, confidence=confidence)
    return replace(chance, value=1 - chance.value, low=1 - chance.high, high=1 - chance.low)


def chance_new(
    sample: Spectrum, *, t: ArrayLike = 0, method: str | None = None, confidence: float = 0.95
) -> Estimate:
    """Estimate 1 - `coverage`, keeping the digits of a very small chance.

    >>> chance_new(Spectrum({1: 3, 10**12 - 3: 1})).value
    3e-12
    """
    check_sample(sample)
    check_confidence(confidence)
    further = as_numbers(t, "t")
    sample, method = resolved(sample, method and DEFAULTS.get(method, method))
    if method is None:
        chance = _by_default(sample, further, confidence)
    elif further.any():
        choose(RULES, method)
        raise MethodError(f"{method} describes the sample as it is. For t > 0 name no method.")
    else:
        chance = _by_rule(sample, further, method, confidence)
    repaired = sample.diagnosis.sample
    if repaired.draws_known:
        return chance
    note = Note("total-unknown", UNKNOWN_TOTAL.format(repaired.draws), least=repaired.draws)
    return replace(chance, low=0 * chance.low, notes=(*chance.notes, note))


def _by_default(sample: Spectrum, t: Floats, confidence: float) -> Estimate:
    if order_matters(sample) or sample.diagnosis.filtered:
        return _by_model(sample, t, confidence)
    now = _by_rule(sample, t, "chao-jost" if sample.units else "good-turing", confidence)
    if not t.any():
        return now
    later = _by_model(sample, t, confidence)
    # Sampling on can only lower the chance.
    value = np.where(t > 0, np.fmin(later.value, now.value), now.value)
    return replace(
        later,
        method=later.method if t.all() else f"{now.method}+{later.method}",
        notes=later.notes if t.all() else tuple(dict.fromkeys(later.notes + now.notes)),
        value=value,
        low=np.where(t > 0, np.minimum(later.low, value), now.low),
        high=np.where(t > 0, later.high, now.high),
    )


def _by_model(sample: Spectrum, t: Floats, confidence: float) -> Estimate:
    model = outlook(sample)
    value, low, high = (part.reshape(t.shape) for part in model.chance_new(t.ravel(), confidence))
    return Estimate(value, low, high, model.method, model.notes, confidence)


def _by_rule(sample: Spectrum, t: Floats, method: str, confidence: float) -> Estimate:
    rule, diagnosis = choose(RULES, method), sample.diagnosis
    sample, notes = diagnosis.sample, diagnosis.notes
    if reason := diagnosis.withholds(method):
        notes += reason
        return Estimate(np.full(t.shape, np.nan), np.nan, np.nan, method, notes, confidence)
    value, low, high = rule(sample, confidence)
    notes += (NOT_NORMAL,) * (method == "esty" and too_few_for_esty(sample))
    notes += (NO_SINGLETONS,) * bool(value == 0) + (ONLY_SINGLETONS,) * bool(value == 1)
    return Estimate(np.full(t.shape, value), low, high, method, notes, confidence)
