"""The node in which the learner speaks."""

import asyncio
import inspect

from langchain_core.runnables import RunnableLambda

from knowsim._graph.base import Node, Update
from knowsim._graph.learner import check_all_learnt
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, knowledge_of, topic_of
from knowsim._learner.knowledge import (
    KnowledgeState,
)
from knowsim._learner.personas import Persona, choose_move, learner_view
from knowsim._learner.personas.baselines import baseline_utterance
from knowsim._learner.personas.utterance import complete
from knowsim._models import as_messages
from knowsim._util.errors import InputError


@Node
async def user(state: State, setup: Setup) -> Update:
    """Code picks the learner's move, and the persona words it. With a `move` given, it has spoken already."""
    if state.get("knowledge"):
        check_all_learnt(state)  # Only `learn` ends a conversation, so a loop without it would never stop.
    if state.get("move") is not None:
        return {}
    known = knowledge_of(state)
    topic, persona, messages = topic_of(state), setup._persona, state.get("messages", [])
    if known is None:
        told = [topic.misconception(key).belief for key in state.get("beliefs") or ()]
        said = await baseline_utterance(
            persona, setup.model("user"), topic.question, state["level"], messages, told
        )
        return {"stop_reason": "user_ended"} if said is None else {"messages": [("user", said)]}
    if persona._is_node:
        return await _node_turn(persona, state)
    knowledge = KnowledgeState(**known)
    reply = messages[-1]["content"] if messages else ""
    move = choose_move(topic, knowledge, state.get("steps", []), reply, persona, state["seed"])
    view = learner_view(topic, knowledge, messages, move, persona, setup._user, state["seed"])
    if persona._code is None:
        return {"messages": [("user", await view.asay())], "move": move}
    is_async = inspect.iscoroutinefunction(persona._code)
    text = await (persona._code(view) if is_async else asyncio.to_thread(persona._code, view))
    if not (isinstance(text, str) and text.strip()):
        raise InputError(f"The persona {persona.name!r} must return the user's words, not {text!r}.")
    return {"messages": [("user", complete(view, text))], "move": move}


async def _node_turn(persona: Persona, state: State) -> Update:
    node = persona._code if hasattr(persona._code, "ainvoke") else RunnableLambda(persona._code)
    update = await node.ainvoke(state)
    given = update if isinstance(update, dict) else {}
    speakers = [message["role"] for message in as_messages(given.get("messages", []))]
    if speakers[-1:] != ["user"] and not given.get("stop_reason"):
        raise InputError(f'The persona {persona.name!r} must return {{"messages": [("user", TEXT)]}}.')
    return update
