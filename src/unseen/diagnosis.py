"""Notice counts that independent draws could not have given, and keep what is intact."""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from unseen.gaps import Gap
from unseen.values.arguments import Floats
from unseen.values.errors import MethodError
from unseen.values.notes import Note, SharedNote
from unseen.values.spectrum import Origin, Spectrum, check_sample
from unseen.values.stream import Stream

LARGEST_FILTER = 50
# Twelve counts are all even by chance once in 4,096 samples. Fewer kinds are never accused.
FEWEST_KINDS = 12
# Singletons are in excess from this many times the most that the next classes allow.
EXCESS = 3
# The limits allow for a filter from this chance on.
WORTH_ALLOWING = 0.25
# A filter is plain where it leaves less than this share of the rarest kinds.
LEAK = 0.25
REMEDY = "Use unfiltered counts, or the order of the draws, if you have them."


@dataclass(frozen=True)
class Diagnosis:
    sample: Spectrum
    """The sample with any shared divisor taken out, and any piled-up last class censored."""
    divisor: int = 1
    first_intact: int = 1
    """Classes below this one have been filtered out."""
    notes: tuple[Note, ...] = ()
    """What was found, in the user's words. Empty for a sound sample."""
    capped: bool = False
    gap: Gap | None = None
    """What a filter took, or may have taken, from this sample or from its table."""

    @property
    def filtered(self) -> bool:
        return self.first_intact > 1

    @property
    def damaged(self) -> bool:
        """Whether the counts cannot be read as they stand. An excess of singletons can."""
        return self.filtered or self.capped or self.divisor > 1

    def hides(self, k: float) -> bool:
        """Say whether class k is pooled with those above it."""
        return bool(self.sample.censored and self.sample.k[-1] <= k)

    def withholds(
        self, answer: str, *, classes: float = 1, total: bool = False
    ) -> tuple[Note, ...]:
        """Say why an `answer` that reads the counts as they stand cannot be given, if it cannot.

        This is the one policy on damage. The answer needs the classes from 1 to `classes`
        exactly, and with `total` the number of draws.

        >>> Spectrum({1: 9, 2: 4}, censored=True).diagnosis.withholds("Chao1", classes=2)[0].code
        'needs-exact-classes'
        """
        if self.filtered:
            text = f"{answer} needs the rarest classes, so it is withheld."
            return (Note("needs-rare-kinds", text, first_intact=self.first_intact * self.divisor),)
        if self.hides(classes):
            last = int(self.sample.k[-1]) * self.divisor
            text = (
                f'{answer} needs the counts inside the class "{last} or more", so it is withheld.'
            )
            return (Note("needs-exact-classes", text, last=last),)
        if total and not self.sample.draws_known:
            return (Note("needs-total", f"{answer} needs the total of draws, so it is withheld."),)
        return ()


def diagnose(sample: Spectrum) -> Diagnosis:
    """Look for a shared divisor, filtered rare kinds, an excess of singletons and a capped class.

    A saturated sample also lacks singletons, but its classes fade out gradually.

    Parameters
    ----------
    sample
        One sample's counts, or its frequencies in units.

    Examples
    --------
    >>> diagnose(Spectrum({2: 90, 3: 52, 4: 31, 5: 24, 9: 6, 40: 1})).first_intact
    2
    >>> diagnose(Spectrum({3: 1, 4: 3, 6: 9, 7: 14, 9: 8, 12: 2})).damaged
    False
    """
    check_sample(sample)
    own = _diagnosed(sample) if sample.kinds >= FEWEST_KINDS else Diagnosis(sample)
    return _in_filtered_table(own, sample.origin) if sample.origin else own


