"""Sightings of labelled kinds at places: what every shape of input is reduced to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from unseen.reading.labels import JOINT, Naming
from unseen.values.arguments import Integers, encode
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts

BLANK_SAMPLE = "(blank)"


class Place(NamedTuple):
    """Where sightings were made. For presence data, each place is one sampling unit."""

    sample: str
    unit: str = ""


class Grouping(NamedTuple):
    """The samples that the places are gathered into."""

    names: list[str]
    sample_of_place: Integers
    units: Sequence[int | None]
    by_presence: bool


class Labels(Protocol):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[str]: ...


class Sightings(Protocol):
    """A Tally, or its like that stays inside DuckDB."""

    @property
    def places(self) -> list[Place]: ...

    def spectra(self, grouping: Grouping) -> list[Spectrum | None]: ...

    def in_memory(self) -> "Tally": ...


@dataclass(frozen=True)
class Tally:
    """Entry i says that `labels[kind[i]]` was seen `count[i]` times at `places[place[i]]`."""

    labels: Labels
    places: list[Place]
    kind: NDArray[np.integer[Any]]
    place: Integers
    count: Integers
    ordered: bool = False
    naming: Naming | None = None
    """The rules for labels. Words and characters need none."""

    def relabelled(self, labels: Iterable[str]) -> "Tally":
        """Rename the kinds. Equal labels merge. Entries with no label, place or count go."""
        distinct, codes = encode(chain([""], labels))
        kind = codes[1:][self.kind] - 1
        kept = (kind >= 0) & (self.place >= 0) & (self.count > 0)
        entries = {"kind": kind[kept], "place": self.place[kept], "count": self.count[kept]}
        return replace(self, labels=distinct[1:], **entries)

    def named(self, counted: bool) -> tuple["Tally", list[str]]:
        """Apply the rules for labels to a tally of raw cells."""
        if self.naming is None:
            return self.relabelled(self.labels), []
        draws = np.bincount(self.kind, self.count * (self.place >= 0), len(self.labels))
        largest = int(self.count.max(initial=0)) if counted else 0
        labels, remarks = self.naming.labels(list(self.labels), draws.tolist(), largest)
        return self.relabelled(labels), remarks

    def in_memory(self) -> "Tally":
        return self

    def kinds_seen(self) -> int:
        return int(np.count_nonzero(np.bincount(self.kind)))

    def spectra(self, grouping: Grouping) -> list[Spectrum | None]:
        if self.ordered and not any(grouping.units):
            from unseen.values.stream import Stream

            kinds = (self._draws(entries) for entries in self._entries(grouping))
            return [Stream(draws) if draws.size else None for draws in kinds]
        return [
            Spectrum.from_counts(counts, units=units) if counts.size else None
            for _, counts, units in self._checked_sums(grouping)
        ]

    def counts(self, grouping: Grouping) -> list[Counts | None]:
        labels = np.array([label.replace(JOINT, " | ") for label in self.labels], dtype=object)
        found: list[Counts | None] = []
        for kinds, sums, units in self._checked_sums(grouping):
            counts = Counts(zip(labels[kinds].tolist(), sums.tolist(), strict=True))
            counts.units = units
            found.append(counts or None)
        return found

    def _entries(self, grouping: Grouping) -> Iterator[slice | Integers]:
        """Select the entries of each sample, in their order."""
        if len(grouping.names) == 1:
            return iter([slice(None)])
        sample = grouping.sample_of_place[self.place]
        order = np.argsort(sample.astype(np.min_scalar_type(len(grouping.names))), kind="stable")
        edges = np.append(0, np.bincount(sample, minlength=len(grouping.names)).cumsum())
        return (order[start:stop] for start, stop in pairwise(edges))

    def _draws(self, entries: slice | Integers) -> NDArray[np.integer[Any]]:
        kind, count = self.kind[entries], self.count[entries]
        return np.repeat(kind, count) if count.max(initial=1) > 1 else kind

    def _checked_sums(self, grouping: Grouping) -> Iterator[tuple[Integers, Integers, int | None]]:
        for (kinds, sums), units in zip(self._sums(grouping), grouping.units, strict=True):
            if units and sums.max(initial=0) > units:
                # The Spectrum refuses this, and names the kind if it is given the label.
                label = list(self.labels)[kinds[sums.argmax()]]
                Spectrum.from_counts({label: sums.max()}, units=units)
            yield kinds, sums, units

    def _sums(self, grouping: Grouping) -> Iterator[tuple[Integers, Integers]]:
        """Yield the kinds of each sample with their counts."""
        for entries in self._entries(grouping):
            kind = self.kind[entries].astype(np.int64, copy=False)
            if grouping.by_presence:
                pairs = np.sort(kind * len(self.places) + self.place[entries])
                distinct = pairs[np.diff(pairs, prepend=-1) > 0]
                yield np.unique(distinct // len(self.places), return_counts=True)
            elif 8 * len(kind) < len(self.labels):
                kinds, codes = np.unique(kind, return_inverse=True)
                yield kinds, np.bincount(codes, self.count[entries]).astype(np.int64)
            else:
                sums = np.bincount(kind, self.count[entries]).astype(np.int64)
                yield np.flatnonzero(sums), sums[sums > 0]


def constant(value: int, length: int) -> Integers:
    """Return an array of one value that takes no memory."""
    return np.broadcast_to(np.int64(value), length)


def joined(tallies: Sequence[Tally]) -> tuple[Tally, list[str]]:
    """Put tallies end to end, matching their kinds and places by name."""
    places, place_codes = encode(place for tally in tallies for place in tally.places)
    kinds, spots, first_kind, first_place = [], [], 0, 0
    for tally in tallies:
        kinds.append(tally.kind.astype(np.int64) + first_kind)
        spots.append(place_codes[tally.place + first_place])
        first_kind, first_place = first_kind + len(tally.labels), first_place + len(tally.places)
    return Tally(
        labels=[label for tally in tallies for label in tally.labels],
        places=places,
        kind=np.concatenate(kinds),
        place=np.concatenate(spots),
        count=np.concatenate([tally.count for tally in tallies]),
        ordered=all(tally.ordered for tally in tallies),
        naming=max((tally.naming for tally in tallies), key=lambda n: bool(n and n.species)),
    ).named(counted=False)


@dataclass(frozen=True)
class Part:
    """What one file, sheet or frame gave: sightings, or spectra if its kinds have no labels."""

    source: str
    how: str
    found: Sightings | dict[str, Spectrum | None]
    remarks: Sequence[str] = ()
    # A long table has no row for a unit where nothing was seen. A wide one lists them all.
    lists_empty_places: bool = True
    notes: Sequence[str] = ()
    """Whole sentences, where `remarks` are clauses."""
