"""Every command as a whole process, on a small and a large input."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.inputs import Inputs, large, small
from benchmarks.speed.timing import Scaling, command

# A word in capitals stands for that attribute of `Inputs`.
LINES = [
    "summary TABLE",
    "forecast TABLE",
    "effort TABLE --new 20",
    "split TABLE",
    "report TABLE -o report.html",
    "check HISTOGRAM",
    "simulate --kinds KINDS --size ITEMS --repeats 10",
    "inspect TABLE",
    "spectrum TABLE",
    "coverage TABLE",
    "completeness TABLE",
    "richness TABLE",
    "diversity TABLE",
    "entropy TABLE",
    "evenness TABLE",
    "repeats TABLE",
    "compare TABLE",
    "rarefy TABLE",
    "rarefy TABLE --draw",
    "compare TABLE --tree TREE",
    "beta TABLE",
    "overlap TABLE",
    "accumulate TABLE",
    "area TABLE",
    "library HISTOGRAM",
    "plate TABLE --budget ITEMS --shape kinds-by-samples",
    "saturation MOLECULES",
    "preseq gc_extrap ALIGNMENTS",
    "preseq pop_size -H HISTOGRAM",
    "preseq bound_pop -H HISTOGRAM",
    "preseq lc_extrap -H HISTOGRAM",
    "preseq c_curve -H HISTOGRAM -s ITEMS",
    "smooth RECORDS --kind kind",
    "attribute TABLE --canon site0",
    "distinct PARQUET --kind kind",
]


def arguments(line: str, inputs: Inputs) -> list[object]:
    return [
        getattr(inputs, word.lower()) if word.isalpha() and word.isupper() else word
        for word in line.split()
    ]


def comparisons(scratch: Path) -> Iterator[Scaling]:
    scales = small(scratch), large(scratch)
    for line in LINES:
        yield Scaling(f"`{line}`", *(command(*arguments(line, inputs)) for inputs in scales))
