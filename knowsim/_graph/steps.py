"""Finish what a custom `learn` node leaves open. It writes only `steps`, `knowledge` and `stop_reason`."""

from typing import Any, cast

from knowsim._graph.lists import Whole
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, topic_of, unlearnt
from knowsim._learner.knowledge import KnowledgeState, Labels, judge_conditions
from knowsim._learner.knowledge.rule import note_changes
from knowsim._learner.knowledge.state import StateJson
from knowsim._util.errors import InputError
from knowsim._util.files import validate


def left_open(state: State) -> bool:
    """Whether the last reply has been learnt from, but its step or the turn's keys were not put in order."""
    if not (steps := state.get("steps")) or not state.get("start"):
        return False
    is_stale = state.get("labels") is not None or (state.get("move") is not None and _answered(state))
    return (is_stale or "conditions" not in steps[-1]) and unlearnt(state) == 0


def finished(state: State, setup: Setup) -> State:
    """The update that files the turn's move and labels in its step. What the node wrote there stands."""
    *earlier, own = state["steps"]
    update: State = {"labels": None, "move": None} if _answered(state) else {"labels": None}
    if past_the_cap(state) and not state.get("stop_reason"):
        update["stop_reason"] = "turn_cap"
    if "conditions" in own:
        return update
    if (labels := own.get("labels") or state.get("labels")) is None:
        raise InputError("A custom learn node's step needs `labels`: put an analyst node before it.")
    topic, before = topic_of(state), earlier[-1]["state"] if earlier else cast(StateJson, state["start"])
    read = validate(Labels, labels, "The step's labels")
    move = state.get("move") if _answered(state) else None
    if move and (belief := move.get("belief")) in before["beliefs"] and belief not in read.voiced:
        read = read.model_copy(update={"voiced": [*read.voiced, belief]})
    step: Any = setup._rule.apply(topic, KnowledgeState(**before), read)
    after: Any = {"beliefs": before["beliefs"], **(own.get("state") or state["knowledge"] or {})}
    if after.get("levels", {}).keys() != before["levels"].keys():
        raise InputError("A custom learn node's `knowledge` needs `levels`, with a level for every unit.")
    step["state"] = learnt = KnowledgeState(**after).to_json()
    note_changes(topic, KnowledgeState(**before), read, step)
    step |= {"move": move or {"kind": "custom", "unit": None, "belief": None, "shows": []}, **own}
    step |= {"labels": read.model_dump(), "state": learnt, "turn": len(earlier) + 1}
    step["conditions"] = judge_conditions(earlier[-1] if earlier else None, step)
    return {**update, "steps": Whole([*earlier, step])}


def past_the_cap(state: State) -> bool:
    """A custom node need not count the turns. The standard one clears `labels`, and has counted them."""
    if state.get("labels") is None or not state.get("steps"):
        return False
    return (turns := Setup.current().turns) is not None and len(state["steps"]) >= turns


def _answered(state: State) -> bool:
    return state["messages"][-1]["role"] == "assistant"
