"""Several sites side by side: how many kinds have each pattern of counts. It stays sparse."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import boxcox

from unseen.diagnosis import Diagnosis
from unseen.values.arguments import Floats, Integers, as_counts, as_numbers
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.replicates import Replicates
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Counts, Survey

# A Survey, or for each name a {kind: count} or a list of counts.
LabelledSites = Mapping[str, Any]
# The number of sampling units: one for all sites, or one for each name.
Units = int | Mapping[str, int] | None
# Sets of sites are worked out together until they hold this many counts, which stay in the cache.
TOGETHER = 2**16

AS_OBSERVED = Note(
    "as-observed",
    "These are the samples as they stand, with no interval. Kinds that were missed make sites "
    "seem more different than they are.",
)


@dataclass(frozen=True, eq=False)
class SiteCounts:
    name: str
    kinds: Integers
    """The numbers that stand for the labels of its kinds, the same at every site. They ascend."""
    counts: Integers
    diagnosis: Diagnosis
    replicates: Replicates | None = None

    @property
    def sample(self) -> Spectrum:
        return self.diagnosis.sample

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        return tuple(note.about(self.name) for note in self.diagnosis.notes)

    @property
    def in_plots(self) -> bool:
        """Whether it adds up the counts of several units."""
        return bool(self.replicates) and not self.sample.units

    @cached_property
    def as_presence(self) -> "SiteCounts":
        """Count each kind once in each plot, which no clump can change."""
        assert self.replicates
        (unit, kind, _), units = self.replicates.cells, self.replicates.units
        counts = np.bincount(kind)
        diagnosis = Spectrum.from_counts(counts, units=units).diagnosis
        return SiteCounts(
            self.name, self.kinds, counts, diagnosis, Replicates(unit, kind, None, units)
        )

    @cached_property
    def by_unit(self) -> Any:
        """The sparse counts of units by kinds."""
        from scipy.sparse import csr_array

        assert self.replicates
        unit, kind, times = self.replicates.cells
        return csr_array((times / self.diagnosis.divisor, (unit, kind)))

    @cached_property
    def clumps(self) -> Floats:
        """For each kind, the mean number of its draws in the unit of one of them."""
        if not self.replicates:
            return np.ones(len(self.kinds))
        _, kind, times = self.replicates.cells
        return np.bincount(kind, times**2) / self.replicates.totals / self.diagnosis.divisor


@dataclass(frozen=True)
class Joint:
    """The joint spectrum: `f[p]` kinds have pattern p.

    Entry i says that each kind of `pattern[i]` was seen `x[i]` times at `site[i]`. The entries
    stand in order of site, and no `x` is zero. Many sets of sites, such as pairs, can stand one
    after another, with as many `members` each. No pattern then belongs to two sets.
    """

    sites: Sequence[SiteCounts]
    site: Integers
    pattern: Integers
    x: Floats
    f: Floats
    members: int

    @staticmethod
    def of(sites: Sequence[SiteCounts]) -> "Joint":
        site, kind, x = _entries(sites)
        kept, pattern, f = patterns_of(site, kind, x)
        return Joint(sites, site[kept], pattern, x[kept].astype(float), f, len(sites))

    @staticmethod
    def of_sets(sets: Sequence[Sequence[SiteCounts]]) -> "Joint":
        """Where a site has units, its kinds differ by those, so each is a pattern of its own."""
        sites, members = [site for each in sets for site in each], len(sets[0])
        site, kind, x = _entries(sites)
        if len(sets) > 1:
            kind += site // members * (kind.max() + 1)
        by_units = any(each.replicates for each in sites)
        if by_units or kind.max() > 8 * len(kind):
            kind = np.unique(kind, return_inverse=True)[1]
        if by_units:
            return Joint(sites, site, kind, x.astype(float), np.ones(kind.max() + 1), members)
        kept, pattern, f = patterns_of(site, kind, x)
        return Joint(sites, site[kept], pattern, x[kept].astype(float), f, members)

    @staticmethod
    def batches(sets: Iterable[Sequence[SiteCounts]]) -> Iterator["Joint"]:
        """Join each run of sets that are alike in form, a few at a time."""
        batch: list[Sequence[SiteCounts]] = []
        counts, last = 0, None
        for sites in sets:
            form = len(sites), all(site.in_plots for site in sites)
            if batch and (counts >= TOGETHER or form != last):
                yield Joint.of_sets(batch)
                batch, counts = [], 0
            batch.append(sites)
            last = form
            counts += sum(len(site.kinds) for site in sites)
        if batch:
            yield Joint.of_sets(batch)

    def in_sets(self, values: Floats) -> Floats:
        """Lay out a value of each site with a row for each set."""
        return values.reshape(-1, self.members)

    def by_site(self, values: NDArray[Any]) -> Floats:
        """Add up a value of each entry over each site's kinds."""
        return np.add.reduceat(values * self._kinds, self.starts[:-1])

    def by_pattern(self, values: NDArray[Any]) -> Floats:
        """Add up a value of each entry over the sites."""
        return np.asarray(np.bincount(self.pattern, values), float)

    @cached_property
    def set_of_pattern(self) -> Integers:
        found = np.empty(len(self.f), dtype=np.int64)
        found[self.pattern] = self.site // self.members
        return found

    @cached_property
    def homes(self) -> Integers:
        """The number of sites that hold each pattern."""
        return np.bincount(self.pattern)

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.x / self.draws[self.site])

    @cached_property
    def clumps(self) -> Floats | float:
        """Each entry's `SiteCounts.clumps`, in a joint spectrum `of_sets`."""
        if not any(site.replicates for site in self.sites):
            return 1.0
        return np.concatenate([site.clumps for site in self.sites])

    @cached_property
    def starts(self) -> Integers:
        """Where each site's entries start, and where the last end."""
        return np.searchsorted(self.site, np.arange(len(self.sites) + 1))

    @cached_property
    def totals(self) -> Floats:
        """Each pattern's count at all sites together."""
        return self.by_pattern(self.x)

    @cached_property
    def classes(self) -> tuple[Floats, Integers]:
        """The distinct totals, and each pattern's place among them."""
        return np.unique(self.totals, return_inverse=True)

    @cached_property
    def classes_by_set(self) -> tuple[Integers, Floats, Integers]:
        """Each set's distinct totals, with the set first, and each pattern's place among them."""
        totals, classes = self.classes
        keys, places = np.unique(self.set_of_pattern * len(totals) + classes, return_inverse=True)
        return keys // len(totals), totals[keys % len(totals)], places

    @cached_property
    def draws(self) -> Floats:
        return self.by_site(self.x)

    @cached_property
    def singletons(self) -> Floats:
        """Each site's kinds that were seen once in all."""
        return self.by_site(self.totals[self.pattern] == 1)

    @cached_property
    def sizes(self) -> Floats:
        """The effort at each site: units for presence data, otherwise draws."""
        return np.array([site.sample.size for site in self.sites], dtype=float)

    @property
    def presence(self) -> bool:
        return self.sites[0].sample.units is not None

    @cached_property
    def filtered(self) -> NDArray[np.bool_]:
        """For each set, whether a site has lost its rarest kinds."""
        lost = np.reshape([site.diagnosis.filtered for site in self.sites], (-1, self.members))
        return np.asarray(lost.any(axis=1))

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        return tuple(note for site in self.sites for note in site.notes)

    @cached_property
    def _kinds(self) -> Floats:
        return self.f[self.pattern]


