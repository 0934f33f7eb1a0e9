"""Stateless users, for comparison: a model is told its level and left to play the part."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from knowsim._models import Message, Model
from knowsim._personas.checks import tidy, utterance_fault
from knowsim._personas.profile import Persona
from knowsim._personas.wording import transcript, with_question
from knowsim._prompts import render
from knowsim._text import tagged

_DONE = "[DONE]"


class _Reasoned(BaseModel):
    thought: str = Field(description="Private: what you understand so far, and what you need next.")
    message: str = Field(min_length=1, description="What you type to the assistant.")


async def baseline_utterance(
    persona: Persona,
    model: Model,
    question: str,
    level: str,
    messages: Sequence[Message],
    beliefs: Sequence[str] = (),
) -> str | None:
    """The next message, or None if the user ends the conversation."""
    role = render(
        "user/baseline",
        level=level,
        manner=persona.manner if persona.baseline == "profile" else "",
        beliefs=" ".join(f"You believe this: {belief}" for belief in beliefs),
        question=tagged("question", question),
    )
    brief = render("user/baseline_next", conversation=transcript(messages)).strip()
    prompt = [("system", role), ("user", brief)]

    def check(text: str) -> None:
        fault = None if messages and _DONE in text.upper() else utterance_fault(tidy(text), (), question)
        if fault and not (messages and _says_goodbye(fault)):
            raise ValueError(fault)

    limit = 60 if model.embedded else None
    if persona.baseline == "reasoning":
        reasoned = await model.aask(
            prompt, schema=_Reasoned, role="user", max_tokens=limit, check=lambda said: check(said.message)
        )
        text = tidy(reasoned.message)
    else:
        text = tidy(await model.aask(prompt, role="user", max_tokens=limit, check=check))
    if not messages:
        return with_question(question, text)
    return None if _DONE in text.upper() or _says_goodbye(utterance_fault(text, (), question)) else text


def _says_goodbye(fault: str | None) -> bool:
    return fault == "It ends the conversation."
