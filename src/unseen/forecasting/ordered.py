"""The default model's answers for what comes next in a bursty or drifting stream.

Two curves bracket the truth. Presence in blocks allows for bursts, but takes the population
to be fixed, so it tends to fall short. Heaps' law through the stream's own growth allows for
newcomers, but never levels off, so it tends to overshoot. The forecast is their weighted
geometric mean, which rises and is concave because both are.

The constants were set on simulated sources and on real streams; docs/order.md has the scores.
"""

import numpy as np
from scipy.special import stdtrit

from unseen.forecasting import ordered_signs as signs
from unseen.forecasting.independent import IndependentDraws
from unseen.values.arguments import Floats
from unseen.values.display import readable
from unseen.values.estimate import Band
from unseen.values.histories import BLOCKS
from unseen.values.notes import Note
from unseen.values.stream import Stream

# Below this much clumping, the answer fades into that of independent draws.
SLIGHT_CLUMPING = 0.005
# The weight of Heaps' law when order barely shows. It nears 1 as clumping and drift grow.
LEAST_WEIGHT = 0.15
# The share of a recent acceleration or slowing that lasts.
PERSISTENCE = 0.4
# The reign of a few kinds seldom lasts, so dominance speeds and straightens the curve.
DOMINANCE_EFFECT = 4
# Above this much drift, the note speaks of drift and not of bursts.
PLAIN_DRIFT = 0.25

# What each sign adds to the variance of the log forecast, beyond that of independent draws.
CLUMPING_VARIANCE, MOST_CLUMPING = 0.12, 0.5
ACCELERATION_VARIANCE = 0.4
OVERDISPERSION_VARIANCE = 1.5
CURVATURE_VARIANCE = 0.15
# Blocks do not count sightings, so forecasts for `at_least` above 1 multiply that variance.
REPEATS_INFLATION = 1.5
# Streams change course now and then, so errors have tails like Student's with this freedom.
DEGREES_OF_FREEDOM = 5

GRID = np.concatenate([[0], np.geomspace(1e-6, 1e6, 97), np.geomspace(1e7, 1e18, 12)])
ONE = np.ones(1)


