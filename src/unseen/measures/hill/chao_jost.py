"""The published estimates beyond the sample: Chao and Jost (2015) and Chao et al. (2014).

Σ p^q = Σ_r c_r Δ_r, where Δ_r is the slope of the accumulation curve after r draws and
c_r = Γ(r + 1 − q)/(Γ(1 − q) r!). The sample gives the slopes below n without bias: the
head. For the tail, these estimates let the slope fall geometrically.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, poch, xlog1py

from unseen.forecasting.chao import chao_chance, chao_unseen
from unseen.measures.hill.classes import Classes
from unseen.measures.hill.within import hill_band, hill_number, rarefied_hill
from unseen.values.arguments import Floats
from unseen.values.estimate import Band

UNESTIMATED = Band(*np.full((3, 1), np.inf))


class Asymptote(NamedTuple):
    """Both are infinite where too few kinds were seen q times to estimate Σ p^q."""

    head: Band
    """The Hill number from the head alone. At q = 1, that of Zhang's (2012) entropy."""
    value: float


class Ends(NamedTuple):
    before: float
    """The Hill number one step short of the sample."""
    observed: Band
    head: Band
    limit: float


def asymptote(classes: Classes, q: float) -> Asymptote:
    """Estimate the population's Hill number."""
    if q >= max(classes.k[-1] + 1, 2):
        return Asymptote(UNESTIMATED, np.inf)
    powers, log_scale = _head(classes, q)
    head = classes.total(powers)
    whole = head + _tail(classes, q, float(log_scale[0]))
    if q != 1 and min(head[0], whole[0]) <= 0:
        return Asymptote(UNESTIMATED, np.inf)
    value = float(hill_number(classes, q, whole, log_scale)[0])
    return Asymptote(hill_band(classes, q, powers, log_scale), value)


def ends(classes: Classes, q: float) -> Ends:
    """Work out what every extrapolation of order `q` starts from and tends to."""
    both = rarefied_hill(classes, q, np.array([classes.n - _step(classes.n), classes.n]))
    observed = Band(*(field[1:] for field in both))
    return Ends(float(both.value[0]), observed, *asymptote(classes, q))


def extrapolated(classes: Classes, q: float, size: Floats, ends: Ends) -> Floats:
    """Close the gap to the limit at the rate seen in the last draw. Exact at q = 2."""
    n, step = classes.n, _step(classes.n)
    before, observed, limit = ends.before, ends.observed.value[0], ends.limit
    if q == 2:
        with np.errstate(divide="ignore"):
            return np.asarray(1 / (n / size / observed + (1 - n / size) / limit))
    if np.isinf(limit):
        return np.asarray(observed + (size - n) * max(observed - before, 0) / step)
    rate = (observed - before) / (limit - before) if before < observed < limit else 1
    return np.asarray(observed - (limit - observed) * np.expm1(xlog1py((size - n) / step, -rate)))


def extrapolated_chance(classes: Classes, size: Floats) -> Floats:
    """Return 1 − coverage beyond the sample, as Chao and Jost (2012) continue it."""
    f1, f2 = classes.sample[1], classes.sample[2]
    decay = xlog1py(size - classes.n + 1, -chao_chance(classes.n, f1, f2))
    return np.asarray(f1 / classes.sightings * np.exp(decay))


def _step(n: float) -> float:
    """One draw, unless that moves the Hill number by less than a float can show."""
    return max(n // 10**5, 1)


def _head(classes: Classes, q: float) -> tuple[Floats, Floats]:
    """Sum the head for each class: the falling power k^(q)/n^(q), scaled as in `mean_powers`."""
    n, k = classes.n, np.maximum(classes.counts, 1)
    whole, fraction = divmod(q, 1)
    top = classes.k[-1] / n
    if q == 1:
        powers, log_scale = k / n * (digamma(n) - digamma(k)), 0.0
    else:
        powers = poch(k - fraction + 1, fraction) / poch(n - fraction + 1, fraction)
        for i in fraction + np.arange(whole):
            powers *= (k - i) / (n - i) / top
        log_scale = whole * np.log(top)
    return np.where(classes.counts > 0, powers, 0)[None], np.array([log_scale])


def _tail(classes: Classes, q: float, log_scale: float) -> float:
    """Sum the tail as an integral of positive terms. The usual series cancels when f2 ≫ f1.

    It is (f1/n)(1 − A)(sin πq/π) ∫ x^(n−q) (1 − x)^(q−1)/(1 − (1 − A)x) dx, taken by the
    trapezoid rule in ln(−ln x), which converges geometrically.
    """
    n, f1, f2 = classes.n, classes.sample[1], classes.sample[2]
    if q == 0:
        return float(chao_unseen(n, f1, f2))
    if q >= 2 and q % 1 == 0:
        return 0.0
    a, step = float(chao_chance(n, f1, f2)), 0.25
    rate = n - q + 1
    s = np.exp(np.arange(np.log(1e-15 * min(a, 1 / n)), np.log((40 + 2 * q) / rate), step))
    y = -np.expm1(-s)
    heights = s * np.exp((q - 1) * np.log(y) - rate * s - log_scale) / (a + (1 - a) * y)
    # Further left the heights fall as s^q, a geometric series.
    integral = step * (heights.sum() + heights[0] / np.expm1(q * step))
    sine = 1 if q == 1 else np.sin(np.pi * q) / np.pi
    return float(f1 / n * (1 - a) * sine * integral)
