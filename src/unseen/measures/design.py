"""A replicated design: put every site of a survey on one footing, and test the factor's levels."""

import math
import re
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from unseen.measures.batch import Row, Table
from unseen.measures.compare import compare
from unseen.measures.diversity import diversity_table
from unseen.measures.factor import as_slope, is_given, level_differences
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.notes import Note, listing
from unseen.values.survey import Samples, Survey

# A site with fewer draws, or units, than this is small.
SMALL_DRAWS, SMALL_UNITS = 10, 2
# A small site with under this share of its level's median size has failed, as a trap may.
FAILED = 1 / 20
AS_OBSERVED = Note(
    "as-observed",
    "Each site's diversity is tested as it was observed, so the sites must have had equal effort.",
)
# Plots are often numbered, so only its name tells such a column from a covariate.
NAMES_A_PLACE = re.compile(
    r"(.*[\W_])?(sub)?(plot|site|station|transect|block|stand|field|pond|lake|tank|cage|trap|tree"
    r"|quadrat|location|locality|subject|patient|host|animal|individual|rep|replicate|parcela"
    r"|parcelle|sitio)[\W_]?(id|code|name|no|nr|num|number)?\.?",
    re.IGNORECASE,
)
NAMES_A_TIME = re.compile(r"date|time|year|month|week|day|season|visit", re.IGNORECASE)
DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\1\d\d|\d{4}/\d\d?/\d")
# A few plots may be entered under two levels by a slip, and are plots all the same.
NESTED_PLACES = 0.8


class Footing(NamedTuple):
    """Which sites are tested, and how."""

    tested: list[str]
    size: int
    weighted: bool

    @staticmethod
    def of(sizes: Mapping[str, int], levels: Mapping[str, str], presence: bool) -> "Footing":
        """Keep small sites, and meet at twice the smallest.

        Poor sites tend to be small, so leaving those out or weighing them less would flatter the
        level with more of them. Only failures go, and single draws, which show no diversity.
        """
        by_level: dict[str, list[int]] = {}
        for name, size in sizes.items():
            by_level.setdefault(levels[name], []).append(size)
        small, fewest = (SMALL_UNITS, 1) if presence else (SMALL_DRAWS, 2)
        least = {
            level: max(min(FAILED * median(each), small), fewest)
            for level, each in by_level.items()
        }
        tested = [name for name, size in sizes.items() if size >= least[levels[name]]]
        smallest = min((sizes[name] for name in tested), default=1)
        # One unit gives nothing to extrapolate from.
        return Footing(tested, 2 * smallest if smallest > 1 else 1, smallest >= small)


@dataclass(frozen=True)
class Design:
    """The sites of a survey at a common level, and the factor of which they are replicates."""

    sites: Table
    """The rows of `compare`, with each site's metadata."""
    factor: str
    levels: dict[str, str]
    """Each site's level of the factor."""
    blocks: dict[str, str] | None
    samples: Samples[Any]
    by: str
    """What the sites share: "size" or "coverage". Or "observed", if each is taken as it is."""
    footing: Footing
    confidence: float

    def differences(self, against: str | None = None) -> Table:
        """Test every two levels, or each `against` one, as `level_differences` does."""
        table = level_differences(
            self.sites,
            {name: self.levels[name] for name in self.footing.tested},
            block=self.blocks,
            against=against,
            name=self.factor,
            weighted=self.footing.weighted,
            confidence=self.confidence,
        )
        for row in table:
            own = (n for n in row["notes"] if n.code not in ("shares-only", "limiting-site"))
            row["notes"] = (*self._common_level(), *own)
        return table

    def _common_level(self) -> list[Note]:
        if self.by == "observed":
            return [AS_OBSERVED]
        level = next((row[self.by] for row in self.sites if math.isfinite(row["value"])), None)
        if level is None:
            return []
        text = f"The sites are compared at a common {self.by}, {readable(level)}."
        return [Note("common-level", text, by=self.by, level=level)]


