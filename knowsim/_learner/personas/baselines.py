"""Stateless users, for comparison: a model is told its level and left to play the part."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from knowsim._learner.personas.checks import FAREWELL, tidy, utterance_fault
from knowsim._learner.personas.profile import Persona
from knowsim._learner.personas.utterance import transcript, with_question
from knowsim._models import Message, Model
from knowsim._util.prompts import render
from knowsim._util.text import tagged

_DONE = "[DONE]"


class _Reasoned(BaseModel):
    thought: str = Field(description="Private: what you understand so far, and what you need next.")
    message: str = Field(min_length=1, description="What you type to the assistant.")


def baseline_prompt(
    persona: Persona, question: str, level: str, messages: Sequence[Message], beliefs: Sequence[str], ask: str
) -> list[tuple[str, str]]:
    role = render(
        "user/baseline",
        level=level,
        manner=persona.manner if persona.baseline == "profile" else "",
        beliefs=" ".join(f"You came believing this: {belief}" for belief in beliefs),
        question=tagged("question", question),
    )
    return [("system", role), ("user", f"{transcript(messages)}\n\n{ask}".strip())]


async def baseline_utterance(
    persona: Persona,
    model: Model,
    question: str,
    level: str,
    messages: Sequence[Message],
    beliefs: Sequence[str] = (),
) -> str | None:
    """The next message, or None if the user ends the conversation."""
    prompt = baseline_prompt(persona, question, level, messages, beliefs, render("user/baseline_next"))

    def fault_of(text: str) -> str | None:
        return utterance_fault(text, (), "\n".join(m["content"] for m in messages), [question, *beliefs])

    def check(text: str) -> None:
        fault = None if messages and _DONE in text.upper() else fault_of(tidy(text))
        if fault and not (messages and fault == FAREWELL):
            raise ValueError(fault)

    limit = 60 if model.embedded else None
    if persona.baseline == "reasoning":
        reasoned = await model.aask(
            prompt, schema=_Reasoned, role="user", max_tokens=limit, check=lambda said: check(said.message)
        )
        text = tidy(reasoned.message)
    else:
        # Left to itself, the embedded model copies the transcript's tags.
        start: dict[str, Any] = {"prefill": "I", "stop": ["\n", "<"]} if model.embedded else {}
        text = tidy(await model.aask(prompt, role="user", max_tokens=limit, check=check, **start))
    if not messages:
        return with_question(question, text)
    return None if _DONE in text.upper() or fault_of(text) == FAREWELL else text
