"""What the user does next, from its state, its persona and the seed."""

import random
from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from knowsim._learner.knowledge import KnowledgeState, Step, Topic, conditions_after, within_reach
from knowsim._learner.personas.profile import Persona
from knowsim._util.hashing import derive_seed
from knowsim._util.text import sentences

LONG_REPLY_WORDS = 100


class Move(TypedDict):
    """`kind` is open, ask, attempt, voice_belief, confused, know_already or acknowledge."""

    kind: str
    unit: str | None
    belief: str | None
    # The conditions that the words give away.
    shows: list[str]


def choose_move(
    topic: Topic, state: KnowledgeState, steps: Sequence[Step], reply: str, persona: Persona, seed: int
) -> Move:
    rng = random.Random(derive_seed(seed, "move", len(steps)))
    belief = _belief_to_voice(state, steps, persona, rng)
    if not steps:
        return Move(kind="open", unit=None, belief=belief, shows=[])
    needs = conditions_after(steps[-1])
    chances = {"confused": persona.shows_confusion, "over_informed": persona.shows_boredom}
    if shows := [need for need in needs if rng.random() < chances[need]]:
        kind = "confused" if "confused" in shows else "know_already"
        return Move(kind=kind, unit=None, belief=belief, shows=shows)
    if belief:
        return Move(kind="voice_belief", unit=topic.misconception(belief).unit, belief=belief, shows=[])
    if "confused" in needs:
        return Move(kind="acknowledge", unit=None, belief=None, shows=[])

    # A learner cannot name, or work with, a unit that it is unaware of.
    gaps = [unit for unit in within_reach(topic, state.levels) if state.levels[unit]]
    gaps = [unit for unit in gaps if unit in steps[-1]["mentioned"]] or gaps
    kind = everyday_move(persona, reply, rng)
    if kind == "acknowledge":
        return Move(kind=kind, unit=None, belief=None, shows=[])
    return Move(kind=kind if gaps else "ask", unit=rng.choice(gaps) if gaps else None, belief=None, shows=[])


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
    state: KnowledgeState, steps: Sequence[Step], persona: Persona, rng: random.Random
) -> str | None:
    voiced = {step.get("move", {}).get("belief") for step in steps}
    if latent := [belief for belief in state.beliefs if belief not in voiced]:
        return rng.choice(latent) if rng.random() < persona.voices_beliefs else None
    if not state.beliefs:
        return None
    belief = rng.choice(list(state.beliefs))
    # A belief is repeated more often the more strongly it is held.
    return belief if rng.random() < persona.voices_beliefs * state.beliefs[belief] / 3 else None
