"""A direct test of each need, one reply long: does the reply change when the user shows the need?"""

from typing import Unpack

from knowsim._runner import Run, run_suite
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import CuesSettings
from knowsim._runner.settings.keywords import CuesKeywords
from knowsim._suites.cues.suite import CuesSuite
from knowsim._util.sync import run_sync

__all__ = ["CuesSuite", "acues", "cues"]


async def acues(config: File | None = None, **settings: Unpack[CuesKeywords]) -> Run:
    """The async form of `cues`."""
    read = CuesSettings.read(config, settings)
    return await run_suite(CuesSuite(read), read)


def cues(config: File | None = None, **settings: Unpack[CuesKeywords]) -> Run:
    """Test whether one reply changes when its user is confused, over-informed or misinformed.

    It takes the roles and topics of `run`. The summary's `noticed` has each assistant's confusion matrix.
    """
    return run_sync(acues(config, **settings))
