"""What a model call takes, returns and raises."""

from dataclasses import dataclass
from typing import Literal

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
