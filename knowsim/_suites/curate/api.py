"""`knowsim curate`, from Python."""

from typing import Unpack

from knowsim._runner import Run, run_suite
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import CurateSettings
from knowsim._runner.settings.keywords import CurateKeywords
from knowsim._suites.curate.suite import CurateSuite
from knowsim._util.sync import run_sync


async def arun_curate(
    file: File | None = None, *, config: File | None = None, **settings: Unpack[CurateKeywords]
) -> Run:
    """The async form of `run_curate`."""
    read = CurateSettings.read(config, {"file": file, **settings})
    return await run_suite(CurateSuite(read), read)


def run_curate(
    file: File | None = None, *, config: File | None = None, **settings: Unpack[CurateKeywords]
) -> Run:
    """Start or resume a CURATe run on a file of cases, or on the built-in ones.

    `settings` are the flags of `knowsim curate`, such as assistant, judge, scenarios, limit and config.
    Models may be specs or Python objects. Failed episodes raise nothing: see `Run.summary()`.
    """
    return run_sync(arun_curate(file, config=config, **settings))
