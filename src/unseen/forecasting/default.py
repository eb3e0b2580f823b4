"""Choose and fit the default model for a sample, or for many in one go."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np

from unseen.forecasting.further_units import FurtherUnits, in_bundles, presence_in_units
from unseen.forecasting.independent import IndependentDraws, Refilled
from unseen.forecasting.mixtures import Mixtures
from unseen.forecasting.ordered import InTurn, OrderedDraws, TooShortToTell
from unseen.forecasting.ordered_signs import Blocks
from unseen.forecasting.totals import FromTotals, has_only_totals
from unseen.values.arguments import Floats, as_counts
from unseen.values.errors import InputError
from unseen.values.estimate import Band
from unseen.values.notes import Note
from unseen.values.replicates import Replicates
from unseen.values.spectrum import Spectrum, check_sample
from unseen.values.stream import Stream

DEFAULT_NAMES = (
    "default",
    IndependentDraws.method,
    OrderedDraws.method,
    FromTotals.method,
    FurtherUnits.METHOD,
)
# More samples than this at once would gain no speed, and leave the processor's cache.
TOGETHER = 256
GROUPED = Note(
    "grouped",
    "The draws are sorted or grouped by kind, so their order says nothing. "
    "The answer is for a random further sample. If they came so and never return, as sessions "
    "do, say that they are ordered.",
)
NO_CLUMPING = Note(
    "order-random", "The order shows no sign of bursts or drift, so it made no difference."
)


class Model(Hashable, Protocol):
    """What a fit says about further sampling. Every default answer asks one, so they agree.

    `t` is a flat array: further effort, in multiples of the sample's.
    """

    @property
    def method(self) -> str: ...

    @property
    def notes(self) -> tuple[Note, ...]: ...

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        """The kinds that will newly reach `at_least` sightings, with prediction limits."""

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        """The mean number of new kinds, with limits for that mean."""

    def chance_new(self, t: Floats, confidence: float) -> Band:
        """The chance that the draw after all that is of a kind not seen until then."""


def default_model(sample: Spectrum, max_kinds: float | None = None) -> Model:
    """Fit the default model. Recent fits are kept, so further questions cost no second fit."""
    check_sample(sample)
    if isinstance(sample, Stream):
        return _in_order(sample, checked_total(sample, max_kinds))
    if has_only_totals(sample):
        return _from_totals(sample, checked_total(sample, max_kinds))
    if sample.replicates:
        return _of_units(sample, sample.replicates, checked_total(sample, max_kinds))
    return independent_model(sample, max_kinds)


def independent_model(sample: Spectrum, max_kinds: float | None = None) -> IndependentDraws:
    """Fit the model of independent draws, whatever their order or their units."""
    total, batch = checked_total(sample, max_kinds), _BATCH.get()
    sample = sample.independent()
    if batch and id(sample) in batch.places and not _refills(sample):
        return batch.model(sample, total)
    return _alone(sample, total)


@contextmanager
def fitted_together(samples: Iterable[object]) -> Iterator[None]:
    """Within this, a sample that needs the model is fitted in one go with its neighbours."""
    spectra = [each.independent() for each in samples if isinstance(each, Spectrum)]
    token = _BATCH.set(_Batch(spectra, {id(each): i for i, each in enumerate(spectra)}))
    try:
        yield
    finally:
        _BATCH.reset(token)


def checked_total(sample: Spectrum, max_kinds: float | None) -> int | None:
    if max_kinds is None:
        return None
    total = as_counts(max_kinds, "max_kinds")
    if total.ndim or total < sample.kinds:
        raise InputError(
            f"max_kinds must be one number, and at least the {sample.kinds:,} kinds that were "
            f"seen; found {total}. Misspelt labels and sequencing errors can add kinds."
        )
    return int(total)


def resolved(sample: Spectrum, method: str | None) -> tuple[Spectrum, str | None]:
    """Take the default's printed names as no method.

    That for independent draws drops the order and the units.
    """
    if method == IndependentDraws.method and (sample.replicates or is_in_order(sample)):
        sample = sample.independent()
    return sample, None if method in DEFAULT_NAMES else method


def order_matters(sample: Spectrum) -> bool:
    """Say whether the sample has an order that changes its answers."""
    blocks = _blocks(sample, sample.replicates) if is_in_order(sample) else None
    return bool(blocks and (blocks.order_shows or blocks.in_turn))


def is_in_order(sample: Spectrum) -> bool:
    if isinstance(sample, Stream):
        return not sample.grouped
    return bool(sample.replicates and sample.replicates.ordered)


# Equal spectra may have different units, so those are part of each key.
@lru_cache(maxsize=8)
def _blocks(sample: Spectrum, replicates: Replicates | None) -> Blocks:
    return Blocks(sample)


@lru_cache(maxsize=8)
def _of_units(sample: Spectrum, replicates: Replicates, max_kinds: int | None) -> Model:
    presence = draws = independent_model(sample, max_kinds)
    held, bundled = sample, in_bundles(sample, draws, replicates)
    if not sample.units:
        held = presence_in_units(sample, bundled)
        presence = _alone(held, max_kinds)
    in_order = _next(sample, presence) if order_matters(sample) else None
    presence = bundled if sample.units else in_bundles(held, presence, replicates)
    model: Model = FurtherUnits(sample, bundled, presence, in_order)
    if replicates.ordered and not in_order:
        text = (
            "The order shows no sign of bursts or drift. "
            "The limits allow for some too slight to show."
        )
        model = OrderSetAside(model, NO_CLUMPING.reworded(text))
    return model if max_kinds is None else _Bounded(model, sample, max_kinds)


def _next(sample: Spectrum, shuffled: IndependentDraws) -> InTurn | OrderedDraws:
    blocks = _blocks(sample, sample.replicates)
    all_came = blocks.in_turn and blocks.dry_spell
    return InTurn(blocks) if all_came else OrderedDraws(blocks, shuffled)


@lru_cache(maxsize=256)
def _alone(sample: Spectrum, max_kinds: int | None) -> IndependentDraws:
    if _refills(sample):
        return Refilled(sample, max_kinds)
    return IndependentDraws(sample, Mixtures.of([sample], max_kinds))


def _refills(sample: Spectrum) -> bool:
    """The network puts kinds back by itself where a sample's own counts fall off a cliff."""
    return bool(sample.diagnosis.gap and (sample.origin or not sample.diagnosis.filtered))


