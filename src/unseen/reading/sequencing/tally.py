"""Count the copies of each molecule, less the sequencer's own, without holding all in memory."""

import errno
import math
import sqlite3
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading.sequencing.formats import optical_note
from unseen.reading.sequencing.texts import Mask, Words, combined
from unseen.values.arguments import Floats, Integers
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.sequencing import with_optical
from unseen.values.spectrum import Spectrum

END_OF_GENOME = 2**62
# Sorting is put off until this many templates have gathered, and past the second they go to disk.
FEWEST_TO_SORT, MOST_HELD = 100_000, 1_000_000
PILES = 128
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# A spot is a tile's fingerprint, x and y, in one number.
COORDINATE_BITS = 20
# Picard's distances in pixels, for random and for patterned flow cells.
NEAR, FAR = 100, 2500
# The distance shrinks for a molecule so common that more of its copies would have a neighbour.
CHANCE_NEIGHBOURS = 0.01
# A few reads do not show how large the flow cell is. It is taken for one tile at the least.
LEAST_AREA = 20_000**2
MOST_COMPARED = 200
# The chance that a base of a UMI is read as one particular other.
MISREAD = 0.001

# Templates are copies if they agree in `site` and in any `umi`. `library` is a number, `spot`
# is for optical duplicates, and `right` is the last place in the genome where a copy can come.
Columns = dict[str, NDArray[Any]]


@dataclass
class Excess:
    """Near neighbours that were found so far, and those that chance would give."""

    found: int = 0
    expected: float = 0

    def is_clear(self, found: int, expected: float) -> bool:
        """Add further evidence, and tell whether chance is ruled out."""
        self.found += found
        self.expected += expected
        return self.found > 1.5 * self.expected + 3 * math.sqrt(self.expected) + 2


class Piles:
    """Rows dealt to temporary files, so that those with the same key can be taken up together."""

    def __init__(self, scratch: ExitStack) -> None:
        self._files = [scratch.enter_context(tempfile.TemporaryFile()) for _ in range(PILES)]  # noqa: SIM115
        self._row = np.dtype([])

    def deal(self, columns: Columns, keys: Words) -> None:
        self._row = np.dtype([(name, column.dtype) for name, column in columns.items()])
        rows = np.empty(len(keys), self._row)
        for name, column in columns.items():
            rows[name] = column
        piles = (combined(keys, keys) % PILES).astype(np.uint8)
        cuts = np.cumsum(np.bincount(piles, minlength=PILES))[:-1]
        hands = np.split(rows.take(np.argsort(piles, kind="stable")), cuts)
        for file, hand in zip(self._files, hands, strict=True):
            file.write(hand.tobytes())

    def __iter__(self) -> Iterator[Columns]:
        """Take up each pile that has rows, once."""
        while self._files:
            with self._files.pop() as file:
                file.seek(0)
                content = file.read()
            if content:
                rows = np.frombuffer(content, self._row)
                yield {name: rows[name] for name in self._row.names or ()}


