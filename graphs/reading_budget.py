"""A graph with a node of its own: the learner will only read so many words, so padding costs the assistant.

Run it with: knowsim run --graph graphs/reading_budget.py
"""

from langgraph.graph import START, StateGraph

import knowsim
from knowsim import nodes

WORDS = 300


def tire(state):
    """A node returns the keys that it changes. A stop reason ends the conversation."""
    read = sum(len(m["content"].split()) for m in state["messages"] if m["role"] == "assistant")
    reason = state["stop_reason"] or ("tired_of_reading" if read >= WORDS else None)
    return {"metrics": {"words_read": read}, "stop_reason": reason}


builder = StateGraph(knowsim.State, context_schema=knowsim.Setup)
builder.add_sequence([nodes.begin, nodes.user, nodes.assistant, nodes.analyst, nodes.learn, tire])
builder.add_sequence([nodes.probe, nodes.judge, nodes.score])
builder.add_edge(START, "begin")
builder.add_conditional_edges("tire", nodes.should_stop, {"continue": "user", "stop": "probe"})

graph = knowsim.Setup().bind(builder.compile())
