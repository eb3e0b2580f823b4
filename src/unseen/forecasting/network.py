"""The network that turns a spectrum into weights over rates. docs/model.md states the model.

A kind with rate λ is seen Poisson(λ) times in a sample of this size. The network says how the
chance of a new kind is shared among the unseen kinds of each rate, and how far that may be off.

Training differentiates this same code, so functions take the array library as `xp`.
"""

from collections.abc import Callable, Mapping
from itertools import accumulate
from math import comb
from typing import Any, NamedTuple

import numpy as np

from unseen.forecasting import families
from unseen.forecasting.chao import chao_chance
from unseen.values.arguments import Floats, Integers

# A NumPy array, or in training a PyTorch tensor.
Array = Any

# Finest near λ = 1, where counts can tell rates apart. From 4e-7 to 27.
RATES: Floats = np.exp(0.3 + 1.5 * np.sinh(0.12 * np.arange(-25, 13)))
# The least count in each pooled class. The last is open.
EDGES: Integers = np.array([*range(1, 11), 12, 14, 17, 21, 26, 33, 42, 55, 75, 110, 180, 400])
# With fewer units, Chao and Jost's step from T − 1 units to T falls well short.
FEWEST_UNITS = 5
# As the chance that singletons were filtered passes through this range, they are put back,
# but only where no population could have given so few.
SUSPECTED, CONVINCED = 0.4, 0.8
# The limits are trained as they stand for 95%, and are stretched for other levels.
Z95 = 1.959964
# The standard deviation, in steps of the grid, by which the Good–Toulmin sum may move the rates.
SHIFT_SD = 0.25

HIDDEN_LAYERS = 3
OUTPUTS = {
    **dict.fromkeys(["shares", "dropped", "added", "chance_low", "chance_high"], len(RATES)),
    **dict.fromkeys(["filtered", "restored", "allowance", "certain"], 1),
    **dict.fromkeys(["step", "faster", "slower"], 1),
    "trust": 2 + len(families.NAMES),
    "powers": 3,
}


class Pooled(NamedTuple):
    """Many spectra as the network reads them, a row each."""

    f: Floats
    """The kinds in each class of `EDGES`."""
    units: Floats
    """The number of units behind presence data. Infinite for counts."""
    first: Floats
    """The first intact class, or 1 to let the network judge whether singletons are missing."""
    last: Floats
    """The censored class. Infinite if there is none."""


class Inputs(NamedTuple):
    """What needs no parameters. Each field has a row for each sample."""

    features: Array
    sightings: Array
    """How often a kind of each rate is seen, on average. A unit holds it at most once."""
    observed: Array
    """f1."""
    singletons: Array
    """f1 for counts. For presence data, that carried one unit on, as Chao and Jost do."""
    published: Array
    """The same, except that one unit cannot show how long that step is, so it is not taken."""
    shortfall: Array
    """How far below the truth that step for presence data can be, where it is not trusted."""
    reference: Array
    """The kinds in the first intact class above the singletons."""
    suspicion: Array
    """Added to the log odds of filtering, to rule it in or out."""
    deficit: Array
    """From 0 to 1 as the singletons grow clearly fewer than any population would give."""
    fits: Array
    """Shares by fit and rate: two fits to the first classes, then each of the `families`."""
    doubling: Array
    """The smoothed Good–Toulmin sum at t = 1."""
    doubling_variance: Array


class Weights(NamedTuple):
    """A row for each sample. Sightings are those of unseen kinds in one more such sample."""

    total: Array
    """The sightings: f1, unless singletons were put back."""
    shares: Array
    """Their shares by rate."""
    restored: Array
    """The singletons that were put back."""
    filtered: Array
    """The log odds that rare kinds were filtered out."""
    misfit: Array
    """The share by which the curve clearly misses the Good–Toulmin sum. Nearly always 0."""
    outputs: dict[str, Array]
    """The outputs from which limits are made."""


