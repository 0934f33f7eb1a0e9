"""Judges. Each scores an episode on a rubric, and goes wherever a `judge` is asked for.

A model is a spec, a loaded model, a function or a chat model. A member is a model, or a `Member` that adds a
persona and instructions to one.
"""

from collections.abc import Callable, Sequence
from typing import Any

from knowsim._judges.building import as_member, listed, make_panel
from knowsim._judges.evidence import EvidenceJudge
from knowsim._judges.fragments import fragment_judge
from knowsim._judges.function import FunctionJudge
from knowsim._judges.judge import Judge
from knowsim._judges.member import Member
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._judges.panel import Panel
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._judges.single import SingleJudge
from knowsim._records import Episode

__all__ = [
    "Judge",
    "Member",
    "debate",
    "evidence",
    "fragments",
    "from_function",
    "pairwise",
    "panel",
    "single",
]


def single(
    model: Any, *, rubric: RubricSource = "calibration", persona: str = "", instructions: str = ""
) -> Judge:
    """One model's verdict."""
    member = as_member(model)
    if persona or instructions:
        persona, instructions = persona or member.persona, instructions or member.instructions
        member = Member(member.model, persona=persona, instructions=instructions)
    return SingleJudge(member, rubric)


def panel(members: Sequence[Any], *, rubric: RubricSource | None = None, aggregate: str = "mean") -> Panel:
    """Members or whole judges who score independently. `aggregate` is mean, median or vote.

    The rubric defaults to that of a member who is a judge, or else to calibration.
    """
    return make_panel(members, rubric, aggregate=aggregate)


def debate(
    members: Any,
    *,
    rubric: RubricSource | None = None,
    strategy: str = "one-by-one",
    rounds: int = 2,
    aggregate: str = "mean",
    summariser: Any = None,
) -> Panel:
    """A panel that then discusses what it disagrees on: one-by-one, simultaneous or summarised.

    `rounds` counts the independent first one. One model alone plays three personas.
    """
    writer = None if summariser is None else as_member(summariser)
    return make_panel(
        members, rubric, strategy=strategy, rounds=rounds, aggregate=aggregate, summariser=writer
    )


def fragments(member: Any, *, rubric: RubricSource = "calibration") -> Judge:
    """Labels what each fragment of a reply does, and scores the share that serves each criterion."""
    return fragment_judge(as_member(member), rubric)


def evidence(member: Any, *, rubric: RubricSource = "calibration") -> EvidenceJudge:
    """Examines each turn in a step of its own, then scores from what it found."""
    return EvidenceJudge(as_member(member), rubric)


def pairwise(members: Any, *, rubric: RubricSource = "calibration") -> PairwiseJudge:
    """One member or several, whose `compare(a, b)` asks which episode is better, in both orders."""
    return PairwiseJudge([as_member(one) for one in listed(members)], rubric)


def from_function(
    function: Callable[[Episode], Any], *, rubric: RubricSource = "calibration", name: str = ""
) -> Judge:
    """A function of an episode, which returns a score or a dict of scores by criterion. None is unscored."""
    return FunctionJudge(function, rubric, name)
