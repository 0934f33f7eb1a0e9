"""Play all of a suite's jobs, several at once, into one run folder."""

import asyncio
import gc
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path

from knowsim._records import Store
from knowsim._runner.cache import Cache
from knowsim._runner.cluster import open_cluster
from knowsim._runner.episode import play_job
from knowsim._runner.estimate import DryRun, check_prices
from knowsim._runner.folder import UNFINISHED, locked_store, new_folder, register
from knowsim._runner.job_queue import JobQueue
from knowsim._runner.ledger import Ledger
from knowsim._runner.passes import Pass, PassedOver
from knowsim._runner.progress import RunProgress
from knowsim._runner.run import Run
from knowsim._runner.scored_store import keep_responsiveness
from knowsim._runner.settings import Settings
from knowsim._runner.suite import Suite
from knowsim._util.errors import RunStopped
from knowsim._util.files.reading import input_findings

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


async def run_suite(suite: Suite, settings: Settings) -> Run:
    """Start or resume a run, or make a further pass over one, in its folder."""
    settings = settings.but(out=suite.folder or settings.out)
    if settings.dry_run:
        return DryRun(suite, settings)
    check_prices(suite.models(), settings)
    async with AsyncExitStack() as stack:
        play: Callable[[JobQueue], Awaitable[None]]
        if settings.cluster:
            play = (await stack.enter_async_context(open_cluster(suite, settings))).play
        else:
            for model in suite.models():
                await model.aprepare()
            play = partial(_play_here, at_once=suite.episodes_at_once(settings))
        cache = stack.enter_context(Cache(settings.cache, suite.models())) if settings.cache else None
        store = stack.enter_context(locked_store(Path(settings.out or new_folder(suite.name))))
        ledger = Ledger(store, register(store, suite)["salt"], settings, cache, suite.job_prefix)
        queue = JobQueue(suite, store, ledger)
        with _status_kept(store, queue), RunProgress(queue, settings.progress), _fewer_collections():
            await play(queue)
        if isinstance(suite, Pass):
            return PassedOver(suite, ledger.stopped)
        return Run(store.folder, _stopped=ledger.stopped)


async def _play_here(queue: JobQueue, at_once: int) -> None:
    async def work() -> None:
        while job := queue.take():
            queue.settle(job, await play_job(queue.suite, job, queue.ledger.scope(job)))
            await asyncio.sleep(0)  # An episode that never waits must not keep Ctrl-C out.

    workers = [asyncio.create_task(work()) for _ in range(min(at_once, queue.total) or 1)]
    try:
        await asyncio.gather(*workers)
    except BaseException:
        queue.ledger.stop("The run was interrupted.")  # Nodes in threads cannot be cancelled.
        for worker in workers:
            worker.cancel()
        await asyncio.wait(workers)
        raise


@contextmanager
def _status_kept(store: Store, queue: JobQueue) -> Iterator[None]:
    key = queue.suite.key
    store.put("status", key, queue.status(UNFINISHED))
    if queue.done < queue.total:
        store.put("findings", key, {})  # Those of a smaller run would be stale if this one is killed.
    yield
    try:
        keep_responsiveness(store)
        found, readings = queue.suite.findings(store), queue.suite.readings
        about_files = input_findings(readings, found.get("warnings", ()))
        store.put("findings", key, {**found, **about_files} if readings else found)
        store.put("status", key, queue.status(queue.ledger.stopped))
    except RunStopped as error:  # The disk is full, and the status stays "has not finished".
        queue.ledger.stop(str(error))


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Garbage collection would rescan every import and waiting episode, again and again."""
    usual, ours = gc.get_threshold(), not gc.get_freeze_count()
    if ours:
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS if usual[0] else 0, 2, 2)
    try:
        yield
    finally:
        if ours:
            gc.set_threshold(*usual)
            gc.unfreeze()
