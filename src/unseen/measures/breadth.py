"""preseq's other questions: the bases that more reads will cover, and a library's least size."""

from dataclasses import replace

import numpy as np

from unseen.measures.library import molecules
from unseen.values.arguments import Floats
from unseen.values.errors import MethodError
from unseen.values.estimate import Estimate
from unseen.values.sequencing import Covered
from unseen.values.spectrum import Spectrum

FEWEST_STRETCHES = 200
# The forecast rests on where reads overlap. Two that share a base share this much, on average.
OVERLAP = 2 / 3


def covered_bases(depths: Covered, sequenced: Floats, confidence: float = 0.95) -> Estimate:
    """Count the bases that are covered at least once, at each total of `sequenced` bases.

    A base is a kind, and each read over it a draw. But one read covers many bases, so the genome
    holds only as many independent ones as it has stretches of an overlap's length. The forecast is
    made for those, which sets the width of its limits.

    >>> even = Spectrum({1: 3_678_800, 2: 1_839_400, 3: 613_100, 4: 153_300, 5: 30_700, 6: 5_100})
    >>> covered_bases(Covered(even, 10**7, together=100), np.array([2e7])).value.round(-5)
    array([8600000.])
    """
    bases, together = depths.bases, OVERLAP * depths.together
    length = max(min(together, bases.kinds / FEWEST_STRETCHES), 1)
    # Rounding a running total keeps the many deep classes that hold under one stretch each.
    f = np.diff(np.round(np.cumsum(bases.f[::-1]) / length), prepend=0)[::-1]
    stretches = Spectrum(dict(zip(bases.k.tolist(), f.astype(int).tolist(), strict=True)))
    scale = bases.kinds / stretches.kinds
    most = depths.genome and max(int(depths.genome / scale), stretches.kinds)
    found = molecules(
        stretches, times=sequenced / depths.sequenced, max_kinds=most, confidence=confidence
    )
    # Too few stretches would round the spectrum away, so their limits are widened instead.
    widening = np.sqrt(max(together / length, 1))
    low, high = (found.value + widening * (each - found.value) for each in (found.low, found.high))
    withheld = np.isnan(found.value)
    low, high = np.where(withheld, (found.low, found.high), (low, high))
    least = np.where(sequenced >= depths.sequenced, bases.kinds, 0)
    band = np.clip(
        scale * np.array([found.value, low, high]),
        least,
        np.minimum(sequenced, depths.genome or np.inf),
    )
    notes = (note.reworded(note.replace("molecule", "base")) for note in found.notes)
    return replace(found, value=band[0], low=band[1], high=band[2], notes=tuple(notes))


def moment_bound(sample: Spectrum, most_points: int, tolerance: float) -> tuple[float, int]:
    """Return the least number of molecules that the first classes allow, and the rates it takes.

    ν_j = (j + 1)! f[j+1] / f1 are the moments of the singletons' rates, and the unseen number is
    f1 times the mean of 1 / rate. Gauss quadrature on p points gives the least mean that fits 2p
    moments (Harris 1959). One point gives Chao's bound.

    >>> moment_bound(Spectrum({1: 100, 2: 50, 3: 10}), 10, 1e-20)
    (260.0, 1)
    """
    return _bound(_first_classes(sample, most_points), sample.kinds, tolerance)


def resampled_bound(
    sample: Spectrum, most_points: int, tolerance: float, repeats: int, confidence: float, seed: int
) -> Floats:
    """Return the median and the limits of that bound, over resamples of the molecules."""
    f = _first_classes(sample, most_points)
    shares = np.append(f, sample.kinds - f.sum()) / sample.kinds
    resamples = np.random.default_rng(seed).multinomial(sample.kinds, shares, repeats)[:, :-1]
    bounds = [_bound(each.astype(float), sample.kinds, tolerance)[0] for each in resamples]
    return np.asarray(np.quantile(bounds, 0.5 + confidence / 2 * np.array([0, -1, 1])))


def _first_classes(sample: Spectrum, most_points: int) -> Floats:
    if reason := sample.diagnosis.withholds("The bound", classes=2):
        raise MethodError(reason[0])
    if sample.k[-1] == 1:
        raise MethodError("No molecule was read twice, so duplicates have probably been removed.")
    exact = (k for k in range(1, 2 * most_points + 1) if not sample.diagnosis.hides(k))
    return np.array([sample[k] for k in exact], float)


def _bound(f: Floats, seen: int, tolerance: float) -> tuple[float, int]:
    if not f[0] or not f[1]:
        return seen + f[0] * max(f[0] - 1, 0) / 2, 1
    moments = np.cumprod(np.arange(1.0, len(f) + 1)) * f / f[0]
    mean, points = 1 / moments[1], 1
    for p in range(2, len(f) // 2 + 1):
        places = np.add.outer(np.arange(p), np.arange(p))
        plain, shifted = moments[places], moments[places + 1]
        # Noise soon gives moments that no rates could have.
        if not f[: 2 * p].all() or min(np.linalg.det(plain), np.linalg.det(shifted)) <= tolerance:
            break
        mean, points = moments[:p] @ np.linalg.solve(shifted, moments[:p]), p
    return float(seen + f[0] * mean), points
