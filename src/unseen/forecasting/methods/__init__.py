"""The named forecasts. This one table feeds the function, the command and the docs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from unseen.forecasting.methods import bounds, curves, linear
from unseen.forecasting.methods.mixtures import plausible_limits
from unseen.values.arguments import LARGEST_COUNT, Floats, check_confidence
from unseen.values.errors import MethodError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

LONGEST = 1e12


@dataclass(frozen=True)
class Method:
    """One row of the table of methods. `t` is a flat array of further efforts, none negative."""

    name: str
    summary: str
    curve: Callable[[Spectrum, Floats], Floats]
    limits: Callable[[Spectrum, Floats, float], Floats] = plausible_limits
    caveats: Callable[[Spectrum, Floats, float], tuple[Note, ...]] = lambda *_: ()
    takes_presence: bool = False
    needs_total: bool = False
    needs_classes: int = 2

    def values(self, sample: Spectrum, t: Floats) -> Floats:
        """Forecast the new kinds alone, without the cost of their limits."""
        try:
            self._check(sample, t)
            value = self.curve(sample, t)
        except MethodError as reason:
            raise MethodError(f"The method {self.name!r} cannot answer: {reason}") from None
        return np.clip(value, 0, _most_new(sample, t))

    def forecast(self, sample: Spectrum, t: Floats, confidence: float) -> Estimate:
        """Forecast the new kinds, with limits that hold even where the curve is biased."""
        check_confidence(confidence)
        value = self.values(sample, t)
        low, high = np.clip(self.limits(sample, t, confidence), 0, _most_new(sample, t))
        notes = self.caveats(sample, t, confidence) + tuple(
            Note(
                "ruled-out",
                f"The counts rule out a forecast as {side} as that of {self.name!r}, first at "
                f"t = {t[strays].min():g}. The interval is stretched to include it.",
                side=side,
                t=float(t[strays].min()),
            )
            for side, strays in {"low": value < low, "high": value > high}.items()
            if strays.any()
        )
        low, high = np.minimum(low, value), np.maximum(high, value)
        return Estimate(value, low, high, self.name, notes, confidence)

    def _check(self, sample: Spectrum, t: Floats) -> None:
        if (t > LONGEST).any():
            raise MethodError(f"it looks no further than t = {LONGEST:g}. Ask for less.")
        if sample.units and not self.takes_presence:
            raise MethodError("it has no form for presence data. Use the default, or 'chao'.")
        if self.needs_total and not sample.draws_known:
            raise MethodError("it needs the total of draws. State it, or use the default.")
        if sample.censored and sample.k[-1] <= self.needs_classes:
            raise MethodError(
                f"it needs the counts that the class '{sample.k[-1]} or more' pools. "
                "Use the default."
            )


def _most_new(sample: Spectrum, t: Floats) -> Floats:
    """A draw shows one kind at most, but a sampling unit may show any number."""
    if sample.units or not sample.draws_known:
        return np.where(t > 0, np.inf, 0)
    return t * float(sample.draws)


_TABLE = (
    Method(
        "good-toulmin",
        "The plain alternating sum: unbiased, with a cliff at t = 1.",
        linear.good_toulmin,
        linear.good_toulmin_limits,
        takes_presence=True,
    ),
    Method(
        "smoothed-poisson",
        "The sum cut at a Poisson class, after Orlitsky, Suresh and Wu.",
        partial(linear.smoothed, tail=linear.poisson_tail),
        takes_presence=True,
    ),
    Method(
        "smoothed-binomial",
        "The sum cut at a binomial class: their best smoothing.",
        partial(linear.smoothed, tail=linear.binomial_tail),
        takes_presence=True,
    ),
    Method(
        "efron-thisted",
        "The sum under Euler's transformation, cut at nine terms.",
        partial(linear.smoothed, tail=linear.euler_tail),
        takes_presence=True,
    ),
    Method(
        "minimax",
        "The weighted sum whose worst error over all populations is least.",
        linear.minimax,
        needs_classes=linear.MINIMAX_CLASSES,
    ),
    Method(
        "bounds",
        "The linear-programming band, which holds for every population.",
        bounds.middle,
        bounds.guaranteed_limits,
        bounds.caveats,
        takes_presence=True,
    ),
    Method(
        "chao",
        "iNEXT's curve: the unseen kinds are equally rare.",
        curves.chao,
        takes_presence=True,
    ),
    Method("rational", "preseq's curve: the sum as a continued fraction.", curves.rational),
    Method(
        "log-series",
        "Fisher's curve: each doubling adds as many kinds.",
        curves.log_series,
    ),
    Method(
        "negative-binomial",
        "Gamma rates or a power-law tail, fitted to the first ten classes.",
        curves.negative_binomial,
        needs_classes=3,
    ),
    Method(
        "pitman-yor",
        "The two-parameter urn, by maximum likelihood.",
        curves.pitman_yor,
        needs_classes=LARGEST_COUNT,
    ),
    Method("power-law", "Heaps' curve, with the exponent f1 / kinds.", curves.power_law),
    Method(
        "zipf-mandelbrot",
        "zipfR's ZM population: a power law with a commonest kind.",
        curves.zipf_mandelbrot,
        needs_total=True,
    ),
)
METHODS: dict[str, Method] = {method.name: method for method in _TABLE}
