"""`knowsim suite`, from Python."""

from typing import Unpack

from knowsim import _runner
from knowsim._runner.run import Run
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import SuiteSettings
from knowsim._runner.settings.keywords import SuiteKeywords
from knowsim._suites.custom.definition import Suite
from knowsim._suites.custom.suite import CustomSuite
from knowsim._util.sync import run_sync


async def arun_suite(
    suite: Suite | File, *, config: File | None = None, **settings: Unpack[SuiteKeywords]
) -> Run:
    """The async form of `run_suite`."""
    read = SuiteSettings.read(config, settings)
    return await _runner.run_suite(CustomSuite(suite, read), read)


def run_suite(suite: Suite | File, *, config: File | None = None, **settings: Unpack[SuiteKeywords]) -> Run:
    """Start or resume a run of your own suite: a `Suite`, `file.py`, `file.py:name` or an installed name.

    Models may be specs or Python objects. Failed episodes raise nothing: see `Run.summary()`.
    """
    return run_sync(arun_suite(suite, config=config, **settings))