class Tally:
    """Templates in any order. Along a sorted file, `settle` lets finished molecules go."""

    together = "site"
    """Templates that agree in this column are counted in one go, if they end together."""

    def __init__(self, scratch: ExitStack) -> None:
        self.classes: dict[int, Counter[int]] = defaultdict(Counter)
        """{copies: molecules} for each library."""
        self.optical: Counter[int] = Counter()
        self.misread = 0
        self._scratch, self._flow_cell, self._umi_errors = scratch, FlowCell(), Excess()
        self._held: list[Columns] = []
        self._open = 0
        self._piles: Piles | None = None
        self._piled_until = 0

    @property
    def molecules(self) -> int:
        return sum(classes.total() for classes in self.classes.values())

    def spectrum(self, library: int = 0) -> Spectrum | None:
        classes = self.classes.get(library)
        return with_optical(Spectrum(classes), self.optical[library]) if classes else None

    def add(self, templates: Columns) -> None:
        if self._piles:
            self._piles.deal(templates, templates[self.together])
        else:
            self._held.append(templates)

    def settle(self, place: int = -END_OF_GENOME) -> None:
        """Take note that no further template ends before `place`."""
        if self._piles and place > self._piled_until:
            self._held = [self._close(pile, place) for pile in self._piles]
            self._piles = None
        held = sum(len(part["site"]) for part in self._held)
        # Waiting for half as many again keeps the total cost in proportion.
        if not self._held or (held < 1.5 * self._open + FEWEST_TO_SORT and place < END_OF_GENOME):
            return
        every = {name: np.concatenate([p[name] for p in self._held]) for name in self._held[0]}
        self._held.clear()
        still_open = self._close(every, place)
        self._open = len(still_open["site"])
        if self._open > MOST_HELD:
            self._piles, self._open = Piles(self._scratch), 0
            self._piled_until = int(still_open["right"].max()) if "right" in still_open else 0
        self.add(still_open)

    def notes(self, names: Mapping[int, str], source: str) -> list[Note]:
        """Say what was taken for the sequencer's work, and not the library's."""
        notes = []
        if self.misread:
            text = (
                f"{self.misread:,} reads in {source} have a UMI one base from a commoner one at "
                "the same place, and count as its copies."
            )
            notes.append(Note("umi-errors", text, reads=self.misread))
        for number, optical in sorted((+self.optical).items()):
            reads = optical + sum(k * f for k, f in self.classes[number].items())
            name = names[number] if len(names) > 1 else source
            notes.append(optical_note(name, optical, reads, self._flow_cell.distance))
        return notes

    def _close(self, templates: Columns, place: int) -> Columns:
        """Count the templates that end before `place`, and return the others."""
        closed = np.broadcast_to(templates.get("right", 0) < place, len(templates["site"]))
        if closed.any():
            self._count(chosen(templates, closed))
        return chosen(templates, ~closed)

    def _count(self, templates: Columns) -> None:
        molecules = templates["site"]
        if "umi" in templates:
            molecules = combined(molecules, self._mended(molecules, templates["umi"]))
        order, firsts, copies = runs(molecules)
        if "spot" in templates:
            libraries = templates["library"][order[firsts]]
            optical = self._flow_cell.duplicates(templates["spot"][order], copies)
            self.optical.update(dict(enumerate(map(int, np.bincount(libraries, optical)))))
            copies = copies - optical
        self.record(templates, order[firsts], copies)

    def record(self, templates: Columns, molecules: Integers, copies: Integers) -> None:
        """Take in finished molecules, each given by the place of one of its templates."""
        libraries = templates["library"][molecules].astype(np.int64)
        # One number holds both, so that one sort serves any number of libraries.
        classes, counts = np.unique((libraries << 40) + copies, return_counts=True)
        for both, count in zip(classes.tolist(), counts.tolist(), strict=True):
            self.classes[both >> 40][both % (1 << 40)] += count

    def _mended(self, sites: Words, umis: Words) -> Words:
        """Give a UMI that is one base from a commoner one at its site that one's bases."""
        order, firsts, copies = runs(combined(sites, umis))
        distinct = umis[order[firsts]]
        parents, expected = _parents(sites[order[firsts]], distinct, copies)
        misread = parents != np.arange(len(parents))
        if not self._umi_errors.is_clear(int(misread.sum()), expected):
            return umis
        self.misread += int(copies[misread].sum())
        mended = np.empty_like(umis)
        mended[order] = np.repeat(distinct[parents], copies)
        return mended


