"""Hill numbers: how many equally common kinds would be as diverse?"""

import math
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unseen.measures.batch import UNANSWERED, Row, Sites, Table, rows_by_sample
from unseen.measures.hill.answers import Points, answer, questions
from unseen.values.arguments import Seed
from unseen.values.estimate import Estimate
from unseen.values.spectrum import Shares, Spectrum

PROFILE = tuple(np.linspace(0, 3, 13).tolist())
BLANK = dict.fromkeys(["q", "size", "coverage"], math.nan) | UNANSWERED


def diversity(
    sample: Spectrum | Shares,
    q: ArrayLike = 1,
    *,
    size: ArrayLike | None = None,
    coverage: ArrayLike | None = None,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
    rng: Seed = 0,
) -> Estimate:
    """Estimate the Hill number of order `q`: of the population, or at a `size` or `coverage`.

    Order 0 counts kinds, 1 is exp(entropy), and 2 is one over the chance that two draws match.
    Up to the sample's size values are exact rarefaction (Chao et al. 2014), and beyond it they
    follow the default forecast. `method="chao"` uses the published curves there, as iNEXT does,
    and "chiu-chao" first corrects an excess of singletons. `method="observed"` describes the
    sample as it is, and takes `Shares` too. Nothing passes a known `max_kinds`. Arrays broadcast.

    The limits are for the community's value at that level, and assume independent draws (for
    presence data, kinds that occur independently). Below q = 1 the population's value is only
    a lower bound. They are in closed form where others use a bootstrap, so every `rng` gives
    the same numbers.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.
    q
        The order, or several: 0 is richness, 1 Shannon diversity and 2 Simpson diversity.
    size
        A total of draws, or of units for presence data.
    coverage
        A sample coverage, in place of `size`.
    method
        "chao" for iNEXT's curves, "chiu-chao" or "observed", in place of the default.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.
    rng
        Has no effect.

    References
    ----------
    Hill (1973); Chao and Jost (2012, 2015); Chao et al. (2014).

    Examples
    --------
    >>> sample = Spectrum.from_counts([400, 300, 200, 100])
    >>> print(diversity(sample, q=2))
    3.34 (95%: 3.2 to 3.49), by poisson-mixture
    >>> round(diversity(sample, q=0, coverage=0.9).value, 2)
    3.33
    """
    orders, levels = questions(q, size, coverage)
    points = answer(
        sample,
        orders.ravel(),
        levels.ravel(),
        by_coverage=coverage is not None,
        method=method,
        max_kinds=max_kinds,
        confidence=confidence,
        with_coverage=False,
    )
    value, low, high = (field.reshape(orders.shape) for field in points.hill)
    name = method or _default_name(points, sample)
    return Estimate(value, low, high, name, points.notes(), confidence)


def diversity_table(
    samples: Sites | Mapping[str, Spectrum | Shares | None],
    q: ArrayLike = (0, 1, 2),
    *,
    size: ArrayLike | None = None,
    coverage: ArrayLike | None = None,
    method: str | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Table:
    """Tabulate `diversity` for every sample, order and level, with the size and its coverage.

    Many orders, such as `PROFILE`, make a profile.
    An empty or awkward sample gets its rows and a note.

    Parameters
    ----------
    samples
        Samples by name, as `read` or `read_survey` gives them.
    q
        The order, or several: 0 is richness, 1 Shannon diversity and 2 Simpson diversity.
    size
        A total of draws, or of units for presence data.
    coverage
        A sample coverage, in place of `size`.
    method
        "chao" for iNEXT's curves, "chiu-chao" or "observed", in place of the default.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Hill (1973); Chao and Jost (2012, 2015); Chao et al. (2014).

    Examples
    --------
    >>> sites = {"pond": Spectrum.from_counts([400, 300, 200, 100])}
    >>> (row,) = diversity_table(sites, q=0, coverage=0.9)
    >>> list(row), round(row["size"], 2)
    (['sample', 'q', 'size', 'coverage', 'value', 'low', 'high', 'notes'], 8.04)
    """
    column = np.reshape(q, (-1, 1))
    size, coverage = (None if level is None else np.ravel(level) for level in (size, coverage))
    orders, levels = (each.ravel() for each in questions(column, size, coverage))
    by = "size" if coverage is None else "coverage"

    def rows(sample: Spectrum) -> list[Row]:
        points = answer(
            sample,
            orders,
            levels,
            by_coverage=by == "coverage",
            method=method,
            max_kinds=max_kinds,
            confidence=confidence,
        )
        return as_rows(points)

    blanks = [
        BLANK | {"q": order, by: level}
        for order, level in zip(orders.tolist(), levels.tolist(), strict=True)
    ]
    return rows_by_sample(cast(Sites, samples), rows, blanks)


def as_rows(points: Points, **more: NDArray[Any]) -> list[Row]:
    """Give each point a row, with any `more` columns."""
    columns = {"q": points.q, "size": points.size, "coverage": points.coverage.value}
    columns |= points.hill._asdict() | more
    cells = zip(
        *(column.tolist() for column in columns.values()), points.notes_by_point(), strict=True
    )
    return [dict(zip([*columns, "notes"], row, strict=True)) for row in cells]


def _default_name(points: Points, sample: Spectrum | Shares) -> str:
    assert isinstance(sample, Spectrum)
    finite = points.size[~np.isinf(points.size)]
    if (finite > sample.size).any():
        return "extrapolation"
    return "rarefaction" if finite.size == points.size.size else "poisson-mixture"
