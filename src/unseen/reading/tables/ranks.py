"""Name a row that has no species after the lowest rank to which it was identified."""

import re
from collections.abc import Iterator, Sequence

from unseen.reading.tables.cells import is_unidentified
from unseen.reading.tables.table import Row, TextTable
from unseen.reading.tables.vocabulary import FAMILY, share_like, simplified

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "tribe", "genus")
RANK = re.compile(f"(super|sub)?({'|'.join(RANKS)})")


def ranks_in(table: TextTable) -> list[int]:
    """List the columns of ranks, the lowest first. Under any name, a family shows by its ending."""
    depth = {}
    for column in [c for c, content in enumerate(table.contents[:200]) if content == "text"]:
        cells = table.cells(column)
        if parts := RANK.fullmatch(simplified(table.header[column])):
            depth[column] = RANKS.index(parts[2]), {"super": -1, None: 0, "sub": 1}[parts[1]]
        elif share_like(FAMILY, cells) > 0.6:
            depth[column] = RANKS.index("order"), len({*cells})
    return sorted(depth, key=depth.__getitem__, reverse=True)


def lowest_name(cells: Sequence[str], kind: Sequence[int], ranks: Sequence[int]) -> str:
    """Return the name that a row without a kind has at a higher rank, if it has one."""
    if _is_name(cells[kind[-1]]) and all(cells[column].strip() for column in kind):
        return ""
    above = [*kind[-2:-1], *ranks]
    return next((cells[column].strip() for column in above if _is_name(cells[column])), "")


def at_any_rank(table: TextTable, kind: Sequence[int]) -> TextTable:
    """Write "Carabus sp." or "Carabidae sp." where the kind's columns lack a name."""
    ranks = [column for column in ranks_in(table) if column != kind[-1]]

    def named(cells: list[str]) -> list[str]:
        if not (name := lowest_name(cells, kind, ranks)):
            return cells
        cells = [*cells]
        for column in kind[:-1]:
            cells[column] = cells[column] if _is_name(cells[column]) else name
        if not _is_name(cells[kind[-1]]):
            cells[kind[-1]] = "sp." if kind[1:] else f"{name} sp."
        return cells

    def rows() -> Iterator[Row]:
        return ((line, named(cells)) for line, cells in table.rows())

    return table.with_rows([*map(named, table.head)], rows)


def _is_name(cell: str) -> bool:
    return bool(cell.strip()) and not is_unidentified(cell.strip())