def _in_filtered_table(own: Diagnosis, origin: Origin) -> Diagnosis:
    """The table knows where it was cut, which the sample's own counts seldom show."""
    table = origin.table.diagnosis
    if not table.gap or table.divisor != own.divisor or own.first_intact >= table.gap.first:
        return own
    gap, first = table.gap.share_of(origin), table.gap.first * table.divisor
    if not gap.likely:
        return own if own.gap else replace(own, gap=gap)
    counts = own.sample
    plain = table.filtered and counts[1] < LEAK * (counts[1] + gap.lost[0])
    # Presence has no intact classes to go by, and nor has a small sample.
    plain = plain and not counts.units and gap.first in counts and gap.first + 1 in counts
    text = (
        f"In the whole table, hardly any kinds were seen {_rarely(first)}, as if they were "
        "filtered out. Forecasts and coverage allow for that; other answers describe what was "
        "kept. Use unfiltered counts if you have them."
    )
    note = SharedNote("table-filtered", text, first_intact=first, chance=gap.chance)
    notes = (*(each for each in own.notes if each.code != "maybe-filtered"), note)
    return replace(own, first_intact=gap.first if plain else own.first_intact, notes=notes, gap=gap)


def _rarely(first: int) -> str:
    return "once" if first == 2 else f"under {first} times"


