"""Hill numbers beyond the sample: by the default model, and by the published curves.

Σ p^q = Σ_r c_r Δ_r, where Δ_r is the slope of the accumulation curve after r draws and
c_r = Γ(r + 1 − q)/(Γ(1 − q) r!). At size m each term is damped by ω = (mean of m/(m − i) over
i ≤ r)^−q. The sample gives the slopes below n without bias: the head. For the tail, Chao and Jost
(2015) and Chao et al. (2014) let the slope fall geometrically. The default takes the model's
slopes, so its limits carry over, and with them the doubt about how uneven the unseen kinds are.
A bootstrap of the sample cannot see that doubt.
"""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import boxcox, digamma, inv_boxcox, poch, rgamma, xlog1py

from unseen.forecasting.chao import chao_chance, chao_unseen
from unseen.forecasting.default import Model
from unseen.measures.hill.units import ByUnits
from unseen.measures.hill.within import Classes, hill_band, hill_number, rarefied_hill
from unseen.measures.rarefaction import rarefied_chance_new
from unseen.values.arguments import Floats
from unseen.values.estimate import Band

UNESTIMATED = Band(*np.full((3, 1), np.inf))
# The further efforts at which the forecast is read. The last stands for no end.
EFFORTS = np.geomspace(1e-3, 1e6, 91)
# An upper limit that still grows by this factor over the last two decades is no limit.
STILL_GROWING = 1.02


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
    powers, log_scale = falling_powers(classes.n, classes.counts, classes.k[-1] / classes.n, q)
    head, f1, f2 = classes.total(powers), classes.sample[1], classes.sample[2]
    whole = head + geometric_tail(classes.n, f1, f2, q, float(log_scale[0]))
    if q != 1 and min(head[0], whole[0]) <= 0:
        return Asymptote(UNESTIMATED, np.inf)
    value = float(hill_number(classes, q, whole, log_scale)[0])
    band, units = hill_band(classes, q, powers, log_scale), classes.units
    if q and units and units.clumped:
        by_units = _head_by_units(units, classes.k[-1] / classes.n, q)
        apart = np.asarray(head + units.clumped * (by_units - head), float)
        if q != 1 and apart[0] <= 0:
            return Asymptote(UNESTIMATED, value)
        mended = hill_number(classes, q, apart, log_scale)
        # The correction rests on the few largest clumps, so it is doubted as much as it is large.
        below, above = np.hypot(_log_margins(band), np.log(mended / band.value))
        band = Band(mended, mended * np.exp(-below), mended * np.exp(above))
    return Asymptote(band, value)


def ends(classes: Classes, q: float) -> Ends:
    """Work out what every extrapolation of order `q` starts from and tends to."""
    both = rarefied_hill(classes, q, np.array([classes.n - stride(classes.n), classes.n]))
    observed = Band(*(field[1:] for field in both))
    return Ends(float(both.value[0]), observed, *asymptote(classes, q))


def extrapolated(
    n: float, q: float, size: Floats, before: float, observed: float, limit: float
) -> Floats:
    """Close the gap to the limit at the rate seen in the last draw. Exact at q = 2."""
    step = stride(n)
    if q == 2:
        with np.errstate(divide="ignore"):
            return np.asarray(1 / (n / size / observed + (1 - n / size) / limit))
    if np.isinf(limit):
        return np.asarray(observed + (size - n) * max(observed - before, 0) / step)
    rate = (observed - before) / (limit - before) if before < observed < limit else 1
    return np.asarray(observed - (limit - observed) * np.expm1(xlog1py((size - n) / step, -rate)))


