"""Hill numbers beyond the sample, with the default forecast as the curve's tail.

At size m, the mean of Σ share^q is Σ_(r<m) c_r ω(r, m) Δ_r: the series of `chao_jost`,
damped by ω = (mean of m/(m − i) over i ≤ r)^−q. Every slope Δ_r beyond the sample is the
forecast's, so its limits carry over, and with them the doubt about how uneven the unseen
kinds are. A bootstrap of the sample cannot see that doubt.
"""

from functools import cached_property

import numpy as np
from scipy.special import boxcox, inv_boxcox, poch, rgamma

from unseen.forecasting.default import outlook
from unseen.measures.hill.chao_jost import Ends
from unseen.measures.hill.classes import Classes
from unseen.measures.rarefaction import rarefied_chance_new
from unseen.values.arguments import Floats
from unseen.values.estimate import Band

# The further efforts at which the forecast is read. The last stands for no end.
EFFORTS = np.geomspace(1e-3, 1e6, 91)
# An upper limit that still grows by this factor over the last two decades is no limit.
STILL_GROWING = 1.02
# Singletons raise both the head and the tail, so their errors go together in part.
CORRELATION = 0.4


class Beyond:
    """One sample's forecast and slopes, worked out once for all orders."""

    def __init__(self, classes: Classes) -> None:
        self.classes = classes

    def hill(self, q: float, size: Floats, ends: Ends) -> Band:
        """Estimate the Hill number at each `size` above n."""
        u, power, observed, head = self.classes.per_unit, 1 - q, ends.observed, ends.head
        closed = self._gap_closed(q, size)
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
            below, above = np.sqrt(own**2 + tail**2 + 2 * CORRELATION * own * tail)
        with np.errstate(over="ignore"):
            low, high = value * np.exp(-below), value * np.exp(above)
        return Band(value, np.fmax(low, observed.low), np.where(np.isnan(high), np.inf, high))

    def population(self, q: float, ends: Ends) -> Band:
        """Follow the curve to its end. An upper limit that is still rising there is dropped."""
        value, low, high = self.hill(q, self.classes.n * EFFORTS[-1] * np.array([0.01, 1]), ends)
        settled = high[1] <= STILL_GROWING * high[0]
        return Band(value[1:], low[1:], np.where(settled, high[1:], np.inf))

    def _gap_closed(self, q: float, size: Floats) -> Floats:
        """Return how far the head has moved from its observed value towards its limit."""
        n = self.classes.n
        if q == 0 or q >= 2 or n < 2:
            return 1 - n / size  # Exact at q = 2, and the slowest that higher orders can be.
        r, slopes = self._slopes
        terms, start = slopes * _coefficients(q, r), _damping(q, r, np.array(n))
        gap = max(float((1 - start) @ terms), 1e-300)
        return np.asarray(np.clip((_damping(q, r, size[:, None]) - start) @ terms / gap, 0, 1))

    def _tail(self, q: float, size: Floats) -> Floats:
        """Return Σ_(r≥n) c_r ω Δ_r/(1 − q) for the forecast and its two limits, as three rows."""
        n, model = self.classes.n, outlook(self.classes.sample)
        t = np.minimum(size / n - 1, EFFORTS[-1] if q else np.inf)
        if q == 0:
            return np.array(model.new_kinds(t, self.classes.confidence))
        # Cells of equal ratio in size, and finer towards the end, where the damping is steep.
        efforts = np.expm1(np.outer(np.log1p(t), np.sin(np.linspace(0, np.pi / 2, 65))))
        r = n * (1 + (efforts[:, 1:] + efforts[:, :-1]) / 2) - 0.5
        weights = _coefficients(q, np.maximum(r, 1)) * _damping(q, r, size[:, None])
        logs = np.log(np.maximum(efforts, EFFORTS[0]))
        rates = np.exp([np.interp(logs, np.log(EFFORTS), curve) for curve in self._log_rates])
        return np.asarray((np.diff(rates * efforts) * weights).sum(axis=-1))

    @cached_property
    def _log_rates(self) -> Floats:
        """New kinds for each unit of t, which is nearly a straight line in logs."""
        new = outlook(self.classes.sample).new_kinds(EFFORTS, self.classes.confidence)
        return np.asarray(np.log(np.clip(new, 1e-300, 1e290) / EFFORTS))

    @cached_property
    def _slopes(self) -> tuple[Floats, Floats]:
        """Some r from 1 to n − 1, and Δ_r times the number of r that each stands for."""
        n = self.classes.n
        r = np.unique(np.round([np.geomspace(1, n - 1, 64), np.linspace(1, n - 1, 64)]))
        edges = np.concatenate([[0.5], (r[1:] + r[:-1]) / 2, [n - 0.5]])
        return r, rarefied_chance_new(self.classes.sample, r) * np.diff(edges)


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
