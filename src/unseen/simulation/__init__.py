"""Samples with a known answer, for testing a method: populations, and sources of draws in order."""

from unseen.simulation.populations import Population, log_series, lognormal, uniform, zipf
from unseen.simulation.sources import bursty, drifting, independent, turnover

__all__ = [
    "Population",
    "bursty",
    "drifting",
    "independent",
    "log_series",
    "lognormal",
    "turnover",
    "uniform",
    "zipf",
]
