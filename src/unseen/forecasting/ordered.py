"""The default model's answers for what comes next, where draws or units burst or drift.

Simple curves bracket the truth. Those for a fixed population tend to fall short, and those that
carry the sample's own growth on tend to overshoot. The forecast is a multiple of their weighted
geometric mean, which rises and is concave because they all are.

A small network reads the signs of order, and gives the multiple, the weights and the margins.
Training differentiates this same code, so those functions take the array library as `xp`.
"""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from unseen.forecasting.independent import IndependentDraws
from unseen.forecasting.mixtures import trained
from unseen.forecasting.network import Z95, Array, logistic, outcome_limits
from unseen.forecasting.ordered_signs import Blocks
from unseen.values.arguments import Floats
from unseen.values.display import readable
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import poisson_limits
from unseen.values.notes import Note
from unseen.values.stream import Stream

PARAMETERS = Path(__file__).with_name("order.npz")
# The outputs: a level, a weight for each simple curve, and the terms of each side's variance.
CURVES, TERMS = 6, 4
OUTPUTS = 1 + CURVES + 2 * TERMS
# The network is shown the simple forecasts at these t.
LANDMARKS = np.array([1.0, 9.0])
# Training stops at this t. Beyond it, the curve's exponent may be off by so much more.
FARTHEST, BEND = 29, 0.3
# Waves seldom explain a dry spell in which this many new kinds were due.
STOPPED = 30
# Above this much drift, the note speaks of drift and not of bursts.
PLAIN_DRIFT = 0.25
# Blocks do not count sightings, so forecasts for `at_least` above 1 have wider margins.
REPEATS_INFLATION = 1.3
# Streams change course now and then, so errors have tails like Student's with this freedom.
DEGREES_OF_FREEDOM = 5

GRID = np.concatenate([[0], np.geomspace(1e-6, 1e6, 97), np.geomspace(1e7, 1e18, 12)])
ONE = np.ones(1)


def simple_curves(
    shuffled: Floats, by_blocks: Floats, kinds: float, exponent: float, t: Floats
) -> Floats:
    """Return the logs of the `CURVES`, a row each.

    Two are for a fixed population: of shuffled draws, and of presence in blocks, where a burst
    counts once. Four go on from the pace of Heaps' law: by that law, straight, slowing, stopping.
    """
    time = np.log1p(t)
    growing = np.array([np.expm1(exponent * time) / exponent, t, time, t / (1 + t)])
    # A curve of next to nothing would outweigh any weight.
    curves = [shuffled + time / 2, by_blocks + time / 2, *(kinds + 0.5) * exponent * growing]
    return np.asarray(np.log(np.array(curves) + 1e-300))


def signs(blocks: Blocks, shuffled: Floats, by_blocks: Floats) -> Floats:
    """What the network reads, given the forecasts for a fixed population at the `LANDMARKS`."""
    curves = simple_curves(shuffled, by_blocks, blocks.sample.kinds, blocks.exponent, LANDMARKS)
    return blocks.signs(np.exp(curves[:3]).ravel())


def outputs(parameters: Mapping[str, Array], signs: Array, xp: Any = np) -> Array:
    # Bounds keep a stream unlike any in training from being carried far outside.
    given = ((signs - parameters["centre"]) / parameters["scale"]).clip(-5, 5)
    x = given @ parameters["input_weights"] + parameters["input_bias"]
    hidden = x * logistic(x, xp)
    direct = given @ parameters["direct_weights"] + parameters["output_bias"]
    return (hidden @ parameters["output_weights"] + direct).clip(-15, 15)


def blend(outputs: Array, curves: Array, xp: Any = np) -> Array:
    """Return the new kinds at each t of the simple `curves`."""
    weights = xp.exp(outputs[..., 1 : 1 + CURVES, None])
    return xp.exp(outputs[..., :1] + (weights * curves).sum(-2) / weights.sum(-2))


