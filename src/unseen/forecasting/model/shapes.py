"""The curves that the number of kinds may follow over x = ln λ: a trend and up to two peaks.

Parameters are standardised, so each is N(0, 1) beforehand. Every shape has the same number of
them, and all shapes are evaluated at once along the first axis.
"""

from collections.abc import Collection

import numpy as np

from unseen.forecasting.model.priors import Shape, Trend
from unseen.forecasting.model.rates import FINEST, LOG_RATES, MIDDLE, RATES, STRETCH, WIDTHS
from unseen.values.arguments import Floats, Integers

KNOTS = np.array([-10, -6.5, -4.5, -3, -1.8, -0.8, 0.2, 1.1, 2, 3, 4, 5])
TREND_SIZE = 2 + len(KNOTS)
SIZE = TREND_SIZE + 6
SEEN = -np.expm1(-RATES)
LEVEL_SD, SHARE_SD = 2.0, 1.5
# No shape is the whole truth, so evidence counts for less than Bayes's rule would have it.
EVIDENCE_POWER = 0.4


class Shapes:
    """Several shapes, stacked into arrays."""

    def __init__(self, shapes: Collection[Shape]) -> None:
        def stacked(part: str) -> Floats:
            return np.array([list(vars(getattr(shape, part)).values()) for shape in shapes])

        trust = stacked("trust").T
        self._log_odds: Floats = trust[0]
        self._misfit, self._growth, self._spread, self._drift = trust[1:, :, None]
        self._peaks = np.stack([stacked("peak"), stacked("second_peak")], axis=1)
        means, bases = zip(*(_trend_prior(shape.trend) for shape in shapes), strict=True)
        self._trend_means, self._trend_bases = np.array(means), np.array(bases)

    def __len__(self) -> int:
        return len(self._log_odds)

    def log_weights(self, which: Integers, log_evidence: Floats) -> Floats:
        return self._log_odds[which] + EVIDENCE_POWER * log_evidence

    def misfits(self, k: Floats) -> Floats:
        share: Floats = self._misfit * k**self._growth
        return np.minimum(share, 1)

    def widened(self, which: Integers, sds: Floats, t: Floats) -> Floats:
        """Add what real populations stray to the fitted errors of each shape's log answers."""
        drift = self._drift[which] * np.log1p(t) ** 2 + 1e-4
        return np.asarray(np.hypot(self._spread[which] * np.minimum(sds, 2), drift))

    def curves(
        self, which: Integers, z: Floats, anchors: tuple[float, float]
    ) -> tuple[Floats, Floats]:
        """Return the kinds at each rate for each kind seen, and their derivatives by z.

        The results are indexed (shape, rate) and (shape, parameter, rate).
        """
        bases = self._trend_bases[which]
        log_trend = self._trend_means[which] + (z[:, None, :TREND_SIZE] @ bases)[:, 0]
        trend = np.exp(np.clip(log_trend, -100, 100))
        peaks, by_peaks = _peaks(self._peaks[which], z[:, TREND_SIZE:].reshape(-1, 2, 3), anchors)
        derivatives = np.concatenate([bases * trend[:, None], *by_peaks.swapaxes(0, 1)], axis=1)
        return trend + peaks.sum(axis=1), derivatives


def _peaks(priors: Floats, z: Floats, anchors: tuple[float, float]) -> tuple[Floats, Floats]:
    log_share, anchor, place_sd, log_width, log_width_sd, skew = np.moveaxis(priors, 2, 0)[
        ..., None
    ]
    rarest, typical = anchors
    place = rarest + anchor * (typical - rarest) + place_sd * z[..., 1:2]
    own_variance = np.exp(np.clip(2 * (log_width + log_width_sd * z[..., 2:]), -20, 10))
    # A peak narrower than the grid would jump from one rate to the next.
    blur, stretched = 0.3 * FINEST**2, (place - MIDDLE) / STRETCH
    variance = own_variance + blur * (1 + stretched**2)
    skew = np.where(skew == 0, 1e-4, skew)
    bent = np.minimum(skew * (LOG_RATES - place), 30)
    rise = np.expm1(bent)
    log_density = (bent - rise) / (skew**2 * variance)
    log_density = np.maximum(log_density - log_density.max(axis=2, keepdims=True), -100)
    density = np.exp(log_density) * WIDTHS
    density /= (density @ SEEN)[..., None]

    by_place = place_sd / variance * (rise / skew - 2 * blur * stretched / STRETCH * log_density)
    by_width = -2 * log_width_sd * own_variance / variance * log_density
    slopes = np.stack([np.zeros_like(density), by_place, by_width], axis=2)
    slopes -= slopes @ (density * SEEN)[..., None]  # Moving a peak keeps its kinds seen.
    slopes[:, :, 0] = SHARE_SD
    kinds = density * np.exp(np.clip(log_share + SHARE_SD * z[..., :1], -100, 30))
    return kinds, slopes * kinds[:, :, None]


def _trend_prior(trend: Trend) -> tuple[Floats, Floats]:
    """Return the mean of ln(kinds) at each rate, and its change with each parameter."""
    wander = np.exp(-np.abs(KNOTS[:, None] - KNOTS) / trend.wander_length)
    covariance = trend.curvature_sd**2 + trend.wander_sd**2 * wander + 1e-12 * np.eye(len(KNOTS))
    curvatures = trend.curvature + trend.rare_curvature * np.clip(-KNOTS / 4, 0, 1)
    mean = np.log(WIDTHS) + trend.level + trend.slope * LOG_RATES + curvatures @ BENDS
    level = np.full_like(LOG_RATES, LEVEL_SD)
    bends = np.linalg.cholesky(covariance).T @ BENDS
    return mean, np.vstack([level, trend.slope_sd * LOG_RATES, bends])


def _integrated(rows: Floats) -> Floats:
    """Integrate each row over ln λ, from λ = 1."""
    areas = np.diff(LOG_RATES) * (rows[:, 1:] + rows[:, :-1]) / 2
    totals = np.pad(np.cumsum(areas, axis=1), ((0, 0), (1, 0)))
    return totals - totals[:, [np.argmin(np.abs(LOG_RATES))]]


# The curve that a unit of curvature at each knot draws.
BENDS = _integrated(
    _integrated(np.array([np.interp(LOG_RATES, KNOTS, unit) for unit in np.eye(len(KNOTS))]))
)
