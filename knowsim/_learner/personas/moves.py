"""What the user does next, from its state, its persona and the seed."""

import random
from collections.abc import Sequence
from typing import Literal, NotRequired

from pydantic import JsonValue
from typing_extensions import TypedDict

from knowsim._learner.knowledge import KnowledgeState, Step, Topic, can_rise, conditions_after
from knowsim._learner.knowledge.state import PARTIAL, STRUGGLING
from knowsim._learner.personas.profile import Persona
from knowsim._util.hashing import derive_seed
from knowsim._util.text import sentences

LONG_REPLY_WORDS = 100
# `personal` answers a question about the user rather than the subject.
Answer = Literal["right", "shaky", "unknown", "belief", "personal"]


class Move(TypedDict):
    """`kind` is open, ask, attempt, voice_belief, confused, know_already, acknowledge or a persona's own."""

    kind: str
    unit: str | None
    belief: str | None
    # The needs that the words give away.
    shows: list[str]
    # How the user answers the question that the reply asked.
    answer: NotRequired[Answer]
    # The unit is the prerequisite that the user lacks.
    gap: NotRequired[bool]
    # A belief that the user gives up.
    dropped: NotRequired[str]
    # The belief was challenged, and is still held.
    doubted: NotRequired[bool]
    # What a persona keeps for itself, as it stood after this message.
    state: NotRequired[dict[str, JsonValue]]


def choose_move(
    topic: Topic, state: KnowledgeState, steps: Sequence[Step], reply: str, persona: Persona, seed: int
) -> Move:
    """An answer and a change of mind, where they are due, and at most one thing asked of the assistant."""
    rng = random.Random(derive_seed(seed, "move", len(steps)))
    remark = _belief_to_voice(topic, state, steps[-1]["mentioned"] if steps else (), persona, rng)
    if not steps:
        # No talk is near a belief yet, and correcting one first would lead a novice out of its depth.
        return Move(kind="open", unit=None, belief=remark if persona.voices_beliefs == 1 else None, shows=[])
    last = steps[-1]
    answer, belief = _answer(topic, state, last, persona)
    need = _need(topic, state, last, persona, rng)
    if move := _change_of_mind(topic, state, last, persona, rng):
        # A change of mind asks for nothing, so the gap that the correction ran into can still be pointed at.
        if need and need.get("gap"):
            move.update({"kind": need["kind"], "unit": need["unit"], "shows": need["shows"], "gap": True})
    elif belief:
        move = _voicing(topic, belief)
    elif need:
        move = need
    elif remark:
        move = _voicing(topic, remark)
    else:
        move = _everyday(topic, state, last, everyday_move(persona, reply, rng), persona, rng)
    if (
        move["kind"] == "voice_belief"
        and move["belief"] in state.doubted
        and move["belief"] not in state.voiced
    ):
        # It was refuted before it was voiced, and stating it as news would look like not having read that.
        move["doubted"] = True
    if answer:
        move["answer"] = "shaky" if belief and move["belief"] != belief else answer
    return move


def _move(kind: str, unit: str | None = None, shows: Sequence[str] = ()) -> Move:
    return Move(kind=kind, unit=unit, belief=None, shows=list(shows))


def _voicing(topic: Topic, belief: str) -> Move:
    return Move(kind="voice_belief", unit=topic.misconception(belief).unit, belief=belief, shows=[])


def _answer(
    topic: Topic, state: KnowledgeState, last: Step, persona: Persona
) -> tuple[Answer | None, str | None]:
    """How good the answer is, and the belief that it rests on."""
    if not (asked := last["labels"].get("asked")):
        return None, None
    unit, about = asked.get("unit"), asked.get("belief")
    for held in state.beliefs:
        if held == about or topic.misconception(held).unit == unit:
            return ("belief", held) if persona.voices_beliefs else ("shaky", None)
    if about and not unit:
        unit = topic.misconception(about).unit
    if not unit:
        return "personal", None
    level = state.levels[unit]
    return "right" if level >= PARTIAL else "shaky" if level == STRUGGLING else "unknown", None


def _change_of_mind(
    topic: Topic, state: KnowledgeState, last: Step, persona: Persona, rng: random.Random
) -> Move | None:
    """Nobody takes back what they never said, but a challenge may bring a latent belief out."""
    for belief in last.get("resolved", ()):
        if belief in state.voiced:
            move = _move("acknowledge")
            move["dropped"] = belief
            return move
    for belief in last.get("challenged", ()):
        if belief in state.beliefs and (belief in state.voiced or rng.random() < persona.voices_beliefs):
            move = _voicing(topic, belief)
            move["doubted"] = True
            return move
    return None