def inputs(pooled: Pooled) -> Inputs:
    f, (units, first, last) = pooled.f, (field[:, None] for field in pooled[1:])
    f1, f2 = f[:, :1], f[:, 1:2]
    presence = np.isfinite(units)
    count = np.where(presence, units, 1)
    step = 1 - presence * chao_chance(count, f1, f2) if presence.any() else count
    first_bin = EDGES.searchsorted(np.maximum(first, 2), side="right") - 1
    beyond_doubt = ~filterable(f)[:, None] | (last < 4) | (units < 4)
    head = f[:, :3] + 0.5
    whole = _uncensored(f, units, last) if np.isfinite(last).any() else f
    textbook = families.fit(whole)
    features = _features(whole, units, np.where(first > 2, first, 1), last)
    smoothed = f[:, : len(_EULER)]
    # The sum is biased by its smoothing, and for presence data by about a part in T.
    bias = 5e-4 * smoothed[:, 2:].sum(axis=1, keepdims=True) + (f1 + f2) / units
    variance = smoothed @ _EULER**2 + 1 + bias**2
    return Inputs(
        features=np.concatenate(features + _misfits(whole, textbook), axis=1),
        sightings=np.where(presence, -count * np.expm1(-RATES / count), RATES),
        observed=f1,
        singletons=f1 * step,
        published=np.where(units > 1, f1 * step, f1),
        shortfall=f1 * (1 - step) * (units > 1) * ((units < FEWEST_UNITS) | (step == 0)),
        reference=f[np.arange(len(f))[:, None], first_bin] + 1,
        suspicion=np.where(first > 1, 50.0, -50.0 * beyond_doubt),
        deficit=np.where(first > 1, 1, _deficit(head, units)),
        fits=np.concatenate([*_simple_fits(head, np.minimum(units, 1e9)), textbook.shares], axis=1),
        doubling=smoothed @ _EULER,
        doubling_variance=np.where(last > len(_EULER), variance, 1e36),
    )


def filterable(f: Floats) -> np.typing.NDArray[np.bool_]:
    """Say which samples could show that singletons were filtered out.

    Among few kinds with no long tail, a lack of singletons is far more often chance.
    """
    repeated, tail = f[:, 1:].sum(axis=1), f[:, 7:].sum(axis=1)
    return np.asarray((repeated >= 150) | ((repeated >= 20) & (tail >= 3)))


def _uncensored(f: Floats, units: Floats, last: Floats) -> Floats:
    """Spread a censored class as the power law that leads into it, so that it looks familiar."""
    place = EDGES.searchsorted(last).clip(1, len(EDGES) - 1)
    tail, before = (np.take_along_axis(f, place - back, axis=1) for back in (0, 1))
    exponent = np.log1p((before + 0.5) / (tail + 0.5)) / np.log(EDGES[place] / EDGES[place - 1])
    beyond = tail * np.maximum(EDGES / EDGES[place], 1) ** -exponent * (units >= EDGES)
    return np.where((last > 1) & (last <= EDGES), -np.diff(beyond, append=0), f)


def _deficit(head: Floats, units: Floats) -> Floats:
    """Any population has f1 ≥ 2 f2² / 3 f3, times (T − 2)/(T − 1) for presence in T units.

    A deficit counts in full from 1.5 standard errors, and from a factor of 2. Sampling without
    replacement leaves a small one too.
    """
    bound = np.log(2 / 3 * (1 - 1 / np.maximum(units - 1, 2)))
    deficit = np.log(head) @ [[-1], [2], [-1]] + bound
    sure, large = deficit / np.sqrt(1 / head @ [[1], [4], [1]]) - 0.5, (deficit - 0.2) / 0.5
    return np.asarray(np.minimum(sure, large).clip(0, 1))


def _simple_fits(head: Floats, units: Floats) -> tuple[Floats, Floats]:
    """Fit shares by moments: as even as f1 and f2 allow, as Chao does, and gamma from f1 to f3."""
    # The mean rate behind the singletons, and behind the doubletons, by Turing's rule.
    means = units * np.log1p(head[:, 1:] / head[:, :2] * [2, 3] / np.maximum(units - [1, 2], 1))
    mean = means[:, :1].clip(RATES[0], RATES[-1])
    # Splitting one rate between its neighbours on the scale of 1/λ keeps the number of kinds.
    even = np.maximum(1 - np.abs(np.interp(-1 / mean, -1 / RATES, _PLACES) - _PLACES), 0)
    scale = np.maximum(means[:, 1:] - mean, 0.03 * mean)
    logs = (mean * np.log(RATES) - RATES) / scale
    gamma = _WIDTHS * np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -50))
    return even[:, None], (gamma / _sum(gamma))[:, None]


def _features(f: Floats, units: Floats, first: Floats, last: Floats) -> list[Floats]:
    """Shares of the classes, the ratios of neighbours, and how surely those ratios rise."""
    tails = f[:, ::-1].cumsum(axis=1)[:, ::-1]
    kinds, head = tails[:, :1], f[:, :8] + 0.5
    ratios = np.log(head[:, 1:] / head[:, :-1] * np.arange(2, 9))
    bends = _steps(ratios[:, :5])
    errors = np.sqrt(1 / head[:, :4] + 4 / head[:, 1:5] + 1 / head[:, 2:6])
    sizes = np.concatenate([kinds, head[:, :3]], axis=1)
    return [
        np.log((f + 0.5) / kinds + 1e-5),
        np.log((tails[:, 1:] + 0.5) / kinds + 1e-5),
        np.sqrt(f / kinds),
        ratios.clip(-16, 8),
        np.arcsinh(4 * bends),
        np.arcsinh(bends[:, :2] / (errors[:, :2] + 0.01)),
        *_continued_fraction(np.exp(ratios[:, :5]), errors),
        np.arcsinh(bends / errors),
        np.arcsinh(f[:, : len(_EULER)] @ _EULER / head[:, :1]),
        np.log(np.minimum(sizes[:, :3], 1e9)),
        sizes**-0.5,
        1 / np.concatenate([units, np.sqrt(units), first, last, np.sqrt(last)], axis=1),
        np.log(first),
    ]


