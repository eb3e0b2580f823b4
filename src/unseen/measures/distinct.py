"""How many distinct values does a column hold, given a random sample of its rows?

The unread rows are forecast as further draws. That is then held to what a finite column allows,
and moved towards an even column where the counts suggest one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq, nnls
from scipy.special import expit, gammaln, logsumexp, xlog1py, xlogy

from unseen.forecasting.default import default_model, independent_model
from unseen.forecasting.further_units import chance_of_clumps
from unseen.forecasting.ordered_signs import Blocks
from unseen.measures.chances import log_binomial
from unseen.values.arguments import Floats, as_counts, check_confidence, choose
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Band, Estimate, normal_quantile
from unseen.values.notes import Note
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum, check_sample
from unseen.values.stream import Stream

# Values that were seen more often say nothing of those that were missed.
CLASSES = 24
GRID_STEP = 1.02
# The rivals are negative binomials of these shapes, from power laws to the nearly even.
UNEVEN_SHAPES = np.array([-0.9, -0.7, -0.5, -0.25, 0.01, 0.25, 0.5, 1, 2, 4, 8])
MOST_PLACEHOLDERS = 3
DEFAULT = "finite-column"
DEFAULTS = ("default", DEFAULT, "exact")
# The χ² on 24 classes that a random sample passes less than once in a million.
IMPOSSIBLE = 75
# The χ² gained by a finite column at which independent draws are no longer believed.
UNDERDISPERSED = 4
# The log Bayes factor at which an even column leaves the interval.
EVEN_RULED_OUT = -3
FEW_PAIRS = 30
# Rows pass for a sample of blocks if their drift and their clumping are below these.
STEADY, MILD = 0.2, 1


NOT_RANDOM = Note(
    "not-random",
    "No random sample of rows gives such counts, so the estimate is withheld, and the limits "
    "are those that always hold. Sample single rows, not blocks, and filter nothing out.",
)
IN_BLOCKS = Note(
    "in-blocks", "Values cluster in the blocks, so the unread rows are forecast as further blocks."
)
MAYBE_BLOCKS = Note(
    "maybe-blocks",
    "A value's rows stand close together, as when blocks of a clustered table are sampled, and the "
    "answer allows for that. Name the blocks as units, or say that the rows are independent.",
)
UNIQUE = Note(
    "no-repeats",
    "No value repeats in the sample. That suggests a unique key, but cannot prove one.",
)
SMALL_SHARE = Note(
    "small-share", "The sample is too small a share of the column to say much. Draw more rows."
)


class PossibleColumns:
    """The columns from which a share `share` of the rows could have given `sample`.

    A column is a number of values with m copies, for each m. The sample catches k of those copies
    with binomial chance, so the expected spectrum is linear in the column. A guess at f_0, the
    values missed, is plausible if some column fits the spectrum completed by that guess nearly as
    well as the best column does. This is a profile χ² interval, and it has no prior.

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


class EvenColumn(NamedTuple):
    missed: float
    """The values that the sample missed, if the column is even."""
    log_odds: float
    """The log of the Bayes factor for an even column against an uneven one."""


def even_column(sample: Spectrum, share: float) -> EvenColumn:
    """Fit both kinds of column by matching the mean count, and compare their likelihoods.

    An even column is a key, a constant, or the same number of copies of every value. Tables are
    often built that way and nature never is, so a model of populations gives it little weight.

    >>> fit = even_column(Spectrum({1: 9135, 2: 415, 3: 11}), 0.01)
    >>> round(9561 + fit.missed, -4), fit.log_odds > 0
    (100000.0, True)
    """
    k, f = _without_placeholders(sample)
    mean = k @ f / f.sum()

    copies = crossing(lambda m: share * m / _chance_seen(m, share), mean, 1, mean / share + 1)
    seen = _chance_seen(copies, share)
    even = f @ (_log_even(k, copies, share) - np.log(seen))
    uneven = logsumexp(_log_uneven(k, mean) @ f, b=1 / len(UNEVEN_SHAPES))
    return EvenColumn(float(f.sum() * (1 - seen) / seen), float(even - uneven))


def _without_placeholders(sample: Spectrum) -> tuple[Floats, Floats]:
    """Set aside a few values, such as 0 or "unknown", that dwarf all the others."""
    k, f = sample.k.astype(float), sample.f.astype(float)
    above = sample.kinds - np.cumsum(f)
    gaps = np.flatnonzero((k[1:] > 5 * k[:-1] + 20) & (above[:-1] <= MOST_PLACEHOLDERS))
    end = gaps[0] + 1 if gaps.size and sample.kinds > 10 * MOST_PLACEHOLDERS else None
    return k[:end], f[:end]


def _chance_seen(copies: Floats, share: float) -> Floats:
    """With 2.3 copies, three values in ten have 3 and the others 2."""
    extra, whole = np.modf(copies)
    return np.asarray(-np.expm1(xlog1py(whole, -share) + xlog1py(1, -extra * share)))


