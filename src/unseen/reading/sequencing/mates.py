"""Bring mates together by name, in one pass over a sorted file."""

import sqlite3
from contextlib import ExitStack, closing

import numpy as np

from unseen.reading.sequencing.fingerprints import Fingerprints
from unseen.reading.sequencing.keys import TEMPLATE, Key, Templates
from unseen.values.arguments import Integers

# A read whose mate lies further ahead than this many bases waits on disk. Such reads pile up
# in proportion to the file, and in Hi-C they are a large part of it.
NEAR = 1 << 20


class Mates:
    """The reads that wait for a mate."""

    def __init__(self, key: Key, scratch: ExitStack) -> None:
        self.waiting: Templates = np.zeros(0, TEMPLATE)
        self.pairs = self.orphans = 0
        self._key = key
        # Without a name, SQLite keeps a temporary file and a small cache.
        self._shelf = scratch.enter_context(closing(sqlite3.connect("")))
        self._shelf.execute("CREATE TABLE shelf (due INTEGER, reads BLOB)")
        self._shelf.execute("CREATE INDEX soonest ON shelf (due)")

    def add(self, arrivals: list[Templates], reached: int, settled: int) -> list[Templates]:
        """Return the finished templates: pairs, and reads whose mate was due before `settled`."""
        reads = np.concatenate([self._recalled(reached), self.waiting, *arrivals], dtype=TEMPLATE)
        firsts, seconds = _namesakes(reads["name"])
        pairs = reads.take(firsts)
        self._key.join(pairs, reads.take(seconds))
        alone = np.ones(len(reads), bool)
        alone[firsts] = alone[seconds] = False
        reads = reads.compress(alone)
        overdue, far = reads["due"] < settled, reads["due"] > reached + NEAR
        self._shelve(reads.compress(far))
        self.waiting = reads.compress(~overdue & ~far)
        self.pairs += len(pairs)
        self.orphans += int(overdue.sum())
        return [pairs, reads.compress(overdue)]

    def _shelve(self, reads: Templates) -> None:
        reads = reads.take(np.argsort(reads["due"]))
        stretches, firsts = np.unique(reads["due"] // NEAR * NEAR, return_index=True)
        data, cuts = reads.tobytes(), (np.append(firsts, len(reads)) * TEMPLATE.itemsize).tolist()
        rows = ((due, data[cuts[n] : cuts[n + 1]]) for n, due in enumerate(stretches.tolist()))
        self._shelf.executemany("INSERT INTO shelf VALUES (?, ?)", rows)

    def _recalled(self, reached: int) -> Templates:
        rows = self._shelf.execute("SELECT reads FROM shelf WHERE due <= ?", [reached])
        reads = np.frombuffer(b"".join(row[0] for row in rows), TEMPLATE)
        self._shelf.execute("DELETE FROM shelf WHERE due <= ?", [reached])
        return reads


def _namesakes(names: Fingerprints) -> tuple[Integers, Integers]:
    """Pair each read with the next of its name. Of three, the last is left over."""
    order = np.argsort(names)
    ranked = names[order]
    same = ranked[1:] == ranked[:-1]
    if (same[1:] & same[:-1]).any():
        order = np.argsort(names, kind="stable")
        places = np.arange(len(same))
        same &= (places - np.searchsorted(ranked, ranked[:-1])) % 2 == 0
    firsts = np.flatnonzero(same)
    return order[firsts], order[firsts + 1]
