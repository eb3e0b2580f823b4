"""The chance that the next unit, such as a plot or a fuzzer's input, shows something new."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unseen.forecasting.default import default_model, order_matters
from unseen.measures.accumulation import Incidence, Plots, is_grouped, rows_by_group
from unseen.measures.batch import Row, batch
from unseen.measures.coverage import chance_new
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate, normal_quantile
from unseen.values.histories import BLOCKS
from unseen.values.limits import wilson_margin
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Survey

ONLY_A_LIMIT = Note(
    "upper-bound",
    "Totals do not say whether the kinds seen once share their units, so they give only an upper "
    "limit. For an estimate, give the kinds of each unit.",
)


def chance_new_unit(units: Plots | Spectrum, *, confidence: float = 0.95) -> Estimate:
    """Estimate the chance that one more unit holds a kind that no unit has held yet.

    `units` is a Survey or one of its samples, or lists each unit's kinds. Leave each out in turn,
    and count how often a kind goes with it. With one kind in each unit that is Good-Turing. Units
    must be independent, which a guided fuzzer's inputs are not, unless their order is given.

    Parameters
    ----------
    units
        A Survey, one of its samples, or the kinds in each unit.
    confidence
        The level of the limits.

    Examples
    --------
    >>> chance_new_unit([{"a", "b", "c"}, {"a"}, {"a", "d"}, {"d"}]).value
    0.25
    """
    if isinstance(units, Spectrum) and (known := units.replicates):
        by_kind = np.argsort(known.cells.kind, kind="stable")
        plots = Incidence(known.cells.unit[by_kind], known.cells.kind[by_kind], known.units)
        chance = _leave_one_out(plots, confidence)
        return _in_order(units, chance) if order_matters(units) else _unfiltered(chance, units)
    if isinstance(units, Spectrum):
        return _upper_limit(units, confidence)
    chance = _leave_one_out(Incidence.of(units), confidence)
    pooled = units.pool().presence().samples().get("pooled") if isinstance(units, Survey) else None
    return _unfiltered(chance, pooled)


def next_unit_table(survey: Survey, confidence: float) -> list[Row]:
    """Give the chance for each group of units, or for all together if they are not grouped."""
    if survey.ordered if survey.by_presence else survey.stated_units:
        rows = batch(chance_new_unit, survey, confidence=confidence)
        return [{"chance_new" if n == "value" else n: row[n] for n in row} for row in rows]
    if survey.ordered and len(survey.units) > 1:
        one = len(survey.units) == len(survey.names)
        return next_unit_table((survey.pool() if one else survey).presence(), confidence)
    if len(survey.units) == 1:
        raise InputError("--next-unit takes each sample as a unit. Name their column: --sample.")

    samples = (survey if is_grouped(survey) else survey.pool()).presence().samples()
    in_turn = map(samples.get, samples.names)

    def answer(plots: Incidence) -> Iterator[Row]:
        chance = _unfiltered(_leave_one_out(plots, confidence), next(in_turn))
        numbers = {"chance_new": chance.value, "low": chance.low, "high": chance.high}
        yield {"units": plots.units, **numbers, "method": chance.method, "notes": chance.notes}

    return rows_by_group(survey, answer)


def _leave_one_out(plots: Incidence, confidence: float) -> Estimate:
    unit, kind, total = plots
    homes = np.bincount(kind)[kind]
    owns = np.zeros(unit.max(initial=0) + 1, dtype=bool)
    owns[unit[homes == 1]] = True
    # Two units that alone share a kind, and own none, play the part of Esty's doubleton.
    pairs = unit[homes == 2].reshape(-1, 2)
    doubletons = len(np.unique(pairs[~owns[pairs].any(axis=1)], axis=0))
    value = owns.sum() / total
    # The variance is taken at each limit p: T p (1 − p) + 2 doubletons, and 1 more for each unit
    # by which the limit differs from the value, since doubletons too may have been missed.
    z, variance = normal_quantile(confidence), total * value * (1 - value) + 2 * doubletons
    below, above = wilson_margin(
        variance, [2 * value, 2 - 2 * value], z / np.sqrt(1 + z**2 / total)
    )
    low, high = np.clip([value - below / total, value + above / total], 0, 1)
    return Estimate(value, low, high, "leave-one-out", (), confidence)


def _unfiltered(chance: Estimate, sample: Spectrum | None) -> Estimate:
    """The rarest kinds that a filter took would each have been some unit's own."""
    if not sample or not sample.replicates or not (gap := sample.diagnosis.gap):
        return chance
    # They may have come together, so the lower limit stays.
    lost = np.array([gap.quantile(0.5), gap.quantile((1 + chance.confidence) / 2)])[:, 0]
    none_new = 1 - np.array([chance.value, chance.high])
    value, high = 1 - none_new * np.exp(-lost / sample.replicates.units)
    return replace(chance, value=value, high=high, notes=sample.diagnosis.notes)


def _in_order(sample: Spectrum, at_random: Estimate) -> Estimate:
    """Divide the new kinds that the next unit should bring by those that come together."""
    assert sample.replicates
    first, units = sample.replicates.arrivals, sample.replicates.units
    late = first[first >= min(units // 2, first.max())]
    together, ahead = len(late) / len(np.unique(late)), max(units // BLOCKS, 1)
    model = default_model(sample)
    new = np.ravel(model.new_kinds(np.array([ahead / units]), at_random.confidence)) / ahead
    value, low, high = np.minimum(new / together, 1)
    return Estimate(value, low, high, model.method, model.notes, at_random.confidence)


def _upper_limit(sample: Spectrum, confidence: float) -> Estimate:
    """The mean number of new kinds in a unit bounds the chance of any."""
    if not sample.units:
        raise InputError("This sample counts draws, not units. Use coverage for the next draw.")
    share = chance_new(sample, method="good-turing", confidence=confidence)
    high = np.minimum(share.high * sample.draws / sample.units, 1)
    return Estimate(np.nan, 0, high, share.method, (*share.notes, ONLY_A_LIMIT), confidence)
