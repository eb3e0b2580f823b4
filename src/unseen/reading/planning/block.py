"""Find the block of counts among the rows, or the columns, of a wide table.

Counts are skewed, full of zeros and ones, and stand together under labels of one style. Each
line near an edge gets votes for and against, from its numbers, its label's style and its name.
The block is the run of lines with the most votes. A line beside it is left out on strong
evidence, and is doubtful on weak evidence.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import shake_128
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unseen.reading.plan import Role
from unseen.reading.planning.evidence import (
    COUNTLIKE,
    KINDRED,
    MOST_LOOKED_AT,
    SURE,
    TEXT,
    UNLIKE,
    Evidence,
    Vote,
    score_of,
)
from unseen.reading.tables.vocabulary import is_total
from unseen.values.arguments import Floats, Integers

# Lines this far from both edges are counts, unless they sum their neighbours.
EDGE = 80
NAMED_TOTAL: tuple[Role, str] = ("total", "named as a total")
# Two words other than "Carex sp.", and then something more that makes no hybrid or variety.
LONGER_NAME = re.compile(
    r"([^\W\d_]+[ _.]+(?!spp)[^\W\d_]{3,})[ _.,:(-]+(?!(x|var|fo?|ssp|subsp)[ _.])[^\W\d_]\D*"
)
APART = "stands apart from the counts"


@dataclass
class Verdict:
    left_out: dict[int, tuple[Role, str]] = field(default_factory=dict)
    doubtful: dict[int, str] = field(default_factory=dict)
    units: int | None = None
    """A line before the block that could give each sample's number of units."""

    @property
    def uncounted(self) -> set[int]:
        return {*self.left_out, *self.doubtful}


