"""How to pool a plate of libraries for a further run, and which to make again."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from unseen.forecasting.default import default_model, fitted_together
from unseen.forecasting.effort import effort
from unseen.forecasting.totals import through_singletons, through_totals
from unseen.measures.allocation import SHARES, for_most, for_targets
from unseen.measures.batch import EMPTY, Row, Spectra, Table, every_sample
from unseen.measures.library import molecules, repaired
from unseen.values.arguments import Floats, as_numbers, check_confidence
from unseen.values.errors import InputError, UnseenError
from unseen.values.estimate import normal_quantile
from unseen.values.notes import Note
from unseen.values.sequencing import reads_per_cluster
from unseen.values.spectrum import Spectrum

# In more reads than this, a library without a duplicate has had them removed.
MOST_WITHOUT_DUPLICATES = 100_000
# The reads that the last molecule before a target costs: when it is dear, and when not worth it.
DEAR, FUTILE = 10, 100
# With no target, a library is poor if it would show under this share of a typical one's molecules.
POOR = 0.25
# The margins that a plan may keep over a target, in standard deviations of the forecast.
MARGINS = np.array([0, 0.5, 1, 1.5, 2, 2.5])
DEEPEST_MARGIN = 4
# The molecules read thrice or more show how uneven a library is: to 10%, when there are so many.
TELLING = 100
# Until then, libraries are compared as if each had exponentially distributed shares.
TYPICAL_UNEVENNESS = np.array(0.5)
NO_DUPLICATE = Note(
    "no-duplicate-yet",
    "No read is a duplicate, so it is planned as a very rich library. If duplicates were removed, "
    "give the file from before that step.",
)
STEPS = np.append(0, np.geomspace(1e-5, 1e6, 600))


class Library:
    """A library that can be forecast. Reads are those to order, optical duplicates included."""

    def __init__(self, sample: Spectrum) -> None:
        self.sample, self.counts = sample, repaired(sample).sample
        self.reads = sample.draws * reads_per_cluster(sample)
        self.model = default_model(self.counts)

    def gain(self, further: Floats) -> Floats:
        return self.model.expected_kinds(further / self.reads, 0.95).value

    def promise(self, further: Floats) -> Floats:
        """Return the gain to plan by. Far ahead, noise in a shallow run's shape would decide it."""
        counts, t, u = self.counts, further / self.reads, TYPICAL_UNEVENNESS
        draws, kinds, f1 = (np.array(n, float) for n in (counts.draws, counts.kinds, counts[1]))
        if counts.diagnosis.hides(1):
            return through_totals(draws, kinds, u).onwards().kinds(t)
        if not 0 < f1 < kinds:
            return self.gain(further)
        thrice = counts.kinds - counts[1] - counts[2] * (not counts.diagnosis.hides(2))
        trust = thrice / (thrice + TELLING)
        typical = through_singletons(f1, kinds, u).kinds(t)
        return np.asarray(self.gain(further) ** trust * typical ** (1 - trust))

    def at_depth(self, reads: float) -> float:
        if reads > self.reads:
            return self.counts.kinds + float(self.gain(np.array([reads - self.reads]))[0])
        return float(molecules(self.sample, times=reads / self.reads).value)

    def costs(self, target: float) -> Floats:
        """Return the further reads that reach a target with each of the `MARGINS`."""
        value, low, _ = self._curves
        lower = value - np.outer(MARGINS / normal_quantile(0.95), value - low)
        new = target - self.counts.kinds
        rising = np.maximum.accumulate(lower, axis=1)
        steps = np.array([np.interp(new, curve, STEPS, right=np.inf) for curve in rising])
        # A margin is never worth many times the depth that the target itself takes.
        return np.where(1 + steps <= DEEPEST_MARGIN * (1 + steps[0]), steps * self.reads, np.inf)

    def price(self, further: float) -> float:
        """Return the reads that one more molecule then costs."""
        if np.isinf(further):
            return np.inf
        chance = self.model.chance_new(np.array([further / self.reads]), 0.95).value[0]
        return 1 / max(float(chance), 1e-300)

    @cached_property
    def _curves(self) -> Floats:
        return np.array(self.model.new_kinds(STEPS, 0.95))


