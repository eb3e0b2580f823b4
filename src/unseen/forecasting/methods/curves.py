"""The curves that other tools fit to a sample, and follow beyond it.

Negative binomial rates give E f_k ∝ Γ(k + a) γ^k / k!, with a > −1 and 0 < γ ≤ 1: a > 0 is a
finite population, a = 0 is Fisher's log-series, and a < 0 is a power-law tail. In the
Pitman–Yor urn, after n draws and S kinds, the next is new with chance (θ + Sα)/(θ + n).
"""

from typing import Any

import numpy as np
from scipy.special import digamma, exprel, gammainc, gammaln, kl_div, roots_sh_legendre, xlog1py

from unseen.forecasting.chao import chao_chance, chao_unseen
from unseen.forecasting.methods.mixtures import low_classes
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

MOST_TERMS = 30
PREFERRED_TERMS = 8
CHECKED = np.concatenate([np.arange(0, 100, 0.05), np.geomspace(100, 1e4, 100)])
GAMMA_CLASSES = 10
LOG_SERIES_CLASSES = 100
LEAST_DISCOUNT = 1e-5
ZM_CLASSES = 15


def chao(sample: Spectrum, t: Floats) -> Floats:
    """Find each of Chao's unseen kinds with the same chance in every further draw or unit.

    Chao et al. (2014). Right for an even population, and too low for any other.

    >>> chao(Spectrum({1: 4, 2: 2}), np.array([1.0, 99.0])).round(2)
    array([2.3, 3.5])
    """
    rare = sample.size, sample[1], sample[2]
    found: Floats = -np.expm1(xlog1py(t * float(sample.size), -chao_chance(*rare)))
    return chao_unseen(*rare) * found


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


def negative_binomial(sample: Spectrum, t: Floats) -> Floats:
    """Fit a and γ to the first ten classes, so that common kinds cannot steer the tail.

    The extended negative binomial, as Efron and Thisted (1976) fitted it to Shakespeare.

    >>> halving = Spectrum({k: 2 ** (12 - k) for k in range(1, 13)})  # a = 1, γ = 1/2
    >>> negative_binomial(halving, np.array([2.0])).round()
    array([2048.])
    """
    from scipy.optimize import minimize_scalar

    f = low_classes(sample, GAMMA_CLASSES)
    best = minimize_scalar(
        lambda x: -float(f @ _fit(f, np.expm1(x))[1]), bounds=(-25, 12), options={"xatol": 1e-7}
    )
    return _curve(f, np.expm1(best.x), t)


def log_series(sample: Spectrum, t: Floats) -> Floats:
    """Extend Fisher's curve S = α ln(1 + n/α), in which each doubling adds as many kinds.

    Fisher, Corbet and Williams (1943). Without a total of draws, as for Corbet's butterflies,
    the series is fitted to the classes below the censored one.

    >>> log_series(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0])).round()
    array([523.])
    """
    from scipy.optimize import brentq

    if not sample.draws_known:
        return _curve(low_classes(sample, LOG_SERIES_CLASSES), 0, t)
    n, kinds = float(sample.draws), float(sample.kinds)
    if kinds == n:
        return t * n
    ratio = np.exp(brentq(lambda x: np.log1p(np.exp(x)) / np.exp(x) - kinds / n, -60, 100))
    found: Floats = n / ratio * np.log1p(t * ratio / (1 + ratio))
    return found


def _curve(f: Floats, a: float, t: Floats) -> Floats:
    """Return f_1 [1 − (1 + γt)^−a] / (aγ), with f_1 as fitted."""
    gamma, log_shares = _fit(f, a)
    growth = np.log1p(gamma * t)
    found: Floats = f.sum() * np.exp(log_shares[0]) * growth / gamma * exprel(-a * growth)
    return found


def _fit(f: Floats, a: float) -> tuple[float, Floats]:
    """Return the likeliest γ, which matches the mean class, and the log share of each class."""
    from scipy.optimize import brentq

    repeats = np.arange(len(f))
    shape = np.append(0, np.cumsum(np.log((repeats[1:] + a) / (repeats[1:] + 1))))

    def log_shares(log_gamma: float) -> Floats:
        logs: Floats = shape + repeats * log_gamma
        return logs - float(np.logaddexp.reduce(logs))

    def surplus(log_gamma: float) -> float:
        return float(f.sum() * np.exp(log_shares(log_gamma)) @ repeats - f @ repeats)

    least = -80.0
    if surplus(least) >= 0:
        return np.exp(least), log_shares(least)
    log_gamma = 0.0 if surplus(0) <= 0 else brentq(surplus, least, 0, xtol=1e-10)
    return np.exp(log_gamma), log_shares(log_gamma)


