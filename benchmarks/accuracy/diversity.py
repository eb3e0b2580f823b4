"""How often do the 95% intervals of Hill numbers hold the community's true value?

python -m benchmarks.accuracy.diversity [SAMPLES]
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import xlogy

from unseen import Estimate, Spectrum, diversity
from unseen.measures.batch import Table
from unseen.measures.compare import differences
from unseen.measures.completeness import completeness
from unseen.measures.evenness import evenness
from unseen.measures.hill.site import Site
from unseen.measures.hill.within import mean_powers
from unseen.simulation.populations import lognormal, uniform, zipf

ORDERS = np.array([0, 0.5, 1, 1.5, 2, 3])
HIGH_ORDERS = [5, 10]
MULTIPLES = np.array([0.25, 1, 2, 5, 20])
LEVELS = [*(f"size {m:g}n" for m in MULTIPLES), "population", "coverage of n/2", "coverage of 2n"]
# Drawing from this many individuals is as good as drawing with replacement.
VAST = 1e13


@dataclass
class Community:
    """`p` holds each kind's chance in one draw, or in one unit."""

    name: str
    p: np.ndarray
    size: int
    presence: bool = False

    def sample(self, rng: np.random.Generator) -> Spectrum:
        if self.presence:
            return Spectrum.from_counts(rng.binomial(self.size, self.p), units=self.size)
        return Spectrum.from_counts(rng.multinomial(self.size, self.p))

    def hill(self, q: float, size: float) -> float:
        u = self.p.sum()
        if np.isinf(size):
            total = -xlogy(self.p, self.p).sum() if q == 1 else (self.p**q).sum()
        else:
            powers, scale = mean_powers(VAST, np.round(self.p * VAST), np.array([size]), q)
            total = powers.sum() * np.exp(scale[0])
        return u * np.exp(total / u) if q == 1 else (total / u**q) ** (1 / (1 - q))

    def coverage(self, size: float) -> float:
        return 1 - self.p @ (1 - self.p) ** size / self.p.sum()


def communities() -> Iterator[Community]:
    shapes = {
        "even, 300 kinds": uniform(300),
        "lognormal (σ = 1), 300": lognormal(300, 1),
        "lognormal (σ = 2), 1,000": lognormal(1000, 2),
        "Zipf, 5,000": zipf(5000),
    }
    for name, population in shapes.items():
        p = population.probabilities
        for size in (200, 2000, 20_000):
            yield Community(f"{name}; {size:,} draws", p, size)
        for units in (8, 40):
            yield Community(f"{name}; {units} units", -np.expm1(-40 * p), units, presence=True)
    yield Community("lognormal (σ = 1), 15; 50 draws", lognormal(15, 1).probabilities, 50)
    yield Community("Zipf (1.5), 2,000; 500 draws", zipf(2000, 1.5).probabilities, 500)


@dataclass
class Trial:
    """True values, and the estimates of them by sample and then by (value, low, high)."""

    truth: np.ndarray
    estimates: np.ndarray

    def held(self) -> np.ndarray:
        _, low, high = self.estimates.swapaxes(0, 1)
        slack = 1e-9 * np.abs(self.truth)
        return 100 * ((low <= self.truth + slack) & (self.truth - slack <= high)).mean(axis=0)

    def error(self) -> np.ndarray:
        return 100 * np.sqrt(((self.estimates[:, 0] / self.truth - 1) ** 2).mean(axis=0))


