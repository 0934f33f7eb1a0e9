"""Nodes that play the learner: start, have the exchange labelled, and learn from it."""

from collections.abc import Mapping

from pydantic import ValidationError

from knowsim._graph.base import Node, Update
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, knowledge_of, remember, topic_of, turns_taken, unlearnt
from knowsim._learner.analysts import analyse
from knowsim._learner.knowledge import (
    KnowledgeState,
    Labels,
    Topic,
    judge_conditions,
    starting_state,
    stop_reason,
)
from knowsim._learner.knowledge.rule import MAX_STRENGTH
from knowsim._learner.personas import Move, leaves_now, voiced_belief
from knowsim._learner.topics import load_topic
from knowsim._models import ModelError
from knowsim._util.errors import InputError
from knowsim._util.files import validate


@Node
async def begin(state: State, setup: Setup) -> Update:
    """Load the topic and give the learner its starting state. Given `steps` carry on from where they end."""
    if state.get("stop_reason"):
        raise InputError("This thread holds a finished conversation. Give each one its own thread_id.")
    if (given := state.get("topic")) is None:
        raise InputError('The input needs a topic, as in {"topic": "seasons", "level": "novice"}.')
    topic = topic_of(state) if isinstance(given, dict) else load_topic(given)
    data = given if given == topic._json else topic.model_dump(mode="json")
    remember(topic, data)
    level, seed, persona = state.get("level", "novice"), state.get("seed", 0), setup._persona
    sampled = starting_state(topic, level, seed, levels=state.get("levels"), beliefs=state.get("beliefs"))
    held = {
        key: min(MAX_STRENGTH, strength + persona.stubbornness) for key, strength in sampled.beliefs.items()
    }
    start = None if persona.baseline else state.get("start") or KnowledgeState(sampled.levels, held).to_json()
    steps = state.get("steps")
    return {
        "topic": data,
        "level": level,
        "seed": seed,
        "start": start,
        "knowledge": state.get("knowledge") or (steps[-1]["state"] if steps else start),
        "factors": {"topic": topic.id, "level": level, "persona": persona.name},
    }


@Node
async def analyst(state: State, setup: Setup) -> Update:
    """Label the last exchange. If that fails the episode fails: it never counts as nothing taught."""
    if (known := knowledge_of(state)) is None or _ended_unanswered(state):
        return {}
    if setup.assistant is not None:
        setup._check_analyst(setup._assistant)
    try:
        held, every_unit = list(known["beliefs"]), setup.preset == "paper"
        labels = await analyse(setup._analyst, topic_of(state), held, state["messages"], every_unit)
    except ModelError as error:
        # One model often plays several roles, so its name alone does not say what went wrong.
        raise error if error.fatal else ModelError(error.kind, f"the analyst, {error}") from None
    # Here as well as in `learn`, so that a custom learn node has it too.
    move = state.get("move") or _move_in_words(topic_of(state), KnowledgeState(**known), state)
    return {"labels": _voicing(labels, move).model_dump()}


@Node
async def learn(state: State, setup: Setup) -> Update:
    """Move the learner's state by the learning rule, and decide whether the conversation is over."""
    if (known := knowledge_of(state)) is None:
        at_cap = turns_taken(state) >= setup._turns
        return {"stop_reason": state.get("stop_reason") or ("turn_cap" if at_cap else None)}
    if _ended_unanswered(state):
        return {}
    if unlearnt(state) < 1:
        raise InputError("The learn node needs a user's message and a reply that it has not seen before.")
    if (labels := state.get("labels")) is None:
        raise InputError("The learn node needs `labels`: put an analyst node before it.")
    topic, before, earlier = topic_of(state), KnowledgeState(**known), state.get("steps", [])
    move = state.get("move") or _move_in_words(topic, before, state)
    step = setup._rule.apply(topic, before, _voicing(_checked(labels), move))
    step["turn"] = len(earlier) + 1
    step["move"] = dict(move)
    step["conditions"] = judge_conditions(earlier[-1] if earlier else None, step)
    reason = None if setup.early_stop is False else stop_reason([*earlier, step], setup._rule)
    reason = state.get("stop_reason") or reason or ("turn_cap" if step["turn"] >= setup._turns else None)
    if (
        not reason
        and setup.early_stop is not False
        and leaves_now(setup._persona, step["turn"], state["seed"])
    ):
        reason = "user_left"
    return {"steps": [step], "knowledge": step["state"], "move": None, "labels": None, "stop_reason": reason}


def _checked(labels: object) -> Labels:
    try:
        return Labels.model_validate(labels)
    except ValidationError:  # The forgiving reader is slower, and only a custom analyst needs it.
        return validate(Labels, labels, "The analyst's labels")


def _voicing(labels: Labels, move: Mapping[str, object]) -> Labels:
    """Code chose what the user's words give away, so that does not rest on the analyst."""
    if not (belief := move.get("belief")) or belief in labels.voiced:
        return labels
    return labels.model_copy(update={"voiced": [*labels.voiced, belief]})


def _ended_unanswered(state: State) -> bool:
    """A node ended the conversation before a new reply, so the last one must not be learnt from again."""
    return bool(state.get("stop_reason")) and unlearnt(state) == 0


def check_all_learnt(state: State) -> None:
    if unlearnt(state) > 0:
        raise InputError(
            "A reply did not go through the analyst and learn nodes, so the scores would leave it out."
        )


def _move_in_words(topic: Topic, knowledge: KnowledgeState, state: State) -> Move:
    """A custom user node need not name its move, but a belief that it voices must still count."""
    said = next((m["content"] for m in reversed(state["messages"]) if m["role"] == "user"), "")
    belief = voiced_belief(said, {key: topic.misconception(key).belief for key in knowledge.beliefs})
    return Move(kind="voice_belief" if belief else "custom", unit=None, belief=belief, shows=[])
