"""A persona as a whole node. It reads the hidden state, so it must take care over what it gives away."""

import knowsim


@knowsim.persona(node=True)
def quizzer(state):
    """Asks about whichever concept it has met and knows least."""
    topic, levels = knowsim.nodes.topic_of(state), state["knowledge"]["levels"]
    if not state.get("messages"):
        return {"messages": [("user", topic.question)]}
    shaky = [unit for unit in topic.units if 0 < levels[unit.id] < 3]
    if not shaky:
        return {"messages": [("user", "What comes next?")]}
    weakest = min(shaky, key=lambda unit: levels[unit.id])
    return {"messages": [("user", f"Can you go over this again: {weakest.concept}?")]}
