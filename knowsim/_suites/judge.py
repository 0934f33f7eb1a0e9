"""`knowsim judge`, for every kind of run: some suites' verdicts are more than scores to average."""

from typing import Any, Unpack

from knowsim._grading.judging import api
from knowsim._grading.judging.scoring import ScoringPass
from knowsim._records import Store
from knowsim._runner import Run, Suite, run_suite
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import JudgeSettings
from knowsim._runner.settings.keywords import JudgeKeywords
from knowsim._suites.curate.evaluator import build_evaluator, is_rating
from knowsim._suites.curate.rejudging import RatingPass
from knowsim._util.errors import InputError
from knowsim._util.sync import run_sync


async def plan(source: Any, settings: JudgeSettings) -> tuple[Suite, JudgeSettings]:
    """The suite to run, and the settings with its folder."""
    suite, settings = await api.plan(source, settings)
    if suite.folder is None:
        return suite, settings
    with Store(suite.folder) as store:
        made_by = store.get("protocol", "run", {}).get("suite")
        if made_by == "cues":
            raise InputError(
                f"{suite.folder}: a cue test's episode is three separate exchanges, not one to judge."
            )
        may_vote = settings.kind == "score" and (
            settings.aggregate == "vote" or "aggregate" not in settings._given
        )
        if (
            made_by == "curate"
            and may_vote
            and isinstance(suite, ScoringPass)
            and is_rating(suite.judge.rubric)
        ):
            judge = build_evaluator(
                settings.judge, settings.debate, settings.debate_rounds, suite.judge.rubric
            )
            return RatingPass(store, judge, suite.ids), settings
    return suite, settings


async def ajudge_run(
    source: Any, judge: Any = None, *, config: File | None = None, **settings: Unpack[JudgeKeywords]
) -> Run:
    """The async form of `judge_run`."""
    return await run_suite(*await plan(source, JudgeSettings.read(config, {**settings, "judge": judge})))


def judge_run(
    source: Any, judge: Any = None, *, config: File | None = None, **settings: Unpack[JudgeKeywords]
) -> Run:
    """Judge a saved run in place, or import files of transcripts into a new one and judge that.

    The result's `summary()` is about this judging. The same call again resumes.
    """
    return run_sync(ajudge_run(source, judge, config=config, **settings))
