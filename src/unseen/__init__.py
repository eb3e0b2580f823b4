"""Forecast the kinds that a sample has not shown yet, and measure diversity."""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, so that a command pays only for what it calls.
_NAMES = {
    "diagnosis": ["diagnose"],
    "forecasting.effort": ["effort"],
    "forecasting.forecast": ["forecast", "horizon"],
    "measures.accumulation": ["accumulation"],
    "measures.area": ["habitat_loss"],
    "measures.area.maps": ["mapped_loss", "plot_loss"],
    "measures.authorship": ["attribute", "attribute_tally"],
    "measures.batch": ["Table", "batch"],
    "measures.beta": ["beta", "beta_differences", "beta_matrix"],
    "measures.compare": ["compare", "differences"],
    "measures.completeness": ["completeness"],
    "measures.concentration": ["match_chance"],
    "measures.coverage": ["chance_new", "coverage"],
    "measures.curves": ["curves"],
    "measures.design": ["compare_factor"],
    "measures.distinct": ["distinct"],
    "measures.diversity": ["diversity", "diversity_table"],
    "measures.entropy": ["entropy"],
    "measures.evenness": ["evenness"],
    "measures.factor": ["level_differences"],
    "measures.library": ["molecules", "reads_needed", "trusted_depth"],
    "measures.next_unit": ["chance_new_unit"],
    "measures.overlap": ["overlap", "overlap_table"],
    "measures.plate": ["plate"],
    "measures.relatives": ["with_traits", "with_tree"],
    "measures.repeats": [
        "draws_to_see_all_twice",
        "draws_without_singletons",
        "no_singleton_chance",
        "repeat_chance",
    ],
    "measures.richness": ["richness"],
    "measures.saturation": ["saturation"],
    "measures.smoothing": ["adjusted_counts", "smooth"],
    "measures.split": ["compare_splits", "forecast_split"],
    "measures.subsample": ["rarefy", "subsample"],
    "reading": ["read", "read_counts", "read_libraries", "read_survey"],
    "reading.points": ["read_points"],
    "reading.row_sample": ["sample_rows"],
    "reading.sequencing": ["read_library"],
    "reading.sequencing.cells": ["read_cells"],
    "reading.traits": ["read_distances", "read_traits"],
    "reading.trees": ["read_tree"],
    "show.report": ["report"],
    "simulation.check": ["check"],
    "simulation.exact": ["exact_accuracy"],
    "simulation.thinning": ["thin"],
    "simulation.trial": ["accuracy", "trial"],
    "values.errors": ["InputError", "MethodError", "UnseenError"],
    "values.estimate": ["Estimate"],
    "values.notes": ["Note"],
    "values.sequencing": ["Cells"],
    "values.spectrum": ["Shares", "Spectrum"],
    "values.stream": ["Stream"],
    "values.survey": ["Survey"],
}
_PACKAGES = {"plots": "show.plots", "simulation": "simulation"}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

