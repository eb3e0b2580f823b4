"""How many distinct values does a column hold, given a random sample of its rows?"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from unseen.forecasting.default import outlook
from unseen.measures.distinct.even import even_column
from unseen.measures.distinct.range import PossibleColumns
from unseen.measures.distinct.rivals import RIVALS
from unseen.values.arguments import as_counts, check_confidence, choose
from unseen.values.errors import InputError, MethodError
from unseen.values.estimate import Estimate, normal_quantile
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

DEFAULT = "finite-column"
DEFAULTS = ("default", DEFAULT, "exact")
# The χ² on 24 classes that a random sample passes less than once in a million.
IMPOSSIBLE = 75
# The χ² gained by a finite column at which independent draws are no longer believed.
UNDERDISPERSED = 4
# The log Bayes factors at which an even column gets half the weight, and leaves the interval.
EVEN_AS_LIKELY = 1
EVEN_RULED_OUT = -3
FEW_PAIRS = 30

NOT_RANDOM = Note(
    "not-random",
    "No random sample of rows gives such counts, so the estimate is withheld, and the limits "
    "are those that always hold. Sample single rows, not blocks, and filter nothing out.",
)
UNIQUE = Note(
    "no-repeats",
    "No value repeats in the sample. That suggests a unique key, but cannot prove one.",
)
SMALL_SHARE = Note(
    "small-share", "The sample is too small a share of the column to say much. Draw more rows."
)


def distinct(
    sample: Spectrum, population: ArrayLike, *, method: str | None = None, confidence: float = 0.95
) -> Estimate:
    """Estimate the number of distinct values in a column of `population` rows.

    `sample` counts rows drawn at random, without replacement; leave NULLs out of both. The
    answer is exact when the sample is the whole column. It is withheld for counts that no
    random sample could give, as often happens when blocks of a clustered table are sampled.
    `method` may be "postgresql", "gee" or "shlosser", which have no interval.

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
    # A random sample has no order, even if it comes as a Stream.
    plain = Spectrum(sample, censored=sample.censored, draws=sample.draws)
    answers = [_answer(plain, int(size), method or DEFAULT, confidence) for size in sizes.flat]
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
    seen, unread, share = sample.kinds, population - sample.draws, sample.draws / population
    if not unread:
        return Estimate(seen, seen, seen, method)
    columns, diagnosis = PossibleColumns(sample, share), sample.diagnosis
    # Ten copies of each value, mostly read, look filtered or capped to any model of endless draws.
    explained = columns.misfit < (IMPOSSIBLE if share >= 0.5 else columns.underdispersion)
    notes = () if explained else diagnosis.notes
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
    forecast, low, high = (float(field[0]) for field in outlook(sample).new_kinds(t, confidence))
    if columns.underdispersion > UNDERDISPERSED or columns.nearest(forecast, 2) != forecast:
        low, high = 0, unread
    if sample[2] < min(FEW_PAIRS, sample[1] / 5):
        # The pairs may all come from a few common values, and the singletons be truly unique.
        high = unread

    value = columns.nearest(forecast, 1)
    if not sample.censored:
        even = even_column(sample, sample.draws / (sample.draws + unread))
        # A steep weight follows the likelier answer, as a median would, but without a jump.
        weight = expit(2 * (even.log_odds - EVEN_AS_LIKELY))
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
