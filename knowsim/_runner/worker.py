"""A cluster worker's part in a run. It keeps nothing: the client journals each call and allows the next."""

import asyncio
import itertools
import os
import pickle
import queue
import threading
import time
from concurrent.futures import Future
from contextlib import chdir, nullcontext, suppress
from typing import Any, NamedTuple

from knowsim._models.faults import redact
from knowsim._models.scope import CallScope
from knowsim._runner.episode import play_job
from knowsim._runner.folder import differences, identity
from knowsim._runner.results import Identity
from knowsim._runner.suite import Job, Suite
from knowsim._util.errors import InputError, RunStopped
from knowsim._util.sync import _shared_loop, run_sync

_POLL_SECONDS = 0.3
# The client can answer only between polls, and a budget's answer may come at any time.
_POLL_SECONDS_WHILE_ASKING = 0.02
# A session whose client has been silent for this long is given up.
_LEASE_SECONDS = 60

_sessions: dict[str, "WorkerSession"] = {}
_loading = threading.Lock()


class WorkerSession:
    def __init__(self, name: str, suite: Suite) -> None:
        self._name, self._suite, self._loop = name, suite, _shared_loop()
        self._outbox: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self._asked: dict[int, Future[Any]] = {}
        self._playing: set[Future[None]] = set()
        self._numbers = itertools.count()
        self._stopped: str | None = None
        self._heard = time.monotonic()
        self._loop.call_soon_threadsafe(self._check_lease)

    def exchange(self, jobs: list[Any], answers: dict[int, Any], stopped: str | None) -> list[Any]:
        """Start the jobs, pass on the answers, and return what has happened since the last exchange."""
        self._heard, self._stopped = time.monotonic(), stopped
        for job in jobs:
            playing = asyncio.run_coroutine_threadsafe(self._play(*job), self._loop)
            self._playing.add(playing)
            playing.add_done_callback(self._playing.discard)
        for number, answer in answers.items():
            if (asked := self._asked.pop(number)).set_running_or_notify_cancel():
                asked.set_result(answer)
        events = []
        with suppress(queue.Empty):
            events.append(
                self._outbox.get(timeout=_POLL_SECONDS_WHILE_ASKING if self._asked else _POLL_SECONDS)
            )
            while True:
                events.append(self._outbox.get_nowait())
        return events

    def close(self) -> None:
        self._stopped = "The client has gone."
        _sessions.pop(self._name, None)
        for waiting in (*self._playing, *self._asked.values()):
            waiting.cancel()

    def _check_lease(self) -> None:
        if time.monotonic() - self._heard > _LEASE_SECONDS:
            self.close()
        elif self._name in _sessions or not self._stopped:
            self._loop.call_later(_LEASE_SECONDS / 4, self._check_lease)

    def _admit(self) -> None:
        if self._stopped:
            raise RunStopped(self._stopped)

    def tell(self, kind: str, job: Job, body: object) -> None:
        self._outbox.put((kind, job.id, body))

    async def ask(self, kind: str, job: Job, *question: object) -> Any:
        number, asked = next(self._numbers), Future[Any]()
        self._asked[number] = asked
        self.tell(kind, job, (number, *question))
        if isinstance(answer := await asyncio.wrap_future(asked), RunStopped):
            raise answer
        return answer

    async def _play(self, job: Job, conversation_id: str, budgeted: bool) -> None:
        scope = CallScope(
            conversation_id,
            job.seed,
            record=lambda call: self.tell("record", job, call),
            admit=self._admit,
            recall=lambda key: self.ask("recall", job, key),
            budget=_ClientBudget(self, job) if budgeted else None,
            waiting=lambda *wait: self.tell("waiting", job, wait),
        )
        outcome: Any = RunStopped("A worker's episode was cancelled.")
        try:
            outcome = await play_job(self._suite, job, scope)
        finally:
            self.tell("settle", job, outcome)


class _ClientBudget(NamedTuple):
    session: WorkerSession
    job: Job

    async def reserve(self, key: str, model: str, paid: float, most: float) -> None:
        await self.session.ask("reserve", self.job, key, model, paid, most)

    def release(self, key: str) -> None:
        self.session.tell("release", self.job, key)


def _open(name: str, packed: bytes, expected: Identity, folder: str) -> str | None:
    try:
        # Where the client's working folder is shared, relative paths mean what they mean there.
        with _loading, chdir(folder) if os.path.isdir(folder) else nullcontext():
            suite = pickle.loads(packed)
            changes = list(differences(expected, identity(suite)))
        if changes:
            return f"its files or its knowsim differ from those here: {'; '.join(changes[:6])}."
        for model in suite.models():
            run_sync(model.aprepare())
    except Exception as error:
        return redact(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")
    _sessions[name] = WorkerSession(name, suite)
    return None


async def open_session(name: str, packed: bytes, expected: Identity, folder: str) -> str | None:
    """Why this worker cannot take part, or None once it is ready."""
    return await asyncio.to_thread(_open, name, packed, expected, folder)


async def exchange(name: str, packed: bytes) -> bytes:
    return pickle.dumps(await asyncio.to_thread(_sessions[name].exchange, *pickle.loads(packed)))


async def close_session(name: str) -> None:
    if session := _sessions.get(name):
        session.close()
