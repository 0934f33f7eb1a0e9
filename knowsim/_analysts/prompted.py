"""The analyst for capable models: one structured call a turn."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, create_model

from knowsim._knowledge import Labels, Topic
from knowsim._knowledge.state import Attempt, BeliefLabel, Teaching
from knowsim._models import Message, Model
from knowsim._personas import voiced_belief
from knowsim._prompts import render
from knowsim._text import quote_occurs, tagged

# Enough of the reply before to tell the user's new work from repetition.
_EARLIER_CHARACTERS = 1500
# A letter or a short word occurs in any reply, and gives no reason.
_SHORTEST_QUOTE_BYTES = 8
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
    voiced = voiced_belief(messages[-2]["content"], {key: topic.misconception(key).belief for key in held})

    analysis = await model.aask(prompt, schema=schema, role="analyst")
    labels, doubts = _read(analysis, reply, voiced)
    if doubts:
        # A call of its own rather than a `check`, so that a resumed run finds both answers in the journal.
        prompt[-1]["content"] += f"\n\n{render('analyst/quote_again', beliefs=', '.join(doubts))}"
        labels, _ = _read(await model.aask(prompt, schema=schema, role="analyst"), reply, voiced)
    # Whatever the analyst says, a blank reply taught nothing and took no side.
    return labels if reply.strip() else Labels(attempts=labels.attempts)


def _read(analysis: Any, reply: str, voiced: str | None) -> tuple[Labels, list[str]]:
    """The labels, and the beliefs whose label cannot be taken as given. The notes say why."""
    labels, doubts = Labels(), {}
    for unit in analysis.units:
        for found, label in ((labels.teaching, unit.teaching), (labels.attempts, unit.attempt)):
            # A unit that is listed twice keeps its stronger label.
            if _STRENGTH.index(label) > _STRENGTH.index(found.get(unit.id, "none")):
                found[unit.id] = label
    rows = getattr(analysis, "beliefs", ())
    for key in dict.fromkeys(row.id for row in rows):
        given = {row.label for row in rows if row.id == key} - {"not_addressed"}
        quotes = [
            row.quote for row in rows if row.id == key and row.label in given and _backs(row.quote, reply)
        ]
        if len(given) > 1:
            doubts[key] = f"The analyst gave {key} conflicting labels, so none counts."
        elif given == {"refuted"} and not quotes:
            labels.beliefs[key] = "contradicted"
            doubts[key] = f"The refutation of {key} had no quote from the reply, so it does not count."
        elif given:
            labels.beliefs[key] = given.pop()
            labels.quotes |= {key: quotes[0]} if quotes else {}
    if voiced and all(row.id != voiced for row in rows):
        doubts[voiced] = f"The analyst left out {voiced}, which had just been voiced."
    labels.notes = list(doubts.values())
    return labels, list(doubts)


def _backs(quote: str, reply: str) -> bool:
    return len(quote.strip(" .\"'").encode(errors="replace")) >= _SHORTEST_QUOTE_BYTES and quote_occurs(
        quote, reply
    )
