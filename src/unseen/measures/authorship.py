"""Could a new sample come from the same source as a canon? The tests of Thisted and Efron."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, expit, gammainc, gammaincc, logit, ndtr

from unseen.forecasting.constants import fitted
from unseen.measures.chances import log_binomial
from unseen.measures.joint import only_sample
from unseen.values.arguments import Floats, Integers, as_counts
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.spectrum import Spectrum, check_sample

Kind = TypeVar("Kind", bound=Hashable)

# A kind is rare if the canon has it fewer times than this.
RARE = 100
TESTS = ("new", "rare", "slope")
# A normal deviate, on a grid.
Z = np.linspace(-9, 9, 3601)
WITHHELD = Note(
    "needs-rare-kinds",
    "The tests rest on the true counts of rare kinds, so the p-values are withheld.",
)


class Comparison(NamedTuple):
    """One test. Its p-values are two-sided, but `p_value` never objects to few new kinds."""

    observed: float
    expected: float
    p_value: float
    """Allows for the burstiness of real text."""
    p_independent: float
    """Holds only for independent draws. On text it raises false alarms."""


@dataclass(frozen=True, eq=False)
class Attribution:
    """A large p-value shows that two samples are compatible, not that they share a source."""

    observed: Integers
    """For x = 0, 1, …: the kinds of the new sample that the canon has x times."""
    expected: Floats
    tests: dict[str, Comparison]
    """`new` counts the kinds with x = 0 and `rare` the others. `slope` asks how rare those
    are: its figures are the geometric mean of x + 1."""
    notes: tuple[Note, ...] = ()

    @property
    def p_value(self) -> float:
        """The three tests as one, by Bonferroni's rule."""
        return _together([test.p_value for test in self.tests.values()])

    @property
    def p_independent(self) -> float:
        return _together([test.p_independent for test in self.tests.values()])


def attribute(canon: Mapping[Kind, int], new: Mapping[Kind, int]) -> Attribution:
    """Test whether `new` has as many new and rare kinds as a sample of the canon's source would.

    Both are {label: count}, split and spelt by the same rules: a change of spelling or of genre
    counts as a change of source.

    Parameters
    ----------
    canon
        The counts of the known source.
    new
        The counts of the sample in question.

    References
    ----------
    Thisted and Efron (1987).

    Examples
    --------
    >>> result = attribute({"a": 50, "b": 2, "c": 1, "d": 1}, {"a": 5, "b": 1, "e": 1})
    >>> result.observed[:3].tolist(), result.p_value
    ([1, 0, 1], 1.0)
    """
    canon, new = only_sample(canon, "canon"), only_sample(new, "new")
    for counts in (canon, new):
        if isinstance(counts, Spectrum) or not isinstance(counts, Mapping):
            raise InputError("attribute matches kinds by label, so it takes two {label: count}.")
        if getattr(counts, "units", None):
            raise InputError("attribute takes counts of draws, not presence in units.")
    samples = {"Canon": Spectrum.from_counts(canon), "New sample": Spectrum.from_counts(new)}
    sizes = (each.draws for each in samples.values())
    return _unless_damaged(_compare(*tallies(canon, new), *sizes), samples)


def tallies(canon: Mapping[Kind, int], new: Mapping[Kind, int]) -> tuple[Integers, Floats, float]:
    """Return the tally of `new`, the expected one, and the canon's share of singletons."""
    sample, in_new = Spectrum.from_counts(canon), as_counts(list(new.values()), "Counts")
    in_canon = as_counts([canon.get(kind, 0) for kind, _ in new.items()], "Counts")[in_new > 0]
    pooled = _pooled(sample, in_canon, in_canon + in_new[in_new > 0])
    draws = in_new.sum(dtype=float)
    expected = _dealt_at_random(RARE, *pooled, draws / (draws + sample.draws))
    observed = np.bincount(in_canon[in_canon < RARE], minlength=RARE)
    return observed, expected, sample[1] / sample.draws


def attribute_tally(canon: Spectrum, observed: Sequence[int], *, draws: int) -> Attribution:
    """Run the same tests on a published tally, for a sample of `draws` much smaller than the canon.

    `observed[x]` is the number of its kinds that the canon has x times.

    Parameters
    ----------
    canon
        The spectrum of the known source.
    observed
        The sample's kinds that the canon has 0, 1, 2, ... times.
    draws
        The size of the sample.

    References
    ----------
    Thisted and Efron (1987).

    Examples
    --------
    >>> canon = Spectrum({1: 14376, 2: 4343, 3: 12815}, censored=True, draws=884647)
    >>> round(attribute_tally(canon, [9], draws=429).tests["new"].expected, 2)
    6.97
    """
    check_sample(canon)
    tally, m = as_counts(observed, "observed").ravel()[:RARE], int(as_counts(draws, "draws"))
    _check_tally(canon, tally, m)
    x = np.arange(len(tally) + 1)
    # So small a sample hardly ever has a rare kind twice. The class after the tally's last
    # loses its expected number of kinds.
    moved = np.append(tally, canon[len(tally)] * len(tally) * m / canon.draws)
    k, f = np.concatenate([canon.k, x, x + 1]), np.concatenate([canon.f, -moved, moved])
    share = m / (canon.draws + m)
    expected = _dealt_at_random(len(tally), k, f, share)
    return _unless_damaged(
        _compare(tally, expected, canon[1] / canon.draws, canon.draws, m), {"Canon": canon}
    )


