"""Hide part of a sample, forecast it from the rest, and compare."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.default import DEFAULT_NAMES
from unseen.forecasting.forecast import forecast
from unseen.forecasting.methods import METHODS
from unseen.measures.batch import Table
from unseen.simulation.check_trials import DEFAULT, Trials, verdict
from unseen.simulation.thinning import Split, thin
from unseen.values.arguments import Seed, as_numbers, check_confidence, choose
from unseen.values.errors import InputError, MethodError
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample
from unseen.values.stream import Stream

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

    For each t, a part 1 / (1 + t) is kept and the new kinds in the rest are forecast. Counts are
    thinned and presence data loses units, `repeats` times at random. A Stream is cut after its
    first 1/2, 1/4, 1/8 and 1/16 instead. A t that cannot be tested is left out with a note;
    MethodError is raised if none can, or if the rare kinds were filtered out.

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
    notes = [*diagnosis.notes, *[RANDOM_UNITS] * bool(sample.units)]
    if isinstance(sample, Stream):
        notes.append(GROUPED)
    if diagnosis.filtered:
        return [], [*notes, NO_TRUTH]
    rounds = []
    for t in ratios:
        try:
            splits = [thin(diagnosis.sample, 1 / (1 + t), rng=generator) for _ in range(repeats)]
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
