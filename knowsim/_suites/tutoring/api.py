"""`knowsim run`, from Python."""

import os
from typing import Any

from knowsim._runner import Run, run_suite
from knowsim._suites.tutoring.experiment import Experiment
from knowsim._suites.tutoring.suite import TutoringSuite
from knowsim._util.errors import InputError
from knowsim._util.sync import run_sync


def load_suite(config: str | os.PathLike[str] | None, settings: dict[str, Any]) -> TutoringSuite:
    """The suite of a config file with `settings` on top. The file's faults are given its name."""
    experiment = Experiment.read(config, settings)
    try:
        return TutoringSuite(experiment)
    except InputError as error:
        given = [
            one for value in settings.values() for one in (value if isinstance(value, list) else [value])
        ]
        if config is None or any(isinstance(one, str) and one in str(error) for one in given):
            raise
        raise InputError(f"{config}: {error}") from error


async def arun(config: str | os.PathLike[str] | None = None, **settings: Any) -> Run:
    """The async form of `run`."""
    suite = load_suite(config, settings)
    return await run_suite(suite, suite.experiment.options())


def run(config: str | os.PathLike[str] | None = None, **settings: Any) -> Run:
    """Start or resume a run. `settings` are the keys of a config file, and override those in `config`.

    Models may be specs or Python objects. Failed episodes raise nothing: see `Run.summary()`.
    """
    return run_sync(arun(config, **settings))
