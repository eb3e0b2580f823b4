"""False alarms and power of the authorship tests: python -m benchmarks.accuracy.authorship TEXTS

TEXTS has one entry for each source: a folder with a .txt file for each work, or one .npz file
whose array `kinds` numbers the words of a long text, which is cut into ten works. A passage of
one work is tested against the other works, and against those of another source's folder.
Each source is also tested in pairs of words.
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from unseen.measures.authorship import attribute

LENGTHS = (100, 400, 2_000, 10_000, 40_000)
CANONS = (20_000, 1_000_000)
PASSAGES = 120
WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")


def works_of(source, numbers):
    if source.suffix == ".npz":
        return np.array_split(np.load(source)["kinds"], 10)
    texts = (WORD.findall(path.read_text()) for path in sorted(source.glob("*.txt")))
    return [np.array([numbers.setdefault(word, len(numbers)) for word in text]) for text in texts]


def in_pairs(works):
    pairs = [work[:-1].astype(np.int64) << 32 | work[1:] for work in works]
    numbers = np.unique(np.concatenate(pairs), return_inverse=True)[1]
    return np.split(numbers, np.cumsum([*map(len, pairs)])[:-1])


def counted(words):
    counts = np.bincount(words)
    seen = np.flatnonzero(counts)
    return dict(zip(seen.tolist(), counts[seen].tolist(), strict=True))


def trial(canon_works, new_works, length, most, rng):
    """Test one random passage, with its own work left out of the canon. None if withheld."""
    long_enough = [work for work in new_works if len(work) >= length]
    if not long_enough:
        return None
    work = long_enough[rng.integers(len(long_enough))]
    others = [canon_works[i] for i in rng.permutation(len(canon_works))]
    canon = np.concatenate([other for other in others if other is not work])[:most]
    start = rng.integers(len(work) - length + 1)
    result = attribute(counted(canon), counted(work[start : start + length]))
    return None if result.notes else result


def rejections(result):
    tests = {name: test.p_value for name, test in result.tests.items()}
    p_values = tests | {"all": result.p_value, "independent": result.p_independent}
    return Counter({name: int(p <= 0.05) for name, p in p_values.items()}, trials=1)


def show(title, tallies):
    columns = ("new", "rare", "slope", "all", "independent")
    print(f"\n| {title} | Passages | {' | '.join(columns)} |\n|---{'|--:' * 6}|")
    for name, tally in tallies.items():
        shares = " | ".join(f"{tally[column] / tally['trials']:.1%}" for column in columns)
        print(f"| {name} | {tally['trials']:,} | {shares} |")


def main(folder):
    rng, numbers = np.random.default_rng(0), {}
    sources = {path: works_of(path, numbers) for path in sorted(folder.iterdir())}
    by_source, by_length, power = (defaultdict(Counter) for _ in range(3))
    for path, works in sources.items():
        rivals = [theirs for other, theirs in sources.items() if other.is_dir() and other != path]
        pairs = in_pairs(works)
        for length in LENGTHS:
            for most in CANONS * (PASSAGES // len(CANONS)):
                if result := trial(pairs, pairs, length, most, rng):
                    by_source[f"{path.stem}, pairs of words"].update(rejections(result))
                if result := trial(works, works, length, most, rng):
                    for tally in (by_source[path.stem], by_length[length], by_length["all"]):
                        tally.update(rejections(result))
                if not (path.is_dir() and rivals):
                    continue
                if result := trial(works, rivals[rng.integers(len(rivals))], length, most, rng):
                    power[f"{length:,} against {most:,}"].update(rejections(result))
    show("Same source", by_source)
    show("Same source, words", {key: by_length[key] for key in (*LENGTHS, "all")})
    show("Other source, words", power)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
