"""The default model's answers for what comes next, where draws or units burst or drift.

Two curves bracket the truth. Presence in blocks allows for bursts, but takes the population
to be fixed, so it tends to fall short. Heaps' law through the sample's own growth allows for
newcomers, but never levels off, so it tends to overshoot. The forecast is their weighted
geometric mean, which rises and is concave because both are.

The weight, the level and the margins are regressions on the signs of order. Training fits them
through `curve` and `margins`, which therefore take a row for each of many samples.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from unseen.forecasting.constants import fitted
from unseen.forecasting.independent import IndependentDraws
from unseen.forecasting.network import Z95, outcome_limits
from unseen.forecasting.ordered_signs import Blocks
from unseen.values.arguments import Floats
from unseen.values.display import readable
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import poisson_limits
from unseen.values.notes import Note
from unseen.values.stream import Stream

SIGNS = (
    *("constant", "clumping", "drift", "quickening", "exponent", "scarcity", "kinds"),
    *("waves", "unevenness"),
)
DOUBTS = ("waves", "bend", "unevenness", "surprise")
CURVE = ("weight", "level")
SIDES = ("below", "below, by distance", "above", "above, by distance")
# Below this much clumping and drift, the answer fades into that of independent draws.
SLIGHT = 0.02
# As replacement passes through this range, the present pace alone comes to decide.
REPLACED = (0.45, 0.7)
# The steadiest stream may change a little.
LEAST_MARGIN = 0.1
# Above this much drift, the note speaks of drift and not of bursts.
PLAIN_DRIFT = 0.25
# Blocks do not count sightings, so forecasts for `at_least` above 1 have wider margins.
REPEATS_INFLATION = 1.3
# Streams change course now and then, so errors have tails like Student's with this freedom.
DEGREES_OF_FREEDOM = 5

GRID = np.concatenate([[0], np.geomspace(1e-6, 1e6, 97), np.geomspace(1e7, 1e18, 12)])
ONE = np.ones(1)


class Signs(NamedTuple):
    """What the order shows. Each field may have a row for each of many samples."""

    shape: Floats
    """A column for each of `SIGNS`."""
    pace: Floats
    exponent: Floats
    plainness: Floats
    """From 0, where order barely shows, to 1."""
    lasting: Floats
    """From 1 down to 0, where kinds come and go for good."""
    dispersion: Floats
    surprise: Floats

    @staticmethod
    def of(blocks: Blocks) -> "Signs":
        clumping, drift = blocks.clumping(), blocks.drift()
        exponent, kinds = blocks.exponent, blocks.counts.kinds
        shape = [
            1,
            -np.expm1(-clumping),
            np.tanh(drift),
            np.clip(blocks.quickening(), -1.5, 1.5),
            exponent,
            3 / np.sqrt(blocks.peculiar.sum() + 1),
            min(np.log(kinds), 10) / 3,
            min(np.log(blocks.dispersion()), 4),
            min(blocks.unevenness(), 1.5),
        ]
        others = [
            kinds * exponent,
            exponent,
            -np.expm1(-(clumping + drift**2) / SLIGHT),
            np.interp(blocks.replacement(), REPLACED, (1, 0)),
            blocks.dispersion() * blocks.irregularity(),
            blocks.surprise(),
        ]
        return Signs(np.array(shape), *np.reshape(others, (-1, 1)))

    def named(self, name: str) -> Floats:
        return self.shape[..., [SIGNS.index(name)]]

    def heaps(self, t: Floats, straightening: Floats | float = 0) -> Floats:
        """Heaps' law from the present pace, with its exponent moved part of the way to 1."""
        exponent = self.exponent + (1 - self.exponent) * straightening
        return np.asarray(self.pace * np.expm1(exponent * np.log1p(t)) / exponent)


def curve(constants: Floats, signs: Signs, fixed: Floats, t: Floats) -> Floats:
    """Blend the forecast for a `fixed` population with Heaps' law."""
    weight, level = np.split(signs.shape @ constants.T, len(CURVE), axis=-1)
    # Where kinds are replaced no fixed population fits, and the curve goes on in a straight line.
    weight = signs.plainness * (1 - signs.lasting * expit(-weight))
    level, growing = signs.plainness * signs.lasting * level, signs.heaps(t, 1 - signs.lasting)
    # Blocks without a peculiar kind forecast next to nothing, which would outweigh any weight.
    fixed = fixed + signs.plainness * np.log1p(t) / 2
    return np.asarray(np.exp(level) * fixed ** (1 - weight) * growing**weight)


