"""`knowsim run`, from Python."""

from typing import Unpack

from knowsim._runner import Run, run_suite
from knowsim._runner.settings.base import File, listed
from knowsim._runner.settings.jobs import RunSettings
from knowsim._runner.settings.keywords import RunKeywords
from knowsim._suites.tutoring.first_look import FirstLookSuite, is_embedded
from knowsim._suites.tutoring.paper import PaperSuite
from knowsim._suites.tutoring.suite import TutoringSuite
from knowsim._util.errors import InputError
from knowsim._util.sync import run_sync


def load_suite(settings: RunSettings) -> TutoringSuite:
    """The faults of a config file are given its name."""
    try:
        if settings.preset == "paper":
            return PaperSuite(settings)
        is_first_look = settings.graph is None and is_embedded(settings.user)
        return (FirstLookSuite if is_first_look else TutoringSuite)(settings)
    except InputError as error:
        config = settings._config
        given = [one for name in settings._given for one in listed(getattr(settings, name))]
        if config is None or any(isinstance(one, str) and one in str(error) for one in given):
            raise
        raise InputError(f"{config}: {error}") from error


async def arun(config: File | None = None, **settings: Unpack[RunKeywords]) -> Run:
    """The async form of `run`."""
    read = RunSettings.read(config, settings)
    return await run_suite(load_suite(read), read)


def run(config: File | None = None, **settings: Unpack[RunKeywords]) -> Run:
    """Start or resume a run. `settings` are the keys of a config file, and override those in `config`.

    Models may be specs or Python objects. Failed episodes raise nothing: see `Run.summary()`.
    """
    return run_sync(arun(config, **settings))