@lru_cache(maxsize=256)
def _from_totals(sample: Spectrum, max_kinds: int | None) -> Model:
    model = FromTotals(sample)
    return model if max_kinds is None else _Bounded(model, sample, max_kinds)


@lru_cache(maxsize=64)
def _in_order(stream: Stream, max_kinds: int | None) -> Model:
    shuffled = independent_model(stream, max_kinds)
    doubt = 0 if stream.grouped else _blocks(stream, None).doubt
    model: Model
    if order_matters(stream):
        model = _next(stream, shuffled)
    elif doubt:
        model = TooShortToTell(shuffled, _next(stream, shuffled), doubt)
    else:
        return OrderSetAside(shuffled, GROUPED if stream.grouped else NO_CLUMPING)
    return model if max_kinds is None else _Bounded(model, stream, max_kinds)


@dataclass
class _Batch:
    samples: list[Spectrum]
    places: dict[int, int]
    """By the identity of each sample."""
    fitted: dict[tuple[int, int | None], list[IndependentDraws]] = field(default_factory=dict)

    def model(self, sample: Spectrum, max_kinds: int | None) -> IndependentDraws:
        block, row = divmod(self.places[id(sample)], TOGETHER)
        if (block, max_kinds) not in self.fitted:
            samples = self.samples[block * TOGETHER :][:TOGETHER]
            fits = Mixtures.of(samples, max_kinds)
            models = [IndependentDraws(each, fits, i) for i, each in enumerate(samples)]
            self.fitted = {key: kept for key, kept in self.fitted.items() if key[0] == block}
            self.fitted[block, max_kinds] = models
        return self.fitted[block, max_kinds][row]


_BATCH: ContextVar[_Batch | None] = ContextVar("batch", default=None)


@dataclass(frozen=True)
class OrderSetAside:
    """The spectrum's own answers, with the reason why."""

    model: Model
    reason: Note

    @property
    def method(self) -> str:
        return self.model.method

    @property
    def notes(self) -> tuple[Note, ...]:
        return (self.reason, *self.model.notes)

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        return self.model.new_kinds(t, confidence, at_least)

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        return self.model.expected_kinds(t, confidence)

    def chance_new(self, t: Floats, confidence: float) -> Band:
        return self.model.chance_new(t, confidence)


class _Bounded:
    """The answers of a model that has no rates to raise, cut off at a known total of kinds."""

    def __init__(self, model: Model, sample: Spectrum, max_kinds: int) -> None:
        self._model, self._sample, self._max_kinds = model, sample, max_kinds
        self.method, self.notes = model.method, model.notes

    def new_kinds(self, t: Floats, confidence: float, at_least: int = 1) -> Band:
        room = self._max_kinds - self._sample.f[self._sample.k >= at_least].sum()
        return Band(*np.minimum(self._model.new_kinds(t, confidence, at_least), room))

    def expected_kinds(self, t: Floats, confidence: float) -> Band:
        room = self._max_kinds - self._sample.kinds
        return Band(*np.minimum(self._model.expected_kinds(t, confidence), room))

    def chance_new(self, t: Floats, confidence: float) -> Band:
        value, low, high = np.less(
            self.new_kinds(t, confidence), self._max_kinds - self._sample.kinds
        )
        return Band(*np.multiply(self._model.chance_new(t, confidence), [value, high, low]))
