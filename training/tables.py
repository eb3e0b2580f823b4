"""Tabulate the textbook populations that unseen/forecasting/families.py fits."""

from collections.abc import Callable

import numpy as np

from training.shapes import class_chances
from unseen.forecasting import families
from unseen.forecasting.families import COUNTS, DEPTHS, SHAPES
from unseen.forecasting.network import EDGES, RATES

STEP = 0.025
# x is ln λ. A commoner kind than the last never falls in the classes that are fitted.
X = np.arange(-20, 4.2, STEP)
ACROSS = np.linspace(0, 1, SHAPES)[:, None]


# Each family gives ln(kinds at x), up to a constant, for each shape. Rates rise with `place`.


def lognormal(place: np.ndarray) -> np.ndarray:
    sd = 0.03 + 3.5 * ACROSS
    return -0.5 * ((X - place + sd**2) / sd) ** 2


def gamma(place: np.ndarray) -> np.ndarray:
    """Shapes run from 48 to −0.9. Below 0 it is an endless power law that ends at common kinds."""
    shape = 1 / (0.02 + 0.89 * ACROSS) - 2
    return shape * X - (shape + 1) * np.exp(X - place)


def zipf(place: np.ndarray) -> np.ndarray:
    """A finite list with abundances 1 / rank^s, for s from 0.15 to 3. `place` is its last."""
    inside = np.clip((X - place) / STEP + 0.5, 1e-300, 1)
    return np.log(inside) - X / (0.15 * 20**ACROSS)


FAMILIES = {"lognormal": (lognormal, 16), "gamma": (gamma, 16), "zipf": (zipf, 3.5)}


def write() -> None:
    tables = [_tabulated(*FAMILIES[name]) for name in families.NAMES]
    classes, shares = (np.sqrt(np.stack(each, axis=1)) for each in zip(*tables, strict=True))
    np.savez(families.TABLES, classes=classes.astype(np.float32), shares=shares.astype(np.float16))


def _tabulated(family: Callable[[np.ndarray], np.ndarray], highest: float) -> list[np.ndarray]:
    """Bisect for the place that gives each depth. Where none does, the nearest stands in."""
    rates = np.exp(X)
    chances = class_chances(EDGES, rates, np.inf)[:, : len(COUNTS)]
    low, high = (np.full((len(DEPTHS), SHAPES, 1), end) for end in (X[0], float(highest)))
    for _ in range(24):
        middle = (low + high) / 2
        logs = family(middle)
        kinds = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -200))
        classes = kinds @ chances
        classes /= classes.sum(axis=-1, keepdims=True)
        deeper = (families.depth(classes) > DEPTHS[:, None])[..., None]
        low, high = np.where(deeper, low, middle), np.where(deeper, middle, high)
    # Splitting a rate between its neighbours on the scale of 1/λ keeps the number of kinds.
    places = np.arange(len(RATES))
    split = np.maximum(1 - np.abs(np.interp(-1 / rates, -1 / RATES, places)[:, None] - places), 0)
    shares = (kinds * rates * np.exp(-rates)) @ split
    return [classes, shares / shares.sum(axis=-1, keepdims=True)]
