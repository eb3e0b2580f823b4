"""Samples with a known answer, for testing a method: populations, and sources of draws in order."""

from unseen.simulation.plots import as_survey, plot_counts
from unseen.simulation.populations import Population, log_series, lognormal, uniform, zipf
from unseen.simulation.sources import bursty, drifting, independent, turnover

__all__ = [
    "Population",
    "as_survey",
    "bursty",
    "drifting",
    "independent",
    "log_series",
    "lognormal",
    "plot_counts",
    "turnover",
    "uniform",
    "zipf",
]