def pitman_yor(sample: Spectrum, t: Floats) -> Floats:
    """Fit the discount α and the strength θ by maximum likelihood, and run the urn forward.

    E U = (S + θ/α) [(θ + n + α)_m / (θ + n)_m − 1] (Favaro et al. 2009). The urn never runs
    out of kinds, so it overshoots in a population that does.

    >>> pitman_yor(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0])).round()
    array([523.])
    """
    n = float(sample.draws)
    if sample.kinds == sample.draws:
        return t * n
    if sample.kinds == 1:
        return np.zeros_like(t)
    alpha, theta = fit_urn(sample)
    # The log of that ratio is ∫ harmonic(θ + n + s, m) ds over 0 < s < α: no cancellation.
    nodes, shares = roots_sh_legendre(6)
    mean = _harmonic(theta + n + alpha * nodes, n * t[:, None]) @ shares
    found: Floats = (theta + sample.kinds * alpha) * mean * exprel(alpha * mean)
    return found


def fit_urn(sample: Spectrum) -> tuple[float, float]:
    """Return the α and θ at which the likelihood is level, for more than one kind and a repeat."""
    from scipy.optimize import brentq

    n, later_kinds = float(sample.draws), sample.kinds - 1.0

    def founders(alpha: float, first: float) -> float:
        """Σ 1/(θ + jα) over j = 1 … S − 1, where `first` is θ + α."""
        return float(_harmonic(first / alpha, later_kinds) / alpha)

    def likeliest_first(alpha: float) -> float:
        def slope(x: float) -> float:
            first = np.exp(x)
            return float(np.log(founders(alpha, first) / _harmonic(first + 1 - alpha, n - 1)))

        return float(np.exp(brentq(slope, -30, 2 * np.log(2 * n), xtol=1e-13)))

    def slope_in_alpha(alpha: float) -> float:
        first = likeliest_first(alpha)
        gain = (later_kinds - (first - alpha) * founders(alpha, first)) / alpha
        return float(gain - sample.f @ (digamma(sample.k - alpha) - digamma(1 - alpha)))

    alpha = LEAST_DISCOUNT
    if slope_in_alpha(alpha) > 0:
        alpha = brentq(slope_in_alpha, alpha, 1 - 1e-15, xtol=1e-14)
    return alpha, likeliest_first(alpha) - alpha


def _harmonic(x: Any, m: Any) -> Any:
    """Return ψ(x + m) − ψ(x), by Stirling's series where the difference would lose its digits."""
    end = x + m
    series = np.log1p(m / x) + m / (2 * x * end) * (1 + (x + end) / (6 * x * end))
    return np.where(x > 1e3, series, digamma(end) - digamma(x))


def power_law(sample: Spectrum, t: Floats) -> Floats:
    """Let the kinds grow as n^α for ever, with the exponent that they have now: α = f1/S.

    >>> power_law(Spectrum({1: 50, 4: 50}), np.array([3.0])).round()
    array([100.])
    """
    found: Floats = float(sample.kinds) * np.expm1(sample[1] / sample.kinds * np.log1p(t))
    return found


def zipf_mandelbrot(sample: Spectrum, t: Floats) -> Floats:
    """Fit rates of density ∝ λ^(−α−1), up to a top rate β, that add up to the draws.

    The ZM model of Evert (2004), on zipfR's classes (1 to 15, and the rest) but by
    Poisson likelihood. It has no rarest kind, so it overshoots in a finite population.

    >>> zipf_mandelbrot(Spectrum({1: 600, 2: 150, 3: 50}), np.array([1.0])).round()
    array([489.])
    """
    from scipy.optimize import minimize

    n, low = float(sample.draws), low_classes(sample, ZM_CLASSES)
    f, classes = np.append(low, sample.kinds - low.sum()), np.arange(1.0, len(low) + 2)

    def misfit(point: Floats) -> float:
        at_least = n * _kinds_per_draw(point[0], np.exp(point[1]), classes)
        expected = at_least - np.append(at_least[1:], 0)
        return float(kl_div(f, np.maximum(expected, 1e-200)).sum() / sample.kinds)

    ranges = (1e-4, 1 - 1e-6), (-np.log(1e3 * n), np.log(n))
    starts = [np.array([a, b]) for a in (0.1, 0.5, 0.9) for b in np.linspace(*ranges[1], 14)]
    best = minimize(
        misfit, min(starts, key=misfit), method="SLSQP", bounds=ranges, options={"ftol": 1e-13}
    )
    alpha, top = best.x[0], np.exp(best.x[1])
    return n * ((1 + t) * _kinds_per_draw(alpha, top * (1 + t), 1) - _kinds_per_draw(alpha, top, 1))


def _kinds_per_draw(alpha: float, top: Floats | float, r: Floats | float) -> Floats:
    """Return the kinds expected at least r times, over the draws."""
    untruncated = top**alpha * np.exp(gammaln(r - alpha) - gammaln(r)) * gammainc(r - alpha, top)
    kinds: Floats = (1 - alpha) / (alpha * top) * (untruncated - gammainc(r, top))
    return kinds