def doubts(signs: Signs, value: Floats, t: Floats) -> Floats:
    """Return the terms of the variance of ln(1 + new kinds), for each of `DOUBTS` in turn.

    All are small in a long and steady stream.
    """
    terms = [
        # A relative variance, on the log scale. One wave must not pass for thousands of kinds.
        np.log1p(10 * signs.dispersion / (value + 1)),
        _bend(signs, value, t) ** 2,
        signs.named("unevenness"),
        signs.surprise**2,
    ]
    return np.asarray(signs.plainness * np.array(np.broadcast_arrays(*terms)))


def margins(
    constants: Floats, signs: Signs, terms: Floats, fixed: Band, value: Floats, t: Floats
) -> Floats:
    """Return the 95% margins of ln(1 + new kinds), below and above.

    Where order barely shows, they are those of the `fixed` population's outcome.
    """
    sums = np.tensordot(constants, terms, 1)
    own = (np.log1p(fixed[1:]) - np.log1p(fixed.value)) ** 2
    noise = Z95**2 * value / (value + 1) ** 2
    least = own + signs.plainness * (noise + LEAST_MARGIN**2 - own)
    # Where kinds drift, the present pace may well last.
    least[1] += (signs.plainness * signs.named("drift") * _bend(signs, value, t)) ** 2
    return np.asarray(np.sqrt(least + sums[::2] + sums[1::2] * np.log1p(t)))


def _bend(signs: Signs, value: Floats, t: Floats) -> Floats:
    return np.asarray(np.log1p(signs.pace * t) - np.log1p(value))


def limits(value: Floats, spans: Floats) -> tuple[Floats, Floats]:
    centre = np.log1p(value)
    low, high = np.expm1(np.maximum(centre - spans[0], 0)), np.expm1(centre + spans[1].clip(max=50))
    return np.minimum(low, value), np.maximum(high, value)


class OrderedDraws:
    """The model of a sample whose order shows. `shuffled` is that of its draws, or presences."""

    method = "bursts-and-drift"

    def __init__(self, blocks: Blocks, shuffled: IndependentDraws) -> None:
        self._blocks, self._shuffled, self._signs = blocks, shuffled, Signs.of(blocks)
        self._fixed = IndependentDraws(blocks.presence)
        self._sample = sample = blocks.counts if blocks.units else blocks.sample
        # Bursts also make singletons scarce, but leave plenty of kinds that keep to one block.
        self._filtered = sample.diagnosis.filtered and blocks.presence[1] < blocks.presence[2]
        self._filtered &= not blocks.units

    @property
    def notes(self) -> tuple[Note, ...]:
        habit = (
            "drift"
            if max(self._blocks.drift(), self._blocks.replacement()) > PLAIN_DRIFT
            else "come in bursts"
        )
        remark, sample = f"Order matters: kinds {habit}.", self._sample
        if self._filtered:
            return (Note("order-matters", remark), *sample.diagnosis.notes)
        if sample.diagnosis.filtered:
            remark += " Without the order, it would look as if rare kinds were removed."
            return (Note("order-matters", remark),)
        ordered, shuffled = (model.new_kinds(ONE, 0.95).value for model in (self, self._shuffled))
        remark += (
            f" The next {sample.size:,} {'units' if sample.units else 'draws'} should bring "
            f"{_comparison(ordered[0], shuffled[0])} a random further sample would."
        )
        return (Note("order-matters", remark, new=float(ordered[0]), shuffled=float(shuffled[0])),)

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        curves = self._outcome(np.append(t, GRID), confidence, at_least)
        value = curves.value[: len(t)]
        # The margins change with t, but kinds found never grow fewer, so neither do the limits.
        low, high = (np.interp(t, GRID, np.maximum.accumulate(c[len(t) :])) for c in curves[1:])
        return Band(value, np.floor(np.minimum(low, value)), np.clip(high, value, self._most(t)))

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        """A stream has only one future, so the limits for its mean are those for the outcome."""
        return self.new_kinds(t, confidence)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        """The slope of the curve, with limits for the share of new kinds over a coming block."""
        step, block = 1e-4 * (1 + t), (1 + t) / self._blocks.count
        curves = self._outcome(np.concatenate([t, t + step, t + block]), confidence, 1)
        now, soon, later = np.reshape(curves, (3, 3, -1)).swapaxes(0, 1)
        value = np.maximum(soon[0] - now[0], 0) / step
        in_proportion = value * later / np.maximum(later[0], 1e-300)
        slopes = np.maximum(later - now, 0) / block
        low, high = np.minimum(in_proportion[1], slopes[1]), np.maximum(in_proportion[2], slopes[2])
        return Band(*np.minimum(np.array([value, low, high]) / self._sample.draws, 1))

    def _most(self, t: Floats) -> Floats:
        """A draw brings at most one kind. A unit may bring more than any so far."""
        return t * float(self._sample.draws) * (1e3 if self._sample.units else 1)

    def _outcome(self, t: Floats, confidence: float, at_least: int) -> Band:
        signs, fixed = self._signs, self._fixed.new_kinds(t, 0.95)
        value = curve(fitted("order"), signs, fixed.value, t)
        spans = margins(fitted("order margins"), signs, doubts(signs, value, t), fixed, value, t)
        levels = stdtrit(DEGREES_OF_FREEDOM, [(1 + confidence) / 2, 0.975])
        spans *= levels[0] / levels[1]
        if at_least > 1:
            # Blocks do not count sightings, so for repeats the spectrum stands in.
            fixed = self._shuffled.new_kinds(t, confidence, at_least)
            value = curve(fitted("order"), self._of_repeats(at_least), fixed.value, t)
            spans *= REPEATS_INFLATION
        value = np.minimum(value, t * float(self._sample.draws))
        low, high = limits(value, spans)
        if self._filtered and at_least == 1:
            high = np.maximum(high, self._shuffled.new_kinds(t, confidence).high)
        return Band(value, low, np.minimum(high, self._most(t)))

    def _of_repeats(self, at_least: int) -> Signs:
        """The signs, with Heaps' law for the kinds seen `at_least` times."""
        sample, exponent = self._sample, float(self._signs.exponent[0])
        now = sample.f[sample.k >= at_least].sum()
        if isinstance(sample, Stream) and (half := sample.first_half):
            exponent = min(np.log2((now + 1) / (half.f[half.k >= at_least].sum() + 0.5)), 1)
        return self._signs._replace(pace=(now + 0.5) * exponent * ONE, exponent=exponent * ONE)


