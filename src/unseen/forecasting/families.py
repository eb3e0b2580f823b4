"""Fit textbook populations to many spectra at once: lognormal, gamma and finite Zipf.

A large sample fixes such a fit far more precisely than a network could read it. So the network
is given each fit and its misfit, and learns how far to trust it.

`python -m training` tabulates each family by depth and by shape. The sample's depth picks a row,
and least squares on the roots of its classes picks a place along that row.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unseen.values.arguments import Floats, Integers

TABLES = Path(__file__).with_name("families.npz")
NAMES = ("lognormal", "gamma", "zipf")
# The classes that are fitted. Commoner kinds say little of the unseen ones, and may be censored.
COUNTS: Floats = np.arange(1.0, 10)
DEPTHS: Floats = np.linspace(-8.3, 3.6, 72)
SHAPES = 28
# The tables give a class to about this share of itself, so no sample can ask for more.
PRECISION = 0.002


class Fits(NamedTuple):
    """Each field has a row for each sample and a column for each family."""

    shape: Floats
    """From 0 to 1, across the family's table."""
    residuals: Floats
    """By class, in standard errors."""
    shares: Floats
    """The sightings of unseen kinds, as shares by rate."""


def depth(f: Floats) -> Floats:
    """The mean log count, as the log odds of its greatest value. It rises with every rate."""
    logs = np.log(COUNTS)
    return np.asarray(np.log((f @ logs + 1e-9) / (f @ (logs[-1] - logs) + 1e-9)))


def fit(classes: Floats) -> Fits:
    """Fit every family to each row of pooled classes."""
    class_roots, share_roots = _tables()
    f = classes[:, : len(COUNTS)]
    place = np.interp(depth(f), DEPTHS, np.arange(len(DEPTHS)))
    row = np.rint(place).clip(1, len(DEPTHS) - 2)
    rows, by_row = row.astype(int)[:, None] + _AROUND, _quadratic(place - row)[:, None]
    roots = (by_row @ class_roots[rows]).reshape(len(f), len(NAMES), SHAPES, -1)

    # Anscombe's root gives a Poisson count a variance of 1/4, even if it is small.
    expected = np.sqrt(f.sum(axis=1)[:, None, None, None] * roots**2 + 3 / 8)
    errors = np.sqrt(1 + PRECISION**2 * f) / 2
    residuals = (np.sqrt(f + 3 / 8)[:, None, None] - expected) / errors[:, None, None]
    column = np.vecdot(residuals, residuals).argmin(axis=2).clip(1, SHAPES - 2)
    columns = column[..., None] + _AROUND
    near = residuals[np.arange(len(f))[:, None, None], _FAMILIES, columns]
    offset = _least_squares(near)

    by_column = _quadratic(offset)[..., None, :]
    corners = share_roots[rows[:, None, :, None], _FAMILIES[..., None], columns[:, :, None]]
    shares = (by_row[:, None] @ (by_column[:, :, None] @ corners)[..., 0, :])[..., 0, :] ** 2
    return Fits(
        (column + offset) / (SHAPES - 1),
        (by_column @ near)[..., 0, :],
        shares / shares.sum(axis=2, keepdims=True),
    )


def _least_squares(near: Floats) -> Floats:
    """Find the offset, from −1 to 1, at which a parabola through three residuals is shortest."""
    middle, slope, bend = (_PARABOLA @ near).transpose(2, 0, 1, 3)
    offset = np.zeros((*middle.shape[:-1], 1))
    for _ in range(2):
        residual, tangent = middle + offset * (slope + offset * bend), slope + 2 * offset * bend
        step = np.vecdot(residual, tangent) / (np.vecdot(tangent, tangent) + 1e-9)
        offset = (offset - step[..., None]).clip(-1, 1)
    return np.asarray(offset[..., 0])


def _quadratic(offset: Floats) -> Floats:
    """The weights that interpolate between values at −1, 0 and 1."""
    x = offset[..., None]
    return np.asarray(_PARABOLA[0] + x * (_PARABOLA[1] + x * _PARABOLA[2]))


@cache
def _tables() -> tuple[Floats, Floats]:
    """Square roots of shares, by depth, family and shape: of the classes, and of the sightings."""
    with np.load(TABLES) as saved:
        classes, shares = saved["classes"].astype(float), saved["shares"].astype(float)
    return classes.reshape(len(DEPTHS), -1), shares


_AROUND: Integers = np.arange(-1, 2)
_FAMILIES: Integers = np.arange(len(NAMES))[:, None]
# From values at −1, 0 and 1 to the coefficients of 1, x and x².
_PARABOLA: Floats = np.array([[0, 1, 0], [-0.5, 0, 0.5], [0.5, -1, 0.5]])