def _entries(sites: Sequence[SiteCounts]) -> tuple[Integers, Integers, Integers]:
    site = np.repeat(np.arange(len(sites)), [len(each.kinds) for each in sites])
    kind = np.concatenate([each.kinds for each in sites])
    return site, kind, np.concatenate([each.counts for each in sites])


def patterns_of(
    place: Integers, kind: Integers, x: Integers | int
) -> tuple[Integers, Integers, Floats]:
    """Let one kind stand for all that have its count `x` in every place.

    Return the entries of those that stand, their patterns, and the kinds with each pattern.
    """
    # Kinds with the same counts get the same 64-bit code, and others as good as never.
    codes = np.zeros(kind.max() + 1, dtype=np.int64)
    np.add.at(codes, kind, x * _multipliers(int(place.max()) + 1)[place])
    seen = np.flatnonzero(codes)
    seen = seen[np.argsort(codes[seen])]
    ranked = codes[seen]
    edges = np.flatnonzero(np.concatenate([[True], ranked[1:] != ranked[:-1], [True]]))
    first, f = edges[:-1], edges[1:] - edges[:-1]
    pattern_of_kind = np.full(len(codes), -1)
    pattern_of_kind[seen[first]] = np.arange(len(f))
    pattern = pattern_of_kind[kind]
    kept = np.flatnonzero(pattern >= 0)
    return kept, pattern[kept], f.astype(float)


@lru_cache(maxsize=4)
def _multipliers(places: int) -> Integers:
    return np.random.default_rng(0).integers(-(2**63), 2**63, places) | 1


def powers_at(q: float) -> dict[str, float]:
    """Name each `dissimilarity`, with its power."""
    return {"sorensen": 1 - q, "jaccard": q - 1, "sorensen-turnover": 1, "jaccard-turnover": -1}


def dissimilarity(beta: ArrayLike, sites: int, power: float) -> Floats:
    """Stretch beta to run from 0 to 1: (β^e − 1)/(N^e − 1), and ln β/ln N at e = 0."""
    # Rounding keeps the ends at just 0 and 1.
    return np.asarray(boxcox(np.asarray(beta, float), power) / boxcox(sites, power)).round(13)


def only_lists(samples: Iterable[Spectrum]) -> bool:
    """Whether these just name each site's kinds, and so do not say what was missed."""
    return all(sample.k[-1] == 1 == (sample.units or 1) for sample in samples)


