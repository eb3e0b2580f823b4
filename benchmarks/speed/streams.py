"""What keeping the order costs beside plain counting."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.speed.timing import Comparison, command
from unseen import Spectrum, Stream, forecast
from unseen.simulation.populations import zipf
from unseen.simulation.sources import bursty

DRAWS = 20_000_000


def comparisons(scratch: Path) -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    many, few = rng.zipf(1.12, DRAWS), rng.zipf(1.65, DRAWS)
    yield beside_counting("20M Zipf integers, 4M kinds", many)
    yield beside_counting("20M Zipf integers, 40,000 kinds", few)
    yield beside_counting("20M even codes, 4M kinds", codes := rng.integers(4_000_000, size=DRAWS))
    yield beside_counting("the same as 64-bit hashes", rng.integers(2**63, size=4_000_000)[codes])
    words = [f"w{kind}" for kind in bursty(zipf(200_000), 2_000_000).tolist()]
    yield beside_counting("2M strings", words)
    yield from_file("4M kinds", many, scratch / "draws.csv")
    yield from_file("40,000 kinds", few, scratch / "draws.csv")

    stream = Stream(words)
    in_order, ignored = (partial(forecast, sample, 9) for sample in (stream, stream.unordered()))
    yield Comparison("`forecast` of a `Stream`", in_order, "order ignored", ignored)


def beside_counting(name: str, draws: np.ndarray | list[str]) -> Comparison:
    counting = "`Spectrum.from_items`", partial(Spectrum.from_items, draws)
    return Comparison(f"`Stream`, {name}", partial(Stream, draws), *counting)


def from_file(name: str, draws: np.ndarray, path: Path) -> Comparison:
    with duckdb.connect() as connection:
        connection.register("draws", {"draw": draws})
        labels = connection.sql("SELECT 'k' || hash(draw) % 100000000000 AS kind FROM draws")
        labels.write_csv(str(path))
    reading = ("forecast", path, "--kind", "kind")
    ignored = "`--unordered`", command(*reading, "--unordered")
    return Comparison(f"`unseen forecast`, 20M rows, {name}", command(*reading), *ignored)
