"""How many values can a sample have missed, whatever the column looks like?

A column is a number of values with m copies, for each m. A share q of its rows catches k of
those copies with binomial chance, so the expected spectrum is linear in the column. A guess at
f_0, the values missed, is plausible if some column fits the spectrum completed by that guess
nearly as well as the best column does. This is a profile χ² interval, and it has no prior.
"""

import numpy as np
from scipy.optimize import brentq, nnls
from scipy.special import gammaln, xlogy

from unseen.measures.chances import log_binomial
from unseen.values.arguments import Floats
from unseen.values.spectrum import Spectrum

# Values that were seen more often say nothing of those that were missed.
CLASSES = 24
GRID_STEP = 1.02


class PossibleColumns:
    """The columns from which a share `share` of the rows could have given `sample`.

    >>> ten_copies = Spectrum({1: 38742, 2: 19371, 3: 5740, 4: 1116, 5: 149, 6: 14, 7: 1})
    >>> columns = PossibleColumns(ten_copies, 0.1)
    >>> 100_000 - ten_copies.kinds, round(columns.nearest(0, z=1.96), -3)
    (34867, 34000.0)
    """

    misfit: float
    """The χ² of the best column. A random sample of rows leaves it below CLASSES or so."""
    underdispersion: float
    """The χ² that the best column gains over the best source of independent draws."""

    def __init__(self, sample: Spectrum, share: float) -> None:
        last = min(CLASSES, sample.k[-1] - 1) if sample.censored else CLASSES
        k = np.arange(last + 1.0)[:, None]
        self._f = np.array([sample[each] for each in range(1, last + 1)], dtype=float)
        self._chances = np.exp(log_binomial(k, _copies(sample, share), share))
        self.misfit = self._fit(self._chances, 2)[0]
        rates = np.geomspace(1e-6, 3 * CLASSES, 900)
        poisson = np.exp(xlogy(k, rates) - rates - gammaln(k + 1))
        self.underdispersion = self._fit(poisson, 2)[0] - self.misfit

    def nearest(self, guess: float, z: float) -> float:
        """Return the f_0 nearest to `guess` that is plausible at `z` standard deviations."""
        least, best = self._fit(self._chances, z)

        def excess(log_guess: float) -> float:
            return self._fit(self._chances, z, np.expm1(log_guess))[0] - least - z**2

        if excess(np.log1p(guess)) <= 0:
            return guess
        if excess(np.log1p(best)) >= 0:  # Only rounding error does this, with z near 0.
            return best
        return float(np.expm1(brentq(excess, np.log1p(best), np.log1p(guess), xtol=1e-6)))

    def _fit(self, chances: Floats, z: float, guess: float | None = None) -> tuple[float, float]:
        """Return the least χ², and the f_0 that goes with it."""
        # A class may be small by bad luck, so its variance is taken at its upper limit.
        reach = max(z, 1) / 2
        variances = (np.sqrt(self._f + reach**2) + reach) ** 2
        errors = np.sqrt(np.append(np.inf if guess is None else guess + 2 * reach**2, variances))
        # Values that all but never fall in these classes would only overflow the solver.
        design = np.where(chances > 1e-40, chances, 0) / errors[:, None]
        scales = np.linalg.norm(design, axis=0) + 1e-100
        weights, residual = nnls(design / scales, np.append(guess or 0, self._f) / errors)
        return float(residual**2), float(chances[0] @ (weights / scales))


def _copies(sample: Spectrum, share: float) -> Floats:
    """Every small number of copies, then a fine grid up to the values that are always common."""
    steps = np.log(3 * CLASSES / share) / np.log(GRID_STEP)
    # A sample of a billion rows can tell an even column from its neighbours on the grid.
    k = sample.k.astype(float)
    if_even = np.floor(1 + (k * (k - 1)) @ sample.f / (sample.draws * share))
    return np.union1d(np.round(GRID_STEP ** np.arange(steps)), [if_even, if_even + 1])
