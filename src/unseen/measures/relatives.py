"""Phylogenetic and functional diversity: give samples a tree or traits, and ask as for species.

References
----------
Chao, A. et al. (2021). Measuring temporal change in alpha diversity. Methods in Ecology and
Evolution 12, 1926-1940.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unseen.measures.hill.items import Branches, Groups, Kinship, Part, Unrelated
from unseen.measures.hill.related import RelatedShares, RelatedSpectrum, few_units
from unseen.measures.joint import LabelledSites, survey_of_sites
from unseen.values.arguments import Floats, Integers, as_numbers
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.notes import Note, SharedNote, listing, number_of
from unseen.values.relatives import Distances, Traits, Tree, places_among
from unseen.values.replicates import Replicates
from unseen.values.survey import Samples, Survey

# Tips whose depths differ by less than this part of the greatest are of one age.
ULTRAMETRIC = 1e-3
THRESHOLDS = np.linspace(1e-8, 1, 50)
# Every pair of kinds has a distance.
MOST_KINDS = 10_000


def with_tree(
    sites: LabelledSites,
    tree: Tree,
    *,
    reference_time: float | str | None = None,
    mean: bool = False,
    drop_missing: bool = False,
) -> Samples[Any]:
    """Return samples whose Hill numbers are phylogenetic, in the units of the branch lengths.

    Pass them to `diversity`, `diversity_table`, `curves`, `compare`, `rarefy`, `beta` or a plot.
    Order 0 is Faith's PD.

    Parameters
    ----------
    sites
        A Survey, or a {kind: count} for each name.
    tree
        What `read_tree` gives.
    reference_time
        How far back from the tips branches count, or "root". By default they count back to the
        common ancestor of all the kinds seen.
    mean
        Divide by that time, which gives effective lineages.
    drop_missing
        Leave out the kinds that the tree lacks. Otherwise they are refused.

    References
    ----------
    Faith (1992); Chao et al. (2021).

    Examples
    --------
    >>> from unseen import diversity, read_tree
    >>> tree = read_tree("((oak:1,beech:1):2,pine:3);")
    >>> sites = with_tree({"wood": {"oak": 5, "beech": 2, "pine": 1}}, tree)
    >>> round(diversity(sites["wood"], q=0, method="observed").value, 6)
    7.0
    """
    if not isinstance(tree, Tree):
        raise InputError("tree must be a Tree. Pass unseen.read_tree(path).")
    survey, places, notes = _matched(sites, tree.names, "the tree", drop_missing)
    nodes = np.where(places < 0, -1, tree.tips[places])
    lengths, time, least, note = _back_to(tree, nodes[places >= 0], reference_time)
    scale = time if mean else 1
    kinship = Branches(tree, lengths / scale, least / scale)
    measure = "Effective lineages" if mean else "Branch length"
    return _Relation(kinship, nodes, measure, (*notes, note)).samples(survey)


def with_traits(
    sites: LabelledSites,
    traits: Traits | Distances,
    *,
    tau: float | str | None = None,
    drop_missing: bool = False,
) -> Samples[Any]:
    """Return samples whose Hill numbers count effective functional groups. Use as `with_tree`.

    Parameters
    ----------
    sites
        A Survey, or a {kind: count} for each name.
    traits
        What `read_traits` or `read_distances` gives.
    tau
        Kinds at this distance or more are wholly distinct, and closer ones partly alike. "mean" is
        the mean distance between two draws of all the samples. By default the answer is the mean
        over 50 thresholds from 0 to 1, or to the largest distance if that is more.
    drop_missing
        Leave out the kinds that have no traits. Otherwise they are refused.

    References
    ----------
    Chao et al. (2019); Chao et al. (2021).

    Examples
    --------
    >>> from unseen import diversity, read_traits
    >>> birds = read_traits({"tit": {"mass": 10}, "wren": {"mass": 10}, "jay": {"mass": 160}})
    >>> sites = with_traits({"wood": {"tit": 5, "wren": 2, "jay": 1}}, birds, tau=0.5)
    >>> round(diversity(sites["wood"], q=0, method="observed").value, 6)
    2.0
    """
    if not isinstance(traits, Traits | Distances):
        raise InputError("Pass unseen.read_traits(path) or unseen.read_distances(path).")
    source = "the traits" if isinstance(traits, Traits) else "the distances"
    survey, places, notes = _matched(sites, traits.names, source, drop_missing)
    rows, matched = np.unique(places[places >= 0], return_inverse=True)
    if len(rows) > MOST_KINDS:
        raise InputError(f"Traits can relate at most {MOST_KINDS:,} kinds; found {len(rows):,}.")
    places[places >= 0], distances = matched, traits.between(rows)
    if tau is None:
        top = max(float(traits.matrix.max()), 1) if isinstance(traits, Distances) else 1
        thresholds = THRESHOLDS * top
        text = f"Functional diversity is the mean over thresholds from 0 to {readable(top)}."
        note = SharedNote("threshold-area", text, largest=top)
    else:
        if tau == "mean":
            table = survey.matrix
            p = np.bincount(places[table.indices], table.data / table.data.sum(), len(rows))
            tau = max(float(p @ distances @ p), THRESHOLDS[0])
        thresholds = np.array([_positive(tau, "tau", "mean")])
        text = f"Kinds at a distance of {thresholds[0]:g} or more count as wholly distinct."
        note = SharedNote("threshold", text, tau=float(thresholds[0]))
    notes = (*notes, note)
    related = _Relation(Groups(distances, thresholds), places, "Functional groups", notes)
    return related.samples(replace(survey, notes=(*survey.notes, *getattr(traits, "notes", ()))))


def unrelated(sites: LabelledSites) -> Samples[Any]:
    """Return the same kind of samples as `with_tree` does, for plain species."""
    survey = survey_of_sites(sites, amounts=True)
    # Kinds stand in an order that their counts give, so thinning does not go by the table's rows.
    codes = survey.matrix.T @ np.sqrt(np.arange(len(survey.names)) + np.pi) if survey else []
    places = np.argsort(np.argsort(codes, kind="stable"))
    return _Relation(Unrelated(), places, "Kinds", ()).samples(survey)


def _positive(number: float | str, name: str, word: str) -> float:
    if isinstance(number, str) or np.ndim(number) or not as_numbers(number, name) > 0:
        raise InputError(f"{name} must be a number above 0, or {word!r}; found {number!r}.")
    return float(number)


def _matched(
    sites: LabelledSites, names: Any, source: str, drop_missing: bool
) -> tuple[Survey, Integers, tuple[Note, ...]]:
    """Place each kind among `names`. One that was never seen needs no place."""
    survey = survey_of_sites(sites, amounts=True)
    if not survey:
        raise InputError("Every sample is empty. At least one kind must have been seen.")
    labels, draws = list(survey.kinds), np.bincount(survey.kind, survey.count, len(survey.kinds))
    seen, places = np.flatnonzero(draws), np.full(len(labels), -1)
    places[seen] = places_among(names, (labels[kind] for kind in seen.tolist()), source)
    if not len(lost := seen[places[seen] < 0]):
        return survey, places, ()
    missing = [str(labels[kind]) for kind in lost[np.argsort(-draws[lost], kind="stable")]]
    if len(lost) == len(seen):
        raise InputError(
            f"No kind is in {source}. The counts name {listing(missing, 3)}, and {source} "
            f"{listing(names, 3)}."
        )
    what = f"{number_of(len(missing), 'kind')} missing from {source}"
    share = float(draws[lost].sum() / draws.sum())
    if not drop_missing:
        raise InputError(
            f"Found {what}, with {share:.1%} of the counts: {listing(missing, 20)}. Mend the "
            "names, or leave those kinds out with --drop-missing (drop_missing=True)."
        )
    kept = places[survey.kind] >= 0
    entries = {name: getattr(survey, name)[kept] for name in ("kind", "unit", "count")}
    text = f"Left out {what}, with {share:.1%} of the counts: {listing(missing)}."
    note = SharedNote("kinds-left-out", text, kinds=missing, share=share)
    return replace(survey, **entries), places, (note,)


def _back_to(
    tree: Tree, seen: Integers, time: float | str | None
) -> tuple[Floats, float, float, Note]:
    """Cut the branches off at the reference time, or add a stem up to it.

    Return their lengths, that time, and the way from there to the nearest tip seen.
    """
    depth, ancestor = tree.depth, tree.ancestor(seen)
    tips = depth[seen]
    if time == "root" or tips.max() == depth[ancestor]:
        ancestor = 0
    dated = np.ptp(tips) <= ULTRAMETRIC * (tips.max() - depth[ancestor])
    start, whence = (
        depth[ancestor],
        "the common ancestor of the kinds seen" if ancestor else "the root",
    )
    if time is not None and time != "root":
        start, whence = tips.max() - _positive(time, "The reference time", "root"), "the time given"
        if not dated:
            raise InputError(
                "The tips are not all of one age, so no time lies before them all. Leave the "
                "reference time out, or give 'root'."
            )
    age = float((tips.max() if dated else tips.mean()) - start)
    if not age > 0:
        raise InputError("The branches to the kinds seen all have a length of 0.")
    lengths = np.clip(depth - start, 0, tree.length)
    lengths[0] = max(-start, 0)
    text = f"Branches count back to {whence}: a reference time of {age:.6g}."
    if not dated:
        text = (
            f"Branches count back to {whence}. The tree is not ultrametric, so the reference time "
            f"is the mean distance from there to the tips seen, {age:.6g}."
        )
    note = SharedNote("reference-time", text, time=age, ultrametric=bool(dated))
    return lengths, age, max(float(tips.min() - start), 0), note


@dataclass(frozen=True)
class _Relation:
    kinship: Kinship
    places: Integers
    """Each kind's place in the kinship."""
    measure: str
    notes: tuple[Note, ...]

    def samples(self, survey: Survey) -> Samples[Any]:
        counted = survey.count.dtype.kind != "f" or survey.by_presence
        survey = replace(survey, ordered=False)
        plain: Samples[Any] = survey.samples() if counted else survey.shares()
        by_unit = replace(survey, independent=False) if survey.independent else survey
        found = {
            name: self._sample(survey, place, plain[name], by_unit) if name in plain else None
            for place, name in enumerate(survey.names)
        }
        return Samples(found, survey.notes, survey.unread, survey.plans)

    def _sample(self, survey: Survey, place: int, plain: Any, by_unit: Survey) -> Any:
        span = slice(*survey.matrix.indptr[place : place + 2])
        kinds, counts = self.places[survey.matrix.indices[span]], survey.matrix.data[span]
        order, units = np.argsort(kinds, kind="stable"), survey.efforts[place]
        divisor = plain.diagnosis.divisor if hasattr(plain, "diagnosis") else 1
        own = getattr(plain, "replicates", None)
        replicates, cells = own or (by_unit.replicates(place) if units else None), None
        if replicates:
            unit, kind, times = replicates.cells
            kind = np.argsort(order)[kind]
            cells = (unit, kind) if units else None
            replicates = Replicates(
                unit, kind, None if units else times / divisor, replicates.units
            )
        elif units and units > 1 and isinstance(self.kinship, Branches):
            raise InputError(
                "A branch counts the units that hold any of its kinds, which frequencies do not "
                "tell. Give the table of kinds by units, with --presence or --unit."
            )
        elif units == 1:
            cells = np.zeros(len(kinds), dtype=np.int64), np.arange(len(kinds))
        sample = object.__new__(RelatedSpectrum if hasattr(plain, "diagnosis") else RelatedShares)
        vars(sample).update(
            vars(plain),
            plain=plain,
            kinship=self.kinship,
            part=Part(kinds[order], counts[order] / divisor, units, cells),
            units_of_part=replicates if own else None,
            measure=self.measure,
            notes=self.notes + few_units(own),
        )
        return sample
