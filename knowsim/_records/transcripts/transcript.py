"""The shape that every format is read into."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from knowsim._models.types import Message
from knowsim._util.errors import InputError
from knowsim._util.files import Row, normal_name

Labels = dict[str, float | str]


@dataclass(frozen=True)
class Transcript:
    """One conversation. A judge may see `messages`, `question` and `reference`, but not `labels` or `extra`.

    Transcripts in one `cluster` share a problem, so they are not independent. `source` names the format.
    """

    id: str
    messages: list[Message]
    assistant: str = ""
    cluster: str = ""
    source: str = "chat"
    question: str = ""
    reference: str = ""
    labels: Labels = field(default_factory=dict)
    extra: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "cluster", self.cluster or self.id)


def labels_of(row: Row, names: Iterable[str]) -> Labels:
    """The named fields that are filled in, as numbers where they are numbers."""
    labels: Labels = {}
    for name in names:
        try:
            number = row.number(name)
        except InputError:
            labels[normal_name(name)] = row.text(name)
            continue
        if number is not None:
            labels[normal_name(name)] = number
        elif row.text(name).lower() == "none":  # A real label on scales such as none/some/all.
            labels[normal_name(name)] = row.text(name)
    return labels


def ratings_of(row: Row, names: Iterable[str], lowest: int, highest: int) -> Labels:
    """The named ratings that are filled in, each checked against its scale."""
    ratings: Labels = {}
    for name in names:
        if (rating := row.number(name)) is None:
            continue
        if not lowest <= rating <= highest:
            raise InputError(f"{row.where}: {name} is {rating:g}, off the scale from {lowest} to {highest}.")
        ratings[normal_name(name)] = rating
    return ratings


def texts_of(row: Row, *names: str) -> dict[str, str]:
    return {normal_name(name): row.text(name) for name in names}


def exchanges(queries: Any, replies: Any, where: str) -> list[Message]:
    """Interleave the user's messages with their replies."""
    for side in (queries, replies):
        if not isinstance(side, list) or not all(isinstance(text, str) for text in side):
            raise InputError(f"{where}: the queries and the replies should each be a list of texts.")
    if len(queries) != len(replies):
        raise InputError(f"{where}: has {len(queries)} queries but {len(replies)} replies.")
    return [
        Message(role=role, content=text)
        for pair in zip(queries, replies, strict=True)
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def number_repeats(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """Published sets repeat their ids, so the second use of one becomes `id~2`."""
    seen: Counter[str] = Counter()
    result = []
    for transcript in transcripts:
        seen[name := transcript.id] += 1
        result.append(transcript if seen[name] == 1 else replace(transcript, id=f"{name}~{seen[name]}"))
    return result