class InTurn:
    """The model of kinds that come round in turn: only the latest newcomers say what is left."""

    method = OrderedDraws.method
    notes = (
        Note(
            "in-turn",
            "Order matters: kinds come round more regularly than chance, as if in turn. "
            "The forecast follows the latest discoveries.",
        ),
    )

    def __init__(self, blocks: Blocks) -> None:
        self._found, self._shares = blocks.latest()
        self._sample = blocks.counts if blocks.units else blocks.sample

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        value, low, high = self.expected_kinds(t, confidence)
        low, high = outcome_limits(value, low, high, normal_quantile(confidence))
        # A kind that comes in turn gains sightings in step with the effort.
        k, f = self._sample.k, self._sample.f * (self._sample.k < at_least)
        due, sure, maybe = (
            np.clip((np.outer(1 + t, k) + slack * t[:, None]) - at_least + 1, 0, 1) @ f
            for slack in (0, -1, 1)
        )
        band = [value * (at_least == 1) + due, low * (at_least == 1) + sure, high + maybe]
        return Band(*np.minimum(band, t * float(self._sample.draws)))

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        """Newcomers may keep their pace, or dwindle."""
        value, low, high = self._paces(confidence)
        return Band(value * 2 * t / (np.sqrt(1 + t) + 1), low * np.log1p(t), high * t)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        slopes = self._paces(confidence)[:, None] * (1 + t) ** np.array([[-0.5], [-1], [0]])
        return Band(*np.minimum(slopes / self._sample.draws, 1))

    def _paces(self, confidence: float) -> Floats:
        """New kinds for each unit of t, with limits, from the last few stretches."""
        found, shares = self._found, self._shares
        low, high = np.divide(poisson_limits(found, (1 - confidence) / 2), shares)
        best = np.argmin(poisson_limits(found, 0.025)[1] / shares)
        # Once a stretch has brought nothing, those before it only saw the first round.
        return np.array(
            [found[best] / shares[best], low.min(), high.max() if found[best] else high[best]]
        )


def _comparison(ordered: float, shuffled: float) -> str:
    ratio = (ordered + 1) / (shuffled + 1)
    if ratio >= 1.95:
        return f"{readable(round(ratio, 1))} times as many new kinds as"
    if abs(ratio - 1) < 0.015:
        return "about as many new kinds as"
    return f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'fewer'} new kinds than"
