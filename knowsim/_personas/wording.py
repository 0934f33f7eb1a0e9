"""Put a move into words: by a capable model, by the embedded one with more help, or by fixed lines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from knowsim._models import Message, Model
from knowsim._personas.checks import tidy, utterance_fault, voiced_belief
from knowsim._prompts import phrase, render
from knowsim._text import quote_occurs, tagged

if TYPE_CHECKING:
    from knowsim._personas.view import LearnerView

_BY_LEVEL = {
    3: "You know these well, and speak of them with confidence",
    2: "You partly understand these, and are tentative about them",
    1: "You struggle with these, and hedge or make mistakes",
}
_SMALL_REPLY_CHARACTERS = 700


async def word_move(view: "LearnerView", manner: str) -> str:
    model = view._model
    if model is None:
        text = " ".join(_phrases("user/lines", view, _parts(view)))
    elif model.embedded:
        text = await _small_words(view, model, manner)
    else:
        text = tidy(await model.aask(user_prompt(view, manner), role="user", check=_checker(view)))
    return complete(view, text)


def complete(view: "LearnerView", text: str) -> str:
    """The text, with the question and the belief added word for word if the move needs them."""
    if view.belief and not voiced_belief(text, {"it": view.belief}):
        text = f"{text} {phrase('user/lines', 'belief', belief=view.belief)}".strip()
    return with_question(view.question, text) if view.move == "open" else text


def with_question(question: str, text: str) -> str:
    if question in text:
        return text
    return question if quote_occurs(text, question) else f"{question}\n\n{text}".strip()


def transcript(messages: Sequence[Message]) -> str:
    return "\n".join(tagged(message["role"], message["content"]) for message in messages)


def user_prompt(view: "LearnerView", manner: str) -> list[Message]:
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
    parts = ["open"] * (view.move == "open") + _parts(view) + ["belief"] * bool(view.belief)
    brief = render(
        "user/brief",
        conversation=transcript(view.messages),
        knowledge="\n".join(lines),
        move=" ".join(_phrases("user/moves", view, parts)),
        length=f"about {view._persona.words} words",
    )
    role = render("user/role", manner=manner, question=tagged("question", view.question))
    return [Message(role="system", content=role), Message(role="user", content=brief.strip())]


def _parts(view: "LearnerView") -> list[str]:
    """The phrases that make up the move, apart from the question and the belief."""
    if view.shows or view.move in ("open", "voice_belief"):
        return list(view.shows)
    if view.move == "ask" and not view.concept:
        return ["ask_blind"]
    return ["attempt_shaky" if view.move == "attempt" and view.knows[view.concept or ""] == 1 else view.move]


def _phrases(prompt: str, view: "LearnerView", parts: Sequence[str]) -> list[str]:
    concept = view.concept or ""
    if re.match(r"[A-Z][a-z]*\b(?!'s| [A-Z])", concept):
        concept = concept[0].lower() + concept[1:]
    return [phrase(prompt, part, concept=concept, belief=view.belief) for part in parts]


def _checker(view: "LearnerView") -> Callable[[str], None]:
    def check(text: str) -> None:
        public = "\n".join([view.question, *(message["content"] for message in view.messages)])
        if fault := utterance_fault(tidy(text), view._unit_ids, public):
            raise ValueError(f"{fault} Write only what the learner would type.")

    return check


async def _small_words(view: "LearnerView", model: Model, manner: str) -> str:
    """A small model drifts into teaching, so code writes how the message starts and it only finishes."""
    known = [concept for concept, level in view.knows.items() if level == 3]
    if view.move == "open" and known and not view.belief:
        view, parts, brief = (
            replace(view, concept=view.rng.choice(known)),
            ["open"],
            render("user/small_open"),
        )
    elif parts := _parts(view):
        reply = tagged("assistant", view.messages[-1]["content"][:_SMALL_REPLY_CHARACTERS])
        brief = render("user/small_brief", reply=reply, move=_phrases("user/moves", view, parts)[-1])
    else:
        return ""
    *earlier, last = parts
    prompt = [("system", render("user/small", question=view.question, manner=manner)), ("user", brief)]
    start = _phrases("user/starters", view, [last])[0]
    check = _checker(view)

    def first_sentence(text: str) -> str:
        rest = text.removeprefix(start)
        ended = re.match(r".*?[.?!](?=[\s\"”]|$)", rest)
        return start + (ended[0] if ended else f"{rest.rstrip()}...")

    text = await model.aask(
        prompt,
        role="user",
        prefill=start,
        stop=["\n"],
        max_tokens=36,
        check=lambda text: check(first_sentence(text)),
    )
    return " ".join([*_phrases("user/lines", view, earlier), first_sentence(text)])
