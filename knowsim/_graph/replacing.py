"""Check what a replaced node returns. LangGraph drops keys that the state lacks, and says nothing."""

from collections.abc import Collection
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.pregel import Pregel
from langgraph.types import Command

from knowsim._graph.state import State
from knowsim._util.errors import InputError

# The keys by which each node takes effect.
WRITES = {
    "begin": ("topic", "start", "knowledge", "factors"),
    "user": ("messages", "move", "stop_reason"),
    "assistant": ("messages", "endings"),
    "analyst": ("labels",),
    "learn": ("steps", "knowledge", "stop_reason"),
    "probe": ("probe", "metrics", "unscored", "details"),
    "judge": ("verdicts", "metrics", "unscored", "details"),
    "score": ("metrics", "unscored", "details"),
}


def checked(name: str, node: Runnable[Any, Any]) -> Runnable[Any, Any]:
    if isinstance(node, Pregel) and not isinstance(keys := node.output_channels, str):
        # A subgraph may keep keys of its own, so long as it can do the node's job.
        if not set(keys) & set(WRITES[name]):
            raise _ignored(name, keys)
        return node
    return node | _Check(name)


def _ignored(name: str, keys: Collection[str]) -> InputError:
    return InputError(
        f"The node that replaces {name!r} returns {', '.join(map(repr, sorted(keys)))}, which the graph "
        f"would ignore. It should write: {', '.join(WRITES[name])}. Keep anything else under `details`."
    )


class _Check(Runnable[Any, Any]):
    def __init__(self, node: str) -> None:
        self.name, self._node = "check", node

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        update = input.update if isinstance(input, Command) else input
        if isinstance(update, dict):
            # A judge's graph gives its verdict under both names.
            spare = {"verdict"} if "verdicts" in update else set()
            if unknown := update.keys() - State.__annotations__.keys() - spare:
                raise _ignored(self._node, unknown)
        return input

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return self.invoke(input)
