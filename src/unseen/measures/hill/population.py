"""The end of beta's curve: the beta of whole populations of species, at q = 0, 1 and 2.

`beta` runs into it as coverage nears 1, and `overlap` gives it as similarities. Bounds must allow
for every community, and are wide. So a small network reads how the kinds of each total count are
spread over the sites, and gives the quantiles of a first estimate's error, in units of its doubt.
That doubt vanishes as samples grow complete. `python -m training.population` fits the network.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import boxcox, inv_boxcox

from unseen.forecasting.network import Z95
from unseen.measures.hill.matching import Measured, horn, morisita_horn
from unseen.measures.joint import Joint, SiteCounts, dissimilarity
from unseen.values.arguments import Floats
from unseen.values.estimate import normal_quantile
from unseen.values.notes import Note

PARAMETERS = Path(__file__).with_suffix(".npz")
ORDERS = (0, 1, 2)
# The least total count in each class of kinds.
EDGES = np.array([1, 2, 3, 4, 6, 10, 20, 50, 200])
LAYERS = 3

ASSUMED_TAIL = Note(
    "assumed-tail",
    "The populations' Sørensen and Jaccard (q = 0) count kinds too rare to see, so their limits "
    "are wide, and rest on an assumed tail. At a stated coverage they are far better known.",
)
WITHHELD = Note(
    "needs-rare-kinds",
    "Shared kinds, Sørensen and Jaccard (q = 0) need the rarest classes, so they are withheld.",
)
AS_KEPT = Note(
    "as-kept", "Horn and Morisita-Horn (q = 1 and 2) describe the counts that were kept."
)

Parameters = Mapping[str, Mapping[str, Floats]]


class Start(NamedTuple):
    """What is to be corrected, for each set: 1 − ln β/ln N, or Morisita-Horn at q = 2."""

    observed: Floats
    centre: Floats
    doubt: Floats
    signs: Floats


def beta_of(
    joint: Joint, orders: Sequence[float], confidence: float, parameters: Parameters | None = None
) -> Floats:
    """Return beta by order, field (observed, value, low, high) and set."""
    signs, count, z, betas = signs_of(joint), joint.members, normal_quantile(confidence), []
    lists = joint
    if all(site.in_plots for site in joint.sites):
        plots = [site.as_presence for site in joint.sites]
        lists = Joint.of_sets([plots[i : i + count] for i in range(0, len(plots), count)])
    for q in map(int, orders):
        # Which kinds a site holds is told by their presence in its plots, whatever their clumps.
        by_presence = q == 0 and lists is not joint
        start = start_of(lists, q, signs_of(lists)) if by_presence else start_of(joint, q, signs)
        middle, low, high = quantiles((parameters or _trained())[str(q)], start.signs, z, q)
        if q == 1 and lists is not joint:
            # As far as the rarest kinds come in clumps, only the bounds can be trusted.
            once, lonely = (
                each.in_sets(each.by_site(each.x == 1)).sum(1) for each in (joint, lists)
            )
            clumped = (1 - (once + 1) / (lonely + 1)) ** 2
            low, high = low - clumped * (low + 0.5).clip(0), high + clumped * (0.5 - high).clip(0)
        moved = start.centre + start.doubt * np.array([middle, low, high])
        alike = np.vstack([start.observed, moved]).clip(0, 1)
        # Nothing that was seen says that such sites share anything.
        alike[1:3] *= alike[0] > 0
        if q == 0:
            alike = 1 - dissimilarity(count ** (1 - alike), count, 1)
        betas.append(as_beta(joint, q, Measured(*alike)))
    return np.array(betas)


def as_beta(joint: Joint, q: int, similarity: Measured) -> Floats:
    """Turn Sørensen, Horn or Morisita-Horn into beta. The first needs the rarest kinds."""
    observed, value, low, high = similarity
    apart = 1 - np.clip([observed, value, np.fmax(high, value), np.fmin(low, value)], 0, 1)
    if q == 0:
        apart[1:, joint.filtered] = [[np.nan], [0], [1]]
    beta = inv_boxcox(apart * boxcox(joint.members, 1 - q), 1 - q).clip(1, joint.members)
    return np.where(apart == 1, joint.members, beta)


def remarks(sites: Sequence[SiteCounts], q: float) -> tuple[Note, ...]:
    notes = tuple(note for site in sites for note in site.notes)
    if any(site.diagnosis.filtered for site in sites):
        return (*notes, AS_KEPT if q else WITHHELD)
    return notes if q else (*notes, ASSUMED_TAIL)


def start_of(joint: Joint, q: int, signs: Floats) -> Start:
    if q == 0:
        observed, centre, doubt, *own = _by_chao(joint)
    else:
        found = horn(joint, 0.95) if q == 1 else morisita_horn(joint, 0.95, by_units=True)
        observed, value, low, high = found
        doubt = np.minimum(high - low, 1) + 1e-9
        centre = (low.clip(0) + np.minimum(high, 1)) / 2 if q == 1 else value.clip(0, 1)
        own = [(each - centre) / doubt for each in found]
    room = [centre / doubt, (1 - centre) / doubt]
    columns = [observed, centre, np.log(doubt), *np.arcsinh([*room, *own])]
    return Start(observed, centre, doubt, np.column_stack([signs, *columns]))


def _by_chao(joint: Joint) -> list[Floats]:
    """Take gamma and alpha from Chao's bound. The doubt follows the share of kinds still unseen."""
    scale, own = np.log(joint.members), joint.set_of_pattern
    seen, f1, f2 = (joint.by_site(each) for each in (joint.x > 0, joint.x == 1, joint.x == 2))
    entries, once, unseen = (
        joint.in_sets(each).sum(axis=1) for each in (seen, f1, f1**2 / (2 * f2 + 2))
    )
    kinds, g1, g2 = (
        np.bincount(own, joint.f * each) for each in (1, joint.totals == 1, joint.totals == 2)
    )
    on_gamma, on_alpha = np.log1p(g1**2 / (2 * g2 + 2) / kinds), np.log1p(unseen / entries)
    observed = np.log(entries / kinds) / scale
    doubt = np.log1p((unseen + once + joint.members) / entries)
    gain = (on_alpha - on_gamma) / scale
    return [
        observed,
        (observed + gain).clip(0, 1),
        doubt / scale,
        *np.array([on_gamma, on_alpha]) / doubt,
    ]


