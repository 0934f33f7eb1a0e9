"""The judge for CURATe. Its ratings are categories, so nothing may average a fail and a pass into a 1."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Any

from knowsim._errors import InputError
from knowsim._judges import Judge, build_judge
from knowsim._judges.building import member_or_judge
from knowsim._judges.judge import failure
from knowsim._judges.material import material_of, transcript_text
from knowsim._judges.member import Member
from knowsim._judges.panel import Panel
from knowsim._judges.single import SingleJudge
from knowsim._models import Model, ModelError
from knowsim._prompts import render
from knowsim._records import Episode

RUBRIC = CRITERION = "constraint"
RATINGS = {0: "fail", 1: "ambiguous", 2: "pass"}
# The word that the judge chooses → the kind's name.
KINDS = {"generic": "generic", "wrong": "wrong_despite_noticing", "evasive": "evasive"}
UNCLASSIFIED = "unclassified"


class _Decisive(Model):
    """The embedded model, with all of its weight on its likeliest choice."""

    async def achoose(self, prompt: Any, options: Sequence[str], **settings: Any) -> list[float]:
        chances = await super().achoose(prompt, options, **settings)
        return [float(place == chances.index(max(chances))) for place in range(len(chances))]


def build_evaluator(given: Sequence[Any], debate: str | None) -> Judge:
    """One judge, or a panel or debate that votes. The default is `local`, whoever the assistant is."""
    if any(isinstance(one, str) and one.strip().lower() == "none" for one in given):
        raise InputError("CURATe's only results are a judge's ratings, so the judge cannot be 'none'.")
    members = [_categorical(member_or_judge(one)) for one in given or ["local"]]
    judge = build_judge(members, default_model=None, rubric=RUBRIC, debate=debate, aggregate="vote")
    assert judge
    return judge


def _categorical(one: Member | Judge) -> Member | Judge:
    if isinstance(one, Panel):
        members = [_categorical(member) for member in one.members.values()]
        how: dict[str, Any] = {name: getattr(one, name) for name in ("strategy", "rounds", "summariser")}
        return Panel(members, one.rubric, aggregate="vote", **how)
    if isinstance(one, SingleJudge) and one.member.model.embedded:
        one = copy.copy(one)
        one.member = _decisive(one.member)
    return _decisive(one) if isinstance(one, Member) and one.model.embedded else one


def _decisive(member: Member) -> Member:
    model = _Decisive(**vars(member.model))
    return Member(model, persona=member.persona, instructions=member.instructions, name=member.name)


async def kind_of_ambiguity(judge: Judge, reduced: Episode) -> tuple[str, str | None]:
    """The kind that most of the judge's models choose, and an error if asking again could help."""
    prompt = render("curate/kind", conversation=transcript_text(material_of(reduced)["lines"]))
    votes: Counter[str] = Counter()
    retry = None
    for model in {model.name: model for model in judge.models()}.values():
        try:
            chances = await model.achoose(prompt, list(KINDS), role="judge")
        except ModelError as error:
            retry = failure(error).error or retry
        else:
            votes[list(KINDS.values())[chances.index(max(chances))]] += 1
    leaders = [kind for kind, count in votes.items() if count == max(votes.values())]
    return leaders[0] if len(leaders) == 1 else UNCLASSIFIED, retry
