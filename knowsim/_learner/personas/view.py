"""All that a persona may know when it speaks."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from knowsim._learner.knowledge import KnowledgeState, Topic
from knowsim._learner.personas.moves import Move
from knowsim._learner.personas.profile import Persona
from knowsim._models import Message, Model
from knowsim._util.hashing import derive_seed
from knowsim._util.sync import run_sync


@dataclass(frozen=True)
class LearnerView:
    """The learner's side of a turn. It holds no reference answer, and nothing of units that are unknown."""

    question: str
    messages: list[Message]
    # open, ask, attempt, voice_belief, confused, know_already or acknowledge.
    move: str
    # The concept that the move is about, and the belief to voice, if any.
    concept: str | None
    belief: str | None
    # Of confused and over_informed, those that the words should give away.
    shows: list[str]
    # The concepts that the learner has met → level, from 1 (struggling) to 3 (knows it well).
    knows: dict[str, int]
    beliefs: list[str]
    rng: random.Random = field(repr=False)
    _description: str = field(repr=False)
    _persona: Persona = field(repr=False)
    _model: Model | None = field(repr=False)
    _unit_ids: Sequence[str] = field(repr=False)

    async def asay(self, manner: str | None = None) -> str:
        """The move in the user model's words, checked. `manner` replaces the persona's own."""
        from knowsim._learner.personas.utterance import word_move

        return await word_move(self, manner or self._persona.manner)

    def say(self, manner: str | None = None) -> str:
        """The blocking form of `asay`."""
        return run_sync(self.asay(manner))


def learner_view(
    topic: Topic,
    state: KnowledgeState,
    messages: Sequence[Message],
    move: Move,
    persona: Persona,
    model: Model | None,
    seed: int,
) -> LearnerView:
    """Without a `model`, moves are worded by fixed lines."""
    unit = topic.unit(move["unit"]) if move["unit"] and state.levels[move["unit"]] else None
    return LearnerView(
        question=topic.question,
        messages=[message.copy() for message in messages],
        move=move["kind"],
        concept=unit.concept if unit else None,
        belief=topic.misconception(move["belief"]).belief if move["belief"] else None,
        shows=list(move["shows"]),
        knows={one.concept: state.levels[one.id] for one in topic.units if state.levels[one.id]},
        beliefs=[topic.misconception(held).belief for held in state.beliefs],
        rng=random.Random(derive_seed(seed, "words", len(messages))),
        # One who struggles with a unit would only parrot its description.
        _description=unit.description if unit and state.levels[unit.id] > 1 else "",
        _persona=persona,
        _model=model,
        _unit_ids=topic.order,
    )
