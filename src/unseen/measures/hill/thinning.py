"""Bring the samples of several sites to one size, and pool them."""

from collections.abc import Sequence

import numpy as np

from unseen.measures.hill.items import Part
from unseen.values.arguments import Integers
from unseen.values.errors import InputError, MethodError

# NumPy's hypergeometric draws stop here.
MOST_DRAWS = 10**9

Kept = tuple[Part, Integers]
"""What is left of a sample, and the places that its kinds had."""


def thinned(part: Part, size: int, copies: int, generator: np.random.Generator) -> list[Kept]:
    """Draw `size` draws or units, so many times over."""
    x = part.counts.astype(np.int64)
    if (part.units or x.sum()) == size:
        return [(part, np.arange(len(x)))] * copies
    if (part.units or x.sum()) >= MOST_DRAWS:
        raise MethodError(f"Samples of unequal sizes must be smaller than {MOST_DRAWS:,}.")
    if part.units and part.cells:
        unit, kind = part.cells
        orders = (generator.permutation(part.units) for _ in range(copies))
        return [first_units(part._replace(cells=(order[unit], kind)), size) for order in orders]
    if part.units:
        drawn = generator.hypergeometric(x, part.units - x, size, (copies, len(x)))
    else:
        drawn = generator.multivariate_hypergeometric(x, size, copies)
    return [_left(part, counts, part.units and size, None) for counts in drawn]


def first_units(part: Part, units: int) -> Kept:
    if not part.units:
        return part, np.arange(len(part.kinds))
    if not part.cells:
        raise InputError(
            "iNEXT.beta3D lays the sites' units over one another, which frequencies do not allow. "
            "Give the table of kinds by units, or use the default method."
        )
    unit, kind = (each[part.cells[0] < units] for each in part.cells)
    return _left(part, np.bincount(kind, minlength=len(part.kinds)), units, (unit, kind))


def _left(
    part: Part, counts: Integers, units: int | None, cells: tuple[Integers, Integers] | None
) -> Kept:
    (places,) = counts.nonzero()
    if not len(places):
        raise MethodError(
            "A site has too few occupied units to be brought to the smallest's number."
        )
    cells = cells and (cells[0], np.searchsorted(places, cells[1]))
    return Part(part.kinds[places], counts[places].astype(float), units, cells), places


def pooled(parts: Sequence[Part], sites: int, overlaid: bool) -> tuple[list[Part], Integers]:
    """Add up each run of so many `sites`. Also return each entry's place in all the sums.

    Units that are `overlaid` become one with those in the same place at the other sites.
    """
    lengths, kinds = [len(part.kinds) for part in parts], np.concatenate([p.kinds for p in parts])
    copies, top, units = len(parts) // sites, kinds.max() + 1, parts[0].units
    copy = np.repeat(np.arange(len(parts)) // sites, lengths)
    keys, place = np.unique(copy * top + kinds, return_inverse=True)
    counts = np.bincount(place, np.concatenate([part.counts for part in parts])).astype(float)
    edges, kinds = np.searchsorted(keys, np.arange(copies + 1) * top).tolist(), keys % top
    spans = list(map(slice, edges, edges[1:]))
    listed = [part.cells for part in parts if part.cells]
    if not units or len(listed) < len(parts):
        return [Part(kinds[span], counts[span], units and units * sites) for span in spans], place
    starts, found = np.cumsum([0, *lengths]), []
    for first, span in zip(range(0, len(parts), sites), spans, strict=True):
        own, width = range(first, first + sites), span.stop - span.start
        unit = np.concatenate([listed[i][0] + (i - first) * units * (not overlaid) for i in own])
        kind = place[np.concatenate([listed[i][1] + starts[i] for i in own])] - span.start
        unit, kind = np.divmod(np.unique(unit * width + kind), width)
        total = units if overlaid else units * sites
        found.append(Part(kinds[span], np.bincount(kind).astype(float), total, (unit, kind)))
    return found, place
