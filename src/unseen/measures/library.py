"""A sequencing lab's questions. A kind is a molecule, a draw is a read or a pair of reads.

Every depth is a total, with the reads in hand, and may lie on either side of the present one.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from unseen.diagnosis import FEWEST_KINDS
from unseen.forecasting.default import checked_total, default_model
from unseen.forecasting.effort import effort
from unseen.forecasting.forecast import NO_HORIZON, further_effort, horizon, past_horizon
from unseen.forecasting.totals import (
    FromTotals,
    coverage_from_totals,
    has_only_totals,
    kinds_from_totals,
)
from unseen.measures.rarefaction import class_counts, rarefied_coverage, rarefied_kinds
from unseen.values.arguments import Floats, as_numbers, check_confidence
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band, Estimate, normal_quantile
from unseen.values.limits import whole_limits
from unseen.values.notes import Note
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum, check_sample
from unseen.values.terms import LIBRARY

# By default, jellyfish gathers all counts above 10,000 in one class, and KMC stops at 255.
JELLYFISH_CAP, KMC_CAP = 10_001, 255
# A longer curve is interpolated from this many exact points, to a small fraction of a molecule.
EXACT_POINTS = 100
# The model holds a row of rates for each depth, so depths go to it in blocks.
LONGEST_BLOCK = 20_000
NO_DEPTH = Note("total-unknown", "The counts are capped, so the present depth is not known.")
PASSED = Note(
    "target-passed",
    "The reads in hand have passed this target, so it is read off them, with no limits.",
)


@dataclass(frozen=True)
class Repaired:
    sample: Spectrum
    reads: int
    """The present depth as the file counts it, even if that is twice too many."""
    filtered: bool
    notes: tuple[Note, ...]

    @property
    def sound(self) -> bool:
        """Whether the counts can say anything about a greater depth."""
        return not self.filtered and self.sample.draws > self.sample.kinds


def repaired(sample: Spectrum) -> Repaired:
    """Undo mates counted twice, censor a k-mer counter's cap, and notice missing duplicates.

    >>> repaired(Spectrum({1: 9, 2: 700, 3: 4, 4: 250, 6: 60})).sample
    Spectrum({1: 709, 2: 254, 3: 60})
    """
    check_sample(sample)
    if sample.units:
        raise InputError("A library is a count of reads, not of presence in sampling units.")
    return _repaired(sample)


@lru_cache(maxsize=64)
def _repaired(sample: Spectrum) -> Repaired:
    reads, notes = sample.draws, []
    if _is_capped(sample):
        sample = Spectrum(sample, censored=True)
        notes.append(
            Note(
                "capped",
                f"The last class, {sample.k[-1]:,}, is where a k-mer counter stops by default. "
                'It is read as "that many or more", so the number of reads is only a lower limit.',
                last=int(sample.k[-1]),
            )
        )
    if _is_doubled(sample):
        sample = _halved(sample)
        notes.append(
            Note(
                "mates-counted-twice",
                "Nearly all counts are even, as when both mates of a pair are counted. They are "
                "halved, though depths still count both mates. It is better to count pairs.",
            )
        )
    diagnosis = sample.diagnosis
    notes += diagnosis.notes
    if diagnosis.filtered:
        notes.append(
            Note(
                "lower-bound-filtered",
                "Without the molecules read once there is a lower bound only. "
                "KMC leaves them out unless it is run with -ci1.",
            )
        )
    elif diagnosis.sample.draws == diagnosis.sample.kinds:
        notes.append(
            Note(
                "no-repeats",
                "No molecule was read twice. Either duplicates have already been removed, or the "
                "run is too shallow to show any. This gives a lower bound only: use the file from "
                "before duplicates were removed.",
            )
        )
    return Repaired(diagnosis.sample, reads, diagnosis.filtered, tuple(notes))


def _is_capped(sample: Spectrum) -> bool:
    """These caps are known, so they show in a pile too small for `diagnose` to be sure of."""
    last = int(sample.k[-1])
    piled = last == JELLYFISH_CAP or (last == KMC_CAP and sample[last] > sample[last - 1] + 1)
    return piled and not sample.censored


def _is_doubled(sample: Spectrum) -> bool:
    """In any mixture of Poisson counts the odd outnumber the even, from 1 up and from 3 up.

    A sample that has only lost its singletons fails the first test but passes the second.
    """
    if sample.censored:
        return False
    even = int(sample.f[sample.k % 2 == 0].sum())
    odd = sample.kinds - even
    if not odd:
        return even >= FEWEST_KINDS and sample.diagnosis.divisor <= 2
    return even > 2 * odd + 20 and even - sample[2] > 1.5 * (odd - sample[1]) + 15


def _halved(sample: Spectrum) -> Spectrum:
    """An odd count includes a read whose mate was lost, so it rounds up."""
    classes: Counter[int] = Counter()
    for k, f in zip(sample.k.tolist(), sample.f.tolist(), strict=True):
        classes[(k + 1) // 2] += f
    return Spectrum(classes)


def molecules(
    sample: Spectrum,
    reads: ArrayLike | None = None,
    *,
    times: ArrayLike | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Count the distinct molecules at a total of `reads`, or at `times` the present depth.

    Below the present depth this is rarefaction, with limits for one random subsample. Above it,
    it is the default forecast. Without duplicates, or without the molecules read once, the
    value there is withheld and only the lower limit says anything. `max_kinds` is a known total,
    such as the guides in a CRISPR library, which no value or limit passes.

    Parameters
    ----------
    sample
        One library's histogram: f molecules were read k times.
    reads
        A total of reads, or several.
    times
        A multiple of the present depth, in place of `reads`.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Hurlbert (1971), for rarefaction; Daley and Smith (2013), for the complexity curve.

    Examples
    --------
    >>> library = Spectrum({1: 36788, 2: 18394, 3: 6131, 4: 1533, 5: 307, 6: 51, 7: 7})
    >>> molecules(library, [50_000, 200_000]).value.round(-4).tolist()
    [40000.0, 90000.0]
    """
    check_confidence(confidence)
    library = repaired(sample)
    depths = _as_multiples(library, reads, times)
    deeper = depths > 1
    band, most = np.empty((3, *depths.shape)), checked_total(sample, max_kinds)
    band[:, ~deeper] = _subsampled(library, depths[~deeper], confidence)
    notes = library.notes
    if deeper.any():
        t = further_effort(sample, depths[deeper] - 1, None)
        band[:, deeper], remarks = _sequenced_further(library, t, confidence, most)
        notes += remarks
    method = "rarefaction"
    if deeper.any() and library.sound:
        method = default_model(library.sample, most).method
    value, low, high = np.minimum(band, most or np.inf)
    return Estimate(value, low, high, method, in_lab_words(notes), confidence)


