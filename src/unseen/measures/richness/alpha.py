"""Fisher's alpha: the one parameter of the log-series."""

import numpy as np

from unseen.measures.richness.error import Total
from unseen.values.arguments import Floats
from unseen.values.errors import MethodError
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum


def fisher_alpha(sample: Spectrum, z: float) -> Total:
    """Solve S = α ln(1 + n/α) (Fisher, Corbet and Williams 1943). All singletons give infinity.

    The limits are the α whose S, given n, lies z standard deviations from the one observed.

    >>> round(fisher_alpha(Spectrum.from_counts([50, 31, 20, 12]), 1.96).value, 4)
    0.8086
    """
    if sample.units:
        raise MethodError("Fisher's alpha needs counts of individuals, not presence in units.")
    if not sample.draws_known:
        raise MethodError("Fisher's alpha needs the total of draws, which this sample lacks.")
    n, sides = float(sample.draws), np.array([0.0, -1, 1])
    # Half a kind either way allows for S being whole.
    targets = sample.kinds + sides / 2

    def kinds_and_sd(alpha: Floats) -> tuple[Floats, Floats]:
        kinds = alpha * np.log1p(n / alpha)
        return kinds, np.sqrt(np.maximum(kinds - n / (1 + n / alpha), 0))

    def shifted_kinds(alpha: Floats) -> Floats:
        kinds, sd = kinds_and_sd(alpha)
        return np.asarray(kinds - sides * z * sd)

    alphas = crossing(shifted_kinds, targets, 1e-14, 1e41)
    value, low, high = np.where(targets < n, alphas, np.inf).tolist()
    sd = float(kinds_and_sd(alphas)[1][0])
    return Total(value, value / sd if sd else np.inf, low, high)