def _log_even(k: Floats, copies: Floats, share: float) -> Floats:
    extra, whole = np.modf(copies)
    m = whole + np.array([[0], [1]])
    logs = log_binomial(k, m, share) + xlogy(1, np.array([[1 - extra], [extra]]))
    return np.asarray(np.logaddexp(*logs))


def _log_uneven(k: Floats, mean: float) -> Floats:
    """The log chance of each count, given that it is not zero, for each shape r."""
    r = UNEVEN_SHAPES[:, None]

    def seen(odds: Floats) -> Floats:
        return np.asarray(-np.expm1(-r * np.log1p(odds)))

    odds = crossing(lambda odds: r * odds / seen(odds), np.full_like(r, mean), 1e-30, 1e200)
    coefficients = gammaln(k + r) - gammaln(r) - gammaln(k + 1)
    logs = coefficients - k * np.log1p(1 / odds) - r * np.log1p(odds)
    return np.asarray(logs - np.log(np.abs(seen(odds))))


def postgresql(sample: Spectrum, q: float) -> float:
    """Duj1 of Haas and Stokes (1998), which PostgreSQL's ANALYZE uses.

    Right for even columns, and far too low for skewed ones.

    >>> round(postgresql(Spectrum({1: 60, 2: 20}), 0.1), 1)
    93.9
    """
    n, f1 = float(sample.draws), float(sample[1])
    return n * sample.kinds / (n - f1 + f1 * q) - sample.kinds


def gee(sample: Spectrum, q: float) -> float:
    """The guaranteed-error estimator of Charikar, Chaudhuri, Motwani and Narasayya (2000).

    It is never far beyond a factor √(1/q) from the truth, and is that far off on a unique key.

    >>> gee(Spectrum({1: 60, 2: 20}), 0.25)
    60.0
    """
    return float((q**-0.5 - 1) * sample[1])


def shlosser(sample: Spectrum, q: float) -> float:
    """Shlosser (1981), who takes the column's spectrum to have the shape of the sample's.

    Far too high for even columns.

    >>> shlosser(Spectrum({1: 60, 2: 20}), 0.5)
    52.5
    """
    if not sample[1]:
        return 0.0
    k, f = sample.k.astype(float), sample.f.astype(float)
    others_missed = np.exp((k - 1) * np.log1p(-q))
    return float(sample[1] * (1 - q) * (others_missed @ f) / (q * (k * others_missed) @ f))


# The planners' formulas, for the values that a share q of the rows missed. None has an interval.
RIVALS: dict[str, Callable[[Spectrum, float], float]] = {
    "postgresql": postgresql,
    "gee": gee,
    "shlosser": shlosser,
}


def distinct(
    sample: Spectrum, population: ArrayLike, *, method: str | None = None, confidence: float = 0.95
) -> Estimate:
    """Estimate the number of distinct values in a column of `population` rows.

    `sample` counts rows drawn at random, without replacement; leave NULLs out of both. The
    answer is exact when the sample is the whole column. For a sample of blocks, pool them as
    units, or at least give a Stream of the rows as they came. Otherwise the answer is withheld for
    counts that no random sample could give.
    `method` may be "postgresql", "gee" or "shlosser", which have no interval.

    Parameters
    ----------
    sample
        The counts of the values in the sampled rows.
    population
        The number of rows in the whole column.
    method
        A published estimator, in place of the default.
    confidence
        The level of the limits.

    References
    ----------
    The named methods follow Shlosser (1981); Haas and Stokes (1998); Charikar et al. (2000).

    Examples
    --------
    >>> print(distinct(Spectrum({1: 3, 4: 2}), population=11))
    5 (95%: 5 to 5), by exact
    >>> distinct(Spectrum({1: 20_000}), population=1_000_000).value
    1000000.0
    """
    check_sample(sample)
    check_confidence(confidence)
    method = None if method in DEFAULTS else method
    if method is not None:
        choose({DEFAULT: None, **RIVALS}, method)
    sizes = _checked_population(sample, population)
    answers = [_answer(sample, int(size), method or DEFAULT, confidence) for size in sizes.flat]
    fields = np.reshape([answer.triples() for answer in answers], (*sizes.shape, 3))
    notes = tuple(dict.fromkeys(note for answer in answers for note in answer.notes))
    name = "exact" if (sizes == sample.draws).all() else method or DEFAULT
    return Estimate(fields[..., 0], fields[..., 1], fields[..., 2], name, notes, confidence)


def _checked_population(sample: Spectrum, population: ArrayLike) -> np.typing.NDArray[np.int64]:
    if sample.units:
        raise MethodError(
            "distinct needs a sample of rows, not presence data. For the kinds in a known "
            "number of sampling units, add forecast(sample, size=units) to those seen."
        )
    if not sample.draws_known:
        raise InputError("The last class is censored. Give the total of draws with it.")
    sizes = as_counts(population, "population")
    if (sizes < sample.draws).any():
        raise InputError(
            f"A population of {sizes.min():,} rows cannot give a sample of {sample.draws:,}. "
            "population is the number of rows in the whole column."
        )
    return sizes


