"""Lines of a count and a name that may hold spaces, such as the output of `uniq -c`."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from unseen.reading.files import File
from unseen.reading.numerals import is_number
from unseen.reading.options import SHAPES
from unseen.reading.shapes.layout import question
from unseen.reading.table import Row, Table
from unseen.reading.vocabulary import look_like_kinds
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

# GNU pads the count to 7 places, and BSD to 4.
UNIQ = re.compile(
    r"(?=[ \d]{6}\d\b|[ \d]{3}\d\b|\d{5}) *(?P<count>\d{1,15})(?: |(?=\s*$))(?P<item>.*?)\r?\n?"
)
TYPED = [
    re.compile(r" *(?P<count>\d{1,15}) +(?P<item>\S.*)\s*"),
    re.compile(r"(?P<item>.*\S) +(?P<count>\d{1,15})\s*"),
]
WORDS = re.compile(r"[^\d\t,;|\"]+")
MOST_WORDS = 5


def tallied_table(file: File, glance: list[str], workspace: Workspace) -> Table | None:
    """Return None if the first lines are of another form."""
    options, lines = workspace.options, [line for line in glance if line.strip()]
    if options.lines or options.kind or options.shape not in (None, "long", "histogram"):
        return None
    form = UNIQ if _is_uniq(lines) else next((f for f in TYPED if _is_typed(f, lines)), None)
    if form is None:
        return None
    heading = None if form.fullmatch(lines[0]) else lines[0]

    def split(lines: Iterable[str]) -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            if parts := form.fullmatch(line):
                yield number, [parts["count"], parts["item"]]
            elif line.strip() and line != heading:
                raise InputError(
                    f"{file.source}, line {number} is not a count and a name, as the others are. "
                    "To count whole lines, give --lines."
                )

    head = [cells for _, cells in split(glance)]
    items = [item.strip() for _, item in head]
    k_first = len(head) > 1 and all(int(a[0]) < int(b[0]) for a, b in pairwise(head))
    classes = ["k", "f"] if k_first else ["f", "k"]
    table = Table(
        file.source,
        file.name,
        classes if options.shape == "histogram" else ["count", "item"],
        head,
        lambda: split(file.lines(workspace)),
        line_word="line",
        remarks=["took it for the output of uniq -c"] * (form is UNIQ),
    )
    # Running uniq -c on the counts from uniq -c is the shell's way to a histogram.
    if not options.shape and all(map(is_number, items)) and (k_first or {"1", "2"} <= {*items}):
        readings = {
            "--shape long": "each count is of the label beside it",
            "--shape histogram": f"{SHAPES['histogram']}, in the order {', '.join(classes)}",
        }
        raise question(table, "counts numbers, which could be labels or counts", readings)
    return table


def _is_uniq(lines: list[str]) -> bool:
    items = [parts["item"] for line in lines if (parts := UNIQ.fullmatch(line))]
    # Two columns of numbers that are aligned on the right are a histogram.
    aligned = any(item.startswith(" ") and is_number(item) for item in items)
    padded = any(line.startswith(" ") for line in lines)
    return len(items) == len(lines) and any(items) and padded and not aligned


def _is_typed(form: re.Pattern[str], lines: list[str]) -> bool:
    """Nearly every line has a name of its own, and some names would be cut at a space."""
    items = (parts["item"].strip() for parts in map(form.fullmatch, lines) if parts)
    names = {item for item in items if WORDS.fullmatch(item) and len(item.split()) <= MOST_WORDS}
    # Two words in every line could as well be two columns, such as a site and a species.
    spaces = {name.count(" ") for name in names}
    whole = len(spaces) > 1 or (spaces == {1} and look_like_kinds(sorted(names)))
    return whole and len(names) > max(1, 0.8 * (len(lines) - 1))
