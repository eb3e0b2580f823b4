"""What a SAM header says about libraries, and about earlier handling of duplicates."""

import re
from collections import Counter

import numpy as np

from unseen.reading.sequencing import fingerprints
from unseen.reading.sequencing.bam import Records
from unseen.values.arguments import Integers

UNNAMED = "unknown library"


class Libraries:
    """The libraries in a file. Read groups share one if they have the same sample and LB."""

    def __init__(self, header: str) -> None:
        groups = {
            fingerprints.of_text(f"Z{line['ID']}".encode()): (
                line.get("SM", ""),
                line.get("LB", ""),
            )
            for line in _lines(header, "@RG")
            if "ID" in line
        }
        numbers = {library: n for n, library in enumerate(dict.fromkeys(groups.values()))}
        uses = Counter(name for _, name in numbers)
        self.names = [
            name if name and uses[name] == 1 else "/".join(filter(None, (sample, name))) or UNNAMED
            for sample, name in numbers
        ]
        self._several = len(numbers) > 1
        self.names.append("no read group")
        self._groups = np.array(sorted(groups), np.uint64)
        self._numbers = np.array([numbers[groups[group]] for group in sorted(groups)], np.int64)

    def of(self, records: Records) -> Integers:
        """Give each record the place of its library in `names`."""
        if not self._several:
            return np.zeros(len(records.starts), np.int64)
        groups = fingerprints.of_texts(records.tag("RG"))
        places = np.minimum(np.searchsorted(self._groups, groups), len(self._groups) - 1)
        return np.where(self._groups[places] == groups, self._numbers[places], len(self.names) - 1)


def duplicate_finder(header: str) -> str | None:
    """Name a program in the file's history that marks or removes duplicates."""
    for line in _lines(header, "@PG"):
        # Further into the command line, a file's name could match.
        words = [line.get("ID", ""), line.get("PN", ""), *line.get("CL", "").split()[1:2]]
        for word in words:
            if re.fullmatch(r"(?i)[\w.]*(mark_?dup|rmdup|dedup|samblaster)[a-z]*(\.\d+)?", word):
                return word
    return None


def _lines(header: str, kind: str) -> list[dict[str, str]]:
    lines = (line.rstrip("\r").split("\t") for line in header.split("\n") if line.startswith(kind))
    return [{field[:2]: field[3:] for field in line[1:]} for line in lines]
