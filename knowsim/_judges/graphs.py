"""What the graphs of judges share. Each takes a conversation's state, and writes what a judge node does."""

import operator
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Annotated, Any

from typing_extensions import TypedDict

from knowsim._judges.material import Material
from knowsim._records import Episode, Verdict
from knowsim._records.conversation import bare_episode, episode_of, spoken, verdict_update
from knowsim._util.errors import InputError, RunStopped
from knowsim._util.sync import run_sync

Step = Callable[[Any], Coroutine[Any, Any, Any]]


class _Written(TypedDict, total=False):
    verdicts: Any
    metrics: Any
    unscored: Any
    needs_retry: Any


class JudgeInput(_Written, total=False):
    """An episode (or its JSON), a knowsim state, or just the messages of a conversation."""

    episode: Any
    messages: list[Any]
    conversation_id: Any
    seed: Any
    factors: Any
    details: Any
    topic: Any
    start: Any
    steps: Any
    stop_reason: Any
    probe: Any
    endings: Any
    asides: Any


class JudgeOutput(_Written, total=False):
    verdict: dict[str, object]


class JudgeState(JudgeInput, JudgeOutput, total=False):
    material: Material
    stops: Annotated[list[str], operator.add]


def _is_ours(state: JudgeInput) -> bool:
    """Another program's state may use the same names for other things."""
    return "needs_retry" in state or (isinstance(state.get("topic"), dict) and "start" in state)


def episode_in(state: JudgeInput) -> Episode:
    if state.get("episode") is not None:
        return Episode.model_validate(state["episode"])
    if "messages" not in state:
        raise InputError("A judge's graph needs `episode` or `messages` in its input.")
    return episode_of(state) if _is_ours(state) else bare_episode(spoken(state["messages"]))


def concluded(verdict: Verdict, state: JudgeInput) -> Any:
    """The last step's update. Another program's metrics are kept, as its state may not merge them."""
    update = verdict_update(verdict, state if _is_ours(state) else {})
    if not _is_ours(state) and isinstance(state.get("metrics"), dict):
        update["metrics"] = state["metrics"] | update["metrics"]
    return update | {"verdict": verdict.model_dump()}


def new_builder(schema: Any = JudgeState) -> Any:
    from langgraph.graph import StateGraph

    return StateGraph(schema, input_schema=JudgeInput, output_schema=JudgeOutput)


def one_step(judge: Callable[[Episode], Awaitable[Verdict]]) -> Any:
    """The builder for a judge that has no steps of its own."""

    async def decide(state: JudgeState) -> Any:
        return concluded(await judge(episode_in(state)), state)

    return new_builder().add_node("decide", node(decide)).set_entry_point("decide").set_finish_point("decide")


def node(step: Step) -> Any:
    """A step that works under both `invoke` and `ainvoke`."""
    from langchain_core.runnables import RunnableLambda

    return RunnableLambda(lambda state: run_sync(step(state)), afunc=step, name=step.__name__)


def branch(step: Step) -> Any:
    """A parallel step. A stop waits for `check_stop`, or the others' paid calls would be cancelled."""

    @wraps(step)
    async def patient(state: Any) -> Any:
        try:
            return await step(state)
        except RunStopped as stop:
            return {"stops": [str(stop)]}

    return node(patient)


def check_stop(state: JudgeState) -> None:
    if state["stops"]:
        raise RunStopped(state["stops"][0])