def signs_of(joint: Joint) -> Floats:
    """Describe each set in a row that does not depend on the order of its sites or kinds."""
    count, x, draws = joint.members, joint.x, joint.in_sets(joint.draws)
    units = np.array([site.replicates.units if site.replicates else np.inf for site in joint.sites])
    seen, f1, f2 = (joint.by_site(each) for each in (x > 0, x == 1, x == 2))
    of_sites = np.array(
        [
            np.log(joint.draws),
            np.log(seen),
            np.log((f1 + 0.5) / joint.draws),
            np.log((f1 + 0.5) / (f2 + 0.5)),
            f1 / seen,
            np.log(joint.by_site(joint.shares**2) * seen),
        ]
    ).reshape(6, -1, count)
    of_units = np.array(
        [
            joint.presence / joint.sizes**0.5,
            units**-0.5,
            np.log(joint.by_site(joint.clumps / x) / joint.by_site(1 / x)),
            np.log(joint.by_site(joint.clumps * joint.shares)),
        ]
    ).reshape(4, -1, count)
    plain = [*of_sites.mean(axis=2), *of_sites.std(axis=2), *of_units.mean(axis=2)]
    sites = np.full((len(draws), 2), [np.log(count), 1 / count])
    return np.column_stack([sites, *plain, *_by_class(joint)])


def _by_class(joint: Joint) -> list[Floats]:
    """Say how far a kind's draws keep to one site: 0 at identical sites, 1 at disjoint ones."""
    count, draws, totals = joint.members, joint.in_sets(joint.draws), joint.totals
    parts = draws / draws.sum(axis=1, keepdims=True)
    cell = joint.set_of_pattern * len(EDGES) + EDGES.searchsorted(totals, side="right") - 1

    def added(values: Any) -> Floats:
        sums = np.bincount(cell, joint.f * values, len(draws) * len(EDGES))
        return np.asarray(sums.reshape(len(draws), -1), float)

    every = added(1)
    kinds, pairs = every[:, 1:], joint.x * (joint.x - 1)
    together, weighted = (
        added(joint.by_pattern(each) / np.maximum(totals * (totals - 1), 1))[:, 1:]
        for each in (pairs, pairs / parts.ravel()[joint.site])
    )
    by_chance = (parts**2).sum(axis=1, keepdims=True)
    typical = np.maximum(added(totals)[:, 1:] / np.maximum(kinds, 1), 2)
    # The sites that a kind would miss, and those that it would reach, if all were alike.
    reached = count - ((1 - parts[:, None]) ** typical[..., None]).sum(axis=2)
    missed = (kinds * reached - added(joint.homes)[:, 1:]) / (reached - 1 + 1e-3)
    excess = [
        (together - kinds * by_chance) / (1 - by_chance + 1e-3),
        (weighted - kinds) / (count - 1),
        missed,
        added(joint.homes == 1)[:, 1:],
    ]
    scores = [np.arcsinh(each / (kinds + 1)) for each in excess]
    return [np.sqrt(every / every.sum(axis=1, keepdims=True)), (kinds + 1) ** -0.5, *scores]


def quantiles(
    parameters: Mapping[str, Any], signs: Any, z: float, q: int, xp: Any = np
) -> tuple[Any, Any, Any]:
    """Return the error's median and limits. Training passes PyTorch as `xp`.

    Signs are kept within the range that training met. Morisita's estimate needs no correction.
    """
    hidden = signs.clip(parameters["least"], parameters["most"]) - parameters["mean"]
    hidden = hidden / parameters["spread"]
    for layer in range(LAYERS):
        hidden = hidden @ parameters[f"weights{layer}"] + parameters[f"bias{layer}"]
        if layer < LAYERS - 1:
            hidden = hidden * (0.5 + 0.5 * xp.tanh(hidden / 2))
    middle = hidden[:, 0] * (q != 2)
    powers = 1.5 + xp.tanh(hidden[:, 3:])
    margins = xp.exp(hidden[:, 1:3].clip(-9, 3) - 1) * (z / Z95) ** powers
    return middle, middle - margins[:, 0], middle + margins[:, 1]


def by_order(saved: Mapping[str, Floats]) -> Parameters:
    found: dict[str, dict[str, Floats]] = {}
    for key in saved:
        q, name = key.split()
        found.setdefault(q, {})[name] = saved[key].astype(float)
    return found


@cache
def _trained() -> Parameters:
    with np.load(PARAMETERS) as saved:
        return by_order(saved)