def trials(community: Community, samples: list[Spectrum]) -> dict[str, Trial]:
    n, q, p = float(community.size), ORDERS[:, None], community.p
    sizes = np.round(MULTIPLES * n)
    nearly_all = round(brentq(lambda m: community.coverage(m) - 0.995, 0, 1e9))
    covered = np.minimum([n / 2, 2 * n], nearly_all)
    coverages = [community.coverage(size) for size in covered]
    hill = np.array([[community.hill(q, m) for m in (*sizes, np.inf, *covered)] for q in ORDERS])
    others = [
        *(community.coverage(size) for size in sizes),
        *((hill[ORDERS > 0, 1] - 1) / (hill[0, 1] - 1)),
        *(1 - p ** q[:5] @ (1 - p) ** n / (p ** q[:5]).sum(axis=1)),
        *(community.hill(order, m) for m in (2 * n, np.inf) for order in HIGH_ORDERS),
        hill[0, 3],
    ]
    questions = (
        lambda sample: diversity(sample, q, size=sizes),
        lambda sample: diversity(sample, q),
        lambda sample: diversity(sample, q, coverage=coverages),
        lambda sample: coverage_curve(sample, sizes),
        lambda sample: evenness(sample, ORDERS[1:]),
        lambda sample: completeness(sample, ORDERS[:5]),
        lambda sample: diversity(sample, HIGH_ORDERS, size=2 * n),
        lambda sample: diversity(sample, HIGH_ORDERS),
        lambda sample: diversity(sample, [0], size=sizes[3], method="chao"),
    )
    found = [
        [np.array([e.value, e.low, e.high]) for e in (ask(each) for ask in questions)]
        for each in samples
    ]
    return {
        "hill": Trial(hill, np.array([np.concatenate(row[:3], axis=-1) for row in found])),
        "others": Trial(np.array(others), np.array([np.hstack(row[3:]) for row in found])),
    }


def coverage_curve(sample: Spectrum, sizes: np.ndarray) -> Estimate:
    value, low, high = Site(sample, 0.95, chao=False).chance_new(sizes)
    return Estimate(1 - value, 1 - high, 1 - low, "default")


def difference(a: Trial, b: Trial) -> Trial:
    """Subtract one design's estimates from another's, at every order and finite level."""
    finite = np.arange(a.truth.shape[1]) != len(MULTIPLES)
    table = Table(
        {"sample": name, "q": 0, "value": value, "low": low, "high": high, "notes": ()}
        for name, trial in (("a", a), ("b", b))
        for value, low, high in np.moveaxis(trial.estimates[..., finite], 1, -1).reshape(-1, 3)
    )
    rows = differences(table)
    truth = (a.truth - b.truth)[:, finite].ravel()
    fields = [rows.column(name) for name in ("difference", "low", "high")]
    return Trial(truth, np.reshape(fields, (3, -1, truth.size)).swapaxes(0, 1))


def summary(held: np.ndarray) -> str:
    return f"{held.mean():.0f} ({held.min():.0f})"


def main(samples: int) -> None:
    rng = np.random.default_rng(2014)
    found = {c.name: trials(c, [c.sample(rng) for _ in range(samples)]) for c in communities()}
    hills, others = ([each[part] for each in found.values()] for part in ("hill", "others"))
    print(f"Held, % of {samples} samples: mean (worst) of {len(found)} designs\n")
    print("| Level |", " | ".join(f"q = {q:g}" for q in ORDERS), "|\n|---|" + "--:|" * len(ORDERS))
    for level, held in zip(LEVELS, np.transpose([each.held() for each in hills]), strict=True):
        print(f"| {level} |", " | ".join(map(summary, held)), "|")

    print("\n| Quantity | Held |\n|---|--:|")
    parts = np.split(np.array([each.held() for each in others]), [5, 10, 15, 19], axis=1)
    names = ("coverage curve", "evenness", "completeness", "q = 5 and 10, at 2n and in all")
    for name, held in zip(names, parts, strict=False):
        print(f"| {name} | {summary(held)} |")
    gaps = [difference(a, b).held() for a, b in zip(hills, hills[5:], strict=False)]
    print(f"| difference between two sites | {summary(np.array(gaps))} |")

    print("\nRichness at 5n: root mean square error, %\n")
    print('| Design | default | `method="chao"` |\n|---|--:|--:|')
    for name, hill, other in zip(found, hills, others, strict=True):
        print(f"| {name} | {hill.error()[0, 3]:.1f} | {other.error()[-1]:.1f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
