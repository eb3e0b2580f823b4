"""A replicated design: put every site of a survey on one footing, and test the factor's levels."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from unseen.measures.batch import Row, Table
from unseen.measures.compare import compare
from unseen.measures.diversity import diversity_table
from unseen.measures.factor import as_slope, is_given, level_differences
from unseen.measures.footing import Footing, sizes_at, untold_coverage
from unseen.measures.subsamples import Subsamples, find_subsamples, names_of_subsamples
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.notes import Note, listing
from unseen.values.survey import Samples, Survey

AS_OBSERVED = Note(
    "as-observed",
    "Each site's diversity is tested as it was observed, so the sites must have had equal effort.",
)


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
    tested: Table
    """The rows of `sites`, with the model's value for any site that cannot tell its coverage."""
    doubts: Sequence[Note] = ()
    """Signs that the sites are no replicates."""

    def differences(self, against: str | None = None) -> Table:
        """Test every two levels, or each `against` one, as `level_differences` does."""
        levels = {name: self.levels[name] for name in self.footing.shares}
        if self.by == "coverage" and (untold := untold_coverage(self.sites, levels)):
            raise InputError(
                f"The coverage of {listing(untold)} cannot be told. Leaving out so many of a "
                "level's sites would bias the test, so compare at a common size instead."
            )
        table = level_differences(
            self.footing.averaged(self.tested, levels),
            levels,
            block=self.blocks,
            against=against,
            name=self.factor,
            weighted=self.footing.weighted,
            shares=self.footing.shares,
            skewed=self.footing.skewed,
            confidence=self.confidence,
        )
        for row in table:
            own = (
                n
                for n in row["notes"]
                if n.code not in ("shares-only", "limiting-site", "tiny-site")
            )
            row["notes"] = (*self._common_level(), *self.doubts, *own)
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
    doubts = _check_replicates(survey, factor, block)
    samples: Samples[Any]
    if method == "observed" or not _counted(survey):
        if size is not None or coverage is not None:
            raise InputError("Observed values have no common size or coverage, so ask for none.")
        by, samples = "observed", (relate or Survey.shares)(survey)
        table = diversity_table(samples, q, method="observed")
        for row in table:
            # With equal effort, a site where nothing was found is a result like any other.
            row["value"] = 0.0 if row["sample"] in samples.empty else row["value"]
        footing, tested = Footing(dict.fromkeys(levels, 1.0)), table
    else:
        by = "size" if size is not None else "coverage" if coverage is not None else by
        samples = (relate or Survey.samples)(survey)
        placed = [name for name in samples.names if is_given(levels[name])]
        sizes = {
            n: samples[n].size if n in samples else 0 for n in placed if n not in samples.unread
        }
        footing = Footing.of(sizes, levels, any(survey.efforts), by, size)
        options: dict[str, Any] = {"method": method, "max_kinds": max_kinds, "q": q}
        ask: Callable[..., Table] = partial(compare, confidence=confidence, **options)
        common = footing.size if by == "size" and size is None else size
        least = min((sizes[name] for name in footing.shares), default=None)
        table = tested = ask(samples, by=by, size=common, coverage=coverage, least=least)
        if by == "coverage":
            modelled = sizes_at(table, {n: samples[n] for n in footing.shares})
            tested = Table(row for row in table if row["sample"] not in modelled)
            tested += (row for n, at in modelled.items() for row in ask({n: samples[n]}, size=at))
    sites = _described(table, survey, [*filter(None, (factor, block))])
    return Design(sites, factor, levels, blocks, samples, by, footing, confidence, tested, doubts)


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


def subsampled_in(survey: Survey, factor: str, block: str | None = None) -> Subsamples | None:
    """Find the column, such as a plot, whose groups of samples are likely the true replicates."""
    if survey.independent:
        return None
    described = {name: _by_sample(survey, cells) for name, cells in survey.metadata.items()}
    columns = {name: [*cells.values()] for name, cells in described.items() if cells}
    keys = [each.name for plan in survey.plans for each in plan.columns if each.role == "sample"]
    return find_subsamples(columns, factor, block, keys) if factor in columns else None


def _check_replicates(survey: Survey, factor: str, block: str | None) -> list[Note]:
    """Refuse likely subsamples. Whoever has pooled some has chosen the replicates, so is told."""
    if not (found := subsampled_in(survey, factor, block)):
        return [] if survey.independent or block else names_of_subsamples(levels_of(survey, factor))
    if len(survey.names) < len(survey.units):
        return [Note("maybe-subsamples", found.finding, column=found.column)]
    # Amounts can be added up, but make no sampling units.
    option = "sample" if survey.of_amounts else "group"
    levels = [*filter(is_given, {*survey.metadata[factor]})]
    raise InputError(
        f"{found.finding} {found.advice(option, blocks=not block and as_slope(levels) is None)} "
        "If each sample is a replicate, say so with --independent, or read with independent=True."
    )


def _counted(survey: Survey) -> bool:
    """False for cover, or for a list of the kinds at each site."""
    # A Survey that was built in memory has no plan to say what it holds.
    ones = [plan.holds == "presences" for plan in survey.plans] or [(survey.count == 1).all()]
    listed = all(ones) and len(survey.names) == len(survey.units)
    return not (survey.of_amounts or (listed and not any(survey.efforts)))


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
