"""A whole topic in one structured call, for models that can write one."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from knowsim._learner.topics.edges import prerequisites
from knowsim._learner.topics.questions import Question
from knowsim._models import Model
from knowsim._util.prompts import render

Drafts = list[dict[str, Any]]
LEAST_UNITS, MOST_UNITS = 10, 30
MOST_MISCONCEPTIONS = 4
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class DraftUnit(BaseModel):
    id: _Text
    concept: _Text
    description: _Text
    abstraction: float = Field(allow_inf_nan=False)
    requires: list[_Text]


class DraftMisconception(BaseModel):
    unit: _Text
    belief: _Text
    correction: _Text


class TopicDraft(BaseModel):
    units: list[DraftUnit]
    misconceptions: list[DraftMisconception]


def _check(draft: TopicDraft) -> None:
    ids = Counter(unit.id for unit in draft.units)
    # Counts a little off the ones asked for are no reason to pay for another call.
    if not 2 <= len(draft.units) <= 2 * MOST_UNITS:
        raise ValueError(f"List {LEAST_UNITS} to {MOST_UNITS} units, not {len(draft.units)}.")
    if repeated := [name for name, count in ids.items() if count > 1]:
        raise ValueError(f"Two units have the id {repeated[0]!r}.")
    if unknown := [wrong.unit for wrong in draft.misconceptions if wrong.unit not in ids]:
        raise ValueError(f"A misconception names {unknown[0]!r}, which is not the id of a unit.")


def numbered(misconceptions: Drafts) -> Drafts:
    return [{"id": f"m{number}", **wrong} for number, wrong in enumerate(misconceptions, 1)]


async def extract(question: Question, model: Model, report: Callable[[str], None]) -> tuple[Drafts, Drafts]:
    """The units and the misconceptions."""
    report("listing units and misconceptions")
    material = {"question": question.text, "reference_answer": question.reference}
    messages = [
        {"role": "system", "content": render("topics/extract", least=LEAST_UNITS, most=MOST_UNITS)},
        {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
    ]
    draft = await model.with_defaults(max_tokens=6000).aask(
        messages, schema=TopicDraft, check=_check, role="builder"
    )
    required = prerequisites(
        question.id,
        # Models stray from the scale. It only helps to break cycles, so that is no reason to ask again.
        {unit.id: min(max(unit.abstraction, 0), 1) for unit in draft.units},
        [(before, unit.id) for unit in draft.units for before in unit.requires],
    )
    units = [
        {**unit.model_dump(exclude={"abstraction"}), "requires": required[unit.id]} for unit in draft.units
    ]
    return units, numbered([wrong.model_dump() for wrong in draft.misconceptions])
