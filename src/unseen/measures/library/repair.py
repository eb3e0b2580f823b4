"""Faults that sequencing tools leave in a histogram, beyond those that any sample can have."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from unseen.diagnosis import FEWEST_KINDS
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

# By default, jellyfish gathers all counts above 10,000 in one class, and KMC stops at 255.
JELLYFISH_CAP, KMC_CAP = 10_001, 255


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
        return not self.filtered and self.sample.k[-1] > 1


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
    elif diagnosis.sample.k[-1] == 1:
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
