"""The options --factor and --block: read a survey so that its design can be tested."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from unseen.cli.relatives import RelatedSource
from unseen.cli.source import Source
from unseen.measures.design import Design, compare_factor
from unseen.values.errors import InputError
from unseen.values.survey import Survey


def read_design(
    source: RelatedSource,
    factor: str | None,
    block: str | None,
    q: ArrayLike,
    tested: bool,
    by: str | None,
    **options: Any,
) -> Design | None:
    """The `options` are those of `compare_factor`. Without a factor there is no design."""
    if factor is None:
        if block is not None:
            raise InputError("--block pairs the levels of a factor. Name that with --factor.")
        if options["method"] == "observed":
            raise InputError("--method observed needs --factor here; or use `unseen diversity`.")
        return None
    survey = read_replicates(source, factor, block)
    relate = source.samples_of if source.relate else None
    # Sites that are only listed meet as they do without a factor.
    options["by"] = by or ("size" if tested else "coverage")
    design = compare_factor(survey, factor, q, block=block, relate=relate, **options)
    if by and design.by == "observed":
        raise InputError("Observed values have no common level, so leave out --by.")
    return design


def read_replicates(source: Source, factor: str, block: str | None) -> Survey:
    if source.options["pool"] or [*source.options["group"]] == [factor]:
        raise InputError(
            "--factor takes each site as a replicate, and pooling them leaves none. Leave out "
            "--pool or --group, or group the plots by their site."
        )
    # A site's value needs no order, and the columns of a design are neither kinds nor sites.
    return replace(source, options=source.options | {"unordered": not source.in_order}).survey(
        described=True,
        about=(factor, block or factor),
        as_draws=True,
        shares=not source.options["group"],
    )
