"""How the lines of a text file fall into cells, judged from the first of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from unseen.reading.files import LONGEST_LINE, File
from unseen.reading.options import SHAPES, Options
from unseen.reading.plan import Question, Reading
from unseen.reading.tables.cells import is_number
from unseen.reading.tables.header import COMMENT
from unseen.reading.tables.table import Row, TextTable
from unseen.reading.tables.vocabulary import TELLING, look_like_kinds, role_of
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError

# Stands for the delimiter where a library insists on one, and each line is a single cell.
UNUSED = "\x01"
OPENING_QUOTE = r'(?<![^\t\r\n])"'
QUOTED_CELL = re.compile(OPENING_QUOTE + r'(?:[^"\t]|"")*"(?![^\t\r\n])')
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


class Dialect(NamedTuple):
    delimiter: str = ""
    """Empty if each line is one cell."""
    quoted: bool = False

    def split(self, lines: Iterable[str], source: str = "", strict: bool = False) -> Iterator[Row]:
        if self.quoted:
            return self._split_quoted(lines, source, strict)
        bare = (line.rstrip("\r\n") for line in lines)
        return enumerate((s.split(self.delimiter) if self.delimiter else [s] for s in bare), 1)

    def _split_quoted(self, lines: Iterable[str], source: str, strict: bool) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        reader = csv.reader(
            map(str.strip, lines) if self.delimiter == " " else lines,
            delimiter=self.delimiter or UNUSED,
            skipinitialspace=True,
            strict=strict,
        )
        number = 1
        try:
            for cells in reader:
                yield number, cells
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{source}, line {number}: a quotation mark is not closed where its cell ends "
                f"({error}). Is the file cut short?"
            ) from None


def dialect_of(glance: list[str], options: Options) -> Dialect:
    """Take the first delimiter that fits nearly as well as any, since cells may hold commas."""
    lines = [line for line in glance if line.strip() and not COMMENT.match(line)][:200]
    if options.lines or not lines:
        return Dialect()
    quoted = _quotes_are_paired(lines)
    if options.shape != "items":
        candidates = [Dialect("\t", quoted), *(Dialect(mark, quoted=True) for mark in ";,| ")]
        fits = {dialect: _fit(dialect, lines, options) for dialect in candidates}
        for dialect, fit in fits.items():
            if fit > max(0.5, max(fits.values()) - 0.3):
                return dialect
    return Dialect("", quoted)


def _quotes_are_paired(lines: list[str]) -> bool:
    """R and Excel quote cells between tabs. GBIF and word lists leave quotation marks bare."""
    rest, pairs = QUOTED_CELL.subn("", "".join(lines))
    return pairs > 0 and not re.search(OPENING_QUOTE, rest) and "gbifID" not in lines[0]


def _fit(dialect: Dialect, lines: list[str], options: Options) -> float:
    """Score a delimiter by the share of lines that it splits evenly, and by the header it gives."""
    if not any(dialect.delimiter in line for line in lines):
        return 0
    rows = [cells for _, cells in dialect.split(lines)]
    split = [cells for cells in rows if cells[1:]]
    even = max(Counter(map(len, split)).values(), default=0) / len(rows)
    lists = sum(all(map(is_number, cells[1:20])) for cells in split) / len(rows)
    named = [
        [cell.strip() in options.kind or role_of(cell.strip()) in TELLING for cell in cells[:50]]
        for cells in split[:5]
    ]
    if dialect.delimiter != " ":
        return max(even, lists) + (any(map(any, named)) and 3 * len(split) > len(rows))
    # Names hold spaces too, so it takes numbers, quotes or a whole header to split at them.
    numeric = sum(is_number(cells[0]) or is_number(cells[-1]) for cells in split) / len(rows)
    headed = even == 1 and (lines[0].startswith('"') or all(named[0]))
    return 0.6 if headed or max(lists, even * numeric) > 0.6 else 0


def tallied_table(file: File, glance: list[str], workspace: Workspace) -> TextTable | None:
    """Read a count and a name that may hold spaces, as `uniq -c` writes. None for other lines."""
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
                    f"To count whole lines, give {options.spell('lines', True)}."
                )

    head = [cells for _, cells in split(glance)]
    items = [item.strip() for _, item in head]
    k_first = len(head) > 1 and all(int(a[0]) < int(b[0]) for a, b in pairwise(head))
    classes = ["k", "f"] if k_first else ["f", "k"]
    table = TextTable(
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
        histogram = f"{SHAPES['histogram']}, in the order {', '.join(classes)}"
        readings = [
            Reading("each count is of the label beside it", {"shape": "long"}),
            Reading(histogram, {"shape": "histogram"}),
        ]
        raise Question(f"{file.source} counts numbers, which could be labels or counts.", readings)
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
