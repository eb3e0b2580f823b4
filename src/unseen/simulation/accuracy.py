"""How far a forecast falls from the expected number of new kinds, and how far ahead it is good."""

from dataclasses import dataclass

import numpy as np

from unseen.values.arguments import Floats
from unseen.values.errors import InputError


@dataclass(frozen=True)
class Accuracy:
    """At each t, the truth, and a forecast's bias and standard deviation as shares of it."""

    t: Floats
    truth: Floats
    bias: Floats
    spread: Floats

    @property
    def error(self) -> Floats:
        """The root-mean-square error, as a share of the truth."""
        return np.hypot(self.bias, self.spread)

    def reach(self, tolerance: float = 0.1) -> float:
        """Find the first t at which the error passes `tolerance`, between ascending t.

        It is 0 if the first t is already past it, and infinite if the last is still within.

        >>> t = np.array([1.0, 4.0])
        >>> round(Accuracy(t, t, bias=t / 20, spread=0 * t).reach(), 6)
        2.0
        """
        if not 0 < tolerance < np.inf:
            raise InputError(f"tolerance must be above 0, such as 0.1 for 10%; found {tolerance}.")
        past = np.flatnonzero(~(self.error <= tolerance))
        if not past.size or not past[0]:
            return 0.0 if past.size else np.inf
        t, error = self.t[past[0] - 1 :][:2], self.error[past[0] - 1 :][:2]
        if not (error[0] > 0 and np.isfinite(error[1])):
            return float(t[0])
        return float(np.exp(np.interp(np.log(tolerance), np.log(error), np.log(t))))
