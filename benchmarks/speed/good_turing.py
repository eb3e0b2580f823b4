"""Simple Good-Turing smoothing beside nltk's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from nltk import FreqDist, SimpleGoodTuringProbDist

from benchmarks.speed.timing import Comparison
from unseen.measures.smoothing import smooth


def by_nltk(counts: FreqDist) -> dict[str, float]:
    fit = SimpleGoodTuringProbDist(counts)
    return {kind: fit.prob(kind) for kind in counts}


def by_nltk_once_a_count(counts: FreqDist) -> dict[str, float]:
    """Ask once for each count: nltk recounts the whole spectrum for every rare kind it is asked."""
    fit = SimpleGoodTuringProbDist(counts)
    examples = {count: kind for kind, count in counts.items()}
    chances = {count: fit.prob(kind) for count, kind in examples.items()}
    return {kind: chances[count] for kind, count in counts.items()}


def labelled(kinds: int, rng: np.random.Generator) -> FreqDist:
    return FreqDist({f"w{i}": count for i, count in enumerate(rng.zipf(1.8, kinds).tolist())})


def comparisons(scratch: Path) -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    few, many = labelled(10**4, rng), labelled(10**6, rng)
    job = "Simple Good-Turing, a probability for each of {:,} kinds"
    yield Comparison(job.format(len(few)), lambda: smooth(few), "nltk", lambda: by_nltk(few))
    yield Comparison(
        job.format(len(many)),
        lambda: smooth(many),
        "nltk, asked once for each count",
        lambda: by_nltk_once_a_count(many),
    )
