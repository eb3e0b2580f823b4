"""A sequencing lab's questions. A kind is a molecule, a draw is a read or a pair of reads.

Every depth is a total, with the reads in hand, and may lie on either side of the present one.
"""

import re
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from unseen.forecasting.default import outlook
from unseen.forecasting.effort import effort
from unseen.forecasting.forecast import further_effort
from unseen.forecasting.horizon import horizon, past_horizon
from unseen.measures.library.repair import Repaired, repaired
from unseen.measures.rarefaction import class_counts, rarefied_coverage, rarefied_kinds
from unseen.values.arguments import Floats, as_numbers, check_confidence
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band, Estimate, normal_quantile
from unseen.values.limits import whole_limits
from unseen.values.notes import Note
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum

# A longer curve is interpolated from this many exact points, to a small fraction of a molecule.
EXACT_POINTS = 100
# The model holds a row of rates for each depth, so depths go to it in blocks.
LONGEST_BLOCK = 20_000
NO_DEPTH = Note("total-unknown", "The counts are capped, so the present depth is not known.")
PASSED = Note(
    "target-passed",
    "The reads in hand have passed this target, so it is read off them, with no limits.",
)


def molecules(
    sample: Spectrum,
    reads: ArrayLike | None = None,
    *,
    times: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Count the distinct molecules at a total of `reads`, or at `times` the present depth.

    Below the present depth this is rarefaction, with limits for one random subsample. Above it,
    it is the default forecast. Without duplicates, or without the molecules read once, the
    value there is withheld and only the lower limit says anything.

    >>> library = Spectrum({1: 36788, 2: 18394, 3: 6131, 4: 1533, 5: 307, 6: 51, 7: 7})
    >>> molecules(library, [50_000, 200_000]).value.round(-4).tolist()
    [40000.0, 90000.0]
    """
    check_confidence(confidence)
    library = repaired(sample)
    depths = _as_multiples(library, reads, times)
    deeper = depths > 1
    band = np.empty((3, *depths.shape))
    band[:, ~deeper] = _subsampled(library, depths[~deeper], confidence)
    notes = library.notes
    if deeper.any():
        t = further_effort(sample, depths[deeper] - 1, None)
        band[:, deeper], remarks = _sequenced_further(library, t, confidence)
        notes += remarks
    method = outlook(library.sample).method if deeper.any() and library.sound else "rarefaction"
    return Estimate(band[0], band[1], band[2], method, in_lab_words(notes), confidence)


def reads_needed(
    sample: Spectrum,
    *,
    molecules: float | None = None,
    duplicate_chance: float | None = None,
    confidence: float = 0.95,
) -> Estimate:
    """Find the total reads that show so many `molecules`, or give a `duplicate_chance`.

    That is the chance that one further read is a duplicate. A target that is out of reach needs
    infinitely many reads. One that has been passed is read off the reads in hand, with no limits.

    >>> library = Spectrum({1: 36788, 2: 18394, 3: 6131, 4: 1533, 5: 307, 6: 51, 7: 7})
    >>> round(reads_needed(library, duplicate_chance=0.8).value, -4)
    160000.0
    """
    library = repaired(sample)
    counts = library.sample
    if molecules is not None and duplicate_chance is None:
        target, curve = float(as_numbers(molecules, "molecules")), rarefied_kinds
        question, now = {"new": target - counts.kinds}, float(counts.kinds)
    elif duplicate_chance is not None and molecules is None:
        target, curve = float(duplicate_chance), rarefied_coverage
        question, now = {"coverage": target}, 1 - counts[1] / counts.draws
        if not 0 < target < 1:
            raise InputError(f"A chance lies between 0 and 1, such as 0.9; found {target:g}.")
    else:
        raise InputError("Give either molecules, a number, or duplicate_chance, such as 0.9.")

    notes = in_lab_words(library.notes)
    passed = target <= now and not library.filtered
    if not counts.draws_known or not (passed or library.sound):
        return Estimate(np.nan, np.nan, np.nan, "withheld", notes or (NO_DEPTH,), confidence)
    if passed:
        share = crossing(lambda share: curve(counts, share * counts.draws), target, 1e-18, 1)
        notes += (PASSED,)
        return Estimate(share * library.reads, np.nan, np.nan, "rarefaction", notes, confidence)
    further = effort(counts, confidence=confidence, **question)
    value, low, high = (library.reads * (1 + n / counts.draws) for n in further.triples()[0])
    notes = in_lab_words(library.notes + further.notes)
    return Estimate(value, low, high, further.method, notes, confidence)


def trusted_depth(sample: Spectrum) -> float:
    """Return the horizon, in multiples of the present depth: forecasts hold to 25% up to it."""
    library = repaired(sample)
    return 1 + horizon(library.sample) if library.sound else 1.0


def in_lab_words(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Speak of molecules, reads and depth, in place of kinds, draws and t."""
    return tuple(dict.fromkeys(note.reworded(_lab_words(note)) for note in notes))


def _lab_words(note: Note) -> str:
    if note.code == "past-horizon":
        return (
            f"Beyond {readable(1 + note.figures['horizon'])} times the present depth, the gain in "
            f"molecules may be off by more than {note.figures['tolerance']:.0%}. "
            "There, plan with the limits."
        )
    words = {"kind": "molecule", "draw": "read"}
    return re.sub(r"\b(kind|draw)(?=s?\b)", lambda word: words[word[0]], note)


def _as_multiples(library: Repaired, reads: ArrayLike | None, times: ArrayLike | None) -> Floats:
    if reads is None and times is not None:
        return as_numbers(times, "times")
    if reads is None or times is not None:
        raise InputError("Give either reads, a total, or times, a multiple of the present depth.")
    if not library.sample.draws_known:
        raise InputError(f"{NO_DEPTH} Give the Spectrum its total of draws, or ask with times.")
    return np.asarray(as_numbers(reads, "reads") / library.reads)


def _sequenced_further(
    library: Repaired, t: Floats, confidence: float
) -> tuple[Floats, tuple[Note, ...]]:
    counts = library.sample
    if not library.sound:
        most = t * counts.draws + (np.inf if library.filtered else 0)
        return counts.kinds + np.array([t * np.nan, t * 0, most]), ()
    model = outlook(counts)
    blocks = np.array_split(t, 1 + len(t) // LONGEST_BLOCK)
    new = np.hstack([model.new_kinds(block, confidence) for block in blocks])
    return counts.kinds + new, model.notes + past_horizon(counts, t)


def _subsampled(library: Repaired, shares: Floats, confidence: float) -> Band:
    counts = library.sample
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