def _check_tally(canon: Spectrum, tally: Integers, draws: int) -> None:
    if canon.units or not canon.draws_known:
        raise InputError("The canon must be counts of draws, with a known total.")
    if not tally.size or draws < max(tally.sum(), 1):
        raise InputError("observed needs one number or more, and draws at least their sum.")
    if canon.censored and len(tally) >= canon.k[-1]:
        raise InputError(f"The canon is censored, so give fewer than {canon.k[-1]} numbers.")
    for x, kinds in enumerate(tally[1:].tolist(), 1):
        if kinds > canon[x]:
            raise InputError(f"observed has {kinds} kinds at x = {x}; the canon has {canon[x]}.")
    if 4 * len(tally) * draws > canon.draws:
        raise InputError(
            f"A tally of {len(tally)} classes can describe {canon.draws // (4 * len(tally)):,} "
            "draws at most against this canon. Give both samples with their labels."
        )


def _pooled(canon: Spectrum, before: Integers, after: Integers) -> tuple[Integers, Floats]:
    """Return the spectrum of both samples together, by moving kinds to their new classes."""
    k, place = np.unique(np.concatenate([canon.k, before, after]), return_inverse=True)
    moved = np.ones(len(before))
    return k, np.bincount(place, np.concatenate([canon.f, -moved, moved])).astype(float)


def _compare(
    observed: Integers, expected: Floats, missing: float, canon: int, draws: int
) -> Attribution:
    """`missing` is the singletons' share of the `canon`'s draws. The new sample has `draws`."""
    centre, least, growing = fitted("authorship").T
    spread = np.sqrt(least + growing * looseness(draws, missing))
    # As the new sample grows it sets the expectation too, which damps the odds.
    odds = (centre[0] + spread[0] * Z) * canon / (canon + draws)
    rare, due = int(observed[1:].sum()), float(expected[1:].sum())
    bursty = _poisson_test(rare, due * np.exp(centre[1] + spread[1] * Z))
    tests = {
        "new": _new_test(int(observed[0]), float(expected[0]), draws, odds),
        "rare": Comparison(rare, due, bursty, _poisson_test(rare, due)),
        "slope": _slope_test(observed[1:], expected[1:], spread[2]),
    }
    # A work that quotes the canon has rare kinds in place of new ones, and is no stranger for that.
    if 2 * observed[0] < expected[0] and rare > np.exp(centre[1]) * due:
        tests = {name: test._replace(p_value=1.0) for name, test in tests.items()}
    return Attribution(observed, expected, tests)


def looseness(draws: int, missing: float) -> Floats:
    """For each of TESTS, what makes works of one source stray further from independent draws.

    A passage of few `draws` keeps to one topic. And the sparser the canon, as for pairs of words,
    the more its rare kinds vary.
    """
    return np.array([draws ** (-1 / 3), missing**2, missing**2])


def rarity(observed: Integers, expected: Floats) -> tuple[float, float, float]:
    """Return the mean of ln(x + 1) for x from 1, as found and expected, and its variance."""
    u = np.log(np.arange(len(observed)) + 2)
    found, centre = np.average(u, weights=observed), np.average(u, weights=expected)
    return found, centre, np.average((u - centre) ** 2, weights=expected)


def _dealt_at_random(classes: int, k: Integers, f: Floats, share: float) -> Floats:
    """Expect the tally if each pooled draw went to the new sample with chance `share`.

    For a small share this is Thisted and Efron's alternating series. It has no cliff.
    """
    x = np.arange(classes)[:, None]
    return np.maximum(np.where(k > x, np.exp(log_binomial(k - x, k, share)), 0) @ f, 0)


def _new_test(observed: int, expected: float, draws: int, odds: Floats) -> Comparison:
    """Ask if too many draws bring a new kind, where its log `odds` are shifted so at each of Z."""
    bursty = 1.0
    if observed > expected:
        chances = expit(logit(expected / draws) + odds)
        bursty = _mean(betainc(observed, draws - observed + 1, chances))
    return Comparison(observed, expected, bursty, _poisson_test(observed, expected))


def _poisson_test(observed: int, means: Floats | float) -> float:
    """Refer a count to a Poisson, with one mean or a mean for each of Z."""
    above = _mean(gammainc(observed, means)) if observed else 1
    return min(2 * above, 2 * _mean(gammaincc(observed + 1, means)), 1.0)


def _mean(values: ArrayLike) -> float:
    return float(np.average(np.broadcast_to(values, Z.shape), weights=np.exp(-(Z**2) / 2)))


def _slope_test(observed: Integers, expected: Floats, spread: float) -> Comparison:
    """The score test of b = 0 in ln mean(x) = ln expected(x) + a + b ln(x + 1)."""
    if not observed.any() or np.count_nonzero(expected) < 2:
        return Comparison(np.nan, np.nan, 1.0, 1.0)
    found, centre, variance = rarity(observed, expected)
    errors = np.sqrt(variance / observed.sum() + (np.array([spread, 0]) * variance) ** 2)
    bursty, independent = (2 * ndtr(-abs(found - centre) / errors)).tolist()
    return Comparison(float(np.exp(found)), float(np.exp(centre)), bursty, independent)


def _unless_damaged(result: Attribution, samples: dict[str, Spectrum]) -> Attribution:
    notes = [note.about(name) for name, each in samples.items() for note in each.diagnosis.notes]
    if not notes:
        return result
    withheld = {"p_value": np.nan, "p_independent": np.nan}
    tests = {name: test._replace(**withheld) for name, test in result.tests.items()}
    return replace(result, tests=tests, notes=(*notes, WITHHELD))


def _together(p_values: list[float]) -> float:
    return float(np.minimum(len(p_values) * np.min(p_values), 1))
