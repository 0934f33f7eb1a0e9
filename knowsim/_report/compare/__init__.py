"""Paired comparisons of assistants, within a run or across runs."""

from knowsim._report.compare.api import compare

__all__ = ["compare"]
