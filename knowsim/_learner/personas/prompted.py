"""A capable model words the move. Its thoughts and its message come back as separate fields."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import BaseModel, Field

from knowsim._learner.personas.checks import FAREWELL, fault_in, is_small_talk, tidy
from knowsim._learner.personas.language import base_language, is_english, language_name
from knowsim._learner.personas.turn import Turn, parts_of, places, said_by
from knowsim._models import Message, Model
from knowsim._models.parsing import is_whole_object
from knowsim._util.prompts import phrase, render
from knowsim._util.text import tagged

_BY_LEVEL = {3: "You know well", 2: "You have the gist of", 1: "You have only heard of"}
_FAMILIARITY = ("new", "some", "much")
# Messages differ in length by these factors, and a message of several parts has a least length.
_LENGTHS, _WORDS_A_PART = (0.35, 0.5, 0.7, 0.9, 1.2, 1.6), 10
_STYLES, _OPENINGS = 6, 3
# The prompt stays small however long the replies and the conversation are.
_LAST_REPLY, _KNOWN_CHARACTERS = 1300, 420
_EARLIER = {"user": 360, "assistant": 180}
_FIRST_MESSAGES, _LAST_MESSAGES = 14, 4


class Utterance(BaseModel):
    # A function or a server that answers in plain text has given the message.
    plain_field: ClassVar[str] = "message"

    thought: str = Field(default="", description="Private, one line.")
    message: str = Field(description="Only what the person types.")
    belief_words: str = Field(default="", description="Words of the message that state a belief, if briefed.")


async def prompted_words(turn: Turn, model: Model, manner: str) -> Utterance:
    words = _length(turn)
    instructions = _role(turn, manner), _brief(turn, words)
    conversation = _conversation(turn.messages)
    speaker = replace(turn._speaker, instructions=_without_examples(turn, instructions), words=words)
    public = "\n".join(message["content"] for message in turn.messages)

    def check(text: str) -> None:
        if fault := fault_in(tidy(text), speaker, public):
            raise ValueError(f"{fault} Write only what the learner would type.")

    def check_fields(said: Utterance) -> None:
        if not is_whole_object(said.message):
            check(said.message)

    async def ask(note: str = "") -> Utterance:
        prompt = [("system", instructions[0]), ("user", f"{conversation}\n\n{instructions[1]}{note}".strip())]
        said = await model.aask(prompt, schema=Utterance, role="user", check=check_fields)
        if is_whole_object(said.message):
            # One function that plays several roles may take any request for JSON to be the analyst's.
            said = Utterance(message=await model.aask(prompt, role="user", check=check))
        return said.model_copy(update={"message": tidy(said.message)})

    said = await ask()
    # A call of its own rather than a `check`: a doubt must not fail the conversation, nor upset a resume.
    doubt = _doubt(turn, said.message)
    return await ask(f"\n\n{render('models/again', reason=doubt)}") if doubt else said


def _doubt(turn: Turn, text: str) -> str | None:
    if base_language(turn.language) != "en" and len(text.split()) > 3 and is_english(text):
        return f"It is not in {language_name(turn.language)}."
    said, replies = said_by("user", turn.messages)[1:], said_by("assistant", turn.messages)
    subject = " ".join([turn.question, *turn.knows])
    return FAREWELL if replies and is_small_talk(text, said, replies[-1], subject) else None


def _length(turn: Turn) -> int:
    usual = turn._persona.words
    if not isinstance(usual, int):
        return turn.rng.choice(usual)
    least = min(usual, _WORDS_A_PART * len(parts_of(turn)))
    return max(1, least, round(usual * turn.rng.choice(_LENGTHS)))


def _role(turn: Turn, manner: str) -> str:
    if examples := turn._persona.examples:
        manner += " " + render("user/examples", examples=tagged("examples", "\n".join(examples)))
    return render(
        "user/role",
        manner=manner,
        language=language_rule(turn.language),
        question=tagged("question", turn.question),
    )


def language_rule(language: str) -> str:
    if not language:
        return phrase("user/moves", "same_language")
    return phrase("user/moves", "language", language=language_name(language))


def _brief(turn: Turn, words: int) -> str:
    filled = places(turn) | {"unmet": turn._unmet, "dropped": turn.dropped or ""}
    parts = parts_of(turn)
    if turn._opens:
        parts = ["open_translated" if turn._translates else "open", *(parts or [_opening(turn)])]
        filled["familiarity"] = phrase("user/moves", _FAMILIARITY[min(2, int(3 * turn._familiarity))])
    else:
        if turn.answer and parts[0] in ("dropped", "doubted"):
            parts.insert(1, "answer_within")
        parts.append(f"style_{turn.rng.randrange(_STYLES)}")
    length = f"about {words} words" if words > 1 else "a single word or number"
    return render(
        "user/brief",
        knowledge="\n".join(_knowledge(turn)),
        move="\n".join(phrase("user/moves", part, **filled) for part in parts),
        length=f"{length}, besides the question" if turn._opens else length,
    )


def _opening(turn: Turn) -> str:
    return f"opening_{turn.rng.randrange(_OPENINGS)}"


def _knowledge(turn: Turn) -> list[str]:
    """The concepts by level. Where there are too many, those nearest to the last reply."""
    reply = set(" ".join(said_by("assistant", turn.messages)[-1:]).casefold().split())
    nearest = sorted(
        turn.knows, key=lambda one: (one != turn.concept, -len(reply & set(one.casefold().split())))
    )
    shown, room = set(), _KNOWN_CHARACTERS
    for concept in nearest:
        if (room := room - len(concept)) >= 0:
            shown.add(concept)
    lines = [
        f"{label}: {'; '.join(concepts)}."
        for level, label in _BY_LEVEL.items()
        if (concepts := [one for one, known in turn.knows.items() if known == level and one in shown])
    ]
    lines.append(phrase("user/moves", "nothing_else" if len(shown) == len(nearest) else "and_more"))
    return lines + [phrase("user/moves", "held", belief=one) for one in turn.beliefs if one != turn.belief]


def _without_examples(turn: Turn, instructions: Sequence[str]) -> str:
    """The prompt, less what the learner may well repeat."""
    text = "\n".join(instructions)
    for words in filter(None, (*turn._persona.examples, turn._meaning, turn.dropped, turn._unmet)):
        text = text.replace(words, "")
    return text


def _conversation(messages: Sequence[Message]) -> str:
    """A long one loses its middle, so that each prompt still starts as the one before did."""
    limits = [
        *(_EARLIER["user" if message["role"] == "user" else "assistant"] for message in messages[:-1]),
        _LAST_REPLY,
    ]
    shown = [
        tagged(message["role"], _shortened(message["content"], limit))
        for message, limit in zip(messages, limits, strict=False)
    ]
    if len(shown) > _FIRST_MESSAGES + _LAST_MESSAGES:
        shown[_FIRST_MESSAGES:-_LAST_MESSAGES] = ["[…]"]
    return "\n".join(shown)


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def transcript(messages: Sequence[Message]) -> str:
    return "\n".join(tagged(message["role"], message["content"]) for message in messages)
