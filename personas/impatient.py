"""A persona with a state and a move of its own. The viewer shows both beside each turn."""

import knowsim


@knowsim.persona(shows_confusion=0.3)
def impatient(view):
    """You are polite until your patience runs out."""
    frustration = view.state.get("frustration", 0)
    frustration = frustration + 1 if view.needs else max(0, frustration - 1)
    view.state["frustration"] = frustration
    if frustration >= 2:
        view = view.with_move("vent", "This is getting frustrating. Try it another way.", shows=view.needs)
    return view.say()
