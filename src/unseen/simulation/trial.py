"""Try a method on many samples from a known population."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.default import DEFAULT_NAMES, default_model
from unseen.forecasting.methods import METHODS
from unseen.simulation.accuracy import Accuracy
from unseen.simulation.populations import Population
from unseen.values.arguments import (
    LARGEST_COUNT,
    Floats,
    Integers,
    Seed,
    as_counts,
    as_numbers,
    choose,
)
from unseen.values.errors import InputError, MethodError
from unseen.values.spectrum import Spectrum

MOST_REPEATS = 100_000
# Where reach is looked for: t = 1/2 to 1,024.
LADDER = 2 ** np.arange(-1, 10.5, 0.5)
MOST_REFUSED = 0.05


@dataclass(frozen=True)
class Trial(Accuracy):
    """The accuracy over the samples answered, and the share of intervals that held.

    An interval holds if it contains the new kinds that a further sample really showed.
    """

    answered: Floats
    held: Floats


def trial(
    population: Population,
    size: int,
    t: ArrayLike,
    *,
    method: str | None = None,
    repeats: int = 100,
    poisson: bool = False,
    confidence: float = 0.95,
    rng: Seed = 0,
) -> Trial:
    """Measure a method's bias, spread and intervals. The same `rng` gives the same samples.

    Parameters
    ----------
    population
        The known probabilities of the kinds.
    size
        The draws in each sample.
    t
        Further effort, as a multiple of the sample.
    method
        A named forecast, such as "chao" or "good-toulmin", in place of the default.
    repeats
        The number of samples to draw.
    poisson
        Whether the number of draws is Poisson, with `size` for its mean.
    confidence
        The level of the limits.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> from unseen.simulation.populations import zipf
    >>> found = trial(zipf(5000), 2000, [9], method="chao", repeats=20)
    >>> found.bias.round(1), found.held
    (array([-0.4]), array([1.]))
    """
    further = as_numbers(t, "t").ravel()
    _check(size, repeats, further)
    ask = partial(_band, method, confidence)
    answers, really = [], []
    for generator in np.random.default_rng(rng).spawn(repeats):
        counts = population.counts(size, poisson=poisson, rng=generator)
        answers.append(_where_answered(ask, counts, further, rows=3))
        more = (population.counts(round(size * x), poisson=poisson, rng=generator) for x in further)
        really.append([np.count_nonzero(later[counts == 0]) for later in more])
    value, low, high = np.swapaxes(answers, 0, 1)
    answered = np.isfinite(value).mean(axis=0)
    found = _accuracy(value, further, population.new_kinds(size, further, poisson=poisson))
    with np.errstate(invalid="ignore"):
        held = ((low <= really) & (high >= really)).mean(axis=0) / answered
    return Trial(further, found.truth, found.bias, found.spread, answered, held)


def accuracy(
    population: Population,
    size: int,
    t: ArrayLike = LADDER,
    *,
    method: str | None = None,
    repeats: int = 100,
    poisson: bool = False,
    rng: Seed = 0,
) -> Accuracy:
    """Measure the bias and spread alone, which is quicker than a `trial` at many t.

    Both are NaN at a t where more than one sample in twenty is refused, which ends the reach.

    Parameters
    ----------
    population
        The known probabilities of the kinds.
    size
        The draws in each sample.
    t
        Further effort, as a multiple of the sample.
    method
        A named forecast, such as "chao" or "good-toulmin", in place of the default.
    repeats
        The number of samples to draw.
    poisson
        Whether the number of draws is Poisson, with `size` for its mean.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> from unseen.simulation.populations import zipf
    >>> accuracy(zipf(5000), 2000, method="good-toulmin", repeats=20).reach()
    1.0
    """
    further = as_numbers(t, "t").ravel()
    _check(size, repeats, np.zeros(1))
    ask = partial(_values, method)
    generators = np.random.default_rng(rng).spawn(repeats)
    samples = (population.counts(size, poisson=poisson, rng=one) for one in generators)
    value = np.vstack([_where_answered(ask, counts, further, rows=1) for counts in samples])
    value[:, np.isnan(value).mean(axis=0) > MOST_REFUSED] = np.nan
    return _accuracy(value, further, population.new_kinds(size, further, poisson=poisson))


def _band(method: str | None, confidence: float, sample: Spectrum, t: Floats) -> Floats:
    if method is None or method in DEFAULT_NAMES:
        return np.array(default_model(sample).new_kinds(t, confidence))
    answer = choose(METHODS, method).forecast(sample, t, confidence)
    return np.array([answer.value, answer.low, answer.high])


def _values(method: str | None, sample: Spectrum, t: Floats) -> Floats:
    if method is None or method in DEFAULT_NAMES:
        return _band(None, 0.95, sample, t)[:1]
    return choose(METHODS, method).values(sample, t)[None]


def _where_answered(
    ask: Callable[[Spectrum, Floats], Floats], counts: Integers, t: Floats, rows: int
) -> Floats:
    """Ask at every t, and leave NaN wherever the method refuses or the sample is empty."""
    answers = np.full((rows, len(t)), np.nan)
    if not counts.any():
        return answers
    sample = Spectrum.from_counts(counts)
    try:
        return ask(sample, t)
    except MethodError:
        for place in range(len(t)):
            with suppress(MethodError):
                answers[:, [place]] = ask(sample, t[[place]])
    return answers


def _accuracy(value: Floats, t: Floats, truth: Floats) -> Accuracy:
    answered = np.isfinite(value)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        mean = np.nansum(value, axis=0) / answered.sum(axis=0)
        variance = np.nansum((value - mean) ** 2, axis=0) / answered.sum(axis=0)
        return Accuracy(t, truth, mean / truth - 1, np.sqrt(variance) / truth)


def _check(size: int, repeats: int, t: Floats) -> None:
    if as_counts(size, "size") < 1:
        raise InputError("size must be at least 1 draw.")
    if not 2 <= as_counts(repeats, "repeats") <= MOST_REPEATS:
        raise InputError(f"repeats must be from 2 to {MOST_REPEATS:,}; found {repeats:,}.")
    if (t >= LARGEST_COUNT / size).any():
        raise InputError("The further sample, t times size, must be below 2^53 draws.")
