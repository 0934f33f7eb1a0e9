"""The node in which the learner speaks."""

import asyncio
import inspect

from langchain_core.runnables import RunnableLambda

from knowsim._graph.base import Node, Update
from knowsim._graph.learner import check_all_learnt
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, knowledge_of, topic_of
from knowsim._learner.knowledge import KnowledgeState
from knowsim._learner.personas import LearnerView, Persona, choose_move, learner_view
from knowsim._learner.personas.baselines import baseline_utterance
from knowsim._learner.personas.language import language_code
from knowsim._learner.personas.view import move_made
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
    language = language_code(setup.language or topic.language)
    if known is None:
        told = [topic.misconception(key).belief for key in state.get("beliefs") or ()]
        text, leaves = await baseline_utterance(
            persona, setup.model("user"), topic, state["level"], messages, told, language
        )
        update: Update = {"messages": [("user", text)]} if text else {}
        return update | {"stop_reason": "user_ended"} if leaves else update
    if persona._is_node:
        return await _node_turn(persona, state)
    knowledge, steps, seed = KnowledgeState(**known), state.get("steps", []), state["seed"]
    picked = choose_move(topic, knowledge, steps, messages[-1]["content"] if messages else "", persona, seed)
    view = learner_view(
        topic,
        knowledge,
        steps,
        messages,
        picked,
        persona=persona,
        model=setup._user,
        seed=seed,
        language=language,
    )
    text = await _words(persona, view)
    held = {key: topic.misconception(key).belief for key in knowledge.beliefs}
    return {"messages": [("user", text)], "move": move_made(view, picked, text, held)}


async def _words(persona: Persona, view: LearnerView) -> str:
    if persona._code is None:
        return await view.asay()
    is_async = inspect.iscoroutinefunction(persona._code)
    text = await (persona._code(view) if is_async else asyncio.to_thread(persona._code, view))
    if not (isinstance(text, str) and text.strip()):
        raise InputError(f"The persona {persona.name!r} must return the user's words, not {text!r}.")
    return view._opened(text)


async def _node_turn(persona: Persona, state: State) -> Update:
    node = persona._code if hasattr(persona._code, "ainvoke") else RunnableLambda(persona._code)
    update = await node.ainvoke(state)
    given = update if isinstance(update, dict) else {}
    speakers = [message["role"] for message in as_messages(given.get("messages", []))]
    if speakers[-1:] != ["user"] and not given.get("stop_reason"):
        raise InputError(f'The persona {persona.name!r} must return {{"messages": [("user", TEXT)]}}.')
    return update
