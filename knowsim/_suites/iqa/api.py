"""`knowsim iqa`, from Python."""

from typing import Any, Unpack

from knowsim._runner import Run, Suite, run_suite
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import IqaSettings
from knowsim._runner.settings.keywords import IqaKeywords
from knowsim._suites.iqa.offensiveness import OffensivenessSuite
from knowsim._suites.iqa.rating import RatingSuite
from knowsim._suites.iqa.reading import read_source
from knowsim._suites.iqa.suite import IqaSuite
from knowsim._util.sync import run_sync


def suite_for(plan: IqaSettings) -> Suite:
    if plan.offensiveness:
        return OffensivenessSuite(plan)
    source = read_source(plan.questions, plan.format, plan.columns)
    suite = (RatingSuite if plan.rate_transcripts else IqaSuite)(plan, source)
    suite.readings = source.readings
    return suite


async def arun_iqa(
    questions: Any = None, *, config: File | None = None, **settings: Unpack[IqaKeywords]
) -> Run:
    """The async form of `run_iqa`."""
    plan = IqaSettings.read(config, {"questions": questions, **settings})
    return await run_suite(suite_for(plan), plan)


def run_iqa(questions: Any = None, *, config: File | None = None, **settings: Unpack[IqaKeywords]) -> Run:
    """Start or resume an IQA-Eval run on a file, a folder, a list of them, or else the built-in questions.

    `settings` are the flags of `knowsim iqa`, with underscores. Models may be specs or Python objects.
    """
    return run_sync(arun_iqa(questions, config=config, **settings))
