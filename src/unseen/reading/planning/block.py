"""Find the block of counts among the rows, or the columns, of a wide table.

Counts are skewed, full of zeros and ones, and stand together under labels of one style. Each
line near an edge gets votes for and against, from its numbers, its label's style and its name.
The block is the run of lines with the most votes. A line beside it is left out on strong
evidence, and is doubtful on weak evidence.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import shake_128
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unseen.reading.plan import Role
from unseen.reading.tables.vocabulary import (
    DETAILS,
    describes,
    is_latin,
    is_numbered_kind,
    is_total,
    look_like_kinds,
    look_like_species,
    role_of,
    share_like,
    style_of,
)
from unseen.values.arguments import Floats, Integers

# Lines this far from both edges are counts, unless they sum their neighbours.
EDGE = 80
MOST_LOOKED_AT = 2000
# At this many votes a line is left out without a question.
SURE = -5
# The counts of a common kind span a factor of about e³ between samples.
USUAL_SPAN = 3.0
NO_KINDS = ("setting", "measure", "amount", "name", "sample", "count", "units", "rank", "unnamed")
NO_SAMPLES = ("measure", "amount", "name", "rank", "feature", "species", "taxon", "unnamed")
# Ecologists put these below a list of species.
INDICES = ("S", "N", "H", "H'", "J", "J'", "D")


class Vote(NamedTuple):
    weight: int
    reason: str = ""
    anywhere: bool = False
    """Whether it casts doubt on a line even inside the block."""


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

    def judge(self, lines: Sequence[int], kept: Collection[int] = ()) -> Verdict:
        """Find the counts among `lines`. Those that are `kept` are counts whatever they hold."""
        verdict = Verdict()
        edges = [*lines[:EDGE], *lines[EDGE:][-EDGE:]]
        middle = lines[EDGE:-EDGE]
        evidence = Evidence(self, edges, middle[:: len(middle) // 100 + 1])
        votes = {line: [Vote(9)] if line in kept else evidence.votes(line) for line in edges}
        named = [line for line in self._filled(lines) if is_total(self.labels[line])]
        if not self.words:
            verdict.left_out = {n: ("total", "named as a total") for n in named if n not in kept}
        self._find_totals(lines, votes, evidence, kept, verdict)
        for line in self.margins([line for line in lines if line not in verdict.left_out]):
            if line not in kept:
                verdict.left_out[line] = ("total", "the sum of the others in most places")
        self._find_block([line for line in lines if line not in verdict.left_out], votes, verdict)
        if self.of_kinds:
            verdict.units = evidence.ceiling(verdict)
        return verdict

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
        scores = [_score(votes[line]) if line in votes else 3 for line in lines]
        first, last = _best_run(scores)
        for place in range(first, last):
            # Inside the block, it takes a name or numbers that no count could have.
            own = votes.get(lines[place], [])
            if scores[place] <= SURE and any(vote.weight <= -4 for vote in own):
                verdict.left_out[lines[place]] = ("metadata", _reason(own))
            elif scores[place] < 0 and any(vote.anywhere for vote in own):
                verdict.doubtful[lines[place]] = _reason(own)
        for side in (range(first - 1, -1, -1), range(last, len(lines))):
            barrier = ""
            for place in side:
                line, score = lines[place], scores[place]
                reason = _reason(votes.get(line, []))
                if score <= SURE and _is_decisive(votes[line]):
                    verdict.left_out[line], barrier = ("metadata", reason), self.labels[line]
                elif barrier and score < 4:
                    why = reason or f"parted from the counts by {barrier}"
                    verdict.left_out[line] = ("metadata", why)
                else:
                    verdict.doubtful[line] = reason or "stands apart from the counts"

    def _find_totals(
        self,
        lines: Sequence[int],
        votes: dict[int, list[Vote]],
        evidence: "Evidence",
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
        # What a total sums is counted, and what it passes over is in doubt.
        for line in votes.keys() - {*kept}:
            if line in summed and _score(votes[line]) > SURE:
                votes[line] = [Vote(6)]
            elif 3 * len(summed) > 2 * len(parts) and bits[line] and _score(votes[line]) >= 0:
                votes[line] = [Vote(-1, "left out of the total", anywhere=True)]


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


def _score(votes: Sequence[Vote]) -> int:
    return sum(vote.weight for vote in votes)


def _reason(votes: Sequence[Vote]) -> str:
    return ", ".join(vote.reason for vote in sorted(votes) if vote.weight < 0 and vote.reason)


def _is_decisive(votes: Sequence[Vote]) -> bool:
    """Several faint signs may add up for a dominant kind, so some must be strong."""
    weights = sorted(vote.weight for vote in votes)
    return weights[0] <= -4 or (weights[0] == -3 and sum(weights) < SURE)


class Evidence:
    """The numbers and labels of the lines at the edges, beside some from the middle."""

    def __init__(self, lines: Lines, edges: list[int], middle: Sequence[int]) -> None:
        self.lines, self.edges = lines, edges
        self.seen = sorted({*edges, *middle})
        stride = lines.length // MOST_LOOKED_AT + 1
        rank = np.full(len(lines.labels), -1)
        rank[self.seen] = np.arange(len(self.seen))
        chosen = np.flatnonzero(rank[lines.line] >= 0)
        chosen = chosen[lines.place[chosen] % stride == 0]
        cells = rank[lines.line[chosen]], lines.place[chosen] // stride
        self.matrix = np.zeros((len(self.seen), -(-lines.length // stride)))
        self.matrix[cells] = lines.value[chosen]
        texts = np.bincount(cells[0], lines.text[chosen], len(self.seen))
        self.texts = dict(zip(self.seen, texts.tolist(), strict=True))
        self.values = {n: v[~np.isnan(v)] for n, v in zip(self.seen, self.matrix, strict=True)}
        self.filled = [values for values in self.values.values() if values.any()]

    def votes(self, line: int) -> list[Vote]:
        values, texts = self.values[line], self.texts[line]
        if texts > np.count_nonzero(values) and (texts > 1 or not values.size):
            return [Vote(-9, "holds text"), Vote(self._label_vote(line).weight)]
        if not values.any():
            return [Vote(SURE, "empty")] if not self.lines.labels[line] else []
        label, numbers = self._label_vote(line), [*self._number_votes(values, line)]
        if line == self.seen[0] and self._is_identifier(line, values):
            return [Vote(-9, "numbers the rows")]
        has_zeros, odd = values.min() == 0, _score(numbers) < 0
        if name := self._name_vote(line, odd):
            # A name settles it if the numbers do not speak against it, and always casts doubt.
            votes = [name, *numbers, Vote(2 if has_zeros else -1), min(label, Vote(0))]
            return [*votes, Vote(min(-1 - _score(votes), 0))]
        skewed = values.min() <= 3 and values.max() >= 3 * values.min()
        if not odd and self._is_level(values):
            return [label, *numbers, Vote(-2, "is not skewed, as counts are")]
        if (has_zeros or skewed) and _score(numbers) > -4:
            rare = np.mean(values == 0) > 0.6 and not self.core_is_kinds
            numbers.append(Vote(2 + bool(rare)))
        # A plain word among plain words offsets a faint sign, but is no sign of counts.
        return numbers if label.weight == 1 and not (odd or has_zeros) else [label, *numbers]

    def _is_level(self, values: Floats) -> bool:
        """Tell large numbers that spread evenly over their range, as percentages do."""
        mean, rare = values.mean(), np.mean(values <= 2)
        level = len(values) >= 12 and mean >= 15 and np.median(values) >= 0.8 * mean and rare < 0.15
        return bool(level and values.var() > 5 * mean and self.dense_share < 0.5)

    def _is_identifier(self, line: int, values: Floats) -> bool:
        """Tell whether numbers, all different, stand where labels would."""
        if not self.lines.labels[line]:
            return bool((np.diff(values) > 0).all())
        distinct = len(np.unique(values)) == len(values) > 9 and not (values % 1).any()
        return distinct and self._label_vote(line).weight < 0 and self.dense_share < 0.5

    def _name_vote(self, line: int, odd_numbers: bool) -> Vote | None:
        lines, label = self.lines, self.lines.labels[line]
        role = role_of(label)
        if lines.of_kinds:
            index = label in INDICES and self.core_is_kinds
            named = role in NO_KINDS or index or (describes(label) and not is_latin(label))
            named = named and not (lines.words and label) and not self._is_code(label)
        else:
            named = role in NO_SAMPLES or "%" in label
            named |= odd_numbers and (role in ("setting", "count") or describes(label))
            named = named and not self._is_code(label)
        return Vote(-4, "its name" if label else "has no name", anywhere=True) if named else None

    def _is_code(self, label: str) -> bool:
        """Among codes such as ALT, BET and CAR, a name means nothing."""
        alike = [n for n in self.labels if len(n) == len(label) and style_of(n) == style_of(label)]
        return len(alike) >= max(5, 0.8 * len(self.labels))

    @cached_property
    def labels(self) -> list[str]:
        """The labels of the lines that are most like counts."""
        every = [line for line in self.seen if self.lines.labels[line]]
        likely = [n for n in every if role_of(self.lines.labels[n]) is None and not self.texts[n]]
        sparse = [n for n in likely if self.values[n].min(initial=2) <= 1]
        return [self.lines.labels[n] for n in (sparse if len(sparse) > 2 else likely)]

    @cached_property
    def core_is_kinds(self) -> bool:
        return look_like_kinds(self.labels)

    @cached_property
    def styles(self) -> Counter[str]:
        return Counter(map(self._style, self.labels))

    def _style(self, label: str) -> str:
        if self.core_is_kinds and (is_latin(label) or is_numbered_kind(label)):
            return "kind"
        style = style_of(label)
        return f"{style}{len(label)}" if len(label) == self.code_length else style

    @cached_property
    def code_length(self) -> int | None:
        """The one length of labels such as Achimill and Agrostol, if they have one."""
        [(length, uses)] = Counter(map(len, self.labels or [""])).most_common(1)
        letters = share_like(r"\D+", self.labels) > 0.8
        return length if letters and uses >= max(5, 0.8 * len(self.labels)) else None

    def _label_vote(self, line: int) -> Vote:
        label = self.lines.labels[line]
        if self.lines.of_kinds and (is_numbered_kind(label) or is_latin(label)):
            return Vote(6 if is_numbered_kind(label) else 3)
        style = self._style(label)
        others = self.styles - Counter([style] * (label in self.labels))
        total = others.total()
        if not total:
            return Vote(1)
        [(usual, uses)] = others.most_common(1)
        if others[style] >= max(1, total / 4):
            return Vote(1 if style in ("Aa", "a", "A") else 3)
        uniform = uses >= max(
            0.7 * total, 2 if usual == "kind" else 3 if self.lines.of_kinds else 5
        )
        if not uniform:
            return Vote(0)
        # Latin names end in many ways, so any two words may be one.
        binomial = usual == "kind" and look_like_species([label[:1].upper() + label[1:]])
        weight = -1 if binomial else -3 if self.lines.of_kinds and usual != "Aa" else -2
        return Vote(weight + (others[style] > 2), "its label is unlike the others")

    def _number_votes(self, values: Floats, line: int) -> Iterator[Vote]:
        filled, least, most = values[values != 0], values.min(), values.max()
        fractions = np.count_nonzero(filled % 1)
        if np.count_nonzero(values < 0) > (len(filled) > 1):
            yield Vote(-7, "has negative numbers")
        elif self.whole and fractions >= max(2, len(filled) / 4):
            yield Vote(-7 if 2 * len(filled) > len(values) else -4, "has fractions")
        elif self.binary and most > 1 and 2 * len(filled) > len(values):
            yield Vote(-6, "is not 0 or 1, as the others are")
        elif least >= 1850 and most <= 2100 and not fractions:
            yield Vote(-6 if len(values) > 2 else -3, "holds years")
        elif design := pattern_of(values, self.binary):
            yield design
        elif least > 0 and np.nanmax(self.matrix) > 1 and not self._is_dominant(values, line):
            yield from self._never_rare(values, line)

    def _never_rare(self, values: Floats, line: int) -> Iterator[Vote]:
        least, n = values.min(), len(values)
        if (bits := evenness_in_bits(values)) >= 5 and not (self.binary and values.max() == 1):
            yield Vote(-2 - (bits >= 12), "varies too little")
        if n > 1 and least > 4 * self.largest_of_rare > 0 and self.dense_share < 0.7:
            yield Vote(-2, "is far above the counts")
        elif n >= 8 and self.dense_share < 0.5 and (least >= 3 or not self.lines.of_kinds):
            yield Vote(-1 - (least >= 10), "is never small")
        elif line == self.seen[0] and self.lines.of_kinds and self._is_reached(line):
            yield Vote(-2, "is reached but never passed")

    def _is_reached(self, line: int) -> bool:
        own, top = self.matrix[0], np.nan_to_num(self.matrix[1:]).max(axis=0, initial=0)
        return len(self.seen) > 3 and bool((own >= top).all() and ((own == top) & (own > 5)).any())

    def _is_dominant(self, values: Floats, line: int) -> bool:
        """Where samples differ by little more than chance, a common kind is steady too."""
        spreads = [
            v.var(ddof=1) / v.mean() for v in self.filled if v.size > 1 and 0 <= v.min() <= 1
        ]
        if not spreads or len(values) < 2 or self._label_vote(line).weight <= 0:
            return False
        usual = float(np.quantile(spreads, 0.8))
        return usual < 2.5 and 0.15 <= values.var(ddof=1) / values.mean() <= 4

    @cached_property
    def whole(self) -> bool:
        """Whether the block holds whole numbers. Lines with zeros are the likeliest to be of it."""
        sparse = [values for values in self.filled if 4 * np.sum(values == 0) >= len(values)]
        lines = sparse if len(sparse) > 2 else self.filled
        wholes = sum(not (values % 1).any() for values in lines)
        return wholes >= (0.75 if lines is sparse else 0.3) * len(lines)

    @cached_property
    def binary(self) -> bool:
        """Whether the block holds presences: common kinds, too, are never above 1."""
        common = [v for v in self.filled if np.count_nonzero(v) > 2 and v.min() == 0]
        ones = [values for values in common if values.max() == 1]
        return sum(values.sum() for values in ones) >= 15 and len(ones) >= 0.8 * len(common)

    @cached_property
    def dense_share(self) -> float:
        return sum(values.min() > 0 for values in self.filled) / len(self.filled)

    @cached_property
    def largest_of_rare(self) -> float:
        return max((values.max() for values in self.filled if values.min() <= 1), default=0)

    def bits_for_total(self, line: int, summed: int) -> float:
        """How unlikely a match must be before it alone marks a total."""
        label, vote = self.lines.labels[line], self._label_vote(line).weight
        if self.lines.words:
            return 2 if is_total(label) and summed > 1 else 20
        # pandas calls its margins "All".
        if label == "All" or role_of(label) == "count":
            return 0
        if not label or role_of(label) or vote < 0:
            return 4
        return 24 if vote >= 3 else 7 if summed > 2 else 11

    def may_be_total(self, line: int, bits: float, others: Integers) -> bool:
        """A last line that matches by a few small numbers may do so by chance."""
        convincing = 10 if self._label_vote(line).weight >= 3 else 4
        return bool(line > others[-1] and bits >= convincing and len(others) > 2)

    def ceiling(self, verdict: Verdict) -> int | None:
        """Find a line before the block that no count exceeds, and that some come near."""
        uncounted = verdict.uncounted
        block = [place for place, line in enumerate(self.seen) if line not in uncounted]
        top = np.nan_to_num(self.matrix[block]).max(axis=0, initial=0)
        for place, line in enumerate(self.seen[: block[0]] if block else []):
            own, role = self.matrix[place], role_of(self.lines.labels[line])
            if role in (*DETAILS, "name") and "effort" not in self.lines.labels[line].lower():
                continue
            if verdict.left_out.get(line, ("",))[0] == "total":
                continue
            is_ceiling = (own >= np.maximum(top, 1)).all() and not (own % 1).any()
            if is_ceiling and (role == "units" or (len(own) > 1 and (10 * top >= own).any())):
                return line
        return None


def evenness_in_bits(values: Floats) -> float:
    """Say how surprising it is that counts of one kind lie so close together.

    >>> [round(evenness_in_bits(np.array(each))) for each in ([14, 14, 12], [40, 3, 11])]
    [6, 0]
    """
    span = math.log((values.max() + 0.5) / max(values.min() - 0.5, values.min() / 2))
    return max(-math.log2(len(values)) - (len(values) - 1) * math.log2(span / USUAL_SPAN), 0)


def pattern_of(values: Floats, binary: bool = False) -> Vote | None:
    """Recognise numbers that someone assigned: serial numbers, and the levels of a design."""
    if (n := len(values)) < 5:
        return None
    steps = np.diff(values)
    if steps[0] > 0 and (steps == steps[0]).all():
        return Vote(-7, "numbers the rows")
    if n > 5 and values[0] > 0 and (steps >= 0).all() and np.count_nonzero(steps) > 1:
        return Vote(-5 if n > 9 else -3, "only rises")
    levels, uses = np.unique(values, return_counts=True)
    runs = np.count_nonzero(steps) + 1
    if levels[0] > 0 and 2 < runs <= n / 3 and 2 * uses.max() < n and (steps > 0).any():
        return Vote(-4, "comes in runs")
    coded = len(levels) > 1 and (np.diff(levels) == 1).all() and not (binary and levels[-1] == 1)
    if coded and uses.min() == uses.max() >= (2 if levels[0] else 5) and n > 5:
        return Vote(-3, "takes each level equally often")
    return None
