"""Plots. Each draws on the matplotlib Axes `ax`, or on a new figure, and returns the Axes.

Each takes one sample, or samples by name. Up to seven get a colour and a marker of their own.
Of more, five that span the range do, or those in `highlight`, and the rest are grey.
"""

from unseen.show.plots.beta import beta_by_coverage
from unseen.show.plots.cells import saturation_curve
from unseen.show.plots.check import forecast_check
from unseen.show.plots.discovery import discovery_curve, library_curve
from unseen.show.plots.diversity import (
    coverage_by_size,
    diversity_by_coverage,
    diversity_by_level,
    diversity_by_size,
    hill_profile,
)
from unseen.show.plots.spectrum import spectrum_fit

__all__ = [
    "beta_by_coverage",
    "coverage_by_size",
    "discovery_curve",
    "diversity_by_coverage",
    "diversity_by_level",
    "diversity_by_size",
    "forecast_check",
    "hill_profile",
    "library_curve",
    "saturation_curve",
    "spectrum_fit",
]
