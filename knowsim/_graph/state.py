"""The graph's state. It is plain JSON, so every checkpointer can store it."""

import operator
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any

from typing_extensions import TypedDict

from knowsim._graph.lists import append, append_messages, append_steps, appended
from knowsim._learner.knowledge import Step, Topic
from knowsim._learner.knowledge.state import StateJson
from knowsim._models import Message
from knowsim._records.conversation import Aside
from knowsim._records.conversation import details_of as details_of
from knowsim._records.conversation import episode_of as episode_of
from knowsim._util.errors import InputError
from knowsim._util.files import validate


class Ending(TypedDict):
    """A reply that was a refusal or was cut off."""

    turn: int
    ending: str


class Conversation(TypedDict, total=False):
    """What any suite's graph keeps. Lists are appended to, and dicts are merged."""

    messages: Annotated[list[Message], appended(append_messages)]
    # Exchanges that the assistant had, and that are not scored as teaching.
    asides: Annotated[list[Aside], appended(append)]
    seed: int
    conversation_id: str
    # If set, the assistant node uses it once in place of a call.
    reply: str | None
    endings: Annotated[list[Ending], appended(append)]
    stop_reason: str | None
    factors: Annotated[dict[str, str], operator.or_]
    details: Annotated[dict[str, Any], operator.or_]
    verdicts: Annotated[list[Mapping[str, Any]], appended(append)]
    metrics: Annotated[dict[str, float | None], operator.or_]
    unscored: Annotated[dict[str, str], operator.or_]
    needs_retry: Annotated[bool, operator.or_]


class State(Conversation, total=False):
    """A tutoring conversation. Give `topic`; `level`, `seed`, `levels` and `beliefs` are optional."""

    # A name, a file or a Topic going in, and the topic's JSON from `begin` on.
    topic: Any
    level: str
    # A starting state to use in place of the seeded one: unit → level, and misconception ids.
    levels: dict[str, int | str] | None
    beliefs: list[str] | None
    # The learner's levels and beliefs at the start, and now. None for a stateless baseline user.
    start: StateJson | None
    knowledge: StateJson | None
    # This turn's move and labels, until `learn` files them in a step.
    move: dict[str, Any] | None
    labels: dict[str, Any] | None
    steps: Annotated[list[Step], appended(append_steps)]
    # The turns that a fork was given, whose asides have been held already.
    carried_on_at: int | None
    probe: dict[str, Any] | None


# The input form: each key's type and default.
INPUT_TYPES = {
    "topic": (str | dict[str, object], ...),
    "level": (str, "novice"),
    "seed": (int, 0),
    "levels": (dict[str, int | str] | None, None),
    "beliefs": (list[str] | None, None),
}
INTERNAL = State.__annotations__.keys() - INPUT_TYPES.keys()
_MOST_TOPICS_KEPT = 256
_parsed: dict[int, tuple[Mapping[str, object], Topic]] = {}


def topic_of(state: Mapping[str, Any]) -> Topic:
    """The conversation's topic, in any node after `begin`."""
    data = state["topic"]
    # The comparison notices a dict that was edited between two conversations.
    if (found := _parsed.get(id(data))) is None or found[1]._json != data:
        found = remember(validate(Topic, data, "The input's topic"), data)
    return found[1]


def remember(topic: Topic, data: Mapping[str, object]) -> tuple[Mapping[str, object], Topic]:
    """Parsing a topic costs more than a node does. Holding `data` keeps its id unique."""
    if len(_parsed) >= _MOST_TOPICS_KEPT:
        _parsed.clear()
    entry = _parsed[id(data)] = (data, topic)
    return entry


def turns_taken(state: Mapping[str, Any]) -> int:
    return sum(message["role"] == "assistant" for message in state.get("messages", ()))


def unlearnt(state: Mapping[str, Any]) -> int:
    """Replies to the user that have not been through `learn`. A greeting answers nothing, so is not one."""
    roles = [message["role"] for message in state.get("messages", ())]
    return list(pairwise(roles)).count(("user", "assistant")) - len(state.get("steps", ()))


def knowledge_of(state: Mapping[str, Any]) -> StateJson | None:
    """None for a stateless baseline user."""
    if "knowledge" not in state:
        raise InputError("The learner has no state yet: start the graph with the begin node.")
    return state["knowledge"]
