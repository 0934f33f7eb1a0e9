"""What people said after an assistant's reply. Each conversation stands for one person."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from knowsim._models import Message
from knowsim._records.transcripts.reading import read_log
from knowsim._util.errors import InputError
from knowsim._util.files.reading import Columns, Reading

FEWEST_PEOPLE = 4
_log = logging.getLogger("knowsim")


@dataclass(frozen=True)
class FollowUp:
    question: str
    reply: str
    said: str


@dataclass(frozen=True)
class Person:
    id: str
    messages: list[Message]
    follow_ups: list[FollowUp]


def read_people(
    paths: Iterable[Any], format: str | None = None, columns: Columns = None
) -> tuple[list[Person], list[Reading]]:
    people, readings = [], []
    for path in (paths := list(paths)):
        transcripts, reading = read_log(path, format, columns)
        readings.append(reading.announced())
        if any(one.source in ("mathdial", "mrbench") for one in transcripts):
            _log.warning("%s: this set's students are mostly a language model, not people.", path)
        people += [Person(one.id, one.messages, list(_follow_ups(one.messages))) for one in transcripts]
    if (usable := sum(bool(one.follow_ups) for one in people)) < FEWEST_PEOPLE:
        raise InputError(
            f"{', '.join(map(str, paths))}: fitting needs at least {FEWEST_PEOPLE} conversations in which "
            f"the user answers a reply, and found {usable}."
        )
    return people, readings


def _follow_ups(messages: list[Message]) -> Iterator[FollowUp]:
    """Openings are left out: a simulated one carries the topic's question, whatever the persona."""
    question = next((m["content"] for m in messages if m["role"] == "user"), "")
    for before, message in zip(messages, messages[1:], strict=False):  # noqa: RUF007
        if (before["role"], message["role"]) == ("assistant", "user") and message["content"].strip():
            yield FollowUp(question, before["content"], message["content"].strip())


def user_turns(people: Iterable[Person]) -> Iterator[dict[str, list[dict[str, str]]]]:
    """Prompt and completion pairs with the roles swapped, so that a chat model learns the user's part."""
    for person in people:
        swapped = [
            {"role": "assistant" if m["role"] == "user" else "user", "content": m["content"]}
            for m in person.messages
            if m["role"] != "system"
        ]
        for place, message in enumerate(swapped):
            if place and message["role"] == "assistant" and message["content"].strip():
                opening = [{"role": "user", "content": "How can I help?"}] * (
                    swapped[0]["role"] == "assistant"
                )
                yield {"prompt": opening + swapped[:place], "completion": [message]}