class OrderedDraws:
    """The model of a stream whose order shows. `shuffled` is that of its spectrum."""

    method = "bursts-and-drift"

    def __init__(self, stream: Stream, shuffled: IndependentDraws) -> None:
        self._stream, self._shuffled = stream, shuffled
        presence = signs.presence(stream)
        self._blocks = IndependentDraws(presence)
        # Bursts also make singletons scarce, but leave plenty of kinds that keep to one block.
        self._filtered = stream.diagnosis.filtered and presence[1] < presence[2]

        self._clumping, self._drift = signs.clumping(stream), signs.drift(stream)
        self._acceleration = signs.acceleration(stream)
        self._overdispersion = signs.dispersion(stream) - 1
        clumped = self._clumping / (self._clumping + SLIGHT_CLUMPING)
        self._weight = clumped * (1 - (1 - LEAST_WEIGHT) * np.exp(-self._clumping - self._drift))
        self._kinds_in_half = signs.kinds_in_half(stream)
        self._dominance = DOMINANCE_EFFECT * signs.dominance(stream)

    @property
    def notes(self) -> tuple[Note, ...]:
        habit = "drift" if self._drift > PLAIN_DRIFT else "come in bursts"
        remark = f"Order matters: kinds {habit}."
        diagnosis = self._stream.diagnosis
        if self._filtered:
            return (Note("order-matters", remark), *diagnosis.notes)
        if diagnosis.filtered:
            remark += " Without the order, it would look as if rare kinds were removed."
            return (Note("order-matters", remark),)
        ordered, shuffled = (model.new_kinds(ONE, 0.95).value for model in (self, self._shuffled))
        remark += (
            f" The next {self._stream.draws:,} draws should bring "
            f"{_comparison(ordered[0], shuffled[0])} a random further sample would."
        )
        return (Note("order-matters", remark, new=float(ordered[0]), shuffled=float(shuffled[0])),)

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        curves = self._outcome(np.append(t, GRID), confidence, at_least)
        value = curves.value[: len(t)]
        # The variance changes with t, but kinds found never grow fewer, so neither do the limits.
        low, high = (np.interp(t, GRID, np.maximum.accumulate(c[len(t) :])) for c in curves[1:])
        high = np.clip(high, value, t * float(self._stream.draws))
        return Band(value, np.floor(np.minimum(low, value)), high)

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        """A stream has only one future, so the limits for its mean are those for the outcome."""
        return self.new_kinds(t, confidence)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        """The slope of the curve, with limits for the share of new kinds over a coming block."""
        step, block = 1e-4 * (1 + t), (1 + t) / BLOCKS
        curves = self._outcome(np.concatenate([t, t + step, t + block]), confidence, 1)
        now, soon, later = np.reshape(curves, (3, 3, -1)).swapaxes(0, 1)
        value = np.maximum(soon[0] - now[0], 0) / step
        in_proportion = value * later / np.maximum(later[0], 1e-300)
        slopes = np.maximum(later - now, 0) / block
        low, high = np.minimum(in_proportion[1], slopes[1]), np.maximum(in_proportion[2], slopes[2])
        return Band(*np.minimum(np.array([value, low, high]) / self._stream.draws, 1))

    def _outcome(self, t: Floats, confidence: float, at_least: int) -> Band:
        # Blocks do not count sightings, so for repeats the spectrum stands in.
        model = self._blocks if at_least == 1 else self._shuffled
        fixed = model.new_kinds(t, confidence, at_least)
        pace, exponent = self._heaps_law(at_least)
        # Where kinds are replaced, the curve ends as a straight line.
        exponent += (1 - exponent) * np.tanh(self._drift + self._dominance)
        growing = pace * np.expm1(exponent * np.log1p(t)) / exponent
        most = t * float(self._stream.draws)
        value = np.minimum(fixed.value ** (1 - self._weight) * growing**self._weight, most)

        variance = self._variance(t, value, pace) * (1 if at_least == 1 else REPEATS_INFLATION)
        margins = float(stdtrit(DEGREES_OF_FREEDOM, (1 + confidence) / 2)) * np.sqrt(variance)
        low, high = _limits_around(value, fixed, margins)
        if self._filtered and at_least == 1:
            high = np.maximum(high, self._shuffled.new_kinds(t, confidence).high)
        return Band(value, low, np.minimum(high, most))

    def _heaps_law(self, at_least: int) -> tuple[float, float]:
        """The present pace, per unit of t, and the exponent of the kinds seen `at_least` times."""
        stream = self._stream
        if at_least == 1:
            exponent = min(np.log2((stream.kinds + 0.5) / self._kinds_in_half), 1)
            boost = np.exp(PERSISTENCE * self._acceleration + self._dominance)
            return stream.kinds * exponent * boost, exponent
        parts = stream, stream.first_half or stream
        now, before = (part.f[part.k >= at_least].sum() for part in parts)
        exponent = min(np.log2((now + 1) / (before + 0.5)), 1)
        return (now + 0.5) * exponent, exponent

    def _variance(self, t: Floats, value: Floats, pace: float) -> Floats:
        """The variance of the log of `value` that comes from the order."""
        # The further the curve has bent from the present pace, the more rests on that bend.
        bend = np.log1p(np.maximum(pace * t, value)) - np.log1p(value)
        return np.asarray(
            CLUMPING_VARIANCE * min(self._clumping, MOST_CLUMPING)
            + ACCELERATION_VARIANCE * self._acceleration**2 * np.log1p(t)
            + OVERDISPERSION_VARIANCE * self._overdispersion / (value + 1)
            + CURVATURE_VARIANCE * self._weight * bend**2
        )


def _limits_around(value: Floats, band: Band, margins: Floats) -> tuple[Floats, Floats]:
    """Move a band to `value`, and add `margins` to its own, in squares on the log(1 + x) scale."""
    centre = np.log1p(value)
    below, above = np.hypot(np.log1p(band[1:]) - np.log1p(band.value), margins)
    low, high = np.expm1(np.maximum(centre - below, 0)), np.expm1(centre + above)
    return np.minimum(low, value), np.maximum(high, value)


def _comparison(ordered: float, shuffled: float) -> str:
    ratio = (ordered + 1) / (shuffled + 1)
    if ratio >= 1.95:
        return f"{readable(round(ratio, 1))} times as many new kinds as"
    if abs(ratio - 1) < 0.015:
        return "about as many new kinds as"
    return f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'fewer'} new kinds than"
