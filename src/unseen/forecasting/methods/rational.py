"""preseq's curve: the Good–Toulmin series as a continued fraction, which converges past t = 1."""

import numpy as np

from unseen.forecasting.methods.mixtures import low_classes
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

MOST_TERMS = 30
PREFERRED_TERMS = 8
CHECKED = np.concatenate([np.arange(0, 100, 0.05), np.geomspace(100, 1e4, 100)])


def rational(sample: Spectrum, t: Floats) -> Floats:
    """Take the first Padé approximant of 8, 10, … terms that rises and is concave.

    Daley and Smith (2013). Terms stop before the first empty class. Where preseq gives up,
    we go on to 6, 4 and 2 terms; the last, f1·t / (1 + t·f2/f1), is always sound.

    >>> rational(Spectrum({1: 600, 2: 150}), np.array([4.0]))
    array([1200.])
    """
    f = low_classes(sample, MOST_TERMS)
    if not f[0]:
        return np.zeros_like(t)
    steps = _continued_fraction(f[: np.append(f, 0).argmin()])
    orders = [*range(PREFERRED_TERMS, len(steps) + 1, 2), *range(PREFERRED_TERMS - 2, 2, -2)]
    sound = (steps[:order] for order in orders if order <= len(steps) and _is_sound(steps[:order]))
    return _evaluate(next(sound, np.array([f[0], f[1] / f[0]])), t)


def _continued_fraction(f: Floats) -> Floats:
    """Write f_1 − f_2·t + … as a_0 / (1 + a_1·t / (1 + a_2·t / …)), by Viskovatov's division."""
    series = f * (-1.0) ** np.arange(len(f))
    divisor = np.eye(len(f))[0]
    steps = []
    while len(series) and series[0]:
        steps.append(series[0])
        series, divisor = (divisor[: len(series)] - series / series[0])[1:], series / series[0]
    return np.array(steps)


def _evaluate(steps: Floats, t: Floats) -> Floats:
    value = np.zeros_like(t)
    for step in steps[::-1]:
        value = step * t / (1 + value)
    return value


def _is_sound(steps: Floats) -> bool:
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = np.diff(_evaluate(steps, CHECKED)) / np.diff(CHECKED)
        return bool(slopes[-1] >= 0 and (np.diff(slopes) <= 0).all()) and not _has_pole(steps)


def _has_pole(steps: Floats) -> bool:
    """Look for a positive root of the denominator, which could hide between the checked t."""
    before = denominator = np.ones(1)
    for step in steps[1:]:
        before, denominator = denominator, np.polyadd(denominator, np.append(step * before, 0))
    roots = np.roots(denominator)
    return bool(((roots.imag == 0) & (roots.real > 0)).any())
