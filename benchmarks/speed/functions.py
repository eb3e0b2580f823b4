"""Every public function, on a small and a large input."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import unseen
from benchmarks.speed.inputs import Inputs, large, small
from benchmarks.speed.timing import Scaling
from unseen import check, compare, coverage, read_cells

AREAS = np.linspace(0, 1, 101)


def prepared(scale: Inputs) -> Inputs:
    """Add the results that other functions start from."""
    scale.comparison, scale.checked = compare(scale.samples), check(scale.sample, repeats=5)
    labels = {"coverage": 0.9, "measure": "beta"}
    scale.betas = [
        row | labels | {"group": row["sample"], "level": "ab"[place // 3 % 2]}
        for place, row in enumerate(scale.comparison)
    ]
    scale.levels = {name: "ab"[place % 2] for place, name in enumerate(scale.samples)}
    survey = unseen.Survey.of(scale.sites)
    levels = ["ab"[place % 2] for place in range(len(survey.units))]
    scale.treated = replace(survey, metadata={"level": levels})
    return scale


def of_sample(f: Callable, x: Inputs) -> object:
    return f(x.sample)


def of_samples(f: Callable, x: Inputs) -> object:
    return f(x.samples)


def of_sites(f: Callable, x: Inputs) -> object:
    return f(x.sites)


def of_kinds(f: Callable, x: Inputs) -> object:
    return f(x.kinds)


def plotted(f: Callable, x: Inputs) -> object:
    return f(x.sample, ax=Figure().subplots())


# Each name in docs/api.md, with a call of that function `f` on the inputs `x`.
CALLS: dict[str, Callable[[Callable, Inputs], object]] = {
    "read": lambda f, x: f(x.table),
    "read_counts": lambda f, x: f(x.table),
    "read_survey": lambda f, x: f(x.table),
    "Spectrum": lambda f, x: f.from_counts(x.tally),
    "Stream": lambda f, x: f(x.words),
    "batch": lambda f, x: f(coverage, x.samples),
    "diagnose": of_sample,
    "forecast": lambda f, x: f(x.sample, 9),
    "horizon": of_sample,
    "effort": lambda f, x: f(x.sample, new=x.sample.kinds // 5),
    "forecast_split": lambda f, x: f(x.sites, {"site0": 5, "site1": 1}),
    "compare_splits": of_sites,
    "check": of_sample,
    "coverage": of_sample,
    "chance_new": of_sample,
    "chance_new_unit": lambda f, x: f(x.sites),
    "richness": of_sample,
    "diversity": lambda f, x: f(x.sample, [0, 1, 2], size=2 * x.draws),
    "completeness": of_sample,
    "evenness": of_sample,
    "entropy": of_sample,
    "match_chance": of_sample,
    "repeat_chance": lambda f, x: f(x.weights, 10),
    "no_singleton_chance": lambda f, x: f(x.weights, x.draws),
    "draws_without_singletons": lambda f, x: f(x.weights**0.5),
    "draws_to_see_all_twice": lambda f, x: f(x.weights),
    "diversity_table": of_samples,
    "curves": of_samples,
    "compare": of_samples,
    "differences": lambda f, x: f(x.comparison),
    "compare_factor": lambda f, x: f(x.treated, "level").differences(),
    "level_differences": lambda f, x: f(x.comparison, x.levels),
    "rarefy": of_samples,
    "subsample": of_sites,
    "read_tree": lambda f, x: f(x.tree),
    "read_traits": lambda f, x: f(x.traits),
    "read_distances": lambda f, x: f(x.distances),
    "with_tree": lambda f, x: f(x.sites, unseen.read_tree(x.tree)),
    "with_traits": lambda f, x: f(x.sites, unseen.read_traits(x.traits)),
    "beta": of_sites,
    "beta_matrix": lambda f, x: f(unseen.beta(dict(islice(x.sites.items(), 5)), 1, pairs=True)),
    "beta_differences": lambda f, x: f(x.betas, {row["group"]: row["level"] for row in x.betas}),
    "overlap": lambda f, x: f(x.sites, "sorensen"),
    "overlap_table": of_sites,
    "accumulation": of_sites,
    "habitat_loss": lambda f, x: f(x.sample, AREAS),
    "plot_loss": lambda f, x: f(x.sites, AREAS),
    "mapped_loss": lambda f, x: f(x.words, x.x, x.y, AREAS),
    "read_points": lambda f, x: f(x.records, x="x", y="y", kind="kind"),
    "molecules": lambda f, x: f(x.sample, times=10),
    "reads_needed": lambda f, x: f(x.sample, molecules=1.2 * x.sample.kinds),
    "trusted_depth": of_sample,
    "read_library": lambda f, x: f(x.alignments),
    "read_libraries": lambda f, x: f([x.alignments, x.histogram]),
    "plate": lambda f, x: f(x.samples, x.items),
    "read_cells": lambda f, x: f(x.molecules),
    "saturation": lambda f, x: f(read_cells(x.molecules)),
    "smooth": lambda f, x: f(x.canon),
    "adjusted_counts": of_sample,
    "attribute": lambda f, x: f(x.canon, x.new),
    "attribute_tally": lambda f, x: f(x.sample, [9, 7, 5], draws=50),
    "distinct": lambda f, x: f(x.sample, 100 * x.draws),
    "sample_rows": lambda f, x: f(x.parquet, kind="kind"),
    "trial": lambda f, x: f(x.population, x.draws, 9, repeats=10),
    "accuracy": lambda f, x: f(x.population, x.draws, repeats=10),
    "exact_accuracy": lambda f, x: f(x.population, x.draws, 1, "good-toulmin"),
    "simulation.Population": lambda f, x: f(x.weights).sample(x.draws),
    "simulation.uniform": of_kinds,
    "simulation.zipf": of_kinds,
    "simulation.lognormal": of_kinds,
    "simulation.log_series": of_kinds,
    "simulation.independent": lambda f, x: f(x.population, x.items),
    "simulation.bursty": lambda f, x: f(x.population, x.items),
    "simulation.drifting": lambda f, x: f(x.population, x.items, memory=x.items / 10),
    "simulation.turnover": lambda f, x: f(x.population, x.items, lifetime=x.items / 10),
    "simulation.plot_counts": lambda f, x: f(x.population, 4, x.items / 4, clumping=1),
    "simulation.as_survey": lambda f, x: f(np.array([x.tally, x.tally])),
    "thin": lambda f, x: f(x.sample, 0.1),
    "plots.discovery_curve": plotted,
    "plots.library_curve": plotted,
    "plots.diversity_by_size": plotted,
    "plots.diversity_by_coverage": plotted,
    "plots.coverage_by_size": plotted,
    "plots.diversity_by_level": lambda f, x: f(x.comparison, x.levels, ax=Figure().subplots()),
    "plots.hill_profile": plotted,
    "plots.completeness_profile": plotted,
    "plots.evenness_profile": plotted,
    "plots.accumulation_curve": lambda f, x: f(
        unseen.accumulation(x.sites), ax=Figure().subplots()
    ),
    "plots.beta_by_coverage": lambda f, x: f(x.sites, ax=Figure().subplots()),
    "plots.saturation_curve": lambda f, x: f(read_cells(x.molecules), ax=Figure().subplots()),
    "plots.spectrum_fit": plotted,
    "plots.forecast_check": lambda f, x: f(x.checked, ax=Figure().subplots()),
    "report": lambda f, x: f({"sample": x.sample}),
}


def comparisons(scratch: Path) -> Iterator[Scaling]:
    scales = prepared(small(scratch)), prepared(large(scratch))
    for path, call in CALLS.items():
        function = attrgetter(path)(unseen)
        name = path.rpartition(".")[2]
        yield Scaling(f"`{name}`", *(partial(call, function, inputs) for inputs in scales))
