"""The user's choice of what makes two reads copies of one molecule."""

import re
from dataclasses import dataclass
from pathlib import Path

from unseen.reading.sequencing.formats import ALIGNMENTS
from unseen.values.arguments import choose
from unseen.values.errors import InputError

KEYS = {
    "molecule": "strand and unclipped 5' ends",
    "preseq": "leftmost aligned position, as in preseq",
    "preseq-pe": "aligned start and end, as in preseq -pe",
}
BED_LINES = {"reads": "strand and 5' end", "fragments": "strand and both ends"}


@dataclass(frozen=True)
class Identity:
    """`umi`, `cell` and `gene` name SAM tags. With `cell`, position plays no part.

    `bed` says whether a BED line is a read or a fragment, in place of the guess from lengths.
    `seg_len` is the longest pair that the key preseq-pe joins.
    """

    key: str = "molecule"
    umi: str | None = None
    cell: str | None = None
    gene: str | None = None
    bed: str | None = None
    seg_len: float = 5000

    def __post_init__(self) -> None:
        choose(KEYS, self.key, "key")
        if self.bed:
            choose(BED_LINES, self.bed, "kind of BED line")
        for tag in self.tags:
            if not re.fullmatch("[A-Za-z][A-Za-z0-9]", tag):
                raise InputError(f"A SAM tag has two characters, such as RX or CB; found {tag!r}.")
        if self.gene and not self.cell:
            raise InputError("--gene counts molecules in cells. Name the barcode too: --cell CB")
        if self.cell and self.key != "molecule":
            raise InputError("With --cell, position plays no part. Leave out --key.")

    @property
    def tags(self) -> tuple[str, ...]:
        """The tags that are part of the key."""
        if self.cell:
            return (self.cell, self.umi or "UB", self.gene or "GX")
        return (self.umi,) if self.umi else ()

    def __str__(self) -> str:
        if self.cell:
            return "cell barcode ({}), UMI ({}) and gene ({})".format(*self.tags)
        return KEYS[self.key] + f", with the UMI in {self.umi}" * bool(self.umi)

    def check_applies(self, form: str, path: Path) -> None:
        if self.tags and form not in ALIGNMENTS:
            raise InputError(f"{path} is a {form} file, which has no tags for --umi or --cell.")
