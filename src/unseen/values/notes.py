"""What to know about an answer, as data, and the small phrases that say it."""

from collections.abc import Iterable
from typing import Any, Self

MOST_NAMED = 6


class Note(str):
    """A sentence for people, with a `code` and `figures` for programs.

    >>> note = Note("past-horizon", "t = 9 is past the horizon, t = 2.5.", t=9, horizon=2.5)
    >>> note.code, note.figures["horizon"]
    ('past-horizon', 2.5)
    """

    code: str
    figures: dict[str, Any]
    gist = ""
    """Words without one sample's figures, for a line that several samples share."""

    def __new__(cls, code: str, text: str, /, **figures: Any) -> Self:
        note = super().__new__(cls, text)
        note.code, note.figures = code, figures
        return note

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)

    def reworded(self, text: str) -> "Note":
        """Say the same in other words."""
        return Note(self.code, text, **self.figures)

    def with_gist(self, gist: str) -> "Note":
        note = self.reworded(self)
        note.gist = gist
        return note

    def about(self, subject: str) -> "Note":
        """Say which of several samples or files the note is about."""
        return Note(self.code, f"{subject}: {self}", **self.figures | {"about": subject})


class SharedNote(Note):
    """Says what holds for all samples, such as how kinds are related, so it is about none."""

    def about(self, subject: str) -> Note:
        return self


def number_of(amount: int, noun: str) -> str:
    """Write "1 kind" or "2,500 kinds"."""
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def shortened(text: str, longest: int = 60) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."


def listing(names: Iterable[str], most: int = MOST_NAMED, longest: int = 60) -> str:
    """Name the first few, and count the rest.

    >>> listing("abcdefgh")
    'a, b, c, d, e, f and 2 more'
    """
    every = list(names)
    named = ", ".join(shortened(name, longest) or "(unnamed)" for name in every[:most])
    return named + (f" and {len(every) - most:,} more" if every[most:] else "")


def left_out(noun: str, names: Iterable[str]) -> list[str]:
    """Remark on what was left out, if anything was."""
    every = list(names)
    return [f"left out the {noun}{'s' * (len(every) > 1)} {listing(every)}"] if every else []


def rows_left_out(amount: int, reason: str) -> list[str]:
    return [f"left out {number_of(amount, 'row')} {reason}"] if amount else []
