"""The edge that closes the loop."""

from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import set_config_context

from knowsim._graph.steps import past_the_cap


class _Router(Runnable[Any, str]):
    """For `add_conditional_edges`: "stop" once the state has a stop reason, and "continue" until then."""

    # A plain function would be run in a thread under `ainvoke`.
    name = "should_stop"

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> str:
        if input.get("stop_reason"):
            return "stop"
        if input.get("labels") is None or config is None:
            return "continue"
        with set_config_context(config) as context:  # An edge is not run with its graph's config in reach.
            return "stop" if context.run(past_the_cap, input) else "continue"

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> str:
        return self.invoke(input, config)


should_stop = _Router()
