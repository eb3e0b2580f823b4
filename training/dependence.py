"""Fit the constants for further units, and for bursts of words, to real sources and simulations."""

import json
import zlib
from collections.abc import Callable, Iterator
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from training import bursts, shapes
from unseen import Spectrum, Stream, simulation
from unseen.forecasting import further_units
from unseen.forecasting.constants import CONSTANTS
from unseen.forecasting.default import order_matters
from unseen.forecasting.mixtures import Mixtures
from unseen.forecasting.network import Z95
from unseen.measures import authorship
from unseen.simulation.plots import plot_counts
from unseen.values.estimate import Band
from unseen.values.replicates import Replicates

FOLDS = 10
SIMULATED = "simulated"
POPULATIONS = (
    *(simulation.zipf(2000), simulation.zipf(5000, 1.3), simulation.lognormal(1000)),
    *(simulation.lognormal(200), simulation.uniform(1500)),
)


class Case(NamedTuple):
    sample: Spectrum
    t: float
    new: int
    source: str
    scored: bool = False
    """Whether the backtest would cut such a case. The others only add to the fit."""


def _of_units(unit, kind, units: int, t: float, in_order: bool = False) -> tuple[Spectrum, int]:
    """Keep the first `units`, and count the kinds that only the next t times as many hold."""
    kept = unit < units
    sample = Spectrum.from_replicates(Replicates(unit[kept], kind[kept], None, units, in_order))
    return sample, np.count_nonzero(np.bincount(kind[unit < units * (1 + t)])) - sample.kinds


def unit_cases(corpus: Path) -> Iterator[Case]:
    for source, table, rng in shapes.sources(corpus / "tables"):
        unit, kind = np.unique(table["unit"], return_inverse=True)[1], table["kind"]
        for t, share in [(1, 1), (3, 1), (9, 1)] * 8 + [(0.5, 1), (1, 0.3), (3, 0.3)] * 3:
            units = int((unit.max() + 1) * share / (1 + t)) // 2 * 2 + (t >= 1) * rng.integers(2)
            shuffled = rng.permutation(unit.max() + 1)[unit]
            enough = units >= 3 and units * (1 + t) <= unit.max() + 1
            if enough and len(np.unique(kind[shuffled < units])) >= 15:
                sample, new = _of_units(shuffled, kind, units, t)
                yield Case(sample, t, new, source, share == 1 and t >= 1 and units >= 5)
    rng = np.random.default_rng(0)
    designs = [{}, {"unevenness": 0.5}, {"unevenness": 1}]
    designs += [{"bundle": kinds} for kinds in (3, 4, 6, 8, 12)]
    for design in designs * 45:
        for population in POPULATIONS:
            units, t = rng.choice([3, 5, 10, 20, 40]), rng.choice([1, 1, 3])
            size = rng.choice([300, 1500]) / units
            table = plot_counts(population, units * (1 + t), size, **design, rng=rng)
            if table[:units].any():
                sample, new = _of_units(*np.nonzero(table), units, t)
                yield Case(sample, t, new, SIMULATED)


