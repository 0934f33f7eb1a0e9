"""The standard graph for a run, with a whole turn in one step.

A LangGraph step costs about as much CPU as a model call, and a run has nobody to watch between the nodes.
"""

from collections.abc import Sequence
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Send

from knowsim._graph.base import Node, Update
from knowsim._graph.learner import begin
from knowsim._graph.prebuilt import AFTER, TURN
from knowsim._graph.setup import Setup
from knowsim._graph.state import State


def batched_graph() -> CompiledStateGraph[Any, Any]:
    builder = StateGraph(State, context_schema=Setup)

    def in_one_step(nodes: Sequence[Node], going_on: str, stopped: str) -> Node:
        async def step(state: Update, setup: Setup) -> Any:
            changed: Update = {}
            try:
                for node in nodes:
                    for key, value in (await node.ainvoke(state | changed)).items():
                        reduce, old = (
                            getattr(builder.channels[key], "operator", None),
                            changed.get(key, state.get(key)),
                        )
                        changed[key] = reduce(old, value) if reduce and old is not None else value
            except Exception as error:
                # A failed episode keeps what was said before the fault.
                return Command(update=changed, goto=Send("fail", {"error": error}))
            return Command(update=changed, goto=stopped if (state | changed).get("stop_reason") else going_on)

        return Node(step)

    async def fail(state: Update, setup: Setup) -> Update:
        raise state["error"]

    builder.add_node(begin).add_node("turn", in_one_step(TURN, "turn", "after"))
    builder.add_node("after", in_one_step(AFTER, END, END)).add_node(Node(fail))
    builder.add_edge(START, "begin").add_edge("begin", "turn")
    return Setup().bind(builder.compile(name="tutoring"))
