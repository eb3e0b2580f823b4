"""Shannon's and Rényi's entropy of the population. Its exponential is `diversity`."""

from collections.abc import Callable

import numpy as np

from unseen.measures.diversity import diversity
from unseen.measures.hill.beyond import asymptote
from unseen.measures.hill.within import Classes
from unseen.values.arguments import choose
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Shares, Spectrum

DEFAULT = "poisson-mixture"


def entropy(
    sample: Spectrum | Shares,
    *,
    q: float = 1,
    method: str | None = None,
    base: float = np.e,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Estimate the entropy, in nats, or in bits with `base=2`. It is not a number of kinds.

    The default is the log of `diversity` at q = 1: Zhang's (2012) sum, with the default forecast
    for the slopes that the sample cannot show. The published `METHODS` fall short when much is
    unseen. So they take the default's limits, stretched if need be to hold their own value.
    "plug-in" also takes `Shares`, which give no limits.

    Another order `q`, up to infinity, gives Rényi's entropy, by the default or "plug-in".

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    q
        The order: 1 is Shannon's entropy, and any other is Rényi's.
    method
        "chao-wang-jost", "zhang", "chao-shen" or "plug-in", in place of the default.
    base
        The base of the logarithm.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Shannon (1948); Rényi (1961); Chao and Shen (2003); Zhang (2012); Chao, Wang and Jost (2013).

    Examples
    --------
    >>> round(entropy(Spectrum.from_counts([500, 500]), base=2).value, 2)
    1.0
    """
    name = DEFAULT if method in (None, "default") else str(method)
    rule = None if name == DEFAULT else choose(METHODS, name)
    if not 1 < base < np.inf:
        raise InputError(f"base must be above 1, such as 2 for bits; found {base}.")
    if np.ndim(q):
        raise InputError("Give one order q. For several, take the log of diversity.")
    if rule and q != 1 and name != "plug-in":
        raise MethodError(f"{name} estimates Shannon's entropy alone, which is q = 1.")
    as_it_is = "observed" if isinstance(sample, Shares) and name == "plug-in" else None
    effective = diversity(sample, q, method=as_it_is, max_kinds=max_kinds, confidence=confidence)
    value, low, high = np.log([effective.value, effective.low, effective.high])
    if rule and isinstance(sample, Spectrum) and not np.isnan(value):
        if q == 1:
            value = rule(Classes(sample.diagnosis.sample, confidence))
        else:
            value = np.log(diversity(sample, q, method="observed").value)
        value = min(value, np.log(max_kinds or np.inf))
        low, high = min(low, value), max(high, value)
    value, low, high = np.maximum([value, low, high], 0) / np.log(base)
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
