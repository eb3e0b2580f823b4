"""The default for Sørensen, Horn and Morisita-Horn: correct an estimate by what the counts show.

Bounds must allow for every community, and are wide. So a small network reads how the kinds of each
total count are spread over the sites, and gives the quantiles of the estimate's error, in units of
its doubt. That doubt vanishes as samples grow complete. `python -m training.overlap` fits it.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from unseen.forecasting.network import Z95
from unseen.measures.joint import Joint, dissimilarity
from unseen.measures.overlap_bounds import Measured, horn, morisita_horn
from unseen.values.arguments import Floats
from unseen.values.estimate import normal_quantile

PARAMETERS = Path(__file__).with_suffix(".npz")
# The least total count in each class of kinds.
EDGES = np.array([1, 2, 3, 4, 6, 10, 20, 50, 200])
LAYERS = 3


class Start(NamedTuple):
    """What is to be corrected, for each set. For Sørensen, the scale is 1 − ln β/ln N at q = 0."""

    observed: Floats
    centre: Floats
    doubt: Floats
    signs: Floats


def corrected(joint: Joint, index: str, signs: Floats, confidence: float) -> Measured:
    """Estimate an index for each set, given the sets' `signs_of`."""
    start = start_of(joint, index, signs)
    errors = quantiles(_trained()[index], start.signs, normal_quantile(confidence), index)
    found = np.clip([start.observed, *(start.centre + start.doubt * each for each in errors)], 0, 1)
    # Nothing that was seen says that such sites share anything.
    found[1:3] *= found[0] > 0
    if index == "sorensen":
        found = 1 - dissimilarity(joint.members ** (1 - found), joint.members, 1)
    return Measured(*found)


def start_of(joint: Joint, index: str, signs: Floats) -> Start:
    if index == "sorensen":
        observed, centre, doubt, *own = _by_chao(joint)
    else:
        found = horn(joint, 0.95) if index == "horn" else morisita_horn(joint, 0.95, by_units=True)
        observed, value, low, high = found
        doubt = np.minimum(high - low, 1) + 1e-9
        centre = (low.clip(0) + np.minimum(high, 1)) / 2 if index == "horn" else value.clip(0, 1)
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
    parameters: Mapping[str, Any], signs: Any, z: float, index: str, xp: Any = np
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
    middle = hidden[:, 0] * (index != "morisita-horn")
    powers = 1.5 + xp.tanh(hidden[:, 3:])
    margins = xp.exp(hidden[:, 1:3].clip(-9, 3) - 1) * (z / Z95) ** powers
    return middle, middle - margins[:, 0], middle + margins[:, 1]


@cache
def _trained() -> dict[str, dict[str, Floats]]:
    found: dict[str, dict[str, Floats]] = {}
    with np.load(PARAMETERS) as saved:
        for key in saved:
            index, name = key.split()
            found.setdefault(index, {})[name] = saved[key].astype(float)
    return found
