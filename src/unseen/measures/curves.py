"""Whole curves of rarefaction and extrapolation, as rows ready to plot."""

import math

import numpy as np
from numpy.typing import ArrayLike

from unseen.measures.batch import Row, Sites, Table, rows_by_sample
from unseen.measures.diversity import BLANK, as_rows
from unseen.measures.hill.answers import MOST_POINTS, answer, questions
from unseen.values.arguments import Floats, as_counts, as_numbers, choose
from unseen.values.errors import InputError
from unseen.values.spectrum import Spectrum, check_sample

PARTS = np.array(["rarefied", "observed", "extrapolated"])


def curves(
    samples: Sites,
    q: ArrayLike = (0, 1, 2),
    *,
    by: str = "size",
    knots: int = 40,
    end: float | None = None,
    step: int | None = None,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Table:
    """Trace each sample's diversity and coverage from one draw to `end`, or twice its size.

    Half of the `knots` lie within the sample. With a `step` the sizes are 1, 1 + step, ...
    instead, and stop at the sample's own unless `end` is given. The columns give all three
    curves: `value` by `size`, `coverage` by `size`, and `value` by `coverage`. For the last,
    `by="coverage"` widens the limits for the doubt about the size that a coverage takes.

    Parameters
    ----------
    samples
        Samples by name, as `read` or `read_survey` gives them.
    q
        The order, or several: 0 is richness, 1 Shannon diversity and 2 Simpson diversity.
    by
        "size" or "coverage": the axis that the limits are for.
    knots
        The number of points on each curve.
    end
        The largest size.
    step
        The distance between sizes, in place of `knots`.
    method
        "chao" for iNEXT's curves, "chiu-chao" or "observed", in place of the default.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Chao and Jost (2012); Chao et al. (2014); Hsieh, Ma and Chao (2016).

    Examples
    --------
    >>> table = curves({"pond": Spectrum({1: 9, 2: 4, 13: 1})}, q=0, knots=5)
    >>> table.column("size"), table[2]["part"], table[2]["value"]
    ([1.0, 16.0, 30.0, 45.0, 60.0], 'observed', 14.0)
    """
    by_coverage = choose({"size": False, "coverage": True}, by, "curve by")
    orders = questions(np.ravel(q), None, None)[0]

    def rows(sample: Spectrum) -> list[Row]:
        check_sample(sample)
        sizes = _sizes(float(sample.size), knots, end, step)
        order, size = (each.ravel() for each in questions(orders[:, None], sizes, None))
        points = answer(
            sample,
            order,
            size,
            limits_by_coverage=by_coverage,
            method=method,
            max_kinds=max_kinds,
            confidence=confidence,
        )
        part = PARTS[1 + np.sign(size - float(sample.size)).astype(int)]
        _, low, high = points.coverage
        return as_rows(points, coverage_low=low, coverage_high=high, part=part)

    more = {"coverage_low": math.nan, "coverage_high": math.nan, "part": ""}
    return rows_by_sample(samples, rows, [BLANK | {"q": each} | more for each in orders.tolist()])


def _sizes(n: float, knots: int, end: float | None, step: int | None) -> Floats:
    last = (n if step else 2 * n) if end is None else float(as_numbers(end, "end"))
    own = min(n, last)
    if last < 1:
        raise InputError(f"A curve starts at size 1, so it cannot end at {last:g}.")
    if step is not None:
        if not 1 <= as_counts(step, "step") >= last / MOST_POINTS:
            raise InputError(f"step must be at least {math.ceil(last / MOST_POINTS):,} here.")
        return np.union1d(np.arange(1.0, last, step), [own, last])
    if not 3 <= as_counts(knots, "knots") <= MOST_POINTS:
        raise InputError(f"knots must be from 3 to {MOST_POINTS:,}; found {knots}.")
    beyond = int(knots) // 2 if last > n else 0
    spread = np.append(np.linspace(1, own, int(knots) - beyond), np.linspace(own, last, beyond + 1))
    return np.unique(np.round(spread))
