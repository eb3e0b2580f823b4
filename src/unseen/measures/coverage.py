"""Coverage, and its complement the missing mass: the chance that the next draw is of a new kind.

For presence data that is the share of the next unit's incidences that are of new kinds.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.chao import chao_step
from unseen.forecasting.default import (
    DEFAULT_NAMES,
    default_model,
    independent_model,
    order_matters,
    resolved,
)
from unseen.values.arguments import Floats, as_numbers, check_confidence, choose
from unseen.values.errors import MethodError
from unseen.values.estimate import Band, Estimate, normal_quantile
from unseen.values.limits import wilson_margin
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
    "no-repeats",
    "No kind was seen twice, so the best guess is that the next is new too. Read the interval.",
)
LEAST_NORMAL_VARIANCE = 20


def coverage(
    sample: Spectrum,
    *,
    t: ArrayLike = 0,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Estimate 1 - the chance that the next draw is new, now or after `t` times as many more.

    Now, the default is Good-Turing (Good 1953). For presence data it is the share of incidences
    that belong to kinds already seen (Chao and Jost 2012). The default forecast goes on from
    there, as its slope, and answers for a Stream and where rare kinds seem to have been filtered
    out. Misspelt labels lower the result.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    t
        Further effort, as a multiple of the sample. 0 is now.
    method
        A published rule, such as "good-turing" or "chao-jost", in place of the default.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Good (1953); Esty (1983); Chao and Jost (2012).

    Examples
    --------
    >>> print(coverage(Spectrum({1: 30, 2: 10, 5: 10, 100: 5})))
    0.95 (95%: 0.92 to 0.98), by good-turing
    """
    chance = chance_new(sample, t=t, method=method, max_kinds=max_kinds, confidence=confidence)
    return replace(chance, value=1 - chance.value, low=1 - chance.high, high=1 - chance.low)


