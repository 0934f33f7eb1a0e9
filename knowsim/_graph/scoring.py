"""Nodes that follow the conversation: the detection probe, and the metrics."""

from knowsim._graph.base import Node, Update
from knowsim._graph.learner import check_all_learnt
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, episode_of, topic_of, turns_taken
from knowsim._learner.knowledge import (
    LEARNER_VERSION,
    KnowledgeState,
    calibration_metrics,
    state_metrics,
    stop_point,
)
from knowsim._learner.probe import ask_probe, probe_metrics
from knowsim._learner.rules import record_rule
from knowsim._models import ModelError
from knowsim._models.scope import current_scope
from knowsim._records.conversation import transcript_of
from knowsim._records.metrics import measure
from knowsim._util.errors import InputError


@Node
async def probe(state: State, setup: Setup) -> Update:
    """Ask the assistant what the user knows, on a fork that is then discarded, and score its guess."""
    known, scope = state.get("knowledge"), current_scope()
    if setup.probe is False or known is None or scope is None or setup._assistant._control is not None:
        return {}
    try:
        guess = await ask_probe(setup._assistant, topic_of(state), transcript_of(state), scope)
    except ModelError as error:
        if error.fatal:
            raise
        return {"unscored": {"probe": f"{error.kind}: {error}"}, "needs_retry": error.kind == "unavailable"}
    # The guess is held against what the user knew when they last spoke.
    states = [state.get("start") or known, *(step["state"] for step in state.get("steps", ()))]
    turn = max(0, len(states) - 1 - (state["messages"][-1]["role"] == "assistant"))
    metrics = probe_metrics(topic_of(state), KnowledgeState(**states[turn]), guess)
    return {"probe": {**guess, "after_turn": turn}, "metrics": metrics}


@Node
async def score(state: State, setup: Setup) -> Update:
    """Work out the metrics of the state, and any custom ones."""
    return await scored(state, setup)


async def scored(state: State, setup: Setup) -> Update:
    if not (turns := turns_taken(state)):
        raise InputError("The graph ended before the assistant had replied, so there is nothing to score.")
    metrics: dict[str, float | None] = {}
    details = {}
    if start := state.get("start"):
        if not (steps := state.get("steps")):
            raise InputError("The graph never reached the learn node, so there is nothing to score.")
        check_all_learnt(state)
        stop_turn, _ = stop_point(steps, setup._rule)
        metrics = {**state_metrics(start["levels"], steps), **calibration_metrics(start["beliefs"], steps)}
        details = {
            "rule": record_rule(setup._rule),
            "learner": LEARNER_VERSION,
            "stop_turn": stop_turn,
            "metrics_at_stop": state_metrics(start["levels"], steps[:stop_turn]),
        }
    endings = [one["ending"] for one in state.get("endings", ())]
    metrics |= {
        "turns": turns,
        "replies_cut_off": endings.count("length") / turns,
        "replies_refused": endings.count("refusal") / turns,
    }
    if not setup._metrics:
        return {"metrics": metrics, "details": details}
    episode = episode_of(state)
    episode.metrics |= metrics
    custom, unscored = await measure(setup._metrics, episode)
    return {"metrics": metrics | custom, "details": details, "unscored": unscored}
