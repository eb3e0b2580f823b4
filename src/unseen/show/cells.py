"""The answers on single cells as a table for people: a row for each depth."""

from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter

import numpy as np

from unseen.measures.batch import Row, Table
from unseen.show.library import aligned, written
from unseen.values.display import readable
from unseen.values.sequencing import Cells

HEADINGS = {
    "saturation": "saturation",
    "median_umis": "median UMIs",
    "median_genes": "median genes",
    "median_fragments": "median fragments",
}


def as_text(table: Table, samples: Mapping[str, Cells]) -> str:
    """Where the file knows all its reads, give those too: they are the ones to order."""
    rows = []
    for (name, depth), found in groupby(table, itemgetter("sample", "reads_per_cell")):
        cells = samples[name]
        times = depth * len(cells) / cells.reads
        row = {"sample": name} if len(samples) > 1 else {}
        row |= {"depth": f"{readable(times)}x", "reads per cell": readable(depth)}
        if cells.sequenced and cells.sequenced > cells.reads:
            row["sequenced per cell"] = readable(times * cells.sequenced / len(cells))
        rows.append(row | {HEADINGS[each["measure"]]: _cell(each, times) for each in found})
    headings = dict.fromkeys((name for row in rows for name in row), "-")
    return aligned([headings | row for row in rows], text=["sample"])


def _cell(row: Row, times: float) -> str:
    unit = "share" if row["measure"] == "saturation" else "count"
    value, low, high = (written(row[field], unit) for field in ("value", "low", "high"))
    return f"{value} ({low} to {high})" if times > 1.000001 and np.isfinite(row["value"]) else value
