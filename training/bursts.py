"""Fit how far the passages of one text stray from independent draws, in each authorship test."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit, stdtrit

from unseen.measures.authorship import looseness, rarity, tallies

PARTS = 10
LENGTHS, CANONS = (100, 400, 2_000, 10_000), (20_000, 1_000_000)
# Texts differ in how far they stray. The allowance is for the loosest of a hundred.
TEXTS_COVERED = 0.99


def _counted(words: np.ndarray) -> dict[int, int]:
    kinds, counts = np.unique(words, return_counts=True)
    return dict(zip(kinds.tolist(), counts.tolist(), strict=True))


def passages(words: np.ndarray, rng: np.random.Generator) -> Iterator[list]:
    """Yield each test's deviation, its variance for independent draws, and its looseness."""
    parts = np.array_split(words, PARTS)
    for place, most in product(range(PARTS), CANONS):
        others = [parts[other] for other in rng.permutation(PARTS) if other != place]
        canon, work = np.concatenate(others)[:most], parts[place]
        counts = _counted(canon)
        for length in np.minimum(LENGTHS, len(work)):
            passage = work[rng.integers(len(work) - length + 1) :][:length]
            observed, expected, missing = tallies(counts, _counted(passage))
            if not observed[1:].any():
                continue
            seen, due = (np.array([each[0], each[1:].sum()]) + 0.5 for each in (observed, expected))
            damping = len(canon) / (len(canon) + length)
            odds = logit(seen[0] / (length + 1)) - logit(due[0] / (length + 1))
            noise = 1 / due[0] + 1 / (length + 1 - due[0])
            found, centre, variance = rarity(observed[1:], expected[1:])
            yield [
                [odds / damping, np.log(seen[1] / due[1]), (found - centre) / variance],
                [noise / damping**2, 1 / due[1], 1 / variance / observed[1:].sum()],
                looseness(length, missing),
            ]


def _variances(squares: np.ndarray, noise: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The likeliest multiples of `terms` that, with `noise`, make up normal deviations."""

    def loss(roots: np.ndarray) -> float:
        variance = noise + roots**2 @ terms
        return np.mean(np.log(variance) + squares / variance)

    return minimize(loss, np.full(len(terms), 0.3), method="Nelder-Mead").x ** 2


def fit(corpus: Path) -> np.ndarray:
    """Return each test's centre, least variance, and variance for each unit of looseness.

    The shape comes from all texts together. Each text then has its own multiple of that spread,
    in words or in pairs of words, and the upper prediction limit of those sets the scale.
    """
    rng, found, groups = np.random.default_rng(0), [], []
    paths = sorted((corpus / "streams").glob("text__*.npz"))
    for text, path in enumerate(paths):
        words = np.load(path)["kinds"].astype(np.int64)
        for paired, each in enumerate((words, words[:-1] << 32 | words[1:])):
            found += (rows := [*passages(each, rng)])
            groups += [2 * text + paired] * len(rows)
    members = np.arange(2 * len(paths))[:, None] == groups
    reach = stdtrit(len(paths) - 1, TEXTS_COVERED) * np.sqrt(1 + 1 / len(paths))
    constants = []
    for test, (deviation, noise, loose) in enumerate(np.transpose(found)):
        # A work has words of its own, and repeats them: more new kinds, and fewer rare ones.
        centre = np.median(deviation) if test < 2 else 0
        # The spread of new kinds has no floor: it falls as passages grow.
        squares, terms = (deviation - centre) ** 2, np.array([np.full(len(loose), test > 0), loose])
        shape = _variances(squares, noise, terms) * terms.any(axis=1)
        own = [_variances(squares[m], noise[m], (shape @ terms)[None, m]) for m in members]
        scales = np.sqrt(own).reshape(-1, 2).max(axis=1)
        constants.append([centre, *shape * (scales.mean() + reach * scales.std(ddof=1)) ** 2])
    return np.array(constants)
