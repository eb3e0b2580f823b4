"""Bring samples to one size: by the mean over all subsamples, or by drawing one."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from unseen.measures.batch import Sites, Table, every_sample
from unseen.measures.diversity import diversity_table
from unseen.measures.joint import LabelledSites, survey_of_sites
from unseen.values.arguments import Integers, Seed, as_counts
from unseen.values.errors import InputError
from unseen.values.notes import Note, listing
from unseen.values.spectrum import check_sample
from unseen.values.survey import Survey

# NumPy's hypergeometric draws stop here.
MOST_DRAWS = 10**9


def rarefy(samples: Sites, size: ArrayLike | None = None, *, confidence: float = 0.95) -> Table:
    """Give each sample's expected richness at `size` draws or units; by default, the smallest's.

    This is rarefaction (Hurlbert 1971), with the rows of `diversity_table` at q = 0. A sample that
    is smaller than `size` is extrapolated, and says so. For the counts of one random subsample,
    use `subsample`.

    Parameters
    ----------
    samples
        Samples by name, as `read` or `read_survey` gives them.
    size
        A total of draws, or of units for presence data.
    confidence
        The level of the limits.

    References
    ----------
    Hurlbert (1971).

    Examples
    --------
    >>> from unseen import Spectrum
    >>> samples = {"pond": Spectrum.from_counts([3, 2, 1]), "bog": Spectrum.from_counts([2, 1])}
    >>> [round(kinds, 2) for kinds in rarefy(samples).column("value")]
    [2.25, 2.0]
    """
    spectra, sizes = every_sample(samples), {}
    for name, sample in spectra.items():
        if sample is not None:
            check_sample(sample)
            sizes[name] = sample.size
    size = min(sizes.values(), default=1) if size is None else size
    table = diversity_table(spectra, 0, size=size, confidence=confidence)
    for row in table:
        if row["size"] > (own := sizes.get(row["sample"], np.inf)):
            text = f"This sample's size is only {own:,}, so the value is extrapolated."
            row["notes"] += (Note("too-small", text, size=own),)
    return table


def subsample(sites: LabelledSites, size: float | None = None, *, rng: Seed = 0) -> Survey:
    """Draw `size` individuals from each sample, without replacement; by default, the smallest's.

    Presence data gives up whole units instead. A sample that is too small is left out, and the
    result's `notes` name it.

    Parameters
    ----------
    sites
        A Survey, or a {kind: count} for each name.
    size
        The draws or units to keep of each sample.
    rng
        A seed, or a NumPy Generator.

    Examples
    --------
    >>> drawn = subsample({"pond": {"newt": 9, "frog": 4}, "bog": {"frog": 2}}, 5)
    >>> list(drawn), sum(drawn["pond"].values())
    (['pond'], 5)
    """
    survey, generator = survey_of_sites(sites), np.random.default_rng(rng)
    if not survey:
        raise InputError("Every sample is empty. At least one kind must have been seen.")
    if survey.stated_units and not survey.by_presence:
        raise InputError(
            "Totals over units do not say which kinds a unit held, so none can be drawn."
        )
    draws = np.bincount(survey.sample_of_unit[survey.unit], survey.count, len(survey.names))
    sizes = np.array(survey.efforts) if survey.by_presence else draws
    wanted = as_counts(sizes[draws > 0].min().round() if size is None else size, "size")
    if wanted.ndim or not 1 <= wanted <= sizes.max():
        raise InputError(
            f"size must be one number, from 1 to the largest sample's {sizes.max():,.0f}."
        )
    draw = _units if survey.by_presence else _individuals
    drawn = draw(survey, np.flatnonzero(sizes >= wanted), int(wanted), generator)
    small = [name for name, own in zip(survey.names, sizes, strict=True) if own < wanted]
    text = f"Left out, as smaller than {wanted:,}: {listing(small)}."
    notes = [Note("left-out-small", text, samples=small, size=int(wanted))] if small else []
    return replace(drawn, notes=notes)


def _individuals(
    survey: Survey, samples: Integers, size: int, generator: np.random.Generator
) -> Survey:
    table, kinds, counts = survey.matrix, [], []
    for sample in samples:
        row = slice(*table.indptr[sample : sample + 2])
        urn = as_counts(table.data[row], "Counts")
        if urn.sum() >= MOST_DRAWS:
            raise InputError(f"A sample to draw from must have under {MOST_DRAWS:,} individuals.")
        drawn = generator.multivariate_hypergeometric(urn, size)
        kinds.append(table.indices[row][drawn > 0])
        counts.append(drawn[drawn > 0])
    names, places = [survey.names[sample] for sample in samples], np.arange(len(samples))
    unit = np.repeat(places, list(map(len, kinds)))
    kind, count = np.concatenate(kinds), np.concatenate(counts)
    return Survey(survey.kinds, names, kind, unit, count, names, places)


def _units(survey: Survey, samples: Integers, size: int, generator: np.random.Generator) -> Survey:
    units = np.sort(
        np.concatenate([_some_units(survey, each, size, generator) for each in samples])
    )
    kept, names = np.isin(survey.unit, units), [survey.names[sample] for sample in samples]
    sample_of_unit = np.searchsorted(samples, survey.sample_of_unit[units])
    # Units that were only stated have no labels, and are listed last.
    unlisted = np.repeat(
        np.arange(len(names)), size - np.bincount(sample_of_unit, None, len(names))
    )
    labels = [survey.units[unit] for unit in units] + [
        f"empty {n + 1}" for n in range(len(unlisted))
    ]
    return Survey(
        survey.kinds,
        labels,
        survey.kind[kept],
        np.searchsorted(units, survey.unit[kept]),
        survey.count[kept],
        names,
        np.append(sample_of_unit, unlisted),
        by_presence=True,
    )


def _some_units(survey: Survey, sample: int, size: int, generator: np.random.Generator) -> Integers:
    """Units that are only stated are empty, and may be drawn too. Return the listed ones."""
    listed = np.flatnonzero(survey.sample_of_unit == sample)
    places = generator.choice(survey.efforts[sample] or 0, size, replace=False)
    return listed[places[places < len(listed)]]
