"""Hide part of a sample, forecast it from the rest, and say what the trials add up to."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc

from unseen.forecasting.default import DEFAULT_NAMES
from unseen.forecasting.forecast import forecast
from unseen.forecasting.methods import METHODS
from unseen.measures.batch import Row, Table
from unseen.simulation.thinning import FEWEST_UNITS, Split, cut_units, thin
from unseen.values.arguments import Floats, Seed, as_numbers, check_confidence, choose
from unseen.values.display import readable
from unseen.values.errors import InputError, MethodError
from unseen.values.histories import HALVINGS
from unseen.values.notes import Note
from unseen.values.replicates import Replicates
from unseen.values.spectrum import Spectrum, check_sample
from unseen.values.stream import Stream

DEFAULT = "default"
# Misses count against the intervals when sound ones would give so many this seldom.
SURPRISE = 0.01
# Short of that, intervals are doubted when they miss in this much larger a share than stated.
DOUBTFUL = 0.1
# With fewer hidden kinds than this, any forecast looks as good as any other.
FEWEST_KINDS = 5
# A forecast that is typically off by more than this share is only a rough guide.
ROUGH = 0.25
# Values of t within this factor of each other are judged together.
NEAR = 1.1
OUTCOMES = {
    "held": "Held",
    "rough": "Held, but rough",
    "doubtful": "Doubtful, though chance could explain it",
    "failed": "Be wary",
}
USUAL_T = (1.0, 3.0, 9.0)
# From each start that a Stream keeps, one of these reaches its very end.
USUAL_T_IN_ORDER = (1.0, 3.0, 7.0, 15.0)
MOST_REPEATS = 10_000
RANDOM_UNITS = Note(
    "units-untested",
    "Units are dropped for each kind separately, since the counts do not say which units held "
    "which kinds. Differences between the units go untested.",
)
GROUPED = Note("grouped", "The draws are sorted or grouped by kind, so random parts are hidden.")
NO_TRUTH = Note("needs-rare-kinds", "Without the rare kinds there is no truth to check against.")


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
        inside = (self.low.round(6) <= self.truth) & (self.truth <= self.high.round(6))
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
    # Cuts at whole draws, or units, give values of t that differ only slightly.
    starts = [t for t, before in zip(ratios, [0, *ratios], strict=False) if t > NEAR * before]
    by_t = [[each for each in ours if a <= each.t < b] for a, b in pairwise([*starts, math.inf])]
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
    return " and ".join(f"{_percent(_error(group))} at t = {_typical_t(group):g}" for group in ends)


def _typical_t(group: Sequence[Trials]) -> float:
    return _median(np.array([each.t for each in group]))


def _failure(group: Sequence[Trials]) -> str:
    held = np.concatenate([each.held for each in group])
    bias = np.concatenate([each.misses for each in group]).mean()
    return (
        f"At t = {_typical_t(group):g}, {held.sum()} of {held.size} held, and the forecasts were "
        f"too {'low' if bias < 0 else 'high'} by {_percent(math.expm1(abs(bias)))}."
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


@dataclass(frozen=True)
class Check:
    """Forecasts against what the sample went on to show."""

    trials: tuple[Trials, ...]
    """Every forecast and its truth, as arrays: one entry for each method, t and part seen."""
    verdict: Note
    """What they say about the default forecast, in plain words."""
    notes: tuple[Note, ...]

    def rows(self) -> Table:
        """Summarise each entry of `trials` in one row."""
        return Table(each.row() for each in self.trials)

    def __str__(self) -> str:
        return "\n".join([*self.notes, self.verdict])


def check(
    sample: Spectrum,
    t: ArrayLike | None = None,
    *,
    rivals: Sequence[str] = (),
    repeats: int = 20,
    confidence: float = 0.95,
    rng: Seed = 0,
) -> Check:
    """Test the default forecast, and any `rivals` named, on the sample itself.

    For each t, a part 1 / (1 + t) is kept and the new kinds in the rest are forecast. A sample of
    units loses whole units, and other counts are thinned, `repeats` times at random. Draws or units
    in order are cut after their first 1/2, 1/4, 1/8 and 1/16 instead. A t that cannot be tested is
    left out with a note; MethodError is raised if none can, or if rare kinds were filtered out.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    t
        Further effort, as a multiple of the sample.
    rivals
        Named forecasts to test beside the default.
    repeats
        The number of random splits.
    confidence
        The level of the limits.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> result = check(Spectrum({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5, 7: 1}), t=1)
    >>> round(result.rows()[0]["truth"], -2)
    2400.0
    >>> result.verdict[:4]
    'Held'
    """
    check_sample(sample)
    check_confidence(confidence)
    if not 1 <= repeats <= MOST_REPEATS:
        raise InputError(f"repeats must be from 1 to {MOST_REPEATS:,}; found {repeats}.")
    named = [rivals] if isinstance(rivals, str) else rivals
    methods = dict.fromkeys([DEFAULT, *(name for name in named if name not in DEFAULT_NAMES)])
    for name in list(methods)[1:]:
        choose(METHODS, name)

    if isinstance(sample, Stream) and not sample.grouped:
        rounds, notes = _cuts(sample, _ratios(t, USUAL_T_IN_ORDER))
    elif sample.replicates and sample.replicates.ordered:
        rounds, notes = _unit_cuts(sample.replicates, _ratios(t, USUAL_T_IN_ORDER))
    else:
        rounds, notes = _thinnings(sample, _ratios(t, USUAL_T), repeats, np.random.default_rng(rng))
    if not rounds:
        raise MethodError(" ".join(dict.fromkeys(notes)))
    trials = tuple(
        _tried(name, ratio, splits, confidence) for name in methods for ratio, splits in rounds
    )
    return Check(trials, verdict(trials, confidence), tuple(dict.fromkeys(notes)))


Rounds = list[tuple[float, list[Split]]]


def _ratios(t: ArrayLike | None, usual: Sequence[float]) -> list[float]:
    ratios = np.unique(as_numbers(usual if t is None else t, "t"))
    if not ratios.size or ratios[0] == 0:
        raise InputError("t must be above 0: it is the hidden part, as a multiple of the rest.")
    return list(map(float, ratios))


def _thinnings(
    sample: Spectrum, ratios: list[float], repeats: int, generator: np.random.Generator
) -> tuple[Rounds, list[Note]]:
    diagnosis = sample.diagnosis
    notes = [*diagnosis.notes, *[RANDOM_UNITS] * bool(sample.units and not sample.replicates)]
    if isinstance(sample, Stream):
        notes.append(GROUPED)
    if diagnosis.filtered and not sample.replicates:
        return [], [*notes, NO_TRUTH]
    rounds, sound = [], sample if sample.replicates else diagnosis.sample
    for t in ratios:
        try:
            splits = [thin(sound, 1 / (1 + t), rng=generator) for _ in range(repeats)]
        except MethodError as refusal:
            notes.append(Note("t-untested", f"t = {t:g} is left out. {refusal}", t=[t]))
        else:
            rounds.append((t, splits))
    return rounds, notes


def _cuts(stream: Stream, ratios: list[float]) -> tuple[Rounds, list[Note]]:
    cuts = {t: list(_cut(stream, t)) for t in ratios}
    rounds = [(float(f"{split.t:.2g}"), [split]) for splits in cuts.values() for split in splits]
    untested = [t for t, splits in cuts.items() if not splits]
    left_out = ", ".join(f"{t:g}" for t in untested)
    note = Note(
        "t-untested",
        f"t = {left_out} is left out: a stream can be cut for t from 1/8 to 15, and only where "
        "16 draws come before the cut. Ignore the order to test other values.",
        t=untested,
    )
    return rounds, [note] if left_out else []


def _unit_cuts(units: Replicates, ratios: list[float]) -> tuple[Rounds, list[Note]]:
    """Forecast the last units from the first, and so again within the first half, quarter..."""
    rounds, untested = Rounds(), []
    for t in ratios:
        starts = [int(units.units / (1 + t)) >> halvings for halvings in range(HALVINGS)]
        ends = {start: min(round(start * (1 + t)), units.units) for start in starts}
        least = max(min(starts[0], units.units >> HALVINGS), FEWEST_UNITS)
        splits = [
            cut_units(units, start, end)
            for start, end in ends.items()
            if end > start >= least and units.sizes[:start].any()
        ]
        rounds += [(t, [split]) for split in splits]
        untested += [t] * (not splits)
    left_out = ", ".join(f"{t:g}" for t in untested)
    text = f"t = {left_out} is left out: a cut needs {FEWEST_UNITS} units before it, and one after."
    return rounds, [Note("t-untested", text, t=untested)] * bool(untested)


def _cut(stream: Stream, t: float) -> Iterator[Split]:
    """From each start, run on to the end of the block that is nearest to t times more."""
    curve = stream.discoveries()
    for start in stream.starts():
        wanted = start.draws * (1 + t)
        end = min(curve, key=lambda draws: abs(draws - wanted))
        # Starts are rounded up to whole draws, so the last may overshoot by 1 + t.
        if start.draws < end and wanted <= stream.draws + 1 + t:
            yield Split(start, end / start.draws - 1, curve[end] - start.kinds)


def _tried(method: str, t: float, splits: list[Split], confidence: float) -> Trials:
    answers, refusals = [], []
    for seen, further, _ in splits:
        try:
            answer = forecast(seen, further, method=method, confidence=confidence)
        except MethodError as refusal:
            answers.append((math.nan,) * 3)
            refusals.append(str(refusal))
        else:
            answers += answer.triples()
            refusals += answer.notes[-1:] * math.isnan(answer.value)
    value, low, high = np.transpose(answers)
    size, truth = np.array([(split.seen.size, split.new) for split in splits], dtype=float).T
    return Trials(method, t, size, truth, value, low, high, refusals[0] if refusals else "")
