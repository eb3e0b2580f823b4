"""Summarise real spectra as smooth curves of kinds over rates, from which samples can be drawn.

The counts belong to others and are not kept. Each curve is a mixture of Poisson or binomial
counts, fitted to pooled classes and rounded to a few percent.
"""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import binom, poisson

SUMMARY = Path(__file__).with_name("shapes.npz")
SOURCES = Path(__file__).with_name("sources.tsv")

STEP = 0.1
# The log rates of a complete data set, and the peaks of the triangles that make up a curve.
LOG_RATES = np.arange(-54, 136) * STEP
KNOTS = LOG_RATES[3:-2:3]
BASIS = np.maximum(1 - np.abs(LOG_RATES - KNOTS[:, None]) / (3 * STEP), 0) / 3
CLASSES = np.unique(np.round([*range(1, 16), *np.geomspace(16, 4e5, 70)]))
# Stopping early keeps the curve smooth, as far as the kinds are too few to show detail.
FEWEST_STEPS, MOST_STEPS = 20, 3000
LEVELS_PER_NAT = 12
COMPILATIONS = ("eupoll_", "croppol_", "frag_", "survey_")
# No field may dominate, though three quarters of the sources are ecological.
FIELD_SHARES = {
    "ecology": 0.34,
    "microbes": 0.16,
    "text": 0.15,
    "sequencing": 0.18,
    "data": 0.16,
    "other": 0.01,
}


class Shapes(NamedTuple):
    """A row for each real spectrum."""

    levels: np.ndarray
    """The log share of the kinds at each knot, in whole steps below the largest."""
    kinds: np.ndarray
    """The kinds seen, to two digits."""
    units: np.ndarray
    """0 for counts."""
    source: np.ndarray
    field: np.ndarray

    def curves(self) -> np.ndarray:
        """Return the kinds at each of `LOG_RATES`."""
        curves = np.where(self.levels < 255, np.exp(self.levels / -LEVELS_PER_NAT), 0) @ BASIS
        return curves * (self.kinds / (curves @ -np.expm1(-np.exp(LOG_RATES))))[:, None]

    def where(self, kept: np.ndarray) -> "Shapes":
        return Shapes(*(field[kept] for field in self))


def load() -> Shapes:
    with np.load(SUMMARY) as saved:
        return Shapes(**saved)


def read_corpus(folder: Path) -> list[dict]:
    """Read spectra.jsonl and presence.jsonl, whose lines have a source and a spectrum."""
    lines = [
        json.loads(line)
        for name in ("spectra.jsonl", "presence.jsonl")
        for line in (folder / name).read_text().splitlines()
    ]
    fields = {line["source"]: line["field"] for line in lines if "field" in line}
    return [{"field": fields.get(line["source"], "ecology"), "units": 0} | line for line in lines]


def summarise(folder: Path) -> None:
    """Write the summary, and the list of sources."""
    lines = read_corpus(folder)
    units = np.array([line["units"] for line in lines])
    classes = np.array([_pooled(line["spectrum"]) for line in lines])
    weights = np.empty((len(lines), len(KNOTS)))
    for count in np.unique(units):
        weights[units == count] = _mixture(classes[units == count], count)
    below = np.log(weights.max(axis=1, keepdims=True) / np.maximum(weights, 1e-300))
    shapes = Shapes(
        np.minimum(np.round(below * LEVELS_PER_NAT), 255).astype(np.uint8),
        np.array([float(f"{kinds:.2g}") for kinds in classes.sum(axis=1)]),
        units,
        *(np.array([line[key] for line in lines]) for key in ("source", "field")),
    )
    np.savez_compressed(SUMMARY, **shapes._asdict())

    used = {"source", *shapes.source}
    rows = [row.split("\t") for row in (folder / "SOURCES.tsv").read_text().splitlines()]
    SOURCES.write_text(
        "".join("\t".join([*row[:3], row[4]]) + "\n" for row in rows if row[0] in used)
    )


def group(source: str) -> str:
    """Name the source, taking the studies of one compilation as one."""
    return next((prefix for prefix in COMPILATIONS if source.startswith(prefix)), source)


def folds(sources: np.ndarray, fields: np.ndarray, count: int) -> np.ndarray:
    """Deal each field's sources into `count` folds, in an arbitrary but fixed order."""
    field_of = dict(zip(map(group, sources), fields, strict=True))
    order = sorted(field_of, key=lambda name: (field_of[name], zlib.crc32(name.encode())))
    fold_of = {name: place % count for place, name in enumerate(order)}
    return np.array([fold_of[group(source)] for source in sources])


def balanced(sources: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """Weigh rows so that each field has its share, split equally among its sources."""
    weights = np.zeros(len(sources))
    groups = np.array([group(source) for source in sources])
    for field in np.unique(fields):
        names, place, rows = np.unique(
            groups[fields == field], return_inverse=True, return_counts=True
        )
        weights[fields == field] = FIELD_SHARES[field] / len(names) / rows[place]
    return weights / weights.sum()


def class_chances(edges: np.ndarray, rates: np.ndarray, units: float) -> np.ndarray:
    """Return the chance that a kind of each rate (rows) falls in each pooled class (columns)."""
    if 0 < units < np.inf:
        beyond = binom.sf(edges - 1, units, -np.expm1(-rates[:, None] / units))
    else:
        beyond = poisson.sf(edges - 1, rates[:, None])
    return np.maximum(-np.diff(beyond, append=0), 0)


def _pooled(spectrum: list[list[int]]) -> np.ndarray:
    k, f = np.array(spectrum, dtype=float).T
    return np.bincount(np.searchsorted(CLASSES, k, side="right") - 1, f, len(CLASSES))


def _mixture(classes: np.ndarray, units: int) -> np.ndarray:
    """Fit the kinds at each knot by EM, from a power law that fades among the rarest."""
    chances = BASIS @ class_chances(CLASSES, np.exp(LOG_RATES), units)
    seen = chances.sum(axis=1)
    steps = np.clip(2 * np.sqrt(classes.sum(axis=1)), FEWEST_STEPS, MOST_STEPS)
    weights = np.tile(np.exp(-0.3 * np.abs(KNOTS + 1)), (len(classes), 1))
    for step in range(int(steps.max())):
        going = steps > step
        expected = weights[going] @ chances + 1e-200
        weights[going] = weights[going] * ((classes[going] / expected) @ chances.T) / seen + 1e-30
    return weights


def sources(folder: Path) -> Iterator[tuple[str, dict, np.random.Generator]]:
    """Yield each saved table or stream, with its source and a generator of its own."""
    for path in sorted(folder.glob("*.npz")):
        source = group(path.stem.split("__")[1])
        yield source, dict(np.load(path)), np.random.default_rng(zlib.crc32(path.stem.encode()))
