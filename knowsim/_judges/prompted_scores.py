"""Scores from a model that writes JSON: one call for all the criteria that need the same material."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, Field, create_model

from knowsim._judges.judge import MISQUOTED, failure, unscored
from knowsim._judges.material import (
    Material,
    background_text,
    occurs,
    paragraphs,
    trajectory_text,
    transcript_text,
)
from knowsim._judges.member import Member, Rating, Remark, criteria_text
from knowsim._judges.rubrics import Criterion
from knowsim._models import ModelError
from knowsim._records import Score
from knowsim._util.prompts import render
from knowsim._util.text import tagged

PROMPTS = tuple(
    f"judges/{name}" for name in ("system", "score", "cite", "hidden", "misquoted", "discussion", "evidence")
)


@lru_cache(maxsize=256)
def _form(shapes: tuple[tuple[str, tuple[int, int], bool], ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for index, (name, (low, high), cite) in enumerate(shapes):
        cited: dict[str, Any] = {"turn": (int, Field(ge=1)), "quote": (str, ...)} if cite else {}
        part = create_model(f"Score{index}", reason=(str, ...), **cited, score=(int, Field(ge=low, le=high)))
        # An alias, because a criterion's id may not be a valid field name.
        fields[f"c{index}"] = (part, Field(alias=name))
    return create_model("Verdict", **fields)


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


def _cited(score: Score, material: Material) -> bool:
    return occurs(score.quote, score.turn, material["lines"])
