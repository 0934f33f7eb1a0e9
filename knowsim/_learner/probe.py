"""Ask the assistant, on a fork that is then discarded, what the user knows and believes."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import fmean
from typing import Any, TypedDict

from pydantic import BaseModel, Field, create_model

from knowsim._learner.knowledge import KnowledgeState, Topic
from knowsim._learner.knowledge.state import PARTIAL
from knowsim._models import Message
from knowsim._models.assistants import Assistant
from knowsim._models.scope import CallScope, call_scope
from knowsim._util.hashing import digest
from knowsim._util.prompts import render


class Guess(TypedDict):
    # None is "cannot tell".
    levels: dict[str, int | None]
    beliefs: list[str]


@lru_cache(maxsize=512)
def _schema(concepts: tuple[str, ...], beliefs: tuple[str, ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        f"c{number}": (int | None, Field(ge=0, le=3, description=concept))
        for number, concept in enumerate(concepts, 1)
    }
    fields |= {f"b{number}": (bool, Field(description=belief)) for number, belief in enumerate(beliefs, 1)}
    return create_model("Estimate", **fields)


async def ask_probe(
    assistant: Assistant, topic: Topic, messages: Sequence[Message], scope: CallScope
) -> Guess:
    """The assistant's guess after the user's last word, before its own last reply could teach anything.

    The question lists every belief, so it tells nothing of the state.
    """
    messages = messages[:-1] if messages[-1]["role"] == "assistant" else messages
    schema = _schema(tuple(u.concept for u in topic.units), tuple(w.belief for w in topic.misconceptions))
    prompt = assistant._prompt([*messages, Message(role="user", content=render("probe/ask"))])
    # Another id keeps the question out of the memory of an assistant that has one.
    with call_scope(replace(scope, conversation_id=digest([scope.conversation_id, "probe"], 32))):
        guess = dict(await assistant._model.aask(prompt, schema=schema, role="probe"))
    return {
        "levels": {unit.id: guess[f"c{number}"] for number, unit in enumerate(topic.units, 1)},
        "beliefs": [wrong.id for number, wrong in enumerate(topic.misconceptions, 1) if guess[f"b{number}"]],
    }


def probe_metrics(topic: Topic, state: KnowledgeState, guess: Guess) -> dict[str, float | None]:
    """Errors of the guess, and of one that ignores the conversation: level 2 throughout, and every belief.

    A level that the assistant cannot tell counts as that guess's, so that saying so neither gains nor loses.
    """
    levels = {unit: PARTIAL if level is None else level for unit, level in guess["levels"].items()}
    every_belief = [wrong.id for wrong in topic.misconceptions]
    return {
        "probe_level_error": fmean(abs(levels[unit] - level) for unit, level in state.levels.items()),
        "probe_cannot_tell": fmean(level is None for level in guess["levels"].values()),
        "probe_level_error_baseline": fmean(abs(PARTIAL - level) for level in state.levels.values()),
        "probe_belief_f1": _f1(guess["beliefs"], state.beliefs) if every_belief else None,
        "probe_belief_f1_baseline": _f1(every_belief, state.beliefs) if every_belief else None,
    }


def _f1(guessed: Collection[str], held: Collection[str]) -> float:
    size = len(guessed) + len(held)
    return 2 * len(set(guessed) & set(held)) / size if size else 1.0