def compare_factor(
    survey: Survey,
    factor: str,
    q: ArrayLike = (0, 1, 2),
    *,
    block: str | None = None,
    by: str = "size",
    size: float | None = None,
    coverage: float | None = None,
    method: str | None = None,
    relate: Callable[[Survey], Samples[Any]] | None = None,
    max_kinds: float | None = None,
    confidence: float = 0.95,
) -> Design:
    """Standardise every site, so as to test the levels of `factor`, a column of the metadata.

    The result has a row for each site in `.sites`, and `.differences()` tests the levels, within
    each `block` if one is named. Sites meet at a common size unless `by` is "coverage": a site's
    coverage is itself an estimate, and that noise costs a test its power. Cover, and lists of the
    kinds at each site, are taken as observed, as counts are with `method="observed"`.
    `relate` gives the samples a tree or traits, as `partial(with_tree, tree=tree)` does.
    Sites that another column groups within the levels are refused, as likely subsamples.

    Parameters
    ----------
    survey
        The sites, with their metadata.
    factor
        The column that gives each site's level.
    q
        The order, or several: 0 is richness, 1 Shannon diversity and 2 Simpson diversity.
    block
        The column that gives each site's block.
    by
        "size" or "coverage": what the sites share, if neither level is given.
    size
        A total of draws, or of units for presence data.
    coverage
        A sample coverage, in place of `size`.
    method
        "chao" for iNEXT's curves, "chiu-chao" or "observed", in place of the default.
    relate
        A function that gives the samples a tree or traits.
    max_kinds
        A known total of kinds, which no value or limit passes.
    confidence
        The level of the limits.

    References
    ----------
    Hartung and Knapp (2001); Chao et al. (2014).

    Examples
    --------
    >>> from unseen import read_survey
    >>> plots = zip("ABCDEF", ["mown"] * 3 + ["wild"] * 3, [2, 3, 4, 38, 45, 41])
    >>> rows = [dict(plot=p, treatment=t, oak=50, ash=ash) for p, t, ash in plots]
    >>> survey = read_survey(rows, columns="oak:ash")
    >>> (row,) = compare_factor(survey, "treatment", q=2).differences()
    >>> row["sample"], row["minus"], row["high"] < 0
    ('mown', 'wild', True)
    """
    if not isinstance(survey, Survey):
        raise InputError("A factor is a column of metadata, so pass unseen.read_survey(source).")
    if factor == block:
        raise InputError("The factor and the block must be different columns.")
    levels, blocks = levels_of(survey, factor), levels_of(survey, block) if block else None
    if column := subsampled_in(survey, factor):
        # Amounts can be added up, but make no sampling units.
        option = "sample" if _amounts(survey) else "group"
        raise InputError(
            f"Samples that share a value of {column!r} also share their level of {factor!r}, so "
            "they are likely subsamples, and testing them as replicates would overstate the "
            f"evidence. Pool them with --{option} {shlex.quote(column)}, or in Python "
            f"survey.group({column!r}). If each sample is a replicate, say so with --independent, "
            "or read with independent=True."
        )
    samples: Samples[Any]
    if method == "observed" or not _counted(survey):
        if size is not None or coverage is not None:
            raise InputError("Observed values have no common size or coverage, so ask for none.")
        by, samples = "observed", (relate or Survey.shares)(survey)
        table = diversity_table(samples, q, method="observed")
        for row in table:
            # With equal effort, a site where nothing was found is a result like any other.
            row["value"] = 0.0 if row["sample"] in samples.empty else row["value"]
        footing = Footing([*levels], 0, weighted=False)
    else:
        by = "size" if size is not None else "coverage" if coverage is not None else by
        samples = (relate or Survey.samples)(survey)
        sizes = {name: each.size for name, each in samples.items() if is_given(levels[name])}
        footing = Footing.of(sizes, levels, presence=any(survey.efforts))
        size = footing.size if by == "size" and size is None else size
        options: dict[str, Any] = {"method": method, "max_kinds": max_kinds}
        table = compare(
            samples, q, by=by, size=size, coverage=coverage, confidence=confidence, **options
        )
    sites = _described(table, survey, [*filter(None, (factor, block))])
    return Design(sites, factor, levels, blocks, samples, by, footing, confidence)


