"""The simulated learner as a reset/step environment, for a training loop that writes the replies."""

import copy
import random
from dataclasses import replace
from functools import cache
from typing import Any, Self

from langgraph.graph import END, START, StateGraph

from knowsim import nodes
from knowsim._graph.playing import play_graph
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, episode_of
from knowsim._models import Message
from knowsim._records import Episode
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import RunSettings
from knowsim._suites.training.reward import turn_rewards
from knowsim._suites.tutoring.cases import Cases
from knowsim._suites.tutoring.suite import setup_of
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed
from knowsim._util.sync import run_sync

Outcome = tuple[list[Message], float, bool, bool, dict[str, Any]]


@cache
def _half_turn_graph() -> Any:
    """The tutoring graph, cut where the assistant would be called: it runs until the user has spoken."""
    builder = StateGraph(State, context_schema=Setup)
    for name in ("begin", "user", "score"):
        builder.add_node(name, getattr(nodes, name))
    builder.add_sequence([(name, getattr(nodes, name)) for name in ("assistant", "analyst", "learn")])
    builder.add_conditional_edges(START, _entry, ["begin", "assistant"])
    builder.add_edge("begin", "user")
    builder.add_conditional_edges("learn", nodes.should_stop, {"continue": "user", "stop": "score"})
    builder.add_edge("user", END)
    builder.add_edge("score", END)
    return builder.compile(name="environment")


async def _entry(state: State) -> str:
    return "assistant" if state.get("messages") else "begin"


class Environment:
    """One conversation at a time, with Gymnasium's return values. An observation is the messages so far.

    The settings are those of `knowsim.run`. Each `reset` draws one of their learners.
    """

    def __init__(
        self,
        config: File | None = None,
        *,
        topics: Any = None,
        levels: Any = None,
        personas: Any = None,
        user: Any = None,
        analyst: Any = None,
        turns: int | None = None,
        rule: Any = None,
        seed: int | None = None,
        language: str | None = None,
    ) -> None:
        learners = {"topics": topics, "levels": levels, "personas": personas, "seed": seed}
        played = {"user": user, "analyst": analyst, "turns": turns, "rule": rule, "language": language}
        experiment = RunSettings.read(config, learners | played)
        if experiment.graph is not None:
            raise InputError(f"{config}: an environment plays the standard graph, so leave out `graph`.")
        setup = replace(setup_of(experiment), judge=None, metrics=None)
        if setup._analyst is None and experiment.analyst is None:
            raise InputError("The scripted user brings no model to analyse your replies. Name an analyst.")
        cases = Cases(experiment, None, small=False)
        if stateless := [name for name, persona in cases.personas.items() if persona.baseline]:
            raise InputError(f"The persona {stateless[0]!r} has no state, so it cannot give rewards.")
        _ = setup._user, setup._rule  # Loaded now, so that bad settings are refused and models are shared.
        self._setups = {name: setup._with(persona=persona) for name, persona in cases.personas.items()}
        self._topics, self._cases = cases.topics, [case for _, _, case in cases]
        self._seeds_given = bool(experiment.cases)
        self._seed, self._resets = experiment.seed, 0
        self._state: dict[str, Any] = {}

    async def areset(self, *, seed: int | None = None) -> tuple[list[Message], dict[str, Any]]:
        """The async form of `reset`."""
        if seed is not None:
            self._seed, self._resets = seed, 0
        self._resets += 1
        self._state = {}
        drawn = derive_seed(self._seed, "reset", self._resets)
        case = random.Random(drawn).choice(self._cases)
        inputs = case.model_dump(include={"level", "levels", "beliefs"}, exclude_none=True)
        inputs |= {"topic": self._topics[case.topic]._json, "seed": case.seed if self._seeds_given else drawn}
        self._state = await play_graph(_half_turn_graph(), inputs, self._setups[case.persona], {})
        return self._observation(), {}

    async def astep(self, reply: str) -> Outcome:
        """The async form of `step`."""
        before = self._state
        if not before or before.get("stop_reason"):
            raise InputError("No conversation is going on: call reset first.")
        if not isinstance(reply, str):
            raise InputError(f"step takes the text of the assistant's reply, not {type(reply).__name__}.")
        setup = self._setups[before["factors"]["persona"]]
        state = await play_graph(_half_turn_graph(), before | {"reply": reply}, setup, {})
        if self._state is not before:
            raise InputError("Two steps ran at once. Give each conversation its own `copy()`.")
        self._state, reason = state, state.get("stop_reason")
        info = {"stop_reason": reason, "metrics": dict(state["metrics"])} if reason else {}
        reward = turn_rewards(state["start"], state["steps"])[-1]
        return self._observation(), reward, reason not in (None, "turn_cap"), reason == "turn_cap", info

    def reset(self, *, seed: int | None = None) -> tuple[list[Message], dict[str, Any]]:
        """Start with a new learner. Returns its opening message, and an empty info."""
        return run_sync(self.areset(seed=seed))

    def step(self, reply: str) -> Outcome:
        """Returns messages, reward, terminated, truncated and info. If it raises, nothing has changed."""
        return run_sync(self.astep(reply))

    def copy(self) -> Self:
        """An independent environment at the same point, to try several replies from one state."""
        return copy.copy(self)

    def episode(self) -> Episode:
        """The conversation so far, with the hidden state. It is for you, not for the policy."""
        return episode_of(self._state).model_copy(deep=True)

    def _observation(self) -> list[Message]:
        return [Message(role=one["role"], content=one["content"]) for one in self._state["messages"]]
