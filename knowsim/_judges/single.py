"""One model's verdict."""

from collections.abc import Sequence
from typing import Any

from knowsim._judges import embedded_scores, prompted_scores
from knowsim._judges.excerpt import MAX_EXCHANGES
from knowsim._judges.judge import ExpectedCalls, Judge, unscored
from knowsim._judges.material import Material, applicable, material_of, replies
from knowsim._judges.member import Member, Rating, Remark
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._models import Model
from knowsim._records import Episode, Verdict

NO_REPLY = "The conversation has no reply from the assistant."


def by_needs(criteria: Sequence[Criterion]) -> list[list[Criterion]]:
    """Transcript criteria are judged apart, so that they never see the hidden state."""
    groups = ([one for one in criteria if one.needs == needs] for needs in ("transcript", "trajectory"))
    return [group for group in groups if group]


async def rate(
    member: Member,
    material: Material,
    criteria: Sequence[Criterion],
    remarks: Sequence[Remark] = (),
    about: str = "discussion",
) -> Rating:
    """A member's scores on criteria that all have the same `needs`. Remarks are a discussion or evidence."""
    if not replies(material):
        return Rating(unscored(criteria, NO_REPLY))
    return await (embedded_scores if member.model.embedded else prompted_scores).rate(
        member, material, criteria, remarks, about
    )


def prompts_of(*members: Member) -> tuple[str, ...]:
    ways = (embedded_scores if member.model.embedded else prompted_scores for member in members)
    return tuple(dict.fromkeys(name for way in ways for name in way.PROMPTS))


def rating_calls(member: Member, rubric: Rubric, input_tokens: int, times: int = 1) -> ExpectedCalls:
    if member.model.embedded:
        calls = times * sum(2 if one.about == "last_reply" else 2 * MAX_EXCHANGES for one in rubric.criteria)
        return [("judge", member.model, calls, calls * 200, 0)]
    calls = times * len(by_needs(rubric.criteria))
    return [("judge", member.model, calls, calls * (input_tokens + 600), times * 120 * len(rubric.criteria))]


class SingleJudge(Judge):
    def __init__(self, member: Member, rubric: RubricSource = "calibration") -> None:
        self.member = member
        self.prompts = prompts_of(member)
        super().__init__(member.name, rubric)

    async def ajudge(self, episode: Episode) -> Verdict:
        material = material_of(episode)
        groups = by_needs(applicable(self.rubric, material))
        ratings = [await rate(self.member, material, group) for group in groups]
        return self.verdict(
            {name: score for rating in ratings for name, score in rating.scores.items()},
            errors=[rating.error for rating in ratings],
            details={"shortened": True} if any(rating.shortened for rating in ratings) else {},
        )

    def settings(self) -> dict[str, Any]:
        return super().settings() | self.member.settings()

    def models(self) -> list[Model]:
        return [self.member.model]

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        return rating_calls(self.member, self.rubric, input_tokens)