def plate(
    libraries: Spectra,
    budget: float | None = None,
    *,
    target: float | None = None,
    confidence: float = 0.95,
) -> Table:
    """Share a `budget` of further reads between libraries, a row for each.

    The plan gains the most molecules in all. With a `target` of molecules, it brings as many
    libraries as it can there first; with a target alone, it gives each the reads that this takes.
    `further` counts the reads to order, with any optical duplicates, and `share` is its part of
    the new pool. A library that should be made again has the note `make-again`.

    Parameters
    ----------
    libraries
        Each library's histogram, as `read_libraries` gives them.
    budget
        The further reads in all.
    target
        The distinct molecules that each library should reach.
    confidence
        The level of the limits.

    Examples
    --------
    >>> rich, poor = Spectrum({1: 9000, 2: 450, 3: 15}), Spectrum({1: 368, 2: 184, 3: 61, 4: 15})
    >>> plan = plate({"rich": rich, "poor": poor}, budget=20_000)
    >>> [round(share, 1) for share in plan.column("share")]
    [1.0, 0.0]
    """
    check_confidence(confidence)
    if budget is None and target is None:
        raise InputError("Give a budget of further reads, a target of molecules, or both.")
    budget, target = _positive(budget, "budget"), _positive(target, "target")
    samples, unread = every_sample(libraries), getattr(libraries, "unread", {})
    notes = {name: _obstacles(sample, unread.get(name)) for name, sample in samples.items()}
    usable = {name: sample for name, sample in samples.items() if sample and not notes[name]}
    if not usable:
        first = next((note for each in notes.values() for note in each), "There are none.")
        raise InputError(f"No library can be forecast. {first}")
    # Nothing is known against one that cannot be forecast, so it gets what equal pooling gives.
    blind = [n for n in samples if any(note.code == "not-planned" for note in notes[n])]
    equal = (budget or 0) / (len(usable) + len(blind))

    with fitted_together(repaired(sample).sample for sample in usable.values()):
        known = {name: Library(sample) for name, sample in usable.items()}
        rest = equal * len(known)
        if target is None:
            further, verdicts = _for_most(known, rest), _poor(known, equal)
        else:
            further, verdicts = _for_target(known, target, rest, confidence)
        for name in (name for name in known if usable[name].draws == usable[name].kinds):
            verdicts[name] = (*verdicts.get(name, ()), NO_DUPLICATE)
        orders = _whole(further | dict.fromkeys(blind, equal))
        total = sum(orders.values())
        return Table(
            {"sample": name}
            | _row(
                sample, orders.get(name, 0), total, notes[name] + verdicts.get(name, ()), confidence
            )
            for name, sample in samples.items()
        )


def _positive(number: float | None, name: str) -> float | None:
    if number is not None and (as_numbers(number, name).ndim or not 1 <= number < 1e18):
        raise InputError(f"The {name} must be one number, from 1 to 1e18; found {number}.")
    return number


def _obstacles(sample: Spectrum | None, unread: Note | None) -> tuple[Note, ...]:
    if sample is None:
        return (
            (unread,) if unread else (EMPTY, Note("make-again", "Make it again: it has no reads."))
        )
    try:
        library = repaired(sample)
    except UnseenError as error:
        return (error.note,)
    shallow = not library.filtered and sample.draws <= MOST_WITHOUT_DUPLICATES
    if library.sample.draws_known and (library.sound or shallow):
        return ()
    text = "It cannot be forecast, so it gets an equal share of any budget, and no more."
    return (Note("not-planned", text),)


def _for_most(
    known: Mapping[str, Library], budget: float, given: Mapping[str, float] = {}
) -> dict[str, float]:
    """Spend a budget on top of the reads that are already `given`."""
    starts = np.array([given.get(name, 0) for name in known], float)
    pairs = zip(known.values(), starts, strict=True)
    gains = np.array([library.promise(start + budget * SHARES) for library, start in pairs])
    return dict(zip(known, (starts + for_most(gains, budget)).tolist(), strict=True))


