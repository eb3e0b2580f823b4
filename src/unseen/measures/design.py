"""A replicated design: put every site of a survey on one footing, and test the factor's levels."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from unseen.measures.batch import Row, Table
from unseen.measures.compare import compare
from unseen.measures.diversity import diversity_table
from unseen.measures.factor import level_differences
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.notes import Note, listing
from unseen.values.survey import Samples, Survey

FEWEST_DRAWS, FEWEST_UNITS = 10, 2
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
    confidence: float

    def differences(self, against: str | None = None) -> Table:
        """Test every two levels, or each `against` one, as `level_differences` does."""
        table = level_differences(
            self.sites,
            self.levels,
            block=self.blocks,
            against=against,
            name=self.factor,
            confidence=self.confidence,
        )
        for row in table:
            own = (n for n in row["notes"] if n.code not in ("shares-only", "limiting-site"))
            row["notes"] = (*self._footing(), *own)
        return table

    def _footing(self) -> list[Note]:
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
    samples: Samples[Any]
    if method == "observed" or not _counted(survey):
        if size is not None or coverage is not None:
            raise InputError("Observed values have no common size or coverage, so ask for none.")
        by, samples = "observed", (relate or Survey.shares)(survey)
        table = diversity_table(samples, q, method="observed")
    else:
        by = "size" if size is not None else "coverage" if coverage is not None else by
        samples = (relate or Survey.samples)(survey)
        options: dict[str, Any] = {"method": method, "max_kinds": max_kinds}
        tested = _without_tiny(samples) if by == "size" and size is None else samples
        table = compare(
            tested, q, by=by, size=size, coverage=coverage, confidence=confidence, **options
        )
    sites = _described(table, survey, [*filter(None, (factor, block))])
    return Design(sites, factor, levels, blocks, samples, by, confidence)


def levels_of(survey: Survey, column: str) -> dict[str, str]:
    """Give each sample's value in a column of metadata, on which its units must agree."""
    if column not in survey.metadata:
        known = listing(survey.metadata, most=25) or "none"
        raise InputError(
            f"No column {column!r} has one value for each site. Those that do: {known}. "
            "A table that describes the sites can be given as metadata."
        )
    if (levels := _by_sample(survey, survey.metadata[column])) is None:
        raise InputError(f"The units of a sample differ in {column!r}, so it has no one level.")
    return levels


def _counted(survey: Survey) -> bool:
    """False for cover, or for a list of the kinds at each site."""
    listed = (survey.count == 1).all() and len(survey.names) == len(survey.units)
    amounts = survey.count.dtype.kind == "f" or any(plan.amounts for plan in survey.plans)
    return not (amounts or (listed and not any(survey.efforts)))


def _without_tiny(samples: Samples[Any]) -> Samples[Any]:
    tiny = {n for n, s in samples.items() if s.size < (FEWEST_UNITS if s.units else FEWEST_DRAWS)}
    if 2 * len(tiny) >= len(samples):
        return samples
    return Samples({name: None if name in tiny else samples.get(name) for name in samples.names})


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
