"""From what a user wrote to a judge."""

from typing import Any

from knowsim._judges.judge import Judge
from knowsim._judges.member import Member
from knowsim._judges.single import SingleJudge
from knowsim._rubrics.storage import RubricSource


def build_judge(
    judge: Any,
    *,
    default_model: Any,
    rubric: RubricSource = "calibration",
    debate: str | None = None,
    aggregate: str = "mean",
) -> Judge | None:
    if isinstance(judge, list | tuple):
        (judge,) = judge or [None]
    if isinstance(judge, Judge):
        return judge
    return None if judge == "none" else SingleJudge(Member(judge or default_model), rubric)
