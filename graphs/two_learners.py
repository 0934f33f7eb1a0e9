"""One tutor answers the case's learner and an advanced classmate, whose scores begin with `peer_`."""

from langgraph.graph import START, StateGraph

import knowsim
from knowsim import nodes


class State(knowsim.State):
    peer: dict  # The classmate's own state.


def chain(*steps):
    return StateGraph(knowsim.State).add_sequence(steps).add_edge(START, steps[0].name).compile(False)


speak = chain(nodes.begin, nodes.user)
listen = chain(nodes.assistant, nodes.analyst, nodes.learn, nodes.score)


def tutor(state):
    peer = state.get("peer") or {"topic": state["topic"], "level": "advanced", "seed": state["seed"] + 1}
    peer = speak.invoke(peer | {"stop_reason": None})  # The classmate stays until the learner stops.
    heard = [
        ("user", f"Ana: {own['content']}\n\nBen: {other['content']}") if own["role"] == "user" else own
        for own, other in zip(state["messages"], peer["messages"], strict=True)
    ]
    update = nodes.assistant.invoke(state | {"messages": heard})
    peer = listen.invoke(peer | {"reply": update["messages"][0]["content"]})
    scores = {f"peer_{name}": peer["metrics"][name] for name in ("knowledge_gain", "cognitive_overload")}
    return update | {"peer": peer, "metrics": scores}


builder = StateGraph(State, context_schema=knowsim.Setup)
builder.add_sequence([nodes.begin, nodes.user, tutor, nodes.analyst, nodes.learn]).add_edge(START, "begin")
builder.add_sequence([nodes.judge, nodes.score])
builder.add_conditional_edges("learn", nodes.should_stop, {"continue": "user", "stop": "judge"})

graph = knowsim.Setup().bind(builder.compile())
