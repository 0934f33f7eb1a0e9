"""One model's verdict."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from knowsim._judges import embedded_scores, prompted_scores
from knowsim._judges.judge import Expected, ExpectedCalls, Judge, unscored
from knowsim._judges.material import Material, applicable, by_needs, material_of, replies
from knowsim._judges.member import Choices, Member, Rating, Remark
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._models import Model
from knowsim._records import Episode, Verdict

NO_REPLY = "The conversation has no reply from the assistant."


class Way(NamedTuple):
    """How a model judges: by writing JSON, or by the chances of short answers."""

    prompts: tuple[str, ...]
    rate: Callable[[Member, Material, Sequence[Criterion], Sequence[Remark], str], Awaitable[Rating]]
    prefer: Callable[[Member, Material, Material, Sequence[Criterion]], Awaitable[Choices]]
    # For one rating of a transcript of some size: calls, and their input and output tokens in all.
    cost: Callable[[Rubric, int], tuple[int, int, int]]
    # Whether it can summarise a discussion and weigh evidence faithfully.
    synthesises: bool


_PROMPTED, _EMBEDDED = (
    Way(module.PROMPTS, module.rate, module.prefer, module.cost, synthesises=module is prompted_scores)
    for module in (prompted_scores, embedded_scores)
)


def way_of(member: Member) -> Way:
    return _EMBEDDED if member.model.embedded else _PROMPTED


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
    return await way_of(member).rate(member, material, criteria, remarks, about)


def prompts_of(*members: Member) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for member in members for name in way_of(member).prompts))


def rating_calls(member: Member, rubric: Rubric, input_tokens: int, times: int = 1) -> ExpectedCalls:
    calls, read, written = way_of(member).cost(rubric, input_tokens)
    return [Expected("judge", member.model, times * calls, times * read, times * written)]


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

    def settings(self) -> dict[str, object]:
        return super().settings() | self.member.settings()

    def models(self) -> list[Model]:
        return [self.member.model]

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        return rating_calls(self.member, self.rubric, input_tokens)
