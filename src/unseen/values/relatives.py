"""How kinds are related: by a tree, by their traits, or by distances."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.values.arguments import Floats, Integers
from unseen.values.errors import InputError
from unseen.values.notes import listing

_GAPS, _QUOTES = re.compile(r"[\s_]+"), re.compile("['\"‘’“”]")


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A rooted tree, from `read_tree`. Nodes stand in preorder, so every clade is a run of them."""

    parent: Integers
    length: Floats
    """Of the branch above each node."""
    end: Integers
    """One past the last node of each node's clade."""
    tips: Integers
    names: Sequence[str]
    """Of the `tips`."""

    @cached_property
    def depth(self) -> Floats:
        """Each node's distance from the root."""
        depths = [0.0] * len(self.parent)
        steps = zip(self.parent.tolist()[1:], self.length.tolist()[1:], strict=True)
        for node, (parent, length) in enumerate(steps, 1):
            depths[node] = depths[parent] + length
        return np.array(depths)

    def ancestor(self, nodes: Integers) -> int:
        """Find the most recent common ancestor."""
        return int(np.flatnonzero(self.end[: nodes.min() + 1] > nodes.max())[-1])

    def __repr__(self) -> str:
        return f"<Tree of {len(self.tips):,} tips>"


@dataclass(frozen=True, eq=False, repr=False)
class Distances:
    """A symmetric matrix of distances between named kinds, from `read_distances`."""

    names: Sequence[str]
    matrix: Floats

    def between(self, rows: Integers) -> Floats:
        return self.matrix[np.ix_(rows, rows)]

    def __repr__(self) -> str:
        return f"<Distances between {len(self.names):,} kinds>"


@dataclass(frozen=True, eq=False, repr=False)
class Traits:
    """A row of traits for each named kind, from `read_traits`. A gap is NaN."""

    names: Sequence[str]
    numbers: Mapping[str, Floats]
    categories: Mapping[str, Floats]
    """Each category has a code."""
    notes: Sequence[str] = ()

    def between(self, rows: Integers) -> Floats:
        """Return Gower's (1971) distances: the mean over the traits that both kinds have.

        A number counts by its difference over its range in the whole table, and a category by
        whether it differs.

        >>> mass, diet = np.array([1.0, 2, 5]), np.array([0, np.nan, 1])
        >>> Traits("abc", {"mass": mass}, {"diet": diet}).between(np.arange(3))[0].tolist()
        [0.0, 0.25, 1.0]
        """
        spans = [(c - np.nanmin(c), np.nanmax(c) - np.nanmin(c)) for c in self.numbers.values()]
        # Codes differ by 1 or more, and scaled numbers by 1 or less.
        columns = np.array([*(c / (span or 1) for c, span in spans), *self.categories.values()])
        columns = columns[:, rows]
        known = np.isfinite(columns).astype(float)
        total = np.zeros((len(rows), len(rows)))
        for start in range(0, len(rows), 64):
            block = total[start : start + 64]
            for column in columns:
                apart = np.minimum(np.abs(column[start : start + 64, None] - column), 1)
                block += np.fmax(apart, 0)
        shared = known.T @ known
        np.fill_diagonal(shared, 1)
        if not shared.all():
            first, second = (self.names[rows[place]] for place in np.argwhere(shared == 0)[0])
            raise InputError(
                f"No trait is known for both {first} and {second}, so they have no distance. "
                "Fill in a gap, or add a trait that all have."
            )
        total /= shared
        return total

    def __repr__(self) -> str:
        return f"<Traits: {len(self.numbers) + len(self.categories)} of {len(self.names):,} kinds>"


def plain_name(name: object) -> str:
    """Drop what differs between files: case, quotes, and underscores for spaces.

    >>> plain_name("'Parus_major '")
    'parus major'
    """
    unquoted = _QUOTES.sub("", unicodedata.normalize("NFKC", str(name)))
    return _GAPS.sub(" ", unquoted).strip().casefold()


def places_among(names: Sequence[str], wanted: Iterable[Any], source: str) -> NDArray[np.int64]:
    """Find each of `wanted` by its exact name, or else by its plain one. −1 is missing.

    >>> places_among(["Parus_major", "Pica_pica"], ["pica pica", "Sitta"], "the tree").tolist()
    [1, -1]
    """
    labels = list(map(str, wanted))
    places = _places(names, labels)
    if len(missed := np.flatnonzero(places == -1)):
        places[missed] = _places(map(plain_name, names), (plain_name(labels[i]) for i in missed))
    if twice := [labels[place] for place in np.flatnonzero(places == -2)]:
        raise InputError(f"There is more than one match in {source} for {listing(twice)}.")
    return places


def _places(names: Iterable[str], labels: Iterable[str]) -> NDArray[np.int64]:
    found: dict[str, int] = {}
    for place, name in enumerate(names):
        found[name] = -2 if name in found else place
    return np.array([found.get(label, -1) for label in labels], dtype=np.int64)
