"""All that a persona may know when it speaks, and the way from its move to its words."""

import json
import random
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from knowsim._learner.knowledge import KnowledgeState, Step, Topic, conditions_after
from knowsim._learner.knowledge.state import KNOWS_WELL, PARTIAL
from knowsim._learner.personas.checks import Speaker, is_paraphrase, voiced_belief
from knowsim._learner.personas.language import base_language, needs_translating
from knowsim._learner.personas.moves import Move
from knowsim._learner.personas.profile import Persona
from knowsim._learner.personas.prompted import prompted_words
from knowsim._learner.personas.scripted import scripted_words
from knowsim._learner.personas.small import small_words
from knowsim._learner.personas.turn import Turn, parts_of
from knowsim._models import Message, Model
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.hashing import derive_seed
from knowsim._util.sync import run_sync
from knowsim._util.text import quote_occurs

_SHOWN_NEEDS = ("confused", "over_informed")
_MOST_STATE_CHARACTERS = 10_000


@dataclass
class _Spoken:
    """What a view and its copies learn while a persona uses them."""

    # The name of the persona's own move, and the needs that it shows.
    move: tuple[str, list[str]] | None = None
    belief_words: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LearnerView(Turn):
    """The learner's side of a turn. It holds no reference answer, and nothing of units that are unknown."""

    # Of confused and over_informed, those that the last reply left, whether or not they are shown.
    needs: list[str] = field(default_factory=list)
    # The persona's own, as JSON. Change it in place: it is saved with the step, and comes back next turn.
    state: dict[str, Any] = field(default_factory=dict)
    _model: Model | None = field(default=None, repr=False)
    _spoken: _Spoken = field(default_factory=_Spoken, repr=False)

    def with_move(self, name: str, meaning: str, *, shows: Sequence[str] = ()) -> "LearnerView":
        """Make a move of the persona's own in place of the one picked, and get the view that says it.

        `meaning` is the message in the learner's voice. A model rewords it; the scripted user says it as is.
        `shows` names the needs that it gives away. The step records the last move made.
        """
        if not all(isinstance(text, str) and text.strip() for text in (name, meaning)):
            raise InputError(f"A move needs a name and a meaning, not {name!r} and {meaning!r}.")
        shown = [shows] if isinstance(shows, str) else list(shows)
        for need in shown:
            if need not in _SHOWN_NEEDS:
                raise unknown_name("need", need, _SHOWN_NEEDS)
        self._spoken.move = name, shown
        answer = "shaky" if self.answer == "belief" else self.answer
        return replace(
            self, move=name, shows=shown, answer=answer, concept=None, belief=None, _meaning=meaning
        )

    async def asay(self, manner: str | None = None) -> str:
        """The move in the user model's words, checked. `manner` replaces the persona's own."""
        model, persona = self._model, self._persona
        if model is None or (model.embedded and (self._translates or base_language(self.language) != "en")):
            text = scripted_words(self, parts_of(self))
        elif model.embedded:
            text = await small_words(self, model, manner or persona.manner)
        else:
            said = await prompted_words(self, model, manner or persona.manner)
            text = said.message
            self._spoken.belief_words.append(said.belief_words)
        if self.rng.random() < persona.lowercase:
            text = text.lower()
        if self.rng.random() < persona.unpunctuated:
            text = text.rstrip(".?!") or text
        return self._opened(text)

    def say(self, manner: str | None = None) -> str:
        """The blocking form of `asay`."""
        return run_sync(self.asay(manner))

    def _opened(self, text: str) -> str:
        """The first message holds the topic's question word for word, whoever wrote the rest."""
        return with_question(self.question, text) if self._opens and not self._translates else text


def with_question(question: str, text: str) -> str:
    if question in text:
        return text
    # A model or a persona may have changed only its case or its last mark.
    loosely = re.search(rf"(?<!\w){re.escape(question.rstrip('.?!'))}([.?!]+|$)", text, re.IGNORECASE)
    if loosely:
        return f"{text[: loosely.start()]}{question}{text[loosely.end() :]}"
    return question if quote_occurs(text, question) else f"{question}\n\n{text}".strip()


def learner_view(
    topic: Topic,
    state: KnowledgeState,
    steps: Sequence[Step],
    messages: Sequence[Message],
    move: Move,
    *,
    persona: Persona,
    model: Model | None,
    seed: int,
    language: str,
) -> LearnerView:
    """Without a `model`, moves are worded by fixed lines."""
    levels, last = state.levels, steps[-1] if steps else None
    unit = topic.unit(move["unit"]) if move["unit"] else None
    knows = {one.concept: levels[one.id] for one in topic.units if levels[one.id]}
    beliefs = [topic.misconception(held).belief for held in state.beliefs]
    unknown = [one.description for one in topic.units if levels[one.id] < PARTIAL]
    return LearnerView(
        question=topic.question,
        messages=[message.copy() for message in messages],
        move=move["kind"],
        concept=unit.concept if unit and levels[unit.id] else None,
        belief=topic.misconception(move["belief"]).belief if move["belief"] else None,
        shows=list(move["shows"]),
        knows=knows,
        beliefs=beliefs,
        rng=random.Random(derive_seed(seed, "words", len(messages))),
        answer=move.get("answer"),
        dropped=topic.misconception(move["dropped"]).belief if "dropped" in move else None,
        language=language,
        needs=conditions_after(last),
        state=deepcopy(last.get("move", {}).get("state", {})) if last else {},
        _persona=persona,
        _model=model,
        _speaker=Speaker(topic.order, [topic.question, *beliefs, *knows], unknown),
        _unmet=unit.concept if unit and not levels[unit.id] else "",
        _explained=bool(last and unit and last["labels"]["teaching"].get(unit.id) == "well_explained"),
        _overloaded=bool(last and last["overloaded"]),
        _opens=not steps,
        _doubted=move.get("doubted", False),
        _familiarity=fmean(levels.values()) / KNOWS_WELL,
        _translates=needs_translating(topic.question, topic.language, language),
    )


def move_made(view: LearnerView, picked: Move, text: str, held: dict[str, str]) -> Move:
    """The move as it is recorded: the persona's own if it made one, and only a belief that it voiced."""
    move = picked.copy()
    if view._spoken.move:
        move = Move(kind=view._spoken.move[0], unit=None, belief=None, shows=view._spoken.move[1])
        if "answer" in picked:
            move["answer"] = "shaky" if picked["answer"] == "belief" else picked["answer"]
    is_said = move["belief"] and any(
        is_paraphrase(quote, view.belief or "", text, translated=view._translates)
        for quote in view._spoken.belief_words
    )
    if not is_said:
        move["belief"] = voiced_belief(text.replace(view.question, ""), held)
    if view.state:
        move["state"] = _as_json(view)
    return move


def _as_json(view: LearnerView) -> Any:
    whose = f"The state of the persona {view._persona.name!r}"
    try:
        text = json.dumps(view.state, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{whose} must be JSON, so that it can be saved: {error}.") from None
    if len(text) > _MOST_STATE_CHARACTERS:
        raise InputError(
            f"{whose} is saved every turn, so keep it under {_MOST_STATE_CHARACTERS:,} characters."
        )
    return json.loads(text)