def _misfits(f: Floats, textbook: families.Fits) -> list[Floats]:
    """How well each family fits, where it misses, and what it would forecast."""
    chi_squared = np.vecdot(textbook.residuals, textbook.residuals)
    return [
        np.log(chi_squared + 5),
        np.log((chi_squared + 5) / (_sum(f[:, 1:]) + 1) + 1e-6),
        np.arcsinh((chi_squared - chi_squared.min(axis=1, keepdims=True)) / 2),
        textbook.shape,
        np.arcsinh(textbook.residuals[..., :4] / 2).reshape(len(f), -1),
        np.log(textbook.shares @ _FAR).reshape(len(f), -1),
    ]


def _continued_fraction(ratios: Floats, errors: Floats) -> list[Floats]:
    """Two rounds of the quotient-difference scheme, which a network would be slow to learn.

    (k + 1) f[k+1] / f[k] rises by 1 a class for a power law, and by a constant for a gamma
    population. The j-th differences vanish where the kinds have only j rates.
    """
    rises = _steps(ratios)
    # A rise that is within its error is no divisor.
    noise = errors * ratios[:, 1:]
    quotients = ratios[:, 1:4] * rises[:, 1:] * rises[:, :3] / (rises**2 + noise**2)[:, :3]
    differences = _steps(quotients) + rises[:, 1:3]
    bends, scale = _steps(rises[:, :3]), np.abs(rises[:, 1:3]) + noise[:, 1:3]
    return [
        np.arcsinh(3 * rises),
        np.arcsinh(10 * bends / scale),
        np.arcsinh(bends / noise[:, 1:3]),
        np.arcsinh(3 * quotients[:, :2] / ratios[:, 1:3]),
        np.arcsinh(3 * differences / scale),
    ]


def _steps(rows: Floats) -> Floats:
    return rows[:, 1:] - rows[:, :-1]


def weigh(
    parameters: Mapping[str, Array],
    given: Inputs,
    xp: Any = np,
    constant: Callable[[Array], Array] = lambda array: array,
) -> Weights:
    """Run the network, and tie its curve to the counts. `constant` stops a gradient."""
    out = _outputs(parameters, given.features, xp)
    filtered = out["filtered"] + given.suspicion
    belief = (logistic(constant(filtered), xp) - SUSPECTED) / (CONVINCED - SUSPECTED)
    belief = belief.clip(0, 1) * given.deficit
    restored = belief * given.reference * xp.exp(out["restored"])
    total = given.published + given.shortfall * logistic(out["step"], xp) + restored

    shares = xp.exp(out["shares"]) + (xp.exp(2 * out["trust"])[..., None] * given.fits).sum(1)
    shares = shares / _sum(shares)

    # A large sample fixes the curve at t = 1 better than a network can, so shift it that way.
    found = total * -xp.expm1(-_like(RATES, total, xp)) / given.sightings
    doubling = _sum(shares * found)
    gain = _sum(shares @ _like(_DOWN - _UP, shares, xp) * found) / 2
    gap = (given.doubling - doubling) * (1 - belief)
    move = xp.clip(gap * gain / (gain**2 + given.doubling_variance / SHIFT_SD**2), -1, 1)
    shares = _faster(_slower(shares, _positive(move), xp), _positive(-move), xp)
    gap = (given.doubling - _sum(shares * found)) * (1 - belief)
    noise = 3 * xp.sqrt(given.doubling_variance)
    misfit = constant((gap - gap.clip(-noise, noise)) / (doubling + 1))
    return Weights(total, shares, restored, filtered, misfit, out)


def limiting_weights(weights: Weights, given: Inputs, z: Array, xp: Any = np) -> list[Array]:
    """Return the sightings by rate behind the lower and the upper limit of the expected curve.

    The lower drops some and makes the rest commoner; the upper adds some and makes the rest
    rarer. So each is itself a discovery curve, and they are nested at every t and level.
    """
    out, middle = weights.outputs, weights.total * weights.shares
    powers = 0.5 + 3.5 * logistic(out["powers"] - 1.5, xp)
    rarity = _like(_RARITY, middle, xp)
    below = (z / Z95) ** powers[:, :1]
    above = (z / Z95) ** (powers[:, 1:2] * rarity + powers[:, 2:] * (1 - rarity))
    evidence = weights.total + given.reference
    error = evidence**-0.5 + 0.005

    kept = middle * xp.exp(-below * error * xp.exp(out["dropped"]))
    low = _faster(kept, -xp.expm1(-below * error * xp.exp(out["faster"])), xp)
    high = _slower(middle, -xp.expm1(-z / Z95 * error * xp.exp(out["slower"])), xp)
    high = high + above * error * evidence * xp.exp(out["added"] - 2 - 6 * rarity)
    under, over = (1 + 2 * _positive(side * weights.misfit) for side in (-1, 1))
    return [low / under, high * over]


