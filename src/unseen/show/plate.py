"""A plate's plan for people, and as a table of MultiQC's."""

import json
import math
from collections.abc import Iterator
from html import escape

from unseen.measures.batch import Row, Table
from unseen.show.library import aligned, short, written
from unseen.values.notes import Note

VERDICTS = {
    "make-again": "make again",
    "over-budget": "over budget",
    "costly": "costly",
    "undecided": "give the BAM",
    "no-duplicate-yet": "no duplicate yet",
    "not-planned": "no forecast",
    "unread": "unread",
}
# The table shows what these say, or reading has said it.
SHOWN = ("reads-for-target", "over-budget", "unread", "empty")
# MultiQC's heading for each column, and what it says of it.
COLUMNS = {
    "reads": ("Reads", "Reads or pairs so far, without optical duplicates"),
    "molecules": ("Molecules", "Distinct molecules so far"),
    "further": ("Further reads", "Reads to order, with optical duplicates"),
    "share": ("Share", "Share of the new pool"),
    "molecules_after": ("Molecules after", "Distinct molecules that are forecast"),
    "low": ("Low", "Lower limit of the forecast"),
    "high": ("High", "Upper limit of the forecast"),
    "verdict": ("Verdict", "Whether the library should be made again"),
}


def as_text(table: Table) -> str:
    def cells(row: Row) -> Iterator[tuple[str, str]]:
        yield "sample", row["sample"]
        for name in list(COLUMNS)[:-1]:
            figure = math.nan if row[name] is None else row[name]
            yield name, f"{figure:.2%}" if name == "share" else written(figure, "count")

    judged = any(map(verdict, table))
    rows = [dict(cells(row)) | ({"verdict": verdict(row)} if judged else {}) for row in table]
    return aligned(rows, text=["sample", "verdict"])


def conclusion(table: Table, target: float | None) -> str:
    further = table.column("further")
    known = [row for row in table if math.isfinite(row["molecules_after"])]
    gain = sum(row["molecules_after"] - row["molecules"] for row in known)
    pooled = f"{sum(map(bool, further)):,} of {len(table):,} libraries"
    least = "at least " * any(_notes(row, "only-totals") for row in known)
    text = (
        f"{short(sum(further))} further reads, for {pooled}, gain {least}{short(gain)} molecules."
    )
    if target:
        reaching = sum(row["molecules_after"] >= target * (1 - 1e-6) for row in known)
        sure = sum(row["low"] >= target for row in known)
        text += f" Then {reaching:,} should reach {short(target)}, {sure:,} of them with a margin."
    if again := [row["sample"] for row in table if _notes(row, "make-again")]:
        text += f" Make again: {', '.join(again)}."
    return text


def for_multiqc(table: Table, target: float | None) -> str:
    """Write MultiQC's custom content. It takes a description for HTML."""
    headers: dict[str, Row] = {
        name: {"title": title, "description": meaning, "format": "{:,.0f}", "min": 0}
        for name, (title, meaning) in COLUMNS.items()
    }
    headers["share"] |= {"format": "{:.2f}", "suffix": "%"}
    data = {}
    for row in table:
        figures = {name: row[name] for name in list(COLUMNS)[:-1]} | {"share": 100 * row["share"]}
        known = {name: n for name, n in figures.items() if n is not None and math.isfinite(n)}
        data[escape(row["sample"], quote=False)] = known | {"verdict": verdict(row) or "keep"}
    content = {
        "id": "unseen_plate",
        "section_name": "Pooling plan",
        "description": escape(conclusion(table, target)),
        "plot_type": "table",
        "pconfig": {"id": "unseen_plate_table", "title": "Pooling plan", "no_violin": True},
        "headers": headers,
        "data": data,
    }
    return json.dumps(content, indent=1) + "\n"


def _notes(row: Row, code: str) -> list[Note]:
    return [note for note in row["notes"] if note.code == code]


def verdict(row: Row) -> str:
    return next((words for code, words in VERDICTS.items() if _notes(row, code)), "")
