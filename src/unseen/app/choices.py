"""What a user has chosen so far. The server keeps it, and the page sends one action at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

MOST_UNDONE = 30


class Action(NamedTuple):
    """A control that was used: its name and its value."""

    name: str
    value: str = ""
    narrow: bool = False
    """Whether the window needs a narrow figure."""


@dataclass(frozen=True)
class Reading:
    """Which uploads to read, and how."""

    files: tuple[str, ...] = ()
    metadata: str | None = None
    """The upload that describes the samples."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `unseen.read`. The page picks among those offered, and can send none itself."""
    roles: Mapping[int, str] | None = None
    """The roles of the columns, as the user last set them."""
    lacking: bool = False
    """Whether those roles are too few for a reading. The options are then the last that held."""
    terms: str = ""
    """The user's words for kinds and draws, as `--terms` takes them."""


@dataclass(frozen=True)
class Choices:
    reading: Reading = field(default_factory=Reading)
    earlier: tuple[Reading, ...] = ()
    """The readings to go back to."""
    screen: str = "table"
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The question, and the values of its controls."""
    lent: tuple[str, ...] = ()
    """Examples and pasted cells: the files that the user lacks, and needs for the command."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.reading.files, *filter(None, [self.reading.metadata]))

    def with_file(self, name: str, part: str = "") -> "Choices":
        """Add an upload, as "metadata", as "pasted" cells, or else as a file of counts."""
        if part == "metadata":
            return self.with_files(self.reading.files, name)
        added = self.with_files((*self.reading.files, name), self.reading.metadata)
        return replace(added, screen="table", lent=self.lent + (name,) * (part == "pasted"))

    def with_files(self, files: tuple[str, ...], metadata: str | None) -> "Choices":
        """Options outlast only the files that they were chosen for."""
        old = self.reading
        kept = old.options if {*files} & {*old.files} else {}
        stale = ("group", "metadata_sheet") * (metadata != old.metadata)
        options = {name: value for name, value in kept.items() if name not in stale}
        return replace(self, reading=Reading(files, metadata, options, terms=old.terms), earlier=())

    def read_as(
        self,
        options: Mapping[str, Any],
        roles: Mapping[int, str] | None = None,
        lacking: bool = False,
    ) -> "Choices":
        given = {name: value for name, value in options.items() if value not in (None, (), "")}
        reading = replace(self.reading, options=given, roles=roles, lacking=lacking)
        return replace(self, reading=reading, earlier=(*self.earlier, self.reading)[-MOST_UNDONE:])

    def undone(self) -> "Choices":
        last = self.earlier[-1] if self.earlier else self.reading
        return replace(self, reading=last, earlier=self.earlier[:-1])


class Reply(NamedTuple):
    choices: Choices
    content: bytes = b""
    name: str = ""
    """The name of a download. Without one, the content is a screen."""
    refusal: str = ""


class Example(NamedTuple):
    title: str
    about: str
    files: tuple[str, ...]
    question: str


EXAMPLES = {
    "beetles": Example(
        "Beetles of three forests", "Sites with unequal effort", ("beetles.csv",), "compare"
    ),
    "meadows": Example(
        "Mown, grazed and wild meadows", "A treatment, in 18 plots", ("meadows.csv",), "treatment"
    ),
    "pitfalls": Example("Pitfall traps", "A table that leaves a doubt", ("pitfalls.csv",), "more"),
    "plate": Example(
        "Five sequencing libraries",
        "Histograms of duplicate reads",
        ("A1.hist", "A2.hist", "A3.hist", "B1.hist", "B2.hist"),
        "depth",
    ),
}
