"""Limits on concurrency and request rate, shared by every model, thread and event loop on one endpoint."""

import asyncio
import threading
from asyncio import sleep
from collections import deque
from time import monotonic
from weakref import WeakKeyDictionary, WeakValueDictionary


class Limiter:
    """An async context manager that holds a slot. The strictest limit of any living owner applies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._rates: WeakKeyDictionary[object, float] = WeakKeyDictionary()
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._next_start = 0.0

    def restrict(self, owner: object, max_concurrency: int | None, requests_per_minute: float | None) -> None:
        with self._lock:
            if max_concurrency:
                self._slots[owner] = max_concurrency
            if requests_per_minute:
                self._rates[owner] = requests_per_minute

    async def __aenter__(self) -> None:
        await self._take_slot()
        if self._rates:
            try:
                await sleep(self._book_start())
            except BaseException:
                self._release()
                raise

    async def __aexit__(self, *exception: object) -> None:
        self._release()

    def _has_room(self) -> bool:
        return not self._slots or all(self._active < slots for slots in self._slots.values())

    async def _take_slot(self) -> None:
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
                self._release()
            raise

    def _release(self) -> None:
        with self._lock:
            self._active -= 1
            while self._waiting and self._has_room():
                turn = self._waiting.popleft()
                if not turn.get_loop().is_closed():
                    self._active += 1
                    turn.get_loop().call_soon_threadsafe(_wake, turn)

    def _book_start(self) -> float:
        """Seconds until this request's place in an evenly spaced line."""
        with self._lock:
            now = monotonic()
            start = max(now, self._next_start)
            self._next_start = start + 60 / min(self._rates.values(), default=float("inf"))
            return start - now


def _wake(turn: asyncio.Future[None]) -> None:
    if not turn.done():
        turn.set_result(None)


_shared: WeakValueDictionary[str, Limiter] = WeakValueDictionary()


def limiter_for(endpoint: str) -> Limiter:
    return _shared.setdefault(endpoint, Limiter())
