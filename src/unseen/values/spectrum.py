"""The frequency spectrum: the one input that every estimator takes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from unseen.values.arguments import (
    NEVER_MISSING,
    Floats,
    Integers,
    as_counts,
    as_numbers,
    is_missing,
)
from unseen.values.display import html_table
from unseen.values.errors import InputError

if TYPE_CHECKING:
    from unseen.diagnosis import Diagnosis
    from unseen.values.replicates import Replicates

COUNTS = ("k", "f", "kinds", "draws", "draws_known", "units", "censored", "origin")


class Origin(NamedTuple):
    """The table that a sample is part of, where its totals seem to have been filtered."""

    table: "Spectrum"
    share: float
    """The chance that a draw of one of the table's rarest kinds is in this sample."""
    pairs: float
    """The chance that two draws of one such kind both are."""
    apart: float
    """For presence data, the chance that a kind's further draw is in a further unit. Else 1."""


class Spectrum(Mapping[int, int]):
    """How many kinds were seen exactly k times, for each k. Sparse and immutable.

    With `units`, k is the number of sampling units in which a kind was present.
    With `censored`, the last class means "k or more"; give the total as `draws` if it is known.

    >>> sample = Spectrum({1: 3, 6: 1, 8: 1})
    >>> sample.draws, sample.kinds, sample[1], sample[2]
    (17, 5, 3, 0)
    >>> Spectrum({1: 9, 2: 4, 3: 2}, censored=True, draws=40).size
    40
    """

    k: Integers
    """The occupied classes, ascending."""
    f: Integers
    """The number of kinds in each."""
    kinds: int
    draws: int
    """All sightings. Only the least possible number, where `draws_known` is false."""
    draws_known: bool
    units: int | None
    censored: bool
    replicates: "Replicates | None" = None
    """The units that it was made from, if there were several. They play no part in equality."""
    origin: Origin | None

    def __init__(
        self,
        frequencies: Mapping[int, int],
        *,
        units: int | None = None,
        censored: bool = False,
        draws: int | None = None,
    ) -> None:
        k, f = _occupied_classes(frequencies)
        listed = sum(map(int.__mul__, k.tolist(), f.tolist()))
        vars(self).update(
            k=k,
            f=f,
            kinds=sum(f.tolist()),
            draws=listed if draws is None else _checked_total(draws, listed, censored),
            draws_known=draws is not None or not censored,
            units=None if units is None else _checked_units(units, int(k[-1])),
            censored=censored,
            origin=None,
        )

    @staticmethod
    def from_counts(
        counts: Iterable[float] | Mapping[Any, float], *, units: int | None = None
    ) -> "Spectrum":
        """Build from one count for each kind, with or without labels. Zeros are ignored.

        >>> Spectrum.from_counts([14, 1, 1, 0])
        Spectrum({1: 2, 14: 1})
        """
        listed: Any = counts.values() if isinstance(counts, Mapping) else counts
        values = as_counts(listed if hasattr(listed, "__array__") else list(listed), "Counts")
        if values.ndim != 1:
            raise InputError(
                f"Counts must be one list, not an array of shape {values.shape}. "
                "Use unseen.read for a table of several samples."
            )
        if units is not None and values.size and isinstance(counts, Mapping):
            commonest = max(counts, key=counts.__getitem__)
            _checked_units(units, int(values.max()), kind=repr(commonest))
        k, f = np.unique(values[values > 0], return_counts=True)
        return Spectrum(dict(zip(k.tolist(), f.tolist(), strict=True)), units=units)

    @staticmethod
    def from_items(items: Iterable[Hashable]) -> "Spectrum":
        """Build from the draws themselves, in any order. None and NaN are missing values.

        >>> Spectrum.from_items("abracadabra")
        Spectrum({1: 2, 2: 2, 5: 1})
        """
        if isinstance(items, np.ndarray) and items.dtype != object:
            known = items[items == items] if items.dtype.kind in "fcmM" else items
            return Spectrum.from_counts(np.unique(known, return_counts=True)[1])
        counts = Counter(items)
        if not {*map(type, counts)} <= NEVER_MISSING:
            return Spectrum.from_counts([n for item, n in counts.items() if not is_missing(item)])
        return Spectrum.from_counts(counts)

    @staticmethod
    def from_replicates(replicates: "Replicates") -> "Spectrum":
        """Build a sample that knows its units. `read` and `Survey.samples` do so for you."""
        if replicates.count is None:
            sample = Spectrum.from_counts(replicates.homes, units=replicates.units)
        else:
            sample = Spectrum.from_counts(np.bincount(replicates.kind, replicates.count))
        return sample.knowing(replicates)

    def knowing(self, replicates: "Replicates") -> "Spectrum":
        """Return the same counts, with the units that they add up."""
        return self._with(replicates=replicates)

    def part_of(self, origin: Origin) -> "Spectrum":
        """Return the same sample, knowing that its table was filtered."""
        return self._with(origin=origin, replicates=self.replicates)

    def _with(self, **known: object) -> "Spectrum":
        """Copy the counts alone, without any order or anything that was worked out from them."""
        copy = Spectrum.__new__(Spectrum)
        vars(copy).update({name: vars(self)[name] for name in COUNTS}, **known)
        return copy

    def independent(self) -> "Spectrum":
        """Forget any units and order, so as to ask about random further draws."""
        return self._plain if self.replicates or type(self) is not Spectrum else self

    @cached_property
    def _plain(self) -> "Spectrum":
        return self._with()

    @property
    def size(self) -> int:
        """The effort that `t` multiplies: sampling units for presence data, otherwise draws."""
        return self.units or self.draws

    @property
    def size_known(self) -> bool:
        """False where `size` is only the least that a censored last class allows."""
        return self.draws_known or bool(self.units)

    @cached_property
    def diagnosis(self) -> "Diagnosis":
        """What `diagnose` finds. It is made once, and every estimator goes by it."""
        from unseen.diagnosis import diagnose

        return diagnose(self)

    def __getitem__(self, k: int) -> int:
        place = np.searchsorted(self.k, k)
        return int(self.f[place]) if place < len(self.k) and self.k[place] == k else 0

    def __contains__(self, k: object) -> bool:
        return isinstance(k, int | np.integer) and self[int(k)] > 0

    def __iter__(self) -> Iterator[int]:
        yield from self.k.tolist()

    def __len__(self) -> int:
        return len(self.k)

    def _identity(self) -> tuple[Hashable, ...]:
        totals = (self.draws, self.draws_known, self.units, self.censored, self.origin)
        return (self.k.tobytes(), self.f.tobytes(), *totals)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Spectrum):
            return self._identity() == other._identity()
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(self._identity())

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed; build a new one.")

    def __repr__(self) -> str:
        parts = [repr(dict(zip(self.k.tolist(), self.f.tolist(), strict=True)))]
        if self.units:
            parts.append(f"units={self.units}")
        if self.censored:
            parts.append("censored=True" + f", draws={self.draws}" * self.draws_known)
        return f"Spectrum({', '.join(parts)})"

    def __str__(self) -> str:
        first = ", ".join(f"f{k} = {f:,}" for k, f in zip(self.k[:5], self.f[:5], strict=True))
        return f"{self._totals()} {first}{', …' * (len(self) > 5)}"

    def _repr_html_(self) -> str:
        def cells(k: int) -> tuple[str, str]:
            return f"{k:,}" + "+" * bool(self.censored and k == self.k[-1]), f"{self[k]:,}"

        return html_table(("k", "f"), list(self), cells, [self._totals()])

    def _totals(self) -> str:
        least = "" if self.draws_known else "at least "
        units = f", units: {self.units:,}" if self.units else ""
        return f"Kinds: {self.kinds:,}, draws: {least}{self.draws:,}{units}."


