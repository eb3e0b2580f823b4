"""What a fitted model says about further sampling.

`forecast`, `horizon`, `effort` and `coverage` all ask an Outlook, so they never disagree.
"""

from typing import Protocol

from unseen.values.arguments import Floats
from unseen.values.estimate import Band
from unseen.values.notes import Note


class Outlook(Protocol):
    """In both questions `t` is a flat array: further effort, in multiples of the sample's."""

    @property
    def method(self) -> str: ...

    @property
    def notes(self) -> tuple[Note, ...]: ...

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        """The kinds that will newly reach `at_least` sightings, with prediction limits."""

    def chance_new(self, t: Floats, confidence: float) -> Band:
        """The chance that the draw after all that is of a kind not seen until then."""
