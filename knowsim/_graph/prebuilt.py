"""The standard tutoring graph."""

from collections.abc import Mapping, MutableMapping
from typing import Any, Unpack, cast

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from knowsim._graph.base import Node
from knowsim._graph.conversation import assistant, judge, judge_with
from knowsim._graph.learner import analyst, begin, learn
from knowsim._graph.replacing import checked
from knowsim._graph.routing import should_stop
from knowsim._graph.scoring import probe, score
from knowsim._graph.setup import Setup
from knowsim._graph.state import State
from knowsim._graph.user import user
from knowsim._judges import Judge
from knowsim._runner.settings.keywords import SetupKeywords
from knowsim._util.errors import unknown_name

TURN = (user, assistant, analyst, learn)
AFTER = (probe, judge, score)


def tutoring_graph(
    *, replace: Mapping[str, Any] | None = None, checkpointer: Any = None, **setup: Unpack[SetupKeywords]
) -> CompiledStateGraph[Any, Any]:
    """begin → (user → assistant → analyst → learn, until it stops) → probe → judge → score.

    `setup` takes the fields of `Setup`. `replace` swaps nodes, by name, for your own.
    """
    chosen: MutableMapping[str, Any] = {node.__name__: node for node in (begin, *TURN, *AFTER)}
    for name, node in (replace or {}).items():
        if name not in chosen:
            raise unknown_name("node", name, chosen)
        chosen[name] = judge_with(node) if isinstance(node, Judge) else node
    builder = StateGraph(State, context_schema=Setup)
    for nodes in ((begin, *TURN), AFTER):
        builder.add_sequence([(node.__name__, chosen[node.__name__]) for node in nodes])
    for name in replace or ():
        spec = builder.nodes[name]
        if not isinstance(spec.runnable, Node):
            spec.runnable = checked(name, cast(Any, spec.runnable))
    builder.add_edge(START, "begin")
    builder.add_conditional_edges("learn", should_stop, {"continue": "user", "stop": "probe"})
    builder.add_edge("score", END)
    return Setup(**setup).bind(builder.compile(checkpointer=checkpointer, name="tutoring"))
