"""What the checked call needs from each kind of model: one request in, one completion or fault out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from knowsim._models.limits import Limiter
from knowsim._models.schemas import Schema
from knowsim._models.types import Ending, Message


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    temperature: float | None = None
    max_tokens: int | None = None
    schema: Schema | None = None
    prefill: str = ""
    stop: tuple[str, ...] = ()
    # Continuations to score instead of generating. Only the embedded engine is given any.
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Attempt:
    """What may differ between tries of one request."""

    conversation_id: str
    seed: int | None
    quirks: frozenset[str]


@dataclass
class Completion:
    text: str
    ending: Ending = "stop"
    # None when the model does not report them.
    input_tokens: int | None = None
    output_tokens: int | None = None
    notes: list[str] = field(default_factory=list)


class Backend(ABC):
    embedded = False
    # Whether an empty reply may be a passing fault of a server, which is worth waiting out.
    remote = True
    # Set by load_model. A pickled model is loaded afresh, so it reads its key where it arrives.
    remake: Callable[[], "Backend"]

    def __init__(self, name: str, limiter: Limiter | None = None) -> None:
        self.name = name
        self.limiter = limiter or Limiter()
        # What the server has rejected so far; see dialect.py.
        self.quirks: frozenset[str] = frozenset()
        self.secrets: tuple[str, ...] = ()
        # The model's name and its provider's id or URL in the price table.
        self.listing: tuple[str, str] | None = None
        self.warned: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.remake, ()

    @abstractmethod
    async def complete(self, request: Request, attempt: Attempt) -> Completion:
        """Make one request, or raise a Fault."""

    def own_settings(self) -> tuple[float | None, int | None]:
        """The temperature and token limit that the user gave the object itself."""
        return None, None

    async def prepare(self) -> None:  # noqa: B027
        """Get ready, spending no tokens."""
