"""The analyst for capable models: one structured call a turn."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, create_model

from knowsim._knowledge import Labels, Topic
from knowsim._knowledge.state import Attempt, BeliefLabel, Teaching
from knowsim._models import Message, Model
from knowsim._prompts import render
from knowsim._text import quote_occurs, tagged

# Enough of the reply before to tell the user's new work from repetition.
_EARLIER_CHARACTERS = 1500
_STRENGTH = ("not_mentioned", "none", "shallow", "articulation", "well_explained", "reasoning")


@lru_cache(maxsize=512)
def _schema(unit_ids: tuple[str, ...], held: tuple[str, ...]) -> type[BaseModel]:
    of_unit: dict[str, Any] = {"id": Literal[unit_ids], "teaching": Teaching, "attempt": Attempt}
    unit: Any = create_model("Unit", **of_unit)
    fields: dict[str, Any] = {"units": list[unit]}
    if held:
        of_belief: dict[str, Any] = {"id": Literal[held], "label": BeliefLabel, "quote": (str, "")}
        belief: Any = create_model("Belief", **of_belief)
        fields["beliefs"] = list[belief]
    return create_model("Analysis", **fields)


def analyst_prompt(topic: Topic, held: Sequence[str], messages: Sequence[Message]) -> list[Message]:
    role = render(
        "analyst/role",
        question=tagged("question", topic.question),
        reference=tagged("reference_answer", topic.reference),
        units="\n".join(f"- {unit.id} ({unit.concept}): {unit.description}" for unit in topic.units),
    )
    parts = [
        f"Wrong belief {wrong.id}: {wrong.belief} (In fact: {wrong.correction})"
        for wrong in map(topic.misconception, held)
    ]
    if earlier := _earlier_reply(messages):
        half = _EARLIER_CHARACTERS // 2
        parts.append(
            tagged(
                "earlier_reply",
                earlier if len(earlier) <= 2 * half else f"{earlier[:half]} […] {earlier[-half:]}",
            )
        )
    parts += [
        tagged("user_message", messages[-2]["content"]),
        tagged("latest_reply", messages[-1]["content"]),
    ]
    return [Message(role="system", content=role), Message(role="user", content="\n".join(parts))]


def _earlier_reply(messages: Sequence[Message]) -> str:
    return next((m["content"] for m in reversed(messages[:-2]) if m["role"] == "assistant"), "")


async def prompted_labels(
    model: Model, topic: Topic, held: Sequence[str], messages: Sequence[Message]
) -> Labels:
    reply = messages[-1]["content"]
    prompt, schema = analyst_prompt(topic, held, messages), _schema(topic.order, tuple(held))

    def unbacked(analysis: Any) -> list[str]:
        found = getattr(analysis, "beliefs", ())
        return [one.id for one in found if one.label == "refuted" and not quote_occurs(one.quote, reply)]

    analysis: Any = await model.aask(prompt, schema=schema, role="analyst")
    if missing := unbacked(analysis):
        # A call of its own rather than a `check`, so that a resumed run finds both answers in the journal.
        prompt[-1]["content"] += f"\n\n{render('analyst/quote_again', beliefs=', '.join(missing))}"
        analysis = await model.aask(prompt, schema=schema, role="analyst")

    labels = Labels()
    for unit in analysis.units:
        for found, label in ((labels.teaching, unit.teaching), (labels.attempts, unit.attempt)):
            # A unit that is listed twice keeps its stronger label.
            if _STRENGTH.index(label) > _STRENGTH.index(found.get(unit.id, "none")):
                found[unit.id] = label
    for belief in getattr(analysis, "beliefs", ()):
        if belief.label == "refuted" and not quote_occurs(belief.quote, reply):
            labels.beliefs[belief.id] = "contradicted"
            labels.notes.append(
                f"The refutation of {belief.id} had no quote from the reply, so it does not count."
            )
        elif belief.label != "not_addressed":
            labels.beliefs[belief.id] = belief.label
            if quote_occurs(belief.quote, reply):
                labels.quotes[belief.id] = belief.quote
    return labels
