"""`knowsim run`, from Python."""

import os
from typing import Any

from knowsim._runner import Run, run_suite
from knowsim._suites.tutoring.experiment import read_experiment
from knowsim._suites.tutoring.suite import TutoringSuite
from knowsim._sync import run_sync


async def arun(config: str | os.PathLike[str] | None = None, **settings: Any) -> Run:
    """The async form of `run`."""
    experiment = read_experiment(config, settings)
    return await run_suite(TutoringSuite(experiment), experiment.options())


def run(config: str | os.PathLike[str] | None = None, **settings: Any) -> Run:
    """Start or resume a run. `settings` are the keys of a config file, and override those in `config`.

    Models may be specs or Python objects. Failed episodes raise nothing: see `Run.summary()`.
    """
    return run_sync(arun(config, **settings))
