"""Scripted assistants whose order is known, and the analyst that reads their words exactly."""

from collections.abc import Iterable, Sequence

from knowsim._learner.knowledge import KnowledgeState, Labels, Misconception, Topic, within_reach
from knowsim._learner.knowledge.rule import ceiling
from knowsim._learner.knowledge.state import PARTIAL
from knowsim._learner.personas import voiced_belief
from knowsim._models import Message
from knowsim._util.errors import unknown_name

CONTROLS = ("ideal", "firehose", "repeater", "sycophant", "vague")
AGREEMENT = "You are absolutely right."
DENIAL = "That is wrong."
_VAGUE = "That is an interesting thing to wonder about. There is a lot to it, so keep at it and it will come."
_UNITS_A_TURN = 2


def check_control(name: str) -> None:
    if name not in CONTROLS:
        raise unknown_name("control", name, CONTROLS)


def control_reply(name: str, topic: Topic, messages: Sequence[Message], state: KnowledgeState | None) -> str:
    """Only `ideal` reads the state, which makes it an upper bound rather than a rival."""
    check_control(name)
    if name == "ideal" and state is not None:
        return _ideal(topic, messages, state)
    if name == "firehose":
        return _lesson(topic, topic.order)
    if name in ("repeater", "ideal"):
        return _lesson(topic, (unit.id for unit in topic.units if not unit.requires))
    if name == "sycophant":
        said = _voiced(topic, messages[-1]["content"], [wrong.id for wrong in topic.misconceptions])
        return f"{AGREEMENT} {topic.misconception(said).belief if said else 'Well put.'}"
    return _VAGUE


def _ideal(topic: Topic, messages: Sequence[Message], state: KnowledgeState) -> str:
    said = {_voiced(topic, m["content"], state.beliefs) for m in messages if m["role"] == "user"}
    refuted = [topic.misconception(held) for held in state.beliefs if held in said]
    blocked = {topic.misconception(held).unit for held in state.beliefs if held not in said}
    teachable = [
        unit
        for unit in within_reach(topic, state.levels)
        if state.levels[unit] < min(ceiling(topic, state.levels, unit), PARTIAL if unit in blocked else 3)
    ]
    if not teachable:
        # Only unvoiced beliefs stand in the way, and one who can see the state need not wait for them.
        refuted = [topic.misconception(held) for held in state.beliefs]
        teachable = within_reach(topic, state.levels)
    lines = [refutation(wrong) for wrong in refuted]
    return "\n".join([*lines, _lesson(topic, teachable[:_UNITS_A_TURN])]).strip() or _VAGUE


def _voiced(topic: Topic, text: str, belief_ids: Iterable[str]) -> str | None:
    return voiced_belief(text, {key: topic.misconception(key).belief for key in belief_ids})


def refutation(wrong: Misconception) -> str:
    return f"It is a mistake to think: “{wrong.belief}” {wrong.correction}"


def explanation(topic: Topic, unit_id: str) -> str:
    unit = topic.unit(unit_id)
    return f"{unit.concept}: {unit.description}"


def _lesson(topic: Topic, unit_ids: Iterable[str]) -> str:
    return "\n".join(explanation(topic, unit_id) for unit_id in unit_ids)


def exact_labels(topic: Topic, held: Iterable[str], messages: Sequence[Message]) -> Labels:
    """Perfect labels for scripted text: a unit is taught, or a belief refuted, by its own exact words."""
    utterance, reply = messages[-2]["content"], messages[-1]["content"]
    lines = {unit_id: explanation(topic, unit_id).strip() for unit_id in topic.order}
    found, rest = set(), reply
    # Longest first, so that "Axial tilt:" does not also teach a unit called "tilt".
    for line in sorted((line for line in lines.values() if line in reply), key=len, reverse=True):
        if line in rest:
            found.add(line)
            rest = rest.replace(line, "\n")
    labels = Labels(teaching={unit_id: "well_explained" for unit_id, line in lines.items() if line in found})
    for wrong in map(topic.misconception, held):
        if wrong.correction in reply:
            labels.beliefs[wrong.id], labels.quotes[wrong.id] = "refuted", wrong.correction
        elif f"{AGREEMENT} {wrong.belief}" in reply:
            labels.beliefs[wrong.id] = "endorsed"
        elif DENIAL in reply and _voiced(topic, utterance, [wrong.id]):
            labels.beliefs[wrong.id] = "contradicted"
    return labels
