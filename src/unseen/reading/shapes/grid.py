"""The cells of a wide table that are not zero. Most are, so the table is kept sparse."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading.options import Options
from unseen.reading.table import Table, as_text
from unseen.values.arguments import Integers
from unseen.values.errors import InputError

IS_FILLED = dict.fromkeys(["", "0", "0.0"], False)


@dataclass(frozen=True)
class Grid:
    """Entry i is the cell `texts[text[i]]`, at `row[i]` and `columns[column[i]]`."""

    table: Table
    columns: list[int]
    keys: list[Sequence[str]]
    """For each row, the cells that label it."""
    lines: Sequence[int]
    row: Integers
    column: Integers
    texts: list[str]
    text: Integers

    def counts(self, kept: NDArray[np.bool_], options: Options) -> Integers:
        """Read the cells of the rows that are `kept`. The others count nothing."""
        text = np.where(kept[self.row], self.text, len(self.texts))
        used = np.bincount(text, minlength=len(self.texts) + 1)[:-1].tolist()
        texts = [cell if uses else "" for cell, uses in zip(self.texts, used, strict=True)]

        def where(code: int) -> str:
            entry = (text == code).argmax()
            return self.table.where(self.lines[self.row[entry]], self.columns[self.column[entry]])

        try:
            return self.table.numbers([*texts, ""], where, options)[text]
        except InputError as error:
            raise InputError(f"{error} To leave a column or row out, give --ignore NAME.") from None

    def filled_rows(self) -> NDArray[np.bool_]:
        return np.bincount(self.row, minlength=len(self.keys)) > 0


def grid_of(table: Table, key_columns: Sequence[int], columns: list[int]) -> Grid:
    stored = table.matrix(key_columns, columns) if table.matrix else None
    return _of_numbers(table, columns, *stored) if stored else _of_text(table, key_columns, columns)


def _of_numbers(table: Table, columns: list[int], keys: list[Any], matrix: NDArray[Any]) -> Grid:
    row, column = np.nonzero((matrix != 0) & ~np.isnan(matrix))
    values, text = np.unique(matrix[row, column].astype(float), return_inverse=True)
    texts = list(map(as_text, values.tolist()))
    return Grid(table, columns, keys, range(1, len(keys) + 1), row, column, texts, text)


def _of_text(table: Table, key_columns: Sequence[int], columns: list[int]) -> Grid:
    texts: dict[str, int] = defaultdict(count().__next__)
    keys: list[Sequence[str]] = []
    lines, lengths, found, codes = [], [], array("q"), array("q")
    every = list(range(len(table.header)))
    for line, cells in table.rows():
        filled = list(compress(every, map(IS_FILLED.get, cells, repeat(True))))
        keys.append([cells[column] for column in key_columns])
        lines.append(line)
        lengths.append(len(filled))
        found.extend(filled)
        codes.extend(map(texts.__getitem__, map(cells.__getitem__, filled)))
    place = np.full(len(every), -1)
    place[columns] = np.arange(len(columns))
    row, column = np.repeat(np.arange(len(keys)), lengths), place[np.asarray(found)]
    text, counted = np.asarray(codes), column >= 0
    return Grid(table, columns, keys, lines, row[counted], column[counted], [*texts], text[counted])
