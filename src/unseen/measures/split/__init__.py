"""How many kinds, new to every site, will a given split of further effort find?"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from unseen.forecasting.forecast import forecast, further_effort
from unseen.forecasting.horizon import past_horizon
from unseen.measures.batch import Row, Table
from unseen.measures.joint import Joint, LabelledSites, Units, aligned, without_empty
from unseen.measures.split.marking import marked_spectrum, marks_of, new_kinds
from unseen.values.arguments import Floats, as_numbers, check_confidence
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note

Plan = Mapping[str, float]
METHOD = "marked-spectrum"
WITHHELD = Note(
    "needs-rare-kinds",
    "The rarest kinds were filtered out, so the forecast for this split is withheld.",
)
NO_RARE_KINDS = Note(
    "no-rare-kinds", "The chosen sites have hardly any rare kinds of their own. Read the interval."
)


def forecast_split(
    sites: LabelledSites,
    t: Plan | None = None,
    *,
    further: Plan | None = None,
    units: Units = None,
    confidence: float = 0.95,
) -> Estimate:
    """Forecast the kinds, seen at no site so far, that further sampling will show.

    `t` gives each site's further effort as a multiple of its own sample, and `further` gives it
    in draws or units. A site that is not named gets none. With the same t everywhere, this is
    the pooled sample's `forecast`. Labels must be spelt alike at all sites.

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
    names = [site.name for site in joint.sites]
    for name in plan:
        if name not in names:
            raise InputError(f"No site with counts is named {name!r}. Choose from: {names}.")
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

    They are in proportion to the samples, equally, and all at one site. The default budget is
    the mean size of the samples.

    >>> compare_splits({"pond": [5, 1, 1, 2], "bog": [9, 0, 4, 0]}, 10).column("plan")
    ['in proportion', 'equally', 'all at pond', 'all at bog']
    """
    joint, notes = _joined(sites, units)
    sizes = _sizes(joint)
    total = as_numbers(np.ceil(sizes.mean()) if budget is None else budget, "budget")
    if total.ndim:
        raise InputError("budget must be one number of further draws or units.")
    plans = {"in proportion": sizes / sizes.sum(), "equally": np.full(len(sizes), 1 / len(sizes))}
    plans |= {
        f"all at {s.name}": row for s, row in zip(joint.sites, np.eye(len(sizes)), strict=True)
    }
    return Table(
        split_row(plan, float(total), _forecast(joint, total * shares / sizes, notes, confidence))
        for plan, shares in plans.items()
    )


def split_row(plan: str, further: float, new: Estimate) -> Row:
    numbers = {"further": further, "new": new.value, "low": new.low, "high": new.high}
    return {"plan": plan, **numbers, "notes": new.notes}


def _joined(sites: LabelledSites, units: Units) -> tuple[Joint, tuple[Note, ...]]:
    present, notes = without_empty(aligned(sites, units))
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
    chosen = (site for site, mark in zip(joint.sites, marks, strict=True) if mark)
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
    yields = t * (joint.f * (joint.totals == 1) @ joint.x)
    typical = np.average(t, weights=yields if yields.any() else t)
    marked = marked_spectrum(joint, marks_of(np.minimum(t, typical)))
    return past_horizon(marked, typical) if marked else ()
