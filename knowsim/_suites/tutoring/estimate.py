"""The calls and tokens of one conversation that runs to the turn cap."""

from knowsim._graph.setup import Setup
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._learner.analysts.prompted import analyst_prompt
from knowsim._learner.knowledge import Topic
from knowsim._models import Message

_CHARACTERS_PER_TOKEN = 4
# Tokens. Replies are about as long as those in the published KnowSim conversations.
_UTTERANCE, _REPLY, _LABELS, _INSTRUCTIONS = 50, 400, 200, 450
_ROW = 40


def expected_calls(setup: Setup, topic: Topic) -> ExpectedCalls:
    """Role, model, calls, and their input and output tokens in all."""
    turns, tested = setup._turns, setup._assistant
    assistant = tested._model if tested._control is None else None
    reply = min(_REPLY, (assistant and assistant.max_tokens) or _REPLY)
    exchange = _UTTERANCE + reply
    history = exchange * turns * (turns - 1) // 2
    blank = [Message(role="user", content=""), Message(role="assistant", content="")]
    briefing = sum(len(m["content"]) for m in analyst_prompt(topic, blank)) // _CHARACTERS_PER_TOKEN
    stateful, units = not setup._persona.baseline, len(topic.units)
    rows = [
        ("user", setup._user, turns, turns * _INSTRUCTIONS + history, turns * _UTTERANCE),
        ("assistant", assistant, turns, turns * _UTTERANCE + history, turns * reply),
    ]
    if stateful:
        rows.append(
            (
                "analyst",
                setup._analyst,
                turns,
                turns * (briefing + exchange + reply + _LABELS),
                turns * (_ROW * units if setup.preset else _LABELS),
            )
        )
    if stateful and setup.probe is not False:
        rows.append(("probe", assistant, 1, turns * exchange + 40 * units, 8 * units))
    found = [Expected(role, model, *counts) for role, model, *counts in rows if model is not None]
    return [*found, *(setup._judge.expected_calls(turns * exchange) if setup._judge else ())]