def chance_limits(
    weights: Weights, given: Inputs, margin: Array, stretch: float, xp: Any = np
) -> list[tuple[Array, Array]]:
    """Return the sightings behind each limit on the chance of a new kind, and their shares.

    They start a `margin` from the singletons, as Good and Turing's limits do, and fall as the
    95% limits should. A possible filter raises the upper one, once its chance passes the 2.5%
    that a limit may miss. `stretch` is z over that for 95%.
    """
    out = weights.outputs
    doubt = xp.clip(logistic(weights.filtered, xp) - 0.025, 0, 1)
    allowance = stretch * doubt / (doubt + 0.1) * given.reference * xp.exp(out["allowance"])
    least = given.singletons + weights.restored * logistic(out["certain"], xp) ** stretch - margin
    most = given.observed + weights.restored + xp.maximum(margin, allowance)
    low, high = (
        (weights.shares + 1e-6) * xp.exp(out[side]) for side in ("chance_low", "chance_high")
    )
    return [(_positive(least), low / _sum(low)), (most, high / _sum(high))]


def outcome_limits(
    value: Array, low: Array, high: Array, z: Array, xp: Any = np, dispersion: Array = 1.0
) -> tuple[Array, Array]:
    """Widen limits for the mean of a count into limits for the count itself.

    Its variance is `dispersion` times its mean, so its square root has a standard deviation of
    √dispersion / 2. The two margins add in squares on that scale. Half a kind is for rounding.
    """
    root, noise = xp.sqrt(value + 1e-12), z**2 * dispersion / 4
    least = root - xp.sqrt((root - xp.sqrt(low + 1e-12)) ** 2 + noise)
    most = root + xp.sqrt((root - xp.sqrt(high + 1e-12)) ** 2 + noise)
    return _positive(least * abs(least) - 0.5), most**2


def _outputs(parameters: Mapping[str, Array], features: Array, xp: Any) -> dict[str, Array]:
    def layer(name: str, x: Array) -> Array:
        return x @ parameters[f"{name}_weights"] + parameters[f"{name}_bias"]

    # Bounds keep a spectrum unlike any in training from being carried far outside.
    hidden = layer("input", ((features - parameters["centre"]) / parameters["scale"]).clip(-9, 9))
    for i in range(HIDDEN_LAYERS):
        x = layer(f"hidden{i}", hidden)
        hidden = hidden + x * logistic(x, xp)
    raw = layer("output", hidden).clip(-30, 30)
    if xp is np:
        return {name: raw[:, end - OUTPUTS[name] : end] for name, end in _ENDS.items()}
    # One split has a far cheaper gradient than many slices.
    return dict(zip(OUTPUTS, raw.split(list(OUTPUTS.values()), 1), strict=True))


def _faster(weights: Array, part: Array, xp: Any) -> Array:
    """Move a part of the weight at each rate to the next higher one."""
    return weights + part * (weights @ _like(_UP, weights, xp))


def _slower(weights: Array, part: Array, xp: Any) -> Array:
    return weights + part * (weights @ _like(_DOWN, weights, xp))


def logistic(x: Array, xp: Any) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x) if xp is np else xp.sigmoid(x)


def _positive(x: Array) -> Array:
    return (x > 0) * abs(x)


def _sum(rows: Array) -> Array:
    return rows.sum(1)[:, None]


def _like(values: Floats, other: Array, xp: Any) -> Array:
    return xp.asarray(values, dtype=other.dtype)


_ENDS = dict(zip(OUTPUTS, accumulate(OUTPUTS.values()), strict=True))
_UP, _DOWN = (
    each - np.diag(each.sum(axis=1)) for each in (np.eye(len(RATES), k=k) for k in (1, -1))
)
_PLACES, _WIDTHS = np.arange(len(RATES)), np.gradient(np.log(RATES))
# The new kinds for each sighting, by rate, at t = 9 and 99.
_FAR = -np.expm1(-np.outer(RATES, [9, 99])) / RATES[:, None]
_RARITY = np.linspace(1, 0, len(RATES))
# Good and Toulmin's weights at t = 1, smoothed by Euler's transformation (Efron and Thisted 1976).
_EULER: Floats = np.array(
    [[-((-1) ** k) * sum(comb(9, j) for j in range(k, 10)) / 2**9] for k in range(1, 10)]
)
