"""The rules for all that a row says besides its kind: where, how many, and whether present.

Both engines reduce a table to its distinct contexts, and only those pass through here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unseen.reading.labels import clean
from unseen.reading.options import Options
from unseen.reading.shapes.layout import Layout
from unseen.reading.table import Table
from unseen.reading.tally import BLANK_SAMPLE, Place
from unseen.reading.vocabulary import role_of
from unseen.values.arguments import Integers, encode
from unseen.values.notes import left_out, number_of, rows_left_out


class Contexts(NamedTuple):
    places: list[Place]
    place: Integers
    """For each context, its place, or -1 if it is left out."""
    weight: Integers
    """For each context, the draws that one of its rows stands for."""
    remarks: list[str]


def context_columns(layout: Layout) -> list[int]:
    columns = [layout.sample, layout.unit, layout.count, *layout.absent]
    return [column for column in dict.fromkeys(columns) if column is not None]


def read_contexts(
    table: Table,
    layout: Layout,
    contexts: Sequence[Sequence[str]],
    rows: Integers,
    named: Integers,
    options: Options,
) -> Contexts:
    """Read the cells of `context_columns`. Of each context's `rows`, `named` have a kind."""
    cells = {
        column: [clean(context[position]) for context in contexts]
        for position, column in enumerate(context_columns(layout))
    }
    places, place, remarks = _places(table, layout, cells, rows, named, options)
    count = np.ones(len(contexts), dtype=np.int64)
    if (column := layout.count) is not None:
        # A cell that belongs to no kind, such as a note at the foot, need not be a count.
        wanted = (named > 0) & (place >= 0)
        texts, codes = encode(c if w else "0" for c, w in zip(cells[column], wanted, strict=True))
        count = table.numbers(texts, lambda code: table.locate(column, texts[code]), options)[codes]
        if "" in texts:
            blank = codes == texts.index("")
            count[blank] = layout.blank_count
            blanks = number_of(int(named[blank].sum()), "blank count")
            remarks.append(f"took {blanks} for {layout.blank_count}")
    absent = np.zeros(len(contexts), dtype=bool)
    for status, value in layout.absent.items():
        absent |= np.array([cell.casefold() == value for cell in cells[status]], dtype=bool)
    remarks += rows_left_out(int(rows[absent].sum()), "of absence")
    remarks += rows_left_out(int((rows - named)[~absent & (place >= 0)].sum()), "without a kind")
    return Contexts(places, place, count * ~absent, remarks)


def _places(
    table: Table,
    layout: Layout,
    cells: dict[int, list[str]],
    rows: Integers,
    named: Integers,
    options: Options,
) -> tuple[list[Place], Integers, list[str]]:
    samples = [table.name] * len(rows) if layout.sample is None else cells[layout.sample]
    units = [""] * len(rows) if layout.unit is None else cells[layout.unit]
    names = [name for c in (layout.sample, layout.unit) if c is not None for name in cells[c]]
    dropped = dict.fromkeys(n for n in dict.fromkeys(names) if n and is_no_place(n, options))
    found: list[Place | None] = [None]
    nameless = 0
    for sample, unit, kinds in zip(samples, units, named.tolist(), strict=True):
        unknown = not unit if layout.unit is not None else not sample and options.presence
        nameless += kinds * (unknown and sample not in dropped)
        omitted = unknown or sample in dropped or unit in dropped or not (sample or kinds)
        found.append(None if omitted else Place(sample or BLANK_SAMPLE, unit))
    places, codes = encode(found)
    remarks = left_out("row", dropped) + rows_left_out(nameless, "without a unit")
    if blank := sum(
        n for p, n in zip(found[1:], named.tolist(), strict=True) if p and p.sample == BLANK_SAMPLE
    ):
        remarks.append(f"put {number_of(blank, 'row')} without a sample in {BLANK_SAMPLE}")
    return [place for place in places if place], codes[1:] - 1, remarks


def is_no_place(name: str, options: Options) -> bool:
    """A site may be called "Total Station 2". A spreadsheet's subtotal is "Plot 2 Total"."""
    bare_total = role_of(name) == "total" and not any(map(str.isdigit, name))
    return name in options.ignore or bare_total or name.casefold().endswith(" total")