@dataclass(frozen=True)
class Lines:
    """The rows or the columns of a grid. Entry i stands in `line[i]`, at `place[i]` along it."""

    labels: Sequence[str]
    line: Integers
    place: Integers
    value: Floats
    """NaN for text and for a missing value."""
    text: NDArray[np.bool_]
    length: int
    of_kinds: bool
    words: bool = False
    """Whether the kinds are words, among which "year" is one like any other."""

    def judge(
        self, lines: Sequence[int], kept: Collection[int] = (), texts: Collection[int] = ()
    ) -> Verdict:
        """Find the counts among `lines`. Those that are `kept` are counts whatever they hold.

        `texts` are lines of text, which may part some numbers from the block.
        """
        edges, middle = [*lines[:EDGE], *lines[EDGE:][-EDGE:]], lines[EDGE:-EDGE]
        evidence = Evidence(self, edges, middle[:: len(middle) // 100 + 1])
        votes = {line: [Vote(9)] if line in kept else evidence.votes(line) for line in edges}
        named = [n for n in self._filled(lines) if is_total(self.labels[n]) and n not in kept]
        verdict = Verdict(dict.fromkeys(() if self.words else named, NAMED_TOTAL))
        self._find_totals(lines, votes, evidence, kept, verdict)
        self._find_margins(lines, kept, verdict)
        rest = sorted({*lines, *texts} - verdict.left_out.keys())
        self._find_block(rest, votes | {line: [TEXT] for line in texts}, verdict)
        for line in texts:
            verdict.left_out.pop(line, None)
        # Numbers beside the block may have hidden its margin.
        if any(role == "metadata" for role, _ in verdict.left_out.values()):
            self._find_margins(lines, kept, verdict)
        if self.of_kinds:
            verdict.units = evidence.ceiling(verdict)
            counted = sorted({*lines} - verdict.uncounted)
            verdict.doubtful |= {n: why for n, why in self._parts(counted) if n not in kept}
        return verdict

    def _find_margins(self, lines: Sequence[int], kept: Collection[int], verdict: Verdict) -> None:
        for line in self.margins([line for line in lines if line not in verdict.left_out]):
            if line not in kept:
                verdict.left_out[line] = ("total", "the sum of the others in most places")
                verdict.doubtful.pop(line, None)

    def _parts(self, lines: Sequence[int]) -> Iterator[tuple[int, str]]:
        """Find the lines that add to the name of another species, and never exceed it."""
        named = {self.labels[line]: line for line in lines[:MOST_LOOKED_AT] if not self.words}
        longer = filter(None, map(LONGER_NAME.fullmatch, named))
        for label, name in islice(((m[0], m[1]) for m in longer if m[1] in named), EDGE):
            part, whole = (self._along(named[each]) for each in (label, name))
            if np.count_nonzero(part) > 2 and (part <= whole).all():
                yield named[label], f"may be a part of {name}"

    def _along(self, line: int) -> Floats:
        own = self.line == line
        return np.bincount(self.place[own], np.nan_to_num(self.value[own]), self.length).astype(
            float
        )

    def margins(self, lines: Sequence[int]) -> list[int]:
        """Find the outer lines that sum the others in most places, as a stale total still does."""
        inside = np.zeros(len(self.labels), dtype=bool)
        inside[lines] = True
        value = np.nan_to_num(self.value) * inside[self.line]
        sums, found = np.bincount(self.place, value, self.length), []
        for line in {*lines[:1], *lines[-3:]} if len(lines) > 3 else ():
            entries = np.flatnonzero((self.line == line) & (value > 0))
            own = value[entries]
            matched = own[np.isclose(2 * own, sums[self.place[entries]])]
            if len(matched) > max(2, 0.6 * len(own)) and np.log2(matched).sum() >= 12:
                found.append(line)
        return found

    def _filled(self, lines: Sequence[int]) -> list[int]:
        """A total is at an edge, or has a number in most places."""
        full = 2 * self.tally(~self.text)[lines] > self.length
        full[:EDGE] = full[-EDGE:] = True
        return [lines[place] for place in np.flatnonzero(full).tolist()]

    def tally(self, weights: NDArray[Any]) -> Floats:
        return np.bincount(self.line, weights, len(self.labels)).astype(float)

    def _find_block(self, lines: list[int], votes: dict[int, list[Vote]], verdict: Verdict) -> None:
        scores = [score_of(votes[line]) if line in votes else 3 for line in lines]
        first, last = _best_run(scores)
        for place in range(first, last):
            # Inside the block, it takes a name or numbers that no count could have.
            own = votes.get(lines[place], [])
            if scores[place] <= SURE and any(vote.weight <= -4 for vote in own):
                verdict.left_out[lines[place]] = ("metadata", _reason(own))
            elif scores[place] < 0 and any(vote.anywhere for vote in own):
                verdict.doubtful[lines[place]] = _reason(own)
        for side in (lines[:first][::-1], lines[last:]):
            self._judge_outside(side, votes, verdict)

    def _judge_outside(
        self, side: list[int], votes: dict[int, list[Vote]], verdict: Verdict
    ) -> None:
        """Go outwards from the block. Beyond a line that is no count, few others are."""
        own = [votes.get(line, [Vote(3), COUNTLIKE]) for line in side]
        countlike = [COUNTLIKE in each and score_of(each) >= 0 for each in own]
        barrier, only_text = "", True
        for place, (line, ballot) in enumerate(zip(side, own, strict=True)):
            score, reason = score_of(ballot), _reason(ballot)
            # Several lines like counts may be a second block, and so may one beyond a mere note.
            in_run = any(
                countlike[n : n + 3] == [True] * 3 for n in range(max(place - 2, 0), place + 1)
            )
            stands = score >= 4 or in_run or (only_text and countlike[place])
            # A dominant kind has no zeros to look like counts by, but it has their style of label.
            stands |= self.of_kinds and score >= 0 and KINDRED in ballot
            if ballot == [TEXT] or (score <= SURE and _is_decisive(ballot)):
                verdict.left_out[line], barrier = ("metadata", reason), self.labels[line]
                only_text &= ballot == [TEXT]
            elif barrier and not stands:
                verdict.left_out[line] = (
                    "metadata",
                    reason or f"parted from the counts by {barrier}",
                )
            else:
                verdict.doubtful[line] = reason or APART

    def _find_totals(
        self,
        lines: Sequence[int],
        votes: dict[int, list[Vote]],
        evidence: Evidence,
        kept: Collection[int],
        verdict: Verdict,
    ) -> None:
        """Find the lines that sum a run of others, or that count those in it that are not 0."""
        value = np.nan_to_num(self.value)
        bits = self.tally(np.log2(1 + np.abs(value)))
        weights = np.frombuffer(shake_128().digest(8 * self.length), dtype=np.uint64)
        # Equal sums along a line give equal fingerprints, and unequal ones as good as never.
        sums, presences = np.zeros((2, len(self.labels)), dtype=np.uint64)
        weight = weights[self.place]
        np.add.at(sums, self.line, weight * np.rint(value * 1000).astype(np.int64).view(np.uint64))
        np.add.at(presences, self.line, weight * (np.uint64(1000) * (value != 0)))
        suspects = [line for line in self._filled(lines) if line not in kept and bits[line] >= 2]
        suspects = sorted(suspects, key=lambda line: bits[line])[-4 * EDGE :]
        parts = np.array([n for n in lines if bits[n] and n not in verdict.left_out], dtype=int)
        summed, named = set[int](), {*verdict.left_out}
        for line in suspects:
            others = parts[parts != line]
            edge = line in votes and min(np.sum(others < line), np.sum(others > line)) < 8
            for prints, what in ((sums, "the sum"), (presences, "the number present")):
                run = _run_that_gives(sums[line], prints[others], int(np.sum(others < line)), edge)
                if run is None:
                    continue
                whole = 2 * len(run) > len(others)
                # Every run that was tried is another chance of a match by accident.
                sure = bits[line] - (0 if len(run) == len(others) else 4) - 8 * (not whole)
                first, last = (self.labels[others[end]] for end in (run[0], run[-1]))
                reason = f"{what} of {first} to {last}"
                if line in verdict.left_out or sure >= evidence.bits_for_total(line, len(run)):
                    verdict.left_out[line], parts = ("total", reason), others
                    summed.update(others[run].tolist() if bits[line] >= 6 or line in named else ())
                elif whole and line in votes and evidence.may_be_total(line, sure, others):
                    votes[line] = [Vote(-1, reason)]
                break
        unchecked = any(why == NAMED_TOTAL for why in verdict.left_out.values())
        # The counts end at a total near the edge, whether or not it adds up.
        last = max((line for line in named if 4 * lines.index(line) > 3 * len(lines)), default=None)
        for line in lines[lines.index(last) + 1 :] if last is not None and unchecked else ():
            unsure = line in votes and line not in kept and score_of(votes[line]) > SURE
            if unsure and bits[line] and evidence.label_vote(line).weight <= 0:
                votes[line] = [Vote(-1, "stands beyond the total", anywhere=True)]
        # What a total sums is counted, and what it passes over is in doubt.
        for line in votes.keys() - {*kept}:
            if line in summed and score_of(votes[line]) > SURE:
                votes[line] = [Vote(6)]
            elif 3 * len(summed) > 2 * len(parts) and bits[line] and score_of(votes[line]) > SURE:
                # A total that is stale, or too small to check, may yet sum this line.
                odd = evidence.label_vote(line).weight < 0 or evidence.values[line].all()
                unlike = odd and not unchecked
                votes[line] = [Vote(SURE if unlike else -1, "left out of the total", anywhere=True)]


def _run_that_gives(
    total: np.uint64, prints: NDArray[np.uint64], at: int, anywhere: bool
) -> range | None:
    """Find two or more lines that add up to `total`: next to `at`, or else most of them."""
    running = np.append(np.uint64(0), prints.cumsum())
    for start in np.flatnonzero(running[: max(at - 1, 0)] + total == running[at]):
        return range(start, at)
    for stop in np.flatnonzero(running[at + 2 :] - total == running[at]):
        return range(at, at + 2 + stop)
    if anywhere and len(prints) > 2:
        ends = running[-EDGE:]
        for start, stop in np.argwhere(running[:EDGE, None] + total == ends):
            if 2 * len(run := range(start, stop + len(running) - len(ends))) > len(prints):
                return run
    return None


def _best_run(scores: Sequence[float]) -> tuple[int, int]:
    """Return the run with the highest sum. Of equal ones it is the longest."""
    running = np.append(0, np.cumsum(np.add(scores, 0.01)))
    last = int(np.argmax(running - np.minimum.accumulate(running)))
    return int(np.argmin(running[: last + 1])), last


def _reason(votes: Sequence[Vote]) -> str:
    return ", ".join(vote.reason for vote in sorted(votes) if vote.weight < 0 and vote.reason)


def _is_decisive(votes: Sequence[Vote]) -> bool:
    """Several faint signs may add up for a dominant kind, so some must be strong."""
    weights = sorted(vote.weight for vote in votes)
    unlike = any(vote.reason == UNLIKE and vote.weight <= -2 for vote in votes)
    return weights[0] <= -4 or ((weights[0] == -3 or unlike) and sum(weights) < SURE)
