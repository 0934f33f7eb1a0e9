"""What the checked call needs from each kind of model: one request in, one completion or fault out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from knowsim._models.faults import Fault
from knowsim._models.limits import Health, Limiter
from knowsim._models.schemas import Schema
from knowsim._models.truncation import PromptCounts
from knowsim._models.types import Ending, Message, Session, Tested, ToolCall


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
    session: Session | None = None
    tested: Tested = field(default_factory=Tested)


@dataclass
class Completion:
    text: str
    ending: Ending = "stop"
    # None when the model does not report them.
    input_tokens: int | None = None
    output_tokens: int | None = None
    notes: list[str] = field(default_factory=list)
    # The parts of those counts that the provider's cache read or wrote, and that were private reasoning.
    cache_read: int = 0
    cache_write: int = 0
    reasoning_tokens: int = 0
    # Set when the reply was paid for but must not be used.
    fault: Fault | None = None
    tool_calls: list[ToolCall] = field(default_factory=list)
    # It stopped for a tool's result, so its text is only a preamble.
    awaits_tool: bool = False
    seconds: float = 0.0


class Backend(ABC):
    embedded = False
    # Whether an empty reply may be a passing fault of a server, which is worth waiting out.
    remote = True
    # Whether it shows signs of keeping a memory of its own.
    stateful = False
    takes_system_prompt = True
    # Tells apart URLs that differ only in their query, which may hold a key and so is not in the name.
    query_hash = ""
    # The most tokens that the model can write, if known. Some classes make it their default limit.
    longest_reply: int | None = None
    # Set by load_model. A pickled model is loaded afresh, so it reads its key where it arrives.
    remake: Callable[[], "Backend"]

    def __init__(self, name: str, limiter: Limiter | None = None) -> None:
        self.name = name
        self.limiter = limiter or Limiter()
        self.health, self.prompt_counts = Health(), PromptCounts()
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

    def takes_transcript(self, *, stateful: bool) -> bool:
        """Whether it can carry on from earlier turns that it is given but never took."""
        return not stateful

    def own_settings(self) -> tuple[float | None, int | None]:
        """The temperature and token limit that the user gave the object itself."""
        return None, None

    async def prepare(self) -> None:  # noqa: B027
        """Get ready, spending no tokens."""
