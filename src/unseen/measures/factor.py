"""Test a factor, such as a treatment, with sites as the replicates.

A site's value is its level's mean, plus a real difference between sites of variance τ², plus its
own sampling error. That is the model of a random-effects meta-analysis. Sites are weighed by both
variances, and standard errors come from how the sites really scatter (Hartung and Knapp 2001).
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import exprel, stdtr, stdtrit

from unseen.measures.batch import Row, Table
from unseen.values.arguments import Floats, Integers, check_confidence, choose, encode
from unseen.values.display import one_horizon
from unseen.values.errors import InputError
from unseen.values.estimate import normal_quantile
from unseen.values.notes import Note, listing

MOST_LEVELS = 300
# A level's variance is moved towards that of the others, as if by this many further sites.
BORROWED = 1.0
# No site counts as more than this many times as precise, or as vague, as the typical one.
MOST_RATIO = 10
# Sites that agree better than this share of their own sampling variance do so by luck.
LEAST_SCATTER = 0.05
# A ratio of means is never taken to be more than this many times as clear as their difference.
# Beyond that, one or two outliers have raised a mean, and the levels only seem to vary alike.
MOST_GAIN = 1.2
# An error grows by this share for each unit of skewness that points back towards 0. The
# Cornish–Fisher term gives about 1, which is too little for five sites of a few draws.
BY_SKEW = 1.5

NO_REPLICATES = Note(
    "no-replicates",
    "There is no test: that takes several sites a level, or several blocks that hold both levels.",
)
BORROWS = Note(
    "one-site", "One level has a single site, and is taken to vary as the other level does."
)


class Contrast(NamedTuple):
    value: float
    variance: float
    freedom: float
    notes: tuple[Note, ...] = ()
    towards_zero: float | None = None
    """The variance on the side of 0, if that differs. It decides the p-value."""


class Sites(NamedTuple):
    """An entry for each site that has a value."""

    value: Floats
    variance: Floats
    level: Integers
    block: Integers
    share: Floats
    """How much of a site each counts for."""

    def where(self, kept: np.typing.NDArray[np.bool_]) -> "Sites":
        return Sites._make([column[kept] for column in self])


def level_differences(
    table: Sequence[Row],
    factor: Mapping[str, object],
    *,
    block: Mapping[str, object] | None = None,
    against: str | None = None,
    name: str = "factor",
    by: Sequence[str] = ("q",),
    weighted: bool = True,
    shares: Mapping[str, float] | None = None,
    skewed: bool = False,
    confidence: float = 0.95,
) -> Table:
    """Test the levels of a factor against each other, with sites as the replicates.

    `table` has rows of `sample`, `value`, `low` and `high`, as `compare` gives at the same
    `confidence`; rows that agree in the columns `by` are tested together. `factor` gives each
    sample's level. With a `block` for each sample, levels are compared within blocks. Limits and
    p-values are corrected for the number of pairs (Šidák), so they hold for all pairs at once.
    A factor of numbers gives one slope instead, unless the others are set `against` one level.
    Precise sites count for more, unless `weighted` is false.

    Parameters
    ----------
    table
        Each site's value and limits, as `compare` gives them.
    factor
        Each site's level.
    block
        Each site's block.
    against
        The level to subtract from all others.
    name
        What to call the factor.
    by
        The columns that tell one test's rows from another's.
    weighted
        Whether sites are weighed by their precision, and not all alike.
    shares
        For sites that should count for less than a whole one, their share.
    skewed
        Whether to allow for lopsided values, such as those of sites with a few draws.
    confidence
        The level of the limits.

    References
    ----------
    Hartung and Knapp (2001).

    Examples
    --------
    >>> values = {"a": 20, "b": 23, "c": 21, "d": 30, "e": 34, "f": 31}
    >>> rows = [dict(sample=s, q=0, value=v, low=v - 2, high=v + 2) for s, v in values.items()]
    >>> (row,) = level_differences(rows, dict(zip(values, ["mown"] * 3 + ["wild"] * 3)))
    >>> row["sample"], row["minus"], round(row["difference"], 1), row["p"] < 0.01
    ('mown', 'wild', -10.3, True)
    """
    check_confidence(confidence)
    samples = list(dict.fromkeys(row["sample"] for row in table))
    placed = [s for s in samples if all(is_given(c.get(s)) for c in (factor, block or factor))]
    levels, codes = encode(str(factor[sample]) for sample in placed)
    blocks = encode(str(block[sample]) if block else "" for sample in placed)[1]
    design = dict(zip(placed, zip(codes.tolist(), blocks.tolist(), strict=True), strict=True))
    if len(levels) < 2:
        raise InputError(f"A test needs two levels of {name}; found {listing(levels) or 'none'}.")
    numbers = None if against is not None else as_slope(levels)
    pairs = [(0, 0)] if numbers is not None else _pairs(levels, against, name)
    questions: dict[tuple[object, ...], list[Row]] = {}
    for row in table:
        questions.setdefault(tuple(row[column] for column in by), []).append(row)
    found = {key: _sites(rows, design, shares or {}, confidence) for key, rows in questions.items()}
    weights = {
        key: sites.share * (_by_level(sites) if weighted else 1)
        for key, (sites, _) in found.items()
    }

    def rows() -> Iterator[Row]:
        for a, b in pairs:
            for key, (sites, notes) in found.items():
                if numbers is not None:
                    names = f"{name} + 1", name
                    contrast = _slope(sites, numbers[sites.level], name, weighted)
                else:
                    names = levels[a], levels[b]
                    both = (sites.level == a) | (sites.level == b)
                    if block:
                        contrast = _within_blocks(sites.where(both), a, weighted)
                    else:
                        contrast = _between(sites.where(both), weights[key][both], a, b, skewed)
                row = dict(zip(("sample", "minus", *by), (*names, *key), strict=True))
                yield row | _tested(contrast, len(pairs), confidence, notes)

    return Table(rows())


def as_slope(levels: Sequence[str]) -> Floats | None:
    """Return the levels as numbers, if they all are."""
    try:
        numbers = np.array([float(level) for level in levels])
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def is_given(level: object) -> bool:
    return level is not None and str(level) not in ("", "NA", "nan")


def _pairs(levels: list[str], against: str | None, name: str) -> list[tuple[int, int]]:
    if against is not None:
        base = choose({level: place for place, level in enumerate(levels)}, against, "level")
        return [(place, base) for place in range(len(levels)) if place != base]
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"{name} has {len(levels):,} levels, and every pair is tested for at most "
            f"{MOST_LEVELS}. Name one level to set the others against."
        )
    return list(combinations(range(len(levels)), 2))


def _sites(
    rows: list[Row],
    design: Mapping[str, tuple[int, int]],
    shares: Mapping[str, float],
    confidence: float,
) -> tuple[Sites, tuple[Note, ...]]:
    """Read each site's variance from its limits, or from the one limit that it has."""
    used = [row for row in rows if row["sample"] in design and math.isfinite(row["value"])]
    value, low, high = (np.array([r[c] for r in used], float) for c in ("value", "low", "high"))
    margin = np.where(np.isfinite(high), (high - low) / 2, value - low)
    variance = (np.nan_to_num(margin, posinf=0) / normal_quantile(confidence)) ** 2
    level, block = np.array([design[row["sample"]] for row in used], np.int64).reshape(-1, 2).T
    kept = {row["sample"] for row in used}
    lacking = [row["sample"] for row in rows if row["sample"] not in kept]
    text = f"The test leaves out {listing(lacking)}, for want of a level or of enough draws."
    notes = [Note("sites-left-out", text, sites=lacking)] * bool(lacking)
    share = np.array([shares.get(row["sample"], 1) for row in used], float)
    return Sites(value, variance, level, block, share), (*notes, *_notes_of(used))