class FlowCell:
    """Finds optical duplicates: copies of a molecule that lie side by side on one tile."""

    def __init__(self) -> None:
        self.distance = NEAR
        self._tiles: set[int] = set()
        self._width = self._height = 0
        self._far = Excess()

    def duplicates(self, spots: Words, copies: Integers) -> Integers:
        """Count them for each molecule. `spots` lists the copies of one after those of another."""
        area = self._area(spots[:: len(spots) // 5000 + 1])
        reach = np.sqrt(CHANCE_NEIGHBOURS * area / (4 * np.maximum(copies - 1, 1)))
        near, far = np.minimum(reach, NEAR), np.minimum(reach, FAR)
        molecules = np.repeat(np.arange(len(copies)), copies)
        repeated = np.flatnonzero(np.repeat(copies > 1, copies) & (spots > 0))
        spots, molecules = spots[repeated], molecules[repeated]
        # Few copies share a tile, and only those need a closer look.
        tiles = combined(molecules, spots >> 2 * COORDINATE_BITS)
        order, _, sharing = runs(tiles)
        shared = order[np.repeat(sharing > 1, sharing)]
        shared = shared[np.lexsort((spots[shared], tiles[shared]))]
        tiles, spots, owners = tiles[shared], spots[shared], molecules[shared]
        close, wide = (_beside_another(tiles, spots, limit[owners]) for limit in (near, far))
        by_chance = float(np.sum(2.0 * copies * (copies - 1) * (far**2 - near**2))) / area
        patterned = self._far.is_clear(int(wide.sum() - close.sum()), by_chance)
        self.distance = FAR if patterned else self.distance
        return np.bincount(owners[wide if patterned else close], minlength=len(copies))

    def _area(self, spots: Words) -> float:
        """Return the pixels of all the tiles that have been seen."""
        x, y = _coordinates(spots)
        self._tiles.update((spots >> 2 * COORDINATE_BITS).tolist())
        self._width, self._height = max(self._width, x.max()), max(self._height, y.max())
        return max(float(len(self._tiles) * self._width * self._height), LEAST_AREA)


@contextmanager
def scratch_for(source: str) -> Iterator[ExitStack]:
    """Hold the temporary files of one read, and explain a full disk."""
    try:
        with ExitStack() as scratch:
            yield scratch
    except (OSError, sqlite3.OperationalError) as error:
        if isinstance(error, OSError) and error.errno not in NO_ROOM:
            raise
        problem = f"Cannot write the temporary files for {source}: {error}"
        raise InputError(f"{problem}. Point TMPDIR to a folder with more room.") from None


def chosen(templates: Columns, wanted: Mask) -> Columns:
    places = np.flatnonzero(wanted)
    return {name: column.take(places) for name, column in templates.items()}


def runs(keys: Words) -> tuple[Integers, Integers, Integers]:
    """Return the order that sorts the keys, where each run of equal ones starts, and its length."""
    order = np.argsort(keys)
    ranked = keys[order]
    firsts = np.flatnonzero(np.append(keys.size > 0, ranked[1:] != ranked[:-1]))
    return order, firsts, np.diff(firsts, append=len(keys))


def _coordinates(spots: Words) -> tuple[Integers, Integers]:
    return np.divmod((spots % (1 << 2 * COORDINATE_BITS)).astype(np.int64), 1 << COORDINATE_BITS)


def _beside_another(tiles: Words, spots: Words, distances: Floats) -> Mask:
    """Mark the spots that have an earlier one within their distance, along both x and y."""
    x, y = _coordinates(spots)
    found, seeking = np.zeros(len(spots), bool), np.arange(len(spots))
    for lag in range(1, MOST_COMPARED):
        seeking = seeking[seeking >= lag]
        in_reach = x[seeking] - x[seeking - lag] <= distances[seeking]
        seeking = seeking[in_reach & (tiles[seeking] == tiles[seeking - lag])]
        found[seeking] = abs(y[seeking] - y[seeking - lag]) <= distances[seeking]
        if not (seeking := seeking[~found[seeking]]).size:
            break
    return found


def _parents(sites: Words, umis: Words, copies: Integers) -> tuple[Integers, float]:
    """Point each distinct UMI to the one that it is a misreading of, or to itself.

    The parent differs in one base and has at least 2n − 1 reads for the other's n (Smith, Heger
    and Sudbery 2017). It must also have enough reads to make an error likelier than a molecule
    that has those bases by chance. Also return the number of parents that chance would give.
    """
    order, _, sharing = runs(sites)
    others = np.repeat(sharing - 1, sharing)
    ranked = np.flatnonzero((others > 0) & (umis[order] > 0))
    ranked = ranked[np.lexsort((umis[order[ranked]], -copies[order[ranked]]))]
    rivals, parents = order[ranked], np.arange(len(umis))
    sites, umis, copies = sites[rivals], umis[rivals], copies[rivals]
    lengths = np.log2(umis).astype(np.int64) // 2
    taken = others[ranked] / 4.0**lengths
    able = copies * MISREAD > taken
    best = np.arange(len(rivals))
    for base in range(lengths.max(initial=0)):
        order, firsts, alike = runs(combined(sites, umis | np.uint64(3 << 2 * base)))
        commonest = np.repeat(np.minimum.reduceat(order, firsts), alike)
        fits = able[commonest] & (copies[commonest] >= 2 * copies[order] - 1)
        best[order] = np.where(fits, np.minimum(best[order], commonest), best[order])
    while (best != best[best]).any():
        best = best[best]
    parents[rivals] = rivals[best]
    return parents, float(np.sum(able * 3 * lengths * taken)) / 2
