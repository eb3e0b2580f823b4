"""Shannon entropy of the population. Its exponential is `diversity` at q = 1."""

from collections.abc import Callable

import numpy as np

from unseen.measures.diversity import diversity
from unseen.measures.hill.chao_jost import asymptote
from unseen.measures.hill.classes import Classes
from unseen.values.arguments import choose
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Spectrum


def entropy(
    sample: Spectrum, *, method: str | None = None, base: float = np.e, confidence: float = 0.95
) -> Estimate:
    """Estimate the entropy, in nats, or in bits with `base=2`. It is not a number of kinds.

    The default is Chao, Wang and Jost (2013); `METHODS` has the others. All fall short when much
    is unseen. So all share the limits of `diversity`, which allow for that, stretched if need be
    to take in the method's own value.

    >>> round(entropy(Spectrum.from_counts([500, 500]), base=2).value, 2)
    1.0
    """
    name = method or "chao-wang-jost"
    rule = choose(METHODS, name)
    if not 1 < base < np.inf:
        raise InputError(f"base must be above 1, such as 2 for bits; found {base}.")
    effective = diversity(sample, q=1, confidence=confidence)
    value, low, high = np.log([effective.value, effective.low, effective.high])
    if np.isfinite(value):
        value = rule(Classes(sample.diagnosis.sample, confidence))
    value, low, high = np.maximum([value, min(low, value), max(high, value)], 0) / np.log(base)
    return Estimate(value, low, high, name, effective.notes, confidence)


def _chao_wang_jost(classes: Classes) -> float:
    """Zhang's sum, with a geometric tail for the slopes that the sample cannot show."""
    return float(np.log(asymptote(classes, 1).value))


def _zhang(classes: Classes) -> float:
    """Zhang (2012), which collapses to Σ (k/n)(ψ(n) − ψ(k))."""
    return float(np.log(asymptote(classes, 1).head.value[0]))


def _chao_shen(classes: Classes) -> float:
    """Chao and Shen (2003): shrink shares to the coverage, and weigh by the chance of a find."""
    total, f1 = classes.sightings, classes.sample[1]
    # With nothing but singletons the coverage would be 0, so one is taken as a repeat.
    p = (1 - min(f1, total - 1) / total) * classes.k / total
    with np.errstate(divide="ignore"):
        found = -np.expm1(classes.n * np.log1p(-np.minimum(p * classes.per_unit, 1)))
    return float(-classes.f @ (p * np.log(p) / found))


def _plug_in(classes: Classes) -> float:
    """The entropy of the observed shares."""
    p = classes.k / classes.sightings
    return float(-classes.f @ (p * np.log(p)))


METHODS: dict[str, Callable[[Classes], float]] = {
    "chao-wang-jost": _chao_wang_jost,
    "zhang": _zhang,
    "chao-shen": _chao_shen,
    "plug-in": _plug_in,
}