def _notes_of(rows: list[Row]) -> Iterator[Note]:
    """Let one note stand for all the sites' notes of its code."""
    sites_of: dict[str, list[str]] = {}
    for row in rows:
        for note in row.get("notes", ()):
            sites_of.setdefault(note, []).append(row["sample"])
    by_code: dict[str, tuple[Note, list[str]]] = {}
    for note, sites in one_horizon(sites_of).items():
        assert isinstance(note, Note)
        by_code.setdefault(note.code, (note, []))[1].extend(sites)
    for note, (first, *others) in by_code.values():
        yield note.about(f"Site {first}" + f" and {len(others):,} more" * bool(others))


def _weights(sites: Sites, residuals: Floats, freedom: float) -> Floats:
    """Weigh by 1/(τ² + own variance), with τ² by the method of moments.

    A site that is high by chance has wider limits too. So own variances count relative to the
    values, or weighing would favour the low ones.
    """
    fitted = sites.value - residuals
    own = sites.variance
    if (sites.value > 0).all():
        own = own * (np.abs(fitted) / sites.value) ** 2
    typical = np.median(own)
    own = np.clip(own, typical / MOST_RATIO, typical * MOST_RATIO)
    total = own + max(residuals @ residuals / freedom - own.mean(), own.mean())
    return np.asarray(1 / total if total.all() else np.ones(len(own)))


