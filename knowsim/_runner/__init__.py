"""Runs any suite's episodes: journalled, resumable, within a budget."""

from knowsim._runner.batch import run_suite
from knowsim._runner.options import RunOptions
from knowsim._runner.run import Run, open_run
from knowsim._runner.suite import Job, Layout, Suite

__all__ = ["Job", "Layout", "Run", "RunOptions", "Suite", "open_run", "run_suite"]
