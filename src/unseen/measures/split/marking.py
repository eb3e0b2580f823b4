"""Reduce further sampling at several sites to a forecast for one spectrum.

Let site j get t_j times its effort so far, and let t be the largest t_j. Mark each draw made so
far at site j with chance t_j / t. The kinds with no unmarked draw are a population of their own,
the marked draws are a sample of it, and the split is t times that sample again. This holds
however the sites are related. With Good and Toulmin's sum as the forecast, it gives the
estimator of Raghunathan, Valiant and Zou (2017).
"""

import numpy as np

from unseen.forecasting.default import outlook
from unseen.measures.joint import Joint
from unseen.values.arguments import Floats
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import poisson_limits, with_counting_noise
from unseen.values.spectrum import Spectrum

# Where the effort is cut in two, as quantiles of the sites' t.
CUTS = (0, 1 / 3, 2 / 3, 1)
# The log of a chance of 0. Its exponential is exactly 0, and unlike −∞ it can multiply a 0.
NEVER = -1000.0


def marks_of(t: Floats) -> Floats:
    """Return each site's chance of a mark. Rounding lets equal t be equal."""
    return np.round(t / t.max(), 12) if t.any() else np.ones_like(t)


def marked_spectrum(joint: Joint, marks: Floats) -> Spectrum | None:
    """Return the mean spectrum of the kinds whose draws are all marked; None if there are none."""
    log_marks = np.log(marks, out=np.full(len(marks), NEVER), where=marks > 0)
    kinds = joint.f * np.exp(joint.x @ log_marks)
    k, classes = np.unique(joint.totals, return_inverse=True)
    # Rounding a running total keeps the many classes that hold under half a kind each.
    f = np.diff(np.round(np.cumsum(np.bincount(classes, kinds))), prepend=0)
    if not f.any():
        return None
    units = max(round(float(marks @ joint.sizes)), int(k[f > 0][-1])) if joint.presence else None
    return Spectrum(dict(zip(k.tolist(), f.tolist(), strict=True)), units=units)


def new_kinds(joint: Joint, t: Floats, confidence: float) -> Floats:
    """Return the forecast for an uneven split, and its low and high limits.

    Marking keeps little of a site with a small t, which matters if its kinds are most of the
    answer. So the effort is also cut into the part up to that t and the rest. The whole finds at
    least what the first part finds, and at most what the two find separately.
    """
    value, low, high = _by_marking(joint, t, confidence)
    marks = marks_of(t)
    lesser = t[(marks > 0) & (marks < 1)]
    for cut in np.unique(np.quantile(lesser, CUTS, method="nearest")) if lesser.size else ():
        least = _by_marking(joint, np.minimum(t, cut), confidence)
        most = least + _by_marking(joint, np.maximum(t - cut, 0), confidence)
        value, low, high = np.clip((value, low, high), least, most)
    return np.minimum((value, low, high), t @ joint.draws)


def _by_marking(joint: Joint, t: Floats, confidence: float) -> Floats:
    marked, largest = marked_spectrum(joint, marks_of(t)), t.max(keepdims=True)
    band = outlook(marked).new_kinds(largest, confidence) if marked else Band(*np.zeros((3, 1)))
    if not marked or band.high >= largest * float(marked.draws):
        # The sites' draws outnumber the marked spectrum's, so only its singletons set a limit.
        most = largest * poisson_limits(marked[1] if marked else 0, (1 - confidence) / 2)[1]
        high = with_counting_noise(band._replace(high=most), normal_quantile(confidence)).high
        band = band._replace(high=np.maximum(high, band.high))
    return np.ravel(band)
