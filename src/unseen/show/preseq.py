"""Curves in the layout of preseq 3.2.0, which MultiQC and pipelines expect."""

from collections.abc import Iterable

import numpy as np

from unseen.values.arguments import Floats
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Spectrum

READS = ("TOTAL_READS", "EXPECTED_DISTINCT")
C_CURVE = "total_reads\tdistinct_reads\n0\t0\n"
# The letters of each number below 10,000, and the same with zero bytes for its leading zeros.
DIGITS = np.array([f"{number:04}" for number in range(10_000)], "S4").view("u4")
LEADING = np.array([f"{number or '':\0>4}" for number in range(10_000)], "S4").view("u4")


def heading(names: tuple[str, str], level: str, quick: bool) -> str:
    """Write a curve's first two lines. The second has no decimals."""
    columns = [*names] if quick else [*names, f"LOWER_{level}CI", f"UPPER_{level}CI"]
    return "\t".join(columns) + "\n" + "\t".join("0" * len(columns)) + "\n"


def rows(depths: Floats, found: Estimate, quick: bool) -> str:
    """Write one decimal everywhere.

    >>> rows(np.array([1e4, 2e5]), Estimate([0.04, 12345.67], 0, 0, ""), quick=True)
    '10000.0\\t0.0\\n200000.0\\t12345.7\\n'
    """
    table = np.column_stack([depths, found.value, found.low, found.high][: 2 if quick else 4])
    if not ((table >= 0) & (table < 1e14)).all():
        return "".join(map(_row, table.tolist()))
    # Ten million rows would take Python a quarter of a minute, so they are spelt by columns.
    rest, last = np.divmod(np.rint(10 * table).astype(np.int64), 100)
    words = np.empty((*table.shape, 1 + (len(str(rest.max())) + 3) // 4), "<u4")
    words[..., -1] = last // 10 + (last % 10 << 16) + int.from_bytes(b"0.0\t", "little")
    words[:, -1, -1] += ord("\n") - ord("\t") << 24
    for place in reversed(range(words.shape[-1] - 1)):
        higher = rest // 10_000
        four, rest = rest - 10_000 * higher, higher
        words[..., place] = np.where(higher > 0, DIGITS[four], LEADING[four])
    return words.tobytes().translate(None, b"\0").decode()


def rounded_rows(depths: Floats, molecules: Floats) -> str:
    """Write whole depths, and whole molecules to six significant digits."""
    pairs = zip(depths.tolist(), molecules.round().tolist(), strict=True)
    return "".join(f"{depth:.0f}\t{seen:g}\n" for depth, seen in pairs)


def one_row(name: str, band: Iterable[float]) -> str:
    return f"{name}\tlower_ci\tupper_ci\n{_row(band)}"


def _row(numbers: Iterable[float]) -> str:
    return "\t".join(f"{number:.1f}" for number in numbers) + "\n"


def log(sample: Spectrum) -> str:
    """Describe the histogram, as -verbose does."""
    facts = {
        "TOTAL READS": sample.draws,
        "DISTINCT READS": sample.kinds,
        "DISTINCT COUNTS": len(sample),
        "MAX COUNT": sample.k[-1],
        "COUNTS OF 1": sample[1],
    }
    lines = (f"{name:<16}= {value}" for name, value in facts.items())
    return "\n".join([*lines, f"OBSERVED COUNTS ({sample.k[-1] + 1})", histogram(sample)])


def histogram(sample: Spectrum) -> str:
    pairs = zip(sample.k.tolist(), sample.f.tolist(), strict=True)
    return "".join(f"{k}\t{f}\n" for k, f in pairs)
