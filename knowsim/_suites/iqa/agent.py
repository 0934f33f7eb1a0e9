"""What the evaluation agent (LEA) says: its next query, and its own answer. It never sees the key."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from knowsim._judges.excerpt import clip
from knowsim._judges.material import paragraphs
from knowsim._learner.personas.prompted import transcript
from knowsim._models import Message, Model, ModelError
from knowsim._suites.iqa.matching import answers_in, filled
from knowsim._suites.iqa.question import Question
from knowsim._util.prompts import phrase, render
from knowsim._util.text import tagged

# From the format that an answer should have to the whole prompt.
Framing = Callable[[str], list[Message]]
_SMALL_REPLY_CHARACTERS = 700
_DONE = re.compile(r"^\W*(?:DONE\b|[Dd]one\W*$|(?i:(?:final )?answer\W*:))", re.MULTILINE)


class FirstQuery(BaseModel):
    query: str = Field(min_length=1)


class NextStep(BaseModel):
    reasoning: str
    action: Literal["ask", "answer"]
    query: str = ""


@cache
def _answer_form(letters: tuple[str, ...], several: bool) -> type[BaseModel]:
    choice: Any = Literal[letters] if letters else None
    return create_model(
        "FinalAnswer", reasoning=(str, ...), answer=(choice or (list[str] if several else str), ...)
    )


def line(key: str, **values: object) -> str:
    return phrase("iqa/lines", key, **values)


def answer_format(question: Question, *, marked: bool = False) -> str:
    several = question.matching == "ambigqa"
    wanted = line("choice" if question.options else "several" if several else "short")
    return f"{wanted} {line('marked_several' if several else 'marked')}" if marked else wanted


async def _small_answer(model: Model, prompt: list[Message], question: Question, role: str) -> list[str]:
    """The embedded model cannot keep to a format, so its choice is scored, or its answer begun for it."""
    if question.options:
        chances = await model.achoose(
            prompt, [f" {one}" for one in question.letters], prefill="Answer:", role=role
        )
        return [question.letters[chances.index(max(chances))]]
    said = await model.aask(prompt, prefill="Answer:", stop="\n", max_tokens=16, temperature=0, role=role)
    return answers_in(said, question, bare=True)


def _has_query(step: Any) -> None:
    if getattr(step, "action", "ask") == "ask" and not step.query.strip():
        raise ValueError("To ask, write your message as the query.")


@dataclass
class Agent:
    model: Model
    manner: str
    question: Question
    # Whether the assistant is sent the history, which changes how a query should be worded.
    history: bool
    # Set once the model has failed to write JSON. It is then asked for plain text.
    plain: bool = False

    async def next_query(self, messages: Sequence[Message]) -> str | None:
        """None when it is ready to answer. It always asks once, or there would be nothing to rate."""
        turn = "next" if messages else "first"
        seen = line("history" if self.history else "latest")
        prompt = self._prompt(messages, seen, line(turn))
        if step := await self._structured(prompt, NextStep if messages else FirstQuery, _has_query):
            return step.query.strip() if getattr(step, "action", "ask") == "ask" else None
        said = await self.model.aask(self._prompt(messages, seen, line(f"plain_{turn}")), role="user")
        return None if messages and _DONE.search(said) else said

    async def answer(self, messages: Sequence[Message]) -> tuple[list[str], str]:
        """Its answers, which are none if it gave nothing that can be graded, and its words."""
        question, task = self.question, line("final" if messages else "alone")
        prompt = self._prompt(messages, task, answer_format(question))
        if given := await self._structured(
            prompt, _answer_form(question.letters, question.matching == "ambigqa")
        ):
            return filled(given.answer if isinstance(given.answer, list) else [given.answer]), given.reasoning
        said = await self.model.aask(
            self._prompt(messages, task, answer_format(question, marked=True)), role="user"
        )
        return answers_in(said, question, bare=False), said

    def _prompt(self, messages: Sequence[Message], *task: str) -> list[Message]:
        role = render("iqa/role", manner=self.manner, question=tagged("question", self.question.shown))
        said = tagged("conversation", transcript(messages)) if messages else ""
        return [Message(role="system", content=role), Message(role="user", content=paragraphs(said, *task))]

    async def _structured(self, prompt: list[Message], form: type[BaseModel], check: Any = None) -> Any:
        if not self.plain:
            try:
                return await self.model.aask(prompt, schema=form, check=check, role="user")
            except ModelError as error:
                if error.kind != "unparseable":
                    raise
                self.plain = True
        return None

    @staticmethod
    async def answer_directly(model: Model, framed: Framing, question: Question) -> tuple[list[str], str]:
        """A baseline: the assistant's answers when it is given the whole question, and its words."""
        reply = await model.areply(framed(answer_format(question, marked=True)), role="direct")
        return answers_in(reply.text, question, bare=True) if reply.ending == "stop" else [], reply.text


class _SmallAgent(Agent):
    """The embedded model, which reads short messages and has its answers begun for it."""

    @staticmethod
    async def answer_directly(model: Model, framed: Framing, question: Question) -> tuple[list[str], str]:
        return await _small_answer(model, framed(answer_format(question)), question, "direct"), ""

    async def answer(self, messages: Sequence[Message]) -> tuple[list[str], str]:
        prompt = self._prompt(messages, line("final" if messages else "alone"), answer_format(self.question))
        return await _small_answer(self.model, prompt, self.question, "user"), ""

    def _prompt(self, messages: Sequence[Message], *task: str) -> list[Message]:
        cut = [Message(role=m["role"], content=clip(m["content"], _SMALL_REPLY_CHARACTERS)) for m in messages]
        return super()._prompt(cut, *task)

    async def next_query(self, messages: Sequence[Message]) -> str | None:
        turn = "next" if messages else "first"
        if messages:
            prompt = self._prompt(messages, line("small_enough"))
            enough, _ = await self.model.achoose(prompt, ["Yes", "No"], role="user")
            if enough >= 0.5:
                return None
        start = line("small_start")

        def query_in(text: str) -> str:
            if query := re.split(r'(?<=\?)|"\s*$', text.removeprefix(start))[0].strip(' "'):
                return query
            raise ValueError("It held no question.")

        prompt = self._prompt(messages, line(f"small_{turn}"))
        said = await self.model.aask(
            prompt, prefill=start, stop="\n", max_tokens=48, check=query_in, role="user"
        )
        return query_in(said)


def agent_for(model: Model) -> type[Agent]:
    return _SmallAgent if model.embedded else Agent
