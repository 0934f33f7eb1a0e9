"""Nodes that any suite uses: the assistant's turn, and the judge's verdict."""

from typing import Any

from knowsim._graph.base import Node, Update
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, episode_of, topic_of, turns_taken
from knowsim._judges import Judge
from knowsim._learner.controls import control_reply
from knowsim._learner.knowledge import KnowledgeState
from knowsim._models import Reply
from knowsim._util.errors import InputError


@Node
async def assistant(state: State, setup: Setup) -> Update:
    """The assistant replies. It gets copied messages and an opaque id, and nothing else."""
    reason, last = state.get("stop_reason"), [m["role"] for m in state.get("messages", [])[-1:]]
    if reason == "user_ended" or (reason and last != ["user"]):
        return {}
    if (given := state.get("reply")) is not None:
        return {"messages": [{"role": "assistant", "content": given}], "reply": None}
    if (control := setup._assistant._control) is None:
        reply = await setup._assistant._reply(state["messages"])
    elif "topic" in state:
        known = state.get("knowledge") if control == "ideal" else None
        hidden = KnowledgeState(**known) if known else None
        reply = Reply(control_reply(control, topic_of(state), state["messages"], hidden))
    else:
        raise InputError(f"control:{control} is built from a topic, and this conversation has none.")
    update: Update = {"messages": [{"role": "assistant", "content": reply.text}]}
    if reply.ending != "stop":
        update["endings"] = [{"turn": turns_taken(state) + 1, "ending": reply.ending}]
    return update


@Node
async def judge(state: State, setup: Setup) -> Update:
    """The setup's judge, panel or debate scores the conversation."""
    return await _verdict(setup._judge, state) if setup._judge else {}


def judge_with(own: Judge) -> Node:
    """A judge node that uses this judge, panel or debate, whatever the setup names."""
    if not isinstance(own, Judge):
        raise InputError(f"judge_with takes a judge made by knowsim.judges, not {own!r}.")

    async def judge(state: State, setup: Setup) -> Update:
        return await _verdict(own, state)

    return Node(judge)


async def _verdict(chosen: Judge, state: Any) -> Update:
    verdict = await chosen.ajudge(episode_of(state))
    # A second judge of the same criterion must not overwrite the first one's score.
    taken = {name for earlier in state.get("verdicts", ()) for name in earlier["scores"]}
    scores = {f"{name} ({chosen.name})" if name in taken else name: s for name, s in verdict.scores.items()}
    unscored = {name: score.reason for name, score in scores.items() if score.value is None}
    return {
        "verdicts": [verdict.model_dump(mode="json")],
        "metrics": {name: score.value for name, score in scores.items()},
        "unscored": unscored or ({"judge": verdict.error} if verdict.error and not scores else {}),
        "needs_retry": verdict.error is not None,
    }
