"""A learner who comes back for several sessions. It forgets in between, and the tutor starts a new chat."""

from dataclasses import replace

from langgraph.graph import START, StateGraph

import knowsim
from knowsim import nodes

TURNS_A_SESSION, SESSIONS = 4, 3


class ForgetsBetweenSessions(knowsim.LearningRule):
    """What a session left half understood slips back a level. As a rule, it is recorded and replayed."""

    def apply(self, topic, state, labels):
        after = knowsim.KnowledgeState(**super().apply(topic, state, labels)["state"])
        turn, began = state.memory.get("turn", 0) + 1, state.memory.get("began", dict(state.levels))
        levels = dict(after.levels)
        if turn % TURNS_A_SESSION == 0:
            levels = began = {u: 1 if began[u] < level == 2 else level for u, level in levels.items()}
        return replace(after, levels=levels, memory={"turn": turn, "began": began})


def tutor(state):
    session = len(state.get("steps", [])) // TURNS_A_SESSION
    first, *rest = state["messages"][2 * TURNS_A_SESSION * session :]
    if session:
        first = ("user", f"I am back, about this: {state['topic']['question']}\n\n{first['content']}")
    update = nodes.assistant.invoke(state | {"messages": [first, *rest]})
    return update | {"metrics": {"sessions": session + 1}}


builder = StateGraph(knowsim.State, context_schema=knowsim.Setup)
builder.add_sequence([nodes.begin, nodes.user, tutor, nodes.analyst, nodes.learn]).add_edge(START, "begin")
builder.add_sequence([nodes.judge, nodes.score])
builder.add_conditional_edges("learn", nodes.should_stop, {"continue": "user", "stop": "judge"})

graph = knowsim.Setup(rule=ForgetsBetweenSessions(), turns=TURNS_A_SESSION * SESSIONS).bind(builder.compile())
