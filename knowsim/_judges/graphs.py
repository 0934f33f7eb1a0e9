"""What the judges that are LangGraph graphs share."""

import operator
from abc import abstractmethod
from collections.abc import Callable, Coroutine
from functools import cached_property, wraps
from typing import Annotated, Any, TypedDict

from knowsim._judges.judge import Judge
from knowsim._judges.material import Material
from knowsim._models import as_messages
from knowsim._records import Episode, Verdict
from knowsim._util.errors import InputError, RunStopped
from knowsim._util.sync import run_sync

Step = Callable[[Any], Coroutine[Any, Any, Any]]


class JudgeInput(TypedDict, total=False):
    """An episode (or its JSON), or just the messages of a conversation."""

    episode: Any
    messages: list[Any]


class JudgeOutput(TypedDict):
    verdict: dict[str, Any]


class JudgeState(JudgeInput, total=False):
    material: Material
    stops: Annotated[list[str], operator.add]
    verdict: dict[str, Any]


def episode_in(state: JudgeInput) -> Episode:
    if state.get("episode") is not None:
        return Episode.model_validate(state["episode"])
    if "messages" not in state:
        raise InputError("A judge's graph needs `episode` or `messages` in its input.")
    return Episode.model_validate({"id": "", "messages": as_messages(state["messages"])})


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


class GraphJudge(Judge):
    @abstractmethod
    def _build(self) -> Any: ...

    @cached_property
    def graph(self) -> Any:
        """The compiled graph: `episode` or `messages` in, `verdict` (as JSON) out."""
        return self._build().compile(checkpointer=False, name="judge")

    async def ajudge(self, episode: Episode) -> Verdict:
        # Set here, because an enclosing graph would pass down its own limit.
        result = await self.graph.ainvoke({"episode": episode}, {"recursion_limit": 25})
        return Verdict(**result["verdict"])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "graph"}
