"""The votes for and against a row or column being counts: by its numbers, its style and its name.

A vote of -4 or less is a strong sign, and fainter ones only cast doubt.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from unseen.reading.tables.vocabulary import (
    ABBREVIATED,
    DETAILS,
    describes,
    has_epithet,
    is_latin,
    is_numbered_kind,
    is_total,
    look_like_kinds,
    look_like_species,
    role_of,
    share_like,
    style_of,
    words_in,
)
from unseen.values.arguments import Floats, Integers

if TYPE_CHECKING:
    from unseen.reading.planning.block import Lines, Verdict

MOST_LOOKED_AT = 2000
# At this many votes a line is left out without a question.
SURE = -5
# The counts of a common kind span a factor of about e³ between samples.
USUAL_SPAN = 3.0
NO_KINDS = ("setting", "measure", "amount", "name", "sample", "count", "units", "rank", "unnamed")
NO_SAMPLES = ("measure", "amount", "name", "rank", "feature", "species", "taxon", "unnamed")
# Ecologists put these below a list of species.
INDICES = ("S", "N", "H", "H'", "J", "J'", "D")

# A species known only to its genus, however that is spelt or cut short.
OPEN_NAME = re.compile(
    r"(?i)[^\W\d_]{3,}[ _.]+(spp?|indet|unkn?)\.?[ _]?\d*|(unid\w*?|unk\w*?|indet)[ _.]+\w{3,}"
)
# Cover is recorded for these as it is for the species.
GROUND = re.compile(r"(?i)(leaf\W?)?litter|bare.?(ground|soil|rock)?|rocks?|water|standing.?dead")


class Vote(NamedTuple):
    weight: int
    reason: str = ""
    anywhere: bool = False
    """Whether it casts doubt on a line even inside the block."""


FRACTIONS = "has fractions"
UNLIKE = "its label is unlike the others"
KINDRED = Vote(3, "is labelled as the counts are")
TEXT = Vote(-6, "holds text")
# Marks whole numbers with zeros and a tail, which a column of yes and no has not.
COUNTLIKE = Vote(0, "looks like counts")


def score_of(votes: Sequence[Vote]) -> int:
    return sum(vote.weight for vote in votes)


class Evidence:
    """The numbers and labels of the lines at the edges, beside some from the middle."""

    def __init__(self, lines: "Lines", edges: list[int], middle: Sequence[int]) -> None:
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
        gaps = np.isnan(self.matrix)
        gaps[cells] &= ~lines.text[chosen]
        # Where most lines have many NAs and no zero, NA is how the table writes a zero.
        for_zeros = (4 * gaps.sum(axis=1) > gaps.shape[1]) & ~(self.matrix == 0).any(axis=1)
        if 3 * for_zeros.sum() > len(for_zeros) > 5:
            # A measurement may be missing now and then, but not in most samples.
            measured = (self.matrix % 1 > 0).any(axis=1) & (2 * gaps.sum(axis=1) < gaps.shape[1])
            self.matrix[gaps & ~measured[:, None]] = 0
        texts = np.bincount(cells[0], lines.text[chosen], len(self.seen))
        self.texts = dict(zip(self.seen, texts.tolist(), strict=True))
        self.values = {n: v[~np.isnan(v)] for n, v in zip(self.seen, self.matrix, strict=True)}
        self.filled = [values for values in self.values.values() if values.any()]
        known = np.maximum(np.sum(~np.isnan(self.matrix), axis=1), 1)
        shares = np.sum(self.matrix == 0, axis=1) / known
        self.zeros = dict(zip(self.seen, shares.tolist(), strict=True))
        """The share of each line's numbers that are zero."""
        faults = ((self.matrix < 0) | (self.matrix % 1 > 0)).any(axis=1)
        self.natural = set(compress(self.seen, np.ravel(~faults)))

    def votes(self, line: int) -> list[Vote]:
        values, texts = self.values[line], self.texts[line]
        if texts > np.count_nonzero(values) and (texts > 1 or not values.size):
            return [Vote(-9, "holds text"), Vote(self.label_vote(line).weight)]
        if not values.any():
            return [Vote(SURE, "empty")] if not self.lines.labels[line] else []
        # Most lines are whole numbers and mostly zeros, and nothing speaks against those.
        plain = self.zeros[line] > 0.5 and line in self.natural
        label, numbers = self.label_vote(line), [] if plain else [*self._number_votes(values, line)]
        if line == self.seen[0] and self._is_identifier(line, values):
            return [Vote(-9, "numbers the rows")]
        has_zeros, odd = plain or values.min() == 0, score_of(numbers) < 0
        if (name := self._name_vote(line, odd)) and not self._is_amid_counts(line):
            # A name settles it if the numbers do not speak against it, and always casts doubt.
            votes = [name, *numbers, Vote(2 if has_zeros else -1), min(label, Vote(0))]
            return [*votes, Vote(min(-1 - score_of(votes), 0))]
        if self._is_covariate(line):
            return [Vote(-6, f"{UNLIKE}, and it is seldom zero")]
        skewed = has_zeros or (values.min() <= 3 and values.max() >= 3 * values.min())
        named_kind = self.lines.of_kinds and self.core_is_kinds and not plain
        named_kind = named_kind and (
            label.weight >= 3 or look_like_species([self.lines.labels[line]])
        )
        if not (odd or plain or named_kind) and self._is_level(values):
            return [label, *numbers, Vote(-2, "is not skewed, as counts are")]
        if skewed and score_of(numbers) > -4:
            rare = self.zeros[line] > 0.6 and not self.core_is_kinds
            numbers.append(Vote(2 + bool(rare)))
            label = Vote(0) if label.weight < 0 and self._is_rare_kind(line) else label
            numbers += [COUNTLIKE] * bool(line in self.natural and values.max() > 2)
        # A plain word among plain words offsets a faint sign, but is no sign of counts.
        return numbers if label.weight == 1 and not (odd or has_zeros) else [label, *numbers]

    def _is_covariate(self, line: int) -> bool:
        """Tell a full line in lower case, beside many sparse ones that all have capitals."""
        values, label = self.values[line], self.lines.labels[line]
        full = len(values) >= 12 and self.zeros[line] < 0.15 and self.dense_share < 0.3
        if not (full and self.lines.of_kinds and label.islower() and len(self.labels) >= 15):
            return False
        return share_like("[A-Z].*", self.labels) > 0.95 and not is_latin(label.capitalize())

    def _is_rare_kind(self, line: int) -> bool:
        """What describes the samples is seldom zero in most, unless it is a yes or a no."""
        values, label = self.values[line], self.lines.labels[line]
        rare = self.lines.of_kinds and len(values) >= 8 and self.zeros[line] > 0.7
        lower = label[:1].islower() and share_like("[a-z].*", self.labels) < 0.5
        # Several last lines in one odd style may be sums, of guilds or the like.
        alone = self.styles[self._style(label)] <= 2 or line not in self.seen[-12:]
        return bool(
            rare and alone and not lower and (values.max() > 1 or 10 * values.sum() <= len(values))
        )

    def _is_amid_counts(self, line: int) -> bool:
        """A line that is mostly zeros, among others that are, holds counts whatever its name."""
        place = self.seen.index(line)
        inside = 3 <= place < len(self.seen) - 3 and self.matrix.shape[1] > 5
        sparse = all(self.zeros[n] >= 0.5 for n in self.seen[place - 1 : place + 2])
        return bool(self.lines.labels[line] and inside and sparse)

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
        return distinct and self.label_vote(line).weight < 0 and self.dense_share < 0.5

    def _name_vote(self, line: int, odd_numbers: bool) -> Vote | None:
        lines, label = self.lines, self.lines.labels[line]
        role = role_of(label)
        if role is None and self.names_mean_nothing:
            return None
        if lines.of_kinds:
            index = label in INDICES and self.core_is_kinds
            worded = describes(label) or "sample" in map(role_of, words_in(label))
            ground = len(self.labels) >= 15 and GROUND.fullmatch(label) is not None
            named = role in NO_KINDS or index or ground or (worded and not is_latin(label))
            named = named and not (lines.words and label) and not self._is_code(label)
        else:
            named = role in NO_SAMPLES or "%" in label
            named |= odd_numbers and (role in ("setting", "count") or describes(label))
            named = named and not self._is_code(label)
        return Vote(-4, "its name" if label else "has no name", anywhere=True) if named else None

    @cached_property
    def names_mean_nothing(self) -> bool:
        """A word that most labels hold, such as `size` in OTU_1;size=40, sets none apart."""
        return len(self.labels) > 5 and 2 * sum(map(describes, self.labels)) > len(self.labels)

    def _is_code(self, label: str) -> bool:
        """Among codes such as ALT, BET and CAR, a name means nothing."""
        alike = [n for n in self.labels if len(n) == len(label) and style_of(n) == style_of(label)]
        return len(alike) >= max(5, 0.8 * len(self.labels))

    @cached_property
    def labels(self) -> list[str]:
        """The labels of the lines that are most like counts."""
        every = [line for line in self.seen if self.lines.labels[line]]
        likely = [n for n in every if role_of(self.lines.labels[n]) is None and not self.texts[n]]
        small = [n for n in likely if self.zeros[n] or self.values[n].min(initial=2) <= 1]
        sparse = [n for n in small if self.zeros[n] >= 0.25]
        chosen = sparse if len(sparse) >= 10 else small if len(small) > 2 else likely
        return [self.lines.labels[n] for n in chosen]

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

    def label_vote(self, line: int) -> Vote:
        label = self.lines.labels[line]
        if role_of(label) is None and words_in(label)[-1:] == ["count"]:
            return Vote(6)
        if self.lines.of_kinds and (is_numbered_kind(label) or is_latin(label)):
            return Vote(6) if is_numbered_kind(label) else KINDRED
        # A genus may end in any way, so among Latin names the epithet will do.
        if self.lines.of_kinds and self.core_is_kinds and self._has_epithet(label):
            return Vote(1)
        if self.lines.of_kinds and OPEN_NAME.fullmatch(label):
            return KINDRED
        style = self._style(label)
        others = self.styles - Counter([style] * (label in self.labels))
        total = others.total()
        if not total:
            return Vote(1)
        [(usual, uses)] = others.most_common(1)
        if others[style] >= max(1, total / 4):
            return Vote(1) if style in ("Aa", "a", "A") else KINDRED
        uniform = uses >= max(
            0.7 * total, 2 if usual == "kind" else 3 if self.lines.of_kinds else 5
        )
        capitals = np.mean([other[0].isupper() for other in self.labels])
        if total >= 10 and capitals > 0.9 and label[:1].islower():
            return Vote(-3, UNLIKE)
        if not uniform or (usual == "kind" and self._has_usual_form(label)):
            return Vote(0)
        # Latin names end in many ways, so any two words may be one.
        binomial = usual == "kind" and look_like_species([label[:1].upper() + label[1:]])
        weight = -1 if binomial else -3 if self.lines.of_kinds and usual != "Aa" else -2
        return Vote(weight + (others[style] > 2), UNLIKE)

    def _has_epithet(self, label: str) -> bool:
        """A genus may be cut to its initial, if another is too."""
        cut = {name for name in self.labels if ABBREVIATED.match(name)} - {label}
        return has_epithet(label) or bool(cut and ABBREVIATED.match(label))

    def _has_usual_form(self, label: str) -> bool:
        """Among names of families, one capital word is one more, however it ends."""
        return label.isalpha() and label.istitle() and share_like("[A-Z][a-z]+", self.labels) > 0.3

    def _number_votes(self, values: Floats, line: int) -> Iterator[Vote]:
        filled, least, most = values[values != 0], values.min(), values.max()
        fractions = np.count_nonzero(filled % 1)
        if np.count_nonzero(values < 0) > (len(filled) > 1):
            yield Vote(-7, "has negative numbers")
        elif self.whole and fractions >= max(2, len(filled) / 4) and not self._is_species(line):
            usual = self.lines.of_kinds and 2 * fractions > len(values) >= 8
            yield Vote(-8 if usual else -7 if 2 * len(filled) > len(values) else -4, FRACTIONS)
        elif self.binary and most > 1 and 2 * len(filled) > len(values):
            yield Vote(-6, "is not 0 or 1, as the others are")
        elif least >= 1850 and most <= 2100 and not fractions:
            yield Vote(-6 if len(values) > 2 else -3, "holds years")
        elif design := pattern_of(values, self.binary):
            yield design
        elif least > 0 and np.nanmax(self.matrix) > 1 and not self._is_dominant(values, line):
            yield from self._never_rare(values, line)

    def _is_species(self, line: int) -> bool:
        """Its fractions are halves of broken shells, or cover. They make it no less a kind."""
        label = self.lines.labels[line]
        plain = len(words_in(label)) <= 2 and not describes(label)
        return self.lines.of_kinds and is_latin(label) and plain

    def _never_rare(self, values: Floats, line: int) -> Iterator[Vote]:
        least, n = values.min(), len(values)
        if n >= 8 and least > 1 and values.max() < 1.05 * least and self.dense_share < 0.5:
            yield Vote(-7, "hardly varies")
        elif (bits := evenness_in_bits(values)) >= 5 and not (self.binary and values.max() == 1):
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
        if len(values) < 2 or self.usual_spread >= 2.5 or self.label_vote(line).weight <= 0:
            return False
        return bool(0.15 <= values.var(ddof=1) / values.mean() <= 4)

    @cached_property
    def usual_spread(self) -> float:
        """The ratio of variance to mean, which few of the lines that are ever small exceed."""
        small = [values for values in self.filled if values.size > 1 and 0 <= values.min() <= 1]
        spreads = sorted(values.var(ddof=1) / values.mean() for values in small)
        return float(spreads[round(0.8 * (len(spreads) - 1))]) if spreads else math.inf

    @cached_property
    def whole(self) -> bool:
        """Whether the block holds whole numbers. Lines with zeros are the likeliest to be of it."""
        sparse = [values for values in self.filled if 4 * np.sum(values == 0) >= len(values)]
        lines = sparse if len(sparse) > 2 else self.filled
        wholes = [not (values % 1).any() for values in lines]
        # Counts may be followed by as many densities, while amounts that are whole come scattered.
        parted = sum(wholes) > 2 and np.count_nonzero(np.diff(wholes)) == 1
        return sum(wholes) >= (0.3 if lines is not sparse else 0.5 if parted else 0.75) * len(lines)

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
        label, vote = self.lines.labels[line], self.label_vote(line).weight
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
        convincing = 10 if self.label_vote(line).weight >= 3 else 4
        return bool(line > others[-1] and bits >= convincing and len(others) > 2)

    def ceiling(self, verdict: "Verdict") -> int | None:
        """Find a line before the block that no count exceeds, and that some come near."""
        uncounted = verdict.uncounted
        block = [place for place, line in enumerate(self.seen) if line not in uncounted]
        top = np.nan_to_num(self.matrix[block]).max(axis=0, initial=0)
        for place, line in enumerate(self.seen[: block[0]] if block else []):
            own, role = self.matrix[place], role_of(self.lines.labels[line])
            words = words_in(self.lines.labels[line])
            if (role in (*DETAILS, "name") or "year" in words) and "effort" not in words:
                continue
            if verdict.left_out.get(line, ("",))[0] == "total":
                continue
            if (own < np.maximum(top, 1)).any() or (own % 1).any():
                continue
            # The commonest kind of a sample is in many of its units, and in more than one.
            near = len(own) > 1 and np.median(top / own) >= 0.3 and top.max() > 1
            assigned = (design := pattern_of(own)) and design.weight <= -4
            if role == "units" or (near and not assigned and not (top % 1).any()):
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
    if n > 8 and values.max() > 1 and np.mean(steps == 1) >= (0.45 if n > 40 else 0.6):
        return Vote(-5, "counts round and round")
    levels, uses = np.unique(values, return_counts=True)
    runs = np.count_nonzero(steps) + 1
    if levels[0] > 0 and 2 < runs <= n / 3 and 2 * uses.max() < n and (steps > 0).any():
        return Vote(-4, "comes in runs")
    coded = len(levels) > 1 and (np.diff(levels) == 1).all() and not (binary and levels[-1] == 1)
    if coded and uses.min() == uses.max() >= (2 if levels[0] else 5) and n > 5:
        return Vote(-3, "takes each level equally often")
    return None