def stride(n: float) -> float:
    """One draw, unless that moves the Hill number by less than a float can show."""
    return max(n // 10**5, 1)


def falling_powers(n: float, counts: Floats, top: float, q: float) -> tuple[Floats, Floats]:
    """Sum the head for each class: the falling power k^(q)/n^(q), scaled as in `mean_powers`."""
    k, (whole, fraction) = np.maximum(counts, 1), divmod(q, 1)
    if q == 1:
        powers, log_scale = np.asarray(k / n * (digamma(n) - digamma(k))), 0.0
    else:
        powers = np.asarray(poch(k - fraction + 1, fraction) / poch(n - fraction + 1, fraction))
        for i in fraction + np.arange(whole):
            powers *= (k - i) / (n - i) / top
        log_scale = whole * np.log(top)
    return np.where(counts > 0, powers, 0)[None], np.array([log_scale])


def _head_by_units(units: ByUnits, top: float, q: float) -> float:
    """Sum the head with each draw's own unit set aside. Clumps take the place of draws."""
    counts, shares = units.elsewhere
    n, k = units.others / units.dispersion + 1, counts / units.dispersion + 1
    if q >= n:
        return 0.0
    powers, log_scale = falling_powers(n, k * (k > q - 1), top, q)
    head = float(powers[0] / (k / n) @ shares)
    if q < 2:
        # The terms for the last unit's worth of clumps, which the tail starts after.
        r = np.array([n - 1, units.draws / units.dispersion])
        last = shares[0] * (r[1] - r[0]) * _coefficients(q, np.maximum(np.sqrt(r.prod()), 1))
        head += float(last * (1 if q == 1 else 1 - q) / np.exp(log_scale[0]))
    return head


def geometric_tail(n: float, f1: float, f2: float, q: float, log_scale: float) -> float:
    """Sum the tail as an integral of positive terms. The usual series cancels when f2 ≫ f1.

    It is (f1/n)(1 − A)(sin πq/π) ∫ x^(n−q) (1 − x)^(q−1)/(1 − (1 − A)x) dx, taken by the
    trapezoid rule in ln(−ln x), which converges geometrically.
    """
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


class Beyond:
    """One sample's forecast and slopes, worked out once for all orders."""

    def __init__(self, classes: Classes, model: Model) -> None:
        self.classes, self._model = classes, model

    def hill(self, q: float, size: Floats, ends: Ends) -> Band:
        """Estimate the Hill number at each `size` above n."""
        u, power, observed, head = self.classes.per_unit, 1 - q, ends.observed, ends.head
        closed = gap_closed(self.classes.n, q, size, self._slopes)[:, 0]
        seen = observed.value * _grown(closed * boxcox(head.value / observed.value, power), power)
        if q < 2:
            value, low, high = seen * _grown(self._tail(q, size) / u**q / seen**power, power)
        else:
            value = low = high = seen

        with np.errstate(invalid="ignore"):
            # The head's error moves from the observed value's to its own as the gap closes.
            near, far = _log_margins(observed), _log_margins(head)
            if np.isinf(head.value[0]):
                # Nothing bounds the head, and the observed value's lower limit still holds.
                return Band(value, observed.low + 0 * closed, np.full(len(size), np.inf))
            own = (near + closed * (far - near)) * (seen / value) ** max(power, 0)
            tail = _log_margins(Band(value, low, high))
            below, above = np.hypot(own, tail)
        with np.errstate(over="ignore", invalid="ignore"):
            low, high = value * np.exp(-below), value * np.exp(above)
        return Band(value, np.fmax(low, observed.low), np.where(np.isnan(high), np.inf, high))

    def population(self, q: float, ends: Ends) -> Band:
        """Follow the curve to its end. An upper limit that is still rising there is dropped."""
        value, low, high = self.hill(q, self.classes.n * EFFORTS[-1] * np.array([0.01, 1]), ends)
        settled = high[1] <= STILL_GROWING * high[0]
        return Band(value[1:], low[1:], np.where(settled, high[1:], np.inf))

    def _tail(self, q: float, size: Floats) -> Floats:
        """Return Σ_(r≥n) c_r ω Δ_r/(1 − q) for the forecast and its two limits, as three rows."""
        n = self.classes.n
        if q == 0:
            return np.array(self._model.expected_kinds(size / n - 1, self.classes.confidence))
        efforts, weights = tail_cells(n, q, size)
        if units := self.classes.units:
            # A new kind brings a clump of draws. Richness, at q = 0, does not count those.
            clumps = units.clump * units.dispersion ** (q - 1)
            weights = weights * clumps ** (units.clumped * min(4 * q, 1))
        return np.asarray((np.diff(kinds_found(self._log_rates, efforts)) * weights).sum(axis=-1))

    @cached_property
    def _log_rates(self) -> Floats:
        return log_rates(self._model.expected_kinds(EFFORTS, self.classes.confidence))

    @cached_property
    def _slopes(self) -> Callable[[], Floats]:
        r = slope_cells(self.classes.n)[0]
        return cache(lambda: rarefied_chance_new(self.classes.sample, r)[:, None])


@lru_cache(maxsize=8)
def slope_cells(n: float) -> tuple[Floats, Floats]:
    """Return some r from 1 to n − 1, and the number of r that each stands for."""
    last = max(n - 1, 1)
    r = np.unique(np.round([np.geomspace(1, last, 64), np.linspace(1, last, 64)]))
    return r, np.diff(np.concatenate([[0.5], (r[1:] + r[:-1]) / 2, [last + 0.5]]))


def gap_closed(n: float, q: float, size: Floats, slopes: Callable[[], Floats]) -> Floats:
    """Return how far the head has moved from its observed value towards its limit, a row a size.

    `slopes` gives Δ_r at the `slope_cells`, with a column for each curve.
    """
    if q == 0 or q >= 2 or n < 2:
        return 1 - n / size[:, None]  # Exact at q = 2, and the slowest that higher orders can be.
    r, widths = slope_cells(n)
    terms, start = slopes() * (widths * _coefficients(q, r))[:, None], _damping(q, r, np.array(n))
    gap = np.maximum((1 - start) @ terms, 1e-300)
    return np.asarray(np.clip((_damping(q, r, size[:, None]) - start) @ terms / gap, 0, 1))


def tail_cells(n: float, q: float, size: Floats) -> tuple[Floats, Floats]:
    """Cut the effort up to each size into cells. Return their edges, and c_r ω/(1 − q) in each."""
    t = np.minimum(size / n - 1, EFFORTS[-1])
    # Cells of equal ratio in size, and finer towards the end, where the damping is steep.
    efforts = np.expm1(np.outer(np.log1p(t), np.sin(np.linspace(0, np.pi / 2, 65))))
    r = n * (1 + (efforts[:, 1:] + efforts[:, :-1]) / 2) - 0.5
    return efforts, _coefficients(q, np.maximum(r, 1)) * _damping(q, r, size[:, None])


def log_rates(new: Band) -> Floats:
    """From the new kinds at `EFFORTS` to those for each unit of t: nearly a line, in logs."""
    return np.asarray(np.log(np.clip(new, 1e-300, 1e290) / EFFORTS))


def kinds_found(rates: Floats, efforts: Floats) -> Floats:
    """Read each curve of `log_rates` at any efforts."""
    logs = np.log(np.maximum(efforts, EFFORTS[0]))
    return np.asarray(
        np.exp([np.interp(logs, np.log(EFFORTS), curve) for curve in rates]) * efforts
    )


def _coefficients(q: float, r: Floats) -> Floats:
    """Return c_r/(1 − q), which is positive for r ≥ 1 and q < 2, and 1/r at q = 1."""
    return np.asarray(poch(r + 1, -q) * rgamma(2 - q))


def _damping(q: float, r: Floats, m: Floats) -> Floats:
    part = np.clip((r + 1) / (m + 0.5), 1e-300, 1 - 1e-16)
    return np.asarray((-np.log1p(-part) / part / (1 + 0.5 / m)) ** -q)


def _grown(gain: Floats, power: float) -> Floats:
    """Return the factor on a Hill number D when D^power grows by `power` × `gain` of itself."""
    return np.where(power * gain > -1, inv_boxcox(gain, power), np.inf)


def _log_margins(band: Band) -> Floats:
    with np.errstate(divide="ignore"):
        return np.abs(np.log([band.low / band.value, band.high / band.value]))
