"""How the list of kinds grows as sampling units are added, over all their orders."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unseen.measures.batch import EMPTY, Row, Table
from unseen.measures.joint import LabelledSites, patterns_of, survey_of_sites
from unseen.measures.rarefaction import rarefied_kinds
from unseen.values.arguments import Floats, Integers, Seed, as_counts
from unseen.values.errors import InputError
from unseen.values.estimate import normal_quantile
from unseen.values.limits import whole_limits
from unseen.values.notes import Note, SharedNote
from unseen.values.spectrum import Spectrum
from unseen.values.survey import Survey, in_order_of_arrival

# A Survey, or units that each list their kinds or give {label: count}.
Plots = Survey | Iterable[Iterable[Hashable]]

# The exact spread compares every two patterns of presence, unit by unit, in a dense table.
MOST_CELLS, MOST_COMPARISONS = 5 * 10**7, 5 * 10**11
# Tallying a pair of patterns costs as much as comparing them in this many units.
TALLY_COST = 500
# Sizes times classes: about ten seconds of work.
MOST_TERMS = 10**8
ORDERS = 500
BLOCK = 2**19
COLUMNS = ("units", "kinds", "sd", "low", "high", "collected", "coleman")
SAMPLED = Note(
    "random-orders",
    f"The table is too large for the exact sd, so it is that of {ORDERS} random orders, good to "
    f"about {(2 * ORDERS) ** -0.5:.0%}. The mean is exact.",
    orders=ORDERS,
)
FILTERED = (
    "The table's rarest kinds seem to have been filtered out. The curve describes those that were "
    "kept, so it levels off too soon. Use unfiltered counts if you have them."
)


class Incidence(NamedTuple):
    """One entry for each kind in each unit, in order of kind. Both are numbered from 0."""

    unit: Integers
    kind: Integers
    units: int
    """Empty ones included."""

    @staticmethod
    def of(plots: "Plots | Incidence") -> "Incidence":
        """Take all the units together. A Mapping of units is read by its values.

        >>> Incidence.of([["oak", "ash", "oak"], [], {"ash": 3, "elm": 0}])
        Incidence(unit=array([0, 0, 2]), kind=array([0, 1, 1]), units=3)
        """
        if isinstance(plots, Incidence):
            return plots
        survey = plots if isinstance(plots, Survey) else Survey.of(_labelled(plots))
        if not survey.units:
            raise InputError("There are no units. Give the kinds in each, empty units included.")
        _refuse_totals(survey)
        return _in_turn(survey, survey.unit, slice(None), survey.pool().presence().efforts[0] or 0)

    @property
    def starts(self) -> Integers:
        """Where each kind's entries start."""
        return np.flatnonzero(np.diff(self.kind, prepend=-1))

    def spectrum(self) -> Spectrum:
        return Spectrum.from_counts(np.bincount(self.kind), units=self.units)


def rows_by_group(survey: Survey, answer: Callable[[Incidence], Iterable[Row]]) -> Table:
    """Answer for each sample from its units. If each sample is one unit, answer once for all."""
    if not is_grouped(survey):
        return Table(answer(Incidence.of(survey)))
    _refuse_totals(survey)
    sample = survey.sample_of_unit[survey.unit]
    ends = np.bincount(sample, minlength=len(survey.names)).cumsum()
    groups = np.split(np.argsort(sample, kind="stable"), ends[:-1])
    table = Table()
    for name, entries, units in zip(survey.names, groups, survey.presence().efforts, strict=True):
        group = _in_turn(survey, survey.places[survey.unit[entries]], entries, units or 0)
        table += ({"sample": name} | row for row in answer(group))
    return table


