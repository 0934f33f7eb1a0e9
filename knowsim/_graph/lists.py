"""The state's lists. A node's items are appended, but a subgraph hands back the whole list it was given."""

from collections.abc import Callable
from typing import Any, Self

import yaml
from langgraph.channels import BinaryOperatorAggregate

from knowsim._models import Message
from knowsim._records.conversation import spoken

# An exchange may be repeated word for word. More than that, from the start, is the conversation itself.
_LONGEST_REPEAT = 2


class Whole(list[Any]):
    """A list that was read from a state. By value alone, handing it back would look like a repeat."""

    def __add__(self, other: list[Any]) -> list[Any]:
        return Whole(super().__add__(other))

    def __radd__(self, other: list[Any]) -> list[Any]:
        # A subgraph that reduces with `operator.add` starts from an empty list.
        return [*other, *self] if other else Whole(self)


yaml.SafeDumper.add_representer(Whole, yaml.SafeDumper.represent_list)


class Appended(BinaryOperatorAggregate[Any]):
    """A channel whose list is still known to be whole after a checkpoint."""

    def from_checkpoint(self, checkpoint: Any) -> Self:
        channel = super().from_checkpoint(checkpoint)
        channel.value = Whole(channel.value)
        return channel


def appended(reducer: Callable[[Any, Any], Whole]) -> Appended:
    return Appended(list, reducer)


def append(old: list[Any], new: list[Any]) -> Whole:
    return _joined(old, new, new)


def append_messages(old: list[Message], new: Any) -> Whole:
    read = spoken(new)
    if not isinstance(new, list):
        return Whole([*old, *read])
    if len(read) == len(new):  # Plain messages keep their identity, by which parallel subgraphs are merged.
        read = [
            one if isinstance(new, Whole) and one == copy else copy
            for one, copy in zip(new, read, strict=True)
        ]
    return _joined(old, read, new)


def append_steps(old: list[Any], new: list[Any]) -> Whole:
    """A whole list may also hold the finished form of a custom node's last step."""
    if isinstance(new, Whole) and len(new) >= len(old) and new[: len(old) - 1] == old[:-1]:
        return Whole(new)
    return append(old, new)


def _joined(old: list[Any], new: list[Any], given: list[Any]) -> Whole:
    if not (old and new):
        return Whole(old or new)
    if new[: len(old)] == old and _is_handed_back(old, given):
        return Whole(new)
    shared = 0
    if isinstance(given, Whole):  # A parallel subgraph has added to the list since this one read it.
        while shared < min(len(old), len(new)) and old[shared] is new[shared]:
            shared += 1
    return Whole([*old, *new[shared:]])


def _is_handed_back(old: list[Any], given: list[Any]) -> bool:
    """For a list that begins with the same values as the state's."""
    first = given[0]
    if isinstance(given, Whole) or len(old) > _LONGEST_REPEAT:
        return True
    if not isinstance(first, dict):
        # MessagesState gives a plain id to a dict that it converts. A new message has none, or LangChain's.
        return not (getattr(first, "id", None) or "lc_").startswith("lc_")
    return len(given) > len(old) or (len(old) > 1 and first is old[0])
