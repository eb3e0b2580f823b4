"""The sampling error of any sum over kinds, Σ w(count), straight from the spectrum."""

import numpy as np

from unseen.measures.rarefaction import BLOCK, class_counts
from unseen.values.arguments import Floats
from unseen.values.estimate import normal_quantile
from unseen.values.limits import wilson_margin
from unseen.values.spectrum import Spectrum


class Classes:
    """A sample's classes, with the neighbouring `counts` at which weights must be given."""

    def __init__(self, sample: Spectrum, confidence: float) -> None:
        self.sample, self.confidence = sample, confidence
        self.z = normal_quantile(confidence)
        self.n, self.f = float(sample.size), sample.f.astype(float)
        self.k = k = class_counts(sample)
        self.sightings = float(k @ self.f)
        # Shares are counts over m times this: 1 for draws, more for units.
        self.per_unit = self.sightings / self.n if sample.units else 1.0
        # Next to a huge count, a difference of one would be lost in rounding.
        self._stride = np.maximum(np.floor(np.sqrt(k) / 8), 1)
        steps = np.maximum(k - np.outer([0, 1, 2], self._stride), 0)
        self.counts = np.union1d(steps, [0, 1, min(2, self.n)])
        self._places = np.searchsorted(self.counts, steps)

    def blocks(self, sizes: Floats) -> list[Floats]:
        """Split `sizes`, so that a table of weights stays small."""
        return np.array_split(sizes, min(len(sizes), 1 + len(sizes) * len(self.counts) // BLOCK))

    def total(self, weights: Floats) -> Floats:
        """Sum over kinds. `weights` has a row for each sum and a column for each of `counts`."""
        return np.asarray(weights.take(self._places[0], axis=1) @ self.f)

    def margins(self, weights: Floats, discount: float = 1) -> tuple[Floats, Floats, Floats]:
        """Return the normal margin of each sum, and what to add to it below and above.

        The jackknife's variance V1, from first differences, counts an interaction of j draws
        j times over (Efron and Stein 1981), and V2, from second differences, j(j − 1)/2 times.
        V1²/(V1 + V2) counts it between once and twice, and once for j = 1. A `discount`
        below 1 scales V2 there, and moves the result towards the plain jackknife.
        """
        here, back, further = (weights.take(place, axis=1) for place in self._places)
        slope = (here - back) / self._stride
        bend = (here - 2 * back + further) / self._stride**2
        draws = self.f * self.k
        # Draws have a fixed total, so one kind gains what another loses. Units are free of that.
        mean = np.zeros(len(weights)) if self.sample.units else slope @ draws / self.sightings
        slope -= mean[:, None]
        others = 1 - self.k / (self.n + 1)
        room = others if self.sample.units else 1
        second = bend**2 @ (draws * (self.k - 1) / 2 * room**2)
        first = np.maximum(slope**2 @ (draws * room), second)
        variance = first**2 / np.maximum(first + discount * second, np.finfo(float).tiny)
        # Differences do not see that a kind with a few draws could have been missed altogether.
        loss = here - self.k * (slope + mean[:, None])
        variance = np.maximum(variance, loss**2 @ (self.f * others**self.n))

        new_kind = weights[:, 1] - mean
        repeat = weights[:, min(2, len(self.counts) - 1)] - weights[:, 1] - mean
        worst = np.minimum(slope.min(axis=1), repeat * self.sample[1] / self.sightings)
        margin = self.z * np.sqrt(variance)
        # The draws that move the sum most may be too few by chance. So a sample without singletons
        # never claims to be complete, nor one that has few of its commonest kind to be even.
        below, above = wilson_margin(variance, np.maximum([-worst, new_kind], 0), self.z) - margin
        return margin, below, above
