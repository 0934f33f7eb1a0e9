"""Play a run's episodes on the workers of a Dask cluster, into the one store on this machine.

Each worker is polled rather than sent tasks: a task holds a thread while it waits for a model, and one that
Dask reruns would not know which of its calls are in the journal.
"""

import asyncio
import io
import logging
import os
import pickle
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from knowsim._models.scope import CallScope
from knowsim._runner.episode import failed_episode
from knowsim._runner.folder import identity
from knowsim._runner.job_queue import JobQueue
from knowsim._runner.settings import Settings
from knowsim._runner.suite import Job, Suite
from knowsim._runner.worker import close_session, exchange, open_session
from knowsim._util.errors import InputError, RunStopped

CONNECT_SECONDS = 10.0
NO_WORKER_SECONDS = 60.0
_MOST_LOSSES = 3

_log = logging.getLogger("knowsim")


def pack(value: object) -> bytes:
    """A compiled graph goes as its builder, because LangGraph's own markers do not survive pickling."""
    import cloudpickle
    from langgraph.graph.state import CompiledStateGraph

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, one: Any) -> Any:
            if isinstance(one, CompiledStateGraph):
                return _compiled, (one.builder, one.checkpointer, one.store, one.name, one.config)
            return super().reducer_override(one)

    Packer(packed := io.BytesIO()).dump(value)
    return packed.getvalue()


def _compiled(builder: Any, checkpointer: Any, store: Any, name: str, config: Any) -> Any:
    return builder.compile(checkpointer, store=store, name=name).with_config(config)