def _poor(known: Mapping[str, Library], equal: float) -> dict[str, tuple[Note, ...]]:
    """Compare the libraries at one depth, so that a shallow one is not taken for a poor one."""
    depth = float(np.median([library.reads for library in known.values()])) + equal
    shown = {name: library.at_depth(depth) for name, library in known.items()}
    typical = float(np.median(list(shown.values())))
    verdicts: dict[str, tuple[Note, ...]] = {}
    for name in (name for name in known if shown[name] < POOR * typical):
        text = (
            f"Make it again: at {depth:,.0f} reads it would show {shown[name]:,.0f} molecules, "
            f"where a typical library shows {typical:,.0f}."
        )
        verdicts[name] = (Note("make-again", text, molecules=shown[name], typical=typical),)
    return verdicts


def _for_target(
    known: Mapping[str, Library], target: float, budget: float, confidence: float
) -> tuple[dict[str, float], dict[str, tuple[Note, ...]]]:
    further = dict.fromkeys(known, 0.0)
    verdicts: dict[str, tuple[Note, ...]] = dict.fromkeys(known, ())
    needs: dict[str, Note] = {}
    for name, library in known.items():
        if (new := target - library.counts.kinds) <= 0:
            continue
        band = effort(library.counts, new=new, confidence=confidence).triples()[0]
        need, low, high = (library.reads * each / library.counts.draws for each in band)
        if (price := library.price(need)) > DEAR:
            verdicts[name] = (_too_poor(library, target, need, price),)
        if price <= FUTILE:
            further[name] = float(np.ceil(need))
            text = f"The target takes {need:,.0f} further reads."
            needs[name] = Note("reads-for-target", text, reads=need, low=low, high=high)
    if budget:
        costs = np.reshape([known[name].costs(target) for name in needs], (-1, len(MARGINS)))
        costs = np.maximum(costs, np.reshape([further[name] for name in needs], (-1, 1)))
        given = dict(zip(needs, for_targets(costs, ndtr(MARGINS), budget).tolist(), strict=True))
        # What is left goes to the libraries that may be used, or failing that to any.
        spare = max(budget - sum(given.values()), 0)
        hopeful = {n: known[n] for n in known if given.get(n) or known[n].counts.kinds >= target}
        further = _for_most(hopeful or known, spare, given)
        for name in (name for name in needs if not given[name]):
            text = f"The budget does not stretch to it. {needs[name]}"
            needs[name] = Note("over-budget", text, **needs[name].figures)
    return further, verdicts | {name: (*verdicts[name], note) for name, note in needs.items()}


def _too_poor(library: Library, target: float, need: float, price: float) -> Note:
    if library.counts.diagnosis.hides(1):
        text = "Its totals do not promise the target, though its BAM may show that it holds more."
        return Note("undecided", text, reads=need)
    why = f"it probably holds under {target:,.0f} molecules"
    if np.isfinite(need):
        why = f"the target takes {need:,.0f} further reads, at last {price:,.0f} for each molecule"
    if price <= FUTILE:
        return Note("costly", f"A new library may be cheaper: {why}.", reads=need)
    return Note("make-again", f"Make it again: {why}.", reads=need)


def _whole(further: Mapping[str, float]) -> dict[str, int]:
    """Round down, and give the reads that this leaves to those that lost most."""
    reads = np.array(list(further.values()))
    whole = np.floor(reads)
    whole[np.argsort(whole - reads)[: round((reads - whole).sum())]] += 1
    return dict(zip(further, map(int, whole), strict=True))


def _row(
    sample: Spectrum | None, further: int, total: int, verdicts: tuple[Note, ...], confidence: float
) -> Row:
    """A file that could not be read has no figures, and an empty library has zeros."""
    seen = dict.fromkeys(("reads", "molecules"), 0 if EMPTY in verdicts else None)
    after = (0.0 if EMPTY in verdicts else np.nan,) * 3
    if sample and not sample.units:
        times = 1 + further / (sample.draws * reads_per_cluster(sample))
        estimate = molecules(sample, times=times, confidence=confidence)
        seen = {"reads": sample.draws, "molecules": sample.kinds}
        after, verdicts = estimate.triples()[0], verdicts + estimate.notes
    return {
        **seen,
        "further": further,
        "share": further / max(total, 1),
        **dict(zip(("molecules_after", "low", "high"), after, strict=True)),
        "notes": verdicts,
    }