def margins(outputs: Array, value: Array, t: Array, xp: Any = np) -> list[Array]:
    """Return the 95% margins of ln(1 + new kinds), below and above."""
    time = xp.log1p(t)
    noise = Z95**2 * value / (value + 1) ** 2 + (BEND * (time - np.log1p(FARTHEST)).clip(0)) ** 2
    terms = xp.stack([1 / (1 + 4 * t), 1 + 0 * t, time, time**2 / 2])
    weights = xp.exp(2 * outputs[..., -2 * TERMS :] - 2)
    return [xp.sqrt(noise + side @ terms) for side in (weights[..., :TERMS], weights[..., TERMS:])]


def limits(value: Floats, spans: Floats) -> tuple[Floats, Floats]:
    centre = np.log1p(value)
    low, high = np.expm1(np.maximum(centre - spans[0], 0)), np.expm1(centre + spans[1].clip(max=50))
    return np.minimum(low, value), np.maximum(high, value)


class OrderedDraws:
    """The model of a sample whose order shows. `shuffled` is that of its draws, or presences."""

    method = "bursts-and-drift"

    def __init__(self, blocks: Blocks, shuffled: IndependentDraws) -> None:
        self._blocks, self._shuffled = blocks, shuffled
        self._fixed = (shuffled, IndependentDraws(blocks.presence))
        self._sample = sample = blocks.counts if blocks.units else blocks.sample
        self._seems_filtered = sample.diagnosis.filtered or shuffled.restored > 0
        # Where the order shows, its bursts explain any gap that is short of a cliff.
        diagnosis = sample.diagnosis
        self._filtered = bool(diagnosis.gap and diagnosis.filtered) and not blocks.units

    @property
    def notes(self) -> tuple[Note, ...]:
        habit = "drift" if self._blocks.drift() > PLAIN_DRIFT else "come in bursts"
        if self._blocks.in_turn:
            habit = "come round in turn"
        elif self._going_on < 0.5:
            habit = "have stopped coming"
        remark, sample = f"Order matters: kinds {habit}.", self._sample
        if self._filtered:
            return (Note("order-matters", remark), *sample.diagnosis.notes)
        if self._seems_filtered:
            remark += " Without the order, it would look as if rare kinds were removed."
            return (Note("order-matters", remark),)
        ordered, shuffled = (model.new_kinds(ONE, 0.95).value for model in (self, self._shuffled))
        gist = f"{remark} Forecasts are for what comes next, not for a random further sample."
        remark += (
            f" The next {sample.size:,} {'units' if sample.units else 'draws'} should bring "
            f"{_comparison(ordered[0], shuffled[0])} a random further sample would."
        )
        note = Note("order-matters", remark, new=float(ordered[0]), shuffled=float(shuffled[0]))
        return (note.with_gist(gist),)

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

    @cached_property
    def _outputs(self) -> Floats:
        fixed = (model.expected_kinds(LANDMARKS, 0.95).value for model in self._fixed)
        return np.asarray(outputs(trained(PARAMETERS), signs(self._blocks, *fixed)))

    @cached_property
    def _going_on(self) -> float:
        """From 1 down to 0, as a closing dry spell grows too long for the curve to explain.

        Newcomers have then stopped, as when a study closes its list. They may still resume.
        """
        spell = 0 if self._filtered else self._blocks.dry_spell
        return float(1 / (1 + (self._curve(spell * ONE)[0] / STOPPED) ** 4)) if spell else 1

    def _curve(self, t: Floats) -> Floats:
        shuffled, by_blocks = (model.expected_kinds(t, 0.95).value for model in self._fixed)
        if self._filtered:
            return shuffled  # The newcomers, by which the other curves go, are what was taken.
        curves = simple_curves(shuffled, by_blocks, self._sample.kinds, self._blocks.exponent, t)
        return np.asarray(blend(self._outputs, curves))

    def _outcome(self, t: Floats, confidence: float, at_least: int) -> Band:
        value = self._curve(t)
        levels = stdtrit(DEGREES_OF_FREEDOM, [(1 + confidence) / 2, 0.975])
        spans = np.array(margins(self._outputs, value, t)) * levels[0] / levels[1]
        going_on = self._going_on
        if at_least > 1:
            value, spans = self._repeats(t, at_least, value * going_on), spans * REPEATS_INFLATION
            going_on = 1
        value = np.minimum(value, t * float(self._sample.draws))
        low, high = limits(value, spans)
        value, low = value * going_on, low * going_on
        if self._filtered and at_least == 1:
            _, least, most = self._shuffled.new_kinds(t, confidence)
            low, high = np.minimum(low, least), np.maximum(high, most)
        return Band(value, low, np.minimum(high, self._most(t)))

    def _repeats(self, t: Floats, at_least: int, new: Floats) -> Floats:
        """Blocks do not count sightings, so go midway between the spectrum and Heaps' law."""
        sample, exponent = self._sample, self._blocks.exponent
        now = sample.f[sample.k >= at_least].sum()
        if isinstance(sample, Stream) and (half := sample.first_half):
            exponent = min(np.log2((now + 1) / (half.f[half.k >= at_least].sum() + 0.5)), 1)
        fixed = self._shuffled.new_kinds(t, 0.95, at_least).value
        shuffled, _, heaps, *_ = simple_curves(fixed, fixed, now, exponent, t)
        if self._seems_filtered and not self._filtered:
            shuffled = heaps  # The spectrum has mistaken bursts for a filter.
        # Newcomers reach the mark at least as often as earlier kinds did. At most, all kinds do.
        least, most = new * now / sample.kinds, new + sample.kinds - now
        return np.asarray(np.exp((shuffled + heaps) / 2).clip(least, most))