def _cuts(draws: np.ndarray, source: str, spans: list[tuple[float, float]]) -> Iterator[Case]:
    """Forecast within each span, given as its start and its length in shares of the stream."""
    for turn, (start, share) in enumerate(spans):
        span = draws[int(start * len(draws)) :][: int(share * len(draws))]
        span = np.unique(span, return_inverse=True)[1]
        for t in (0.2, 1, 3, 9, 29):
            size = int(len(span) // (1 + t))
            found = [np.count_nonzero(np.bincount(span[: int(size * m)])) for m in (1, 1 + t)]
            if size < 100:
                continue
            scored = not start and share in (1, 0.5, 0.25) and 1 <= t <= 9
            new = found[1] - found[0]
            yield Case(Stream(span[:size]), t, new, source, scored and new >= 10)
            if t in (1, 3) and turn % 2:
                units = (5, 8, 12, 40, 20)[(turn // 2 + size) % 5]
                sample, new = _of_units(np.arange(len(span)) * units // size, span, units, t, True)
                yield Case(sample, t, new, source)


def stream_cases(corpus: Path) -> Iterator[Case]:
    spans = [(0, share) for share in (1, 0.7, 0.5, 0.35, 0.25, 0.12)]
    spans += [(0.25, 0.75), (0.5, 0.5), (0.25, 0.3), (0.65, 0.35)]
    for source, stream, _ in shapes.sources(corpus / "streams"):
        yield from _cuts(stream["kinds"], source, spans)
    rng = np.random.default_rng(0)
    for population in POPULATIONS:
        for n in (5_000, 40_000):
            for draws in (
                simulation.bursty(population, n, echo=0.5, reach=3, rng=rng),
                simulation.bursty(population, n, echo=0.1, reach=20, rng=rng),
                simulation.bursty(population, n, echo=0.4, reach=n / 200, rng=rng),
                simulation.drifting(population, n, memory=n / 10, rng=rng),
                simulation.turnover(population, n, lifetime=n / 10, rng=rng),
                simulation.turnover(population, n, lifetime=n / 4, rng=rng),
                simulation.turnover(population, n, lifetime=n, rng=rng),
                simulation.turnover(population, n, lifetime=n / 100, spread=0.3, rng=rng),
            ):
                yield from _cuts(draws, SIMULATED, [(0, 0.9), (0.5, 0.5)])
        for n, doubled in product((3_000, 10_000, 30_000), (0.3, 0.9)):
            draws = simulation.independent(population, n, rng=rng)
            copies = np.repeat(draws, 1 + (rng.random(n) < doubled))
            yield from _cuts(copies, SIMULATED, [(0, 0.9), (0.5, 0.5)])
    # A few kinds at a time, which are steadily replaced.
    for kinds in (5, 10, 20, 50, 200):
        for lives in (8, 25, 80, 250):
            n = max(kinds * lives * int(rng.choice([4, 15])), 2000)
            few = simulation.lognormal(kinds, rng.uniform(0.1, 1))
            draws = simulation.turnover(few, n, lifetime=n / lives, spread=0.2, rng=rng)
            yield from _cuts(draws, SIMULATED, [(0, 0.9), (0, 0.8), (0.2, 0.7), (0.5, 0.5)])


def _least(loss: Callable[[np.ndarray], float], start: np.ndarray) -> np.ndarray:
    found = minimize(
        lambda flat: loss(flat.reshape(start.shape)),
        start.ravel(),
        method="L-BFGS-B",
        options={"maxiter": 300, "ftol": 1e-8, "maxcor": 30},
    )
    return found.x.reshape(start.shape)


class Units:
    """Cases as columns, with the forecast for a fixed population of independent bundles."""

    # 40 gives 95% limits. With few sources it takes more, for them to hold on new ones.
    miss_cost = 42
    # A handful of series with a late burst would otherwise set the constants for order.
    order_ridge = 3e-4

    def __init__(self, corpus: Path) -> None:
        # Units whose order does not show get the same model.
        in_order = (case for case in stream_cases(corpus) if case.sample.units)
        cases = [case for case in in_order if not order_matters(case.sample)]
        cases += unit_cases(corpus)
        self.t = np.array([[float(case.t)] for case in cases])
        self.truth = np.log1p([[case.new] for case in cases])
        self.source = np.array([case.source for case in cases])
        self.scored = np.array([case.scored for case in cases])
        self.units = np.array([case.sample.units for case in cases])
        uneven = [further_units.Unevenness.of(case.sample.replicates, 0.95) for case in cases]
        self.uneven = further_units.Unevenness(*np.swapaxes(uneven, 0, 1))
        bundle = 1 + self.uneven.paired
        fits = further_units.of_bundles(Mixtures.of([case.sample for case in cases]), bundle[:, 0])
        self.mean, self.outcome = (
            Band(*bundle * np.array(ask(self.t, 0.95)))
            for ask in (fits.expected_kinds, fits.new_kinds)
        )

    def weights(self, kept: np.ndarray, simulated_share: float) -> np.ndarray:
        """A compilation of many studies counts as the root of their number."""
        _, place, cases = np.unique(self.source, return_inverse=True, return_counts=True)
        real = kept * (self.source != SIMULATED) / np.sqrt(cases[place])
        simulated = (self.source == SIMULATED) / np.sum(self.source == SIMULATED)
        return (1 - simulated_share) * real / real.sum() + simulated_share * simulated

    def scores(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The interval score, with its corners rounded for the optimiser."""
        below, above = np.log1p([low, high]) - self.truth
        miss = 0.01 * (np.logaddexp(0, below / 0.01) + np.logaddexp(0, -above / 0.01))
        return (above - below + self.miss_cost * miss)[:, 0]

    def band(self, constants: dict[str, np.ndarray]) -> Band:
        value, low, high = further_units.widen(constants["units"], self.uneven, self.mean, Z95)[1]
        return Band(value, np.minimum(low, self.outcome.low), np.maximum(high, self.outcome.high))

    def fit(self, kept: np.ndarray) -> dict[str, np.ndarray]:
        weights = self.weights(kept, simulated_share=0.5)

        def loss(roots: np.ndarray) -> float:
            score = weights @ self.scores(*self.band({"units": roots**2})[1:])
            return score + self.order_ridge * (roots[:, -1] ** 4).sum()

        return {"units": _least(loss, np.full((2, len(further_units.DOUBTS)), 0.5)) ** 2}


LABELS = {
    "units": (further_units.SIDES, further_units.DOUBTS),
    "authorship": (authorship.TESTS, ("centre", "variance", "variance by looseness")),
}


def write(corpus: Path) -> None:
    found = {"authorship": bursts.fit(corpus)}
    units = Units(corpus)
    found |= units.fit(units.source != SIMULATED)
    tables = {
        name: {
            row: dict(zip(columns, numbers, strict=True))
            for row, numbers in zip(rows, found[name].round(3).tolist(), strict=True)
        }
        for name, (rows, columns) in LABELS.items()
    }
    CONSTANTS.write_text(json.dumps(tables, indent=1) + "\n")


def left_out(problem: Units) -> np.ndarray:
    """Forecast each real source's cases by constants that were fitted without it."""
    real = sorted({*problem.source} - {SIMULATED}, key=lambda name: zlib.crc32(name.encode()))
    found = np.empty((3, *problem.truth.shape))
    for fold in range(FOLDS):
        out = np.isin(problem.source, real[fold::FOLDS])
        rows = out | (problem.source == SIMULATED)
        found[:, rows] = np.array(problem.band(problem.fit(~out)))[:, rows]
    return found


def show(gaps: np.ndarray, rows: np.ndarray, title: str) -> None:
    """`gaps` are those of the values and the limits from the truth, on the log scale."""
    error, below, above = gaps[:, rows]
    miss = np.maximum(below, 0) + np.maximum(-above, 0)
    print(
        f"{title:28}{rows.sum():6} cases  error {np.minimum(abs(error), np.log(10)).mean():.3f}  "
        f"held {np.mean(miss == 0):.1%}  score {np.mean(above - below + 40 * miss):.2f}  "
        f"median bias {np.median(error):+.3f}  too high {np.mean(error > 0):.0%}"
    )


def leave_sources_out(corpus: Path) -> None:
    units = Units(corpus)
    gaps = (np.log1p(left_out(units)) - units.truth)[..., 0]
    real, series = units.source != SIMULATED, units.uneven.ordered[:, 0] > 0
    show(gaps, units.scored, "further units, real")
    for least, beyond in pairwise((3, 5, 8, 13, 25, 61, np.inf)):
        so_many = (units.units >= least) & (units.units < beyond)
        show(gaps, real & ~series & so_many, f"  from {least} to {beyond - 1} units")
    show(gaps, real & series, "  in order, with no sign")
    show(gaps, ~real, "further units, simulated")
