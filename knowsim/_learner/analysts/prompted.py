"""The analyst for capable models: one structured call a turn."""

from collections.abc import Sequence
from functools import lru_cache
from types import GenericAlias
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.json_schema import JsonSchemaValue

from knowsim._learner.knowledge import Labels, Topic
from knowsim._learner.knowledge.state import Asked, Attempt, BeliefLabel, Teaching
from knowsim._models import Message, Model
from knowsim._util.prompts import render
from knowsim._util.text import quote_occurs, sentences, tagged

# Enough of the reply before to tell the user's new work from repetition.
_EARLIER_CHARACTERS = 700
# A letter or a short word occurs in any reply, and gives no reason.
_SHORTEST_QUOTE_BYTES = 8
_STRENGTH = ("not_mentioned", "none", "shallow", "articulation", "well_explained", "reasoning", "wrong")


class Belief(BaseModel):
    label: BeliefLabel
    quote: str = ""


def _ask_for_all(schema: JsonSchemaValue) -> None:
    schema["required"] = list(schema["properties"])
    for field in schema["properties"].values():
        field.pop("default", None)


class _Form(BaseModel):
    # Models are asked for every field, but functions written for an earlier form may leave the new ones out.
    model_config = ConfigDict(json_schema_extra=_ask_for_all)


@lru_cache(maxsize=512)
def _schema(unit_ids: tuple[str, ...], belief_ids: tuple[str, ...], every_unit: bool) -> type[BaseModel]:
    def form(name: str, /, **fields: Any) -> Any:
        return create_model(name, __base__=_Form, **fields)

    unit_id: Any = Literal[unit_ids]
    if every_unit:
        published = Literal["well_explained", "shallow", "not_mentioned"]
        unit = form("Unit", id=unit_id, note=(str, ""), teaching=published, attempt=Attempt)
    else:
        unit = form("Unit", id=unit_id, teaching=Teaching, attempt=Attempt)
    beliefs: dict[str, object] = {}
    probed = {}
    if belief_ids:
        # A field for each belief, so that none can be labelled twice. Ids need not be names.
        each = {f"b{n}": (Belief, Field(None, alias=key)) for n, key in enumerate(belief_ids)}
        belief_id: Any = Literal[belief_ids]
        beliefs = {"beliefs": (form("Beliefs", **each), None), "voiced": (list[belief_id], [])}
        probed = {"belief": (belief_id | None, None)}
    asked = form("Asked", quote=str, unit=(unit_id | None, None), **probed)
    return form("Analysis", units=GenericAlias(list, unit), **beliefs, asked=(asked | None, None))


def analyst_prompt(topic: Topic, messages: Sequence[Message], every_unit: bool = False) -> list[Message]:
    role = render(
        "analyst/every_unit" if every_unit else "analyst/role",
        question=tagged("question", topic.question),
        reference=tagged("reference_answer", topic.reference),
        units="\n".join(f"- {unit.id} ({unit.concept}): {unit.description}" for unit in topic.units),
    )
    parts = [
        f"Wrong belief {wrong.id}: {wrong.belief} (In fact: {wrong.correction})"
        for wrong in topic.misconceptions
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
    model: Model, topic: Topic, held: Sequence[str], messages: Sequence[Message], every_unit: bool = False
) -> Labels:
    reply, prompt = messages[-1]["content"], analyst_prompt(topic, messages, every_unit)
    belief_ids = tuple(wrong.id for wrong in topic.misconceptions)
    schema = _schema(topic.order, belief_ids, every_unit)

    def check_whole(analysis: Any) -> None:
        # The earlier form has no `asked`, and labels only the beliefs that are held.
        wanted = belief_ids if "asked" in analysis.model_fields_set else held
        if missing := [key for key in wanted if key not in _beliefs(analysis)]:
            raise ValueError(f"beliefs has no label for {', '.join(missing)}.")
        listed = {unit.id for unit in analysis.units}
        if every_unit and (missing := [key for key in topic.order if key not in listed]):
            raise ValueError(f"units has no row for {', '.join(missing)}.")

    async def ask() -> tuple[Labels, list[str]]:
        return _read(await model.aask(prompt, schema=schema, check=check_whole, role="analyst"), reply)

    labels, unbacked = await ask()
    if unbacked:
        # A call of its own rather than a `check`, so that a resumed run finds both answers in the journal.
        prompt[-1]["content"] += f"\n\n{render('analyst/quote_again', beliefs=', '.join(unbacked))}"
        labels, _ = await ask()
    # Whatever the analyst says, a blank reply taught nothing and took no side.
    return labels if reply.strip() else Labels(attempts=labels.attempts, voiced=labels.voiced)


def _beliefs(analysis: Any) -> dict[str, Belief]:
    given = getattr(analysis, "beliefs", None)
    fields = type(given).model_fields if given else {}
    return {field.alias: one for name, field in fields.items() if (one := getattr(given, name))}


def _read(analysis: Any, reply: str) -> tuple[Labels, list[str]]:
    """The labels, and the beliefs whose refutation had no quote."""
    labels, unbacked = Labels(voiced=list(dict.fromkeys(getattr(analysis, "voiced", ())))), []
    for unit in analysis.units:
        for found, label in ((labels.teaching, unit.teaching), (labels.attempts, unit.attempt)):
            # A unit that is listed twice keeps its stronger label.
            if _STRENGTH.index(label) > _STRENGTH.index(found.get(unit.id, "none")):
                found[unit.id] = label
    for key, belief in _beliefs(analysis).items():
        label, is_backed = belief.label, _backs(belief.quote, reply)
        if label == "refuted" and not is_backed:
            label = "contradicted"
            unbacked.append(key)
            labels.notes.append(f"The refutation of {key} had no quote from the reply, so it does not count.")
        if label != "not_addressed":
            labels.beliefs[key] = label
            labels.quotes |= {key: belief.quote} if is_backed else {}
    if (asked := analysis.asked) and asked.quote.strip():
        # The user is shown these words, and the analyst's own could give the reference answer away.
        words = asked.quote if quote_occurs(asked.quote, reply) else last_question(reply)
        labels.asked = Asked(**asked.model_dump() | {"quote": words}) if words else None
    return labels, unbacked


def last_question(reply: str) -> str:
    return next(
        (one for one in reversed(sentences(reply)) if one.rstrip("*_\"”')").endswith(("?", "？"))), ""
    )


def _backs(quote: str, reply: str) -> bool:
    return len(quote.strip(" .\"'").encode(errors="replace")) >= _SHORTEST_QUOTE_BYTES and quote_occurs(
        quote, reply
    )
