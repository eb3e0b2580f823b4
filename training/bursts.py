"""Fit how far the rare words of a passage fall short of what independent draws would give."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from unseen.measures.authorship import tallies

PARTS, PASSAGES = 10, 24
LENGTHS, CANONS = (2_000, 10_000), (20_000, 1_000_000)
# One side of one of three tests at 5%.
TAIL = 0.05 / 6


def passages(words: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[float, float]]:
    """Yield the canon's share of singletons, and the log of rare kinds found over expected."""
    parts = np.array_split(np.unique(words, return_inverse=True)[1], PARTS)
    for _ in range(PASSAGES):
        work, *others = (parts[place] for place in rng.permutation(PARTS))
        length = min(rng.choice(LENGTHS), len(work))
        passage = work[rng.integers(len(work) - length + 1) :][:length]
        canon = np.concatenate(others)[: rng.choice(CANONS)]
        counts = (dict(enumerate(np.bincount(each).tolist())) for each in (canon, passage))
        observed, expected, missing = tallies(*counts)
        yield missing, np.log(observed[1:].sum() / expected[1:].sum())


def fit(corpus: Path) -> np.ndarray:
    """Return the centre, and a line in the share of singletons that gives the spread.

    The line is the lowest that keeps every text, in words and in pairs of words, within `TAIL`.
    """
    rng, found = np.random.default_rng(0), []
    for path in sorted((corpus / "streams").glob("text__*.npz")):
        words = np.load(path)["kinds"].astype(np.int64)
        found += [[*passages(each, rng)] for each in (words, words[:-1] << 32 | words[1:])]
    missing, logs = np.moveaxis(found, -1, 0)
    centre = np.median(logs)
    needed = np.quantile(centre - logs, 1 - TAIL, axis=1) / -ndtri(TAIL)
    slopes, typical = np.linspace(0, 1, 101)[:, None], np.median(missing, axis=1)
    starts = (needed - slopes * typical).max(axis=1)
    best = np.argmin(starts + slopes[:, 0] * np.median(typical))
    return np.array([[centre, starts[best], slopes[best, 0]]])