def chance_new(
    sample: Spectrum,
    *,
    t: ArrayLike = 0,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Estimate 1 - `coverage`, keeping the digits of a very small chance.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    t
        Further effort, as a multiple of the sample. 0 is now.
    method
        A published rule, such as "good-turing" or "chao-jost", in place of the default.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Good (1953); Esty (1983); Chao and Jost (2012).

    Examples
    --------
    >>> chance_new(Spectrum({1: 3, 10**12 - 3: 1})).value
    3e-12
    """
    check_sample(sample)
    check_confidence(confidence)
    further = as_numbers(t, "t")
    sample, method = resolved(sample, method and DEFAULTS.get(method, method))
    if method is None:
        chance = _by_default(sample, further, confidence, max_kinds)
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


def _by_default(
    sample: Spectrum, t: Floats, confidence: float, max_kinds: float | None
) -> Estimate:
    model, shuffled = default_model(sample, max_kinds), independent_model(sample, max_kinds)
    value, low, high = (part.reshape(t.shape) for part in model.chance_new(t.ravel(), confidence))
    pooled = sample.replicates and not sample.units
    if t.all() or pooled or order_matters(sample) or not shuffled.starts_as_published:
        return Estimate(value, low, high, model.method, model.notes, confidence)
    # The model's curve starts from the published estimate, so that is named for t = 0.
    name, diagnosis = "chao-jost" if sample.units else "good-turing", sample.diagnosis
    if reason := diagnosis.withholds(name):
        return Estimate(value * np.nan, np.nan, np.nan, name, diagnosis.notes + reason, confidence)
    notes = diagnosis.notes + shuffled.filter_notes + _extremes(float(value[t == 0][0]))
    if t.any() or shuffled.filter_notes:
        name, notes = f"{name}+{model.method}", tuple(dict.fromkeys(model.notes + notes))
    return Estimate(value, low, high, name, notes, confidence)


def _extremes(chance: float) -> tuple[Note, ...]:
    return (NO_SINGLETONS,) * (chance == 0) + (ONLY_SINGLETONS,) * (chance == 1)


def _by_rule(sample: Spectrum, t: Floats, method: str, confidence: float) -> Estimate:
    rule, diagnosis = choose(RULES, method), sample.diagnosis
    between = (
        default_model(sample).chance_new(np.zeros(1), confidence) if sample.replicates else None
    )
    sample, notes = diagnosis.sample, diagnosis.notes
    if reason := diagnosis.withholds(method):
        notes += reason
        return Estimate(np.full(t.shape, np.nan), np.nan, np.nan, method, notes, confidence)
    value, low, high = rule(sample, confidence)
    if between:
        low, high = np.minimum(low, between.low[0]), np.maximum(high, between.high[0])
    notes += (NOT_NORMAL,) * (method == "esty" and too_few_for_esty(sample))
    notes += _extremes(float(value))
    return Estimate(np.full(t.shape, value), low, high, method, notes, confidence)


def good_turing(sample: Spectrum, confidence: float) -> Band:
    """Good (1953): f1 / n, the share of draws whose removal would remove a kind.

    >>> round(float(good_turing(Spectrum({1: 3, 6: 1, 8: 1, 10: 1, 14: 1}), 0.95).value) * 41)
    3
    """
    return _with_score_limits(sample[1] / sample.draws, sample, confidence)


def chao_jost(sample: Spectrum, confidence: float) -> Band:
    """Chao and Jost (2012): Good-Turing, which describes n - 1 draws, carried one step on.

    One draw, or one unit, cannot show how long that step is, so it is not taken.
    """
    step = chao_step(sample) if sample.size > 1 else 1.0
    return _with_score_limits(sample[1] * step / sample.draws, sample, confidence)


def add_one(sample: Spectrum, confidence: float) -> Band:
    """Weigh each list of n + 1 counts by the number of deletions that give the observed list.

    Tied counts merge into one list, so the answer moves although n and f1 do not.

    >>> round(float(add_one(Spectrum({1: 3}), 0.95).value), 3)
    0.667
    """
    _require_draws(sample, "add-one")
    if sample.censored:
        raise MethodError("add-one needs every count, but the last class is censored.")
    f_next = np.append(np.where(np.diff(sample.k) == 1, sample.f[1:], 0), 0)
    new, seen = sample[1] + 1.0, (sample.k + 1.0) @ (f_next + 1.0)
    return _with_score_limits(new / (new + seen), sample, confidence)


def esty(sample: Spectrum, confidence: float) -> Band:
    """Good-Turing with the normal interval of Esty (1983), where rare kinds are many enough."""
    _require_draws(sample, "esty")
    if too_few_for_esty(sample):
        return good_turing(sample, confidence)
    margin = normal_quantile(confidence) * np.sqrt(_esty_variance(sample)) / sample.draws
    return _around_good_turing(sample, margin, margin)


def too_few_for_esty(sample: Spectrum) -> bool:
    return _esty_variance(sample) < LEAST_NORMAL_VARIANCE


def mcallester_schapire(sample: Spectrum, confidence: float) -> Band:
    """McAllester and Schapire (2000): an upper limit on the missing mass, for any population."""
    _require_draws(sample, "mcallester-schapire")
    margin = (2 * np.sqrt(2) + np.sqrt(3)) * np.sqrt(np.log(3 / (1 - confidence)) / sample.draws)
    return _around_good_turing(sample, np.inf, margin)


def mcallester_ortiz(sample: Spectrum, confidence: float) -> Band:
    """Both limits, for any population.

    The missing mass strays by e with chance exp(-n e²) a side (McAllester and Ortiz 2003),
    f1 / n with chance exp(-n e² / 2) (McDiarmid), and their means differ by at most 1 / n.
    """
    _require_draws(sample, "mcallester-ortiz")
    margin = (1 + np.sqrt(2)) * np.sqrt(np.log(4 / (1 - confidence)) / sample.draws)
    return _around_good_turing(sample, margin + 1 / sample.draws, margin)


def ben_hamou(sample: Spectrum, confidence: float) -> Band:
    """Ben-Hamou, Boucheron and Ohannessian (2017): limits that narrow when kinds are few.

    They are proved for a Poisson number of draws.
    """
    _require_draws(sample, "ben-hamou")
    log = np.log(4 / (1 - confidence))
    below = np.sqrt(2 * (sample[1] + 2 * sample[2]) * log) + 4 * log
    above = np.sqrt(6 * sample.kinds * log) + 5 * log
    return _around_good_turing(sample, below / sample.draws, above / sample.draws)


RULES: dict[str, Callable[[Spectrum, float], Band]] = {
    "good-turing": good_turing,
    "chao-jost": chao_jost,
    "add-one": add_one,
    "esty": esty,
    "mcallester-schapire": mcallester_schapire,
    "mcallester-ortiz": mcallester_ortiz,
    "ben-hamou": ben_hamou,
}


def score_margin(variance: ArrayLike, confidence: float) -> Floats:
    """Return how far a count of singletons may lie from n times the missing mass.

    With d kinds more or fewer, the variance changes by about 2 d.
    """
    return wilson_margin(variance, 2, normal_quantile(confidence))


def _esty_variance(sample: Spectrum) -> float:
    return sample[1] * (1 - sample[1] / sample.draws) + 2 * sample[2]


def _with_score_limits(value: float, sample: Spectrum, confidence: float) -> Band:
    margin, most = float(score_margin(_esty_variance(sample), confidence)), float(sample[1])
    # One unit is a long step. The expected missing mass is log-convex in the number of units,
    # so it lies between Chao-Jost and Good-Turing.
    least = most * chao_step(sample) if sample.units else most
    low, high = (least - margin) / float(sample.draws), (most + margin) / float(sample.draws)
    return _as_chances(value, min(value, low), max(value, high))


def _around_good_turing(sample: Spectrum, below: float, above: float) -> Band:
    value = sample[1] / sample.draws
    return _as_chances(value, value - below, value + above)


def _as_chances(value: float, low: float, high: float) -> Band:
    return Band(*np.clip([value, low, high], 0, 1))


def _require_draws(sample: Spectrum, method: str) -> None:
    if sample.units:
        raise MethodError(f"{method} is for counts of draws. For presence data use chao-jost.")
