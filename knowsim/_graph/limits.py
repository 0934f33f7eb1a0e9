"""Keep a graph's own recursion limit when it is batched or piped, and refuse settings given as input."""

from typing import Any

from langchain_core.runnables.config import DEFAULT_RECURSION_LIMIT
from langgraph.graph.state import CompiledStateGraph

from knowsim._util.errors import InputError

_SETTINGS = {"assistant", "user", "analyst", "judge", "rubric", "persona", "rule", "turns", "early_stop"}


class _LongRunning(CompiledStateGraph[Any, Any]):
    """LangChain's wrappers fill in a limit of 25 steps, which would end a conversation in its sixth turn."""

    def stream(self, input: Any, config: Any = None, **options: Any) -> Any:
        self._check_input(input)
        return super().stream(input, self._with_own_limit(config), **options)

    def astream(self, input: Any, config: Any = None, **options: Any) -> Any:
        self._check_input(input)
        return super().astream(input, self._with_own_limit(config), **options)

    def _check_input(self, input: Any) -> None:
        """LangGraph drops keys that the state lacks, so a persona given as input would do nothing."""
        if isinstance(input, dict) and "topic" in input and (odd := _SETTINGS & input.keys()):
            for name in sorted(odd - self.channels.keys()):
                raise InputError(f"{name!r} is not an input of the graph: give it in a knowsim.Setup.")

    def _with_own_limit(self, config: Any) -> Any:
        if config and config.get("recursion_limit") == DEFAULT_RECURSION_LIMIT and self.config:
            return {**config, "recursion_limit": self.config["recursion_limit"]}
        return config


def long_running(graph: CompiledStateGraph[Any, Any]) -> CompiledStateGraph[Any, Any]:
    if type(graph) is CompiledStateGraph:
        graph.__class__ = _LongRunning
    return graph
