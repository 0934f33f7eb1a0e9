"""Limits on concurrency and request rate, shared by every model, thread and event loop on one endpoint."""

import asyncio
import threading
from asyncio import sleep
from collections import deque
from collections.abc import Callable
from time import monotonic
from weakref import WeakKeyDictionary, WeakValueDictionary

# The least seconds and requests over which a server's refusals are judged.
_ROUND_SECONDS, _ROUND_REQUESTS = 1.0, 20
_ENOUGH_REFUSALS = 3
_FIRST_RISE, _STEEPEST_RISE = 0.01, 0.5
_LONGEST_GAP = 5.0


class Slots:
    """A first-come semaphore for any thread or event loop. The smallest size of any living owner applies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.sizes: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    def _has_room(self) -> bool:
        return not self.sizes or all(self._active < size for size in self.sizes.values())

    async def __aenter__(self) -> None:
        with self._lock:
            if not self._waiting and self._has_room():
                self._active += 1
                return
            turn = asyncio.get_running_loop().create_future()
            self._waiting.append(turn)
        try:
            await turn
        except BaseException:
            with self._lock:
                granted = turn not in self._waiting
                if not granted:
                    self._waiting.remove(turn)
            if granted:
                await self.__aexit__()
            raise

    async def __aexit__(self, *exception: object) -> None:
        with self._lock:
            self._active -= 1
            while self._waiting and self._has_room():
                turn = self._waiting.popleft()
                if not turn.get_loop().is_closed():
                    self._active += 1
                    turn.get_loop().call_soon_threadsafe(_wake, turn)


def _wake(turn: asyncio.Future[None]) -> None:
    if not turn.done():
        turn.set_result(None)


class Pace:
    """Finds the rate that a server accepts: it falls to what got through, and creeps up while all does.

    Threads may race on the counts, which only blurs an estimate.
    """

    def __init__(self) -> None:
        # Requests a second, or None until the server objects.
        self.rate: float | None = None
        self._best = 0.0
        self._rise = _FIRST_RISE
        # Seconds between requests while the server refuses every one.
        self._gap = 0.0
        self._last_start = 0.0
        self._line = Slots()
        self._line.sizes[self] = 1
        self._begin_round(monotonic())

    async def start(self, while_waiting: Callable[[], None]) -> float:
        """Wait for a request's turn, and give the time at which it came."""
        now = monotonic()
        self._review(now)
        if self.rate or self._gap:
            async with self._line:
                # Only the head of the line sleeps, and briefly, so that a new rate applies at once.
                while (due := self._last_start + self._spacing()) > (now := monotonic()) + 1e-4:
                    while_waiting()
                    await sleep(min(due - now, 0.25))
                self._last_start = max(due, now - 0.02)  # Waking late must not lower the rate.
                self._review(now)
        self._sent += 1
        return now

    def refused(self, started: float) -> None:
        self._refused += started >= self._began

    def answered(self) -> None:
        if self._gap:
            self._gap = 0.0
            self._begin_round(monotonic())

    def _spacing(self) -> float:
        return max(self._gap, 1 / self.rate if self.rate else 0)

    def _begin_round(self, now: float) -> None:
        self._began, self._sent, self._refused = now, 0, 0

    def _review(self, now: float) -> None:
        seconds, sent, refused = now - self._began, self._sent, self._refused
        if seconds < _ROUND_SECONDS:
            return
        if not refused and (not self.rate or sent >= _ROUND_REQUESTS / 4):
            self._speed_up(sent / seconds)
        elif refused < _ENOUGH_REFUSALS and sent < _ROUND_REQUESTS:
            return
        elif refused >= sent:
            # The allowance is spent for now, which says nothing about the rate.
            self._gap = min(_LONGEST_GAP, max(0.5, 2 * self._gap))
        elif self.rate or refused > sent / 10:
            self._slow_down((sent - refused) / seconds, refused / sent)
        self._begin_round(now)

    def _speed_up(self, used: float) -> None:
        if self.rate:
            self._best = max(self._best, used)
            self.rate = self.rate * (1 + self._rise) if self.rate < 4 * used else None
            self._rise = min(_STEEPEST_RISE, 1.5 * self._rise)

    def _slow_down(self, accepted: float, share_refused: float) -> None:
        # Some servers refuse a share of requests at any rate. Only losing most of them shows a lower limit.
        self._best = accepted if share_refused > 0.5 or not self.rate else max(self._best, accepted)
        self.rate, self._rise = max(accepted, self._best / 2), _FIRST_RISE


class Limiter:
    """What requests to one endpoint wait for: a slot, the server's pace, and any rate that the user set."""

    def __init__(self) -> None:
        self.slots, self.pace = Slots(), Pace()
        self._lock = threading.Lock()
        self._rates: WeakKeyDictionary[object, float] = WeakKeyDictionary()
        self._next_start = 0.0

    def restrict(self, owner: object, max_concurrency: int | None, requests_per_minute: float | None) -> None:
        """The strictest limit of any living owner applies."""
        with self._lock, self.slots._lock:
            if max_concurrency:
                self.slots.sizes[owner] = max_concurrency
            if requests_per_minute:
                self._rates[owner] = requests_per_minute

    async def start(self, while_waiting: Callable[[], None]) -> float:
        """Called while holding a slot. Gives the time at which the request may go."""
        if self._rates:
            await sleep(self._book_start())
        return await self.pace.start(while_waiting)

    def _book_start(self) -> float:
        """Seconds until this request's place in an evenly spaced line."""
        with self._lock:
            now = monotonic()
            start = max(now, self._next_start)
            self._next_start = start + 60 / min(self._rates.values(), default=float("inf"))
            return start - now


class Health:
    """How long one model has gone without answering anyone."""

    def __init__(self) -> None:
        # When the newest request that was answered began.
        self.last_answered: float | None = None
        self._down_since: float | None = None
        self._next_try = 0.0
        # The first two calls that failed since the last answer.
        self.callers: set[int] = set()

    def answered(self, started: float) -> None:
        self.last_answered = max(started, self.last_answered or started)
        self._down_since = None

    def failed(self, caller: int, wait: float) -> float:
        """Seconds since the failures began. A minute in which nobody tried starts the count again."""
        now = monotonic()
        if self._down_since is None or now > self._next_try + 60:
            self._down_since, self.callers = now, set()
        if len(self.callers) < 2:
            self.callers.add(caller)
        self._next_try = max(self._next_try, now + wait)
        return now - self._down_since


_shared: WeakValueDictionary[str, Limiter] = WeakValueDictionary()


def limiter_for(endpoint: str) -> Limiter:
    return _shared.setdefault(endpoint, Limiter())
