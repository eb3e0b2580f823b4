"""The rules for a cell that names a kind."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from unseen.reading.vocabulary import role_of
from unseen.values.notes import left_out, listing

# Joins the cells of a compound key.
JOINT = "\x1f"
_INVISIBLE = " \t\n\r\v\f\0\x85\xa0\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)


def clean(cell: str) -> str:
    """Drop the spaces around a name, and compose its accents. NA and 007 stay as they are."""
    return unicodedata.normalize("NFC", cell.strip(_INVISIBLE))


@dataclass(frozen=True)
class Naming:
    """Which cells name the same kind, and which name none."""

    species: bool = False
    fold_case: bool | None = None
    ignore: tuple[str, ...] = ()

    @property
    def folds(self) -> bool:
        return self.species if self.fold_case is None else self.fold_case

    def key(self, label: str) -> str:
        """Return what the spellings of one kind have in common."""
        return " ".join(label.casefold().split()) if self.folds else label

    def labels(
        self, cells: Sequence[str], draws: Sequence[float], largest: int = 0
    ) -> tuple[list[str], list[str]]:
        """Return the label for each distinct cell, or "" to leave it out, and remarks.

        `draws` holds each cell's sum, and `largest` the table's largest count if it has counts.

        >>> Naming(species=True).labels(["Aus bus", "aus bus ", "Total"], [3, 1, 4])[0]
        ['Aus bus', 'Aus bus', '']
        """
        labels = list(map(label_in, cells))
        dropped = dict.fromkeys(filter(set(self.ignore).__contains__, labels))
        if self.species or largest:
            dropped |= dict.fromkeys(self._totals(labels, draws, largest))
        if dropped:
            labels = ["" if label in dropped else label for label in labels]
        remarks = left_out("row", dropped)
        if self.folds:
            labels, merged = self._commonest_spellings(labels, draws)
            if merged and not self.fold_case:
                remarks.append(f"merged names that differ only in case or spacing: {merged}")
        return labels, remarks

    def _totals(self, labels: list[str], draws: Sequence[float], largest: int) -> list[str]:
        """Among words "total" can be a kind, but then it is not the largest count of all."""
        return [
            label
            for label, amount in zip(labels, draws, strict=True)
            if (self.species or amount >= largest or not amount) and role_of(label) == "total"
        ]

    def _commonest_spellings(
        self, labels: list[str], draws: Sequence[float]
    ) -> tuple[list[str], str]:
        keys = list(map(self.key, labels))
        uses = Counter(keys)
        rivals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for key, label, amount in zip(keys, labels, draws, strict=True):
            if uses[key] > 1:
                rivals[key][label] += amount
        best = {key: max(sorted(sums), key=sums.__getitem__) for key, sums in rivals.items()}
        merged = sorted(best[key] for key, sums in rivals.items() if len(sums) > 1)
        return list(map(best.get, keys, labels)), listing(merged)


def label_in(cell: str) -> str:
    """Clean a cell. A compound key with a blank part names no kind."""
    if JOINT not in cell:
        return clean(cell)
    parts = [clean(part) for part in cell.split(JOINT)]
    return JOINT.join(parts) if all(parts) else ""