def reads_needed(
    sample: Spectrum,
    *,
    molecules: float | None = None,
    duplicate_chance: float | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Find the total reads that show so many `molecules`, or give a `duplicate_chance`.

    That is the chance that one further read is a duplicate. A target that is out of reach needs
    infinitely many reads. One that has been passed is read off the reads in hand, with no limits.

    Parameters
    ----------
    sample
        One library's histogram: f molecules were read k times.
    molecules
        The distinct molecules to reach.
    duplicate_chance
        The chance of a duplicate to reach, in place of `molecules`.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    Examples
    --------
    >>> library = Spectrum({1: 36788, 2: 18394, 3: 6131, 4: 1533, 5: 307, 6: 51, 7: 7})
    >>> round(reads_needed(library, duplicate_chance=0.8).value, -4)
    160000.0
    """
    library = repaired(sample)
    counts = library.sample
    if molecules is not None and duplicate_chance is None:
        target, curve = float(as_numbers(molecules, "molecules")), rarefied_kinds
        new, covered, now = target - counts.kinds, None, float(counts.kinds)
    elif duplicate_chance is not None and molecules is None:
        target, curve = float(duplicate_chance), rarefied_coverage
        new, covered, now = None, target, 1 - counts[1] / counts.draws
        if not 0 < target < 1:
            raise InputError(f"A chance lies between 0 and 1, such as 0.9; found {target:g}.")
    else:
        raise InputError("Give either molecules, a number, or duplicate_chance, such as 0.9.")

    notes = in_lab_words(library.notes)
    if has_only_totals(counts):
        curve = kinds_from_totals if covered is None else coverage_from_totals
        now = float(curve(counts, counts.draws))
    passed = target <= now and not library.filtered
    if not counts.draws_known or not (passed or library.sound):
        return Estimate(np.nan, np.nan, np.nan, "withheld", notes or (NO_DEPTH,), confidence)
    if passed:
        share = crossing(lambda share: curve(counts, share * counts.draws), target, 1e-18, 1)
        notes += (PASSED,)
        return Estimate(share * library.reads, np.nan, np.nan, "rarefaction", notes, confidence)
    further = effort(counts, new=new, coverage=covered, max_kinds=max_kinds, confidence=confidence)
    value, low, high = (library.reads * (1 + n / counts.draws) for n in further.triples()[0])
    notes = in_lab_words(library.notes + further.notes)
    return Estimate(value, low, high, further.method, notes, confidence)


def trusted_depth(sample: Spectrum, max_kinds: float | None = None) -> float:
    """Return the horizon, in multiples of the present depth: forecasts hold to 25% up to it.

    Parameters
    ----------
    sample
        One library's histogram: f molecules were read k times.
    max_kinds
        A known total of kinds, which no value or limit passes.
    """
    library = repaired(sample)
    return 1 + horizon(library.sample, max_kinds=max_kinds) if library.sound else 1.0


def in_lab_words(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Speak of molecules, reads and depth, in place of kinds, draws and t."""
    return tuple(dict.fromkeys(note.reworded(_lab_words(note)) for note in notes))


def _lab_words(note: Note) -> str:
    if note.code == "past-horizon" and note.figures["horizon"] < NO_HORIZON:
        return "This library has no horizon, so plan with the limits."
    if note.code == "past-horizon":
        return (
            f"Beyond {readable(1 + note.figures['horizon'])} times the present depth, the gain in "
            f"molecules may be off by more than {note.figures['tolerance']:.0%}. "
            "There, plan with the limits."
        )
    return LIBRARY.note(note)


def _as_multiples(library: Repaired, reads: ArrayLike | None, times: ArrayLike | None) -> Floats:
    if reads is None and times is not None:
        return as_numbers(times, "times")
    if reads is None or times is not None:
        raise InputError("Give either reads, a total, or times, a multiple of the present depth.")
    if not library.sample.draws_known:
        raise InputError(f"{NO_DEPTH} Give the Spectrum its total of draws, or ask with times.")
    return np.asarray(as_numbers(reads, "reads") / library.reads)


def _sequenced_further(
    library: Repaired, t: Floats, confidence: float, max_kinds: int | None
) -> tuple[Floats, tuple[Note, ...]]:
    counts = library.sample
    if not library.sound:
        most = t * counts.draws + (np.inf if library.filtered else 0)
        return counts.kinds + np.array([t * np.nan, t * 0, most]), ()
    model = default_model(counts, max_kinds)
    blocks = np.array_split(t, 1 + len(t) // LONGEST_BLOCK)
    new = np.hstack([model.new_kinds(block, confidence) for block in blocks])
    return counts.kinds + new, model.notes + past_horizon(counts, t, max_kinds)


def _subsampled(library: Repaired, shares: Floats, confidence: float) -> Band:
    counts = library.sample
    if has_only_totals(counts):
        return FromTotals(counts).kinds_within(shares, confidence)
    mean = _smooth(lambda p: rarefied_kinds(counts, np.minimum(p, 1) * counts.draws), shares)
    variance = _smooth(lambda p: _subsample_variance(counts, np.minimum(p, 1)), shares)
    most = np.minimum(shares * counts.draws, counts.kinds)
    low, high = whole_limits(mean, variance, normal_quantile(confidence), most)
    if library.filtered:
        return Band(mean * np.nan, low, np.full_like(high, np.inf))
    return Band(mean, np.minimum(low, mean), np.maximum(high, mean))


def _subsample_variance(counts: Spectrum, shares: Floats) -> Floats:
    """Keep each read with chance p, then take out the part that is due to the number kept."""
    k, q = class_counts(counts), 1 - shares[:, None]
    others_missed = q ** (k - 1)
    missed = q * others_missed
    slope = others_missed @ (k * counts.f)
    variance: Floats = (missed * (1 - missed)) @ counts.f
    return variance - shares * (1 - shares) * slope**2 / counts.draws


def _smooth(curve: Callable[[Floats], Floats], shares: Floats) -> Floats:
    """Evaluate a curve that starts at 0. It is smooth in log depth, so a polynomial follows it."""
    positive = shares > 0
    if len(np.unique(shares[positive])) <= 4 * EXACT_POINTS:
        return curve(shares)
    logs = np.log(shares[positive])
    polynomial = np.polynomial.Chebyshev.interpolate(
        lambda x: curve(np.exp(x)), EXACT_POINTS, [logs.min(), logs.max()]
    )
    values = np.zeros_like(shares)
    values[positive] = polynomial(logs)
    return values
