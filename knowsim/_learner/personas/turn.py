"""What the learner has in mind for one message: all that a scripted, embedded or capable user words."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from knowsim._learner.personas.checks import Speaker
from knowsim._learner.personas.moves import Answer
from knowsim._learner.personas.profile import Persona
from knowsim._models import Message

_PLAIN = Persona(name="plain")


@dataclass(frozen=True)
class Turn:
    question: str
    messages: list[Message]
    # open, ask, attempt, voice_belief, confused, know_already or acknowledge.
    move: str
    # The concept that the move is about, if the learner has met it, and the belief to voice, if any.
    concept: str | None
    belief: str | None
    # Of confused and over_informed, those that the words should give away.
    shows: list[str]
    # The concepts that the learner has met → level, from 1 (struggling) to 3 (knows it well).
    knows: dict[str, int]
    beliefs: list[str]
    rng: random.Random = field(repr=False)
    # If the reply asked something: right, shaky, unknown, belief or personal.
    answer: Answer | None = None
    # A belief that the learner has just given up.
    dropped: str | None = None
    # The code of the conversation's language, or "" if none was set.
    language: str = ""
    _persona: Persona = field(default=_PLAIN, repr=False)
    _speaker: Speaker = field(default=Speaker(), repr=False)
    # The concept that the move is about, if the learner has never met it.
    _unmet: str = field(default="", repr=False)
    # The last reply explained the move's concept, so asking for it again would be odd.
    _explained: bool = field(default=False, repr=False)
    _opens: bool = field(default=False, repr=False)
    _overloaded: bool = field(default=False, repr=False)
    _doubted: bool = field(default=False, repr=False)
    # The share of the topic that the learner knows, from 0 to 1.
    _familiarity: float = field(default=0.5, repr=False)
    # The topic is written in another language than the conversation.
    _translates: bool = field(default=False, repr=False)
    # What the learner means by a move that a persona added.
    _meaning: str = field(default="", repr=False)


def parts_of(turn: Turn) -> list[str]:
    """The keys of the phrases that make up the message, in order. Every kind of user words the same ones."""
    answer = [f"answer_{turn.answer}"] if turn.answer else []
    if turn._meaning:
        return [*answer, "own"]
    if turn.move == "open":
        return ["belief"] if turn.belief else []
    if turn.dropped or turn._doubted:
        # The change of mind stands for the answer too, or the message would be a list.
        change = "dropped" if turn.dropped else "doubted"
        return [change, _question(turn)] if turn.move in ("ask", "confused") else [change]
    if turn.belief:
        return answer if turn.answer == "belief" else [*answer, "belief"]
    if turn.move in ("attempt", "acknowledge") and turn.answer not in (None, "personal"):
        return answer
    if turn.move == "acknowledge":
        return [*answer, "acknowledge"]
    if turn.move == "attempt":
        return [*answer, "attempt_shaky" if turn.knows.get(turn.concept or "") == 1 else "attempt"]
    needs = ["overloaded" if need == "confused" and turn._overloaded else need for need in turn.shows]
    asks = turn.concept or turn._unmet or not needs
    return [*answer, *needs, *([_question(turn)] if asks else [])]


def _question(turn: Turn) -> str:
    if not turn.concept:
        return "ask_naive" if turn._unmet else "ask_blind"
    return "ask_deeper" if turn._explained else "ask"


def places(turn: Turn) -> dict[str, str]:
    """What fills a phrase. The name of a concept that the learner has not met is not among them."""
    concept = turn.concept or ""
    if re.match(r"[A-Z][a-z]*\b(?!'s| [A-Z])", concept) and not turn.language.startswith("de"):
        concept = concept[0].lower() + concept[1:]
    return {"concept": concept, "belief": turn.belief or "", "meaning": turn._meaning}


def said_by(role: str, messages: Sequence[Message]) -> list[str]:
    return [message["content"] for message in messages if message["role"] == role]
