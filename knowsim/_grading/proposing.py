"""Ask a model for new criteria and for better wording. Callers pass only episodes that are not held out."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from knowsim._grading.checking import Disagreement, Graded
from knowsim._judges.excerpt import clip, excerpt
from knowsim._judges.material import material_of, replies
from knowsim._judges.member import criteria_text
from knowsim._judges.rubrics import Criterion
from knowsim._judges.rubrics.rubric import Text
from knowsim._models import Model, ModelError
from knowsim._util.prompts import render
from knowsim._util.text import coverage, tagged

MOST_EXAMPLES = 12
_ROLE = "rubric"
_OPENING = "Does the assistant"
# Two questions that share this much of their wording are one criterion.
_SAME = 0.7


class _Proposed(BaseModel):
    id: str
    description: Text


class _Proposals(BaseModel):
    criteria: list[_Proposed] = Field(min_length=1)


class _Revision(BaseModel):
    why: str
    description: Text


Cases = Sequence[tuple[Graded, Disagreement]]


class _Writer(NamedTuple):
    offers: Callable[
        [Model, Sequence[Graded], Sequence[Criterion], int, str], Awaitable[list[tuple[str, str]]]
    ]
    revision: Callable[[Model, Criterion, Cases], Awaitable[tuple[str, str]]]


def _writer(model: Model) -> _Writer:
    return _Writer(_small_offers, _with_notes) if model.embedded else _Writer(_offers, _revision)


async def new_criteria(
    model: Model, examples: Sequence[Graded], existing: Sequence[Criterion], count: int, goal: str = ""
) -> list[Criterion]:
    """Pass-or-fail criteria that differ from the existing ones."""
    offers = await _writer(model).offers(model, examples, existing, count, goal)
    kept: list[Criterion] = []
    for name, question in offers:
        others = [*existing, *kept]
        asked = _without_opening(question)
        if all(coverage(asked, _without_opening(one.description)) < _SAME for one in others):
            kept.append(Criterion(id=_identifier(name, others), description=question, scale=(0, 1)))
    return kept[:count]


async def reworded(model: Model, criterion: Criterion, cases: Cases) -> tuple[Criterion, str] | None:
    """The criterion with a description that should settle these disagreements, and why."""
    description, why = await _writer(model).revision(model, criterion, cases)
    revised = Criterion.model_validate(criterion.written() | {"description": description})
    return None if revised == criterion else (revised, why)


async def _offers(
    model: Model, examples: Sequence[Graded], existing: Sequence[Criterion], count: int, goal: str
) -> list[tuple[str, str]]:
    context = [f"The assistant is meant to do this: {goal}"] * bool(goal)
    context += [f"Repeat none of these criteria:\n{criteria_text(existing)}"] * bool(existing)
    shown = "\n\n".join(map(_shown, examples[:MOST_EXAMPLES]))
    prompt = render("grading/propose", examples=shown, context="\n\n".join(context), count=count)
    answer = await model.aask(prompt, schema=_Proposals, role=_ROLE)
    return [(one.id, one.description) for one in answer.criteria]


async def _revision(model: Model, criterion: Criterion, cases: Cases) -> tuple[str, str]:
    shown = "\n\n".join(_shown(one, case) for one, case in cases[:MOST_EXAMPLES])
    prompt = render(
        "grading/revise", criterion=tagged("criterion", criteria_text([criterion])), examples=shown
    )
    answer = await model.aask(prompt, schema=_Revision, role=_ROLE)
    return answer.description, answer.why


async def _with_notes(model: Model, criterion: Criterion, cases: Cases) -> tuple[str, str]:
    """The embedded model garbles a rewrite, so the person's own words are added instead."""
    description = criterion.description
    for kind, lead in (("missed", "Count against it"), ("false failure", "Do not count against it")):
        notes = dict.fromkeys(clip(one["note"], 160).rstrip(".") for _, one in cases if one["kind"] == kind)
        if fresh := [note for note in notes if note and note not in description][:3]:
            description += f" {lead}: {'; '.join(fresh)}."
    return description, "Adds your notes on the disagreements."


async def _small_offers(
    model: Model, examples: Sequence[Graded], existing: Sequence[Criterion], count: int, goal: str
) -> list[tuple[str, str]]:
    """One short question a call: from each complaint first, and then from a reply."""
    complaints = [grade.note for one in examples for grade in one.grades.values() if grade.value == "bad"]
    prompts = [
        render("grading/small_note", note=clip(note, 200)) for note in dict.fromkeys(complaints) if note
    ]
    for one in examples:
        for reply in replies(material_of(one.episode))[-1:]:
            prompts.append(
                render("grading/small_propose", example=tagged("reply", clip(reply["content"], 400)))
            )
    offers = []
    for prompt in prompts[: 2 * count]:
        try:
            text = await model.aask(prompt, role=_ROLE, prefill=_OPENING, stop=["?", "\n"], max_tokens=32)
        except ModelError as error:
            if error.kind != "unparseable":
                raise
            continue
        asked = _without_opening(text).strip(" .")
        if 1 < len(asked.split()) <= 20:
            offers.append((asked, f"{_OPENING} {asked}?"))
    return offers


def _without_opening(question: str) -> str:
    return re.sub(r"^\s*(does|did|is) the (assistant|reply|response)('s \w+)?\b", "", question, flags=re.I)


def _identifier(name: str, taken: Sequence[Criterion]) -> str:
    words = [word for word in re.findall(r"[^\W_]+", name.casefold()) if word not in ("a", "an", "the")]
    stem = "_".join(words[:4])[:50]
    stem = stem if stem[:1].isalpha() and stem != "overall" else f"check_{stem}".rstrip("_")
    used = {one.id.casefold() for one in taken}
    return next(one for one in (stem, *(f"{stem}_{n}" for n in range(2, len(used) + 3))) if one not in used)


def _shown(one: Graded, disagreement: Disagreement | None = None) -> str:
    lines = [excerpt(material_of(one.episode))[0]]
    for grade in one.grades.values():
        if disagreement is None or grade.criterion in (None, disagreement["criterion"]):
            about = f"the criterion {grade.criterion}" if grade.criterion == "overall" else grade.criterion
            said = f"The person's grade ({about or 'overall'}): {grade.value}. {clip(grade.note, 600)}"
            lines.append(said.strip())
    if disagreement:
        lines.append(
            f"The judge's score: {disagreement['score']:g}. {clip(disagreement['reason'], 600)}".strip()
        )
    return tagged("example", "\n".join(lines))
