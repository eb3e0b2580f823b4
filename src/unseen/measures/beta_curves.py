"""Beta against coverage, for many sets of sites: rarefied, extrapolated, and at its end."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from unseen.measures.compare import highest_told
from unseen.measures.hill import population
from unseen.measures.hill.answers import OUT_OF_REACH
from unseen.measures.hill.ends import End, ends, site_counts
from unseen.measures.hill.items import Unrelated
from unseen.measures.hill.partition import Partition
from unseen.measures.hill.rarest import Rarest, fitted_together
from unseen.measures.hill.related import (
    RelatedSpectrum,
    few_units,
)
from unseen.values.arguments import Floats
from unseen.values.errors import InputError, MethodError
from unseen.values.notes import Note, SharedNote, listing

# Sets go through the model together until they hold this many items.
TOGETHER = 2**16
# While the common coverage is found, sets with this many items in all are kept for their answers.
MOST_KEPT = 2**22
# A size under this has met the start of its curve.
ONE_DRAW = 1.01
# A set holds the others back if it lacks this many times the coverage that the median set does.
HOLDS_BACK = 3

ALONE = "Beta diversity needs two or more sites, and this group has one."
FAR = Note(
    "far-beyond",
    "This coverage takes more than twice the samples, where the limits rest on the model.",
)
RAISED = Note(
    "under-one-draw",
    "Where a single draw gives more than this coverage, sites are compared at its coverage.",
)
ONLY_BETA = Note(
    "only-beta",
    "For whole populations, beta is estimated directly. For gamma and alpha, use diversity.",
)


class Answer(NamedTuple):
    bands: Floats
    """By order, measure (gamma, alpha, beta), field (value, low, high) and coverage."""
    notes: list[tuple[Note, ...]]
    """For each coverage."""


class Partitions:
    """Each set's Partition, or the reason why it has none."""

    def __init__(
        self,
        samples: Mapping[str, Any],
        sets: list[list[str]],
        confidence: float | None,
        chao: bool,
        seed: int,
    ) -> None:
        self.samples, self.sets = samples, sets
        self.confidence, self.chao, self.seed = confidence, chao, seed
        self._kept: deque[Partition | MethodError] = deque()
        self._limiting: list[str] | None = None

    def common_coverage(self, report: Callable[[float], object]) -> Floats:
        reached, refusals, items = {}, [], 0
        for place, found in enumerate(self._made(0)):
            if isinstance(found, Partition):
                reached[place] = found.coverage_after(np.array([2.0]))[0]
                items += found.items
            else:
                refusals.append(found)
            if items <= MOST_KEPT or not place:
                self._kept.append(found)
            report((place + 1) / len(self.sets))
        if not reached:
            raise refusals[0]
        lowest = min(reached, key=reached.__getitem__)
        if 1 - reached[lowest] > HOLDS_BACK * max(1 - np.median([*reached.values()]), 0.05):
            self._limiting = self.sets[lowest]
        draws = sum(self.samples[name].draws for name in self.sets[lowest])
        return np.array([min(reached[lowest], 1 if self.chao else highest_told(draws))])

    def answers(self, orders: list[float], levels: Floats, beyond: bool) -> Iterator[Answer]:
        """The `levels` may lie `beyond` twice the effort. A level of 1 is the curve's end."""
        present, whole = [s for s in self.samples.values() if s is not None], levels == 1
        species = isinstance(present[0].kinship, Unrelated) and not self.chao
        if whole.any() and not (species and {*orders} <= {*population.ORDERS}):
            raise InputError(
                "Beta needs a coverage below 1, except for species at q = 0, 1 and 2 by the "
                "default method."
            )
        sites = site_counts(self.samples)
        tied = (species and beyond) or (not self.chao and any(s.in_plots for s in sites.values()))
        each_end = ends(sites, [s for s in self.sets if s[1:]], self.confidence or 0.95)
        rest = self._made(len(self._kept))
        for names in self.sets:
            end = next(each_end) if tied and names[1:] else None
            bands = np.full((len(orders), 3, 3, len(levels)), np.nan)
            notes: list[tuple[Note, ...]] = []
            if not whole.all():
                found = self._kept.popleft() if self._kept else next(rest)
                if isinstance(found, MethodError):
                    notes = [(found.note,)] * len(levels)
                else:
                    bands[..., ~whole], notes = self._curve(
                        found, names, orders, levels[~whole], end
                    )
            remarks: tuple[Note, ...] = (MethodError(ALONE).note,)
            if end and whole.any():
                bands[:, 2] = np.where(whole, end.beta[np.array(orders, int), :, None], bands[:, 2])
                own = (note for q in orders for note in population.remarks(end.sites, q))
                remarks = (*dict.fromkeys(own), ONLY_BETA)
            if not self.confidence:
                bands[:, :, 1:] = np.nan
            yield Answer(bands, [remarks if each else notes.pop(0) for each in whole])

    def _curve(
        self,
        found: Partition,
        names: list[str],
        orders: list[float],
        levels: Floats,
        end: End | None,
    ) -> Answer:
        sizes, raised = found.sizes_at(levels), np.zeros(len(levels), bool)
        if not self.chao and (sizes < ONE_DRAW).any():
            raised = levels < (least := found.least_coverage())
            sizes = found.sizes_at(np.maximum(levels, least))
        lost, notes = np.isnan(sizes.sum(axis=0)), tuple(dict.fromkeys(self._remarks(found, names)))
        far = (sizes[0] > 2.001 * found.pooled.n) | (sizes[1] > 2.001 * found.joint.n)
        sizes[:, lost], bands = 1, np.full((len(orders), 3, 3, len(levels)), np.nan)
        for band, q in zip(bands, orders, strict=True):
            if self.confidence:
                band[:] = found.split(q, sizes)
            else:
                band[:, 0] = found.values(q, sizes)
        bands[..., lost] = np.nan
        if end:
            bands = end.without_clumps(bands, orders)
        if end and far.any() and isinstance(found.joint.kinship, Unrelated):
            reached = found.coverage_after(np.array([2.0]))
            bands = end.approached(bands, orders, ((levels - reached) / (1 - reached)).clip(0))
        reach = np.transpose([lost, far, raised]).tolist()
        return Answer(bands, [(*notes, *compress((OUT_OF_REACH, FAR, RAISED), r)) for r in reach])

    def _made(self, start: int) -> Iterator[Partition | MethodError]:
        batch: deque[Partition | MethodError] = deque()
        lists, items = list[Rarest](), 0
        for place, names in enumerate(self.sets[start:], start + 1):
            try:
                sites = _usable(self.samples, names, self.chao)
                found = Partition(sites, self.confidence or 0.95, self.chao, self.seed)
                if not self.confidence:
                    found.drop_limits()
                batch.append(found)
                lists += found.pooled, found.joint
                items += found.items
            except MethodError as error:
                batch.append(error)
            if items >= TOGETHER or place == len(self.sets):
                for each, model in zip(lists, fitted_together(lists) if lists else [], strict=True):
                    each.model = model
                lists, items = [], 0
                while batch:
                    yield batch.popleft()

    def _remarks(self, found: Partition, names: list[str]) -> Iterator[Note]:
        yield from (note for note in found.sites[0].notes if isinstance(note, SharedNote))
        for name in names:
            site = self.samples[name]
            own = (*site.diagnosis.notes, *few_units(site.units_of_part))
            yield from (note.about(name) for note in own)
        if names == self._limiting:
            yield Note(
                "limiting-sites",
                f"The common coverage is set by {listing(names)}, and is far lower than most sites "
                "reach. Leave out the smallest samples, or ask for a coverage.",
            )
        presence = bool(found.joint.units)
        if found.unequal and self.chao and presence:
            text = f"Only the first {found.least:,} units of each site are used."
            yield Note("first-units", text, units=found.least)
        elif found.unequal and not self.chao:
            size = f", of {found.least:,} {'units' if presence else 'draws'}"
            size = size if len(self.sets) == 1 else " beside it"
            text = f"So that sites weigh the same, each is thinned to the smallest sample{size}."
            yield Note("thinned", text, size=found.least)


def _usable(samples: Mapping[str, Any], names: list[str], chao: bool) -> list[RelatedSpectrum]:
    if len(names) < 2:
        raise MethodError(ALONE)
    for name in names:
        if samples[name].diagnosis.filtered and not chao:
            raise MethodError(
                f"{name} seems to have lost its rarest kinds, so no coverage can be told. "
                "Use unfiltered counts, or the method chao to take them as they are."
            )
    if single := [name for name in names if samples[name].diagnosis.sample.size < 2]:
        raise MethodError(
            f"Too small for beta, with a single draw or unit: {listing(single)}. "
            "Pool the samples with --group, or leave those out with --ignore."
        )
    if not chao and all(samples[name].part.counts.max() == 1 for name in names):
        raise MethodError("No kind was seen twice at any one site, so no coverage can be told.")
    return [samples[name] for name in names]
