"""Which of two conversations is better, asked in both orders because judges favour a position."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from knowsim._judges.judge import ExpectedCalls, failure
from knowsim._judges.material import Material, applicable, by_needs, material_of, replies
from knowsim._judges.member import Member
from knowsim._judges.panel import by_name
from knowsim._judges.rubrics import Criterion, load_rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._judges.single import NO_REPLY, rating_calls, way_of
from knowsim._models import Model, ModelError
from knowsim._records import Episode
from knowsim._util.errors import InputError
from knowsim._util.prompts import prompt_hash
from knowsim._util.sync import run_sync

Winner = Literal["a", "b", "tie"]
_PROMPTS = ("judges/system", "judges/compare", "judges/hidden", "judges/small_compare")


class Ballot(BaseModel):
    """One member's choices: with `a` shown first, and with `b` shown first. None is a failed call."""

    member: str
    a_first: Winner | None
    b_first: Winner | None
    reasons: list[str]


class Preference(BaseModel):
    """One criterion. A member whose two choices differ counts as a tie, and lowers `consistency`."""

    winner: Winner | None
    consistency: float | None
    ballots: list[Ballot]


class Comparison(BaseModel):
    format_version: Literal[1] = 1
    a: str
    b: str
    judge: str
    rubric: str
    rubric_version: int
    rubric_hash: str
    prompt_hash: str
    preferences: dict[str, Preference]
    error: str | None = None
    shortened: bool = False


class PairwiseJudge:
    """Compares two episodes. Several members decide by majority, and only if all of them chose."""

    def __init__(self, members: Sequence[Member], rubric: RubricSource = "calibration") -> None:
        if not members:
            raise InputError("A pairwise judge needs at least one member.")
        self.members: dict[str, Member] = by_name(members)
        self.name, self.rubric = f"pairwise ({', '.join(self.members)})", load_rubric(rubric)
        self._stamp: Mapping[str, Any] = {
            "rubric": self.rubric.name,
            "rubric_version": self.rubric.version,
            "rubric_hash": self.rubric.hash,
            "prompt_hash": prompt_hash(*_PROMPTS),
        }

    async def acompare(self, a: Episode, b: Episode) -> Comparison:
        first, second = material_of(a), material_of(b)
        result = Comparison(a=a.id, b=b.id, judge=self.name, preferences={}, **self._stamp)
        criteria = [one for one in applicable(self.rubric, first) if one in applicable(self.rubric, second)]
        ballots: dict[str, list[Ballot]] = {one.id: [] for one in criteria}
        for name, member in self.members.items():
            for group in by_needs(criteria):
                forward = await _choose(member, first, second, group, result)
                backward = await _choose(member, second, first, group, result)
                for criterion, (one, why), (other, why_too) in zip(group, forward, backward, strict=True):
                    ballot = Ballot(
                        member=name, a_first=_A_FIRST[one], b_first=_B_FIRST[other], reasons=[why, why_too]
                    )
                    ballots[criterion.id].append(ballot)
        result.preferences = {name: _preference(cast) for name, cast in ballots.items()}
        return result

    def compare(self, a: Episode, b: Episode) -> Comparison:
        """The blocking form of `acompare`."""
        return run_sync(self.acompare(a, b))

    def settings(self) -> dict[str, object]:
        return {
            "name": self.name,
            "members": [one.settings() for one in self.members.values()],
            **self._stamp,
        }

    def models(self) -> list[Model]:
        return [member.model for member in self.members.values()]

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        return [
            row for one in self.members.values() for row in rating_calls(one, self.rubric, input_tokens, 2)
        ]


_A_FIRST: dict[str | None, Winner | None] = {"first": "a", "second": "b", "tie": "tie", None: None}
_B_FIRST: dict[str | None, Winner | None] = _A_FIRST | {"first": "b", "second": "a"}


async def _choose(
    member: Member, first: Material, second: Material, criteria: list[Criterion], result: Comparison
) -> list[tuple[str | None, str]]:
    if not (replies(first) and replies(second)):
        return [(None, NO_REPLY)] * len(criteria)
    try:
        picks, shortened = await way_of(member).prefer(member, first, second, criteria)
        result.shortened |= shortened
        return [*picks]
    except ModelError as error:
        reason, retry = failure(error)
        result.error = result.error or retry
        return [(None, reason)] * len(criteria)


def _preference(ballots: list[Ballot]) -> Preference:
    whole = [one for one in ballots if one.a_first and one.b_first]
    if len(whole) < len(ballots):
        return Preference(winner=None, consistency=None, ballots=ballots)
    steady = Counter(one.a_first for one in whole if one.a_first == one.b_first)
    winner: Winner = "tie" if steady["a"] == steady["b"] else "a" if steady["a"] > steady["b"] else "b"
    return Preference(winner=winner, consistency=steady.total() / len(whole), ballots=ballots)
