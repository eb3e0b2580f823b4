"""Single cells from a tenth of their reads, for docs/single-cell.md."""

from itertools import product

import numpy as np

from unseen import Cells, saturation

CELLS, GENES, REPEATS = 500, 20_000, 3


def molecules(
    rng: np.random.Generator, cells: int, size: float, depth: float, spread: float
) -> tuple[np.ndarray, ...]:
    """Return each molecule's cell, gene and mean reads. Cells, genes and molecules are uneven."""
    sizes = rng.poisson(size * rng.lognormal(0, 0.7, cells))
    cell, kinds = np.repeat(np.arange(cells), sizes), rng.integers(0, 3, cells)
    expression = rng.lognormal(0, rng.uniform(1.5, 2.5), GENES) * rng.lognormal(0, 0.7, (3, GENES))
    gene = np.empty(len(cell), int)
    for kind, levels in enumerate(expression):
        own = kinds[cell] == kind
        gene[own] = rng.choice(GENES, own.sum(), p=levels / levels.sum())
    rates = rng.lognormal(0, spread, len(cell)) * rng.lognormal(0, spread / 2, cells)[cell]
    rates *= rng.lognormal(0, spread / 3, GENES)[gene]
    return cell, gene, depth * rates / rates.mean()


def counted(cell: np.ndarray, gene: np.ndarray, reads: np.ndarray, cells: int) -> np.ndarray:
    """Return the saturation and both medians, as Cell Ranger counts them."""
    seen = reads > 0
    genes = np.zeros((cells, GENES), bool)
    genes[cell[seen], gene[seen]] = True
    medians = np.median(np.bincount(cell[seen], minlength=cells)), np.median(genes.sum(axis=1))
    return np.array([1 - seen.sum() / reads.sum(), *medians])


def answers(cell: np.ndarray, gene: np.ndarray, reads: np.ndarray, times: float) -> np.ndarray:
    seen = reads > 0
    table = saturation(Cells.of(cell[seen], reads[seen], gene[seen]), times=times)
    return np.array([table.column(name) for name in ("value", "low", "high")])


def main() -> None:
    rng = np.random.default_rng(0)
    print("| Reads a molecule | Worst error in a subsample | Worst error at 10x | Held | Width |")
    print("|---|---|---|---|---|")
    for depth in (0.5, 2, 8, 25):
        rows = []
        for spread, size, _ in product((0.2, 0.6, 1.0), (1000, 3000), range(REPEATS)):
            cell, gene, rates = molecules(rng, CELLS, size, depth, spread)
            reads = rng.poisson(rates)
            truth, part = counted(cell, gene, reads, CELLS), rng.binomial(reads, 0.1)
            halves = [counted(cell, gene, rng.binomial(reads, 0.5), CELLS) for _ in range(3)]
            within = answers(cell, gene, reads, 0.5)[0] / np.mean(halves, axis=0)
            value, low, high = answers(cell, gene, part, reads.sum() / part.sum()) / truth
            rows.append([abs(within - 1), abs(value - 1), (low <= 1) & (high >= 1), high - low])
        within, error, held, width = np.transpose(rows, (1, 0, 2))
        cells = [
            " / ".join(f"{each:.1%}" for each in within.max(axis=0)),
            " / ".join(f"{each:.1%}" for each in error.max(axis=0)),
            " / ".join(f"{each:.0f}" for each in held.sum(axis=0)) + f" of {len(rows)}",
            " / ".join(f"{each:.0%}" for each in np.median(width, axis=0)),
        ]
        print(f"| {depth} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
