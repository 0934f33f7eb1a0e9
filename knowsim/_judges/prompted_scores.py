"""Scores from a model that writes JSON: one call for all the criteria that need the same material."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from knowsim._judges.judge import MISQUOTED, failure, unscored
from knowsim._judges.material import (
    Material,
    background_text,
    by_needs,
    occurs,
    paragraphs,
    trajectory_text,
    transcript_text,
)
from knowsim._judges.member import Choices, Member, Rating, Remark, criteria_text
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._models import ModelError
from knowsim._records import Score
from knowsim._util.prompts import render
from knowsim._util.text import tagged

PROMPTS = tuple(
    f"judges/{name}" for name in ("system", "score", "cite", "hidden", "misquoted", "discussion", "evidence")
)


class Choice(BaseModel):
    reason: str
    better: Literal["first", "second", "tie"]


def form_of(title: str, parts: Iterable[tuple[str, type[BaseModel]]]) -> type[BaseModel]:
    """One part for each criterion, under an alias, because a criterion's id may not be a valid field name."""
    fields: dict[str, Any] = {
        f"c{index}": (part, Field(alias=name)) for index, (name, part) in enumerate(parts)
    }
    return create_model(title, **fields)


@lru_cache(maxsize=256)
def same_form(title: str, names: tuple[str, ...], part: type[BaseModel]) -> type[BaseModel]:
    return form_of(title, ((name, part) for name in names))


@lru_cache(maxsize=256)
def _form(shapes: tuple[tuple[str, tuple[int, int], bool], ...]) -> type[BaseModel]:
    parts = []
    for index, (name, (low, high), cite) in enumerate(shapes):
        cited: dict[str, Any] = {"turn": (int, Field(ge=1)), "quote": (str, ...)} if cite else {}
        part = create_model(f"Score{index}", reason=(str, ...), **cited, score=(int, Field(ge=low, le=high)))
        parts.append((name, part))
    return form_of("Verdict", parts)


def material_text(material: Material, criteria: Sequence[Criterion]) -> str:
    hidden = all(criterion.needs == "trajectory" for criterion in criteria)
    return paragraphs(
        background_text(material),
        transcript_text(material["lines"]),
        render("judges/hidden", state=trajectory_text(material)) if hidden else "",
    )


def remarks_text(tag: str, remarks: Sequence[Remark]) -> str:
    lines = [
        f"{one.speaker} ({one.criterion} = {one.value:g}): {one.text}"
        if one.criterion
        else f"{one.speaker}: {one.text}"
        for one in remarks
    ]
    return tagged(tag, "\n".join(" ".join(line.split()) for line in lines))


async def rate(
    member: Member, material: Material, criteria: Sequence[Criterion], remarks: Sequence[Remark], about: str
) -> Rating:
    heard = render(f"judges/{about}", said=remarks_text(about, remarks)) if remarks else ""
    rating, shown, note = Rating(), paragraphs(material_text(material, criteria), heard), ""
    for _ in range(2):
        task = render("judges/score", criteria=criteria_text(criteria))
        cite = render("judges/cite") if any(criterion.cite for criterion in criteria) else ""
        form = _form(tuple((one.id, one.scale, one.cite) for one in criteria))
        try:
            answer = await member.model.aask(
                member.prompt(paragraphs(shown, task, cite, note)), schema=form, role="judge"
            )
        except ModelError as error:
            reason, rating.error = failure(error)
            rating.scores |= unscored(criteria, reason)
            break
        for criterion, (_, part) in zip(criteria, answer, strict=True):
            fields = dict(part)
            rating.scores[criterion.id] = Score(value=fields.pop("score"), **fields)
        criteria = [one for one in criteria if one.cite and not _cited(rating.scores[one.id], material)]
        if not criteria:
            break
        note = render("judges/misquoted", criteria=", ".join(one.id for one in criteria))
        rating.scores |= unscored(criteria, MISQUOTED)
    return rating


def cost(rubric: Rubric, input_tokens: int) -> tuple[int, int, int]:
    calls = len(by_needs(rubric.criteria))
    return calls, calls * (input_tokens + 600), 120 * len(rubric.criteria)


async def prefer(member: Member, first: Material, second: Material, criteria: Sequence[Criterion]) -> Choices:
    task = render(
        "judges/compare",
        first=tagged("first", material_text(first, criteria).replace("<second", "‹second")),
        second=tagged("second", material_text(second, criteria).replace("<first", "‹first")),
        criteria=criteria_text(criteria),
    )
    form = same_form("Comparison", tuple(one.id for one in criteria), Choice)
    answer = await member.model.aask(member.prompt(task), schema=form, role="judge")
    return Choices([(choice.better, choice.reason) for _, choice in answer])


def _cited(score: Score, material: Material) -> bool:
    return occurs(score.quote, score.turn, material["lines"])
