"""How much do sites have in common, counting the kinds that their samples missed?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, inf, nan

from unseen.measures.batch import Row, Table
from unseen.measures.joint import Joint, LabelledSites, Site, Units, aligned, without_empty
from unseen.measures.overlap.kinds import HIDDEN, Measured, by_kinds
from unseen.measures.overlap.shares import horn, morisita_horn
from unseen.values.arguments import choose
from unseen.values.errors import InputError
from unseen.values.estimate import Estimate, normal_quantile
from unseen.values.notes import Note

LOWER_BOUND = Note(
    "lower-bound",
    "The number shared is a lower bound: any number of very rare kinds may be shared too.",
)
ASSUMED_TAIL = Note(
    "assumed-tail",
    f"The limits of Sørensen and Jaccard assume that no site hides over {HIDDEN} times as many "
    "kinds as Chao's upper limit. Horn and Morisita-Horn need no such assumption.",
)
WITHHELD = Note(
    "needs-rare-kinds",
    "Shared kinds, Sørensen and Jaccard need the rarest classes, so they are withheld.",
)
AS_KEPT = Note("as-kept", "Horn and Morisita-Horn describe the counts that were kept.")
BY_KINDS = {"shared": LOWER_BOUND, "sorensen": ASSUMED_TAIL, "jaccard": ASSUMED_TAIL}
BY_SHARES = {"horn": horn, "morisita-horn": morisita_horn}
INDICES = (*BY_KINDS, *BY_SHARES)
MOST_PAIRS = 500_000


@dataclass(frozen=True, eq=False)
class Overlap(Estimate):
    """An Estimate that also gives the index of the samples as they stand."""

    observed: float = nan


def overlap(
    sites: LabelledSites, index: str, *, units: Units = None, confidence: float = 0.95
) -> Overlap:
    """Estimate one of the `INDICES` for the populations behind two or more samples.

    `sites` is what `unseen.read_counts` returns, or a {kind: count} for each name. Give `units`
    if these are frequencies in sampling units. Empty sites are left out. A kind that is spelt
    differently at two sites counts as two kinds.

    >>> pond = {"newt": 9, "frog": 5, "toad": 1, "eel": 1}
    >>> bog = {"newt": 1, "frog": 6, "toad": 2, "adder": 4}
    >>> similarity = overlap({"pond": pond, "bog": bog}, "sorensen")
    >>> similarity.observed, round(similarity.value, 2)
    (0.75, 0.64)
    """
    [row] = overlap_table(sites, [index], units=units, confidence=confidence)
    value, low, high = row["value"], row["low"], row["high"]
    return Overlap(value, low, high, index, row["notes"], confidence, row["observed"])


def overlap_table(
    sites: LabelledSites,
    indices: Sequence[str] = INDICES,
    *,
    pairs: bool = False,
    units: Units = None,
    confidence: float = 0.95,
) -> Table:
    """Give a row for each index: of all the sites together or, with `pairs`, of every two.

    A pair with an empty site gets rows of NaN and a note.

    >>> sites = {"a": [9, 5, 2], "b": [4, 0, 7], "c": [0, 0, 0]}
    >>> overlap_table(sites, ["shared"], pairs=True).column("value")
    [2.0, nan, nan]
    """
    names = [indices] if isinstance(indices, str) else indices
    for name in names:
        choose(dict.fromkeys(INDICES), name, "index")
    z, found = normal_quantile(confidence), aligned(sites, units)
    if not pairs or len(found) < 2:
        joint, notes = _together(found)
        return Table({"sites": len(joint.sites)} | row for row in _rows(joint, notes, names, z))
    if comb(len(found), 2) > MOST_PAIRS:
        raise InputError(
            f"{len(found):,} sites make more than the limit of {MOST_PAIRS:,} pairs. "
            "Pool the sites into groups, or take fewer at a time."
        )
    table = Table()
    for first, second in combinations(found, 2):
        present, notes = without_empty({name: found[name] for name in (first, second)})
        pair = None if notes else Joint.of(present)
        table += ({"first": first, "second": second} | row for row in _rows(pair, notes, names, z))
    return table


def _together(found: dict[str, Site | None]) -> tuple[Joint, tuple[Note, ...]]:
    present, notes = without_empty(found)
    if len(present) < 2:
        raise InputError(f"Overlap needs two or more sites with counts; found {len(present)}.")
    return Joint.of(present), notes


def _rows(
    joint: Joint | None, notes: tuple[Note, ...], names: Sequence[str], z: float
) -> Iterator[Row]:
    if joint is None:
        blank = dict.fromkeys(Measured._fields, nan)
        yield from ({"index": name, **blank, "notes": notes} for name in names)
        return
    kinds = by_kinds(joint, z) if BY_KINDS.keys() & names else {}
    for name in names:
        if name in BY_SHARES:
            measured, remarks = BY_SHARES[name](joint, z), (AS_KEPT,) * joint.filtered
        elif joint.filtered:
            observed = kinds[name].observed
            limits = (observed, inf) if name == "shared" else (0, 1)
            measured, remarks = Measured(observed, nan, *limits), (WITHHELD,)
        else:
            measured, remarks = kinds[name], (BY_KINDS[name],)
        numbers = dict(zip(Measured._fields, map(float, measured), strict=True))
        yield {"index": name, **numbers, "notes": notes + joint.notes + remarks}
