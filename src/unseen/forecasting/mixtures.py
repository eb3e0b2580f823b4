"""The default model, fitted to many spectra at once: the unseen kinds at each rate.

Every answer is a kernel summed against those kinds, so no two can contradict each other. After
t times as much effort, a kind of rate λ is still unseen with chance e^(−tλ).
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from unseen.forecasting import network
from unseen.forecasting.network import EDGES, RATES, Z95, Pooled, outcome_limits
from unseen.values.arguments import Floats
from unseen.values.estimate import Band, normal_quantile
from unseen.values.limits import poisson_limits, wilson_margin
from unseen.values.roots import crossing
from unseen.values.spectrum import Spectrum

PARAMETERS = Path(__file__).with_name("parameters.npz")
# From this many singletons and no doubleton, the counts alone set the limits.
MANY_SINGLETONS = 20
# A question at so few values of t is cheap to answer for a whole batch.
FEW_POINTS = 16
EVERY = slice(None)


class Mixtures:
    """The fit to each row of `pooled`. Answers have a row for each sample and a column for each t.

    `t` is further effort in multiples of each sample's own: one list for all, or a row for each.
    `draws` is each sample's total of sightings, and `room` the most kinds that it can have missed.

    >>> fits = Mixtures.of([Spectrum({1: 30, 2: 9, 3: 4}), Spectrum({1: 5, 4: 2}, units=8)])
    >>> fits.new_kinds(np.array([1.0, 3.0, 9.0]), 0.95).value.shape
    (2, 3)
    """

    def __init__(
        self,
        pooled: Pooled,
        draws: Floats,
        room: Floats | None = None,
        parameters: Mapping[str, Floats] | None = None,
    ) -> None:
        self.pooled, self.draws = pooled, draws[:, None]
        self.room = None if room is None else room[:, None]
        self.parameters = parameters or trained()
        self._given = network.inputs(pooled)
        self._weights = network.weigh(self.parameters, self._given)
        for row in self._weights.misfit.nonzero()[0]:
            self._tilt(row)
        self.restored: Floats = self._weights.restored[:, 0]
        """The singletons that a filter seems to have taken, and that were put back."""
        self.chance_filtered: Floats = 0.5 + 0.5 * np.tanh(self._weights.filtered[:, 0] / 2)
        self.as_published = (self._weights.total == self._given.published)[:, 0]
        self._unfiltered = self.draws + self._lost_draws()
        # t multiplies the draws that are listed. The upper limit allows for the lost ones too.
        self.pace = np.where([True, True, False], self.draws / self._unfiltered, 1)
        f1, f2 = pooled.f[:, :2].T
        many = f1 >= np.minimum(pooled.f.sum(axis=1), MANY_SINGLETONS)
        self._unrepeated = many & (f2 == 0) & (pooled.last > 2)
        self._asked: list[tuple[bytes, float]] = []
        self._answers: dict[tuple[bytes, float], Band] = {}
        self._unseen: dict[float, Floats] = {}
        self._missing: dict[float, tuple[Floats, Floats]] = {}

    @classmethod
    def of(
        cls,
        samples: Sequence[Spectrum],
        max_kinds: float | None = None,
        parameters: Mapping[str, Floats] | None = None,
    ) -> "Mixtures":
        """Fit spectra of counts or of presence, as their diagnoses repair them."""
        sound = [sample.diagnosis.sample for sample in samples]
        rows = np.repeat(np.arange(len(sound)), [len(each.k) for each in sound])
        k, f = (np.concatenate([vars(each)[name] for each in sound]) for name in "kf")
        units, first, last, draws, kinds = np.array(
            [
                (
                    each.units or np.inf,
                    sample.diagnosis.first_intact,
                    each.k[-1] if each.censored else np.inf,
                    each.draws,
                    each.kinds,
                )
                for sample, each in zip(samples, sound, strict=True)
            ],
            dtype=float,
        ).T
        room = None if max_kinds is None else np.maximum(max_kinds - kinds, 0)
        return cls(pool(rows, k, f, units, first, last), draws, room, parameters)

    def unseen(self, confidence: float, rows: slice = EVERY) -> Floats:
        """Return the unseen kinds by sample, curve (value, low, high) and rate."""
        if confidence not in self._unseen:
            z, weights = normal_quantile(confidence), self._weights
            limits = network.limiting_weights(weights, self._given, z)
            curves = np.stack([weights.total * weights.shares, *limits], axis=1)
            self._allow_for_no_repeats(curves, confidence)
            per_kind = self._given.sightings[:, None]
            if self.room is not None:
                curves = _within(curves, per_kind, self.room[:, None])
            self._unseen = dict(list(self._unseen.items())[-3:]) | {confidence: curves / per_kind}
        return self._unseen[confidence][rows]

    def expected_kinds(self, t: Floats, confidence: float, rows: slice = EVERY) -> Band:
        """The mean number of new kinds, with limits for that mean."""
        value, low, high = self._summed(self.unseen(confidence, rows), _found, t, rows)
        return Band(value, np.minimum(low, value), np.maximum(high, value))

    def new_kinds(self, t: Floats, confidence: float, rows: slice = EVERY) -> Band:
        """The new kinds, with limits for the number that will really be found."""
        if rows is not EVERY and len(self.draws) > 1 and t.size <= FEW_POINTS:
            # The samples of a batch are usually asked the same, in turn. Then answer all at once.
            question, before = (t.tobytes(), confidence), self._asked
            self._asked = [*before[-FEW_POINTS:], question]
            if question in before:
                if question not in self._answers:
                    self._answers[question] = self.new_kinds(t, confidence)
                value, low, high = self._answers[question]
                return Band(value[rows].copy(), low[rows].copy(), high[rows].copy())
        value, low, high = self._summed(self.unseen(confidence, rows), _found, t, rows)
        low, high = outcome_limits(value, low, high, normal_quantile(confidence))
        most = self.draws[rows] * t
        if self.room is not None:
            most = np.minimum(most, self.room[rows])
        if self._unrepeated[rows].any():
            # The rates end, but the kinds may not.
            endless = t * self.unseen(confidence, rows)[:, 2, :1] * RATES[0]
            high = np.maximum(high, endless * self._unrepeated[rows, None])
        return Band(np.minimum(value, most), np.minimum(low, most), np.minimum(high, most))

    def chance_new(self, t: Floats, confidence: float, rows: slice = EVERY) -> Band:
        """The chance that the next draw is then new: the slope of `new_kinds`, for each draw.

        For presence data it is the share of the next unit's sightings that are of new kinds.
        """
        weights, starts = (each[rows] for each in self._missing_weights(confidence))
        value, low, high = self._summed(weights, _missed, t, rows)
        middle, least, most = starts.T[..., None]
        # The lower limit falls faster than the value and the upper slower, the more so the higher
        # the confidence. Each is a product or a sum of falling curves, so none can rise.
        stretch = normal_quantile(confidence) / Z95
        shape = np.where(middle > 0, value / (middle + 1e-300), high / (most + 1e-300)) + 1e-300
        faster = np.minimum(low / (least + 1e-300), shape)
        slower = np.maximum(high / (most + 1e-300), shape)
        part = min(stretch, 1)
        low = least * shape ** (1 - part) * faster**stretch
        high = most * ((1 - part) * shape + part * slower ** (part / stretch))
        # Less than a fiftieth of a singleton is none: the population may have run out.
        low = np.maximum(low - 0.02 * t / (1 + t), 0)
        # Rounding must not move the start, which is the published estimate with its limits.
        start = np.array([middle, least, most])
        value, low, high = np.where(t > 0, np.minimum([value, low, high], start), start)
        chances = np.array([value, np.minimum(low, value), np.maximum(high, value)])
        return Band(*np.minimum(chances / self._unfiltered[rows], 1))

    def _missing_weights(self, confidence: float) -> tuple[Floats, Floats]:
        """The sightings of unseen kinds by sample, curve and rate, and their sums over rates."""
        if confidence not in self._missing:
            z, given, weights = normal_quantile(confidence), self._given, self._weights
            f1, f2 = self.pooled.f[:, :1], self.pooled.f[:, 1:2]
            margin = wilson_margin(f1 * np.maximum(1 - f1 / self.draws, 0) + 2 * f2, 2, z)
            limits = network.chance_limits(weights, given, margin, z / Z95)
            starts, shares = zip((weights.total, weights.shares), *limits, strict=True)
            totals = np.hstack(starts)
            curves = totals[..., None] * np.stack(shares, axis=1)
            if self.room is not None:
                curves = _within(curves, given.sightings[:, None], self.room[:, None])
                totals = np.where(np.isclose(left := curves.sum(axis=2), totals), totals, left)
            self._missing = {confidence: (curves, totals)}
        return self._missing[confidence]

    def _summed(
        self, weights: Floats, kernel: Callable[[Floats], Floats], t: Floats, rows: slice
    ) -> Floats:
        """Sum `kernel(λt)` against each curve's weights. Returns curve, sample and t."""
        if t.ndim == 1:
            sums = weights @ kernel(RATES[:, None] * t)
            (own,) = self.restored[rows].nonzero()
        else:
            sums, own = np.empty((len(t), 3, t.shape[1])), np.arange(len(t))
        for row in own:
            paced = self.pace[rows][row, :, None] * (t if t.ndim == 1 else t[row])
            sums[row] = (weights[row, :, None] @ kernel(RATES[:, None] * paced[:, None]))[:, 0]
        return sums.swapaxes(0, 1)

    def _tilt(self, row: int) -> None:
        """For a spectrum unlike any in training, make the curve meet the Good–Toulmin sum."""
        given, total, shares = self._given, self._weights.total[row], self._weights.shares[row]
        found = -np.expm1(-RATES) / given.sightings[row]
        doubling = total * (shares @ found)
        wanted = doubling + self._weights.misfit[row] * (doubling + 1)
        start = np.log(shares + np.where(RATES > 0.01, 1e-6, 1e-100))

        def tilted(factor: Floats) -> Floats:
            logs = start + np.log(factor)[..., None] * found
            weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
            return np.asarray(weights / weights.sum(axis=-1, keepdims=True))

        factor = crossing(lambda factor: total * (tilted(factor) @ found), wanted, 1e-100, 1e100)
        shares[:] = tilted(factor)[0]

    def _lost_draws(self) -> Floats:
        """The draws that a filter took, with a power law through the classes that it emptied."""
        lost, first = self._weights.restored.copy(), self.pooled.first
        for row in (first > 1).nonzero()[0]:
            k, ratio = np.arange(1, first[row]), self._given.reference[row] / lost[row]
            lost[row] *= k @ ratio ** (np.log(k) / np.log(first[row]))
        return np.asarray(lost)

    def _allow_for_no_repeats(self, curves: Floats, confidence: float) -> None:
        """Where nothing repeats, the kinds may be endless, or as few as chance allows."""
        f = self.pooled.f
        for row in self._unrepeated.nonzero()[0]:
            most = poisson_limits(f[row, 0], (1 - confidence) / 2)[1]
            curves[row, 2] = most * (RATES[0] == RATES)
            if f[row, 0] >= MANY_SINGLETONS:
                rate = -2 * np.log((1 - confidence) / 2) / f[row, 0]
                moved = rate > RATES
                curves[row, 1, moved.sum()] += curves[row, 1, moved].sum()
                curves[row, 1, moved] = 0


