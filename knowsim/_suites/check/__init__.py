"""Check the instrument: can this simulator, analyst and judge rank assistants whose order is known?"""

from typing import Unpack

from knowsim._runner import Run, run_suite
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import CheckSettings
from knowsim._runner.settings.keywords import CheckKeywords
from knowsim._suites.check.suite import CheckSuite, check_suite
from knowsim._util.sync import run_sync

__all__ = ["CheckSuite", "acheck", "check", "check_suite"]


async def acheck(config: File | None = None, **settings: Unpack[CheckKeywords]) -> Run:
    """The async form of `check`."""
    suite = check_suite(CheckSettings.read(config, settings))
    return await run_suite(suite, suite.experiment)


def check(config: File | None = None, **settings: Unpack[CheckKeywords]) -> Run:
    """Run the controls through a set-up, given as for `run`. The summary's `can_rank` is the verdict.

    `labels` is a file to compare the analyst with: labelled conversations, a table with the columns text,
    claim and label, or K-QA, SciEntsBank or TruthfulQA. `sample` uses only that many of its texts.
    """
    return run_sync(acheck(config, **settings))
