"""The fitted constants that allow for draws that are not independent."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from unseen.values.arguments import Floats

CONSTANTS = Path(__file__).with_name("constants.json")


@cache
def fitted(name: str) -> Floats:
    """Load a table that `python -m training` wrote: a row for each outcome, a column a sign."""
    rows = json.loads(CONSTANTS.read_text("utf-8"))[name]
    return np.array([list(row.values()) for row in rows.values()])
