"""Several sites side by side: how many kinds have each pattern of counts."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from unseen.diagnosis import Diagnosis
from unseen.values.arguments import Floats, Integers, as_counts
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

# What `unseen.read_counts` returns, or for each name a {kind: count} or a list of counts.
LabelledSites = Mapping[str, Any]
# The number of sampling units: one for all sites, or one for each name.
Units = int | Mapping[str, int] | None

MOST_CELLS = 5 * 10**7


class Site(NamedTuple):
    name: str
    kinds: Integers
    """The numbers that stand for the labels of its kinds, the same at every site."""
    counts: Integers
    diagnosis: Diagnosis

    @property
    def sample(self) -> Spectrum:
        return self.diagnosis.sample

    @property
    def notes(self) -> tuple[Note, ...]:
        return tuple(note.about(self.name) for note in self.diagnosis.notes)


@dataclass(frozen=True)
class Joint:
    """The joint spectrum: `f[i]` kinds were seen `x[i, j]` times at site j."""

    sites: Sequence[Site]
    x: Floats
    f: Floats

    @staticmethod
    def of(sites: Sequence[Site]) -> "Joint":
        # Kinds with the same counts get the same 64-bit code, and others as good as never.
        codes = np.zeros(max(site.kinds.max() for site in sites) + 1, dtype=np.int64)
        for site, multiplier in zip(sites, _multipliers(len(sites)), strict=True):
            codes[site.kinds] += site.counts * multiplier
        patterns, f = np.unique(codes[codes != 0], return_counts=True)
        if len(f) * len(sites) > MOST_CELLS:
            raise InputError(
                f"{len(sites):,} sites by {len(f):,} patterns of counts is more than the limit of "
                f"{MOST_CELLS:,} cells. Pool the sites into groups, or take fewer at a time."
            )
        rows, x = np.searchsorted(patterns, codes), np.zeros((len(sites), len(f)))
        for column, site in zip(x, sites, strict=True):
            column[rows[site.kinds]] = site.counts
        return Joint(sites, x.T, f.astype(float))

    def pooled(self) -> Spectrum:
        """Merge the sites into one sample."""
        k, classes = np.unique(self.totals, return_inverse=True)
        units = int(self.sizes.sum()) if self.presence else None
        f = np.bincount(classes, self.f)
        return Spectrum(dict(zip(k.tolist(), f.tolist(), strict=True)), units=units)

    @cached_property
    def totals(self) -> Floats:
        """Each pattern's count at all sites together."""
        return np.asarray(self.x.sum(axis=1))

    @cached_property
    def draws(self) -> Floats:
        return self.f @ self.x

    @cached_property
    def sizes(self) -> Floats:
        """The effort at each site: units for presence data, otherwise draws."""
        return np.array([site.sample.size for site in self.sites], dtype=float)

    @property
    def presence(self) -> bool:
        return self.sites[0].sample.units is not None

    @property
    def filtered(self) -> bool:
        return any(site.diagnosis.filtered for site in self.sites)

    @property
    def notes(self) -> tuple[Note, ...]:
        return tuple(note for site in self.sites for note in site.notes)


@lru_cache(maxsize=4)
def _multipliers(sites: int) -> Integers:
    return np.random.default_rng(0).integers(-(2**63), 2**63, sites) | 1


def aligned(sites: LabelledSites, units: Units = None) -> dict[str, Site | None]:
    """Match the kinds of all sites by label, or by place in lists. An empty site gives None."""
    if isinstance(sites, Spectrum) or not isinstance(sites, Mapping):
        raise InputError(
            f"Expected counts by site, not a {type(sites).__name__}. Pass "
            'unseen.read_counts(source), or a dict such as {"pond": {"newt": 2}, "bog": ...}.'
        )
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    found: dict[str, Site | None] = {}
    layouts = set()
    for name in getattr(sites, "names", sites):
        given = sites.get(name)
        if given is None:
            found[name] = None
            continue
        labels, counts = _labels_and_counts(name, given)
        layouts.add(labels if isinstance(labels, range) else None)
        kinds = np.fromiter(map(numbers.__getitem__, labels), np.int64, len(counts))
        found[name] = _site(name, labels, kinds, counts, _units(name, given, units))
    if len(layouts) > 1:
        raise InputError(
            "Lists of counts must have one place for each kind, the same at every site. "
            "Otherwise give every site as {kind: count}."
        )
    if len({site.sample.units is None for site in found.values() if site}) > 1:
        raise InputError("Some sites hold counts and others presence in units. Use one or other.")
    return found


def without_empty(found: Mapping[str, Site | None]) -> tuple[list[Site], tuple[Note, ...]]:
    """Return the sites that have counts, and a note for each of the others."""
    notes = (
        Note("empty-site", f"{name} is empty, and is left out.", site=name)
        for name, site in found.items()
        if not site
    )
    return [site for site in found.values() if site], tuple(notes)


def _labels_and_counts(name: str, given: Any) -> tuple[Sequence[Hashable], Integers]:
    if isinstance(given, Spectrum):
        raise InputError(
            f"{name} is a Spectrum, which does not say which kinds the sites share. "
            "Use unseen.read_counts in place of unseen.read."
        )
    listed = list(given.values()) if isinstance(given, Mapping) else given
    counts = as_counts(listed, f"The counts of {name}")
    if counts.ndim != 1:
        raise InputError(f"The counts of {name} must be {{kind: count}} or one list.")
    if not hasattr(given, "keys"):
        return range(len(counts)), counts
    labels = list(given.keys())
    if not isinstance(given, Mapping) and len(set(labels)) < len(labels):
        raise InputError(f"{name} lists a kind twice. Add up its counts.")
    return labels, counts


def _units(name: str, given: Any, units: Units) -> int | None:
    if not isinstance(units, Mapping):
        return getattr(given, "__dict__", {}).get("units") if units is None else units
    if name not in units:
        raise InputError(f"units gives no number of sampling units for {name}.")
    return units[name]


def _site(
    name: str, labels: Sequence[Hashable], kinds: Integers, counts: Integers, units: int | None
) -> Site | None:
    seen = counts > 0
    if not seen.any():
        return None
    if units is not None:
        # The commonest kind alone is enough for a frequency above the units to be named.
        commonest = int(counts.argmax())
        Spectrum.from_counts({labels[commonest]: counts[commonest]}, units=units)
    diagnosis = Spectrum.from_counts(counts, units=units).diagnosis
    return Site(name, kinds[seen], counts[seen] // diagnosis.divisor, diagnosis)
