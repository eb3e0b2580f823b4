"""Reading large tables, long texts, wide tables and a small histogram, each as a whole command."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.speed.timing import ROOT, Comparison, Job, command, python, watched_command
from benchmarks.speed.yardsticks import Yardstick, importing, in_duckdb

ROWS = 20_000_000
TEXT_BYTES = 200_000_000
SAMPLES, KINDS, SIGHTINGS = 1000, 50_000, 1_000_000


def write_records(path: Path, rows: int = ROWS, column: str = "kind", initial: str = "k") -> Path:
    """Write a number and a kind in each row. There are about a fifth as many kinds as rows."""
    kind = f"floor(pow(hash(range) % 1000000007 / 1000000007, 2) * {0.21 * rows})::BIGINT"
    query = (
        f"SELECT range AS id, format('{initial}{{:08d}}', {kind}) AS {column} FROM range({rows})"
    )
    duckdb.execute(f"COPY ({query}) TO '{path}'")
    return path


def write_text(path: Path, size: int = TEXT_BYTES) -> Path:
    """Write Zipf's words, of which the common ones are short, with some punctuation and accents."""
    rng = np.random.default_rng(0)
    ranks = np.arange(1, 500_001)
    lengths = rng.poisson(0.6 * np.log(ranks)) + 2
    letters = "".join(rng.choice([*"etaoinshrdlucmfwypvbgk" * 9, "é"], lengths.sum()))
    lexicon = np.array(
        [letters[e - n : e] for e, n in zip(lengths.cumsum(), lengths, strict=True)], object
    )
    gaps = np.array([" "] * 40 + [", ", ", ", ". ", ".\n", "\n", "\n", ",” "], object)
    with path.open("wb") as file:
        while file.tell() < size:
            drawn = np.exp(rng.uniform(0, np.log(len(lexicon)), 200_000)).astype(int) - 1
            file.write("".join(lexicon[drawn] + rng.choice(gaps, len(drawn))).encode())
    return path


def write_wide(path: Path) -> Path:
    rng = np.random.default_rng(0)
    cells = np.full((KINDS, SAMPLES, 2), list(b",0"), dtype=np.uint8)
    seen = rng.integers((KINDS, SAMPLES), size=(SIGHTINGS, 2)).T
    cells[*seen, 1] += np.minimum(rng.geometric(0.5, SIGHTINGS), 9).astype(np.uint8)
    with path.open("wb") as file:
        file.write(",".join(["OTU", *(f"S{n}" for n in range(SAMPLES))]).encode())
        file.writelines(b"\nOTU%d%s" % (n, row.tobytes()) for n, row in enumerate(cells))
    return path


def bare_duckdb(path: Path, column: str = "kind") -> Yardstick:
    counts = f"SELECT count(*) AS k FROM '{path}' GROUP BY {column}"
    return in_duckdb("bare DuckDB query", f"SELECT k, count(*) FROM ({counts}) GROUP BY k")


def value_counts(path: Path) -> Yardstick:
    counting = f"pandas.read_csv('{path}').kind.value_counts().value_counts()"
    return "pandas `value_counts`", python(f"import pandas; {counting}")


def comparisons(scratch: Path) -> Iterator[Comparison]:
    small = command("spectrum", ROOT / "examples" / "shakespeare.tsv")
    yield Comparison("A histogram", small, *importing("numpy, click"))
    yield from records(scratch)
    yield from words(scratch)
    wide = write_wide(scratch / "wide.csv")
    pandas = "pandas `read_csv`", python(f"import pandas; pandas.read_csv('{wide}', index_col=0)")
    yield Comparison("1,000 samples by 50,000 kinds", command("spectrum", wide), *pandas)


def records(scratch: Path) -> Iterator[Comparison]:
    def counting(path: Path, *options: str, column: str = "kind") -> Job:
        return command("spectrum", path, "--kind", column, *options)

    csv, tenth = write_records(scratch / "rows.csv"), write_records(scratch / "2M.csv", ROWS // 10)
    yield Comparison("CSV, 20M rows, 4M kinds", counting(csv), *bare_duckdb(csv))
    yield Comparison("The same", counting(csv), *value_counts(csv))
    yield Comparison("The same", counting(csv), "a tenth of the rows", counting(tenth))
    yield Comparison("With `--fold-case`", counting(csv, "--fold-case"), *bare_duckdb(csv))
    for name, job in {"With": "spectrum", "In order, with": "forecast"}.items():
        limited = watched_command(job, csv, "--kind", "kind", "--memory", "500MB")
        yield Comparison(f"{name} `--memory 500MB`", limited)

    # Names of species are also searched for totals and for twins in another case.
    for initial, case in {"k": "in lower case", "K": "with capitals"}.items():
        write_records(csv, column="species", initial=initial)
        named, bare = counting(csv, column="species"), bare_duckdb(csv, "species")
        yield Comparison(f"A column named `species`, {case}", named, *bare)
    parquet = write_records(scratch / "rows.parquet")
    yield Comparison("Parquet, 20M rows, 4M kinds", counting(parquet), *bare_duckdb(parquet))


def words(scratch: Path) -> Iterator[Comparison]:
    text, tenth = write_text(scratch / "text.txt"), write_text(scratch / "20.txt", TEXT_BYTES // 10)
    counting, less = (command("spectrum", path, "--words") for path in (text, tenth))
    splitting = f"import collections; collections.Counter(open('{text}').read().split())"
    counter = "`Counter` of `str.split`", python(splitting)
    yield Comparison("Words of 200 MB", counting, *counter)
    yield Comparison("The same", counting, "a tenth of the text", less)
    in_order = python(f"import unseen; unseen.read('{text}', words=True)")
    yield Comparison("In order", in_order, *counter)
