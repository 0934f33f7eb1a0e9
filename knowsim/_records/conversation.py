"""A graph's state as a conversation and as an episode."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from typing_extensions import TypedDict

from knowsim._models import Message, as_messages
from knowsim._records.episode import Episode, Verdict

# A custom node's details must not take the place of the record that scores and replays rest on.
RECORDED = ("topic", "start", "steps", "stop_reason", "probe", "endings", "asides")


class Aside(TypedDict):
    """An exchange that is not teaching. It is kept out of `messages`, so that turn N is always step N."""

    # How many turns came before it.
    after: int
    user: str
    assistant: str
    ending: str


def spoken(messages: Any) -> list[Message]:
    """Role and text from any form of messages, without an agent's traffic with its tools."""
    if isinstance(messages, list):
        messages = [one for one in messages if not _is_tool_traffic(one)]
    return as_messages(messages)


def _is_tool_traffic(message: Any) -> bool:
    if isinstance(message, dict):
        return "tool" in (message.get("role"), message.get("type")) or bool(message.get("tool_calls"))
    return getattr(message, "type", None) == "tool" or bool(getattr(message, "tool_calls", None))


def bare_episode(messages: Sequence[Message]) -> Episode:
    return Episode.model_validate({"id": "", "messages": messages})


def with_asides(messages: Sequence[Any], asides: Iterable[Aside]) -> list[Any]:
    """The messages as the assistant heard them. Asides that came after the last of them are left out."""
    heard = list(messages)
    ends = [0, *(place for place, one in enumerate(heard, 1) if one["role"] == "assistant")]
    # A system message stays first.
    while ends[0] < len(heard) and heard[ends[0]]["role"] == "system":
        ends[0] += 1
    for aside in reversed([one for one in asides if one["after"] < len(ends)]):
        place = ends[aside["after"]]
        heard[place:place] = [
            Message(role="user", content=aside["user"]),
            Message(role="assistant", content=aside["assistant"]),
        ]
    return heard


def transcript_of(state: Mapping[str, Any]) -> list[Message]:
    """All that was said to and by the assistant, in order: the state's `messages` and its asides."""
    return with_asides(spoken(state.get("messages", [])), state.get("asides", ()))


def details_of(state: Mapping[str, Any]) -> dict[str, object]:
    return {**state.get("details", {}), **{name: state[name] for name in RECORDED if state.get(name)}}


def episode_of(state: Mapping[str, Any]) -> Episode:
    """The conversation so far as an Episode, which judges and metrics read and notebooks display."""
    return Episode(
        id=state.get("conversation_id", ""),
        suite="tutoring" if "topic" in state else "custom",
        seed=state.get("seed", 0),
        factors=state.get("factors", {}),
        messages=cast(Any, spoken(state.get("messages", []))),
        metrics=state.get("metrics", {}),
        unscored=state.get("unscored", {}),
        needs_retry=state.get("needs_retry", False),
        details=details_of(state),
        verdicts=[Verdict(**verdict) for verdict in state.get("verdicts", ())],
    )


def verdict_update(verdict: Verdict, state: Mapping[str, Any]) -> dict[str, Any]:
    """What a judge's node writes. A second judge of a criterion does not overwrite the first one's score."""
    taken = {name for earlier in state.get("verdicts", ()) for name in earlier["scores"]}
    scores = {f"{name} ({verdict.judge})" if name in taken else name: s for name, s in verdict.scores.items()}
    unscored = {name: score.reason for name, score in scores.items() if score.value is None}
    return {
        "verdicts": [verdict.model_dump(mode="json")],
        "metrics": {name: score.value for name, score in scores.items()},
        "unscored": unscored or ({"judge": verdict.error} if verdict.error and not scores else {}),
        "needs_retry": verdict.error is not None,
    }
