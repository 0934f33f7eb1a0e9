"""Stateless users, for comparison: a model is told its level and left to play the part."""

import re
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from pydantic import BaseModel, Field

from knowsim._learner.knowledge import Topic
from knowsim._learner.personas import phrases
from knowsim._learner.personas.checks import FAREWELL, Speaker, fault_in, is_small_talk, tidy
from knowsim._learner.personas.language import needs_translating
from knowsim._learner.personas.profile import Persona
from knowsim._learner.personas.prompted import language_rule, transcript
from knowsim._learner.personas.turn import said_by
from knowsim._learner.personas.view import with_question
from knowsim._models import Message, Model
from knowsim._util.prompts import phrase, render
from knowsim._util.text import tagged

_DONE = re.compile(r"\[\s*DONE\s*\]", re.IGNORECASE)


class _Reasoned(BaseModel):
    plain_field: ClassVar[str] = "message"

    thought: str = Field(
        default="", description="Private: what you understand so far, and what you need next."
    )
    message: str = Field(min_length=1, description="What you type to the assistant.")


class Said(NamedTuple):
    """A user who leaves may still have a last message, which gets its reply."""

    text: str
    leaves: bool = False


def baseline_prompt(
    persona: Persona,
    question: str,
    level: str,
    messages: Sequence[Message],
    beliefs: Sequence[str],
    ask: str,
    language: str = "",
) -> list[tuple[str, str]]:
    role = render(
        "user/baseline",
        level=level,
        manner=persona.manner if persona.baseline == "profile" else "",
        beliefs=" ".join(f"You came believing this: {belief}" for belief in beliefs),
        language=language_rule(language),
        question=tagged("question", question),
    )
    return [("system", role), ("user", f"{transcript(messages)}\n\n{ask}".strip())]


async def baseline_utterance(
    persona: Persona,
    model: Model,
    topic: Topic,
    level: str,
    messages: Sequence[Message],
    beliefs: Sequence[str] = (),
    language: str = "",
) -> Said:
    is_foreign = needs_translating(topic.question, topic.language, language)
    opening = phrase("user/moves", "open_translated" if is_foreign else "open")
    ask = render("user/baseline_next") if messages else opening
    prompt = baseline_prompt(persona, topic.question, level, messages, beliefs, ask, language)
    speaker = Speaker(given=[topic.question, *beliefs], instructions=prompt[0][1])
    public = "\n".join(message["content"] for message in messages)

    def check(text: str) -> None:
        words = tidy(_DONE.sub("", text))
        fault = fault_in(words, speaker, public)
        if fault and not (messages and (fault == FAREWELL or (not words and _DONE.search(text)))):
            raise ValueError(fault)

    # Left to itself, the embedded model runs on and copies the transcript's tags.
    limit, start, stop = (60, "I", ["\n", "<"]) if model.embedded else (None, None, None)
    if persona.baseline == "reasoning":
        reasoned = await model.aask(
            prompt, schema=_Reasoned, role="user", max_tokens=limit, check=lambda said: check(said.message)
        )
        text = reasoned.message
    else:
        text = await model.aask(prompt, role="user", max_tokens=limit, check=check, prefill=start, stop=stop)
    words = tidy(_DONE.sub("", text))
    if not messages:
        return Said(words if is_foreign else with_question(topic.question, words))
    if _DONE.search(text) or fault_in(words, speaker, public) == FAREWELL:
        is_courtesy = not re.search(r"\w", phrases.COURTESY.sub("", phrases.FAREWELL.sub("", words)))
        return Said("" if is_courtesy else words, leaves=True)
    subject = " ".join([topic.question, *(unit.concept for unit in topic.units)])
    if is_small_talk(words, said_by("user", messages), messages[-1]["content"], subject):
        return Said("", leaves=True)
    return Said(words)
