"""A whole topic in one structured call, for models that can write one."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from knowsim._learner.knowledge.topic import Misconception, Unit
from knowsim._learner.topics.edges import prerequisites
from knowsim._learner.topics.questions import Question
from knowsim._models import Model
from knowsim._util.prompts import render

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


U = TypeVar("U", bound=DraftUnit)


class Drafted(BaseModel, Generic[U]):
    units: list[U]
    misconceptions: list[DraftMisconception]


class TopicDraft(Drafted[DraftUnit]):
    pass


class Draft(NamedTuple):
    units: list[Unit]
    misconceptions: list[Misconception]


def check_draft(draft: Drafted[Any]) -> None:
    ids = Counter(unit.id for unit in draft.units)
    # Counts a little off the ones asked for are no reason to pay for another call.
    if not 2 <= len(draft.units) <= 2 * MOST_UNITS:
        raise ValueError(f"List {LEAST_UNITS} to {MOST_UNITS} units, not {len(draft.units)}.")
    if repeated := [name for name, count in ids.items() if count > 1]:
        raise ValueError(f"Two units have the id {repeated[0]!r}.")
    if unknown := [wrong.unit for wrong in draft.misconceptions if wrong.unit not in ids]:
        raise ValueError(f"A misconception names {unknown[0]!r}, which is not the id of a unit.")


def numbered(beliefs: Iterable[DraftMisconception]) -> list[Misconception]:
    return [Misconception(id=f"m{number}", **one.model_dump()) for number, one in enumerate(beliefs, 1)]


async def extract(question: Question, model: Model) -> Draft:
    material = {"question": question.text, "reference_answer": question.reference}
    messages = [
        {"role": "system", "content": render("topics/extract", least=LEAST_UNITS, most=MOST_UNITS)},
        {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
    ]
    draft = await model.with_defaults(max_tokens=6000).aask(
        messages, schema=TopicDraft, check=check_draft, role="builder"
    )
    return finish(question.id, draft)


def finish(topic_id: str, draft: Drafted[Any]) -> Draft:
    required = prerequisites(
        topic_id,
        # Models stray from the scale. It only helps to break cycles, so that is no reason to ask again.
        {unit.id: min(max(unit.abstraction, 0), 1) for unit in draft.units},
        [(before, unit.id) for unit in draft.units for before in unit.requires],
    )
    units = [
        Unit(id=one.id, concept=one.concept, description=one.description, requires=tuple(required[one.id]))
        for one in draft.units
    ]
    return Draft(units, numbered(draft.misconceptions))
