"""`knowsim curate`, from Python."""

import os
from typing import Any

from knowsim._runner import Run, RunOptions, run_suite
from knowsim._suites.curate.study import Settings
from knowsim._suites.curate.suite import CurateSuite
from knowsim._util.sync import run_sync


def plan(config: str | os.PathLike[str] | None = None, **given: Any) -> tuple[CurateSuite, RunOptions]:
    settings = Settings.read(config, given)
    return CurateSuite(settings), settings.options()


async def arun_curate(file: str | os.PathLike[str] | None = None, **settings: Any) -> Run:
    """The async form of `run_curate`."""
    return await run_suite(*plan(file=file, **settings))


def run_curate(file: str | os.PathLike[str] | None = None, **settings: Any) -> Run:
    """Start or resume a CURATe run on a file of cases, or on the built-in ones.

    `settings` are the flags of `knowsim curate`, such as assistant, judge, scenarios, limit and config.
    Models may be specs or Python objects. Failed episodes raise nothing: see `Run.summary()`.
    """
    return run_sync(arun_curate(file, **settings))
