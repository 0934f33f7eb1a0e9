"""What a model call takes, returns and raises."""

from dataclasses import dataclass, field
from typing import Any, Literal

from typing_extensions import TypedDict

ErrorKind = Literal["unparseable", "refused", "context_overflow", "auth", "quota", "not_found", "unavailable"]
Ending = Literal["stop", "length", "refusal"]


class Message(TypedDict):
    role: str
    content: str


@dataclass(frozen=True)
class Reply:
    """What the system under test said. A refusal or a cut-off reply is its behaviour, not an error."""

    text: str
    ending: Ending = "stop"


class ToolCall(TypedDict):
    name: str
    arguments: Any


class Measured(TypedDict):
    """How a reply came about. `turn` is None for one that is not among the episode's messages."""

    turn: int | None
    latency_seconds: float | None
    tool_calls: list[ToolCall]


@dataclass(frozen=True)
class Tested:
    """What its Assistant declares of the model under test."""

    stateful: bool | None = None
    history: bool = True
    context: Any = None
    on_interrupt: Any = None


@dataclass
class Session:
    """One conversation in the memory of a stateful model."""

    id: str
    # The user's messages that it has answered.
    heard: list[str] = field(default_factory=list)
    state: Literal["live", "in doubt", "replayed"] = "live"
    # The server's own name for it.
    issued: object = None


class ModelError(Exception):
    """A model call that gave no valid reply. `kind` says why."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def fatal(self) -> bool:
        """Every later call would fail the same way, so a run should stop."""
        return self.kind in ("auth", "quota", "not_found")
