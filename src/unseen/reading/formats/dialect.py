"""How the lines of a text file fall into cells, judged from the first of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unseen.reading.files import LONGEST_LINE
from unseen.reading.header import COMMENT
from unseen.reading.numerals import is_number
from unseen.reading.options import Options
from unseen.reading.table import Row
from unseen.reading.vocabulary import TELLING, role_of
from unseen.values.errors import InputError

# Stands for the delimiter where a library insists on one, and each line is a single cell.
UNUSED = "\x01"
OPENING_QUOTE = r'(?<![^\t\r\n])"'
QUOTED_CELL = re.compile(OPENING_QUOTE + r'(?:[^"\t]|"")*"(?![^\t\r\n])')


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