def _answer(sample: Spectrum, population: int, method: str, confidence: float) -> Estimate:
    """Allow for blocks of rows that were drawn together, if they are known or the order hints."""
    by_rows = _by_rows(sample.independent(), population, method, confidence)
    t = np.array([population / sample.draws - 1])
    if method != DEFAULT or not t[0]:
        return by_rows
    if sample.replicates and chance_of_clumps(sample.replicates) > 0.5:
        value, low, high = _with_seen(sample, default_model(sample).new_kinds(t, confidence), t)
        return Estimate(value, low, high, method, (IN_BLOCKS,), confidence)
    if not isinstance(sample, Stream) or sample.grouped or np.isnan(by_rows.value):
        return by_rows
    blocks = Blocks(sample)
    if not blocks.order_shows:
        return by_rows
    new = independent_model(blocks.presence).new_kinds(t, confidence)
    value, _, high = _with_seen(sample, new, t)
    # Single rows from a clustered table keep its drift, or else all of a value's repeats together.
    recurs = blocks.presence[2] > 2 * blocks.count
    likely = t[0] >= 3 and recurs and blocks.drift() < STEADY and blocks.clumping() < MILD
    value, notes = max(value * likely, by_rows.value), (*by_rows.notes, MAYBE_BLOCKS)
    return Estimate(value, by_rows.low, max(high, by_rows.high), method, notes, confidence)


def _with_seen(sample: Spectrum, new: Band, t: Floats) -> list[float]:
    whole = [np.round(new.value), np.floor(new.low), np.ceil(new.high)]
    return list(sample.kinds + np.minimum(whole, np.round(t * sample.draws))[:, 0])


def _by_rows(sample: Spectrum, population: int, method: str, confidence: float) -> Estimate:
    seen, unread, share = sample.kinds, population - sample.draws, sample.draws / population
    if not unread:
        return Estimate(seen, seen, seen, method)
    columns, diagnosis = PossibleColumns(sample, share), sample.diagnosis
    # Ten copies of each value, mostly read, look filtered or capped to any model of endless draws.
    explained = columns.misfit < (IMPOSSIBLE if share >= 0.5 else columns.underdispersion)
    notes = diagnosis.notes if diagnosis.damaged and not explained else ()
    if notes and (diagnosis.filtered or diagnosis.divisor > 1):
        return Estimate(np.nan, seen, seen + unread, method, (*notes, NOT_RANDOM))
    if method in RIVALS:
        missed = np.clip(RIVALS[method](sample, share), 0, unread)
        note = Note("no-interval", f"{method} has no interval.")
        return Estimate(seen + missed, np.nan, np.nan, method, (*notes, note))
    if notes:
        sample = Spectrum(sample, censored=True, draws=sample.draws)
        columns = PossibleColumns(sample, share)
    if columns.misfit > IMPOSSIBLE:
        return Estimate(np.nan, seen, seen + unread, method, (*notes, NOT_RANDOM))

    value, low, high = _missed(sample, unread, columns, confidence)
    low, high = np.floor(min(low, value)), np.ceil(max(high, value))
    value, low, high = seen + np.minimum([round(value), low, high], unread)
    return Estimate(value, low, high, method, (*notes, *_remarks(sample, low, high)))


def _missed(
    sample: Spectrum, unread: int, columns: PossibleColumns, confidence: float
) -> tuple[float, float, float]:
    """Forecast the unread rows as further draws, and correct that for a finite column.

    A column that was itself drawn from some population needs no correction. One that was
    designed, or has a fixed least number of copies, varies less than independent draws can.
    """
    z, t = normal_quantile(confidence), np.array([unread / sample.draws])
    forecast, low, high = (
        float(field[0]) for field in default_model(sample).new_kinds(t, confidence)
    )
    # A least number of copies can go unnoticed, and ends the curve sooner the more has been read.
    low *= (unread / (unread + sample.draws)) ** 2
    if columns.underdispersion > UNDERDISPERSED or columns.nearest(forecast, 2) != forecast:
        low, high = 0, unread
    if sample[2] < min(FEW_PAIRS, sample[1] / 5):
        # The pairs may all come from a few common values, and the singletons be truly unique.
        high = unread

    value = columns.nearest(forecast, 1)
    if not sample.censored:
        even = even_column(sample, sample.draws / (sample.draws + unread))
        # A steep weight follows the likelier answer, as a median would, but without a jump.
        weight = expit(2 * even.log_odds)
        blend = weight * np.log1p(even.missed) + (1 - weight) * np.log1p(value)
        # Where nothing repeats there is no evidence to weigh, and a key is the usual reason.
        value = unread if sample[1] == sample.draws else columns.nearest(np.expm1(blend), 2)
        low = 0 if even.log_odds > EVEN_RULED_OUT else low
    return value, columns.nearest(low, z), columns.nearest(high, z)


def _remarks(sample: Spectrum, low: float, high: float) -> list[Note]:
    if sample[1] == sample.draws:
        return [UNIQUE]
    if sample[1] and high > 4 * low:
        return [SMALL_SHARE]
    return []