def _by_level(sites: Sites) -> Floats:
    """Weigh once for all levels, so that the differences between them add up."""
    level = np.unique(sites.level, return_inverse=True)[1]
    means = np.bincount(level, sites.value) / np.bincount(level)
    if len(level) == len(means):
        return np.ones(len(level))
    return _weights(sites, sites.value - means[level], len(level) - len(means))


def _between(sites: Sites, weights: Floats, a: int, b: int, skewed: bool) -> Contrast:
    """Welch's test on weighted means, with each level's variance steadied by the other's."""
    member = np.array([sites.level == a, sites.level == b], float)
    if not member.any(axis=1).all():
        return Contrast(math.nan, math.nan, 0, (NO_REPLICATES,))
    count = np.array([_effective(sites.share[sites.level == level]) for level in (a, b)])
    totals = member @ weights
    means = member @ (weights * sites.value) / totals
    alone = count < 1.5
    if alone.all():
        return Contrast(means[0] - means[1], math.nan, 0, (NO_REPLICATES,))
    squares = member @ (weights * (sites.value - means @ member) ** 2)
    # Richer sites vary more, so positive values are compared by the ratio of their means.
    scale = means if (sites.value > 0).all() else np.ones(2)
    squares, per_site = squares / totals / scale**2, member @ (weights**2 * sites.variance)
    spare = np.maximum(count - 1, 1)
    pooled = (squares * count).sum() / (count.sum() - 2) / count
    errors = np.where(alone, pooled, squares / np.maximum(count - 1, 0.5))
    errors = np.maximum(errors, LEAST_SCATTER * per_site / (totals * scale) ** 2)
    steadied = (squares + BORROWED * pooled) / (count - 1 + BORROWED)
    freedom = steadied.sum() ** 2 / max((steadied**2 / spare).sum(), 1e-300)
    freedom = count.sum() - 2 if alone.any() else max(freedom, count.min() - 1)
    gap, notes = means[0] - means[1], (BORROWS,) * int(alone.any())
    variance = towards_zero = errors @ scale**2
    if scale is means:
        # The error at which the difference is as far from 0 as the log ratio is.
        logarithmic_mean = means[1] * exprel(np.log(means[0] / means[1]))
        towards_zero = max(logarithmic_mean**2 * errors.sum(), variance / MOST_GAIN**2)
    if skewed and variance:
        # A level that has missed its long tail is both far off and sure of itself.
        cubes = member @ (weights * (sites.value - means @ member) ** 3) / totals / count**2
        skewness = (cubes[0] - cubes[1]) / variance**1.5
        towards_zero *= (1 + BY_SKEW * max(-np.sign(gap) * skewness, 0)) ** 2
    return Contrast(gap, variance, freedom, notes, towards_zero)


def _effective(shares: Floats) -> float:
    """Kish's effective number of sites."""
    return float(shares.sum() ** 2 / (shares @ shares))