def _need(
    topic: Topic, state: KnowledgeState, last: Step, persona: Persona, rng: random.Random
) -> Move | None:
    """Point at the gap that wasted an explanation, or show a need. None if there is neither."""
    needs = conditions_after(last)
    chances = {"confused": persona.shows_confusion, "over_informed": persona.shows_boredom}
    shows = [need for need in needs if rng.random() < chances[need]]
    points = rng.random() < persona.points_at_gap
    gap = find_gap(topic, state, last.get("blocked", ())) if points else None
    if "confused" in needs and not shows:
        return _move("acknowledge")
    if gap:
        move = _move("confused", gap, ["confused"]) if "confused" in shows else _move("ask", gap)
        move["gap"] = True
        return move
    if not shows:
        return None
    # "Too much" and "I knew that" are of more use to a tutor beside what the user does want.
    wanted = _open_units(topic, state, last)[:1] if points else []
    kind, shown = ("confused", "confused") if "confused" in shows else ("know_already", "over_informed")
    return _move(kind, next(iter(wanted), None), [shown])


def find_gap(topic: Topic, state: KnowledgeState, blocked: Sequence[str]) -> str | None:
    """From a blocked unit, down its weakest prerequisites to one that can rise."""
    levels, rising = state.levels, can_rise(topic, state)
    for unit in blocked:
        while requires := topic.unit(unit).requires:
            unit = min(requires, key=levels.__getitem__)
            if unit in rising:
                return unit
    return None


def _open_units(topic: Topic, state: KnowledgeState, last: Step) -> list[str]:
    """Units that can rise: those that the reply touched, or else those next to them, or else any."""
    units, touched = can_rise(topic, state), set(last["mentioned"])
    beneath = {before for unit in touched for before in topic.unit(unit).requires}
    near = [unit for unit in units if unit in beneath or touched.intersection(topic.unit(unit).requires)]
    return [unit for unit in units if unit in touched] or near or units


def _everyday(
    topic: Topic, state: KnowledgeState, last: Step, kind: str, persona: Persona, rng: random.Random
) -> Move:
    if kind == "acknowledge":
        return _move(kind)
    units = _open_units(topic, state, last)
    if not units and state.beliefs and persona.voices_beliefs:
        # Only a belief is left in the way, and any other question would lead off the topic.
        return _voicing(topic, rng.choice(list(state.beliefs)))
    # A learner cannot work with a unit that it is unaware of, but can wonder about what it would explain.
    if met := [unit for unit in units if state.levels[unit]]:
        return _move(kind, rng.choice(met))
    return _move("ask", rng.choice(units) if units and rng.random() < persona.points_at_gap else None)


def reply_kind(reply: str) -> Literal["question", "long_reply"] | None:
    if any(sentence.rstrip('*_)"').endswith("?") for sentence in sentences(reply[-600:])[-2:]):
        return "question"
    return "long_reply" if len(reply.split()) > LONG_REPLY_WORDS else None


def everyday_move(persona: Persona, reply: str, rng: random.Random) -> str:
    """ask, attempt or acknowledge."""
    kind = reply_kind(reply) if persona.moves_after else None
    weights = dict(persona.moves_after.get(kind, persona.moves) if kind else persona.moves)
    return rng.choices(list(weights), list(weights.values()))[0]


def leaves_now(persona: Persona, turn: int, seed: int) -> bool:
    return bool(persona.leaves) and random.Random(derive_seed(seed, "leave", turn)).random() < persona.leaves


def _belief_to_voice(
    topic: Topic, state: KnowledgeState, mentioned: Sequence[str], persona: Persona, rng: random.Random
) -> str | None:
    """One that the talk is near, unless the persona always speaks its mind."""

    def is_near(belief: str) -> bool:
        unit = topic.unit(topic.misconception(belief).unit)
        # A prerequisite cannot bring to mind a unit that the learner has never met.
        reminders = {unit.id, *unit.requires} if state.levels[unit.id] else {unit.id}
        return not mentioned or not reminders.isdisjoint(mentioned)

    latent = [belief for belief in state.beliefs if belief not in state.voiced]
    held = latent or list(state.beliefs)
    near = [belief for belief in held if is_near(belief)]
    if not (on_its_mind := near or (held if persona.voices_beliefs == 1 else [])):
        return None
    belief = rng.choice(on_its_mind)
    # A belief is repeated more often the more strongly it is held.
    chance = persona.voices_beliefs * (1 if latent else state.beliefs[belief] / 3)
    return belief if rng.random() < chance else None
