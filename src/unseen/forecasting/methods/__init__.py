"""The named forecasts. This one table feeds the function, the command and the docs."""

from functools import partial

from unseen.forecasting.methods import (
    bounds,
    chao,
    linear,
    minimax,
    negative_binomial,
    pitman_yor,
    power_law,
    rational,
)
from unseen.forecasting.methods.method import Method
from unseen.values.arguments import LARGEST_COUNT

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
        minimax.minimax,
        needs_classes=minimax.CLASSES,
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
        "chao", "iNEXT's curve: the unseen kinds are equally rare.", chao.chao, takes_presence=True
    ),
    Method("rational", "preseq's curve: the sum as a continued fraction.", rational.rational),
    Method(
        "log-series",
        "Fisher's curve: each doubling adds as many kinds.",
        negative_binomial.log_series,
    ),
    Method(
        "negative-binomial",
        "Gamma rates or a power-law tail, fitted to the first ten classes.",
        negative_binomial.negative_binomial,
        needs_classes=3,
    ),
    Method(
        "pitman-yor",
        "The two-parameter urn, by maximum likelihood.",
        pitman_yor.pitman_yor,
        needs_classes=LARGEST_COUNT,
    ),
    Method("power-law", "Heaps' curve, with the exponent f1 / kinds.", power_law.power_law),
    Method(
        "zipf-mandelbrot",
        "zipfR's ZM population: a power law with a commonest kind.",
        power_law.zipf_mandelbrot,
        needs_total=True,
    ),
)
METHODS: dict[str, Method] = {method.name: method for method in _TABLE}
