"""Plots. Each draws on the matplotlib Axes `ax`, or on a new figure, and returns the Axes.

Up to seven samples get a colour and a marker of their own. Of more, five that span the range do,
and the rest are grey. These keywords are shared:

levels
    Each sample's group, such as `{"A1": "mown"}`. Samples then take their group's colour.
highlight
    The samples, or groups, to colour.
terms
    Your words for kinds, draws and units, such as "species,individuals,plots". By default, those
    that the input showed to `unseen.read`.
ax
    The Axes to draw on. Without one, pyplot opens a figure.
"""

from unseen.show.plots.beta import beta_by_coverage
from unseen.show.plots.cells import saturation_curve
from unseen.show.plots.check import forecast_check
from unseen.show.plots.discovery import discovery_curve, library_curve
from unseen.show.plots.diversity import (
    coverage_by_size,
    diversity_by_coverage,
    diversity_by_size,
)
from unseen.show.plots.profiles import completeness_profile, evenness_profile, hill_profile
from unseen.show.plots.sites import accumulation_curve, diversity_by_level
from unseen.show.plots.spectrum import spectrum_fit

__all__ = [
    "accumulation_curve",
    "beta_by_coverage",
    "completeness_profile",
    "coverage_by_size",
    "discovery_curve",
    "diversity_by_coverage",
    "diversity_by_level",
    "diversity_by_size",
    "evenness_profile",
    "forecast_check",
    "hill_profile",
    "library_curve",
    "saturation_curve",
    "spectrum_fit",
]
