"""The standard tutoring graph."""

from collections.abc import Mapping
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from knowsim._graph.conversation import assistant, judge
from knowsim._graph.learner import analyst, begin, learn
from knowsim._graph.routing import should_stop
from knowsim._graph.scoring import probe, score
from knowsim._graph.setup import Setup
from knowsim._graph.state import State
from knowsim._graph.user import user
from knowsim._util.errors import unknown_name

_TURN = ("begin", "user", "assistant", "analyst", "learn")
_AFTER = ("probe", "judge", "score")


def tutoring_graph(
    *, replace: Mapping[str, Any] | None = None, checkpointer: Any = None, **setup: Any
) -> CompiledStateGraph[Any, Any]:
    """begin → (user → assistant → analyst → learn, until it stops) → probe → judge → score.

    `setup` takes the fields of `Setup`. `replace` swaps nodes, by name, for your own.
    """
    chosen = {node.__name__: node for node in (begin, user, assistant, analyst, learn, probe, judge, score)}
    for name, node in (replace or {}).items():
        if name not in chosen:
            raise unknown_name("node", name, chosen)
        chosen[name] = node
    builder = StateGraph(State, context_schema=Setup)
    builder.add_sequence([(name, chosen[name]) for name in _TURN])
    builder.add_sequence([(name, chosen[name]) for name in _AFTER])
    builder.add_edge(START, "begin")
    builder.add_conditional_edges("learn", should_stop, {"continue": "user", "stop": "probe"})
    builder.add_edge("score", END)
    return Setup(**setup).bind(builder.compile(checkpointer=checkpointer, name="tutoring"))
