"""The standard tutoring graph."""

from collections.abc import Mapping
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from knowsim import nodes
from knowsim._errors import unknown_name
from knowsim._nodes.setup import Setup
from knowsim._nodes.state import State

_TURN = ("begin", "user", "assistant", "analyst", "learn")
_AFTER = ("probe", "judge", "score")


def tutoring_graph(
    *, replace: Mapping[str, Any] | None = None, checkpointer: Any = None, **setup: Any
) -> CompiledStateGraph[Any, Any]:
    """begin → (user → assistant → analyst → learn, until it stops) → probe → judge → score.

    `setup` takes the fields of `Setup`. `replace` swaps nodes, by name, for your own.
    """
    chosen = {name: getattr(nodes, name) for name in (*_TURN, *_AFTER)}
    for name, node in (replace or {}).items():
        if name not in chosen:
            raise unknown_name("node", name, chosen)
        chosen[name] = node
    builder = StateGraph(State, context_schema=Setup)
    builder.add_sequence([(name, chosen[name]) for name in _TURN])
    builder.add_sequence([(name, chosen[name]) for name in _AFTER])
    builder.add_edge(START, "begin")
    builder.add_conditional_edges("learn", nodes.should_stop, {"continue": "user", "stop": "probe"})
    builder.add_edge("score", END)
    return Setup(**setup).bind(builder.compile(checkpointer=checkpointer, name="tutoring"))
