"""Curves in the layout of preseq 3.2.0, which MultiQC and pipelines expect."""

from unseen.values.arguments import Floats
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Spectrum


def lc_extrap(depths: Floats, molecules: Estimate, *, limits: bool) -> str:
    """Write one decimal everywhere but in the first row."""
    level = f"{molecules.confidence:g}"
    names = ["TOTAL_READS", "EXPECTED_DISTINCT", f"LOWER_{level}CI", f"UPPER_{level}CI"]
    columns = [depths, molecules.value, molecules.low, molecules.high]
    width = 4 if limits else 2
    layout = "\t".join(["%.1f"] * width)
    rows = (layout % row for row in zip(*(c.tolist() for c in columns[:width]), strict=True))
    return "\n".join(["\t".join(names[:width]), "\t".join("0" * width), *rows, ""])


def c_curve(depths: Floats, molecules: Floats) -> str:
    """Write whole depths, and whole molecules to six significant digits."""
    pairs = zip(depths.tolist(), molecules.round().tolist(), strict=True)
    return "\n".join(
        ["total_reads\tdistinct_reads", "0\t0", *(f"{d:.0f}\t{m:g}" for d, m in pairs), ""]
    )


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
