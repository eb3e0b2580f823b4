"""Count the copies of each molecule without holding all the molecules in memory."""

import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack

import numpy as np

from unseen.reading.sequencing import fingerprints
from unseen.reading.sequencing.fingerprints import Fingerprints
from unseen.reading.sequencing.keys import Templates
from unseen.values.arguments import Integers

END_OF_GENOME = 2**62
# Sorting is put off until this many templates have gathered.
FEWEST_TO_SORT = 100_000
PILES = 128
PILED = np.dtype([("key", "u8"), ("library", "i4")])

# {copies: molecules} for each library.
Spectra = dict[int, Counter[int]]


class Tally:
    """Along a sorted file: a molecule is forgotten once no more copies of it can come."""

    def __init__(self) -> None:
        self._spectra: Spectra = defaultdict(Counter)
        # Keys, libraries and right ends: first of the open molecules, then of new templates.
        self._parts = [(np.zeros(0, np.uint64), np.zeros(0, np.int32), np.zeros(0, np.int64))]
        self._copies = np.zeros(0, np.int64)

    def add(self, templates: Templates) -> None:
        self._hold(_keys(templates), templates["library"], templates["right"] >> 1)

    def settle(self, place: int) -> None:
        """Take note that no further template ends before `place`."""
        # Waiting for half as many again keeps the total cost of sorting in proportion.
        if sum(len(part[0]) for part in self._parts) > 1.5 * len(self._copies) + FEWEST_TO_SORT:
            self._close(place)

    def finish(self) -> Spectra:
        self._close(END_OF_GENOME)
        return self._spectra

    def _hold(self, keys: Fingerprints, libraries: Integers, rights: Integers) -> None:
        self._parts.append((keys, libraries.astype(np.int32), rights))

    def _close(self, settled: int) -> None:
        keys, libraries, rights = map(np.concatenate, zip(*self._parts, strict=True))
        self._parts.clear()
        order = np.argsort(keys)
        keys = keys[order]
        firsts = np.flatnonzero(np.append(keys.size > 0, keys[1:] != keys[:-1]))
        copies = np.append(self._copies, np.ones(len(keys) - len(self._copies), np.int64))
        copies = np.add.reduceat(copies[order], firsts)
        keys, libraries, rights = keys[firsts], libraries[order[firsts]], rights[order[firsts]]
        closed = rights < settled
        # One number holds both, so that one sort serves any number of libraries.
        classes = (libraries[closed].astype(np.int64) << 40) + copies[closed]
        for both, molecules in zip(*np.unique(classes, return_counts=True), strict=True):
            library, k = divmod(int(both), 1 << 40)
            self._spectra[library][k] += int(molecules)
        self._hold(keys[~closed], libraries[~closed], rights[~closed])
        self._copies = copies[~closed]


class PiledTally(Tally):
    """In any order: keys are dealt to piles on disk, and the piles are counted one at a time."""

    def __init__(self, files: ExitStack) -> None:
        super().__init__()
        self._piles = [files.enter_context(tempfile.TemporaryFile()) for _ in range(PILES)]  # noqa: SIM115

    def add(self, templates: Templates) -> None:
        if not templates.size:
            return
        rows = np.empty(len(templates), PILED)
        rows["key"], rows["library"] = _keys(templates), templates["library"]
        piles = (rows["key"] % PILES).astype(np.uint8)
        cuts = np.cumsum(np.bincount(piles, minlength=PILES))[:-1]
        dealt = np.split(rows.take(np.argsort(piles, kind="stable")), cuts)
        for pile, hand in zip(self._piles, dealt, strict=True):
            pile.write(hand.tobytes())

    def finish(self) -> Spectra:
        for pile in self._piles:
            pile.seek(0)
            while data := pile.read(FEWEST_TO_SORT * PILED.itemsize):
                rows = np.frombuffer(data, PILED)
                self._hold(rows["key"], rows["library"], np.zeros(len(rows), np.int64))
                self.settle(0)
            self._close(END_OF_GENOME)
        return self._spectra


def _keys(templates: Templates) -> Fingerprints:
    return fingerprints.combined(*(templates[n] for n in ("library", "tags", "left", "right")))
