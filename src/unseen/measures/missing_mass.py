"""Rules for the missing mass: the chance that the next draw is of a kind not yet seen.

For presence data it is the share of the next unit's incidences that are of new kinds.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.chao import chao_step
from unseen.values.arguments import Floats
from unseen.values.errors import MethodError
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import wilson_margin
from unseen.values.spectrum import Spectrum

LEAST_NORMAL_VARIANCE = 20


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
    return _with_score_limits(step * sample[1] / sample.draws, sample, confidence)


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
    margin = float(score_margin(_esty_variance(sample), confidence)) / sample.draws
    most = sample[1] / sample.draws
    # One unit is a long step. The expected missing mass is log-convex in the number of units,
    # so it lies between Chao-Jost and Good-Turing.
    least = most * chao_step(sample) if sample.units else most
    return _as_chances(value, min(value, least - margin), max(value, most + margin))


def _around_good_turing(sample: Spectrum, below: float, above: float) -> Band:
    value = sample[1] / sample.draws
    return _as_chances(value, value - below, value + above)


def _as_chances(value: float, low: float, high: float) -> Band:
    return Band(*np.clip([value, low, high], 0, 1))


def _require_draws(sample: Spectrum, method: str) -> None:
    if sample.units:
        raise MethodError(f"{method} is for counts of draws. For presence data use chao-jost.")
