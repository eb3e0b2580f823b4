"""Answer a list of questions about one sample, each with the notes that bear on it."""

import numpy as np

from unseen.forecasting.forecast import LARGEST_T
from unseen.measures.hill.caveats import allow_for_censoring, allow_for_filtering, remark_on_reach
from unseen.measures.hill.points import Points
from unseen.measures.hill.site import Site
from unseen.measures.richness import richness
from unseen.values.arguments import Floats, check_confidence, choose
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum

# Whether each method takes the published curves beyond the sample.
METHODS = {"default": False, "chao": True, "observed": False}
# What the default prints, by the level that it answers at.
DEFAULTS = ("chao-jost", "rarefaction", "extrapolation")
METHODS |= dict.fromkeys(DEFAULTS, False)
OUT_OF_REACH = Note(
    "never-reached", "No foreseeable effort reaches that coverage, so the value is withheld."
)


def answer(
    sample: Spectrum,
    q: Floats,
    level: Floats,
    *,
    method: str | None,
    confidence: float,
    by_coverage: bool = False,
    with_coverage: bool = True,
    limits_by_coverage: bool = False,
) -> Points:
    """Estimate the Hill number of each order at its `level`, a size or a coverage.

    With `limits_by_coverage`, the limits at a size are those for the coverage that it has.
    """
    check_confidence(confidence)
    chao, diagnosis = choose(METHODS, method or "default"), sample.diagnosis
    if method == "observed":
        if by_coverage or np.isfinite(level).any():
            raise InputError('"observed" is the sample as it is. Give it no size or coverage.')
        level = np.full(len(q), float(sample.size))
    if (np.isfinite(level) & (level > LARGEST_T * sample.size)).any():
        raise InputError(f"size may be at most {LARGEST_T:g} times the sample's.")

    site = Site(diagnosis.sample, confidence, chao)
    unknown = np.full((6, len(q)), np.nan)
    points = Points(q, level.copy(), Band(*unknown[:3]), Band(*unknown[3:]), {})
    for note in diagnosis.notes:
        points.remark(note)
    if not by_coverage:
        points.size /= diagnosis.divisor
    elif (diagnosis.filtered and not chao) or not len(q):
        points.size = np.where(level == 1, np.inf, np.nan)
    else:
        _find_sizes(site, points, level)
    if with_coverage:
        sizes, place = np.unique(points.size, return_inverse=True)
        value, low, high = (1 - field[place] for field in site.chance_new(sizes))
        points.coverage = Band(value, high, low)
    if by_coverage or limits_by_coverage:
        points.hill = _hill_at_coverage(
            site, points, level if by_coverage else points.coverage.value
        )
    else:
        points.hill = _hill(site, q, points.size)
    _total_richness(site, points)
    remark_on_reach(site, points)
    if diagnosis.filtered:
        allow_for_filtering(site, points)
    if site.sample.censored:
        allow_for_censoring(site, points)
    points.size *= diagnosis.divisor
    return points


def _hill(site: Site, q: Floats, size: Floats) -> Band:
    band = np.empty((3, len(q)))
    for order in np.unique(q).tolist():
        sizes, place = np.unique(size[q == order], return_inverse=True)
        band[:, q == order] = np.array(site.hill(order, sizes))[:, place]
    return Band(*band)


def _hill_at_coverage(site: Site, points: Points, coverage: Floats) -> Band:
    """The size that a coverage takes is uncertain, and richer samples need more: errors add."""
    sizes = np.tile(points.size, (3, 1))
    known = np.isfinite(points.size) & (coverage < 1)
    if known.any():
        sizes[1:, known] = site.size_limits(coverage[known])
    value, low, high = np.reshape(_hill(site, np.tile(points.q, 3), sizes.ravel()), (3, 3, -1))
    return Band(value[0], np.minimum(low[0], low[1]), np.maximum(high[0], high[2]))


def _find_sizes(site: Site, points: Points, asked: Floats) -> None:
    levels, place = np.unique(asked, return_inverse=True)
    points.size = site.size_at(levels)[place]
    lost = np.isinf(points.size) & (asked < 1)
    points.size[lost] = np.nan
    points.remark(OUT_OF_REACH, lost)

    least = 1 - site.chance_new(np.ones(1)).value[0]
    one = "one unit" if site.sample.units else "one draw"
    points.remark(
        Note(
            "below-one-draw",
            f"The coverage asked for lies below {one}, which already covers {readable(least)}. "
            f"The value is that of {one}.",
            least=float(least),
        ),
        asked < least,
    )


def _total_richness(site: Site, points: Points) -> None:
    """Leave the population's richness to `richness`, so that the two never disagree."""
    total = (points.q == 0) & np.isinf(points.size)
    if total.any():
        bound = richness(site.sample, confidence=site.classes.confidence)
        if np.isfinite(bound.value) and not site.chao:
            points.hill.value[total] = bound.value
        points.hill.low[total] = np.fmin(bound.low, points.hill.value[total])
        points.hill.high[total] = np.inf