def _diagnosed(given: Spectrum) -> Diagnosis:
    sample, notes = given, []
    divisor = _shared_divisor(sample)
    if divisor > 1:
        text = (
            f"Every count is a multiple of {divisor}, as if each draw were counted {divisor} "
            f"times. The counts are divided by {divisor}."
        )
        notes.append(Note("shared-divisor", text, divisor=divisor))
    piled_up = _piles_up(sample, divisor)
    if piled_up:
        text = (
            f"The counts stop abruptly at {sample.k[-1]:,}, with {sample.f[-1]:,} kinds there, as "
            f'if capped. That class is read as "{sample.k[-1]:,} or more", so the number of '
            "draws is only a lower limit."
        )
        notes.append(Note("capped", text, last=int(sample.k[-1])))
    if notes:
        total_known = sample.censored and sample.draws_known
        sample = Spectrum(
            dict(zip((sample.k // divisor).tolist(), sample.f.tolist(), strict=True)),
            censored=sample.censored or piled_up,
            draws=sample.draws // divisor if total_known else None,
        )
    cliff = _cliff(sample)
    gap, first_intact = cliff or _empty_classes(sample), cliff.first if cliff else 1
    if gap and _in_bursts(given, gap.first * divisor):
        text = (
            f"Far fewer kinds were seen {_rarely(gap.first * divisor)} than independent draws "
            "would give, because the draws come in bursts."
        )
        gap, notes = None, notes + [Note("in-bursts", text)] * bool(cliff)
    elif gap and gap.likely:
        notes.append(_on_gap(gap, divisor, plain=bool(cliff)))
    elif _singletons_in_excess(sample):
        implied = round(float(true_singletons(sample[2], sample[3], sample[4])))
        text = f"{sample[1]:,} kinds were seen once, where the next classes imply about {implied:,}"
        advice = (
            "If the rest are errors, they inflate every answer: the method chiu-chao of richness "
            "and diversity corrects for that."
        )
        note = Note("excess-singletons", f"{text}. {advice}", seen=sample[1], implied=implied)
        gist = f"The next classes explain only a small part of the kinds seen once. {advice}"
        notes.append(note.with_gist(gist))
    return Diagnosis(sample, divisor, first_intact, tuple(notes), piled_up, gap)


def _cliff(sample: Spectrum) -> Gap | None:
    """Take a filter as certain where there is a cliff, and the classes above it agree."""
    if (first := _first_intact(sample)) == 1:
        return None
    gap = Gap.below(sample, first)
    return replace(gap, chance=1.0) if gap.likely else None


def _empty_classes(sample: Spectrum) -> Gap | None:
    """Weigh any empty classes at the foot of the spectrum against those above them."""
    first = int(sample.k[0])
    if not 1 < first <= LARGEST_FILTER or (sample.censored and sample.k[-1] < 5 * first):
        return None
    # No filter on rare kinds takes those that are in half the units.
    if sample.units and 2 * (first - 1) >= sample.units:
        return None
    # A first class that is five standard errors above the steepest power law is a balanced design.
    if sample[first] ** 0.5 - (sample[first + 1] * (first + 1) / (first - 1)) ** 0.5 > 2.5:
        return None
    gap = Gap.below(sample, first)
    return gap if gap.chance >= WORTH_ALLOWING else None


def _in_bursts(sample: Spectrum, first: int) -> bool:
    """Bursts leave a gap too, but then most of the rarest kinds keep to one block of the order."""
    if not isinstance(sample, Stream) or sample.grouped:
        return False
    confined = sample.pattern_kinds @ (np.bitwise_count(sample.patterns) == 1)
    return bool(2 * confined > sample.f[sample.k <= 2 * first].sum())


def _on_gap(gap: Gap, divisor: int, plain: bool) -> Note:
    first = gap.first * divisor
    if plain:
        text = (
            f"Far fewer kinds were seen {_rarely(first)} than the other counts imply, as if they "
            f"were filtered out (denoising does this) or the draws came in bursts. {REMEDY}"
        )
        return Note("filtered", text, first_intact=first)
    gist = (
        "The rarest kinds that the other counts imply are missing, as if they were filtered out "
        "or the draws came in bursts. Forecasts and coverage allow for that, which widens their "
        f"limits. {REMEDY}"
    )
    text, restored = f"No kind was seen {_rarely(first)}. {gist}", gap.quantile(0.5)[0]
    note = Note("maybe-filtered", text, first_intact=first, chance=gap.chance, restored=restored)
    return note.with_gist(gist)


def true_singletons(f2: ArrayLike, f3: ArrayLike, f4: ArrayLike) -> Floats:
    """Estimate the singletons that are not errors, from the next classes (Chiu and Chao 2016).

    This is Chao's bound one class up, 2 f2²/3 f3, plus its bias, 2 f2 (f2/3 f3 − f3/4 f4). Where
    f3 or f4 is 0, the authors add 1 to both divisors.

    >>> float(true_singletons(60, 20, 10))
    180.0
    """
    empty = np.multiply(f3, f4, dtype=float) == 0
    step, next_step = np.divide(f2, 3.0 * (empty + f3)), np.divide(f3, 4.0 * (empty + f4))
    return np.asarray(np.maximum(2 * np.multiply(f2, 2 * step - next_step), 0))


def without_spurious_singletons(sample: Spectrum) -> tuple[Spectrum, Note]:
    """Put Chiu and Chao's estimate in place of the singletons, and say so."""
    sample = sample.diagnosis.sample
    if (sample.censored and sample.k[-1] <= 4) or not sample[2] + sample[3] + sample[4]:
        raise MethodError("chiu-chao needs the kinds that were seen two, three and four times.")
    kept = round(float(true_singletons(sample[2], sample[3], sample[4])))
    draws = sample.draws + kept - sample[1] if sample.draws_known else None
    text = f"The {sample[1]:,} kinds seen once are taken to be {kept:,}, as the next classes imply."
    note = Note("singletons-corrected", text, seen=sample[1], implied=kept)
    return (
        Spectrum({**sample, 1: kept}, units=sample.units, censored=sample.censored, draws=draws),
        note.with_gist("The kinds seen once are taken to be as many as the next classes imply."),
    )


def _singletons_in_excess(sample: Spectrum) -> bool:
    """Set f1 against the steepest power law that classes 2 to 9 allow.

    With exponent α, f[k+1] / f[k] = (k − α) / (k + 1). Near α = 1 any f1 is possible, so only
    classes that fall slowly, or rise, can show an excess.
    """
    head = dict(zip(sample.k[:3].tolist(), sample.f[:3].tolist(), strict=True))
    f1, near = head.get(1, 0), head.get(2, 0) + head.get(3, 0)
    if f1 < max(EXCESS * near, 20) or sample.units or (sample.censored and sample.k[-1] < 10):
        return False
    far = sample.f[(sample.k > 3) & (sample.k < 10)].sum()
    most, least = (near**0.5 + 1.2) ** 2, max(far**0.5 - 1, 0) ** 2
    k = np.arange(1, 9)
    classes = np.cumprod((k - np.linspace(0.999, -1, 200)[:, None]) / (k + 1), axis=1)
    pairs = classes[:, :2].sum(axis=1)
    per_singleton = np.interp(least / most, classes[:, 2:].sum(axis=1) / pairs, pairs, left=0)
    return bool(f1 * per_singleton > EXCESS * most)


def _shared_divisor(sample: Spectrum) -> int:
    if sample.k[0] == 1:
        return 1
    divisor = int(np.gcd.reduce(sample.k))
    # One large count that every kind shares is a balanced design, not a scaled sample.
    varied = len(sample) >= 2 or divisor <= 4
    return divisor if sample.units is None and varied else 1


def _piles_up(sample: Spectrum, divisor: int) -> bool:
    """Any population gives f[k+1] ≥ f[k]² / f[k−1] · k / (k+1), so a full class is never last."""
    if sample.f[-1] < 15 or sample.units or sample.censored or len(sample) < 3:
        return False
    k = int(sample.k[-1])
    last, before = float(sample[k]), float(sample[k - divisor])
    least, most = max(last - 2 * last**0.5, 0), (before**0.5 + 1) ** 2
    return bool(least**2 / most * k / (k + divisor) > 15)


def _first_intact(sample: Spectrum) -> int:
    """Find the class below which the spectrum falls off a cliff; 1 if there is none."""
    # Nearly every sample has no class that dwarfs all those below it, and is soon cleared.
    f = sample.f[:LARGEST_FILTER].tolist()
    if sample.k[0] == 1 and all(map(int.__ge__, accumulate(4 * each for each in f), f[1:])):
        return 1
    mean = np.average(sample.k, weights=sample.f)
    long_tailed = np.average((sample.k - mean) ** 2, weights=sample.f) > 2 * mean
    # Without a long tail, few singletons more likely mean a small, nearly exhausted population.
    # The evidence asked for would arise by chance in about 1 sample in 1,000, or in 30,000.
    leak, convincing = (LEAK, 9.5) if long_tailed else (0.1, 16)
    below = np.cumsum(sample.f, dtype=float) - sample.f
    suspects = sample.k[(sample.k > 1) & (sample.k <= LARGEST_FILTER) & (below < leak * sample.f)]
    evidence = {
        first: max(_gap_evidence(sample, first, width, leak) for width in (2, 4, 8))
        for first in suspects.tolist()
        if sample[first + 1] >= 3
    }
    worst = max(evidence, key=evidence.__getitem__, default=1)
    return worst if evidence.get(worst, 0) > convincing else 1


def _gap_evidence(sample: Spectrum, first: int, width: int, leak: float) -> float:
    """Weigh a gap below `first` against the even population that fits the next classes best.

    Unevenness only adds to the rare classes, so no population explains a gap better.
    """
    highest = sample.k[-1] - 1 if sample.censored else sample.units or np.inf
    k = np.arange(1.0, min(first + width - 1, highest) + 1)
    intact = k >= first
    if intact.sum() < 2:
        return 0.0
    f = np.array([sample[int(each)] for each in k], dtype=float)
    growth = (sample.units - k + 1) / sample.units / k if sample.units else 1 / k
    # The odds of presence in a unit are vast where nearly every kind is in all of them.
    log_shapes = np.cumsum(np.log(growth)) + np.outer(np.linspace(-8, 24, 1281), k)

    log_shares = _normalised(log_shapes, intact)
    best = np.argmax(log_shares[:, intact] @ f[intact])
    lost, kept = f[~intact].sum(), f[intact].sum()
    if lost > 0 and np.log(lost / kept / leak) > np.logaddexp.reduce(log_shares[best, ~intact]):
        return 0.0
    with_gap = log_shares[best, intact] @ f[intact] + kept * np.log(kept / f.sum())
    with_gap += sum(each * np.log(each / f.sum()) for each in f[~intact] if each)
    without_gap = np.max(_normalised(log_shapes, k > 0) @ f)
    return float(2 * (with_gap - without_gap))


def _normalised(log_shapes: Floats, among: np.typing.NDArray[np.bool_]) -> Floats:
    totals: Floats = np.logaddexp.reduce(log_shapes[:, among], axis=1, keepdims=True)
    return log_shapes - totals
