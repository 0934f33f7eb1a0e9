import knowsim


@knowsim.persona(shows_boredom=1, words=12)
def hurried(view):
    """You are typing on a phone between meetings."""
    if view.move == "know_already":
        return "I know that bit. Skip ahead."
    return view.say()