class Shares:
    """Each kind's part of the whole, from amounts such as cover, biomass or percentages.

    They give observed Hill numbers and plug-in entropy. Whatever needs counts refuses them.

    >>> Shares([37.5, 12.5, 0]).p
    array([0.75, 0.25])
    """

    def __init__(self, amounts: ArrayLike) -> None:
        seen = as_numbers(amounts, "Amounts").ravel()
        if not seen.any():
            raise InputError("The sample is empty. At least one kind must have been seen.")
        self.p: Floats = seen[seen > 0] / seen.sum()
        self.kinds = len(self.p)

    def __repr__(self) -> str:
        return f"<Shares of {self.kinds:,} kinds>"


def check_sample(sample: object) -> None:
    """Refuse raw data, which could mean counts, items or a histogram."""
    if isinstance(sample, Shares):
        raise InputError(
            "This needs raw counts: shares hide which kinds were seen once. They give only "
            "observed Hill numbers and plug-in entropy."
        )
    if not isinstance(sample, Spectrum):
        raise InputError(
            f"Expected a Spectrum, not a {type(sample).__name__}. Build one with "
            "Spectrum({k: f}), Spectrum.from_counts(counts), Spectrum.from_items(items), "
            "or take one sample from unseen.read(source)."
        )


def _occupied_classes(frequencies: Mapping[int, int]) -> tuple[Integers, Integers]:
    if not isinstance(frequencies, Mapping):
        raise InputError(
            "A Spectrum takes {times seen: number of kinds}. For a count of each kind use "
            "Spectrum.from_counts, and for the draws themselves Spectrum.from_items."
        )
    k = as_counts(list(frequencies.keys()), "The times that a kind was seen")
    f = as_counts(list(frequencies.values()), "The numbers of kinds")
    order = np.argsort(k)
    k, f = k[order][f[order] > 0], f[order][f[order] > 0]
    if not k.size:
        raise InputError("The sample is empty. At least one kind must have been seen.")
    if k[0] == 0:
        raise InputError("A spectrum starts at k = 1. Leave out the kinds that were never seen.")
    if (np.diff(k) == 0).any():
        raise InputError("A spectrum lists each k once. Add up the repeated classes.")
    k.flags.writeable = f.flags.writeable = False
    return k, f


def _checked_total(draws: int, listed: int, censored: bool) -> int:
    total = int(as_counts(draws, "The total of draws"))
    if total < listed:
        raise InputError(f"The total is given as {total:,}, but the classes hold {listed:,} draws.")
    if total > listed and not censored:
        raise InputError(
            f"The total is given as {total:,}, but the classes hold only {listed:,} draws. "
            'If the last class means "k or more", mark it as censored.'
        )
    return total


def _checked_units(units: int, largest: int, kind: str = "A kind") -> int:
    total = int(as_counts(units, "The number of units"))
    if largest > total:
        raise InputError(
            f"{kind} is present in {largest:,} units, but there are only {total:,}. "
            "Presence data counts the units that hold a kind, not its individuals."
        )
    return total
