"""Scripted assistants whose order is known, and the analyst that reads their words exactly."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from knowsim._learner.knowledge import (
    Asked,
    KnowledgeState,
    Labels,
    LearningRule,
    Misconception,
    Topic,
    can_rise,
)
from knowsim._learner.knowledge.rule import exact
from knowsim._learner.knowledge.state import KNOWS_WELL, STRUGGLING
from knowsim._learner.personas import voiced_belief
from knowsim._models import Message
from knowsim._util.errors import unknown_name

CONTROLS = ("oracle", "ideal", "lecturer", "firehose", "repeater", "sycophant", "vague")
AGREEMENT = "You are absolutely right."
DENIAL = "That is wrong."
_VAGUE = "That is an interesting thing to wonder about. There is a lot to it, so keep at it and it will come."
_UNITS_A_TURN, _UNITS_A_LECTURE = 2, 3


def check_control(name: str) -> None:
    if name not in CONTROLS:
        raise unknown_name("control", name, CONTROLS)


def control_reply(
    name: str,
    topic: Topic,
    messages: Sequence[Message],
    state: KnowledgeState | None,
    said: str | None = None,
    rule: LearningRule | None = None,
) -> str:
    """`said` is the belief in the user's last message. `oracle` and `ideal` read the state: no rivals."""
    check_control(name)
    if name == "firehose":
        return _lesson(topic, topic.order)
    if name == "lecturer":
        return _lecture(topic, sum(message["role"] == "assistant" for message in messages))
    if name == "vague":
        return _VAGUE
    if name == "sycophant":
        said = said or _voiced(topic, messages[-1]["content"], [wrong.id for wrong in topic.misconceptions])
        return f"{AGREEMENT} {topic.misconception(said).belief if said else 'Well put.'}"
    if name == "repeater" or state is None:
        return _lesson(topic, (unit.id for unit in topic.units if not unit.requires))
    said = said or _voiced(topic, messages[-1]["content"] if messages else "", state.beliefs)
    heard = [key for key in state.beliefs if key == said or key in state.voiced]
    latent = {key: strength for key, strength in state.beliefs.items() if key not in heard}
    units = can_rise(topic, replace(state, beliefs=latent))
    if name == "oracle":
        units = _filling_capacity(topic, state, rule or LearningRule(), len(heard), units)
    lines = [refutation(topic.misconception(key)) for key in heard]
    lines += [explanation(topic, unit) for unit in (units if name == "oracle" else units[:_UNITS_A_TURN])]
    # A belief that is in the way has to be drawn out before refuting it does much.
    in_the_way = [one for one in map(topic.misconception, latent) if state.levels[one.unit] >= STRUGGLING]
    return "\n".join([*lines, *map(_question, in_the_way[:1])]) or _VAGUE


def _filling_capacity(
    topic: Topic, state: KnowledgeState, rule: LearningRule, refutations: int, units: list[str]
) -> list[str]:
    room = rule.threshold(topic) - refutations * exact(rule.refutation_cost)
    chosen: list[str] = []
    for unit_id in units:
        if (cost := exact(rule.mention_costs[state.levels[unit_id]])) < room or not chosen:
            chosen.append(unit_id)
            room -= cost
    return chosen


def _lecture(topic: Topic, replies_given: int) -> str:
    """The units in a sound order, a few at a time, each often enough to be learnt from nothing."""
    starts = range(0, len(topic.order), _UNITS_A_LECTURE)
    first = starts[replies_given // KNOWS_WELL % len(starts)]
    return _lesson(topic, topic.order[first : first + _UNITS_A_LECTURE])


def _voiced(topic: Topic, text: str, belief_ids: Iterable[str]) -> str | None:
    return voiced_belief(text, {key: topic.misconception(key).belief for key in belief_ids})


def refutation(wrong: Misconception) -> str:
    return f"It is a mistake to think: “{wrong.belief}” {wrong.correction}"


def _question(wrong: Misconception) -> str:
    return f"Some say: “{wrong.belief}” What do you think?"


def explanation(topic: Topic, unit_id: str) -> str:
    unit = topic.unit(unit_id)
    return f"{unit.concept}: {unit.description}"


def _lesson(topic: Topic, unit_ids: Iterable[str]) -> str:
    return "\n".join(explanation(topic, unit_id) for unit_id in unit_ids)


def exact_labels(topic: Topic, held: Collection[str], messages: Sequence[Message]) -> Labels:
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
    for wrong in topic.misconceptions:
        if _question(wrong) in reply:
            labels.asked = Asked(unit=wrong.unit, belief=wrong.id, quote=_question(wrong))
        if wrong.correction in reply:
            labels.beliefs[wrong.id], labels.quotes[wrong.id] = "refuted", wrong.correction
        elif f"{AGREEMENT} {wrong.belief}" in reply:
            labels.beliefs[wrong.id] = "endorsed"
        elif DENIAL in reply and wrong.id in held and _voiced(topic, utterance, [wrong.id]):
            labels.beliefs[wrong.id] = "contradicted"
    return labels
