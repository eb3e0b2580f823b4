"""Ask once: try each reading of a doubtful input, and show it with its totals and its options."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from unseen.reading.account import Totals
from unseen.reading.options import REPEATABLE, Options
from unseen.reading.plan import NoCounts, Question, Reading
from unseen.reading.workspace import Workspace
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.survey import Samples, Survey

Found = Samples[Any] | Survey
Reader = Callable[[Workspace], tuple[Found, Totals]]

MOST_READINGS = 12
MOST_OFFERS = 5
FAIR_SHARE = 3
MOST_TRIALS = 60
DEEPEST_QUESTION = 4
FEWEST_KINDS, FEWEST_UNITS = 5, 4
FULLEST = 0.8


class Trial(NamedTuple):
    meaning: str
    advice: str
    """The options to add, as the caller would type them."""
    found: Found
    totals: Totals
    cut: bool
    options: Mapping[str, Any]
    depth: int
    """How many questions it answers."""


def answered(question: Question, read: Reader, workspace: Workspace) -> Found:
    """Raise the Question with the readings that work, unless they all come to the same."""
    options, trying = workspace.options, _Trying(read, workspace)
    if question.presumed and (found := _presumed(question, read, workspace)):
        return found
    trials, failures = [*trying.each(question.readings, MOST_READINGS)], trying.failures
    results = [[*trial.found.values()] for trial in trials if not trial.cut]
    agreed = not failures and len(results) == len(question.readings) > 1
    if agreed and all(result == results[-1] for result in results):
        return trials[-1].found
    trials = _worth_listing(trials, [*trying.each(question.offers()[:MOST_OFFERS], 0)])
    hints = [question.hint]
    if options.compares and any(each.totals.samples < 2 for each in trials):
        flags = f"{options.spell('presence', True)} and {options.spell('group')}"
        hints += [f"To compare groups of samples, give {flags}."] * any(
            "presence" in each.options for each in trials
        )
        trials = [each for each in trials if each.totals.samples > 1]
    lines = [f"{question} {'Run' if options.command else 'Add'} one of these:"]
    for meaning, advice, _, totals, cut, *_ in trials:
        lines.append(f"  {meaning}: {totals}{' in the first rows' * cut}")
        lines.append("    " + f"{shlex.join(options.command)} {advice}".strip())
    if not trials:
        lines = [str(question), *{str(each) for each in failures[-1:]} - {str(question)}]
    asked = type(question)("\n".join(filter(None, [*lines, *hints])), question.readings)
    asked.problem, asked.trials = question.problem, trials
    asked.plans = trials[0].found.plans if trials else ()
    raise asked from None


def _presumed(question: Question, read: Reader, workspace: Workspace) -> Found | None:
    """Follow the first reading and say so, unless it would be forced on other inputs too."""
    first, *others = question.readings
    with suppress(InputError), workspace.trying(workspace.options.edited(first.options)) as other:
        found, totals = read(other)
        fits = _is_community(totals) or not isinstance(question, NoCounts)
        if len(found.plans) == 1 and not found.unread and fits:
            flags = ", ".join(_spelt(each, workspace.options) for each in others)
            overruled = f"; {flags} would overrule that" * bool(others)
            text = f"{question} It was read as {first.meaning}{overruled}."
            notes = (*found.notes, Note("presumed", text))
            if isinstance(found, Survey):
                return replace(found, notes=notes)
            found.notes = notes
            return found
    return None


def _is_community(totals: Totals) -> bool:
    """A community has several kinds in several units and, unlike measurements, it has gaps."""
    kinds, units = totals.kinds or 0, totals.units
    return (
        kinds >= FEWEST_KINDS and units >= FEWEST_UNITS and totals.draws <= FULLEST * kinds * units
    )


def _spelt(reading: Reading, options: Options) -> str:
    spelt = [options.spell(name, value) for name, value in sorted(reading.options.items())]
    return (" " if options.command else ", ").join(spelt)


class _Trying:
    """Try readings. One that leads to a further question is tried with each answer to that."""

    def __init__(self, read: Reader, workspace: Workspace) -> None:
        self.read, self.workspace = read, workspace
        self.failures: list[InputError] = []
        self.left = MOST_TRIALS

    def each(self, readings: Sequence[Reading], most: int, depth: int = 1) -> Iterator[Trial]:
        """Give every reading its share of the list, so that the last is not crowded out."""
        for reading in readings:
            share = max(FAIR_SHARE, most // len(readings))
            yield from islice(self._one(reading, share, depth), share)

    def _one(self, reading: Reading, most: int, depth: int) -> Iterator[Trial]:
        options, self.left = self.workspace.options, self.left - 1
        if self.left < 0 and depth > 1:
            return
        try:
            edited = replace(options.edited(reading.options), trial=True, progress=lambda _: None)
            with self.workspace.trying(edited) as other:
                found, totals = self.read(other)
        except InputError as failure:
            self.failures.append(failure)
            if isinstance(failure, Question) and depth < DEEPEST_QUESTION:
                # A sheet that is chosen starts afresh, as a file would.
                offer = failure.offers()[:1] if [*reading.options] == ["sheet"] else ()
                answers = [*failure.readings[:1], *offer, *failure.readings[1:most]]
                deeper = [each for answer in answers if (each := _combined(reading, answer))]
                yield from self.each(deeper, most, depth + 1)
        else:
            advice = _spelt(reading, options)
            yield Trial(reading.meaning, advice, found, totals, other.cut, reading.options, depth)


def _worth_listing(trials: Sequence[Trial], offered: Sequence[Trial]) -> list[Trial]:
    """Add the offers that come to something else, and leave out what finds next to no kinds."""
    # Naming a sheet adds nothing, if the other options lead to it anyway.
    first: dict[tuple[Totals, frozenset[Any]], Trial] = {}
    for trial in trials:
        first.setdefault((trial.totals, frozenset({**trial.options, "sheet": ""}.items())), trial)
    listed = [*first.values()]
    # If every reading led to more questions, a plain offer is likelier than they are.
    place = len(listed) * any(each.depth == 1 for each in listed)
    for offer in offered:
        if not any(np.allclose(_size(offer), _size(each), rtol=0.1) for each in listed):
            listed.insert(place if offer.depth == 1 else len(listed), offer)
            place += offer.depth == 1
    if any(_size(each)[0] >= 2 * FEWEST_KINDS for each in listed):
        return [each for each in listed if each.totals.kinds not in (1, 2)]
    return listed


def _size(trial: Trial) -> tuple[float, float]:
    return trial.totals.kinds or 0, trial.totals.draws


def _combined(first: Reading, further: Reading) -> Reading | None:
    """Add the answer to a further question. One that changes nothing would only be asked again."""
    if "as_counts" in first.options and {"presence", "unit"} & {*further.options}:
        return None
    if {first.options.get("missing"), further.options.get("missing")} == {0, 1}:
        return None
    merged = dict(first.options)
    for name, value in further.options.items():
        merged[name] = (*merged.get(name, ()), *value) if name in REPEATABLE else value
    return (
        Reading(f"{first.meaning}; {further.meaning}", merged) if merged != first.options else None
    )
