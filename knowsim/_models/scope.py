"""The episode that a call belongs to. The runner sets it, so any node's calls are journalled and budgeted."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from knowsim._models.types import Measured, ModelError, Session
from knowsim._util.errors import RunStopped


@dataclass(frozen=True)
class Call:
    """One finished call, with the tokens of all its attempts. `result` is JSON, or None if it failed."""

    key: str
    role: str
    model: str
    result: Any
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    requests: int = 1
    notes: tuple[str, ...] = ()


class Budget(Protocol):
    """An episode's access to the run's money."""

    async def reserve(self, key: str, model: str, paid: float, most: float) -> None:
        """Wait until a request that may cost `most` can go. `paid` is what its call has cost so far."""

    def release(self, key: str) -> None:
        """The call has ended, and its cost is recorded."""


class SessionLost(RunStopped):
    """An assistant's memory no longer matches the episode, so the runner must play it again."""

    def __init__(self, why: str, resumed: bool, tries: int) -> None:
        super().__init__(why, resumed, tries)
        self.why, self.resumed, self.tries = why, resumed, tries


@dataclass
class Playing:
    """What lasts for one playing of a run's episode."""

    sessions: dict[tuple[str, str], Session] = field(default_factory=dict)
    # Kept in case a node swallowed the error.
    lost: SessionLost | None = None
    # The text of each of the assistant's replies, and what was measured of it.
    replies: list[tuple[str, Measured]] = field(default_factory=list)


@dataclass
class CallScope:
    """Replays an episode's journalled calls and reports its new ones."""

    conversation_id: str
    seed: int
    record: Callable[[Call], None] = lambda call: None
    # Runs before each new call, and raises RunStopped to refuse it.
    admit: Callable[[], None] = lambda: None
    # Gives an earlier result for a key, or None. It may be async, and may raise RunStopped.
    recall: Callable[[str], Any] = lambda key: None
    budget: Budget | None = None
    # Told what a call is about to wait for, and for how many seconds.
    waiting: Callable[[str, float], None] = lambda what_for, seconds: None
    # Why calls had to stop the run, in case a node swallowed the error.
    stops: list[str] = field(default_factory=list)
    playing: Playing | None = None
    _seen: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def noting_stops(self) -> Iterator[None]:
        try:
            yield
        except SessionLost:
            raise
        except (RunStopped, ModelError) as error:
            if isinstance(error, RunStopped) or error.fatal:
                self.stops.append(str(error))
            raise

    def key_for(self, request_digest: str) -> str:
        """Number identical requests, so that a deliberate repeat is never answered from the first."""
        self._seen[request_digest] += 1
        return f"{request_digest}-{self._seen[request_digest]}"


_current: ContextVar[CallScope | None] = ContextVar("knowsim_call_scope", default=None)


def current_scope() -> CallScope | None:
    return _current.get()


@contextmanager
def call_scope(scope: CallScope) -> Iterator[CallScope]:
    token = _current.set(scope)
    try:
        yield scope
    finally:
        _current.reset(token)