def survey_of_sites(sites: LabelledSites, units: Units = None, amounts: bool = False) -> Survey:
    """Match the kinds of all sites by label, or by place in lists of counts.

    With `amounts`, a {kind: count} may hold numbers such as cover, which need not be whole.
    """
    if isinstance(sites, Spectrum) or not isinstance(sites, Mapping):
        raise InputError(
            f"Expected counts by site, not a {type(sites).__name__}. Pass "
            'unseen.read_survey(source), or a dict such as {"pond": {"newt": 2}, "bog": ...}.'
        )
    if isinstance(sites, Survey):
        survey = sites
    elif amounts and (found := _of_amounts(sites)):
        survey = found
    else:
        given = {name: _counts(name, sites.get(name)) for name in getattr(sites, "names", sites)}
        listed = [each for each in given.values() if each is not None]
        survey = (
            Survey.of(given) if all(isinstance(s, Mapping) for s in listed) else _by_place(given)
        )
    if units is None:
        return survey
    stated = units if isinstance(units, Mapping) else dict.fromkeys(survey.names, units)
    stated = {str(name): number for name, number in stated.items()}
    if missing := [name for name in survey if name not in stated]:
        raise InputError(f"units gives no number of sampling units for {missing[0]}.")
    return replace(survey, stated_units=stated)


def aligned(survey: Survey) -> dict[str, SiteCounts | None]:
    """Diagnose each sample, and take out any shared divisor. An empty one gives None."""
    found: dict[str, SiteCounts | None] = dict.fromkeys(survey.names)
    if not survey:
        return found
    samples, table = replace(survey, ordered=False).samples(), survey.matrix
    for name, start, end in zip(survey.names, table.indptr[:-1], table.indptr[1:], strict=True):
        if name in samples:
            sample, kinds = samples[name], table.indices[start:end].astype(np.int64, copy=False)
            counts = table.data[start:end].astype(np.int64) // sample.diagnosis.divisor
            found[name] = SiteCounts(name, kinds, counts, sample.diagnosis, sample.replicates)
    if len({sample.units is None for sample in samples.values()}) > 1:
        raise InputError("Some sites hold counts and others presence in units. Use one or other.")
    return found


def without_empty(
    found: Mapping[str, SiteCounts | None],
) -> tuple[list[SiteCounts], tuple[Note, ...]]:
    """Return the sites that have counts, and a note for each of the others."""
    empty = (name for name, site in found.items() if not site)
    notes = (Note("empty", f"{name} is empty, and is left out.", about=name) for name in empty)
    return [site for site in found.values() if site], tuple(notes)


def only_sample(counts: Any, argument: str) -> Any:
    """Let a Survey of one sample stand for that sample's {kind: count}."""
    if not isinstance(counts, Survey):
        return counts
    if len(counts) != 1:
        raise InputError(f"{argument} must be one sample: take survey[name], or survey.pool().")
    return next(iter(counts.values()))


def _of_amounts(sites: LabelledSites) -> Survey | None:
    if not sites or not all(
        isinstance(s, Mapping) and not isinstance(s, Spectrum) for s in sites.values()
    ):
        return None
    given = {name: as_numbers([*s.values()], f"The amounts of {name}") for name, s in sites.items()}
    every = np.concatenate([*given.values()])
    if not (every % 1).any():
        return None
    lists = {name: dict(zip(sites[name], given[name] > 0, strict=True)) for name in given}
    return replace(Survey.of(lists), count=every[every > 0])


def _by_place(given: Mapping[str, Any]) -> Survey:
    lengths = {None if isinstance(s, Mapping) else len(s) for s in given.values() if s is not None}
    length = lengths.pop()
    if lengths or length is None:
        raise InputError(
            "Lists of counts must have one place for each kind, the same at every site. "
            "Otherwise give every site as {kind: count}."
        )
    table = np.array([np.zeros(length, int) if each is None else each for each in given.values()])
    names, (unit, kind) = list(map(str, given)), table.nonzero()
    return Survey(range(length), names, kind, unit, table[unit, kind], names, np.arange(len(names)))


def _counts(name: str, given: Any) -> Mapping[Any, Any] | Integers | None:
    if isinstance(given, Spectrum):
        raise InputError(
            f"{name} is a Spectrum, which does not say which kinds the sites share. "
            "Use unseen.read_survey in place of unseen.read."
        )
    if given is None or isinstance(given, Mapping):
        return given
    counts = as_counts(given, f"The counts of {name}")
    if counts.ndim != 1:
        raise InputError(f"The counts of {name} must be {{kind: count}} or one list.")
    if not hasattr(given, "keys"):
        return counts
    labelled = Counts(zip(given.keys(), counts.tolist(), strict=True))
    if len(labelled) < len(counts):
        raise InputError(f"{name} lists a kind twice. Add up its counts.")
    return labelled