class TooShortToTell:
    """A short stream with no sign of order may still be in its first chapter, or its first day.

    The values are those of `shuffled` draws. The limits go a share, `doubt`, of the way to those
    of the `ordered` model.
    """

    def __init__(
        self, shuffled: IndependentDraws, ordered: "OrderedDraws | InTurn", doubt: float
    ) -> None:
        self._models, self._doubt, self.method = (shuffled, ordered), doubt, shuffled.method

    @property
    def notes(self) -> tuple[Note, ...]:
        text = (
            "The order shows no sign of bursts or drift, but so few draws could hide them, and "
            "the limits allow for that. If the order means nothing, say that it is unordered."
        )
        return (Note("order-random", text), *self._models[0].notes)

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        value, low, high = self._widened("new_kinds", t, confidence, at_least)
        return Band(value, np.floor(low), high)

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        return self._widened("expected_kinds", t, confidence)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        return self._widened("chance_new", t, confidence)

    def _widened(self, question: str, *arguments: object) -> Band:
        own, other = (getattr(model, question)(*arguments) for model in self._models)
        low = own.low - self._doubt * np.maximum(own.low - other.low, 0)
        return Band(own.value, low, own.high + self._doubt * np.maximum(other.high - own.high, 0))


class InTurn:
    """The model of kinds that come round in turn, once they have all come."""

    method = OrderedDraws.method
    notes = (
        Note(
            "in-turn",
            "Order matters: kinds come round more regularly than chance, as if in turn, "
            "and none has been new of late.",
        ),
    )

    def __init__(self, blocks: Blocks) -> None:
        self._dry_spell = blocks.dry_spell
        self._sample = blocks.counts if blocks.units else blocks.sample

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        high = outcome_limits(*self.expected_kinds(t, confidence), normal_quantile(confidence))[1]
        # A kind that comes in turn gains sightings in step with the effort.
        k, f = self._sample.k, self._sample.f * (self._sample.k < at_least)
        due, sure, maybe = (
            np.clip((np.outer(1 + t, k) + slack * t[:, None]) - at_least + 1, 0, 1) @ f
            for slack in (0, -1, 1)
        )
        return Band(*np.minimum([due, sure, high + maybe], t * float(self._sample.draws)))

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        return Band(0 * t, 0 * t, self._most(confidence) * t)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        return Band(0 * t, 0 * t, 0 * t + min(self._most(confidence) / self._sample.draws, 1))

    def _most(self, confidence: float) -> float:
        """The fastest pace of newcomers, for each unit of t, that the dry spell could hide."""
        return float(poisson_limits(np.zeros(1), (1 - confidence) / 2)[1][0] / self._dry_spell)


def _comparison(ordered: float, shuffled: float) -> str:
    ratio = (ordered + 1) / (shuffled + 1)
    if ratio >= 1.95:
        return f"{readable(round(ratio, 1))} times as many new kinds as"
    if abs(ratio - 1) < 0.015:
        return "about as many new kinds as"
    return f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'fewer'} new kinds than"
