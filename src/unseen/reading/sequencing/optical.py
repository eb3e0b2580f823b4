"""Take optical duplicates out of a histogram that gives only their total."""

import numpy as np

from unseen.measures.chances import log_binomial
from unseen.values.spectrum import Spectrum

# Larger groups simply shrink by the optical share.
LARGEST_MODELLED = 200
MOST_ROUNDS = 20_000


def without_optical(sample: Spectrum, optical: int) -> Spectrum:
    """Estimate the spectrum of true clusters, of which `optical` reads in all are second images.

    Each read is followed by an optical copy with the same chance q, so j clusters show as k
    reads with chance C(k − 1, j − 1) (1 − q)^j q^(k − j). EM undoes that mixing, and keeps the
    number of molecules.

    >>> without_optical(Spectrum({1: 9000, 2: 900, 3: 90, 4: 9, 5: 1}), 1111)
    Spectrum({1: 10000})
    """
    q = min(optical, sample.draws - sample.kinds) / sample.draws
    small = sample.k <= LARGEST_MODELLED
    k, f = sample.k[small, None], sample.f[small]
    j = np.arange(1, k.max(initial=1) + 1)
    chance = (1 - q) * np.exp(log_binomial(j - 1, k - 1, 1 - q))
    clusters = f @ (chance / chance.sum(axis=1, keepdims=True))
    for _ in range(MOST_ROUNDS):
        before, clusters = clusters, clusters * ((f / (chance @ clusters)) @ chance)
        if abs(clusters - before).max() < 1e-4:
            break
    # Rounding the running total keeps the sum whole.
    whole = np.diff(np.round(np.cumsum(clusters)), prepend=0)
    classes = dict(zip(j.tolist(), whole.tolist(), strict=True))
    for size, groups in zip(sample.k[~small].tolist(), sample.f[~small].tolist(), strict=True):
        shrunk = max(round(size * (1 - q)), 1)
        classes[shrunk] = classes.get(shrunk, 0) + groups
    return Spectrum(classes)
