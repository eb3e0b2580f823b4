"""Score parameters on real sources and on simulated families that training has not met."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.stats import binom

from training import shapes
from unseen import Spectrum

RATIOS = (1, 3, 9, 29, 99)
# Smaller cases are left out, as in the backtest.
FEWEST_DRAWS, FEWEST_KINDS, FEWEST_NEW = 100, 20, 10
CUTS_A_SOURCE = 8


class Case(NamedTuple):
    sample: Spectrum
    t: int
    new: int
    source: str
    field: str


def real_cases(lines: list[dict]) -> list[Case]:
    """Keep a random 1/(1 + t) of complete samples. The rest shows the new kinds."""
    by_source: dict[str, list[dict]] = {}
    for line in lines:
        if not line["units"]:
            by_source.setdefault(shapes.group(line["source"]), []).append(line)
    cases = []
    for source, spectra in by_source.items():
        rng = np.random.default_rng(zlib.crc32(source.encode()))
        for t in RATIOS:
            for place in np.resize(rng.permutation(len(spectra)), CUTS_A_SOURCE):
                line = spectra[place]
                kept = _thinned(np.array(line["spectrum"]), 1 / (1 + t), rng)
                new = kept.pop(0, 0)
                draws = sum(k * f for k, f in kept.items())
                if draws >= FEWEST_DRAWS and sum(kept.values()) >= FEWEST_KINDS:
                    cases += [Case(Spectrum(kept), t, new, source, line["field"])]
    return [case for case in cases if case.new >= FEWEST_NEW]


def _thinned(spectrum: np.ndarray, share: float, rng: Generator) -> dict[int, int]:
    k, f = spectrum.T
    many = f > 20 * k
    counts = [rng.binomial(np.repeat(k[~many], f[~many]), share)]
    kinds = [np.ones(len(counts[0]))]
    for count, number in spectrum[many]:
        chances = binom.pmf(np.arange(count + 1), count, share)
        counts.append(np.arange(count + 1))
        kinds.append(rng.multinomial(number, chances / chances.sum()))
    classes, place = np.unique(np.concatenate(counts), return_inverse=True)
    totals = np.bincount(place, np.concatenate(kinds)).astype(int)
    return {k: f for k, f in zip(classes.tolist(), totals.tolist(), strict=True) if f}


def _ranks(kinds: int) -> np.ndarray:
    return np.arange(1.0, kinds + 1)


def _stepped(rng: Generator, kinds: int) -> np.ndarray:
    """Two to five exact levels of abundance."""
    levels = rng.integers(2, 6)
    sizes = np.cumprod(rng.uniform(1, 8, levels))
    numbers = np.ceil(kinds * sizes / sizes.sum()).astype(int)
    return np.repeat(rng.uniform(3, 15) ** -np.arange(levels), numbers)


def _peak_plus_tail(rng: Generator, kinds: int) -> np.ndarray:
    """Equally common kinds, and a Zipf tail with 5% to 50% of the draws."""
    peak, tail = int(kinds * rng.uniform(0.05, 0.5)) + 1, _ranks(kinds) ** -rng.uniform(0.5, 1.2)
    share = rng.uniform(0.05, 0.5)
    return np.append(np.full(peak, (1 - share) / peak), share * tail / tail.sum())


# Lists of abundances by rank. The prior has no such family, though it has smooth relatives.
LEFT_OUT: dict[str, Callable[[Generator, int], np.ndarray]] = {
    "finite Zipf": lambda rng, kinds: _ranks(kinds) ** -rng.uniform(0.5, 1.6),
    "Zipf–Mandelbrot": lambda rng, kinds: (
        (_ranks(kinds) + rng.uniform(2, 100)) ** -rng.uniform(1, 2)
    ),
    "geometric": lambda rng, kinds: np.exp(-rng.uniform(3, 14) * _ranks(kinds) / kinds),
    "stepped": _stepped,
    "peak plus tail": _peak_plus_tail,
    "linear": lambda rng, kinds: _ranks(kinds),
    "Weibull": lambda rng, kinds: rng.weibull(rng.uniform(0.25, 2), kinds),
}


def simulated_cases(populations: int, seed: int = 0) -> Iterator[Case]:
    """Sample populations of 100 to 30,000 kinds, with a fifth of a draw to 20 draws a kind."""
    rng = np.random.default_rng(seed)
    for name, family in LEFT_OUT.items():
        for _ in range(populations):
            weights = family(rng, int(100 * 300 ** rng.random()))
            draws = max(int(len(weights) * 0.2 * 100 ** rng.random()), FEWEST_DRAWS)
            p = weights / weights.sum()
            counts = rng.multinomial(draws, p)
            sample, missed = Spectrum.from_counts(counts), p[counts == 0]
            waits = rng.exponential(size=len(missed)) / (missed * draws)
            for t in RATIOS:
                yield Case(sample, t, int((waits <= t).sum()), name, name)


def answers(cases: list[Case], parameters: Mapping[str, np.ndarray] | None = None) -> np.ndarray:
    """Return rows of forecasts, their lower and upper limits, and horizons."""
    from unseen.forecasting.forecast import horizons
    from unseen.forecasting.mixtures import Mixtures

    fits = Mixtures.of([case.sample for case in cases], parameters=parameters)
    band = fits.new_kinds(np.array([[float(case.t)] for case in cases]), 0.95)
    return np.array([*(field[:, 0] for field in band), horizons(fits.new_kinds)])


def scores(cases: list[Case], found: np.ndarray) -> dict[str, dict[str, float]]:
    """Score all cases, each field and each t. docs/accuracy.md defines the columns."""
    t, new, field = (np.array([getattr(c, name) for c in cases]) for name in ("t", "new", "field"))
    error, below, above = np.log1p(found[:3]) - np.log1p(new)
    miss, inside = np.maximum(below, 0) + np.maximum(-above, 0), t <= found[3]
    groups = {"all": t > 0} | {name: field == name for name in dict.fromkeys(field.tolist())}
    groups |= {f"t = {each}": t == each for each in np.unique(t)}

    def mean(values: np.ndarray) -> float:
        return float(values.mean()) if len(values) else np.nan

    return {
        name: {
            "cases": int(rows.sum()),
            "error": mean(np.minimum(np.abs(error[rows]), np.log(10))),
            "held": mean(miss[rows] == 0),
            "score": mean((above - below + 40 * miss)[rows]),
            "inside": mean(inside[rows]),
            "kept": mean(np.abs(error[rows & inside]) <= np.log(1.25)),
            "held inside": mean(miss[rows & inside] == 0),
        }
        for name, rows in groups.items()
    }


def show(table: dict[str, dict[str, float]]) -> None:
    print(f"{'':16}", *(f"{name:>7}" for name in table["all"]))
    for name, row in table.items():
        print(
            f"{name:16}", *(f"{x:7.3f}" if isinstance(x, float) else f"{x:7}" for x in row.values())
        )