if TYPE_CHECKING:
    from unseen import simulation as simulation
    from unseen.diagnosis import diagnose as diagnose
    from unseen.forecasting.effort import effort as effort
    from unseen.forecasting.forecast import forecast as forecast
    from unseen.forecasting.forecast import horizon as horizon
    from unseen.measures.accumulation import accumulation as accumulation
    from unseen.measures.area import habitat_loss as habitat_loss
    from unseen.measures.area.maps import mapped_loss as mapped_loss
    from unseen.measures.area.maps import plot_loss as plot_loss
    from unseen.measures.authorship import attribute as attribute
    from unseen.measures.authorship import attribute_tally as attribute_tally
    from unseen.measures.batch import Table as Table
    from unseen.measures.batch import batch as batch
    from unseen.measures.beta import beta as beta
    from unseen.measures.beta import beta_differences as beta_differences
    from unseen.measures.beta import beta_matrix as beta_matrix
    from unseen.measures.compare import compare as compare
    from unseen.measures.compare import differences as differences
    from unseen.measures.completeness import completeness as completeness
    from unseen.measures.concentration import match_chance as match_chance
    from unseen.measures.coverage import chance_new as chance_new
    from unseen.measures.coverage import coverage as coverage
    from unseen.measures.curves import curves as curves
    from unseen.measures.design import compare_factor as compare_factor
    from unseen.measures.distinct import distinct as distinct
    from unseen.measures.diversity import diversity as diversity
    from unseen.measures.diversity import diversity_table as diversity_table
    from unseen.measures.entropy import entropy as entropy
    from unseen.measures.evenness import evenness as evenness
    from unseen.measures.factor import level_differences as level_differences
    from unseen.measures.library import molecules as molecules
    from unseen.measures.library import reads_needed as reads_needed
    from unseen.measures.library import trusted_depth as trusted_depth
    from unseen.measures.next_unit import chance_new_unit as chance_new_unit
    from unseen.measures.overlap import overlap as overlap
    from unseen.measures.overlap import overlap_table as overlap_table
    from unseen.measures.plate import plate as plate
    from unseen.measures.relatives import with_traits as with_traits
    from unseen.measures.relatives import with_tree as with_tree
    from unseen.measures.repeats import draws_to_see_all_twice as draws_to_see_all_twice
    from unseen.measures.repeats import draws_without_singletons as draws_without_singletons
    from unseen.measures.repeats import no_singleton_chance as no_singleton_chance
    from unseen.measures.repeats import repeat_chance as repeat_chance
    from unseen.measures.richness import richness as richness
    from unseen.measures.saturation import saturation as saturation
    from unseen.measures.smoothing import adjusted_counts as adjusted_counts
    from unseen.measures.smoothing import smooth as smooth
    from unseen.measures.split import compare_splits as compare_splits
    from unseen.measures.split import forecast_split as forecast_split
    from unseen.measures.subsample import rarefy as rarefy
    from unseen.measures.subsample import subsample as subsample
    from unseen.reading import read as read
    from unseen.reading import read_counts as read_counts
    from unseen.reading import read_libraries as read_libraries
    from unseen.reading import read_survey as read_survey
    from unseen.reading.points import read_points as read_points
    from unseen.reading.row_sample import sample_rows as sample_rows
    from unseen.reading.sequencing import read_library as read_library
    from unseen.reading.sequencing.cells import read_cells as read_cells
    from unseen.reading.traits import read_distances as read_distances
    from unseen.reading.traits import read_traits as read_traits
    from unseen.reading.trees import read_tree as read_tree
    from unseen.show import plots as plots
    from unseen.show.report import report as report
    from unseen.simulation.check import check as check
    from unseen.simulation.exact import exact_accuracy as exact_accuracy
    from unseen.simulation.thinning import thin as thin
    from unseen.simulation.trial import accuracy as accuracy
    from unseen.simulation.trial import trial as trial
    from unseen.values.errors import InputError as InputError
    from unseen.values.errors import MethodError as MethodError
    from unseen.values.errors import UnseenError as UnseenError
    from unseen.values.estimate import Estimate as Estimate
    from unseen.values.notes import Note as Note
    from unseen.values.sequencing import Cells as Cells
    from unseen.values.spectrum import Shares as Shares
    from unseen.values.spectrum import Spectrum as Spectrum
    from unseen.values.stream import Stream as Stream
    from unseen.values.survey import Survey as Survey

    __version__: str
else:
    __all__ = [*_HOMES, *_PACKAGES]

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            found = getattr(import_module(f"unseen.{_HOMES[name]}"), name)
        elif name in _PACKAGES:
            found = import_module(f"unseen.{_PACKAGES[name]}")
        elif name == "__version__":
            found = import_module("importlib.metadata").version("unseen")
        else:
            raise AttributeError(f"module 'unseen' has no attribute {name!r}")
        globals()[name] = found
        return found

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
