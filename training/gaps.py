"""Fit the weights in unseen/gaps.py: python -m training.gaps CORPUS

Sound samples are real and simulated. A few lack singletons by chance, or since draws clump. Each is
also cut as a filter would cut it. The table that is printed first leaves sources out in turn.
"""

import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from training import shapes
from unseen import Spectrum, simulation
from unseen.diagnosis import FEWEST_KINDS, LARGEST_FILTER, WORTH_ALLOWING
from unseen.gaps import signs

# Assumed: one sample in ten has been filtered, at one of these counts.
FILTERED, CUTS = 0.1, ([2], [3, 4, 5], [5, 6, 8, 10, 10, 10, 20])
SHARES = {"spectra": 0.3, "tables": 0.2, "presence": 0.15, "streams": 0.05, "simulated": 0.3}
SIMULATIONS, RIDGE, FOLDS = 12_000, 2e-4, 5


def sound_counts(corpus: Path) -> Iterator[tuple[str, str, Spectrum]]:
    """Yield each sample after its sort and its source."""
    for line in shapes.read_corpus(corpus):
        sample = Spectrum(dict(line["spectrum"]), units=line["units"] or None)
        yield "presence" if sample.units else "spectra", shapes.group(line["source"]), sample
    for source, table, rng in shapes.sources(corpus / "tables"):
        unit = np.unique(table["unit"], return_inverse=True)[1]
        for units in np.geomspace(2, unit.max() + 1, 40).astype(int):
            kept = rng.permutation(unit.max() + 1)[unit] < units
            counts = np.bincount(table["kind"][kept], table["count"][kept])
            if table["count"].max() > 1:
                yield "tables", source, Spectrum.from_counts(counts)
            else:
                yield "presence", source, Spectrum.from_counts(counts, units=units)
    for source, stream, rng in shapes.sources(corpus / "streams"):
        draws = stream["kinds"]
        for size in np.geomspace(200, len(draws) - 1, 20).astype(int):
            start = rng.integers(len(draws) - size)
            yield "streams", source, Spectrum.from_items(draws[start : start + size])
    rng = np.random.default_rng(0)
    for turn in range(SIMULATIONS):
        kinds, depth, units = np.exp(rng.uniform(*np.log([[12, 1, 3], [3000, 300, 200]])))
        spread = rng.uniform(0.2, 2.5) * (turn % 4 > 0)
        population = simulation.lognormal(int(kinds), spread)
        if turn % 4 == 3:
            population = simulation.zipf(int(kinds), rng.uniform(0.5, 1.5))
        rates, units = population.probabilities * kinds * depth, None if turn % 3 else int(units)
        counts = rng.binomial(units, -np.expm1(-rates / units)) if units else rng.poisson(rates)
        yield "simulated", str(turn), Spectrum.from_counts(counts, units=units)


class Gaps:
    """A row for each sample with a gap, whether a filter made it or not."""

    def __init__(self, corpus: Path) -> None:
        sound = [each for each in sound_counts(corpus) if each[2].kinds >= FEWEST_KINDS]
        self.sound = Counter(sort for sort, _, _ in sound)
        # A source counts as the root of its number of samples.
        samples, roots = Counter(each[:2] for each in sound), Counter()
        for (sort, _), number in samples.items():
            roots[sort] += number**0.5
        rng, rows = np.random.default_rng(0), []
        for sort, source, sample in sound:
            weight = SHARES[sort] / roots[sort] / samples[sort, source] ** 0.5
            for cut in (1, *map(rng.choice, CUTS)):
                kept = sample.k >= cut
                if sample.f[kept].sum() < FEWEST_KINDS or (cut > 1 and kept.all()):
                    continue
                if 1 < (first := int(sample.k[kept][0])) <= LARGEST_FILTER:
                    prior = FILTERED / len(CUTS) if cut > 1 else 1 - FILTERED
                    fold = zlib.crc32(source.encode()) % FOLDS
                    row = (cut > 1, np.log(sample[1] + 0.5), signs(sample, first))
                    rows.append((first, sample.f[kept].sum(), sort, fold, prior * weight, *row))
        self.first, self.kinds, *columns = map(np.array, zip(*rows, strict=True))
        self.sort, self.fold, self.weight, self.filtered, self.singletons, self.signs = columns

    def fit(self, kept: np.ndarray) -> np.ndarray:
        """Maximise the likelihood: logistic for a filter, and normal for its log singletons."""
        signs, filtered, weight = self.signs[kept], self.filtered[kept], self.weight[kept]
        weight, truth = weight / weight.sum(), self.singletons[kept]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(3, -1)
            odds, centre, spread = weights @ signs.T
            z, slopes = (truth - centre) * np.exp(-spread), weights * (np.arange(len(signs.T)) > 0)
            surprise = np.logaddexp(0, odds) + filtered * (z**2 / 2 + spread - odds)
            changes = [
                expit(odds) - filtered,
                -z * np.exp(-spread) * filtered,
                filtered * (1 - z**2),
            ]
            gradient = (weight * changes) @ signs + 2 * RIDGE * slopes
            return weight @ surprise + RIDGE * (slopes**2).sum(), gradient.ravel()

        return minimize(loss, np.zeros(3 * len(signs.T)), jac=True, method="BFGS").x.reshape(3, -1)


def main(corpus: Path) -> None:
    gaps = Gaps(corpus)
    found = np.empty((3, len(gaps.fold)))
    for fold in range(FOLDS):
        found[:, gaps.fold == fold] = gaps.fit(gaps.fold != fold) @ gaps.signs[gaps.fold == fold].T
    noted, allowed = found[0] > 0, expit(found[0]) >= WORTH_ALLOWING
    near = abs(found[1] - gaps.singletons) < 2 * np.exp(found[2])
    print("| Sort | Sound | With a gap | Widened | Noted | Cut | Widened | Noted | Within two sd |")
    for sort, samples in gaps.sound.items():
        cut, sound = ((gaps.sort == sort) & (gaps.filtered == each) for each in (True, False))
        print(
            f"| {sort} | {samples:,} | {sound.sum() / samples:.1%} | "
            f"{allowed[sound].sum() / samples:.1%} | {noted[sound].sum() / samples:.1%} | "
            f"{cut.sum():,} | {allowed[cut].mean():.0%} | {noted[cut].mean():.0%} | "
            f"{near[cut].mean():.0%} |"
        )
    wide = gaps.filtered & (gaps.sort != "simulated") & (gaps.first >= 10) & (gaps.kinds <= 60)
    lost = np.quantile(np.exp(gaps.singletons[wide]) / gaps.kinds[wide], [0.025, 0.975])
    print("Singletons lost for each of a few kinds above a wide gap:", lost.round(1))
    print("WEIGHTS =", gaps.fit(gaps.fold >= 0).T.round(3).tolist())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
