"""Ask once: try each reading of a doubtful input, and show it with its totals and its options."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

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


def answered(question: Question, read: Reader, workspace: Workspace) -> Found:
    """Raise the Question with the readings that work, unless they all come to the same."""
    options, failures = workspace.options, list[InputError]()
    if question.presumed and (found := _presumed(question, read, workspace)):
        return found
    trials = [
        *{each.advice: each for each in _trials(question, read, workspace, failures)}.values()
    ]
    results = [[*trial.found.values()] for trial in trials if not trial.cut]
    agreed = not failures and len(results) == len(question.readings) > 1
    if agreed and all(result == results[-1] for result in results):
        return trials[-1].found
    hints = [question.hint]
    if options.compares and any(each.totals.samples < 2 for each in trials):
        flags = f"{options.spell('presence', True)} and {options.spell('group')}"
        hints += [f"To compare groups of samples, give {flags}."] * any(
            "presence" in each.options for each in trials
        )
        trials = [each for each in trials if each.totals.samples > 1]
    lines = [f"{question} {'Run' if options.command else 'Add'} one of these:"]
    for meaning, advice, _, totals, cut, _ in trials:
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


def _trials(
    question: Question, read: Reader, workspace: Workspace, failures: list[InputError]
) -> Iterator[Trial]:
    """A reading that leads to a further question is tried with each answer to that."""
    options, worked = workspace.options, 0
    pending = [(reading, 1) for reading in question.readings]
    for _ in range(MOST_TRIALS):
        if not pending or worked >= MOST_READINGS:
            return
        reading, depth = pending.pop(0)
        try:
            edited = replace(
                options.edited(reading.options), trial=True, progress=lambda share: None
            )
            with workspace.trying(edited) as other:
                found, totals = read(other)
        except InputError as failure:
            failures.append(failure)
            if isinstance(failure, Question) and depth < DEEPEST_QUESTION:
                # Each first answer gets its share of the list.
                share = max(3, MOST_READINGS // len(question.readings) // depth)
                deeper = (_combined(reading, each) for each in failure.readings[:share])
                pending[:0] = [(each, depth + 1) for each in deeper if each]
            continue
        worked += 1
        yield Trial(
            reading.meaning, _spelt(reading, options), found, totals, other.cut, reading.options
        )


def _combined(first: Reading, further: Reading) -> Reading | None:
    """Add the answer to a further question. One that changes nothing would only be asked again."""
    if "as_counts" in first.options and {"presence", "unit"} & {*further.options}:
        return None
    merged = dict(first.options)
    for name, value in further.options.items():
        merged[name] = (*merged.get(name, ()), *value) if name in REPEATABLE else value
    return (
        Reading(f"{first.meaning}; {further.meaning}", merged) if merged != first.options else None
    )
