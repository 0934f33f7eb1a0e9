"""The tutoring graph, with an interrupt where the person speaks."""

from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from knowsim import nodes
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, topic_of
from knowsim._learner.knowledge import LEVEL_NAMES

# The line with which a person ends the conversation.
END = "/end"
_ENDED = {"stop_reason": "person_ended"}


async def _as_assistant(state: State) -> dict[str, Any]:
    """The interrupt carries what any assistant gets: the messages alone."""
    said = interrupt({"messages": state["messages"]})
    return _ENDED if said == END else {"reply": said}


async def _as_user(state: State) -> dict[str, Any]:
    """The interrupt also carries the part to play, which is what a simulated user is told."""
    topic, known = topic_of(state), state["knowledge"]
    assert known
    levels = {unit.concept: known["levels"][unit.id] for unit in topic.units}
    part = {
        "question": topic.question,
        "knows": {concept: LEVEL_NAMES[level] for concept, level in levels.items() if level},
        "beliefs": [topic.misconception(key).belief for key in known["beliefs"]],
    }
    said = interrupt({"messages": state.get("messages", []), "part": part})
    return _ENDED if said == END else {"messages": [("user", said)]}


def play_graph_for(seat: str) -> Any:
    before = (
        [("user", nodes.user), ("person", _as_assistant)] if seat == "assistant" else [("person", _as_user)]
    )
    builder = StateGraph(State, context_schema=Setup)
    builder.add_sequence([("begin", nodes.begin), *before])
    for names in (("assistant", "analyst", "learn"), ("probe", "judge", "score")):
        builder.add_sequence([(name, getattr(nodes, name)) for name in names])
    builder.add_edge(START, "begin")
    builder.add_conditional_edges("person", nodes.should_stop, {"continue": "assistant", "stop": "probe"})
    builder.add_conditional_edges("learn", nodes.should_stop, {"continue": before[0][0], "stop": "probe"})
    return builder.compile(checkpointer=InMemorySaver(), name="play")
