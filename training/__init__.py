"""Fit the default model. docs/model.md states the prior, the fitting and the checks."""
