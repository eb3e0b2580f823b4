"""Choose and fit the default model for a sample."""

from dataclasses import dataclass
from functools import lru_cache

from unseen.forecasting.independent import IndependentDraws
from unseen.forecasting.ordered import OrderedDraws
from unseen.forecasting.ordered_signs import order_shows
from unseen.forecasting.outlook import Outlook
from unseen.values.arguments import Floats
from unseen.values.estimate import Band
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample
from unseen.values.stream import Stream

DEFAULT_NAMES = ("default", IndependentDraws.method, OrderedDraws.method)
GROUPED = Note(
    "grouped",
    "The draws are sorted or grouped by kind, so their order says nothing. "
    "The answer is for a random further sample.",
)
NO_CLUMPING = Note(
    "order-random", "The order shows no sign of bursts or drift, so it made no difference."
)


def outlook(sample: Spectrum) -> Outlook:
    """Fit the default model. Recent fits are kept, so further questions cost no second fit."""
    check_sample(sample)
    return fitted(sample)


def resolved(sample: Spectrum, method: str | None) -> tuple[Spectrum, str | None]:
    """Take the default's printed names as no method. That for independent draws drops the order."""
    if method == IndependentDraws.method and isinstance(sample, Stream) and order_matters(sample):
        sample = sample.unordered()
    return sample, None if method in DEFAULT_NAMES else method


def order_matters(sample: Spectrum) -> bool:
    """Say whether this is a Stream whose answers differ from its spectrum's."""
    return isinstance(sample, Stream) and not sample.grouped and order_shows(sample)


@lru_cache(maxsize=256)
def fitted(sample: Spectrum) -> Outlook:
    if not isinstance(sample, Stream):
        return IndependentDraws(sample)
    shuffled = fitted(sample.unordered())
    if order_matters(sample):
        return OrderedDraws(sample, shuffled)
    return _OrderSetAside(shuffled, GROUPED if sample.grouped else NO_CLUMPING)


@dataclass(frozen=True)
class _OrderSetAside:
    """The spectrum's own answers, with the reason why."""

    model: Outlook
    reason: Note

    @property
    def method(self) -> str:
        return self.model.method

    @property
    def notes(self) -> tuple[Note, ...]:
        return (self.reason, *self.model.notes)

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        return self.model.new_kinds(t, confidence, at_least)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        return self.model.chance_new(t, confidence)
