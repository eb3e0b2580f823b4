"""Forecasts of a hidden part beside the truth, and what they add up to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from unseen.measures.batch import Row
from unseen.values.arguments import Floats
from unseen.values.display import readable
from unseen.values.notes import Note

DEFAULT = "default"
# Misses count against the intervals when sound ones would give so many this seldom.
SURPRISE = 0.01
# Short of that, intervals are doubted when they miss in this much larger a share than stated.
DOUBTFUL = 0.1
# With fewer hidden kinds than this, any forecast looks as good as any other.
FEWEST_KINDS = 5
# A forecast that is typically off by more than this share is only a rough guide.
ROUGH = 0.25
OUTCOMES = {
    "held": "Held",
    "rough": "Held, but rough",
    "doubtful": "Doubtful, though chance could explain it",
    "failed": "Be wary",
}


@dataclass(frozen=True, eq=False)
class Trials:
    """One method at one t. The arrays hold a number for each repeat; NaN is a refusal."""

    method: str
    t: float
    size: Floats
    """The draws, or units, from which the forecast was made."""
    truth: Floats
    value: Floats
    low: Floats
    high: Floats
    refusal: str = ""

    @property
    def answered(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.value)

    @property
    def misses(self) -> Floats:
        """ln((forecast + 1) / (truth + 1)) for each answer. Below 0, the forecast fell short."""
        return (np.log1p(np.maximum(self.value, 0)) - np.log1p(self.truth))[self.answered]

    @property
    def held(self) -> NDArray[np.bool_]:
        """Whether the truth lay inside, for each answer with an interval."""
        inside = (self.low <= self.truth) & (self.truth <= self.high)
        return inside[~np.isnan(self.low) & ~np.isnan(self.high)]

    @property
    def blunders(self) -> NDArray[np.bool_]:
        """Whether the truth lay outside by more than ROUGH and the interval's own log width."""
        low, truth, high = np.log1p(np.maximum([self.low, self.truth, self.high], 0))
        outside = np.maximum(low - truth, truth - high)
        return np.asarray(outside > np.maximum(high - low, np.log1p(ROUGH)))

    def row(self) -> Row:
        """Medians over the repeats. `error` is the typical miss, and `held` a share of `trials`."""
        refused = int((~self.answered).sum())
        text = f"{self.method} gave no answer in {refused} of {len(self.value)}. {self.refusal}"
        return {
            "method": self.method,
            "t": self.t,
            "seen": round(_median(self.size)),
            "truth": _median(self.truth),
            "new": _median(self.value),
            "low": _median(self.low),
            "high": _median(self.high),
            "error": _error([self]),
            "held": float(self.held.mean()) if self.held.size else math.nan,
            "trials": len(self.value) - refused,
            "notes": (Note("unanswered", text, trials=refused),) if refused else (),
        }


def verdict(trials: Sequence[Trials], confidence: float) -> Note:
    """Say whether the default's intervals held, how close it came, and whether a rival beat it."""
    ours = [each for each in trials if each.method == DEFAULT and each.held.size]
    if not any(_median(each.truth) >= FEWEST_KINDS or not each.held.all() for each in ours):
        text = "Too little to judge: the hidden parts held almost no new kinds, as was forecast."
        return Note("verdict", text, outcome="too-little")
    held = np.concatenate([each.held for each in ours])
    ratios = sorted({each.t for each in ours})
    by_t = [[each for each in ours if each.t == t] for t in ratios]
    failed = [
        group for group in by_t if _blundered(group) or _surprise(group, confidence) < SURPRISE
    ]
    if not failed and _surprise(ours, confidence) < SURPRISE:
        failed = [group for group in by_t if not all(each.held.all() for each in group)]

    if failed:
        outcome = "failed"
    elif 1 - held.mean() > 1 - confidence + DOUBTFUL:
        outcome = "doubtful"
    else:
        outcome = "rough" if _error(by_t[-1]) > ROUGH else "held"
    sentences = [
        f"{OUTCOMES[outcome]}: the {confidence * 100:g}% intervals held the truth in "
        f"{held.sum()} of {held.size} trials, and the typical miss was {_by_distance(by_t)}.",
        *map(_failure, failed),
        *_against_rivals(trials),
        f"The trials share one sample, so they count as about {_independent(ours):.0f} "
        f"independent. They say nothing past t = {ratios[-1]:g}.",
    ]
    figures = {"outcome": outcome, "held": int(held.sum()), "trials": held.size}
    return Note("verdict", " ".join(sentences), **figures)


def _independent(group: Sequence[Trials]) -> float:
    """A sample holds only 1 + t parts that do not overlap, and cuts of a stream are nested."""
    repeated = sum(min(each.held.size, 1 + each.t) for each in group if len(each.truth) > 1)
    return repeated + len({each.size[0] for each in group if len(each.truth) == 1})


def _surprise(group: Sequence[Trials], confidence: float) -> float:
    """The binomial chance of so large a share of misses, among the independent trials."""
    count = _independent(group)
    missed = count * (1 - np.concatenate([each.held for each in group]).mean())
    return float(betainc(missed, count - missed + 1, 1 - confidence)) if missed else 1.0


def _blundered(group: Sequence[Trials]) -> bool:
    """Chance does not explain misses that are far outside, however few the trials."""
    return bool(np.concatenate([each.blunders for each in group]).mean() > DOUBTFUL)


def _by_distance(by_t: Sequence[Sequence[Trials]]) -> str:
    ends = by_t if len(by_t) == 1 else (by_t[0], by_t[-1])
    return " and ".join(f"{_percent(_error(group))} at t = {group[0].t:g}" for group in ends)


def _failure(group: Sequence[Trials]) -> str:
    held = np.concatenate([each.held for each in group])
    bias = np.concatenate([each.misses for each in group]).mean()
    return (
        f"At t = {group[0].t:g}, {held.sum()} of {held.size} held, and the forecasts were too "
        f"{'low' if bias < 0 else 'high'} by {_percent(math.expm1(abs(bias)))}."
    )


def _against_rivals(trials: Sequence[Trials]) -> list[str]:
    """Only a rival that always answered can be compared, since refusals hide the hard cases."""
    names = dict.fromkeys(each.method for each in trials)
    groups = {name: [each for each in trials if each.method == name] for name in names}
    ours = _error(groups.pop(DEFAULT))
    errors = {
        name: _error(group)
        for name, group in groups.items()
        if all(each.answered.all() for each in group)
    }
    if not errors:
        return []
    best = min(errors, key=errors.__getitem__)
    return [
        f"Over all trials the default missed by {_percent(ours)}, and the best rival, {best}, "
        f"by {_percent(errors[best])}."
    ]


def _error(group: Sequence[Trials]) -> float:
    """The geometric mean of the factor between forecast and truth, less 1."""
    misses = np.concatenate([each.misses for each in group])
    return float(np.expm1(min(np.abs(misses).mean(), 700))) if misses.size else math.nan


def _percent(share: float) -> str:
    return f"a factor of {readable(1 + share)}" if share >= 1 else f"{share:.{int(share < 0.1)}%}"


def _median(numbers: Floats) -> float:
    known = numbers[~np.isnan(numbers)]
    return float(np.quantile(known, 0.5, method="lower")) if known.size else math.nan
