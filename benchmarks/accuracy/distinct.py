"""Error and interval coverage of `distinct`, on simulated columns of a million rows.

Each column is sampled at shares from 0.1% to 90%. With a folder as the argument, the columns
are instead the `k f` histograms in it, sampled at 1%, 3% and 10%.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from unseen import Spectrum, distinct, read
from unseen.measures.distinct import RIVALS
from unseen.simulation.thinning import thin

ROWS = 1_000_000
SHARES = (0.001, 0.01, 0.1, 0.5, 0.9)
REPEATS = 20


def columns(rng: np.random.Generator) -> dict[str, Spectrum]:
    counted = Spectrum.from_counts
    return {
        "unique key": Spectrum({1: ROWS}),
        "constant": Spectrum({ROWS: 1}),
        "two copies of each": Spectrum({2: ROWS // 2}),
        "ten copies of each": Spectrum({10: ROWS // 10}),
        "1,000 copies of each": Spectrum({1000: ROWS // 1000}),
        "ten copies, and one placeholder": Spectrum({10: ROWS // 20, ROWS // 2: 1}),
        "1 to 7 copies": Spectrum(dict.fromkeys(range(1, 8), ROWS // 28)),
        "at least 5 copies": counted(4 + rng.geometric(0.2, ROWS // 9)),
        "key with 1% tripled": Spectrum({1: ROWS * 97 // 100, 3: ROWS // 100}),
        "a third unique, the rest 100 values": Spectrum({1: ROWS // 3, ROWS // 150: 100}),
        "uniform draws": counted(rng.poisson(5, ROWS // 5)),
        "lognormal": counted(rng.poisson(rng.lognormal(0, 1.5, ROWS // 3))),
        "Zipf": counted(rng.poisson(ROWS / 13 / np.arange(1, ROWS // 3))),
    }


def trials(
    column: Spectrum, share: float, repeats: int, rng: np.random.Generator
) -> Iterator[list[float]]:
    """Yield whether the interval held, then |ln(estimate / truth)| for each method."""
    for _ in range(repeats):
        sample = thin(column, share, rng=rng).seen
        answers = [distinct(sample, column.draws, method=name) for name in (None, *RIVALS)]
        errors = [abs(np.log(answer.value / column.kinds)) for answer in answers]
        yield [answers[0].low <= column.kinds <= answers[0].high, *errors]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def simulated(rng: np.random.Generator) -> None:
    headings = [f"{100 * share:g}%" for share in SHARES]
    print_row("Column", *headings, "Held", *(f"{name}, 1%" for name in RIVALS))
    print_row(*["---"] * (len(SHARES) + len(RIVALS) + 2))
    held = []
    for name, column in columns(rng).items():
        means = np.array([np.mean([*trials(column, q, REPEATS, rng)], axis=0) for q in SHARES])
        errors, rivals = means[:, 1], means[SHARES.index(0.01), 2:]
        held.append(means[:, 0])
        shown = [f"{error:.2f}" for error in (*errors, *rivals)]
        print_row(name, *shown[: len(SHARES)], f"{held[-1].mean():.0%}", *shown[len(SHARES) :])
    by_share = (f"{share:.0%}" for share in np.mean(held, axis=0))
    print_row("Held", *by_share, f"{np.mean(held):.0%}", *[""] * len(RIVALS))


def given(folder: Path, rng: np.random.Generator) -> None:
    found = [column for path in sorted(folder.iterdir()) for column in read(path).values()]
    print_row("Share", "Samples", "Held", "default", *RIVALS)
    for share in (0.01, 0.03, 0.1):
        large = [column for column in found if column.draws * share >= 100]
        if not large:
            continue
        rows = [row for column in large for row in trials(column, share, 2, rng)]
        held, *errors = np.mean(rows, axis=0)
        print_row(f"{share:.0%}", len(rows), f"{held:.0%}", *(f"{error:.3f}" for error in errors))


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    given(Path(sys.argv[1]), generator) if sys.argv[1:] else simulated(generator)
