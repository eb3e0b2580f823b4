"""Summaries in plain words, for the terminal and the report."""

import math
from dataclasses import dataclass

import numpy as np

from unseen.forecasting.default import default_model, order_matters
from unseen.forecasting.forecast import NO_HORIZON, forecast, horizon, past_horizon
from unseen.measures.coverage import chance_new
from unseen.measures.next_unit import chance_new_unit
from unseen.values.display import Row, as_table, printable, readable
from unseen.values.estimate import Estimate
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum
from unseen.values.terms import Terms

USEFUL_T = (0.5, 1.0, 3.0, 9.0, 29.0)
# A 95% interval that is 25% wide each way at 80% spans about this factor.
WIDEST = 1.5
# Below about this many, chance alone moves the outcome by a quarter.
FEW_KINDS = 60


@dataclass(frozen=True)
class Summary:
    """The answers that a newcomer wants first."""

    sample: Spectrum
    chance_new: Estimate
    new: Estimate
    """At each of `USEFUL_T`."""
    horizon: float
    notes: tuple[Note, ...]
    next_unit: Estimate | None
    """For presence data, the chance that the next unit shows something new."""
    warning: tuple[Note, ...]
    """What to expect where there is no horizon to speak of."""


def summarise(
    sample: Spectrum, confidence: float = 0.95, max_kinds: float | None = None
) -> Summary:
    chance = chance_new(sample, max_kinds=max_kinds, confidence=confidence)
    new = forecast(sample, USEFUL_T, max_kinds=max_kinds, confidence=confidence)
    notes = tuple(dict.fromkeys(default_model(sample, max_kinds).notes + chance.notes))
    next_unit = chance_new_unit(sample, confidence=confidence) if sample.units else None
    reach = horizon(sample, max_kinds=max_kinds)
    warning = past_horizon(sample, 1, max_kinds) if reach < NO_HORIZON else ()
    return Summary(sample, chance, new, reach, notes, next_unit, warning)


def in_words(name: str, summary: Summary, terms: Terms) -> str:
    """Write the summary for a terminal, on one screen."""
    head = terms.plain(f"{what_was_seen(summary)}\n{next_draw(summary)}")
    foot = terms.plain(f"{how_far(summary)}\n{assumes(summary)}".strip())
    return f"{printable(name)}: {head}\n\n{as_table(forecast_rows(summary, terms))}\n\n{foot}"


def what_was_seen(summary: Summary) -> str:
    sample = summary.sample
    kinds, once = _counted(sample.kinds, "kind"), f"{sample[1]:,} of them"
    if sample.censored and sample.k[-1] == 1:
        return f"{kinds}, with no count of how often each was seen."
    if sample.units:
        return f"{kinds} in {_counted(sample.units, 'unit')}, {once} in just one."
    if units := sample.replicates:
        seen = f"{_counted(sample.draws, 'draw')} of {kinds} in {_counted(units.units, 'unit')}"
        return f"{seen}, {once} seen once and {units.unique.sum():,.0f} in just one unit."
    return f"{_effort(summary, 1)} of {kinds}, {once} seen once."


def assumes(summary: Summary) -> str:
    """Say what further effort is taken to be, unless its units or its order speak for it."""
    sample = summary.sample
    if sample.replicates or order_matters(sample):
        return ""
    if sample.units:
        return "This assumes that units are alike, and that kinds occur in them independently."
    return "This assumes independent draws. If they come in clumps, further units will bring more."


def next_unit(sample: Spectrum, chance: Estimate) -> str:
    """Totals do not say which kinds share a unit, so they give the most that the chance can be."""
    lead = "The chance that the next unit shows something new"
    level, each = f"{chance.confidence * 100:g}%", sample[1] / sample.size
    if not math.isnan(chance.value):
        value, low, high = map(_odds, chance.triples()[0])
        return f"{lead} is {value} ({level} interval: {low} to {high})."
    if math.isnan(chance.high):
        return f"{lead} cannot be told from these counts."
    if each >= 1:
        return f"The next unit should show about {_counted(_tenths(each), 'new kind')}."
    return f"{lead} is at most about {_odds(each)} ({level} limit: {_odds(chance.high)})."


def _odds(chance: float) -> str:
    if 0 < chance < 1e-4:
        return f"{readable(1e6 * chance)} in a million"
    return f"{readable(100 * chance)}%"


def next_draw(summary: Summary) -> str:
    if summary.next_unit:
        return next_unit(summary.sample, summary.next_unit)
    chance = summary.chance_new
    value, low, high = (f"{readable(round(100 * each, 12))}%" for each in chance.triples()[0])
    draw = "draw, in a further unit," if summary.sample.replicates else "draw"
    if math.isnan(chance.value):
        return f"The chance that the next {draw} adds a new kind cannot be told from these counts."
    limits = f"({chance.confidence * 100:g}% interval: {low} to {high})"
    most = "" if summary.sample.draws_known else "at most "
    return f"The chance that the next {draw} adds a new kind is {most}{value} {limits}."


def as_much_again(summary: Summary) -> str:
    value, low, high = map(_tenths, summary.new.triples()[USEFUL_T.index(1)])
    return (
        f"As much effort again, {_effort(summary, 1)}, should bring about "
        f"{_counted(value, 'new kind')} ({summary.new.confidence * 100:g}% interval: "
        f"{readable(low)} to {readable(high)})."
    )


def forecast_rows(summary: Summary, terms: Terms) -> list[Row]:
    return [
        {
            "times the sample": 1 + t,
            "further effort": terms.plain(_effort(summary, t)),
            terms.plain("new kinds"): _tenths(value),
            f"{summary.new.confidence * 100:g}% interval": (
                f"{readable(_tenths(low))} to {readable(_tenths(high))}"
            ),
            "": "past the horizon" * (t > summary.horizon >= NO_HORIZON),
        }
        for t, (value, low, high) in zip(USEFUL_T, summary.new.triples(), strict=True)
    ]


def how_far(summary: Summary) -> str:
    """Promise 25% only where the intervals that stand beside the promise bear it out."""
    if summary.horizon < NO_HORIZON:
        return summary.warning[0]
    lead = f"The horizon is {readable(1 + summary.horizon)} times the sample"
    trusted = max(int(np.searchsorted(USEFUL_T, summary.horizon, side="right")), 1)
    bands = summary.new.triples()[:trusted]
    if all(value / WIDEST <= low and high <= value * WIDEST for value, low, high in bands):
        return f"{lead}: up to there, trust the forecast to within 25%."
    if bands[0][0] >= FEW_KINDS:
        return f"{lead}. The intervals widen towards it, so plan with them."
    return f"{lead}. With so few new kinds luck matters even short of it, so read the interval."


def _effort(summary: Summary, t: float) -> str:
    sample = summary.sample
    least = "" if sample.size_known else "at least "
    if sample.replicates and not sample.units:
        units = _counted(t * sample.replicates.units, "unit")
        return f"{units} ({_counted(math.ceil(t * sample.size), 'draw')})"
    if sample.units:
        return _counted(t * sample.units, "unit")
    return least + _counted(math.ceil(t * sample.size), "draw")


def _counted(number: float, thing: str) -> str:
    return f"{readable(number)} {thing}{'s' * (number != 1)}"


def _tenths(kinds: float) -> float:
    return round(kinds, 1)