def _within_blocks(sites: Sites, a: int, weighted: bool) -> Contrast:
    """The paired test, on the difference between the two levels' means in each block."""
    cell, cells = 2 * sites.block + (sites.level != a), 2 * (sites.block.max(initial=0) + 1)
    count, total, variance, shares = (
        np.bincount(cell, each, cells).reshape(-1, 2)
        for each in (None, sites.value, sites.variance, sites.share)
    )
    full = count.all(axis=1)
    means, own = total[full] / count[full], (variance[full] / count[full] ** 2).sum(axis=1)
    gaps, blocks = means @ [1, -1], int(full.sum())
    if blocks < 2:
        return Contrast(gaps[0] if blocks else math.nan, math.nan, 0, (NO_REPLICATES,))
    own = np.clip(own, np.median(own) / MOST_RATIO, np.median(own) * MOST_RATIO)
    spread = own + max(gaps.var(ddof=1) - own.mean(), own.mean())
    share = (shares[full] / count[full]).prod(axis=1)
    weights = share / spread if weighted and spread.all() else share
    weights, freedom = weights / weights.sum(), max(_effective(share) - 1, 1)
    mean = weights @ gaps
    scatter = max(weights @ (gaps - mean) ** 2 / freedom, LEAST_SCATTER * weights**2 @ own)
    lone = int((count.any(axis=1) & ~full).sum())
    text = f"Of {blocks + lone} blocks, only the {blocks} that hold both levels are compared."
    return Contrast(mean, scatter, freedom, (Note("blocks-left-out", text),) * bool(lone))


def _slope(sites: Sites, x: Floats, name: str, weighted: bool) -> Contrast:
    """Weighted least squares, with an intercept for each block."""
    block = np.unique(sites.block, return_inverse=True)[1]
    freedom = len(x) - block.max(initial=-1) - 2

    def fit(weights: Floats) -> tuple[float, Floats, Floats]:
        totals = np.bincount(block, weights)
        u, v = (each - (np.bincount(block, weights * each) / totals)[block] for each in (x, y))
        share = weights * u / (weights @ u**2)
        return float(share @ v), v - (share @ v) * u, share

    y = sites.value
    if len({*zip(block.tolist(), x.tolist(), strict=True)}) <= block.max(initial=-1) + 1:
        return Contrast(math.nan, math.nan, 0, (NO_REPLICATES,))
    slope, residuals, _ = fit(np.ones(len(x)))
    if freedom < 1:
        return Contrast(slope, math.nan, 0, (NO_REPLICATES,))
    weights = sites.share * (_weights(sites, residuals, freedom) if weighted else 1)
    slope, residuals, share = fit(weights)
    scatter = weights @ residuals**2 / freedom * (share**2 / weights).sum()
    note = Note(
        "slope",
        f"{name} holds numbers, so this is a slope: the change as it rises by 1. To compare its "
        "values as levels, name one to set the others against.",
    )
    return Contrast(
        slope, max(scatter, float(LEAST_SCATTER * share**2 @ sites.variance)), freedom, (note,)
    )


def _tested(contrast: Contrast, pairs: int, confidence: float, notes: tuple[Note, ...]) -> Row:
    value, low, high, p = float(contrast.value), math.nan, math.nan, math.nan
    if contrast.freedom:
        error = math.sqrt(contrast.towards_zero or contrast.variance)
        errors = np.array([error, max(math.sqrt(contrast.variance), error)])
        quantile = -stdtrit(contrast.freedom, (1 - confidence ** (1 / pairs)) / 2)
        below, above = quantile * (errors if value > 0 else errors[::-1])
        low, high = float(value - below), float(value + above)
        alone = 2 * stdtr(contrast.freedom, -abs(value) / error) if error else float(not value)
        p = -math.expm1(pairs * math.log1p(-alone)) if alone < 1 else 1.0
        p = round(p, 3) if p > 0.9 else p  # Its further nines would be printed, and mean nothing.
    if pairs > 1:
        text = f"Limits and p-values are corrected for the {pairs:,} pairs of levels."
        notes = (Note("corrected", text, pairs=pairs), *notes)
    return {
        "difference": value,
        "low": low,
        "high": high,
        "p": p,
        "notes": (*contrast.notes, *notes),
    }
