"""The analyst for capable models: one structured call a turn."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from knowsim._learner.knowledge import Labels, Topic
from knowsim._learner.knowledge.state import Attempt, BeliefLabel, Teaching
from knowsim._models import Message, Model
from knowsim._util.prompts import render
from knowsim._util.text import quote_occurs, tagged

# Enough of the reply before to tell the user's new work from repetition.
_EARLIER_CHARACTERS = 1500
# A letter or a short word occurs in any reply, and gives no reason.
_SHORTEST_QUOTE_BYTES = 8
_STRENGTH = ("not_mentioned", "none", "shallow", "articulation", "well_explained", "reasoning")


class Belief(BaseModel):
    label: BeliefLabel
    quote: str = ""


@lru_cache(maxsize=512)
def _schema(unit_ids: tuple[str, ...], held: tuple[str, ...]) -> type[BaseModel]:
    of_unit: dict[str, Any] = {"id": Literal[unit_ids], "teaching": Teaching, "attempt": Attempt}
    unit: Any = create_model("Unit", **of_unit)
    fields: dict[str, Any] = {"units": list[unit]}
    if held:
        # A field for each belief, so that none can be left out or labelled twice. Ids need not be names.
        each: dict[str, Any] = {f"b{n}": (Belief, Field(alias=key)) for n, key in enumerate(held)}
        fields["beliefs"] = create_model("Beliefs", **each)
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

    analysis = await model.aask(prompt, schema=schema, role="analyst")
    labels, unbacked = _read(analysis, reply)
    if unbacked:
        # A call of its own rather than a `check`, so that a resumed run finds both answers in the journal.
        prompt[-1]["content"] += f"\n\n{render('analyst/quote_again', beliefs=', '.join(unbacked))}"
        labels, _ = _read(await model.aask(prompt, schema=schema, role="analyst"), reply)
    # Whatever the analyst says, a blank reply taught nothing and took no side.
    return labels if reply.strip() else Labels(attempts=labels.attempts)


def _read(analysis: Any, reply: str) -> tuple[Labels, list[str]]:
    """The labels, and the beliefs whose refutation had no quote."""
    labels, unbacked = Labels(), []
    for unit in analysis.units:
        for found, label in ((labels.teaching, unit.teaching), (labels.attempts, unit.attempt)):
            # A unit that is listed twice keeps its stronger label.
            if _STRENGTH.index(label) > _STRENGTH.index(found.get(unit.id, "none")):
                found[unit.id] = label
    for key, belief in analysis.model_dump(by_alias=True).get("beliefs", {}).items():
        label, is_backed = belief["label"], _backs(belief["quote"], reply)
        if label == "refuted" and not is_backed:
            label = "contradicted"
            unbacked.append(key)
            labels.notes.append(f"The refutation of {key} had no quote from the reply, so it does not count.")
        if label != "not_addressed":
            labels.beliefs[key] = label
            labels.quotes |= {key: belief["quote"]} if is_backed else {}
    return labels, unbacked


def _backs(quote: str, reply: str) -> bool:
    return len(quote.strip(" .\"'").encode(errors="replace")) >= _SHORTEST_QUOTE_BYTES and quote_occurs(
        quote, reply
    )
