"""Put a move into words: by a capable model, by the embedded one with more help, or by fixed lines."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from knowsim._learner.personas.checks import tidy, voiced_belief
from knowsim._learner.personas.move_phrases import checker, move_parts, move_phrases
from knowsim._learner.personas.profile import USUAL_WORDS
from knowsim._learner.personas.small import small_words
from knowsim._models import Message
from knowsim._util.prompts import phrase, render
from knowsim._util.text import quote_occurs, tagged

if TYPE_CHECKING:
    from knowsim._learner.personas.view import LearnerView

_BY_LEVEL = {
    3: "You know these well, and speak of them with confidence",
    2: "You partly understand these, and are tentative about them",
    1: "You struggle with these, and hedge or make mistakes",
}


async def word_move(view: "LearnerView", manner: str) -> str:
    model, persona = view._model, view._persona
    words = persona.words if isinstance(persona.words, int) else view.rng.choice(persona.words)
    if model is None:
        text = " ".join(move_phrases("user/lines", view, move_parts(view)))
    elif model.embedded:
        text = await small_words(view, model, manner, None if persona.words == USUAL_WORDS else words)
    else:
        text = tidy(await model.aask(user_prompt(view, manner, words), role="user", check=checker(view)))
    if view.rng.random() < persona.lowercase:
        text = text.lower()
    if view.rng.random() < persona.unpunctuated:
        text = text.rstrip(".?!") or text
    return complete(view, text)


def complete(view: "LearnerView", text: str) -> str:
    """The text, with the question and the belief added word for word if the move needs them."""
    if view.belief and not voiced_belief(text, {"it": view.belief}):
        text = f"{text} {phrase('user/lines', 'belief', belief=view.belief)}".strip()
    return with_question(view.question, text) if view.move == "open" else text


def with_question(question: str, text: str) -> str:
    if question in text:
        return text
    # A model or a persona may have changed only its case or its last mark.
    loosely = re.search(rf"(?<!\w){re.escape(question.rstrip('.?!'))}([.?!]+|$)", text, re.IGNORECASE)
    if loosely:
        return f"{text[: loosely.start()]}{question}{text[loosely.end() :]}"
    return question if quote_occurs(text, question) else f"{question}\n\n{text}".strip()


def transcript(messages: Sequence[Message]) -> str:
    return "\n".join(tagged(message["role"], message["content"]) for message in messages)


def user_prompt(view: "LearnerView", manner: str, words: int) -> list[Message]:
    """What stays the same comes first, then the growing conversation, so that servers can cache it."""
    lines = [
        f"{label}: {'; '.join(concepts)}."
        for level, label in _BY_LEVEL.items()
        if (concepts := [concept for concept, known in view.knows.items() if known == level])
    ]
    lines.append("You have never understood anything else in this subject.")
    lines += [f"You believe this, but keep it to yourself unless told to state it: {b}" for b in view.beliefs]
    if view._description and view.move == "attempt":
        lines.append(f"You half remember: {view._description}")
    parts = ["open"] * (view.move == "open") + move_parts(view) + ["belief"] * bool(view.belief)
    brief = render(
        "user/brief",
        conversation=transcript(view.messages),
        knowledge="\n".join(lines),
        move=" ".join(move_phrases("user/moves", view, parts)),
        length=f"about {words} words" if words > 1 else "a single word or number",
    )
    if examples := view._persona.examples:
        manner += " " + render("user/examples", examples=tagged("examples", "\n".join(examples)))
    role = render("user/role", manner=manner, question=tagged("question", view.question))
    return [Message(role="system", content=role), Message(role="user", content=brief.strip())]