def accumulation(
    units: LabelledSites, size: ArrayLike | None = None, *, confidence: float = 0.95, rng: Seed = 0
) -> Table:
    """Give the kinds found in 1, 2, ... of the units, or in each `size` of them.

    `units` is a Survey, or the counts of each sampling unit, empty ones included; only presence
    matters. A Survey whose units are grouped gets a curve for each group.
    `kinds` and `sd` are the exact mean (Ugland, Gray and Ellingsen 2003) and standard deviation
    over all orders of these units, and `low` to `high` is where most orders lie. `collected`
    follows the order given, and `coleman` is Coleman's (1981) approximation to the mean.
    For the interval of a fresh survey, use `diversity`. In a very large table `sd` comes from
    random orders, and a column of notes says so. It also says if rare kinds were filtered out.

    Parameters
    ----------
    units
        A Survey, or a {kind: count} for each unit.
    size
        The numbers of units; by default, each in turn.
    confidence
        The level of the limits.
    rng
        A seed, or a NumPy Generator.

    References
    ----------
    Coleman (1981); Ugland, Gray and Ellingsen (2003).

    Examples
    --------
    >>> curve = accumulation({"a": {"oak": 3, "ash": 1}, "b": {"oak": 1}, "c": {"elm": 2}})
    >>> [round(kinds, 2) for kinds in curve.column("kinds")], curve.column("collected")
    ([1.33, 2.33, 3.0], [2, 2, 3])
    """
    z, survey = normal_quantile(confidence), survey_of_sites(units)
    if not survey:
        raise InputError("Every unit is empty. At least one kind must have been seen.")
    asked = None if size is None else as_counts(size, "size").ravel()
    _refuse_totals(survey)
    most = max(filter(None, survey.presence().efforts)) if is_grouped(survey) else len(survey.units)
    if asked is not None and asked.max(initial=0) > most:
        raise InputError(f"A size of {asked.max():,} is larger than the {most:,} units.")
    table = rows_by_group(survey, lambda group: _curve(group, asked, z, rng))
    if survey.totals and (gap := survey.totals.diagnosis.gap) and gap.likely:
        first = gap.first * survey.totals.diagnosis.divisor
        note = SharedNote("table-filtered", FILTERED, first_intact=first, chance=gap.chance)
        table = Table(row | {"notes": (*row["notes"], note)} for row in table)
    if not any(table.column("notes")):
        for row in table:
            del row["notes"]
    return table


