"""Fit the tables of unseen/forecasting/totals.py: python -m training.totals CORPUS

Each library is thinned, and the unevenness is found that forecasts the whole from the part's
totals. Every source weighs the same. The limits are then scored with each source left out.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from unseen import Spectrum, thin
from unseen.forecasting import totals
from unseen.forecasting.totals import EVEN, LEVELS, MOST_UNEVEN, FromTotals
from unseen.values.roots import crossing

SHARES = (0.5, 0.2, 0.1, 0.03)
# With fewer duplicates, chance would pass for unevenness.
FEWEST_REPEATED = 50
# Counts of k-mers, guides, clones and insertion sites are no duplicates of a library.
LIBRARIES = ("picard_", "chipseq_", "scatac_", "yeast_atac", "hic_", "cage_", "scrb_", "groseq_")

Case = tuple[str, Spectrum, float, int]


def real(corpus: Path) -> Iterator[tuple[str, Spectrum]]:
    for line in map(json.loads, (corpus / "spectra.jsonl").read_text().splitlines()):
        if line["source"].startswith(LIBRARIES):
            yield line["source"], Spectrum(dict(line["spectrum"]))


def simulated(rng: np.random.Generator, size: int = 300_000) -> Iterator[tuple[str, Spectrum]]:
    laws = {
        "even": lambda: np.ones(size),
        "gamma": lambda: rng.gamma(rng.uniform(0.5, 4), size=size),
        "lognormal": lambda: rng.lognormal(0, rng.uniform(0.3, 1.5), size),
        # As with mitochondrial or ribosomal reads.
        "spiked": lambda: np.append(rng.gamma(3, 1 / 3, size), [size * rng.uniform(0, 1e-3)] * 200),
    }
    for name, law in laws.items():
        for depth in np.geomspace(0.3, 30, 12):
            rates = law()
            yield (
                f"simulated {name}",
                Spectrum.from_counts(rng.poisson(depth * rates / rates.mean())),
            )


def cases(libraries: Iterator[tuple[str, Spectrum]], rng: np.random.Generator) -> Iterator[Case]:
    """Yield a source, a part of a library, the t that the rest is, and the rest's new kinds."""
    for source, whole in libraries:
        for share in SHARES:
            part = thin(whole, share, rng=rng)[0]
            if part and min(part[1], part.kinds - part[1]) >= FEWEST_REPEATED:
                yield source, part, whole.draws / part.draws - 1, whole.kinds - part.kinds


def implied(found: list[Case]) -> tuple[np.ndarray, np.ndarray]:
    """Return the unevenness that each case needs from two totals, and its ratio from three."""
    figures = [(part.draws, part.kinds, part[1], t, new) for _, part, t, new in found]
    draws, kinds, f1, t, new = np.array(figures, float).T

    def from_two(u: np.ndarray) -> np.ndarray:
        return totals.through_totals(draws, kinds + 0 * u, u).onwards().kinds(t)

    def from_three(u: np.ndarray) -> np.ndarray:
        return totals.through_singletons(f1, kinds + 0 * u, u).kinds(t)

    two, three = (crossing(f, new, EVEN, MOST_UNEVEN, scans=4) for f in (from_two, from_three))
    fitted = totals.fitted_unevenness(draws, kinds, f1)
    # Near an even library the ratio is one of two errors, which the limits allow for anyway.
    return two, np.where(fitted > 0.2, three / fitted, np.nan)


def quantiles(values: np.ndarray, sources: np.ndarray) -> tuple[float, ...]:
    values, sources = values[np.isfinite(values)], sources[np.isfinite(values)]
    _, source, counts = np.unique(sources, return_inverse=True, return_counts=True)
    found = np.quantile(values, LEVELS, weights=1 / counts[source], method="inverted_cdf")
    return tuple(found.round(2).tolist())


def score(found: list[Case], last: int) -> np.ndarray:
    """Give each case a row: whether its limits held, and its value and limits over the truth."""
    rows = []
    for _, part, t, new in found:
        classes = {1: part.kinds} if last == 1 else {1: part[1], 2: part.kinds - part[1]}
        model = FromTotals(Spectrum(classes, censored=True, draws=part.draws))
        band = np.ravel(model.new_kinds(np.array([t]), 0.95))
        rows.append([band[1] <= new <= band[2], *(part.kinds + band) / (part.kinds + new)])
    return np.array(rows)


def main(corpus: Path) -> None:
    rng = np.random.default_rng(0)
    found = [*cases(real(corpus), rng), *cases(simulated(rng), rng)]
    sources = np.array([case[0] for case in found])
    is_real = ~np.char.startswith(sources, "simulated")
    two, ratios = implied(found)
    print(f"UNEVENNESS = {quantiles(two[is_real], sources[is_real])}")
    print(f"RATIOS = {quantiles(ratios, sources)}")
    print(
        "source left out, cases; then for two and three totals: held, value, low and high / truth"
    )
    for source in dict.fromkeys(sources):
        others = sources != source
        totals.UNEVENNESS = quantiles(two[others & is_real], sources[others & is_real])
        totals.RATIOS = quantiles(ratios[others], sources[others])
        own = [case for case in found if case[0] == source]
        scores = (score(own, last) for last in (1, 2))
        cells = (
            f"{s[:, 0].sum():3.0f} {np.median(s[:, 1:], axis=0).round(2)!s:17}" for s in scores
        )
        print(f"{source:20} {len(own):3}", *cells, sep=" | ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
