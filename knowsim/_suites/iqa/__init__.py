"""IQA-Eval: an evaluation agent questions the assistant, gives its own answer, and rates the help."""

from knowsim._suites.iqa.api import arun_iqa, run_iqa

__all__ = ["arun_iqa", "run_iqa"]