def pool(
    rows: np.typing.ArrayLike, k: Floats, f: Floats, units: Floats, first: Floats, last: Floats
) -> Pooled:
    """Pool `f` kinds of count `k` into the classes of the sample that `rows` names.

    The other arguments have an entry for each sample, as in `Pooled`.
    """
    places = np.multiply(rows, len(EDGES)) + EDGES.searchsorted(k, side="right") - 1
    classes = np.bincount(places, f, len(units) * len(EDGES)).reshape(len(units), -1).astype(float)
    # The network judges missing singletons for itself, if it can. Other filters are pointed out.
    told = first > np.where(network.filterable(classes), 2, 1)
    first = np.where(told, EDGES[EDGES.searchsorted(first, side="right") - 1], 1.0)
    last = np.where(last < EDGES[-1], EDGES[EDGES.searchsorted(last, side="right") - 1], np.inf)
    return Pooled(classes * (first[:, None] <= EDGES), units, first, last)


@cache
def trained(path: Path = PARAMETERS) -> dict[str, Floats]:
    """Load the parameters that `python -m training` wrote."""
    with np.load(path) as saved:
        return {name: saved[name].astype(float) for name in saved}


def _found(sightings: Floats) -> Floats:
    return -np.expm1(-sightings)


def _missed(sightings: Floats) -> Floats:
    # Denormal numbers would slow every product that they enter.
    return np.exp(-np.minimum(sightings, 500))


def _within(weights: Floats, per_kind: Floats, room: Floats) -> Floats:
    """Raise the lowest rates to a floor, at which the unseen kinds just fit into the `room`.

    That keeps the chance of a new kind as it is now, and leaves a curve that fits unchanged.
    """
    below, kinds = np.cumsum(weights, axis=-1), weights / per_kind
    if_floor = below / per_kind + np.cumsum(kinds[..., ::-1], axis=-1)[..., ::-1] - kinds
    moved = np.zeros_like(weights)
    fall = np.maximum(-np.diff(if_floor), 1e-200)
    moved[..., :-1] = np.clip((if_floor[..., :-1] - room) / fall, 0, 1)
    raised = np.maximum(np.diff(below * (1 - moved), prepend=0), 0)
    total = (raised / per_kind).sum(axis=-1, keepdims=True)
    return np.asarray(raised * np.minimum(room / (total + 1e-200), 1))
