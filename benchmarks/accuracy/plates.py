"""Plans for simulated plates beside the best plans for the true libraries, for docs/plate.md."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaincinv, ndtri
from scipy.stats import poisson

from unseen import Spectrum, plate

LIBRARIES, PLATES = 96, 5
QUANTILES = (np.arange(50) + 0.5) / 50


class Library:
    """Molecules at 50 rates, from a gamma or a lognormal law."""

    def __init__(self, rng: np.random.Generator, reads: float) -> None:
        self.size, self.reads = 2e7 * rng.lognormal(0, 1.2), reads * rng.lognormal(0, 0.6)
        gamma = gammaincinv(rng.uniform(0.5, 6), QUANTILES)
        shares = gamma if rng.random() < 0.5 else np.exp(rng.uniform(0.2, 1.3) * ndtri(QUANTILES))
        self.chances = shares / shares.mean() / self.size
        k = np.arange(1, 30 + int(2 * self.chances.max() * self.reads))
        f = self.size * poisson.pmf(k[:, None], self.chances * self.reads).mean(axis=1)
        self.sample = Spectrum(dict(zip(k.tolist(), rng.poisson(f).tolist(), strict=True)))

    def gain(self, further: np.ndarray | float) -> np.ndarray:
        unseen = np.exp(-self.chances * self.reads)
        return self.size * np.mean(
            unseen * -np.expm1(-np.multiply.outer(further, self.chances)), -1
        )

    def need(self, target: float) -> float:
        new = target - self.sample.kinds
        if new <= 0 or self.gain(1e13) <= new:
            return 0 if new <= 0 else np.inf
        return brentq(lambda further: self.gain(further) - new, 0, 1e13)


def best_gain(libraries: list[Library], budget: float) -> float:
    """Take the best slices of the budget, from whichever library."""
    slices = 10 * len(libraries)
    grid = np.linspace(0, budget, slices + 1)
    return np.sort([np.diff(each.gain(grid)) for each in libraries], axis=None)[-slices:].sum()


def gains(libraries: list[Library], further: list[float]) -> np.ndarray:
    return np.array([each.gain(n) for each, n in zip(libraries, further, strict=True)])


def scores(rng: np.random.Generator, reads: float, budget: float) -> list[float]:
    libraries = [Library(rng, reads) for _ in range(LIBRARIES)]
    samples = {str(number): each.sample for number, each in enumerate(libraries)}
    totals = {n: Spectrum({1: s.kinds}, censored=True, draws=s.draws) for n, s in samples.items()}
    plan, seen = plate(samples, budget), np.array([each.sample.kinds for each in libraries])
    gained, equal = gains(libraries, plan.column("further")), gains(libraries, [budget / 96] * 96)
    best, after = best_gain(libraries, budget), seen + gained
    held = (np.array(plan.column("low")) <= after) & (after <= plan.column("high"))
    blind = gains(libraries, plate(totals, budget).column("further")).sum()
    target = float(np.quantile(seen + equal, 0.6))
    aimed = seen + gains(libraries, plate(samples, budget, target=target).column("further"))
    possible = np.cumsum(np.sort([each.need(target) for each in libraries])) <= budget
    reached = (np.sum(each) for each in (aimed >= target, possible, seen + equal >= target))
    funded = np.array(plan.column("further")) > 0
    return [
        gained.sum() / best,
        blind / best,
        gained.sum() / equal.sum(),
        held[funded].mean(),
        *reached,
    ]


def main() -> None:
    rng = np.random.default_rng(0)
    heads = "Of the best gain", "From totals", "Over equal pooling", "Held", "At a target"
    print(f"| Reads so far | Budget | {' | '.join(heads)} |\n{'|---' * 7}|")
    for reads, budget in ((2e5, 2e9), (2e6, 2e8), (2e6, 2e9), (2e7, 2e9), (2e7, 2e10)):
        found = np.array([scores(rng, reads, budget) for _ in range(PLATES)])
        (worst, blind), (over, held, *reached) = found[:, :2].min(0), found[:, 2:].mean(0)
        counts = " / ".join(f"{each:.1f}" for each in reached)
        cells = f"{worst:.1%} | {blind:.1%} | {over - 1:+.0%} | {held:.0%} | {counts}"
        print(f"| {reads / 1e6:g}M | {budget / 1e9:g}G | {cells} |")


if __name__ == "__main__":
    main()
