"""Counts with their labels: which kind was seen in which unit, and which units make a sample."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from unseen.values.arguments import Integers, as_counts, choose, encode
from unseen.values.errors import InputError
from unseen.values.notes import listing
from unseen.values.replicates import Replicates
from unseen.values.spectrum import Origin, Shares, Spectrum

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from unseen.reading.plan import Plan

Sample = TypeVar("Sample")


class Samples(dict[str, Sample]):
    """Samples by name, in the order of the input.

    `notes` says what was read and what was left out. A sample in which nothing was seen has
    no entry: `empty` names those, and `names` lists every sample, empty or not. `unread` gives
    the reason for each that is missing because its file could not be read.

    >>> samples = Samples({"pond": {"newt": 2}, "bog": None})
    >>> list(samples), samples.empty, samples.names
    (['pond'], ('bog',), ('pond', 'bog'))
    """

    def __init__(
        self,
        found: Mapping[str, Sample | None],
        notes: Iterable[str] = (),
        unread: Mapping[str, str] | None = None,
        plans: Sequence["Plan"] = (),
    ) -> None:
        super().__init__({name: sample for name, sample in found.items() if sample is not None})
        self.names = tuple(found)
        self.unread = dict(unread or {})
        self.empty = tuple(name for name in found if name not in self and name not in self.unread)
        self.notes = tuple(notes)
        self.plans = plans


class Counts(dict[str, int]):
    """The count of each kind that was seen. For presence data, `units` is the number of units."""

    units: int | None = None


class Labels(Protocol):
    """A list, or something that spells its labels out only when they are asked for."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Any]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Mapping[str, Counts]):
    """Sparse counts by unit and kind. A unit is a plot, a trap-night, a lane or a document.

    Each unit belongs to one sample; at first, each is a sample of its own. As a mapping, a
    Survey gives each sample's `{kind: count}`, as `read_counts` does.

    >>> plots = Survey.of({"a": {"oak": 3, "ash": 1}, "b": {"oak": 2}, "c": {"elm": 1}})
    >>> woods = plots.group({"a": "north", "b": "north", "c": "south"})
    >>> woods["north"]
    {'oak': 5, 'ash': 1}
    >>> plots.pool().presence().samples()
    {'pooled': Spectrum({1: 2, 2: 1}, units=3)}
    """

    kinds: Labels
    units: Sequence[str]
    kind: NDArray[np.integer[Any]]
    unit: NDArray[np.integer[Any]]
    count: NDArray[Any]
    """Entry i says that `kinds[kind[i]]` was seen `count[i]` times in `units[unit[i]]`.

    A pair may recur, and no count is zero. Floats are amounts, such as cover, and no counts.
    """
    names: Sequence[str]
    """The samples, empty ones included."""
    sample_of_unit: Integers
    metadata: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Columns that describe the units, such as a treatment or a date."""
    by_presence: bool = False
    """Whether a kind counts once for each unit that holds it."""
    stated_units: Mapping[str, int] = field(default_factory=dict)
    """For presence data, a sample's number of units, where `units` does not list them all."""
    ordered: bool = False
    """Whether the entries, and so the units, stand in the order in which they were drawn."""
    independent: bool = False
    """Whether samples forget their units, so that answers are for random further draws."""
    plans: Sequence["Plan"] = ()
    """How each file, sheet or table was read."""
    notes: Sequence[str] = ()
    unread: Mapping[str, str] = field(default_factory=dict)
    """For each of `names` whose file could not be read, the reason."""

    @staticmethod
    def of(samples: Any) -> "Survey":
        """Build from samples by name, or from a list of them. A Survey is returned as it is.

        A sample is a `{kind: count}`, a list or set of labels, or a list of counts whose
        places stand for the kinds.
        """
        if isinstance(samples, Survey):
            return samples
        if isinstance(samples, str | Spectrum) or not isinstance(samples, Iterable):
            raise InputError(
                f"Expected samples with named kinds, not a {type(samples).__name__}. "
                "Pass unseen.read_survey(source)."
            )
        named = samples if isinstance(samples, Mapping) else dict(enumerate(samples))
        listed = {str(name): named.get(name) for name in getattr(named, "names", named)}
        entries = [_entries_of(name, sample) for name, sample in listed.items()]
        kinds, kind = encode(chain.from_iterable(labels for labels, _ in entries))
        places = np.arange(len(listed))
        unit = np.repeat(places, [len(counts) for _, counts in entries])
        count = np.concatenate([places[:0], *(counts for _, counts in entries)])
        stated = {name: s.units for name, s in listed.items() if isinstance(s, Counts) and s.units}
        return Survey(kinds, [*listed], kind, unit, count, [*listed], places, stated_units=stated)

    @property
    def plan(self) -> "Plan":
        """How the source was read. Of several files or sheets, the first."""
        if not self.plans:
            raise InputError("This survey was not read from a source, so it has no plan.")
        return self.plans[0]

    def group(self, by: str | Sequence[str] | Mapping[str, str]) -> "Survey":
        """Make a sample of the units that agree in some columns of metadata.

        A dictionary gives the group of each sample, or of each unit.
        """
        if isinstance(by, Mapping):
            samples = (self.names[sample] for sample in self.sample_of_unit)
            groups = [by.get(u) or by.get(s) for u, s in zip(self.units, samples, strict=True)]
        else:
            names = [by] if isinstance(by, str) else by
            columns = [choose(self.metadata, name, "column of metadata") for name in names]
            groups = [" | ".join(row) if all(row) else None for row in zip(*columns, strict=True)]
        if missing := [unit for unit, group in zip(self.units, groups, strict=True) if not group]:
            raise InputError(f"There is no group for {listing(dict.fromkeys(missing))}.")
        return self._regrouped(*encode(map(str, groups)))

    def pool(self, name: str = "pooled") -> "Survey":
        """Make one sample of all the units."""
        return self._regrouped([name], np.zeros(len(self.units), dtype=np.int64))

    def presence(self) -> "Survey":
        """Count, in each sample, the units that hold each kind."""
        return replace(self, by_presence=True)

    def by_unit(self) -> "Survey":
        """Make each unit a sample of its own, with its counts."""
        if len(set(self.units)) == len(self.units):
            names = list(self.units)
        else:
            samples = (self.names[sample] for sample in self.sample_of_unit)
            names = [f"{s} {unit}" for s, unit in zip(samples, self.units, strict=True)]
        alone = np.arange(len(names))
        return replace(self, names=names, sample_of_unit=alone, by_presence=False, stated_units={})

    def _regrouped(self, names: list[str], sample_of_unit: Integers) -> "Survey":
        """Units that are only stated go with their sample, which must then stay whole."""
        stated: dict[str, int] = {}
        if self.stated_units:
            moves = set(zip(self.sample_of_unit.tolist(), sample_of_unit.tolist(), strict=True))
            if len(moves) > len(self.names):
                raise InputError("A sample whose units are not all listed cannot be divided.")
            for old, new in moves:
                stated[names[new]] = stated.get(names[new], 0) + (self.efforts[old] or 1)
        return replace(self, names=names, sample_of_unit=sample_of_unit, stated_units=stated)

    @cached_property
    def efforts(self) -> list[int | None]:
        """Each sample's number of units, for presence data."""
        listed = np.bincount(self.sample_of_unit, minlength=len(self.names)).tolist()
        return [
            self.stated_units.get(name, units if self.by_presence else None)
            for name, units in zip(self.names, listed, strict=True)
        ]

    @cached_property
    def matrix(self) -> "csr_array[Any, tuple[int, int]]":
        """The counts of samples by kinds, with a row for each of `names`."""
        from scipy.sparse import csr_array

        kinds, counts = zip(*map(self._sums, range(len(self.names))), strict=True)
        starts = np.cumsum([0, *map(len, kinds)])
        cells = (np.concatenate(counts), np.concatenate(kinds), starts)
        return csr_array(cells, shape=(len(self.names), len(self.kinds)))

    def samples(self) -> Samples[Spectrum]:
        """Return each sample's spectrum, as `read` does."""
        found = {name: self._spectrum(n) for n, name in enumerate(self.names)}
        for name, origin in self._origins().items():
            # A sample that is the whole table shows the filter itself, and a Stream has its order.
            if type(sample := found[name]) is Spectrum and sample.draws < origin.table.draws:
                found[name] = sample.part_of(origin)
        return self._listed(found)

    @property
    def of_amounts(self) -> bool:
        """Whether `count` holds amounts. Those that were read as presence have been rounded up."""
        return self.count.dtype.kind == "f" or any(plan.holds == "amounts" for plan in self.plans)

    @cached_property
    def totals(self) -> Spectrum | None:
        """The whole table's spectrum, if it holds counts. A filter on rare kinds shows there."""
        if self.of_amounts or self.stated_units or not self.count.size:
            return None
        return Spectrum.from_counts(np.bincount(self.kind, self.count))

    def _origins(self) -> dict[str, Origin]:
        """If the table's totals lack rare kinds, see how samples share the rarest that are left."""
        table = self.totals if self.names[1:] or self.by_presence else None
        if not table or not table.diagnosis.gap:
            return {}
        totals = np.bincount(self.kind, self.count)
        # The rarest dozen, or all up to twice the count at which the filter stopped.
        most = max(2 * table.diagnosis.gap.first, table.k[table.f.cumsum().searchsorted(12)])
        rare, kinds = totals[self.kind] <= most, table.f[table.k <= most].sum()
        cells = self.unit[rare].astype(np.int64) * len(totals) + self.kind[rare]
        cells, cell = np.unique(cells, return_inverse=True)
        owner = self.sample_of_unit[cells // len(totals)] * len(totals) + cells % len(totals)
        held, place, homes = np.unique(owner, return_inverse=True, return_counts=True)
        sample, kind = np.divmod(held, len(totals))
        x, n = np.bincount(place[cell], self.count[rare]), totals[kind]
        shares, pairs, further_units, further_draws = (
            np.bincount(sample, each, len(self.names))
            for each in (x / n, x * (x - 1) / np.maximum(n * (n - 1), 1), homes - 1, x - 1)
        )
        # One more kind, spread as all draws are, steadies the share of a small sample.
        sizes = np.bincount(self.sample_of_unit[self.unit], self.count, len(self.names))
        shares = (shares + sizes / sizes.sum()) / (kinds + 1)
        apart = np.where(self.by_presence, further_units / np.maximum(further_draws, 1), 1)
        # Rounded, so that the order of the entries makes no difference.
        rows = np.column_stack([shares, pairs / kinds, apart]).round(12).tolist()
        return {name: Origin(table, *row) for name, row in zip(self.names, rows, strict=True)}

    def shares(self) -> Samples[Shares]:
        """Return each kind's part of each sample, for amounts that are no counts."""
        amounts = (self._sums(sample)[1] for sample in range(len(self.names)))
        found = [Shares(each) if each.size else None for each in amounts]
        return self._listed(dict(zip(self.names, found, strict=True)))

    def counts(self) -> Samples[Counts]:
        """Return each sample's `{kind: count}`, as `read_counts` does."""
        return self._listed({name: self.get(name) for name in self.names})

    def _listed(self, found: Mapping[str, Sample | None]) -> Samples[Sample]:
        return Samples(found, self.notes, self.unread, self.plans)

    @property
    def empty(self) -> tuple[str, ...]:
        """The samples in which nothing was seen."""
        return tuple(name for name in self.names if name not in self and name not in self.unread)

    def __getitem__(self, name: str) -> Counts:
        kinds, sums = self._sums(self._seen[name])
        counts = Counts(zip(self._labels[kinds].tolist(), sums.tolist(), strict=True))
        counts.units = self.efforts[self._seen[name]]
        return counts

    def __contains__(self, name: object) -> bool:
        return name in self._seen

    def __iter__(self) -> Iterator[str]:
        return iter(self._seen)

    def __len__(self) -> int:
        return len(self._seen)

    def __repr__(self) -> str:
        sizes = f"samples: {len(self.names):,}, units: {len(self.units):,}"
        return f"<Survey, {sizes}, kinds: {len(self.kinds):,}>"

    @cached_property
    def _labels(self) -> NDArray[Any]:
        return np.fromiter(self.kinds, dtype=object, count=len(self.kinds))

    @cached_property
    def _seen(self) -> dict[str, int]:
        entries = np.diff(self._by_sample[1])
        return {name: place for place, name in enumerate(self.names) if entries[place]}

    @cached_property
    def _by_sample(self) -> tuple[Integers | None, Integers]:
        """The entries sorted by sample, unless they stand so, and where each sample starts."""
        if len(self.names) == 1:
            return None, np.array([0, len(self.kind)])
        sample = self.sample_of_unit.astype(np.min_scalar_type(len(self.names)))[self.unit]
        starts = np.append(0, np.bincount(sample, minlength=len(self.names)).cumsum())
        in_order = (sample[1:] >= sample[:-1]).all()
        return None if in_order else np.argsort(sample, kind="stable"), starts

    def _entries(self, sample: int) -> slice | Integers:
        order, starts = self._by_sample
        span = slice(*starts[sample : sample + 2])
        return span if order is None else order[span]

    def _sums(self, sample: int) -> tuple[Integers, NDArray[Any]]:
        """Return a sample's kinds, ascending, with their counts."""
        entries = self._entries(sample)
        kind, count = self.kind[entries].astype(np.int64, copy=False), self.count[entries]
        if self.by_presence:
            pairs = np.sort(kind * len(self.units) + self.unit[entries])
            distinct = pairs[np.diff(pairs, prepend=-1) > 0]
            return np.unique(distinct // len(self.units), return_counts=True)
        if 8 * len(kind) < len(self.kinds):
            kinds, codes = np.unique(kind, return_inverse=True)
            return kinds, np.bincount(codes, count).astype(count.dtype)
        sums = np.bincount(kind, count).astype(count.dtype)
        return np.flatnonzero(sums), sums[sums > 0]

    @cached_property
    def replicated(self) -> Integers:
        """Each sample's number of units, or 0 where its answers do not go by them."""
        listed = np.bincount(self.sample_of_unit, minlength=len(self.names))
        if self.independent or (self.stated_units and not self.by_presence):
            return 0 * listed
        units = np.array(self.efforts) if self.by_presence else listed
        return np.where(units > 1, units, 0)

    @cached_property
    def places(self) -> Integers:
        """Each unit's place among those of its sample."""
        listed = np.bincount(self.sample_of_unit, minlength=len(self.names))
        places = np.empty(len(self.units), dtype=np.int64)
        in_turn = np.arange(len(places)) - np.repeat(listed.cumsum() - listed, listed)
        places[np.argsort(self.sample_of_unit, kind="stable")] = in_turn
        return places

    def replicates(self, sample: int) -> Replicates | None:
        """Return the units of the sample at a place in `names`, if its answers go by them."""
        if not (units := int(self.replicated[sample])) or self.names[sample] not in self:
            return None
        kind, unit, count = (c[self._entries(sample)] for c in (self.kind, self.unit, self.count))
        unit = unit if len(self.names) == 1 else self.places[unit]
        if self.ordered:
            runs = 1 + np.count_nonzero(np.diff(unit))
            # Single draws, and units that take turns, are a Stream.
            if not self.by_presence and (count.max() == 1 or runs > units):
                return None
            unit = in_order_of_arrival(unit, units)
        return Replicates(unit, kind, None if self.by_presence else count, units, self.ordered)

    def _spectrum(self, sample: int) -> Spectrum | None:
        if self.names[sample] not in self:
            return None
        units, replicates = self.efforts[sample], self.replicates(sample)
        if replicates:
            return Spectrum.from_replicates(replicates)
        if self.ordered and not units:
            from unseen.values.stream import Stream

            kind, count = (column[self._entries(sample)] for column in (self.kind, self.count))
            return Stream(np.repeat(kind, count) if count.max() > 1 else kind)
        _, sums = self._sums(sample)
        # Given the labels, the Spectrum names the kind that is in too many units.
        counts = self[self.names[sample]] if units and sums.max() > units else sums
        return Spectrum.from_counts(counts, units=units)


def in_order_of_arrival(unit: NDArray[np.integer[Any]], units: int) -> Integers:
    """Renumber units by their first entries. An empty one stays behind the one listed before it."""
    first = np.full(units, len(unit))
    np.minimum.at(first, unit, np.arange(len(unit)))
    first = first[np.maximum.accumulate(np.where(first < len(unit), np.arange(units), 0))]
    ranks = np.argsort(np.argsort(np.where(first < len(unit), first, -1), kind="stable"))
    return np.asarray(ranks[unit])


def _entries_of(name: str, sample: Any) -> tuple[list[Hashable], Integers]:
    """Return the labels of a sample's kinds, and their counts."""
    if isinstance(sample, Spectrum | str | bytes) or not isinstance(sample, Iterable | None):
        raise InputError(
            f"{name}: a sample must be {{kind: count}}, or a list of labels or of counts; found a "
            f"{type(sample).__name__}. Use unseen.read_survey, which keeps the kinds' names."
        )
    if sample is not None and hasattr(sample, "keys"):  # A dict or a Series.
        listed = sample.values() if isinstance(sample, Mapping) else sample
        labels, counts = list(sample.keys()), as_counts(list(listed), f"{name}: counts")
        return list(compress(labels, counts.tolist())), counts[counts > 0]
    values = [] if sample is None else list(sample)
    if not isinstance(sample, set | frozenset) and np.asarray(values[:1]).dtype.kind in "iuf":
        labels, counts = list(range(len(values))), as_counts(values, f"{name}: counts")
    else:
        labels, counts = values, np.ones(len(values), dtype=np.int64)
    return [labels[place] for place in np.flatnonzero(counts)], counts[counts > 0]
