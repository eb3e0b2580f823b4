"""Keep a random part of a sample, working on its spectrum and never on its draws."""

from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unseen.measures.chances import log_binomial, log_hypergeometric
from unseen.values.arguments import Floats, Integers, Seed
from unseen.values.errors import InputError, MethodError
from unseen.values.replicates import Replicates
from unseen.values.spectrum import Spectrum

# Kinds in smaller classes are thinned one by one, and those in larger classes all at once.
CROWDED = 100
# A class counts as known if the censored kinds can add at most this share to it.
CENSORED_SHARE = 0.02
FEWEST_UNITS, MOST_UNITS = 2, 10**9 - 1


class Split(NamedTuple):
    """A part of a sample, and what the rest went on to show."""

    seen: Spectrum
    t: float
    """The size of the rest, in multiples of the part's."""
    new: int
    """The kinds that only the rest holds."""


def thin(sample: Spectrum, share: float, *, rng: Seed = 0) -> Split:
    """Keep each draw with chance `share`, or that share of the units of presence data.

    A sample that knows its units keeps whole units. In one that does not, each kind's are random.
    The part of a censored sample is censored too, from the first class that is in doubt.
    Raises MethodError if the part is empty or everything, or if censoring hides the answer.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    share
        The part to keep, from 0 to 1.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> seen, t, new = thin(Spectrum({1: 10**12, 2: 10**12}), 0.5)
    >>> round(t, 3), round(new / 10**12, 3), round(seen[1] / 10**12, 3)
    (1.0, 0.75, 1.0)
    """
    if not 0 < share < 1:
        raise InputError(f"The share to keep must lie between 0 and 1; found {share:g}.")
    if sample.units and sample.units > MOST_UNITS:
        raise MethodError(f"At most {MOST_UNITS:,} units can be thinned.")
    generator = np.random.default_rng(rng)
    if sample.replicates:
        return _some_units(sample.replicates, share, generator)
    units = round(share * sample.units) if sample.units else None
    classes = _thinned_classes(sample, share, units, generator)
    new = classes.pop(0, 0)
    if not classes:
        raise MethodError(f"The sample is too small to keep {share:.2g} of it.")
    seen = Spectrum(classes, units=units)
    if sample.censored:
        seen = _censored(seen, sample, share, generator)
    if not seen.size_known:
        return Split(seen, 1 / share - 1, new)
    if seen.size == sample.size:
        raise MethodError("The sample is too small to hide a part of it.")
    return Split(seen, sample.size / seen.size - 1, new)


def cut_units(units: Replicates, start: int, end: int) -> Split:
    """Keep the first `start` units, and see what those up to `end` add."""
    seen = Spectrum.from_replicates(units.part(np.arange(len(units.sizes)) < start, start))
    found = np.count_nonzero(np.bincount(units.cells.kind[units.cells.unit < end]))
    return Split(seen, end / start - 1, int(found) - seen.kinds)


def _some_units(units: Replicates, share: float, generator: np.random.Generator) -> Split:
    size, listed = round(share * units.units), len(units.sizes)
    if not FEWEST_UNITS <= size < units.units:
        raise MethodError(f"{units.units:,} units are too few to keep {share:.2g} of them.")
    kept = generator.permutation(listed) < generator.hypergeometric(
        listed, units.units - listed, size
    )
    if not units.sizes[kept].any():
        raise MethodError(f"The sample is too small to keep {share:.2g} of it.")
    seen = Spectrum.from_replicates(replace(units.part(kept, size), ordered=False))
    return Split(seen, units.units / size - 1, len(units.homes) - seen.kinds)


def _thinned_classes(
    sample: Spectrum, share: float, units: int | None, generator: np.random.Generator
) -> dict[int, int]:
    """Count the kinds left with each number of sightings, 0 included."""
    crowded = sample.f > np.maximum(CROWDED, np.sqrt(sample.k))
    counts = np.repeat(sample.k[~crowded], sample.f[~crowded])
    if sample.units and units is not None:
        left = generator.hypergeometric(counts, sample.units - counts, units)
    else:
        left = generator.binomial(counts, share)
    classes = Counter(left.tolist())
    for k, f in zip(sample.k[crowded].tolist(), sample.f[crowded].tolist(), strict=True):
        # Hoeffding's bound leaves a chance under e^-50 beyond this reach.
        centre, reach = int(k * _kept(sample, share)), int(5 * np.sqrt(k)) + 2
        j = np.arange(max(centre - reach, 0), min(centre + reach, k) + 1)
        chances = np.exp(_log_chances(j, k, sample, share))
        kinds = generator.multinomial(f, chances / chances.sum())
        classes.update(dict(zip(j[kinds > 0].tolist(), kinds[kinds > 0].tolist(), strict=True)))
    return classes


def _kept(sample: Spectrum, share: float) -> float:
    return round(share * sample.units) / sample.units if sample.units else share


def _log_chances(j: Integers | int, k: Integers | int, sample: Spectrum, share: float) -> Floats:
    """The log chance that j of a kind's k sightings are kept."""
    if sample.units:
        return log_hypergeometric(j, k, round(share * sample.units), sample.units)
    return log_binomial(j, k, share)


def _censored(
    seen: Spectrum, sample: Spectrum, share: float, generator: np.random.Generator
) -> Spectrum:
    """Pool the classes that depend on the unknown counts in the sample's last class."""

    def in_doubt(j: int) -> bool:
        origins = np.log(sample.f) + _log_chances(j, sample.k, sample, share)
        return bool(origins[-1] > np.log(CENSORED_SHARE) + np.logaddexp.reduce(origins))

    # The last class's part of class j only grows with j.
    last = bisect_left(range(seen.k[-1]), True, key=in_doubt)
    if last < min(3, seen.k[-1]):
        raise MethodError(
            f"Counts from {sample.k[-1]:,} up are pooled, so what {share:.2g} of the sample "
            "would have shown is not known. Give the whole histogram, or try a smaller t."
        )
    classes = {k: f for k, f in seen.items() if k < last}
    classes[last] = int(seen.f[seen.k >= last].sum())
    draws = None
    if sample.draws_known:
        unlisted = sample.draws - Spectrum(sample).draws
        draws = seen.draws + int(generator.binomial(unlisted, share))
    return Spectrum(classes, units=seen.units, censored=True, draws=draws)
