"""Fit a population of personas to real people's conversations."""

from knowsim._suites.fit.api import afit, fit, prepare_fit

__all__ = ["afit", "fit", "prepare_fit"]
