"""The options --factor and --block: a replicated design, read from the sites' metadata."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from unseen.cli.relatives import RelatedSource
from unseen.cli.source import Source
from unseen.measures.batch import Spectra, Table
from unseen.measures.factor import described, level_differences, levels_of
from unseen.values.display import readable
from unseen.values.errors import InputError
from unseen.values.notes import Note
from unseen.values.survey import Survey

FEWEST_DRAWS, FEWEST_UNITS = 10, 2
AS_OBSERVED = Note(
    "as-observed",
    "Each site's diversity is tested as it was observed, so the sites must have had equal effort.",
)


class Design(NamedTuple):
    survey: Survey
    factor: str
    block: str | None
    counted: bool
    """False for cover, or for a list of the kinds at each site."""

    @staticmethod
    def read(source: Source, factor: str | None, block: str | None) -> "Design | None":
        if factor is None:
            if block is not None:
                raise InputError("--block pairs the levels of a factor. Name that with --factor.")
            return None
        if factor == block:
            raise InputError("--factor and --block must name different columns.")
        if source.options["pool"] or [*source.options["group"]] == [factor]:
            raise InputError(
                "--factor takes each site as a replicate, and pooling them leaves none. Leave out "
                "--pool or --group, or group the plots by their site."
            )
        # A site's value needs no order, and the columns of a design are neither kinds nor sites.
        options = source.options | {"unordered": not source.in_order}
        survey = replace(source, options=options).survey(
            described=True,
            about=(factor, block or factor),
            as_draws=True,
            shares=not options["group"],
        )
        listed = (survey.count == 1).all() and len(survey.names) == len(survey.units)
        listed = listed and not (options["as_counts"] or any(survey.efforts))
        amounts = survey.count.dtype.kind == "f" or any(plan.amounts for plan in survey.plans)
        return Design(survey, factor, block, not (listed or amounts))

    @property
    def levels(self) -> dict[str, str]:
        return levels_of(self.survey, self.factor)

    def samples(self, source: RelatedSource, set_the_size: bool) -> Spectra:
        """Where the smallest site sets the size of a test, a few tiny ones would leave no power."""
        samples = source.samples_of(self.survey)
        tiny = {
            n for n, s in samples.items() if s.size < (FEWEST_UNITS if s.units else FEWEST_DRAWS)
        }
        if not set_the_size or 2 * len(tiny) >= len(samples):
            return samples
        return {name: None if name in tiny else samples.get(name) for name in samples.names}

    def observed(self, source: RelatedSource) -> Any:
        return source.samples_of(self.survey) if source.relate else self.survey.shares()

    def rows(
        self, sites: Table, pairs: bool, against: str | None, confidence: float, observed: bool
    ) -> Table:
        """Give the sites' rows with their metadata, or else the differences between levels."""
        if not pairs and against is None:
            return described(sites, self.survey, [*filter(None, (self.factor, self.block))])
        blocks = None if self.block is None else levels_of(self.survey, self.block)
        table = level_differences(
            sites,
            self.levels,
            block=blocks,
            against=against,
            name=self.factor,
            confidence=confidence,
        )
        if observed:
            for row in table:
                row["notes"] = (AS_OBSERVED, *(n for n in row["notes"] if n.code != "shares-only"))
            return table
        known = [row for row in sites if math.isfinite(row["value"])]
        by = "size" if len({row["size"] for row in known}) == 1 else "coverage"
        for level in [row[by] for row in known[:1]]:
            text = f"The sites are compared at a common {by}, {readable(level)}."
            for row in table:
                own = (note for note in row["notes"] if note.code != "limiting-site")
                row["notes"] = (Note("common-level", text, by=by, level=level), *own)
        return table
