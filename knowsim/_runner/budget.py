"""Keep a run within its budget, however many calls are in flight."""

import asyncio
import math
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple


class _Request(NamedTuple):
    call: tuple[str, str]
    model: str
    most: float
    turn: Future[None]


class Purse:
    """A request goes only while the money spent, and the most that those in flight can cost, leave room.

    So only the last one to go can pass the budget. The rest wait in line, and the run stops once nothing is
    in flight, when the sum is final.
    """

    def __init__(self, budget: float, spent: float, stop: Callable[[str], None]) -> None:
        self._budget, self._spent, self._stop = budget, spent, stop
        self._lock = threading.RLock()
        # By job and call: what earlier tries cost, and the most that the present one can.
        self._paid: dict[tuple[str, str], float] = {}
        self._held: dict[tuple[str, str], float] = {}
        self._dearest: dict[str, float] = {}
        self._line: deque[_Request] = deque()
        self._closed = False

    def reserve(self, job_id: str, key: str, model: str, paid: float, most: float) -> Future[None]:
        """Done when the request may go, or the run has stopped."""
        request = _Request((job_id, key), model, most, Future())
        with self._lock:
            self._held.pop(request.call, None)
            if paid:
                self._paid[request.call] = paid
            self._line.append(request)
            self._serve()
        return request.turn

    def spend(self, job_id: str, key: str, model: str, cost: float) -> None:
        with self._lock:
            self._spent += cost
            self._paid.pop((job_id, key), None)
            if cost:
                self._dearest[model] = max(cost, self._dearest.get(model, 0))

    def release(self, job_id: str, key: str | None = None) -> None:
        """Free what one call holds, or every call of a job."""
        with self._lock:
            for call in [(job_id, key)] if key else [call for call in self._held if call[0] == job_id]:
                self._held.pop(call, None)
            if key is None:
                self._line = deque(request for request in self._line if request.call[0] != job_id)
            self._serve()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._serve()

    def _serve(self) -> None:
        while self._line:
            spent = self._spent + sum(self._paid.values())
            if not self._closed and spent + sum(self._held.values()) >= self._budget:
                if not self._held:
                    self._stop(f"The budget of ${self._budget:g} is spent (${spent:.4f}).")
                    self.close()
                return
            call, model, most, turn = self._line.popleft()
            if turn.set_running_or_notify_cancel():
                # An agent or a gateway may add to the prompt, so a model's first call goes alone.
                self._held[call] = most and max(most, self._dearest.get(model, math.inf))
                turn.set_result(None)


@dataclass(frozen=True)
class JobBudget:
    purse: Purse
    job_id: str

    async def reserve(self, key: str, model: str, paid: float, most: float) -> None:
        if not (turn := self.purse.reserve(self.job_id, key, model, paid, most)).done():
            await asyncio.wrap_future(turn)

    def release(self, key: str) -> None:
        self.purse.release(self.job_id, key)