def _curve(plots: Incidence, asked: Integers | None, z: float, rng: Seed) -> Iterator[Row]:
    if not plots.kind.size:
        yield dict.fromkeys(COLUMNS) | {"notes": (EMPTY,)}
        return
    sample = plots.spectrum()
    sizes = np.arange(1, plots.units + 1) if asked is None else asked[asked <= plots.units]
    if len(sizes) * len(sample) > MOST_TERMS:
        raise InputError(
            f"A curve at {len(sizes):,} sizes is too long for this table. "
            f"Give at most {MOST_TERMS // len(sample):,} of them as size."
        )
    kinds = rarefied_kinds(sample, sizes)
    variance, notes = _variance(plots, sample, sizes, kinds, rng)
    blocks = np.array_split(1 - sizes / plots.units, 1 + len(sizes) * len(sample) // BLOCK)
    coleman = np.concatenate([(1 - left[:, None] ** sample.k) @ sample.f for left in blocks])
    limits = whole_limits(kinds, variance, z, sample.kinds)
    collected = _found_by(plots.unit[plots.starts], plots.units)[sizes]
    columns = (sizes, kinds, np.sqrt(np.maximum(variance, 0)), *limits, collected, coleman)
    for cells in zip(*(column.tolist() for column in columns), strict=True):
        yield dict(zip(COLUMNS, cells, strict=True), notes=notes)
    for size in () if asked is None else asked[asked > plots.units].tolist():
        note = Note("too-small", f"This sample has only {plots.units:,} units.", size=plots.units)
        yield dict.fromkeys(COLUMNS) | {"units": size, "notes": (note,)}


def _found_by(first_unit: Integers, units: int) -> Integers:
    """Count the kinds found in 0, 1, ... units, from the unit in which each first appears."""
    return np.append(0, np.bincount(first_unit, minlength=units).cumsum())


def _variance(
    plots: Incidence, sample: Spectrum, sizes: Integers, kinds: Floats, rng: Seed
) -> tuple[Floats, tuple[Note, ...]]:
    kept, pattern, f = patterns_of(plots.unit, plots.kind, 1)
    cells, comparisons = len(f) * plots.units, len(f) ** 2 * (plots.units + TALLY_COST)
    if cells > MOST_CELLS or comparisons > MOST_COMPARISONS:
        return _over_random_orders(plots, sizes, kinds, np.random.default_rng(rng)), (SAMPLED,)
    present = np.zeros((len(f), plots.units), dtype=np.float32)
    present[pattern, plots.unit[kept]] = 1
    # Two kinds are both missed when the units that hold either are, which is rarefaction again.
    unions = _unions(present, f)
    missed_pairs = unions.kinds - rarefied_kinds(unions, sizes)
    return missed_pairs - (sample.kinds - kinds) ** 2, ()


def _unions(present: NDArray[np.float32], f: Floats) -> Spectrum:
    """Count the ordered pairs of kinds by the number of units that hold either."""
    units = present.shape[1]
    frequencies, step = present.sum(axis=1), max(BLOCK // len(present), 64)
    either = np.zeros(units + 1)
    for start in range(0, len(present), step):
        block, later = slice(start, start + step), slice(start, None)
        unions = frequencies[block, None] + frequencies[later] - present[block] @ present[later].T
        # A pair that leaves the block stands for its mirror image too.
        pairs = np.outer(f[block], f[later])
        pairs[:, step:] *= 2
        either += np.bincount(unions.astype(np.intp).ravel(), pairs.ravel(), len(either))
    return Spectrum(dict(enumerate(either.tolist())), units=units)


def _over_random_orders(
    plots: Incidence, sizes: Integers, mean: Floats, generator: np.random.Generator
) -> Floats:
    """Each shuffle serves twice, forwards and backwards."""
    starts, squares = plots.starts, np.zeros(len(sizes))
    for _ in range(ORDERS // 2):
        turn = generator.permutation(plots.units).astype(np.int32).take(plots.unit)
        first, last = (end.reduceat(turn, starts) for end in (np.minimum, np.maximum))
        for found in (first, plots.units - 1 - last):
            squares += (_found_by(found, plots.units)[sizes] - mean) ** 2
    return squares / ORDERS


def _in_turn(survey: Survey, unit: NDArray[Any], entries: Any, units: int) -> Incidence:
    """Gather some entries, with their units in the survey's order if it has one."""
    unit = in_order_of_arrival(unit, units) if survey.ordered and unit.size else unit
    pairs = np.sort(survey.kind[entries].astype(np.int64) * units + unit)
    kind, unit = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], units)
    return Incidence(unit, np.cumsum(np.diff(kind, prepend=-1) > 0) - 1, units)


def is_grouped(survey: Survey) -> bool:
    return survey.by_presence or bool((np.bincount(survey.sample_of_unit) > 1).any())


def _refuse_totals(survey: Survey) -> None:
    if survey.stated_units and not survey.by_presence:
        raise InputError(
            "These samples are already totals over units. Read each unit as a sample of its own, "
            "or rarefy the totals with `diversity`."
        )


def _labelled(plots: Iterable[Iterable[Hashable]]) -> list[Iterable[Hashable]]:
    """A unit's list holds labels, even if they are numbers."""
    if isinstance(plots, Mapping):
        plots = [plots.get(name, ()) for name in getattr(plots, "names", plots)]
    units = list(plots)
    for unit in units:
        if isinstance(unit, str | bytes | np.ndarray) or not isinstance(unit, Iterable):
            raise InputError(
                f"Each unit must be a list or set of labels, or {{label: count}}; found "
                f"{type(unit).__name__}. For a table of counts use unseen.read_survey."
            )
    return [unit if isinstance(unit, Mapping) else dict.fromkeys(unit, 1) for unit in units]
