"""How much do sites have in common, counting the kinds that their samples missed?

The number shared, Sørensen's index and Jaccard's compare the lists of kinds. Horn's index and
Morisita-Horn compare the kinds' shares, and every site weighs the same, whatever its sample's size.
The last four are one minus `beta`'s dissimilarities at q = 0, 1 and 2, for whole populations.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, inf, nan

import numpy as np

from unseen.measures import overlap_bounds as bounds
from unseen.measures.batch import Row, Table
from unseen.measures.joint import (
    Joint,
    LabelledSites,
    SiteCounts,
    Units,
    aligned,
    survey_of_sites,
    without_empty,
)
from unseen.measures.overlap_bounds import Measured
from unseen.measures.overlap_model import corrected, signs_of
from unseen.values.arguments import check_confidence, choose
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate
from unseen.values.notes import Note

LOWER_BOUND = Note(
    "lower-bound",
    "The number shared is a lower bound: any number of very rare kinds may be shared too.",
)
ASSUMED_TAIL = Note(
    "assumed-tail",
    "Sørensen and Jaccard count kinds too rare to see, so their limits rest on an assumed tail. "
    "Horn and Morisita-Horn hardly do, and nor does beta, at a stated coverage.",
)
WITHHELD = Note(
    "needs-rare-kinds",
    "Shared kinds, Sørensen and Jaccard need the rarest classes, so they are withheld.",
)
AS_KEPT = Note("as-kept", "Horn and Morisita-Horn describe the counts that were kept.")
BY_KINDS = {"shared": LOWER_BOUND, "sorensen": ASSUMED_TAIL, "jaccard": ASSUMED_TAIL}
INDICES = (*BY_KINDS, "horn", "morisita-horn")
MOST_PAIRS = 500_000
# Pairs are worked out together until they hold this many counts, which stay in the cache.
TOGETHER = 2**16


@dataclass(frozen=True, eq=False)
class Overlap(Estimate):
    """An Estimate that also gives the index of the samples as they stand."""

    observed: float = nan


def overlap(
    sites: LabelledSites,
    index: str,
    *,
    units: Units = None,
    method: str | None = None,
    confidence: float = 0.95,
) -> Overlap:
    """Estimate one of the `INDICES` for the populations behind two or more samples.

    Parameters
    ----------
    sites
        A Survey, or a {kind: count} for each name. Empty sites are left out. A kind that is spelt
        differently at two sites counts as two kinds.
    index
        "shared", "sorensen", "jaccard", "horn" or "morisita-horn".
    units
        The number of sampling units, for all sites or for each, if the counts are frequencies.
    method
        "chao" gives SpadeR's values, with wider limits that need no model.
    confidence
        The level of the interval.

    References
    ----------
    Morisita (1959); Horn (1966); Chao et al. (2008); Pan, Chao and Foissner (2009).

    Examples
    --------
    >>> pond = {"newt": 9, "frog": 5, "toad": 1, "eel": 1}
    >>> bog = {"newt": 1, "frog": 6, "toad": 2, "adder": 4}
    >>> similarity = overlap({"pond": pond, "bog": bog}, "sorensen", method="chao")
    >>> similarity.observed, round(similarity.value, 2)
    (0.75, 0.64)
    """
    [row] = overlap_table(sites, [index], units=units, method=method, confidence=confidence)
    value, low, high = row["value"], row["low"], row["high"]
    return Overlap(value, low, high, index, row["notes"], confidence, row["observed"])


def overlap_table(
    sites: LabelledSites,
    indices: Sequence[str] = INDICES,
    *,
    pairs: bool = False,
    units: Units = None,
    method: str | None = None,
    confidence: float = 0.95,
    progress: Callable[[float], object] | None = None,
) -> Table:
    """Give a row for each index: of all the sites together or, with `pairs`, of every two.

    Parameters
    ----------
    sites, units, method, confidence
        As for `overlap`.
    indices
        The indices to give, by default all five.
    pairs
        Take every two sites. A pair with an empty site gets rows of NaN and a note.
    progress
        Is told the share of the pairs that is done.

    References
    ----------
    Morisita (1959); Horn (1966); Chao et al. (2008); Pan, Chao and Foissner (2009).

    Examples
    --------
    >>> sites = {"a": [9, 5, 2], "b": [4, 0, 7], "c": [0, 0, 0]}
    >>> overlap_table(sites, ["shared"], pairs=True).column("value")
    [2.0, nan, nan]
    """
    names = [indices] if isinstance(indices, str) else indices
    for name in names:
        choose(dict.fromkeys(INDICES), name, "index")
    check_confidence(confidence)
    survey = survey_of_sites(sites, units)
    if pairs and comb(len(survey.names), 2) > MOST_PAIRS:
        raise InputError(
            f"{len(survey.names):,} sites make more than the limit of {MOST_PAIRS:,} pairs. "
            "Pool the sites into groups, or take fewer at a time."
        )
    found, chao = aligned(survey), choose({"default": False, "chao": True}, method or "default")
    if not pairs or len(found) < 2:
        present, notes = without_empty(found)
        if len(present) < 2:
            raise InputError(f"Overlap needs two or more sites with counts; found {len(present)}.")
        [numbers] = _measured([present], names, confidence, chao)
        return Table(_rows({"sites": len(present)}, present, notes, names, numbers))
    table, rows = Table(), comb(len(found), 2) * len(names)
    for batch in _batches(found):
        whole = [present for _, present, notes in batch if not notes]
        answers = iter(_measured(whole, names, confidence, chao) if whole else [])
        for label, present, notes in batch:
            if notes:
                blank = dict.fromkeys(Measured._fields, nan)
                table += (label | {"index": name, **blank, "notes": notes} for name in names)
            else:
                table += _rows(label, present, (), names, next(answers))
        if progress and rows:
            progress(len(table) / rows)
    return table


def _batches(
    found: dict[str, SiteCounts | None],
) -> Iterator[list[tuple[Row, list[SiteCounts], tuple[Note, ...]]]]:
    """List the pairs, each with its label, its sites with counts, and notes on the empty ones."""
    batch: list[tuple[Row, list[SiteCounts], tuple[Note, ...]]] = []
    counts = 0
    for first, second in combinations(found, 2):
        present, notes = without_empty({first: found[first], second: found[second]})
        batch.append(({"first": first, "second": second}, present, notes))
        counts += sum(len(site.kinds) for site in present)
        if counts >= TOGETHER:
            yield batch
            batch, counts = [], 0
    yield batch


def _measured(
    sets: Sequence[Sequence[SiteCounts]], names: Sequence[str], confidence: float, chao: bool
) -> list[list[list[float]]]:
    """Return the fields of `Measured`, for each set and index."""
    joint, found = Joint.of_sets(sets), dict[str, Measured]()
    needed = {"sorensen" if name == "jaccard" else name for name in names}
    if "shared" in needed or (chao and "sorensen" in needed):
        found["shared"] = bounds.shared(joint, confidence)
    needed.discard("shared")
    if chao:
        published: dict[str, Callable[[], Measured]] = {
            "sorensen": lambda: bounds.sorensen(joint, found["shared"], confidence),
            "horn": lambda: bounds.horn(joint, confidence),
            "morisita-horn": lambda: bounds.morisita_horn(joint, confidence, by_units=False),
        }
        found |= {name: published[name]().within_one() for name in needed}
    elif needed:
        signs = signs_of(joint)
        found |= {name: corrected(joint, name, signs, confidence).within_one() for name in needed}
    if "jaccard" in names:
        count = joint.members
        found["jaccard"] = Measured(*(c / (count - (count - 1) * c) for c in found["sorensen"]))
    numbers = np.reshape([found[name] for name in names], (len(names), 4, len(sets)))
    return list(numbers.transpose(2, 0, 1).tolist())


def _rows(
    label: Row,
    sites: Sequence[SiteCounts],
    notes: tuple[Note, ...],
    names: Sequence[str],
    numbers: list[list[float]],
) -> Iterator[Row]:
    notes += tuple(note for site in sites for note in site.notes)
    filtered = any(site.diagnosis.filtered for site in sites)
    for name, (observed, value, low, high) in zip(names, numbers, strict=True):
        if name not in BY_KINDS:
            remarks = (AS_KEPT,) * filtered
        elif filtered:
            low, high = (observed, inf) if name == "shared" else (0.0, 1.0)
            value, remarks = nan, (WITHHELD,)
        else:
            remarks = (BY_KINDS[name],)
        band = {"observed": observed, "value": value, "low": low, "high": high}
        yield label | {"index": name, **band, "notes": notes + remarks}
