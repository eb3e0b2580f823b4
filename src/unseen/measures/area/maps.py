"""Kinds lost with their habitat, from where the individuals really are.

Clearing grows from nothing to the whole area, so each record is reached at some share of it.
A kind is present from its first record on, and lost with its last.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from unseen.measures.accumulation import Incidence, Plots
from unseen.measures.area import AreaCurves, all_inside, area_curves
from unseen.values.arguments import Floats, Integers, Seed, check_confidence, encode
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate

# Placements beyond each limit, the limit included: 199 placements in all at 95%.
IN_EACH_TAIL = 5
HIGHEST_CONFIDENCE = 0.999


def mapped_loss(
    kinds: Iterable[Hashable],
    x: ArrayLike,
    y: ArrayLike,
    area: ArrayLike,
    *,
    extent: Sequence[float] | None = None,
    centre: Sequence[float] | None = None,
    confidence: float = 0.95,
    rng: Seed = 0,
) -> AreaCurves:
    """Count the kinds present in, and lost with, one block of a map of individuals or of plots.

    The block has the shape of the rectangle `extent` (left, right, bottom, top), and lies
    anywhere within it: the limits are for where it falls. With `centre` it grows from that
    point, and the counts are exact.

    Parameters
    ----------
    kinds
        The kind of each record.
    x
        Each record's first coordinate.
    y
        Each record's second coordinate.
    area
        A share of the whole area, from 0 to 1, or several.
    extent
        The map's left, right, bottom and top.
    centre
        A point from which the block grows.
    confidence
        The level of the limits.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> curves = mapped_loss("abab", [0, 1, 2, 3], [0, 0, 0, 0], 0.75, centre=(-0.5, 0))
    >>> curves.present.value, curves.lost.value, float(curves.backwards)
    (2.0, 1.0, 1.0)
    """
    kind, points = encode(kinds)[1], _checked_points(x, y)
    if not 0 < len(kind) == points.shape[1]:
        raise InputError("A map needs one kind, one x and one y for each of its records.")
    corner, sides = _rectangle(points, extent)
    varying = sides > 0

    def scaled(places: Floats, name: str) -> Floats:
        shares: Floats = (places - corner[:, None])[varying] / sides[varying, None]
        if ((shares < -1e-9) | (shares > 1 + 1e-9)).any():
            edges = ", ".join(f"{edge:g}" for edge in np.ravel([corner, corner + sides], "F"))
            raise InputError(f"{name} lies outside the extent ({edges}).")
        return np.clip(shares, 1e-12, 1 - 1e-12)

    if centre is None:
        shape = (_placements(confidence), int(varying.sum()))
        centres = np.random.default_rng(rng).uniform(1e-12, 1, shape)
    elif len(centre) == 2:
        centres = scaled(_checked_points([centre[0]], [centre[1]]), "The centre").T
    else:
        raise InputError("centre is two numbers: x and y.")
    order = np.argsort(kind)
    places = np.ascontiguousarray(scaled(points, "A record")[:, order])
    reached = (_side_reaching(places, each) for each in centres)
    curves = partial(_cleared, kind[order], reached, len(places), "mapped", confidence)
    return area_curves(curves, area, None)


def plot_loss(
    plots: Plots | Incidence, area: ArrayLike, *, confidence: float = 0.95, rng: Seed = 0
) -> AreaCurves:
    """Count the kinds present in, and lost with, a share of equal plots chosen at random.

    `plots` is a Survey, or lists each plot's kinds. The limits are for which plots are chosen.
    For neighbouring plots use `mapped_loss`.

    Parameters
    ----------
    plots
        A Survey, or the kinds in each plot.
    area
        A share of the whole area, from 0 to 1, or several.
    confidence
        The level of the limits.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> round(plot_loss([{"oak", "ash"}, {"oak", "elm"}], 0.5).lost.value, 3)
    1.0
    """
    unit, kind, total = incidence = Incidence.of(plots)
    if not kind.size:
        raise InputError("The plots are empty. At least one kind must have been seen.")
    generator, rounds = np.random.default_rng(rng), range(_placements(confidence))
    reached = (((generator.permutation(total) + 0.5) / total)[unit] for _ in rounds)
    totals = incidence.spectrum()

    def curves(a: Floats) -> tuple[Estimate, Estimate]:
        present, lost = _cleared(kind, reached, 1, "random-plots", confidence, a)
        absent, endemic = (all_inside(totals, share, 0) @ totals.f for share in (1 - a, a))
        return _with_mean(present, totals.kinds - absent), _with_mean(lost, endemic)

    return area_curves(curves, area, total)


def _cleared(
    kind: Integers, reached: Iterator[Floats], power: int, method: str, confidence: float, a: Floats
) -> tuple[Estimate, Estimate]:
    """Summarise the placements. Each reaches the records, sorted by kind, at area reached^power."""
    check_confidence(confidence)
    starts = np.flatnonzero(np.diff(kind, prepend=-1))

    def counts(sides: Floats) -> list[Integers]:
        ends = (np.sort(end.reduceat(sides, starts)) ** power for end in (np.minimum, np.maximum))
        return [np.searchsorted(np.maximum(end, 1e-300), a, side="right") for end in ends]

    found = np.sort([counts(sides) for sides in reached], axis=0)
    tail = min(IN_EACH_TAIL, len(found))
    present, lost = (
        _with_mean(Estimate(mean, low, high, method, (), confidence), mean)
        for mean, low, high in zip(found.mean(axis=0), found[tail - 1], found[-tail], strict=True)
    )
    return present, lost


def _with_mean(limits: Estimate, mean: Floats) -> Estimate:
    """A mean can lie outside the limits of a count that seldom varies."""
    low, high = np.minimum(limits.low, mean), np.maximum(limits.high, mean)
    return replace(limits, value=mean, low=low, high=high)


def _side_reaching(places: Floats, centre: Floats) -> Floats:
    """The block of side s spans c (1 - s) to c (1 - s) + s, so it never leaves the map."""
    side = np.zeros(places.shape[1])
    for place, c in zip(places, centre, strict=True):
        np.maximum(side, 1 - place / c, out=side)
        np.maximum(side, (place - c) / (1 - c), out=side)
    return side


def _placements(confidence: float) -> int:
    """One more placement falls below the r-th least of n with chance r / (n + 1) at most."""
    check_confidence(confidence)
    if confidence > HIGHEST_CONFIDENCE:
        raise InputError(f"Random placements reach a confidence of {HIGHEST_CONFIDENCE} at most.")
    return ceil(2 * IN_EACH_TAIL / (1 - confidence) - 1e-9) - 1


def _checked_points(x: ArrayLike, y: ArrayLike) -> Floats:
    try:
        points = np.array([x, y], dtype=float)
    except (TypeError, ValueError):
        raise InputError("x and y must be two equally long lists of numbers.") from None
    if points.ndim != 2 or not np.isfinite(points).all():
        raise InputError("x and y must be lists of finite numbers. Leave out unplaced records.")
    return points


def _rectangle(points: Floats, extent: Sequence[float] | None) -> tuple[Floats, Floats]:
    """Return the lower left corner and the sides. Along a transect one side is 0."""
    if extent is not None:
        edges = np.asarray(extent, dtype=float)
        if edges.shape != (4,) or not all(0 < side < np.inf for side in edges[1::2] - edges[::2]):
            raise InputError("extent is left, right, bottom, top, with each pair ascending.")
        return edges[::2], edges[1::2] - edges[::2]
    spans = np.ptp(points, axis=1)
    if not spans.any():
        raise InputError("Every record has the same place, so there is no map. Give its extent.")
    # Half a step of margin all round makes a grid of plot centres fill its true extent.
    steps = spans / [max(len(np.unique(axis)) - 1, 1) for axis in points]
    return points.min(axis=1) - steps / 2, spans + steps
