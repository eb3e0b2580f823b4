"""Time every topic, or those named: python -m benchmarks.speed [TOPIC ...]"""

import compileall
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from itertools import groupby
from pathlib import Path

import unseen

TOPICS = {
    "forecast": "Forecasts",
    "methods": "Named forecasting methods",
    "good_turing": "Smoothing",
    "ecology": "Diversity",
    "dimensions": "Trees, traits and beta",
    "richness": "Richness and overlap",
    "sequencing": "Sequencing",
    "reading": "Reading files",
    "streams": "Order",
    "units": "Units",
    "databases": "Databases",
    "report": "Plots and the report",
    "app": "The page",
    "commands": "Every command",
    "functions": "Every function",
}

if unknown := set(sys.argv[1:]) - set(TOPICS):
    sys.exit(f"No topic {', '.join(sorted(unknown))}. Choose from {', '.join(TOPICS)}.")
# An installed package has its bytecode, whatever the environment says.
compileall.compile_dir(Path(unseen.__file__).parent, quiet=1)
for topic in sys.argv[1:] or TOPICS:
    comparisons = import_module(f"benchmarks.speed.{topic}").comparisons
    print(f"\n## {TOPICS[topic]}")
    # Whatever a job writes, such as R's Rplots.pdf, goes with the scratch folder.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for kind, rows in groupby(comparisons(Path(scratch)), type):
            print(f"\n{kind.HEADER}")
            for row in rows:
                print("|", " | ".join(map(str, row.cells())), "|", flush=True)
