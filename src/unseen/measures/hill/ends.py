"""Tie beta's curve to its end, the populations' beta, so that the two tell one story."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from unseen.measures.hill.margins import Draws
from unseen.measures.hill.population import ORDERS, beta_of
from unseen.measures.joint import Joint, SiteCounts
from unseen.values.arguments import Floats


class End(NamedTuple):
    """One set of sites. Arrays go by `ORDERS` and field (value, low, high).

    The methods take and return a curve's bands, by order, measure, field and coverage.
    """

    sites: Sequence[SiteCounts]
    beta: Floats
    kept: Floats | None
    """Where sites add up plots, the part of log beta that is not owed to clumps."""

    def without_clumps(self, bands: Floats, orders: Sequence[float]) -> Floats:
        """Clumps make samples differ more than their sites. Take off their part of log beta."""
        if self.kept is None:
            return bands
        kept = np.transpose([np.interp(orders, ORDERS, field) for field in self.kept.T])
        # Each limit is the wider of two. One is for the part that is kept, which may pass 1.
        value, _, highest = np.log(bands[:, 2, :, None]).swapaxes(0, 1)
        parts = np.exp(np.minimum(value * kept[..., None], np.fmax(highest, value)))
        # The other is the curve's own, moved whole: the luck of sampling stays when clumps go.
        own = np.maximum(bands[:, 2] / bands[:, 2, :1] * parts[:, :1], 1)
        low, high = np.fmin(own, parts).min(axis=1), np.fmax(own, parts).max(axis=1)
        return _with_beta(bands, np.stack([parts[:, 0], low, high], axis=1))

    def approached(self, bands: Floats, orders: Sequence[float], closed: Floats) -> Floats:
        """Move log beta part of the way to its end, at each order that has one."""
        beta = bands[:, 2].copy()
        for own, q in zip(beta, orders, strict=True):
            if q in ORDERS:
                own *= (self.beta[int(q), :, None] / own) ** closed
        return _with_beta(bands, beta)


def _with_beta(bands: Floats, beta: Floats) -> Floats:
    """Alpha gives way, since gamma rests on more draws."""
    gamma, alpha, before = bands.swapaxes(0, 1)
    alpha = alpha * np.nan_to_num(before / beta, nan=1)[:, :1]
    return np.stack([gamma, alpha, beta], axis=1)


def site_counts(samples: Mapping[str, Any]) -> dict[str, SiteCounts]:
    """Take the counts of each `Related` sample that is not empty."""
    return {
        name: SiteCounts(
            name, s.part.kinds, s.part.counts.astype(np.int64), s.diagnosis, s.units_of_part
        )
        for name, s in samples.items()
        if s is not None
    }


def ends(
    whole: Mapping[str, SiteCounts], sets: Sequence[Sequence[str]], confidence: float
) -> Iterator[End]:
    """Yield the End of each set of sites."""
    plain = {name: replace(site, replicates=None) for name, site in whole.items()}

    def betas(sites: Mapping[str, SiteCounts]) -> Iterator[Floats]:
        for joint in Joint.batches([sites[name] for name in names] for names in sets):
            yield from np.moveaxis(beta_of(joint, ORDERS, confidence), 2, 0)

    lonely = {
        name: Draws(site.counts.astype(float), None, site.replicates).lonely
        for name, site in whole.items()
        if site.in_plots
    }
    by_draws = betas(plain) if lonely else repeat(np.empty(0))
    for names, beta, other in zip(sets, betas(whole), by_draws, strict=False):
        sites, kept = [whole[name] for name in names], None
        if own := [lonely[name] for name in names if name in lonely]:
            kept = _part_of(np.log(beta[:, 1:]), np.log(other[:, 1:2]))
            kept[0] = _kept_of_lists(sites, beta[0, 0], *np.sum(own, axis=0))
        yield End(sites, beta[:, 1:], kept)


def _kept_of_lists(sites: Sequence[SiteCounts], beta: float, found: float, due: float) -> Floats:
    """A kind in just one plot might as well have been missed, and so seem unshared.

    The curve allows only for as many as are `due` with independent draws. So the similarity behind
    the observed `beta` is raised for the rest, and its limits for none or thrice as many.
    """
    entries, apart = sum(len(site.kinds) for site in sites), np.log(beta) / np.log(len(sites))
    gain = ((entries - due + 1) / (entries - found + 1)) ** np.array([1, 3, 0])
    return _part_of(1 - gain * (1 - apart), apart)


def _part_of(part: Floats, whole: Floats) -> Floats:
    """Only the upper limit may pass 1."""
    return np.where(whole < 1e-9, 1, part / np.maximum(whole, 1e-9)).clip(0, [1, 1, np.inf])
