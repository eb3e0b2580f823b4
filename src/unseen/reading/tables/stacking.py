"""Put blocks of columns that stand side by side one below another, so that a row has one kind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from unseen.reading.tables.table import Row, TextTable, head_length
from unseen.reading.tables.vocabulary import KINDS, SAMPLES, role_of

# The names of the columns that stacking adds.
SAMPLE, BLOCK, KIND = "sample", "block", "species"


def repeated_blocks(header: Sequence[str]) -> list[list[int]]:
    """Find lists that are set side by side, each under the same names, one of them the kind's."""
    named = [column for column, name in enumerate(header) if name]
    names = [header[column].casefold() for column in named] if len(named) < 1000 else []
    width = len({*names})
    if not 1 < width < len(names) or names != names[:width] * (len(names) // width):
        return []
    has_kind = any(role_of(name) in KINDS for name in names[:width])
    return [named[start : start + width] for start in range(0, len(named), width)] * has_kind


def without_repeats(table: TextTable) -> TextTable:
    """Stack any repeated blocks. Each is a sample, unless it has a column of samples itself."""
    if not (table.headed and (blocks := repeated_blocks(table.header))):
        return table
    above = table.above[-1] if table.above else []
    titles = [" ".join(filter(None, above[block[0] : block[-1] + 1])) for block in blocks]
    if not all(titles) or len({*titles}) < len(titles):
        titles = [str(number + 1) for number in range(len(blocks))]
    names = [BLOCK if table.with_role(*SAMPLES) else SAMPLE, *(table.header[c] for c in blocks[0])]
    return _stacked(table, [], dict(zip(titles, blocks, strict=True)), names)


def one_name_a_row(table: TextTable, columns: Sequence[int]) -> TextTable:
    """Give each cell of some columns of names a row, as for the points of a quadrat."""
    shared = [column for column in range(len(table.header)) if column not in columns]
    blocks = {table.called(column): [column] for column in columns}
    names = [*(table.header[column] for column in shared), BLOCK if shared else SAMPLE, KIND]
    return _stacked(table, shared, blocks, names)


def _stacked(
    table: TextTable, shared: list[int], blocks: dict[str, list[int]], header: list[str]
) -> TextTable:
    def rows() -> Iterator[Row]:
        for line, cells in table.rows():
            for title, block in blocks.items():
                if any(own := [cells[column].strip() for column in block]):
                    yield line, [*(cells[column] for column in shared), title, *own]

    head = [cells for _, cells in islice(rows(), head_length(len(header)))]
    remarks = [*table.remarks, f"stacked {len(blocks):,} blocks of columns"]
    return replace(table.with_rows(head, rows), header=header, ragged_rows=None, remarks=remarks)
