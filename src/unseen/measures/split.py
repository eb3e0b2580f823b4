"""How many kinds, new to every site, will a given split of further effort find?

Let site j get t_j times its effort so far, and let t be the largest t_j. Mark each draw made so
far at site j with chance t_j / t. The kinds with no unmarked draw are a population of their own,
the marked draws are a sample of it, and the split is t times that sample again. This holds
however the sites are related. With Good and Toulmin's sum as the forecast, it gives the
estimator of Raghunathan, Valiant and Zou (2017).
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from unseen.forecasting.default import default_model
from unseen.forecasting.forecast import forecast, further_effort, past_horizon
from unseen.measures.allocation import SHARES, for_most
from unseen.measures.batch import Row, Table
from unseen.measures.joint import (
    Joint,
    LabelledSites,
    Units,
    aligned,
    survey_of_sites,
    without_empty,
)
from unseen.values.arguments import Floats, Integers, as_numbers, check_confidence
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.estimate import Band, Estimate, normal_quantile
from unseen.values.limits import poisson_limits, with_counting_noise
from unseen.values.notes import Note, listing
from unseen.values.spectrum import Spectrum

Efforts = Mapping[str, float]
# Of more sites than this, only the most promising get a row of their own.
MOST_ALONE = 200
METHOD = "marked-spectrum"
WITHHELD = Note(
    "needs-rare-kinds",
    "The rarest kinds were filtered out, so the forecast for this split is withheld.",
)
NO_RARE_KINDS = Note(
    "no-rare-kinds", "The chosen sites have hardly any rare kinds of their own. Read the interval."
)
# Where the effort is cut in two, as quantiles of the sites' t.
CUTS = (0, 1 / 3, 2 / 3, 1)
# The log of a chance of 0. Its exponential is exactly 0, and unlike −∞ it can multiply a 0.
NEVER = -1000.0


def forecast_split(
    sites: LabelledSites,
    t: Efforts | None = None,
    *,
    further: Efforts | None = None,
    units: Units = None,
    confidence: float = 0.95,
) -> Estimate:
    """Forecast the kinds, seen at no site so far, that further sampling will show.

    `t` gives each site's further effort as a multiple of its own sample, and `further` gives it
    in draws or units. A site that is not named gets none. With the same t everywhere, this is
    the pooled sample's `forecast`. Labels must be spelt alike at all sites.

    Parameters
    ----------
    sites
        A Survey, or a {kind: count} for each name.
    t
        Each site's further effort, as a multiple of its sample.
    further
        Each site's further draws or units, in place of `t`.
    units
        Each site's number of units, if its counts are frequencies in units.
    confidence
        The level of the limits.

    References
    ----------
    Raghunathan, Valiant and Zou (2017).

    Examples
    --------
    >>> pond = {f"beetle {i}": 60 // i for i in range(1, 61)}
    >>> bog = {f"beetle {i}": 60 // i for i in range(1, 21)}
    >>> sites = {"pond": pond, "bog": bog}
    >>> forecast_split(sites, {"pond": 1}).value > 2 * forecast_split(sites, {"bog": 1}).value
    True
    """
    plan = t if further is None else further
    if (t is None) == (further is None) or not isinstance(plan, Mapping):
        raise InputError('Give either t or further, by site: for example t={"pond": 2, "bog": 1}.')
    joint, notes = _joined(sites, units)
    names = dict.fromkeys(site.name for site in joint.sites)
    plan = {str(name): effort for name, effort in plan.items()}
    if unknown := [name for name in plan if name not in names]:
        raise InputError(f"No site with counts is named {unknown[0]!r}. Found: {listing(names)}.")
    effort = as_numbers([plan.get(name, 0) for name in names], "The further effort")
    if effort.ndim != 1:
        raise InputError("The further effort must be one number for each site.")
    return _forecast(
        joint, effort if further is None else effort / _sizes(joint), notes, confidence
    )


def compare_splits(
    sites: LabelledSites,
    budget: float | None = None,
    *,
    units: Units = None,
    confidence: float = 0.95,
) -> Table:
    """Forecast the obvious ways to spend `budget` further draws or units, a row for each.

    They are in proportion to the samples, equally, and all at one site. The last row is the best
    split that was found, and its note gives each site's effort. The default budget is
    the mean size of the samples. Of more than 200 sites, those are tried alone whose next draw is
    likeliest to be new to all.

    Parameters
    ----------
    sites
        A Survey, or a {kind: count} for each name.
    budget
        The further draws or units in all.
    units
        Each site's number of units, if its counts are frequencies in units.
    confidence
        The level of the limits.

    Examples
    --------
    >>> compare_splits({"pond": [5, 1, 1, 2], "bog": [9, 0, 4, 0]}, 10).column("plan")
    ['in proportion', 'equally', 'all at pond', 'all at bog', 'best found']
    """
    joint, notes = _joined(sites, units)
    sizes = _sizes(joint)
    total = as_numbers(np.ceil(sizes.mean()) if budget is None else budget, "budget")
    if total.ndim:
        raise InputError("budget must be one number of further draws or units.")
    plans = {"in proportion": sizes / sizes.sum(), "equally": np.full(len(sizes), 1 / len(sizes))}
    promising = np.argsort(-joint.singletons / sizes, kind="stable")[:MOST_ALONE]
    for place in np.sort(promising):
        plans[f"all at {joint.sites[place].name}"] = np.eye(1, len(sizes), place)[0]
    if len(sizes) > MOST_ALONE:
        text = (
            f"Of {len(sizes):,} sites, the {MOST_ALONE} whose next draw is likeliest to be new are "
            "tried alone. For another, give its effort by name."
        )
        notes += (Note("promising-sites", text, sites=len(sizes), tried=MOST_ALONE),)
    tried = [*plans.values(), _by_own_gains(joint, promising, float(total) / sizes)]
    found = [_forecast(joint, total * shares / sizes, notes, confidence) for shares in tried]
    best = int(np.argmax(np.nan_to_num([each.value for each in found], nan=-1)))
    advice = (_best_split(joint, total * tried[best]),) * bool(np.isfinite(found[best].value))
    found[-1] = replace(found[best], notes=advice + found[best].notes)
    rows = zip([*plans, "best found"], found, strict=True)
    return Table(split_row(plan, float(total), new) for plan, new in rows)


def _by_own_gains(joint: Joint, places: Integers, whole: Floats) -> Floats:
    """Share the budget by what each site would gain alone. All of it is `whole` times a sample."""
    gains, shares = np.zeros((len(places), len(SHARES))), np.zeros(len(whole))
    for gain, place in zip(gains, places, strict=True):
        if own := marked_spectrum(joint, np.eye(1, len(whole), place)[0]):
            gain[:] = default_model(own).expected_kinds(whole[place] * SHARES, 0.95).value
    shares[places] = for_most(gains, 1)
    return shares


def _best_split(joint: Joint, efforts: Floats) -> Note:
    used = (place for place in np.argsort(-efforts, kind="stable") if efforts[place] > 0)
    further = {joint.sites[place].name: float(efforts[place]) for place in used}
    parts = listing(f"{readable(effort)} at {name}" for name, effort in further.items())
    return Note("best-split", f"That is {parts or 'no effort'}.", further=further)


def split_row(plan: str, further: float, new: Estimate) -> Row:
    numbers = {"further": further, "new": new.value, "low": new.low, "high": new.high}
    return {"plan": plan, **numbers, "notes": new.notes}


def _joined(sites: LabelledSites, units: Units) -> tuple[Joint, tuple[Note, ...]]:
    present, notes = without_empty(aligned(survey_of_sites(sites, units)))
    if not present:
        raise InputError("Every site is empty. At least one kind must have been seen.")
    joint = Joint.of(present)
    return joint, notes + joint.notes


def _sizes(joint: Joint) -> Floats:
    """The effort as the user counted it, before any shared divisor was taken out."""
    return joint.sizes * [site.diagnosis.divisor for site in joint.sites]


def _forecast(joint: Joint, t: Floats, notes: tuple[Note, ...], confidence: float) -> Estimate:
    check_confidence(confidence)
    largest, marks = float(further_effort(joint.sites[0].sample, t, None).max()), marks_of(t)
    marked = marked_spectrum(joint, marks)
    chosen = (joint.sites[place] for place in np.flatnonzero(marks).tolist())
    # The model can allow for a filter only if the marked spectrum plainly shows it.
    if any(site.diagnosis.filtered for site in chosen) and not (
        marked and marked.diagnosis.filtered and np.isin(marks, (0, 1)).all()
    ):
        return Estimate(np.nan, np.nan, np.nan, METHOD, (*notes, WITHHELD), confidence)
    if marked and (marks == 1).all():
        pooled = forecast(marked, largest, confidence=confidence)
        return replace(pooled, notes=notes + pooled.notes)
    value, low, high = new_kinds(joint, t, confidence)
    notes += _past_horizon(joint, t) if value else (NO_RARE_KINDS,)
    return Estimate(value, low, high, METHOD, notes, confidence)


def _past_horizon(joint: Joint, t: Floats) -> tuple[Note, ...]:
    """Judge the split at the t of a typical new kind: an exhausted site's t is beside the point."""
    yields = t * joint.singletons
    typical = np.average(t, weights=yields if yields.any() else t)
    marked = marked_spectrum(joint, marks_of(np.minimum(t, typical)))
    return past_horizon(marked, typical) if marked else ()


def marks_of(t: Floats) -> Floats:
    """Return each site's chance of a mark. Rounding lets equal t be equal."""
    return np.round(t / t.max(), 12) if t.any() else np.ones_like(t)


def marked_spectrum(joint: Joint, marks: Floats) -> Spectrum | None:
    """Return the mean spectrum of the kinds whose draws are all marked; None if there are none."""
    log_marks = np.log(marks, out=np.full(len(marks), NEVER), where=marks > 0)
    # Only the entries from the first marked site to the last are read: few, for one site.
    first, last = np.flatnonzero(marks)[[0, -1]]
    span = slice(joint.starts[first], joint.starts[last + 1])
    pattern, x = joint.pattern[span], joint.x[span]
    inside = np.flatnonzero(np.bincount(pattern, x, len(joint.f)) == joint.totals)
    kinds = joint.f[inside] * np.exp(np.bincount(pattern, x * log_marks[joint.site[span]])[inside])
    k, classes = joint.classes
    # Rounding a running total keeps the many classes that hold under half a kind each.
    f = np.diff(np.round(np.cumsum(np.bincount(classes[inside], kinds, len(k)))), prepend=0)
    if not f.any():
        return None
    units = max(round(float(marks @ joint.sizes)), int(k[f > 0][-1])) if joint.presence else None
    return Spectrum(dict(zip(k[f > 0].tolist(), f[f > 0].tolist(), strict=True)), units=units)


def new_kinds(joint: Joint, t: Floats, confidence: float) -> Floats:
    """Return the forecast for an uneven split, and its low and high limits.

    Marking keeps little of a site with a small t, which matters if its kinds are most of the
    answer. So the effort is also cut into the part up to that t and the rest. The whole finds at
    least what the first part finds, and at most what the two find separately.
    """
    value, low, high = _by_marking(joint, t, confidence)
    marks = marks_of(t)
    lesser = t[(marks > 0) & (marks < 1)]
    for cut in np.unique(np.quantile(lesser, CUTS, method="nearest")) if lesser.size else ():
        least = _by_marking(joint, np.minimum(t, cut), confidence)
        most = least + _by_marking(joint, np.maximum(t - cut, 0), confidence)
        value, low, high = np.clip((value, low, high), least, most)
    return np.minimum((value, low, high), t @ joint.draws)


def _by_marking(joint: Joint, t: Floats, confidence: float) -> Floats:
    marked, largest = marked_spectrum(joint, marks_of(t)), t.max(keepdims=True)
    band = (
        default_model(marked).new_kinds(largest, confidence) if marked else Band(*np.zeros((3, 1)))
    )
    if not marked or band.high >= largest * float(marked.draws):
        # The sites' draws outnumber the marked spectrum's, so only its singletons set a limit.
        most = largest * poisson_limits(marked[1] if marked else 0, (1 - confidence) / 2)[1]
        high = with_counting_noise(band._replace(high=most), normal_quantile(confidence)).high
        band = band._replace(high=np.maximum(high, band.high))
    return np.ravel(band)