def levels_of(survey: Survey, column: str) -> dict[str, str]:
    """Give each sample's value in a column of metadata, on which its units must agree."""
    if column not in survey.metadata:
        known = listing(survey.metadata, most=25) or "none"
        raise InputError(
            f"No column {column!r} has one value for each site. Those that do: {known}. "
            "A table that describes the sites can be given as metadata."
        )
    if (levels := _by_sample(survey, survey.metadata[column])) is None:
        pairs = dict.fromkeys(zip(survey.sample_of_unit, survey.metadata[column], strict=True))
        mixed = Counter(survey.names[sample] for sample, _ in pairs)
        names = listing(name for name, count in mixed.items() if count > 1)
        raise InputError(
            f"The units of a sample differ in {column!r}, so it has no one level: {names}. "
            "Mend those, or leave them out."
        )
    return levels


def subsampled_in(survey: Survey, factor: str) -> str | None:
    """Name the column, such as a plot, whose groups of samples are likely the true replicates.

    Samples that are pooled already, or are said to be independent, are the replicates.
    """
    if survey.independent or len(survey.names) < len(survey.units):
        return None
    levels, found = survey.metadata[factor], {}
    for name, cells in survey.metadata.items():
        rows = [pair for pair in zip(cells, levels, strict=True) if is_given(pair[1])]
        groups, place = {cell for cell, _ in rows}, bool(NAMES_A_PLACE.fullmatch(name))
        # In any other column, a few repeats may be chance.
        repeats = len(groups) < len(rows) if place else len(groups) <= 0.75 * len(rows)
        labels = place or not _measures(name, [*groups])
        if repeats and labels and _nested(rows, NESTED_PLACES if place else 1):
            found[name] = (not place, len(groups))
    return min(found, key=found.__getitem__, default=None)


def _measures(name: str, cells: Sequence[str]) -> bool:
    """Whether a column holds numbers or times, or has gaps as remarks do."""
    timed = NAMES_A_TIME.search(name) or all(map(DATE.match, cells))
    return bool(timed) or as_slope(cells) is not None or not all(map(is_given, cells))


def _nested(rows: Sequence[tuple[str, str]], share: float) -> bool:
    """Whether that share of the groups keep to one level, and each level has two such groups."""
    pairs = {(group, level) for group, level in rows if is_given(group)}
    spans, sizes = Counter(group for group, _ in pairs), Counter(group for group, _ in rows)
    within = Counter(level for group, level in pairs if spans[group] == 1)
    keeps = [spans[group] == 1 for group in spans if sizes[group] > 1]
    twice = all(within[level] > 1 for _, level in rows)
    return bool(keeps) and twice and sum(keeps) >= share * len(keeps)


def _counted(survey: Survey) -> bool:
    """False for cover, or for a list of the kinds at each site."""
    # A Survey that was built in memory has no plan to say what it holds.
    ones = [plan.holds == "presences" for plan in survey.plans] or [(survey.count == 1).all()]
    listed = all(ones) and len(survey.names) == len(survey.units)
    return not (_amounts(survey) or (listed and not any(survey.efforts)))


def _amounts(survey: Survey) -> bool:
    return survey.count.dtype.kind == "f" or any(plan.holds == "amounts" for plan in survey.plans)


def _described(table: Table, survey: Survey, first: Sequence[str]) -> Table:
    """Add each sample's metadata to its rows: the `first` columns in front, and others behind."""
    taken = {name for row in table[:1] for name in row}
    front = {name: levels_of(survey, name) for name in first}
    others = {
        n: _by_sample(survey, cells) for n, cells in survey.metadata.items() if n not in front
    }
    # A column that only repeats the samples' names adds nothing.
    back = {n: each for n, each in others.items() if each and [*each] != [*each.values()]}

    def cells(row: Row, columns: Mapping[str, Mapping[str, str]]) -> Row:
        return {
            f"site_{name}" if name in taken else name: levels.get(row["sample"], "")
            for name, levels in columns.items()
        }

    return Table(
        {"sample": row["sample"]}
        | cells(row, front)
        | {name: cell for name, cell in row.items() if name != "notes"}
        | cells(row, back)
        | {"notes": row["notes"]}
        for row in table
    )


def _by_sample(survey: Survey, cells: Sequence[str]) -> dict[str, str] | None:
    pairs = dict.fromkeys(zip(survey.sample_of_unit.tolist(), cells, strict=True))
    levels = {survey.names[sample]: cell for sample, cell in pairs}
    return levels if len(levels) == len(pairs) else None
