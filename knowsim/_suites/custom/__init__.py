"""Users' own suites: cases + graph + metrics, on the same runner as the built-in ones."""

from knowsim._suites.custom.api import arun_suite, run_suite
from knowsim._suites.custom.definition import Suite

__all__ = ["Suite", "arun_suite", "run_suite"]