@asynccontextmanager
async def open_cluster(suite: Suite, settings: Settings) -> AsyncIterator["Cluster"]:
    """Connect, and check that every worker can load the suite, before anything is written."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask: pip install '.[cluster]' in knowsim's folder.") from None
    try:
        packed = pack(suite)
    except Exception as error:
        raise InputError(
            f"A Python object of this run cannot be sent to workers ({error}). "
            "Put it in a file and name it as file.py:name."
        ) from error
    try:
        client = await Client(
            settings.cluster, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS
        )
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"No Dask scheduler answers at {settings.cluster}: {error}") from None
    cluster = Cluster(client, suite, packed, settings)
    try:
        await cluster.prepare()
        yield cluster
    finally:
        with suppress(Exception):
            await asyncio.wait_for(cluster.release(), 3)
        with suppress(Exception):
            await client.close(timeout=3)


class Cluster:
    def __init__(self, client: Any, suite: Suite, packed: bytes, settings: Settings) -> None:
        self._client, self._address, self._at_once = (
            client,
            settings.cluster,
            suite.episodes_at_once(settings),
        )
        self._briefing = (packed, identity(suite), os.getcwd())
        # Each ready worker's address → the name of its session.
        self._sessions: dict[str, str] = {}
        self._unfit: set[str] = set()
        self._losses: Counter[str] = Counter()

    async def prepare(self) -> None:
        try:
            await self._client.wait_for_workers(1, timeout=NO_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler at {self._address} has no workers.") from None
        for problem in await asyncio.gather(*map(self._enlist, await self._client.nthreads())):
            if problem:
                raise InputError(problem)

    async def release(self) -> None:
        closing = (self._on(worker, close_session, name) for worker, name in self._sessions.items())
        await asyncio.gather(*closing, return_exceptions=True)

    async def play(self, queue: JobQueue) -> None:
        """Keep one driver on each worker, as workers come and go."""
        drivers: dict[str, asyncio.Task[None]] = {}
        staffed = time.monotonic()
        try:
            while not queue.finished:
                try:
                    workers = set(await asyncio.wait_for(self._client.nthreads(), NO_WORKER_SECONDS))
                except Exception:
                    return queue.ledger.stop(f"The scheduler at {self._address} no longer answers.")
                for worker, driver in list(drivers.items()):
                    if driver.done() and not drivers.pop(worker).cancelled():
                        driver.result()
                    elif worker not in workers:
                        self._sessions.pop(worker, None)
                        driver.cancel()
                for worker in workers - drivers.keys() - self._unfit:
                    drivers[worker] = asyncio.create_task(self._drive(worker, queue))
                if drivers:
                    staffed = time.monotonic()
                    await asyncio.wait(drivers.values(), timeout=0.5)
                elif time.monotonic() - staffed > NO_WORKER_SECONDS:
                    queue.ledger.stop(f"The scheduler at {self._address} has no workers left.")
                else:
                    await asyncio.sleep(0.5)
        finally:
            for driver in drivers.values():
                driver.cancel()
            await asyncio.gather(*drivers.values(), return_exceptions=True)

    async def _on(self, worker: str, function: Any, *arguments: Any) -> Any:
        return (await self._client.run(function, *arguments, workers=[worker]))[worker]

    async def _enlist(self, worker: str) -> str | None:
        name = uuid.uuid4().hex
        try:
            problem = await self._on(worker, open_session, name, *self._briefing)
        except OSError:  # It has just gone, or will be asked again.
            return None
        except Exception as error:
            problem = f"{type(error).__name__}: {error}. Does it have this version of knowsim?"
        if problem:
            self._unfit.add(worker)
            return f"The worker {worker} cannot take part: {problem}"
        self._sessions[worker] = name
        return None

    async def _drive(self, worker: str, queue: JobQueue) -> None:
        if worker not in self._sessions and (problem := await self._enlist(worker)):
            _log.warning("%s", problem)
        playing: dict[str, tuple[Job, CallScope]] = {}
        answers: dict[int, Any] = {}
        try:
            while worker in self._sessions and not queue.finished:
                jobs = []
                # A share of what is left, so that one worker does not take the whole of a small run.
                share = -(-(queue.total - queue.done - queue.failed) // len(self._sessions))
                while len(playing) < min(self._at_once, share) and (job := queue.take()):
                    playing[job.id] = job, queue.ledger.scope(job)
                    jobs.append((job, playing[job.id][1].conversation_id, queue.ledger.purse is not None))
                packed = pickle.dumps((jobs, answers, queue.ledger.stopped))
                answers.clear()
                try:
                    events = await self._on(worker, exchange, self._sessions[worker], packed)
                except Exception:
                    self._sessions.pop(worker, None)
                    break
                _answer(pickle.loads(events), playing, queue, answers)
        finally:
            self._hand_back([job for job, _ in playing.values()], worker, queue)

    def _hand_back(self, jobs: list[Job], worker: str, queue: JobQueue) -> None:
        if jobs and worker not in self._sessions:
            _log.warning("Lost the worker %s. Its %d episodes go on from the journal.", worker, len(jobs))
            self._losses.update(job.id for job in jobs)
        for job in jobs:
            if queue.ledger.purse:
                queue.ledger.purse.release(job.id)
            if self._losses[job.id] < _MOST_LOSSES:
                queue.hand_back(job)
            else:
                why = f"{_MOST_LOSSES} workers were lost while they played this episode."
                queue.settle(job, failed_episode(queue.suite, job, why, {}))


def _answer(
    events: list[Any], playing: dict[str, tuple[Job, CallScope]], queue: JobQueue, answers: dict[int, Any]
) -> None:
    """Events come in order, so an episode's last call is in the journal before its next is allowed."""
    purse = queue.ledger.purse

    def allow(number: int, turn: object) -> None:
        answers[number] = None  # The worker hears in the same exchange if the run has stopped.

    for kind, job_id, body in events:
        if job_id not in playing:  # A node left a call running when its episode ended.
            continue
        job, scope = playing[job_id]
        if kind == "settle":
            del playing[job_id]
            queue.settle(job, body)
        if kind in ("settle", "release") and purse:
            purse.release(job_id, body if kind == "release" else None)
        elif kind == "reserve" and purse:
            purse.reserve(job_id, *body[1:]).add_done_callback(partial(allow, body[0]))
        elif kind == "waiting":
            scope.waiting(*body)
        elif kind == "record":
            with suppress(RunStopped):
                scope.record(body)
        elif kind == "recall":
            try:
                answers[body[0]] = scope.recall(body[1])
            except RunStopped as error:
                answers[body[0]] = error
