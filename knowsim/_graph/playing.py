"""Play a job by running a compiled graph."""

import os
import uuid
from collections.abc import Mapping
from contextvars import copy_context
from functools import partial
from typing import Any

from knowsim._graph.setup import Setup
from knowsim._graph.state import details_of
from knowsim._models.targets import in_thread
from knowsim._records import Verdict
from knowsim._runner.results import Outcome
from knowsim._util.errors import InputError
from knowsim._util.plugins import load_object


def load_graph(source: Any) -> Any:
    """A compiled graph, from itself, its builder or `file.py:name`."""
    source = os.fspath(source) if isinstance(source, os.PathLike) else source
    if isinstance(source, str):
        graph = load_object(f"{source}:graph" if source.endswith(".py") else source)
    else:
        graph = source
    if hasattr(graph, "compile"):
        graph = graph.compile()
    if "messages" not in getattr(graph, "channels", ()):
        raise InputError(f"{source}: expected a compiled LangGraph graph over knowsim.State.")
    if graph.interrupt_before_nodes or graph.interrupt_after_nodes:
        raise InputError(f"{source}: the graph stops at interrupts, and a run has nobody to answer them.")
    return graph


async def play_graph(graph: Any, inputs: dict[str, Any], setup: Setup, progress: Outcome) -> dict[str, Any]:
    """The final state. If a node raises, `progress` has the messages and details up to it."""
    config = setup._config
    # A new thread for each attempt: the journal does the resuming, whatever checkpointer the graph has.
    thread = config["configurable"]["thread_id"] = uuid.uuid4().hex
    context = setup if graph.context_schema in (None, Setup) else None
    state: dict[str, Any] = {}

    def keep(latest: dict[str, Any]) -> None:
        nonlocal state
        if "__interrupt__" in latest:
            raise InputError("The graph stopped at an interrupt, and a run has nobody to answer it.")
        state = latest

    def play_blocking() -> None:
        for latest in graph.stream(inputs, config, context=context, stream_mode="values"):
            keep(latest)

    try:
        if await _saves_async(graph.checkpointer, thread):
            async for latest in graph.astream(inputs, config, context=context, stream_mode="values"):
                keep(latest)
        else:
            await in_thread(partial(copy_context().run, play_blocking))
    except Exception:
        progress |= {"messages": state.get("messages", []), "details": details_of(state)}
        raise
    return state


async def _saves_async(checkpointer: Any, thread: str) -> bool:
    """False for checkpointers that only block, such as SqliteSaver."""
    try:
        if hasattr(checkpointer, "aget_tuple"):
            await checkpointer.aget_tuple({"configurable": {"thread_id": thread}})
    except NotImplementedError:
        return False
    return True


def outcome_of(state: Mapping[str, Any]) -> Outcome:
    """What `Suite.play` returns, from a graph's final state."""
    return {
        "messages": state.get("messages", []),
        "metrics": state.get("metrics", {}),
        "unscored": state.get("unscored", {}),
        "needs_retry": state.get("needs_retry", False),
        "details": details_of(state),
        "verdicts": [Verdict(**verdict) for verdict in state.get("verdicts", ())],
    }
